"""Read a sheet of a workbook as rows of cells."""

import io
import posixpath
import re
import zipfile
import zlib
from contextlib import suppress
from typing import TYPE_CHECKING
from xml.etree import ElementTree

from ransac_viz.common.errors import InputError
from ransac_viz.common.option_names import format_option
from ransac_viz.io.tables.cells import is_value
from ransac_viz.io.tables.columns import find_index, format_names
from ransac_viz.io.tables.limits import check_file_size, check_line_count
from ransac_viz.io.tables.table import NumberedRow, RawTable

if TYPE_CHECKING:
    from python_calamine import CalamineWorkbook

ZIP_SIGNATURE, XLS_SIGNATURE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
PARSER_ERRORS = (
    zipfile.BadZipFile,
    ElementTree.ParseError,
    NotImplementedError,
    UnicodeError,
    zlib.error,
)
NON_EMPTY_CELL = re.compile(rb'<(?:\w+:)?c (?:[^>]* )?r="([A-Z]{1,3})(\d{1,9})"[^>]*(?<!/)>')
MAX_EMPTY_CELLS = 5_000_000  # calamine allocates every cell of the bounding box
MAX_COLUMN_GAP = 26  # longer runs of empty columns are truncated to this


def is_workbook(content: bytes) -> bool:
    return content.startswith((ZIP_SIGNATURE, XLS_SIGNATURE))


def read_workbook(content: bytes, name: str, sheet: str | int | None) -> RawTable:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        if content.startswith(ZIP_SIGNATURE):
            members = zipfile.ZipFile(io.BytesIO(content)).infolist()
            check_file_size(
                sum(member.file_size for member in members), f"The uncompressed content of {name}"
            )
        with CalamineWorkbook.from_filelike(io.BytesIO(content)) as workbook:
            sheet_names = workbook.sheet_names
            if not sheet_names:
                raise CalamineError
            candidates = (
                _list_visible_sheets(workbook)
                if sheet is None
                else [sheet_names[find_index(sheet, sheet_names, "sheet")]]
            )
            for sheet_name in candidates:  # stop at the first sheet with a numeric row
                _check_sheet_extent(content, sheet_name)
                rows = _read_rows(workbook, sheet_name, name)
                if any(sum(map(is_value, row)) > 1 for _, row in rows):
                    break
    except (CalamineError, *PARSER_ERRORS):
        raise InputError(
            f"{name} is corrupt, encrypted or not a workbook. Save it again as xlsx or CSV."
        ) from None
    is_auto_selected = sheet is None and len(sheet_names) > 1
    note = (
        f"Read the sheet {sheet_name!r}. "
        f"{format_option('sheet')} chooses among {format_names(sheet_names)}."
    )
    return RawTable(rows.__iter__, len(rows), notes=(note,) if is_auto_selected else ())


def list_sheet_names(content: bytes) -> list[str]:
    """Return the sheet names, or [] if `content` is not a valid workbook."""
    from python_calamine import CalamineError, CalamineWorkbook

    with suppress(CalamineError), CalamineWorkbook.from_filelike(io.BytesIO(content)) as workbook:
        return workbook.sheet_names
    return []


def _list_visible_sheets(workbook: "CalamineWorkbook") -> list[str]:
    from python_calamine import SheetVisibleEnum

    visible_sheets = [
        each for each in workbook.sheets_metadata if each.visible == SheetVisibleEnum.Visible
    ]
    return [each.name for each in visible_sheets] or workbook.sheet_names


def _read_rows(workbook: "CalamineWorkbook", sheet_name: str, name: str) -> list[NumberedRow]:
    sheet = workbook.get_sheet_by_name(sheet_name, load_merged_cells=False)
    grid = sheet.to_python(skip_empty_area=False)
    check_line_count(len(grid), name)
    non_empty_rows = [
        (line, row) for line, row in enumerate(grid, start=1) if row.count("") < len(row)
    ]
    width = len(grid[0]) if grid else 0
    column_indices, gap = [], 0
    for column in range(width):
        gap = gap + 1 if all(row[column] == "" for _, row in non_empty_rows) else 0
        if gap <= MAX_COLUMN_GAP:
            column_indices.append(column)
    return [
        (line, [_format_cell(row[column]) for column in column_indices])
        for line, row in non_empty_rows
    ]


def _format_cell(cell: object) -> str:
    """Return `cell` as text, without the ".0" of an integer that is stored as a float."""
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)


def _check_sheet_extent(content: bytes, sheet_name: str) -> None:
    """Raise InputError if the sheet's bounding box has too many empty cells.

    This must precede loading, since a single cell at XFD1048576 would allocate 500 GB.
    """
    cell_count, rightmost, bottommost = 0, (b"A", b"1"), (b"A", b"1")
    for match in NON_EMPTY_CELL.finditer(_read_sheet_xml(content, sheet_name)):
        cell_count += 1
        bottommost = letters, _ = match[1], match[2]  # rows are stored from the top down
        if (len(letters), letters) > (len(rightmost[0]), rightmost[0]):
            rightmost = bottommost
    width = sum((letter - ord("A") + 1) * 26**n for n, letter in enumerate(rightmost[0][::-1]))
    if width * int(bottommost[1]) - cell_count > max(MAX_EMPTY_CELLS, 4 * cell_count):
        extreme_cells = " and ".join(
            b"".join(cell).decode() for cell in sorted({rightmost, bottommost})
        )
        raise InputError(
            f"The sheet {sheet_name!r} is almost entirely empty, but extends to {extreme_cells}. "
            "Delete the cells outside the table, or save only the table as CSV."
        )


def _read_sheet_xml(content: bytes, sheet_name: str) -> bytes:
    """Return the XML of the sheet `sheet_name`, or b"" if the format is not xlsx."""
    if not content.startswith(ZIP_SIGNATURE):
        return b""
    with suppress(KeyError, StopIteration), zipfile.ZipFile(io.BytesIO(content)) as archive:
        sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
        sheet = next(each for each in sheets if each.get("name") == sheet_name)
        relationship_id = next(value for key, value in sheet.items() if key.endswith("}id"))
        relationships = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        target = next(
            each.attrib["Target"] for each in relationships if each.get("Id") == relationship_id
        )
        return archive.read(posixpath.join("/xl", target).lstrip("/"))
    return b""
