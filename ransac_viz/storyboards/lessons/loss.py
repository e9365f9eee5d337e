"""How hard does an outlier pull? One point moves away, under each of three loss functions."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise

import numpy as np

from ransac_viz.core.arrays import Floats
from ransac_viz.core.data import Dataset
from ransac_viz.models.line import Line
from ransac_viz.scene.clips import Motion, Panel, Priority, Scene, Step
from ransac_viz.scene.contexts import ChartContext
from ransac_viz.scene.layers import Annotation, Label, Layer, Points, Polyline
from ransac_viz.scene.model_layers import Band, Curve
from ransac_viz.scene.numbers import format_number
from ransac_viz.storyboards.lessons.builder import STEP_MS, LessonBuilder
from ransac_viz.storyboards.lessons.experiment import Experiment, build_synthetic_experiment

TRUE_LINE, THRESHOLD = Line(0.5, 0, 6), 1.0
INLIER_X = np.linspace(0.5, 8, 8)
NOISE = np.array([2, -2, 1, 3, -3, -1, 2, -1]) / 10
OUTLIER_X, OUTLIER_YS = 9.5, np.linspace(10.75, 2.35, 8)  # from the true line downward
PLOT_RANGES = (-0.3, 10.3), (1.5, 12.0)
COST_LABEL_XY = np.array([(5.0, 3.0)])  # no line or point comes near it
MAX_RESIDUAL = 7.0
METHOD_CLIPS = {
    "squared": ("least-squares", Priority.HIGH),
    "huber": ("huber", Priority.LOW),
    "count": ("ransac", Priority.MEDIUM),
}
CHART_RANGES = (0.0, MAX_RESIDUAL), (-0.2, 8.0)
HUBER_ITERATIONS = 50
OPENING_MS, START_MS, MOVE_MS, REST_MS = 3600, 800, 300, 2000
POINT_SIZE = 17


@dataclass(frozen=True)
class FittingMethod:
    name: str
    role: str
    compute_cost: Callable[[Floats], Floats]  # of an absolute residual
    fit: Callable[[Floats], Line]
    has_band: bool = False


@dataclass(frozen=True, eq=False)
class OutlierFit:
    """The line that `method` fits to the inliers and `outlier`, and that point's residual."""

    method: FittingMethod
    outlier: Floats  # (1, 2)
    line: Line
    residual: float
    cost: float


def build_experiment(seed: int) -> Experiment:
    points = np.column_stack([INLIER_X, TRUE_LINE.predict(INLIER_X) + NOISE])
    return build_synthetic_experiment(Dataset(points), seed, THRESHOLD, TRUE_LINE)


