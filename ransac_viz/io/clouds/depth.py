"""Read a depth image, and back-project its pixels through a pinhole camera."""

import io
from dataclasses import dataclass, replace

import numpy as np

from ransac_viz.common.errors import InputError
from ransac_viz.common.option_names import format_option
from ransac_viz.core.arrays import Floats, Mask
from ransac_viz.core.data import Dataset, SkippedRow
from ransac_viz.io.arrays import check_row_count, is_image_shape, read_points
from ransac_viz.io.clouds.records import Array
from ransac_viz.io.clouds.validation import FormatError, check_point_count, translate_errors
from ransac_viz.io.clouds.variables import Variables
from ransac_viz.io.interpretation import CloudInterpretation
from ransac_viz.io.notes import EMPTY_PIXEL_REASON
from ransac_viz.options.intrinsics import Intrinsics

IMAGE_FORMATS = ["PNG", "TIFF", "PPM", "JPEG"]
IMAGE_SIGNATURE = (
    rb"\x89PNG\r\n|II\*\x00|MM\x00\*|P5\n(#[^\n]*\n)*\d+\s\d+\s|\xff\xd8\xff.{3}(JFIF|Exif)"
)
SATURATED_DEPTH = 65_535  # in a 16-bit image, this also means no return
MAX_CENTER_OFFSET = 0.25  # of the image's width or height


@dataclass(frozen=True, eq=False)
class DepthInterpretation(CloudInterpretation):
    def find_non_returns(self, values: Floats) -> Mask:
        return np.asarray(values[2] <= 0)


def read_image(content: bytes) -> Variables:
    from PIL import Image

    errors = (OSError, ValueError, SyntaxError, EOFError, Image.DecompressionBombError)
    with translate_errors("its header is invalid", *errors):
        image = Image.open(io.BytesIO(content), formats=IMAGE_FORMATS)
    if not image.mode.startswith(("I", "F")):
        raise FormatError(
            "it has color or 8-bit pixels, and depths need one channel of 16 bits or floats",
            "Give the sensor's raw image, not a preview. For two photos, use `match`.",
        )
    check_point_count(image.width * image.height)
    with translate_errors("its pixels are truncated or corrupt", *errors):
        return Variables.from_array(np.asarray(image))


def read_depth(
    variables: Variables, intrinsics: Intrinsics, sheet: object, subject: str
) -> Dataset:
    """Return a point for each pixel, in the depths' unit: x to the right, y down and z forward."""
    name = _select_image(variables, sheet, subject)
    depths = variables.arrays[name]
    check_row_count(depths.size)
    height, width = depths.shape
    z = np.where(_find_returns(depths), depths, 0).astype(np.float64)
    if not z.any():
        raise InputError(f"{subject} has no depth above 0. Give distances along the camera's axis.")
    x = (np.arange(width) - intrinsics.cx) / intrinsics.fx * z
    y = (np.arange(height)[:, None] - intrinsics.cy) / intrinsics.fy * z

    notes = [
        f"Read {name or 'it'} as a depth image of {width}x{height}. x is to the right, y is down, "
        "and all coordinates have the unit of the depths."
    ]
    if np.abs(np.divide(intrinsics[2:], (width, height)) - 0.5).max() > MAX_CENTER_OFFSET:
        notes.append(
            f"The principal point ({intrinsics.cx:g}, {intrinsics.cy:g}) is far from the image's "
            f"center. Check that {format_option('intrinsics')} is FX,FY,CX,CY at this resolution."
        )
    data = read_points(np.dstack([x, y, z]).reshape(-1, 3), notes, DepthInterpretation())
    skipped = tuple(SkippedRow(row.line, EMPTY_PIXEL_REASON) for row in data.skipped)
    return replace(data, skipped=skipped)


def _select_image(variables: Variables, sheet: object, subject: str) -> str:
    names = [
        name
        for name, array in variables.arrays.items()
        if is_image_shape(array.shape) and array.dtype.kind in "fiu" and array.itemsize > 1
        if sheet in (None, name)
    ]
    if len(names) == 1:
        return names[0]
    remedy = (
        f"Choose the depth image with {format_option('sheet', names[0])} or another name."
        if names
        else f"{format_option('intrinsics')} needs a depth image: a 2-D array of 16 bits or floats."
    )
    raise InputError(f"{subject} holds {variables.describe(variables.get_names())}. {remedy}")


def _find_returns(depths: Array) -> Mask:
    is_saturated = (depths == SATURATED_DEPTH) if depths.dtype.kind in "iu" else np.False_
    return np.asarray(np.isfinite(depths) & (depths > 0) & ~is_saturated)
