"""Regenerate the photos and matches of the built-in pairs from scikit-image's sample photos."""

from pathlib import Path

import numpy as np
from PIL import Image
from skimage import data
from skimage.transform import warp

from ransac_viz.datasets import photo_pairs
from ransac_viz.io.photos.matches import find_matches, find_unfiltered_matches
from ransac_viz.io.photos.pair import COLUMNS, Photo

OUTPUT_DIRECTORY = Path(__file__).parents[1] / "ransac_viz" / "datasets" / "samples"
MAX_RATIO = 0.96  # a stricter ratio test would leave too few outliers to demonstrate RANSAC
MIN_SPACING = 30  # working pixels; large, so that the drawn matches do not overlap
STEREO_MIN_SPACING, CUBE_MIN_SPACING = 38, 18


def warp_crop(crop):
    matrix, shape = photo_pairs.compute_crop_matrix(crop), photo_pairs.PLANAR_SIZE[::-1]
    return warp(
        data.coffee(), matrix, output_shape=shape, order=3, mode="edge", preserve_range=True
    )


def save_matches(name, matches):
    path = OUTPUT_DIRECTORY / f"{name}.csv"
    np.savetxt(path, matches, fmt="%.2f", delimiter=",", header=",".join(COLUMNS), comments="")


def save_photo(name, pixels, quality):
    Image.fromarray(pixels).save(OUTPUT_DIRECTORY / f"{name}.jpg", quality=quality, optimize=True)


save_photo("coffee", data.coffee(), 85)
for transform, crops in photo_pairs.CROPS.items():
    photos = photo_pairs.simulate_photos(*map(warp_crop, crops))
    save_matches(f"coffee-{transform}", find_matches(*photos, MAX_RATIO, MIN_SPACING))

left, right, _ = data.stereo_motorcycle()
save_photo("motorcycle-a", left, 70)
save_photo("motorcycle-b", right, 70)
photos = (Photo(pixels, pixels.shape[1::-1], "") for pixels in (left, right))
save_matches("motorcycle", find_unfiltered_matches(*photos, STEREO_MIN_SPACING))

cube = photo_pairs.render_cube_pair()
save_matches("cube", find_matches(cube.a, cube.b, MAX_RATIO, CUBE_MIN_SPACING))
