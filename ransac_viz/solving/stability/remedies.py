"""The search for options that make a result stable. Every candidate is run before it is judged."""

import math
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from ransac_viz.common.limits import MAX_SAMPLED
from ransac_viz.core.arrays import Floats
from ransac_viz.core.consensus import compute_distances
from ransac_viz.core.diagnostics import ThresholdFault
from ransac_viz.core.problem import Problem
from ransac_viz.core.scoring import RSquaredScoring
from ransac_viz.core.stopping import compute_required_trials
from ransac_viz.options.ransac import RansacOptions
from ransac_viz.solving.stability.ensemble import Ensemble, Solution, list_models
from ransac_viz.solving.stability.experiment import SeedExperiment

type Changes = Mapping[str, Any]  # keywords of `Problem.with_options`

MIN_IMPROVEMENT, TARGET_IMPROVEMENT = 2, 5  # the factors by which a remedy reduces the spread
MAX_EXCESS_LOSS = 0.25  # of the inliers' own loss: a displacement of half the noise
WIDER_FACTORS, TIGHTER_FACTORS = (1.4, 2), (0.7, 0.5)  # of the threshold that suits the noise
TRIAL_FACTORS = (3, 10)  # of the trials that the default confidence requires
MIN_TRIALS, MAX_TRIALS = 50, 20_000
MIN_CLEAN_PROBABILITY = 0.1  # of a larger sample
MAX_SAMPLE_FACTOR = 5  # of the minimal sample size
MAX_COMPARED_SOLUTIONS = 10


