"""The results of all the seeds, drawn over one another."""

import numpy as np

from ransac_viz.core.capabilities import SupportsEpipolarLines
from ransac_viz.core.model import Model
from ransac_viz.scene.contexts import PlotContext
from ransac_viz.scene.layers import Layer, Polyline
from ransac_viz.scene.model_layers import Curve, Curves
from ransac_viz.scene.photo_layers import EpipolarLine
from ransac_viz.solving.stability.ensemble import Ensemble, list_models

# A layer's own curves do not accumulate opacity, so several layers show where results are dense.
LAYER_COUNT, LAYER_OPACITY = 4, 0.55
TRANSLUCENT_VIEWS = ("graph", "plane")  # a cloud or a photo would hide pale curves
RANGE_WIDTH = 2
EPIPOLAR_MATCH_COUNT = 3


def draw_model(model: Model, role: str, context: PlotContext) -> list[Layer]:
    """Two-view geometry has no outline, so it is drawn as the lines of the overlay's matches."""
    if not isinstance(model, SupportsEpipolarLines):
        return [Curve(model, role, key=(id(model), role))]
    matches = context.points[:EPIPOLAR_MATCH_COUNT]
    return [EpipolarLine(model, match[None], role) for match in matches]


def draw_overlay(ensemble: Ensemble, context: PlotContext, role: str = "trial") -> list[Layer]:
    models = [model for run in ensemble.runs.values() for model in list_models(run)]
    key = id(ensemble), role
    if context.view == "predicted" and models:
        # Each model is the diagonal of its own plot, so show each point's range of predictions.
        points = context.points
        predictions = np.array([points[:, -1] - model.residuals(points) for model in models])
        segments = np.stack([points, points], axis=1)
        segments[..., -1] = np.column_stack([predictions.min(axis=0), predictions.max(axis=0)])
        return [Polyline(segments, role, width=RANGE_WIDTH, key=key)]
    if role != "trial" or context.view not in TRANSLUCENT_VIEWS:
        return [Curves(tuple(models), role, key=key)]
    return [
        Curves(tuple(models[index::LAYER_COUNT]), role, key=(key, index), opacity=LAYER_OPACITY)
        for index in range(min(LAYER_COUNT, len(models)))
    ]
