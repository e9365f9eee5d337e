"""Refine matches to subpixel accuracy by aligning the patches around their keypoints.

A working pixel spans several pixels of a large photo, and SIFT's positions are biased by the
viewpoint. This is Lucas-Kanade alignment with an independent affine warp for each match.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter, map_coordinates

from ransac_viz.core.arrays import Floats, Indices, Mask
from ransac_viz.io.photos.features import Features

PATCH_SIZE = 21  # samples across a patch
PATCH_RADIUS = 5  # in multiples of the keypoint's scale
PATCH_RADIUS_RANGE = (10, 30)  # in working pixels
ITERATION_COUNT = 12
MIN_CORRELATION = 0.8
MAX_STANDARD_ERROR = 0.1  # working pixels; raised to twice the median if that is larger

_ROWS, _COLUMNS = np.mgrid[-1 : 1 : PATCH_SIZE * 1j, -1 : 1 : PATCH_SIZE * 1j].reshape(2, -1)
_GRID = np.stack([_COLUMNS, _ROWS, np.ones(PATCH_SIZE * PATCH_SIZE)])


def refine_matches(
    a: Features, b: Features, indices_a: Indices, indices_b: Indices
) -> tuple[Floats, Mask]:
    """Return the refined positions in B, and a mask of the poorly localized matches.

    A match whose patches are uncorrelated keeps its SIFT position, so that RANSAC classifies it.
    """
    scale_ratios = b.scales[indices_b] / a.scales[indices_a]
    max_radii = np.minimum(
        _compute_max_radii(a, indices_a), _compute_max_radii(b, indices_b) / scale_ratios
    )
    radii = np.minimum(np.clip(PATCH_RADIUS * a.scales[indices_a], *PATCH_RADIUS_RANGE), max_radii)
    warps_a = _build_warps(a, indices_a, radii)
    warps_b = _build_warps(b, indices_b, radii * scale_ratios)
    gray_a, gray_b = gaussian_filter(a.gray, 1), gaussian_filter(b.gray, 1)

    template = _sample_patches(gray_a, warps_a)
    gradients = np.gradient(
        template.reshape(-1, PATCH_SIZE, PATCH_SIZE), 2 / (PATCH_SIZE - 1), axis=(2, 1)
    )
    image_gradients = np.stack(gradients, axis=1).reshape(-1, 2, 1, PATCH_SIZE * PATCH_SIZE)
    # The template's Jacobian with respect to the six affine parameters, then gain and bias.
    affine_jacobian = (image_gradients * _GRID).reshape(-1, 6, PATCH_SIZE * PATCH_SIZE)
    exposure_jacobian = np.stack([template, np.ones_like(template)], axis=1)
    jacobian = np.concatenate([affine_jacobian, exposure_jacobian], axis=1)
    pseudoinverse = np.linalg.pinv(jacobian)[..., :6]
    for _ in range(ITERATION_COUNT):
        difference = _sample_patches(gray_b, warps_b) - template
        step = (difference[:, None] @ pseudoinverse).reshape(-1, 2, 3)
        warps_b -= warps_b[..., :2] @ step.clip(-0.2, 0.2)

    is_correlated = np.square(difference).sum(axis=1) < 2 * (1 - MIN_CORRELATION)
    leverage = np.linalg.norm(pseudoinverse[..., [2, 5]], axis=(1, 2))
    errors = radii * scale_ratios * leverage * difference.std(axis=1)
    initial, refined = b.xy[indices_b], warps_b[..., 2]
    has_diverged = np.linalg.norm(refined - initial, axis=1) > 2 * b.scales[indices_b]
    max_error = max(MAX_STANDARD_ERROR, 2 * np.median(errors))
    is_uncertain = is_correlated & (has_diverged | (errors > max_error))
    return np.where(is_correlated[:, None], refined, initial), is_uncertain


def _compute_max_radii(features: Features, indices: Indices) -> Floats:
    """Return the radius of the largest patch that fits inside the image at any rotation."""
    xy = features.xy[indices]
    return np.asarray(np.minimum(xy, features.gray.shape[::-1] - xy).min(axis=1) / np.sqrt(2))


def _build_warps(features: Features, indices: Indices, radii: Floats) -> Floats:
    """Return for each keypoint the 2x3 affine matrix from patch to image coordinates."""
    cos, sin = radii * np.cos(features.angles[indices]), radii * np.sin(features.angles[indices])
    x, y = features.xy[indices].T
    return np.moveaxis(np.array([[cos, sin, x], [-sin, cos, y]]), -1, 0)


def _sample_patches(gray: NDArray[np.float32], warps: Floats) -> Floats:
    """Return a patch for each warp, with zero mean and unit norm for invariance to exposure."""
    x, y = np.moveaxis(warps @ _GRID, 1, 0)
    patches: Floats = map_coordinates(gray, [y, x], np.float64, order=1, mode="nearest")
    patches -= patches.mean(axis=1, keepdims=True)
    patches /= np.linalg.norm(patches, axis=1, keepdims=True) + 1e-12
    return patches
