"""Detect a text table's separator, and split its lines into cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import islice

from ransac_viz.common.errors import InputError
from ransac_viz.io.tables.cells import is_value
from ransac_viz.io.tables.table import NumberedRow, RowIteratorFactory

SEPARATORS = ",\t;| "
SAMPLE_LINE_COUNT = 300
QUOTED_CELL = re.compile(r'"([^"]*)"')

# Cells of space-aligned text. A token contains a space only if it is quoted, "date time" or
# "name (unit)". A phrase may contain single spaces, and ends at two or more.
TOKEN_CELL = re.compile(r'"[^"]*"|\S+(?: \d\d?:\d\d\S*| [(\[][^()\[\]]*[)\]])?')
PHRASE_CELL = re.compile(r"\S+(?: \S+)*")


type SeparatorSelector = Callable[[list[str]], str]  # takes the leading lines


def detect_separator(lines: list[str]) -> str:
    """Return the separator that splits the most `lines` into two or more values."""
    lines = [QUOTED_CELL.sub(_mask_quoted_cell, line) for line in lines]
    excluded = [_get_excluded_separator(line) for line in lines]

    def compute_score(separator: str) -> tuple[int, int, float]:
        value_counts = [len(_extract_values(line, separator)) for line in lines]
        records = [index for index, count in enumerate(value_counts) if count > 1]
        vote_count = sum(excluded[index] != separator for index in records)
        # Commas and spaces also occur inside values, so "1,5;2,5" must select the semicolon.
        weight = 1 if separator in ", " else 2
        cell_count = sum(len(_split_line(line, separator)) for line in lines)
        return weight * vote_count, len(records), len(records) and sum(value_counts) / cell_count

    return max(SEPARATORS, key=compute_score)


def split_text(text: str, select_separator: SeparatorSelector) -> tuple[RowIteratorFactory, str]:
    """Return a factory of iterators over the non-blank rows of `text`, and the separator."""
    content = text.encode(errors="replace")  # a quarter of the memory that StringIO takes

    def iterate_lines() -> Iterator[str]:
        return io.TextIOWrapper(io.BytesIO(content), encoding="utf-8", newline="")

    leading_lines = list(islice(filter(str.strip, iterate_lines()), SAMPLE_LINE_COUNT))
    separator = select_separator(leading_lines)
    if separator != " ":
        return lambda: _iterate_delimited_rows(iterate_lines(), separator), separator
    counts = Counter(
        len(pattern.findall(line))
        for pattern in (TOKEN_CELL, PHRASE_CELL)
        for line in leading_lines
    )
    column_count = max(counts, key=lambda count: (count > 1, counts[count]))
    return lambda: _iterate_aligned_rows(iterate_lines(), column_count), separator


def _get_excluded_separator(line: str) -> str | None:
    """Return the separator that occurs only inside the cells of `line`, if that is evident.

    That is the comma in `1,25 7,42`, and the space in `Room 12 east,0,45.1,Probe 3`.
    """
    spaced_values = _extract_values(line, " ")
    spaced_text = "".join(spaced_values)
    if (
        len(spaced_values) > 1
        and 0 < line.count(",") == len(re.findall(r"\d,(?=\d)", " ".join(spaced_values)))
        and len(spaced_text) > len("".join(_extract_values(line, ",")))  # not `1 Jan 2026,5`
    ):
        return ","
    is_delimited = any(mark in line and _extract_values(line, mark) for mark in ",\t;|")
    return " " if is_delimited and " " in line.strip() else None


def _split_line(line: str, separator: str) -> list[str]:
    return line.split(None if separator == " " else separator)


def _extract_values(line: str, separator: str) -> list[str]:
    return list(filter(is_value, map(str.strip, _split_line(line, separator))))


def _mask_quoted_cell(quoted: re.Match[str]) -> str:
    """Return a placeholder that no separator can split."""
    return "0" if is_value(quoted[1]) else "text"


def _iterate_delimited_rows(lines: Iterable[str], separator: str) -> Iterator[NumberedRow]:
    # Without strict, an unclosed quote would merge all later rows into one cell.
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            if any(cells):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error:
        raise InputError(
            f"Line {line:,} has an unmatched quotation mark or an overlong cell. "
            "Correct it, or export the table again as CSV."
        ) from None


def _iterate_aligned_rows(lines: Iterable[str], column_count: int) -> Iterator[NumberedRow]:
    for line, text in enumerate(lines, start=1):
        cells = text.split()
        if len(cells) != column_count or '"' in text or "#" in text:
            cells = _split_irregular_line(text.strip(), column_count)
        if cells:
            yield line, cells


def _split_irregular_line(text: str, column_count: int) -> list[str]:
    if text.startswith("# "):  # may be the header, as NumPy writes it
        first, *rest = _split_irregular_line(text.lstrip("# "), column_count) or [""]
        return [f"# {first}", *rest]
    phrases, tokens = PHRASE_CELL.findall(text), TOKEN_CELL.findall(text)
    return [cell.strip('"') for cell in (phrases if len(phrases) == column_count else tokens)]
