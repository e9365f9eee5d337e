"""Parse dates in common formats as days since 1970-01-01."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np

from ransac_viz.common.errors import InputError
from ransac_viz.core.arrays import Floats
from ransac_viz.core.data import FIRST_DAY

MONTH_PATTERN = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
DATE_PATTERN = re.compile(
    rf"""( \d{{4}} ([-/.]) \d\d? \2 \d\d? | \d{{4}} [-/] \d\d | \d{{4}} 年 \d\d? 月 (\d\d? 日)?
         | \d\d? ([-/.]) \d\d? \4 (\d\d)?\d\d
         | (\d\d? [-\ ])? {MONTH_PATTERN} [-\ ] (\d\d? ,?\ )? (\d\d)?\d\d
         ) ([T\ ] \d\d? : \d\d [\d:.]* \ ? ([AP]M | Z | [-+][\d:]+)?)?""",
    re.VERBOSE | re.IGNORECASE,
)

# Substitutions that normalize other spellings, such as "Sept." and "21st", for DATE_PATTERN.
SUBSTITUTIONS = [
    (re.compile(pattern, re.IGNORECASE), replacement)
    for pattern, replacement in {
        rf"\b{MONTH_PATTERN}(uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\b\.?": r"\1",
        r"(?<=\d)(st|nd|rd|th)\b": "",
        r"(?<=\d) ?([ap])\.?m\.?$": r" \1M",  # 1:05pm, 1:05 p.m.
        r"(,| at)? +(?=\d\d?:)": " ",  # 1/31/2026, 9:00
    }.items()
]
NON_NUMERIC_TEXT = re.compile(r"[^-\d/.: TZ]|  ")
DEFAULT_WINDOW_START = 1950  # start of the default 100-year window for two-digit years
WINDOW_SHIFT_PENALTY = 50  # years; another window must reduce the total gap by more than this

ISO_FORMAT = "ISO8601"
DAY_MONTH_FORMATS = ["%d/%m/", "%m/%d/", "%d-%m-", "%m-%d-", "%d.%m.", "%d %b ", "%d-%b-"]
DAY_MONTH_FORMATS += ["%b %d, ", "%b %d "]
DATE_FORMATS = [
    ISO_FORMAT,
    "%Y/%m/%d",
    "%Y年%m月%d日",
    "%Y年%m月",
    "%Y/%m",
    "%b %Y",
    "%b-%Y",
    "%Y.%m.%d",
]
DATE_FORMATS += [start + year for year in ("%Y", "%y") for start in DAY_MONTH_FORMATS]
TIME_FORMATS = ["", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p"]


def is_date(cell: str) -> bool:
    return bool(DATE_PATTERN.fullmatch(_normalize_date(cell)))


def parse_dates(cells: Sequence[str], sample: Sequence[str]) -> tuple[Floats, list[str]]:
    """Return the days, with NaN for invalid cells, and a note if the year is not first.

    The format is inferred from `sample`.
    """
    examples = [_normalize_date(cell) for cell in sample if is_date(cell)]
    examples = examples[:: len(examples) // 30 + 1]
    date_format = max(
        DATE_FORMATS, key=lambda each: _count_valid(_parse_with_format(examples, each))
    )
    # pandas would otherwise parse "today" and a bare 2024 as dates.
    texts = [text if len(text) > 5 else "" for text in map(_normalize_date, cells)]
    days = _parse_with_format(texts, date_format)

    if date_format.startswith(("%d/%m", "%d-%m")):  # ties select day first, so check every row
        swapped_format = date_format[3:5] + date_format[2] + date_format[:2] + date_format[5:]
        may_be_swapped = _count_valid(_parse_with_format(examples, swapped_format)) > 0
        swapped_days = _parse_with_format(texts, swapped_format) if may_be_swapped else days
        differing_indices = np.flatnonzero(np.abs(days - swapped_days) > 0)
        if _count_valid(swapped_days) > _count_valid(days):
            days = swapped_days
        elif _count_valid(swapped_days) == _count_valid(days) and differing_indices.size:
            raise InputError(
                f"The date {texts[differing_indices[0]]} could have the day or the month first, "
                "and no other row resolves this. Write dates year first, as in 2026-01-31."
            )
    if date_format.endswith("%y") and _count_valid(days):
        days = _resolve_century(days)
    if date_format.startswith((ISO_FORMAT, "%Y")) or not _count_valid(days):
        return days, []
    first_index = int(np.isfinite(days).argmax())
    return days, [f"Read {texts[first_index]} as {np.datetime64(int(days[first_index] // 1), 'D')}"]


def _resolve_century(days: Floats) -> Floats:
    """Shift two-digit years into the 100-year window that minimizes the gaps between rows."""
    is_valid = np.isfinite(days)
    months = np.floor(days[is_valid]).astype("datetime64[D]").astype("datetime64[M]")
    years = months.astype(int) // 12 + 1970
    distinct_years = years[np.diff(years, prepend=0) != 0]
    transitions, counts = np.unique(
        np.stack([distinct_years[:-1], distinct_years[1:]]), axis=1, return_counts=True
    )

    def compute_total_gap(start_year: int) -> int:
        before, after = (transitions - start_year) % 100
        penalty = 0 if start_year == DEFAULT_WINDOW_START else WINDOW_SHIFT_PENALTY
        return int(np.abs(after - before) @ counts) + penalty

    # Only earlier windows are tried, since data rarely has future dates.
    candidates = range(DEFAULT_WINDOW_START, DEFAULT_WINDOW_START - 100, -1)
    start_year = min(candidates, key=compute_total_gap)
    year_offsets = start_year + (years - start_year) % 100 - years
    shifted_months = months + year_offsets * np.timedelta64(12, "M")
    day_offsets = shifted_months.astype("datetime64[D]") - months.astype("datetime64[D]")
    shifted = days.copy()
    shifted[is_valid] += day_offsets.astype(int)
    return shifted


def _parse_with_format(texts: Sequence[str], date_format: str) -> Floats:
    days = np.full(len(texts), np.nan)
    column = np.array(texts, dtype=object)
    if date_format == ISO_FORMAT:  # which has no 12-hour clock
        patterns = [ISO_FORMAT, *(f"%Y-%m-%d{time}" for time in TIME_FORMATS if "%p" in time)]
    else:
        patterns = [date_format + time for time in _rank_time_formats(date_format, texts[:20])]
    for pattern in patterns:
        is_unparsed = np.isnan(days)
        if is_unparsed.any():
            days[is_unparsed] = _convert_to_days(column[is_unparsed].tolist(), pattern)
    return days


def _rank_time_formats(date_format: str, texts: Sequence[str]) -> list[str]:
    """Return TIME_FORMATS by descending match count on `texts`, to avoid slow failed parses."""
    if not any(":" in text for text in texts):
        return TIME_FORMATS
    return sorted(
        TIME_FORMATS,
        key=lambda time: -_count_valid(_convert_to_days(list(texts), date_format + time)),
    )


def _convert_to_days(texts: list[str], pattern: str) -> Floats:
    import pandas as pd  # slow to import, and absent in the browser

    timestamps = pd.to_datetime(texts, format=pattern, errors="coerce", utc=True).tz_localize(None)
    days = (timestamps.to_numpy() - np.datetime64(0, "s")) / np.timedelta64(1, "D")
    # pandas parses a leading hyphen as a negative year.
    return np.asarray(np.where(days < FIRST_DAY, np.nan, days))


def _count_valid(days: Floats) -> int:
    return int(np.isfinite(days).sum())


def _normalize_date(cell: str) -> str:
    text = unicodedata.normalize("NFKC", cell).strip()
    if NON_NUMERIC_TEXT.search(text):  # skips the substitutions for most cells
        for pattern, replacement in SUBSTITUTIONS:
            text = pattern.sub(replacement, text)
    return text
