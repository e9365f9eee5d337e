"""For many x columns: each point is drawn at its prediction, so the model is the diagonal."""

from collections.abc import Iterable, Sequence
from typing import Self

import numpy as np

from ransac_viz.core.arrays import Floats
from ransac_viz.core.model import Model
from ransac_viz.layout.axes import AxesTransform, Axis, build_axes
from ransac_viz.layout.model_paths import ModelTracer
from ransac_viz.layout.primitives import Box, Primitive
from ransac_viz.layout.views.base import NO_POINTS
from ransac_viz.layout.views.plot import PlotView
from ransac_viz.models.line import Line
from ransac_viz.scene.contexts import PlotContext
from ransac_viz.scene.layers import Layer
from ransac_viz.scene.localization import MessageFormatter
from ransac_viz.scene.messages import Message
from ransac_viz.scene.model_layers import Band, Curve, Curves

DIAGONAL = Line(1, 0, 0)


class DiagonalTracer(ModelTracer):
    def trace_edge(self, model: Model, offset: float) -> Floats:
        return super().trace_edge(DIAGONAL, offset)

    def project_onto_model(self, model: Model, points: Floats) -> Floats:
        return super().project_onto_model(DIAGONAL if points.shape[1] == 2 else model, points)


class PredictedView(PlotView):
    def __init__(self, context: PlotContext, box: Box, formatter: MessageFormatter) -> None:
        self._model = context.baseline
        super().__init__(context, box, formatter)
        self.tracer = DiagonalTracer(self.transform)

    def build_axes(self, box: Box) -> tuple[AxesTransform, list[Primitive]]:
        y_range, y_name = self.context.ranges[-1], self.context.data.columns[-1]
        x_name = self.formatter.format_plain("plot.predicted", y=y_name)
        return build_axes(box, Axis(y_range, x_name), Axis(y_range, y_name))

    def describe_hidden_points(self) -> list[Message]:
        return []  # which ones they are changes with the model

    def bind(self, layers: Sequence[Layer]) -> Self:
        """The points follow the band's model, or else that of the last curve."""
        opaque = [layer for layer in layers if layer.opacity == 1]
        models = [layer.model for layer in opaque if isinstance(layer, Curve)]
        models += [layer.consensus.model for layer in opaque if isinstance(layer, Band)]
        view = self.copy()
        view._model = models[-1] if models else self.context.baseline
        view.locate_points()
        return view

    @np.errstate(all="ignore")
    def project(self, points: Floats) -> Floats:
        rows = points.reshape(-1, points.shape[-1])
        y = rows[:, -1]
        predictions = y - self._model.residuals(rows) if self._model else np.median(y) + 0 * y
        return self.transform.apply(
            np.column_stack([predictions, y]).reshape(*points.shape[:-1], 2)
        )

    def draw_layers(self, layers: Sequence[Layer]) -> Iterable[Primitive]:
        return super().draw_layers([layer for layer in layers if self._is_visible(layer)])

    def get_anchors(self, layer: Layer) -> Floats:
        return super().get_anchors(layer) if self._is_visible(layer) else NO_POINTS

    def _is_visible(self, layer: Layer) -> bool:
        """Any other model would lie on the same diagonal."""
        if isinstance(layer, Curve):
            return layer.model is self._model
        return not isinstance(layer, Curves)
