"""Find tentative matches by descriptor distance, without geometric verification."""

import numpy as np
from skimage.feature import match_descriptors

from ransac_viz.common import progress
from ransac_viz.core.arrays import Floats, Indices
from ransac_viz.io.photos.features import Features, find_features
from ransac_viz.io.photos.pair import Photo
from ransac_viz.io.photos.subpixel import refine_matches

MAX_RATIO = 0.9  # Lowe's ratio test: nearest over second-nearest descriptor distance
MIN_SPACING = 10  # working pixels
MAX_MATCHES = 300


def find_matches(
    a: Photo, b: Photo, max_ratio: float = MAX_RATIO, min_spacing: float = MIN_SPACING
) -> Floats:
    """Return rows of (xa, ya, xb, yb), by ascending descriptor distance."""
    if not (features := _find_pair_features(a, b)):
        return np.empty((0, 4))
    features_a, features_b = features
    indices_a, indices_b = match_descriptors(
        features_a.descriptors, features_b.descriptors, max_ratio=max_ratio
    ).T
    order = _sort_by_distance(features_a, features_b, indices_a, indices_b)
    xy_a, xy_b = features_a.xy[indices_a[order]], features_b.xy[indices_b[order]]
    selected = order[_suppress_neighbors(xy_a, xy_b, min_spacing)]
    return _compute_coordinates(features_a, features_b, indices_a[selected], indices_b[selected])


def find_unfiltered_matches(a: Photo, b: Photo, min_spacing: float) -> Floats:
    """Like `find_matches`, but without the ratio test or cross-check, so with more outliers."""
    if not (features := _find_pair_features(a, b)):
        return np.empty((0, 4))
    features_a, features_b = features
    indices_a, indices_b = match_descriptors(
        features_a.descriptors, features_b.descriptors, cross_check=False
    ).T
    selected = _suppress_neighbors(features_a.xy[indices_a], features_b.xy[indices_b], min_spacing)
    selected = selected[
        _sort_by_distance(features_a, features_b, indices_a[selected], indices_b[selected])
    ]
    return _compute_coordinates(features_a, features_b, indices_a[selected], indices_b[selected])


def _find_pair_features(a: Photo, b: Photo) -> tuple[Features, Features] | None:
    progress.report("Finding matches", 0, 3)
    features_a = find_features(a)
    progress.report("Finding matches", 1, 3)
    features_b = features_a and find_features(b)
    progress.report("Finding matches", 2, 3)
    return (features_a, features_b) if features_a and features_b else None


def _sort_by_distance(a: Features, b: Features, indices_a: Indices, indices_b: Indices) -> Indices:
    differences = a.descriptors[indices_a].astype(int) - b.descriptors[indices_b]
    return np.argsort(np.square(differences).sum(axis=1), kind="stable")


def _compute_coordinates(
    a: Features, b: Features, indices_a: Indices, indices_b: Indices
) -> Floats:
    if len(indices_a) == 0:
        return np.empty((0, 4))
    xy_b, is_uncertain = refine_matches(a, b, indices_a, indices_b)
    progress.report("Finding matches", 3, 3)
    columns = [a.convert_to_photo_pixels(a.xy[indices_a]), b.convert_to_photo_pixels(xy_b)]
    return np.hstack(columns)[~is_uncertain]


def _suppress_neighbors(xy_a: Floats, xy_b: Floats, min_spacing: float) -> Indices:
    """Greedily select the indices of matches over `min_spacing` apart in both photos.

    SIFT detects one keypoint several times, and such duplicates would inflate inlier counts.
    """
    positions, is_available = np.stack([xy_a, xy_b]), np.ones(len(xy_a), bool)
    selected: list[int] = []
    while is_available.any() and len(selected) < MAX_MATCHES:
        selected.append(int(is_available.argmax()))
        distances = np.linalg.norm(positions - positions[:, selected[-1:]], axis=2)
        is_available &= distances.min(axis=0) > min_spacing
    return np.array(selected, dtype=np.intp)
