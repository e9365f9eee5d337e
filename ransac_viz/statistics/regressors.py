"""Least squares, Huber and Theil-Sen, as scikit-learn defines them at its defaults."""

import math
from itertools import combinations

import numpy as np

from ransac_viz.common.errors import InputError
from ransac_viz.common.option_names import format_option
from ransac_viz.core.arrays import Floats
from ransac_viz.core.model import DegenerateError, Model
from ransac_viz.core.problem import Problem
from ransac_viz.models.line import Line
from ransac_viz.models.linear import Linear
from ransac_viz.models.polynomial import Polynomial

HUBER_EPSILON, HUBER_ALPHA = 1.35, 1e-4
HUBER_MAX_ITERATIONS, HUBER_TOLERANCE = 1000, 1e-9
MAX_SUBSETS, MEDIAN_MAX_ITERATIONS, MEDIAN_TOLERANCE = 10_000, 300, 1e-3
# scikit-learn's generator shuffles every index for each subset, which is too slow beyond this.
MAX_LEGACY_POINTS = 20_000
# Its penalty and tolerances are absolute, and fail on a column whose range is outside these.
MIN_COLUMN_RANGE, MAX_COLUMN_RANGE = 1e-3, 1e9
EPSILON = float(np.finfo(float).eps)


@np.errstate(all="ignore")
def fit_by_method(method: str, problem: Problem) -> Model | None:
    """Fit the model of `problem` to all its points. Return None if that gives no finite model."""
    points, model_spec = problem.points, problem.model_spec
    if method != "least-squares" and not model_spec.space.predicts_y:
        raise InputError(
            f"The method {method} needs a model that predicts y, unlike {model_spec.name}. "
            "Compare ransac with least-squares, or use "
            f"{format_option('model', 'line' if points.shape[1] == 2 else 'linear')}."
        )
    try:
        baseline = model_spec.fit(points)
        if method == "least-squares":
            return baseline
        units = _select_units(points)
        design, y = _build_design(baseline, points / units), points[:, -1] / units[-1]
        if not np.isfinite(design).all():
            return None
        seed = problem.settings.seed
        weights = fit_huber(design, y) if method == "huber" else fit_theil_sen(design, y, seed)
        weights = weights * units[-1] / _build_design(baseline, units[None])[0]
    except (DegenerateError, np.linalg.LinAlgError):
        return None
    return _build_model(baseline, *weights.tolist()) if np.isfinite(weights).all() else None


def _select_units(points: Floats) -> Floats:
    """Return 1 for each column of an ordinary scale, and for any other, its range."""
    ranges = np.ptp(np.quantile(points, [0.05, 0.95], axis=0), axis=0)
    is_extreme = (ranges > 0) & ((ranges < MIN_COLUMN_RANGE) | (ranges > MAX_COLUMN_RANGE))
    return np.where(is_extreme, ranges, 1.0)


def _build_design(template: Model, points: Floats) -> Floats:
    if isinstance(template, Polynomial):
        return np.vander(points[:, 0], template.min_samples, increasing=True)
    return np.column_stack([np.ones(len(points)), points[:, :-1]])


def _build_model(template: Model, intercept: float, *slopes: float) -> Model:
    """Return a model of the same class as `template`."""
    if isinstance(template, Polynomial):
        return type(template)((intercept, *slopes), 0.0, 1.0)
    if isinstance(template, Line):
        return Line(slopes[0], 0.0, intercept)
    return Linear(slopes, (*[0.0] * len(slopes), intercept))


def fit_huber(design: Floats, y: Floats) -> Floats:
    """Minimize the loss of `HuberRegressor` by reweighted least squares.

    The loss is convex in the weights and the scale together. The first column of `design` is ones.
    """
    center = np.append(0, design[:, 1:].mean(axis=0))
    spread = np.abs(design - center).max(axis=0)
    scaled = (design - center) / spread
    ridge = np.diag(math.sqrt(HUBER_ALPHA) / spread)[1:]  # the intercept has no penalty
    residuals = y - np.median(y)
    scale, weights = float(np.abs(residuals).mean()), np.zeros(len(center))
    for _ in range(HUBER_MAX_ITERATIONS):
        roots = np.sqrt(np.fmin(1, HUBER_EPSILON * scale / np.abs(residuals)))
        matrix = np.vstack([scaled * roots[:, None], ridge * math.sqrt(scale)])
        weights = np.linalg.lstsq(matrix, np.append(y * roots, np.zeros(len(ridge))))[0]
        previous, previous_scale, residuals = residuals, scale, y - scaled @ weights
        scale = float(np.sqrt(np.mean(np.minimum(np.abs(residuals), HUBER_EPSILON * scale) ** 2)))
        change = max(np.abs(residuals - previous).max(), abs(scale - previous_scale))
        if not change > HUBER_TOLERANCE * scale > 0:
            break
    weights = weights / spread
    weights[0] -= weights @ center
    return np.asarray(weights)


def fit_theil_sen(design: Floats, y: Floats, seed: int) -> Floats:
    """Return the spatial median of the fits to minimal subsets, as `TheilSenRegressor` does."""
    point_count, size = design.shape
    if math.comb(point_count, size) <= MAX_SUBSETS:
        subsets = [list(subset) for subset in combinations(range(point_count), size)]
    else:
        is_legacy = point_count <= MAX_LEGACY_POINTS and seed < 2**32
        generator = np.random.RandomState(seed) if is_legacy else np.random.default_rng(seed)
        subsets = [
            np.asarray(generator.choice(point_count, size, replace=False)).tolist()
            for _ in range(MAX_SUBSETS)
        ]
    fits = [np.linalg.lstsq(design[subset], y[subset], rcond=EPSILON)[0] for subset in subsets]
    return compute_spatial_median(np.array(fits))


def compute_spatial_median(rows: Floats) -> Floats:
    """Minimize the sum of distances to `rows` by Weiszfeld's iteration, from their mean."""
    median = rows.mean(axis=0)
    for _ in range(MEDIAN_MAX_ITERATIONS):
        closeness = 1 / np.maximum(np.linalg.norm(rows - median, axis=1), EPSILON)
        previous, median = median, closeness @ rows / closeness.sum()
        if np.linalg.norm(median - previous) < MEDIAN_TOLERANCE:
            break
    return np.asarray(median)
