"""From primitives to pixels (Agg), or to a matplotlib Figure."""
