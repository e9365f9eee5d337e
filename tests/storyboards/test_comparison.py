import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.linear_model import HuberRegressor, LinearRegression
from support import (
    decode_animation,
    find_text_faults,
    generate_noisy_line,
    get_captions,
    get_texts,
)

import ransac_viz as rv
from ransac_viz.cli.main import main
from ransac_viz.scene.layers import Points
from ransac_viz.scene.model_layers import Band, Sample

ALL_METHODS = "method=ransac,least-squares,huber,theil-sen"
X, Y = generate_noisy_line(0)


@pytest.fixture(scope="module")
def runs():
    return {f"t = {t}": rv.fit(X, Y, residual_threshold=t) for t in (0.3, 0.8, 2)}


@pytest.fixture(scope="module")
def animation(runs):
    return rv.compare_runs(runs)


def list_last_texts(animation):
    return [text.text for text in get_texts(animation, animation.beats[-1])]


def invoke_compare(directory, *arguments, stdin=None):
    output = ["-o", str(directory / "out.gif"), "--clips", "difference", "--no-motion"]
    return CliRunner().invoke(main, ["compare", *arguments, *output], input=stdin)


def test_panels_show_the_same_trial_of_each_run(runs, animation):
    steps = [each.step for each in animation.beats if each.step.trial_index is not None]
    assert len(steps) > 5
    for step in steps:
        for run, panel in zip(runs.values(), step.panels, strict=True):
            samples = [layer.points.tolist() for layer in panel.find_layers(Sample)]
            trials = run.trials[step.trial_index : step.trial_index + 1]
            assert samples == [trial.sample.tolist() for trial in trials]
    assert "All start from the same 2 random points." in get_captions(animation)


def test_the_last_frame_has_each_label_and_count(runs, animation):
    texts, counts = list_last_texts(animation), []
    for run in runs.values():
        residuals = np.abs(Y - run.model.slope * X - run.model.intercept)
        counts.append(int((residuals <= run.residual_threshold).sum()))
    statuses = [texts[texts.index(label) + 1] for label in runs]
    assert statuses == [f"{count} inliers" for count in counts]
    assert texts.count("too tight") == 1
    assert get_captions(animation)[-1] == "Too tight a band loses good points."


def test_a_tight_threshold_marks_the_points_that_it_loses(runs, animation):
    tight, suitable, _ = runs.values()
    (lost,), *others = (panel.find_layers(Points) for panel in animation.beats[-1].step.panels)
    is_lost = np.isin(X, lost.vertices[:, 0])
    assert not any(others)
    assert not tight.inlier_mask[is_lost].any()
    assert is_lost[suitable.inlier_mask & ~tight.inlier_mask].mean() > 0.9
    assert "threshold" in get_captions(animation)[0]


@pytest.mark.parametrize(
    ("options", "is_by_votes"),
    [({"residual_threshold": 0.3}, True), ({"no_early_stop": True, "max_trials": 99}, False)],
)
def test_votes_explain_the_trial_counts_only_where_they_set_them(options, is_by_votes):
    runs = {"a": rv.fit(X, Y, residual_threshold=2), "b": rv.fit(X, Y, **options)}
    (caption,) = get_captions(rv.compare_runs(runs, clips="stop"))
    assert caption.startswith("Fewer votes need more trials") == is_by_votes


@pytest.mark.parametrize(
    ("size", "lang"), [("800x500", "en"), ("360x640", "ja"), ("360x360", "zh")]
)
def test_axes_are_shared_and_constant_and_text_is_clear(runs, size, lang):
    animation = rv.compare_runs(runs, size=size, lang=lang, duration=12)
    assert find_text_faults(animation) == set()
    drawings = map(animation.sequence.compose, animation.beats)
    (axes,) = {tuple(panel.transform for panel in drawing.panels) for drawing in drawings}
    assert len({(each.x_range, each.y_range) for each in axes}) == 1
    assert np.ptp([(each.box.width, each.box.height) for each in axes], axis=0).max() < 1e-6
    assert (len({each.box.left for each in axes}) == 1) or size != "360x640"


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ({}, {}, "No difference in the line, inliers or trial count."),
        ({}, {"no_early_stop": True, "max_trials": 99}, " to 99 trials."),
        ({}, {"min_inliers": "99%", "max_trials": 5}, "One of the 2 finds no convincing line."),
        ({"model": "line2d"}, {}, "Nearly the same model"),
    ],
)
def test_the_ending_names_what_differs(first, second, expected):
    first, second = (rv.fit(X, Y, residual_threshold=1, **each) for each in (first, second))
    assert expected in get_captions(rv.compare_runs({"a": first, "b": second}))[-1]


def test_trial_counts_include_every_search():
    runs = {str(count): rv.fit("crossing", instances=count) for count in (1, 2)}
    first, second = (len(search.trials) for search in (runs["2"], *runs["2"].later_runs))
    (caption,) = get_captions(rv.compare_runs(runs, clips="stop"))
    assert caption == f"They stop after {first} to {first + second} trials."


