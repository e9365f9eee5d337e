"""Draws primitives directly on matplotlib's Agg renderer, with no artists in between."""

import math
import re
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import takewhile

import numpy as np
from matplotlib.backend_bases import GraphicsContextBase
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.path import Path
from matplotlib.transforms import Affine2D, Bbox

from ransac_viz.backends.base import BOLD_STROKE, convert_path, draw_primitives
from ransac_viz.backends.fonts import outline_text
from ransac_viz.backends.images import resample_image
from ransac_viz.layout.composer import Drawing
from ransac_viz.layout.markers import MARKER_OUTLINES
from ransac_viz.layout.primitives import (
    Box,
    Image,
    Markers,
    Pixels,
    PointSprites,
    Primitive,
    Shape,
    Text,
)
from ransac_viz.layout.text import measure_text
from ransac_viz.layout.theme import build_theme
from ransac_viz.options.render import RenderOptions
from ransac_viz.options.style import Rgb

type Rgba = tuple[float, float, float, float]

# A count changes in every frame, but its digits and its words do not.
TEXT_RUN = re.compile(r"[0-9]|[^0-9]+")
MARKER_PATHS = {name: convert_path(outline * (1, -1)) for name, outline in MARKER_OUTLINES.items()}


class AggBackend:
    def __init__(self, options: RenderOptions, scale: float | None = None) -> None:
        """`scale` is in pixels per layout unit. By default it is that of `options`."""
        self._lang, self._theme = options.lang, build_theme(options)
        self._scale, (width, self._height) = scale or options.scale, options.pixels
        self._renderer = RendererAgg(width, self._height, 72 * self._scale)  # a point is a unit
        self._pixels = np.asarray(self._renderer.buffer_rgba())
        self._transform = Affine2D().scale(self._scale, -self._scale).translate(0, self._height)
        self._previous: list[Primitive] = []
        self._snapshot, self._snapshot_count = np.empty_like(self._pixels), 0
        self._get_context = cache(self._create_context)

    def render(self, drawing: Drawing) -> Pixels:
        """Return RGBA pixels, which the next call overwrites.

        The primitives that begin both this drawing and the previous one are kept as a snapshot.
        """
        primitives = list(drawing)
        pairs = takewhile(
            lambda pair: pair[0] is pair[1], zip(primitives, self._previous, strict=False)
        )
        shared_count, self._previous = len(list(pairs)), primitives
        if 0 < self._snapshot_count <= shared_count:
            self._pixels[:] = self._snapshot
        else:
            self._pixels.view(np.uint32)[:], self._snapshot_count = (
                _pack_colors([self._theme["paper"]]),
                0,
            )
        if shared_count > self._snapshot_count:
            draw_primitives(self, primitives[self._snapshot_count : shared_count])
            self._snapshot[:], self._snapshot_count = self._pixels, shared_count
        draw_primitives(self, primitives[shared_count:])
        return self._pixels

    def draw_shape(self, shape: Shape) -> None:
        context = self._get_context(shape.width, shape.dashes, shape.clip, shape.is_snapped)
        fill = self._set_color(context, shape)
        self._renderer.draw_path(context, convert_path(shape.vertices), self._transform, fill)

    def draw_markers(self, markers: Markers) -> None:
        context = self._get_context(markers.width, None, None, False)
        fill, size = self._set_color(context, markers), Affine2D().scale(markers.size * self._scale)
        marker, positions = MARKER_PATHS[markers.marker], Path(markers.xy)
        self._renderer.draw_markers(context, marker, size, positions, self._transform, fill)

    def draw_text(self, text: Text) -> None:
        x, y = text.x, self._height - round(text.y * self._scale)
        context, color = self._renderer.new_gc(), self._theme[text.role]
        for run in TEXT_RUN.findall(text.text) if text.text.isascii() else [text.text]:
            bitmap, margin = _rasterize_text(
                run, text.size, text.is_bold, color, self._scale, self._lang
            )
            self._renderer.draw_image(context, round(x * self._scale) - margin, y - margin, bitmap)
            x += measure_text(run, text.size)

    def draw_image(self, image: Image) -> None:
        pixels, (left, _, _, bottom) = resample_image(image, self._scale)
        self._renderer.draw_image(
            self._renderer.new_gc(), left, self._height - bottom, pixels[::-1]
        )

    def draw_sprites(self, sprites: PointSprites) -> None:
        """Write hard-edged disks into the pixels: faster than Agg, and smaller in a GIF."""
        height, width, _ = self._pixels.shape
        diameter = max(1, round(sprites.size * self._scale))
        left, top = np.floor(sprites.xy * self._scale - (diameter - 1) / 2).astype(np.intp).T
        is_inside = (
            (left >= 0) & (top >= 0) & (left <= width - diameter) & (top <= height - diameter)
        )
        distances = np.hypot(*(np.indices((diameter, diameter)) - (diameter - 1) / 2))
        rows, columns = np.nonzero(distances <= diameter / 2)
        offsets = (top * width + left)[is_inside, None] + (rows * width + columns)
        colors = _pack_colors([color.resolve(self._theme) for color in sprites.colors])
        values = np.repeat(colors[sprites.color_indices[is_inside]], len(rows))
        self._pixels.view(np.uint32).ravel()[offsets.ravel()] = values

    def _set_color(self, context: GraphicsContextBase, primitive: Shape | Markers) -> Rgba | None:
        """Set the stroke color, and return the fill color if `primitive` is filled."""
        color = (*self._theme[primitive.role], primitive.opacity)
        context.set_foreground(color, isRGBA=True)
        return None if primitive.width else color

    def _create_context(
        self, width: float, dashes: tuple[float, ...] | None, clip: Box | None, is_snapped: bool
    ) -> GraphicsContextBase:
        context = self._renderer.new_gc()
        context.set_linewidth(width)
        context.set_dashes(0, dashes)
        context.set_snap(is_snapped)
        if clip:
            corners = [(clip.left, clip.bottom), (clip.right, clip.top)]
            context.set_clip_rectangle(Bbox(self._transform.transform(corners)))
        return context


def _pack_colors(colors: Sequence[Rgb]) -> np.typing.NDArray[np.uint32]:
    """Return each color as one RGBA number, which fills many times as fast as four bytes."""
    rgba = np.column_stack([colors, np.ones(len(colors))])
    return np.round(255 * rgba).astype(np.uint8).view(np.uint32).ravel()


@lru_cache(maxsize=4096)
def _rasterize_text(
    text: str, size: float, is_bold: bool, color: Rgb, scale: float, lang: str
) -> tuple[Pixels, int]:
    """Return a bitmap, bottom row first, and its margin left of and below the baseline."""
    margin = math.ceil(size * scale * 0.4)
    width = math.ceil(measure_text(text, size) * scale) + 2 * margin
    renderer = RendererAgg(width, 4 * margin, 72 * scale)
    context = renderer.new_gc()
    context.set_foreground(color)
    context.set_snap(False)
    context.set_linewidth(size * BOLD_STROKE if is_bold else 0)
    transform = Affine2D().scale(size * scale).translate(margin, margin)
    renderer.draw_path(context, outline_text(text, lang), transform, color)
    return np.asarray(renderer.buffer_rgba())[::-1].copy(), margin
