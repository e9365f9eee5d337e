"""The diagnostics of runs on data whose properties are known."""

import numpy as np
import pytest

import ransac_viz as rv
from ransac_viz.datasets.builtin import BUILTINS

X = np.linspace(1, 10, 100)


def generate_noise(seed):
    return np.random.default_rng(seed).normal(size=len(X))


PATTERN_GENERATORS = {
    None: lambda seed: (X, 3 * X + generate_noise(seed) - 30 * (X > 9)),
    "widens": lambda seed: (2**X, 2**X * (2 + 0.06 * generate_noise(seed))),
    "narrows": lambda seed: (-(2**X), 2**X * (2 + 0.06 * generate_noise(seed))),
    "bends": lambda seed: (X, X**2 + 4.5 * generate_noise(seed)),
}


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("pattern", PATTERN_GENERATORS)
def test_pattern_is_detected(pattern, seed):
    diagnostics = rv.fit(*PATTERN_GENERATORS[pattern](seed)).diagnostics
    assert (diagnostics.pattern, diagnostics.better_model) == (pattern, None)


def test_exact_line_with_outliers_has_no_pattern():
    y = np.zeros(len(X))
    y[[3, 10, 20]], y[5::10] = 0.1, 5
    assert rv.fit(X, y, residual_threshold=0.06).diagnostics.pattern is None


def test_few_tight_clusters_establish_no_bend():
    centers = np.repeat([[1, 1], [2, 2.4], [4, 3.5], [6, 6.5], [8, 7.6], [10, 10]], 50, axis=0)
    points = np.random.default_rng(0).normal(centers, 0.003)
    assert rv.fit(points).diagnostics.pattern is None


@pytest.mark.parametrize("seed", range(10))
def test_least_squares_is_called_nudged_only_if_it_stays_near(seed):
    y = 0.3 * X + generate_noise(seed)
    y[-8:] += 6
    run = rv.fit(X, y)
    offset = np.abs(run.least_squares.model.predict(X) - run.model.predict(X)).max()
    assert run.diagnostics.least_squares != "nudged" or offset < 0.12 * np.ptp(y)


@pytest.mark.parametrize("pattern", [None, "widens"])
def test_data_diagnostics_are_independent_of_run_options(pattern):
    data = PATTERN_GENERATORS[pattern](0) if pattern else ["line"]
    all_options = [{"residual_threshold": threshold} for threshold in (0.05, 0.7, 5, 50)]
    all_options += [{"score": "lmeds"}, {"score": "msac", "seed": 3}]
    results = [rv.fit(*data, **options, max_trials=200).diagnostics for options in all_options]
    assert {each.pattern for each in results} == {pattern}
    assert len({(each.better_model, each.suggested_threshold) for each in results}) == 1


@pytest.mark.parametrize("name", [name for name, each in BUILTINS.items() if each.instances == 1])
def test_builtin_data_has_no_pattern_or_better_model(name):
    diagnostics = rv.fit(name).diagnostics
    assert (diagnostics.pattern, diagnostics.better_model) == (None, None)
    assert diagnostics.least_squares == ("agrees" if name == "housing" else "dragged")


@pytest.mark.parametrize(
    ("name", "threshold", "expected"),
    [
        ("circle", "auto", "circle"),
        ("coins", 0.5, "circle"),
        ("wall", "auto", "line2d"),
        ("parabola", 0.5, "poly2"),
    ],
)
def test_better_model_is_named(name, threshold, expected):
    run = rv.fit(*BUILTINS[name].load().points.T, residual_threshold=threshold, max_trials=200)
    assert run.diagnostics.better_model == expected


@pytest.mark.parametrize("seed", range(3))
def test_noise_has_no_better_model(seed):
    run = rv.fit(*np.random.default_rng(seed).uniform(size=(2, 60)))
    assert run.diagnostics.better_model is None


def test_zeros_in_x_are_not_a_vertical_line():
    assert rv.fit(X * (X > 6), generate_noise(0)).diagnostics.better_model is None


@pytest.mark.parametrize(
    ("threshold", "expected"),
    [(0.1, "too_tight"), (0.3, "too_tight"), (0.7, None), (1.5, None), (5, "too_loose")],
)
def test_threshold_is_compared_with_noise(threshold, expected):
    diagnostics = rv.fit("line", residual_threshold=threshold).diagnostics
    assert (diagnostics.threshold_fault, diagnostics.least_squares) == (expected, "dragged")
    assert (
        diagnostics.suggested_threshold
        == rv.fit("line", residual_threshold="auto").residual_threshold
    )