def build_scene(experiment: Experiment) -> Scene:
    builder = LessonBuilder("loss", experiment)
    methods = (
        FittingMethod("squared", "least_squares", np.square, Line.fit),
        FittingMethod("huber", "instance4", _compute_huber_cost, _fit_huber),
        FittingMethod("count", "best", _compute_count_cost, partial(_fit_ransac, experiment), True),
    )
    outliers = [np.array([(OUTLIER_X, y)]) for y in OUTLIER_YS]
    sweeps = [
        [_fit_with_outlier(experiment, method, outlier) for outlier in outliers]
        for method in methods
    ]
    plot = replace(experiment.context, ranges=PLOT_RANGES)
    trend = Curve(TRUE_LINE, "ink", opacity=0.5, label=builder.create_label("truth", "muted"))

    def build_step(*layers: Layer, min_ms: int = STEP_MS, motion: Motion = Motion.CUT) -> Step:
        return Step((Panel(plot, layers),), min_ms=min_ms, motion=motion)

    def build_fit_step(fit: OutlierFit, min_ms: int, motion: Motion = Motion.CUT) -> Step:
        """Return the line and its outlier, with the residual and the cost of that point."""
        # The cost is that of the rounded residual, so that a reader can check the arithmetic.
        residual = np.round(abs(fit.residual), 1)
        gap, cost = (
            format_number(float(value), 4)
            for value in (residual, fit.method.compute_cost(np.asarray(residual)))
        )
        label = Label(builder.message("its_cost", gap=gap, cost=cost), "trial", True, position=0)
        # A band would collide with the label of the trend, which its line covers anyway.
        band = Band(experiment.problem.score_model(fit.line), key="band")
        backdrop = band if fit.method.has_band else trend
        curve = Curve(fit.line, fit.method.role, key=fit.method.name)
        layers = curve, *_draw_residual(fit), Annotation(COST_LABEL_XY, label=label)
        return build_step(backdrop, *layers, min_ms=min_ms, motion=motion)

    def label_method(method: FittingMethod, position: float) -> Label:
        return Label(builder.message(f"name_{method.name}"), method.role, True, position)

    outlier = _draw_outlier(outliers[-1], builder.create_label("outlier", "trial"))
    builder.add_clip("question", build_step(trend, outlier))
    example = sweeps[0][len(outliers) // 2]
    opening = build_step(
        Curve(
            example.line,
            example.method.role,
            label=builder.create_label("fitted", "least_squares"),
        ),
        Polyline(_trace_residuals(example.line, experiment.data.points), "trial", width=2),
        *_draw_residual(example, builder.create_label("its_gap", "trial")),
        min_ms=OPENING_MS,
    )
    builder.add_clip("opening", opening, name="cost")
    for method, fits in zip(methods, sweeps, strict=True):
        steps = [build_fit_step(fits[0], START_MS)]
        for previous, fit in pairwise(fits):
            # A line jumps when the outlier leaves its band.
            is_jump = method.has_band and previous.cost != fit.cost
            steps.append(build_fit_step(fit, MOVE_MS, Motion.CUT if is_jump else Motion.LINEAR))
        steps.append(replace(steps[-1], min_ms=REST_MS))
        name, priority = METHOD_CLIPS[method.name]
        builder.add_clip(f"end_{method.name}", *steps, name=name, priority=priority)

    axis_names = builder.message("residual"), builder.message("charge")
    chart = ChartContext(*CHART_RANGES, *axis_names, ((0, "0"),), ((0, "0"), (1, "1")))
    costs = tuple(_draw_cost(method, label_method(method, 0.75)) for method in methods)
    builder.add_clip(
        "compare",
        Step((Panel(chart, costs),), min_ms=STEP_MS, motion=Motion.CUT),
        name="cost-curves",
        priority=Priority.DETAIL,
    )

    curves = (
        Curve(fit.line, fit.method.role, label=label_method(fit.method, position))
        for (*_, fit), position in zip(sweeps, (0.85, 0.9, 1), strict=True)
    )
    _, huber, ransac = (round(fit.line.slope, 2) for *_, fit in sweeps)  # for styles' captions
    builder.add_clip("answer", build_step(*curves, outlier), huber=huber, ransac=ransac)
    return builder.build_scene()


def _trace_residuals(line: Line, points: Floats) -> Floats:
    """Return a vertical segment from each point to `line`, with the shape (points, 2, 2)."""
    return np.stack([points, points - np.outer(line.residuals(points), (0, 1))], axis=1)


def _draw_residual(fit: OutlierFit, label: Label | None = None) -> tuple[Layer, Layer]:
    segment = _trace_residuals(fit.line, fit.outlier)
    return Polyline(segment, "trial", width=2, key="residual", label=label), _draw_outlier(
        fit.outlier
    )


def _fit_with_outlier(experiment: Experiment, method: FittingMethod, outlier: Floats) -> OutlierFit:
    line = method.fit(np.concatenate([experiment.data.points, outlier]))
    residuals = line.residuals(outlier)
    return OutlierFit(
        method, outlier, line, residuals.item(), method.compute_cost(abs(residuals)).item()
    )


def _draw_outlier(xy: Floats, label: Label | None = None) -> Points:
    return Points(xy, "trial", POINT_SIZE, key="outlier", label=label)


def _draw_cost(method: FittingMethod, label: Label) -> Polyline:
    # The step of the count needs a vertex on each side of the threshold.
    x = np.sort([*np.linspace(0, MAX_RESIDUAL, 60), THRESHOLD, np.nextafter(THRESHOLD, np.inf)])
    vertices = np.column_stack([x, method.compute_cost(x)])
    return Polyline(vertices, method.role, width=3.6, key=method.name, label=label)


def _compute_huber_cost(residuals: Floats) -> Floats:
    linear = THRESHOLD * (residuals - THRESHOLD / 2)
    return np.where(residuals <= THRESHOLD, residuals**2 / 2, linear)


def _compute_count_cost(residuals: Floats) -> Floats:
    """The most votes is the lowest total of this cost."""
    return np.where(residuals <= THRESHOLD, 0.0, 1.0)


def _fit_huber(points: Floats) -> Line:
    """Minimize the Huber cost by iteratively reweighted least squares."""
    x, y = points.T
    weights = np.ones(len(points))
    for _ in range(HUBER_ITERATIONS):
        slope, intercept = np.polyfit(x, y, 1, w=np.sqrt(weights))
        weights = THRESHOLD / np.maximum(THRESHOLD, np.abs(y - slope * x - intercept))
    return Line(float(slope), 0, float(intercept))


def _fit_ransac(experiment: Experiment, points: Floats) -> Line:
    seed = experiment.problem.settings.seed
    extended = build_synthetic_experiment(Dataset(points), seed, THRESHOLD, TRUE_LINE)
    line: Line = extended.run_ransac(no_early_stop=True, max_trials=50).model
    return line
