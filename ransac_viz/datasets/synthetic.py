"""Generators of synthetic data sets.

Each has a fixed seed, so the `seed` option changes RANSAC's samples and not the points. The seeds
are chosen so that the default run has poor trials before better ones.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.random import Generator

from ransac_viz.core.arrays import Floats
from ransac_viz.core.data import Dataset
from ransac_viz.core.space import GraphSpace, Space

PointDistribution = Callable[[Generator, int], Floats]  # samples a given number of points
Coordinates = tuple[float, ...]


@dataclass(frozen=True)
class DataGenerator:
    """The parameters of a synthetic data set. Calling it returns a Dataset."""

    inlier_distribution: PointDistribution  # before noise is added
    outlier_distribution: PointDistribution
    seed: int
    points: int = 100  # count
    outliers: float = 0.5  # fraction
    noise: float = 0.4  # standard deviation
    noisy_columns: int = 1  # counted from the last
    columns: tuple[str, ...] = ("x", "y")
    space: Space = field(default_factory=GraphSpace)
    shuffle_seed: int | None = None  # without it, the inliers come first

    def __call__(self, **overrides: Any) -> Dataset:
        generator = replace(self, **overrides)
        rng = np.random.default_rng(generator.seed)
        outlier_count = round(generator.points * generator.outliers)
        inliers = self.inlier_distribution(rng, generator.points - outlier_count)
        noisy = inliers[:, -self.noisy_columns :]
        noisy += rng.normal(0, generator.noise, noisy.shape)
        points = np.concatenate([inliers, self.outlier_distribution(rng, outlier_count)])
        if self.shuffle_seed is not None:
            points = np.random.default_rng(self.shuffle_seed).permutation(points)
        return Dataset(points, self.columns, space=self.space)


def make_box(low: Coordinates, high: Coordinates) -> PointDistribution:
    return lambda rng, count: rng.uniform(low, high, (count, len(low)))


def make_mixture(*components: PointDistribution) -> PointDistribution:
    """Return a mixture that takes an equal number of points from each of `components`."""

    def sample_points(rng: Generator, count: int) -> Floats:
        counts = [(count + index) // len(components) for index in range(len(components))]
        return np.concatenate(
            [component(rng, size) for component, size in zip(components, counts, strict=True)]
        )

    return sample_points


def make_graph(function: Callable[..., Floats], input_count: int = 1) -> PointDistribution:
    """Return a distribution on y = `function`(x), with each x uniform from 0 to 10."""

    def sample_points(rng: Generator, count: int) -> Floats:
        x = rng.uniform(0, 10, (count, input_count))
        return np.column_stack([x, function(*x.T)])

    return sample_points


def make_segment(start: Coordinates, end: Coordinates) -> PointDistribution:
    return lambda rng, count: start + rng.uniform(0, 1, (count, 1)) * np.subtract(end, start)


def make_circle(center: Coordinates, radius: float) -> PointDistribution:
    def sample_points(rng: Generator, count: int) -> Floats:
        angles = rng.uniform(0, 2 * np.pi, count)
        x, y = center
        return np.column_stack([x + radius * np.cos(angles), y + radius * np.sin(angles)])

    return sample_points


def make_ellipse(center: Coordinates, axes: Coordinates, angle: float) -> PointDistribution:
    rotation = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    return lambda rng, count: make_circle((0, 0), 1)(rng, count) * axes @ rotation + center


def _build_polynomial_generator(degree: int, seed: int, outliers: float) -> DataGenerator:
    """Return a generator for a Chebyshev polynomial, whose extrema all lie in the x range."""
    coefficients = [0] * degree + [-4.5]
    curve = make_graph(lambda x: 7 + np.polynomial.chebyshev.chebval((x - 5) / 5, coefficients))
    distribution = make_mixture(make_box((0, 0), (10, 14)), make_box((4, 0), (10, 3)))
    return DataGenerator(curve, distribution, seed, outliers=outliers, noise=0.32)


def _sample_steep_line(rng: Generator, count: int) -> Floats:
    return rng.normal(0, 1, (count, 1)) * (1, 82)


# Most generators also concentrate outliers in one corner, which biases least squares.
BACKGROUND = make_box((0, 0), (18, 12))

LINE = DataGenerator(
    make_graph(lambda x: x + 2),
    make_mixture(make_box((0, 0), (10, 14)), make_box((6, 0), (10, 4.5))),
    seed=14417,
)
# At the default seed, a run's first good pair wins with exactly half of the points, so 1 pair in 4
# is good. About as many of its pairs are, no line is steep, and the refit is large enough to see.
DEFAULT_LINE = replace(LINE, seed=19409, shuffle_seed=959366)
GALLERY = DataGenerator(
    _sample_steep_line,
    lambda rng, count: rng.normal((3, -3), (0.5, 10), (count, 2)),
    seed=0,
    points=1000,
    outliers=0.05,
    noise=10,
)
WALL = DataGenerator(
    make_segment((5, 0), (5, 12)),
    make_mixture(BACKGROUND, make_box((11, 1), (18, 6))),
    seed=15,
    noise=0.28,
    noisy_columns=2,
)
PARABOLA = _build_polynomial_generator(2, seed=200, outliers=0.4)
CUBIC = _build_polynomial_generator(3, seed=187, outliers=0.35)
QUARTIC = _build_polynomial_generator(4, seed=146, outliers=0.3)
QUINTIC = _build_polynomial_generator(5, seed=285, outliers=0.3)
CIRCLE = DataGenerator(
    make_circle((6, 6), 4.5),
    make_mixture(BACKGROUND, make_box((13, 1), (18, 7))),
    seed=92,
    outliers=0.45,
    noise=0.2,
    noisy_columns=2,
)
ELLIPSE = DataGenerator(
    make_ellipse((7.5, 6.2), (6, 3.2), 0.5),
    make_mixture(BACKGROUND, make_box((13, 0), (18, 5))),
    seed=64,
    outliers=0.3,
    noise=0.16,
    noisy_columns=2,
)
PLANE = DataGenerator(
    make_graph(lambda a, b: 0.7 * a + 0.2 * b + 3, 2),
    make_mixture(make_box((0, 0, 0), (10, 10, 15)), make_box((6, 0, 0), (10, 10, 3))),
    seed=1405,
    points=120,
    outliers=0.4,
    noise=0.32,
    columns=("x1", "x2", "y"),
)
FACTORS = DataGenerator(
    make_graph(lambda a, b, c: 2 * a - b + 0.5 * c + 12, 3),
    make_mixture(make_box((0, 0, 0, 0), (10, 10, 10, 38)), make_box((6, 0, 0, 0), (10, 4, 10, 10))),
    seed=927,
    points=120,
    outliers=0.3,
    noise=0.8,
    columns=("x1", "x2", "x3", "y"),
)
CROSSING = DataGenerator(
    make_mixture(
        make_segment((0, 1), (18, 10)),
        make_segment((2, 12), (14, 0)),
        make_segment((12, 12), (15, 0)),
    ),
    BACKGROUND,
    seed=0,
    points=170,
    outliers=0.25,
    noise=0.14,
    noisy_columns=2,
)
COINS = DataGenerator(
    make_mixture(make_circle((4.5, 7), 3.6), make_circle((13.5, 8), 3), make_circle((10, 3), 2.3)),
    BACKGROUND,
    seed=0,
    points=180,
    outliers=0.2,
    noise=0.1,
    noisy_columns=2,
)
