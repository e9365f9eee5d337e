"""Thresholds as users see them."""

import math

import numpy as np

from ransac_viz.common.errors import InputError
from ransac_viz.common.option_names import format_option
from ransac_viz.core.arrays import Floats


def compute_mad_threshold(points: Floats) -> float:
    """Return the median absolute deviation of y: scikit-learn's default."""
    y = points[:, -1]
    deviation = float(np.median(np.abs(y - np.median(y))))
    if deviation == 0:
        raise InputError(
            "The median absolute deviation of y is zero, because most y values are equal. "
            f"Use {format_option('residual_threshold', 'auto')}, or give a number."
        )
    return deviation


def round_threshold(threshold: float) -> float:
    """Round to two significant digits, or to three if two would change it by over 2%."""
    rounded = float(f"{threshold:.2g}")
    return rounded if math.isclose(rounded, threshold, rel_tol=0.02) else float(f"{threshold:.3g}")
