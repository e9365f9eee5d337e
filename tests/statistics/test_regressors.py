"""The other methods of `compare`, against scikit-learn."""

import numpy as np
import pytest
from sklearn.linear_model import HuberRegressor, LinearRegression, TheilSenRegressor
from support import generate_noisy_line

import ransac_viz as rv
from ransac_viz.statistics.regressors import fit_by_method

ESTIMATORS = {
    "least-squares": LinearRegression(),
    "huber": HuberRegressor(),
    "theil-sen": TheilSenRegressor(random_state=0),
}


def predict_y(method, run):
    points = run.data.points
    return points[:, -1] - fit_by_method(method, run.problem).residuals(points)


@pytest.mark.parametrize("method", ESTIMATORS)
@pytest.mark.parametrize(
    ("data", "options", "degree"),
    [("stars", {}, 1), ("parabola", {"points": 16}, 2), ("factors", {"points": 12}, 1)],
)
def test_predictions_equal_those_of_scikit_learn(method, data, options, degree):
    run = rv.fit(data, max_trials=1, **options)
    x, y = run.data.points[:, :-1], run.data.points[:, -1]
    features = np.hstack([x**power for power in range(1, degree + 1)])
    expected = ESTIMATORS[method].fit(features, y).predict(features)
    assert predict_y(method, run) == pytest.approx(expected, abs=1e-3 * np.ptp(y))


def test_theil_sen_draws_the_subsets_of_scikit_learn(monkeypatch):
    monkeypatch.setattr("ransac_viz.statistics.regressors.MAX_SUBSETS", 50)
    x, y = generate_noisy_line(1)
    expected = TheilSenRegressor(max_subpopulation=50, random_state=7).fit(x[:, None], y)
    model = fit_by_method("theil-sen", rv.fit(x, y, seed=7, residual_threshold=1).problem)
    assert (model.slope, model.intercept) == pytest.approx((*expected.coef_, expected.intercept_))


def test_huber_reaches_its_minimum_far_from_the_origin():
    run = rv.fit("phones")
    x, y = run.data.points[:, :1] - 1950, run.data.points[:, 1]
    assert predict_y("huber", run) == pytest.approx(HuberRegressor().fit(x, y).predict(x), abs=1e-4)


@pytest.mark.parametrize("method", ESTIMATORS)
@pytest.mark.parametrize(("x_unit", "y_unit"), [(1e-9, 1e-12), (1e12, 1e15)])
def test_extreme_units_give_the_fit_of_ordinary_ones(method, x_unit, y_unit):
    x, y = generate_noisy_line(0, n=30)
    expected = predict_y(method, rv.fit(x, y, residual_threshold=1))
    run = rv.fit(x * x_unit, y * y_unit, residual_threshold=y_unit)
    # The spatial median weighs the slope against the intercept, so it depends on the units.
    tolerance = 0.05 if method == "theil-sen" else 1e-3
    assert predict_y(method, run) / y_unit == pytest.approx(expected, abs=tolerance * np.ptp(y))


@pytest.mark.parametrize("method", ESTIMATORS)
@pytest.mark.parametrize("slope", [0, 3])
def test_exact_data_gives_the_exact_line(method, slope):
    x = np.arange(8.0)
    run = rv.fit(x, slope * x + 2, residual_threshold=0.1)
    assert predict_y(method, run) == pytest.approx(slope * x + 2, abs=1e-6)
