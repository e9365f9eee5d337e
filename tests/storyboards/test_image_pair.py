import math
import re
import statistics

import numpy as np
import pytest
from PIL import Image as PillowImage
from skimage import data
from support import count_words, decode_animation, find_text_faults, get_captions, get_texts

import ransac_viz as rv
from ransac_viz.backends.images import resample_image
from ransac_viz.layout.primitives import Box, Image, Markers, Shape
from ransac_viz.options.ransac import RansacOptions
from ransac_viz.scene.layers import Points, Polyline
from ransac_viz.scene.localization import MessageFormatter
from ransac_viz.scene.photo_layers import EpipolarLine, ExampleMatch
from ransac_viz.solving.solve import solve
from ransac_viz.storyboards.run.image_pair import describe_scene_geometry
from ransac_viz.storyboards.run.messages import build_run_messages

BLANK = np.zeros((300, 400), np.uint8)


@pytest.fixture(scope="module")
def planar():
    return rv.match()


@pytest.fixture(scope="module")
def stereo():
    return rv.match(model="fundamental")


def rerun(run, **options):
    return solve(run.data, RansacOptions(**options))


def find_primitives(animation, keyframe, kind, role=None):
    drawing = animation.sequence.compose(keyframe)
    return [each for each in drawing if isinstance(each, kind) and (not role or each.role == role)]


def find_final_outlines(animation):
    """The leader of a label has the same role, and no clip."""
    shapes = find_primitives(animation, animation.beats[-1], Shape, "best")
    return [shape for shape in shapes if shape.clip]


def find_keyframe(animation, text):
    captions = zip(animation.beats, get_captions(animation), strict=True)
    return next(keyframe for keyframe, caption in captions if text in caption)


def describe_scene(run):
    return MessageFormatter().format_plain(describe_scene_geometry(run, build_run_messages(run)))


def generate_shifted_matches(size=250, shift=20):
    generator = np.random.default_rng(0)
    in_a = generator.uniform(0, size, (50, 2))
    return in_a, np.vstack([in_a[:35] + shift, generator.uniform(0, size, (15, 2))])


@pytest.mark.parametrize("name", ["planar", "stereo"])
def test_default_run_has_a_wrong_match_first_and_wins_with_its_first_good_sample(name, request):
    run = request.getfixturevalue(name)
    animation = rv.animate(run)
    is_good = [run.inlier_mask[trial.subset].all() for trial in run.trials]
    assert 0 < is_good.index(True) == run.best_trial.index
    (wrong,) = find_keyframe(animation, "One wrong match").step.panels[0].find_layers(Points)
    first = run.trials[0]
    assert np.array_equal(wrong.vertices, first.sample[~run.inlier_mask[first.subset]])
    assert find_keyframe(animation, "A good sample").step.trial_index == run.best_trial.index
    assert sum(animation.durations) <= 30_000
    assert statistics.median(count_words(animation, each) for each in animation.beats) <= 22


@pytest.mark.parametrize(
    ("lang", "size"), [("en", "800x500"), ("en", "360x360"), ("ja", "360x640"), ("zh", "1280x720")]
)
def test_no_text_overlaps(planar, stereo, lang, size):
    for run in (planar, stereo, rerun(stereo, model="fundamental", sampler="prosac")):
        assert not find_text_faults(rv.animate(run, lang=lang, size=size))


@pytest.mark.parametrize(
    "options", [{}, {"score": "lmeds"}, {"score": "msac", "refit": "each"}, {"refit": "best"}]
)
def test_every_variant_speaks_of_matches_and_says_what_is_synthetic_or_omitted(planar, options):
    run = rerun(planar, **options)
    for animation in (rv.animate(run), rv.animate(run, duration=8)):
        texts = [" ".join(t.text for t in get_texts(animation, each)) for each in animation.beats]
        assert not re.search("point|band", " ".join(texts), re.IGNORECASE)
        for text in (texts[0], texts[-1]):
            assert "simulated" in text
            assert f"30 of {len(run.data.points)}" in text
        assert f"{run.n_inliers} inliers" in texts[-1]


