import dataclasses
import math
import tracemalloc
from itertools import islice

import numpy as np
import pytest
from sklearn.linear_model import RANSACRegressor
from support import generate_noisy_line

import ransac_viz as rv
from ransac_viz.core.model import DegenerateError
from ransac_viz.core.refits import generate_refits
from ransac_viz.core.samplers import generate_random_subsets
from ransac_viz.models.line import Line


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("size", [2, 5])
def test_sklearn_samples_give_the_same_masks_best_trial_and_refit(seed, size):
    x, y = generate_noisy_line(seed, n=300)
    subsets, masks = [], []

    def record_trial(model, sample_x, sample_y):
        subsets.append([np.flatnonzero(x == value)[0] for value in sample_x[:, 0]])
        masks.append(np.abs(y - model.predict(x[:, None])) <= 0.3)
        return True

    oracle = RANSACRegressor(
        min_samples=size, residual_threshold=0.3, is_model_valid=record_trial, random_state=seed
    )
    oracle.fit(x[:, None], y)
    run = rv.fit(
        x, y, residual_threshold=0.3, min_samples=size, subsets=subsets, no_early_stop=True
    )

    assert np.array_equal([trial.inlier_mask for trial in run.trials], masks)
    assert run.best_trial.n_inliers == oracle.inlier_mask_.sum()
    # The two libraries break ties differently, so refit the trial that scikit-learn selected.
    index = next(i for i, mask in enumerate(masks) if np.array_equal(mask, oracle.inlier_mask_))
    refit = rv.fit(x, y, residual_threshold=0.3, min_samples=size, subsets=[subsets[index]]).refits[
        0
    ]
    assert refit.model.slope == pytest.approx(oracle.estimator_.coef_[0])
    assert refit.model.intercept == pytest.approx(oracle.estimator_.intercept_)


@pytest.mark.parametrize("seed", range(25))
def test_run_invariants(seed):
    x, y = generate_noisy_line(seed, n=10 + 7 * seed, outliers=seed % 5 / 8)
    run = rv.fit(x, y, residual_threshold=0.8, seed=seed, min_samples=2 + seed % 3)
    n, m = len(x), 2 + seed % 3

    best = 0
    for count, trial in enumerate(run.trials, 1):
        assert len(set(trial.subset)) == m
        assert trial.score == trial.n_inliers == trial.inlier_mask.sum()
        assert trial.is_best if trial.score > best else trial.score == best or not trial.is_best
        best = max(best, trial.score)
        failure_probability = (1 - math.comb(best, m) / math.comb(n, m)) ** count
        assert (failure_probability <= 0.01) == (count == len(run.trials))

    assert np.array_equal(
        run.inlier_mask, np.abs(y - run.model.slope * x - run.model.intercept) <= 0.8
    )
    expected = np.polyfit(x[run.inlier_mask], y[run.inlier_mask], 1)
    assert (run.model.slope, run.model.intercept) == pytest.approx(expected)


@pytest.mark.parametrize("score", ["count", "msac", "r2"])
@pytest.mark.parametrize(
    ("x_scale", "x_shift", "y_scale", "y_shift"),
    [
        (1, 1e6, 1, -1e6),
        (1e-9, 0, 1e-9, 0),
        (1e12, 0, 1e-12, 0),
        (-3, 7, 1e100, 0),
    ],
)
def test_run_is_invariant_to_shift_and_scale(score, x_scale, x_shift, y_scale, y_shift):
    x, y = generate_noisy_line(3)
    options = {"score": score, "max_trials": 50}
    original = rv.fit(x, y, residual_threshold=0.8, **options)
    transformed = rv.fit(
        x * x_scale + x_shift, y * y_scale + y_shift, residual_threshold=0.8 * y_scale, **options
    )
    assert [t.is_best for t in transformed.trials] == [t.is_best for t in original.trials]
    assert np.array_equal(transformed.inlier_mask, original.inlier_mask)
    assert transformed.model.slope == pytest.approx(
        original.model.slope * y_scale / x_scale, rel=1e-7
    )


def test_slope_is_exact_for_timestamp_x():
    k = np.arange(50)
    run = rv.fit(1.7e9 + k, 2 * k + 1, residual_threshold=1e-9)
    assert (run.model.slope, run.n_inliers) == (pytest.approx(2, rel=1e-12), 50)


def test_refit_converges_on_housing_for_every_seed():
    runs = [rv.fit("housing", seed=seed) for seed in range(60)]
    assert np.ptp([run.refits[0].model.slope for run in runs]) > 3
    assert all(9.09 < run.model.slope < 9.14 for run in runs)


def test_tie_prefers_the_smaller_error_then_the_earlier_trial():
    x, y = [0, 1, 2, 3], [0, 1.3, 2, 3]
    run = rv.fit(
        x, y, residual_threshold=5, subsets=[[0, 1], [0, 3], [3, 0], [1, 0]], no_early_stop=True
    )
    assert [trial.is_best for trial in run.trials] == [True, True, False, False]
    assert run.trials[run.best_trial] is run.trials[1]
    assert run.stop_reason == "subsets"


