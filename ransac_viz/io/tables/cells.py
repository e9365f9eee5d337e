"""Classify cells, and parse numbers with locale formatting, currency signs or units."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from ransac_viz.core.arrays import Floats
from ransac_viz.io.tables.dates import is_date

MISSING_VALUE = re.compile(
    r"[-–—?.:]*|#?n/?a|<na>|na[nt]|null|none|[-+]?inf(inity)?|#\S+[!?]", re.I
)

# Not NFKC, which would turn 10² into 102.
ASCII_TRANSLATION = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | {
    ord(variant): ord(replacement)
    for replacement, variants in {"-": "−–‐‑", " ": "\u00a0\u2009\u202f\u3000", "'": "’"}.items()
    for variant in variants
}
NUMBER_WITH_UNIT = re.compile(r"\s*([^A-Za-z]{0,40}\d)\s?((?:[^\W\d_]|[°℃℉])[^\s\d]{0,9})\s*")
UNFORMATTED_TEXT = re.compile(r"[-+.0-9a-zA-Z#/]*")
FORMATTED_NUMBER = re.compile(
    r"""([-+]?) [$€£¥￥₹]? \ ? ([-+]?)
        ( \d* | [1-9]\d{0,2} (?:[,'\ ]\d{3})+ | [1-9]\d? (?:,\d\d)+ ,\d{3} )  # 1,234 or 1,23,456
        ( (?:\.\d*)? (?:[eE][-+]?\d+)? ) \ ? [%$€£¥円元]?""",
    re.VERBOSE,
)


def is_missing(cell: str) -> bool:
    return bool(MISSING_VALUE.fullmatch(cell.strip()))


def is_number(cell: str) -> bool:
    return math.isfinite(parse_decimal_point(cell)) or math.isfinite(parse_decimal_comma(cell))


def find_common_unit(cells: Sequence[str]) -> str:
    """Return the unit suffix of at least 90% of `cells`, or "" if any is a bare value."""
    units = Counter(
        match[2]
        for match in map(NUMBER_WITH_UNIT.fullmatch, cells)
        if match and is_number(match[1])
    )
    unit, count = units.most_common(1)[0] if units else ("", 0)
    return unit if count >= 0.9 * len(cells) and not any(map(is_value, cells)) else ""


def strip_unit(cell: str, unit: str) -> str:
    """Return `cell` without the suffix `unit`, or "" if it has another unit or none."""
    match = NUMBER_WITH_UNIT.fullmatch(cell)
    return match[1] if match and match[2] == unit else ""


def is_value(cell: str) -> bool:
    return is_number(cell) or is_date(cell)


def parse_decimal_point(cell: str) -> float:
    """Parse `cell` with "." as the decimal mark. Return NaN if it is not a number."""
    try:
        return math.nan if "_" in cell else float(cell)  # Python reads 2024_01 as 202401
    except ValueError:
        match = FORMATTED_NUMBER.fullmatch(_convert_to_ascii(cell).strip())
    if not match:
        return math.nan
    sign, sign_after_currency, integer_part, fraction_part = match.groups()
    digits = integer_part.replace(",", "").replace(" ", "").replace("'", "")
    return _parse_float(sign + sign_after_currency + digits + fraction_part)


def parse_decimal_comma(cell: str) -> float:
    """Parse `cell` with "," as the decimal mark. Return NaN if it is not a number."""
    return parse_decimal_point(
        ",".join([part.replace(",", ".") for part in _convert_to_ascii(cell).split(".")])
    )


def infer_decimal_mark(cells: Iterable[str]) -> str | None:
    """Return the decimal mark with which more `cells` parse, or None on a tie.

    1,25 parses only with a comma, whereas 1,250 and 12 parse with either mark.
    """
    point_margin = sum(
        math.isnan(parse_decimal_comma(cell)) - math.isnan(parse_decimal_point(cell))
        for cell in cells
    )
    return None if point_margin == 0 else "." if point_margin > 0 else ","


def parse_numbers(cells: Sequence[str], decimal_mark: str) -> tuple[Floats, list[str]]:
    """Return the numbers, with NaN for invalid cells, and a note on the first formatted cell."""
    if decimal_mark == "." and UNFORMATTED_TEXT.fullmatch("".join(cells)):
        return np.array(list(map(_parse_float, cells))), []  # fast path: twice as fast
    numbers = list(map(parse_decimal_comma if decimal_mark == "," else parse_decimal_point, cells))
    for cell, number in zip(cells, numbers, strict=True):
        if _parse_float(cell) != number and math.isfinite(number):
            return np.array(numbers), [f"Read {cell.strip()} as {number:.15g}"]
    return np.array(numbers), []


def _convert_to_ascii(cell: str) -> str:
    return cell if cell.isascii() else cell.translate(ASCII_TRANSLATION)


def _parse_float(cell: str) -> float:
    try:
        return float(cell)
    except ValueError:
        return math.nan
