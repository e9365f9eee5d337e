"""A trial log as a Run, with the program's own models, counts and choices of the best."""

from dataclasses import replace

from ransac_viz.core.consensus import Consensus
from ransac_viz.core.problem import Problem
from ransac_viz.core.refits import REFITS
from ransac_viz.core.run import Run
from ransac_viz.core.samplers import FixedSampler
from ransac_viz.core.trial import Trial
from ransac_viz.validation.checked_trial import CheckedTrial
from ransac_viz.validation.validate import ValidationResult


def build_logged_run(result: ValidationResult, trial_count: int) -> Run:
    """Return the first `trial_count` trials. Without `is_best` flags, the highest count is best."""
    checked_trials = result.checked_trials[:trial_count]
    problem = replace(
        result.problem,
        sampler=FixedSampler([checked.subset for checked in checked_trials]),
        refit=REFITS["none"],
        settings=replace(result.problem.settings, min_samples=len(checked_trials[0].subset)),
    )
    trials, best = [], None
    for index, checked in enumerate(checked_trials):
        subset, candidate = checked.subset[checked.subset >= 0], _build_consensus(checked, problem)
        if candidate is None:
            trials.append(Trial(problem, index, subset, best, skip_reason="no_fit"))
            continue
        is_highest = best is None or candidate.n_inliers > best.n_inliers
        if checked.entry.is_best if result.log.has_best_flags else is_highest:
            best = candidate
        trials.append(Trial(problem, index, subset, best, candidate=candidate))
    return Run(problem, tuple(trials), ())


def _build_consensus(checked: CheckedTrial, problem: Problem) -> Consensus | None:
    """The count is the logged one, even if it is wrong."""
    model, count = checked.model, checked.entry.n_inliers
    if model is None:
        return None
    if count is None:
        return problem.score_model(model)
    return Consensus(problem.points, model, problem.threshold, count, count)
