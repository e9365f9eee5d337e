"""Number formatting for captions and labels, at any scale."""

import math
from datetime import datetime, timedelta
from numbers import Integral

MINUS = "−"
NOT_A_NUMBER = "–"
EPOCH = datetime(1970, 1, 1)


def format_number(value: float, digits: int = 3) -> str:
    """Return `value` with at least `digits` significant digits, and no trailing zeros."""
    if math.isnan(value):
        return NOT_A_NUMBER
    if math.isinf(value):
        return "∞" if value > 0 else MINUS + "∞"
    magnitude = abs(value)
    if isinstance(value, Integral) and magnitude < 1e9:
        text = f"{value:,}"
    elif magnitude == 0:
        text = "0"
    elif 1e-4 <= magnitude < 10 ** max(7, digits):
        decimals = max(0, digits - 1 - math.floor(math.log10(magnitude)))
        text = f"{value:{',' if magnitude >= 10_000 else ''}.{decimals}f}"
        text = text.rstrip("0").rstrip(".") if decimals else text
    else:
        mantissa, exponent = f"{value:.{digits - 1}e}".split("e")
        mantissa = mantissa.rstrip("0").rstrip(".") if "." in mantissa else mantissa
        text = f"{mantissa}e{int(exponent)}"
    return text.replace("-", MINUS)


def format_distinct(first: float, second: float) -> tuple[str, str]:
    """Return both numbers, with enough digits for them to differ."""
    options = ((format_number(first, d), format_number(second, d)) for d in (*range(3, 9), 3))
    return next((pair for pair in options if pair[0] != pair[1]), (format_number(first),) * 2)


def format_percent(fraction: float, decimals: int | None = None) -> str:
    """Round down, so that a probability below 99% never reads as 99%."""
    if 0 < fraction < 0.001:
        return "<0.1%"
    if decimals is None:
        decimals = 0 if 0.1 <= fraction < 0.99 else 1
    return f"{math.floor(fraction * 10 ** (decimals + 2) + 1e-9) / 10**decimals:g}%"


def format_exact_percent(fraction: float) -> str:
    return f"{round(fraction * 100, 10):.12g}%"


def format_complement(fraction: float) -> str:
    """Return 1 - `fraction` as a percentage, with the digits to tell it from both 0% and 100%."""
    digits = 2 + max(0, math.floor(-math.log10(fraction)) - 1)
    return f"{format_number(100 * (1 - fraction), digits)}%"


def format_below(fraction: float, limit: float) -> str:
    """Return a percentage with the fewest digits at which it still reads as below `limit`."""
    percent, max_percent = 100 * fraction, round(100 * limit, 10)
    digits = next((d for d in range(1, 5) if float(f"{percent:.{d}g}") < max_percent), 3)
    return f"{format_number(percent, digits)}%"


def convert_to_datetime(days: float) -> datetime:
    return EPOCH + timedelta(days=days)
