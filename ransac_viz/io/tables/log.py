"""Parse a trial log written by any language or spreadsheet. docs/reference.md has the format."""

import math
import os
import re
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from ransac_viz.common.errors import InputError
from ransac_viz.common.limits import MAX_TRIALS
from ransac_viz.io.tables.cells import (
    infer_decimal_mark,
    is_missing,
    parse_decimal_comma,
    parse_decimal_point,
)
from ransac_viz.io.tables.read import DEFAULT_DECIMAL_MARKS, SAMPLE_ROW_COUNT, SUMMARY_LABEL
from ransac_viz.io.tables.source import parse_raw_table, read_bytes
from ransac_viz.io.tables.table import NumberedRow
from ransac_viz.io.tables.text import SEPARATORS
from ransac_viz.validation.log import COLUMNS, LogEntry, TrialLog

BOOLEAN_LITERALS = {"true": True, "t": True, "yes": True, "false": False, "f": False, "no": False}
# The NaN and missing-value literals of C, Julia and JavaScript that is_missing does not cover.
NAN_LITERAL = re.compile(r"[-+]?(nan(\(\w*\))?|1\.#\w+)|missing|nothing|undefined", re.I)
# List syntax and type names: c(3, 7), np.int64(3), Int64[3, 7], dtype=int32.
LIST_SYNTAX = re.compile(r"dtype=\w+|[A-Za-z][\w.]*(?=[(\[])|[\[\](){}]")
BOXED_SCALAR = re.compile(r"^[\w.]+\((.*)\)$|^\[(.*)\]$")  # np.float64(1.5) or [1.5]
INDEX_SEPARATOR = re.compile(r"[\s,;|:]+")
SUBSET_COLUMN_NAME = re.compile(r"subset[_.]?\d*")  # MATLAB and R write subset_1, subset_2, ...


def read_log(source: Any) -> TrialLog:
    """Read a trial log from `source`: a path, "-" for standard input, or a DataFrame."""
    if hasattr(source, "to_csv"):
        return TrialLog(parse_log(source.to_csv(index=False).encode(), "the log"))
    if not isinstance(source, str | os.PathLike):
        raise InputError(
            f"`log` has type {type(source).__name__}. Give a file path, or a DataFrame with a row "
            "for each trial."
        )
    source = os.fspath(source)
    name = "standard input" if source == "-" else Path(source).name
    path = None if source == "-" else Path(source).expanduser().absolute()
    return TrialLog(parse_log(read_bytes(source), name), path)


def parse_log(content: bytes, name: str) -> tuple[LogEntry, ...]:
    raw_table = parse_raw_table(content, name, None, None, _detect_header_separator)
    rows = raw_table.rows()
    header = next((cells for _, cells in islice(rows, SAMPLE_ROW_COUNT) if _is_header(cells)), [])
    body = [(line, cells) for line, cells in rows if not _is_comment_or_summary(cells)]
    if raw_table.separator == " ":
        header, body = _split_tokens(header), [(line, _split_tokens(cells)) for line, cells in body]
    if header and any(_is_header(cells) for _, cells in body):
        raise InputError(f"{name} holds several runs, each under a header. Keep only one.")
    return _parse_entries(header, _drop_row_names(body, len(header)), name, raw_table.separator)


def _parse_entries(
    header: Sequence[str], rows: Sequence[NumberedRow], name: str, separator: str
) -> tuple[LogEntry, ...]:
    names = list(map(_normalize_name, header))
    if not _is_header(header):
        raise InputError(
            f"There is no column named subset in {name}. Start the log with a line that names "
            f"its columns, such as {','.join(COLUMNS)}."
        )
    if duplicate_names := [column for column in COLUMNS if names.count(column) > 1]:
        raise InputError(f"Two columns of {name} are named {duplicate_names[0]}. Rename one.")
    if not 0 < len(rows) <= MAX_TRIALS:
        raise InputError(f"There are {len(rows):,} trials in {name}. Log 1 to {MAX_TRIALS:,}.")

    records = [(line, _build_record(cells, names)) for line, cells in rows]
    numbers = [record.get(column, "") for _, record in records for column in ("slope", "intercept")]
    default_mark = DEFAULT_DECIMAL_MARKS.get(separator, ".")
    decimal_mark = infer_decimal_mark(numbers[:SAMPLE_ROW_COUNT]) or default_mark
    entries = []
    for line, record in records:
        try:
            entries.append(_parse_entry(record, decimal_mark))
        except ValueError as error:
            raise InputError(f"Line {line:,} of {name}: {error}") from None
    return tuple(entries)


