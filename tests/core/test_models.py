import numpy as np
import pytest
from scipy.optimize import least_squares
from sklearn.linear_model import LinearRegression

import ransac_viz as rv
from ransac_viz.core.data import Dataset
from ransac_viz.models import build_model_spec, get_builtin_models
from ransac_viz.options.ransac import RansacOptions

DATASETS = [
    "wall",
    "parabola",
    "cubic",
    "quartic",
    "quintic",
    "circle",
    "ellipse",
    "plane",
    "factors",
]


def fit_model(model, points):
    return build_model_spec(RansacOptions(model=model), Dataset(points)).fit(points)


@pytest.mark.parametrize("seed", range(10))
def test_perpendicular_line_and_circle_match_scikit_image(seed):
    from skimage.measure import CircleModel, LineModelND

    points = np.random.default_rng(seed).normal(size=(30, 2)) * (1, seed + 0.5)
    for model, oracle, sample in [
        ("line2d", LineModelND, points),
        ("circle", CircleModel, points[:3]),
    ]:
        expected = np.abs(oracle.from_estimate(sample).residuals(points))
        assert np.abs(fit_model(model, sample).residuals(points)) == pytest.approx(
            expected, abs=1e-8
        )


def test_circle_fit_to_a_short_arc_minimizes_geometric_error():
    rng = np.random.default_rng(0)
    angles = rng.uniform(0, 0.9, 200)
    points = 10 * np.column_stack([np.cos(angles), np.sin(angles)]) + rng.normal(0, 0.15, (200, 2))
    expected = least_squares(lambda c: np.hypot(*(points - c[:2]).T) - c[2], [0, 0, 10]).x
    circle = fit_model("circle", points)
    assert (*circle.center, circle.radius) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("degree", [2, 3, 4, 5])
def test_polynomials_match_numpy(degree):
    points = np.random.default_rng(degree).normal(3, 2, size=(20, 2))
    expected = np.polyfit(*points.T, degree)[::-1]
    assert fit_model(f"poly{degree}", points).coefficients == pytest.approx(expected)


def test_linear_matches_scikit_learn():
    points = np.random.default_rng(0).normal(size=(40, 5)) * (1, 1e3, 1e-3, 1, 1)
    model, oracle = (
        fit_model("linear", points),
        LinearRegression(tol=0).fit(points[:, :-1], points[:, -1]),
    )
    assert (*model.coefficients, model.intercept) == pytest.approx(
        [*oracle.coef_, oracle.intercept_]
    )


@pytest.mark.parametrize("n_predictors", [15, 16, 100])
def test_linear_fit_to_a_minimal_sample_is_exact(n_predictors):
    rng = np.random.default_rng(0)
    x, weights = rng.normal(size=(n_predictors + 1, n_predictors)), rng.normal(size=n_predictors)
    model = rv.Linear.fit(np.column_stack([x, x @ weights + 3]))
    assert (*model.coefficients, model.intercept) == pytest.approx([*weights, 3])


@pytest.mark.parametrize("axis", [0, 1])
def test_rank_deficient_minimal_sample_with_many_predictors_raises(axis):
    points = np.random.default_rng(0).normal(size=(41, 41))
    points.swapaxes(0, axis)[5] = points.swapaxes(0, axis)[7]
    with pytest.raises(rv.DegenerateError, match="dependent"):
        rv.Linear.fit(points)


def test_builtin_models_are_keyed_by_their_names():
    assert all(name == model_class.name for name, model_class in get_builtin_models().items())


@pytest.mark.parametrize("dataset", DATASETS)
@pytest.mark.parametrize("threshold", [None, "auto"])
def test_builtin_dataset_inliers_are_recovered(dataset, threshold):
    from ransac_viz.datasets.builtin import BUILTINS

    generator, run = BUILTINS[dataset].load, rv.fit(dataset, residual_threshold=threshold)
    n_true = generator.points - round(generator.points * generator.outliers)
    assert run.outcome == "found"
    # The automatic threshold may be up to 30% smaller, to exclude competing structures.
    assert run.inlier_mask[:n_true].mean() > (0.75 if threshold else 0.9)
    assert run.inlier_mask[n_true:].mean() < 0.25


@pytest.mark.parametrize("dataset", DATASETS)
@pytest.mark.parametrize(("scale", "shift"), [(1, 1.7e9), (1e-9, 0), (1e9, 0)])
def test_inliers_are_invariant_to_shift_and_scale(dataset, scale, shift):
    run = rv.fit(dataset)
    points = run.data.points * scale + shift
    transformed = rv.fit(
        points[:, :-1],
        points[:, -1],
        model=run.problem.settings.model,
        residual_threshold=run.residual_threshold * scale,
    )
    assert np.array_equal(transformed.inlier_mask, run.inlier_mask)


@pytest.mark.parametrize("scale", [1, 1e-9, 1e9])
@pytest.mark.parametrize(
    ("model", "sample", "reason"),
    [
        ("line2d", [(1, 1), (1, 1)], "same_point"),
        ("circle", [(0.1, 0.3), (0.2, 0.6), (0.3, 0.9)], "collinear"),
        ("circle", [(1, 1), (1, 1), (2, 5)], "collinear"),
        ("poly2", [(1, 1), (1, 2), (3, 5)], "repeated_x"),
        ("linear", [(0.1, 0.3, 1), (0.2, 0.6, 5), (0.3, 0.9, 2)], "dependent"),
    ],
)
def test_degenerate_samples_are_skipped(model, sample, reason, scale):
    others = np.random.default_rng(0).normal(size=(9, len(sample[0])))
    points = np.concatenate([sample, others]) * scale
    run = rv.fit(points[:, :-1], points[:, -1], model=model, subsets=[range(len(sample))])
    assert run.trials[0].skip_reason == reason


@pytest.mark.parametrize(
    ("model", "x", "y", "message"),
    [
        ("line", [0.1] * 9, range(9), "line2d"),
        ("poly3", [1, 2, 3] * 3, range(9), "lower degree"),
        ("circle", range(9), range(9), "one line"),
        ("line2d", [1] * 9, [2] * 9, "same point"),
        ("linear", [[k, 2 * k] for k in range(9)], range(9), "follows from"),
        ("circle", [[k, k * k] for k in range(9)], range(9), "one x column"),
    ],
)
def test_fully_degenerate_data_raises(model, x, y, message):
    with pytest.raises(rv.InputError, match=message):
        rv.fit(list(x), list(y), model=model)


def test_line2d_fits_an_exactly_vertical_line():
    run = rv.fit([2] * 9 + [7], [*range(9), 3], model="line2d")
    assert (run.model.direction, run.model.point[0], run.n_inliers) == ((0, 1), 2, 9)
