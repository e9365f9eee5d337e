"""Null hypothesis: the points are scattered uniformly over the data's extent."""

import numpy as np

from ransac_viz.statistics.significance.evidence import (
    compute_log_p_value,
    compute_selection_penalty,
)
from ransac_viz.statistics.significance.residuals import BandResiduals


def compute_density_evidence(band: BandResiduals) -> float:
    """Return the evidence that the band, at its most significant width, is too dense for that."""
    model_spec, distances = band.model_spec, np.abs(band.sorted_residuals)
    sizes = band.list_band_sizes(band.threshold)
    # Half of the points lie within data_radius, and a narrower band expects its part of those.
    expected_fractions = (distances[sizes - 1] / band.data_radius) ** model_spec.residual_dims / 2
    is_dense = sizes / len(distances) > model_spec.space.max_density_ratio * expected_fractions
    log_p_values = compute_log_p_value(sizes, len(distances), expected_fractions)[is_dense]
    # A dense band is thin, so every sample gives a different one.
    penalty = compute_selection_penalty(
        np.array(model_spec.parameter_count / len(band.points)), model_spec
    )
    return float(-log_p_values.min(initial=0) - penalty)
