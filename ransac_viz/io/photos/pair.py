"""The Space of two photos, in which a point is a match: (xa, ya, xb, yb)."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ransac_viz.core.arrays import Floats
from ransac_viz.core.capabilities import HasMatchDefaults, SupportsTransform
from ransac_viz.core.model import DegenerateError
from ransac_viz.core.space import Space
from ransac_viz.models.transforms import Transform
from ransac_viz.options.ransac import DEFAULT_TRANSFORM, TWO_VIEW_MODELS

COLUMNS = ("x_a", "y_a", "x_b", "y_b")
THRESHOLD_FRACTION = 1 / 400  # of B's longer side; tolerates lens distortion and slight parallax
MIN_THRESHOLD = 3.0
MIN_WIDTH_FRACTION = 0.02  # of the smaller photo's shorter side; a thinner outline is degenerate


@dataclass(frozen=True, eq=False)
class Photo:
    preview: NDArray[np.uint8]  # RGB, upright, and downsampled to display resolution
    size: tuple[int, int]  # the upright original's width and height; matches use its pixels
    name: str
    path: Path | None = None
    is_synthetic: bool = False
    original: Image.Image | None = None  # kept if larger than `preview` and there is no `path`
    is_blank: bool = False  # only a frame around the matches, which sets the next two fields
    corner: tuple[float, float] = (-0.5, -0.5)  # the top left, in the coordinates of the matches
    pixel_size: float = 1.0  # in those coordinates

    @property
    def extent(self) -> Floats:
        """The width and height, in the coordinates of the matches."""
        return np.multiply(self.size, self.pixel_size)


class PhotoPair(Space):
    name = "photo"
    command = "match"
    models = TWO_VIEW_MODELS
    residual_columns = slice(-2, None)
    max_density_ratio = 32.0  # unrelated photos still match sky to sky and ground to ground
    spurious_inlier_count = 4  # similar shapes in unrelated photos give a few consistent matches

    def __init__(self, a: Photo, b: Photo) -> None:
        self.a, self.b = a, b
        self.files = [photo.path for photo in (a, b) if photo.path]
        self.default_threshold = _compute_threshold(b)
        corners = (get_corners(a.size) + 0.5) * a.pixel_size + a.corner
        self._corners = np.column_stack([corners, np.ones(4)])
        self._min_width = MIN_WIDTH_FRACTION * min(*a.size, *b.size) * b.pixel_size

    def get_default_model(self, n_columns: int) -> str:
        return DEFAULT_TRANSFORM

    def adapt_to_model(self, model_class: object, n_columns: int) -> Space:
        space = copy.copy(self)
        if isinstance(model_class, HasMatchDefaults):
            space.default_threshold = _compute_threshold(self.b, model_class.threshold_fraction)
            space.message_scopes = (model_class.message_scope,)
        elif not isinstance(model_class, SupportsTransform):
            space.message_scopes = ("undrawn",)  # its captions cannot mention an outline
        else:
            space.message_scopes = ("blank",) if self.a.is_blank else ()
        if self.b.pixel_size != 1:
            space.message_scopes += ("unitless",)
        return space

    def select_independent_points(self, points: Floats) -> Floats:
        """Return one match for each pixel position in A and in B.

        Many matchers allow several matches per keypoint, and all of them are inliers of any
        fundamental matrix with an epipole there.
        """
        for photo, columns in ((self.a, slice(0, 2)), (self.b, slice(2, 4))):
            pixels = (points[:, columns] / photo.pixel_size).round()
            _, first_indices = np.unique(pixels, axis=0, return_index=True)
            points = points[np.sort(first_indices)]
        return points

    def get_shuffled_columns(self, n_columns: int) -> Sequence[int]:
        """Return no columns, since even unrelated photos match better than shuffled ones."""
        return ()

    def check_model(self, model: object) -> None:
        if isinstance(model, Transform) and self._is_folded(model):
            raise DegenerateError("folded")

    def _is_folded(self, model: Transform) -> bool:
        """Return True if `model` mirrors or collapses A's outline, or maps it past the horizon."""
        # This runs in every trial, and lists are faster than arrays for four points.
        projected = self._corners.dot(model.matrix.T).tolist()
        if any(depth <= 0 for _, _, depth in projected):
            return True
        p, q, r, s = (complex(x, y) / depth for x, y, depth in projected)
        area = ((r - p).conjugate() * (s - q)).imag / 2  # from the diagonals; < 0 if mirrored
        longest_side = max(abs(q - p), abs(r - q), abs(s - r), abs(p - s))
        return bool(area <= self._min_width * longest_side)


def _compute_threshold(b: Photo, fraction: float = 1.0) -> float:
    """Return `fraction` of a transform's threshold, in the coordinates of the matches."""
    pixels = round(fraction * max(MIN_THRESHOLD, round(THRESHOLD_FRACTION * max(b.size))), 1)
    return float(f"{pixels * b.pixel_size:.6g}")


def get_corners(size: tuple[int, int]) -> Floats:
    """Return the corners of a photo of `size`, clockwise from the top left.

    Integer coordinates are pixel centers, so the top left corner is (-0.5, -0.5).
    """
    right, bottom = size
    return np.array([[0, 0], [right, 0], [right, bottom], [0, bottom]], np.float64) - 0.5


def warp_image(
    image: Image.Image,
    photo_size: tuple[int, int],
    output_to_photo: Floats,
    output_size: tuple[int, int],
) -> Image.Image:
    """Warp `image`, a copy at any scale of a photo of `photo_size`, to `output_size`.

    `output_to_photo` is the homography from output pixels to the photo's pixels.
    """
    # Pillow's origin is a pixel's corner, and that of the matches is its center.
    center_to_corner = np.array([[1, 0, 0.5], [0, 1, 0.5], [0, 0, 1]])
    photo_to_image = np.diag([*np.divide(image.size, photo_size), 1]) @ center_to_corner
    matrix = photo_to_image @ output_to_photo @ np.linalg.inv(center_to_corner)
    coefficients = (matrix / matrix[2, 2]).ravel()[:8].tolist()
    resampling = Image.Resampling.BILINEAR if image.mode == "F" else Image.Resampling.BICUBIC
    return image.transform(output_size, Image.Transform.PERSPECTIVE, coefficients, resampling)
