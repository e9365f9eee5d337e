"""One View for each kind of panel."""

from collections.abc import Hashable

from ransac_viz.layout.views.base import View
from ransac_viz.layout.views.chart import ChartView
from ransac_viz.layout.views.code import CodeView
from ransac_viz.layout.views.plot import PlotView
from ransac_viz.layout.views.predicted import PredictedView
from ransac_viz.layout.views.score_bars import ScoreBarsView
from ransac_viz.scene.code import Program
from ransac_viz.scene.contexts import ChartContext, PlotContext
from ransac_viz.scene.score_bars import BarStrip

VIEW_CLASSES: dict[object, type[View]] = {
    "graph": PlotView,
    "plane": PlotView,
    "predicted": PredictedView,
    ChartContext: ChartView,
    BarStrip: ScoreBarsView,
    Program: CodeView,
}


def get_view_class(context: Hashable) -> type[View]:
    """The two large views are imported on first use."""
    match kind := context.view if isinstance(context, PlotContext) else type(context):
        case "box" | "cloud":
            from ransac_viz.layout.views.cloud import CloudView

            return CloudView
        case "photo":
            from ransac_viz.layout.views.image_pair import ImagePairView

            return ImagePairView
    return VIEW_CLASSES[kind]
