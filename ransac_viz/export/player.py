"""The player: one HTML file that holds the primitives of every frame and steps through them."""

import base64
import io
import json
import zlib
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from PIL import Image

from ransac_viz.backends.browser import PRECISION, serialize_drawings
from ransac_viz.backends.frame_sequence import FrameSequence
from ransac_viz.common import progress
from ransac_viz.export.pages import render_template
from ransac_viz.export.playlist import Playlist
from ransac_viz.layout.composer import Drawing
from ransac_viz.layout.primitives import Pixels, Text
from ransac_viz.options.render import DEFAULT_SIZE, RenderOptions

TALL_SIZE = (420, 560)  # with the controls, it fits a phone's screen
PHOTO_QUALITY = 85
FULL_QUALITY_SHADE_COUNT = 6


def encode_player(sequence: FrameSequence, shade_count: int) -> bytes:
    """A lower `shade_count` gives coarser coordinates and photos, and so a smaller file."""
    options, playlist = sequence.options, Playlist(sequence)
    quality = min(1, shade_count / FULL_QUALITY_SHADE_COUNT)
    sizes, characters = list_layout_sizes(options), set[str]()

    def compose_pictures(layout: FrameSequence, layout_index: int) -> Iterator[Drawing]:
        total = len(playlist.pictures)
        for count, picture in enumerate(playlist.pictures, layout_index * total + 1):
            drawing = layout.compose(picture)
            characters.update(*(each.text for each in drawing if isinstance(each, Text)))
            yield drawing
            progress.report("Frames", count, len(sizes) * total)

    layouts = []
    for index, size in enumerate(sizes):
        layout = FrameSequence(sequence.scene, replace(options, size=size), sequence.budget)
        picture_set = serialize_drawings(
            compose_pictures(layout, index),
            layout.options,
            partial(_encode_webp_url, quality=round(PHOTO_QUALITY * quality)),
            precision=round(PRECISION * quality**2),
        )
        layouts.append({"size": picture_set["size"], "pictures": _compress_json(picture_set)})

    render_page = partial(
        render_template,
        "player.html",
        options,
        canvas_text="".join(characters),
        title=options.title or sequence.formatter.format_plain(sequence.scene.title),
        steps=playlist.serialize_steps(),
        sliders=playlist.serialize_sliders(),
    )
    page = render_page(layouts=layouts).encode(errors="replace")
    if options.max_bytes and len(page) > options.max_bytes:
        return render_page(layouts=layouts[:1]).encode(errors="replace")
    return page


def list_layout_sizes(options: RenderOptions) -> list[tuple[int, int]]:
    """Return the size of `options`, and then one for a page of the other orientation."""
    width, height = options.pixels
    return [options.pixels, TALL_SIZE if width > height else DEFAULT_SIZE]


def _encode_webp_url(pixels: Pixels, quality: int) -> str:
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "WEBP", quality=quality, method=2)
    return "data:image/webp;base64," + base64.b64encode(file.getvalue()).decode()


def _compress_json(value: object) -> str:
    text = json.dumps(value, separators=(",", ":"))
    return base64.b64encode(zlib.compress(text.encode())).decode()
