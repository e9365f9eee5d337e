"""Two columns on two axes, with the layers of RANSAC under and over the points."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache, partial

import numpy as np
from numpy.typing import NDArray

from ransac_viz.core.arrays import Floats, Mask
from ransac_viz.core.consensus import Consensus
from ransac_viz.layout.axes import MAX_COORDINATE, AxesTransform, Axis, build_axes
from ransac_viz.layout.markers import draw_points, draw_rings
from ransac_viz.layout.model_paths import ModelTracer, clip_to_extent
from ransac_viz.layout.paths import grow_path, sample_path
from ransac_viz.layout.primitives import (
    Box,
    Markers,
    Primitive,
    Shape,
    apply_opacity,
    join_paths,
)
from ransac_viz.layout.sample_grid import draw_sample_grid, get_sample_grid_anchors
from ransac_viz.layout.ticks import compute_date_ticks, compute_number_ticks
from ransac_viz.layout.views.base import NO_POINTS
from ransac_viz.layout.views.chart import DASHES, AxesView
from ransac_viz.scene.axis_ranges import MIN_BAND_FRACTION, get_span
from ransac_viz.scene.contexts import PlotContext
from ransac_viz.scene.layers import Layer, Polygons
from ransac_viz.scene.localization import MessageFormatter
from ransac_viz.scene.messages import Message
from ransac_viz.scene.model_layers import (
    Band,
    Curve,
    Curves,
    Instance,
    RejectedCurves,
    Residuals,
    Ruler,
    Sample,
    SampleGrid,
)

UNDER_POINTS = (RejectedCurves, Band, Polygons, Curves, Residuals, Instance)
CURVE_WIDTH, THIN_WIDTH = 3.6, 1.3
DASHED_ROLES = {"least_squares": DASHES, "ink": (3.0, 6.0), "outlier": (4.0, 6.0)}
ARROW_SIZE, ARROW_SPACING = 9, 14
MIN_RULER_LENGTH = 14


class PlotView(AxesView):
    def __init__(self, context: PlotContext, box: Box, formatter: MessageFormatter) -> None:
        super().__init__(context, box, formatter)
        self.context = context
        self.transform, self.background = self.build_axes(box)
        self.tracer = ModelTracer(self.transform)
        area = self.transform.box
        density = max(1, len(context.points)) / (area.width * area.height) * 2700
        self.point_size = float(np.clip(10.5 * density**-0.27, 3.6, 13))
        self._has_thin_band = 2 * context.threshold < MIN_BAND_FRACTION * get_span(
            context.ranges[-1]
        )
        self._get_ruler = lru_cache(2)(self._locate_ruler)
        self.locate_points()
        if len(context.points) < len(context.data.points):
            counts = {"shown": len(context.points), "points": len(context.data.points)}
            self.notes.append(Message("plot.thinned", counts))
        self.notes += self.describe_hidden_points()

    def build_axes(self, box: Box) -> tuple[AxesTransform, list[Primitive]]:
        context, data = self.context, self.context.data
        x_ticks = compute_date_ticks if data.x_is_date else compute_number_ticks
        x_axis, y_axis = (
            Axis(
                context.ranges[column], data.columns[column], ticks, column in context.fixed_columns
            )
            if context.has_axes
            else Axis(context.ranges[column], compute_ticks=None)
            for column, ticks in enumerate((x_ticks, compute_number_ticks))
        )
        return build_axes(box, x_axis, y_axis, has_equal_scales=context.view == "plane")

    def locate_points(self) -> None:
        self._xy, self._markers = _clamp_points(
            self.project(self.context.points), self.transform.box
        )

    def describe_hidden_points(self) -> list[Message]:
        count = np.count_nonzero(self._markers != "point")
        return [Message("plot.so_many_beyond", {"count": int(count)})] if count else []

    def get_obstacles(self) -> Floats:
        return self._xy

    @np.errstate(all="ignore")  # a degenerate model may overflow, far outside the plot
    def draw_layers(self, layers: Sequence[Layer]) -> Iterable[Primitive]:
        under = dict.fromkeys(
            layer for kind in UNDER_POINTS for layer in layers if isinstance(layer, kind)
        )
        over = [layer for layer in layers if layer not in under]
        point_layers = tuple(
            layer for kind in (Instance, Band) for layer in layers if isinstance(layer, kind)
        )
        points = self.draw_once(point_layers, partial(self._draw_data, point_layers))
        return [*super().draw_layers([*under]), *points, *super().draw_layers(over)]

    def draw_layer(self, layer: Layer) -> Iterator[Primitive]:
        box, tracer = self.transform.box, self.tracer
        match layer:
            case Band(isolates_inliers=True):
                pass
            case Band(consensus):
                role = "thin_band" if self._has_thin_band else "band"
                yield Shape(tracer.trace_band(consensus.model, consensus.threshold), role, clip=box)
            case Instance(consensus, role=role):
                model = clip_to_extent(consensus.model, consensus)
                yield Shape(tracer.trace_curve(model), role, CURVE_WIDTH, clip=box)
            case Curves(models, role):
                paths = [tracer.trace_curve(model) for model in models]
                yield Shape(join_paths(paths), role, THIN_WIDTH, clip=box)
            case Residuals(model):
                points = self.context.points
                segments = self.project(
                    np.stack([points, tracer.project_onto_model(model, points)], axis=1)
                )
                vertices = join_paths(segments.clip(-MAX_COORDINATE, MAX_COORDINATE))
                yield Shape(vertices, "pale_trial", 1.6, clip=box)
            case Curve():
                yield self._draw_curve(layer)
            case Sample():
                xy = box.inset(6).clamp(self.project(layer.points))
                if len(self.context.points) < len(self.context.data.points):
                    yield draw_points(xy, layer.role, self.point_size)  # it may not be drawn yet
                yield draw_rings(xy, layer.role, self.point_size, layer.progress)
            case Ruler(consensus):
                yield from _draw_ruler(self._get_ruler(consensus))
            case SampleGrid():
                yield from draw_sample_grid(layer, self.project, self.box, self.transform.box)
            case _:
                yield from super().draw_layer(layer)

    @np.errstate(all="ignore")
    def get_anchors(self, layer: Layer) -> Floats:
        match layer:
            case Curve(model, extent=extent):
                model = clip_to_extent(model, extent)
            case Band(consensus):
                model = consensus.model
            case Instance(consensus):
                model = clip_to_extent(consensus.model, consensus)
            case Sample():  # repeated, so that a ring weighs more than a point
                return np.repeat(
                    self.project(layer.points[:8]), 8 * (layer.label is None) + 1, axis=0
                )
            case Ruler(consensus):
                return self._get_ruler(consensus)
            case SampleGrid():
                return get_sample_grid_anchors(layer, self.transform.box)
            case _:
                return super().get_anchors(layer)
        return sample_path(self.tracer.trace_curve(model), self.transform.box)

    def _draw_curve(self, curve: Curve) -> Shape:
        box = self.transform.box
        path = self.tracer.trace_curve(clip_to_extent(curve.model, curve.extent))
        origins = None if curve.sample is None else self.project(curve.sample)
        width = CURVE_WIDTH * (0.65 if self._has_thin_band else 1)
        path, dashes = grow_path(path, curve.progress, origins, box), DASHED_ROLES.get(curve.role)
        return Shape(path, curve.role, width * (1 + 1.6 * curve.emphasis), dashes, box)

    def _draw_data(self, layers: Sequence[Layer]) -> list[Primitive]:
        """Each point is drawn by the first layer that contains it, or else in the neutral color."""
        points = self.context.points
        is_free, rest_role = np.ones(len(points), bool), "point"
        highlighted: list[Primitive] = []
        for layer in layers:
            if isinstance(layer, Instance):
                mask, role = layer.mask, layer.role
            elif isinstance(layer, Band) and layer.highlights_inliers:
                mask, role = layer.consensus.contains(points), "inlier"
            else:
                continue
            highlighted += apply_opacity(self._draw_subset(mask & is_free, role), layer.opacity)
            if layer.opacity == 1:
                is_free &= ~mask
                if layer.marks_outliers:
                    rest_role = "outlier"
                elif isinstance(layer, Band) and layer.isolates_inliers:
                    rest_role = "faint"
        return [*self._draw_subset(is_free, rest_role), *highlighted]

    def _draw_subset(self, mask: Mask, role: str) -> Iterator[Primitive]:
        is_inside = self._markers == "point"
        yield draw_points(self._xy[mask & is_inside], role, self.point_size)
        for marker in sorted(set(self._markers[mask & ~is_inside]) - {"hidden"}):
            xy = self._xy[mask & (self._markers == marker)]
            yield Markers(xy, marker, ARROW_SIZE, role, 1.4 if role == "outlier" else 0)

    def _locate_ruler(self, consensus: Consensus) -> Floats:
        """Return the ends of a segment across the band, where the fewest points are near."""
        box, model = self.transform.box, consensus.model
        edge = sample_path(self.tracer.trace_edge(model, consensus.threshold), box.inset(12))
        if not len(edge) or not self.tracer.can_project(model):
            return sample_path(self.tracer.trace_curve(model), box)[:1] if len(edge) else NO_POINTS
        projections = self.transform.apply(
            self.tracer.project_onto_model(model, self.transform.invert(edge))
        )
        ends = np.stack([edge, 2 * projections - edge], axis=1)
        distances = np.hypot(*np.moveaxis(projections[:, None] - self._xy, -1, 0))
        costs = np.exp(-((distances / 70) ** 2)).sum(axis=1) + 99 * ~box.contains(ends[:, 1])
        return np.asarray(box.clamp(ends[costs.argmin()]))


def _draw_ruler(ends: Floats) -> Iterator[Primitive]:
    if len(ends) < 2 or not (length := np.hypot(*(ends[1] - ends[0]))) >= MIN_RULER_LENGTH:
        return
    along = (ends[1] - ends[0]) / length * min(7, length / 3)
    across = along[::-1] * (0.7, -0.7)
    heads = [
        [end + sign * along + across, end, end + sign * along - across]
        for end, sign in zip(ends, (1, -1), strict=True)
    ]
    yield Shape(join_paths([ends, *heads]), "inlier", 2)


def _clamp_points(xy: Floats, box: Box) -> tuple[Floats, NDArray[np.str_]]:
    """Return positions within `box`, and for each "point", an arrow's direction, or "hidden"."""
    x, y = xy.T
    conditions = [y < box.top, y > box.bottom, x < box.left, x > box.right, box.contains(xy)]
    markers = np.select(conditions, ["up", "down", "left", "right", "point"], "hidden")
    clamped = np.where(conditions[-1][:, None], xy, box.inset(7).clamp(xy))
    nearest_first = np.hypot(*(xy - clamped).T).argsort()
    pending = nearest_first[~conditions[-1][nearest_first]]
    while len(pending):  # arrows that touch would merge into a bar
        is_clear = np.abs(clamped[pending[1:]] - clamped[pending[0]]).max(axis=1) > ARROW_SPACING
        markers[pending[1:][~is_clear]] = "hidden"
        pending = pending[1:][is_clear]
    return clamped, markers
