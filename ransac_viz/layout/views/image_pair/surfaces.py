"""What lies under the matches: two photos or two blank frames, and A as a model maps it."""

from typing import TYPE_CHECKING, Protocol

import numpy as np

from ransac_viz.core.arrays import Floats
from ransac_viz.layout.primitives import (
    Box,
    Image,
    Pixels,
    Primitive,
    Shape,
    join_paths,
    outline_box,
)
from ransac_viz.layout.views.image_pair import geometry
from ransac_viz.layout.views.image_pair.arrangement import PhotoFrame
from ransac_viz.scene.model_layers import Curve

if TYPE_CHECKING:
    from ransac_viz.io.photos.pair import PhotoPair

# Lines stand out on both photos, and A on B. Where A is misaligned, B shows through as a double.
OPACITY_A, SATURATION_A, OPACITY_B = 0.8, 0.65, 0.42
BACKDROP_OPACITY = 0.33  # without a warp, only the marks carry meaning
LUMA_WEIGHTS = np.array([0.299, 0.587, 0.114], np.float32)
MOVING_PHOTO_SIDE = 45  # pixels; blur is hard to see in motion, and compresses well
GRID_CELL_COUNT = 5  # along the longer side of A
GRID_WIDTH, GRID_OPACITY = 1.6, 0.3


class Surfaces(Protocol):
    background: list[Primitive]

    def draw_warp(self, curve: Curve, clip: Box) -> list[Primitive]:
        """Return A on its way onto B. `curve.model` is a transform."""


class PhotoSurfaces:
    def __init__(self, pair: "PhotoPair", a: PhotoFrame, b: PhotoFrame, is_warped: bool) -> None:
        self._a, self._b = a, b
        self._pixels = _desaturate(pair.a.preview, SATURATION_A)
        self._moving_pixels = _reduce_pixels(self._pixels, MOVING_PHOTO_SIDE)
        opacity_a, opacity_b = (OPACITY_A, OPACITY_B) if is_warped else (BACKDROP_OPACITY,) * 2
        self.background: list[Primitive] = [
            _draw_photo(self._pixels, a, a.matrix, a.box, opacity_a),
            _draw_photo(_desaturate(pair.b.preview, 0), b, b.matrix, b.box, opacity_b),
        ]

    def draw_warp(self, curve: Curve, clip: Box) -> list[Primitive]:
        warp = geometry.compute_warp(curve.model, self._a, self._b, curve.progress)
        pixels = self._pixels if curve.progress == 1 else self._moving_pixels
        return [] if warp is None else [_draw_photo(pixels, self._a, warp, clip, OPACITY_A)]


class BlankSurfaces:
    """A has a grid, which shows a warp as a photo would."""

    def __init__(self, pair: "PhotoPair", a: PhotoFrame, b: PhotoFrame, is_warped: bool) -> None:
        self._a, self._b, self._grid = a, b, _trace_grid(a)
        grid = [Shape(a.project(self._grid), "faint", GRID_WIDTH)] if is_warped else []
        self.background: list[Primitive] = [
            *(Shape(outline_box(frame.box), "card") for frame in (a, b)),
            *grid,
            *(Shape(outline_box(frame.box), "bar", GRID_WIDTH) for frame in (a, b)),
        ]

    def draw_warp(self, curve: Curve, clip: Box) -> list[Primitive]:
        grid = geometry.map_points(curve.model, self._grid, self._a, self._b, curve.progress)
        return [Shape(grid, curve.role, GRID_WIDTH, clip=clip, opacity=GRID_OPACITY)]


def _trace_grid(frame: PhotoFrame) -> Floats:
    """Return the inner lines of nearly square cells, subdivided since a warp may bend them."""
    counts = (GRID_CELL_COUNT * frame.size / frame.size.max()).round().astype(int)
    along = np.linspace(0, 1, geometry.STEPS_PER_SIDE)
    lines = [
        np.roll(np.column_stack([np.full_like(along, index / count), along]), axis, axis=1)
        for axis, count in enumerate(counts)
        for index in range(1, count)
    ]
    return frame.corner + join_paths(lines) * frame.size


def _desaturate(pixels: Pixels, saturation: float) -> Pixels:
    mixing = saturation * np.eye(3, dtype=np.float32) + (1 - saturation) * LUMA_WEIGHTS[:, None]
    return np.asarray(pixels @ mixing + 0.5).astype(np.uint8)


def _reduce_pixels(pixels: Pixels, min_side: int) -> Pixels:
    """Average square blocks, as large as leave `min_side` pixels on the shorter side."""
    step = max(1, min(pixels.shape[:2]) // min_side)
    rows, columns = (np.arange(0, side - step + 1, step) for side in pixels.shape[:2])
    cropped = pixels[: rows[-1] + step, : columns[-1] + step]
    sums = np.add.reduceat(np.add.reduceat(cropped, rows, dtype=np.uint32), columns, axis=1)
    return np.asarray(sums // step**2).astype(np.uint8)


def _draw_photo(
    pixels: Pixels, frame: PhotoFrame, matrix: Floats, clip: Box, opacity: float
) -> Image:
    """`pixels` are a copy of the photo at any scale, and `matrix` maps the original's pixels."""
    scale_x, scale_y = frame.size / pixels.shape[1::-1]
    left, top = frame.corner
    to_original = np.array([[scale_x, 0, left], [0, scale_y, top], [0, 0, 1]])
    return Image(pixels, matrix @ to_original, clip, opacity)
