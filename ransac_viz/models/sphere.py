"""A sphere, with radial residuals."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ransac_viz.core.arrays import Floats
from ransac_viz.core.capabilities import Notation
from ransac_viz.models.algebra import fit_center_and_radius, interpolate

CIRCLE_ANGLES = np.linspace(0, 2 * np.pi, 73)
LATITUDES = np.radians([-60, -30, 0, 30, 60])
LONGITUDES = np.radians([0, 45, 90, 135])


@dataclass(frozen=True, slots=True)
class Sphere:
    center: tuple[float, float, float]
    radius: float

    name = "sphere"
    min_samples = 4
    n_columns = 3

    @classmethod
    def fit(cls, points: Floats) -> Self:
        center, radius = fit_center_and_radius(points, "one_plane")
        return cls(tuple(center.tolist()), radius)

    @property
    def anchor(self) -> tuple[float, float, float]:
        return self.center

    def residuals(self, points: Floats) -> Floats:
        """Return signed distances, which are negative inside the sphere."""
        dx, dy, dz = (points[:, axis] - self.center[axis] for axis in range(3))
        distances: Floats = np.sqrt(dx * dx + dy * dy + dz * dz)
        return distances - self.radius

    def nearest_points(self, points: Floats) -> Floats:
        radials = points - self.center
        lengths = np.linalg.norm(radials, axis=1, keepdims=True)
        return np.asarray(self.center + self.radius * radials / np.where(lengths > 0, lengths, 1))

    def towards(self, other: "Sphere", fraction: float) -> "Sphere":
        x, y, z = (
            interpolate(*pair, fraction) for pair in zip(self.center, other.center, strict=True)
        )
        return Sphere((x, y, z), interpolate(self.radius, other.radius, fraction))

    def to_dict(self) -> dict[str, object]:
        return {"center": self.center, "radius": self.radius}

    def write_equation(self, notation: Notation) -> str:
        x, y, z = self.center
        return notation.sentence("sphere", x=x, y=y, z=z, r=self.radius)

    def wireframe(self, right: Floats, up: Floats) -> Floats:
        """Return the silhouette for camera axes `right` and `up`, then parallels and meridians."""
        cos, sin, forward = (
            np.cos(CIRCLE_ANGLES)[:, None],
            np.sin(CIRCLE_ANGLES)[:, None],
            np.cross(up, right),
        )
        pole = up * np.cos(0.35) - forward * np.sin(0.35)  # tilted towards the camera
        equator_axis = np.cross(pole, right)
        circles = [
            cos * right + sin * up,
            *(
                np.cos(angle) * (cos * right + sin * equator_axis) + np.sin(angle) * pole
                for angle in LATITUDES
            ),
            *(
                cos * (np.cos(angle) * right + np.sin(angle) * equator_axis) + sin * pole
                for angle in LONGITUDES
            ),
        ]
        return np.asarray(self.center + self.radius * np.array(circles))
