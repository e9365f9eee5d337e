"""Why only two points? Each further point is another chance to include an outlier."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from ransac_viz.core.arrays import Floats
from ransac_viz.core.data import Dataset
from ransac_viz.core.samplers import FixedSampler, generate_random_subsets
from ransac_viz.core.stopping import compute_clean_probability
from ransac_viz.core.trial import Trial
from ransac_viz.scene.clips import Panel, Priority, Scene, Step
from ransac_viz.scene.contexts import ChartContext
from ransac_viz.scene.layers import Annotation, Label, Layer, Phase, Points, Polygons, Polyline
from ransac_viz.scene.model_layers import Curve, Sample
from ransac_viz.scene.numbers import format_number
from ransac_viz.storyboards.lessons.builder import LessonBuilder
from ransac_viz.storyboards.lessons.experiment import (
    Experiment,
    build_synthetic_experiment,
    generate_separated_data,
)

SMALL_SIZE, LARGE_SIZE = 2, 10
GRID_SAMPLE_COUNT, ANIMATED_SAMPLE_COUNT = 12, 3
MAX_CHEAP_RATIO = 3  # of the trial counts of the two sizes
SAMPLE_MS, GRID_MS = 1700, 5000
POINT_SIZE = 15
# In columns and rows of points.
GRID_LEFTS = {SMALL_SIZE: 0, LARGE_SIZE: 5}
GRID_RANGES = (-2.2, 15.2), (0.4 - GRID_SAMPLE_COUNT, 3.2)


def build_experiment(seed: int) -> Experiment:
    # In this order, the default seed draws the expected number of good pairs.
    points = np.random.default_rng(1).permutation(generate_separated_data(50, 50).points)
    return build_synthetic_experiment(Dataset(points), seed)


def build_scene(experiment: Experiment) -> Scene:
    builder = LessonBuilder("sample-size", experiment)
    *others, last = _draw_trial(_run_good_trial(experiment, SMALL_SIZE), "trial")
    labeled = replace(last, label=builder.create_label("minimal", "trial", True))
    builder.add_clip("question", builder.build_step(*others, labeled))
    large_trial = _run_good_trial(experiment, LARGE_SIZE)
    builder.add_clip(
        "opening", builder.build_step(*_draw_trial(large_trial, "trial")), name="large-sample"
    )

    trials = {
        size: experiment.run_ransac(
            min_samples=size, max_trials=GRID_SAMPLE_COUNT, no_early_stop=True
        ).trials
        for size in (SMALL_SIZE, LARGE_SIZE)
    }
    has_outliers = not experiment.reference.inlier_mask.all()
    steps = (_build_sample_step(builder, t) for t in trials[LARGE_SIZE][:ANIMATED_SAMPLE_COUNT])
    builder.add_clip(
        "random" if has_outliers else "random_clean", *steps, name="random", priority=Priority.HIGH
    )
    grid = _build_grid_step(builder, trials, "clean")
    small, large = (sum(map(experiment.has_good_sample, each)) for each in trials.values())
    builder.add_clip(
        "grid", grid, small=small, large=large, total=GRID_SAMPLE_COUNT, priority=Priority.LOW
    )

    small, large = map(experiment.compute_trial_count, (SMALL_SIZE, LARGE_SIZE))
    if not has_outliers:
        key = "answer_clean"
    else:
        key = "answer" if large > MAX_CHEAP_RATIO * small else "answer_cheap"
    builder.add_clip(key, _build_grid_step(builder, trials, "chance"), small=small, large=large)
    return builder.build_scene()


def _run_good_trial(experiment: Experiment, sample_size: int) -> Trial:
    """Return an example of a good sample: of a few random ones, that with the widest x range."""
    indices = np.flatnonzero(experiment.reference.inlier_mask)
    subsets = generate_random_subsets(len(indices), sample_size, experiment.problem.settings.seed)
    candidates = [indices[subset] for subset in islice(subsets, 5)]
    widest = max(candidates, key=lambda subset: np.ptp(experiment.data.points[subset, 0]))
    return experiment.run_ransac(sampler=FixedSampler([widest]), min_samples=sample_size).trials[0]


def _draw_trial(trial: Trial, role: str) -> list[Layer]:
    curves = [Curve(trial.model, role, sample=trial.sample)] if trial.model else []
    return [Sample(trial.sample, role), *curves]


def _build_sample_step(builder: LessonBuilder, trial: Trial) -> Step:
    """Return `trial` over the reference band, with the number of outliers in its sample."""
    experiment = builder.experiment
    outlier_count = int(np.count_nonzero(~experiment.reference.contains(trial.sample)))
    role = "trial" if outlier_count else "best"
    *others, last = _draw_trial(trial, role)
    label = builder.create_label("outliers", role, True, count=outlier_count)
    band = replace(builder.draw_reference(), marks_outliers=True)
    return builder.build_step(band, *others, replace(last, label=label), min_ms=SAMPLE_MS)


def _build_grid_step(
    builder: LessonBuilder, trials: Mapping[int, Sequence[Trial]], label_key: str
) -> Step:
    pairs, tens = (_draw_sample_rows(builder, each, label_key) for each in trials.values())
    context = ChartContext(*GRID_RANGES, x_ticks=(), y_ticks=())
    return Step((Panel(context, (*pairs, *tens)),), min_ms=GRID_MS)


def _draw_sample_rows(
    builder: LessonBuilder, trials: Sequence[Trial], label_key: str
) -> list[Layer]:
    """Return a row of points for each sample, with the good ones highlighted."""
    is_inlier = np.array([builder.experiment.reference.contains(t.sample) for t in trials])
    is_good, size = is_inlier.all(axis=1), is_inlier.shape[1]
    xs, ys = GRID_LEFTS[size] + np.arange(size), -np.arange(len(trials), dtype=float)
    xy = np.stack(np.meshgrid(xs, ys), axis=-1)
    rows = np.array([_outline_rectangle(xs[0] - 0.6, xs[-1] + 0.6, y, 0.4) for y in ys])
    reference = builder.experiment.reference
    chance = compute_clean_probability(reference.n_inliers, len(reference.points), size)
    tally = builder.message(
        label_key,
        sample_size=size,
        count=int(is_good.sum()),
        total=len(trials),
        percent=f"{format_number(100 * chance, 2)}%",
    )
    label = Label(tally, "best" if is_good.any() else "trial", position=0)
    return [
        Polygons(rows[~is_good], "card"),
        Polyline(rows[~is_good], "faint", width=1.5),
        Polygons(rows[is_good], "pale_best", phase=Phase.COUNT),
        Polyline(rows[is_good], "best", phase=Phase.COUNT),
        Points(xy[is_inlier], "inlier", POINT_SIZE),
        Points(xy[~is_inlier], "outlier", POINT_SIZE),
        Annotation(np.array([(xs.mean(), 0.3)]), label=label, phase=Phase.COUNT),
    ]


def _outline_rectangle(left: float, right: float, y: float, half_height: float) -> Floats:
    bottom, top = y - half_height, y + half_height
    return np.array([(left, bottom), (right, bottom), (right, top), (left, top), (left, bottom)])
