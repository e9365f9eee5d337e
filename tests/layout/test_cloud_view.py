"""The picture of 3-D data, tested on its primitives."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from matplotlib.path import Path
from support import count_words, find_text_faults, get_captions, get_texts

import ransac_viz as rv
from ransac_viz.layout.primitives import Box, Markers, PointSprites, Shape
from ransac_viz.layout.theme import Blend, build_theme
from ransac_viz.layout.views.cloud import CloudView
from ransac_viz.scene.cloud_layers import Lift
from ransac_viz.scene.contexts import build_plot_context
from ransac_viz.scene.layers import Annotation, Label, Layer, Points, Polyline
from ransac_viz.scene.localization import MessageFormatter
from ransac_viz.scene.messages import Message
from ransac_viz.scene.model_layers import Band, Curve, Curves, Residuals, Ruler
from ransac_viz.storyboards.run.messages import build_run_messages


def generate_slab(count=300):
    """Two thirds of the points are on a tilted plane."""
    generator = np.random.default_rng(0)
    points, inlier_count = generator.uniform(-1, 1, (count, 3)), 2 * count // 3
    noise = generator.normal(0, 0.01, inlier_count)
    points[:inlier_count, 2] = points[:inlier_count, :2] @ (0.4, -0.2) + noise
    return points


@dataclass
class UnsignedPlane:
    centroid: np.ndarray
    axes: np.ndarray
    min_samples = 3

    @classmethod
    def fit(cls, points):
        centroid = points.mean(axis=0)
        return cls(centroid, np.linalg.svd(points - centroid, full_matrices=False)[2])

    def residuals(self, points):
        return np.abs((points - self.centroid) @ self.axes[2])


class UnsignedLine(UnsignedPlane):
    min_samples = 2

    def residuals(self, points):
        return np.linalg.norm(np.cross(points - self.centroid, self.axes[0]), axis=1)


class UprightCylinder(UnsignedPlane):
    def residuals(self, points):
        return np.hypot(*(points - self.centroid)[:, :2].T) - 0.4


@pytest.fixture(scope="module")
def floor_run():
    return rv.fit("floor")


@pytest.fixture(scope="module")
def floor(floor_run):
    return rv.animate(floor_run)


def find_keyframe(animation, name):
    return next(keyframe for keyframe in animation.beats if keyframe.name == name)


def split_at_inset(animation, frame):
    """Return the primitives of the scene, and those from the inset's background onward."""
    primitives = list(animation.sequence.compose(frame).panels[0].foreground)
    is_paper = (isinstance(each, Shape) and each.role == "paper" for each in primitives)
    index = next((i for i, value in enumerate(is_paper) if value), len(primitives))
    return primitives[:index], primitives[index:]


def locate_points(primitives):
    """Return the positions of the voters and of the other points."""
    groups = {True: [np.empty((0, 2))], False: [np.empty((0, 2))]}
    sprites = [each for each in primitives if isinstance(each, PointSprites)]
    for each in sprites:
        if each.size == min(other.size for other in sprites):  # voters have a larger copy
            is_voter = np.array([c == Blend("inlier") for c in each.colors])[each.color_indices]
            groups[True].append(each.xy[is_voter])
            groups[False].append(each.xy[~is_voter])
    for each in primitives:
        if isinstance(each, Markers) and each.role in ("inlier", "point", "outlier"):
            groups[each.role == "inlier"].append(each.xy)
    return np.concatenate(groups[True]), np.concatenate(groups[False])


def locate_scene_points(animation, frame):
    return locate_points(split_at_inset(animation, frame)[0])


def create_view(run):
    return CloudView(build_plot_context(run), Box(0, 0, 620, 430), MessageFormatter())


