"""Places each label on or beside what it names, where it covers the fewest points."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ransac_viz.core.arrays import Floats
from ransac_viz.layout.primitives import Box, Primitive, Shape, join_paths, outline_box
from ransac_viz.layout.text import LABEL_SIZE, draw_spans, measure_text, truncate_text, wrap_text
from ransac_viz.scene.layers import Label
from ransac_viz.scene.localization import Span

LINE_HEIGHT, PADDING_X, PADDING_Y = 1.25, 9, 2
MAX_LINES = 4
BACKING_OPACITY = 0.75
CELL_SIZE = 4
CLEARANCE = 7  # between a label and the center of a point
LABEL_SPACING = 30  # any closer, two counts read as one label
MIN_LEADER_LENGTH = 12
# From an anchor to a label: the direction, and the gap. The first candidate is centered.
_DIRECTIONS = [(1, 0), (0, -1), (0, 1), (-1, 0), (1, -1), (-1, -1), (1, 1), (-1, 1)]
DIRECTIONS = np.array([(0, 0), *_DIRECTIONS * 5])
GAPS = np.array([0, *np.repeat([11, 30, 55, 90, 140], len(_DIRECTIONS))])
# Costs, in points covered.
GAP_COST, OFFSET_COST, OBSTACLE_COST, POSITION_COST, OVERLAP_COST = 0.014, 0.25, 0.5, 0.5, 1e3
CROWDING_COST = 1


@dataclass(frozen=True)
class TextBlock:
    lines: Sequence[Sequence[Span]]
    size: float
    width: float
    height: float


@dataclass(frozen=True)
class Placement:
    anchor: Floats
    center: Floats


def build_text_block(text: str, max_width: float, size: float = LABEL_SIZE) -> TextBlock:
    max_width -= 2 * PADDING_X
    lines = [line for part in text.split("\n") for line in wrap_text(part, size, max_width)]
    if len(lines) > MAX_LINES:
        rest = "".join(part for line in lines[MAX_LINES - 1 :] for part, _ in line)
        lines[MAX_LINES - 1 :] = [[(truncate_text(rest, size, max_width), None)]]
    width = max(_measure_line(line, size) for line in lines)
    height = len(lines) * LINE_HEIGHT * size
    return TextBlock(lines, size, width + 2 * PADDING_X, height + 2 * PADDING_Y)


def _measure_line(line: Sequence[Span], size: float) -> float:
    return measure_text("".join(part for part, _ in line).rstrip(), size)


class LabelPlacer:
    def __init__(self, bounds: Box, points: Floats) -> None:
        """Count `points` into a summed-area table, so that any box costs four lookups."""
        self.bounds = bounds
        shape = np.ceil(np.array([bounds.width, bounds.height]) / CELL_SIZE).astype(int) + 2
        cells = ((points[bounds.contains(points)] - bounds[:2]) // CELL_SIZE).astype(int) + 1
        counts = np.bincount(cells[:, 0] * shape[1] + cells[:, 1], minlength=shape.prod())
        self._table = counts.reshape(shape).cumsum(axis=0).cumsum(axis=1)

    def place(
        self,
        block: TextBlock,
        anchors: Floats,
        obstacles: Floats,
        taken: Sequence[Box],
        can_cover_anchor: bool,
        preferred: float,
    ) -> Placement:
        """Return the cheapest candidate. `obstacles` are points along lines; `taken` are labels.

        `preferred` is a position along `anchors`, from 0 to 1.
        """
        half_size = np.array([block.width, block.height]) / 2
        gaps = GAPS[:, None] / np.maximum(1, np.hypot(*DIRECTIONS.T))[:, None]
        ideal = anchors[:, None] + DIRECTIONS * (half_size + gaps)
        centers = clamp_center(ideal, block, self.bounds)
        low, high = centers - half_size - CLEARANCE, centers + half_size + CLEARANCE
        costs = self._count_points(low, high) + GAP_COST * GAPS + OFFSET_COST * (GAPS > 0)
        costs += GAP_COST * np.abs(centers - ideal).sum(axis=-1) * 3
        costs += POSITION_COST * np.abs(np.linspace(0, 1, len(anchors)) - preferred)[:, None]
        costs += OBSTACLE_COST * _count_inside(obstacles, low, high)
        own_costs = OBSTACLE_COST * _count_inside(anchors, low, high)
        own_costs[:, 0] = 0 if can_cover_anchor else OVERLAP_COST
        costs += own_costs
        for box in taken:
            distances = np.maximum(low - box[2:], box[:2] - high).max(axis=-1)
            costs += OVERLAP_COST * (distances < 0)
            costs += CROWDING_COST * can_cover_anchor * (distances < LABEL_SPACING)
        center = centers.reshape(-1, 2)[costs.argmin()]
        distances = np.hypot(*(anchors - get_label_box(block, center).clamp(anchors)).T)
        return Placement(anchors[distances.argmin()], center)

    def _count_points(self, low: Floats, high: Floats) -> Floats:
        limit = np.array(self._table.shape) - 1
        (x0, y0), (x1, y1) = (
            np.moveaxis(
                ((edge - self.bounds[:2]) / CELL_SIZE).round().clip(0, limit).astype(int), -1, 0
            )
            for edge in (low, high)
        )
        table = self._table
        return np.asarray(table[x1, y1] - table[x0, y1] - table[x1, y0] + table[x0, y0], float)


def clamp_center(centers: Floats, block: TextBlock, bounds: Box) -> Floats:
    half_size = np.array([block.width, block.height]) / 2
    return np.asarray(centers.clip(bounds[:2] + half_size, bounds[2:] - half_size))


def _count_inside(points: Floats, low: Floats, high: Floats) -> Floats:
    x, y = points.T
    is_inside = (x > low[..., :1]) & (x < high[..., :1]) & (y > low[..., 1:]) & (y < high[..., 1:])
    return np.asarray(is_inside.sum(axis=-1))


def get_label_box(block: TextBlock, center: Floats | Sequence[float]) -> Box:
    x, y = map(float, center)
    return Box(x - block.width / 2, y - block.height / 2, x + block.width / 2, y + block.height / 2)


def draw_label(label: Label, block: TextBlock, placement: Placement) -> Iterator[Primitive]:
    box = get_label_box(block, placement.center)
    nearest = box.clamp(placement.anchor)
    if np.hypot(*(nearest - placement.anchor)) > (0 if label.is_filled else MIN_LEADER_LENGTH):
        yield Shape(np.array([placement.anchor, nearest]), label.role, 1.6)
    line_height, left = LINE_HEIGHT * block.size, box.left + PADDING_X
    tops = [box.top + PADDING_Y + line_height * index for index in range(len(block.lines))]
    if label.is_filled:
        yield Shape(outline_box(box, 9), label.role)
    else:  # only behind the text, and translucent, so that no point is hidden
        widths = (_measure_line(line, block.size) for line in block.lines)
        outlines = [
            outline_box(Box(left - 5, top, left + width + 5, top + line_height), 9)
            for top, width in zip(tops, widths, strict=True)
        ]
        yield Shape(join_paths(outlines), "paper", opacity=BACKING_OPACITY)
    role = "paper" if label.is_filled else label.role
    for top, line in zip(tops, block.lines, strict=True):
        spans = [(text, span_role or role) for text, span_role in line]
        yield from draw_spans(spans, left, top + 0.99 * block.size, block.size, role)
