"""Points that never overlap, so that a viewer can count them."""

import numpy as np

from ransac_viz.core.data import Dataset
from ransac_viz.datasets.synthetic import PointDistribution, make_box
from ransac_viz.storyboards.lessons.experiment import THRESHOLD, TRUE_LINE

PLOT_AREA = make_box((0, 0.5), (10, 13.5))
CANDIDATE_COUNT = 12
AXIS_SCALES = (2.4, 1.0)  # about those of the plot
MIN_OUTLIER_RESIDUAL = 1.6 * THRESHOLD


def generate_spread_data(
    inlier_count: int,
    outlier_count: int,
    max_noise: float,
    seed: int,
    outlier_distribution: PointDistribution = PLOT_AREA,
) -> Dataset:
    """Return inliers of TRUE_LINE and then outliers, by Mitchell's best-candidate algorithm."""
    generator, points = np.random.default_rng(seed), np.empty((0, 2))
    for index in range(inlier_count + outlier_count):
        if index < inlier_count:
            x = generator.uniform(0, 10, CANDIDATE_COUNT)
            noise = generator.uniform(-max_noise, max_noise, CANDIDATE_COUNT)
            candidates = np.column_stack([x, TRUE_LINE.predict(x) + noise])
        else:
            pool = outlier_distribution(generator, 4 * CANDIDATE_COUNT)
            pool = generator.permutation(pool)
            candidates = pool[np.abs(TRUE_LINE.residuals(pool)) > MIN_OUTLIER_RESIDUAL]
            candidates = candidates[: CANDIDATE_COUNT // 3]
        distances = np.linalg.norm((candidates[:, None] - points) * AXIS_SCALES, axis=-1)
        points = np.vstack([points, candidates[distances.min(axis=1, initial=np.inf).argmax()]])
    return Dataset(points)
