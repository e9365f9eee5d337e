"""Planar transforms from image A to image B, and their degenerate-sample checks."""

from dataclasses import dataclass
from itertools import combinations
from typing import Any, ClassVar, Self

import numpy as np

from ransac_viz.core.arrays import Floats
from ransac_viz.core.capabilities import Notation
from ransac_viz.core.model import DegenerateError
from ransac_viz.models.estimators import (
    MatchPoints,
    compute_min_spread,
    estimate_homography,
    estimate_similarity,
)


@dataclass(frozen=True, eq=False)
class Transform:
    matrix: Floats  # 3x3; maps homogeneous points of A to B

    min_samples: ClassVar[int]
    n_columns = 4
    residual_dims = 2

    @classmethod
    def fit(cls, matches: Floats) -> Self:
        if len(matches) == cls.min_samples:
            _check_sample(matches)
        elif cls.min_samples > 1:
            MatchPoints(matches).check_spread(needs_area=cls.min_samples > 2)
        model = cls(cls.estimate_parameters(matches))
        # H and -H define the same mapping. Select the sign that gives the matches positive depth.
        return model if model.compute_depths(matches[:, :2]).sum() > 0 else cls(-model.matrix)

    @classmethod
    def estimate_parameters(cls, matches: Floats) -> Floats:
        return estimate_homography(MatchPoints(matches))

    def __repr__(self) -> str:
        rows = (", ".join(f"{value:.4g}" for value in row) for row in self.matrix)
        return f"{type(self).__name__}([[{'], ['.join(rows)}]])"

    def compute_depths(self, points: Floats) -> Floats:
        """Return the homogeneous coordinate w of each mapped point: negative past the horizon."""
        return np.asarray(points @ self.matrix[2, :2] + self.matrix[2, 2])

    @np.errstate(divide="ignore", invalid="ignore")
    def apply(self, points: Floats) -> Floats:
        """Map `points` of image A to image B."""
        mapped = points @ self.matrix[:, :2].T + self.matrix[:, 2]
        return np.asarray(mapped[:, :2] / mapped[:, 2:])

    @np.errstate(divide="ignore", invalid="ignore")
    def residuals(self, points: Floats) -> Floats:
        x, y, depths = self.matrix[:, :2] @ points.T[:2] + self.matrix[:, 2:]
        distances = np.sqrt((x / depths - points[:, 2]) ** 2 + (y / depths - points[:, 3]) ** 2)
        return np.asarray(np.where(depths > 0, distances, np.inf))

    def to_dict(self) -> dict[str, Any]:
        return {"matrix": self.matrix.tolist()}

    def towards(self, other: "Transform", fraction: float) -> "Transform":
        start, end = (
            transform.matrix / np.linalg.norm(transform.matrix[2]) for transform in (self, other)
        )
        return Transform((1 - fraction) * start + fraction * end)

    def write_equation(self, notation: Notation) -> str:
        return notation.matrix(self.matrix)


class Translation(Transform):
    name = "translation"
    min_samples = 1

    @classmethod
    def estimate_parameters(cls, matches: Floats) -> Floats:
        """Return the mean displacement."""
        dx, dy = (matches[:, 2:] - matches[:, :2]).mean(axis=0)
        return np.array([[1, 0, dx], [0, 1, dy], [0, 0, 1]])


class Similarity(Transform):
    name = "similarity"
    min_samples = 2

    @classmethod
    def estimate_parameters(cls, matches: Floats) -> Floats:
        return estimate_similarity(matches)


class Affine(Transform):
    name = "affine"
    min_samples = 3

    @classmethod
    def estimate_parameters(cls, matches: Floats) -> Floats:
        return estimate_homography(MatchPoints(matches), is_affine=True)


class Homography(Transform):
    name = "homography"
    min_samples = 4


def _check_sample(sample: Floats) -> None:
    """Raise DegenerateError for a degenerate minimal sample, before the costlier estimation."""
    points_a, points_b = (sample[:, ::2] + 1j * sample[:, 1::2]).T.tolist()
    min_spread = compute_min_spread(sample)
    if any(
        abs(p - q) < min_spread
        for points in (points_a, points_b)
        for p, q in combinations(points, 2)
    ):
        raise DegenerateError("same_point")
    heights_a, heights_b = _compute_signed_heights(points_a), _compute_signed_heights(points_b)
    if any(abs(height) < min_spread for height in heights_a + heights_b):
        raise DegenerateError("collinear")
    if any(a * b < 0 for a, b in zip(heights_a, heights_b, strict=True)):
        raise DegenerateError("folded")  # a triangle's orientation is reversed


def _compute_signed_heights(points: list[complex]) -> list[float]:
    """Return each triangle's height over its longest side, signed by its orientation."""
    return [
        ((q - p).conjugate() * (r - p)).imag / max(abs(q - p), abs(r - p), abs(r - q))
        for p, q, r in combinations(points, 3)
    ]
