"""A 2-D model as paths in the layout: from its trace, its predictions, or its residuals."""

from functools import lru_cache

import numpy as np

from ransac_viz.core.arrays import Floats
from ransac_viz.core.capabilities import (
    SupportsClipping,
    SupportsPredict,
    SupportsProjection,
    SupportsTrace,
)
from ransac_viz.core.consensus import Consensus
from ransac_viz.core.model import Model
from ransac_viz.layout.axes import MAX_COORDINATE, AxesTransform
from ransac_viz.layout.contours import fill_cells, trace_zero_level
from ransac_viz.layout.primitives import Box, join_paths

GRAPH_STEP, GRID_STEP = 3, 2  # in layout units


class ModelTracer:
    def __init__(self, transform: AxesTransform) -> None:
        self._transform = transform
        self._curves: dict[int, tuple[Model, Floats]] = {}  # by id: a model need not be hashable
        self._residuals: tuple[Model, Floats] | None = None

    def trace_curve(self, model: Model) -> Floats:
        if id(model) not in self._curves:
            self._curves[id(model)] = model, self.trace_edge(model, 0)
        return self._curves[id(model)][1]

    def trace_edge(self, model: Model, offset: float) -> Floats:
        """Return the path on which the residual equals `offset`."""
        transform = self._transform
        if isinstance(model, SupportsTrace):
            points = model.trace(offset, (transform.x_range, transform.y_range))
        elif isinstance(model, SupportsPredict):
            x = np.linspace(*transform.x_range, int(transform.box.width / GRAPH_STEP))
            points = np.column_stack([x, np.asarray(model.predict(x), dtype=float) + offset])
        else:
            residuals = self._compute_residuals(model) - offset
            return join_paths(trace_zero_level(_build_grid(transform.box), residuals))
        return transform.apply(points).clip(-MAX_COORDINATE, MAX_COORDINATE)

    def trace_band(self, model: Model, threshold: float) -> Floats:
        if not isinstance(model, SupportsTrace | SupportsPredict):
            is_inlier = np.abs(self._compute_residuals(model)) <= threshold
            return join_paths(fill_cells(_build_grid(self._transform.box), is_inlier))
        upper, lower = self.trace_edge(model, threshold), self.trace_edge(model, -threshold)
        outline = np.concatenate([upper, lower[::-1]])
        return np.asarray(outline[np.isfinite(outline).all(axis=1)])

    def can_project(self, model: Model) -> bool:
        return isinstance(model, SupportsProjection | SupportsPredict)

    def project_onto_model(self, model: Model, points: Floats) -> Floats:
        """Return the point on the model from which each residual is measured."""
        if isinstance(model, SupportsProjection):
            return model.nearest_points(points)
        return np.column_stack([points[:, :-1], points[:, -1] - model.residuals(points)])

    def _compute_residuals(self, model: Model) -> Floats:
        if self._residuals is None or self._residuals[0] is not model:
            grid = _build_grid(self._transform.box)
            residuals = model.residuals(self._transform.invert(grid.reshape(-1, 2)))
            self._residuals = model, np.reshape(residuals, grid.shape[:2])
        return self._residuals[1]


@lru_cache(maxsize=4)
def _build_grid(box: Box) -> Floats:
    x, y = np.arange(box.left, box.right, GRID_STEP), np.arange(box.top, box.bottom, GRID_STEP)
    return np.stack(np.meshgrid(x, y), axis=-1).astype(float)


@lru_cache(maxsize=32)
def _clip_model(extent: Consensus) -> Model:
    assert isinstance(extent.model, SupportsClipping)
    return extent.model.over(extent.inliers)  # type: ignore[return-value]


def clip_to_extent(model: Model, extent: Consensus | None) -> Model:
    """Return the part of `model` that the inliers of `extent` span, if it supports that."""
    is_clippable = extent and extent.model is model and isinstance(model, SupportsClipping)
    return _clip_model(extent) if is_clippable else model
