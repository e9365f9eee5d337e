"""Draws primitives as matplotlib artists: for vector files, and for users to modify."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.collections import PathCollection
from matplotlib.font_manager import FontProperties
from matplotlib.image import BboxImage
from matplotlib.patches import PathPatch
from matplotlib.patheffects import Stroke
from matplotlib.text import Text as TextArtist
from matplotlib.transforms import Affine2D, Bbox, IdentityTransform, Transform, TransformedBbox

from ransac_viz.backends.agg import MARKER_PATHS
from ransac_viz.backends.base import BOLD_STROKE, convert_path, draw_primitives
from ransac_viz.backends.font_figure import FONT_FAMILY, BundledFontFigure, use_default_style
from ransac_viz.backends.fonts import MAIN_FONT, is_in_main_font, outline_text
from ransac_viz.backends.images import resample_image
from ransac_viz.backends.panel_axes import PanelAxes
from ransac_viz.core.arrays import Floats
from ransac_viz.layout.composer import Drawing
from ransac_viz.layout.primitives import Image, Markers, PointSprites, Primitive, Shape, Text
from ransac_viz.layout.theme import build_theme
from ransac_viz.options.render import RenderOptions

MAX_VECTOR_SPRITES = 2000  # more would make a PDF slow to write and to open
MIN_IMAGE_SCALE = 2  # pixels per layout unit, so that a photo is sharp at a higher dpi too


def build_figure(drawing: Drawing, options: RenderOptions) -> BundledFontFigure:
    """Return a Figure with an Axes in data coordinates over each panel."""
    backend = FigureBackend(options)
    backend.draw(drawing)
    with use_default_style():
        for panel in drawing.panels:
            PanelAxes(backend.figure, panel, backend.artists, backend.transform, backend.theme)
    return backend.figure


class FigureBackend:
    def __init__(
        self, options: RenderOptions, size: tuple[float, float] | None = None, zoom: float = 1
    ) -> None:
        """`size` is in layout units, by default that of a frame. A unit is `zoom` points."""
        self.theme, self._options, self._zoom = build_theme(options), options, zoom
        width, height = size or options.layout_size
        inches = (zoom * width + 1e-6) / 72, (zoom * height + 1e-6) / 72  # Agg rounds a size down
        with use_default_style():
            dpi = 72 * options.scale / zoom
            self.figure = BundledFontFigure(inches, dpi, facecolor=self.theme["paper"])
        self.figure.lang = options.lang
        to_fractions = Affine2D().scale(1 / width, -1 / height).translate(0, 1)
        self._page_transform = to_fractions + self.figure.transFigure
        self.transform: Transform = self._page_transform  # from layout units to the display
        self.artists: dict[Primitive, Artist] = {}

    def draw(self, primitives: Iterable[Primitive], origin: tuple[float, float] = (0, 0)) -> None:
        self.transform = Affine2D().translate(*origin) + self._page_transform
        with use_default_style():
            draw_primitives(self, primitives)

    def draw_shape(self, shape: Shape) -> None:
        patch = PathPatch(
            convert_path(shape.vertices),
            color=(*self.theme[shape.role], shape.opacity),
            fill=not shape.width,
            linewidth=self._zoom * shape.width,
            joinstyle="round",
            snap=shape.is_snapped,
            transform=self.transform,
        )
        if shape.dashes:  # matplotlib measures dashes in line widths
            patch.set_linestyle((0, [length / shape.width for length in shape.dashes]))
        if shape.clip:
            patch.set_clip_box(self._convert_box(shape.clip))
        self._add_artist(shape, patch, shape.role)

    def draw_markers(self, markers: Markers) -> None:
        color = (*self.theme[markers.role], markers.opacity)
        collection = self._create_collection(
            markers.marker,
            markers.xy,
            markers.size,
            edgecolor=color,
            facecolor=(*color[:3], 0) if markers.width else color,
            linewidth=self._zoom * markers.width,
        )
        self._add_artist(markers, collection, markers.role)

    def draw_sprites(self, sprites: PointSprites) -> None:
        colors = np.array([color.resolve(self.theme) for color in sprites.colors])
        collection = self._create_collection(
            "circle",
            sprites.xy,
            sprites.size,
            facecolor=colors[sprites.color_indices],
            linewidth=0,
            rasterized=len(sprites.xy) > MAX_VECTOR_SPRITES,
        )
        self._add_artist(sprites, collection, "points")

    def draw_text(self, text: Text) -> None:
        color, size = self.theme[text.role], self._zoom * text.size
        stroke_width = size * BOLD_STROKE if text.is_bold else 0
        artist: Artist
        if is_in_main_font(text.text):
            stroke = Stroke(linewidth=stroke_width, foreground=color, joinstyle="round")
            artist = TextArtist(
                text.x,
                text.y,
                text.text,
                color=color,
                fontproperties=FontProperties(family=[FONT_FAMILY], size=size, fname=MAIN_FONT),
                parse_math=False,
                transform=self.transform,
                path_effects=[stroke] if text.is_bold else [],
            )
        else:  # its script may need HarfBuzz to join the letters
            to_layout = Affine2D().scale(text.size, -text.size).translate(text.x, text.y)
            artist = PathPatch(
                outline_text(text.text, self._options.lang).transformed(to_layout),
                color=color,
                linewidth=stroke_width,
                joinstyle="round",
                snap=False,
                transform=self.transform,
            )
        self._add_artist(text, artist, text.role)

    def draw_image(self, image: Image) -> None:
        scale = max(MIN_IMAGE_SCALE, self._options.scale)
        pixels, edges = resample_image(image, scale)
        box = self._convert_box(edge / scale for edge in edges)
        self._add_artist(image, BboxImage(box, data=pixels, origin="upper"), "image")

    def _create_collection(
        self, marker: str, xy: Floats, size: float, **properties: Any
    ) -> PathCollection:
        return PathCollection(
            [MARKER_PATHS[marker]],
            sizes=[(self._zoom * size) ** 2],
            offsets=xy,
            offset_transform=self.transform,
            transform=IdentityTransform(),
            snap=False,
            **properties,
        )

    def _convert_box(self, edges: Iterable[float]) -> TransformedBbox:
        return TransformedBbox(Bbox.from_extents(*edges), self.transform)

    def _add_artist(self, primitive: Primitive, artist: Artist, label: str) -> None:
        artist.set(label=label, zorder=-1)  # under the Axes, and so under the user's artists
        self.artists[primitive] = self.figure.add_artist(artist)
