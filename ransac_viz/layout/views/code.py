"""A program, with its current lines highlighted and their values at the right."""

import re
from collections.abc import Iterator, Sequence

from ransac_viz.layout.primitives import Box, Primitive, Shape, Text, outline_box
from ransac_viz.layout.regions import SideSize
from ransac_viz.layout.text import LABEL_SIZE, RIGHT, draw_text, measure_text
from ransac_viz.layout.views.base import View
from ransac_viz.scene.code import CodeLine, Highlight, LineValue, Program, Statement
from ransac_viz.scene.layers import Layer
from ransac_viz.scene.localization import MessageFormatter

PADDING, MARKER_WIDTH = 9, 4
# In multiples of the font size:
MIN_PITCH, MAX_PITCH, INDENT_WIDTH, VALUE_GAP = 1.1, 1.7, 1.0, 0.4
# The font size leaves space for these. A value that does not fit is omitted.
TYPICAL_VALUES = {
    Statement.SAMPLE: "[00, 00]",
    Statement.FIT: "−0.00, 0.0",
    Statement.SCORE: "0,000",
    Statement.RESCORE: "0,000",
    Statement.KEEP: "0,000",
    Statement.PROBABILITY: "0.000",
    Statement.RECOUNT: "000",
}
KEYWORD = re.compile(r"\b(while|for|in|if|and|or|not|continue|break)\b")


class CodeView(View):
    side_size = SideSize(width=420, height=400)

    def __init__(self, context: Program, box: Box, formatter: MessageFormatter) -> None:
        super().__init__(context, box, formatter)
        self._lines, self._inner = context.lines, box.inset(PADDING)
        self._last_indices = {line.statement: index for index, line in enumerate(self._lines)}
        width = max(
            _measure_line(line, TYPICAL_VALUES.get(line.statement, "")) for line in self._lines
        )
        max_pitch = self._inner.height / len(self._lines)
        size = min(LABEL_SIZE, self._inner.width / width, max_pitch / MIN_PITCH)
        self._size = int(2 * size) / 2
        self._pitch = min(MAX_PITCH * self._size, max_pitch)
        self._top = box.center[1] - len(self._lines) * self._pitch / 2
        note = formatter.format_plain("code.pseudocode") if context.is_pseudocode else ""
        self.background = [Shape(outline_box(box, 10), "card"), *self._draw_value(0, note, "muted")]

    def draw_layers(self, layers: Sequence[Layer]) -> Iterator[Primitive]:
        current = {layer.statement for layer in layers if isinstance(layer, Highlight)}
        for index, line in enumerate(self._lines):
            if line.statement in current:
                top = self._top + index * self._pitch
                row = self.box._replace(top=top, bottom=top + self._pitch)
                marker = row._replace(right=row.left + MARKER_WIDTH)
                yield Shape(outline_box(row), "faint", is_snapped=True)
                yield Shape(outline_box(marker), "ink", is_snapped=True)
        for index, line in enumerate(self._lines):
            yield from self._draw_line(index, "ink" if line.statement in current else "muted")
        for layer in layers:
            if not isinstance(layer, Highlight | LineValue):
                self.reject_layer(layer)
            if isinstance(layer, LineValue) and layer.statement in self._last_indices:
                index = self._last_indices[layer.statement]
                yield from self._draw_value(index, layer.text, layer.role)

    def _draw_line(self, index: int, role: str) -> Iterator[Text]:
        line, y = self._lines[index], self._get_baseline(index)
        x = self._inner.left + line.depth * INDENT_WIDTH * self._size
        for token in filter(None, KEYWORD.split(line.text)):
            yield Text(token, x, y, self._size, role, is_bold=bool(KEYWORD.fullmatch(token)))
            x += measure_text(token, self._size)

    def _draw_value(self, index: int, text: str, role: str) -> Iterator[Text]:
        if text and self._size * _measure_line(self._lines[index], text) <= self._inner.width:
            x, y = self._inner.right, self._get_baseline(index)
            yield draw_text(text, x, y, self._size, role, align=RIGHT, is_bold=role != "muted")

    def _get_baseline(self, index: int) -> float:
        return self._top + (index + 0.5) * self._pitch + 0.34 * self._size


def _measure_line(line: CodeLine, value: str) -> float:
    """Return the width of `line` with `value` beside it, in multiples of the font size."""
    value_width = VALUE_GAP + measure_text(value, 1) if value else 0
    return line.depth * INDENT_WIDTH + measure_text(line.text, 1) + value_width
