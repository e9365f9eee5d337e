"""How finely values were recorded. Rounded points align exactly by chance, so a residual below
half a quantization step is no evidence."""

import numpy as np

from ransac_viz.core.arrays import Floats, compute_resolution
from ransac_viz.core.model import ModelSpec

MIN_LEVEL_COUNT = 3  # two distinct values are not a grid


def compute_min_residual(points: Floats, model_spec: ModelSpec) -> float:
    """Return half the finest step among the measured columns. It is always positive."""
    return float(estimate_steps(points)[model_spec.space.residual_columns].min() / 2)


def estimate_steps(points: Floats) -> Floats:
    """Return the quantization step of each column."""
    distinct = np.unique(points, axis=0)  # duplicates of one point would look like a level
    return np.array([estimate_step(column) for column in distinct.T])


def estimate_step(values: Floats) -> float:
    """Return the step of the grid that `values` lie on, or a tiny positive number if none."""
    float_error = 20 * float(compute_resolution(values[:, None])[0])
    differences = np.diff(np.sort(values))
    is_step = differences > float_error
    steps = differences[is_step]
    if len(steps) == 0:
        return float_error or 2e-9
    negligible = max(float_error, 2e-7 * float(np.quantile(steps, 0.5, method="lower")))
    if len(steps) + 1 < MIN_LEVEL_COUNT:
        return negligible

    level_sizes = np.diff(np.flatnonzero(np.concatenate([[True], is_step, [True]])))
    tie_sizes = level_sizes[level_sizes > 1]
    if len(tie_sizes) == 1 and 2 * tie_sizes[0] > len(values):
        return negligible  # a constant with spikes, whose sizes say nothing of a grid
    if len(tie_sizes) >= MIN_LEVEL_COUNT and 2 * tie_sizes.sum() > len(values):
        # Weighted by the sizes of the levels, so that a few values off the grid do not matter.
        weighted_steps = np.repeat(steps, np.minimum(level_sizes[:-1], level_sizes[1:]))
        return float(np.quantile(weighted_steps, 0.5, method="lower"))

    # With few ties, use the differences: steps of 3 and 5 imply a grid no coarser than 2.
    candidates = np.append(steps, np.diff(np.sort(steps)))
    return float(max(candidates[candidates > negligible].min(initial=steps.max()), negligible))
