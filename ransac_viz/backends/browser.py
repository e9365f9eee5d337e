"""Serializes primitives as JSON, for export/templates/renderer.js to draw on a canvas.

This module also runs in Pyodide, so it imports only NumPy and the standard library.
"""

import base64
import hashlib
import struct
import zlib
from collections.abc import Callable, Hashable, Iterable
from typing import Any

import numpy as np

from ransac_viz.backends.base import BOLD_STROKE, draw_primitives
from ransac_viz.core.arrays import Floats, Indices
from ransac_viz.layout.markers import MARKER_OUTLINES
from ransac_viz.layout.primitives import (
    Image,
    Markers,
    Pixels,
    PointSprites,
    Primitive,
    Shape,
    Text,
)
from ransac_viz.layout.text import measure_text
from ransac_viz.layout.theme import build_theme, format_hex
from ransac_viz.options.render import RenderOptions

type ImageEncoder = Callable[[Pixels], str]  # returns a data URL

PRECISION = 10  # coordinates are integers, with this many steps in a layout unit
MAX_COORDINATE = 1e6  # a canvas computes in 32-bit floats


def encode_png_url(pixels: Pixels) -> str:
    """Return a data URL of RGB or RGBA `pixels`."""

    def pack_chunk(kind: bytes, data: bytes) -> bytes:
        return len(data).to_bytes(4) + kind + data + zlib.crc32(kind + data).to_bytes(4)

    height, width, channel_count = pixels.shape
    header = struct.pack(">2I5B", width, height, 8, {3: 2, 4: 6}[channel_count], 0, 0, 0)
    rows = np.pad(pixels.reshape(height, -1), ((0, 0), (1, 0)))  # filter type 0 starts each row
    chunks = {b"IHDR": header, b"IDAT": zlib.compress(rows.tobytes()), b"IEND": b""}
    png = b"\x89PNG\r\n\x1a\n" + b"".join(map(pack_chunk, chunks, chunks.values()))
    return "data:image/png;base64," + base64.b64encode(png).decode()


def serialize_drawings(
    drawings: Iterable[Iterable[Primitive]],
    options: RenderOptions,
    encode_image: ImageEncoder = encode_png_url,
    precision: int = PRECISION,
) -> dict[str, Any]:
    """Return a picture set: JSON data in which picture `i` is `drawings[i]`."""
    backend = BrowserBackend(options, encode_image, precision)
    for drawing in drawings:
        backend.add_picture(drawing)
    return backend.serialize()


