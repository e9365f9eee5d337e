"""`analyze_stability`, against plain repetition in each library, on data with a known cause."""

import json
from functools import cache

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression, RANSACRegressor
from support import count_words, find_text_faults, generate_noisy_line, get_captions, get_texts

import ransac_viz as rv
from ransac_viz.common.progress import use_progress_listener
from ransac_viz.core.loop import ransac as run_loop
from ransac_viz.options.ransac import TWO_VIEW_MODELS
from ransac_viz.scene.model_layers import Curves
from ransac_viz.solving.stability import experiment
from ransac_viz.solving.stability.repeater import Repeater, SampleCache

SEEDS = 20
X, Y = generate_noisy_line(0, n=80)


def generate_two_lines():
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 10, 80)
    return x, np.where(np.arange(80) % 2, x, 9 - x) + rng.normal(0, 0.1, 80)


def generate_skewed_trend():
    """Return a trend in wide, skewed noise, which scikit-learn's default threshold cuts."""
    rng = np.random.default_rng(1)
    x = rng.normal(78, 9, (116, 1))
    return x, 2 * x[:, 0] + rng.gamma(4, 11, 116)


CASES = {  # the arguments of `fit`, by the verdict that they cause
    "stable": ((X, Y), {"residual_threshold": 1}),
    "threshold_too_tight": ((X, Y), {"residual_threshold": 0.08}),
    "threshold_too_loose": ((X, Y + 30 * (X > 8.5)), {"residual_threshold": 40}),
    "too_few_trials": ((X, Y), {"residual_threshold": 1, "max_trials": 1}),
    "multiple_structures": (generate_two_lines(), {"residual_threshold": 0.3}),
    "no_structure": (np.random.default_rng(0).random((2, 60)), {"residual_threshold": 0.15}),
}


@cache
def analyze_case(cause):
    data, options = CASES[cause]
    return rv.analyze_stability(rv.fit(*data, **options), seeds=SEEDS)


@pytest.mark.parametrize("cause", CASES)
def test_the_verdict_names_the_cause(cause):
    report = analyze_case(cause)
    assert report.verdict == cause
    assert bool(report.recommended) == (cause not in ("stable", "no_structure"))
    assert cause in str(report)
    assert json.loads(json.dumps(report.to_dict(), allow_nan=False))["verdict"] == cause


@pytest.mark.parametrize("cause", ["threshold_too_tight", "threshold_too_loose", "too_few_trials"])
def test_the_recommendation_finds_the_true_line_on_other_seeds(cause):
    data, options = CASES[cause]
    options = options | analyze_case(cause).recommended
    slopes = [rv.fit(*data, **options, seed=seed).model.slope for seed in range(100, 110)]
    assert slopes == pytest.approx([2] * 10, abs=0.05)


def test_two_lines_are_two_solutions_and_both_can_be_fitted():
    report = analyze_case("multiple_structures")
    assert sorted(round(each.model.slope) for each in report.solutions) == [-1, 1]
    assert sum(each.frequency for each in report.solutions) == pytest.approx(1)
    assert report.recommended == {"instances": 2}
    assert "no single answer" in str(report)


def test_the_spread_is_the_standard_deviation_of_the_fit_at_its_inliers():
    data, options = CASES["threshold_too_tight"]
    runs = [rv.fit(*data, **options, seed=seed) for seed in range(SEEDS)]
    squares = [
        np.mean((a.model.predict(X) - b.model.predict(X))[a.inlier_mask] ** 2)
        for a in runs
        for b in runs
        if a is not b
    ]
    report = analyze_case("threshold_too_tight")
    assert report.spread == pytest.approx(np.sqrt(np.mean(squares) / 2))
    assert all(each.model == runs[each.seed].model for each in report.solutions)
    thresholds = [row.residual_threshold for row in report.thresholds]
    assert thresholds == sorted(thresholds)
    assert thresholds[0] == 0.08 < thresholds[-1] / 10


