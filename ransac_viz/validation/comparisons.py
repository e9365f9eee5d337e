"""Detection of faults in selecting the best model.

The `is_best` flags are tested against the logged counts, even if those counts are wrong.
"""

import math
from collections.abc import Sequence

import numpy as np

from ransac_viz.core.arrays import Range
from ransac_viz.core.consensus import compute_distances
from ransac_viz.core.scoring import MsacScoring
from ransac_viz.validation.checked_trial import CheckedTrial
from ransac_viz.validation.findings import Fault, FaultKind, MessageArguments
from ransac_viz.validation.fitters import ApproximateModel
from ransac_viz.validation.replay import LogInterpretation

UNBOUNDED = (-math.inf, math.inf)


def check_comparisons(
    trials: Sequence[CheckedTrial], interpretation: LogInterpretation
) -> tuple[Fault | None, tuple[str, ...]]:
    """Return a fault, or else the names of the valid variants that explain the `is_best` flags."""
    is_best = [bool(trial.entry.is_best) for trial in trials]
    counts: list[Range] = [trial.count_range or UNBOUNDED for trial in trials]
    conflict = _find_first_conflict(counts, counts, is_best)
    if conflict is None:
        return None, ()
    uses_previous_count = any(is_best) and _is_compared_with_previous(counts, is_best)
    if any(is_best) and not uses_previous_count:
        scores = [_compute_msac_score(trial, interpretation) for trial in trials]
        if _find_first_conflict(scores, scores, is_best) is None:
            return None, ("msac",)
        refit_counts = [
            _compute_refit_count_range(trial, interpretation) if flag else UNBOUNDED
            for trial, flag in zip(trials, is_best, strict=True)
        ]
        if _find_first_conflict(counts, refit_counts, is_best) is None:
            return None, ("refits_bests",)

    index, other_index = conflict
    arguments: MessageArguments = {"k": counts[index][1]}
    if other_index is None:
        return Fault(FaultKind.DISAGREEMENT, "compare", "keeps_none", None), ()
    if is_best[index]:  # report the trial that should have remained the best
        other_index = max(range(index), key=lambda earlier: counts[earlier][0])
    arguments |= {"best": counts[other_index][1], "rival": other_index + 1}
    if uses_previous_count and is_best[index]:
        previous = max(earlier for earlier in range(index) if counts[earlier] != UNBOUNDED)
        arguments |= {"last": counts[previous][1], "previous": previous + 1}
        return Fault(FaultKind.COMPARES_WITH_LAST, "compare", "last", index, arguments), ()
    message_key = "keeps_worse" if is_best[index] else "drops_better"
    return Fault(FaultKind.DISAGREEMENT, "compare", message_key, index, arguments), ()


def _find_first_conflict(
    scores: Sequence[Range], scores_as_best: Sequence[Range], is_best: Sequence[bool]
) -> tuple[int, int | None] | None:
    """Return the first (later, earlier) pair of trial indices whose scores contradict `is_best`.

    `scores_as_best` holds the score that later trials must exceed once a trial is the best. Ties
    are valid either way. Trials before the first best need only not exceed it, because a program
    may require a minimum count or flag only its final best. If no trial is flagged although one
    has a positive score, return (0, None).
    """
    if not any(is_best):
        return (0, None) if any(low > 0 for low, _ in scores) else None
    best_index = is_best.index(True)
    for index, (low, high) in enumerate(scores):
        best_low, best_high = scores_as_best[best_index]
        if high < best_low if is_best[index] else low > best_high:
            return max(index, best_index), min(index, best_index)
        best_index = index if is_best[index] else best_index
    return None


def _is_compared_with_previous(counts: Sequence[Range], is_best: Sequence[bool]) -> bool:
    """Return True if every flag is consistent with `count > previous_count`."""
    previous = (0.0, 0.0)
    for (low, high), flag in zip(counts, is_best, strict=True):
        if high <= 0 or (low, high) == UNBOUNDED:
            previous = (0, previous[1])  # a skipped trial may keep the count or reset it to 0
            continue
        if high < previous[0] if flag else low > previous[1]:
            return False
        previous = low, high
    return True


def _compute_msac_score(trial: CheckedTrial, interpretation: LogInterpretation) -> Range:
    """Return the MSAC cost ±0.1%, negated so that higher is better, as for a count."""
    if trial.model is None:
        return UNBOUNDED
    problem = interpretation.problem
    distances = compute_distances(trial.model, problem.points)
    cost = MsacScoring().compute_score(distances, problem.threshold, problem.points)
    return -1.001 * cost, -0.999 * cost


@np.errstate(all="ignore")
def _compute_refit_count_range(trial: CheckedTrial, interpretation: LogInterpretation) -> Range:
    """Return the counts that LO-RANSAC could reach by refitting the model of `trial`."""
    if trial.model is None or trial.count_range is None:
        return UNBOUNDED
    low, high = trial.count_range
    residual_range = interpretation.rule.residual_ranges[0]
    for fit, _ in interpretation.iter_refits(ApproximateModel(trial.model, 0.0), trial.subset):
        inliers = interpretation.classify_points(fit, residual_range, trial.subset)
        low, high = min(low, inliers.min_count), max(high, inliers.max_count)
    return low, high
