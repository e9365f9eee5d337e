"""Read a PCD file, the Point Cloud Library's format, of version 0.5 to 0.7."""

import struct
from dataclasses import dataclass
from functools import partial
from itertools import accumulate
from typing import Any

import numpy as np

from ransac_viz.io.clouds.lzf import decompress_lzf
from ransac_viz.io.clouds.records import (
    PACKED_COLOR_FIELDS,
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
    check_byte_count,
    check_not_truncated,
    check_point_count,
)

PADDING_NAME = "_"
TYPE_CODES = {"f2", "f4", "f8", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8"}
COMPRESSED_SIZES = struct.Struct("<II")  # compressed, then uncompressed


@dataclass(frozen=True)
class PcdField:
    name: str
    dtype: np.dtype[Any]
    value_count: int

    @property
    def byte_count(self) -> int:
        return self.dtype.itemsize * self.value_count


@dataclass(frozen=True)
class PcdHeader:
    fields: list[PcdField]
    point_count: int
    encoding: str
    body_offset: int

    @property
    def unpadded_fields(self) -> list[PcdField]:
        """Writers may omit declared padding from ASCII and compressed data."""
        return [field for field in self.fields if field.name != PADDING_NAME]


type Columns = list[tuple[PcdField, Array]]  # the first value of each field, for every point


def read_pcd(content: bytes) -> PointCloud:
    header = parse_header(content)
    check_point_count(header.point_count)
    match header.encoding:
        case "ascii":
            columns = _read_text_columns(content, header)
        case "binary":
            columns = _read_binary_columns(content, header)
        case "binary_compressed":
            columns = _read_compressed_columns(content, header)
        case other:
            raise FormatError(f"DATA is {other[:40]!r}, not ascii, binary or binary_compressed")
    scalars = [(field.name, column) for field, column in columns if field.value_count == 1]
    return build_cloud([name for name, _ in scalars], [column for _, column in scalars])


def parse_header(content: bytes) -> PcdHeader:
    lines, body_offset = split_header(content, "DATA")
    entries = {keyword.upper(): values for keyword, *values in lines}

    def get_count(keyword: str) -> int:
        return parse_count(" ".join(entries.get(keyword, ["1"])), keyword)

    if "POINTS" in entries:
        point_count = get_count("POINTS")
    elif "WIDTH" in entries:
        point_count = get_count("WIDTH") * get_count("HEIGHT")
    else:
        raise FormatError("its header has neither POINTS nor WIDTH")
    encoding = " ".join(entries["DATA"]).lower()
    return PcdHeader(_parse_fields(entries), point_count, encoding, body_offset)


def _parse_fields(entries: dict[str, list[str]]) -> list[PcdField]:
    names = entries.get("FIELDS") or entries.get("COLUMNS")  # the keyword before version 0.5
    if not names:
        raise FormatError("its header has no FIELDS")

    def get_values(keyword: str, default: str) -> list[str]:
        values = entries.get(keyword, [default] * len(names))
        if len(values) != len(names):
            raise FormatError(f"{keyword} has {len(values)} values for {len(names)} FIELDS")
        return values

    fields = []
    for name, kind, size, count in zip(
        names,
        get_values("TYPE", "F"),
        get_values("SIZE", "4"),
        get_values("COUNT", "1"),
        strict=True,
    ):
        code = kind.lower() + size
        if code not in TYPE_CODES:
            raise FormatError(
                f"the field {name[:40]!r} has the invalid TYPE {kind[:9]!r} or SIZE {size[:9]!r}"
            )
        if value_count := parse_count(count, f"the COUNT of {name[:40]!r}"):
            fields.append(PcdField(name, np.dtype(f"<{code}"), value_count))
    return fields


def _read_text_columns(content: bytes, header: PcdHeader) -> Columns:
    get_lines = partial(iterate_lines, content, header.body_offset)
    first_row = next(get_lines(), b"").split()
    is_padded = len(first_row) == sum(field.value_count for field in header.fields)
    fields = header.fields if is_padded else header.unpadded_fields
    *indices, column_count = accumulate((field.value_count for field in fields), initial=0)
    rows = parse_text_rows(get_lines, header.point_count, column_count)
    columns: Columns = []
    for field, index in zip(fields, indices, strict=True):
        # A packed color written as 4.2108e+06 is a float32's bits, though its value is whole.
        is_float_color = (
            field.name.lower() in PACKED_COLOR_FIELDS
            and field.dtype.kind == "f"
            and b"e" in first_row[index]
        )
        column = rows[:, index]
        columns.append((field, column.astype(np.float32) if is_float_color else column))
    return columns


def _read_binary_columns(content: bytes, header: PcdHeader) -> Columns:
    point_count, body_offset = header.point_count, header.body_offset
    *offsets, stride = accumulate((field.byte_count for field in header.fields), initial=0)
    check_byte_count(stride * point_count)
    check_not_truncated(len(content), body_offset + stride * point_count)
    return [
        (field, view_column(content, field.dtype, body_offset + offset, stride, point_count))
        for field, offset in zip(header.fields, offsets, strict=True)
    ]


def _read_compressed_columns(content: bytes, header: PcdHeader) -> Columns:
    """Compressed data is stored field by field, not point by point."""
    point_count, start = header.point_count, header.body_offset + COMPRESSED_SIZES.size
    check_not_truncated(len(content), start)
    compressed_size, size = COMPRESSED_SIZES.unpack_from(content, header.body_offset)
    check_byte_count(size)
    check_not_truncated(len(content), start + compressed_size)

    is_padded = size == point_count * sum(field.byte_count for field in header.fields)
    fields = header.fields if is_padded else header.unpadded_fields
    *offsets, expected_size = accumulate((f.byte_count * point_count for f in fields), initial=0)
    if size != expected_size:
        raise FormatError(
            f"its compressed data holds {size:,} bytes, and its header requires {expected_size:,}"
        )
    body = decompress_lzf(content[start : start + compressed_size], size)
    return [
        (field, view_column(body, field.dtype, offset, field.byte_count, point_count))
        for field, offset in zip(fields, offsets, strict=True)
    ]
