"""What every backend implements."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Protocol

import numpy as np

from ransac_viz.core.arrays import Floats
from ransac_viz.layout.primitives import Image, Markers, PointSprites, Primitive, Shape, Text

if TYPE_CHECKING:
    from matplotlib.path import Path

BOLD_STROKE = 1 / 28  # of the size; the font has one weight, so bold is a stroked outline


class Backend(Protocol):
    def draw_shape(self, shape: Shape) -> None: ...
    def draw_markers(self, markers: Markers) -> None: ...
    def draw_text(self, text: Text) -> None: ...
    def draw_image(self, image: Image) -> None: ...
    def draw_sprites(self, sprites: PointSprites) -> None: ...


def draw_primitives(backend: Backend, primitives: Iterable[Primitive]) -> None:
    """Draw them in order. An empty one never reaches the backend."""
    for primitive in primitives:
        match primitive:
            case Shape() if len(primitive.vertices):
                backend.draw_shape(primitive)
            case Markers() if len(primitive.xy):
                backend.draw_markers(primitive)
            case Text() if primitive.text.strip():
                backend.draw_text(primitive)
            case Image():
                backend.draw_image(primitive)
            case PointSprites() if len(primitive.xy):
                backend.draw_sprites(primitive)


def convert_path(vertices: Floats) -> "Path":
    """Return a matplotlib Path that starts anew after each row of NaN."""
    from matplotlib.path import Path  # the browser backend runs without matplotlib

    is_finite = np.isfinite(vertices[:, 0] + vertices[:, 1])
    if is_finite.all():
        path = Path(vertices)
    else:
        codes = np.full(len(vertices), Path.LINETO)
        codes[0] = codes[1:][~is_finite[:-1]] = Path.MOVETO
        path = Path(vertices[is_finite], codes[is_finite])
    path.should_simplify = False  # whatever the caller's rcParams say
    return path
