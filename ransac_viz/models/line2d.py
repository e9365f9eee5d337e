"""A 2-D line of any orientation, with perpendicular residuals."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from ransac_viz.core.arrays import Floats, Window
from ransac_viz.core.capabilities import Notation
from ransac_viz.core.model import DegenerateError
from ransac_viz.models.algebra import (
    RELATIVE_TOLERANCE,
    center_points,
    compute_bounding_circle,
    interpolate_pairs,
)

MIN_GAP_FRACTION = 0.1  # of the inliers' extent; a larger gap separates two clusters
MIN_CLUSTER_FRACTION = 0.08  # of the inlier count


@dataclass(frozen=True, slots=True)
class Line2D:
    point: tuple[float, float]
    direction: tuple[float, float]  # a unit vector

    name = "line2d"
    min_samples = 2

    @classmethod
    def fit(cls, points: Floats) -> Self:
        """Fit by total least squares: through the centroid, along the principal axis."""
        if len(points) == 2:  # Python floats are several times faster than NumPy for a pair
            (x, y), (other_x, other_y) = points.tolist()
            u, v = (other_x - x) / 2, (other_y - y) / 2
            x, y, scale = x + u, y + v, max(abs(u), abs(v))
            if RELATIVE_TOLERANCE * (abs(x) + abs(y)) < abs(u):  # neither vertical nor degenerate
                u, v = u / scale, v / scale
                return cls._from_moments((x, y), u * v + 0.0, u * u - v * v)
        center, offsets, spread = center_points(points)
        if not spread.any():
            raise DegenerateError("same_point")
        dx, dy = offsets.T / spread.max()
        if not spread[0]:
            return cls(tuple(center.tolist()), (0.0, 1.0))
        return cls._from_moments(tuple(center.tolist()), dx @ dy, dx @ dx - dy @ dy)

    @classmethod
    def _from_moments(cls, center: tuple[float, float], xy: float, xx_minus_yy: float) -> Self:
        angle = math.atan2(2 * xy, xx_minus_yy) / 2
        return cls(center, (math.cos(angle), math.sin(angle)))

    @property
    def slope(self) -> float:
        dx, dy = self.direction
        return dy / dx if dx else math.inf

    @property
    def intercept(self) -> float:
        return self.point[1] - self.slope * self.point[0] if self.direction[0] else math.nan

    @property
    def anchor(self) -> tuple[float, float]:
        return self.point

    def residuals(self, points: Floats) -> Floats:
        (x0, y0), (dx, dy) = self.point, self.direction
        return (points[:, 1] - y0) * dx - (points[:, 0] - x0) * dy

    def to_dict(self) -> dict[str, object]:
        return {name: getattr(self, name) for name in ("point", "direction", "slope", "intercept")}

    def towards(self, other: "Line2D", fraction: float) -> "Line2D":
        dx, dy = other.direction
        aligned = (dx, dy) if np.dot(self.direction, other.direction) >= 0 else (-dx, -dy)
        dx, dy = interpolate_pairs(self.direction, aligned, fraction)
        length = math.hypot(dx, dy)
        return Line2D(
            interpolate_pairs(self.point, other.point, fraction), (dx / length, dy / length)
        )

    def write_equation(self, notation: Notation) -> str:
        (x0, y0), (dx, dy) = self.point, self.direction
        if abs(dy) > 3 * abs(dx):  # steep, so write x as a function of y
            return notation.line(dx / dy, x0, y0, sideways=True)
        return notation.line(self.slope, x0, y0)

    def nearest_points(self, points: Floats) -> Floats:
        dx, dy = self.direction
        return np.asarray(points - np.outer(self.residuals(points), (-dy, dx)))

    def over(self, inliers: Floats) -> "Line2DSegment":
        """Return the segment that `inliers` span, excluding small isolated clusters at its ends."""
        positions = np.sort((inliers - self.point) @ self.direction)
        min_gap = MIN_GAP_FRACTION * (positions[-1] - positions[0])
        clusters = np.split(positions, np.flatnonzero(np.diff(positions) > min_gap) + 1)
        large_clusters = [
            cluster for cluster in clusters if len(cluster) > MIN_CLUSTER_FRACTION * len(positions)
        ] or clusters
        return Line2DSegment(self, large_clusters[0][0], large_clusters[-1][-1])

    def trace(self, offset: float, window: Window) -> Floats:
        (dx, dy), (window_center, window_radius) = self.direction, compute_bounding_circle(window)
        normal_offset = np.clip(
            offset - self.residuals(window_center[None]), -window_radius, window_radius
        )
        endpoints: Floats = (
            window_center
            + normal_offset * (-dy, dx)
            + np.outer((-window_radius, window_radius), (dx, dy))
        )
        return endpoints


@dataclass(frozen=True, slots=True)
class Line2DSegment:
    """The part of a Line2D that is drawn."""

    line: Line2D
    start: float  # the signed distance from `line.point` along `line.direction`
    end: float

    def trace(self, offset: float, window: Window) -> Floats:
        (dx, dy), (window_center, window_radius) = (
            self.line.direction,
            compute_bounding_circle(window),
        )
        center_position = (window_center - self.line.point) @ (dx, dy)
        positions = np.clip(
            (self.start, self.end), center_position - window_radius, center_position + window_radius
        )
        return np.asarray(
            self.line.point + np.outer(positions, (dx, dy)) + offset * np.array([-dy, dx])
        )
