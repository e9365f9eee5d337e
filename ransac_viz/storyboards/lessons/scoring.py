"""How should a line be scored? The smallest mean residual or the most votes."""

from dataclasses import replace
from typing import cast

import numpy as np

from ransac_viz.core.consensus import Consensus, compute_distances
from ransac_viz.core.data import Dataset
from ransac_viz.models.line import Line
from ransac_viz.scene.clips import Priority, Scene, Step
from ransac_viz.scene.layers import Label, Layer, Polyline
from ransac_viz.scene.model_layers import Band, Curve, Sample
from ransac_viz.scene.numbers import format_distinct, format_number
from ransac_viz.storyboards.lessons.builder import STEP_MS, LessonBuilder
from ransac_viz.storyboards.lessons.experiment import (
    ROUNDING_TOLERANCE,
    Experiment,
    build_synthetic_experiment,
)

TRUE_LINE, THRESHOLD = Line(0.5, 0, 1), 1.0
INLIER_COUNT, NOISE = 20, 0.7
OUTLIERS = np.array([(2.5, 9.6), (6.5, 9.4), (1.0, 5.6), (8.6, 1.2)])  # line A joins the first two
TRIAL_COUNT = 1000
MAX_WEAK_FRACTION = 0.5  # of the highest vote count
MAX_DRAWN_RESIDUALS = 100  # more segments would hide the points
COMPARISON_MS = 3800


def build_experiment(seed: int) -> Experiment:
    x = np.linspace(0, 10, INLIER_COUNT)
    y = TRUE_LINE.predict(x) + np.random.default_rng(1).uniform(-NOISE, NOISE, INLIER_COUNT)
    data = Dataset(np.concatenate([np.column_stack([x, y]), OUTLIERS]))
    return build_synthetic_experiment(data, seed, THRESHOLD, TRUE_LINE)


def build_scene(experiment: Experiment) -> Scene:
    builder = LessonBuilder("scoring", experiment)
    run = experiment.run_ransac(
        score="count", max_trials=TRIAL_COUNT, no_early_stop=True, refit="none"
    )
    candidates = [trial.candidate for trial in run.trials if trial.candidate and trial.n_inliers]
    # Many lines tie at 0. The first is the flattest, whose band is the easiest to see.
    candidates.sort(key=lambda each: abs(cast("Line", each.model).slope))
    closest = min(candidates, key=lambda each: (_compute_mean_residual(each), -each.n_inliers))
    fullest = max(candidates, key=lambda each: (each.n_inliers, -_compute_mean_residual(each)))
    if closest.n_inliers == fullest.n_inliers:
        return _build_agreement_scene(builder, closest)

    lines = closest, fullest
    low, high = map(_compute_mean_residual, lines)
    gaps = format_distinct(low, high) if low else ("0", format_number(high, 2))

    def build_step(key: str, *layers: Layer) -> Step:
        """Return `layers` and both lines, which are labeled with the message `key`."""
        curves = []
        for name, role, each, gap in zip("AB", ("trial", "best"), lines, gaps, strict=True):
            label = Label(builder.message(key, name=name, gap=gap, count=each.n_inliers), role)
            curves.append(Curve(each.model, role, label=label))
        return builder.build_step(
            *curves, *layers, min_ms=STEP_MS if key == "line" else COMPARISON_MS
        )

    bands = Band(closest), Band(fullest)
    residuals = [_draw_residuals(each) for each in lines if each.n_inliers <= MAX_DRAWN_RESIDUALS]
    builder.add_clip("question", build_step("line"))
    builder.add_clip("bands", build_step("line", *bands), priority=Priority.LOW)
    builder.add_clip("rule_gap", build_step("score_gap", *bands, *residuals), name="by-gap")
    is_weak = closest.n_inliers <= MAX_WEAK_FRACTION * fullest.n_inliers
    if is_weak:
        is_pair = closest.n_inliers == 2
        rings = [Sample(closest.inliers)] if is_pair else []
        step = build_step("score_gap", *bands, *residuals, *rings)
        builder.add_clip(
            "fooled" if is_pair else "fooled_few", step, count=closest.n_inliers, name="fooled"
        )
    counted = build_step("holds", *bands)
    builder.add_clip("rule_count", counted, name="by-votes")
    key = "answer_votes" if is_weak else "answer_agree"
    winner = Curve(fullest.model, "best"), Band(fullest, label=builder.label_votes(fullest, "best"))
    answer = builder.build_step(*winner) if is_weak else counted
    builder.add_clip(key, answer, least=closest.n_inliers, most=fullest.n_inliers)
    return builder.build_scene()


def _build_agreement_scene(builder: LessonBuilder, winner: Consensus) -> Scene:
    """Return the lesson for data on which the closest fit also has the most votes."""
    curve, band = Curve(winner.model, "best"), Band(winner)
    counted = replace(band, label=builder.label_votes(winner, "best"))
    builder.add_clip("question", builder.build_step(curve))
    builder.add_clip("bands", builder.build_step(curve, band))
    builder.add_clip("answer_same", builder.build_step(curve, counted))
    return builder.build_scene()


def _compute_mean_residual(consensus: Consensus) -> float:
    """Return the mean over the voters alone, or 0 if it is only rounding error."""
    mean = float(compute_distances(consensus.model, consensus.inliers).mean())
    return 0.0 if mean < ROUNDING_TOLERANCE * consensus.threshold else mean


def _draw_residuals(consensus: Consensus) -> Polyline:
    points = consensus.inliers
    projected = points - np.outer(consensus.model.residuals(points), (0, 1))
    return Polyline(np.stack([points, projected], axis=1), "ink", width=2.4, key=id(consensus))
