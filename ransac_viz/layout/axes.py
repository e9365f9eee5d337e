"""A pair of axes: the transform from data to the layout, with its ticks and names."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ransac_viz.core.arrays import Floats, Range
from ransac_viz.layout.primitives import Box, Primitive, Shape, Text, join_paths
from ransac_viz.layout.text import CENTER, RIGHT, SMALL_SIZE, draw_text, measure_text
from ransac_viz.layout.ticks import TickLabels, compute_number_ticks
from ransac_viz.scene.axis_ranges import get_span, widen_range

ROW_HEIGHT, TICK_LENGTH, GAP = 27, 5, 14
MAX_TICKS = 3
MAX_COORDINATE = 1e4  # keeps the direction of a steep line, and stays within what Agg can draw
MAX_GUTTER = 0.6  # of the width, for the labels of the y axis
MAX_INLINE_NAME = 0.3  # of the width; a longer x name gets a row of its own


@dataclass(frozen=True)
class AxesTransform:
    box: Box
    x_range: Range
    y_range: Range

    @np.errstate(all="ignore")
    def apply(self, points: Floats) -> Floats:
        """Map the first and last columns of `points` to the layout."""
        box, xy = self.box, np.empty((*points.shape[:-1], 2))
        xy[..., 0] = box.left + (points[..., 0] - self.x_range[0]) * (
            box.width / get_span(self.x_range)
        )
        xy[..., 1] = box.bottom - (points[..., -1] - self.y_range[0]) * (
            box.height / get_span(self.y_range)
        )
        return xy

    @np.errstate(all="ignore")
    def invert(self, xy: Floats) -> Floats:
        fractions = (xy - (self.box.left, self.box.bottom)) / (self.box.width, -self.box.height)
        starts, ends = np.transpose([self.x_range, self.y_range])
        return np.asarray(starts + fractions * (ends - starts))


@dataclass(frozen=True)
class Axis:
    limits: Range
    name: str = ""
    compute_ticks: Callable[[Range, int], TickLabels] | None = compute_number_ticks
    is_fixed: bool = False  # equal scales shorten the axis, and do not widen its limits


def build_axes(
    box: Box, x_axis: Axis, y_axis: Axis, has_equal_scales: bool = False
) -> tuple[AxesTransform, list[Primitive]]:
    """Return the transform of the area within `box` that the ticks and names leave, and those."""
    has_name_row = measure_text(x_axis.name, SMALL_SIZE) > MAX_INLINE_NAME * box.width
    row_count = bool(x_axis.compute_ticks or x_axis.name) + has_name_row
    top = box.top + (ROW_HEIGHT + 5 if y_axis.name else 9 * bool(y_axis.compute_ticks))
    area = Box(box.left, top, box.right, box.bottom - ROW_HEIGHT * row_count)
    gutter, y_ticks = 0.0, list[tuple[float, str]]()
    for _ in range(2):  # with equal scales, the gutter changes the limits, and so its own labels
        transform = AxesTransform(
            area._replace(left=box.left + gutter), x_axis.limits, y_axis.limits
        )
        if has_equal_scales:
            transform = _equalize_scales(transform, x_axis.is_fixed, y_axis.is_fixed)
        y_ticks = _select_ticks(y_axis, transform.y_range)
        widths = [measure_text(text, SMALL_SIZE) + TICK_LENGTH + 4 for _, text in y_ticks]
        if max(widths, default=0) > MAX_GUTTER * box.width:  # a truncated number would be false
            y_ticks, widths = [], []
        gutter = max([gutter, *widths])
    name_y = transform.box.bottom + ROW_HEIGHT * row_count - 3
    x_name = draw_text(
        x_axis.name, transform.box.right, name_y, role="muted", align=RIGHT, max_width=box.width
    )
    y_name = draw_text(
        y_axis.name, box.left, transform.box.top - 13, role="muted", max_width=box.width
    )
    right = x_name.x - GAP if x_axis.name and not has_name_row else box.right
    return transform, [
        x_name,
        y_name,
        *_draw_y_axis(transform, y_ticks),
        *_draw_x_axis(transform, x_axis, box.left, right),
    ]


def _equalize_scales(transform: AxesTransform, is_x_fixed: bool, is_y_fixed: bool) -> AxesTransform:
    box, x_range, y_range = transform.box, transform.x_range, transform.y_range
    unit = max(get_span(x_range) / box.width, get_span(y_range) / box.height)
    if is_x_fixed:
        box = box._replace(right=box.left + max(get_span(x_range) / unit, box.width / 3))
    if is_y_fixed:
        box = box._replace(top=box.bottom - max(get_span(y_range) / unit, box.height / 3))
    x_range, y_range = (
        widen_range(x_range, unit * box.width),
        widen_range(y_range, unit * box.height),
    )
    return AxesTransform(box, x_range, y_range)


def _select_ticks(axis: Axis, limits: Range) -> TickLabels:
    """Return MAX_TICKS at most, or a few more if fewer than two would give no scale."""
    if axis.compute_ticks is None:
        return []
    options = [axis.compute_ticks(limits, count) for count in range(MAX_TICKS, MAX_TICKS + 3)]
    return next((ticks for ticks in options if len(ticks) >= 2), options[-1])


def _draw_y_axis(transform: AxesTransform, ticks: TickLabels) -> list[Primitive]:
    left, top, _, bottom = transform.box
    if not ticks:
        return []
    ys = transform.apply(np.array([[value] for value, _ in ticks]))[:, 1].tolist()
    lines = [[(left, top), (left, bottom)], *([(left - TICK_LENGTH, y), (left, y)] for y in ys)]
    labels = (
        draw_text(text, left - TICK_LENGTH - 3, min(y + 7, bottom + 2), role="muted", align=RIGHT)
        for y, (_, text) in zip(ys, ticks, strict=True)
    )
    return [Shape(join_paths(lines), "faint", 1.5, is_snapped=True), *labels]


def _draw_x_axis(
    transform: AxesTransform, axis: Axis, min_x: float, max_x: float
) -> list[Primitive]:
    left, _, right, bottom = transform.box
    if axis.compute_ticks is None:
        return []
    fitting: list[tuple[float, Text]] = []
    for count in range(1, MAX_TICKS + 6):  # the name may hide some
        ticks = axis.compute_ticks(transform.x_range, count)
        xs = transform.apply(np.array([value for value, _ in ticks])[:, None])[:, 0].tolist()
        labels = [
            (x, draw_text(text, x, bottom + ROW_HEIGHT - 3, role="muted", align=CENTER))
            for x, (_, text) in zip(xs, ticks, strict=True)
        ]
        labels = [
            (x, label) for x, label in labels if min_x <= label.x and 2 * x - label.x <= max_x
        ]
        is_clear = all(2 * x - a.x + GAP < b.x for (x, a), (_, b) in pairwise(labels))
        if is_clear and (len(labels) <= MAX_TICKS or len(fitting) < 2):
            fitting = labels
    lines = [[(x, bottom), (x, bottom + TICK_LENGTH)] for x, _ in fitting]
    shape = Shape(
        join_paths([[(left, bottom), (right, bottom)], *lines]), "faint", 1.5, is_snapped=True
    )
    return [shape, *(label for _, label in fitting)]