def test_threshold_larger_than_cloud_is_too_loose():
    run = rv.fit(BUILTINS["room"].load(), residual_threshold=30)
    assert run.diagnostics.threshold_fault == "too_loose"


def test_band_that_admits_leverage_points_is_too_loose():
    generator = np.random.default_rng(0)
    x = np.append(generator.uniform(0, 1, 250), [6, 7, 8])
    y = np.append(generator.normal(4 * x[:250], 1), [12, 13, 14])
    diagnostics = rv.fit(x, y, residual_threshold=30).diagnostics
    assert (diagnostics.threshold_fault, diagnostics.least_squares) == ("too_loose", "dragged")


def test_least_squares_agrees_with_a_tight_band_if_the_lines_coincide():
    x = np.arange(30.0)
    y = 10 * x + np.tile([0, 0, 1, 0, 0, -1, 0, 1, 0, 1], 3)
    diagnostics = rv.fit(x, y, residual_threshold=0.1).diagnostics
    assert (diagnostics.threshold_fault, diagnostics.least_squares) == (None, "agrees")


def test_large_threshold_on_clean_data_is_not_a_fault():
    diagnostics = rv.fit(X, 3 * X + generate_noise(0), residual_threshold=100).diagnostics
    assert (diagnostics.threshold_fault, diagnostics.least_squares) == (None, "agrees")


@pytest.mark.parametrize("seed", range(3))
def test_least_squares_agrees_if_outliers_cancel(seed):
    y = 3 * X + generate_noise(seed)
    y[[20, 21, 70, 71]] += [40, -40, 40, -40]
    assert rv.fit(X, y).diagnostics.least_squares == "agrees"


@pytest.mark.parametrize("seed", range(5))
def test_rejected_noise_does_not_count_as_outliers(seed):
    run = rv.fit(X, 3 * X + generate_noise(seed), residual_threshold=1.2)
    assert run.diagnostics.least_squares not in ("dragged", "nudged")


@pytest.mark.parametrize("seed", range(5))
def test_multiplicative_noise_is_reported_as_a_pattern(seed):
    generator = np.random.default_rng(seed)
    x = generator.lognormal(0, 2, 80)
    assert rv.fit(x, x * generator.lognormal(0, 0.4, 80)).diagnostics.pattern == "widens"


def test_saturated_readings_bias_least_squares():
    x = np.linspace(0.05, 4, 400)
    y = np.where(x < 0.3, 6, x.clip(0.4) + np.random.default_rng(0).normal(0, 0.005, 400))
    assert rv.fit(x, y).diagnostics.least_squares == "dragged"


@pytest.mark.parametrize("seed", range(10))
def test_stars_has_a_competing_model_for_every_seed(seed):
    run = rv.fit("stars", seed=seed)
    competing = run.diagnostics.competing_model
    flat, steep = sorted([run.model.slope, competing.model.slope])
    assert flat < 1 < 2 < steep
    x, y = run.data.points.T
    expected_count = np.sum(abs(y - competing.model.predict(x)) <= run.residual_threshold)
    assert competing.n_inliers == expected_count
    assert 0.9 <= run.n_inliers / competing.n_inliers <= 1 / 0.9


def test_competing_model_may_have_more_inliers():
    points = np.vstack([np.column_stack([X, 3 * X]), np.column_stack([X[::2], 60 - X[::2]])])
    run = rv.fit(points, residual_threshold=0.1, subsets=[[100, 140]])
    assert (run.n_inliers, run.diagnostics.competing_model.n_inliers) == (50, 100)


@pytest.mark.parametrize(("parallax", "is_flat"), [(4.5, True), (30, False)])
def test_scene_is_flat_if_parallax_is_within_two_thresholds(parallax, is_flat):
    generator, blank = np.random.default_rng(0), np.zeros((480, 640), np.uint8)
    in_a = generator.uniform([50, 50], [550, 430], (200, 2))
    in_b = generator.normal(in_a + 20, 0.3)
    in_b[:50, 0] += parallax * generator.choice([-1, 1], 50)  # the threshold is 3 pixels
    depth = rv.match(blank, blank, matches=(in_a, in_b)).diagnostics.depth
    assert (depth.is_flat, depth.is_deep) == (is_flat, not is_flat)
