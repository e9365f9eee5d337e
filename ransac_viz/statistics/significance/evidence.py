"""The two terms of every test's evidence."""

import numpy as np

from ransac_viz.core.arrays import Floats, Indices
from ransac_viz.core.model import ModelSpec


def compute_log_p_value(successes: Indices, trials: Indices | int, probability: Floats) -> Floats:
    """Return Chernoff's upper bound on the log of the binomial tail P(X >= `successes`)."""
    rate = np.clip(successes / trials, 1e-12, 1 - 1e-12)
    probability = np.clip(probability, 1e-12, rate)  # fewer than expected have a p-value of 1
    divergence = rate * np.log(rate / probability)
    divergence += (1 - rate) * np.log((1 - rate) / (1 - probability))
    return np.asarray(-trials * divergence, dtype=np.float64)


def compute_selection_penalty(band_fraction: Floats, model_spec: ModelSpec) -> Floats:
    """Return the evidence that the best of all models gets by chance.

    Each parameter costs 1, as in Akaike's criterion, and more for a thin band: one with a
    `band_fraction` of 0.1 has ten positions to choose from.
    """
    return np.asarray(model_spec.parameter_count * (1 - np.log(band_fraction)))
