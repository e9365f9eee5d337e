import base64
import io
import re
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import av
import numpy as np
import pytest
from PIL import Image
from pypdf import PdfReader
from support import compute_difference, decode_animation, get_captions

import ransac_viz as rv
from ransac_viz.backends.frame_sequence import FrameSequence
from ransac_viz.export.gif import encode_gif
from ransac_viz.export.indexing import index_frames

SMALL = {"size": "480x300", "duration": 6}
POINTS_PER_MM = 72 / 25.4


@pytest.fixture(scope="module")
def run():
    return rv.fit("anscombe")


@pytest.fixture(scope="module")
def short_animation(run):
    return rv.animate(run, no_motion=True, **SMALL)


@pytest.mark.parametrize(
    ("format", "theme"), [("gif", "light"), ("gif", "dark"), ("webp", "dark"), ("apng", "light")]
)
def test_decoded_frames_match_rendered_frames(format, theme, tmp_path):
    animation = rv.animate(rv.fit(), theme=theme, **SMALL)
    frames, durations, loop = decode_animation(animation.save(tmp_path / f"a.{format}").path)
    assert (sum(durations), loop) == (sum(animation.durations), 0)
    # Identical neighbors are merged, so frames are matched by time.
    sequence = animation.sequence
    indices = np.cumsum(durations).searchsorted(np.cumsum(sequence.frame_durations))
    for index, frame in list(zip(indices, sequence.frames, strict=True))[::3]:
        expected = sequence.render(frame)
        difference = compute_difference(frames[index], expected)
        assert difference[0, 0] == 0
        # During a fade, three colors can blend into one that the palette lacks.
        is_at_rest = frame.duration_ms > 40
        assert difference.mean() < (0.8 if is_at_rest else 1.5)
        assert (difference > 40).mean() < (0.0005 if is_at_rest else 0.002)


@pytest.mark.parametrize("suffix", ["gif", "webp", "apng"])
def test_the_frame_count_is_that_of_the_file(tmp_path, suffix):
    saved = rv.animate(rv.fit(), clips="stop", size="480x300").save(tmp_path / f"stop.{suffix}")
    assert saved.n_frames == len(decode_animation(saved.path)[0])


def test_the_default_gif_needs_no_reduction(default_animation):
    encoded = default_animation.encode()
    assert len(encoded.content) <= 2_000_000
    assert not encoded.reductions
    with Image.open(io.BytesIO(encoded.content)) as gif:
        assert gif.size == (800, 500)
        assert gif.n_frames <= 300


@pytest.mark.parametrize("format", ["gif", "svg", "pdf"])
def test_the_same_run_gives_the_same_bytes(format, short_animation):
    repeated = rv.animate(rv.fit("anscombe"), no_motion=True, **SMALL)
    assert repeated.encode(format).content == short_animation.encode(format).content


@pytest.mark.parametrize("clip_count", [1, 2])
def test_identical_frames_become_one_frame(clip_count, default_animation):
    scene = default_animation.sequence.scene
    scene = replace(scene, clips=scene.clips[:1] * clip_count)
    sequence = FrameSequence(scene, default_animation.render_options)
    assert decode_animation(encode_gif(sequence, 6))[1] == [sum(sequence.durations)]


def test_a_run_of_one_trial_is_explained():
    x = np.arange(10) / 10
    run = rv.fit(x, 3 * x + 0.7)
    animation = rv.animate(run, size="480x300", no_motion=True)
    frames, durations, _ = decode_animation(animation.encode().content)
    assert (len(run.trials), run.n_inliers) == (1, 10)
    assert len(frames) >= 7
    assert sum(durations) > 10_000


def test_the_heaviest_run_fits_in_2_mb_without_motion():
    options = {"points": 50_000, "outliers": 0.7, "residual_threshold": 3, "max_trials": 300}
    run = rv.fit("quintic", no_early_stop=True, **options)
    assert len(rv.animate(run, size="1280x800", no_motion=True).encode().content) <= 2_000_000


def test_the_default_limit_reduces_a_gif_but_keeps_its_size(run, monkeypatch):
    monkeypatch.setattr("ransac_viz.export.budget.GIF_BYTES", 1000)
    encoded = rv.animate(run, size="640x400", duration=6, no_motion=True).encode()
    assert encoded.reductions
    assert encoded.sequence.options.pixels == (640, 400)


@pytest.mark.parametrize("speed", [0.5, 3, 10])
def test_speed_scales_the_durations(speed, default_animation):
    durations = rv.animate(rv.fit(), speed=speed).durations
    assert all(duration % 10 == 0 and duration >= 20 for duration in durations)
    assert sum(durations) == pytest.approx(sum(default_animation.durations) / speed, rel=0.03)


def test_colors_map_to_the_exactly_nearest():
    rng = np.random.default_rng(0)
    palette = rng.integers(0, 256, (200, 3), np.uint8)
    frames = rng.integers(0, 256, (3, 20, 30, 4), np.uint8)
    frames[1, :10] = frames[0, :10]
    for frame, indices in zip(frames, index_frames(frames, palette), strict=True):
        distances = ((frame[:, :, None, :3].astype(int) - palette) ** 2).sum(axis=-1)
        assert np.array_equal(indices, distances.argmin(axis=-1))


