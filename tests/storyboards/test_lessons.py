"""What holds for every lesson, and the claims of the first five."""

import math
import re
from functools import cache
from itertools import groupby

import numpy as np
import pytest
from support import count_words, find_text_faults, generate_noisy_line, get_captions, get_texts

import ransac_viz as rv
from ransac_viz.options.ransac import RansacOptions
from ransac_viz.options.render import LANGUAGES, RenderOptions
from ransac_viz.scene.layers import Points, Polygons, Polyline
from ransac_viz.scene.localization import compute_reading_ms, load_catalog, strip_markup
from ransac_viz.scene.model_layers import Band, Curve, Curves, Sample, SampleGrid
from ransac_viz.storyboards.lessons import LESSONS, build_lesson_scene, confidence

SEEDS = (0, 1, 2**63 - 1)
INDICES = np.arange(30.0)
USER_DATA = {
    "large": generate_noisy_line(3, n=3000),
    "tiny units": np.multiply(generate_noisy_line(3), [[1e-9], [1e-12]]),
    "exact": (INDICES, 3 * INDICES + 1),
    "mostly one value": (INDICES, np.where(INDICES % 5, 4, INDICES * 7 % 11 + 9)),
    "one extreme value": (INDICES, np.where(INDICES == 4, 1e300, INDICES + np.sin(INDICES))),
    "dates": (np.arange(20_454, 20_484).astype("datetime64[D]"), INDICES + np.sin(INDICES)),
}


@cache
def get_scene(name, seed):
    return build_lesson_scene(name, None, RansacOptions(seed=seed))


def get_lesson(name, seed=0, **options):
    return rv.Animation(lambda max_points: get_scene(name, seed), RenderOptions(**options))


def find_keyframe(lesson, key):
    return [keyframe for keyframe in lesson.beats if keyframe.message.key == key][-1]


def find_layers(lesson, key, layer_type):
    return find_keyframe(lesson, key).step.panels[0].find_layers(layer_type)


def parse_numbers(text):
    return [float(number) for number in re.findall(r"\d+(?:\.\d+)?", strip_markup(text))]


def parse_titles(lesson):
    panels = lesson.beats[-1].step.panels
    return [parse_numbers(lesson.sequence.formatter(panel.title.message)) for panel in panels]


def parse_labels(lesson, layers):
    return [parse_numbers(lesson.sequence.formatter(layer.label.message)) for layer in layers]


def is_on_trend(points):
    """The true line of the built-in data is y = x + 2, and the threshold is 1."""
    return np.abs(points[..., 1] - points[..., 0] - 2) <= 1


@pytest.mark.parametrize("name", LESSONS)
def test_lesson_opens_on_its_question_and_ends_on_a_still(name):
    lesson = rv.lesson(name)
    first, last, formatter = lesson.beats[0], lesson.beats[-1], lesson.sequence.formatter
    assert first.caption == formatter(lesson.sequence.scene.title)
    assert strip_markup(first.caption).endswith("?")
    assert last.is_key
    panel_counts = [len(keyframe.step.panels) for keyframe in lesson.beats]
    if name == "threshold":  # tight, right and loose
        assert panel_counts.pop() == 3
    assert max(panel_counts) <= 2  # for a phone
    assert last.duration_ms >= 4000
    assert [note.key for note in first.clip.notes + last.clip.notes] == ["about", "discuss", "hint"]


@pytest.mark.parametrize("name", LESSONS)
def test_lesson_is_short_and_has_few_words(name):
    lesson = get_lesson(name)
    assert sum(lesson.durations) <= 30_000
    assert len(lesson.beats) < len(lesson.sequence.frames) <= 300
    assert max(count_words(lesson, keyframe) for keyframe in lesson.beats) <= 30
    assert min(text.size for each in lesson.beats for text in get_texts(lesson, each)) >= 20


