"""What is said of a run, on data whose truth is known."""

import re

import numpy as np
import pytest

import ransac_viz as rv
from ransac_viz.cli.report import print_summary
from ransac_viz.common.option_names import format_flag, use_option_formatter
from ransac_viz.datasets.builtin import BUILTINS
from ransac_viz.scene.localization import MessageFormatter
from ransac_viz.storyboards.run import verdict
from ransac_viz.storyboards.run.messages import build_run_messages

X = np.linspace(1, 10, 100)
NOISE = np.random.default_rng(0).normal(size=len(X))
GRAPHS = {
    "agrees": (X, 3 * X + NOISE),
    "dragged": (X, 3 * X + NOISE - 30 * (X > 9)),
    "widens": (2**X, 2**X * (2 + 0.06 * NOISE)),
    "narrows": (-(2**X), 2**X * (2 + 0.06 * NOISE)),
    "bends": (X, X**2 + 4.5 * NOISE),
}


def describe_result(run, lang="en"):
    return MessageFormatter(lang).format_plain(
        verdict.describe_result(run, build_run_messages(run))
    )


def suggest_option(run):
    with use_option_formatter(format_flag):
        message = verdict.suggest_option(run, build_run_messages(run))
    return message and MessageFormatter().format_plain(message)


@pytest.mark.parametrize("truth", GRAPHS)
def test_effect_on_least_squares_is_the_true_one(truth):
    run = rv.fit(*GRAPHS[truth])
    assert verdict.classify_least_squares(run) == verdict.classify_result(run) == truth
    assert suggest_option(run) is None
    assert all(describe_result(run, lang) for lang in ("en", "ja", "zh"))


def test_outliers_that_cancel_out_drag_nothing():
    y = 3 * X + NOISE
    y[[20, 21, 70, 71]] += [40, -40, 40, -40]
    assert verdict.classify_least_squares(rv.fit(X, y)) == "agrees"


@pytest.mark.parametrize("seed", range(5))
def test_tail_of_skewed_data_is_not_called_outliers(seed):
    rng = np.random.default_rng(seed)
    x = rng.lognormal(0, 2, 80)
    assert verdict.classify_result(rv.fit(x, x * rng.lognormal(0, 0.4, 80))) != "dragged"


@pytest.mark.parametrize("name", [name for name, each in BUILTINS.items() if each.instances == 1])
def test_builtin_data_needs_no_other_model(name):
    run = rv.fit(name)
    assert verdict.classify_least_squares(run) == "dragged" or name == "housing"
    assert suggest_option(run) is None


@pytest.mark.parametrize("threshold", ["auto", 0.5])
@pytest.mark.parametrize(
    ("name", "model"),
    [("circle", "circle"), ("coins", "circle"), ("wall", "line2d"), ("parabola", "poly2")],
)
def test_far_better_model_is_named(name, model, threshold):
    run = rv.fit(*BUILTINS[name].load().points.T, residual_threshold=threshold)
    assert "far better" in describe_result(run)
    assert verdict.classify_least_squares(run) == "unknown"
    assert f"--model {model}" in suggest_option(run)


def test_duplicate_points_are_reported():
    x, y = np.append(np.zeros(150), X), np.append(np.zeros(150), 2 * X + 5 + NOISE / 10)
    assert "counted 150 copies of one point once" in describe_result(rv.fit(x, y))
    run = rv.fit(x, y, residual_threshold=0.3)
    assert "150 of the inliers are copies" in describe_result(run)
    assert "auto" in suggest_option(run)


def test_summary_counts_of_crossing_instances_add_up(capsys):
    run = rv.fit("crossing")
    print_summary(run)
    text = capsys.readouterr().out
    counts = [int(count) for count in re.findall(r"\((\d+) inliers\)", text)]
    assert counts == np.bincount(run.labels + 1)[1:].tolist()
    assert f"= {sum(len(each.trials) for each in (run, *run.later_runs))} trials" in text


@pytest.mark.parametrize(
    ("clutter_count", "max_trials", "reason"),
    [(1, 200, "Too few points"), (30, 200, "no other convinces"), (100, 10, "ran out of trials")],
)
def test_missing_instance_is_explained(clutter_count, max_trials, reason):
    clutter = np.random.default_rng(0).uniform([1, 40], [10, 90], (clutter_count, 2))
    points = np.vstack([np.column_stack([X, 3 * X + NOISE / 10]), clutter])
    run = rv.fit(*points.T, instances=2, residual_threshold=0.5, max_trials=max_trials)
    assert len(run.instances) == 1
    assert reason in describe_result(run)


@pytest.mark.parametrize(
    ("threshold", "expected"),
    [
        (0.1, "too tight"),
        (0.3, "too tight"),
        (1, "fits the inliers"),
        (1.5, "fits the inliers"),
        (5, "too wide"),
    ],
)
def test_threshold_is_compared_with_the_noise(threshold, expected):
    assert expected in describe_result(rv.fit("line", residual_threshold=threshold))


def test_columns_of_unlike_spans_get_a_hint_about_units():
    points = np.random.default_rng(0).uniform(0, 1, (80, 3))
    runs = [
        rv.fit(points * (1, 1, depth), model="plane", residual_threshold=0.1) for depth in (500, 1)
    ]
    assert ["units differ" in (suggest_option(run) or "") for run in runs] == [True, False]
