"""Read a table's bytes, and decode and split them into rows, within the size limits."""

import sys
from pathlib import Path

from ransac_viz.common.errors import InputError
from ransac_viz.common.limits import MAX_FILE_BYTES
from ransac_viz.common.option_names import format_option
from ransac_viz.io.tables.limits import check_file_size, check_line_count
from ransac_viz.io.tables.table import RawTable
from ransac_viz.io.tables.text import SeparatorSelector, detect_separator, split_text
from ransac_viz.io.tables.workbook import is_workbook, read_workbook

# Restricted, since a header has too little non-ASCII text to detect an arbitrary encoding.
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp932", "gb18030", "cp1252"]
# Earlier versions lack `include_encodings`, and misdetect short UTF-8, cp932 and GBK headers.
MIN_CHARDET_VERSION = (7, 3)


def read_bytes(source: str | Path) -> bytes:
    try:
        if source == "-":
            return sys.stdin.buffer.read(MAX_FILE_BYTES + 1)
        path = Path(source).expanduser()
        check_file_size(path.stat().st_size, path.name)
        with path.open("rb") as file:
            return file.read(MAX_FILE_BYTES + 1)  # a pipe has no size to check beforehand
    except OSError as error:
        cause = (error.strerror or "it cannot be opened").lower()
        raise InputError(f"Cannot read {source}: {cause}. Check the path.") from None


def parse_raw_table(
    content: bytes,
    name: str,
    encoding: str | None,
    sheet: str | int | None,
    select_separator: SeparatorSelector = detect_separator,
) -> RawTable:
    check_file_size(len(content), name)
    if is_workbook(content):
        return read_workbook(content, name, sheet)
    if sheet is not None:
        raise InputError(
            f"{name} is not a workbook, so it has no sheets. Omit {format_option('sheet')}."
        )
    text, notes = _decode_text(content, name, encoding)
    line_count = max(text.count("\n"), text.count("\r"))
    check_line_count(line_count, name)
    rows, separator = split_text(text.removeprefix("\ufeff"), select_separator)
    return RawTable(rows, line_count, separator, notes)


def _check_chardet_version(version: str) -> None:
    """Raise if the process imported chardet before pip upgraded it, as happens in Colab."""
    if tuple(map(int, version.split(".")[:2])) < MIN_CHARDET_VERSION:
        raise InputError(
            f"chardet {version} was imported before ransac-viz upgraded it, and is too "
            "old to detect the file's encoding. Restart the kernel (in Colab: Runtime > Restart "
            f"session), or give the encoding, such as {format_option('encoding', 'utf-8')}."
        )


def _decode_text(content: bytes, name: str, encoding: str | None) -> tuple[str, tuple[str, ...]]:
    if encoding:
        try:
            return content.decode(encoding), ()
        except (LookupError, ValueError):
            raise InputError(
                f"{name} cannot be read as {encoding!r}. "
                f"Give another {format_option('encoding')}, such as utf-8 or cp1252, or omit it."
            ) from None
    import chardet

    _check_chardet_version(chardet.__version__)
    detection = chardet.detect(
        content, include_encodings=ENCODINGS, max_bytes=MAX_FILE_BYTES, compat_names=False
    )
    encoding = detection["encoding"] or "utf-8"
    try:
        text = content.decode(encoding)
    except UnicodeError:
        raise InputError(
            f"{name} is not a text table or a workbook. "
            f"Save it as CSV, or give its {format_option('encoding')}."
        ) from None
    note = f"Read the text as {encoding}. If names look wrong, give {format_option('encoding')}."
    return text, () if encoding.startswith("utf") or text.isascii() else (note,)
