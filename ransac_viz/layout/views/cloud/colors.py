"""The colors of a dense cloud: few enough to share a GIF's palette with the theme."""

from dataclasses import dataclass

import numpy as np

from ransac_viz.core.arrays import Floats, Indices
from ransac_viz.core.space import CloudSpace
from ransac_viz.layout.theme import Blend
from ransac_viz.scene.cloud_world import World

COLOR_COUNT, GRAY_COUNT, HEIGHT_COUNT = 32, 4, 8
KMEANS_POINT_COUNT, KMEANS_ITERATIONS = 1500, 4
LOW_COLOR = (0.72, 0.6, 0.44)  # of the lowest points; the highest are nearly ink
GRAY_RANGE = (0.2, 0.78)  # visible on light and dark paper
LUMINANCE_WEIGHTS = (0.299, 0.587, 0.114)


@dataclass(frozen=True, eq=False)
class Shading:
    indices: Indices  # into `colors`, for each point
    colors: tuple[Blend, ...]
    is_from_data: bool = False


def build_shadings(world: World) -> tuple[Shading, Shading]:
    """Return the points in color and in gray. Points with no color are shaded by height."""
    context, heights = world.context, world.points[:, 2] / world.half_size[2]
    lightness = ((1 - heights) / 2).clip(0, 0.999)
    indices = (HEIGHT_COUNT * lightness).astype(np.intp)
    colors = [Blend(LOW_COLOR, "ink", f) for f in np.linspace(0.8, 0, HEIGHT_COUNT).tolist()]
    space = context.data.space
    if isinstance(space, CloudSpace) and space.colors is not None and len(heights):
        rgb = space.colors[context.indices][world.is_visible] / 255
        is_median = (rgb == np.median(rgb, axis=0)).all(axis=1)
        has_color = ~is_median | (is_median.mean() <= 0.5)  # the majority's color is a fill value
        palette = _cluster_colors(rgb[:: len(rgb) // KMEANS_POINT_COUNT + 1])
        indices = np.where(has_color, HEIGHT_COUNT + _find_nearest(rgb, palette), indices)
        lightness = np.where(has_color, (1.5 * rgb @ LUMINANCE_WEIGHTS).clip(0, 0.999), lightness)
        # Mixed with gray, or some would vanish into the paper.
        colors += [Blend(tuple(color), "point", 0.15) for color in palette.tolist()]
    grays = (Blend((g, g, g), "faint", 0.45) for g in np.linspace(*GRAY_RANGE, GRAY_COUNT).tolist())
    gray_indices = (GRAY_COUNT * lightness).astype(np.intp)
    colored = Shading(indices, tuple(colors), is_from_data=len(colors) > HEIGHT_COUNT)
    return colored, Shading(gray_indices, tuple(grays))


def _cluster_colors(rgb: Floats) -> Floats:
    """Run k-means from farthest-point seeds, which keep the rare vivid colors."""
    palette, distances = np.empty((COLOR_COUNT, 3)), np.ones(len(rgb))
    for color in palette:
        color[:] = rgb[distances.argmax()]
        distances = np.minimum(distances, np.square(rgb - color).sum(axis=1))
    for _ in range(KMEANS_ITERATIONS):
        members = _find_nearest(rgb, palette) == np.arange(COLOR_COUNT)[:, None]
        palette = (members @ rgb + palette) / (members.sum(axis=1, keepdims=True) + 1)
    return palette


def _find_nearest(rgb: Floats, palette: Floats) -> Indices:
    return np.asarray((np.square(palette).sum(axis=1) - 2 * rgb @ palette.T).argmin(axis=1))
