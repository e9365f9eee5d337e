"""The strip of bars. They are stacked downward beside a plot, and rightward under one."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial

import numpy as np

from ransac_viz.core.arrays import Floats, Indices
from ransac_viz.layout.markers import draw_points
from ransac_viz.layout.primitives import Box, Primitive, Shape, Text, join_paths
from ransac_viz.layout.regions import SideSize
from ransac_viz.layout.text import CENTER, SMALL_SIZE, draw_text, measure_text
from ransac_viz.layout.views.base import View
from ransac_viz.scene.clips import Panel
from ransac_viz.scene.layers import Layer
from ransac_viz.scene.localization import MessageFormatter
from ransac_viz.scene.messages import Message
from ransac_viz.scene.score_bars import BarStrip, PastBars, ScoreBar

LINE_HEIGHT = 25
LABEL_WIDTH, LABEL_HEIGHT = 46, 18.4
MAX_PITCH, MIN_THICKNESS = 34, 4
MAX_MOVING_VOTES = 60
VOTE_SIZE = 9
TRAVEL_FRACTION = 0.6  # of the transition, for each vote


class ScoreBarsView(View):
    side_size = SideSize(width=126, height=84, is_strip=True)

    def __init__(self, context: BarStrip, box: Box, formatter: MessageFormatter) -> None:
        super().__init__(context, box, formatter)
        self._is_column, self._max_score = box.height > box.width, context.max_score
        if self._is_column:
            area = box._replace(top=box.top + 2 * LINE_HEIGHT + 12, right=box.right - LABEL_WIDTH)
            self._origin, self._length, extent = (area.left, area.top), area.width, area.height - 8
        else:
            area = box._replace(left=box.left + self.side_size.width, top=box.top + LINE_HEIGHT)
            self._origin, self._length, extent = (
                (area.left, area.bottom),
                area.height,
                area.width - 14,
            )
        self._pitch = min(MAX_PITCH, extent / context.trial_count)

    def draw_layers(self, layers: Sequence[Layer]) -> Iterator[Primitive]:
        for layer in layers:
            yield from self.draw_once(layer, partial(self._draw_layer, layer))

    def _draw_layer(self, layer: Layer) -> Iterator[Primitive]:
        match layer:
            case PastBars(scores):
                # Where several trials share a pixel, the longest bar stands for them.
                indices = np.arange(0, len(scores), int(1 / self._pitch) + 1)
                longest = np.maximum.reduceat(scores, indices) if len(scores) else scores
                yield self._draw_bars(indices, longest, "bar", 1.5)
            case ScoreBar(index, score, role, progress=progress):
                arrived = max(0, progress - TRAVEL_FRACTION) / (1 - TRAVEL_FRACTION)
                length = score * (arrived if layer.votes else progress)
                yield self._draw_bars(np.array([index]), np.array([length]), role, MIN_THICKNESS)
            case _:
                self.reject_layer(layer)

    def draw_labels(
        self, panel: Panel, target: Panel, notes: Sequence[Message], free_width: float = 0
    ) -> Iterator[Primitive]:
        """Return the heading, and each bar's score unless it would overlap an earlier one."""
        taken: list[Box] = []
        for layer in panel.layers:
            if layer.label is None:
                continue
            text = self.formatter.format_plain(layer.label.message)
            if not isinstance(layer, ScoreBar):
                yield from self._draw_heading(text, layer.label.role)
                continue
            label = self._draw_score(layer, text)
            box = Box(
                label.x,
                label.y - LABEL_HEIGHT,
                label.x + measure_text(text, label.size) + 5,
                label.y,
            )
            if not any(map(box.overlaps, taken)):
                taken.append(box)
                yield label

    def draw_links(self, layers: Sequence[Layer], main_view: View) -> Iterable[Primitive]:
        for bar in layers:
            if isinstance(bar, ScoreBar) and bar.votes and 0 < bar.progress < 1:
                inliers = bar.votes.inliers
                starts = main_view.project(inliers[:: len(inliers) // MAX_MOVING_VOTES + 1])
                starts = starts[main_view.box.contains(starts)]
                fractions = (np.arange(len(starts)) + 0.5) / max(1, len(starts))
                ends = self._locate(bar.index + 0.5 + 0 * fractions, fractions * bar.score)
                starts = starts[np.hypot(*(starts - self._origin).T).argsort()]
                times = (bar.progress - (1 - TRAVEL_FRACTION) * fractions) / TRAVEL_FRACTION
                xy = starts + times[:, None] * (ends - starts)
                yield draw_points(xy[(times > 0) & (times < 1)], "inlier", VOTE_SIZE)

    def _locate(self, indices: Floats, scores: Floats) -> Floats:
        along, length = indices * self._pitch, self._length * (scores / self._max_score).clip(0, 1)
        offsets = (length, along) if self._is_column else (along, -length)
        return np.asarray(np.stack(offsets, axis=-1) + self._origin)

    def _draw_bars(
        self, indices: Indices, scores: Floats, role: str, min_thickness: float
    ) -> Shape:
        # Gaps between thin bars would be a moiré pattern.
        half = max(0.38 if self._pitch >= MIN_THICKNESS else 0.5, min_thickness / self._pitch / 2)
        sides = indices[:, None] + 0.5 + half * np.array([-1, -1, 1, 1])
        corners = self._locate(
            sides, scores[:, None].clip(self._max_score / self._length) * np.array([0, 1, 1, 0])
        )
        return Shape(join_paths(corners), role, is_snapped=self._pitch >= MIN_THICKNESS)

    def _draw_heading(self, text: str, role: str) -> Iterator[Text]:
        """The first line is always in ink."""
        top = self.box.top if self._is_column else self.box.bottom - 2 * LINE_HEIGHT - 2
        for index, line in enumerate(text.split("\n")):
            y, max_width = top + LINE_HEIGHT * (index + 1) - 2, self.side_size.width + 8
            yield draw_text(
                line, self.box.left, y, role=role if index else "ink", max_width=max_width
            )

    def _draw_score(self, bar: ScoreBar, text: str) -> Text:
        x, y = self._locate(np.array(bar.index + 0.5), np.array(bar.score)).tolist()
        size, width = SMALL_SIZE, measure_text(text, SMALL_SIZE)
        if not self._is_column:
            x = min(x, self.box.right - width / 2)
            return draw_text(text, x, y - 5, size, bar.role, align=CENTER, is_bold=True)
        if x + 5 + width > self.box.right + 12:  # too long for the end of the bar, so it goes below
            x, y = self.box.right + 7 - width, min(y + self._pitch / 2 + 12, self.box.bottom - 8)
        return draw_text(text, x + 5, y + 8, size, bar.role, is_bold=True)