class RemedySearch:
    def __init__(self, experiment: SeedExperiment, fault: ThresholdFault | None) -> None:
        self.experiment, self.problem, self.fault = experiment, experiment.problem, fault
        self.baseline = experiment.baseline

    def run(self) -> tuple[Ensemble | None, list[Changes]]:
        """Return the first candidate that meets the target, or else the best that helps at all.

        The second value lists every candidate that helped.
        """
        helpful: dict[int, Ensemble] = {}
        remedy = None
        for index, changes in enumerate(self._generate_candidates()):
            ensemble = self.experiment.survey(changes)
            if self._meets_target(ensemble):
                ensemble = self.experiment.measure(changes)
            if self._is_helpful(ensemble):
                helpful[index] = ensemble
            if self._meets_target(ensemble):
                remedy = ensemble
                break
        ranked = sorted(helpful.values(), key=lambda each: (not each.is_stable, each.spread))
        measured = (self.experiment.measure(each.options) for each in ranked)
        remedy = remedy or next(filter(self._is_helpful, measured), None)
        return remedy, [each.options for each in ranked]

    def _meets_target(self, ensemble: Ensemble) -> bool:
        return ensemble.is_stable and self._is_helpful(ensemble, TARGET_IMPROVEMENT)

    def _is_helpful(self, ensemble: Ensemble, min_improvement: float = MIN_IMPROVEMENT) -> bool:
        """The baseline's spread is no measure if it is steadily wrong, or often has no model."""
        if not ensemble.runs or not self._fits_well(ensemble.solutions[0]):
            return False
        if ensemble.is_stable and (self.fault == "too_loose" or not self.baseline.solutions[1:]):
            return True
        is_tighter = min_improvement * ensemble.spread < self.baseline.spread
        return is_tighter and _compute_agreement(ensemble) >= _compute_agreement(self.baseline)

    def _fits_well(self, solution: Solution) -> bool:
        """Reject a result that is stable only because it has drifted toward least squares."""
        best = self._best_losses
        tolerance = self.experiment.metric.tolerance / self.experiment.threshold
        allowance = (MAX_EXCESS_LOSS * best[best < 1] + tolerance**2).sum()
        return bool(self._compute_losses(solution).sum() <= best.sum() + allowance)

    @cached_property
    def _best_losses(self) -> Floats:
        suited = self.experiment.survey(self.experiment.get_threshold_options(1))
        solutions = (
            solution
            for ensemble in (self.baseline, suited)
            for solution in ensemble.solutions[:MAX_COMPARED_SOLUTIONS]
        )
        return min(map(self._compute_losses, solutions), key=np.sum)

    def _compute_losses(self, solution: Solution) -> Floats:
        """Return each point's MSAC loss at the threshold that suits the noise, from 0 to 1."""
        points, threshold = self.problem.points, self.experiment.threshold
        distances = [compute_distances(model, points) for model in list_models(solution.run)]
        return np.asarray(np.square(np.fmin.reduce(distances, initial=threshold) / threshold))

    def _generate_candidates(self) -> Iterator[Changes]:
        """Yield them from the smallest change to the largest."""
        factors = TIGHTER_FACTORS if self.fault == "too_loose" else WIDER_FACTORS
        suited, *others = map(self.experiment.get_threshold_options, (1, *factors))
        if suited:
            yield suited
        if not self.fault:
            yield from self._vary_search({})
        if suited:
            yield from self._vary_search(suited)
        for changes in filter(None, others):
            yield changes
            yield from self._vary_search(changes)

    def _vary_search(self, changes: Changes) -> Iterator[Changes]:
        """Add options other than the threshold: first remove obstacles, and then add work."""
        ensemble = self.experiment.survey(changes)
        if not ensemble.n_seeds:  # an obstacle may be what makes it too costly
            ensemble = self.baseline
        if not ensemble.runs:
            return
        if unblocking := self._remove_obstacles(ensemble):
            yield (changes := {**changes, **unblocking})
            if not (ensemble := self.experiment.survey(changes)).runs:
                return
        if self.problem.refit.name == "each":  # its single round stops short of convergence
            yield {**changes, "refit": "final"}
        size = changes.get("min_samples", self.problem.sample_size)
        for factor in TRIAL_FACTORS:
            if trial_options := self._get_trial_options(ensemble, size, factor):
                yield {**changes, **trial_options}
        if self.problem.refit.name == "none":
            yield {**changes, "refit": "final", **self._get_trial_options(ensemble, size)}
        max_size = MAX_SAMPLE_FACTOR * self.problem.model_spec.min_samples
        sizes = range(size + 1, min(max_size, len(self.problem.points) // 2) + 1)
        ratio = _get_inlier_ratio(ensemble)
        if size := max((n for n in sizes if ratio**n >= MIN_CLEAN_PROBABILITY), default=0):
            yield {**changes, "min_samples": size, **self._get_trial_options(ensemble, size)}

    def _remove_obstacles(self, ensemble: Ensemble) -> Changes:
        """Reset the options that keep the search from reaching its target confidence."""
        settings, size = self.problem.settings, self.problem.sample_size
        changes: dict[str, Any] = {
            goal: None
            for goal in ("stop_n_inliers", "stop_score")
            if getattr(settings, goal) is not None
        }
        if isinstance(self.problem.scoring, RSquaredScoring):  # it prefers few inliers
            changes["score"] = RansacOptions.score
        min_size = self.problem.model_spec.min_samples
        if size > min_size and _get_inlier_ratio(ensemble) ** size < MIN_CLEAN_PROBABILITY:
            changes["min_samples"] = min_size
        limit = min(RansacOptions.max_trials, MAX_SAMPLED // size)
        is_limited = settings.max_trials <= ensemble.search_trial_count < limit
        if is_limited and not settings.no_early_stop:
            changes["max_trials"] = limit
        return changes

    def _get_trial_options(
        self, ensemble: Ensemble, sample_size: int, factor: int = TRIAL_FACTORS[0]
    ) -> Changes:
        """Return the options for `factor` times the trials, or none if a limit forbids more."""
        probability = _get_inlier_ratio(ensemble) ** sample_size
        required = compute_required_trials(probability, RansacOptions.stop_probability)
        limit = min(MAX_TRIALS, MAX_SAMPLED // sample_size)
        current_count = ensemble.search_trial_count
        trial_count = min(limit, max(MIN_TRIALS, factor * max(required, current_count)))
        trial_count = min(limit, _round_up(trial_count))
        if trial_count <= current_count:
            return {}
        if self.problem.library == Problem.library:
            return {"max_trials": trial_count, "no_early_stop": True}
        # The other libraries always stop early, so a lower limit would save nothing.
        current = ensemble.options.get("max_trials", self.problem.settings.max_trials)
        changes: Changes = {"max_trials": trial_count} if trial_count > current else {}
        return {**changes, "stop_probability": 1.0}


def _compute_agreement(ensemble: Ensemble) -> float:
    """Exclude a solution's first seed, which would favor the ensemble with fewer seeds."""
    count = len(ensemble.solutions[0].seeds) if ensemble.runs else 1
    return (count - 1) / (ensemble.n_seeds - 1)


def _get_inlier_ratio(ensemble: Ensemble) -> float:
    return max(each.run.n_inliers for each in ensemble.solutions) / len(ensemble.problem.points)


def _round_up(value: float) -> int:
    """Return the next of 1, 2, 5, 10, 20, 50, and so on."""
    power = 10 ** math.floor(math.log10(value))
    return next(int(step * power) for step in (1, 2, 5, 10) if step * power >= value)
