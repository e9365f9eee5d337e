"""A Layer is one keyed element of a panel, with its interpolation and its label.

The layers here are plain shapes in data coordinates, for plots and charts. Colors are roles, such
as "trial" or "best", to which the theme gives values.
"""

from collections.abc import Hashable
from dataclasses import KW_ONLY, dataclass, replace
from enum import IntEnum
from typing import Self

import numpy as np

from ransac_viz.core.arrays import Floats
from ransac_viz.scene.messages import Message

BAR_WIDTH = 0.76


class Phase(IntEnum):
    """The order in which the layers of one step move: cause before effect."""

    CAMERA = 0
    SAMPLE = 1
    FIT = 2
    COUNT = 3
    TALLY = 4


@dataclass(frozen=True, eq=False)
class Label:
    message: Message  # a newline starts another line
    role: str = "ink"
    is_filled: bool = False  # light text on the color, and not colored text
    # From 0 to 1 along the layer, which the label then follows as it moves. By default the label
    # goes where it covers the fewest points.
    position: float | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class Layer:
    key: Hashable = None
    label: Label | None = None
    opacity: float = 1.0
    phase: Phase = Phase.FIT

    @property
    def identity(self) -> Hashable:
        """Layers of one type and identity in consecutive steps are the same element."""
        return id(self) if self.key is None else self.key

    def differs_from(self, previous: Self) -> bool:
        """Return True if the change from `previous`, the same element, needs a transition."""
        return False

    def interpolate(self, previous: Self | None, progress: float) -> tuple["Layer", ...]:
        """Return what to draw at `progress`, from 0 to 1. `previous` is None for a new element."""
        return (replace(self, opacity=progress * self.opacity, label=None),)

    def fade_out(self, progress: float) -> tuple["Layer", ...]:
        """Return what to draw at `progress` of the transition to a step without this element."""
        return (replace(self, opacity=(1 - progress) * self.opacity, label=None),)


@dataclass(frozen=True, eq=False)
class Geometry(Layer):
    """With a key, existing rows of `vertices` move linearly, and further rows appear in order."""

    vertices: Floats
    role: str

    def differs_from(self, previous: Self) -> bool:
        return not np.array_equal(previous.vertices, self.vertices)

    def interpolate(self, previous: Self | None, progress: float) -> tuple[Layer, ...]:
        old = (previous.vertices if previous else self.vertices[:0])[: len(self.vertices)]
        count = len(old) + round(progress * (len(self.vertices) - len(old)))
        vertices = self.vertices[:count].astype(float)
        vertices[: len(old)] += (1 - progress) * (old - vertices[: len(old)])
        return (replace(self, vertices=vertices, label=previous.label if previous else None),)


@dataclass(frozen=True, eq=False)
class Points(Geometry):
    """`vertices` has the shape (points, columns). The role selects the marker."""

    size: float | None = None  # in layout units; by default, that of the plot's own points


@dataclass(frozen=True, eq=False)
class Polyline(Geometry):
    """`vertices` has the shape (points, 2), or (lines, points, 2) for several lines."""

    _: KW_ONLY
    width: float = 3
    is_dashed: bool = False


@dataclass(frozen=True, eq=False)
class Polygons(Geometry):
    """`vertices` has the shape (polygons, corners, 2). They are filled, under the points."""


@dataclass(frozen=True, eq=False)
class Annotation(Layer):
    """Only a label, beside whichever of `points` has the most free space."""

    points: Floats

    @property
    def identity(self) -> Hashable:
        return self.points.tobytes() if self.key is None else self.key


def outline_bars(tops: Floats) -> Floats:
    """Return the corners of a bar from y = 0 up to each of `tops`, as vertices of Polygons."""
    offsets = BAR_WIDTH / 2 * np.array([(-1, 0), (-1, 0), (1, 0), (1, 0)])
    return np.asarray(tops[:, None] * np.array([(1, 0), (1, 1), (1, 1), (1, 0)]) + offsets)
