"""The geometry of a model of any class, from its residuals at a few points in [-1, 1]³."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ransac_viz.core.arrays import Floats

PROBES = np.random.default_rng(0).uniform(-1, 1, (16, 3))
STEP = 1e-4  # of the finite differences
TOLERANCE = 1e-4  # of the range of the residuals

type ResidualFunction = Callable[[Floats], Floats]


@dataclass(frozen=True, eq=False)
class PlaneEquation:
    """A plane. Its signed residual at p is slope * (normal · p - offset)."""

    normal: Floats
    offset: float
    slope: float

    def compute_heights(self, points: Floats) -> Floats:
        return np.asarray(points @ self.normal - self.offset)


def detect_plane(function: ResidualFunction) -> PlaneEquation | None:
    residuals, gradients = _probe_residuals(function)
    if not np.isfinite(gradients).all():
        return None
    # An unsigned distance rises on both sides of the plane, so negate one side.
    signed = np.where(gradients @ np.sign(gradients[0]) < 0, -residuals, residuals)
    design = np.column_stack([PROBES, np.ones(len(PROBES))])
    weights = np.linalg.lstsq(design, signed)[0]
    if not np.abs(design @ weights - signed).max() < TOLERANCE * np.ptp(signed):
        return None
    slope = math.hypot(*weights[:3])  # a sum of squares could overflow
    return PlaneEquation(weights[:3] / slope, float(-weights[3] / slope), slope)


def detect_line(function: ResidualFunction) -> tuple[Floats, Floats] | None:
    """Return a point and a unit direction, if Newton steps from all probes end on one line."""
    residuals, gradients = _probe_residuals(function)
    steps: Floats = residuals / np.square(gradients).sum(axis=1)
    feet = PROBES - gradients * steps[:, None]
    if not np.isfinite(feet).all():
        return None
    _, spreads, directions = np.linalg.svd(feet - feet.mean(axis=0))
    return (feet.mean(axis=0), directions[0]) if spreads[1] < 0.01 * spreads[0] else None


def detect_axis(function: ResidualFunction) -> Floats | None:
    """Return a direction along which the residuals are constant, such as a cylinder's axis."""
    gradients = _probe_residuals(function)[1]
    if not np.isfinite(gradients).all():
        return None
    _, spreads, directions = np.linalg.svd(gradients)
    return directions[2] if spreads[2] < 0.01 * spreads[0] else None


def _probe_residuals(function: ResidualFunction) -> tuple[Floats, Floats]:
    """Return the residual and its gradient at each probe."""
    points = PROBES[:, None] + STEP * np.eye(4, 3, k=-1)
    residuals = np.reshape(function(points.reshape(-1, 3)), points.shape[:2])
    return residuals[:, 0], (residuals[:, 1:] - residuals[:, :1]) / STEP
