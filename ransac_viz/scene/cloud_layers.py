"""The layers that only a 3-D view draws."""

from collections.abc import Hashable
from dataclasses import KW_ONLY, dataclass, replace
from typing import Self

from ransac_viz.core.arrays import Floats
from ransac_viz.core.consensus import Consensus
from ransac_viz.scene.contexts import PlotContext
from ransac_viz.scene.layers import Layer, Phase

MAX_SPARSE_POINTS = 2000


def is_dense(context: PlotContext) -> bool:
    """Return True if the points read as surfaces, and are too small for marker shapes."""
    return len(context.points) > MAX_SPARSE_POINTS


@dataclass(frozen=True, eq=False)
class PointColors(Layer):
    """The points in their own colors. Without this layer they are gray, so that votes stand out."""

    _: KW_ONLY
    key: Hashable = "colors"
    phase: Phase = Phase.CAMERA


@dataclass(frozen=True, eq=False)
class Arrows(Layer):
    """An arrow from each of `origins`, along the matching row of `directions`."""

    origins: Floats
    directions: Floats
    role: str
    _: KW_ONLY
    length: float = 0.17  # as a fraction of the plot, before foreshortening
    progress: float = 1.0

    @property
    def identity(self) -> Hashable:
        return self.key, self.origins.tobytes(), self.directions.tobytes()

    def interpolate(self, previous: Self | None, progress: float) -> tuple[Layer, ...]:
        return (replace(self, progress=progress, label=None),)


@dataclass(frozen=True, eq=False)
class Lift(Layer):
    """Moves a model and its inliers clear of the other points."""

    consensus: Consensus
    _: KW_ONLY
    progress: float = 1.0
    phase: Phase = Phase.CAMERA

    def interpolate(self, previous: Self | None, progress: float) -> tuple[Layer, ...]:
        return (replace(self, progress=progress, label=None),)

    def fade_out(self, progress: float) -> tuple[Layer, ...]:
        return (replace(self, progress=1 - progress, label=None),)