def test_drawn_matches_have_the_inlier_fraction_of_all(planar):
    animation = rv.animate(planar)
    (ends,) = find_primitives(animation, animation.beats[-1], Markers, "inlier")
    assert len(ends.xy) == 2 * round(30 * planar.inlier_mask.mean())


def test_each_trial_warps_photo_a_by_its_own_matrix(planar):
    animation = rv.animate(planar, every_trial=True)
    keyframes = [each for each in animation.beats if each.name == "search"]
    trials = [planar.trials[each.step.trial_index] for each in keyframes]
    assert {trial.model is None for trial in trials} == {True, False}
    to_center = np.array([[1, 0, -0.5], [0, 1, -0.5], [0, 0, 1]])
    for keyframe, trial in zip(keyframes, trials, strict=True):
        _, b, *warped = find_primitives(animation, keyframe, Image)
        assert len(warped) == (trial.model is not None)
        for image in warped:
            actual = to_center @ np.linalg.inv(b.matrix) @ image.matrix @ np.linalg.inv(to_center)
            expected = trial.model.matrix
            assert actual / actual[2, 2] == pytest.approx(expected / expected[2, 2])


@pytest.mark.parametrize(
    ("caption", "role"), [("ends on its own line", "ink"), ("8 are right", "inlier")]
)
def test_epipolar_line_misses_the_example_at_first_and_is_level_through_it_at_last(
    stereo, caption, role
):
    animation = rv.animate(stereo)
    keyframe = find_keyframe(animation, caption)
    markers = find_primitives(animation, keyframe, Markers, role)
    (end_in_b,) = (each.xy[1] for each in markers if each.marker == "star")
    shapes = find_primitives(animation, keyframe, Shape, "trial")
    start, end = max(shapes, key=lambda shape: shape.width).vertices
    (dx, dy), (x, y) = end - start, end_in_b - start
    distance = abs(dx * y - dy * x) / np.hypot(dx, dy)
    assert np.hypot(dx, dy) > 200
    if role == "ink":
        assert distance > 50
    else:
        assert distance < 1
        assert abs(dy / dx) < 0.05


@pytest.mark.parametrize("seed", range(3))
def test_no_fast_trial_seems_to_hit_the_example_without_its_vote(seed):
    animation = rv.animate(rv.match(model="fundamental", seed=seed))
    beats = [beat for beat in animation.beats if beat.step.is_optional]
    assert len(beats) >= 2
    for (example,), (line,) in (
        map(beat.step.panels[0].find_layers, (ExampleMatch, EpipolarLine)) for beat in beats
    ):
        a, b = np.insert(example.match.reshape(2, 2), 2, 1, axis=1)
        coefficients = np.array(line.model.matrix) @ a
        distance = abs(coefficients @ b) / np.hypot(*coefficients[:2])
        assert example.role == "inlier" or distance > 30


def test_the_example_votes_only_once_its_line_is_drawn(stereo):
    progress_values = []
    for frame in rv.animate(stereo).sequence.frames:
        plot = frame.interpolate_step().panels[0]
        if any(each.role == "inlier" and each.label for each in plot.find_layers(ExampleMatch)):
            progress_values.append(plot.find_layers(EpipolarLine)[-1].progress)
    assert set(progress_values) == {1}


def test_each_drawn_voter_lies_on_a_short_part_of_its_level_line(stereo):
    animation = rv.animate(stereo)
    keyframe = find_keyframe(animation, "new best")
    parts = find_primitives(animation, keyframe, Shape, "best")[0].vertices
    starts, ends = parts[np.isfinite(parts[:, 0])].reshape(-1, 2, 2).swapaxes(0, 1)
    voters_in_b = find_primitives(animation, keyframe, Markers, "inlier")[0].xy[1::2]
    assert len(voters_in_b) >= 10
    assert (starts + ends) / 2 == pytest.approx(voters_in_b, abs=1)
    assert abs(ends - starts) == pytest.approx(np.tile((64, 0), (len(ends), 1)), abs=3)


