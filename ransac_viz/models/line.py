"""The line y = slope * x + intercept, with vertical residuals."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from ransac_viz.core.arrays import Floats, Window
from ransac_viz.core.capabilities import Notation
from ransac_viz.core.model import DegenerateError
from ransac_viz.models.algebra import RELATIVE_TOLERANCE, interpolate


@dataclass(frozen=True, slots=True)
class Line:
    """Stored in point-slope form, because an intercept loses precision far from x = 0."""

    slope: float
    x0: float
    y0: float

    name = "line"
    min_samples = 2

    @classmethod
    def fit(cls, points: Floats) -> Self:
        line = cls._fit_two_points(points) if len(points) == 2 else cls._fit_least_squares(points)
        if not math.isfinite(line.slope):
            raise DegenerateError("no_fit")
        return line

    @classmethod
    def _fit_two_points(cls, pair: Floats) -> Self:
        (x1, y1), (x2, y2) = pair.tolist()
        if abs(x2 - x1) <= 2 * RELATIVE_TOLERANCE * abs(x1):
            raise DegenerateError("same_x")
        # The midpoint of a pair with an extreme value would be too far to resolve other points.
        x0, y0 = (x1, y1) if abs(y1) < abs(y2) else (x2, y2)
        return cls((y2 - y1) / (x2 - x1), x0, y0)

    @classmethod
    def _fit_least_squares(cls, points: Floats) -> Self:
        x, y = points.T
        x0, y0 = x.sum() / len(x), y.sum() / len(y)
        dx = x - x0
        spread = abs(dx).max()
        if spread <= RELATIVE_TOLERANCE * abs(x0) or (x == x[0]).all():
            raise DegenerateError("same_x")
        dx /= spread  # prevents overflow and underflow of the squares
        return cls(float(dx @ (y - y0) / (dx @ dx) / spread), float(x0), float(y0))

    @property
    def intercept(self) -> float:
        return self.y0 - self.slope * self.x0

    def predict(self, x: Floats) -> Floats:
        return (x - self.x0) * self.slope + self.y0

    def residuals(self, points: Floats) -> Floats:
        # y - predict(x), in place: on large arrays, allocation costs more than the arithmetic.
        residuals = self.x0 - points[:, 0]
        residuals *= self.slope
        residuals -= self.y0
        residuals += points[:, 1]
        return residuals

    def to_dict(self) -> dict[str, object]:
        return {"slope": self.slope, "intercept": self.intercept}

    def towards(self, other: "Line", fraction: float) -> "Line":
        start = self.y0 + self.slope * (other.x0 - self.x0)
        return Line(
            interpolate(self.slope, other.slope, fraction),
            other.x0,
            interpolate(start, other.y0, fraction),
        )

    def write_equation(self, notation: Notation) -> str:
        return notation.line(self.slope, self.x0, self.y0)

    def trace(self, offset: float, window: Window) -> Floats:
        """Clamp y to just outside `window`: a near-vertical line would overflow the renderer."""
        (left, right), (low, high) = window
        low, high = low - (high - low) / 10, high + (high - low) / 10
        slope, x0, y0 = self.slope, self.x0, self.y0 + offset
        start, end = ((x, min(high, max(low, y0 + slope * (x - x0)))) for x in (left, right))
        if slope == 0:
            return np.array([start, end])
        y_limits = (low, high) if slope > 0 else (high, low)
        crossings = [(x0 + (y - y0) / slope, y) for y in y_limits]
        return np.array([start, *((x, y) for x, y in crossings if left < x < right), end])
