"""Generate the points of an exercise. The true line depends on the seed."""

from dataclasses import dataclass

import numpy as np

from ransac_viz.core.arrays import Floats

POINT_COUNT, DECIMALS = 120, 3
THRESHOLD = 0.5  # at 1, a test of squared residuals against it would go undetected
NOISE = THRESHOLD / 2.5


@dataclass(frozen=True, eq=False)
class Exercise:
    seed: int
    points: Floats
    slope: float
    intercept: float
    inlier_count: int


def generate_exercise(seed: int) -> Exercise:
    """Return the exercise for `seed`. A cluster of outliers at one end biases least squares."""
    rng = np.random.default_rng(seed)
    slope = round(float(rng.choice([-1, 1]) * rng.uniform(0.4, 1.2)), 2)
    intercept = round(float(rng.uniform(-5, 5)), 2)
    inlier_count = int(rng.integers(48, 66))
    clustered_count = (POINT_COUNT - inlier_count) // 3
    scattered_count = POINT_COUNT - inlier_count - clustered_count

    x = rng.uniform(0, 10, inlier_count)
    inliers = np.column_stack([x, slope * x + intercept + rng.normal(0, NOISE, inlier_count)])
    center_y = 5 * slope + intercept
    clustered = rng.normal((8, center_y - 5 * np.sign(slope)), 1, (clustered_count, 2))
    scattered = rng.uniform((0, center_y - 8), (10, center_y + 8), (scattered_count, 2))
    points = rng.permutation(np.concatenate([inliers, clustered, scattered])).round(DECIMALS)
    # Make every x unique, so that a learner's two-point slope never divides by zero.
    for index in range(POINT_COUNT):
        while points[index, 0] in points[:index, 0]:
            points[index, 0] = round(points[index, 0] + 10**-DECIMALS, DECIMALS)
    return Exercise(seed, points, slope, intercept, inlier_count)