class BrowserBackend:
    """Stores each distinct primitive, array and image once, however many pictures have it."""

    def __init__(self, options: RenderOptions, encode_image: ImageEncoder, precision: int) -> None:
        self._size, self._theme = options.layout_size, build_theme(options)
        self._colors = {role: format_hex(rgb) for role, rgb in self._theme.items()}
        self._encode_image, self._precision = encode_image, precision
        self._primitives, self._arrays, self._images = _Pool(), _Pool(), _Pool()
        self._pictures: list[list[int]] = []
        self._position_indices: dict[complex, int] = {}

    def add_picture(self, drawing: Iterable[Primitive]) -> None:
        self._pictures.append([])
        draw_primitives(self, drawing)

    def serialize(self) -> dict[str, Any]:
        positions = np.array(list(self._position_indices), complex)
        return {
            "size": self._size,
            "paper": self._colors["paper"],
            "precision": self._precision,
            "pictures": self._pictures,
            "primitives": self._primitives.values,
            "arrays": self._arrays.values,
            "positions": self._list_coordinates(np.column_stack([positions.real, positions.imag])),
            "images": self._images.values,
        }

    def draw_shape(self, shape: Shape) -> None:
        self._add_primitive(
            kind="shape",
            vertices=self._add_vertices(shape.vertices),
            dashes=shape.dashes,
            clip=shape.clip and _round_all(shape.clip),
            is_snapped=shape.is_snapped,
            **self._serialize_paint(shape),
        )

    def draw_markers(self, markers: Markers) -> None:
        self._add_primitive(
            kind="markers",
            xy=self._add_positions(markers.xy),
            outline=self._add_vertices(100 * MARKER_OUTLINES[markers.marker]),
            scale=round(float(markers.size) / 100, 4),
            **self._serialize_paint(markers),
        )

    def draw_text(self, text: Text) -> None:
        self._add_primitive(
            kind="text",
            text=text.text,
            origin=_round_all((text.x, text.y)),
            size=float(text.size),
            max_width=round(measure_text(text.text, text.size), 2),
            color=self._colors[text.role],
            width=round(text.size * BOLD_STROKE, 2) if text.is_bold else 0,
        )

    def draw_image(self, image: Image) -> None:
        pixels = image.pixels
        key = pixels.shape, hashlib.sha256(pixels.tobytes()).digest()
        self._add_primitive(
            kind="image",
            image=self._images.add(key, lambda: self._encode_image(pixels)),
            matrix=tuple(image.matrix.ravel().tolist()),
            clip=_round_all(image.clip),
            opacity=round(float(image.opacity), 2),
        )

    def draw_sprites(self, sprites: PointSprites) -> None:
        self._add_primitive(
            kind="sprites",
            xy=self._add_positions(sprites.xy),
            color_indices=self._add_integers(sprites.color_indices),
            colors=tuple(format_hex(color.resolve(self._theme)) for color in sprites.colors),
            size=float(sprites.size),
        )

    def _serialize_paint(self, primitive: Shape | Markers) -> dict[str, Hashable]:
        width, opacity = _round_all((primitive.width, primitive.opacity))
        return {"color": self._colors[primitive.role], "width": width, "opacity": opacity}

    def _add_primitive(self, **fields: Hashable) -> None:
        self._pictures[-1].append(self._primitives.add(tuple(fields.values()), lambda: fields))

    def _add_vertices(self, xy: Floats) -> int:
        """Store each vertex as its offset from the previous one, which is small along a curve."""
        key = "vertices", xy.tobytes()
        return self._arrays.add(key, lambda: self._list_coordinates(xy, is_relative=True))

    def _add_positions(self, xy: Floats) -> int:
        """Store the differences between successive indices into one table of positions.

        Most pictures divide the same points among other roles, so these are small and repetitive.
        """

        def list_differences() -> object:
            table = self._position_indices
            keys = np.ascontiguousarray(xy, float).view(complex).ravel().tolist()
            return np.diff([0, *(table.setdefault(key, len(table)) for key in keys)]).tolist()

        return self._arrays.add(("positions", xy.tobytes()), list_differences)

    def _add_integers(self, values: Indices) -> int:
        return self._arrays.add(("integers", values.tobytes()), values.tolist)

    def _list_coordinates(self, xy: Floats, is_relative: bool = False) -> list[int | None]:
        """Return x and y alternately. Both are None in a row that is not finite."""
        is_finite, coordinates = np.isfinite(xy).all(axis=1), np.full(xy.shape, None)
        clipped = xy[is_finite].clip(-MAX_COORDINATE, MAX_COORDINATE)
        steps = np.rint(self._precision * clipped).astype(np.int32)
        coordinates[is_finite] = np.diff(steps, axis=0, prepend=0) if is_relative else steps
        return list(coordinates.ravel().tolist())


class _Pool:
    """A list that has one value for each distinct key."""

    def __init__(self) -> None:
        self.values: list[object] = []
        self._indices: dict[Hashable, int] = {}

    def add(self, key: Hashable, create_value: Callable[[], object]) -> int:
        """Return the index of the value. `create_value` is called only if `key` is new."""
        index = self._indices.setdefault(key, len(self.values))
        if index == len(self.values):
            self.values.append(create_value())
        return index


def _round_all(values: Iterable[float]) -> tuple[float, ...]:
    return tuple(round(float(value), 2) for value in values)
