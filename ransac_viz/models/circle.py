"""A circle, with radial residuals."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ransac_viz.core.arrays import Floats, Window
from ransac_viz.core.capabilities import Notation
from ransac_viz.models.algebra import (
    compute_bounding_circle,
    fit_center_and_radius,
    interpolate,
    interpolate_pairs,
)

ARC_POINT_COUNT = 121


@dataclass(frozen=True, slots=True)
class Circle:
    center: tuple[float, float]
    radius: float

    name = "circle"
    min_samples = 3

    @classmethod
    def fit(cls, points: Floats) -> Self:
        center, radius = fit_center_and_radius(points, "collinear")
        return cls(tuple(center.tolist()), radius)

    @property
    def anchor(self) -> tuple[float, float]:
        return self.center

    def residuals(self, points: Floats) -> Floats:
        dx, dy = points[:, 0] - self.center[0], points[:, 1] - self.center[1]
        return np.sqrt(dx * dx + dy * dy) - self.radius

    def to_dict(self) -> dict[str, object]:
        return {"center": self.center, "radius": self.radius}

    def towards(self, other: "Circle", fraction: float) -> "Circle":
        center = interpolate_pairs(self.center, other.center, fraction)
        return Circle(center, interpolate(self.radius, other.radius, fraction))

    def write_equation(self, notation: Notation) -> str:
        return notation.sentence("circle", x=self.center[0], y=self.center[1], r=self.radius)

    def nearest_points(self, points: Floats) -> Floats:
        angles = np.arctan2(points[:, 1] - self.center[1], points[:, 0] - self.center[0])
        return self._compute_arc_points(self.radius, angles)

    def trace(self, offset: float, window: Window) -> Floats:
        """Sample only the arc near `window`, so that a very large circle is still smooth."""
        window_center, window_radius = compute_bounding_circle(window)
        dx, dy = window_center - self.center
        distance = float(np.hypot(dx, dy))
        half_angle = np.arcsin(window_radius / distance) if distance > window_radius else np.pi
        angles = np.arctan2(dy, dx) + np.linspace(-half_angle, half_angle, ARC_POINT_COUNT)
        radius = min(
            max(self.radius + offset, distance - window_radius, 0), distance + window_radius
        )
        return self._compute_arc_points(radius, angles)

    def _compute_arc_points(self, radius: float, angles: Floats) -> Floats:
        x, y = self.center
        return np.column_stack([x + radius * np.cos(angles), y + radius * np.sin(angles)])
