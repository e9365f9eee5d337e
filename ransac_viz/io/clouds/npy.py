"""Read NPY and NPZ files. Pickled objects are skipped, because loading them can run code."""

import io
import lzma
import math
import tokenize
import zipfile
import zlib

import numpy as np

from ransac_viz.io.clouds.validation import (
    FormatError,
    check_byte_count,
    check_not_truncated,
    translate_errors,
)
from ransac_viz.io.clouds.variables import Variables

# NumPy evaluates the header as a Python literal.
HEADER_ERRORS = (ValueError, TypeError, SyntaxError, tokenize.TokenError)
# zipfile raises RuntimeError for encryption and unknown methods, and OSError for bzip2 data.
ZIP_ERRORS = (
    zipfile.BadZipFile,
    zlib.error,
    lzma.LZMAError,
    EOFError,
    OSError,
    OverflowError,
    RuntimeError,
    ValueError,
)


def read_npy(content: bytes) -> Variables:
    variables = Variables()
    _add_npy(variables, "", content)
    return variables


def read_npz(content: bytes) -> Variables:
    with translate_errors("its ZIP directory is missing or corrupt", *ZIP_ERRORS):
        archive = zipfile.ZipFile(io.BytesIO(content))
    members = [member for member in archive.infolist() if member.filename.endswith(".npy")]
    check_byte_count(sum(member.file_size for member in members))
    variables = Variables()
    for member in members:
        name = member.filename.removesuffix(".npy")
        with translate_errors(f"the array {name[:60]!r} cannot be extracted", *ZIP_ERRORS):
            member_content = archive.open(member).read(member.file_size)
        _add_npy(variables, name, member_content)
    return variables


def _add_npy(variables: Variables, name: str, content: bytes) -> None:
    npy, stream = np.lib.format, io.BytesIO(content)
    with translate_errors("an array header is invalid", *HEADER_ERRORS):
        is_version_1 = npy.read_magic(stream) == (1, 0)
        read_header = npy.read_array_header_1_0 if is_version_1 else npy.read_array_header_2_0
        shape, _, dtype = read_header(stream)
    if dtype.hasobject:
        variables.unusable[name] = "pickled objects, which are never loaded"
        return
    if min(shape, default=0) < 0:
        raise FormatError(f"an array header has the negative shape {shape}")
    byte_count = math.prod(shape) * dtype.itemsize
    check_byte_count(byte_count)
    check_not_truncated(len(content), stream.tell() + byte_count)
    stream.seek(0)
    with translate_errors("an array is invalid", OverflowError, *HEADER_ERRORS):
        array = npy.read_array(stream, allow_pickle=False)
    variables.add_array(name, array)
