"""Detection of faults in fitting a sample and in counting its inliers."""

from collections.abc import Iterator, Sequence

import numpy as np

from ransac_viz.core.consensus import compute_distances
from ransac_viz.core.problem import Problem
from ransac_viz.validation.checked_trial import CheckedTrial
from ransac_viz.validation.findings import Fault, FaultKind, MessageArguments
from ransac_viz.validation.replay import LogInterpretation

MESSAGE_KEYS = {
    FaultKind.NO_ABS: "no_abs",
    FaultKind.SQUARED_RESIDUALS: "squared",
    FaultKind.DISAGREEMENT: "other_threshold",
}


def find_fit_faults(
    trials: Sequence[CheckedTrial], interpretation: LogInterpretation
) -> Iterator[Fault]:
    """Yield a fault if a logged model differs from the model fitted to its sample."""
    indices = [index for index, trial in enumerate(trials) if not trial.has_correct_model]
    # A faulty inlier rule also corrupts a refit, and is reported as a count fault.
    if not indices or (interpretation.uses_refit and interpretation.rule.fault_kind):
        return
    problem, trial = interpretation.problem, trials[indices[0]]
    sample_fit = interpretation.replay_trial(trial.entry).sample_fit
    logged_fit = interpretation.fitter.build_logged_model(trial.entry, sample_fit)
    assert logged_fit
    distances = compute_distances(logged_fit.model, problem.points[trial.subset])
    is_minimal = len(trial.subset) <= problem.model_spec.min_samples
    yield Fault(
        FaultKind.MISSES_SAMPLE,
        "fit",
        "misses" if is_minimal else "misfit",
        indices[0],
        {"gap": float(distances.max()), "wrong": len(indices)},
        affected_points=trial.subset[distances >= distances.max() / 100],
    )


def find_count_faults(
    trials: Sequence[CheckedTrial], interpretation: LogInterpretation
) -> Iterator[Fault]:
    """Yield a fault if a logged count is wrong, preferring one that the inferred rule explains."""
    indices = [index for index, trial in enumerate(trials) if not trial.has_correct_count]
    explained = [index for index in indices if trials[index].is_count_explained]
    if explained:
        yield _build_rule_fault(trials[explained[0]], explained, interpretation)
    elif any(trials[index].has_correct_model for index in indices):
        yield _build_unexplained_fault(trials[indices[0]], indices, interpretation)


def _build_rule_fault(
    trial: CheckedTrial, indices: list[int], interpretation: LogInterpretation
) -> Fault:
    problem, rule = interpretation.problem, interpretation.rule
    kind, actual = rule.fault_kind, interpretation.replay_trial(trial.entry).inliers
    assert kind
    assert actual
    correct_range = (-problem.threshold, problem.threshold)
    expected = interpretation.classify_points(actual.fit, correct_range, trial.subset)
    is_miscounted = (actual.certain & ~expected.possible) | (expected.certain & ~actual.possible)
    if not is_miscounted.any():  # the miscounted points lie on the boundary of the program's band
        is_miscounted = (actual.possible & ~expected.possible) | (
            expected.certain & ~actual.certain
        )
    arguments = _build_count_arguments(trial, indices, problem) | {"limit": rule.threshold}
    points = np.flatnonzero(is_miscounted)
    return Fault(
        kind, "count", MESSAGE_KEYS[kind], indices[0], arguments, points, actual.residual_range
    )


def _build_unexplained_fault(
    trial: CheckedTrial, indices: list[int], interpretation: LogInterpretation
) -> Fault:
    arguments = _build_count_arguments(trial, indices, interpretation.problem)
    if trial.model is None:
        return Fault(FaultKind.DISAGREEMENT, "count", "takes_all", indices[0], arguments)
    logged_mask = interpretation.get_logged_mask(trial.entry)
    inliers = interpretation.replay_trial(trial.entry).inliers
    if logged_mask is not None and inliers:
        points = np.flatnonzero(inliers.find_mismatches(logged_mask))
        if len(points):
            point_indices = interpretation.index_mapping.point_indices
            arguments["index"] = str(np.flatnonzero(point_indices == points[0])[0])
            return Fault(
                FaultKind.DISAGREEMENT, "count", "wrong_points", indices[0], arguments, points
            )
    return Fault(FaultKind.DISAGREEMENT, "count", "miscount", indices[0], arguments)


def _build_count_arguments(
    trial: CheckedTrial, indices: list[int], problem: Problem
) -> MessageArguments:
    assert trial.entry.n_inliers is not None
    expected_count = problem.score_model(trial.model).n_inliers if trial.model else 0
    return {"claimed": trial.entry.n_inliers, "k": expected_count, "wrong": len(indices)}
