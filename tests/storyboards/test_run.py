"""Every picture and caption is true of the run."""

import math
import re

import numpy as np
import pytest
from scipy.stats import binom
from support import generate_noisy_line, get_captions, get_texts

import ransac_viz as rv
from ransac_viz.scene.contexts import ChartContext
from ransac_viz.scene.layers import Polygons
from ransac_viz.scene.localization import strip_markup
from ransac_viz.scene.model_layers import Band, Curve, Sample
from ransac_viz.scene.score_bars import PastBars
from ransac_viz.storyboards.run.risk_chart import MIN_HEIGHT


@pytest.mark.parametrize("seed", range(8))
def test_each_trial_shows_its_own_sample_model_and_counts(seed):
    x, y = generate_noisy_line(seed, outliers=0.6)
    run = rv.fit(x, y, residual_threshold=0.8, seed=seed)
    beats = [beat for beat in rv.animate(run).beats if beat.step.trial_index is not None]
    assert len(beats) > 5
    for beat in beats:
        trial, plot = run.trials[beat.step.trial_index], beat.step.panels[0]
        assert np.array_equal(
            plot.find_layers(Sample)[0].points, np.column_stack([x, y])[trial.subset]
        )
        slope, intercept = np.polyfit(x[trial.subset], y[trial.subset], 1)
        expected = [np.sum(np.abs(slope * x + intercept - y) <= 0.8)]
        counts = [band.consensus.n_inliers for band in plot.find_layers(Band)]
        assert counts == ([] if beat.name in ("sample", "fit") else expected)
        scores = beat.step.side.find_layers(PastBars)[0].scores
        assert scores.tolist() == [each.n_inliers for each in run.trials[: trial.index]]


def test_default_run_is_won_by_its_first_good_pair(default_animation):
    run = rv.fit()
    assert run.best_trial is next(t for t in run.trials if run.inlier_mask[t.subset].all())
    assert abs(run.model.slope - run.best_trial.model.slope) > 0.1  # so that the refit is visible
    expected = f"{run.best_trial.n_inliers} votes beat {run.trials[0].n_inliers}: new best!"
    assert expected in get_captions(default_animation)


@pytest.mark.parametrize("data", ["line", "circle", "housing", "anscombe"])
def test_stop_shows_the_estimated_odds_and_a_lower_bound_on_the_confidence(data):
    run = rv.fit(data)
    odds, stop = (beat for beat in rv.animate(run).beats if beat.name == "stop")
    size, best = len(run.best_trial.subset), run.best_trial
    probability = math.comb(best.n_inliers, size) / math.comb(len(run.data.points), size)
    trial_count, good_count, sample_count = map(int, re.findall(r"\d+", odds.caption))
    assert trial_count == len(run.trials)
    assert good_count / sample_count == pytest.approx(probability, rel=0.12)
    samples = odds.step.panels[0].find_layers(Sample)
    is_good = [
        (abs(best.model.residuals(s.points)) <= run.residual_threshold).all() for s in samples
    ]
    assert (sum(is_good), len(is_good)) == (good_count, sample_count)
    assert is_good == [sample.role == "best" for sample in samples]
    assert 1 - (1 - probability) ** len(run.trials) > 0.99
    assert strip_markup(stop.caption).startswith(f"{len(run.trials)} trials cut the risk")
    assert "under 1%" in stop.caption


def test_stop_derives_the_odds_by_a_product_that_gives_them():
    def list_texts(run):
        animation = rv.animate(run)
        beat = next(beat for beat in animation.beats if beat.name == "stop")
        return [text.text for text in get_texts(animation, beat)]

    assert {"50 of 100 voted,", "50% × 50% ≈ 1 in 4"} <= set(list_texts(rv.fit()))
    x, y = np.arange(10), [0, 9, 2, -7, 4, 20, 6, -15, 8, 40]  # 5 of 10, but 10 pairs of 45
    assert "5/10 × 4/9 ≈ 1 in 5" in list_texts(rv.fit(x, y, residual_threshold=0.1))


@pytest.mark.parametrize("seed", range(6))
def test_example_samples_are_distinct(seed):
    x = np.random.default_rng(seed).lognormal(0, 2.5, 40)  # few samples are spread evenly
    y = x + np.where(np.arange(40) < 22, 0, x + 1)
    animation = rv.animate(rv.fit(x, y, residual_threshold=0.01))
    odds = next(beat for beat in animation.beats if beat.name == "stop")
    samples = [frozenset(map(tuple, s.points)) for s in odds.step.panels[0].find_layers(Sample)]
    assert len(set(samples)) == len(samples) > 1


def test_fraction_of_voters_is_not_animated_at_the_stop(default_animation):
    sequence = default_animation.sequence
    odds = next(beat for beat in default_animation.beats if beat.name == "stop")
    frames = [frame for frame in sequence.frames if frame.keyframe is odds]
    texts = {text.text for frame in frames for text in get_texts(default_animation, frame)}
    assert len(frames) > 3
    assert {text for text in texts if re.search("assume|of 100", text)} == {
        "50 of 100 voted,",
        "so assume 50%",
    }


def test_odds_that_the_plot_cannot_show_have_only_the_chart():
    animation = rv.animate(run := rv.fit("quintic"))
    (stop,) = (beat for beat in animation.beats if beat.name == "stop")
    inlier_count, point_count = run.best_trial.n_inliers, len(run.data.points)
    sample_count = round(math.comb(point_count, 6) / math.comb(inlier_count, 6))
    text = " ".join(each.text for each in get_texts(animation, stop))
    assert (
        f"{inlier_count / point_count:.0%} voted, so about 1 trial in {sample_count} picks 6"
        in text
    )
    assert isinstance(stop.step.panels[0].context, ChartContext)