def test_mp4_has_a_constant_rate_regular_keyframes_and_the_reported_size(run, tmp_path):
    animation = rv.animate(run, size="481x301", duration=6)
    saved = animation.save(tmp_path / "a.mp4")
    content = saved.path.read_bytes()
    assert content.index(b"moov") < content.index(b"mdat")
    with av.open(io.BytesIO(content)) as video:
        stream = video.streams.video[0]
        assert stream.average_rate == stream.base_rate == stream.codec_context.framerate == 25
        assert saved.seconds == pytest.approx(video.duration / 1e6) == 6
        frames = list(video.decode(stream))
    assert (saved.size, saved.n_frames) == ((frames[0].width, frames[0].height), len(frames))
    assert saved.size == (482, 302)
    assert np.allclose(np.diff([frame.time for frame in frames]), 1 / 25)
    key_indices = [index for index, frame in enumerate(frames) if frame.key_frame]
    assert np.diff([*key_indices, len(frames)]).max() <= 50
    for end_ms, expected in zip(np.cumsum(animation.durations), animation.frames(), strict=True):
        decoded = frames[(end_ms - 21) // 40].to_ndarray(format="rgb24")
        assert compute_difference(decoded[:301, :481], expected).mean() < 4


def test_mp4_without_its_extra(default_animation, monkeypatch, tmp_path):
    monkeypatch.setattr("ransac_viz.common.extras.find_spec", lambda name: None)
    with pytest.raises(rv.InputError, match=r"pip install .*\[video\]"):
        default_animation.save(tmp_path / "a.mp4")


@pytest.mark.parametrize("size", ["800x500", "420x900"])
def test_the_storyboard_is_one_a4_page_of_the_key_steps(size, run):
    animation = rv.animate(run, size=size)
    (page,) = PdfReader(io.BytesIO(animation.encode("pdf").content)).pages
    sides = sorted([page.mediabox.width, page.mediabox.height])
    assert sides == pytest.approx([210 * POINTS_PER_MM, 297 * POINTS_PER_MM])
    text = "".join(page.extract_text().split())
    uncolored_words = ["RANSAC picks", "at random.", "through them."]
    positions = [text.index(words.replace(" ", "")) for words in uncolored_words]
    assert positions == sorted(positions)
    assert get_captions(animation)[0].replace(" ", "") not in text  # not a key step


def test_the_storyboard_as_png_and_svg(short_animation):
    with Image.open(io.BytesIO(short_animation.encode("png").content)) as sheet:
        column_count, row_count = sheet.width // 480, sheet.height // 300
    key_count = sum(keyframe.is_key for keyframe in short_animation.beats)
    assert 1 < key_count <= column_count * row_count < key_count + column_count
    assert ElementTree.fromstring(short_animation.encode("svg").content).tag.endswith("svg")


def test_housing_fits_in_150_kb(tmp_path):
    saved = rv.animate(rv.fit("housing"), max_size="150kB").save(tmp_path / "a.gif")
    assert saved.path.stat().st_size <= 150_000
    assert "fast frames" in " ".join(saved.reductions)
    assert len(decode_animation(saved.path)[0]) == saved.n_frames


def test_an_impossible_size_names_the_smallest_possible(run):
    with pytest.raises(rv.InputError, match="smaller than") as error:
        rv.animate(run, max_size=1000, no_motion=True, **SMALL).encode()
    minimum = re.search(r"(\d+)kB", str(error.value))
    smallest = rv.animate(run, max_size=minimum[0], no_motion=True, **SMALL).encode()
    assert len(smallest.content) <= 1000 * int(minimum[1])


def test_max_size_applies_to_mp4(run, short_animation):
    limit = int(0.9 * len(short_animation.encode("mp4").content))
    encoded = rv.animate(run, max_size=limit, no_motion=True, **SMALL).encode("mp4")
    assert len(encoded.content) <= limit


@pytest.mark.parametrize("failure", [OSError(28, "No space left on device"), KeyboardInterrupt()])
def test_a_failed_write_leaves_the_old_file(failure, short_animation, tmp_path, monkeypatch):
    def write_partially(path, content):
        with path.open("wb") as file:
            file.write(content[:100])
        raise failure

    (tmp_path / "a.gif").write_text("old")
    monkeypatch.setattr(Path, "write_bytes", write_partially)
    with pytest.raises((rv.InputError, KeyboardInterrupt)):
        short_animation.save(tmp_path / "a.gif")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("a.gif", "old")]


def test_a_rerun_removes_stale_frames_and_nothing_else(short_animation, tmp_path):
    paths = short_animation.save_frames(tmp_path)
    assert len(paths) == len(short_animation.beats)
    with Image.open(paths[4]) as image:
        assert np.array_equal(image, short_animation.frames()[4])

    (tmp_path / "frame-0999.png").write_text("user's file")
    paths[0].rename(tmp_path / "renamed.png")
    key_paths = short_animation.save_frames(tmp_path, frames_format="svg", key_frames=True)
    expected = {"frame-0999.png", "renamed.png", *(path.name for path in key_paths)}
    assert {path.name for path in tmp_path.iterdir()} == expected

    (tmp_path / "frame-0002.png").write_text("user's file")
    with pytest.raises(rv.InputError, match="not made by"):
        short_animation.save_frames(tmp_path)
    assert (tmp_path / "frame-0002.png").read_text() == "user's file"


def test_a_notebook_displays_the_animation(tmp_path, monkeypatch):
    import nbformat
    from nbclient import NotebookClient

    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    code = "import ransac_viz as rv\nrv.animate(rv.fit('anscombe'), no_motion=True)"
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code)])
    NotebookClient(notebook, kernel_name="python3").execute()
    html = notebook.cells[0].outputs[-1]["data"]["text/html"]
    assert len(decode_animation(base64.b64decode(re.search('base64,(.*?)"', html)[1]))[0]) > 7
