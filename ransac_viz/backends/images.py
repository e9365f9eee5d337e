"""Resamples an Image to the pixel grid."""

from functools import lru_cache

import numpy as np
from PIL import Image as PillowImage

from ransac_viz.core.arrays import Floats
from ransac_viz.layout.primitives import Image, Pixels

type PixelBox = tuple[int, int, int, int]  # left, top, right, bottom

UNIT_SQUARE = np.array([(0, 0, 1), (1, 0, 1), (1, 1, 1), (0, 1, 1)]).T
MAX_UNFILTERED_SCALE = 0.85  # bilinear sampling aliases where an image shrinks more


@lru_cache(maxsize=8)
def resample_image(image: Image, scale: float) -> tuple[Pixels, PixelBox]:
    """Return RGBA pixels that cover the part of `image` within its clip, and their box."""
    source = PillowImage.fromarray(image.pixels)
    # From the unit square, so that the matrix also holds for a reduced copy of the source.
    matrix = np.diag([scale, scale, 1]) @ image.matrix @ np.diag([*source.size, 1])
    clip = np.round(scale * np.array(image.clip)).reshape(2, 2)
    x, y, w = matrix @ UNIT_SQUARE
    crosses_horizon = not (w > 0).all()
    corners = clip if crosses_horizon else np.column_stack([x / w, y / w])
    left, top = map(int, np.floor(corners.min(axis=0)).clip(*clip))
    right, bottom = map(int, np.ceil(corners.max(axis=0)).clip(*clip))
    if right <= left or bottom <= top or not np.linalg.det(matrix):
        return np.zeros((1, 1, 4), np.uint8), (left, top, left + 1, top + 1)

    if not crosses_horizon:
        source = _reduce_image(source, corners)
    to_output = np.array([[1, 0, -left], [0, 1, -top], [0, 0, 1]]) @ matrix
    inverse = np.diag([*source.size, 1]) @ np.linalg.inv(to_output)
    coefficients = (inverse / (inverse[2, 2] or np.finfo(float).eps)).ravel()[:8].tolist()
    output = source.convert("RGBA").transform(
        (right - left, bottom - top),
        PillowImage.Transform.PERSPECTIVE,
        coefficients,
        PillowImage.Resampling.BILINEAR,
    )
    pixels = np.array(output)
    alpha = image.opacity * pixels[..., 3]
    if crosses_horizon:  # Pillow also draws what lies beyond it, mirrored
        rows, columns = np.ogrid[: bottom - top, : right - left]
        alpha *= inverse[2, 0] * columns + inverse[2, 1] * rows + inverse[2, 2] > 0
    pixels[..., 3] = alpha
    return pixels, (left, top, right, bottom)


def _reduce_image(source: PillowImage.Image, corners: Floats) -> PillowImage.Image:
    """Return `source` with no more pixels on a side than the output has between `corners`."""
    sides = np.hypot(*(np.roll(corners, -1, axis=0) - corners).T)
    size = np.minimum(sides.reshape(2, 2).max(axis=0), source.size)
    if (size / source.size).min() > MAX_UNFILTERED_SCALE:
        return source
    width, height = map(int, np.ceil(size).clip(1))
    return source.resize((width, height), PillowImage.Resampling.BICUBIC, reducing_gap=2)
