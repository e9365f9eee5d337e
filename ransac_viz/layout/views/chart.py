"""Plain shapes on a pair of axes."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

from ransac_viz.core.arrays import Floats, Range
from ransac_viz.layout.axes import MAX_COORDINATE, Axis, build_axes
from ransac_viz.layout.markers import draw_points
from ransac_viz.layout.paths import ANCHOR_COUNT, sample_path
from ransac_viz.layout.primitives import Box, Primitive, Shape, apply_opacity, join_paths
from ransac_viz.layout.ticks import TickLabels, compute_number_ticks
from ransac_viz.layout.views.base import NO_POINTS, View
from ransac_viz.scene.contexts import ChartContext, Ticks
from ransac_viz.scene.layers import Annotation, Layer, Points, Polygons, Polyline
from ransac_viz.scene.localization import MessageFormatter
from ransac_viz.scene.messages import Message

DASHES = (11.0, 7.0)


class AxesView(View):
    """The base of the 2-D views. It draws the layers of scene/layers.py."""

    point_size = 10.0

    def draw_layers(self, layers: Sequence[Layer]) -> Iterable[Primitive]:
        for layer in layers:
            yield from self.draw_once(
                layer, partial(apply_opacity, self.draw_layer(layer), layer.opacity)
            )

    def draw_layer(self, layer: Layer) -> Iterator[Primitive]:
        box = self.transform.box
        match layer:
            case Points():
                xy = self.project(layer.vertices)
                is_visible = box.inset(-1).contains(xy)
                yield draw_points(xy[is_visible], layer.role, layer.size or self.point_size)
            case Polyline():
                dashes = DASHES if layer.is_dashed else None
                yield Shape(
                    self._project_paths(layer), layer.role, layer.width, dashes, box.inset(-2)
                )
            case Polygons():
                yield Shape(self._project_paths(layer), layer.role, clip=box)
            case Annotation():
                pass
            case _:
                self.reject_layer(layer)

    def get_anchors(self, layer: Layer) -> Floats:
        match layer:
            case Polyline() | Polygons():
                return sample_path(self._project_paths(layer), self.transform.box)
            case Points(vertices=points) | Annotation(points=points):
                xy = self.project(points)
                xy = xy[self.transform.box.inset(-1).contains(xy)]
                return xy[:: len(xy) // (2 * ANCHOR_COUNT) + 1]
        return NO_POINTS

    def _project_paths(self, layer: Polyline | Polygons) -> Floats:
        xy = self.project(layer.vertices).clip(-MAX_COORDINATE, MAX_COORDINATE)
        return join_paths(xy) if xy.ndim == 3 else xy


class ChartView(AxesView):
    def __init__(self, context: ChartContext, box: Box, formatter: MessageFormatter) -> None:
        super().__init__(context, box, formatter)
        x_axis = self._build_axis(context.x_range, context.x_name, context.x_ticks)
        y_axis = self._build_axis(context.y_range, context.y_name, context.y_ticks)
        self.transform, self.background = build_axes(box, x_axis, y_axis, context.has_equal_scales)

    def _build_axis(self, limits: Range, name: Message | None, ticks: Ticks | None) -> Axis:
        def format_text(text: Message | str) -> str:
            return text if isinstance(text, str) else self.formatter.format_plain(text)

        labels = [(value, format_text(text)) for value, text in ticks or ()]
        get_given: Callable[[Range, int], TickLabels] | None = (
            (lambda *_: labels) if ticks else None
        )
        compute_ticks = compute_number_ticks if ticks is None else get_given
        return Axis(limits, format_text(name or ""), compute_ticks)
