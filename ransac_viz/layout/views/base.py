"""A View draws the layers of one kind of panel, and places their labels."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, ClassVar, NoReturn, Self

import numpy as np

from ransac_viz.core.arrays import Floats
from ransac_viz.layout.axes import AxesTransform
from ransac_viz.layout.labels import (
    LabelPlacer,
    Placement,
    TextBlock,
    build_text_block,
    clamp_center,
    draw_label,
    get_label_box,
)
from ransac_viz.layout.primitives import Box, Primitive
from ransac_viz.layout.regions import SideSize
from ransac_viz.layout.text import SMALL_SIZE, draw_text, measure_text
from ransac_viz.scene.clips import Panel
from ransac_viz.scene.interpolation import get_layer_id
from ransac_viz.scene.layers import Label, Layer
from ransac_viz.scene.localization import MessageFormatter
from ransac_viz.scene.messages import Message
from ransac_viz.scene.model_layers import Band

NO_POINTS = np.empty((0, 2))
MAX_LABEL_WIDTH = 400  # a wider label would find no space between the points
COUNT_POSITION = 0.3  # along its band
NOTE_HEIGHT = 25
MAX_CACHED_DRAWINGS = 32


class View(ABC):
    side_size: ClassVar[SideSize] = SideSize(width=280, height=200)  # as a side panel

    def __init__(self, context: Any, box: Box, formatter: MessageFormatter) -> None:
        self.box, self.formatter = box, formatter
        self.transform = AxesTransform(box, (0, box.width), (0, box.height))
        self.background: Sequence[Primitive] = []
        self.notes: list[Message] = []  # what the picture omits; they go in its emptiest corner
        self._placements: dict[Panel, dict[Hashable, Placement]] = {}
        self._placers: dict[Box, LabelPlacer] = {}
        self._drawn: dict[Hashable, list[Primitive]] = {}

    @classmethod
    def prefers_wide_box(cls, context: Any) -> bool:
        """Return True to have the strip of bars under the panel, even in a landscape frame."""
        return False

    @abstractmethod
    def draw_layers(self, layers: Sequence[Layer]) -> Iterable[Primitive]:
        """Return everything but the labels. Call `reject_layer` for an unknown type."""

    def reject_layer(self, layer: Layer) -> NoReturn:
        raise TypeError(f"{type(self).__name__} cannot draw {type(layer).__name__}.")

    def list_notes(self) -> list[Message]:
        """Return what the picture omits, whether it says so in `notes` or in `background`."""
        return self.notes

    def bind(self, layers: Sequence[Layer]) -> Self:
        """Return the view for one frame: `self.copy()`, if `layers` move the points."""
        return self

    def copy(self) -> Self:
        view = copy.copy(self)
        view._placers, view._drawn = {}, {}
        return view

    def draw_once(self, key: Hashable, draw: Callable[[], Iterable[Primitive]]) -> list[Primitive]:
        """Return the same objects while `key` recurs, so that a backend can reuse their pixels."""
        primitives = self._drawn[key] = self._drawn.pop(key, []) or list(draw())
        if len(self._drawn) > MAX_CACHED_DRAWINGS:
            del self._drawn[next(iter(self._drawn))]
        return primitives

    def project(self, points: Floats) -> Floats:
        """Map data points to the layout."""
        return self.transform.apply(points)

    def get_obstacles(self) -> Floats:
        """Return the positions that labels should not cover."""
        return NO_POINTS

    def get_anchors(self, layer: Layer) -> Floats:
        """Return positions along `layer`, in order. Its label may point to any of them, and the
        labels of later layers avoid them."""
        return NO_POINTS

    def draw_links(self, layers: Sequence[Layer], main_view: "View") -> Iterable[Primitive]:
        """Return what moves from the main panel into this one."""
        return ()

    def draw_labels(
        self, panel: Panel, target: Panel, notes: Sequence[Message], free_width: float = 0
    ) -> Iterator[Primitive]:
        """Labels are placed for `target`, the panel at rest, so they do not jump in a transition.

        `free_width` is unused space right of the panel.
        """
        bounds = self.transform.box._replace(right=self.transform.box.right + free_width)
        note_box, note_texts = self._layout_notes([*self.notes, *notes])
        if target not in self._placements:
            self._placements[target] = self.bind(target.layers)._place_labels(
                target, bounds, [note_box] * bool(note_texts)
            )
        yield from note_texts
        for layer in panel.layers:
            if layer.label:
                placement = self._placements[target].get(get_layer_id(layer))
                yield from self.draw_once(
                    (layer, target), partial(self._draw_label, layer, placement)
                )

    def _draw_label(self, layer: Layer, placement: Placement | None) -> Iterable[Primitive]:
        assert layer.label
        block = self._build_block(layer.label)
        placement = self._pin_label(layer, block) or placement
        return draw_label(layer.label, block, placement) if placement else ()

    def _get_placer(self, bounds: Box) -> LabelPlacer:
        if bounds not in self._placers:
            self._placers[bounds] = LabelPlacer(bounds, self.get_obstacles())
        return self._placers[bounds]

    def _build_block(self, label: Label) -> TextBlock:
        max_width = min(MAX_LABEL_WIDTH, self.transform.box.width)
        return build_text_block(self.formatter(label.message), max_width)

    def _place_labels(
        self, panel: Panel, bounds: Box, taken: list[Box]
    ) -> dict[Hashable, Placement]:
        """A label avoids earlier layers only, so a later one that comes or goes cannot move it."""
        placements, obstacles = {}, NO_POINTS
        last = max((i for i, layer in enumerate(panel.layers) if layer.label), default=-1)
        for layer in panel.layers[: last + 1]:
            anchors = self.get_anchors(layer)
            if layer.label and len(anchors):
                block = self._build_block(layer.label)
                can_cover = layer.label.is_filled and len(anchors) > 2
                # A name reads best at the end of its line, which leaves the rest for a count.
                preferred = COUNT_POSITION if can_cover and isinstance(layer, Band) else 1
                placement = self._pin_label(layer, block) or self._get_placer(bounds).place(
                    block, anchors, obstacles, taken, can_cover, preferred
                )
                placements[get_layer_id(layer)] = placement
                taken.append(get_label_box(block, placement.center))
            obstacles = np.concatenate([obstacles, anchors])
        return placements

    def _pin_label(self, layer: Layer, block: TextBlock) -> Placement | None:
        """Return the placement at `label.position`: on the layer if filled, and otherwise above."""
        label = layer.label
        if not label or label.position is None or not len(anchors := self.get_anchors(layer)):
            return None
        positions = np.linspace(0, 1, len(anchors))
        anchor = np.array([np.interp(label.position, positions, column) for column in anchors.T])
        center = anchor - (0, 0 if label.is_filled else block.height / 2 + 8)
        return Placement(anchor, clamp_center(center, block, self.transform.box))

    def _layout_notes(self, notes: Sequence[Message]) -> tuple[Box, list[Primitive]]:
        bounds = self.transform.box.inset(4)
        if not notes:
            return bounds, []
        texts = [self.formatter.format_plain(note) for note in notes]
        width = min(bounds.width, max(measure_text(text, SMALL_SIZE) for text in texts))
        height = NOTE_HEIGHT * len(texts)
        corners = [
            Box(left, top, left + width, top + height)
            for top in (bounds.bottom - height, bounds.top)
            for left in (bounds.right - width, bounds.left)
        ]
        obstacles = self.get_obstacles()
        box = min(corners, key=lambda corner: corner.inset(-6).contains(obstacles).sum())
        return box, [
            draw_text(text, box.left, box.top + NOTE_HEIGHT * i + 19, role="muted", max_width=width)
            for i, text in enumerate(texts)
        ]
