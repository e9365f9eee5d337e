"""Detect the keypoints of one photo with scikit-image's SIFT."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from skimage.feature import SIFT

from ransac_viz.core.arrays import Floats
from ransac_viz.io.photos.pair import Photo

WORKING_PIXEL_COUNT = 800 * 600
MAX_UPSAMPLING = 2  # upsampling a small photo yields more keypoints, up to this factor
MIN_SIDE_LENGTH = 16  # pixels; the minimum for one SIFT octave
MIN_CONTRAST = 0.002  # far below SIFT's default, to detect keypoints in haze and blur
MAX_FEATURES = 2500  # matching is quadratic in this


@dataclass(frozen=True, eq=False)
class Features:
    """Keypoints, in the pixels of `gray`: a grayscale copy of the photo at working resolution."""

    gray: NDArray[np.float32]
    photo_size: tuple[int, int]
    xy: Floats
    scales: Floats
    angles: Floats
    descriptors: NDArray[np.uint8]

    def convert_to_photo_pixels(self, xy: Floats) -> Floats:
        """Convert `xy` from working pixels to those of the original photo."""
        scale: Floats = np.divide(self.photo_size, self.gray.shape[::-1])
        return (xy + 0.5) * scale - 0.5  # resizing preserves edges, not pixel centers


def find_features(photo: Photo) -> Features | None:
    """Return the largest-scale keypoints of `photo`, or None if it is uniform or too small."""
    image = Image.fromarray(photo.preview).convert("F")
    scale = min(MAX_UPSAMPLING, math.sqrt(WORKING_PIXEL_COUNT / (image.width * image.height)))
    size = round(image.width * scale), round(image.height * scale)
    gray = np.asarray(image.resize(size, Image.Resampling.LANCZOS))
    if min(size) < MIN_SIDE_LENGTH or np.ptp(gray) < 1:
        return None
    gray = (gray - gray.min()) / np.ptp(gray)

    sift: Any = SIFT(upsampling=1, c_dog=MIN_CONTRAST)
    try:
        sift.detect_and_extract(gray)
    except RuntimeError:  # raised if there are no keypoints
        return None
    if len(sift.sigmas) == 0:
        return None
    indices = np.argsort(-sift.sigmas, kind="stable")[:MAX_FEATURES]
    xy = sift.positions[indices, ::-1].astype(np.float64)
    return Features(
        gray,
        photo.size,
        xy,
        sift.sigmas[indices],
        sift.orientations[indices],
        sift.descriptors[indices],
    )
