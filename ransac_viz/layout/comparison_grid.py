"""Comparison panels in a grid. Each has a header, and shared axes are labeled once."""

import math
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ransac_viz.layout.labels import PADDING_X, Placement, TextBlock, build_text_block, draw_label
from ransac_viz.layout.primitives import Box, Primitive, Shape, Text, outline_box
from ransac_viz.layout.regions import GRID_ASPECT_RATIO, GRID_GAP, split_into_grid
from ransac_viz.layout.text import (
    LABEL_SIZE,
    RIGHT,
    SMALL_SIZE,
    draw_text,
    measure_text,
    truncate_text,
)
from ransac_viz.layout.views import get_view_class
from ransac_viz.layout.views.base import NOTE_HEIGHT, View
from ransac_viz.layout.views.plot import PlotView
from ransac_viz.scene.clips import Panel
from ransac_viz.scene.comparison_panels import StatusLabel
from ransac_viz.scene.contexts import PlotContext
from ransac_viz.scene.localization import MessageFormatter
from ransac_viz.scene.messages import Message

HEADER_ROW_HEIGHT, HEADER_GAP, ROW_GAP = 33, 8, 8
MAX_Y_NAME_HEIGHT = 32
STACKED_ASPECT_RATIO = 2.2  # in a tall frame, for which this selects one column
NOTE_SEPARATOR = "; "


@dataclass(frozen=True, eq=False)
class GridCell:
    header: Box
    view: View
    background: Sequence[Primitive]


