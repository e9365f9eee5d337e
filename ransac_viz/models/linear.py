"""Multiple linear regression: y as a linear function of several x columns."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ransac_viz.core.arrays import Floats
from ransac_viz.core.capabilities import Notation
from ransac_viz.core.model import DegenerateError
from ransac_viz.models.algebra import center_points, compute_rounding_error, solve_least_squares
from ransac_viz.models.line import Line

MIN_LU_COLUMNS = 16  # with fewer x columns, the SVD is about as fast
MAX_LU_CONDITION = 1e8


@dataclass(frozen=True, slots=True)
class Linear:
    coefficients: tuple[float, ...]  # one for each x column
    point: tuple[float, ...]  # a point on the model, with y last

    name = "linear"
    min_samples = 2  # with one x column
    n_columns = None  # any number

    @classmethod
    def specialize_for_columns(cls, n_columns: int) -> tuple[type, int]:
        """Return the model class and the minimal sample size for `n_columns` coordinates."""
        return Line if n_columns == 2 else cls, n_columns

    @classmethod
    def fit(cls, points: Floats) -> Self:
        center, offsets, spread = center_points(points)
        scales = spread[:-1]
        if not scales.all():
            raise DegenerateError("dependent")
        tolerance = compute_rounding_error(center[:-1], scales)
        design, target = offsets[:, :-1] / scales, offsets[:, -1]
        weights = None
        if len(points) - 1 == len(scales) >= MIN_LU_COLUMNS:
            weights = _solve_minimal_sample(design, target, tolerance)
        if weights is None:
            weights = solve_least_squares(design, target, tolerance, "dependent")
        return cls(tuple((weights / scales).tolist()), tuple(center.tolist()))

    @property
    @np.errstate(over="ignore", invalid="ignore")
    def intercept(self) -> float:
        return self.point[-1] - float(np.dot(self.coefficients, self.point[:-1]))

    @property
    def anchor(self) -> tuple[float, ...]:
        return self.point

    def predict(self, x: Floats) -> Floats:
        # Unlike a matrix product, this rounds each row independently of the other rows.
        predicted = np.full(len(x), self.point[-1])
        columns = x.reshape(len(x), len(self.coefficients)).T
        for column, coefficient, center in zip(
            columns, self.coefficients, self.point, strict=False
        ):
            predicted += (column - center) * coefficient
        return predicted

    def residuals(self, points: Floats) -> Floats:
        return points[:, -1] - self.predict(points[:, :-1])

    def to_dict(self) -> dict[str, object]:
        return {"coefficients": self.coefficients, "intercept": self.intercept}

    def write_equation(self, notation: Notation) -> str:
        return notation.weighted_sum(self.coefficients, self.intercept)


def _solve_minimal_sample(design: Floats, target: Floats, tolerance: float) -> Floats | None:
    """Solve a centered minimal sample by LU. Return None if it may be rank-deficient."""
    # Centered rows sum to zero, so the last equation is redundant and the rest are square.
    right_hand_sides = np.column_stack([target[:-1], np.eye(len(design) - 1)])
    try:
        solutions = np.linalg.solve(design[:-1], right_hand_sides)
    except np.linalg.LinAlgError:
        return None
    weights, inverse = solutions[:, 0], solutions[:, 1:]
    condition_bound = np.linalg.norm(design) * np.linalg.norm(inverse)
    return np.asarray(weights) if condition_bound < min(MAX_LU_CONDITION, 0.1 / tolerance) else None
