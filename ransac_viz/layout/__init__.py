"""From a Step to drawing primitives. It needs NumPy alone, so it also runs in a browser."""
