"""Matches on blank frames, and several planes."""

import numpy as np
import pytest
from support import find_text_faults, get_captions, get_texts

import ransac_viz as rv
from ransac_viz.datasets import photo_pairs
from ransac_viz.export.record import serialize_run
from ransac_viz.layout.primitives import Markers
from ransac_viz.layout.views.image_pair.matches import RING_SIZE

RNG = np.random.default_rng(0)
A = RNG.uniform(-200, 200, (20, 2))
B = np.vstack([0.8 * A[:13] + 30, RNG.uniform(-130, 190, (7, 2))])


@pytest.fixture(scope="module")
def blank():
    return rv.match(matches=(A, B), model="similarity")


@pytest.fixture(scope="module")
def cube():
    return rv.match(instances=3)


def count_enclosed_dots(animation, keyframe):
    """Count the dots that have a ring around them, from the primitives alone."""
    drawing = animation.sequence.compose(keyframe)
    markers = [e for e in drawing if isinstance(e, Markers) and e.role in ("point", "inlier")]
    rings = np.vstack([each.xy for each in markers if each.size == RING_SIZE])
    dots = np.vstack([each.xy for each in markers if not each.width])
    return int((np.linalg.norm(dots[:, None] - rings, axis=2).min(axis=1) < 0.5).sum())


def test_blank_frames_show_what_right_and_wrong_samples_do(blank):
    animation, counts = rv.animate(blank, every_trial=True, clips="search,compare"), {}
    for keyframe in animation.beats:
        trial = blank.trials[keyframe.step.trial_index]
        if trial.model:
            counts[bool((trial.subset < 13).all())] = count_enclosed_dots(animation, keyframe)
    assert counts == {True: 13, False: 2}


@pytest.mark.parametrize(("scale", "expected"), [(1, "within 3 px"), (1 / 400, "within 0.003")])
def test_threshold_has_a_unit_only_if_the_matches_are_pixels(scale, expected):
    animation = rv.animate(rv.match(matches=(A * scale, B * scale), model="similarity"))
    texts = {text.text for each in animation.beats for text in get_texts(animation, each)}
    assert expected in texts
    assert not any("photo" in caption for caption in get_captions(animation))


def test_each_instance_is_one_face_of_the_cube(cube):
    from matplotlib.path import Path

    view, faces = photo_pairs.CUBE_VIEWS[0], set()
    outlines = [Path(photo_pairs.project_cube(face[0], *view)) for face in photo_pairs.CUBE_FACES]
    for instance in serialize_run(cube)["instances"]:
        points = cube.data.points[instance["inliers"], :2]
        fractions = [outline.contains_points(points).mean() for outline in outlines]
        assert max(fractions) > 0.8  # a match on an edge fits both of its faces
        faces.add(np.argmax(fractions))
    assert faces == {0, 1, 2}


def test_prosac_keeps_its_ranking_in_later_searches():
    run = rv.match(instances=3, sampler="prosac")
    second = run.later_runs[0]
    remaining = [index for index in run.data.ranking if not run.inlier_mask[index]]
    assert set(second.point_indices[second.trials[0].subset]) == set(remaining[:4])
    assert len(run.instances) == 3


def test_planes_appear_in_order_within_the_default_duration(cube):
    animation = rv.animate(cube)
    names = [
        [text.text for text in get_texts(animation, each) if text.text.startswith("plane ")]
        for each in animation.beats[-4:-1]
    ]
    assert names == [["plane 1"], ["plane 1", "plane 2"], ["plane 1", "plane 2", "plane 3"]]
    assert get_captions(animation)[-2] == "Search the rest: plane 3."
    assert sum(animation.durations) <= 30_000


def test_last_frame_marks_every_match_of_each_plane(cube):
    animation = rv.animate(cube)
    last = animation.beats[-1]
    drawing = [each for each in animation.sequence.compose(last) if isinstance(each, Markers)]
    counts = [len(each.xy) // 2 for each in drawing if each.role.startswith("instance")]
    assert counts == [instance.n_inliers for instance in cube.instances]
    texts = [text.text for text in get_texts(animation, last)]
    assert {f"{count} matches" for count in counts} <= set(texts)
    assert not any("shown" in text for text in texts)
    assert get_captions(animation)[-1] == "RANSAC found 3 planes, one at a time."


@pytest.mark.parametrize(
    ("lang", "size"), [("en", "360x360"), ("ja", "360x640"), ("zh", "800x500")]
)
def test_no_text_overlaps(blank, cube, lang, size):
    for run in (blank, cube):
        assert not find_text_faults(rv.animate(run, lang=lang, size=size))