@pytest.mark.parametrize(
    "options",
    [
        {"model": "poly2"},
        {"model": "circle", "refit": "best"},
        {"model": "line2d", "stop_n_inliers": 30},
        {"model": "ellipse"},
        {"model": "linear", "data": np.column_stack([X, np.round(np.sin(X))]), "y": Y},
        {"refit": "each"},
        {"score": "lmeds"},
        {"model": "sphere", "points": 60},
        {"model": "cylinder"},
        {"model": "line3d"},
        {"model": "homography"},
        {"model": "affine"},
        {"model": "similarity", "min_inliers": 20},
        {"model": "translation"},
        {"model": "fundamental"},
        {"model": "plane", "normal": "0,0,1", "score": "msac"},
        {"model": "line2d", "score": "msac"},
    ],
    ids=lambda options: " ".join(v for v in options.values() if isinstance(v, str)),
)
def test_every_repetition_equals_the_plain_run_with_its_seed(options):
    """The repetitions skip the trials that cannot win, which must change nothing."""
    solve = rv.match if options.get("model") in TWO_VIEW_MODELS else rv.fit
    problem, samples = solve(**options, max_trials=150).problem, SampleCache()
    for factor in (1, 0.4):
        changes = {"residual_threshold": factor * problem.threshold}
        changes = changes if problem.scoring.takes_threshold else {}
        repeater = Repeater(problem.with_options(**changes), samples)
        for seed in range(3):
            expected = run_loop(problem.with_options(**changes, seed=seed))
            actual = repeater.run(seed)
            assert actual.trial_counts == [len(expected.trials)]
            assert np.array_equal(actual.run.inlier_mask, expected.inlier_mask)


def test_the_report_and_its_keywords_hold_in_scikit_learn():
    x, y = generate_skewed_trend()

    def fit_slopes(**keywords):
        fits = (RANSACRegressor(random_state=seed, **keywords).fit(x, y) for seed in range(SEEDS))
        return [fit.estimator_.coef_[0] for fit in fits]

    run = rv.from_sklearn(RANSACRegressor(random_state=0), x, y)
    report, slopes = rv.analyze_stability(run, seeds=SEEDS), fit_slopes()
    assert len(report.solutions) > 1
    for solution in report.solutions:
        assert solution.model.slope == pytest.approx(slopes[solution.seed])
    assert np.ptp(fit_slopes(**report.recommended)) < np.ptp(slopes) / 3


def test_a_constrained_and_weighted_estimator_is_followed():
    x, weights = X[:, None], np.linspace(1, 5, len(X))
    estimator = LinearRegression(fit_intercept=False)
    regressor = RANSACRegressor(estimator, residual_threshold=1, max_trials=8, random_state=0)
    report = rv.analyze_stability(rv.from_sklearn(regressor, x, Y, weights), seeds=2)
    for solution in report.solutions:
        regressor.set_params(random_state=solution.seed).fit(x, Y, sample_weight=weights)
        assert solution.model.predict(X) == pytest.approx(regressor.predict(x))


def test_the_report_and_its_keywords_hold_in_scikit_image():
    from skimage.measure import LineModelND, ransac

    points = np.column_stack([X, Y])
    keywords = {"min_samples": 2, "residual_threshold": 0.05, "max_trials": 20}
    report = rv.analyze_stability(rv.from_skimage(points, LineModelND, **keywords, rng=0), seeds=8)
    assert report.verdict == "threshold_too_tight"
    for solution in report.solutions:
        _, mask = ransac(points, LineModelND, **keywords, rng=solution.seed)
        assert solution.n_inliers == mask.sum()
    _, mask = ransac(points, LineModelND, **keywords | report.recommended, rng=99)
    assert mask.sum() >= 52


def test_options_that_no_seed_meets_are_reported():
    report = rv.analyze_stability(
        rv.fit(X, Y, residual_threshold=0.05, min_inliers="50%", max_trials=20), seeds=4
    )
    assert (report.verdict, report.solutions) == ("threshold_too_tight", [])
    assert report.to_dict()["spread"] is None
    assert "With these settings, no run finds a line." in get_captions(report.animate())


@pytest.mark.parametrize(
    ("run", "seeds", "expected"),
    [
        ("line", 20, "takes a Run"),
        (rv.fit(), 1, "`seeds` must be a whole number from 2"),
        (rv.fit(subsets=[[0, 1]]), 20, "subsets were given"),
    ],
    ids=["not a run", "one seed", "given subsets"],
)
def test_bad_input_names_its_cause(run, seeds, expected):
    with pytest.raises(rv.InputError, match=expected):
        rv.analyze_stability(run, seeds=seeds)


