"""Animated WebP and APNG."""

import io
from collections.abc import Iterable, Iterator

from PIL import Image

from ransac_viz.backends.frame_sequence import FrameSequence
from ransac_viz.export.indexing import index_frames
from ransac_viz.export.palette import TRANSPARENT_COLOR, build_palette
from ransac_viz.layout.primitives import Pixels


def encode_webp(sequence: FrameSequence, shade_count: int) -> bytes:
    return _encode_with_pillow(sequence, shade_count, "WEBP", lossless=True, method=1, quality=30)


def encode_apng(sequence: FrameSequence, shade_count: int) -> bytes:
    return _encode_with_pillow(sequence, shade_count, "PNG")


def convert_to_paletted(frames: Iterable[Pixels], palette: Pixels) -> Iterator[Image.Image]:
    for indices in index_frames(frames, palette):
        image = Image.fromarray(indices)
        image.putpalette(palette.tobytes() + TRANSPARENT_COLOR)
        yield image


def _encode_with_pillow(
    sequence: FrameSequence, shade_count: int, format: str, **options: object
) -> bytes:
    """imageio cannot give these formats a palette, which cuts their memory to a quarter."""
    first, *rest = convert_to_paletted(
        sequence.render_frames(), build_palette(sequence, shade_count)
    )
    buffer, durations = io.BytesIO(), sequence.frame_durations
    options["loop"] = 1 if sequence.options.no_loop else 0  # the play count; 0 is infinite
    first.save(buffer, format, save_all=True, append_images=rest, duration=durations, **options)
    return buffer.getvalue()
