"""Null hypothesis: a later structure is only the tail of an earlier one's noise.

Removing a band's inliers leaves a gap whose border looks like a structure. With those inliers
restored, a real structure is still a peak of the density, and a tail is not.
"""

import numpy as np

from ransac_viz.core.arrays import Floats
from ransac_viz.core.consensus import Consensus, compute_distances
from ransac_viz.core.model import ModelSpec
from ransac_viz.statistics.quantization import compute_min_residual
from ransac_viz.statistics.significance.evidence import (
    compute_log_p_value,
    compute_selection_penalty,
)

MIN_EVIDENCE = 0.5  # low, since the band is significant already: four isolated points are enough
WIDTH_COUNT = 12


@np.errstate(all="ignore")
def is_separate_peak(
    later: Consensus, earlier: Consensus, removed_tails: Floats, model_spec: ModelSpec
) -> bool:
    """Return True if, at some width, the `later` band is denser than the strip on each side."""
    own_residuals = later.model.residuals(later.points)
    separation = np.median(compute_distances(earlier.model, later.inliers))
    restored = np.vstack([earlier.inliers, removed_tails])
    restored_residuals = later.model.residuals(restored)
    earlier_distances = compute_distances(earlier.model, restored)

    # The threshold may be far too loose or too tight, so start from the inliers' own scatter and
    # widen, but never as far as the earlier structure.
    scatter = 2 * np.median(np.abs(own_residuals[later.inlier_mask]))
    min_width = min(
        later.threshold / 2, max(scatter, compute_min_residual(later.points, model_spec))
    )
    widths = min_width * np.sqrt(2) ** np.arange(WIDTH_COUNT)
    for width in widths[widths <= max(min_width, separation / 2)]:
        # Where two structures cross, neither is the other's tail, so those points stay out.
        is_alongside = earlier_distances > separation - 3 * width
        residuals = np.append(own_residuals, restored_residuals[is_alongside])
        in_strips = residuals[(np.abs(residuals) > width) & (np.abs(residuals) <= 3 * width)]
        band_count = np.count_nonzero(np.abs(own_residuals) <= width)
        strip_count = max(np.count_nonzero(in_strips > 0), np.count_nonzero(in_strips < 0))
        # Unsigned residuals put both strips, or a whole ring, on one side.
        probability = 1 / 2 if (residuals < 0).any() else 1 / 3**model_spec.residual_dims
        log_p_value = compute_log_p_value(
            np.array(band_count), int(band_count + strip_count), np.array(probability)
        )
        band_fraction = np.array(band_count / (len(own_residuals) + len(removed_tails)))
        if -log_p_value - compute_selection_penalty(band_fraction, model_spec) > MIN_EVIDENCE:
            return True
    return False
