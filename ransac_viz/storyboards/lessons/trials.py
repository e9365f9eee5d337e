"""How many trials? The chance of a good pair grows with each one, until it passes 99%."""

from dataclasses import replace

import numpy as np

from ransac_viz.core.stopping import compute_confidence
from ransac_viz.scene.clips import Motion, Panel, Priority, Scene, Step
from ransac_viz.scene.contexts import ChartContext
from ransac_viz.scene.layers import Annotation, Layer, Polygons, Polyline, outline_bars
from ransac_viz.scene.model_layers import Band, SampleGrid
from ransac_viz.scene.numbers import format_exact_percent
from ransac_viz.storyboards.lessons.builder import STEP_MS, LessonBuilder
from ransac_viz.storyboards.lessons.experiment import (
    CONFIDENCE,
    Experiment,
    build_synthetic_experiment,
)
from ransac_viz.storyboards.lessons.spread_data import generate_spread_data

# With this many points, the exact probability and the textbook's give the same number of trials.
INLIER_COUNT = OUTLIER_COUNT = 20
PAIRS_PER_KIND = 5
BARS_MS = 3600


def build_experiment(seed: int) -> Experiment:
    data = generate_spread_data(INLIER_COUNT, OUTLIER_COUNT, 0.45, seed=2)
    return build_synthetic_experiment(data, seed)


def build_scene(experiment: Experiment) -> Scene:
    builder = LessonBuilder("trials", experiment)
    _add_pair_clips(builder, experiment)
    _add_chart_clips(builder, experiment)
    return builder.build_scene()


def _add_pair_clips(builder: LessonBuilder, experiment: Experiment) -> None:
    trials = experiment.run_ransac(no_early_stop=True, max_trials=100).trials
    sample, curve, _ = builder.draw_trial(trials[0])
    curve = replace(curve, label=builder.create_label("one_trial", "trial"))
    builder.add_clip("question", builder.build_step(sample, curve))

    good = min(
        filter(experiment.has_good_sample, trials),
        key=lambda trial: experiment.measure_error(trial.model),
    )
    sample, curve, _ = builder.draw_trial(good, "best")
    band = Band(experiment.reference)
    builder.add_clip(
        "opening",
        builder.build_step(band, sample, curve, min_ms=3400),
        name="good-pair",
        priority=Priority.HIGH,
    )

    is_inlier, points = experiment.reference.inlier_mask, experiment.data.points
    inliers = Annotation(
        points[is_inlier], label=builder.create_label("inliers", "inlier", count=INLIER_COUNT)
    )
    outliers = Annotation(
        points[~is_inlier], label=builder.create_label("outliers", "muted", count=OUTLIER_COUNT)
    )
    builder.add_clip("half", builder.build_step(band, inliers, outliers))

    # Each point is in one pair, and the four kinds of pair are equally many.
    kinds = np.repeat(
        [(True, True), (True, False), (False, True), (False, False)], PAIRS_PER_KIND, 0
    )
    pairs = np.empty((*kinds.shape, 2))
    pairs[kinds], pairs[~kinds] = points[is_inlier], points[~is_inlier]
    label = replace(builder.create_label("good_pairs", "best"), position=0)
    builder.add_clip(
        "pairs",
        builder.build_step(band, SampleGrid(pairs, kinds, label=label), min_ms=4200),
        name="odds",
    )


def _add_chart_clips(builder: LessonBuilder, experiment: Experiment) -> None:
    trial_count, probability = (
        experiment.compute_trial_count(),
        experiment.compute_good_probability(),
    )
    numbers = range(1, trial_count + 1)
    tops = np.array([(number, compute_confidence(number, probability)) for number in numbers])
    bars, confidence = outline_bars(tops), format_exact_percent(CONFIDENCE)
    context = ChartContext(
        (0.3, trial_count + 2.2),
        (0, 1.14),
        builder.message("x_name"),
        builder.message("risk_chart"),
        tuple((number, str(number)) for number in (1, 5, 10, trial_count)),
        ((0, "0"), (0.25, "25%"), (CONFIDENCE, confidence)),
    )
    misses = bars.copy()
    misses[:, [0, 3], 1] = 1  # from the top of each bar up to 100%
    goal_vertices = np.array([(0.3, CONFIDENCE), (trial_count + 0.5, CONFIDENCE)])
    goal = Polyline(goal_vertices, "ink", width=1.6, is_dashed=True, key="goal")

    def build_step(bar_count: int, *layers: Layer, min_ms: int = STEP_MS) -> Step:
        shown = Polygons(bars[:bar_count], "bar", key="bars")
        missed = Polygons(misses[:bar_count], "pale_trial", key="misses")
        return Step((Panel(context, (shown, missed, goal, *layers)),), min_ms=min_ms)

    def label_miss(index: int, key: str) -> Annotation:
        right_edge = misses[index, 2:].mean(axis=0, keepdims=True)
        return Annotation(right_edge, label=builder.create_label(key, "trial"))

    builder.add_clip(
        "one", build_step(1, label_miss(0, "one_miss")), name="one-trial", priority=Priority.LOW
    )
    builder.add_clip(
        "two",
        build_step(2, label_miss(1, "two_misses"), min_ms=BARS_MS),
        name="two-trials",
        priority=Priority.LOW,
    )
    builder.add_clip(
        "risk",
        replace(build_step(trial_count, min_ms=BARS_MS), motion=Motion.LINEAR),
        priority=Priority.HIGH,
    )
    label = replace(builder.create_label("enough", "best", count=trial_count), position=0)
    last = Polygons(bars[-1:], "best"), Annotation(tops[-1:], label=label)
    builder.add_clip(
        "answer",
        build_step(trial_count, *last),
        count=trial_count,
        textbook=trial_count,
        confidence=confidence,
    )
