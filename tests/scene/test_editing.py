"""Selecting clips, replacing captions and concatenating animations."""

import io
from functools import cache
from itertools import groupby
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from learners import BUGGY, generate_data_set
from PIL import Image
from support import compute_difference, decode_animation, get_captions, get_texts

import ransac_viz as rv
from ransac_viz.scene.localization import compute_reading_ms
from ransac_viz.scene.model_layers import Band, Curve, Sample

RUN_CLIPS = [
    *("data", "least-squares", "sample", "fit", "count"),
    *("compare", "search", "stop", "refit", "result"),
]
SMALL = {"size": "400x300"}


@cache
def get_run(name):
    return rv.match() if name == "photos" else rv.fit(name)


def get_names(animation):
    return [name for name, _ in groupby(keyframe.name for keyframe in animation.beats)]


def get_strings(animation, keyframe):
    return [text.text for text in get_texts(animation, keyframe)]


def assert_loop(loop, name):
    assert get_names(loop) == [name]
    assert 3000 <= sum(loop.durations) <= 6000, name
    for caption, group in groupby(loop.beats, lambda keyframe: keyframe.caption):
        assert sum(keyframe.duration_ms for keyframe in group) >= compute_reading_ms(caption)
    frames = loop.sequence.file_frames
    assert (frames[0].keyframe, frames[0].progress) == (loop.beats[0], None)
    assert sum(frame.duration_ms for frame in frames) == sum(loop.durations)
    assert all(frame.duration_ms >= 20 and frame.duration_ms % 10 == 0 for frame in frames)
    assert len(frames) > 3 or name == "data", name  # a plot of bare points has no motion


@pytest.mark.parametrize("lang", ["en", "ja", "zh"])
@pytest.mark.parametrize("data", ["line", "coins", "floor", "photos"])
def test_every_clip_of_a_run_is_a_loop(data, lang):
    animation = rv.animate(get_run(data), lang=lang)
    assert animation.clip_names == RUN_CLIPS
    for name in RUN_CLIPS:
        assert_loop(animation.select_clips(name), name)


def test_every_clip_of_a_check_is_a_loop():
    x, y, threshold = generate_data_set(1)
    log = pd.read_csv(io.StringIO(BUGGY[0].generate_log(x, y, threshold, 1)))
    report = rv.check(x, log, y=y, residual_threshold=threshold)
    assert "evidence" in report.animate().clip_names
    for name in report.animate().clip_names:
        assert_loop(report.animate(clips=name), name)


def test_a_loop_starts_and_ends_on_its_own_picture_and_replays_its_motion():
    loop = rv.animate(get_run("line"), clips="fit", **SMALL)
    frames, durations, loop_count = decode_animation(loop.encode().content)
    assert (sum(durations), loop_count) == (sum(loop.durations), 0)
    assert np.array_equal(frames[0], frames[-1])
    assert compute_difference(frames[0], loop.frames()[0]).mean() < 1
    # Only the line is redrawn: its sample stays, and no layer of another clip appears.
    panels = [frame.interpolate_step().panels[0] for frame in loop.sequence.file_frames]
    assert all(panel.find_layers(Sample) and not panel.find_layers(Band) for panel in panels)
    assert {len(panel.find_layers(Curve)) for panel in panels} == {0, 1}


def test_clips_follow_the_given_order_with_no_false_omission(default_animation):
    selected = default_animation.select_clips("result", "compare", "data")
    assert get_names(selected) == selected.clip_names == ["result", "compare", "data"]
    assert not any(keyframe.skips_trials for keyframe in selected.beats)
    first, *_, last = selected.sequence.file_frames
    assert (first.keyframe, first.progress, last.keyframe.name) == (selected.beats[0], None, "data")
    assert rv.animate(get_run("line"), clips="Result, compare,data").durations == selected.durations
    assert default_animation.clip_names == RUN_CLIPS


def test_a_clip_that_the_duration_omits_is_shown_by_name():
    run, names = get_run("line"), ["stop", "refit", "compare"]
    assert not {*names} & {*get_names(rv.animate(run, duration=6))}
    assert get_names(rv.animate(run, duration=6, clips=names)) == names
    assert sum(rv.animate(run, duration=2.5, clips="fit").durations) == 2500


