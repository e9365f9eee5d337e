"""Why refit? The winning lines of many runs form a fan, which the refit collapses."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from statistics import median_low

import numpy as np

from ransac_viz.core.arrays import Floats
from ransac_viz.core.data import Dataset
from ransac_viz.core.run import Run
from ransac_viz.models.line import Line
from ransac_viz.scene.clips import Motion, Priority, Scene, Step
from ransac_viz.scene.layers import Annotation, Polyline
from ransac_viz.scene.model_layers import Band, Curve, Curves, Sample
from ransac_viz.storyboards.lessons.builder import LessonBuilder
from ransac_viz.storyboards.lessons.experiment import (
    ROUNDING_TOLERANCE,
    Experiment,
    build_synthetic_experiment,
)

TRUE_LINE, THRESHOLD = Line(0.3, 0, 4), 1.7
POINT_COUNT, NOISE = 60, 0.6
OUTLIERS = np.array([(0.9, 8.2), (3.4, 1.8), (3.9, 8.9), (6.6, 2.4), (8.1, 1.9), (9.4, 2.9)])
RUN_COUNT, EXAMPLE_COUNT = 30, 4
RUN_MS, MOVE_MS, REST_MS = 1100, 1600, 1600
FADED_OPACITY = 0.45
MAX_COLLAPSED_RATIO, MAX_NARROWED_RATIO = 0.1, 0.7  # of the spreads after and before the refit


def build_experiment(seed: int) -> Experiment:
    x = np.linspace(0, 10, POINT_COUNT)
    noise = np.random.default_rng(3).normal(0, NOISE, POINT_COUNT).clip(-2 * NOISE, 2 * NOISE)
    y = TRUE_LINE.predict(x) + noise
    data = Dataset(np.concatenate([np.column_stack([x, y]), OUTLIERS]))
    return build_synthetic_experiment(data, seed, THRESHOLD, TRUE_LINE)


def build_scene(experiment: Experiment) -> Scene:
    builder = LessonBuilder("refit", experiment)
    runs = [run for run in experiment.repeat_runs(RUN_COUNT) if run.best_trial]
    # The examples come first. Their refits are visible, but a quarter of the runs move farther.
    runs.sort(key=partial(_measure_refit, experiment), reverse=True)
    runs = runs[len(runs) // 4 :] + runs[: len(runs) // 4]
    builder.message = builder.message.with_fields(runs=len(runs))
    trials = [run.best_trial for run in runs if run.best_trial]
    winners = tuple(trial.model for trial in trials)
    before = _trace_lines(experiment, winners)
    after = _trace_lines(experiment, [run.model for run in runs])
    _add_single_run(builder, runs[0])

    def build_run_step(index: int) -> Step:
        earlier = Curves(winners[:index], "trial", key="winners")
        return builder.build_step(earlier, *_draw_winner(runs[index]), min_ms=RUN_MS)

    builder.add_clip("rerun", *map(build_run_step, range(1, EXAMPLE_COUNT)), priority=Priority.LOW)
    fan = Curves(winners, "trial", key="winners")
    growing = builder.build_step(fan, min_ms=MOVE_MS, motion=Motion.LINEAR)
    builder.add_clip(
        "repeat", growing, replace(growing, min_ms=REST_MS), name="winners", priority=Priority.HIGH
    )

    fan = replace(fan, opacity=FADED_OPACITY)
    start, end = (Polyline(lines, "best", width=2.8, key="refits") for lines in (before, after))
    builder.add_clip(
        "refit_all",
        builder.build_step(fan, start, min_ms=RUN_MS, motion=Motion.CUT),
        builder.build_step(fan, end, min_ms=MOVE_MS, motion=Motion.LINEAR),
        builder.build_step(fan, end, min_ms=RUN_MS),
    )
    answer_key = _select_answer(experiment, before, after)
    after_key = "name_settled" if answer_key == "answer" else "name_moved"
    labels = (
        Annotation(
            _sample_outermost_line(lines), key=key, label=builder.create_label(key, role, True)
        )
        for key, lines, role in (("name_none", before, "trial"), (after_key, after, "best"))
    )
    answer = builder.build_step(fan, end, *labels)
    builder.add_clip(
        answer_key,
        answer,
        # A style's caption may use these.
        way=builder.message("how_settled"),
        before=median_low(trial.n_inliers for trial in trials),
        after=median_low(run.n_inliers for run in runs),
    )
    return builder.build_scene()


def _measure_refit(experiment: Experiment, run: Run) -> float:
    assert run.best_consensus
    return experiment.measure_max_distance(run.best_consensus.model, run.model)


def _add_single_run(builder: LessonBuilder, run: Run) -> None:
    assert run.best_consensus
    assert run.result
    sample, curve = _draw_winner(run)
    labeled = replace(curve, label=builder.create_label("winner", "trial", True))
    builder.add_clip("question", builder.build_step(sample, labeled))
    counted = builder.build_step(sample, labeled, Band(run.best_consensus))
    builder.add_clip(
        "none",
        counted,
        count=run.best_consensus.n_inliers,
        name="two-points",
        priority=Priority.LOW,
    )
    faded = replace(curve, key="before", opacity=FADED_OPACITY)
    refitted = replace(curve, model=run.result.model, role="best", sample=None)
    builder.add_clip("once", builder.build_step(faded, refitted, Band(run.result)), name="refit")


def _draw_winner(run: Run) -> tuple[Sample, Curve]:
    trial = run.best_trial
    assert trial
    return Sample(trial.sample), Curve(trial.model, "trial", sample=trial.sample, key=id(run))


def _sample_outermost_line(lines: Floats) -> Floats:
    """Return anchors for a label, near the right end of the line that ends lowest."""
    start, end = lines[lines[:, 1, 1].argmin()]
    return np.asarray(start + np.linspace(0.75, 0.97, 8)[:, None] * (end - start))


def _trace_lines(experiment: Experiment, lines: Sequence[Line]) -> Floats:
    """Return the end points of each line, with the shape (lines, 2, 2)."""
    x = np.array(experiment.context.ranges[0])
    return np.array([np.column_stack([x, line.predict(x)]) for line in lines])


def _select_answer(experiment: Experiment, before: Floats, after: Floats) -> str:
    """Compare the lines' distances from their median, at both ends of the plot."""
    old, new = (abs(lines - np.median(lines, axis=0))[..., 1] for lines in (before, after))
    if old.max() <= ROUNDING_TOLERANCE * experiment.problem.threshold:
        return "answer_exact"
    if new.max() <= MAX_COLLAPSED_RATIO * min(old.max(), experiment.problem.threshold):
        return "answer"
    return "answer_narrower" if new.mean() <= MAX_NARROWED_RATIO * old.mean() else "answer_little"
