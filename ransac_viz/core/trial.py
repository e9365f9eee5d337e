"""The record of one iteration of the loop."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from ransac_viz.core.arrays import Floats, Indices, Mask
from ransac_viz.core.consensus import Consensus
from ransac_viz.core.model import get_parameters
from ransac_viz.core.problem import Problem


@dataclass(frozen=True, eq=False, repr=False)
class Trial:
    """One sample, the model fitted to it, and the best consensus after it."""

    problem: Problem
    index: int
    subset: Indices
    best_so_far: Consensus | None  # including this trial
    _: KW_ONLY
    candidate: Consensus | None = None  # the consensus that was compared with the best
    skip_reason: str | None = None  # the DegenerateError reason, if `candidate` is None

    def __index__(self) -> int:
        return self.index

    def __repr__(self) -> str:
        outcome = f"skipped: {self.skip_reason}" if self.skip_reason else self.consensus
        return f"<Trial {self.index}: subset {self.subset.tolist()}, {outcome}>"

    @property
    def sample(self) -> Floats:
        return self.problem.points[self.subset]

    @property
    def sample_consensus(self) -> Consensus | None:
        """The consensus of the model fitted to the sample, before any refit."""
        return self.candidate.history[0] if self.candidate else None

    @property
    def is_best(self) -> bool:
        """True if this trial improved on every earlier trial."""
        return self.best_so_far is not None and self.candidate in self.best_so_far.history

    @property
    def consensus(self) -> Consensus | None:
        """The trial's final consensus, after any refit."""
        return self.best_so_far if self.is_best else self.candidate

    @property
    def model(self) -> Any:
        return self.consensus.model if self.consensus else None

    @property
    def inlier_mask(self) -> Mask:
        if self.consensus is None:
            return np.zeros(len(self.problem.points), bool)
        return self.consensus.inlier_mask

    @property
    def n_inliers(self) -> int:
        return self.consensus.n_inliers if self.consensus else 0

    @property
    def score(self) -> float | None:
        return self.consensus.score if self.consensus else None

    @property
    def trials_needed(self) -> float:
        """The total trial count that `stop_probability` requires, as estimated after this trial."""
        return self.problem.compute_required_trials(self.best_so_far)

    def to_dict(self) -> dict[str, Any]:
        return {
            "subset": self.subset.tolist(),
            "model": get_parameters(self.model) if self.model else None,
            "n_inliers": self.n_inliers,
            "score": self.score,
            "is_best": self.is_best,
            "trials_needed": self.trials_needed,
            "skip_reason": self.skip_reason,
        }
