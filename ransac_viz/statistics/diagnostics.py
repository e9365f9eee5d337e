"""Compare a run with the analysis of its data."""

import numpy as np

from ransac_viz.core.arrays import Floats, Mask
from ransac_viz.core.consensus import Consensus, compute_distances
from ransac_viz.core.diagnostics import Diagnostics, LeastSquaresEffect, ThresholdFault
from ransac_viz.core.problem import RunSummary
from ransac_viz.statistics.analysis import MAX_NOISE_DISTANCE, DataAnalysis
from ransac_viz.statistics.depth import estimate_depth
from ransac_viz.statistics.hypotheses import HypothesisSet
from ransac_viz.statistics.least_squares import compare_least_squares

MIN_KEPT_FRACTION = 0.75  # of the structure's points, by a band that is not too tight
MAX_OUTLIER_FRACTION = 0.15  # of the inliers of a band that is not too loose
MIN_TIE_RATIO = 0.9  # between the counts of two models that nearly tie
MIN_DISPUTED_FRACTION = 0.05  # of the inliers: points that only one of two different models fits


@np.errstate(all="ignore")
def diagnose_run(
    analysis: DataAnalysis, run: RunSummary, *, compares_models: bool = True
) -> Diagnostics:
    """Without `compares_models`, omit `better_model` and `depth`, which fit other model classes."""
    reference = analysis.reference
    fault = _find_threshold_fault(_select_search(run, reference), reference) if reference else None
    suggested_threshold = reference.threshold if reference else None
    if len(run.instances) > 1:
        return Diagnostics(suggested_threshold, threshold_fault=fault)
    is_found = run.outcome == "found"
    is_photo_match = bool(run.data.space.default_threshold) and is_found
    result = run.result if is_found else None
    return Diagnostics(
        suggested_threshold=suggested_threshold,
        pattern=analysis.pattern,
        better_model=analysis.get_better_model(result) if compares_models else None,
        excluded_angle=None if is_found else analysis.excluded_angle,
        depth=estimate_depth(run.problem) if is_photo_match and compares_models else None,
        threshold_fault=fault,
        competing_model=_find_competing_model(run, analysis.hypotheses) if reference else None,
        least_squares=_classify_least_squares(run, reference, fault),
    )


def _select_search(run: RunSummary, reference: Consensus) -> RunSummary:
    """Return the search, of sequential RANSAC, whose result is nearest to `reference`."""

    def measure_distance(search: RunSummary) -> float:
        assert search.result
        return float(np.median(compute_distances(search.result.model, reference.inliers)))

    return min(run.instances, key=measure_distance) if len(run.instances) > 1 else run


def _find_threshold_fault(run: RunSummary, reference: Consensus) -> ThresholdFault | None:
    """Judge by the effect: a band may differ from the automatic one, and hold the same points."""
    if run.result is None:
        return None
    threshold = run.result.threshold
    own, others = (
        compute_distances(each.model, reference.points) for each in (run.result, reference)
    )
    inlier_count = np.count_nonzero(own <= threshold)
    # The run may have found another structure, whose band has an edge of its own.
    has_edge = inlier_count >= MIN_KEPT_FRACTION * np.count_nonzero(own <= 4 * threshold)
    if np.count_nonzero(others <= threshold) < MIN_KEPT_FRACTION * reference.n_inliers:
        return None if has_edge else "too_tight"
    max_noise = MAX_NOISE_DISTANCE * reference.threshold
    displacement = np.median(own[others <= reference.threshold])
    if threshold <= max_noise or (has_edge and displacement > threshold):
        return None
    admitted_count = np.count_nonzero((own <= threshold) & (others > max_noise))
    is_harmed = displacement > reference.threshold / 2 or run.outcome != "found"
    if admitted_count > (0 if is_harmed else MAX_OUTLIER_FRACTION * inlier_count):
        return "too_loose"
    return "too_loose" if admitted_count and _is_dragged_like_baseline(run, reference) else None


def _is_dragged_like_baseline(run: RunSummary, reference: Consensus) -> bool:
    """Return True if the result agrees with a least-squares fit that outliers drag off."""
    return (
        _classify_least_squares(run, reference, None) == "agrees"
        and _classify_least_squares(run, reference, "too_loose") == "dragged"
    )


def _find_competing_model(run: RunSummary, hypotheses: HypothesisSet) -> Consensus | None:
    """Return the best clearly different model, if its band holds nearly as many points or more."""
    if run.result is None:
        return None
    threshold = run.result.threshold
    own = np.abs(hypotheses.compute_residuals(run.result.model)) / threshold
    min_disputed_count = max(2, MIN_DISPUTED_FRACTION * np.count_nonzero(own <= 1))

    def is_different(residuals: Floats) -> Mask:
        other = np.abs(residuals) / threshold
        is_disputed = (np.minimum(own, other) <= 1) & (np.maximum(own, other) > 2)
        return np.asarray(is_disputed.sum(axis=-1) >= min_disputed_count)

    for model in hypotheses.refine_best(threshold, is_different(hypotheses.residuals)):
        if model and is_different(hypotheses.compute_residuals(model)):
            competing = run.problem.with_threshold(threshold).score_model(model)
            return competing if competing.n_inliers >= MIN_TIE_RATIO * run.n_inliers else None
    return None


def _classify_least_squares(
    run: RunSummary, reference: Consensus | None, fault: ThresholdFault | None
) -> LeastSquaresEffect:
    """Compare it with the run's result or, if the threshold is at `fault`, with `reference`."""
    problem, fitted = run.problem, run.least_squares
    robust = reference if fault else run.result if run.outcome == "found" else None
    if robust is None or fitted is None or run.later_runs:
        return "unknown"
    max_noise = MAX_NOISE_DISTANCE * (reference or robust).threshold
    effect = compare_least_squares(robust, fitted.model, problem.model_spec, max_noise)
    was_counted = problem.scoring.takes_threshold and not problem.duplicate_points
    holds_more = was_counted and not fault and fitted.n_inliers > robust.n_inliers
    return "rival" if effect == "differs" and holds_more else effect
