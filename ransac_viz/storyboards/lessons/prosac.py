"""Which matches first? PROSAC samples from the top of a ranking, where few matches are wrong."""

from dataclasses import replace
from functools import partial
from itertools import islice

import numpy as np

from ransac_viz.core.arrays import Floats, Indices
from ransac_viz.core.problem import Problem
from ransac_viz.core.prosac import ProsacSampler
from ransac_viz.core.refits import REFITS
from ransac_viz.core.samplers import UniformSampler
from ransac_viz.core.scoring import SCORINGS
from ransac_viz.models import build_model_spec
from ransac_viz.models.fundamental import Fundamental
from ransac_viz.options.ransac import RansacOptions
from ransac_viz.scene.clips import Motion, Panel, Priority, Scene, Step
from ransac_viz.scene.contexts import ChartContext, PlotContext
from ransac_viz.scene.layers import Annotation, Label, Layer, Phase, Points, Polygons
from ransac_viz.statistics.analysis import DataAnalysis
from ransac_viz.statistics.assessment import assess_consensus
from ransac_viz.statistics.diagnostics import diagnose_run
from ransac_viz.storyboards.lessons.builder import LessonBuilder
from ransac_viz.storyboards.lessons.experiment import Experiment

# The photos are rectified, so a correct match has the same y in both.
TRUE_GEOMETRY = Fundamental(np.array([[0, 0, 0], [0, 0, -1], [0, 1, 0]]) / np.sqrt(2))
THRESHOLD = 1.5  # pixels, the default of `match` for these photos
ROW_COUNT = 8  # the sample size, so that PROSAC's first sample is the first column
ANIMATED_TRIAL_COUNT, LATER_TRIAL_INDICES = 3, (8, 24)
EXAMPLE_INDEX = 3  # of the correct matches that are drawn on the photos
TRIAL_MS, SORT_MS, SHORT_STEP_MS = 1300, 1300, 2600
POINT_SIZE, RING_SIZE = 15, 31
TOP_LEFT = (0, 1.3)
CELL_CORNERS = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) / 2


def build_experiment(seed: int) -> Experiment:
    """The lesson draws samples and fits no model, so it does not need scikit-image."""
    from ransac_viz.datasets.photo_pairs import load_stereo_pair  # imports Pillow

    data, settings = load_stereo_pair(), RansacOptions(THRESHOLD, model="fundamental", seed=seed)
    model_spec = build_model_spec(settings, data)
    problem = Problem(
        data=data,
        model_spec=model_spec,
        threshold=THRESHOLD,
        sampler=UniformSampler(),
        scoring=SCORINGS["count"],
        refit=REFITS["none"],
        settings=settings,
        assess=assess_consensus,
        diagnose=partial(diagnose_run, DataAnalysis(data.points, model_spec)),
    )
    return Experiment(data, problem, TRUE_GEOMETRY)


