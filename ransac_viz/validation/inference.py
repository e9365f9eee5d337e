"""Selection of the `Interpretation` that best explains a log.

Correct programs differ in index base, distance measure, precision and refitting. Each candidate
pays a penalty for its variants and faults, so the simplest one that fits the log is selected.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice, product

import numpy as np

from ransac_viz.common.errors import InputError
from ransac_viz.core.arrays import Floats, Indices, compute_resolution
from ransac_viz.core.consensus import compute_distances
from ransac_viz.core.problem import Problem
from ransac_viz.validation.findings import FaultKind
from ransac_viz.validation.fitters import GenericFitter, LineFitter, ModelFitter
from ransac_viz.validation.log import DecimalPrecision, LogEntry, TrialLog
from ransac_viz.validation.replay import IndexMapping, InlierRule, LogInterpretation

MAX_PROBES = 24  # entries on which candidates are compared if none explains the whole log
MIN_THRESHOLD_PROBES = 3  # any single count is explained by some threshold
LARGE_POINT_COUNT = 10_000  # counting is then slow and seldom matches by chance: use fewer probes
# The extra fraction of the probes that a candidate must explain to outrank a simpler one:
VARIANT_PENALTY, FAULT_PENALTY = 0.15, 0.25
MAX_ROUNDING_FRACTION = 0.01  # of the threshold or the data's extent; more is not rounding error


def infer_interpretation(
    problem: Problem, log: TrialLog, point_indices: Indices
) -> LogInterpretation:
    """Return the simplest candidate with no mismatch, or else the one with the lowest cost.

    `point_indices` maps each input row to the index of its point, or to -1 if it was skipped.
    """
    valid = sorted(_iter_valid_candidates(problem, log, point_indices), key=_compute_penalty)
    n_probes = MAX_PROBES if len(problem.points) < LARGE_POINT_COUNT else MAX_PROBES // 4
    probes = log.entries[:: len(log.entries) // n_probes + 1]
    candidates = []
    for candidate in _iter_all_candidates(valid, probes):
        if not any(_count_mismatches(candidate, entry) for entry in (*probes, *log.entries)):
            return candidate
        candidates.append(candidate)

    best, min_cost = candidates[0], math.inf
    for candidate in sorted(candidates, key=_compute_penalty):
        if candidate.rule.fault_kind and not _is_mostly_consistent(candidate, probes):
            continue  # naming a specific cause requires strong evidence
        cost = _compute_penalty(candidate) * len(probes)
        for entry in probes:
            if cost >= min_cost:
                break
            cost += _count_mismatches(candidate, entry)
        if cost < min_cost:
            best, min_cost = candidate, cost
    return best


def _count_mismatches(candidate: LogInterpretation, entry: LogEntry) -> int:
    replay = candidate.replay_trial(entry)
    if replay.inliers is None and entry.has_model and entry.n_inliers:
        return 1  # not a fault, but a candidate in which the sample has a model is more likely
    return [replay.matches_model, replay.matches_count].count(False)


def _is_mostly_consistent(candidate: LogInterpretation, probes: Sequence[LogEntry]) -> bool:
    """Return True if `candidate` reproduces the counts of at least 90% of `probes`."""
    failures = (entry for entry in probes if not candidate.replay_trial(entry).matches_count)
    return next(islice(failures, len(probes) // 10, None), None) is None


def _compute_penalty(candidate: LogInterpretation) -> float:
    fault_penalty = FAULT_PENALTY if candidate.rule.fault_kind else 0
    return VARIANT_PENALTY * len(candidate.variants) + fault_penalty


def _iter_valid_candidates(
    problem: Problem, log: TrialLog, point_indices: Indices
) -> Iterator[LogInterpretation]:
    mappings, fitters = _build_index_mappings(log, point_indices), _build_fitters(problem, log)
    for mapping, (fitter, variants), uses_refit, excludes_sample in product(
        mappings, fitters, (False, True), (False, True)
    ):
        is_used = {
            "from_one": mapping.base != mappings[0].base,
            "refits": uses_refit,
            "leaves_sample_out": excludes_sample,
        }
        variants += tuple(name for name in is_used if is_used[name])
        rule = InlierRule(problem.threshold)
        yield LogInterpretation(mapping, fitter, rule, uses_refit, excludes_sample, variants)


def _iter_all_candidates(
    valid: Sequence[LogInterpretation], probes: Sequence[LogEntry]
) -> Iterator[LogInterpretation]:
    """Yield `valid` and their faulty versions by penalty, then those with another threshold."""
    threshold = valid[0].rule.threshold
    faulty_rules = (
        InlierRule(threshold, FaultKind.NO_ABS),
        InlierRule(math.sqrt(threshold), FaultKind.SQUARED_RESIDUALS),
    )
    # With refits and no logged models to confirm them, a faulty rule explains almost any counts.
    testable = [each for each in valid if each.fitter.log.has_models or not each.uses_refit]
    faulty = [replace(candidate, rule=rule) for candidate in testable for rule in faulty_rules]
    yield from sorted([*valid, *faulty], key=_compute_penalty)
    for candidate in valid:
        if not candidate.uses_refit and (inferred := _infer_threshold(candidate, probes)):
            yield replace(candidate, rule=InlierRule(inferred, FaultKind.DISAGREEMENT))


def _infer_threshold(candidate: LogInterpretation, probes: Sequence[LogEntry]) -> float | None:
    """Return the threshold with the fewest digits that reproduces the count of every probe."""
    points, low, high = candidate.problem.points, 0.0, math.inf
    for entry in probes:
        replay, count = candidate.replay_trial(entry), entry.n_inliers
        if replay.inliers and replay.sample_fit and count is not None:
            count += len(entry.subset) if candidate.excludes_sample else 0
            if not 0 < count <= len(points):
                return None
            distances = np.sort(compute_distances(replay.inliers.fit.model, points))
            distances = np.append(distances, math.inf)
            low, high = max(low, distances[count - 1]), min(high, distances[count])
    if (
        len(probes) < MIN_THRESHOLD_PROBES
        or not MAX_ROUNDING_FRACTION * candidate.rule.threshold < low <= high * 1.001 < math.inf
    ):
        return None
    low, high = low * (1 - 1e-9), high * (1 + 1e-9)
    rounded = (float(f"{(low + high) / 2:.{n_digits}g}") for n_digits in range(1, 10))
    return next((threshold for threshold in rounded if low <= threshold <= high), None)


def _build_index_mappings(log: TrialLog, point_indices: Indices) -> list[IndexMapping]:
    """Return the feasible mappings: 0-based or 1-based, counting skipped rows or not."""
    indices = np.array([index for entry in log.entries for index in entry.subset])
    compacted = [point_indices[point_indices >= 0]] if (point_indices < 0).any() else []
    mappings = [IndexMapping(base, rows) for base in (0, 1) for rows in (*compacted, point_indices)]
    if feasible := [mapping for mapping in mappings if mapping.has_indices(indices)]:
        return feasible
    n_rows = len(point_indices)
    raise InputError(
        f"The log has indices from {indices.min():,} to {indices.max():,}, but the data has "
        f"{n_rows:,} rows, numbered 0 to {n_rows - 1:,} or 1 to {n_rows:,}. Pass the data that the "
        "program ran on. If this is that data, the program samples an index that is out of range."
    )


def _build_fitters(problem: Problem, log: TrialLog) -> list[tuple[ModelFitter, tuple[str, ...]]]:
    """Return each candidate fitter with the names of its variants."""
    min_error = 100 * compute_resolution(problem.points)  # allows any order of operations
    errors = [(min_error, ()), (np.maximum(min_error, _estimate_data_error(problem)), ("coarse",))]
    match problem.model_spec.name:
        case "line":
            metrics = [(False, ()), (True, ("perpendicular",))]
        case "line2d":
            metrics = [(True, ())]
        case _:
            return [(GenericFitter(problem, log, error), variants) for error, variants in errors]
    return [
        (LineFitter(problem, log, error, is_perpendicular), (*metric_variants, *error_variants))
        for (is_perpendicular, metric_variants), (error, error_variants) in product(metrics, errors)
    ]


def _estimate_data_error(problem: Problem) -> Floats:
    """Return the error per column if the program uses float32, or rounded the points it saved."""
    points = problem.points[:: len(problem.points) // 200 + 1]
    scales = np.append(np.ptp(points[:, :-1], axis=0) / 10, problem.threshold)
    max_error = MAX_ROUNDING_FRACTION * scales
    float32_error = np.finfo(np.float32).eps * abs(points).max(axis=0)
    decimal_error = np.array(
        [
            DecimalPrecision.from_values(column).compute_max_error(max(column, key=abs))
            for column in points.T.tolist()
        ]
    )
    is_rounded = (decimal_error <= max_error) & (points % 1 != 0).any(axis=0)  # integers are exact
    error: Floats = np.maximum(
        np.minimum(float32_error, max_error), np.where(is_rounded, decimal_error, 0)
    )
    return error
