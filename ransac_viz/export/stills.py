"""Still images: one keyframe, or the key keyframes on one sheet."""

import io
import math
from itertools import product

from PIL import Image
from PIL.PngImagePlugin import PngInfo

from ransac_viz.backends.frame_sequence import FrameSequence
from ransac_viz.layout.primitives import Box, Primitive, Shape, outline_box
from ransac_viz.layout.text import CENTER, draw_text
from ransac_viz.scene.clips import Keyframe

CREATOR = "ransac-viz still"
# No dates, so that the same run gives the same bytes.
METADATA: dict[str, dict[str, str | None]] = {
    "png": {"Software": CREATOR},
    "svg": {"Creator": CREATOR, "Date": None},
    "pdf": {"Creator": CREATOR, "CreationDate": None},
}
GUTTER, BADGE_SIZE = 28, 40
SHEET_ASPECT_RATIO = 1.5
A4_SIZE, PRINTER_MARGIN = (210 / 25.4 * 72, 297 / 25.4 * 72), 10  # in points

type Size = tuple[float, float]


def encode_still(sequence: FrameSequence, keyframe: Keyframe, format: str) -> bytes:
    if format == "png":
        info, buffer = PngInfo(), io.BytesIO()
        info.add_text("Software", CREATOR)
        Image.fromarray(sequence.render(keyframe)).convert("RGB").save(buffer, "PNG", pnginfo=info)
        return buffer.getvalue()
    from ransac_viz.backends.figure import FigureBackend  # a slow import, which a PNG avoids

    backend = FigureBackend(sequence.options)
    backend.draw(sequence.compose(keyframe))
    return backend.figure.encode(format, METADATA[format])


def encode_storyboard_sheet(sequence: FrameSequence, format: str) -> bytes:
    """Return the key keyframes in a numbered grid."""
    from ransac_viz.backends.figure import FigureBackend

    keyframes = [each for each in sequence.keyframes if each.is_key] or sequence.keyframes[-1:]
    count, (width, height) = len(keyframes), sequence.options.layout_size
    cell_width, cell_height = width + BADGE_SIZE + GUTTER, height + GUTTER

    def measure_grid(column_count: int) -> Size:
        row_count = math.ceil(count / column_count)
        return column_count * cell_width + GUTTER, row_count * cell_height + GUTTER

    column_count = min(count, math.ceil(math.sqrt(count * SHEET_ASPECT_RATIO * height / width)))
    page_size, zoom = measure_grid(column_count), 1.0
    if format == "pdf":  # A4, in the orientation that gives the largest frames
        zoom, column_count, paper_size = max(
            (_compute_zoom(measure_grid(columns), size), columns, size)
            for columns, size in product(range(1, count + 1), (A4_SIZE, A4_SIZE[::-1]))
        )
        page_size = paper_size[0] / zoom, paper_size[1] / zoom
    grid_width, grid_height = measure_grid(column_count)
    left = (page_size[0] - grid_width) / 2 + GUTTER + BADGE_SIZE
    top = (page_size[1] - grid_height) / 2 + GUTTER
    backend = FigureBackend(sequence.options, page_size, zoom)
    for index, keyframe in enumerate(keyframes):
        row, column = divmod(index, column_count)
        backend.draw(
            [*_draw_border(index + 1, width, height), *sequence.compose(keyframe)],
            origin=(left + column * cell_width, top + row * cell_height),
        )
    return backend.figure.encode(format, METADATA[format])


def _draw_border(number: int, width: float, height: float) -> list[Primitive]:
    badge = Box(-BADGE_SIZE - 6, 8, -6, BADGE_SIZE + 8)
    return [
        Shape(outline_box(Box(0, 0, width, height), 14), "faint", 1.5),
        Shape(outline_box(badge, 12), "ink"),
        draw_text(str(number), badge.center[0], 37, 25, "paper", align=CENTER, is_bold=True),
    ]


def _compute_zoom(grid_size: Size, paper_size: Size) -> float:
    sides = zip(paper_size, grid_size, strict=True)
    return min((available - 2 * PRINTER_MARGIN) / used for available, used in sides)
