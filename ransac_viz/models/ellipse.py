"""An ellipse, with geometric (nearest-point) residuals."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from ransac_viz.core.arrays import Floats, Window
from ransac_viz.core.capabilities import Notation
from ransac_viz.core.model import DegenerateError
from ransac_viz.models.algebra import (
    Pair,
    center_points,
    compute_rounding_error,
    interpolate,
    interpolate_pairs,
)

MAX_AXIS_RATIO = 1e4  # beyond this, the conic is numerically a parabola or two parallel lines
NEWTON_STEPS = 6  # of a projection, which is then within a millionth of its length


@dataclass(frozen=True, slots=True)
class Ellipse:
    center: Pair
    axes: Pair  # semi-major, then semi-minor
    angle: float  # of the major axis from the x axis, in radians in [0, pi)

    name = "ellipse"
    min_samples = 5

    @classmethod
    def fit(cls, points: Floats) -> Self:
        origin, offsets, spread = center_points(points)
        if not (scale := spread.max()):
            raise DegenerateError("same_point")
        a, b, c, d, e, f = _fit_conic(
            offsets / scale, max(compute_rounding_error(origin, scale), 1e-12)
        )
        # The quadratic form's smaller eigenvalue belongs to the major axis.
        determinant, larger = a * c - b * b / 4, (a + c + math.hypot(a - c, b)) / 2
        if not determinant > (larger / MAX_AXIS_RATIO) ** 2:
            raise DegenerateError("not_ellipse")
        eigenvalues = np.array([determinant / larger, larger])
        center = np.array([b * e - 2 * c * d, b * d - 2 * a * e]) / (4 * determinant)
        level = -center @ (d, e) / 2 - f
        if not level > 0:
            raise DegenerateError("not_ellipse")
        (x, y), (semi_major, semi_minor) = (
            origin + scale * center,
            scale * np.sqrt(level / eigenvalues),
        )
        angle = (math.atan2(b, a - c) + math.pi) / 2 % math.pi
        return cls((float(x), float(y)), (float(semi_major), float(semi_minor)), angle)

    @property
    def anchor(self) -> Pair:
        return self.center

    def residuals(self, points: Floats) -> Floats:
        """Return signed distances, which are negative inside the ellipse."""
        local, nearest = self._project_in_local_frame(points)
        is_inside = np.square(local) @ (1, (self.axes[0] / self.axes[1]) ** 2) < 1
        distances: Floats = self.axes[0] * np.hypot(*(local - nearest).T)
        return np.where(is_inside, -distances, distances)

    def nearest_points(self, points: Floats) -> Floats:
        return np.asarray(
            self._project_in_local_frame(points)[1] @ self._get_rotation().T * self.axes[0]
            + self.center
        )

    def trace(self, offset: float, window: Window) -> Floats:
        """Sample the part near `window` densely too, so that a very large ellipse is smooth."""
        (a, b), ratio = self.axes, self.axes[1] / self.axes[0]
        grid = np.stack(np.meshgrid(*(np.linspace(*limits, 8) for limits in window)), axis=-1)
        x, y = self._project_in_local_frame(grid.reshape(-1, 2))[1].T
        angles = np.sort([*np.linspace(-np.pi, np.pi, 241), *np.arctan2(y / ratio, x)])
        units = np.column_stack([np.cos(angles), np.sin(angles)])
        normals = units * (ratio, 1)
        # Inward, a normal ends on the major axis, beyond which the other side is nearer.
        lengths = np.maximum(offset / np.hypot(*normals.T), -b)
        local = units * (a, b) + lengths[:, None] * normals
        return np.asarray(local @ self._get_rotation().T + self.center)

    def towards(self, other: "Ellipse", fraction: float) -> "Ellipse":
        angle_difference = math.remainder(other.angle - self.angle, math.pi)  # in [-pi/2, pi/2]
        center = interpolate_pairs(self.center, other.center, fraction)
        axes = interpolate_pairs(self.axes, other.axes, fraction)
        return Ellipse(
            center, axes, interpolate(self.angle, self.angle + angle_difference, fraction)
        )

    def to_dict(self) -> dict[str, object]:
        return {"center": self.center, "axes": self.axes, "angle": self.angle}

    def write_equation(self, notation: Notation) -> str:
        (x, y), (a, b), degrees = self.center, self.axes, f"{math.degrees(self.angle):.1f}"
        return notation.sentence("ellipse", x=x, y=y, a=a, b=b, degrees=degrees)

    def _get_rotation(self) -> Floats:
        cos, sin = math.cos(self.angle), math.sin(self.angle)
        return np.array([[cos, -sin], [sin, cos]])

    def _project_in_local_frame(self, points: Floats) -> tuple[Floats, Floats]:
        """Return `points` and their projections, in a frame whose semi-major axis is (1, 0)."""
        local = (points - self.center) / self.axes[0] @ self._get_rotation()
        nearest = _project_in_first_quadrant(np.abs(local), self.axes[1] / self.axes[0])
        return local, np.copysign(nearest, local)


def _fit_conic(points: Floats, tolerance: float) -> Floats:
    """Return a to f of ax² + bxy + cy² + dx + ey + f = 0, with a + c > 0.

    Five points determine one conic, which need not be an ellipse. For more points, return the
    ellipse of least algebraic error, by Halíř and Flusser's form of Fitzgibbon's method.
    """
    x, y = points.T
    terms = np.array([x * x, x * y, y * y, x, y, np.ones(len(x))]).T
    squares, linear = terms[:, :3], terms[:, 3:]
    to_linear, _, rank, _ = np.linalg.lstsq(linear, -squares, rcond=tolerance)
    if rank < 3:
        raise DegenerateError("collinear")
    _, singular_values, eigenvectors = np.linalg.svd(
        squares + linear @ to_linear, full_matrices=False
    )
    if singular_values[1] <= 100 * tolerance:  # the null space has two dimensions
        raise DegenerateError("many_conics")
    quadratic = eigenvectors[2]
    if singular_values[2] > 100 * tolerance:
        # In this basis the error is the Euclidean norm, so the best conic maximizes 4ac - b².
        basis = eigenvectors.T / singular_values
        discriminant = np.array([[0, 0, 2], [0, -1, 0], [2, 0, 0]])
        quadratic = basis @ np.linalg.eigh(basis.T @ discriminant @ basis)[1][:, -1]
    conic = np.concatenate([quadratic, to_linear @ quadratic])
    return conic if conic[0] + conic[2] > 0 else -conic


@np.errstate(invalid="ignore")
def _project_in_first_quadrant(points: Floats, b: float) -> Floats:
    """Project `points` onto the ellipse (cos t, b sin t).

    With a Lagrange multiplier s, cos t = x / (s + c) and sin t = b y / s, where c = 1 - b².
    Newton's method solves 1 / hypot(cos t, sin t) = 1, and converges from any lower bound on s.
    """
    # A point on an axis could give 0 / 0.
    x, by, c = np.maximum(points[:, 0], 1e-12), np.maximum(b * points[:, 1], 1e-30), 1 - b * b
    # Neither cos t nor sin t exceeds 1. Near a sharp tip, s²(s + c - x) >= c (b y)² / 2 is tighter.
    tip_bound = math.cbrt(c / 4) * np.cbrt(by) ** 2
    tip_bound *= np.sqrt(tip_bound / np.maximum(tip_bound, c - x))
    s = np.fmax(np.maximum(by, x - c), tip_bound)
    for _ in range(NEWTON_STEPS):
        shifted = s + c
        cos_squared, sin_squared = np.square(x / shifted), np.square(by / s)
        total = cos_squared + sin_squared
        s += total * (np.sqrt(total) - 1) / (cos_squared / shifted + sin_squared / s)
    cos, sin = x / (s + c), by / s
    length = np.sqrt(cos * cos + sin * sin)
    return np.column_stack([cos / length, b * sin / length])
