"""Read the vertices of a PLY file."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import accumulate, islice
from typing import Any, Literal

import numpy as np

from ransac_viz.io.clouds.records import (
    Array,
    PointCloud,
    build_cloud,
    iterate_lines,
    parse_count,
    parse_text_rows,
    split_header,
    view_column,
)
from ransac_viz.io.clouds.validation import (
    FormatError,
    check_not_truncated,
    check_point_count,
)

type ByteOrder = Literal["little", "big"]

BYTE_ORDERS: dict[str, ByteOrder | None] = {
    "ascii": None,
    "binary_little_endian": "little",
    "binary_big_endian": "big",
}
TYPE_CODES = {
    **dict.fromkeys(("char", "int8"), "i1"),
    **dict.fromkeys(("uchar", "uint8"), "u1"),
    **dict.fromkeys(("short", "int16"), "i2"),
    **dict.fromkeys(("ushort", "uint16"), "u2"),
    **dict.fromkeys(("int", "int32"), "i4"),
    **dict.fromkeys(("uint", "uint32"), "u4"),
    **dict.fromkeys(("float", "float32"), "f4"),
    **dict.fromkeys(("double", "float64"), "f8"),
    # Not in the specification, but written by NumPy-based exporters.
    "int64": "i8",
    "uint64": "u8",
    "float16": "f2",
}


@dataclass(frozen=True)
class PlyProperty:
    name: str
    dtype: np.dtype[Any]
    length_size: int = 0  # bytes in a list's length prefix; 0 for a scalar


@dataclass(frozen=True)
class PlyElement:
    name: str
    row_count: int
    properties: list[PlyProperty] = field(default_factory=list)

    @property
    def scalars(self) -> list[PlyProperty]:
        return [each for each in self.properties if not each.length_size]

    @property
    def min_byte_count(self) -> int:
        """The binary size if every list is empty."""
        return self.row_count * sum(p.length_size or p.dtype.itemsize for p in self.properties)


@dataclass(frozen=True)
class PlyHeader:
    byte_order: ByteOrder | None  # None for ASCII
    elements: list[PlyElement]
    body_offset: int


def read_ply(content: bytes) -> PointCloud:
    header = parse_header(content)
    names = [element.name.lower() for element in header.elements]
    if "vertex" not in names:
        raise FormatError("its header has no vertex element")
    *preceding, vertex = header.elements[: names.index("vertex") + 1]
    check_point_count(vertex.row_count)
    if not vertex.scalars:
        raise FormatError("its vertex element has no scalar properties")

    if header.byte_order is None:
        columns = _read_text_columns(content, header.body_offset, preceding, vertex)
    else:
        offset = header.body_offset
        check_not_truncated(len(content), offset + sum(e.min_byte_count for e in header.elements))
        for element in preceding:
            _, offset = _read_binary_columns(content, offset, element, header.byte_order)
        columns, _ = _read_binary_columns(content, offset, vertex, header.byte_order)
    return build_cloud([each.name for each in vertex.scalars], columns)


def parse_header(content: bytes) -> PlyHeader:
    lines, body_offset = split_header(content, "end_header")
    if lines[0][0].lower() != "ply":
        raise FormatError("it does not start with 'ply'")
    encoding = ""
    elements: list[PlyElement] = []
    for keyword, *arguments in lines:
        match keyword.lower(), arguments:
            case "format", [name, *_]:
                encoding = name.lower()
            case "element", [name, count]:
                elements.append(PlyElement(name, parse_count(count, f"the {name[:40]} count")))
            case "property", ["list", length_type, item_type, _, *_] if elements:
                length_size = _parse_type(length_type).itemsize
                elements[-1].properties.append(PlyProperty("", _parse_type(item_type), length_size))
            case "property", [scalar_type, *words] if elements and words:
                elements[-1].properties.append(
                    PlyProperty(" ".join(words), _parse_type(scalar_type))
                )
            case "element" | "property", _:
                line = " ".join([keyword, *arguments])[:80]
                raise FormatError(f"the header line {line!r} is invalid")
            # Any other line is a comment, with or without the keyword.
    if encoding not in BYTE_ORDERS:
        raise FormatError(f"its format is {encoding[:40]!r}, not one of {', '.join(BYTE_ORDERS)}")
    return PlyHeader(BYTE_ORDERS[encoding], elements, body_offset)


def _parse_type(name: str) -> np.dtype[Any]:
    if name.lower() not in TYPE_CODES:
        raise FormatError(f"its header has the unknown property type {name[:40]!r}")
    return np.dtype(TYPE_CODES[name.lower()])


def _read_text_columns(
    content: bytes, offset: int, preceding: list[PlyElement], vertex: PlyElement
) -> list[Array]:
    skip_count = sum(element.row_count for element in preceding if element.properties)
    has_lists = len(vertex.scalars) < len(vertex.properties)

    def get_lines() -> Iterable[bytes]:
        lines = islice(iterate_lines(content, offset), min(skip_count, len(content)), None)
        return _remove_text_lists(lines, vertex) if has_lists else lines

    return list(parse_text_rows(get_lines, vertex.row_count, len(vertex.scalars)).T)


def _remove_text_lists(lines: Iterable[bytes], vertex: PlyElement) -> Iterator[bytes]:
    list_indices = [index for index, each in enumerate(vertex.properties) if each.length_size]
    for number, line in enumerate(lines, start=1):
        tokens = line.split()
        for removed_count, property_index in enumerate(list_indices):
            index = property_index - removed_count
            token = b"".join(tokens[index : index + 1]).decode(errors="replace") or "0"
            del tokens[index : index + 1 + parse_count(token, f"a list length of point {number}")]
        if not tokens:
            raise FormatError(f"point {number:,} has no coordinates")
        yield b" ".join(tokens)


def _read_binary_columns(
    content: bytes, offset: int, element: PlyElement, byte_order: ByteOrder
) -> tuple[list[Array], int]:
    """Return a column for each scalar property, and the offset of the next element."""
    if not element.min_byte_count:
        return [], offset
    row_count = element.row_count
    dtypes = [each.dtype.newbyteorder(byte_order) for each in element.scalars]
    *starts, first_row_end = _locate_properties(content, offset, element, byte_order)
    stride = first_row_end - offset
    end = offset + stride * row_count
    located = list(zip(element.properties, starts, strict=True))

    # If every list has the same length as in the first row, the rows have a fixed stride.
    length_columns = (
        view_column(content, np.dtype(f"u{each.length_size}"), start, stride, row_count)
        for each, start in located
        if each.length_size
    )
    if end <= len(content) and all((column == column[0]).all() for column in length_columns):
        starts = [start for each, start in located if not each.length_size]
    else:
        content, end = _remove_binary_lists(content, offset, element, byte_order)
        *starts, stride = accumulate((dtype.itemsize for dtype in dtypes), initial=0)
    columns = [
        view_column(content, dtype, start, stride, row_count)
        for dtype, start in zip(dtypes, starts, strict=True)
    ]
    return columns, end


def _remove_binary_lists(
    content: bytes, offset: int, element: PlyElement, byte_order: ByteOrder
) -> tuple[bytes, int]:
    """Return the rows with only their scalar properties, and the offset of the next element."""
    rows = bytearray()
    for _ in range(element.row_count):
        *starts, offset = _locate_properties(content, offset, element, byte_order)
        for each, start in zip(element.properties, starts, strict=True):
            if not each.length_size:
                rows += content[start : start + each.dtype.itemsize]
    return bytes(rows), offset


def _locate_properties(
    content: bytes, offset: int, element: PlyElement, byte_order: ByteOrder
) -> list[int]:
    """Return the offset of each property in the row at `offset`, then that of the row's end."""
    offsets = [offset]
    for each in element.properties:
        prefix = content[offset : offset + each.length_size]
        item_count = int.from_bytes(prefix, byte_order) if each.length_size else 1
        offset += each.length_size + item_count * each.dtype.itemsize
        offsets.append(offset)
    check_not_truncated(len(content), offset)
    return offsets
