"""The fundamental matrix, which maps a point in image A to an epipolar line in image B."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ransac_viz.core.arrays import Floats
from ransac_viz.core.capabilities import Notation
from ransac_viz.models.estimators import MatchPoints, estimate_fundamental


@dataclass(frozen=True, eq=False)
class Fundamental:
    matrix: Floats  # F, with unit norm: b' F a = 0 for homogeneous points a in A and b in B

    name = "fundamental"
    message_scope = "epipolar"  # in the message catalogs
    min_samples = 8
    n_columns = 4
    threshold_fraction = 1 / 3  # of a transform's threshold, which must also tolerate parallax

    @classmethod
    def fit(cls, matches: Floats) -> Self:
        """Fit `matches` by the normalized eight-point algorithm."""
        match_points = MatchPoints(matches)
        match_points.check_spread(needs_area=True)
        matrix = estimate_fundamental(match_points)
        return cls(matrix / math.hypot(*matrix.ravel().tolist()))

    def __repr__(self) -> str:
        rows = (", ".join(f"{value:.4g}" for value in row) for row in self.matrix)
        return f"Fundamental([[{'], ['.join(rows)}]])"

    def compute_lines_in_b(self, points_a: Floats) -> Floats:
        """Return (p, q, r) of the line p x + q y + r = 0 in image B, for each of `points_a`."""
        return np.asarray(self.matrix[:, :2] @ points_a.T + self.matrix[:, 2:]).T

    @np.errstate(divide="ignore", invalid="ignore")
    def residuals(self, points: Floats) -> Floats:
        """Return the Sampson distance: the first-order geometric error over both images."""
        a, b = points.T[:2], points.T[2:]
        lines_b, lines_a = self.matrix[:, :2].dot(a), self.matrix.T[:2, :2].dot(b)
        lines_b += self.matrix[:, 2:]  # in place, because this runs on every trial
        lines_a += self.matrix.T[:2, 2:]
        error = np.einsum("ij,ij->j", lines_b[:2], b) + lines_b[2]  # b' F a
        squared_gradient = np.einsum("ij,ij->j", lines_a, lines_a)
        squared_gradient += np.einsum("ij,ij->j", lines_b[:2], lines_b[:2])
        return np.asarray(np.abs(error) / np.sqrt(squared_gradient))

    def to_dict(self) -> dict[str, Any]:
        return {"matrix": self.matrix.tolist()}

    def towards(self, other: "Fundamental", fraction: float) -> "Fundamental":
        # F and -F define the same lines.
        sign = np.copysign(1, np.vdot(self.matrix, other.matrix))
        return Fundamental((1 - fraction) * self.matrix + fraction * sign * other.matrix)

    def write_equation(self, notation: Notation) -> str:
        return notation.matrix(self.matrix)


@np.errstate(divide="ignore", invalid="ignore")
def compute_line_segments(lines: Floats, points: Floats, half_length: float) -> Floats:
    """Return the endpoints of a segment of each line, centered on the projection of its point."""
    directions = lines[:, [1, 0]] * [1, -1] / np.hypot(lines[:, :1], lines[:, 1:2])
    return np.asarray(
        project_onto_lines(lines, points)[:, None] + half_length * directions[:, None] * [[-1], [1]]
    )


def _evaluate_lines(lines: Floats, points: Floats) -> Floats:
    return np.asarray(lines[:, 0] * points[:, 0] + lines[:, 1] * points[:, 1] + lines[:, 2])


@np.errstate(divide="ignore", invalid="ignore")
def project_onto_lines(lines: Floats, points: Floats) -> Floats:
    normals = lines[:, :2]
    steps: Floats = _evaluate_lines(lines, points) / np.square(normals).sum(axis=1)
    return points - normals * steps[:, None]
