"""The picture of the stopping rule: possible samples in a grid, with the good ones highlighted."""

import math
from collections.abc import Callable, Iterator

import numpy as np

from ransac_viz.core.arrays import Floats
from ransac_viz.layout.markers import draw_points
from ransac_viz.layout.primitives import Box, Primitive, Shape, join_paths, outline_box
from ransac_viz.scene.model_layers import SampleGrid

LABEL_LINE_HEIGHT, LABEL_MARGIN = 28, 18
MAX_LABEL_WIDTH = 540  # in a narrower box the label may take two lines
MAX_POINT_SIZE = 18
MAX_ROW_LENGTH = 4  # points of one sample


def draw_sample_grid(
    grid: SampleGrid, project: Callable[[Floats], Floats], cover: Box, box: Box
) -> Iterator[Primitive]:
    """Hide `cover`, and move each sample from its position in the plot to its cell in `box`."""
    cells, cell_size = _arrange_cells(grid, box)
    sample_count, sample_size = grid.is_inlier.shape
    rows, columns = _get_sample_shape(sample_size)
    pitch = min(cell_size[0] / (columns + 0.9), cell_size[1] / (rows + 0.7))
    offsets = np.column_stack(np.divmod(np.arange(sample_size), columns)[::-1])
    ends = cells[:, None] + pitch * (offsets - np.array([columns - 1, rows - 1]) / 2)
    starts = project(grid.samples.reshape(sample_count * sample_size, -1)).reshape(ends.shape)
    xy = box.clamp(starts) + grid.progress * (ends - box.clamp(starts))
    opacity = grid.progress**3
    yield Shape(outline_box(cover.inset(-5)), "paper", opacity=min(1, 3 * grid.progress))
    half_width, half_height = pitch * (np.array([columns, rows]) + 0.25) / 2
    frame = outline_box(Box(-half_width, -half_height, half_width, half_height), pitch * 0.6)
    is_good = grid.is_inlier.all(axis=1)
    yield Shape(join_paths(cells[~is_good, None] + frame), "card", opacity=opacity)
    yield Shape(join_paths(cells[~is_good, None] + frame), "faint", 1.5, opacity=opacity)
    yield Shape(join_paths(cells[is_good, None] + frame), "pale_best", opacity=opacity)
    yield Shape(
        join_paths(cells[is_good, None] + frame), "best", min(3, pitch / 4), opacity=opacity
    )
    size = min(MAX_POINT_SIZE, 0.62 * pitch)
    size = min(10, size) + grid.progress * (size - min(10, size))
    if grid.progress > 0:
        yield draw_points(xy[~grid.is_inlier], "point", size)
        yield draw_points(xy[grid.is_inlier], "inlier", size)


def get_sample_grid_anchors(grid: SampleGrid, box: Box) -> Floats:
    """Return the position for the label: above the first cell."""
    return np.array([[box.left, _get_grid_area(box).top - 4]])


def _get_grid_area(box: Box) -> Box:
    line_count = 1 if box.width >= MAX_LABEL_WIDTH else 2
    return box._replace(top=box.top + LABEL_MARGIN + LABEL_LINE_HEIGHT * line_count)


def _get_sample_shape(sample_size: int) -> tuple[int, int]:
    rows = 1 if sample_size <= MAX_ROW_LENGTH else math.ceil(math.sqrt(sample_size / 2))
    return rows, math.ceil(sample_size / rows)


def _arrange_cells(grid: SampleGrid, box: Box) -> tuple[Floats, Floats]:
    """Return the centers of the cells, and their size."""
    sample_count, sample_size = grid.is_inlier.shape
    rows, columns = _get_sample_shape(sample_size)
    area = _get_grid_area(box)

    def measure_pitch(column_count: int) -> float:
        height = area.height / math.ceil(sample_count / column_count)
        return min(area.width / column_count / (columns + 0.9), height / (rows + 0.7))

    column_count = max(range(1, sample_count + 1), key=measure_pitch)
    cell_size = np.array(
        [area.width / column_count, area.height / math.ceil(sample_count / column_count)]
    )
    positions = np.column_stack(np.divmod(np.arange(sample_count), column_count)[::-1])
    return (positions + 0.5) * cell_size + area[:2], cell_size
