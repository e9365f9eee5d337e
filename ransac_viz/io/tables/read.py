"""Parse a table into points. Each data row yields a point or a SkippedRow."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import dropwhile, islice
from pathlib import Path
from typing import Unpack

import numpy as np

from ransac_viz.common.errors import InputError
from ransac_viz.common.option_names import format_option
from ransac_viz.core.data import Dataset, SkippedRow
from ransac_viz.io.interpretation import NO_RETURN_REASON, ColumnRequest
from ransac_viz.io.tables.cells import infer_decimal_mark, is_missing
from ransac_viz.io.tables.columns import Column
from ransac_viz.io.tables.header import COMMENT_PREFIX, TableHeader, find_header
from ransac_viz.io.tables.selection import select_columns
from ransac_viz.io.tables.source import parse_raw_table, read_bytes
from ransac_viz.io.tables.table import NumberedRow, RawTable, Table

SAMPLE_ROW_COUNT = 300
DEFAULT_DECIMAL_MARKS = {",": ".", ";": ","}  # by separator
SUMMARY_LABEL = re.compile(
    r"((grand )?totals?|sum|mean|average|summe|gesamt|合計|合计|总计|平均)\s*[:：]?", re.IGNORECASE
)


def read_table(
    source: str | Path,
    *,
    encoding: str | None = None,
    sheet: str | int | None = None,
    **request: Unpack[ColumnRequest],
) -> Table:
    """Read a text table or a workbook. The source "-" is standard input."""
    name = "standard input" if source == "-" else Path(source).name
    return parse_table(read_bytes(source), name, encoding=encoding, sheet=sheet, **request)


def parse_table(
    content: bytes,
    name: str,
    *,
    encoding: str | None = None,
    sheet: str | int | None = None,
    **request: Unpack[ColumnRequest],
) -> Table:
    """Parse a table from `content`, which determines the format. `name` is for messages."""
    raw_table = parse_raw_table(content, name, encoding, sheet)
    header = _read_header(raw_table, name)
    get_data_rows = partial(_iterate_data_rows, header, raw_table)
    columns = _sample_columns(get_data_rows(), header.names, raw_table.line_count)
    has_explicit_columns = request.get("x") and request.get("y")
    if not any(column.has_data for column in columns) and not has_explicit_columns:
        raise InputError(f"There are no rows of numbers in {name}. Give a table with x and y.")
    selection = select_columns(columns, **request)
    selected, notes = selection.columns, [*raw_table.notes, *header.notes, *selection.notes]

    required = selection.required_columns
    line_numbers, cells_by_column, skip_reasons, width = _collect_cells(
        get_data_rows(), required, columns, raw_table.separator == " "
    )
    cells = dict(zip(required, cells_by_column, strict=True))
    decimal_mark = _infer_fallback_mark(columns, raw_table.separator)
    has_periods = any("." in cell for cell in _get_numeric_cells(selected))
    if raw_table.separator == ";" and not decimal_mark and has_periods:
        notes.append("Read points as decimal marks. If they mark thousands, save without them.")
    values = []
    for column in selected:
        numbers, column_notes = column.parse_cells(cells[column], decimal_mark)
        values.append(numbers)
        notes += column_notes
        for row in np.flatnonzero(~np.isfinite(numbers)).tolist():
            skip_reasons.setdefault(row, _describe_invalid_cell(cells[column][row], column))
    interpretation = selection.build_interpretation(
        lambda column: column.parse_cells(cells[column], decimal_mark)[0]
    )
    for row in np.flatnonzero(interpretation.find_non_returns(np.array(values))).tolist():
        skip_reasons.setdefault(row, NO_RETURN_REASON)

    is_used = np.ones(len(line_numbers), dtype=bool)
    is_used[list(skip_reasons)] = False
    skipped = tuple(
        SkippedRow(line_numbers[row], skip_reasons[row]) for row in sorted(skip_reasons)
    )
    if not is_used.any():
        raise InputError(
            f"No row of {name} gives a point (line {skipped[0].line:,}: {skipped[0].reason}). "
            f"Correct the values, or choose other columns with {format_option('x')} and "
            f"{format_option('y')}."
        )
    points = np.array(values).compress(is_used, axis=1).T
    labels = tuple(column.label for column in selected)
    data = Dataset(points, labels, name, selected[0].is_date, skipped, tuple(notes))
    all_names = [column.label for column in columns] if not any(header.names) else header.names
    all_names += [""] * (width - len(all_names))
    return Table(
        interpretation.apply_to(data, is_used),
        tuple(all_names),
        get_data_rows,
        is_used,
        raw_table.separator,
        decimal_mark or ".",
    )


def read_columns(
    content: bytes, name: str, *, encoding: str | None = None, sheet: str | int | None = None
) -> list[Column]:
    """Return the table's columns, each with a sample of its cells."""
    raw_table = parse_raw_table(content, name, encoding, sheet)
    header = _read_header(raw_table, name)
    return _sample_columns(
        _iterate_data_rows(header, raw_table), header.names, raw_table.line_count
    )


