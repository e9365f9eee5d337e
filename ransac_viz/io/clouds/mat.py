"""Read a MAT file of version 4 to 7 with SciPy."""

import io
import re
import struct
import zlib
from typing import Any

import numpy as np

from ransac_viz.common.extras import require_module
from ransac_viz.io.clouds.validation import (
    FormatError,
    check_byte_count,
    check_not_truncated,
    translate_errors,
)
from ransac_viz.io.clouds.variables import Variables, join_name

HEADER_BYTES = 128  # of versions 5 to 7; the last two give the byte order
BYTE_ORDERS = {b"IM": "<", b"MI": ">"}
COMPRESSED_TYPE = 15
UNSUPPORTED_VARIANTS = {
    rb"MATLAB 7\.3|\x89HDF|(?s:.{124})\x00\x02IM": "version 7.3 (HDF5)",
    rb"[#%] (Created by Octave|name: )": "Octave's text format",
    rb"Octave-1-": "Octave's binary format",
    rb"\x1f\x8b": "gzip compression",
    rb"[\d\s.,eE+-]{20}": "plain text",
}
SAVE_REMEDY = "Save it again with -v7, as in `save -v7 data.mat`."
# SciPy does not validate what it parses, so corrupt input surfaces as any of these.
PARSER_ERRORS = (
    ArithmeticError,
    LookupError,
    MemoryError,
    NotImplementedError,
    OSError,
    TypeError,
    UnboundLocalError,
    ValueError,
    zlib.error,
)


def read_mat(content: bytes) -> Variables:
    for signature, variant in UNSUPPORTED_VARIANTS.items():
        if re.match(signature, content):
            raise FormatError(f"it uses {variant}, which is not supported", SAVE_REMEDY)
    require_module("clouds", "scipy", "scipy", "Reading MAT")
    from scipy.io.matlab import MatReadError, loadmat

    _check_sizes(content)
    stream = io.BytesIO(content)
    with translate_errors("its contents are invalid", MatReadError, *PARSER_ERRORS):
        values = loadmat(stream, spmatrix=False)
    variables = Variables()
    for name, value in values.items():
        if not name.startswith("__"):  # SciPy's metadata
            _add_value(variables, name, value)
    return variables


def _check_sizes(content: bytes) -> None:
    """Check each variable's declared size against the file and the limit, before inflating any."""
    byte_order = BYTE_ORDERS.get(content[HEADER_BYTES - 2 : HEADER_BYTES])
    if byte_order is None:
        return  # version 4, which has no compression
    tag = struct.Struct(f"{byte_order}II")  # data type, byte count
    offset, total_size = HEADER_BYTES, 0
    while offset + tag.size <= len(content):
        data_type, size = tag.unpack_from(content, offset)
        start = offset + tag.size
        offset = start + size
        check_not_truncated(len(content), offset)
        if data_type == COMPRESSED_TYPE:
            prefix = content[start : min(offset, start + 4096)]
            with translate_errors("a compressed variable is corrupt", zlib.error, struct.error):
                _, size = tag.unpack(zlib.decompressobj().decompress(prefix, tag.size))
        total_size += size
        check_byte_count(total_size)


def _add_value(variables: Variables, name: str, value: Any) -> None:
    if type(value) is not np.ndarray:  # SciPy returns objects as subclasses
        is_sparse = hasattr(value, "nnz")
        variables.unusable[name] = "a sparse matrix" if is_sparse else "a MATLAB object"
    elif value.dtype.names:
        for field_name in value.dtype.names:
            _add_cells(variables, join_name(name, field_name), value[field_name])
    elif value.dtype.hasobject:
        _add_cells(variables, name, value)
    else:
        variables.add_array(name, value)


def _add_cells(variables: Variables, name: str, cells: Any) -> None:
    """Add a cell array, or one field of a struct array. Numeric cells of one shape are stacked."""
    items = list(cells.flat)
    if len(items) == 1:
        _add_value(variables, name, items[0])
    elif items and all(
        type(item) is np.ndarray
        and item.dtype.kind in "fiu"
        and item.squeeze().ndim < 2
        and item.shape == items[0].shape
        for item in items
    ):
        variables.add_array(name, np.array(items))
    else:
        variables.unusable[name] = "a cell or struct array"