def test_no_label_of_the_stereo_result_covers_a_photo(stereo):
    animation = rv.animate(stereo)
    last = animation.beats[-1]
    bottom = max(image.clip.bottom for image in find_primitives(animation, last, Image))
    labels = [text for text in get_texts(animation, last) if re.match(r"\d+ \w+liers", text.text)]
    assert [text.y - text.size > bottom for text in labels] == [True, True]


def test_diagram_projects_the_points_of_one_ray_onto_one_line(stereo):
    (panel,) = find_keyframe(rv.animate(stereo), "one line").step.panels
    in_b, _, scene_points = (layer.vertices for layer in panel.find_layers(Points))
    *_, rays, line = (layer.vertices for layer in panel.find_layers(Polyline))
    assert np.linalg.matrix_rank(scene_points - scene_points[0], tol=1e-9) == 1
    assert np.linalg.matrix_rank(np.vstack([line, in_b]) - line[0], tol=1e-9) == 1
    for ray, point in zip(rays, in_b, strict=True):
        assert np.linalg.matrix_rank(ray - point, tol=1e-9) == 1


def test_stereo_result_agrees_with_the_known_disparities(stereo):
    disparity = data.stereo_motorcycle()[2]
    y, x = (each[::50] for each in np.nonzero(np.isfinite(disparity)))
    truth = np.column_stack([x, y, x - disparity[y, x], y])
    assert np.median(stereo.model.residuals(truth)) < 0.2


def test_gif_is_small_keeps_its_motion_and_shows_true_photos(planar):
    animation = rv.animate(planar)
    encoded = animation.encode()
    frames, _, _ = decode_animation(encoded.content)
    assert len(encoded.content) <= 2_000_000
    assert not encoded.reductions
    assert 3 * len(animation.beats) < len(frames) <= 300
    expected = animation.sequence.render(animation.beats[-1])[..., :3]
    is_drawn = (expected != 255).any(axis=2)
    assert np.abs(frames[-1].astype(int) - expected)[is_drawn].mean() < 5


def test_a_model_that_does_not_suit_the_scene_is_reported(planar, stereo):
    deep, flat = rerun(stereo), rerun(planar, model="fundamental")
    assert "has depth" in get_captions(rv.animate(deep))[-1]
    assert "Too deep" in get_captions(rv.animate(deep, duration=8))[-1]
    assert re.search(f"keeps {deep.n_inliers} matches.*model=.fundamental", describe_scene(deep))
    assert "looks flat" in get_captions(rv.animate(flat))[-1]
    assert re.search("not determined.*model=.homography", describe_scene(flat))
    assert "needs a flat scene" in describe_scene(planar)
    assert "has depth" in describe_scene(stereo)


def test_other_data_has_no_scene_line():
    run = rv.fit()
    assert describe_scene_geometry(run, build_run_messages(run)) is None


def test_prosac_gives_its_pool_and_claims_no_confidence(planar):
    run = rerun(planar, sampler="prosac")
    text = " ".join(get_captions(rv.animate(run)))
    assert not re.search("%|random", text)
    vote_count, pool_size = map(int, re.search(r"(\d+) of the top (\d+)", text).groups())
    assert run.best_consensus.inlier_mask[run.data.ranking[:pool_size]].sum() == vote_count
    chance = math.comb(run.best_consensus.n_inliers, 4) / math.comb(len(run.data.points), 4)
    assert f"RANSAC would plan {math.ceil(math.log(0.01) / math.log(1 - chance))}." in text


class Shift:
    """A user's class with nothing to draw."""

    min_samples = 1

    def __init__(self, shift):
        self.shift = shift

    @classmethod
    def fit(cls, matches):
        return cls((matches[:, 2:] - matches[:, :2]).mean(axis=0))

    def residuals(self, matches):
        return np.hypot(*(matches[:, :2] + self.shift - matches[:, 2:]).T)


class OutlinedShift(Shift):
    def apply(self, xy):
        return xy + self.shift