@pytest.mark.parametrize("lang", LANGUAGES)
@pytest.mark.parametrize("name", LESSONS)
def test_durations_and_loops_leave_time_to_read(name, lang):
    clip_names = get_lesson(name).clip_names
    shortened = {seconds: get_lesson(name, lang=lang, duration=seconds) for seconds in (6, 12)}
    loops = [get_lesson(name, lang=lang, clips=clip_name) for clip_name in clip_names]
    for seconds, lesson in shortened.items():
        assert sum(lesson.durations) == 1000 * seconds
        assert (lesson.beats[0].name, lesson.beats[-1].name) == ("question", "answer")
    assert all(3000 <= sum(loop.durations) <= 6000 for loop in loops)
    assert all(len(loop.sequence.frames) > 1 for loop in loops)
    for animation in (*shortened.values(), *loops):
        for caption, group in groupby(animation.beats, lambda keyframe: keyframe.caption):
            assert sum(keyframe.duration_ms for keyframe in group) >= compute_reading_ms(caption)


@pytest.mark.parametrize("lang", LANGUAGES)
@pytest.mark.parametrize("name", LESSONS)
def test_text_fits_every_aspect_ratio(name, lang):
    lesson = get_lesson(name, lang=lang)
    regions = lesson.sequence.composer.regions
    assert regions.caption.height < 2 * regions.caption_size  # one line
    assert not find_text_faults(lesson)
    for size in ("360x360", "360x640"):
        assert not find_text_faults(get_lesson(name, lang=lang, size=size)), size


@pytest.mark.parametrize("name", ["why", "consensus"])
def test_vote_label_counts_the_points_in_the_band_in_every_frame(name):
    lesson = get_lesson(name)
    panels = (frame.interpolate_step().panels[0] for frame in lesson.sequence.frames)
    bands = [band for panel in panels for band in panel.find_layers(Band) if band.label]
    assert len(bands) > 10
    for band in bands:
        (x, y), line = get_scene_points(lesson).T, band.consensus.model
        expected = np.sum(np.abs(y - line.slope * x - line.intercept) <= band.consensus.threshold)
        assert parse_numbers(lesson.sequence.formatter(band.label.message)) == [expected]


def get_scene_points(lesson):
    """Return the points of the last plot, including those that are a layer."""
    panel = lesson.beats[-1].step.panels[0]
    return np.vstack([panel.context.points, *(each.vertices for each in panel.find_layers(Points))])


def test_why_shows_the_lines_that_numpy_fits():
    lesson = get_lesson("why")
    panels = [each.step.panels[0] for each in lesson.beats if each.message.key in ("tilt", "more")]
    assert len(panels) > 5
    for panel in panels:
        (outliers,), (curve,) = panel.find_layers(Points), panel.find_layers(Curve)
        expected = np.polyfit(*np.vstack([panel.context.points, outliers.vertices]).T, 1)
        assert [curve.model.slope, curve.model.intercept] == pytest.approx(expected)


def test_why_draws_squares_whose_total_area_shrinks_as_the_line_tilts():
    lesson, areas = get_lesson("why"), []
    for name in ("outlier", "tilt"):
        (squares,) = find_layers(lesson, name, Polygons)
        widths, heights = np.ptp(squares.vertices, axis=1).T
        assert widths == pytest.approx(heights)
        areas.append(widths @ heights)
    assert areas[1] < 0.9 * areas[0]


@pytest.mark.parametrize("seed", SEEDS)
def test_why_ends_with_only_least_squares_off_the_trend(seed):
    lesson = get_lesson("why", seed)
    expected_slope, _ = np.polyfit(*lesson.beats[0].step.panels[0].context.points.T, 1)
    slopes = {curve.role: curve.model.slope for curve in find_layers(lesson, "answer", Curve)}
    assert slopes["best"] == pytest.approx(expected_slope)
    assert slopes["least_squares"] < expected_slope / 2


