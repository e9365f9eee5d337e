"""Detect a table's header row and its first data row."""

import re
from dataclasses import dataclass
from statistics import mode

from ransac_viz.common.errors import InputError
from ransac_viz.io.tables.cells import is_missing, is_value
from ransac_viz.io.tables.table import NumberedRow

COMMENT_PREFIX = "# "
YEAR_PATTERN = re.compile(r"(19|20)\d\d")
UNIT_PATTERN = re.compile(
    r"[(\[].*[)\]]|.*[/°%℃].*|[-$€]?|units?|min|sec|deg|days?|years?|ppm|rpm|psi|lbs?|in|ft"
    r"|[nµμumcdhkMG]?(m|g|s|h|l|L|N|V|A|W|J|K|Pa|Hz|Wh|mol|bar|Ω|B)[23²³]?"
)
MAX_METADATA_ROWS = 5  # numeric rows above the header, such as "range,0,100"


@dataclass(frozen=True)
class TableHeader:
    names: list[str]  # one per column; empty if the column is unnamed
    first_line: int  # the line number at which the data starts
    notes: list[str]


def find_header(leading_rows: list[NumberedRow], separator: str) -> TableHeader:
    """Return the header, inferred from `leading_rows`, which must not be empty."""
    value_columns = [_find_value_columns(cells) for _, cells in leading_rows]
    min_value_count = min(2, max(map(len, value_columns)))
    record_indices = [
        index for index, columns in enumerate(value_columns) if len(columns) >= min_value_count
    ]
    column_count = mode(len(leading_rows[index][1]) for index in reversed(record_indices))
    header_index = _find_header_index(leading_rows, value_columns, record_indices, column_count)
    rows = [
        leading_rows[index][1]
        for index in record_indices
        if header_index is None or index > header_index
    ]
    if header_index is not None:
        names = _parse_names(leading_rows[header_index], rows, column_count, separator)
        notes = _describe_ignored_rows(leading_rows[:header_index])
        return TableHeader(names, leading_rows[header_index][0] + 1, notes)

    start = record_indices[0]
    has_one_name = start > 0 and len(leading_rows[start - 1][1]) == 1
    if has_one_name and separator == "," and _has_only_integers(rows):
        # A single column of numbers with decimal commas was split in two.
        raise _build_mismatch_error(leading_rows[start - 1], column_count)
    while start and value_columns[start - 1] and len(leading_rows[start - 1][1]) == column_count:
        start -= 1  # include leading malformed rows, so that they are reported as skipped
    note = "Found no header row, so the columns go by number."
    notes = [*_describe_ignored_rows(leading_rows[:start]), note]
    return TableHeader([""] * column_count, leading_rows[start][0], notes)


def _find_header_index(
    leading_rows: list[NumberedRow],
    value_columns: list[frozenset[int]],
    record_indices: list[int],
    column_count: int,
) -> int | None:
    """Return the index of the row that names the most data columns, or None.

    Ties go to the last row that is neither a comment nor a row of units.
    """
    start = record_indices[0]
    if len(record_indices) > 1 and _is_numeric_header(
        leading_rows[start][1], leading_rows[record_indices[1]][1]
    ):
        return start
    data_columns = mode(value_columns[index] for index in reversed(record_indices))
    search_limit = record_indices[min(MAX_METADATA_ROWS, len(record_indices) // 2)]
    candidates = []
    for index, (line, cells) in enumerate(leading_rows[:search_limit]):
        is_comment = cells[0].startswith(COMMENT_PREFIX)
        is_title = (column_count > 1 and not any(cells[1:])) or (
            is_comment and len(cells) != column_count
        )
        is_data = not all(YEAR_PATTERN.fullmatch(cells[i].strip()) for i in value_columns[index])
        name_count = sum(not is_missing(cells[i]) for i in data_columns if i < len(cells))
        is_plausible = (
            name_count > 0
            if index < start
            else name_count > 1 and not (value_columns[index] or is_comment)
        )
        # Text below a typical data row is a malformed row, not a header.
        if is_plausible and not (is_title or is_data or data_columns in value_columns[:index]):
            is_units = index > 0 and leading_rows[index - 1][0] == line - 1 and _is_unit_row(cells)
            candidates.append((name_count, not is_comment, not is_units, index))
    return max(candidates)[-1] if candidates else None


def _find_value_columns(cells: list[str]) -> frozenset[int]:
    if cells[0].startswith(COMMENT_PREFIX):
        return frozenset()
    return frozenset(index for index, cell in enumerate(cells) if is_value(cell))


def _parse_names(
    header: NumberedRow, rows: list[list[str]], column_count: int, separator: str
) -> list[str]:
    names = [cell.strip() for cell in header[1]]
    if len(names) > 1 and not names[0].lower().startswith("# of "):
        names[0] = names[0].removeprefix(COMMENT_PREFIX)
    if len(names) == column_count - 1 and _has_row_names(rows):
        return ["", *names]  # as R and pandas print tables
    overlong_row_count = sum(any(cells[len(names) :]) for cells in rows)
    if overlong_row_count > len(rows) / 2 or (separator == " " and len(names) != column_count):
        raise _build_mismatch_error(header, column_count)
    return names


def _build_mismatch_error(header: NumberedRow, column_count: int) -> InputError:
    line, names = header
    return InputError(
        f"The header on line {line:,} does not match the rows: it has {len(names)} cells "
        f"instead of {column_count}. Name every column, and quote cells that contain the separator."
    )


def _has_row_names(rows: list[list[str]]) -> bool:
    first_cells = [cells[0] for cells in rows]
    index_sequences = ([str(n) for n in range(start, start + len(rows))] for start in (0, 1))
    return all(cells[-1] for cells in rows) and (
        first_cells in index_sequences or not any(map(is_value, first_cells))
    )


def _is_numeric_header(first: list[str], second: list[str]) -> bool:
    """Return True if `first` is like "country,2019,2020", or pandas' ",0,1" or "0,1,2,3"."""

    def has_only_years(cells: list[str]) -> bool:
        return all(YEAR_PATTERN.fullmatch(cell.strip()) for cell in cells if is_value(cell))

    if first == ["", *map(str, range(len(first) - 1))]:
        return True
    if len(first) >= 4 and first == list(map(str, range(len(first)))):
        return not _has_only_integers([second])
    return has_only_years(first) and not any(
        YEAR_PATTERN.fullmatch(cell.strip()) for cell in second
    )


def _is_unit_row(cells: list[str]) -> bool:
    return all(UNIT_PATTERN.fullmatch(cell.strip()) for cell in cells)


def _has_only_integers(rows: list[list[str]]) -> bool:
    return all(cell.removeprefix("-").isdecimal() for cells in rows for cell in cells)


def _describe_ignored_rows(rows: list[NumberedRow]) -> list[str]:
    if not rows:
        return []
    lines = f"lines {rows[0][0]} to {rows[-1][0]}" if len(rows) > 1 else f"line {rows[0][0]}"
    return [f"Ignored {lines}, above the table."]
