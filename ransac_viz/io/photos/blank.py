"""Blank frames, which replace the photos of matches that have none."""

import math

import numpy as np

from ransac_viz.core.arrays import Floats
from ransac_viz.core.data import Dataset
from ransac_viz.io.photos.pair import COLUMNS, Photo, PhotoPair

MARGIN = 0.07  # of the longer side
MIN_ASPECT_RATIO = 0.5
MIN_PIXEL_EXTENT = 20  # coordinates that span less are not pixels, and probably normalized
NORMALIZED_SIDE = 1000  # the pixel count that such a span is taken to have, roughly
WHITE = np.full((1, 1, 3), 255, np.uint8)


def build_blank_dataset(matches: Floats) -> Dataset:
    """Return rows of (xa, ya, xb, yb), in any unit and with any origin, on two blank frames."""
    return Dataset(matches, COLUMNS, space=build_blank_pair(matches))


def build_blank_pair(matches: Floats) -> PhotoPair:
    return PhotoPair(_build_frame(matches[:, :2], "A"), _build_frame(matches[:, 2:], "B"))


def _build_frame(xy: Floats, name: str) -> Photo:
    """Return a frame around `xy`, except for placeholders far from all other points."""
    low, high = np.quantile(xy, [0.1, 0.9], axis=0)
    is_near = (np.abs(xy - (low + high) / 2) <= 3 * (high - low).max()).all(axis=1)
    near = xy[is_near] if is_near.any() else xy
    low, high = near.min(axis=0), near.max(axis=0)
    side = float((high - low).max()) or 1.0
    is_in_pixels = side >= MIN_PIXEL_EXTENT
    pixel_size = 1.0 if is_in_pixels else 10.0 ** round(math.log10(side / NORMALIZED_SIDE))
    extent = np.maximum(high - low, MIN_ASPECT_RATIO * side) + 2 * MARGIN * side
    width, height = (math.ceil(length / pixel_size) for length in extent)
    left, top = ((low + high - extent) / 2).tolist()
    return Photo(
        WHITE, (width, height), name, is_blank=True, corner=(left, top), pixel_size=pixel_size
    )