@pytest.mark.parametrize("seed", range(12))
def test_marked_points_are_those_that_the_refit_gains(seed):
    run = rv.fit(seed=seed)
    x, y = run.data.points.T
    before, after = (
        abs(y - model.slope * x - model.intercept) <= run.residual_threshold
        for model in (run.best_trial.model, run.model)
    )
    *_, recount = (beat for beat in rv.animate(run).beats if beat.name == "refit")
    marks = recount.step.panels[0].find_layers(Sample)
    assert marks or seed
    for mark in marks:
        assert np.array_equal(mark.points, run.data.points[after & ~before])
        assert before.sum() + len(mark.points) == after.sum()


@pytest.mark.parametrize("confidence", [0.9, 0.99, 0.999])
@pytest.mark.parametrize("data", ["line", "circle", "plane", "anscombe"])
def test_stop_has_a_bar_for_the_risk_after_each_trial(data, confidence):
    run = rv.fit(data, stop_probability=confidence)
    animation = rv.animate(run)
    *_, stop = (beat for beat in animation.beats if beat.name == "stop")
    size, best_count = len(run.best_trial.subset), run.best_trial.n_inliers
    probability = math.comb(best_count, size) / math.comb(len(run.data.points), size)
    expected = binom.pmf(0, np.arange(len(run.trials)) + 1, probability)
    bars = stop.step.panels[0].find_layers(Polygons)
    if expected[-2] <= 1 - confidence:  # the best trial came late
        assert not bars
        assert f"over a {100 * confidence:g}% chance" in stop.caption
        return
    heights = np.concatenate([each.vertices[:, 1, 1] for each in bars])
    assert heights == pytest.approx(expected / expected[0], abs=MIN_HEIGHT)
    text = "\n".join(each.text for each in get_texts(animation, stop))
    first, last, limit = (
        float(re.search(rf"{prefix} ([\d.]+)%", text)[1]) / 100
        for prefix in ("≈", rf"\n{len(run.trials)} trials:", "under")
    )
    assert first == pytest.approx(expected[0], abs=0.005)
    assert last == pytest.approx(float(f"{expected[-1]:.0e}"), rel=0.06)
    assert last < limit == pytest.approx(1 - confidence)


def test_stop_after_a_late_best_trial_has_no_chart():
    run = rv.fit("quintic", outliers=0.7)
    (stop,) = (beat for beat in rv.animate(run).beats if beat.name == "stop")
    assert run.best_trial is run.trials[-1]
    assert stop.caption == f"{len(run.trials):,} trials have over a 99% chance of a good sample."


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"max_trials": 9}, "ran out"),
        ({"subsets": [[0, 1], [2, 3]]}, "given sample"),
        ({"stop_n_inliers": 10}, "goal of 10"),
        ({"outliers": 0, "residual_threshold": 99}, "Every point"),
        (
            {"data": np.random.default_rng(0).uniform(size=(60, 2)), "residual_threshold": 0.05},
            "rule",
        ),
    ],
)
def test_probability_is_claimed_only_where_it_was_reached(options, expected):
    (stop,) = (beat for beat in rv.animate(rv.fit(**options)).beats if beat.name == "stop")
    assert expected in stop.caption
    assert not re.search(r"\b(99|1)%", stop.caption)


def test_a_run_that_ignores_the_goal_is_not_said_to_stop_at_it():
    animation = rv.animate(rv.fit(max_trials=60, no_early_stop=True))
    (stop,) = (beat for beat in animation.beats if beat.name == "stop")
    assert stop.caption == "60 trials have over a 99% chance of a good sample."


@pytest.mark.parametrize("clips", [None, ["refit"]])
def test_refitted_line_glides_from_the_best_trial_to_the_refit(clips):
    animation = rv.animate(run := rv.fit(), clips=clips, no_loop=True)
    frames = animation.sequence.frames
    refit = next(beat for beat in animation.beats if beat.name == "refit")
    panels = (frame.interpolate_step().panels[0] for frame in frames if frame.keyframe is refit)
    slopes = [c.model.slope for p in panels for c in p.find_layers(Curve) if c.role == "best"]
    assert slopes[0] == pytest.approx(run.best_trial.model.slope)
    assert slopes[-1] == pytest.approx(run.refits[0].model.slope)
    assert len(set(slopes)) > 5


def test_only_the_result_speaks_of_inliers_and_outliers(default_animation):
    beats = default_animation.beats
    names = {b.name for b in beats for t in get_texts(default_animation, b) if "lier" in t.text}
    assert names == {"result"}


def test_skipped_first_trial_is_explained():
    run = rv.fit([1, 1, 2, 3, 4], [1, 5, 2, 3, 4], subsets=[[0, 1], [0, 2]], residual_threshold=0.1)
    picked, skipped = get_captions(rv.animate(run))[2:4]
    assert "2 points" in picked
    assert "share one x" in skipped


def test_unconvincing_result_is_not_drawn_as_a_success():
    run = rv.fit(np.random.default_rng(0).uniform(size=(60, 2)), residual_threshold=0.05)
    plot = rv.animate(run).beats[-1].step.panels[0]
    assert "best" not in {curve.role for curve in plot.find_layers(Curve)}
    assert not plot.find_layers(Band)[0].marks_outliers


def test_each_instance_is_labeled_with_its_own_count():
    run = rv.fit("crossing")
    animation = rv.animate(run)
    texts = [text.text for text in get_texts(animation, animation.beats[-1])]
    counts = [int(text.split()[0]) for text in texts if text.endswith(" inliers")]
    assert counts == np.bincount(run.labels + 1)[1:].tolist()