def _read_header(raw_table: RawTable, name: str) -> TableHeader:
    leading_rows = list(islice(raw_table.rows(), SAMPLE_ROW_COUNT))
    if not leading_rows:
        raise InputError(f"{name} is empty. Give a table with columns for x and y.")
    return find_header(leading_rows, raw_table.separator)


def _iterate_data_rows(header: TableHeader, raw_table: RawTable) -> Iterator[NumberedRow]:
    return dropwhile(lambda row: row[0] < header.first_line, raw_table.rows())


def _sample_columns(rows: Iterator[NumberedRow], names: list[str], line_count: int) -> list[Column]:
    """Return the columns, sampled over all `rows`, since a column's first cells may be empty."""
    sample = list(islice(rows, SAMPLE_ROW_COUNT))
    sample += islice(rows, 0, None, line_count // SAMPLE_ROW_COUNT + 1)
    records = [cells for _, cells in sample if not cells[0].startswith(COMMENT_PREFIX)]
    return [
        Column(index, name, [cells[index] if index < len(cells) else "" for cells in records])
        for index, name in enumerate(names)
    ]


def _collect_cells(
    rows: Iterator[NumberedRow], selected: list[Column], columns: list[Column], is_aligned: bool
) -> tuple[list[int], list[list[str]], dict[int, str], int]:
    """Return line numbers, the cells of `selected`, skip reasons by row, and the maximum width."""
    width = len(columns)
    line_numbers: list[int] = []
    cells_by_column: list[tuple[int, list[str]]] = [(column.index, []) for column in selected]
    skip_reasons, max_width, cells = {}, width, [""]
    for line, cells in rows:
        if len(cells) != width:
            # Cells may be in the wrong columns, unless only trailing empty cells differ.
            if is_aligned or any(cells[width:]):
                skip_reasons[len(line_numbers)] = f"the row does not have {width} cells"
            max_width = max(max_width, len(cells))
            cells = cells + [""] * (width - len(cells))
        if cells[0].startswith(COMMENT_PREFIX):
            skip_reasons[len(line_numbers)] = "a comment"
        for index, column in cells_by_column:
            column.append(cells[index])
        line_numbers.append(line)
    if _is_summary_row(cells, columns):
        skip_reasons[len(line_numbers) - 1] = "a summary of the other rows"
    return line_numbers, [column for _, column in cells_by_column], skip_reasons, max_width


def _is_summary_row(cells: list[str], columns: list[Column]) -> bool:
    """Return True if the first non-empty cell is a label such as "Total" that no other row has."""
    for cell, column in zip(cells, columns, strict=False):
        if cell:
            return bool(SUMMARY_LABEL.fullmatch(cell.strip())) and column.sample.count(cell) <= 1
    return False


def _infer_fallback_mark(columns: list[Column], separator: str) -> str | None:
    """Return the decimal mark for ambiguous columns, such as one with only 7,420 and 8,370."""
    if not separator:
        return None  # a workbook's numeric cells do not indicate the format of its text cells
    cells = _get_numeric_cells(columns)
    default = DEFAULT_DECIMAL_MARKS.get(separator) if any("," in cell for cell in cells) else None
    return infer_decimal_mark(cells) or default


def _get_numeric_cells(columns: list[Column]) -> list[str]:
    numeric = [column for column in columns if column.has_data and not column.is_date]
    return [cell for column in numeric for cell in column.non_missing_cells]


def _describe_invalid_cell(cell: str, column: Column) -> str:
    if is_missing(cell):
        return f"no value for {column.label}"
    return f"cannot read {cell.strip()[:40]!r} as {column.label}"
