"""The result of a problem for any seed, from the ordinary loop but at a fraction of its cost.

Only a trial with enough inliers to beat the best so far can affect the result. Inliers are
therefore counted for a batch of samples at once, and the loop receives only those samples.
"""

import hashlib
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from ransac_viz.core.arrays import Floats, Indices
from ransac_viz.core.consensus import Consensus
from ransac_viz.core.loop import ransac
from ransac_viz.core.model import Model
from ransac_viz.core.problem import Problem
from ransac_viz.core.refits import Refit, RefitProblem
from ransac_viz.core.run import Run
from ransac_viz.core.samplers import Sampler, SamplingProblem
from ransac_viz.solving.sequential import run_sequential_searches
from ransac_viz.solving.stability.batches import (
    PROBE_COUNT,
    compute_max_counts,
    compute_min_count,
    is_batch_countable,
)
from ransac_viz.solving.stability.costs import ASSESSMENT_COST, CostMeter, StepCosts

FIRST_BATCH_SIZE = 24
MIN_BATCH_SIZE = 3  # fewer samples are faster in the loop
MAX_BATCH_RESIDUALS = 48_000  # samples times points; a larger array leaves the CPU cache
MAX_CACHED_SAMPLES = 128  # for each seed


@dataclass(frozen=True)
class Repetition:
    run: Run  # with only its last trial, which has the best consensus; all would exhaust memory
    cost: float  # see `costs.py`

    @classmethod
    def from_run(cls, run: Run) -> "Repetition":
        """Reuse a run of the ordinary loop, at no cost."""
        first, *later = (replace(each, trials=each.trials[-1:]) for each in (run, *run.later_runs))
        return cls(replace(first, later_runs=tuple(later)), 0)

    @property
    def trial_counts(self) -> list[int]:
        """One for each search of sequential RANSAC."""
        return [each.trials[-1].index + 1 for each in (self.run, *self.run.later_runs)]


class SampleCache:
    """A seed draws the same samples at every threshold, so its first ones are drawn only once."""

    def __init__(self) -> None:
        self._samples: dict[tuple[int, int], list[Indices]] = {}

    def generate_samples(self, problem: Problem, seed: int) -> Iterator[Indices]:
        known = self._samples.setdefault((seed, problem.sample_size), [])
        yield from known
        problem = problem.with_options(seed=seed)
        for subset in islice(problem.sampler.generate_samples(problem), len(known), None):
            if len(known) < MAX_CACHED_SAMPLES:
                known.append(subset)
            yield subset


class Repeater:
    """Runs `problem`. Each result equals that of `ransac` with the same seed."""

    def __init__(self, problem: Problem, samples: SampleCache) -> None:
        self._problem, self._samples, self.meter = problem, samples, CostMeter()
        self._screen = _Screen(problem, self.meter)

    def run(self, seed: int, max_cost: float = math.inf) -> Repetition:
        """Raise CostLimitError as soon as the run costs more than `max_cost`."""
        self.meter.reset(max_cost)
        run = self._screen.run(self._samples.generate_samples(self._problem, seed))
        if self._problem.settings.instances > 1:  # the later searches draw their own samples
            run = replace(run, problem=self._problem.with_options(seed=seed))
            self.meter.add_cost(ASSESSMENT_COST)
            run = replace(run, later_runs=tuple(run_sequential_searches(run, self._search)))
        return Repetition(run, self.meter.total)

    def _search(self, problem: Problem) -> Run:
        self.meter.add_cost(ASSESSMENT_COST + PROBE_COUNT * StepCosts(problem).trial)
        return _Screen(problem, self.meter).run(problem.sampler.generate_samples(problem))


class _Screen(Sampler):
    """As the loop's sampler, it yields the samples that may become the best, up to the limit."""

    name = "screened"

    def __init__(self, problem: Problem, meter: CostMeter) -> None:
        self.problem, self.trial_count = problem, 0
        self._meter, self._costs = meter, StepCosts(problem)
        self._samples: Iterator[Indices] = iter(())
        self._refit = _ObservedRefit(problem.refit)
        fit = _CachedFit(problem, meter)
        model_spec = replace(problem.model_spec, fit=fit)
        self._screened = replace(problem, sampler=self, refit=self._refit, model_spec=model_spec)
        self._max_batch_size = MAX_BATCH_RESIDUALS // len(problem.points)
        if self._max_batch_size < MIN_BATCH_SIZE or not is_batch_countable(problem):
            self._max_batch_size = 1

    def run(self, samples: Iterator[Indices]) -> Run:
        self._samples, self.trial_count, self._refit.best = samples, 0, None
        run = ransac(self._screened)
        last_trial = replace(run.trials[-1], index=self.trial_count - 1)
        return replace(run, problem=self.problem, trials=(last_trial,))

    def generate_samples(self, problem: SamplingProblem) -> Iterator[Indices]:
        limit, min_count = 1, 0
        while batch := self._draw_batch(limit):
            for subset, max_count in zip(batch, self._count_inliers(batch), strict=True):
                if self.trial_count >= limit:
                    return
                self.trial_count += 1
                if max_count >= min_count:
                    self._meter.add_cost(self._costs.trial)
                    yield subset
                    best = self._refit.best
                    limit = self.problem.get_trial_limit(best)
                    min_count = compute_min_count(self.problem, best)

    def compute_clean_probability(self, problem: SamplingProblem, best: Consensus) -> float:
        return 0.0  # the loop does not see every trial, so `generate_samples` applies the limit

    def _draw_batch(self, trial_limit: int) -> list[Indices]:
        """Batches grow gradually, because a new best may lower `trial_limit` at any time."""
        size = min(self._max_batch_size, FIRST_BATCH_SIZE + self.trial_count)
        return list(islice(self._samples, max(0, min(size, trial_limit - self.trial_count))))

    def _count_inliers(self, batch: list[Indices]) -> list[int]:
        """Return an upper bound on each sample's inlier count."""
        if len(batch) < MIN_BATCH_SIZE:
            return [len(self.problem.points)] * len(batch)
        self._meter.add_cost(len(batch) * self._costs.batched_trial)
        return compute_max_counts(self.problem, np.array(batch))


class _ObservedRefit(Refit):
    """Delegates to `refit`, and records the best consensus."""

    def __init__(self, refit: Refit) -> None:
        self._refit = refit
        self.best: Consensus | None = None

    def refit_before_comparison(self, problem: RefitProblem, consensus: Consensus) -> Consensus:
        return self._refit.refit_before_comparison(problem, consensus)

    def refit_new_best(self, problem: RefitProblem, consensus: Consensus) -> Consensus:
        self.best = self._refit.refit_new_best(problem, consensus)
        return self.best

    def refit_final(self, problem: RefitProblem, best: Consensus | None) -> tuple[Consensus, ...]:
        return self._refit.refit_final(problem, best)


class _CachedFit:
    """Many seeds converge on the same inliers, so each set of them is fitted only once."""

    def __init__(self, problem: Problem, meter: CostMeter) -> None:
        self._fit, self._sample_size = problem.model_spec.fit, problem.sample_size
        self._meter, self._costs = meter, StepCosts(problem)
        self._models: dict[bytes, Model] = {}

    def __call__(self, points: Floats) -> Model:
        if len(points) <= self._sample_size:
            return self._fit(points)
        key = hashlib.sha1(points.tobytes("A"), usedforsecurity=False).digest()
        self._meter.add_cost(self._costs.scoring)
        if key not in self._models:
            self._meter.add_cost(self._costs.refit)
            self._models[key] = self._fit(points)
        return self._models[key]
