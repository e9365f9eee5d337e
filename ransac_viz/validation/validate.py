"""The entry point of validation: from a trial log to its faults and variants."""

import math
from dataclasses import dataclass

from ransac_viz.common import progress
from ransac_viz.common.errors import InputError
from ransac_viz.common.option_names import format_option
from ransac_viz.core.arrays import Indices
from ransac_viz.core.problem import Problem
from ransac_viz.validation.budget import find_budget_fault
from ransac_viz.validation.checked_trial import CheckedTrial
from ransac_viz.validation.comparisons import check_comparisons
from ransac_viz.validation.counts import find_count_faults, find_fit_faults
from ransac_viz.validation.findings import Fault, FaultKind
from ransac_viz.validation.inference import infer_interpretation
from ransac_viz.validation.log import TrialLog
from ransac_viz.validation.sampling import find_sampling_faults

LINE_MODEL_NAMES = ("line", "line2d")
STEPS = ("sample", "fit", "count", "compare", "stop")


@dataclass(frozen=True, eq=False)
class ValidationResult:
    problem: Problem
    log: TrialLog
    checked_trials: tuple[CheckedTrial, ...]
    faults: tuple[Fault, ...]  # ordered by trial, then by step
    variants: tuple[str, ...]  # names of the valid variants that the program uses


def validate_log(problem: Problem, log: TrialLog, point_indices: Indices) -> ValidationResult:
    """Replay `log` on `problem` and collect its faults.

    `point_indices` maps each input row to the index of its point, or to -1 if it was skipped.
    """
    _check_compatibility(problem, log)
    problem = problem.with_threshold(problem.threshold)
    interpretation, trials = infer_interpretation(problem, log, point_indices), []
    for entry in log.entries:
        trials.append(CheckedTrial.from_entry(entry, interpretation))
        progress.report("Trials", len(trials), len(log.entries))

    subsets = [entry.subset for entry in log.entries]
    faults = [
        *find_sampling_faults(subsets, interpretation.index_mapping),
        *find_fit_faults(trials, interpretation),
        *find_count_faults(trials, interpretation),
    ]
    comparison_fault, comparison_variants = (
        check_comparisons(trials, interpretation) if log.has_best_flags else (None, ())
    )
    faults += filter(None, [comparison_fault])
    if not any(fault.kind is FaultKind.RESEEDED for fault in faults):  # more trials would not help
        faults += filter(None, [find_budget_fault(trials, problem)])
    faults.sort(key=_get_sort_key)

    is_used = {
        "from_one": interpretation.index_mapping.base == 1,
        "rounded": log.slope_precision.is_rounded or log.intercept_precision.is_rounded,
    }
    variants = [name for name in is_used if is_used[name]]
    variants += [*interpretation.variants, *comparison_variants]
    return ValidationResult(
        problem, log, tuple(trials), tuple(faults), tuple(dict.fromkeys(variants))
    )


def _get_sort_key(fault: Fault) -> tuple[float, int]:
    return math.inf if fault.trial is None else fault.trial, STEPS.index(fault.step)


def _check_compatibility(problem: Problem, log: TrialLog) -> None:
    """Raise `InputError` if `log` cannot come from a run on `problem`."""
    min_samples = problem.model_spec.min_samples
    if (
        any(entry.slope for entry in log.entries)
        and problem.model_spec.name not in LINE_MODEL_NAMES
    ):
        raise InputError(
            "The log has slopes, but the model is not a line. "
            f"Add {format_option('model', 'line')}, or omit slope and intercept."
        )
    for trial_number, entry in enumerate(log.entries, start=1):
        if len(entry.subset) > len(problem.points):
            raise InputError(
                f"The subset of trial {trial_number:,} has more indices than the data has points "
                f"({len(problem.points):,}). Pass the data that the program ran on."
            )
        if len(entry.subset) < min_samples:
            raise InputError(
                f"The subset of trial {trial_number:,} has {len(entry.subset)} of the "
                f"{min_samples} indices that this model needs. Log every index of each sample, "
                "separated by spaces."
            )
