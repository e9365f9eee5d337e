"""A finished run: its trials, its refit rounds, and the results derived from them."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from ransac_viz.core.arrays import Indices, Mask
from ransac_viz.core.consensus import Consensus
from ransac_viz.core.data import Dataset
from ransac_viz.core.diagnostics import Assessment, Diagnostics
from ransac_viz.core.model import DegenerateError
from ransac_viz.core.problem import Problem
from ransac_viz.core.stopping import compute_confidence
from ransac_viz.core.trial import Trial

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    """The immutable record of one RANSAC search. Derived values are computed lazily."""

    problem: Problem
    trials: tuple[Trial, ...]
    refits: tuple[Consensus, ...]  # the rounds of the final refit
    later_runs: tuple["Run", ...] = ()  # sequential RANSAC: searches of the remaining points
    # Set only on the members of `later_runs`:
    source_indices: Indices | None = None  # the indices of its points in the first run
    n_tails: int = 0  # points removed before this search, as noise tails of earlier structures
    is_tail: bool = False  # its consensus is not separable from an earlier structure

    def __repr__(self) -> str:
        inliers = f"{self.n_inliers} inliers of {len(self.data.points)}"
        return f"<Run: {self.model}, {inliers}, {len(self.trials)} trials>"

    @property
    def data(self) -> Dataset:
        return self.problem.data

    @cached_property
    def best_trial(self) -> Trial | None:
        return next((trial for trial in reversed(self.trials) if trial.is_best), None)

    @property
    def best_consensus(self) -> Consensus | None:
        """The best trial's model and inliers, before any final refit."""
        return self.trials[-1].best_so_far

    @cached_property
    def refit_start(self) -> Consensus | None:
        """The input of the final refit: the best model, scored at the final threshold."""
        best = self.best_consensus
        return self.problem.apply_final_threshold(best) if best else None

    @property
    def model(self) -> Any:
        """The final model, or None if no trial produced one."""
        final = self.refits[-1] if self.refits else self.refit_start
        return final.model if final else None

    @cached_property
    def result(self) -> Consensus | None:
        """The final consensus, or None if no trial produced a model."""
        if self.refits and self.problem.refit.recounts:
            return self.refits[-1]
        if self.refit_start and self.problem.duplicate_points:  # recount with duplicates
            problem = self.problem.with_threshold(self.refit_start.threshold)
            return problem.score_model(self.refit_start.model)
        return self.refit_start

    @property
    def inlier_mask(self) -> Mask:
        return self.result.inlier_mask if self.result else np.zeros(len(self.data.points), bool)

    @property
    def n_inliers(self) -> int:
        return self.result.n_inliers if self.result else 0

    @property
    def residual_threshold(self) -> float:
        return self.result.threshold if self.result else self.problem.threshold

    @property
    def threshold_source(self) -> str:
        """ "given", "auto", "mad", or the name of a scoring that computes its own threshold."""
        if not self.problem.scoring.takes_threshold:
            return self.problem.scoring.name
        choice = self.problem.settings.residual_threshold or "auto"
        return choice if isinstance(choice, str) else "given"

    @property
    def stop_reason(self) -> str:
        return self.problem.get_stop_reason(len(self.trials), self.best_consensus)

    @property
    def confidence(self) -> float | None:
        """The probability of at least one all-inlier sample, given the best inlier count.

        None if the samples were not uniformly random.
        """
        if not self.problem.sampler.is_random:
            return None
        clean_probability = self.problem.compute_clean_probability(self.best_consensus)
        return compute_confidence(len(self.trials), clean_probability)

    @cached_property
    def outcome(self) -> str:
        """ "found", "nothing", "sample_only" or "unconvincing".

        "nothing" means that there is no model, and "sample_only" that it has no inliers beyond a
        sample. For "unconvincing", `assessment` has the reason.
        """
        if self.result is None:
            return "nothing"
        if self.is_tail:
            return "unconvincing"
        problem, is_convincing = self.problem, self.assessment == "convincing"
        sample_size = problem.model_spec.min_samples if is_convincing else problem.sample_size
        if self.n_inliers <= sample_size:
            return "sample_only"
        return "found" if is_convincing else "unconvincing"

    @cached_property
    def assessment(self) -> Assessment:
        """Whether the final consensus is significant, and if it is not, the reason."""
        if self.result is None:
            return "chance"
        return self.problem.assess(self.result, self.problem.model_spec)

    @cached_property
    def diagnostics(self) -> Diagnostics:
        return self.problem.diagnose(self)

    @cached_property
    def threshold_diagnostics(self) -> Diagnostics:
        """As `diagnostics`, without `better_model` and `depth`, which take most of the time."""
        return self.problem.diagnose(self, compares_models=False)

    @property
    def rejection_reason(self) -> str:
        """Why this sequential search found no new structure.

        "tails" if `is_tail`, "nothing" if no trial produced a model, or "exhausted" if the
        consensus is not significant.
        """
        if self.is_tail:
            return "tails"
        return "nothing" if self.result is None else "exhausted"

    @cached_property
    def least_squares(self) -> Consensus | None:
        """The same model class fitted to all the points, and scored at the same threshold."""
        problem = self.problem.with_threshold(self.residual_threshold)
        try:
            with np.errstate(over="ignore", invalid="ignore"):
                # Skip the space's validity check: an invalid model is the failure to be shown.
                return problem.score_model(problem.model_spec.fit(self.data.points))
        except DegenerateError:
            return None

    @property
    def instances(self) -> list["Run"]:
        """The runs that found a structure, in the order found."""
        return [run for run in (self, *self.later_runs) if run.outcome == "found"]

    @property
    def point_indices(self) -> Indices:
        """The index of each of this run's points in the original dataset."""
        return (
            np.arange(len(self.data.points)) if self.source_indices is None else self.source_indices
        )

    @property
    def labels(self) -> Indices:
        """For each point, the index in `instances` of the structure that contains it, or -1."""
        labels = np.full(len(self.data.points), -1, dtype=np.intp)
        for index, run in enumerate(self.instances):
            labels[run.point_indices[run.inlier_mask]] = index
        return labels

    def to_frame(self) -> "DataFrame":
        """Return a DataFrame with one row per trial, and a column per model parameter."""
        import pandas as pd

        rows = [trial.to_dict() for trial in self.trials]
        rows = [(row.pop("model") or {}) | row for row in rows]
        return pd.DataFrame(rows).rename_axis("trial")
