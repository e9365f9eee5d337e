"""Parsing shared by PLY and PCD: a text header, then one record of named fields per point."""

import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import filterfalse, islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ransac_viz.io.clouds.validation import FormatError

MAX_HEADER_BYTES = 1_000_000
UTF8_BOM = b"\xef\xbb\xbf"
COLOR_FIELDS = (
    ("red", "green", "blue"),
    ("r", "g", "b"),
    ("diffuse_red", "diffuse_green", "diffuse_blue"),
)
NORMAL_FIELDS = (("nx", "ny", "nz"), ("normal_x", "normal_y", "normal_z"))
PACKED_COLOR_FIELDS = ("rgb", "rgba")

type Array = NDArray[Any]


@dataclass(frozen=True, eq=False)
class PointCloud:
    points: Array  # (point_count, 3)
    colors: Array | None = None  # (point_count, 3), on the file's own scale
    normals: Array | None = None  # (point_count, 3), of any length
    notes: tuple[str, ...] = ()


def split_header(content: bytes, last_keyword: str) -> tuple[list[list[str]], int]:
    """Return the tokens of each non-blank line through `last_keyword`, and the body's offset."""
    stream = io.BytesIO(content[:MAX_HEADER_BYTES])
    lines = []
    for line in stream:
        # Split as bytes: in Latin-1, parts of UTF-8 characters would count as whitespace.
        tokens = [token.decode(errors="replace") for token in line.removeprefix(UTF8_BOM).split()]
        if tokens:
            lines.append(tokens)
            if tokens[0].lower() == last_keyword.lower():
                return lines, stream.tell()
    raise FormatError(f"its header has no {last_keyword} line")


def parse_count(token: str, description: str) -> int:
    if not re.fullmatch(r"[0-9]{1,30}", token):
        raise FormatError(f"{description} is {token[:40]!r}, not a non-negative integer")
    return int(token)


def iterate_lines(content: bytes, offset: int) -> Iterator[bytes]:
    """Iterate over the non-blank lines from `offset`."""
    stream = io.BytesIO(content)
    stream.seek(offset)
    return filterfalse(bytes.isspace, stream)


def parse_text_rows(
    get_lines: Callable[[], Iterable[bytes]], row_count: int, column_count: int
) -> Array:
    """Parse `row_count` lines as float64, which keeps digits that the declared type would lose."""
    values = _parse_numbers(islice(get_lines(), row_count), (row_count, column_count))
    if values is not None:
        return values

    rows = list(islice(get_lines(), row_count))
    if len(rows) < row_count:
        raise FormatError(
            f"it is truncated, with {len(rows):,} of the {row_count:,} points in its header"
        )
    # Bisect for the first invalid row, which NumPy does not report in a usable form.
    start, stop = 0, row_count
    while stop - start > 1:
        middle = (start + stop) // 2
        is_valid = _parse_numbers(rows[start:middle], (middle - start, column_count)) is not None
        start, stop = (middle, stop) if is_valid else (start, middle)
    text = rows[start].strip()[:60].decode(errors="replace")
    raise FormatError(f"point {start + 1:,} is {text!r}, not {column_count:,} numbers")


def _parse_numbers(lines: Iterable[bytes], expected_shape: tuple[int, int]) -> Array | None:
    try:
        values = np.loadtxt(lines, comments=None, ndmin=2, encoding="ascii")
    except ValueError:
        return None
    return values if values.shape == expected_shape else None


def view_column(
    content: bytes, dtype: np.dtype[Any], offset: int, stride: int, count: int
) -> Array:
    """Return a view of `count` values that start at `offset` and are `stride` bytes apart."""
    return np.ndarray(count, dtype, content, offset, (stride,))


def build_cloud(names: Sequence[str], columns: Sequence[Array]) -> PointCloud:
    """Select the fields by case-insensitive name. Of duplicates, the first is used."""
    fields: dict[str, Array] = {}
    for name, column in zip(names, columns, strict=True):
        fields.setdefault(name.lower(), column)
    if not fields.keys() >= {"x", "y", "z"}:
        raise FormatError(
            f"its points have no x, y and z fields, only: {', '.join(names)[:200]}",
            "Export it with coordinates.",
        )
    with np.errstate(invalid="ignore"):  # signaling NaNs are ordinary among packed colors
        points = np.array([fields[axis] for axis in "xyz"], dtype=np.float64).T
        return PointCloud(points, _extract_colors(fields), _stack_fields(fields, NORMAL_FIELDS))


def _stack_fields(fields: dict[str, Array], alternatives: Iterable[Sequence[str]]) -> Array | None:
    """Return the first of `alternatives` whose fields all exist, with a column for each."""
    for names in alternatives:
        if fields.keys() >= set(names):
            return np.array([fields[name] for name in names]).T
    return None


def _extract_colors(fields: dict[str, Array]) -> Array | None:
    if (colors := _stack_fields(fields, COLOR_FIELDS)) is not None:
        return colors
    for name in PACKED_COLOR_FIELDS:
        if name in fields and fields[name].itemsize >= 4:
            return _unpack_colors(fields[name])
    return None


def _unpack_colors(packed: Array) -> Array:
    """Unpack 0xAARRGGBB, stored as an integer or as the float32 with the same bits."""
    if packed.dtype.kind == "f" and packed.itemsize == 8:  # parsed from text: either form
        numbers = packed[~np.isnan(packed)]
        if ((numbers == np.floor(numbers)) & (np.abs(numbers) < 2**32)).all():
            packed = np.nan_to_num(packed).astype(np.int64)
    if packed.dtype.kind == "f":
        packed = packed.astype(np.float32).view(np.uint32)
    return packed.astype("<u4").view(np.uint8).reshape(-1, 4)[:, 2::-1]
