"""Refit strategies: when and how a model is fitted again to all of its inliers."""

from collections.abc import Iterator
from typing import Protocol, Self

import numpy as np

from ransac_viz.core.arrays import Floats, Mask, select_rows
from ransac_viz.core.consensus import Consensus
from ransac_viz.core.model import DegenerateError, Model, ModelSpec

MAX_REFIT_ROUNDS = 100
MIN_REFIT_GROWTH = 1.01  # of the inlier count, in one round
MIN_REFIT_RETENTION = 0.5  # likewise


class RefitProblem(Protocol):
    """The part of a Problem that a refit strategy uses."""

    @property
    def points(self) -> Floats: ...
    @property
    def model_spec(self) -> ModelSpec: ...
    def fit(self, points: Floats) -> Model: ...
    def score_model(self, model: Model, refit_of: Consensus | None = None) -> Consensus: ...
    def score_refit(self, model: Model, refit_of: Consensus) -> tuple[Consensus, Mask]: ...
    def has_min_inliers(self, consensus: Consensus) -> bool: ...
    def is_better(self, candidate: Consensus, best: Consensus | None) -> bool: ...
    def with_threshold(self, threshold: float) -> Self: ...
    def apply_final_threshold(self, best: Consensus) -> Consensus: ...


class Refit:
    """The base strategy, which never refits. Each subclass overrides one of the three hooks."""

    name = "none"
    recounts = True  # the result's inliers are recomputed from the last refit

    def refit_before_comparison(self, problem: RefitProblem, consensus: Consensus) -> Consensus:
        return consensus

    def refit_new_best(self, problem: RefitProblem, consensus: Consensus) -> Consensus:
        return consensus

    def refit_final(self, problem: RefitProblem, best: Consensus | None) -> tuple[Consensus, ...]:
        return ()


class EachTrialRefit(Refit):
    """Refit every trial's model once, before it is compared with the best.

    A model from estimated normals starts too far off for one round, so it is refitted for as long
    as its inlier count grows.
    """

    name = "each"

    def refit_before_comparison(self, problem: RefitProblem, consensus: Consensus) -> Consensus:
        if not problem.has_min_inliers(consensus):
            return consensus
        for refined in generate_refits(problem, consensus):
            is_growing = refined.n_inliers > MIN_REFIT_GROWTH * consensus.n_inliers
            consensus = refined
            if not (problem.model_spec.normals and is_growing):
                break
        return consensus


class NewBestRefit(Refit):
    """LO-RANSAC's local optimization: refit each new best model, and keep the best round."""

    name = "best"

    def refit_new_best(self, problem: RefitProblem, consensus: Consensus) -> Consensus:
        best = consensus
        for refined in generate_refits(problem, consensus):
            if problem.is_better(refined, best):
                best = refined
        return best


class FinalRefit(Refit):
    """Refit the best model after the last trial, until its inliers converge."""

    name = "final"

    def refit_final(self, problem: RefitProblem, best: Consensus | None) -> tuple[Consensus, ...]:
        if best is None:
            return ()
        start = problem.apply_final_threshold(best)
        return tuple(generate_refits(problem.with_threshold(start.threshold), start))


class SingleRefit(FinalRefit):
    """Refit the best model once, and keep its inlier mask, as scikit-learn and scikit-image do."""

    recounts = False

    def refit_final(self, problem: RefitProblem, best: Consensus | None) -> tuple[Consensus, ...]:
        try:
            return (problem.score_model(problem.fit(best.inliers), best),) if best else ()
        except DegenerateError:
            return ()


REFITS = {refit.name: refit for refit in (FinalRefit(), NewBestRefit(), EachTrialRefit(), Refit())}


def generate_refits(problem: RefitProblem, consensus: Consensus) -> Iterator[Consensus]:
    """Yield one refit per round, until an inlier set repeats or a refit fails."""
    visited_masks, inlier_mask = set(), consensus.inlier_mask
    for _ in range(MAX_REFIT_ROUNDS):
        packed_mask = np.packbits(inlier_mask).tobytes()
        if packed_mask in visited_masks or consensus.n_inliers < problem.model_spec.min_samples:
            return
        visited_masks.add(packed_mask)
        try:
            model = problem.fit(select_rows(problem.points, inlier_mask))
        except DegenerateError:
            return  # the previous model remains the result
        min_count = max(problem.model_spec.min_samples, MIN_REFIT_RETENTION * consensus.n_inliers)
        consensus, inlier_mask = problem.score_refit(model, refit_of=consensus)
        if consensus.n_inliers < min_count:
            return  # one very distant inlier can dominate a fit
        yield consensus