@pytest.mark.parametrize("seed", SEEDS)
def test_consensus_reports_the_median_votes_of_the_lines_that_it_draws(seed):
    lesson = get_lesson("consensus", seed)
    (x, y), medians = get_scene_points(lesson).T, []
    for curves in find_layers(lesson, "answer", Curves):
        votes = sorted(np.sum(np.abs(y - line.predict(x)) <= 1) for line in curves.models)
        medians.append([votes[len(votes) // 2]])
    assert parse_labels(lesson, find_layers(lesson, "answer", Curve)) == medians
    assert medians[1][0] > 2 * medians[0][0]
    assert not is_on_trend(find_layers(lesson, "few_votes", Sample)[0].points).all()
    assert is_on_trend(find_layers(lesson, "many_votes", Sample)[0].points).all()


@pytest.mark.parametrize("seed", SEEDS)
def test_threshold_stops_at_tight_right_and_loose(seed):
    lesson = get_lesson("threshold", seed)
    panels = [find_keyframe(lesson, name).step.panels[0] for name in ("tight", "auto", "loose")]
    tight, right, loose = (panel.find_layers(Band)[0].consensus for panel in panels)
    expected = is_on_trend(right.points)
    assert np.array_equal(right.inlier_mask, expected)
    assert np.sum(expected & ~tight.inlier_mask) > expected.sum() / 3
    assert np.sum(~expected & loose.inlier_mask) > 5
    assert abs(loose.model.predict(10) - 12) > 1 > 3 * abs(right.model.predict(10) - 12)
    assert [len(panel.find_layers(Points)) for panel in panels] == [1, 0, 1]
    closing = [panel.find_layers(Band)[0].consensus for panel in lesson.beats[-1].step.panels]
    assert closing == [tight, right, loose]


@pytest.mark.parametrize("threshold", [0.0123456, 3, 40])
def test_threshold_stops_at_the_given_threshold(threshold):
    x, y = generate_noisy_line(1, outliers=0.1)
    lesson = rv.lesson("threshold", x, y=y * threshold / 2, residual_threshold=threshold)
    (band,) = find_layers(lesson, "given_own", Band)
    assert band.consensus.threshold == threshold
    expected = [threshold, band.consensus.inlier_mask.sum()]
    assert parse_numbers(find_keyframe(lesson, "given_own").caption) == expected
    titles = [panel.title.message for panel in lesson.beats[-1].step.panels]
    assert [threshold] in [parse_numbers(lesson.sequence.formatter(title)) for title in titles]
    assert sum(lesson.durations) <= 30_000


@pytest.mark.parametrize(
    ("data", "is_stable"), [("stars", False), (np.transpose(USER_DATA["exact"]), True)]
)
def test_threshold_says_whether_the_line_depends_on_the_band(data, is_stable):
    lesson = rv.lesson("threshold", data)
    slopes = [panel.find_layers(Curve)[0].model.slope for panel in lesson.beats[-1].step.panels]
    assert (np.ptp(slopes) < 0.1) == is_stable
    assert ("hardly moves" in get_captions(lesson)[-1]) == is_stable


def test_trials_gives_one_answer_by_the_exact_and_the_textbook_formula():
    lesson = get_lesson("trials")
    is_inlier = is_on_trend(lesson.beats[0].step.panels[0].context.points)
    exact = math.comb(is_inlier.sum(), 2) / math.comb(len(is_inlier), 2)
    (expected,) = {math.ceil(math.log(0.01, 1 - p)) for p in (exact, is_inlier.mean() ** 2)}
    assert parse_numbers(lesson.beats[-1].caption) == [50, expected, 99]
    heights = find_layers(lesson, "answer", Polygons)[0].vertices[..., 1].max(axis=1)
    assert heights == pytest.approx(1 - (1 - exact) ** np.arange(1, expected + 1))
    misses = find_layers(lesson, "two", Polygons)[1].vertices[..., 1]
    assert np.ptp(misses, axis=1) == pytest.approx([0.75, 0.75**2], abs=0.01)
    (grid,) = find_layers(lesson, "pairs", SampleGrid)
    assert np.array_equal(grid.is_inlier, is_on_trend(grid.samples))
    assert grid.is_inlier.all(axis=1).mean() == 1 / 4


def test_trials_paragraph_has_the_textbook_counts():
    expected = [math.ceil(math.log(0.01, 1 - ratio**2)) for ratio in (0.9, 0.5, 0.1)]
    assert parse_numbers(load_catalog("en")["lesson.trials.about"])[-6::2] == expected


@pytest.mark.parametrize("seed", SEEDS)
def test_confidence_tallies_agree_with_their_grids_and_with_theory(seed):
    lesson = get_lesson("confidence", seed)
    miss_count, error_count = (100 - count for count, _ in parse_titles(lesson))
    for panel, count in zip(lesson.beats[-1].step.panels, (miss_count, error_count), strict=True):
        assert len(panel.find_layers(Polygons)[-1].vertices) == 100 - count
        assert len(panel.find_layers(Polyline)[0].vertices) == 2 * count
    assert parse_numbers(find_keyframe(lesson, "tally").caption) == [99, 100, 100 - miss_count]
    assert error_count > miss_count <= (1 if seed == 0 else 4)


@pytest.mark.parametrize("seed", SEEDS)
def test_confidence_shows_a_tilted_good_pair_that_a_wrong_line_outvotes(seed):
    lesson = get_lesson("confidence", seed)
    good, winner = find_layers(lesson, "winners", Sample)
    points = find_keyframe(lesson, "winners").step.panels[0].context.points
    (x, y), is_inlier, vote_counts = points.T, is_on_trend(points), []
    assert is_on_trend(good.points).all()
    for sample in (winner, good):
        predicted = np.polyval(np.polyfit(*sample.points.T, 1), x)
        assert np.abs(predicted - (x + 2))[is_inlier].max() > 1
        vote_counts.append(np.sum(np.abs(predicted - y) <= 1))
    assert parse_numbers(find_keyframe(lesson, "winners").caption) == vote_counts
    assert vote_counts[0] > vote_counts[1]


def test_confidence_advice_to_add_trials_gives_more_accurate_lines():
    experiment = confidence.build_experiment(0)
    trial_count, x = experiment.compute_trial_count(), experiment.reference.inliers[:, 0]
    runs = experiment.repeat_runs(100, no_early_stop=True, max_trials=2 * trial_count)
    accurate_count = sum(np.abs(run.model.predict(x) - (x + 2)).max() <= 1 for run in runs)
    assert accurate_count > parse_titles(get_lesson("confidence"))[1][0]


def test_confidence_shows_no_failure_on_exact_data():
    x, y = USER_DATA["exact"]
    lesson = rv.lesson("confidence", x, y=y)
    assert not {"bad_pairs", "winners"} & {keyframe.message.key for keyframe in lesson.beats}
    assert "every run" in get_captions(lesson)[-1]


@pytest.mark.parametrize("name", [name for name in LESSONS if LESSONS[name].accepts_data])
@pytest.mark.parametrize("kind", USER_DATA)
def test_user_data_gets_no_claim_about_a_true_line(name, kind):
    x, y = USER_DATA[kind]
    lesson = rv.lesson(name, x, y=y)
    assert not re.search(r"[Tt]oo (tight|loose)|true line|nan|∞", " ".join(get_captions(lesson)))
    assert sum(lesson.durations) <= 30_000
    assert not find_text_faults(lesson)
    texts = [text.text for text in get_texts(lesson, lesson.beats[0])]
    assert any("600 of 3,000 points" in text for text in texts) == (kind == "large")


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        (["nope"], {}, "The lessons are why, consensus"),
        (["why", "housing"], {}, "has its own data"),
        (["refit", "plane"], {}, "one x"),
        (["refit", "anscombe"], {}, "at least 12 points"),
        (["confidence", np.random.default_rng(0).uniform(size=(200, 2))], {}, "convincing line"),
        (["refit"], {"residual_threshold": 3}, "Add `data`"),
        (["refit"], {"model": "circle"}, "no option `model`"),
        (["refit"], {"seed": -1}, "`seed`"),
    ],
)
def test_invalid_arguments_are_rejected(arguments, options, message):
    with pytest.raises(rv.InputError, match=message):
        rv.lesson(*arguments, **options)
