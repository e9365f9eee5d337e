"""A few round values along an axis, with their labels."""

import math
import re
from datetime import datetime, timedelta

from ransac_viz.core.arrays import Range
from ransac_viz.core.data import FIRST_DAY, LAST_DAY
from ransac_viz.scene.numbers import EPOCH, convert_to_datetime, format_number

type TickLabels = list[tuple[float, str]]

DAY_SECONDS = 86_400
TIME_STEPS = (  # in seconds
    *(step / 10**power for power in range(6, 0, -1) for step in (1, 2, 5)),
    *(step * unit for unit in (1, 60) for step in (1, 2, 5, 15, 30)),
    *(3600 * hours for hours in (1, 2, 3, 6, 12, 24, 48, 24 * 7, 24 * 14)),
)
MONTH_STEPS = (1, 3, 6, *(12 * step * 10**power for power in range(5) for step in (1, 2, 5)))


def compute_number_ticks(limits: Range, max_count: int) -> TickLabels:
    low, high = sorted(limits)
    unit = 10.0 ** math.floor(math.log10((high - low) / (max_count + 1)))
    steps = (unit * factor for factor in (1, 2, 5, 10, 20, 50))
    step = next(step for step in steps if len(_list_multiples(low, high, step)) <= max_count)
    magnitude = max(abs(low), abs(high))
    digits = math.ceil(math.log10(magnitude / step + 1)) + 1
    if 1e7 <= magnitude < 1e8:  # or 1e7 would stand beside 8,000,000
        digits = max(digits, 8)
    values = [index * step for index in _list_multiples(low, high, step)]
    texts = [format_number(value, digits) for value in values]
    if any("," in text for text in texts):  # or 8000 would stand beside 10,000
        texts = [re.sub(r"^(\D?\d)(\d{3})", r"\1,\2", text) for text in texts]
    return list(zip(values, texts, strict=True))


def compute_date_ticks(limits: Range, max_count: int) -> TickLabels:
    """`limits` are in days from 1970-01-01."""
    low, high = max(limits[0], FIRST_DAY), min(limits[1], LAST_DAY)
    if low >= high:
        return []
    for seconds in TIME_STEPS:
        indices = _list_multiples(low, high, seconds / DAY_SECONDS)
        if not indices[max_count:]:  # its len() may overflow in 32-bit WebAssembly
            times = [EPOCH + timedelta(seconds=index * seconds) for index in indices]
            formats = {1: "%M:%S.%f", 60: "%H:%M:%S", DAY_SECONDS: "%m-%d %H:%M"}
            form = next((each for end, each in formats.items() if seconds < end), "%Y-%m-%d")
            return _format_times(times, form)
    start, end = convert_to_datetime(low), convert_to_datetime(high)
    first, last = 12 * start.year + start.month, 12 * end.year + end.month - 1  # in months
    step = next(n for n in MONTH_STEPS if len(_list_multiples(first, last, n)) <= max_count)
    months = (divmod(index * step, 12) for index in _list_multiples(first, last, step))
    times = [datetime(year, month + 1, 1) for year, month in months]
    return _format_times(times, "%Y-%m" if step < 12 else "%Y")


def _list_multiples(low: float, high: float, step: float) -> range:
    return range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)


def _format_times(times: list[datetime], form: str) -> TickLabels:
    return [((time - EPOCH) / timedelta(days=1), time.strftime(form)) for time in times]