def _detect_header_separator(lines: list[str]) -> str:
    """Return the header line's separator. Data rows have spaces and commas inside subsets."""
    for line in lines:
        for separator in SEPARATORS:
            cells = line.strip().lstrip("#% ").split(separator)
            if len(cells) > 1 and _is_header(cells):
                return separator
    return ","


def _normalize_name(cell: str) -> str:
    return re.sub(r"[\s.-]+", "_", cell.strip().strip('#%" ').lower())


def _is_header(cells: Sequence[str]) -> bool:
    return any(SUBSET_COLUMN_NAME.fullmatch(_normalize_name(cell)) for cell in cells)


def _is_comment_or_summary(cells: list[str]) -> bool:
    first = next(filter(None, map(str.strip, cells)), "#")
    return first.startswith(("#", "%", "```")) or bool(SUMMARY_LABEL.fullmatch(first))


def _split_tokens(cells: Iterable[str]) -> list[str]:
    return [token for cell in cells for token in cell.split() if token not in ("#", "%")]


def _drop_row_names(rows: list[NumberedRow], column_count: int) -> list[NumberedRow]:
    """Drop the unnamed column of row numbers that R and pandas may write."""
    first_cells = [cells[0] for _, cells in rows]
    is_consecutive = any(
        first_cells == [str(first + i) for i in range(len(rows))] for first in (0, 1)
    )
    extra_cell_count = min(
        (len(_split_tokens(cells)) - column_count for _, cells in rows), default=0
    )
    if (
        is_consecutive
        and extra_cell_count >= 2
        and all(len(cells) > column_count for _, cells in rows)
    ):
        return [(line, cells[1:]) for line, cells in rows]
    return rows


def _build_record(cells: list[str], names: list[str]) -> dict[str, str]:
    """Map `names` to `cells`, rejoining an unquoted subset that spans several cells."""
    subset_columns = [
        index for index, name in enumerate(names) if SUBSET_COLUMN_NAME.fullmatch(name)
    ]
    start, overflow_count = subset_columns[0], len(cells) - len(names)
    if overflow_count > 0 and len(subset_columns) == 1 and len(_split_subset(cells[start])) < 2:
        end = start + overflow_count + 1
        cells = [*cells[:start], " ".join(cells[start:end]), *cells[end:]]
    cells = [cell.strip() for cell in cells] + [""] * (len(names) - len(cells))
    record = dict(zip(names, cells, strict=False))
    record["subset"] = " ".join(cells[index] for index in subset_columns)
    record["extra_cells"] = "".join(cells[len(names) :])
    return record


def _split_subset(cell: str) -> list[str]:
    return list(filter(None, INDEX_SEPARATOR.split(LIST_SYNTAX.sub(" ", cell))))


def _parse_entry(record: dict[str, str], decimal_mark: str) -> LogEntry:
    def parse_number(column: str) -> float | None:
        cell = record.get(column, "")
        if NAN_LITERAL.fullmatch(cell) or is_missing(cell := BOXED_SCALAR.sub(r"\1\2", cell)):
            return None
        value = parse_decimal_comma(cell) if decimal_mark == "," else parse_decimal_point(cell)
        if not math.isfinite(value):
            raise ValueError(f"cannot read {cell[:40]!r} as {column}. Write a number.")
        return value

    if record["extra_cells"]:
        raise ValueError("it has more cells than the header. Name every column.")
    indices = [parse_decimal_point(token) for token in _split_subset(record["subset"])]
    if not indices or not all(index.is_integer() and abs(index) < 2**31 for index in indices):
        raise ValueError(
            f"cannot read {record['subset'][:40]!r} as a subset. Write the indices of the sampled "
            "points, such as 3 17."
        )
    inlier_count = parse_number("n_inliers")
    if inlier_count is not None and not inlier_count.is_integer():
        raise ValueError(
            f"n_inliers is {inlier_count:g}. Write the number of inliers, not their fraction."
        )
    return LogEntry(
        tuple(map(int, indices)),
        parse_number("slope"),
        parse_number("intercept"),
        # Some logs write -1 for a skipped trial.
        None if inlier_count is None else max(0, int(inlier_count)),
        _parse_boolean(record["is_best"]) if "is_best" in record else None,
    )


def _parse_boolean(cell: str) -> bool | None:
    token = cell.lower().removeprefix("np.").strip("._")  # np.True_, and Fortran's .TRUE.
    if is_missing(cell):
        return None
    if token in BOOLEAN_LITERALS:
        return BOOLEAN_LITERALS[token]
    if (value := parse_decimal_point(cell.replace(",", "."))) not in (0, 1):
        raise ValueError(f"cannot read {cell[:40]!r} as is_best. Write true or false, or 1 or 0.")
    return value == 1