def test_a_wrong_name_lists_the_right_ones(cli, default_animation):
    stderr = cli("animate", "--clips", "sample,vote", status=2).stderr
    assert f"'vote' here. The clips are {', '.join(RUN_CLIPS)}." in " ".join(stderr.split())
    assert not Path("output").exists()
    with pytest.raises(rv.InputError, match=r"The clips are fit\."):
        default_animation.select_clips("fit").replace_caption("count", "Votes")
    for names in ((), ("",), (3,)):
        with pytest.raises(rv.InputError, match="one or more names"):
            default_animation.select_clips(*names)


def test_no_captions_enlarges_the_plot_and_keeps_the_timing(default_animation):
    bare = rv.animate(get_run("line"), no_captions=True)
    assert bare.durations == default_animation.durations
    assert get_strings(bare, bare.beats[0]) == []
    assert "23 votes" in " ".join(get_strings(bare, bare.beats[4]))
    heights = [each.sequence.composer.regions.body.height for each in (default_animation, bare)]
    assert heights[1] > heights[0] + 40


@pytest.mark.parametrize(("format", "play_once"), [("gif", None), ("webp", 1), ("apng", 1)])
def test_no_loop_plays_once_and_ends_on_the_last_picture(format, play_once):
    animation = rv.animate(get_run("line"), clips="fit", no_loop=True, **SMALL)
    content = animation.encode(format).content
    assert Image.open(io.BytesIO(content)).info.get("loop") == play_once
    frames, _, _ = decode_animation(content)
    first, last = (compute_difference(frames[i], animation.frames()[-1]).mean() for i in (0, -1))
    assert last < first


def test_a_replaced_caption_is_literal_readable_and_removes_no_step(default_animation):
    text = "{points} $x$ <b>bold</> and " + "many more words " * 5
    edited = default_animation.replace_caption("fit", f"<trial>Orange</> {text}")
    assert get_names(edited) == RUN_CLIPS
    assert len(edited.beats) == len(default_animation.beats)
    assert get_captions(edited)[3] == f"Orange {text.strip()}"
    assert edited.durations[3] >= 5000
    assert get_captions(default_animation)[3] != get_captions(edited)[3]
    assert get_captions(edited.select_clips("fit")) == [get_captions(edited)[3]]
    with pytest.raises(rv.InputError, match="to read"):
        rv.animate(get_run("line"), duration=6).replace_caption("fit", text)


def test_concatenation_keeps_each_parts_captions_title_and_timing():
    parts = [
        rv.animate(get_run("line"), duration=8, title="A plot", **SMALL),
        rv.animate(get_run("floor"), clips="fit", speed=3, no_captions=True, **SMALL),
        rv.animate(get_run("line"), clips="result", **SMALL).replace_caption("result", "Done"),
    ]
    joined = rv.concat_animations(parts)
    assert joined.durations == [ms for part in parts for ms in part.durations]
    assert get_captions(joined) == [text for part in parts for text in get_captions(part)]
    assert ["A plot" in get_strings(joined, joined.beats[i]) for i in (0, -1)] == [True, False]
    fits = joined.select_clips("fit")
    assert [keyframe.step.panels[0].context.view for keyframe in fits.beats] == ["graph", "cloud"]
    assert sum(decode_animation(fits.encode().content)[1]) == sum(fits.durations)


def test_concatenation_refuses_bad_parts_and_protects_every_input(default_animation, tmp_path):
    with pytest.raises(rv.InputError, match="differ in `theme`"):
        rv.concat_animations([default_animation, rv.animate(get_run("line"), theme="dark")])
    for parts in ([], [get_run("line")], default_animation):
        with pytest.raises(rv.InputError, match="list of one or more"):
            rv.concat_animations(parts)
    path = tmp_path / "points.csv"
    np.savetxt(path, get_run("line").data.points, delimiter=",")
    (tmp_path / "link.gif").hardlink_to(path)
    joined = rv.concat_animations([default_animation, rv.animate(rv.fit(path))])
    with pytest.raises(rv.InputError, match=r"input|read"):
        joined.save(tmp_path / "link.gif")
