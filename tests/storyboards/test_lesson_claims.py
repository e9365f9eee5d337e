"""The numbers and the closing claims of the last six lessons, against independent computations."""

import math
import re
import subprocess
import sys
from functools import cache
from importlib.resources import files
from itertools import batched

import numpy as np
import pytest
from support import generate_noisy_line, get_captions

import ransac_viz as rv
from ransac_viz.scene.layers import Annotation, Points, Polyline
from ransac_viz.scene.localization import load_catalog, strip_markup
from ransac_viz.scene.model_layers import Band, Curve, Curves, Sample

SEEDS = (0, 2**63 - 1)
INDICES = np.arange(30.0)
COSTS = {
    "squared": lambda distance: distance**2,
    "huber": lambda distance: np.where(distance <= 1, distance**2 / 2, distance - 0.5),
    "count": lambda distance: 1.0 * (distance > 1),
}


@cache
def get_lesson(name, seed=0):
    return rv.lesson(name, seed=seed)


def find_keyframes(lesson, key):
    keyframes = [keyframe for keyframe in lesson.beats if keyframe.message.key == key]
    assert keyframes, key
    return keyframes


def find_panels(lesson, key):
    return find_keyframes(lesson, key)[-1].step.panels


def parse_numbers(text):
    numbers = re.findall(r"\d+(?:[.,]\d+)*", strip_markup(text))
    return [float(number.replace(",", "")) for number in numbers]


def parse_label(lesson, label):
    return parse_numbers(lesson.sequence.formatter(label.message))


def measure_distances(line, points):
    return np.abs(points[:, 1] - line.slope * points[:, 0] - line.intercept)


def compute_trial_count(inlier_count, point_count, sample_size):
    probability = math.comb(inlier_count, sample_size) / math.comb(point_count, sample_size)
    return math.ceil(math.log(0.01, 1 - probability))


def test_sample_size_ends_on_the_exact_chances():
    lesson = get_lesson("sample-size")
    (grid,) = find_panels(lesson, "answer")
    labels = [parse_label(lesson, each.label) for each in grid.find_layers(Annotation)]
    expected = [(n, 100 * math.comb(50, n) / math.comb(100, n)) for n in (2, 10)]
    assert np.array(labels) == pytest.approx(np.array(expected), rel=0.02)  # two digits


@pytest.mark.parametrize("lang", ["en", "ja", "zh"])
def test_sample_size_notes_give_the_exact_trial_counts(lang):
    expected = {compute_trial_count(50, 100, sample_size) for sample_size in (2, 10)}
    assert expected < set(parse_numbers(load_catalog(lang)["lesson.sample_size.about"]))
    hint = load_catalog(lang)["lesson.sample_size.hint"]
    assert parse_numbers(hint)[-1] == compute_trial_count(50, 100, 4)


@pytest.mark.parametrize("seed", SEEDS)
def test_sample_size_counts_the_outliers_that_it_draws(seed):
    lesson = get_lesson("sample-size", seed)
    (grid,) = find_panels(lesson, "grid")
    blocks = batched((layer.vertices for layer in grid.find_layers(Points)), 2, strict=True)
    for (inliers, outliers), tally in zip(blocks, grid.find_layers(Annotation), strict=True):
        size, good_count, total = parse_label(lesson, tally.label)
        assert len(inliers) + len(outliers) == size * total
        assert good_count == total - len(set(outliers[:, 1]))
    for row, keyframe in enumerate(find_keyframes(lesson, "random")):
        (plot,) = keyframe.step.panels
        x, y = plot.find_layers(Sample)[0].points.T
        expected = np.sum(np.abs(y - x - 2) > 1)
        assert parse_label(lesson, plot.find_layers(Curve)[0].label) == [expected]
        assert np.sum(outliers[:, 1] == -row) == expected


