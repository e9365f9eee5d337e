"""What stays constant in a plot or a chart: its points, axes and limits."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ransac_viz.core.arrays import Floats, Indices, Range
from ransac_viz.core.data import Dataset
from ransac_viz.core.model import Model, ModelSpec
from ransac_viz.core.run import Run
from ransac_viz.options.viewpoint import Viewpoint
from ransac_viz.scene.axis_ranges import compute_ranges
from ransac_viz.scene.messages import Message

type Ticks = tuple[tuple[float, Message | str], ...]


@dataclass(frozen=True)
class ViewCapabilities:
    max_points: int = 2_000  # that are drawn
    has_camera: bool = False
    xlim_column: int | None = 0  # None if the option does not apply
    ylim_column: int | None = -1


VIEW_CAPABILITIES = {
    "graph": ViewCapabilities(),
    "plane": ViewCapabilities(),
    "predicted": ViewCapabilities(xlim_column=None),
    "box": ViewCapabilities(20_000, has_camera=True),
    "cloud": ViewCapabilities(20_000, has_camera=True, ylim_column=1),
    "photo": ViewCapabilities(30, xlim_column=None, ylim_column=None),
}


@dataclass(frozen=True, eq=False)
class PlotContext:
    data: Dataset
    view: str  # a key of VIEW_CAPABILITIES
    indices: Indices  # of the points that are drawn
    points: Floats  # those points
    ranges: tuple[Range, ...]  # one for each column
    has_axes: bool = True
    fixed_columns: tuple[int, ...] = ()  # the user gave their ranges, so no view widens them
    viewpoint: Viewpoint | None = None
    result: Model | None = None  # a view may choose its camera by the final model
    baseline: Model | None = None  # least squares
    threshold: float = math.inf
    has_notes: bool = True  # False if a comparison draws them outside the panel

    @property
    def capabilities(self) -> ViewCapabilities:
        return VIEW_CAPABILITIES[self.view]


@dataclass(frozen=True, eq=False)
class ChartContext:
    x_range: Range
    y_range: Range
    x_name: Message | None = None
    y_name: Message | None = None
    x_ticks: Ticks | None = None  # None for round numbers, and () for no axis
    y_ticks: Ticks | None = None
    has_equal_scales: bool = False


def select_view(model_spec: ModelSpec, column_count: int) -> str:
    if not model_spec.space.predicts_y or column_count == 2:
        return model_spec.space.name
    return "box" if column_count == 3 and model_spec.name != "estimator" else "predicted"


def build_plot_context(run: Run, max_points: int | None = None) -> PlotContext:
    points = run.data.points
    view = select_view(run.problem.model_spec, points.shape[1])
    indices = _select_points(points, max_points or VIEW_CAPABILITIES[view].max_points)
    drawn = points[indices]
    is_found = run.result is not None and run.outcome == "found"
    inliers = drawn[run.inlier_mask[indices]] if is_found else drawn[:0]
    y_threshold = run.residual_threshold if run.problem.model_spec.space.predicts_y else None
    return PlotContext(
        run.data,
        view,
        indices,
        drawn,
        compute_ranges(drawn, inliers, y_threshold),
        has_axes=run.data.credit != "synthetic",
        result=run.model,
        baseline=run.least_squares.model if run.least_squares else None,
        threshold=run.residual_threshold,
    )


def build_empty_context(data: Dataset, view: Literal["graph", "plane"]) -> PlotContext:
    """Return the context of points that have no run. There may be none."""
    points = data.points
    ranges = compute_ranges(points, points[:0]) if len(points) else ((0.0, 10.0),) * 2
    return PlotContext(data, view, np.arange(len(points)), points, ranges)


def _select_points(points: Floats, max_count: int) -> Indices:
    """Return a random subset with the extremes, since one of those may be what moves a fit."""
    if len(points) <= max_count:
        return np.arange(len(points))
    extremes = np.unique([*points.argmin(axis=0), *points.argmax(axis=0)])
    random = np.random.default_rng(0).choice(len(points), max_count, replace=False)
    return np.union1d(random[~np.isin(random, extremes)][: max_count - len(extremes)], extremes)
