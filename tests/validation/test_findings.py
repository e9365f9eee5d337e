"""Findings for the programs in learners.py. benchmarks/check.py runs them on more data sets."""

import io

import numpy as np
import pandas as pd
import pytest
from learners import BUGGY, CORRECT, generate_data_set

import ransac_viz as rv
from ransac_viz.validation.replay import IndexMapping
from ransac_viz.validation.sampling import find_sampling_faults

PROGRAMS = {program.name: program for program in (*CORRECT, *BUGGY)}


@pytest.fixture
def check_program(tmp_path):
    def check(name, seed=1, data=None, **options):
        x, y, threshold = data or generate_data_set(seed)
        (tmp_path / "log.txt").write_text(PROGRAMS[name].generate_log(x, y, threshold, seed))
        return rv.check(x, tmp_path / "log.txt", y=y, residual_threshold=threshold, **options)

    return check


def get_kinds(report):
    return [finding.kind for finding in report.findings]


@pytest.mark.parametrize("name", [program.name for program in CORRECT])
def test_correct_program_has_no_findings(name, check_program):
    for seed in (1, 3):  # seed 3 gives integers, so many residuals equal the threshold
        assert check_program(name, seed).findings == []


@pytest.mark.parametrize("name", [program.name for program in BUGGY])
def test_buggy_program_has_the_expected_finding(name, check_program):
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 10, 16 if "repeated" in name else 60)
    y = 0.7 * x + 2 + rng.normal(0, 0.2, len(x)) + rng.uniform(-9, 9, len(x)) * (x * 99 % 1 < 0.6)
    assert get_kinds(check_program(name, 2, (x, y, 0.5))) == [PROGRAMS[name].fault]


@pytest.mark.parametrize(
    ("name", "variants"),
    [
        ("plain", []),
        ("strictly less", []),
        ("two decimals", ["rounded"]),
        ("counts only, from one", ["from_one"]),
        ("from one, perpendicular", ["from_one", "rounded", "perpendicular"]),
        ("refitting", ["refits"]),
        ("sample not counted", ["leaves_sample_out"]),
    ],
)
def test_variants_are_detected(name, variants, check_program):
    assert check_program(name).variants == variants


def test_finding_reports_logged_and_expected_counts(check_program):
    x, y, threshold = generate_data_set(1)
    first_trial = pd.read_csv(
        io.StringIO(PROGRAMS["no_abs 1"].generate_log(x, y, threshold, 1))
    ).iloc[0]
    expected_count = np.sum(abs(y - first_trial.slope * x - first_trial.intercept) <= threshold)
    (finding,) = check_program("no_abs 1").findings
    assert finding.trial == 0
    assert f"counts {first_trial.n_inliers}, but it should be {expected_count}." in finding.message
    assert f"add {first_trial.n_inliers - expected_count} points" in finding.message


def test_different_threshold_is_inferred(tmp_path):
    x, y, _ = generate_data_set(1)
    (tmp_path / "log.csv").write_text(PROGRAMS["plain"].generate_log(x, y, 3.0, 0))
    (finding,) = rv.check(x, tmp_path / "log.csv", y=y, residual_threshold=2).findings
    assert finding.kind == "disagreement"
    assert "fits a band of ±3." in finding.message


def test_findings_are_ordered_by_trial():
    x, y, threshold = generate_data_set(1)
    recorder = rv.Recorder(x, y, residual_threshold=threshold)
    rng = np.random.default_rng(0)
    for trial in range(60):
        subset = [5, 5] if trial == 30 else rng.choice(len(x), 2, replace=False)
        slope = np.ptp(y[subset]) and float(np.diff(y[subset])[0] / np.diff(x[subset])[0])
        residuals = y - y[subset[0]] - slope * (x - x[subset[0]])
        recorder.record(subset, n_inliers=np.sum(residuals <= threshold))
    assert [(each.kind, each.trial) for each in recorder.check().findings] == [
        ("no_abs", 0),
        ("repeated_point", 30),
    ]


def test_uniform_sampling_has_few_false_positives():
    rng, n_faults = np.random.default_rng(0), 0
    for _ in range(400):
        n_points, n_trials = rng.choice([5, 12, 50, 1000]), rng.choice([2, 5, 20, 100])
        subsets = [tuple(rng.choice(n_points, 2, replace=False)) for _ in range(n_trials)]
        n_faults += len(list(find_sampling_faults(subsets, IndexMapping(0, np.arange(n_points)))))
    assert n_faults <= 2


def test_log_of_rv_fit_has_no_findings():
    for refit in ("none", "each", "best"):
        run = rv.fit(refit=refit)
        log = run.to_frame()[["subset", "slope", "intercept", "n_inliers", "is_best"]]
        assert rv.check("line", log).findings == []


def test_slopes_rounded_to_zero_have_no_findings(check_program):
    x, y, threshold = generate_data_set(1)
    assert check_program("two decimals", data=(x * 1e7, y, threshold)).findings == []


def test_ambiguous_index_base_does_not_hide_a_missing_abs():
    """With 1-based indices the sample is degenerate, which would permit any count."""
    x, y = np.array([0, 1, 2, 3, 0, 5, 6.0]), np.array([-7, 1, -4, -9, -5, 5, -3.0])
    log = pd.DataFrame({"subset": ["1 5"], "slope": 1, "intercept": 0, "n_inliers": 7})
    assert get_kinds(rv.check(x, log, y=y, residual_threshold=0.5)) == ["no_abs"]


def test_log_that_never_flags_a_best_is_a_fault():
    x = np.arange(10.0)
    log = pd.DataFrame({"subset": ["1 2", "5 9"], "is_best": False})
    report = rv.check(x, log, y=2 * x, residual_threshold=0.5)
    assert "disagreement" in [finding.kind for finding in report.findings]
    assert report.variants == []
