"""Fitting under an orientation constraint: the options `normal` and `max_angle`."""

import math
from collections.abc import Callable
from typing import Any, cast

import numpy as np

from ransac_viz.core.arrays import Floats
from ransac_viz.core.capabilities import SupportsOrientation
from ransac_viz.core.model import Model, OrientationConstraint, RejectedModelError
from ransac_viz.models.algebra import complete_basis

MAX_SEARCH_POINTS = 500
AZIMUTH_STEPS = np.radians([40, 12, 3])  # of the search around the cone


def fit_constrained(
    fit: Callable[[Floats], Any],
    model_class: SupportsOrientation,
    constraint: OrientationConstraint,
    sample_size: int,
    points: Floats,
) -> Model:
    """Reject a sample whose model tilts too far. Give a refit the best tilt that is allowed."""
    model: Model = (fitted := fit(points))
    if constraint.measure_angle(fitted.direction) <= constraint.max_angle:
        return model
    if len(points) <= sample_size:
        raise RejectedModelError("tilted", model)
    subset = points[:: len(points) // MAX_SEARCH_POINTS + 1]
    direction = _search_cone(model_class, constraint, subset, np.array(fitted.direction))
    return cast(Model, model_class.fit_along(points, direction))


def _search_cone(
    model_class: SupportsOrientation,
    constraint: OrientationConstraint,
    points: Floats,
    start: Floats,
) -> Floats:
    """Return the direction at `max_angle` with the least squared error, near `start`."""
    center = np.copysign(1, start @ constraint.direction) * np.array(constraint.direction)
    basis = complete_basis(center)
    tilt = math.radians(constraint.max_angle) * (1 - 1e-9)  # so that rounding cannot exceed it

    def compute_direction(azimuth: float) -> Floats:
        sideways = np.array([math.cos(azimuth), math.sin(azimuth)]) @ basis
        return np.asarray(math.cos(tilt) * center + math.sin(tilt) * sideways)

    def compute_error(azimuth: float) -> float:
        residuals = model_class.fit_along(points, compute_direction(azimuth)).residuals(points)
        return float(residuals @ residuals)

    azimuth = math.atan2(*(basis @ start)[::-1])
    for step in AZIMUTH_STEPS:
        azimuth = min(azimuth + step * np.array([0, -1, 1, -2, 2]), key=compute_error)
    return compute_direction(azimuth)
