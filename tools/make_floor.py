"""Generate the built-in cloud `floor` from scikit-image's Middlebury motorcycle.

Run it from the repository root: python tools/make_floor.py
"""

import numpy as np
from skimage.data import stereo_motorcycle

# The calibration that scikit-image's documentation gives: pixels, and a baseline in millimeters.
FOCAL_LENGTH = 994.978
CENTER_X, CENTER_Y = 311.193, 254.877
DISPARITY_OFFSET = 31.086
BASELINE = 193.001
POINT_COUNT = 20_000
STRIDE = 4  # pixels
ORDER_SEED = 298  # chosen so that the default run has poor trials before better ones
OUTPUT_PATH = "ransac_viz/datasets/samples/floor.npz"


def main() -> None:
    photo, _, disparity = stereo_motorcycle()
    rows, columns = np.mgrid[: photo.shape[0] : STRIDE, : photo.shape[1] : STRIDE].reshape(2, -1)
    valid_indices = np.flatnonzero(np.isfinite(disparity[rows, columns]))
    indices = np.sort(np.random.default_rng(0).choice(valid_indices, POINT_COUNT, replace=False))
    indices = indices[np.random.default_rng(ORDER_SEED).permutation(POINT_COUNT)]
    rows, columns = rows[indices], columns[indices]

    z = FOCAL_LENGTH * BASELINE / (disparity[rows, columns] + DISPARITY_OFFSET)
    x, y = (columns - CENTER_X) * z / FOCAL_LENGTH, (rows - CENTER_Y) * z / FOCAL_LENGTH
    points = np.round([x, y, z]).astype(np.int16)
    np.savez_compressed(OUTPUT_PATH, millimetres=points, colours=photo[rows, columns].T.copy())


if __name__ == "__main__":
    main()
