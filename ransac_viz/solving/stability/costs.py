"""A deterministic estimate of CPU time. Unlike a clock, it gives the same report on any machine.

The unit is about a microsecond on one core.
"""

import math

from ransac_viz.core.problem import Problem

SAMPLE_FIT_COSTS = {
    **dict.fromkeys(("line", "line2d", "line3d", "plane"), 30),
    **dict.fromkeys(("poly2", "poly3", "poly4", "poly5", "linear"), 140),
    **dict.fromkeys(("circle", "sphere", "translation"), 120),
    **dict.fromkeys(("ellipse", "fundamental"), 320),
    "estimator": 800,
}
DEFAULT_SAMPLE_FIT_COST = 220
RESIDUAL_COST, DRAW_COST = 0.01, 1.5  # for each point of the data, and of a sample
SCORE_COST, RUN_COST, ASSESSMENT_COST = 30, 300, 8000
# Relative to the fit of one sample:
BATCHED_FIT_FACTOR, REFIT_FACTOR, DIRECTION_SEARCH_FACTOR = 0.1, 3.3, 10


class CostLimitError(Exception):
    """A run was abandoned, because its cost exceeded `CostMeter.limit`."""


class CostMeter:
    """Accumulates the cost of one run."""

    def __init__(self) -> None:
        self.total, self.limit = 0.0, math.inf

    def reset(self, limit: float) -> None:
        self.total, self.limit = RUN_COST, limit

    def add_cost(self, cost: float) -> None:
        self.total += cost
        if self.total > self.limit:
            raise CostLimitError


class StepCosts:
    """The cost of each step of a run of `problem`."""

    def __init__(self, problem: Problem) -> None:
        model_spec = problem.model_spec
        fit = SAMPLE_FIT_COSTS.get(model_spec.name, DEFAULT_SAMPLE_FIT_COST)
        residuals = RESIDUAL_COST * len(problem.points)
        refit = REFIT_FACTOR * (fit + residuals)
        if model_spec.normals or model_spec.constraint:
            refit = DIRECTION_SEARCH_FACTOR * (max(fit, DEFAULT_SAMPLE_FIT_COST) + residuals)
        is_minimal = problem.sample_size == model_spec.min_samples
        self.scoring = SCORE_COST + residuals
        self.trial = fit + residuals if is_minimal else refit
        self.trial += 0 if problem.scoring.is_count else self.scoring
        self.batched_trial = BATCHED_FIT_FACTOR * fit + residuals + DRAW_COST * problem.sample_size
        self.refit = refit
