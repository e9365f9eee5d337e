"""What a backend draws. Lengths are in layout units from the top left, and colors are roles."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ransac_viz.core.arrays import Floats, Indices, Mask
from ransac_viz.layout.theme import Blend

type Pixels = NDArray[np.uint8]

_ANGLES = (np.arange(4)[:, None] + np.linspace(0, 1, 5)) * (np.pi / 2)
CORNER_ARCS = np.stack([np.cos(_ANGLES), np.sin(_ANGLES)], axis=-1)  # four, of unit radius


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def center(self) -> tuple[float, float]:
        return (self.left + self.right) / 2, (self.top + self.bottom) / 2

    def inset(self, margin: float) -> "Box":
        return Box(self.left + margin, self.top + margin, self.right - margin, self.bottom - margin)

    def overlaps(self, other: "Box") -> bool:
        overlaps_x = self.left < other.right and other.left < self.right
        return overlaps_x and self.top < other.bottom and other.top < self.bottom

    def contains(self, xy: Floats) -> Mask:
        x, y = xy[..., 0], xy[..., 1]
        return (x >= self.left) & (x <= self.right) & (y >= self.top) & (y <= self.bottom)

    def clamp(self, xy: Floats) -> Floats:
        return np.asarray(np.clip(xy, self[:2], self[2:]))


@dataclass(frozen=True, eq=False, slots=True)
class Shape:
    """Polylines, or filled polygons if `width` is 0. A row of NaN in `vertices` separates two."""

    vertices: Floats
    role: str
    width: float = 0
    dashes: tuple[float, ...] | None = None
    clip: Box | None = None
    is_snapped: bool = False  # to whole pixels
    opacity: float = 1.0


@dataclass(frozen=True, eq=False, slots=True)
class Markers:
    """A marker of layout/markers.py at each row of `xy`, filled if `width` is 0."""

    xy: Floats
    marker: str
    size: float
    role: str
    width: float = 0
    opacity: float = 1.0


@dataclass(frozen=True, slots=True)
class Text:
    """One line, from the left end of its baseline. A backend keeps it within `measure_text`."""

    text: str
    x: float
    y: float
    size: float
    role: str = "ink"
    is_bold: bool = False


@dataclass(frozen=True, eq=False, slots=True)
class Image:
    """RGB or RGBA pixels. `matrix` is the homography from their (column, row) to the layout."""

    pixels: Pixels
    matrix: Floats
    clip: Box
    opacity: float = 1.0


@dataclass(frozen=True, eq=False, slots=True)
class PointSprites:
    """Thousands of small disks in many colors. Later ones cover earlier ones."""

    xy: Floats
    color_indices: Indices
    colors: tuple[Blend, ...]
    size: float


type Primitive = Shape | Markers | Text | Image | PointSprites


def join_paths(paths: Floats | Sequence[ArrayLike]) -> Floats:
    """Return the vertices of a Shape, from paths of shape (points, 2) each."""
    if isinstance(paths, np.ndarray):
        joined = np.full((len(paths), paths.shape[1] + 1, 2), np.nan)
        joined[:, :-1] = paths
        return joined.reshape(-1, 2)
    separator = np.full((1, 2), np.nan)
    return np.concatenate([separator[:0], *(each for path in paths for each in (path, separator))])


def outline_box(box: Box, radius: float = 0) -> Floats:
    """Return the closed outline of `box`, with corners rounded to `radius`."""
    left, top, right, bottom = box.inset(radius)
    centers = np.array([(right, bottom), (left, bottom), (left, top), (right, top)])
    arcs = centers[:, None] + radius * CORNER_ARCS[:, : None if radius else 1]
    return np.vstack([arcs.reshape(-1, 2), arcs[0, :1]])


def apply_opacity(primitives: Iterable[Primitive], opacity: float) -> Iterator[Primitive]:
    """Text and sprites cannot fade, and appear at full opacity only."""
    for primitive in primitives:
        if opacity == 1:
            yield primitive
        elif opacity > 0 and isinstance(primitive, Shape | Markers | Image):
            yield replace(primitive, opacity=opacity * primitive.opacity)
