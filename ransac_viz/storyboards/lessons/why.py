"""Why not least squares? Stray points arrive, and only least squares follows them."""

from dataclasses import replace

import numpy as np

from ransac_viz.core.arrays import Floats
from ransac_viz.core.data import Dataset
from ransac_viz.core.model import Model
from ransac_viz.models.line import Line
from ransac_viz.scene.clips import Motion, Panel, Priority, Scene, Step
from ransac_viz.scene.layers import Annotation, Layer, Phase, Points, Polygons, Polyline
from ransac_viz.scene.model_layers import Band, Curve
from ransac_viz.scene.numbers import format_number
from ransac_viz.storyboards.lessons.builder import STEP_MS, LessonBuilder
from ransac_viz.storyboards.lessons.experiment import Experiment, build_synthetic_experiment

TRUE_LINE, THRESHOLD = Line(0.45, 0, 1.5), 1.0
RANGES = (-0.5, 17.3), (0.0, 10.0)
INLIER_X = np.linspace(0.8, 16.2, 14)
NOISE = np.array([4, -5, 2, 6, -4, -6, 3, -2, 5, -5, -3, 5, -4, 4]) / 8
OUTLIERS = np.array(
    [(14.6, 1.0), (13.6, 2.3), (16.5, 2.6), (12.6, 0.9), (15.0, 3.2), (15.4, 2.0), (16.4, 0.9)]
)
UNIT_SQUARE = np.array([(0, 0), (0, 1), (1, 1), (1, 0), (0, 0)])
ARRIVAL_MS, SQUARES_MS = 440, 2600


def build_experiment(seed: int) -> Experiment:
    inliers = np.column_stack([INLIER_X, TRUE_LINE.predict(INLIER_X) + NOISE])
    data = Dataset(np.concatenate([inliers, OUTLIERS]))
    return build_synthetic_experiment(data, seed, THRESHOLD, TRUE_LINE)


def build_scene(experiment: Experiment) -> Scene:
    builder, points = LessonBuilder("why", experiment), experiment.data.points
    inliers, outlier_count = points[: len(INLIER_X)], len(OUTLIERS)
    # The outliers are a layer, so that they can arrive. Equal scales keep the squares square.
    context = replace(
        experiment.context, data=Dataset(inliers), points=inliers, ranges=RANGES, view="plane"
    )
    curves = [
        Curve(Line.fit(points[: len(inliers) + count]), "least_squares", key="fit")
        for count in range(outlier_count + 1)
    ]

    def build_step(count: int, *layers: Layer, role: str = "point") -> Step:
        """Return `layers` over the inliers and the first `count` outliers."""
        outliers = Points(OUTLIERS[:count], role, key="outliers", phase=Phase.SAMPLE)
        return Step((Panel(context, (outliers, *layers)),), min_ms=STEP_MS)

    def build_squares_step(count: int, curve: Curve, *layers: Layer) -> Step:
        squares = _draw_squares(curve.model, points[: len(inliers) + count])
        return build_step(count, *squares, curve, *layers)

    label = builder.create_label("least_squares", "least_squares")
    builder.add_clip("question", build_step(0, replace(curves[0], label=label)))
    squares = replace(build_squares_step(0, curves[0]), min_ms=SQUARES_MS)
    builder.add_clip("gaps", squares, is_key=False, name="squares", priority=Priority.LOW)
    builder.add_clip("squares", squares, priority=Priority.LOW)
    stray = Annotation(OUTLIERS[:1], label=builder.create_label("stray", "muted"))
    areas = curves[0].model.residuals(points) ** 2
    area_ratio = format_number(areas[len(inliers)] / areas[: len(inliers)].sum(), 2)
    builder.add_clip(
        "outlier", build_squares_step(1, curves[0], stray), times=area_ratio, priority=Priority.LOW
    )
    builder.add_clip("tilt", build_squares_step(1, curves[1], stray), priority=Priority.LOW)
    arrivals = [
        replace(build_step(count, curves[count]), min_ms=ARRIVAL_MS, motion=Motion.LINEAR)
        for count in range(2, outlier_count + 1)
    ]
    dragged = replace(curves[-1], label=replace(label, is_filled=True, position=0.9))
    builder.add_clip(
        "more",
        *arrivals,
        replace(build_step(outlier_count, dragged), min_ms=1200),
        name="more-outliers",
        priority=Priority.HIGH,
    )

    baseline = experiment.problem.score_model(dragged.model)
    band = Band(baseline, label=builder.label_votes(baseline, "least_squares"))
    builder.add_clip("count", build_step(outlier_count, dragged, band))
    result = experiment.run_ransac(no_early_stop=True, max_trials=100).result
    assert result
    curve, band = Curve(result.model, "best"), Band(result)
    counted = replace(band, label=builder.label_votes(result, "best"))
    builder.add_clip("votes", build_step(outlier_count, dragged, curve, counted))
    # At the right end, where the two lines are far apart.
    name = Annotation(inliers[-4:], label=builder.create_label("ransac", "best", True))
    strays = Annotation(OUTLIERS, label=builder.create_label("strays", "muted"))
    answer = build_step(outlier_count, band, curve, dragged, name, strays, role="outlier")
    slopes = [format_number(Line.fit(each).slope, 2) for each in (points, result.inliers)]
    builder.add_clip("answer", answer, least=slopes[0], own=slopes[1])
    return builder.build_scene()


def _draw_squares(model: Model, points: Floats) -> tuple[Layer, Layer]:
    """Return the fill and the outline of a square left of each residual."""
    residuals = model.residuals(points)
    top_right = points - np.outer(residuals.clip(max=0), (0, 1))
    corners = top_right[:, None] - np.abs(residuals)[:, None, None] * UNIT_SQUARE
    return (
        Polygons(corners, "pale_least_squares", key="squares"),
        Polyline(corners, "least_squares", width=1.6, key="squares"),
    )
