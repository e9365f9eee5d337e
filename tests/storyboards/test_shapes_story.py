"""The animations of a cylinder, a 3-D line and an orientation constraint."""

import numpy as np
import pytest
from matplotlib.path import Path
from support import find_text_faults, get_captions, get_texts

import ransac_viz as rv
from ransac_viz.layout.primitives import Box, Markers, Shape
from ransac_viz.layout.views.cloud.view import CloudView
from ransac_viz.scene.cloud_layers import Arrows, Lift
from ransac_viz.scene.contexts import build_plot_context
from ransac_viz.scene.localization import MessageFormatter
from ransac_viz.scene.model_layers import Curve


@pytest.fixture(scope="module")
def pipe_run():
    return rv.fit("pipe")


def find_keyframes(animation, name):
    return [keyframe for keyframe in animation.beats if keyframe.name == name]


def create_view(run):
    return CloudView(build_plot_context(run), Box(0, 0, 620, 430), MessageFormatter())


def test_arrows_are_normals_of_the_first_cylinder(pipe_run):
    animation, trial = rv.animate(pipe_run), pipe_run.trials[0]
    (arrows,) = find_keyframes(animation, "fit")[0].step.panels[0].find_layers(Arrows)
    assert np.array_equal(arrows.origins, trial.sample)
    assert arrows.directions @ trial.model.direction == pytest.approx([0, 0], abs=1e-9)
    assert (trial.model.residuals(arrows.origins + 0.1 * arrows.directions) > 0.08).all()
    texts = get_texts(animation, find_keyframes(animation, "sample")[0])
    assert "straight out of the surface" in " ".join(text.text for text in texts)
    assert not find_text_faults(animation)


def test_inset_shows_the_cylinder_as_a_circle_among_its_voters(pipe_run):
    animation = rv.animate(pipe_run)
    keyframe = find_keyframes(animation, "count")[0]
    assert "seen end-on" in [text.text for text in get_texts(animation, keyframe)]
    primitives = animation.sequence.compose(keyframe).panels[0].foreground
    circle = [p for p in primitives if isinstance(p, Shape) and p.width == 2.4][-1].vertices
    voters = [p for p in primitives if isinstance(p, Markers) and p.role == "inlier"][-1].xy
    center = (np.nanmin(circle, axis=0) + np.nanmax(circle, axis=0)) / 2
    radius = np.nanmean(np.hypot(*(circle - center).T))
    assert np.nanstd(np.hypot(*(circle - center).T)) < 0.2
    tolerance = pipe_run.residual_threshold / pipe_run.trials[0].model.radius
    assert np.hypot(*(voters - center).T) == pytest.approx(radius, rel=1.05 * tolerance)


def test_drawn_cylinder_encloses_its_sample_and_nearly_all_its_voters(pipe_run):
    view = create_view(pipe_run)
    for trial in (trial for trial in pipe_run.trials if trial.model.radius < 2):
        face = next(p for p in view.draw_layers([Curve(trial.model, "trial")]) if not p.width)
        path = Path(face.vertices[:-1])
        assert path.contains_points(view.project(trial.sample), radius=2).all() or (
            path.contains_points(view.project(trial.sample), radius=-2).all()
        )
        feet = trial.model.nearest_points(trial.consensus.inliers)
        assert path.contains_points(view.project(feet)).mean() > 0.85


@pytest.mark.parametrize("lang", ["en", "ja", "zh"])
def test_tilted_sample_is_shown_with_its_angle(lang):
    rng = np.random.default_rng(0)
    floor = rng.normal(rng.uniform(-1, 1, (60, 3)) * (1, 1, 0), 0.005)
    points = np.vstack([[(0, 0, 0), (1, 0, 0), (0, 1, np.tan(np.radians(37)))], floor])
    subsets = [[0, 1, 2], [3, 4, 5]]
    run = rv.fit(points, normal=(0, 0, 1), residual_threshold=0.02, subsets=subsets)
    animation = rv.animate(run, lang=lang, size="360x360")
    _, skipped, _ = find_keyframes(animation, "fit")
    assert "10°" in skipped.caption
    assert "37°" in [text.text for text in get_texts(animation, skipped)]
    assert not find_text_faults(animation)


@pytest.mark.parametrize(("floor_axis", "is_level"), [(2, True), (1, False)])
def test_a_plane_is_called_level_only_if_its_normal_is_drawn_upright(floor_axis, is_level):
    points = np.random.default_rng(0).uniform(0, 1, (600, 3))
    points[:400, floor_axis] = 0
    run = rv.fit(points, normal=(0, 0, 1), residual_threshold=0.01, max_trials=20)
    assert ("level" in get_captions(rv.animate(run))[0]) == is_level


def test_skipped_trial_keeps_its_order_among_the_clips():
    run = rv.fit("cable", normal=(0.9, -0.1, 0.43), max_angle=40, seed=1)
    assert run.trials[0].candidate
    assert any(trial.skip_reason for trial in run.trials)
    animation = rv.animate(run)
    assert "This one tilts more than 40°, so skip it." in get_captions(animation)
    indices = [k.step.trial_index for k in animation.beats if k.step.trial_index is not None]
    assert indices == sorted(indices)


def test_lifted_table_stays_under_the_cup():
    rng = np.random.default_rng(0)
    table = rng.uniform(-0.3, 0.3, (500, 3)) * (1, 1, 0.003)
    cup = rng.uniform((-0.04, -0.04, 0.01), (0.04, 0.04, 0.1), (60, 3))
    wall = rng.uniform(
        (-1, 1.2, -0.5), (1, 1.2, 0.5), (300, 3)
    )  # on both sides of the table's plane
    run = rv.fit(np.vstack([table, cup, wall]), residual_threshold=0.003)
    view = create_view(run).bind([Lift(run.result)])
    face = next(p for p in view.draw_layers([Curve(run.model, "best")]) if not p.width).vertices
    (cup_x, cup_y), (table_x, table_y) = view.project(cup).mean(axis=0), np.nanmean(face, axis=0)
    assert table_y > cup_y
    assert abs(table_x - cup_x) < 0.25 * np.ptp(face[:-1, 0])
