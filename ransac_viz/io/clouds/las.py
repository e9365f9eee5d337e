"""Read a LAS or LAZ file with laspy."""

import io
import struct

import numpy as np

from ransac_viz.common.extras import require_module
from ransac_viz.io.clouds.records import PointCloud
from ransac_viz.io.clouds.validation import (
    FormatError,
    check_byte_count,
    check_not_truncated,
    check_point_count,
    translate_errors,
)

HEADER_PREFIX = struct.Struct("<4s92xII")  # signature, offset of the points, number of VLRs
VLR_HEADER_BYTES = 54


def read_las(content: bytes) -> PointCloud:
    require_module("clouds", "laspy", "laspy", "Reading LAS")
    import laspy

    _check_header(content)
    parser_errors = (laspy.LaspyException, ValueError, OverflowError, struct.error)
    with translate_errors("its header is invalid", *parser_errors):
        # The parallel LAZ backend trusts the chunk table, and panics if that is corrupt.
        reader = laspy.LasReader(
            io.BytesIO(content), laz_backend=laspy.LazBackend.Lazrs, read_evlrs=False
        )
    header = reader.header
    byte_count = header.point_count * header.point_format.size
    check_point_count(header.point_count)
    check_byte_count(byte_count)
    if header.are_points_compressed:
        require_module("clouds", "lazrs", "lazrs", "Reading LAZ")
    else:
        check_not_truncated(len(content), header.offset_to_point_data + byte_count)
    # lazrs.LazrsError is a RuntimeError.
    with translate_errors("its points are truncated or corrupt", RuntimeError, *parser_errors):
        records = reader.read_points(header.point_count)

    points = np.array([records.x, records.y, records.z], dtype=np.float64).T
    if "red" not in records.point_format.dimension_names:
        return PointCloud(points)
    return PointCloud(points, np.column_stack([records.red, records.green, records.blue]))


def _check_header(content: bytes) -> None:
    """laspy reads as many variable-length records (VLRs) as declared, even past the file's end."""
    check_not_truncated(len(content), HEADER_PREFIX.size)
    signature, point_offset, vlr_count = HEADER_PREFIX.unpack_from(content)
    if signature != b"LASF":
        raise FormatError("it does not start with 'LASF'")
    check_not_truncated(len(content), max(point_offset, vlr_count * VLR_HEADER_BYTES))
