import re
from itertools import pairwise

import numpy as np
import pytest
from support import get_texts

import ransac_viz as rv
from ransac_viz.layout.primitives import Markers
from ransac_viz.scene.model_layers import Band, Curve


@pytest.mark.parametrize("options", [{}, {"speed": 3}, {"speed": 0.3}, {"duration": 6}])
def test_motion_takes_no_time_of_its_own(options):
    sequence = rv.animate(rv.fit(), **options).sequence
    indices = [frame.keyframe_index for frame in sequence.frames]
    assert np.bincount(indices, sequence.frame_durations).tolist() == sequence.durations
    assert len(sequence.keyframes) < len(indices) <= 300
    assert all(ms >= 20 and ms % 10 == 0 for ms in sequence.frame_durations)


def test_no_motion_gives_one_frame_for_each_keyframe():
    sequence = rv.animate(rv.fit(), no_motion=True).sequence
    assert len(sequence.frames) == len(sequence.keyframes)


@pytest.mark.parametrize("data", ["line", "circle"])
def test_label_counts_the_highlighted_points_in_every_frame(data):
    animation, checked_count = rv.animate(rv.fit(data)), 0
    for frame in animation.sequence.frames:
        labels = [
            re.fullmatch(r"(\d+) votes?", text.text)
            for text in get_texts(animation, frame)
            if text.role == "paper"
        ]
        markers = animation.sequence.compose(frame).panels[0].foreground
        lit = [
            m for m in markers if isinstance(m, Markers) and m.role == "inlier" and m.opacity == 1
        ]
        for label in filter(None, labels):
            assert int(label[1]) == sum(len(each.xy) for each in lit)
            checked_count += frame.progress is not None
    assert checked_count > 40


def test_score_that_is_no_count_appears_once_the_band_is_open():
    sequence = rv.animate(rv.fit(score="msac")).sequence
    bands = [
        b for frame in sequence.frames for b in frame.interpolate_step().panels[0].find_layers(Band)
    ]
    opening = [band for band in bands if np.isnan(band.consensus.score)]
    assert opening
    assert not any(band.label for band in opening)


def test_only_a_refit_moves_a_curve():
    run = rv.fit()
    known = {id(trial.model) for trial in run.trials} | {id(run.least_squares.model)}
    moved = {
        frame.keyframe.name
        for frame in rv.animate(run).sequence.frames
        for curve in frame.interpolate_step().panels[0].find_layers(Curve)
        if frame.progress and id(curve.model) not in known
    }
    assert moved == {"refit", "result"}


def test_label_of_the_best_line_does_not_jump(default_animation):
    frames = [
        f for f in default_animation.sequence.frames if f.keyframe.name in ("compare", "search")
    ]
    labels = [
        t for f in frames for t in get_texts(default_animation, f) if t.text.startswith("best:")
    ]
    assert len(labels) > 50
    assert all(first == second for first, second in pairwise(labels) if first.text == second.text)


def test_votes_move_from_the_plot_into_their_bar(default_animation):
    sequence = default_animation.sequence
    drawings = [
        sequence.compose(frame) for frame in sequence.frames if frame.keyframe.name == "count"
    ]
    votes = [m.xy for each in drawings for m in each.panels[1].foreground if isinstance(m, Markers)]
    x = [xy[:, 0].mean() for xy in votes if len(xy)]
    assert x[0] < drawings[0].panels[0].transform.box.right < x[-1]
