"""Runs the ensembles of an analysis, within a budget. Costs are in the unit of `costs.py`."""

import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from ransac_viz.common import progress
from ransac_viz.core.problem import Problem
from ransac_viz.core.run import Run
from ransac_viz.options.stability import DEFAULT_SEEDS, MIN_SEEDS
from ransac_viz.solving.stability.costs import CostLimitError
from ransac_viz.solving.stability.ensemble import Ensemble, FitMetric
from ransac_viz.solving.stability.repeater import Repeater, Repetition, SampleCache

MIN_THRESHOLD_RATIO = 1.15  # between two thresholds that are worth comparing
BUDGET_POINT_COUNT = 500  # with more points, every budget grows with the square root of their count
BASELINE_BUDGET, SEARCH_BUDGET, SWEEP_BUDGET = 1_400_000, 1_300_000, 600_000
SURVEY_COST, MEASUREMENT_COST = 110_000, 500_000  # of one ensemble
MIN_SURVEY_SEEDS, MAX_SURVEY_COST = 10, 400_000  # a survey that cannot run so many is discarded
PILOT_SEED_COUNT = 3  # a survey is abandoned once it is this many seeds behind its budget


class SeedExperiment:
    """Measures the problem of `run` with any options, and never repeats a run."""

    def __init__(self, run: Run, threshold: float, seed_count: int | None) -> None:
        """`threshold` is the one that suits the noise.

        The baseline runs `seed_count` seeds at any cost, and the budgets grow in proportion. If it
        is None, the baseline too has a budget.
        """
        self.problem, self.threshold = run.problem, threshold
        self.seed_count = seed_count or DEFAULT_SEEDS
        self.metric = FitMetric(run.problem, threshold)
        self._samples = SampleCache()
        self._scale = math.sqrt(max(1, len(run.problem.points) / BUDGET_POINT_COUNT))
        self._remaining_budget = 0.0
        max_cost = math.inf if seed_count else self._scale * BASELINE_BUDGET
        self.baseline = self._measure_baseline(run, max_cost)
        if seed_count:
            self._scale = max(self._scale, self.baseline.cost / BASELINE_BUDGET)
        self._ensembles = {frozenset[tuple[str, Any]](): self.baseline}

    @property
    def skipped_count(self) -> int:
        """The number of surveys that were too costly to run."""
        return sum(not each.n_seeds for each in self._ensembles.values())

    def add_budget(self, cost: float) -> None:
        self._remaining_budget += self._scale * cost

    def get_threshold_options(self, factor: float) -> dict[str, Any]:
        """Return the option for `factor` times `threshold`, or none if the problem's is close."""
        threshold = float(f"{factor * self.threshold:.{3 if factor == 1 else 2}g}")
        low, high = sorted((threshold, self.problem.threshold))
        if high < MIN_THRESHOLD_RATIO * low or not self.problem.scoring.takes_threshold:
            return {}
        return {"residual_threshold": threshold}

    def survey(self, options: Mapping[str, Any]) -> Ensemble:
        """Return a small ensemble. It has no seeds if MIN_SURVEY_SEEDS are too costly."""
        known = self._ensembles.get(frozenset(options.items()))
        return known or self._extend(Ensemble(self.problem, options, (), self.metric), SURVEY_COST)

    def measure(self, options: Mapping[str, Any]) -> Ensemble:
        """Return the survey of `options`, with more seeds if the budget allows."""
        ensemble = self.survey(options)
        return self._extend(ensemble, MEASUREMENT_COST) if options and ensemble.runs else ensemble

    def _measure_baseline(self, run: Run, max_cost: float) -> Ensemble:
        is_first_seed = run.problem.library == Problem.library and run.problem.settings.seed == 0
        repetitions = [Repetition.from_run(run)] if is_first_seed else []
        repeater, cost = Repeater(self.problem.with_options(), self._samples), 0.0
        for seed in self._generate_seeds({}, len(repetitions)):
            if seed >= MIN_SEEDS and cost + repetitions[-1].cost > max_cost:
                break
            repetitions.append(_run_quietly(repeater, seed, math.inf))
            cost += repetitions[-1].cost
        return Ensemble(self.problem, {}, tuple(repetitions), self.metric)

    def _extend(self, ensemble: Ensemble, target_cost: float) -> Ensemble:
        options, repetitions, cost = ensemble.options, list(ensemble.repetitions), ensemble.cost
        min_seed_count = min(MIN_SURVEY_SEEDS, self.seed_count)
        repeater = Repeater(self.problem.with_options(**options), self._samples)
        with suppress(CostLimitError):
            for seed in self._generate_seeds(options, len(repetitions)):
                max_cost = self._remaining_budget
                if seed < min_seed_count:
                    fraction = min(1, (seed + PILOT_SEED_COUNT) / min_seed_count)
                    max_cost = min(max_cost, fraction * self._scale * MAX_SURVEY_COST - cost)
                elif cost > self._scale * target_cost:
                    break
                try:
                    repetitions.append(_run_quietly(repeater, seed, max_cost))
                finally:
                    self._remaining_budget -= repeater.meter.total
                cost += repetitions[-1].cost
        kept = tuple(repetitions) if len(repetitions) >= min_seed_count else ()
        if len(kept) > ensemble.n_seeds:
            ensemble = replace(ensemble, repetitions=kept)
        self._ensembles[frozenset(options.items())] = ensemble
        return ensemble

    def _generate_seeds(self, options: Mapping[str, Any], start: int) -> Iterator[int]:
        task = f"Seeds at threshold {options.get('residual_threshold', self.problem.threshold):.3g}"
        for seed in range(start, self.seed_count):
            progress.report(task, seed, self.seed_count)
            yield seed


def _run_quietly(repeater: Repeater, seed: int, max_cost: float) -> Repetition:
    with progress.use_progress_listener(None):
        return repeater.run(seed, max_cost)
