"""A model and its consensus set: the points whose residual is within the threshold."""

from dataclasses import dataclass

import numpy as np

from ransac_viz.core.arrays import Floats, Mask, select_rows
from ransac_viz.core.model import Model


@dataclass(frozen=True, eq=False, slots=True)
class Consensus:
    """A scored model. Its mask is computed on demand, so memory is not O(points × trials)."""

    points: Floats
    model: Model
    threshold: float
    n_inliers: int
    score: float
    refit_of: "Consensus | None" = None  # this model was fitted to the inliers of `refit_of`
    counted_points: Floats | None = None  # `points`, without any duplicates that were merged

    def __repr__(self) -> str:
        return f"Consensus({self.model}, n_inliers={self.n_inliers}, score={self.score})"

    @property
    def score_is_count(self) -> bool:
        return isinstance(self.score, int)

    def contains(self, points: Floats) -> Mask:
        """Return the mask of those `points` whose absolute residual is at most `threshold`."""
        return compute_distances(self.model, points) <= self.threshold

    @property
    def inlier_mask(self) -> Mask:
        return self.contains(self.points)

    @property
    def inliers(self) -> Floats:
        return select_rows(self.points, self.inlier_mask)

    @property
    def history(self) -> tuple["Consensus", ...]:
        """The chain of fits, from the fit to the sample through each refit to this one."""
        return (*self.refit_of.history, self) if self.refit_of else (self,)


@np.errstate(over="ignore", invalid="ignore")
def compute_distances(model: Model, points: Floats) -> Floats:
    """Return absolute residuals. An overflow gives infinity or NaN, which is never an inlier."""
    return np.abs(model.residuals(points))