def build_scene(experiment: Experiment) -> Scene:
    builder, problem = LessonBuilder("prosac", experiment), experiment.get_seeded_problem(0)
    matches, is_correct = experiment.data.points, experiment.reference.inlier_mask
    builder.message = builder.message.with_fields(size=problem.sample_size)
    # The matches are stored by rank. Until they are sorted, they are shown in the order of their x.
    sorted_xy = _compute_cell_centers(np.arange(len(matches)))
    unsorted_xy = _compute_cell_centers(matches[:, 0].argsort().argsort())
    last_column = sorted_xy[-1, 0]
    ranges = (-0.7, last_column + 0.7), (-ROW_COUNT - 0.7, 2.0)
    context = ChartContext(*ranges, x_ticks=(), y_ticks=())

    def build_step(xy: Floats, *layers: Layer, min_ms: int = SHORT_STEP_MS) -> Step:
        """Return each match at its row of `xy`, over `layers`."""
        correct = Points(xy[is_correct], "inlier", POINT_SIZE, key="correct")
        wrong = Points(xy[~is_correct], "outlier", 1.2 * POINT_SIZE, key="wrong")
        return Step((Panel(context, (*layers, correct, wrong)),), min_ms=min_ms)

    def annotate(xy: tuple[float, float], key: str, role: str, **fields: object) -> Annotation:
        """Return a label at `xy`: on it if filled, and otherwise above it."""
        label = Label(builder.message(key, **fields), role, role != "muted", position=0)
        return Annotation(np.array([xy]), label=label, key=(key, *fields.values()))

    def draw_trial(xy: Floats, index: int, subset: Indices) -> tuple[Layer, ...]:
        wrong_count = int(np.count_nonzero(~is_correct[subset]))
        key, role = ("spoilt", "trial") if wrong_count else ("lucky", "best")
        label = annotate(TOP_LEFT, key, role, number=index + 1, count=wrong_count)
        return *_draw_rings(xy[subset], role), label

    _add_photo_clips(builder)
    correct_count = experiment.reference.n_inliers
    counts = annotate(
        (0, 0.5), "matches", "muted", count=correct_count, wrong=len(matches) - correct_count
    )
    builder.add_clip(
        "judged", replace(build_step(unsorted_xy, counts), motion=Motion.CUT), name="matches"
    )
    blind = islice(UniformSampler().generate_samples(problem), ANIMATED_TRIAL_COUNT)
    steps = (
        build_step(unsorted_xy, *draw_trial(unsorted_xy, index, subset), min_ms=TRIAL_MS)
        for index, subset in enumerate(blind)
    )
    builder.add_clip("blind", *steps, name="random")

    ends = (
        annotate((0, -ROW_COUNT - 0.7), "first", "muted"),
        annotate((last_column, -ROW_COUNT - 0.7), "last", "muted"),
    )
    sorting = replace(build_step(sorted_xy, *ends, min_ms=SORT_MS), motion=Motion.LINEAR)
    builder.add_clip("rank", build_step(unsorted_xy, min_ms=SORT_MS), sorting, name="sort")
    builder.add_clip(
        "ranked", replace(sorting, min_ms=SHORT_STEP_MS), name="sort", priority=Priority.DETAIL
    )

    sampler = ProsacSampler(np.arange(len(matches)))
    guided = list(islice(sampler.generate_samples(problem), LATER_TRIAL_INDICES[-1] + 1))

    def draw_pool(index: int) -> Layer:
        cells = sorted_xy[: sampler.get_pool_size(problem, index), None] + CELL_CORNERS
        return Polygons(cells, "pale_best", key="pool", phase=Phase.SAMPLE)

    first_trial = draw_trial(sorted_xy, 0, guided[0])
    builder.add_clip(
        "top", build_step(sorted_xy, draw_pool(0), *first_trial, *ends), priority=Priority.HIGH
    )
    steps = (
        build_step(sorted_xy, draw_pool(index), *ends, min_ms=TRIAL_MS)
        for index in LATER_TRIAL_INDICES
    )
    builder.add_clip("widen", *steps, name="growing-pool", priority=Priority.DETAIL)

    first_good = next(index for index, subset in enumerate(guided) if is_correct[subset].all())
    expected_trials = round(1 / experiment.compute_good_probability(problem.sample_size))
    answer = build_step(
        sorted_xy,
        *_draw_rings(sorted_xy[guided[first_good]], "best"),
        annotate(TOP_LEFT, "guided", "best", count=first_good + 1),
        annotate((last_column, TOP_LEFT[1]), "uniform", "trial", count=expected_trials),
        *ends,
    )
    builder.add_clip("answer", answer, guided=first_good + 1, uniform=expected_trials)
    return builder.build_scene()


def _add_photo_clips(builder: LessonBuilder) -> None:
    """Show one match, then as many correct ones as a sample needs, and then a wrong one."""
    experiment, credit = builder.experiment, builder.create_label("facts", "muted")
    matches, is_correct = experiment.data.points, experiment.reference.inlier_mask
    top_to_bottom = matches[:, 1].argsort()
    rows = np.array_split(top_to_bottom[is_correct[top_to_bottom]], experiment.problem.sample_size)
    correct = np.array([row[len(row) // 2] for row in rows])
    example, wrong = (
        correct[[EXAMPLE_INDEX]],
        abs(matches[:, 1] - matches[:, 3]).argmax(keepdims=True),
    )

    def add_clip(
        key: str, indices: Indices, role: str, title: Label, label: Label | None = None
    ) -> None:
        context = PlotContext(experiment.data, "photo", indices, matches[indices], ranges=())
        panel = Panel(context, (Points(matches[indices], role, label=label),), title)
        step = Step((panel,), min_ms=SHORT_STEP_MS, motion=Motion.CUT)
        builder.add_clip(key, step, name="sample", priority=Priority.LOW)

    add_clip("question", example, "inlier", builder.create_label("match", "inlier"))
    add_clip("camera", correct, "inlier", credit)
    add_clip("opening", wrong, "error", credit, builder.create_label("wrong", "error", True))


def _compute_cell_centers(indices: Indices) -> Floats:
    """Return positions in a grid that is filled downward, column by column."""
    columns, rows = np.divmod(indices, ROW_COUNT)
    return np.column_stack([columns, -rows]).astype(float)


def _draw_rings(xy: Floats, role: str) -> tuple[Layer, Layer]:
    return Points(xy, role, RING_SIZE), Points(xy, "paper", RING_SIZE - 7)
