"""Axis limits, as "0,10", (0, 10) or dates. Either limit may be omitted."""

from datetime import date, datetime
from typing import Any

from ransac_viz.options.checks import Check, is_number

type AxisLimit = float | datetime | None
Limits = str | tuple[float | str | date | None, float | str | date | None]
MAX_MAGNITUDE = 1e300  # keeps the length of an axis finite


def parse_limits(limits: Any) -> tuple[AxisLimit, AxisLimit] | None:
    """Return (low, high), or None if `limits` cannot be parsed or both are omitted."""
    try:
        low, high = map(_parse_limit, limits.split(",") if isinstance(limits, str) else limits)
    except (TypeError, ValueError):
        return None
    return None if low is None and high is None else (low, high)


def _parse_limit(value: object) -> AxisLimit:
    if value is None or not (text := str(value).strip()):
        return None
    try:
        number = float(text)
    except ValueError:
        return datetime.fromisoformat(text).replace(tzinfo=None)
    if not (is_number(number) and abs(number) <= MAX_MAGNITUDE):
        raise ValueError(text)
    return number


def format_limits(limits: Limits) -> str:
    """Return `limits` as a command-line argument."""
    texts = (
        "" if limit is None else str(limit).removesuffix(".0")
        for limit in parse_limits(limits) or ()
    )
    return ",".join(texts)


LIMITS = Check("two numbers or two dates, such as 0,10", parse_limits)
