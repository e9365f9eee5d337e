"""An Axes over a panel of a Figure. When the user sets its limits, the panel's artists follow."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile
from typing import Literal

import numpy as np
from matplotlib.artist import Artist
from matplotlib.collections import Collection
from matplotlib.figure import Figure
from matplotlib.transforms import Affine2D, Bbox, BboxTransform, Transform

from ransac_viz.backends.font_figure import FONT_FAMILY
from ransac_viz.core.arrays import Floats
from ransac_viz.layout.axes import MAX_TICKS, TICK_LENGTH
from ransac_viz.layout.composer import PanelDrawing
from ransac_viz.layout.primitives import Box, Image, Primitive, Shape, Text
from ransac_viz.layout.text import SMALL_SIZE
from ransac_viz.layout.theme import Theme
from ransac_viz.layout.ticks import TickLabels, compute_number_ticks
from ransac_viz.scene.numbers import MINUS

type Direction = Literal[0, 1]  # x or y


class PanelAxes:
    """The Axes is invisible, and the artists are unchanged, until a limit changes."""

    def __init__(
        self,
        figure: Figure,
        panel: PanelDrawing,
        artists: Mapping[Primitive, Artist],
        to_display: Transform,
        theme: Theme,
    ) -> None:
        self._panel, self._artists = panel, artists
        self._to_display, self._theme = to_display, theme
        left, top, right, bottom = panel.transform.box
        box = Bbox([(left, bottom), (right, top)])
        limits = np.array([panel.transform.x_range, panel.transform.y_range])
        self._to_data = BboxTransform(box, Bbox(limits.T))
        bounds = box.transformed(to_display - figure.transFigure).bounds
        self.axes = axes = figure.add_axes(bounds, xlim=limits[0], ylim=limits[1])
        axes.patch.set_visible(False)
        for artist in (axes.xaxis, axes.yaxis, *axes.spines.values()):
            artist.set_visible(False)
        # matplotlib holds a bound method weakly, so the lambdas keep this object alive.
        axes.callbacks.connect("xlim_changed", lambda _: self._apply_limits(0))
        axes.callbacks.connect("ylim_changed", lambda _: self._apply_limits(1))

    def _apply_limits(self, direction: Direction) -> None:
        axes, panel = self.axes, self._panel
        if any(isinstance(each, Image) for each in (*panel.background, *panel.foreground)):
            axes.set_xlim(panel.transform.x_range, emit=False)
            axes.set_ylim(panel.transform.y_range, emit=False)
            logging.getLogger("ransac_viz").warning(
                "A photo keeps its limits, since its matches run to the other photo."
            )
            return
        transform = self._to_data + axes.transData
        for primitive in panel.foreground:
            if not isinstance(primitive, Text) and (artist := self._artists.get(primitive)):
                if isinstance(artist, Collection):
                    artist.set_offset_transform(transform)
                else:
                    artist.set_transform(transform)
                artist.set_clip_box(axes.bbox)
        for anchor, primitives in _find_labels(panel.foreground):
            self._move_label(anchor, primitives, transform - self._to_display)
        self._replace_ticks(direction)

    def _move_label(self, anchor: Floats, primitives: Sequence[Primitive], zoom: Transform) -> None:
        """Translate it with its anchor, without scaling. Hide it if the anchor leaves the Axes."""
        box = self._panel.transform.box.inset(-1)
        is_within = box.clamp(anchor) == anchor  # a label beside the Axes stays beside it
        moved = np.where(is_within, zoom.transform(anchor), box.clamp(anchor))
        transform = Affine2D().translate(*(moved - box.clamp(anchor))) + self._to_display
        is_visible = bool(box.contains(moved))
        for artist in filter(None, map(self._artists.get, primitives)):
            artist.set(transform=transform, clip_on=False, visible=is_visible)

    def _replace_ticks(self, direction: Direction) -> None:
        """Hide the ticks that layout chose for the original limits, and show those of the Axes."""
        primitives, ticks = self._find_ticks(direction)
        if not ticks:
            return
        axis = (self.axes.xaxis, self.axes.yaxis)[direction]
        start, end = axis.get_view_interval()
        if all(_is_number_label(text, value) for value, text in ticks):  # not dates or percentages
            ticks = compute_number_ticks((start, end), MAX_TICKS + 2)
        max_fraction = 1.0 if direction else self._measure_tick_row()
        ticks = [(v, text) for v, text in ticks if 0 <= (v - start) / (end - start) <= max_fraction]
        for primitive in primitives:
            self._artists[primitive].set_visible(False)
        self.axes.spines[("bottom", "left")[direction]].set(
            visible=True, color=self._theme["faint"], linewidth=1.5
        )
        axis.set_visible(True)
        axis.set_tick_params(
            color=self._theme["faint"],
            labelcolor=self._theme["muted"],
            labelsize=SMALL_SIZE,
            labelfontfamily=FONT_FAMILY,
        )
        axis.set_ticks([value for value, _ in ticks], [text for _, text in ticks])

    def _find_ticks(self, direction: Direction) -> tuple[Sequence[Primitive], TickLabels]:
        """Return the Shape of an axis with the labels that follow it, and the ticks' values."""
        background, box = self._panel.background, self._panel.transform.box
        tick_end = (box.bottom + TICK_LENGTH, box.left - TICK_LENGTH)[direction]
        for index, shape in enumerate(background):
            if isinstance(shape, Shape):
                ends = shape.vertices[shape.vertices[:, 1 - direction] == tick_end]
                texts = [t for t in background[index + 1 :][: len(ends)] if isinstance(t, Text)]
                if 0 < len(ends) == len(texts):
                    values = self._panel.transform.invert(ends)[:, direction].tolist()
                    return [shape, *texts], list(zip(values, (t.text for t in texts), strict=True))
        return [], []

    def _measure_tick_row(self) -> float:
        """Return the fraction of the x axis where a tick label is clear of the axis name."""
        primitives, _ = self._find_ticks(0)
        box, row = self._panel.transform.box, {t.y for t in primitives if isinstance(t, Text)}
        names = [t for t in self._panel.background if isinstance(t, Text) and t not in primitives]
        right = min((name.x for name in names if name.y in row), default=box.right)
        return (right - 2 * SMALL_SIZE - box.left) / box.width


def _find_labels(primitives: Sequence[Primitive]) -> Iterator[tuple[Floats, list[Primitive]]]:
    """Yield the anchor and primitives of each label: a leader line if any, a box and its texts."""
    for index, shape in enumerate(primitives):
        if not isinstance(shape, Shape) or shape.width or shape.clip:
            continue
        texts = list(takewhile(lambda each: isinstance(each, Text), primitives[index + 1 :]))
        if not (texts and len(shape.vertices)):
            continue
        box = Box(*np.nanmin(shape.vertices, axis=0), *np.nanmax(shape.vertices, axis=0))
        leader = primitives[index - 1]
        if isinstance(leader, Shape) and len(leader.vertices) == 2 and not leader.clip:
            yield leader.vertices[0], [leader, shape, *texts]
        else:
            yield np.array(box.center), [shape, *texts]


def _is_number_label(text: str, value: float) -> bool:
    try:
        return bool(np.isclose(float(text.replace(MINUS, "-").replace(",", "")), value))
    except ValueError:
        return False
