"""A RANSAC problem: the data, the model class, and the sampling, scoring and refit strategies."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, Protocol, Self

import numpy as np

from ransac_viz.common import progress
from ransac_viz.common.errors import InputError
from ransac_viz.core.arrays import Floats, Mask
from ransac_viz.core.capabilities import InlierCounter
from ransac_viz.core.consensus import Consensus
from ransac_viz.core.data import Dataset
from ransac_viz.core.diagnostics import Assessment, Diagnostics
from ransac_viz.core.model import Model, ModelSpec
from ransac_viz.core.refits import REFITS, Refit
from ransac_viz.core.samplers import FixedSampler, Sampler
from ransac_viz.core.scoring import SCORINGS, TIE_TOLERANCE, Scoring, count_within
from ransac_viz.core.stopping import (
    MAX_STOP_PROBABILITY,
    compute_confidence,
    compute_required_trials,
    compute_textbook_probability,
)
from ransac_viz.options.ransac import RansacOptions

MIN_FAST_COUNT_POINTS, MIN_FAST_COUNT_TRIALS = 40_000, 50
PILOT_TRIAL_COUNT = 8  # after these, the trial limit predicts the length of the run
MILD_OUTLIER_FRACTION = 0.2


class RunSummary(Protocol):
    """The part of a Run that `Problem.diagnose` reads."""

    @property
    def problem(self) -> "Problem": ...
    @property
    def data(self) -> Dataset: ...
    @property
    def result(self) -> Consensus | None: ...
    @property
    def n_inliers(self) -> int: ...
    @property
    def outcome(self) -> str: ...
    @property
    def least_squares(self) -> Consensus | None: ...
    @property
    def instances(self) -> Sequence["RunSummary"]: ...
    @property
    def later_runs(self) -> Sequence["RunSummary"]: ...


class DiagnoseFunction(Protocol):
    def __call__(self, run: RunSummary, *, compares_models: bool = True) -> Diagnostics: ...


@dataclass(slots=True)
class ProblemCache:
    """Values that speed up the trials, and never change their results."""

    required_trials: dict[Consensus | None, float] = field(default_factory=dict)  # by best
    inlier_counter: InlierCounter | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class Problem:
    """Implements each step that the loop calls."""

    library: ClassVar[str] = "ransac-viz"  # whose algorithm this is; each adapter is a subclass

    data: Dataset
    model_spec: ModelSpec
    threshold: float
    sampler: Sampler
    scoring: Scoring
    refit: Refit
    settings: RansacOptions
    # Injected from `statistics`. They are slow, so Run calls them lazily.
    assess: Callable[[Consensus, ModelSpec], Assessment]
    diagnose: DiagnoseFunction
    min_inliers: int = 1
    is_threshold_fixed: bool = False  # if so, the scoring cannot override `threshold`
    duplicate_points: tuple[Floats, ...] = ()  # each counts once, however often it occurs
    _cache: ProblemCache = field(default_factory=ProblemCache, init=False, repr=False)

    @property
    def points(self) -> Floats:
        return self.data.points

    @cached_property
    def counted_points(self) -> Floats:
        """`points`, with only the first occurrence of each of `duplicate_points`."""
        points = self.points
        for point in self.duplicate_points:
            duplicate_indices = np.flatnonzero((points == point).all(axis=1))
            points = np.delete(points, duplicate_indices[1:], axis=0)
        return points

    @property
    def sample_size(self) -> int:
        return self.settings.min_samples or self.model_spec.min_samples

    @property
    def is_sample_too_large(self) -> bool:
        """True if a clean sample is unlikely in a full run with MILD_OUTLIER_FRACTION outliers."""
        probability = compute_textbook_probability(1 - MILD_OUTLIER_FRACTION, self.sample_size)
        max_trials = max(self.settings.max_trials, RansacOptions.max_trials)
        return compute_confidence(max_trials, probability) < 0.5

    def with_threshold(self, threshold: float) -> Self:
        """Return a copy that counts every point, including duplicates, at a fixed `threshold`."""
        return replace(self, threshold=threshold, is_threshold_fixed=True, duplicate_points=())

    def with_options(self, **options: Any) -> Self:
        """Return the problem that `library` solves on the same data with other `options`.

        They are fields of RansacOptions, other than those of the model and the sampler.
        `residual_threshold` must be a distance, and `stop_probability` may be 1.
        """
        if isinstance(self.sampler, FixedSampler):
            raise InputError("A run on given subsets cannot be repeated. Omit subsets.")
        if options.get("stop_probability") == 1:
            options["stop_probability"] = MAX_STOP_PROBABILITY
        return replace(
            self,
            settings=replace(self.settings, **options),
            threshold=options.get("residual_threshold", self.threshold),
            scoring=SCORINGS[options["score"]] if "score" in options else self.scoring,
            refit=REFITS[options["refit"]] if "refit" in options else self.refit,
            duplicate_points=() if "residual_threshold" in options else self.duplicate_points,
        )

    def get_library_keywords(self, options: Mapping[str, Any]) -> dict[str, Any]:
        """Return the `options` of `with_options` as keyword arguments for `library`."""
        return dict(options)

    @np.errstate(over="ignore", invalid="ignore")
    def fit(self, points: Floats) -> Model:
        """Fit a model to `points`. Raise DegenerateError if there is no unique, valid model."""
        model = self.model_spec.fit(points)
        self.model_spec.space.check_model(model)
        return model

    @np.errstate(over="ignore", invalid="ignore")
    def score_model(self, model: Model, refit_of: Consensus | None = None) -> Consensus:
        """Score `model` and count its inliers."""
        points, counter = self.counted_points, self._cache.inlier_counter
        if counter is None:
            return self._score_distances(model, np.abs(model.residuals(points)), refit_of)
        n_inliers = counter(model, self.threshold)
        return Consensus(self.points, model, self.threshold, n_inliers, n_inliers, refit_of, points)

    @np.errstate(over="ignore", invalid="ignore")
    def score_refit(self, model: Model, refit_of: Consensus) -> tuple[Consensus, Mask]:
        """Return the consensus of `model` and its inlier mask, from one pass over the points."""
        if self.duplicate_points:  # the mask includes them, and the score does not
            consensus = self.score_model(model, refit_of)
            return consensus, consensus.inlier_mask
        distances = np.abs(model.residuals(self.points))
        consensus = self._score_distances(model, distances, refit_of)
        return consensus, distances <= consensus.threshold

    def _score_distances(
        self, model: Model, distances: Floats, refit_of: Consensus | None
    ) -> Consensus:
        points, scoring, threshold = self.counted_points, self.scoring, self.threshold
        score = scoring.compute_score(distances, threshold, points)
        if not self.is_threshold_fixed:
            threshold = scoring.compute_trial_threshold(score, threshold)
        n_inliers = int(score) if scoring.is_count else count_within(distances, threshold)
        return Consensus(self.points, model, threshold, n_inliers, score, refit_of, points)

    def _prepare_inlier_counter(self, n_remaining_trials: int) -> None:
        """Build the model's fast counter, if enough points and trials amortize its setup."""
        build_counter, points = self.model_spec.build_inlier_counter, self.counted_points
        is_amortized = (
            len(points) >= MIN_FAST_COUNT_POINTS and n_remaining_trials >= MIN_FAST_COUNT_TRIALS
        )
        if build_counter and self.scoring.is_count and is_amortized:
            self._cache.inlier_counter = build_counter(points)

    def apply_final_threshold(self, best: Consensus) -> Consensus:
        """Return `best`, rescored if the scoring's final threshold differs from the trial's."""
        final_threshold = self.scoring.compute_final_threshold(best, self.model_spec.min_samples)
        threshold = max(final_threshold, self.threshold)
        if threshold == best.threshold:
            return best
        return self.with_threshold(threshold).score_model(best.model)

    def has_min_inliers(self, consensus: Consensus) -> bool:
        return consensus.n_inliers >= self.min_inliers

    def is_better(self, candidate: Consensus, best: Consensus | None) -> bool:
        """Return True if `candidate` should replace `best`. A non-finite score never does."""
        if best is None or not math.isfinite(candidate.score):
            return math.isfinite(candidate.score)
        if self.is_tie(candidate, best):
            return self.scoring.is_tie_winner(candidate, best)
        return self.scoring.is_at_least_as_good(candidate.score, best.score)

    def is_tie(self, first: Consensus, second: Consensus) -> bool:
        unit = 1 if self.scoring.is_maximized else self.threshold * self.threshold
        return math.isclose(
            first.score, second.score, rel_tol=TIE_TOLERANCE, abs_tol=TIE_TOLERANCE * unit
        )

    def estimate_inlier_count(self, best: Consensus) -> int:
        """Return the inlier count that the stopping rule assumes."""
        n_inliers = self.scoring.estimate_inlier_count(best)
        return n_inliers if self.scoring.takes_threshold else max(n_inliers, self.sample_size)

    def compute_clean_probability(self, best: Consensus | None) -> float:
        """Return the probability of an all-inlier sample, assuming that `best` is correct."""
        return self.sampler.compute_clean_probability(self, best) if best else 0.0

    def compute_required_trials(self, best: Consensus | None) -> float:
        """Return the number of trials that reaches `stop_probability`. It may be infinite."""
        cache = self._cache.required_trials
        if best not in cache:
            clean_probability = self.compute_clean_probability(best)
            cache[best] = compute_required_trials(clean_probability, self.settings.stop_probability)
        return cache[best]

    def get_trial_limit(self, best: Consensus | None) -> int:
        """Return the number of trials after which the run stops, unless `best` improves."""
        if self.settings.no_early_stop:
            return int(self.settings.max_trials)
        return int(min(self.compute_required_trials(best), self.settings.max_trials))

    def is_done(self, n_trials: int, best: Consensus | None) -> bool:
        trial_limit = self.get_trial_limit(best)
        progress.report("Trials", n_trials, trial_limit)
        if n_trials == PILOT_TRIAL_COUNT:
            self._prepare_inlier_counter(trial_limit - n_trials)
        return n_trials >= trial_limit or self.find_reached_goal(best) is not None

    def get_stop_reason(self, n_trials: int, best: Consensus | None) -> str:
        """Return "n_inliers", "score", "confidence", "max_trials" or "subsets"."""
        if goal := self.find_reached_goal(best):
            return goal
        if n_trials >= self.compute_required_trials(best) and not self.settings.no_early_stop:
            return "confidence"
        return "max_trials" if n_trials >= self.settings.max_trials else "subsets"

    def find_reached_goal(self, best: Consensus | None) -> str | None:
        n_inliers, score = self.settings.stop_n_inliers, self.settings.stop_score
        if best and n_inliers and best.n_inliers >= n_inliers:
            return "n_inliers"
        if best and score is not None and self.scoring.is_at_least_as_good(best.score, score):
            return "score"
        return None
