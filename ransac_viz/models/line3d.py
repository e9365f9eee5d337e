"""A straight line in 3-D, with perpendicular residuals."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from ransac_viz.core.arrays import Floats
from ransac_viz.core.capabilities import Notation
from ransac_viz.models.algebra import (
    RELATIVE_TOLERANCE,
    Triple,
    convert_to_triple,
    standardize_points,
)


@dataclass(frozen=True, slots=True)
class Line3D:
    point: Triple  # on the line, near the fitted points
    direction: Triple  # a unit vector, whose largest component is positive

    name = "line3d"
    min_samples = 2
    n_columns = 3
    residual_dims = 2

    @classmethod
    def fit(cls, points: Floats) -> Self:
        """Fit by total least squares: through the centroid, along the principal axis."""
        if len(points) == 2:  # Python floats are several times faster than NumPy for a pair
            (x, y, z), (other_x, other_y, other_z) = points.tolist()
            u, v, w = other_x - x, other_y - y, other_z - z
            length = math.copysign(math.hypot(u, v, w), max(u, v, w, key=abs))
            if 4 * RELATIVE_TOLERANCE * math.hypot(x, y, z) < abs(length) < math.inf:
                return cls((x + u / 2, y + v / 2, z + w / 2), (u / length, v / length, w / length))
        center, offsets, _ = standardize_points(points)
        return cls.from_vectors(center, np.linalg.eigh(offsets.T @ offsets)[1][:, -1])

    @classmethod
    def fit_along(cls, points: Floats, direction: Floats) -> Self:
        return cls.from_vectors(standardize_points(points)[0], direction)

    @classmethod
    def from_vectors(cls, point: Floats, direction: Floats) -> Self:
        """Normalize the length and the sign of `direction`."""
        length = np.copysign(np.linalg.norm(direction), direction[np.abs(direction).argmax()])
        return cls(convert_to_triple(point), convert_to_triple(direction / length))

    @property
    def anchor(self) -> Triple:
        return self.point

    def residuals(self, points: Floats) -> Floats:
        """Return unsigned distances: the length of `direction` × (p - `point`)."""
        x, y, z = (points[:, axis] - self.point[axis] for axis in range(3))
        a, b, c = self.direction
        distances: Floats = np.sqrt(
            (b * z - c * y) ** 2 + (c * x - a * z) ** 2 + (a * y - b * x) ** 2
        )
        return distances

    def nearest_points(self, points: Floats) -> Floats:
        positions = (points - self.point) @ self.direction
        return np.asarray(self.point + np.outer(positions, self.direction))

    def towards(self, other: "Line3D", fraction: float) -> "Line3D":
        weights = np.array([1 - fraction, fraction])
        signs = 1, np.copysign(1, np.dot(self.direction, other.direction))
        return Line3D.from_vectors(
            weights @ (self.point, other.point), weights * signs @ (self.direction, other.direction)
        )

    def to_dict(self) -> dict[str, object]:
        return {"point": self.point, "direction": self.direction}

    def write_equation(self, notation: Notation) -> str:
        x, y, z = self.point
        dx, dy, dz = (round(component, 3) for component in self.direction)
        return notation.sentence("line3d", x=x, y=y, z=z, dx=dx, dy=dy, dz=dz)