def test_progress_counts_the_seeds():
    run, events = rv.fit(X, Y, residual_threshold=1), []
    with use_progress_listener(lambda *event: events.append(event)):
        rv.analyze_stability(run, seeds=3)
    assert events[:2] == [("Seeds at threshold 1", seed, 3) for seed in (1, 2)]  # 0 is `run`


def test_costly_runs_get_fewer_seeds_unless_seeds_is_given(monkeypatch):
    monkeypatch.setattr(experiment, "BASELINE_BUDGET", 20_000)
    monkeypatch.setattr(experiment, "MAX_SURVEY_COST", 20_000)
    run = rv.fit(X, Y, residual_threshold=1, max_trials=600, no_early_stop=True)
    report = rv.analyze_stability(run)
    summary = report.to_dict()
    assert 2 <= summary["n_seeds"] < 10
    assert summary["n_trials"] == 600
    assert len(summary["thresholds"]) == 1
    assert f"{200 - summary['n_seeds']} more seeds and {summary['n_skipped_settings']}" in str(
        report
    )
    assert rv.analyze_stability(run).to_dict() == summary
    assert rv.analyze_stability(run, seeds=12).to_dict()["n_seeds"] == 12


def test_a_band_that_holds_only_chance_inliers_is_too_tight():
    run = rv.fit("circle", residual_threshold=0.001, refit="each", max_trials=100)
    report = rv.analyze_stability(run, seeds=10)
    assert report.verdict == "threshold_too_tight"
    assert report.recommended["residual_threshold"] > 0.1


def test_a_sequential_run_counts_the_inliers_and_trials_of_every_search():
    runs = [rv.fit(*generate_two_lines(), instances=2, seed=seed) for seed in range(3)]
    summary = rv.analyze_stability(runs[0], seeds=3).to_dict()
    assert summary["n_inliers"] == np.median([np.sum(run.labels >= 0) for run in runs])
    trial_counts = [sum(len(each.trials) for each in (run, *run.later_runs)) for run in runs]
    assert summary["n_trials"] == np.median(trial_counts)


@pytest.mark.parametrize(
    ("cause", "lang", "size"),
    list(zip(CASES, ["en", "ja", "zh"] * 2, ["800x500", "360x360"] * 3, strict=True)),
)
def test_the_picture_has_no_text_fault(cause, lang, size):
    animation = analyze_case(cause).animate(lang=lang, size=size)
    assert not find_text_faults(animation)
    assert sum(animation.durations) <= 30_000


def test_the_picture_shows_every_seed_each_threshold_and_the_settings():
    report = analyze_case("threshold_too_tight")
    animation = report.animate()
    assert list(animation.clip_names) == ["data", "seeds", "thresholds", "verdict", "remedy"]
    sweep = [keyframe for keyframe in animation.beats if keyframe.clip.slider]
    assert len(sweep) == len(sweep[0].clip.slider.values) == len(report.thresholds)
    for keyframe, row in zip(sweep, report.thresholds, strict=True):
        layers = keyframe.step.panels[0].find_layers(Curves)
        assert sum(len(layer.models) for layer in layers) == row.n_seeds
    threshold = report.recommended["residual_threshold"]
    texts = [text.text for text in get_texts(animation, animation.beats[-1])]
    assert f"residual_threshold={threshold}" in texts
    assert max(count_words(animation, keyframe) for keyframe in animation.beats[:3]) <= 22


@pytest.mark.parametrize(
    "solve",
    [
        lambda: rv.fit(model="sphere", points=60, outliers=0.2),
        lambda: rv.fit(np.column_stack([X, X**2, np.sin(X)]), Y, residual_threshold=1),
        lambda: rv.match(model="similarity"),
    ],
    ids=["cloud", "predicted", "photos"],
)
def test_every_view_draws_the_results(solve):
    assert not find_text_faults(rv.analyze_stability(solve(), seeds=3).animate())


def test_the_command_prints_flags_and_json_and_writes_a_picture(cli, tmp_path):
    arguments = "stability", "line", "--max-trials", 2, "--seeds", 10
    assert "--max-trials 10000" in cli(*arguments).stdout
    report = json.loads(cli(*arguments, "--json", "-o", "report.svg").stdout)
    assert report["recommended"] == {"max_trials": 10_000}
    assert report["recommended_result"]["spread"] < report["spread"] / 3
    assert "<svg" in (tmp_path / "report.svg").read_text("utf-8")
    assert "Add -o FILE" in cli(*arguments, "--theme", "dark", status=2).output