@pytest.mark.parametrize(
    ("model", "offset", "title"),
    [
        ("plane", 5e6, "seen edge-on"),
        ("linear", 0, "seen edge-on"),
        (UnsignedPlane, 5e6, "seen edge-on"),
        (UnsignedLine, 0, "seen end-on"),
        (UprightCylinder, 5e6, "seen end-on"),
        ("line3d", 5e6, "seen end-on"),
        ("sphere", 0, "a thin slice"),
    ],
)
def test_inset_band_contains_the_voters_only(model, offset, title):
    run = rv.fit(generate_slab() + offset, model=model, residual_threshold=0.15, max_trials=3)
    animation = rv.animate(run)
    keyframe = find_keyframe(animation, "count")
    scene, inset = split_at_inset(animation, keyframe)
    assert len(locate_points(scene)[0]) == run.trials[0].n_inliers
    assert title in [text.text for text in get_texts(animation, keyframe)]
    band = next(each for each in inset if isinstance(each, Shape) and each.role == "band")
    cells = [Path(corners[:4]) for corners in band.vertices.reshape(-1, 5, 2)]
    voters, others = (
        np.any([cell.contains_points(xy + 1e-6) for cell in cells], axis=0)
        for xy in locate_points(inset)
    )
    assert min(len(voters), len(others)) >= 5
    assert voters.mean() > 0.9 > 0.1 > others.mean()  # the band is rounded to whole units


def test_every_point_is_drawn_and_the_voters_are_highlighted(floor, floor_run):
    bands = [(k, band) for k in floor.beats for band in k.step.panels[0].find_layers(Band)]
    assert len(bands) > 10
    for keyframe, band in bands[::3]:
        distances = np.abs(band.consensus.model.residuals(floor_run.data.points))
        voters, others = locate_scene_points(floor, keyframe)
        assert (len(voters), len(others)) == ((distances <= 0.02).sum(), (distances > 0.02).sum())


def test_colors_are_shown_before_and_after_the_search_only(floor):
    def count_red_pixels(keyframe):
        red, green, blue, _ = floor.sequence.render(keyframe).reshape(-1, 4).T.astype(int)
        return np.count_nonzero((red > 2 * green) & (red > 150) & (np.abs(green - blue) < 25))

    first, middle, last = (floor.beats[0], find_keyframe(floor, "stop"), floor.beats[-1])
    assert min(count_red_pixels(first), count_red_pixels(last)) > 500
    assert count_red_pixels(middle) == 0


def test_scene_fills_the_plot_and_is_still_until_the_result(floor):
    positions = [
        np.sort(np.concatenate(locate_scene_points(floor, keyframe)), axis=0)
        for keyframe in floor.beats[:-1:4]
    ]
    assert (np.ptp(positions[0], axis=0) > (560, 370)).all()
    assert all(np.array_equal(positions[0], xy) for xy in positions[1:])


def test_triangle_joins_the_sample_before_the_plane_appears(floor):
    def find_shapes(frame, role):
        scene = split_at_inset(floor, frame)[0]
        shapes = (each for each in scene if isinstance(each, Shape) and each.role == role)
        return [each.vertices for each in shapes if len(each.vertices)]

    frames = [frame for frame in floor.sequence.frames if frame.keyframe.name == "fit"]
    assert find_shapes(frames[1], "trial")
    assert not find_shapes(frames[1], "pale_trial")
    scene = split_at_inset(floor, frames[-1])[0]
    rings = next(each.xy for each in scene if isinstance(each, Markers) and each.role == "trial")
    assert find_shapes(frames[-1], "trial")[-1][::3] == pytest.approx(rings)
    (face,) = find_shapes(frames[-1], "pale_trial")
    assert Path(face[:4]).contains_points(rings + 0.01 * (rings.mean(axis=0) - rings)).all()


def test_floor_counts_in_percentages_and_keeps_the_limits(floor, floor_run):
    percent = f"{floor_run.n_inliers / 20_000:.0%}"
    assert f"inliers: {percent}" in [text.text for text in get_texts(floor, floor.beats[-1])]
    assert any("% beats" in caption for caption in get_captions(floor))
    assert np.median([count_words(floor, keyframe) for keyframe in floor.beats]) <= 22
    assert sum(floor.durations) <= 30_000
    assert len(floor.sequence.frames) <= 300


