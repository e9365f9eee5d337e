"""Guards a built-in model's `fit` against rounding error that only the whole dataset reveals."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ransac_viz.core.arrays import Floats, compute_resolution
from ransac_viz.core.model import DegenerateError

type FitFunction = Callable[[Floats], Any]

MAX_ANCHOR_DISTANCE = 1e10  # in units of the data's spread; residuals then keep 5 digits of it
MAX_REFERENCE_POINTS = 100


def snap_to_zero(fit: FitFunction, all_points: Floats) -> FitFunction:
    """Wrap `fit` to read a coordinate such as 0.1 + 0.2 - 0.3 as 0, if `all_points` has one."""
    resolution, magnitudes = compute_resolution(all_points), np.abs(all_points)
    has_near_zeros = ((magnitudes <= resolution) & (magnitudes > 0)).any()
    return partial(_fit_snapped, fit, resolution) if has_near_zeros else fit


@np.errstate(over="ignore")
def limit_anchor_distance(fit: FitFunction, all_points: Floats) -> FitFunction:
    """Wrap `fit` to reject a model whose `anchor` is too far from `all_points` to resolve them.

    From the center of a circle through (1e30, 0), all other points round to the same distance,
    so all would be inliers.
    """
    reference = all_points[:: len(all_points) // MAX_REFERENCE_POINTS + 1]
    center = np.sort(reference, axis=0)[len(reference) // 2]
    distances = np.abs(reference - center).max(axis=1)
    distances = np.sort(distances[distances > 0])
    spread = float(distances[(len(distances) - 1) // 2]) if len(distances) else math.inf
    return partial(_fit_nearby, fit, center.tolist(), MAX_ANCHOR_DISTANCE * spread)


def _fit_snapped(fit: FitFunction, resolution: Floats, points: Floats) -> Any:
    return fit(np.where(np.abs(points) > resolution, points, 0))


def _fit_nearby(fit: FitFunction, center: list[float], max_distance: float, points: Floats) -> Any:
    model = fit(points)
    if math.dist(model.anchor, center) > max_distance:
        raise DegenerateError("no_fit")
    return model
