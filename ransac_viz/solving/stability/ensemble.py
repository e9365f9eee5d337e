"""The results of one configuration over many seeds, grouped into distinct solutions."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ransac_viz.core.arrays import Floats
from ransac_viz.core.model import Model
from ransac_viz.core.problem import Problem
from ransac_viz.core.run import Run
from ransac_viz.solving.stability.repeater import Repetition
from ransac_viz.statistics.subsampling import compute_spread, draw_subsample

TOLERANCE = 0.1  # of the threshold that suits the noise, or of the data's spread if that is less
MIN_AGREEMENT = 0.95  # of the seeds, for a stable result
MAX_COMPARED_POINTS = 5000
MAX_DISTANCE = 100  # in units of the data's spread; bounds an infinite residual
ROUNDING_DISTANCE = 1e-5  # in units of the tolerance


class FitMetric:
    """The distance between two results: the RMS difference of their inliers' residuals.

    It needs only `residuals`, so it applies to every model, and has the unit of the threshold.
    """

    def __init__(self, problem: Problem, threshold: float) -> None:
        """`threshold` is the one that suits the noise."""
        self._points = np.asfortranarray(draw_subsample(problem.points, MAX_COMPARED_POINTS))
        self._space = problem.model_spec.space
        spread = float(compute_spread(self._points)[self._space.residual_columns].max())
        # Results within this distance are the same solution.
        self.tolerance = TOLERANCE * min(threshold, spread or threshold)
        self._max_residual = MAX_DISTANCE * max(spread, threshold)

    @np.errstate(all="ignore")
    def compute_distances(self, runs: Sequence[Run]) -> Floats:
        """Return the matrix of pairwise distances. Every run must have a model."""
        residuals = np.array([self._compute_residuals(run) for run in runs])
        thresholds = np.array([[run.residual_threshold] for run in runs])
        magnitudes = np.abs(residuals)
        is_inlier = magnitudes <= np.maximum(thresholds, magnitudes.min(axis=1, keepdims=True))
        weights = is_inlier / is_inlier.sum(axis=1, keepdims=True)
        residuals /= self.tolerance  # prevents overflow and underflow of the squares
        # The weighted mean of (a - b)², expanded into matrix products.
        products = (weights * residuals) @ residuals.T
        if not self._space.predicts_y:  # the sign of a shape's residuals is arbitrary
            products = np.abs(products)
        squares = weights @ np.square(residuals).T
        one_way = squares.diagonal()[:, None] - 2 * products + squares
        distances = np.sqrt(np.maximum(one_way + one_way.T, 0) / 2)
        return np.asarray(np.where(distances > ROUNDING_DISTANCE, distances, 0) * self.tolerance)

    def _compute_residuals(self, run: Run) -> Floats:
        """For sequential RANSAC, return each point's distance from the nearest structure."""
        rows = [model.residuals(self._points) for model in list_models(run)]
        residuals = np.fmin.reduce(np.abs(rows)) if run.problem.settings.instances > 1 else rows[0]
        capped: Floats = np.fmin(residuals, self._max_residual, dtype=float)
        return np.fmax(capped, -self._max_residual)


@dataclass(frozen=True, eq=False)
class Solution:
    """The results within the tolerance of one representative `run`."""

    run: Run
    seed: int  # that of `run`
    seeds: tuple[int, ...]
    frequency: float  # the fraction of all the seeds

    def __repr__(self) -> str:
        return f"Solution({self.model}, frequency={self.frequency}, n_inliers={self.n_inliers})"

    @property
    def model(self) -> Any:
        return self.run.model

    @property
    def n_inliers(self) -> int:
        return count_inliers(self.run)


@dataclass(frozen=True, eq=False)
class Ensemble:
    """The runs of `problem` with `options`, one for each seed from 0."""

    problem: Problem  # that of the analyzed run
    options: Mapping[str, Any]
    repetitions: tuple[Repetition, ...]  # by seed
    metric: FitMetric

    def __repr__(self) -> str:
        values = f"spread={self.spread:.3g}, n_inliers={self.n_inliers}"
        return f"Ensemble(residual_threshold={self.residual_threshold}, {values})"

    @cached_property
    def runs(self) -> dict[int, Run]:
        """Those that gave a model, by seed."""
        items = enumerate(self.repetitions)
        return {seed: each.run for seed, each in items if each.run.result}

    @property
    def n_seeds(self) -> int:
        return len(self.repetitions)

    @property
    def n_trials(self) -> int:
        """The median over the seeds."""
        return int(np.median([sum(each.trial_counts) for each in self.repetitions]))

    @property
    def search_trial_count(self) -> int:
        """As `n_trials`, but of each run's longest search, to which `max_trials` applies."""
        return int(np.median([max(each.trial_counts) for each in self.repetitions]))

    @property
    def residual_threshold(self) -> float:
        if self.problem.scoring.takes_threshold or not self.runs:
            return float(self.options.get("residual_threshold", self.problem.threshold))
        return self.solutions[0].run.residual_threshold

    @property
    def n_inliers(self) -> int:
        """The median over the seeds."""
        return int(np.median([*map(count_inliers, self.runs.values())] or 0))

    @property
    def agreement(self) -> float:
        """The fraction of the seeds that give the most frequent solution."""
        return self.solutions[0].frequency if self.runs else 0.0

    @property
    def is_stable(self) -> bool:
        return self.agreement >= MIN_AGREEMENT

    @property
    def cost(self) -> float:
        return sum(each.cost for each in self.repetitions)

    @property
    def spread(self) -> float:
        """The standard deviation of the result between seeds, in the unit of the threshold."""
        return self._summary[0]

    @property
    def solutions(self) -> list[Solution]:
        """In order of descending frequency."""
        return self._summary[1]

    @cached_property
    def _summary(self) -> tuple[float, list[Solution]]:
        """Both need the distance matrix, which is too large to keep."""
        if not self.runs:
            return math.inf, []
        distances = self.metric.compute_distances([*self.runs.values()]) / self.metric.tolerance
        variance = np.square(distances).sum() / (2 * max(1, len(distances) * (len(distances) - 1)))
        return math.sqrt(variance) * self.metric.tolerance, self._group_runs(distances)

    def _group_runs(self, distances: Floats) -> list[Solution]:
        """Repeatedly remove the run with the most neighbors, together with those neighbors."""
        solutions, all_seeds, is_neighbor = [], list(self.runs), distances <= 1
        # Of runs with equally many neighbors, prefer the most central.
        centrality = 1 / (2 + np.where(is_neighbor, distances, 0).sum(axis=1))
        counts, is_left = is_neighbor.sum(axis=1), np.ones(len(distances), bool)
        while is_left.any():
            center = int(np.where(is_left, counts + centrality, 0).argmax())
            members = np.flatnonzero(is_neighbor[center] & is_left)
            seed, seeds = all_seeds[center], tuple(all_seeds[index] for index in members)
            solutions.append(Solution(self.runs[seed], seed, seeds, len(seeds) / self.n_seeds))
            is_left[members] = False
            counts -= is_neighbor[members].sum(axis=0)
        return solutions


def count_inliers(run: Run) -> int:
    """Return the total over the structures of `list_models`."""
    return run.n_inliers + sum(each.n_inliers for each in run.later_runs if each.outcome == "found")


def list_models(run: Run) -> list[Model]:
    """Return the run's model, and those of any further structures that it found."""
    return [run.model, *(later.model for later in run.later_runs if later.outcome == "found")]
