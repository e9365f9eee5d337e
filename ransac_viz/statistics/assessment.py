"""Whether a band establishes its model."""

from ransac_viz.core.consensus import Consensus
from ransac_viz.core.diagnostics import Assessment
from ransac_viz.core.model import ModelSpec
from ransac_viz.statistics.degeneracy import find_degeneracy, is_volumetric
from ransac_viz.statistics.significance import is_significant

# A thicker band fails the significance tests for its width alone, even around a real object.
MAX_CHANCE_THICKNESS = 0.2


def assess_consensus(consensus: Consensus, model_spec: ModelSpec) -> Assessment:
    if is_significant(consensus, model_spec):
        return find_degeneracy(consensus, model_spec) or "convincing"
    return "volumetric" if is_volumetric(consensus, model_spec, MAX_CHANCE_THICKNESS) else "chance"
