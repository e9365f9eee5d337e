"""Does a band hold more points than chance would put there?

There is one test for each null hypothesis: points scattered uniformly (`density`), one smooth
distribution about the model (`edge`), and unrelated columns (`permutation`). Each returns its
evidence: minus the log of a p-value, less a penalty for having chosen the best of many models.
"""

import numpy as np

from ransac_viz.core.arrays import compute_resolution
from ransac_viz.core.consensus import Consensus
from ransac_viz.core.model import ModelSpec
from ransac_viz.statistics.significance.density import compute_density_evidence
from ransac_viz.statistics.significance.edge import compute_edge_evidence
from ransac_viz.statistics.significance.permutation import compute_permutation_evidence
from ransac_viz.statistics.significance.residuals import BandResiduals

MIN_EVIDENCE = 2.0
TESTS = (compute_density_evidence, compute_edge_evidence, compute_permutation_evidence)


@np.errstate(all="ignore")
def is_significant(consensus: Consensus, model_spec: ModelSpec) -> bool:
    """Return True if any test rejects its null hypothesis, or every point is on the model."""
    band = BandResiduals.from_consensus(consensus, model_spec)
    if len(band.inlier_distances) <= band.free_point_count:
        return False
    if (
        np.abs(band.residuals).max()
        <= compute_resolution(band.points)[model_spec.space.residual_columns].max()
    ):
        return True
    return any(compute_evidence(band) > MIN_EVIDENCE for compute_evidence in TESTS)
