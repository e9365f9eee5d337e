"""A 3-D plane of any orientation, with perpendicular residuals."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from ransac_viz.core.arrays import Floats
from ransac_viz.core.capabilities import Notation
from ransac_viz.core.model import DegenerateError
from ransac_viz.models.algebra import RELATIVE_TOLERANCE, center_points, compute_rounding_error
from ransac_viz.models.plane_counter import PlaneInlierCounter

type Triple = tuple[float, float, float]


@dataclass(frozen=True, slots=True)
class Plane:
    normal: Triple  # a unit vector
    point: Triple  # on the plane, near the fitted points

    name = "plane"
    min_samples = 3
    n_columns = 3
    build_inlier_counter = PlaneInlierCounter

    @classmethod
    def fit(cls, points: Floats) -> Self:
        normal, point = (
            _fit_three_points(points) if len(points) == 3 else _fit_total_least_squares(points)
        )
        return cls._from_normal(normal, point)

    @classmethod
    def fit_along(cls, points: Floats, direction: Floats) -> Self:
        """Fit the plane whose normal is `direction`."""
        return cls._from_normal(tuple(direction.tolist()), tuple(center_points(points)[0].tolist()))

    @classmethod
    def _from_normal(cls, normal: Triple, point: Triple) -> Self:
        """Normalize `normal`, and select its sign."""
        x, y, z = normal
        length = math.copysign(math.hypot(x, y, z), normal[_select_dependent_axis(normal)])
        return cls((x / length, y / length, z / length), point)

    @property
    def direction(self) -> Triple:
        return self.normal

    @property
    def offset(self) -> float:
        """normal · p, for every point p of the plane."""
        (a, b, c), (x, y, z) = self.normal, self.point
        return a * x + b * y + c * z

    def residuals(self, points: Floats) -> Floats:
        """Return signed distances, which are positive in the direction of `normal`."""
        distances: Floats = points @ np.array(self.normal)
        distances -= self.offset
        return distances

    def nearest_points(self, points: Floats) -> Floats:
        return np.asarray(points - np.outer(self.residuals(points), self.normal))

    def towards(self, other: "Plane", fraction: float) -> "Plane":
        aligned = math.copysign(1, np.dot(self.normal, other.normal)) * np.array(other.normal)
        normal = (1 - fraction) * np.array(self.normal) + fraction * aligned
        point = (1 - fraction) * np.array(self.point) + fraction * np.array(other.point)
        return Plane(tuple((normal / np.linalg.norm(normal)).tolist()), tuple(point.tolist()))

    def to_dict(self) -> dict[str, object]:
        return {"normal": self.normal, "offset": self.offset}

    def write_equation(self, notation: Notation) -> str:
        """Solve the equation for z, or for x or y if the plane is nearly vertical."""
        axis = _select_dependent_axis(self.normal)
        weights = [
            -component / self.normal[axis] for i, component in enumerate(self.normal) if i != axis
        ]
        return notation.weighted_sum(weights, self.offset / self.normal[axis], subject=axis)


def _fit_three_points(sample: Floats) -> tuple[Triple, Triple]:
    """Return a normal and a point. For three points, Python floats are faster than NumPy."""
    first, second, third = sample.tolist()
    longest = max(math.dist(first, second), math.dist(first, third))
    if not 0 < longest < math.inf:
        raise DegenerateError("no_fit" if longest else "same_point")
    ux, uy, uz = [(end - start) / longest for start, end in zip(first, second, strict=True)]
    vx, vy, vz = [(end - start) / longest for start, end in zip(first, third, strict=True)]
    normal = uy * vz - uz * vy, uz * vx - ux * vz, ux * vy - uy * vx
    if math.hypot(*normal) <= RELATIVE_TOLERANCE * (math.hypot(*first) / longest + 1):
        raise DegenerateError("one_line")
    return normal, tuple(first)


def _fit_total_least_squares(points: Floats) -> tuple[Triple, Triple]:
    """Return the direction of least variance and the centroid."""
    center, offsets, spread = center_points(points)
    if not (scale := spread.max()):
        raise DegenerateError("same_point")
    offsets /= scale
    # For three columns, separate dot products are faster than one matrix product.
    scatter = [[first @ second for second in offsets.T] for first in offsets.T]
    variances, directions = np.linalg.eigh(scatter)
    tolerance = min(compute_rounding_error(center, scale), 1)
    if variances[1] <= variances[2] * max(tolerance**2, 10 * RELATIVE_TOLERANCE):
        raise DegenerateError("one_line")
    return tuple(directions[:, 0].tolist()), tuple(center.tolist())


def _select_dependent_axis(normal: Triple) -> int:
    """Return 2 (z), or for a steep plane the index of the normal's largest component."""
    x, y, z = map(abs, normal)
    if 2 * z >= max(x, y):
        return 2
    return 0 if x > y else 1
