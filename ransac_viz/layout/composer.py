"""From a Frame to the primitives of the whole picture."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain

from ransac_viz.layout.axes import AxesTransform
from ransac_viz.layout.comparison_grid import ComparisonGrid, remove_status
from ransac_viz.layout.primitives import Box, Primitive, Shape, join_paths
from ransac_viz.layout.regions import (
    CAPTION_LINE_HEIGHT,
    GRID_GAP,
    compute_regions,
    split_into_grid,
)
from ransac_viz.layout.text import LABEL_SIZE, draw_spans, draw_text, wrap_text
from ransac_viz.layout.views import get_view_class
from ransac_viz.layout.views.base import View
from ransac_viz.options.render import RenderOptions
from ransac_viz.scene.clips import Keyframe, Panel, Step
from ransac_viz.scene.comparison_panels import ComparisonPanel
from ransac_viz.scene.interpolation import Frame
from ransac_viz.scene.localization import MessageFormatter
from ransac_viz.scene.messages import Message

PANEL_TITLE_LINE_HEIGHT = 28
SKIPPED_TRIALS = Message("plot.skipped_trials")


@dataclass(frozen=True, eq=False)
class PanelDrawing:
    transform: AxesTransform
    background: Sequence[Primitive]  # the axes, which never change
    foreground: Sequence[Primitive]


@dataclass(frozen=True, eq=False)
class Drawing:
    header: Sequence[Primitive]
    panels: Sequence[PanelDrawing]

    def __iter__(self) -> Iterator[Primitive]:
        backgrounds = (panel.background for panel in self.panels)
        return chain(self.header, *backgrounds, *(panel.foreground for panel in self.panels))


class Composer:
    def __init__(
        self,
        keyframes: Sequence[Keyframe],
        options: RenderOptions,
        formatter: MessageFormatter,
        has_constant_regions: bool = False,
    ) -> None:
        self._title, self._formatter = options.title, formatter
        # A question replaces the caption, so it needs space only where there is one.
        quizzes = [each.step.quiz for each in keyframes if each.step.quiz and each.caption][:1]
        captions = {each.caption for each in keyframes} | {formatter(q.question) for q in quizzes}
        has_title = bool(options.title) or any(each.clip.title for each in keyframes)
        self.regions = compute_regions(
            options.layout_size, captions, has_title, has_constant_regions
        )
        # A plot that has a side panel in any step keeps that space in all, so its axes never move.
        self._side_sizes = {
            step.panels[0].context: get_view_class(step.side.context).side_size
            for step in (keyframe.step for keyframe in keyframes)
            if step.side and len(step.panels) == 1
        }
        self._get_view, self._get_header = cache(self._create_view), cache(self._draw_header)
        self._steps, self._get_grid = [each.step for each in keyframes], cache(self._create_grid)
        self._remove_status = cache(remove_status)  # a view remembers placements by the panel

    def compose(self, frame: Frame) -> Drawing:
        keyframe, title = frame.keyframe, frame.keyframe.clip.title or self._title
        if isinstance(keyframe.step.panels[0], ComparisonPanel):
            return Drawing(
                self._get_header(title, keyframe.caption, ()), self._draw_comparison(frame)
            )
        boxes = self._arrange_panels(keyframe.step)
        panels = self.draw_panels(
            frame, boxes, self.regions.body.right - max(b.right for b in boxes)
        )
        return Drawing(
            self._get_header(title, keyframe.caption, tuple(boxes[: len(keyframe.step.panels)])),
            panels,
        )

    def draw_panels(
        self, frame: Frame, boxes: Sequence[Box], free_width: float = 0
    ) -> list[PanelDrawing]:
        """Draw the main panels and then the side panel, each in its box."""
        current, target = _list_panels(frame.interpolate_step()), _list_panels(frame.keyframe.step)
        drawings, main_view = [], None
        for panel, target_panel, box in zip(current, target, boxes, strict=True):
            title, box = self._draw_panel_title(panel, box)
            view = self._get_view(panel.context, box).bind(panel.layers)
            notes = [SKIPPED_TRIALS] if frame.keyframe.skips_trials and not main_view else []
            main_view = main_view or view
            labels = view.draw_labels(panel, target_panel, notes, free_width)
            foreground = [*title, *view.draw_layers(panel.layers), *labels]
            foreground += view.draw_links(panel.layers, main_view)
            drawings.append(PanelDrawing(view.transform, view.background, foreground))
        return drawings

    def _draw_comparison(self, frame: Frame) -> list[PanelDrawing]:
        step, drawings = frame.keyframe.step, list[PanelDrawing]()
        grid = self._get_grid(_list_contexts(step))
        notes = list(grid.draw_notes([SKIPPED_TRIALS] * frame.keyframe.skips_trials))
        panels = frame.interpolate_step().panels
        for panel, target, cell in zip(panels, step.panels, grid.cells, strict=True):
            plot, view = remove_status(panel), cell.view.bind(panel.layers)
            foreground = [
                *view.draw_layers(plot.layers),
                *view.draw_labels(plot, self._remove_status(target), ()),
                *(() if drawings else notes),
                *grid.draw_header(panel, cell.header),
            ]
            drawings.append(PanelDrawing(view.transform, cell.background, foreground))
        return drawings

    def _create_grid(self, contexts: tuple[Hashable, ...]) -> ComparisonGrid:
        steps = [step.panels for step in self._steps if _list_contexts(step) == contexts]
        return ComparisonGrid(steps, self.regions.body, self._formatter, self._get_view)

    def _arrange_panels(self, step: Step) -> list[Box]:
        context = step.panels[0].context
        size = self._side_sizes.get(context) if len(step.panels) == 1 else None
        if step.side:
            size = get_view_class(step.side.context).side_size
        main = side = self.regions.body
        if size:
            main, side = self.regions.split_body(
                size, get_view_class(context).prefers_wide_box(context)
            )
        return split_into_grid(main, len(step.panels)) + [side] * bool(step.side)

    def _create_view(self, context: Hashable, box: Box) -> View:
        return get_view_class(context)(context, box, self._formatter)

    def _draw_header(self, text: str, caption: str, cells: tuple[Box, ...]) -> list[Primitive]:
        """Return the title, the caption, and the lines between the cells of a grid."""
        title, box, size = self.regions.title, self.regions.caption, self.regions.caption_size
        header: list[Primitive] = [
            draw_text(text, title.left, title.top + 20, role="muted", max_width=title.width)
        ]
        for index, line in enumerate(wrap_text(caption, size, box.width)):
            y = box.top + size * (CAPTION_LINE_HEIGHT * index + 1.02)
            header += draw_spans(line, box.left, y, size, "ink")
        for left, top, right, bottom in cells:
            x, y = left - GRID_GAP / 2, top - GRID_GAP / 2
            lines = [[(x, top), (x, bottom)]] * (left > cells[0].left) + [
                [(left, y), (right, y)]
            ] * (top > cells[0].top)
            header.append(Shape(join_paths(lines), "faint", 1.5, is_snapped=True))
        return header

    def _draw_panel_title(self, panel: Panel, box: Box) -> tuple[list[Primitive], Box]:
        """Return the title, and the box that it leaves for the panel."""
        lines = self._formatter(panel.title.message).split("\n") if panel.title else []
        title: list[Primitive] = []
        for line in lines:
            assert panel.title
            spans, *_ = wrap_text(line, LABEL_SIZE, float("inf"))
            title += draw_spans(spans, box.left, box.top + LABEL_SIZE, LABEL_SIZE, panel.title.role)
            box = box._replace(top=box.top + PANEL_TITLE_LINE_HEIGHT)
        return title, box._replace(top=box.top + 3 * bool(lines))


def _list_panels(step: Step) -> list[Panel]:
    return [*step.panels, step.side] if step.side else list(step.panels)


def _list_contexts(step: Step) -> tuple[Hashable, ...]:
    return tuple(panel.context for panel in step.panels)
