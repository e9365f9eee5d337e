"""What the diagnostics establish about a run. The picture, the terminal and the post ask here."""

import numpy as np

from ransac_viz.common.option_names import format_option
from ransac_viz.core.data import Dataset
from ransac_viz.core.run import Run
from ransac_viz.core.trial import Trial
from ransac_viz.options.ransac import RansacOptions
from ransac_viz.scene.contexts import PlotContext
from ransac_viz.scene.equations import format_equation
from ransac_viz.scene.localization import MessageFormatter
from ransac_viz.scene.messages import Message, MessageFactory
from ransac_viz.scene.model_layers import get_count_fields
from ransac_viz.scene.numbers import format_number
from ransac_viz.statistics.diagnostics import MIN_TIE_RATIO
from ransac_viz.statistics.duplicates import count_duplicates, find_duplicate_points

MAX_OVERLOOKED_RATIO = 0.75  # of the winner's inliers to those of another trial
MAX_SPAN_RATIO = 10  # between two columns in one unit
# Results that even a short caption must not present as a plain success.
DOUBTFUL_RESULTS = (
    *("bends", "other_model", "overlooked", "rests_on_pile", "rival", "short"),
    *("too_tight", "too_loose", "near_tie", "outnumbered"),
)


def describe_result(run: Run, message: MessageFactory) -> Message:
    if run.problem.settings.instances > 1 and run.instances and not run.diagnostics.threshold_fault:
        left = len(run.data.points) - sum(instance.n_inliers for instance in run.instances)
        return message(f"sequel.{_classify_sequence(run)}", found=len(run.instances), left=left)
    competing = find_overlooked_trial(run) or run.diagnostics.competing_model
    constraint = run.problem.model_spec.constraint
    duplicate_points = run.problem.duplicate_points or find_duplicate_points(run.data.points)
    return message(
        f"result.{classify_result(run)}",
        **(get_count_fields(run.result) if run.result else {"inliers": 0}),
        outliers=len(run.data.points) - run.n_inliers,
        baseline_inliers=run.least_squares.n_inliers if run.least_squares else 0,
        more=competing.n_inliers if competing else 0,
        goal=run.problem.min_inliers,
        copies=count_duplicates(run.data.points, duplicate_points),
        other=_describe_better_model(run),
        max_angle=format_number(constraint.max_angle) if constraint else "",
        suggested=format_number(run.diagnostics.suggested_threshold or 0, 2),
    )


def describe_result_briefly(run: Run, message: MessageFactory) -> Message:
    if run.later_runs and not run.diagnostics.threshold_fault:
        return message("short.several", found=len(run.instances))
    if run.result and (result := classify_result(run)) in DOUBTFUL_RESULTS:
        key = f"short_doubt.{result}"
    elif run.result and run.best_consensus and run.outcome == "found":
        key = "short.result" if run.best_consensus.n_inliers == run.n_inliers else "short.refitted"
    else:
        return message("short.nothing")
    return message(key, other=_describe_better_model(run), **get_count_fields(run.result))


def classify_result(run: Run) -> str:
    """Return the key of the first statement that holds, from the most to the least serious."""
    diagnostics, is_found = run.diagnostics, run.outcome == "found"
    competing, overlooked = diagnostics.competing_model, find_overlooked_trial(run)
    if diagnostics.excluded_angle:
        return "excluded"
    if run.outcome == "nothing" and run.problem.min_inliers > 1:
        return "too_few"
    if run.outcome == "nothing":
        return "other_model_only" if diagnostics.better_model else "nothing"
    if run.problem.settings.instances > 1 and diagnostics.threshold_fault:
        return diagnostics.threshold_fault  # the other statements are about the first instance
    if overlooked and run.n_inliers < MAX_OVERLOOKED_RATIO * overlooked.n_inliers:
        return "overlooked"
    if _is_planar(run):
        return "planar"
    if diagnostics.better_model:
        return "other_model" if is_found else "other_model_only"
    if is_found and _is_mostly_duplicates(run):
        return "rests_on_pile"
    if diagnostics.threshold_fault:
        return diagnostics.threshold_fault
    if run.outcome == "sample_only":
        return run.outcome
    if run.assessment not in ("convincing", "chance"):
        return run.assessment
    if not is_found and run.problem.is_sample_too_large:
        return "large_sample"
    if _has_too_few_trials(run) and not overlooked and (is_found or competing):
        return "short"
    if competing and run.n_inliers < MIN_TIE_RATIO * competing.n_inliers:
        return "outnumbered"
    if not is_found:
        return "near_tie" if competing else run.outcome
    if run.problem.duplicate_points:
        return "pile_counted_once"
    return diagnostics.pattern or ("near_tie" if competing else diagnostics.least_squares)


