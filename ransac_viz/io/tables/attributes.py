"""Find the color and normal columns of a point cloud that has no header."""

from collections.abc import Sequence

import numpy as np

from ransac_viz.core.arrays import Floats
from ransac_viz.io.interpretation import convert_colors, has_unit_length
from ransac_viz.io.tables.columns import Column

MAX_ATTRIBUTE_COUNT = 7  # a color, a normal and a scalar
SCORE_TOLERANCE = 0.3


def find_color_columns(attributes: Sequence[Column]) -> Sequence[Column]:
    """Return the three adjacent `attributes` that best resemble RGB channels, or none.

    Among similar scores the last three win, as in PTS files: x, y, z, intensity, r, g, b.
    """
    if len(attributes) > MAX_ATTRIBUTE_COUNT:
        return ()
    candidates = []
    for start in range(len(attributes) - 2):
        channels = attributes[start : start + 3]
        values = np.column_stack([column.sample_values for column in channels])
        values = values[np.isfinite(values).all(axis=1)]
        if len(values) and convert_colors(values) is not None:
            candidates.append((_compute_similarity(values), channels))
    min_score = max((score for score, _ in candidates), default=0) - SCORE_TOLERANCE
    return next((channels for score, channels in reversed(candidates) if score >= min_score), ())


def find_normal_columns(attributes: Sequence[Column]) -> Sequence[Column]:
    """Return the first three adjacent `attributes` whose rows have unit length, or none."""
    for start in range(len(attributes) - 2):
        components = attributes[start : start + 3]
        if has_unit_length(np.column_stack([column.sample_values for column in components])):
            return components
    return ()


def _compute_similarity(values: Floats) -> float:
    """Score three columns for what RGB channels share: number type, spread and correlation."""
    is_integer = ~(values % 1).any(axis=0)
    spreads = values.std(axis=0)
    correlation = np.corrcoef(values.T).min() if spreads.all() else 0
    return float((is_integer == is_integer[0]).all() + spreads.min() / spreads.max() + correlation)