class ComparisonGrid:
    def __init__(
        self,
        steps: Sequence[Sequence[Panel]],
        body: Box,
        formatter: MessageFormatter,
        get_view: Callable[[Hashable, Box], View],
    ) -> None:
        """`steps` has the panels of every step, so that one layout suits them all."""
        self._formatter, self._get_view, self._body = formatter, get_view, body
        contexts = [panel.context for panel in steps[0] if isinstance(panel.context, PlotContext)]
        first = contexts[0]
        self._shares_axes = len({(c.view, c.ranges, c.data.columns) for c in contexts}) == 1
        self._shares_points = all(context.points is first.points for context in contexts)
        aspect_ratio = STACKED_ASPECT_RATIO if body.height > body.width else GRID_ASPECT_RATIO
        boxes, margins = split_into_grid(body, len(contexts), aspect_ratio), Box(0, 0, 0, 0)
        for _ in range(2):  # the margins depend on the size of a panel, which depends on them
            margins = self._measure_margins(first, _expand_box(boxes[0], margins))
            # The notes share the row of the y axis's name, or else have one at the bottom.
            has_top_row = margins.top > NOTE_HEIGHT
            bottom = body.bottom - margins.bottom - NOTE_HEIGHT * (not has_top_row)
            area = Box(body.left + margins.left, body.top + margins.top, body.right, bottom)
            boxes = split_into_grid(area, len(contexts), aspect_ratio, ROW_GAP)
        self._note_y = body.top + 19 if has_top_row else body.bottom - 4
        self._title_width = max(measure_text(self._format_title(p), LABEL_SIZE) for p in steps[0])
        statuses = filter(None, (_find_status(panel) for panels in steps for panel in panels))
        status_width = max((self._build_block(each).width for each in statuses), default=0)
        is_beside = self._title_width + HEADER_GAP + status_width <= boxes[0].width
        header_height = HEADER_ROW_HEIGHT * (1 if is_beside else 2)
        self.cells = []
        for context, box in zip(contexts, boxes, strict=True):
            plot = box._replace(top=box.top + header_height + HEADER_GAP / 2)
            view = get_view(context, _expand_box(plot, margins))
            background = list(self._select_background(view, box is boxes[0], box is boxes[-1]))
            if not (isinstance(view, PlotView) and any(map(_is_label, view.background))):
                background.append(Shape(outline_box(plot), "faint", 1.5, is_snapped=True))
            self.cells.append(GridCell(box._replace(bottom=plot.top), view, background))
        self._shared_notes = self.cells[0].view.list_notes() if self._shares_points else []
        for cell in self.cells if self._shares_points else ():
            cell.view.notes = []

    def draw_header(self, panel: Panel, box: Box) -> Iterator[Primitive]:
        """Yield the title, and the status beside it or, if any would not fit there, under it."""
        text, y = self._format_title(panel), box.top + LABEL_SIZE + 1
        size = LABEL_SIZE if self._title_width <= box.width else SMALL_SIZE
        text = _shorten_title(text, size, box.width)
        yield draw_text(text, box.left, y, size, max_width=box.width, is_bold=True)
        if status := _find_status(panel):
            block = self._build_block(status, box.width)
            is_beside = box.height < 2 * HEADER_ROW_HEIGHT
            x = box.left + (self._title_width + HEADER_GAP) * is_beside + block.width / 2
            center = np.array([x, box.bottom - (HEADER_ROW_HEIGHT + HEADER_GAP) / 2])
            yield from draw_label(status, block, Placement(center, center))

    def draw_notes(self, notes: Sequence[Message]) -> Iterator[Primitive]:
        """Yield what all the panels omit, on one line."""
        texts = [self._formatter.format_plain(note) for note in (*notes, *self._shared_notes)]
        names = [t for t in self.cells[0].background if isinstance(t, Text) and t.y == self._note_y]
        ends = (name.x + measure_text(name.text, SMALL_SIZE) + GRID_GAP for name in names)
        width = self._body.right - max(ends, default=self._body.left)
        while len(texts) > 1 and measure_text(NOTE_SEPARATOR.join(texts), SMALL_SIZE) > width:
            texts.pop()  # the other frames show it
        text, x = NOTE_SEPARATOR.join(texts), self._body.right
        yield draw_text(text, x, self._note_y, role="muted", align=RIGHT, max_width=width)

    def _measure_margins(self, context: PlotContext, box: Box) -> Box:
        """Return the width of the axes' text on each side, if all the panels share it."""
        if not (self._shares_axes and issubclass(get_view_class(context), PlotView)):
            return Box(0, 0, 0, 0)
        area = self._get_view(context, box).transform.box
        top = min(area.top - box.top, MAX_Y_NAME_HEIGHT)
        return Box(area.left - box.left, top, 0, box.bottom - area.bottom)

    def _select_background(self, view: View, is_first: bool, is_last: bool) -> Iterator[Primitive]:
        """Yield the axes. The first panel labels a shared y axis, and the last a shared x axis."""
        area = view.transform.box
        for text in view.background:
            if not (isinstance(text, Text) and self._shares_axes):
                yield text
            elif not isinstance(view, PlotView):  # the ticks of a 3-D view, or its note below them
                if not self._shares_points or (is_first and text.y <= area.bottom):
                    yield text
            elif text.y > area.bottom + SMALL_SIZE / 2:
                if is_last:
                    yield text
            elif is_first:  # the name of the y axis moves above the header
                yield replace(text, y=self._note_y) if text.y < area.top - 1 else text

    def _format_title(self, panel: Panel) -> str:
        return self._formatter.format_plain(panel.title.message) if panel.title else ""

    def _build_block(self, status: StatusLabel, max_width: float = math.inf) -> TextBlock:
        """Return one line. If it exceeds `max_width`, it is first made smaller, then truncated."""
        block = build_text_block(self._formatter(status.message), math.inf)
        if block.width <= max_width:
            return block
        text = self._formatter.format_plain(status.message)
        text = truncate_text(text, SMALL_SIZE, max_width - 2 * PADDING_X)
        return build_text_block(text, math.inf, SMALL_SIZE)


def remove_status(panel: Panel) -> Panel:
    """Return `panel` without the labels that its header shows."""
    layers = (
        replace(layer, label=None) if isinstance(layer.label, StatusLabel) else layer
        for layer in panel.layers
    )
    return replace(panel, layers=tuple(layers))


def _shorten_title(text: str, size: float, max_width: float) -> str:
    """Truncate before the last word, which is usually the value that distinguishes the panels."""
    name, _, value = text.rpartition(" ")
    name_width = max_width - measure_text(f" {value}", size)
    if not name or measure_text(text, size) <= max_width:
        return text
    is_readable = name_width >= measure_text(f"{name[0]}…", size)
    return f"{truncate_text(name, size, name_width)} {value}" if is_readable else value


def _find_status(panel: Panel) -> StatusLabel | None:
    labels = (layer.label for layer in reversed(panel.layers))
    return next((label for label in labels if isinstance(label, StatusLabel)), None)


def _is_label(primitive: Primitive) -> bool:
    return isinstance(primitive, Text) and bool(primitive.text)


def _expand_box(box: Box, margins: Box) -> Box:
    return Box(
        box.left - margins.left, box.top - margins.top, box.right, box.bottom + margins.bottom
    )
