"""The regions of a frame. They are computed once for an animation, so that nothing moves."""

import math
from collections.abc import Collection
from dataclasses import dataclass

from ransac_viz.layout.primitives import Box
from ransac_viz.layout.text import SMALL_SIZE, wrap_text

MARGIN_X, MARGIN_Y, GAP = 16, 9, 14
TITLE_HEIGHT = 28
CAPTION_SIZES = range(32, 25, -1)
CAPTION_LINE_HEIGHT = 1.3
MAX_CAPTION_FRACTION = 0.26  # of the height
MIN_LANDSCAPE_WIDTH = 620
GRID_ASPECT_RATIO, GRID_GAP = 1.2, 20


@dataclass(frozen=True)
class SideSize:
    width: float  # beside the plot
    height: float  # under it
    is_strip: bool = False  # low enough to go under a landscape plot


@dataclass(frozen=True)
class Regions:
    title: Box
    caption: Box
    caption_size: float
    body: Box

    def split_body(self, size: SideSize, prefers_width: bool = False) -> tuple[Box, Box]:
        """Return the boxes of the main panels and of the side panel."""
        body = self.body
        is_landscape = body.width >= max(MIN_LANDSCAPE_WIDTH, body.height)
        if is_landscape and not (prefers_width and size.is_strip):
            side = body._replace(left=body.right - min(size.width, 0.55 * body.width))
            return body._replace(right=side.left - GAP), side
        side = body._replace(top=body.bottom - min(size.height, 0.52 * body.height))
        return body._replace(bottom=side.top - GAP / 2), side


def compute_regions(
    size: tuple[float, float], captions: Collection[str], has_title: bool, is_constant: bool = False
) -> Regions:
    """Empty `captions` take no height. With `is_constant`, the regions do not depend on them."""
    left, right, bottom = MARGIN_X, size[0] - MARGIN_X, size[1] - MARGIN_Y
    title = Box(left, MARGIN_Y, right, MARGIN_Y + TITLE_HEIGHT * has_title)
    if not (is_constant or any(captions)):
        body = Box(left, title.bottom, right, bottom)
        return Regions(title, body._replace(bottom=body.top), CAPTION_SIZES[0], body)

    def count_lines(font_size: float) -> int:
        return max(len(wrap_text(caption, font_size, right - left)) for caption in captions)

    def measure_height(font_size: float) -> float:
        return count_lines(font_size) * font_size * CAPTION_LINE_HEIGHT

    font_size = CAPTION_SIZES[-1] if is_constant else min(CAPTION_SIZES, key=count_lines)
    max_height = MAX_CAPTION_FRACTION * size[1]
    if is_constant:
        max_height = (
            (1 if right - left >= MIN_LANDSCAPE_WIDTH else 2) * font_size * CAPTION_LINE_HEIGHT
        )
    while measure_height(font_size) > max_height and font_size > SMALL_SIZE / 2:  # a style's text
        font_size -= 1
    height = max_height if is_constant else measure_height(font_size)
    caption = Box(left, title.bottom, right, title.bottom + height)
    return Regions(title, caption, font_size, Box(left, caption.bottom + 8, right, bottom))


def split_into_grid(
    box: Box, cell_count: int, aspect_ratio: float = GRID_ASPECT_RATIO, row_gap: float = GRID_GAP
) -> list[Box]:
    """Return cells in reading order, in the number of columns that makes them largest."""

    def measure_cell(column_count: int) -> float:
        height = box.height / math.ceil(cell_count / column_count)
        return min(box.width / column_count / aspect_ratio, height)

    columns = max((n for n in range(1, cell_count + 1) if cell_count % n == 0), key=measure_cell)
    width, height = (
        (box.width + GRID_GAP) / columns,
        (box.height + row_gap) / (cell_count // columns),
    )
    corners = (
        (box.left + index % columns * width, box.top + index // columns * height)
        for index in range(cell_count)
    )
    return [Box(x, y, x + width - GRID_GAP, y + height - row_gap) for x, y in corners]
