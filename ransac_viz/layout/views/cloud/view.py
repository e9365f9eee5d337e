"""Three columns through a fixed camera, with the points sorted by depth."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import Self

import numpy as np

from ransac_viz.core.arrays import Floats, Mask
from ransac_viz.core.capabilities import SupportsPredict, SupportsProjection
from ransac_viz.core.consensus import Consensus
from ransac_viz.core.model import Model
from ransac_viz.layout.axes import MAX_COORDINATE
from ransac_viz.layout.markers import draw_points, draw_rings
from ransac_viz.layout.paths import sample_path
from ransac_viz.layout.primitives import (
    Box,
    Primitive,
    Shape,
    Text,
    apply_opacity,
    join_paths,
    outline_box,
)
from ransac_viz.layout.text import draw_text
from ransac_viz.layout.views.base import NO_POINTS, NOTE_HEIGHT
from ransac_viz.layout.views.chart import DASHES, AxesView
from ransac_viz.layout.views.cloud.axes import AXIS_MARGINS, draw_axis_texts, draw_walls
from ransac_viz.layout.views.cloud.camera import Camera, compute_lift, select_camera
from ransac_viz.layout.views.cloud.inset import draw_footer, draw_inset, locate_inset
from ransac_viz.layout.views.cloud.points import PointPainter
from ransac_viz.layout.views.cloud.surfaces import Surface, build_surface
from ransac_viz.scene.cloud_layers import Arrows, Lift, PointColors, is_dense
from ransac_viz.scene.cloud_world import build_world
from ransac_viz.scene.contexts import PlotContext
from ransac_viz.scene.layers import Label, Layer
from ransac_viz.scene.localization import MessageFormatter
from ransac_viz.scene.messages import Message
from ransac_viz.scene.model_layers import (
    Band,
    Curve,
    Curves,
    Instance,
    Residuals,
    Ruler,
    Sample,
)

FACE_ROLES = ("trial", "best", "least_squares")  # by precedence
UNDER_POINTS = (Curves, Residuals)
OUTLINE_WIDTH, MESH_WIDTH, ARROW_WIDTH = 3.0, 1.0, 4.0
ARROWHEAD_SIZE = 11
FACE_OPACITY, MESH_OPACITY = 2 / 3, 0.4
TRIANGLE_PROGRESS = 0.35  # of a plane's growth, during which only its triangle grows
MARGIN = 8
MAX_OBSTACLES, MAX_INSET_OBSTACLES, MAX_RESIDUALS = 300, 2000, 500


class CloudView(AxesView):
    @np.errstate(all="ignore")
    def __init__(self, context: PlotContext, box: Box, formatter: MessageFormatter) -> None:
        super().__init__(context, box, formatter)
        self.context, self._is_dense = context, is_dense(context)
        self.world = world = build_world(context)
        texts: list[Text] = []
        if len(world.points) < len(context.data.points):  # on a row of its own, clear of points
            note = formatter.format_plain(self.list_notes()[0])
            texts = [draw_text(note, box.left, box.bottom - 5, role="muted", max_width=box.width)]
            self.box = box = box._replace(bottom=box.bottom - NOTE_HEIGHT)
        self.transform = replace(self.transform, box=box)
        has_ticks = context.view == "box" and context.has_axes
        left, top, right, bottom = AXIS_MARGINS if has_ticks else (MARGIN,) * 4
        self._area = Box(box.left + left, box.top + top, box.right - right, box.bottom - bottom)
        self._has_walls = context.view == "box" or not (self._is_dense and len(world.points))
        self.camera = self._home = self._frame_scene()
        ticks = draw_axis_texts(world, self.camera, box) if has_ticks else []
        self.background = [*texts, *(text for text, _ in ticks)]
        self._reserved = [bounds for _, bounds in ticks]  # no label covers these; the inset is last
        density = max(1, len(world.points)) / (box.width * box.height) * 2700
        self.point_size = float(np.clip(10 * density**-0.25, 2, 11))
        self._painter = PointPainter(world, self.point_size)
        self._move_points(world.points, np.zeros(3))
        self._surfaces: dict[tuple[int, int], tuple[object, Surface]] = {}
        self._get_lift, self._get_inset = cache(self._compute_lift), cache(self._draw_inset)

    def list_notes(self) -> list[Message]:
        shown, total = len(self.world.points), len(self.context.data.points)
        if shown < total:
            return [Message("plot.thinned", {"shown": shown, "points": total})]
        return self.notes

    @np.errstate(all="ignore")
    def bind(self, layers: Sequence[Layer]) -> Self:
        view = self.copy()
        for layer in layers:
            if isinstance(layer, Lift) and layer.progress > 0:
                is_inlier, lift, end = self._get_lift(layer.consensus)
                start, progress = self._home, layer.progress
                scale = start.scale + progress * (end.scale - start.scale)
                offset = start.offset + progress * (end.offset - start.offset)
                view.camera, view._has_walls = Camera(start.axes, scale, offset), False
                moved = self.world.points + progress * np.outer(is_inlier, lift)
                view._move_points(moved, progress * lift)
            elif isinstance(layer, Ruler):
                view._reserved = [*view._reserved, self._locate_inset(layer.consensus, layers)]
        return view

    @np.errstate(all="ignore")
    def project(self, points: Floats) -> Floats:
        xy = self.camera.project(self.world.from_data(points))
        return np.asarray(xy.clip(-MAX_COORDINATE, MAX_COORDINATE))

    def get_obstacles(self) -> Floats:
        """A subset of the points, so that a label's costs are as on a plot, and reserved boxes."""
        grids = (np.mgrid[b.left : b.right : 5, b.top : b.bottom : 5] for b in self._reserved)
        subset = self._xy[self._order[:: len(self._xy) // MAX_OBSTACLES + 1]]
        return np.concatenate([subset, *(grid.reshape(2, -1).T for grid in grids)])

    @np.errstate(all="ignore")  # a degenerate model may overflow, far outside the plot
    def draw_layers(self, layers: Sequence[Layer]) -> Iterator[Primitive]:
        return iter(list(self._draw_in_depth_order(layers)))  # eagerly, under the error state

    def _draw_in_depth_order(self, layers: Sequence[Layer]) -> Iterator[Primitive]:
        """One model has a face, which lies between the points behind it and those in front."""
        curves = [c for c in layers if isinstance(c, Curve) and c.opacity > 0.5 and c.progress > 0]
        face = next((c for role in FACE_ROLES for c in curves[::-1] if c.role == role), None)
        is_behind, is_covered = self._find_points_behind(face)
        painter = self._painter.bind(layers, is_covered, f"pale_{face.role}" if face else "paper")
        if self._has_walls:
            yield draw_walls(self.world, self.camera)
        if face and len((surface := self._get_surface(face.model)).face):
            outline = join_paths(self._grow_paths(surface.face, face))
            yield Shape(outline, f"pale_{face.role}", clip=self.box, opacity=FACE_OPACITY)
        for band in layers:
            if isinstance(band, Band):
                yield from apply_opacity(self._draw_line_band(band.consensus), band.opacity)
        yield from super().draw_layers([each for each in layers if isinstance(each, UNDER_POINTS)])
        yield from painter(self._xy, self._order[is_behind[self._order]])
        if face:
            mesh = join_paths(self._grow_paths(surface.mesh, face))
            yield Shape(mesh, face.role, MESH_WIDTH, clip=self.box, opacity=MESH_OPACITY)
        for curve in layers:
            if isinstance(curve, Curve):
                yield from apply_opacity([self._draw_outline(curve, curve is face)], curve.opacity)
        yield from painter(self._xy, self._order[~is_behind[self._order]])
        yield from super().draw_layers([e for e in layers if not isinstance(e, UNDER_POINTS)])
        for ruler in layers:
            if isinstance(ruler, Ruler) and ruler.opacity > 0.2:
                box, role = self._reserved[-1], face.role if face else "ink"
                yield from self._get_inset(ruler.consensus, role, box)
                if ruler.label:
                    yield draw_footer(self.formatter.format_plain(ruler.label.message), box)

    def draw_layer(self, layer: Layer) -> Iterator[Primitive]:
        match layer:
            case Curve(role=role):
                if (triangle := self._grow_triangle(layer)) is not None:
                    yield Shape(triangle, role, OUTLINE_WIDTH, clip=self.box)
            case Curves(models, role):
                for model in models:
                    yield Shape(self._trace_outline(model), role, MESH_WIDTH, clip=self.box)
            case Instance(consensus, role=role) if role != "faint":
                yield Shape(self._trace_outline(consensus.model, layer), role, 2, clip=self.box)
            case Residuals(model):
                points = self.world.data_points[:: len(self._xy) // MAX_RESIDUALS + 1]
                segments = self.project(
                    np.stack([points, _project_onto_model(model, points)], axis=1)
                )
                yield Shape(join_paths(segments), "faint", 1.6, clip=self.box)
            case Sample(points, role):
                xy, size = self._project_sample(points), max(8, self.point_size)
                rings = draw_rings(xy, role, size, layer.progress)
                yield from (replace(rings, role="paper", width=rings.width + 3), rings)
                yield draw_points(xy, role, size)
            case Arrows(role=role):
                paths = join_paths([_trace_arrow(*ends) for ends in self._project_arrows(layer)])
                yield Shape(paths, "paper", ARROW_WIDTH + 3, clip=self.box)
                yield Shape(paths, role, ARROW_WIDTH, clip=self.box)
            case Band(consensus, highlights_inliers=False) if not self._is_dense:
                surface = self._get_surface(consensus.model)  # with no voters to mark it, its sides
                if plane := surface.plane:
                    offset = consensus.threshold / plane.slope * plane.normal
                    sides = np.concatenate([surface.outline + offset, surface.outline - offset])
                    vertices = join_paths(self._project_model_paths(sides))
                    yield Shape(vertices, "inlier", 1.6, clip=self.box)
            case Band() | Instance() | Ruler() | PointColors() | Lift():
                pass  # see PointPainter, `draw_layers` and `bind`
            case _:
                yield from super().draw_layer(layer)

    @np.errstate(all="ignore")
    def get_anchors(self, layer: Layer) -> Floats:
        match layer:
            case Curve(model):
                return sample_path(self._trace_outline(model), self.box)
            case Curves(models) if models:
                return sample_path(self._trace_outline(models[0]), self.box)
            case Arrows():  # a label goes at the tip, and avoids the whole of any other arrow
                tails, tips = self._project_arrows(layer).transpose(1, 0, 2)
                return tips if layer.label else np.linspace(tails, tips, 40).reshape(-1, 2)
            case Lift(consensus) | Band(consensus, label=Label(role="best")):
                # On one side only, so that the label stays there through a refit.
                xy = sample_path(self._trace_outline(consensus.model), self.box)
                return xy[xy[:, 0].argsort()[-len(xy) // 4 :]]
            case Band(consensus):
                return sample_path(self._trace_outline(consensus.model), self.box)
            case Instance(consensus):
                return sample_path(self._trace_outline(consensus.model, layer), self.box)
            case Sample(points):  # repeated, so that a ring weighs more than a point
                return np.repeat(self.project(points[:8]), 8 * (layer.label is None) + 1, axis=0)
            case Ruler():  # the inset contains its label
                return NO_POINTS
        return super().get_anchors(layer)

    def _frame_scene(self) -> Camera:
        """Return the camera for which the points, and the final plane, fill the area."""
        world, result = self.world, self.context.result
        framed = world.corners if self._has_walls else world.points
        camera = select_camera(world).fit_to(framed, self._area)
        if result and (surface := build_surface(result, world, camera, self.box)).plane:
            return camera.fit_to(np.concatenate([framed, surface.outline[0]]), self._area)
        return camera

    def _move_points(self, points: Floats, lift: Floats) -> None:
        """`lift` is the displacement of the inliers among `points`, and so of their model."""
        self._points, self._lift, self._xy = points, lift, self.camera.project(points)
        self._order = (points @ self.camera.axes[2]).argsort()

    def _get_surface(self, model: Model, instance: Instance | None = None) -> Surface:
        key = id(model), id(instance)  # a model need not be hashable
        if key not in self._surfaces:
            world = self.world
            support = world.points[instance.mask[world.is_visible]] if instance else None
            surface = build_surface(model, world, self._home, self.box, support)
            self._surfaces[key] = (model, instance), surface  # the references keep the ids unique
        return self._surfaces[key][1]

    def _project_sample(self, points: Floats) -> Floats:
        """A point beyond the frame is marked at its edge."""
        return self.box.inset(10).clamp(self.project(points))

    def _project_arrows(self, arrows: Arrows) -> Floats:
        """Return the tail and the tip of each."""
        tails = self.world.from_data(arrows.origins)
        length = arrows.progress * arrows.length * min(self.box.width, self.box.height)
        tips = tails + length / self.camera.scale * self.world.from_direction(arrows.directions)
        return self._project_model_paths(np.stack([tails, tips], axis=1))

    def _draw_line_band(self, consensus: Consensus) -> Iterator[Primitive]:
        """The band of a line is a tube around it. That of a surface would only thicken it."""
        tube = self._get_surface(consensus.model).tube
        if tube and tube.radius == 0 and self.context.view == "cloud":
            band = replace(tube, radius=consensus.threshold * self.world.scale)
            silhouette = self._project_model_paths(band.trace_silhouette())
            yield Shape(join_paths(silhouette), "band", clip=self.box)

    def _project_model_paths(self, paths: Floats) -> Floats:
        xy = self.camera.project(paths + self._lift)
        return np.asarray(xy.clip(-MAX_COORDINATE, MAX_COORDINATE))

    def _trace_outline(self, model: Model, instance: Instance | None = None) -> Floats:
        return join_paths(self._project_model_paths(self._get_surface(model, instance).outline))

    def _grow_paths(self, paths: Floats, curve: Curve) -> Floats:
        """Project `paths`, scaled about the center of the sample by the progress of `curve`."""
        xy = self._project_model_paths(paths)
        if curve.progress == 1 or not xy.size:
            return xy
        center = xy.mean(axis=(0, 1))
        if curve.sample is not None:
            center = self.project(curve.sample).mean(axis=0)
        start = 0 if self._grow_triangle(curve) is None else TRIANGLE_PROGRESS
        scale = (curve.progress - start) / (1 - start)
        return np.asarray(center + scale * (xy - center)) if scale > 0 else xy[:0]

    def _grow_triangle(self, curve: Curve) -> Floats | None:
        """Return the sides that join a plane's sample of three, each drawn from one corner."""
        if curve.sample is None or len(curve.sample) != 3:
            return None
        corners = self._project_sample(curve.sample)
        fraction = min(1, curve.progress / TRIANGLE_PROGRESS)
        ends = corners + fraction * (np.roll(corners, 1, axis=0) - corners)
        is_plane = self._get_surface(curve.model).plane is not None
        return join_paths(np.stack([corners, ends], axis=1)) if is_plane else None

    def _draw_outline(self, curve: Curve, has_face: bool) -> Shape:
        width = OUTLINE_WIDTH * (1 if has_face else 0.7) * (1 + 1.6 * curve.emphasis)
        dashes = DASHES if curve.role in ("least_squares", "outlier") else None
        paths = self._grow_paths(self._get_surface(curve.model).outline, curve)
        return Shape(join_paths(paths), curve.role, width, dashes, self.box)

    def _find_points_behind(self, face: Curve | None) -> tuple[Mask, Mask]:
        """Return the points that are drawn before `face`, and those of them that it covers."""
        is_behind = np.full(len(self._xy), self._is_dense)  # a dense cloud would hide any line
        if face and (surface := self._get_surface(face.model)).plane:
            heights = surface.plane.compute_heights(self._points - self._lift)
            side = np.sign(surface.plane.normal @ self.camera.axes[2])
            is_behind = side * heights * surface.plane.slope < -self.context.threshold
            for corner, first, _, second, _ in self._grow_paths(surface.outline, face):
                basis = np.linalg.pinv(np.nan_to_num([first - corner, second - corner]))
                u, v = basis.T @ (self._xy - corner).T
                return is_behind, is_behind & (u > 0) & (u < 1) & (v > 0) & (v < 1)
        if face and surface.tube and face.progress == 1:
            margin = self.context.threshold * self.world.scale
            is_covered = surface.tube.find_hidden(self._points - self._lift, margin)
            return is_behind | is_covered, is_covered
        return is_behind, np.zeros_like(is_behind)

    def _compute_lift(self, consensus: Consensus) -> tuple[Mask, Floats, Camera]:
        """Return the points that move, their displacement, and the camera at the end."""
        points, surface = self.world.points, self._get_surface(consensus.model)
        is_inlier = consensus.contains(self.world.data_points)
        lift = compute_lift(points, is_inlier, surface.plane, self._home, self._area)
        outline = surface.face.reshape(-1, 3)
        framed = np.concatenate([points + np.outer(is_inlier, lift), outline + lift])
        if not len(points):
            return is_inlier, lift, self._home
        camera = self._home.fit_to(framed, self._area)
        slack = camera.project(framed)[:, 0].min() - self._area.left  # most goes to the labels
        return is_inlier, lift, replace(camera, offset=camera.offset - np.array([0.7 * slack, 0]))

    def _locate_inset(self, consensus: Consensus, layers: Sequence[Layer]) -> Box:
        """Avoid the ticks above all, then the sample, the model, its voters and other points."""
        subset = slice(None, None, len(self._xy) // MAX_INSET_OBSTACLES + 1)
        xy, is_inlier = self._xy[subset], consensus.contains(self.world.data_points[subset])
        outline = sample_path(self._trace_outline(consensus.model), self.box)
        groups = [(xy, 1.0), (xy[is_inlier], 1.0), (outline, 1.0)]
        groups += [(outline_box(bounds), 999.0) for bounds in self._reserved]
        samples = (each.points for each in layers if isinstance(each, Sample))
        groups += [(self.project(each), 99.0) for each in samples if consensus.contains(each).all()]
        return locate_inset(self.box, groups, bool(self._get_surface(consensus.model).plane))

    def _draw_inset(self, consensus: Consensus, role: str, box: Box) -> list[Primitive]:
        return list(draw_inset(consensus, role, self.world, self._home, box, self.formatter))


def _trace_arrow(tail: Floats, tip: Floats) -> Floats:
    x, y = (tail - tip) * ARROWHEAD_SIZE / max(np.hypot(*(tail - tip)), 2 * ARROWHEAD_SIZE)
    left, right = tip + np.array([(x - 0.6 * y, y + 0.6 * x), (x + 0.6 * y, y - 0.6 * x)])
    return join_paths([(tail, tip), (left, tip, right)])


def _project_onto_model(model: Model, points: Floats) -> Floats:
    """Return the point from which each residual is measured, or the point itself if unknown."""
    if isinstance(model, SupportsProjection):
        return model.nearest_points(points)
    if isinstance(model, SupportsPredict):
        return np.asarray(points - np.outer(model.residuals(points), (0, 0, 1)))
    return points