@pytest.mark.parametrize("seed", SEEDS)
def test_scoring_labels_each_line_with_its_own_scores(seed):
    lesson = get_lesson("scoring", seed)
    (by_fit,), (by_votes,) = (find_panels(lesson, name) for name in ("rule_gap", "rule_count"))
    points, threshold = by_fit.context.points, by_fit.context.threshold
    scores, votes = [], []
    for curve in by_fit.find_layers(Curve):
        distances = measure_distances(curve.model, points)
        is_voter = distances <= threshold
        scores.append(distances[is_voter].mean())
        votes.append(is_voter.sum())
    for panel, expected in ((by_fit, scores), (by_votes, votes)):
        curves = panel.find_layers(Curve)
        labels = [parse_label(lesson, curve.label)[-1] for curve in curves]
        assert labels == pytest.approx(expected, abs=0.005)
    assert scores[0] < scores[1]
    assert [curve.role for curve in curves] == ["trial", "best"]
    assert votes[0] == 2 < 18 <= votes[1]
    assert lesson.beats[-1].message.key == "answer_votes"


@pytest.mark.parametrize("seed", SEEDS)
def test_refit_collapses_the_fan_onto_the_least_squares_line_of_the_inliers(seed):
    lesson = get_lesson("refit", seed)
    (plot,) = find_panels(lesson, "answer")
    (before,), (after,) = plot.find_layers(Curves), plot.find_layers(Polyline)
    assert parse_numbers(lesson.beats[-1].caption) == [len(before.models)] == [len(after.vertices)]
    points, threshold = plot.context.points, plot.context.threshold
    for line in before.models:
        assert np.sum(measure_distances(line, points) < 1e-9) == 2
    (band,) = find_panels(lesson, "once")[0].find_layers(Band)
    inliers = points[measure_distances(band.consensus.model, points) <= threshold]
    x, y = np.moveaxis(after.vertices, -1, 0)
    assert y == pytest.approx(np.polyval(np.polyfit(*inliers.T, 1), x))
    assert np.ptp([line.predict(x[0, 1]) for line in before.models]) > threshold


@pytest.mark.parametrize(
    ("name", "y", "expected"),
    [
        ("sample-size", 3 * INDICES + 1, "With no outliers"),
        ("sample-size", np.where(INDICES == 4, 70, 3 * INDICES + 1), "Outliers are rare"),
        ("scoring", 3 * INDICES + 1, "also has the most votes"),
        ("refit", 3 * INDICES + 1, "agree even without refitting"),
    ],
)
def test_answer_follows_the_data(name, y, expected):
    assert expected in get_captions(rv.lesson(name, INDICES, y=y))[-1]


def test_refit_claims_no_agreement_between_two_equal_lines():
    x, y = generate_noisy_line(0, outliers=0)
    lesson = rv.lesson(
        "refit", x, y=np.where(np.arange(len(x)) % 2, y, 40 - y), residual_threshold=1
    )
    (after,) = lesson.beats[-1].step.panels[0].find_layers(Polyline)
    assert np.ptp(after.vertices[:, 0, 1]) > 30
    assert "differ even after refitting" in get_captions(lesson)[-1]


@pytest.mark.parametrize("method", COSTS)
def test_loss_states_the_cost_of_the_outlier_at_every_step(method):
    lesson = get_lesson("loss")
    for keyframe in find_keyframes(lesson, f"end_{method}"):
        (plot,) = keyframe.step.panels
        (outlier,), (readout,) = plot.find_layers(Points), plot.find_layers(Annotation)
        (distance,) = measure_distances(plot.find_layers(Curve)[-1].model, outlier.vertices)
        gap, cost = parse_label(lesson, readout.label)
        assert gap == pytest.approx(distance, abs=0.05)
        assert cost == pytest.approx(float(COSTS[method](gap)))
    assert distance > 4


