"""Draws the data: sparse points as markers, and dense ones as sprites."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from ransac_viz.core.arrays import Floats, Indices, Mask
from ransac_viz.layout.markers import draw_points
from ransac_viz.layout.primitives import PointSprites, Primitive, apply_opacity
from ransac_viz.layout.theme import Blend
from ransac_viz.layout.views.cloud.colors import build_shadings
from ransac_viz.scene.cloud_layers import PointColors, is_dense
from ransac_viz.scene.cloud_world import World
from ransac_viz.scene.layers import Layer
from ransac_viz.scene.model_layers import Band, Instance

COVERED_FADE = 0.6  # of a point behind the face of a model

type PointDrawer = Callable[[Floats, Indices], Iterator[Primitive]]  # all positions, and a subset


class PointPainter:
    def __init__(self, world: World, point_size: float) -> None:
        self._world, self._size = world, point_size
        self._colored, self._gray = build_shadings(world)

    def bind(self, layers: Sequence[Layer], is_covered: Mask, face_role: str) -> PointDrawer:
        """Return a function that draws points in the colors that `layers` give them."""
        claims, rest_role = self._claim_points(layers)
        is_colored = any(isinstance(each, PointColors) and each.opacity == 1 for each in layers)
        shading = self._colored if is_colored else self._gray
        colors, color_indices = list(shading.colors), shading.indices.copy()
        if not is_colored:
            color_indices[is_covered] += len(colors)
            colors += [c._replace(other=face_role, fraction=COVERED_FADE) for c in colors]
        roles = [rest_role] * len(colors) + [role for role, _ in claims]
        for role, mask in claims:
            color_indices[mask] = len(colors)
            colors.append(Blend(role))

        def has_role(indices: Indices, role: str) -> Mask:
            return np.asarray(np.equal(roles, role)[color_indices[indices]])

        def draw_sprites(xy: Floats, indices: Indices) -> Iterator[Primitive]:
            is_removed = has_role(indices, "faint")  # drawn first, so that they hide nothing
            ordered = np.concatenate([indices[is_removed], indices[~is_removed]])
            voters = indices[has_role(indices, "inlier")]  # enlarged, where nothing covers them
            for subset, size in ((voters, self._size + 2), (ordered, self._size)):
                yield PointSprites(xy.take(subset, 0), color_indices[subset], tuple(colors), size)

        def draw_markers(xy: Floats, indices: Indices) -> Iterator[Primitive]:
            for role in dict.fromkeys(roles):
                subset = indices[has_role(indices, role)]
                is_faded = is_covered[subset] & (role in (rest_role, "inlier"))
                faded = draw_points(xy[subset[is_faded]], role, self._size)
                yield from apply_opacity([faded], 1 - COVERED_FADE)
                yield draw_points(xy[subset[~is_faded]], role, self._size)

        needs_sprites = is_dense(self._world.context) or (is_colored and shading.is_from_data)
        return draw_sprites if needs_sprites else draw_markers

    def _claim_points(self, layers: Sequence[Layer]) -> tuple[list[tuple[str, Mask]], str]:
        """Return each role with its points, and the role of the rest. The first claim wins."""
        world, claims, rest_role = self._world, [], "point"
        is_free = np.ones(len(world.points), bool)
        for layer in sorted(layers, key=lambda layer: isinstance(layer, Band)):
            if isinstance(layer, Instance) and layer.opacity > 0.5:
                role, mask = layer.role, layer.mask[world.is_visible]
            elif isinstance(layer, Band) and layer.highlights_inliers and layer.opacity > 0.5:
                role, mask = "inlier", layer.consensus.contains(world.data_points)
            else:
                continue
            claims.append((role, mask & is_free))
            is_free &= ~mask
            rest_role = "outlier" if layer.marks_outliers else rest_role
        return claims, rest_role
