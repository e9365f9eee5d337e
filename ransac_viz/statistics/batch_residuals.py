"""Residuals from the models through many minimal samples at once.

For the built-in models, this is far faster than calling `fit` and `residuals` for each sample.
Each function returns a row for each sample, which is not finite if the sample is degenerate.
"""

from collections.abc import Callable

import numpy as np

from ransac_viz.core.arrays import Floats, Indices
from ransac_viz.core.model import ModelSpec
from ransac_viz.models.algebra import complete_basis
from ransac_viz.statistics.batch_match_errors import (
    compute_sampson_distances,
    compute_similarity_errors,
    compute_transfer_errors,
)

type ResidualFunction = Callable[[Floats, Indices], Floats]

TOLERANCE = 1e-11  # relative to the extent of the data
MAX_COORDINATE = 1e9  # in the same unit; the square of an absurd value would overflow
MIN_DETERMINANT = 1e-12  # of a sample's standardized design matrix


def compute_batch_residuals(model_spec: ModelSpec, points: Floats, samples: Indices) -> Floats:
    """`model_spec` must be one of BATCHED_MODELS. Its constraint is ignored."""
    if not (field := model_spec.normals):
        return RESIDUAL_FUNCTIONS[model_spec.name](points, samples)
    normals = field.get_normals(points[samples.ravel()]).reshape(-1, 2, 3)
    return _compute_cylinder_residuals(points, samples, normals)


def _compute_polynomial_residuals(points: Floats, samples: Indices) -> Floats:
    """Interpolate each sample by Newton's divided differences."""
    x, y = points.T
    nodes, coefficients = x[samples], y[samples]
    for order in range(1, samples.shape[1]):
        spans = nodes[:, order:] - nodes[:, :-order]
        coefficients[:, order:] = np.diff(coefficients[:, order - 1 :]) / spans
    predictions = coefficients[:, -1:]
    for order in reversed(range(samples.shape[1] - 1)):
        predictions = predictions * (x - nodes[:, [order]]) + coefficients[:, [order]]
    return np.asarray(y - predictions)


def _compute_hyperplane_residuals(points: Floats, samples: Indices) -> Floats:
    """Return distances from the line or plane b·p + c = 0."""
    scaled, unit = _standardize_points(points)
    coefficients, values = _solve_implicit_equations(scaled, samples)
    return np.asarray(values * (unit / np.linalg.norm(coefficients[:, :-1], axis=1, keepdims=True)))


def _compute_sphere_residuals(points: Floats, samples: Indices) -> Floats:
    """Return distances from the circle or sphere a|p|² + b·p + c = 0."""
    scaled, unit = _standardize_points(points)
    terms = np.column_stack([np.square(scaled).sum(axis=1), scaled])
    coefficients, values = _solve_implicit_equations(terms, samples)
    a, b, c = np.hsplit(coefficients, [1, -1])
    discriminant = np.square(b).sum(axis=1, keepdims=True) - 4 * a * c
    discriminant[np.abs(a) < TOLERANCE] = np.nan  # the sample is flat
    gradient_norms = np.sqrt(np.abs(discriminant + 4 * a * values))
    return np.asarray(2 * unit * values / (gradient_norms + np.sqrt(discriminant)))


def _compute_ellipse_residuals(points: Floats, samples: Indices) -> Floats:
    """Return Sampson distances from the conic, which approach the true ones close to it."""
    scaled, unit = _standardize_points(points)
    x, y = scaled.T
    terms = np.column_stack([x * x, x * y, y * y, x, y])
    coefficients, values = _solve_implicit_equations(terms, samples)
    a, b, c, d, e, _ = coefficients.T[..., None]
    homogeneous = np.array([x, y, np.ones(len(x))])
    squared_gradients = np.square(np.hstack([2 * a, b, d]) @ homogeneous)
    squared_gradients += np.square(np.hstack([b, 2 * c, e]) @ homogeneous)
    is_ellipse = 4 * a * c - b * b > TOLERANCE * (a + c) ** 2
    return np.asarray(np.where(is_ellipse, unit, np.nan) * values / np.sqrt(squared_gradients))