@pytest.mark.parametrize("seed", SEEDS)
def test_loss_ends_on_the_line_that_minimizes_each_cost(seed):
    optimize = pytest.importorskip("scipy.optimize")
    (plot,) = find_panels(get_lesson("loss", seed), "answer")
    inliers = plot.context.points
    x, y = np.vstack([inliers, plot.find_layers(Points)[0].vertices]).T
    huber = optimize.least_squares(lambda line: np.polyval(line, x) - y, [0, 0], loss="huber").x
    expected = np.array([np.polyfit(x, y, 1), huber, np.polyfit(*inliers.T, 1)])
    lines = [(curve.model.slope, curve.model.intercept) for curve in plot.find_layers(Curve)]
    assert np.array(lines) == pytest.approx(expected, abs=1e-3)
    assert np.all(np.diff(expected[:, 0]) > 0.05)


@cache
def load_matches():
    """Return the matches by rank, and whether each is within 1.5 pixels of the true geometry."""
    with (files("ransac_viz.datasets") / "samples" / "motorcycle.csv").open() as file:
        matches = np.loadtxt(file, delimiter=",", skiprows=1)
    return matches, np.abs(matches[:, 1] - matches[:, 3]) / math.sqrt(2) <= 1.5


def test_prosac_matches_are_correct_by_the_true_disparities():
    *_, disparities = pytest.importorskip("skimage.data").stereo_motorcycle()
    matches, is_correct = load_matches()
    xa, ya, xb, yb = matches.T
    disparity = disparities[ya.round().astype(int), xa.round().astype(int)]
    expected = np.hypot(xa - disparity - xb, ya - yb) < 3
    assert (expected == is_correct)[np.isfinite(disparity)].mean() > 0.9


@pytest.mark.parametrize("seed", SEEDS)
def test_prosac_draws_the_ranking_and_counts_the_wrong_matches_in_each_sample(seed):
    lesson, (_, is_correct) = get_lesson("prosac", seed), load_matches()
    layers = {each.key: each for each in find_panels(lesson, "ranked")[0].find_layers(Points)}
    assert np.array_equal(layers["correct"].vertices @ (8, -1), np.flatnonzero(is_correct))
    for name in ("blind", "top"):
        for keyframe in find_keyframes(lesson, name):
            (panel,) = keyframe.step.panels
            rings, *_, wrong = panel.find_layers(Points)
            expected = len({*map(tuple, rings.vertices)} & {*map(tuple, wrong.vertices)})
            _, *counts = parse_label(lesson, panel.find_layers(Annotation)[0].label)
            assert (len(rings.vertices), sum(counts)) == (8, expected)


def test_prosac_compares_one_trial_with_the_mean_of_blind_sampling():
    lesson, (_, is_correct) = get_lesson("prosac"), load_matches()
    guided, blind, *_ = find_panels(lesson, "answer")[0].find_layers(Annotation)
    expected = math.comb(len(is_correct), 8) / math.comb(is_correct.sum(), 8)
    assert is_correct[:8].all()
    assert parse_label(lesson, guided.label) == [1]
    assert parse_label(lesson, blind.label) == [round(expected)]


def test_prosac_needs_no_extra():
    script = "import sys; sys.modules['skimage'] = None; import ransac_viz as rv; "
    script += "s = rv.lesson('prosac').sequence; [s.compose(each) for each in s.keyframes]"
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("seed", SEEDS)
def test_limits_counts_the_votes_and_the_rival_has_more(seed):
    lesson, votes = get_lesson("limits", seed), {}
    for name in ("noise", "model", "rival"):
        (plot,) = find_panels(lesson, f"fails_{name}")
        points, threshold = plot.context.points, plot.context.threshold
        (band,) = plot.find_layers(Band)
        votes[name] = np.sum(measure_distances(band.consensus.model, points) <= threshold)
        assert parse_label(lesson, band.label) == [votes[name], len(points)]
    expected, rival = plot.find_layers(Curve)
    expected_votes = np.sum(measure_distances(expected.model, points) <= threshold)
    assert parse_label(lesson, expected.label) == [expected_votes, len(points)]
    assert rival.model.slope < 0 < expected.model.slope
    assert votes["rival"] > expected_votes


def test_limits_noise_is_rejected_by_the_significance_test():
    context = find_panels(get_lesson("limits"), "fails_noise")[0].context
    assert rv.fit(context.points, residual_threshold=context.threshold).outcome == "unconvincing"
