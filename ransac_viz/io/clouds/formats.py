"""Detect a file's format, and run its reader."""

import re
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from ransac_viz.common.errors import InputError
from ransac_viz.io.clouds.depth import IMAGE_SIGNATURE, read_image
from ransac_viz.io.clouds.las import read_las
from ransac_viz.io.clouds.lidar import read_lidar_scan
from ransac_viz.io.clouds.mat import read_mat
from ransac_viz.io.clouds.npy import read_npy, read_npz
from ransac_viz.io.clouds.pcd import read_pcd
from ransac_viz.io.clouds.ply import read_ply
from ransac_viz.io.clouds.records import PointCloud
from ransac_viz.io.clouds.validation import FormatError, check_byte_count
from ransac_viz.io.clouds.variables import Variables

SIGNATURE_BYTES = 512
TEXT_PATTERN = rb"[\t-\r -~]+"


@dataclass(frozen=True)
class FileFormat:
    name: str
    suffixes: tuple[str, ...]
    signature: bytes  # a regular expression for the first bytes
    reader: Callable[[bytes], PointCloud | Variables]

    def read_file(self, path: Path) -> PointCloud | Variables:
        try:
            content = _read_content(path)
            # Libraries warn about nonstandard files, and laspy about ctypes when it is imported.
            with warnings.catch_warnings(action="ignore"):
                return self.reader(content)
        except FormatError as error:
            raise InputError(
                f"{path.name} cannot be read as {self.name}: {error}. {error.remedy}"
            ) from error


FORMATS = (
    FileFormat("PLY", (".ply",), rb"ply\s+(format|comment)\s", read_ply),
    FileFormat("PCD", (".pcd",), rb"# \.PCD|(VERSION\s+[\d.]+\s+)?FIELDS\s.*\nSIZE\s", read_pcd),
    FileFormat("LAS", (".las", ".laz"), rb"LASF.{20}\x01", read_las),
    FileFormat("NPY", (".npy",), rb"\x93NUMPY", read_npy),
    FileFormat("NPZ", (".npz",), rb"PK\x03\x04.{26}\w+\.npy", read_npz),
    FileFormat("MAT", (".mat",), rb"MATLAB \d\.\d MAT-file", read_mat),
    FileFormat("depth", (), IMAGE_SIGNATURE, read_image),
    FileFormat("KITTI", (".bin",), rb"(?!)", read_lidar_scan),  # it has no signature
)


def detect_format(path: Path) -> FileFormat | None:
    """Return the format that matches the signature, or else the suffix. None means a table."""
    prefix = b""
    try:
        if path.is_file():  # a pipe can be read only once
            with path.open("rb") as file:
                prefix = file.read(SIGNATURE_BYTES)
    except OSError:
        return None  # the table reader reports the error
    by_signature = (each for each in FORMATS if re.match(each.signature, prefix, re.DOTALL))
    by_suffix = (each for each in FORMATS if path.suffix.lower() in each.suffixes)
    is_text_table = path.suffix.lower() == ".bin" and re.fullmatch(TEXT_PATTERN, prefix)
    return next(by_signature, None) or (None if is_text_table else next(by_suffix, None))


def _read_content(path: Path) -> bytes:
    try:
        check_byte_count(path.stat().st_size)
        content = path.read_bytes()
    except OSError as error:
        raise FormatError(f"opening it failed ({error.strerror})", "Check the path.") from error
    if not content:
        raise FormatError("it is empty")
    return content