def classify_least_squares(run: Run) -> str:
    """Return the key, under [opening], of what holds for least squares."""
    diagnostics = run.diagnostics
    return (
        "unknown" if diagnostics.better_model else diagnostics.pattern or diagnostics.least_squares
    )


def suggest_option(run: Run, message: MessageFactory) -> Message | None:
    """Return the option that would do better, if the run shows that there is one."""
    if angle := run.diagnostics.excluded_angle:
        options = {"normal": format_option("normal"), "option": format_option("max_angle")}
        return message("advice.angle", angle=format_number(angle, 3), **options)
    if model := _get_better_model(run):
        option = format_option("model", model)
        return message("advice.model", other=_describe_better_model(run), option=option)
    if run.problem.model_spec.name == "plane" and (column := find_oversized_column(run.data)):
        return message("advice.units", column=column, option=format_option("model", "linear"))
    if run.outcome == "found" and _is_mostly_duplicates(run):
        return message("advice.pile", option=format_option("residual_threshold", "auto"))
    return None


def list_models(
    run: Run,
    context: PlotContext,
    message: MessageFactory,
    formatter: MessageFormatter,
    digits: int,
) -> list[tuple[str, str, int]]:
    """Return the name, equation and inlier count of the result and of least squares, or else of
    each instance."""
    fits = [(f"RANSAC {i}", each.model, each.result) for i, each in enumerate(run.instances, 1)]
    if not run.later_runs:
        fits = [("RANSAC", run.model, run.result)]
        if baseline := run.least_squares:
            fits.append(
                (formatter.format_plain(message("summary.baseline")), baseline.model, baseline)
            )
    return [
        (name, format_equation(model, context, formatter, digits), consensus.n_inliers)
        for name, model, consensus in fits
        if model and consensus
    ]


def find_oversized_column(data: Dataset) -> str | None:
    """Return the column of a cloud that spans far more than the others, as another unit would."""
    spans = np.ptp(np.quantile(data.points, [0.05, 0.95], axis=0), axis=0)
    _, second, longest = sorted(spans.tolist())
    return data.columns[spans.argmax()] if 0 < MAX_SPAN_RATIO * second < longest else None


def find_overlooked_trial(run: Run) -> Trial | None:
    """Return a trial with far more inliers than the one with the highest R²."""
    if run.problem.settings.score != "r2" or run.best_consensus is None:
        return None
    largest = max(run.trials, key=lambda trial: trial.n_inliers)
    return (
        largest if run.best_consensus.n_inliers < MAX_OVERLOOKED_RATIO * largest.n_inliers else None
    )


def _classify_sequence(run: Run) -> str:
    if any(map(_has_too_few_trials, run.instances)):
        return "result_short"
    if len(run.instances) == run.problem.settings.instances:
        return "result"
    return "result_exhausted" if len(run.later_runs) == len(run.instances) else "result_used_up"


def _is_planar(run: Run) -> bool:
    """Return True if a curved result is flat, and the diagnostics give no other cause."""
    diagnostics = run.diagnostics
    has_other_cause = diagnostics.threshold_fault or diagnostics.better_model not in (None, "plane")
    return run.assessment == "planar" and not has_other_cause


def _get_better_model(run: Run) -> str | None:
    return run.diagnostics.better_model or ("plane" if _is_planar(run) else None)


def _describe_better_model(run: Run) -> Message | str:
    model = _get_better_model(run)
    return Message(f"other_shape.{model}") if model else ""


def _is_mostly_duplicates(run: Run) -> bool:
    """Return True if most of the inliers are duplicates of one point, and each had a vote."""
    problem = run.problem
    if run.result is None or problem.duplicate_points or problem.model_spec.space.default_threshold:
        return False
    duplicate_points = find_duplicate_points(run.data.points)
    return 2 * count_duplicates(run.result.inliers, duplicate_points) > run.n_inliers


def _has_too_few_trials(run: Run) -> bool:
    if np.isclose(run.problem.settings.stop_probability, 1, rtol=0):  # as scikit-image asks for
        is_short = (run.confidence or 0) < RansacOptions.stop_probability
    else:
        is_short = len(run.trials) < run.trials[-1].trials_needed
    return run.stop_reason == "max_trials" and is_short
