"""The box around sparse points, which gives them depth, and its ticks."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from ransac_viz.core.arrays import Floats
from ransac_viz.layout.primitives import Box, Shape, Text, join_paths
from ransac_viz.layout.text import CENTER, RIGHT, SMALL_SIZE, draw_text, measure_text
from ransac_viz.layout.ticks import compute_date_ticks, compute_number_ticks
from ransac_viz.layout.views.cloud.camera import Camera
from ransac_viz.scene.cloud_world import World

AXIS_MARGINS = (56, 30, 8, 46)  # left, top, right and bottom
MIN_AXIS_LENGTH = 60


def draw_walls(world: World, camera: Camera) -> Shape:
    """Return the edges of the box, except the three at the corner nearest to the viewer."""
    corners = np.delete(world.corners, (world.corners @ camera.axes[2]).argmax(), axis=0)
    edges = np.array([(a, b) for a, b in combinations(corners, 2) if (a != b).sum() == 1])
    return Shape(join_paths(camera.project(edges)), "faint", 1.5)


def draw_axis_texts(world: World, camera: Camera, box: Box) -> list[tuple[Text, Box]]:
    """Return each name and tick that overlaps no earlier one, with its bounds."""
    texts: list[tuple[Text, Box]] = []
    for content, (x, y), align in _generate_texts(world, camera):
        width = min(measure_text(content, SMALL_SIZE), box.width / 2.2)
        left = float(np.clip(x - align * width, box.left, box.right - width))
        bounds = Box(left - 4, y - 17, left + width + 4, y + 3)
        if not any(bounds.overlaps(other) for _, other in texts):
            texts.append((draw_text(content, left, y, role="muted", max_width=width), bounds))
    return texts


def _generate_texts(world: World, camera: Camera) -> Iterator[tuple[str, Floats, float]]:
    """Yield a text, its position and its alignment: on the lowest two edges and the leftmost."""
    context, xy = world.context, camera.project(world.corners)
    lowest, leftmost = world.corners[xy[:, 1].argmax()], world.corners[xy[:, 0].argmin()]
    edges = [(axis, leftmost if axis == 2 else lowest, np.arange(3) == axis) for axis in range(3)]
    ticks = []
    for axis, corner, is_axis in edges:
        start, end = camera.project(np.where(is_axis, [-world.half_size, world.half_size], corner))
        if np.hypot(*(end - start)) < MIN_AXIS_LENGTH:
            continue
        name_position = end - (0, 14) if axis == 2 else (start + end) / 2 + (0, 52)
        name_position[1] = min(name_position[1], xy[:, 1].max() + AXIS_MARGINS[3] - 4)
        yield context.data.columns[axis], name_position, CENTER
        is_date = axis == 0 and context.data.x_is_date
        low, high = context.ranges[axis]
        for value, text in (compute_date_ticks if is_date else compute_number_ticks)(
            (low, high), 3
        ):
            shift, align = ((-6, 7), RIGHT) if axis == 2 else ((0, 23), CENTER)
            ticks.append(
                (text, start + (value - low) / (high - low) * (end - start) + shift, align)
            )
    yield from ticks  # after the names, which take precedence
