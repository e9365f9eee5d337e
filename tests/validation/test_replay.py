"""The animation shows the program's own trials, and stops at the first wrong one."""

import io
import re
from functools import cache

import numpy as np
import pandas as pd
import pytest
from learners import BUGGY, CORRECT, generate_data_set
from support import count_words, find_text_faults, get_captions, get_texts

import ransac_viz as rv
from ransac_viz.scene.layers import Points, Polyline
from ransac_viz.scene.localization import MessageFormatter, load_catalog
from ransac_viz.scene.messages import Message
from ransac_viz.scene.model_layers import Curve
from ransac_viz.scene.score_bars import ScoreBar

PROGRAMS = {program.name: program for program in (*CORRECT, *BUGGY)}
X, Y, THRESHOLD = generate_data_set(1)
ONE_OF_EACH_EXHIBIT = [
    *("plain", "no_abs 1", "squared_residuals 1", "misses_sample 2", "repeated_point 2"),
    *("reseeded 1", "never_drawn 2", "compares_with_last 2", "too_few_trials 2"),
    *("disagreement 1", "disagreement 6"),
]


@cache
def check_program(name):
    log = pd.read_csv(io.StringIO(PROGRAMS[name].generate_log(X, Y, THRESHOLD, 1)))
    return log, rv.check(X, log, y=Y, residual_threshold=THRESHOLD)


def get_strings(animation, keyframe):
    return [text.text for text in get_texts(animation, keyframe)]


def test_replay_shows_the_logged_lines_and_counts():
    log, report = check_program("plain")
    animation = report.animate(every_trial=True)
    counted = [keyframe for keyframe in animation.beats if keyframe.name in ("count", "search")]
    assert len(counted) == len(log)
    for keyframe, row in zip(counted, log.itertuples(), strict=True):
        curve = keyframe.step.panels[0].find_layers(Curve)[-1]
        assert curve.model.slope == pytest.approx(row.slope)
        assert keyframe.step.side.find_layers(ScoreBar)[-1].score == row.n_inliers
    assert [keyframe.step.is_new_best for keyframe in counted[1:]] == log.is_best[1:].tolist()
    assert get_captions(animation)[-1] == f"No bug found in your {len(log)} logged trials."


@pytest.mark.parametrize(
    ("name", "transform"), [("no_abs 1", np.positive), ("squared_residuals 1", np.square)]
)
def test_exactly_the_miscounted_points_are_marked(name, transform):
    log, report = check_program(name)
    residuals = Y - log.slope.to_numpy()[:, None] * X - log.intercept.to_numpy()[:, None]
    is_wrong = (transform(residuals) <= THRESHOLD) != (abs(residuals) <= THRESHOLD)
    first, animation = is_wrong.any(axis=1).argmax(), report.animate()
    last = animation.beats[-2]  # the bug, before the fix
    assert report.findings[0].trial == last.step.trial_index == first
    (marked,) = last.step.panels[0].find_layers(Points)
    assert marked.vertices[:, 0].tolist() == X[is_wrong[first]].tolist()

    strings = get_strings(animation, last)
    expected_count = np.sum(abs(residuals[first]) <= THRESHOLD)
    assert {f"should be {expected_count}", f"your count: {log.n_inliers[first]}"} <= set(strings)
    point, foot = last.step.panels[0].find_layers(Polyline)[0].vertices
    (index,) = np.flatnonzero((point[0] == X) & is_wrong[first])
    assert (point - foot).tolist() == pytest.approx([0, residuals[first, index]])
    (label,) = (each for each in strings if each.startswith("residual = "))
    value = float(label.removeprefix("residual = ").replace("−", "-"))
    assert transform(value) == pytest.approx(transform(residuals[first, index]), rel=0.02)


def test_wrong_comparison_shows_the_previous_and_the_true_best():
    log, report = check_program("compares_with_last 2")
    wrong, counts, animation = report.findings[0].trial, log.n_inliers, report.animate()
    assert f"Trial {wrong} gets only {counts[wrong - 1]} votes." in get_captions(animation)
    labels = {f"should win: {counts[:wrong].max()}", f"your best: {counts[wrong]}"}
    assert labels <= set(get_strings(animation, animation.beats[-1]))


@pytest.mark.parametrize("name", ONE_OF_EACH_EXHIBIT)
def test_exhibit_is_legible_and_ends_on_the_fix(name):
    _, report = check_program(name)
    animation = report.animate()
    assert sum(animation.durations) <= 30_000
    assert max(count_words(animation, keyframe) for keyframe in animation.beats[-3:]) <= 30
    assert not find_text_faults(animation)
    assert bool(report.findings) == (name != "plain")
    if report.findings:
        *_, bug, fix = get_captions(animation)
        assert bug.partition(": ")[2].rstrip(".") in report.findings[0].message
        assert fix.startswith("Fix: ")


@pytest.mark.parametrize("lang", ["ja", "zh"])
def test_translations_use_no_field_that_a_fault_lacks(lang):
    """A picture's texts have the fields of the English report, plus those of the example."""
    english, formatter = load_catalog("en"), MessageFormatter(lang)
    keys = [key for key in english if key.startswith("fault.")]
    assert len(keys) > 50
    for key in keys:
        name = key.split(".")[1]
        source = english[f"report_evidence.{name}"] + english[f"report_advice.{name}"]
        fields = [*re.findall(r"\{(\w+)", source), "value", "square", "threshold", "shape"]
        assert formatter(Message(key, dict.fromkeys(fields, 2)))


@pytest.mark.parametrize("name", ["plain", "no_abs 1", "compares_with_last 2"])
@pytest.mark.parametrize("seconds", [6, 90])
def test_duration_is_exact_and_keeps_the_last_caption(name, seconds):
    _, report = check_program(name)
    animation = report.animate(duration=seconds, panel="none")
    assert sum(animation.durations) == 1000 * seconds
    assert all(keyframe.step.side is None for keyframe in animation.beats)
    assert get_captions(animation)[-1] == get_captions(report.animate())[-1]


def test_code_panel_is_rejected():
    with pytest.raises(rv.InputError, match="does not hold your code"):
        check_program("plain")[1].animate(panel="code")


@pytest.mark.parametrize("name", ["plain", "counts only", "lines only"])
def test_captions_claim_only_what_the_log_shows(name):
    log, report = check_program(name)
    text = " ".join(get_captions(report.animate()))
    assert not re.search("random|chance|%", text)
    assert ("It fits" in text) == ("slope" in log)
    assert ("It counts" in text) == ("n_inliers" in log)