class WarpedShift(OutlinedShift):
    @property
    def matrix(self):
        return -np.array([[1, 0, self.shift[0]], [0, 1, self.shift[1]], [0, 0, 1]])


@pytest.mark.parametrize(
    ("model", "outline_count", "image_count"),
    [(Shift, 0, 2), (OutlinedShift, 1, 2), (WarpedShift, 1, 3)],
)
def test_a_user_class_is_drawn_by_its_capabilities(model, outline_count, image_count):
    animation = rv.animate(rv.match(BLANK, BLANK, matches=generate_shifted_matches(), model=model))
    assert len(find_final_outlines(animation)) == outline_count
    assert len(find_primitives(animation, animation.beats[-1], Image)) == image_count
    assert ("align" in get_captions(animation)[-1]) == bool(outline_count)
    assert all(list(animation.sequence.compose(each)) for each in animation.sequence.frames[::5])


@pytest.mark.parametrize("shapes", [((600, 280), (600, 280)), ((280, 280), (300, 3000))])
@pytest.mark.parametrize("size", ["800x500", "360x640"])
def test_photos_and_the_aligned_outline_fit_the_frame_without_overlap(shapes, size):
    a, b = (np.zeros(shape, np.uint8) for shape in shapes)
    run = rv.match(a, b, matches=generate_shifted_matches(200, 70), model="translation")
    animation = rv.animate(run, size=size)
    image_a, image_b, warped = find_primitives(animation, animation.beats[-1], Image)
    (outline,) = find_final_outlines(animation)
    assert not image_a.clip.overlaps(image_b.clip)
    assert warped.clip.inset(-0.01).contains(outline.vertices).all()
    for image, (height, width) in zip((image_a, image_b), shapes, strict=True):
        assert image.clip.width / image.clip.height == pytest.approx(width / height)
    assert not find_text_faults(animation)


@pytest.mark.parametrize("model", ["homography", "fundamental"])
def test_unrelated_matches_get_no_alignment(model):
    matches = tuple(np.random.default_rng(0).uniform(0, 290, (2, 40, 2)))
    animation = rv.animate(rv.match(BLANK, BLANK, matches=matches, model=model, max_trials=100))
    assert get_captions(animation)[-1].startswith("No convincing match")
    assert not re.search("wrong|snaps", " ".join(get_captions(animation)))
    assert len(find_primitives(animation, animation.beats[-1], Image)) == 2
    assert not find_text_faults(animation)


def test_match_command_writes_photos_and_protects_its_input(cli, tmp_path):
    for name in ("a.png", "b.png"):
        PillowImage.fromarray(BLANK).save(tmp_path / name)
    np.savetxt(tmp_path / "m.txt", np.hstack(generate_shifted_matches()))
    arguments = ("match", "a.png", "b.png", "--matches", "m.txt", "-o")
    assert "needs a flat scene" in cli(*arguments, "m.svg").stdout
    assert "<image" in (tmp_path / "m.svg").read_text("utf-8")
    assert "is the input" in cli(*arguments, "b.png", status=2).stderr


def test_a_reduced_image_does_not_alias():
    stripes = np.tile(np.array([0, 255], np.uint8)[:, None], (210, 210, 3))
    image = Image(stripes, np.diag([1 / 7, 1 / 7, 1]), Box(0, 0, 100, 100))
    pixels, box = resample_image(image, 1)
    assert box == (0, 0, 60, 30)
    assert np.abs(pixels[1:-1, 1:-1, :3] - 127.5).max() < 20


def test_the_part_of_an_image_beyond_the_horizon_is_not_drawn():
    # Columns under 10 map to x > 50. The others have w < 0, and would map to x < 50.
    matrix = np.array([[1, 0, 50], [0, 1, 50], [0, 0, 1]]) @ [[1, 0, 0], [0, 1, 0], [-0.1, 0, 1]]
    image = Image(np.zeros((20, 20, 3), np.uint8), matrix, Box(0, 0, 100, 100))
    alpha = resample_image(image, 1)[0][..., 3]
    assert alpha[:, 50:].any()
    assert not alpha[:, :50].any()
