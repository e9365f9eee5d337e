"""The functions of `batch_residuals` for matches between two photos."""

import numpy as np

from ransac_viz.core.arrays import Floats, Indices

MIN_PIVOT = 1e-6  # of the eight-point equations; below it, rounding error selects the solution


def compute_transfer_errors(matches: Floats, samples: Indices) -> Floats:
    """Return each match's distance in B. Samples of 3 give affine maps, and of 4 homographies."""
    centered = (matches - matches.mean(axis=0)).T
    a, b = (np.vstack([xy, np.ones(len(matches))]) for xy in (centered[:2], centered[2:]))
    sample_a, sample_b = a.T[samples], b.T[samples]
    # Any three points are a basis, in which the adjugate gives coordinates up to scale.
    adjugate_a = _compute_adjugates(sample_a)
    basis_b = sample_b[:, :3].transpose(0, 2, 1)
    if samples.shape[1] == 4:  # scale the basis, so that the fourth point also maps exactly
        weights_a = adjugate_a @ sample_a[:, 3, :, None]
        weights_b = _compute_adjugates(sample_b) @ sample_b[:, 3, :, None]
        adjugate_a *= weights_b / weights_a
    x, y, depths = (basis_b @ adjugate_a).transpose(1, 0, 2) @ a
    for mapped, target in ((x, b[0]), (y, b[1])):  # in place, because allocation would dominate
        mapped /= depths
        mapped -= target
        mapped *= mapped
    x += y
    return np.asarray(np.sqrt(x, out=x))


def _compute_adjugates(samples: Floats) -> Floats:
    """Return the adjugate of the matrix whose columns are each sample's first three points."""
    return np.cross(samples[:, [1, 2, 0]], samples[:, [2, 0, 1]])


def compute_similarity_errors(matches: Floats, samples: Indices) -> Floats:
    """Return each match's distance in B. A sample of 1 is a translation, and of 2 a similarity."""
    a, b = (matches[:, ::2] + 1j * matches[:, 1::2]).T
    first, last = samples[:, :1], samples[:, -1:]
    scales = (b[last] - b[first]) / (a[last] - a[first]) if samples.shape[1] == 2 else 1
    return np.asarray(np.abs(scales * (a - a[first]) - (b - b[first])))


def compute_sampson_distances(matches: Floats, samples: Indices) -> Floats:
    """Return each match's distance from the fundamental matrix of each sample of 8."""
    matrices = _estimate_fundamentals(matches[samples])
    a, b = (np.vstack([xy, np.ones(len(matches))]) for xy in (matches.T[:2], matches.T[2:]))
    errors = matrices.reshape(-1, 9) @ (b[:, None] * a).reshape(9, -1)
    gradients = np.zeros_like(errors)
    for rows, points in ((matrices, a), (matrices.mT, b)):
        for axis in range(2):
            component = rows[:, axis] @ points
            gradients += np.square(component, out=component)
    return np.asarray(np.divide(errors, np.sqrt(gradients, out=gradients), out=errors))


def _estimate_fundamentals(samples: Floats) -> Floats:
    """Apply `models.estimators.estimate_fundamental` to an array of shape (samples, 8, 4)."""
    points = np.stack([samples[..., :2], samples[..., 2:]])  # in A, and in B
    centroids = points.mean(axis=2, keepdims=True)
    scales = np.square(points - centroids).mean(axis=(2, 3), keepdims=True) ** -0.5
    transforms = np.zeros((2, len(samples), 3, 3))
    transforms[..., :2, :2] = scales * np.eye(2)
    transforms[..., :2, 2:], transforms[..., 2, 2] = -scales * centroids.mT, 1
    a, b = np.insert(scales * (points - centroids), 2, 1, axis=3)
    equations = np.nan_to_num(b[..., None] * a[:, :, None]).reshape(-1, 8, 9)
    q, r = np.linalg.qr(equations.mT, mode="complete")
    u, singular_values, vt = np.linalg.svd(q[..., -1].reshape(-1, 3, 3))
    singular_values[:, 2] = 0
    singular_values[np.abs(r.diagonal(0, 1, 2)).min(axis=1) < MIN_PIVOT] = np.nan
    return np.asarray(transforms[1].mT @ (u * singular_values[:, None]) @ vt @ transforms[0])