def test_floor_moves_down_and_clear_of_what_stands_on_it(floor):
    before, after = (locate_scene_points(floor, keyframe) for keyframe in floor.beats[-2:])
    gaps = [voters[:, 1].mean() - others[:, 1].mean() for voters, others in (before, after)]
    assert gaps[1] > gaps[0] + 20 > 20
    cells = [{tuple(cell) for cell in xy // 4} for xy in after]
    assert len(cells[0] & cells[1]) < 0.03 * len(cells[0])


def test_plane_with_points_on_both_sides_slides_within_itself():
    run = rv.fit(generate_slab(), residual_threshold=0.05)
    view = create_view(run)
    moved = view.bind([Lift(run.result)])
    inliers = locate_points(list(moved.draw_layers([Band(run.result)])))[0]
    shift = inliers.mean(axis=0) - moved.project(run.result.inliers).mean(axis=0)
    assert abs(shift[0]) > max(150, 2 * abs(shift[1]))


@pytest.mark.parametrize("signs", [(1, 1, 1), (1, -1, -1)])
def test_depth_camera_is_upright_and_level_in_either_convention(floor_run, signs):
    run = rv.fit(floor_run.data.points * signs, residual_threshold=0.02)
    heights = create_view(run).world.points[:, 2]
    assert np.ptp(heights[run.inlier_mask]) < 0.03
    assert np.mean(heights[~run.inlier_mask] > heights[run.inlier_mask].mean()) > 0.99


def test_ground_across_y_makes_y_the_up_axis():
    points = np.random.default_rng(0).uniform(0, 1, (900, 3))
    points[:500, 1] = 0
    heights = create_view(rv.fit(points, residual_threshold=0.01)).world.points[:, 2]
    assert np.corrcoef(heights, points[:, 1])[0, 1] == pytest.approx(1)


@pytest.mark.parametrize(
    ("view", "columns"), [("0,0", [0, 2]), ((90, 0), [1, 2]), ("0,90", [0, 1]), ("0,0,y", [0, 1])]
)
def test_view_option_sets_the_angles_and_the_up_axis(view, columns):
    points = generate_slab()
    animation = rv.animate(rv.fit(points, residual_threshold=0.1), view=view)
    _, xy = locate_scene_points(animation, animation.beats[0])
    for actual, expected in zip((xy * (1, -1)).T, points[:, columns].T, strict=True):
        assert np.corrcoef(np.sort(actual), np.sort(expected))[0, 1] == pytest.approx(1)


def test_invalid_view_is_refused():
    with pytest.raises(rv.InputError, match="two angles"):
        rv.animate(rv.fit(generate_slab()), view="0,100")
    with pytest.raises(rv.InputError, match="view"):
        rv.animate(rv.fit(), view="0,10")


def test_far_points_are_omitted_and_reported():
    points = np.concatenate([generate_slab(), [(900, 0, 0), (0, -1e30, 40)]])
    animation = rv.animate(rv.fit(points, residual_threshold=0.05))
    assert np.ptp(locate_scene_points(animation, animation.beats[0])[1][:, 0]) > 250
    assert "300 of 302 points shown" in [t.text for t in get_texts(animation, animation.beats[0])]


@pytest.mark.parametrize(("model", "y_column"), [("plane", 1), ("linear", 2)])
def test_limits_select_the_points(model, y_column):
    points = generate_slab()
    animation = rv.animate(rv.fit(points, model=model), xlim=(0, 1), ylim=(-0.5, 0.5))
    is_inside = (points[:, 0] >= 0) & (np.abs(points[:, y_column]) <= 0.5)
    assert len(locate_scene_points(animation, animation.beats[0])[1]) == is_inside.sum()


@pytest.mark.parametrize(("model", "count"), [("linear", 120), ("plane", 120), ("plane", 4000)])
def test_limits_may_leave_no_point(model, count):
    wild_point = (150, 1e9, 0)  # within xlim, but beyond the range of y
    run = rv.fit(np.vstack([generate_slab(count), wild_point]), model=model, max_trials=9)
    animation = rv.animate(run, xlim=(100, 200))
    for keyframe in animation.beats:
        assert not len(np.concatenate(locate_scene_points(animation, keyframe)))


def test_graph_names_its_axes():
    table = pd.DataFrame(generate_slab(), columns=["age", "area", "price"])
    animation = rv.animate(rv.fit(table, x=["age", "area"], y="price"))
    assert set(table) <= {text.text for text in get_texts(animation, animation.beats[0])}
    assert not find_text_faults(animation)


@pytest.mark.parametrize(
    ("points", "options"),
    [
        (np.eye(3), {}),
        (generate_slab(60) * (1, 1, 0), {}),
        (generate_slab(60) * (0, 1, 1), {"score": "lmeds"}),
        (generate_slab(60) * 1e-12, {"score": "msac", "refit": "each"}),
        (generate_slab(60) * 1e150, {"refit": "best"}),
        (generate_slab(60), {"model": "sphere", "score": "msac"}),
        (generate_slab(60), {"model": "linear", "score": "r2"}),
        (generate_slab(60), {"min_inliers": "99%", "residual_threshold": 0.01}),
    ],
)
def test_degenerate_and_extreme_clouds_are_drawn(points, options):
    animation = rv.animate(rv.fit(points, max_trials=5, **options))
    assert not find_text_faults(animation)
    for frame in animation.sequence.frames[::15]:
        scene = split_at_inset(animation, frame)[0]
        assert sum(map(len, locate_points(scene))) >= len(points)


@pytest.mark.parametrize(
    ("lang", "size"), [("en", (800, 500)), ("ja", (360, 360)), ("zh", (360, 640))]
)
def test_texts_fit(lang, size):
    run = rv.fit("room", points=2500)
    assert not find_text_faults(rv.animate(run, lang=lang, size=size))


def test_each_instance_has_its_own_color():
    run = rv.fit("room", points=2500)
    animation = rv.animate(run)
    scene = split_at_inset(animation, animation.beats[-1])[0]
    theme = build_theme(animation.render_options)
    sprites = (each for each in scene if isinstance(each, PointSprites))
    colors = [each.colors[index].resolve(theme) for each in sprites for index in each.color_indices]
    counts = [colors.count(theme[f"instance{index}"]) for index in range(3)]
    assert counts == [instance.n_inliers for instance in run.instances]


def test_short_duration_repeats_trials_and_ends_with_the_lift(floor_run):
    animation = rv.animate(floor_run, duration=8)
    panels = [keyframe.step.panels[0] for keyframe in animation.beats]
    assert sum(animation.durations) == 8000
    assert len({keyframe.step.trial_index for keyframe in animation.beats} - {None}) > 3
    assert panels[-1].find_layers(Lift)
    assert not any(panel.find_layers(Ruler) for panel in panels)


def test_layers_of_other_storyboards_are_drawn_and_unknown_ones_are_refused():
    run = rv.fit(generate_slab(60), residual_threshold=0.05)
    view, points = create_view(run), run.data.points
    baseline_count = len(list(view.draw_layers([])))
    for layer in (
        Points(points[:3], "error"),
        Polyline(points[:3], "error"),
        Curve(run.model, "error"),
        Curves((run.model,)),
        Residuals(run.model),
    ):
        assert len(list(view.draw_layers([layer]))) > baseline_count
    annotation = Annotation(points[:3], label=Label(Message("heading.opening")))
    assert view.get_anchors(annotation) == pytest.approx(view.project(points[:3]))
    with pytest.raises(TypeError, match="cannot draw Layer"):
        list(view.draw_layers([Layer()]))


def test_floor_states_its_unit_and_its_trial_count(floor):
    run = rv.fit("floor")
    text = " ".join(each.text for beat in floor.beats for each in get_texts(floor, beat))
    assert f"±{run.residual_threshold} m" in text
    assert f"{len(run.trials)} trials cut the risk" in text


def test_count_is_exact_outside_the_cloud_storyboard():
    message = build_run_messages(rv.fit(generate_slab()))("label.votes", inliers=7, percent="2%")
    assert MessageFormatter().format_plain(message) == "7 votes"
