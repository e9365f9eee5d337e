"""An infinite circular cylinder, with radial residuals.

Seen along its axis it is a circle, so each fit finds a direction, and then fits that circle.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from ransac_viz.core.arrays import Floats
from ransac_viz.core.capabilities import Notation
from ransac_viz.core.model import DegenerateError
from ransac_viz.models.algebra import (
    Triple,
    complete_basis,
    fit_center_and_radius,
    interpolate,
    standardize_points,
)
from ransac_viz.models.line3d import Line3D

MIN_NORMAL_SINE = math.sin(math.radians(3))  # two normals that differ less determine no axis
MAX_STEPS, MIN_IMPROVEMENT = 30, 1e-6  # of Gauss-Newton; the latter relative to the error
MAX_RADIUS = 1e3  # relative to the points' extent; a larger cylinder is a plane

# 200 directions, spread evenly over a hemisphere by the golden angle.
_HEIGHTS, _AZIMUTHS = np.linspace(0, 1, 200), np.pi * (3 - math.sqrt(5)) * np.arange(200)
SEARCH_DIRECTIONS = np.column_stack(
    [*np.sqrt(1 - _HEIGHTS**2) * (np.cos(_AZIMUTHS), np.sin(_AZIMUTHS)), _HEIGHTS]
)


@dataclass(frozen=True, slots=True)
class Cylinder:
    point: Triple  # on the axis, level with the fitted points
    direction: Triple  # of the axis: a unit vector, whose largest component is positive
    radius: float

    name = "cylinder"
    min_samples = 2
    n_columns = 3
    parameter_count = 5

    @classmethod
    def fit(cls, points: Floats) -> Self:
        """Minimize the squared residuals. Use `fit_with_normals` for a few points."""
        if len(points) < cls.parameter_count:
            raise DegenerateError("no_fit")
        center, offsets, scale = standardize_points(points)
        point, direction, radius = _refine_axis(offsets, *_search_axis(offsets))
        if not radius <= MAX_RADIUS:
            raise DegenerateError("one_plane")
        axis = Line3D.from_vectors(center + scale * point, direction)
        return cls(axis.point, axis.direction, scale * radius)

    @classmethod
    def fit_with_normals(cls, points: Floats, normals: Floats) -> Self:
        """Take the axis perpendicular to the unit `normals`, whose signs do not matter."""
        spreads, directions = np.linalg.eigh(normals.T @ normals)
        if not spreads[1] > spreads[2] * (MIN_NORMAL_SINE / 2) ** 2:
            raise DegenerateError("parallel_normals")
        if len(points) > 2:
            return cls.fit_along(points, directions[:, 0])
        # The center is on the chord's bisector, where the chord subtends the normals' angle.
        direction, half_chord = directions[:, 0], (points[1] - points[0]) / 2
        bisector = np.cross(direction, half_chord)
        along, across = normals @ np.cross(bisector, direction), normals @ bisector
        first, second = np.arctan2(along * np.copysign(1, across), np.abs(across))
        half_angle = (first - second) / 2
        if not abs(half_angle) * MAX_RADIUS > 1:
            raise DegenerateError("parallel_normals" if bisector.any() else "same_point")
        center = points[0] + half_chord + bisector / math.tan(half_angle)
        axis = Line3D.from_vectors(center, direction)
        return cls(axis.point, axis.direction, math.hypot(*bisector) / abs(math.sin(half_angle)))

    @classmethod
    def fit_along(cls, points: Floats, direction: Floats) -> Self:
        center, offsets, scale = standardize_points(points)
        basis = complete_basis(direction)
        circle_center, radius = fit_center_and_radius(offsets @ basis.T, "one_plane")
        axis = Line3D.from_vectors(center + scale * circle_center @ basis, direction)
        return cls(axis.point, axis.direction, scale * radius)

    @property
    def axis(self) -> Line3D:
        return Line3D(self.point, self.direction)

    @property
    def anchor(self) -> Triple:
        return self.point

    def residuals(self, points: Floats) -> Floats:
        """Return signed distances, which are negative inside the cylinder."""
        return self.axis.residuals(points) - self.radius

    def nearest_points(self, points: Floats) -> Floats:
        feet = self.axis.nearest_points(points)
        lengths = np.linalg.norm(points - feet, axis=1, keepdims=True)
        return np.asarray(feet + self.radius * (points - feet) / np.where(lengths > 0, lengths, 1))

    def towards(self, other: "Cylinder", fraction: float) -> "Cylinder":
        axis = self.axis.towards(other.axis, fraction)
        radius = interpolate(self.radius, other.radius, fraction)
        return Cylinder(axis.point, axis.direction, radius)

    def to_dict(self) -> dict[str, object]:
        return {**self.axis.to_dict(), "radius": self.radius}

    def write_equation(self, notation: Notation) -> str:
        return notation.sentence("cylinder", r=self.radius, axis=self.axis.write_equation(notation))


def _search_axis(offsets: Floats) -> tuple[Floats, Floats]:
    """Return the center and the direction along which the centered `offsets` look most circular.

    On a circle with center c, |p|² - 2 c · p is constant. Its variance in any projection follows
    from the covariance of the coordinates and their products, so the points are read only once.
    """
    products = (offsets[:, :, None] * offsets[:, None]).reshape(-1, 9)
    mean_products = products.mean(axis=0)
    terms = np.hstack([offsets, products - mean_products])
    covariance = terms.T @ terms / len(terms)
    variances, principal_axes = np.linalg.eigh(covariance[:3, :3])
    if not variances[1] > 1e-14 * variances[2]:
        raise DegenerateError("one_plane")
    # A long, thin pipe looks like a circle only from very near a principal axis.
    directions = np.vstack([principal_axes.T, SEARCH_DIRECTIONS])
    bases = complete_basis(directions)
    projections = (bases.mT @ bases).reshape(-1, 9)  # the weights of the products in |p|²
    targets = np.matvec(bases, projections @ covariance[3:, :3])
    scatters = bases @ covariance[:3, :3] @ bases.mT + 1e-14 * np.eye(2)
    centers = np.linalg.solve(scatters, targets[..., None])[..., 0] / 2
    errors = np.vecdot(projections @ covariance[3:, 3:], projections)
    errors -= 2 * np.vecdot(centers, targets)
    # Near the circle, the error is 2 r × the residual.
    squared_radii = projections @ mean_products + np.vecdot(centers, centers)
    best = (errors / (squared_radii + 1e-24)).argmin()
    return centers[best] @ bases[best], directions[best]


def _refine_axis(offsets: Floats, point: Floats, direction: Floats) -> tuple[Floats, Floats, float]:
    """Minimize the variance of the distances from the axis by Gauss-Newton.

    Return the axis's point nearest to the origin, its direction, and the mean distance.
    """
    best, step = np.array([point, direction]), np.zeros((2, 3))
    best_error = radius = math.inf
    for _ in range(MAX_STEPS):
        axis = best + step
        axis[1] /= math.hypot(*axis[1])
        frame = np.vstack([complete_basis(axis[1]), axis[1]])
        u, v, heights = frame @ (offsets - axis[0]).T
        distances = np.maximum(np.sqrt(u * u + v * v), 1e-12)
        mean_distance = float(distances.sum()) / len(distances)
        residuals = distances - mean_distance
        error = float(residuals @ residuals) / len(distances)
        if not error < best_error * (1 + MIN_IMPROVEMENT):
            step /= 4  # it overshot
            continue
        best, radius = axis, mean_distance
        if error >= best_error * (1 - MIN_IMPROVEMENT) or error < 1e-28:
            break
        best_error = error
        # How fast each distance shrinks as the axis shifts, and as it tilts.
        slopes = np.array([u, v, u * heights, v * heights]) / distances
        slopes -= slopes.sum(axis=1, keepdims=True) / len(distances)
        step = np.linalg.lstsq(slopes @ slopes.T, slopes @ residuals)[0].reshape(2, 2) @ frame[:2]
    point, direction = best
    return point - (point @ direction) * direction, direction, radius
