"""y as a polynomial in x, with vertical residuals."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from ransac_viz.core.arrays import Floats
from ransac_viz.core.capabilities import Notation
from ransac_viz.core.model import DegenerateError
from ransac_viz.models.algebra import center_points, compute_rounding_error, solve_least_squares


@dataclass(frozen=True, slots=True)
class Polynomial:
    """Stored in powers of (x - x0) / scale, because powers of raw x are ill-conditioned."""

    weights: tuple[float, ...]
    x0: float
    scale: float

    min_samples: ClassVar[int]  # the degree plus 1

    @classmethod
    def fit(cls, points: Floats) -> Self:
        (x0, y0), offsets, (scale, _) = center_points(points)
        if not scale:
            raise DegenerateError("same_x")
        powers = np.vander(offsets[:, 0] / scale, cls.min_samples, increasing=True)
        weights = solve_least_squares(
            powers, offsets[:, 1], compute_rounding_error(x0, scale), "repeated_x"
        )
        weights[0] += y0
        return cls(tuple(weights.tolist()), float(x0), float(scale))

    @property
    def coefficients(self) -> list[float]:
        """The coefficients of 1, x, x², and so on."""
        return self.compute_coefficients_about(0.0)

    @np.errstate(over="ignore", invalid="ignore")
    def compute_coefficients_about(self, origin: float) -> list[float]:
        """Return the coefficients of 1, (x - origin), (x - origin)², and so on."""
        substitution = [(origin - self.x0) / self.scale, 1 / self.scale]
        result = np.array(self.weights[-1:])
        for weight in self.weights[-2::-1]:
            result = np.convolve(result, substitution)
            result[0] += weight
        return [float(coefficient) for coefficient in result]

    def predict(self, x: Floats) -> Floats:
        return np.asarray(np.polyval(self.weights[::-1], (x - self.x0) / self.scale))

    def residuals(self, points: Floats) -> Floats:
        return points[:, 1] - self.predict(points[:, 0])

    def to_dict(self) -> dict[str, object]:
        return {"coefficients": self.coefficients}

    def write_equation(self, notation: Notation) -> str:
        return notation.polynomial(self.compute_coefficients_about)


class Parabola(Polynomial):
    name = "poly2"
    min_samples = 3


class Cubic(Polynomial):
    name = "poly3"
    min_samples = 4


class Quartic(Polynomial):
    name = "poly4"
    min_samples = 5


class Quintic(Polynomial):
    name = "poly5"
    min_samples = 6
