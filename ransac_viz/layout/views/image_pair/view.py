"""The layers of RANSAC on two photos. A match is a line from A to B.

Every changed pixel of a photo costs a GIF about half a byte, so nothing fades here: a layer is
drawn at full opacity or not at all.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Self, cast

import numpy as np

from ransac_viz.core.arrays import Floats, Mask
from ransac_viz.core.capabilities import SupportsEpipolarLines, SupportsTransform
from ransac_viz.core.consensus import Consensus, compute_distances
from ransac_viz.core.model import Model
from ransac_viz.layout.markers import draw_rings
from ransac_viz.layout.paths import sample_path, subdivide_path
from ransac_viz.layout.primitives import (
    Box,
    Markers,
    Primitive,
    Shape,
    apply_opacity,
    join_paths,
    outline_box,
)
from ransac_viz.layout.text import SMALL_SIZE, draw_text, measure_text
from ransac_viz.layout.views.base import NO_POINTS, NOTE_HEIGHT, View
from ransac_viz.layout.views.chart import DASHES
from ransac_viz.layout.views.image_pair import geometry
from ransac_viz.layout.views.image_pair.arrangement import NOTES_SIZE, PhotoFrame, arrange_photos
from ransac_viz.layout.views.image_pair.matches import (
    BOLD_WIDTH,
    END_SIZE,
    HALO_WIDTH,
    THIN_WIDTH,
    draw_crosses,
    draw_dots,
    draw_lines,
    draw_rings_and_dots,
    draw_warped_rings,
)
from ransac_viz.layout.views.image_pair.surfaces import BlankSurfaces, PhotoSurfaces, Surfaces
from ransac_viz.scene.contexts import PlotContext
from ransac_viz.scene.layers import Annotation, Label, Layer, Points
from ransac_viz.scene.localization import MessageFormatter
from ransac_viz.scene.messages import Message
from ransac_viz.scene.model_layers import (
    Band,
    Curve,
    Curves,
    Instance,
    Ruler,
    Sample,
)
from ransac_viz.scene.photo_layers import EpipolarLine, ExampleMatch

if TYPE_CHECKING:
    from ransac_viz.io.photos.pair import Photo, PhotoPair

WARP_FRACTION_B = 0.6  # of the panel's length, if A is warped onto B
NON_VOTER_OPACITY = 0.3  # while a model is drawn
MIN_WIDE_ASPECT_RATIO = 2.3  # of both photos side by side
OUTLINE_WIDTH, VOTER_WIDTH, EXAMPLE_SIZE = 4, 2.4, 24
NAME_HEIGHT, NAME_GAP = 27, 6
OBSTACLE_SPACING = 40  # of a grid on the photos, so that a label prefers the space around them
DISCARDED_ROLE = "outlier"  # such a model is only ever an outline
THIN_LINE_COUNT = 3  # epipolar lines for each of many models
INSTANCE_SIZE, MAX_ANCHORS = 11, 100
LINE_ANCHOR_COUNT = 30
VOTER_LINE_LENGTH = 64
SIZE_FACTOR = 150  # a marker's size times the square root of the match count


class ImagePairView(View):
    def __init__(self, context: PlotContext, box: Box, formatter: MessageFormatter) -> None:
        super().__init__(context, box, formatter)
        self.context, pair = context, cast("PhotoPair", context.data.space)
        self._matches = context.points  # those that labels avoid
        a, b, result = pair.a, pair.b, context.result
        extent = geometry.compute_extent(result, a, b)
        is_transform = isinstance(result or context.baseline, SupportsTransform)
        fraction_b = WARP_FRACTION_B if is_transform else 0.5
        self.a, self.b, self._target = arrange_photos(
            box, a, b, extent, fraction_b, context.has_notes
        )
        surfaces_class = BlankSurfaces if a.is_blank else PhotoSurfaces
        self._surfaces: Surfaces = surfaces_class(pair, self.a, self.b, is_transform)
        self.background = self._surfaces.background
        self._has_rings = a.is_blank and is_transform  # with no photo, rings show what lines up
        self._names = [*self._draw_name("A", a, self.a), *self._draw_name("B", b, self.b)]
        if len(context.points) < len(context.data.points):
            counts = {"shown": len(context.points), "points": len(context.data.points)}
            self.notes.append(Message("plot.thinned", counts, ("photo",)))

    @classmethod
    def prefers_wide_box(cls, context: PlotContext) -> bool:
        pair = cast("PhotoPair", context.data.space)
        return sum(w / h for w, h in (pair.a.size, pair.b.size)) > MIN_WIDE_ASPECT_RATIO

    def project(self, points: Floats) -> Floats:
        """Return the end in B of each match."""
        return self.b.project(points[..., 2:])

    def project_ends(self, matches: Floats) -> Floats:
        """Return both ends of each match, with the shape (matches, 2, 2)."""
        ends = np.stack([self.a.project(matches[:, :2]), self.project(matches)], axis=1)
        return self.box.clamp(ends)

    def get_obstacles(self) -> Floats:
        ends = self.project_ends(self._matches).reshape(-1, 2)
        names = [each.vertices for each in self._names if isinstance(each, Shape)]
        grids = (_sample_box(frame.box) for frame in (self.a, self.b))
        outlines = (subdivide_path(outline, OBSTACLE_SPACING) for outline in names)
        return np.vstack([ends, *grids, *outlines])

    def bind(self, layers: Sequence[Layer]) -> Self:
        if not _find_final_instances(layers):
            return self
        view = self.copy()
        view.notes, view._matches = [], self.context.data.points  # no match is omitted
        return view

    def draw_layers(self, layers: Sequence[Layer]) -> Iterable[Primitive]:
        layers = [layer for layer in layers if layer.opacity == 1]
        if found := _find_final_instances(layers):
            return [*self._draw_all_matches(found), *self._names]
        curves = [each for each in layers if isinstance(each, Curve) and each.progress > 0]
        curves.sort(key=lambda curve: curve.role != DISCARDED_ROLE)
        bands = [each for each in layers if isinstance(each, Band) and each.highlights_inliers]
        tested = _find_tested_curve(layers)
        line = next((layer for layer in layers if isinstance(layer, EpipolarLine)), None)
        instances = [layer for layer in layers if isinstance(layer, Instance)]
        is_free = ~np.any(
            [np.zeros(len(self.context.points)), *(i.mask for i in instances)], axis=0
        )
        points = self.context.points[is_free]
        under, over, examples = list[Primitive](), list[Primitive](), list[Primitive]()
        for layer in layers:
            match layer:
                case Instance(mask=mask, role=role):
                    xy = self.project_ends(self.context.points[mask]).reshape(-1, 2)
                    under += draw_dots(xy, role, INSTANCE_SIZE)
                case Curves(models, role):
                    paths = [path for model in models for path in self._trace_model(model)]
                    under.append(Shape(join_paths(paths), role, THIN_WIDTH, clip=self._target))
                case Sample():
                    over += self._draw_sample(layer, has_lines=not line)
                case Points(vertices, role) if self._has_rings and not tested:
                    ends = self.project_ends(vertices)
                    over += draw_rings_and_dots(ends, role, BOLD_WIDTH, self.box)
                case Points(vertices, role):
                    over += draw_lines(self.project_ends(vertices), role, BOLD_WIDTH, END_SIZE + 3)
                case EpipolarLine():
                    over += self._draw_epipolar_line(layer)
                case ExampleMatch(match, role):
                    xy = self.project_ends(match)[0, : 1 + layer.shows_end_in_b]
                    examples += draw_dots(xy, role, EXAMPLE_SIZE, "star")
                case Band() | Curve() | Ruler() | Annotation():
                    pass
                case _:
                    self.reject_layer(layer)
        band = bands[-1] if bands else None
        is_voter = band.consensus.contains(points) if band else np.zeros(len(points), bool)
        marks_outliers = bool(band and band.marks_outliers)
        if self._has_rings:
            data = self._draw_rings(points, is_voter, marks_outliers, tested)
        elif line:
            data = list(self._draw_epipolar_votes(points, is_voter, line))
        else:
            data = self._draw_data(points, is_voter, marks_outliers, tested)
        return [
            *(self._draw_warp(tested) if tested else ()),
            *under,
            *(each for curve in curves for each in self._draw_outline(curve)),
            *data,
            *over,
            *examples,
            *self._names,
        ]

    def get_anchors(self, layer: Layer) -> Floats:
        match layer:
            case Curve(model, role) if role == DISCARDED_ROLE:
                return self._sample_outline(model)
            case Instance(consensus):  # those nearest to their median, so no stray is labeled
                matches = consensus.inliers[:: consensus.n_inliers // MAX_ANCHORS + 1]
                order = np.linalg.norm(matches - np.median(matches, axis=0), axis=1).argsort()
                return self.project_ends(matches[order[: 3 * len(order) // 4 + 1]]).reshape(-1, 2)
            case Curve(model) | Band(Consensus(model=model)) | Curves(models=(model, *_)):
                if len(anchors := self._sample_outline(model)) > 2:
                    return anchors
                left, _, right, bottom = self.b.box
                return np.linspace((left, bottom), (right, bottom), 15)
            case Ruler(consensus):
                # A threshold of a few pixels is too small to draw, so its label points to a voter.
                voters = self.context.points[consensus.contains(self.context.points)]
                # The sample has no error, and is not drawn as a voter.
                order = compute_distances(consensus.model, voters).argsort()
                return self.project(voters[order[len(order) // 2 :]])
            case Sample(points=matches):  # repeated, so that a ring weighs more than a match's end
                return self.project_ends(matches[:8]).reshape(-1, 2).repeat(8, axis=0)
            case Points(vertices=matches, label=Label(is_filled=False)):
                # Along each line, so that the label does not cover it.
                in_a, in_b = self.project_ends(matches[:30]).transpose(1, 0, 2)
                return np.linspace(in_a, in_b, LINE_ANCHOR_COUNT).reshape(-1, 2)
            case Annotation(points=matches) | Points(vertices=matches):
                return self.project_ends(matches[:30]).reshape(-1, 2)
            case EpipolarLine(model, matches):
                line = geometry.trace_epipolar_lines(model, matches, self.b)[0]
                return sample_path(line, self.box)
            case ExampleMatch(matches):  # repeated, like a Sample
                return self.project_ends(matches)[:, int(layer.shows_end_in_b)].repeat(8, axis=0)
        return NO_POINTS

    def _sample_outline(self, model: Model) -> Floats:
        if not isinstance(model, SupportsTransform):
            return NO_POINTS
        return sample_path(geometry.trace_outline(model, self.a, self.b, 1), self._target)

    def _trace_model(self, model: Model) -> Iterable[Floats]:
        if isinstance(model, SupportsEpipolarLines):
            matches = self.context.points[:THIN_LINE_COUNT]
            return geometry.trace_epipolar_lines(model, matches, self.b)
        is_transform = isinstance(model, SupportsTransform)
        return [geometry.trace_outline(model, self.a, self.b, 1)] if is_transform else []

    def _layout_notes(self, notes: Sequence[Message]) -> tuple[Box, list[Primitive]]:
        """They go in the one corner that no photo or warp covers."""
        left, top = self.box.left, self.box.bottom - NOTE_HEIGHT * len(notes)
        texts = [self.formatter.format_plain(note) for note in reversed(notes)]
        return Box(left, top, left + NOTES_SIZE[0], self.box.bottom), [
            draw_text(text, left, top + NOTE_HEIGHT * index + 19, role="muted")
            for index, text in enumerate(texts)
        ]

    def _draw_name(self, letter: str, photo: "Photo", frame: PhotoFrame) -> list[Primitive]:
        key = "photo.synthetic" if photo.is_synthetic else "photo.name"
        name = self.formatter.format_plain(key, letter=letter, name=photo.name)
        # Above the photo as far as there is space, so that it hides no match.
        left, top = frame.box.left, max(frame.box.top - NAME_HEIGHT - NAME_GAP, self.box.top)
        text = draw_text(name, left + 6, top + 20, max_width=self.box.right - left - 6)
        right = left + measure_text(text.text, SMALL_SIZE) + 13
        return [Shape(outline_box(Box(left - 1, top - 1, right, top + NAME_HEIGHT)), "paper"), text]

    def _draw_data(
        self, points: Floats, is_voter: Mask, marks_outliers: bool, tested: Curve | None
    ) -> list[Primitive]:
        inliers, others = (
            self.project_ends(points[is_voter]),
            self.project_ends(points[~is_voter]),
        )
        voters = draw_lines(inliers, "inlier", VOTER_WIDTH, END_SIZE + 3)
        if marks_outliers:
            dashed = Shape(join_paths(others), "ink", 1.2, (4.0, 5.0))
            return [dashed, *voters, *draw_crosses(others)]
        rest = draw_lines(others, "ink", 0.9, END_SIZE - 1)
        is_voting = tested is not None and tested.role != "least_squares"
        return [*apply_opacity(rest, NON_VOTER_OPACITY if is_voting else 1), *voters]

    def _draw_all_matches(self, instances: Sequence[Instance]) -> Iterator[Primitive]:
        """Without lines there is room for every match, so each plane shows its shape."""
        matches = self.context.data.points
        size = float(np.clip(SIZE_FACTOR / np.sqrt(len(matches)), 3, INSTANCE_SIZE))
        yield Markers(self.project_ends(matches).reshape(-1, 2), "circle", size / 2, "outlier")
        for each in instances:
            xy = self.project_ends(each.consensus.inliers).reshape(-1, 2)
            yield from draw_dots(xy, each.role, size)

    def _draw_epipolar_votes(
        self, points: Floats, is_voter: Mask, line: EpipolarLine
    ) -> Iterator[Primitive]:
        """Draw the ends of the matches, and under each voter in B a short part of its own line."""
        path = geometry.trace_near_matches(line.model, points[is_voter], self.b, VOTER_LINE_LENGTH)
        ends = self.project_ends(points)
        yield Shape(path, line.role, VOTER_WIDTH, clip=self.b.box)
        yield from draw_dots(ends[~is_voter].reshape(-1, 2), "muted", END_SIZE + 1)
        yield from draw_dots(ends[is_voter].reshape(-1, 2), "inlier", INSTANCE_SIZE + 1)

    def _draw_rings(
        self, points: Floats, is_voter: Mask, marks_outliers: bool, tested: Curve | None
    ) -> list[Primitive]:
        ends = self.project_ends(points)
        if tested is None:
            return [
                *draw_rings_and_dots(ends[~is_voter], "point", THIN_WIDTH, self.box),
                *draw_rings_and_dots(ends[is_voter], "inlier", VOTER_WIDTH, self.box),
            ]
        is_crossed = ~is_voter & marks_outliers
        warped = geometry.map_points(tested.model, points[:, :2], self.a, self.b, tested.progress)
        clip, is_kept, is_at_rest = (
            self._get_clip(tested.progress),
            ~is_crossed,
            tested.progress == 1,
        )
        return [
            *draw_warped_rings(ends[is_kept], warped[is_kept], is_voter[is_kept], clip, is_at_rest),
            *draw_crosses(ends[is_crossed]),
        ]

    def _draw_sample(self, sample: Sample, has_lines: bool) -> Iterator[Primitive]:
        """The rings contract, and then the lines appear."""
        ends = self.project_ends(sample.points)
        if has_lines and sample.progress == 1:
            yield from draw_lines(ends, sample.role, BOLD_WIDTH, END_SIZE)
        elif not has_lines:
            yield from draw_dots(ends.reshape(-1, 2), sample.role, END_SIZE)
        rings = draw_rings(ends.reshape(-1, 2), sample.role, 2, sample.progress)
        yield Markers(rings.xy, "circle", rings.size, "paper", rings.width + HALO_WIDTH)
        yield rings

    def _get_clip(self, progress: float) -> Box:
        """A warp at rest stays beside photo A, however wild it is."""
        return self._target if progress == 1 else self.box

    def _draw_warp(self, curve: Curve) -> list[Primitive]:
        if not isinstance(curve.model, SupportsTransform):
            return []
        outline = geometry.trace_outline(curve.model, self.a, self.b, curve.progress)
        draw = partial(self._surfaces.draw_warp, curve, self._get_clip(curve.progress))
        return self.draw_once((outline.tobytes(), self._has_rings and curve.role), draw)

    def _draw_outline(self, curve: Curve) -> Iterator[Primitive]:
        if isinstance(curve.model, SupportsTransform):
            outline = geometry.trace_outline(curve.model, self.a, self.b, curve.progress)
            dashes = DASHES if curve.role in ("least_squares", DISCARDED_ROLE) else None
            clip = self._get_clip(curve.progress).inset(-OUTLINE_WIDTH)
            yield Shape(outline, "paper", OUTLINE_WIDTH + HALO_WIDTH, clip=clip)
            yield Shape(outline, curve.role, OUTLINE_WIDTH, dashes, clip)

    def _draw_epipolar_line(self, layer: EpipolarLine) -> Iterator[Primitive]:
        start, end = geometry.trace_epipolar_lines(layer.model, layer.match, self.b)[0]
        line = np.array([start, start + layer.progress * (end - start)])
        yield Shape(line, "paper", OUTLINE_WIDTH + HALO_WIDTH)
        yield Shape(line, layer.role, OUTLINE_WIDTH)


def _sample_box(box: Box) -> Floats:
    """Return a grid of points on `box`, including its edges."""
    x, y = (
        np.linspace(low, high, 2 + int((high - low) / OBSTACLE_SPACING))
        for low, high in ((box.left, box.right), (box.top, box.bottom))
    )
    return np.stack(np.meshgrid(x, y), axis=-1).reshape(-1, 2)


def _find_final_instances(layers: Sequence[Layer]) -> list[Instance]:
    return [e for e in layers if isinstance(e, Instance) and e.marks_outliers and e.opacity == 1]


def _find_tested_curve(layers: Sequence[Layer]) -> Curve | None:
    """Return the last curve in use, unless the sample is of a later trial with no model yet."""
    curves = [each for each in layers if isinstance(each, Curve) and each.role != DISCARDED_ROLE]
    if not curves or curves[-1].progress == 0:
        return None
    roles = [layer.role for layer in layers if isinstance(layer, Sample)]
    return None if "trial" in roles and curves[-1].role != "trial" else curves[-1]