@pytest.mark.parametrize("near_zero", [0.0, 0.1 + 0.2 - 0.3])
def test_sample_with_equal_x_is_recorded_as_skipped(near_zero):
    run = rv.fit(
        [0, near_zero, 1, 2, 3], [0, 5, 1, 2, 3], residual_threshold=0.1, subsets=[[0, 1], [0, 2]]
    )
    skipped = run.trials[0]
    assert (skipped.skip_reason, skipped.model, skipped.score) == ("same_x", None, None)
    assert not skipped.inlier_mask.any()
    assert run.n_inliers == 4


@pytest.mark.parametrize(
    ("options", "reason", "n_trials"),
    [
        ({}, "confidence", 17),
        ({"max_trials": 5}, "max_trials", 5),
        ({"no_early_stop": True, "max_trials": 40}, "max_trials", 40),
        ({"stop_n_inliers": 30}, "n_inliers", 6),
        ({"stop_score": 22}, "score", 1),
        ({"score": "msac", "stop_score": 80}, "score", 6),
    ],
)
def test_stopping_rules(options, reason, n_trials):
    run = rv.fit("line", **options)
    assert (run.stop_reason, len(run.trials)) == (reason, n_trials)


def test_point_count_equal_to_sample_size():
    run = rv.fit([1, 2], [3, 5])
    assert (run.model.slope, run.outcome, len(run.trials)) == (2, "sample_only", 1)


def test_run_without_a_model_has_outcome_nothing():
    run = rv.fit([1, 1, 2], [1, 2, 3], residual_threshold=1, subsets=[[0, 1]])
    assert (run.model, run.best_trial, run.outcome, run.n_inliers) == (None, None, "nothing", 0)


def replace_fit(run, fit):
    return dataclasses.replace(
        run.problem, model_spec=dataclasses.replace(run.problem.model_spec, fit=fit)
    )


def test_refit_cycle_terminates():
    run = rv.fit([0, 1, 2, 3], [0, 0, 5, 5], residual_threshold=1, subsets=[[0, 1]])
    alternating_problem = replace_fit(run, lambda points: Line(0, 0, 5 - points[0, 1]))
    assert [
        refit.model.y0 for refit in generate_refits(alternating_problem, run.best_consensus)
    ] == [5, 0]


def test_failed_refit_yields_no_rounds():
    def raise_degenerate_error(points):
        raise DegenerateError("no_fit")

    run = rv.fit("line")
    assert list(generate_refits(replace_fit(run, raise_degenerate_error), run.best_consensus)) == []


def test_samples_are_uniform_and_seeded():
    samples = np.array(list(islice(generate_random_subsets(5, 2, seed=1), 5000)))
    pairs, counts = np.unique(np.sort(samples, axis=1), axis=0, return_counts=True)
    assert len(pairs) == 10
    assert np.abs(counts - 500).max() < 80
    assert np.array_equal(samples[:9], list(islice(generate_random_subsets(5, 2, seed=1), 9)))
    assert not np.array_equal(samples[:9], list(islice(generate_random_subsets(5, 2, seed=2), 9)))


def test_trials_are_immutable_and_independent_of_input_arrays():
    x, y = generate_noisy_line(0)
    trial = rv.fit(x, y).trials[0]
    mask = trial.inlier_mask
    y += 100
    assert np.array_equal(trial.inlier_mask, mask)
    with pytest.raises(dataclasses.FrozenInstanceError):
        trial.is_best = False
    with pytest.raises(ValueError, match="read-only"):
        trial.subset[0] = 0


def test_memory_does_not_grow_as_points_times_trials():
    x, y = generate_noisy_line(0, n=20_000)
    rv.fit(x[:9], y[:9], residual_threshold=1)
    tracemalloc.start()
    run = rv.fit(x, y, residual_threshold=1, max_trials=1000, no_early_stop=True)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(run.trials) == 1000
    assert peak < 20_000 * 1000 / 8


@pytest.mark.parametrize(
    ("options", "message"),
    [
        *[
            ({"residual_threshold": value}, "above 0")
            for value in (0, -1, math.nan, math.inf, "big", True)
        ],
        ({"min_samples": 1}, "at least 2"),
        ({"min_samples": 61}, "only 60"),
        ({"min_samples": 2.5}, "whole number"),
        ({"max_trials": 10**7}, "1,000,000"),
        ({"stop_probability": 1}, "`no_early_stop`"),
        ({"seed": -1}, "`seed`"),
        ({"subsets": [[0, 0]]}, "different indices"),
        ({"subsets": [[0, 60]]}, "0 to 59"),
        ({"subsets": []}, "empty"),
        ({"treshold": 1}, "no option"),
        ({"min_inliers": "120%"}, "min_inliers"),
        ({"min_inliers": 61}, "more than"),
        ({"score": "lmeds", "residual_threshold": 1}, "does not go with"),
        ({"score": "lmeds", "instances": 2}, "does not go with"),
        ({"score": "r2", "model": "circle"}, "predicts y"),
        ({"residual_threshold": "mad", "model": "line2d"}, "predicts y"),
        ({"points": 5}, "does not apply"),
    ],
)
def test_invalid_option_raises(options, message):
    with pytest.raises(rv.InputError, match=message):
        rv.fit(*generate_noisy_line(0), **options)


def test_to_frame_has_one_row_per_trial():
    run = rv.fit("line")
    frame = run.to_frame()
    assert frame["slope"].tolist() == [trial.model.slope for trial in run.trials]
    assert frame.index[frame["is_best"]].tolist() == [0, 5]