def _compute_linear_residuals(points: Floats, samples: Indices) -> Floats:
    """Return the residuals of y, in the last column, from a linear function of the others."""
    centered = points - points.mean(axis=0)
    x, y = centered[:, :-1], centered[:, -1]
    design = np.column_stack([x / np.abs(x).max(axis=0), np.ones(len(x))])
    matrices = design[samples]
    is_singular = ~(np.abs(np.linalg.det(matrices)) > MIN_DETERMINANT)
    matrices[is_singular] = np.eye(design.shape[1])
    coefficients = np.linalg.solve(matrices, y[samples, None])[..., 0]
    coefficients[is_singular] = np.nan
    return np.asarray(y - coefficients @ design.T)


def _compute_line3d_distances(points: Floats, samples: Indices) -> Floats:
    first, second = points[samples.T]
    return _compute_axis_distances(points, first, second - first)


def _compute_cylinder_residuals(points: Floats, samples: Indices, normals: Floats) -> Floats:
    """Apply `Cylinder.fit_with_normals` to pairs, whose `normals` have shape (samples, 2, 3)."""
    first, second = points[samples.T]
    directions = np.cross(normals[:, 0], normals[:, 1])
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    half_chords = (second - first) / 2
    bisectors: Floats = np.cross(directions, half_chords)
    along = np.vecdot(normals, np.cross(bisectors, directions)[:, None])
    across = np.vecdot(normals, bisectors[:, None])
    half_angles = -np.diff(np.arctan2(along * np.copysign(1, across), np.abs(across))) / 2
    centers = first + half_chords + bisectors / np.tan(half_angles)
    radii = np.linalg.norm(bisectors, axis=1, keepdims=True) / np.abs(np.sin(half_angles))
    return np.asarray(_compute_axis_distances(points, centers, directions) - radii)


def _compute_axis_distances(points: Floats, origins: Floats, directions: Floats) -> Floats:
    """Return each point's distance from each line, which passes through one of `origins`."""
    center = np.median(points, axis=0)  # prevents cancellation in map-sized coordinates
    bases = complete_basis(directions / np.linalg.norm(directions, axis=1, keepdims=True))
    u, v = (
        axes @ (points - center).T - np.vecdot(axes, origins - center)[:, None]
        for axes in bases.swapaxes(0, 1)
    )
    return np.asarray(np.sqrt(u * u + v * v))


def _standardize_points(points: Floats) -> tuple[Floats, float]:
    """Return the offsets from the median in a unit of typical distance, and that unit."""
    offsets = points - np.median(points, axis=0)
    unit = float(np.median(np.abs(offsets).max(axis=1))) or 1.0
    return np.clip(offsets / unit, -MAX_COORDINATE, MAX_COORDINATE), unit


def _solve_implicit_equations(terms: Floats, samples: Indices) -> tuple[Floats, Floats]:
    """Return the coefficients of `terms` and a constant that sum to 0 on each sample, and that sum
    at every point."""
    design = np.column_stack([terms, np.ones(len(terms))])
    bases, triangles = np.linalg.qr(design[samples].mT, mode="complete")
    coefficients = bases[..., -1]  # orthogonal to each row of the sample
    coefficients[np.abs(np.linalg.diagonal(triangles)).min(axis=1) < TOLERANCE] = np.nan
    return coefficients, coefficients @ design.T


ROBUST_FUNCTIONS: dict[str, ResidualFunction] = {
    **dict.fromkeys(("line", "poly2", "poly3", "poly4", "poly5"), _compute_polynomial_residuals),
    **dict.fromkeys(("line2d", "plane"), _compute_hyperplane_residuals),
    **dict.fromkeys(("circle", "sphere"), _compute_sphere_residuals),
    "ellipse": _compute_ellipse_residuals,
    "line3d": _compute_line3d_distances,
}
# On extreme or skewed values, the others report valid samples as degenerate. They suit only a
# caller that then fits such a sample itself.
RESIDUAL_FUNCTIONS: dict[str, ResidualFunction] = ROBUST_FUNCTIONS | {
    "linear": _compute_linear_residuals,
    **dict.fromkeys(("translation", "similarity"), compute_similarity_errors),
    **dict.fromkeys(("affine", "homography"), compute_transfer_errors),
    "fundamental": compute_sampson_distances,
}
ROBUST_MODELS = (*ROBUST_FUNCTIONS, "cylinder")
BATCHED_MODELS = (*RESIDUAL_FUNCTIONS, "cylinder")
