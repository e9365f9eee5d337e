"""Size limits, checked before a table is parsed."""

from ransac_viz.common.errors import InputError
from ransac_viz.common.limits import MAX_FILE_BYTES, MAX_POINTS

MAX_PREAMBLE_LINES = 1_000  # titles, comments and the header


def check_file_size(byte_count: int, name: str) -> None:
    if byte_count > MAX_FILE_BYTES:
        raise InputError(
            f"{name} is larger than {MAX_FILE_BYTES / 1e6:g} MB. Keep fewer rows or columns."
        )


def check_line_count(line_count: int, name: str) -> None:
    if line_count > MAX_POINTS + MAX_PREAMBLE_LINES:
        raise InputError(f"{name} has {line_count:,} lines. Subsample it to {MAX_POINTS:,} rows.")
