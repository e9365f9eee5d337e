"""Generators of synthetic point clouds, in meters, with z up."""

import numpy as np
from numpy.random import Generator

from ransac_viz.core.arrays import Floats
from ransac_viz.core.space import CloudSpace
from ransac_viz.datasets.synthetic import (
    Coordinates,
    DataGenerator,
    PointDistribution,
    make_box,
    make_circle,
    make_mixture,
    make_segment,
)
from ransac_viz.models.algebra import complete_basis

XYZ = ("x", "y", "z")


def make_sphere(center: Coordinates, radius: float) -> PointDistribution:
    def sample_points(rng: Generator, count: int) -> Floats:
        directions = rng.normal(size=(count, 3))
        return np.asarray(
            center + radius * directions / np.linalg.norm(directions, axis=1)[:, None]
        )

    return sample_points


def make_frustum(
    base_center: Coordinates, radius: float, height: float, top_radius: float
) -> PointDistribution:
    """Return a distribution on the lateral surface of an upright cylinder or truncated cone."""

    def sample_points(rng: Generator, count: int) -> Floats:
        angles, height_fractions = rng.uniform(0, 2 * np.pi, count), rng.uniform(0, 1, count)
        radii = radius + height_fractions * (top_radius - radius)
        return base_center + np.column_stack(
            [radii * np.cos(angles), radii * np.sin(angles), height_fractions * height]
        )

    return sample_points


def make_tube(start: Coordinates, end: Coordinates, radius: float) -> PointDistribution:
    """Return a distribution on the lateral surface of a cylinder whose axis has these ends."""
    axis = np.subtract(end, start)
    basis = complete_basis(axis / np.linalg.norm(axis))
    return lambda rng, count: (
        make_segment(start, end)(rng, count) + make_circle((0, 0), radius)(rng, count) @ basis
    )


FLOOR = make_box((0, 0, 0), (5, 4, 0))
BACK_WALL, SIDE_WALL = make_box((0, 4, 0), (5, 4, 2.4)), make_box((0, 0, 0), (0, 4, 2.4))
TABLE = make_mixture(
    *[make_box((2.2, 1.6, 0.7), (3.8, 2.5, 0.78))] * 8,
    *(make_frustum((x, y, 0), 0.03, 0.7, 0.03) for x in (2.3, 3.7) for y in (1.7, 2.4)),
)
LAMP = make_mixture(
    *[make_frustum((0.8, 3.2, 1.45), 0.35, 0.45, 0.18)] * 3,
    make_frustum((0.8, 3.2, 0), 0.02, 1.5, 0.02),
)

ROOM = DataGenerator(
    make_mixture(*[FLOOR] * 5, *[BACK_WALL] * 3, *[SIDE_WALL] * 2),
    make_mixture(TABLE, TABLE, LAMP, make_sphere((1.3, 1, 0.35), 0.35)),
    seed=0,
    points=12_000,
    outliers=0.25,
    noise=0.012,
    noisy_columns=3,
    columns=XYZ,
    space=CloudSpace(),
)
BALL = DataGenerator(
    make_sphere((2, 2, 1.6), 1.4),
    make_mixture(make_box((0, 0, 0), (6, 4, 3.2)), make_box((4.4, 0.4, 0), (6, 2.4, 1.2))),
    seed=2,
    points=1200,
    outliers=0.4,
    noise=0.04,
    noisy_columns=3,
    columns=XYZ,
    space=CloudSpace(),
)
PIPE = DataGenerator(
    make_tube((0.6, 2.2, 0.9), (4.6, 1.8, 2.5), 0.7),
    make_mixture(make_box((0, 0, 0), (6, 4, 3.2)), *[make_box((4, 0.2, 0), (6, 2.6, 1))] * 2),
    seed=1985,
    points=1600,
    outliers=0.52,
    noise=0.03,
    noisy_columns=3,
    columns=XYZ,
    space=CloudSpace(),
)
CABLE = DataGenerator(
    make_segment((0.2, 2.4, 0.4), (5.6, 1.8, 3)),
    make_mixture(make_box((0, 0, 0), (6, 4, 3.2)), make_box((4, 0.4, 0), (6, 2.4, 1))),
    seed=36,
    points=200,
    outliers=0.55,
    noise=0.08,
    noisy_columns=3,
    columns=XYZ,
    space=CloudSpace(),
)