def test_the_one_run_with_another_line_is_named():
    x = np.tile(np.arange(20.0), 2)
    y = x * np.repeat([1, -1], 20) + np.random.default_rng(0).normal(0, 0.05, 40)
    subsets = {"a": [2, 19], "b": [22, 39], "c": [3, 18]}
    runs = {k: rv.fit(x, y, residual_threshold=0.3, subsets=[v]) for k, v in subsets.items()}
    assert get_captions(rv.compare_runs(runs))[-1] == "Only “b” ends on a different line."


@pytest.mark.parametrize("data", ["circle", "ball", "factors", "crossing", "photos"])
def test_every_view_draws_every_step(data):
    if data == "photos":
        pytest.importorskip("skimage")
    fit = rv.match if data == "photos" else lambda **options: rv.fit(data, **options)
    runs = {"a": fit(seed=0), "b": fit(seed=1, max_trials=3)}
    animation = rv.compare_runs(runs, duration=12)
    assert find_text_faults(animation) == set()
    first, second = (panel.find_layers(Sample)[0] for panel in animation.beats[1].step.panels)
    assert not np.array_equal(first.points, second.points)


def test_labels_are_text(runs):
    labels = ["<best>a</> {x} $1$", "b\n" + "long " * 40]
    animation = rv.compare_runs(dict(zip(labels, runs.values(), strict=False)))
    assert labels[0] in list_last_texts(animation)
    assert find_text_faults(animation, allow_truncation=True) == set()


def test_a_closer_estimator_wins_and_each_band_holds_half_the_points():
    table = pd.DataFrame({"load": X, "stretch": Y})
    poor = rv.fit(table, residual_threshold=50)  # its refit includes every outlier
    huber = HuberRegressor().fit(table[["load"]], Y)
    animation = rv.compare_runs({"RANSAC": poor, "Huber": huber})
    assert get_captions(animation)[-1] == "Closest fit to half the points: Huber."
    median = np.median(np.abs(Y - huber.predict(table[["load"]])))
    assert f"±{median:.2g}" in list_last_texts(animation)
    bands = [panel.find_layers(Band)[0] for panel in animation.beats[-1].step.panels]
    assert [band.consensus.inlier_mask.sum() for band in bands] == [len(X) // 2] * 2


@pytest.mark.parametrize(
    ("outliers", "expected"),
    [(0, "Here they give nearly the same line."), (0.65, "yet RANSAC finds a line.")],
)
def test_ransac_is_credited_only_with_outliers(tmp_path, outliers, expected):
    arguments = "--points", "60", "--outliers", str(outliers), "--vary", ALL_METHODS
    assert expected in invoke_compare(tmp_path, *arguments).output


@pytest.mark.parametrize(
    ("entries", "expected"),
    [
        (lambda run: [run, run], "takes a dict"),
        (lambda run: {"a": run}, "2 to 4 panels, not 1"),
        (lambda run: {"a": LinearRegression(), "b": LinearRegression()}, "needs a Run"),
        (lambda run: {"a": run, "b": LinearRegression()}, "'b' cannot predict.*not fitted"),
        (lambda run: {"a": run, "b": "huber"}, "'b' must be a Run"),
        (lambda run: {"a": rv.fit("circle"), "b": LinearRegression()}, "circle model does not"),
    ],
)
def test_invalid_panels_are_refused(runs, entries, expected):
    with pytest.raises(rv.InputError, match=expected):
        rv.compare_runs(entries(runs["t = 2"]))


def test_the_command_reads_a_pipe_once_and_reports_each_run(tmp_path, runs):
    table = pd.DataFrame({"x": X, "y": Y}).to_csv(index=False)
    result = invoke_compare(tmp_path, "-", "--vary", "t=0.3,2", stdin=table)
    for line, run in zip(
        result.stdout.splitlines()[1:], (runs["t = 0.3"], runs["t = 2"]), strict=False
    ):
        assert line.split()[2:4] == [str(run.n_inliers), str(len(run.trials))]
    assert decode_animation(tmp_path / "out.gif")[0][-1].shape == (500, 800, 3)


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("--vary t=1", "2 to 4 values"),
        ("--vary t=1,1", "same value twice"),
        ("--vary t=1,wide", "a number above 0"),
        ("--vary lang=en,ja", "Use one of: method, "),
        ("--vary seed=1,x", "'x' is not a valid integer"),
        ("--vary method=ransac,lasso", "'theil-sen'"),
        ("--vary t=1,2 -t 3", "--vary sets --residual-threshold"),
        ("circle --vary method=ransac,huber", "needs a model that predicts y"),
        ("- --vary y=a,b", "read only once"),
    ],
)
def test_invalid_variants_are_refused(tmp_path, arguments, expected):
    result = invoke_compare(tmp_path, *arguments.split())
    assert (result.exit_code, list(tmp_path.iterdir())) == (2, [])
    assert expected in result.stderr
