"""Extreme values, such as a no-data marker, must not turn other points into inliers."""

from fractions import Fraction

import numpy as np
import pytest

import ransac_viz as rv

EXTREME_COUNT = 8
SCENES = {
    "line2d": "line",
    "circle": "circle",
    "ellipse": "ellipse",
    "plane": "plane",
    "sphere": "ball",
    "line3d": "cable",
    "cylinder": "pipe",
    "linear": "plane",
}


@pytest.mark.parametrize("magnitude", [1e9, 1e12, 1e18, 3.4e38])
@pytest.mark.parametrize("columns", [slice(None), slice(-1, None)])
@pytest.mark.parametrize("model", SCENES)
def test_extreme_values_do_not_change_the_inliers(model, columns, magnitude):
    expected = rv.fit(SCENES[model], model=model, points=200)
    points = expected.data.points.copy()
    extreme_values = points[:EXTREME_COUNT, columns]
    extreme_values[:] = magnitude * np.random.default_rng(0).uniform(1, 2, extreme_values.shape)
    threshold = expected.residual_threshold
    run = rv.fit(
        points, model=model, residual_threshold=threshold, max_trials=300, no_early_stop=True
    )
    assert np.mean((run.inlier_mask != expected.inlier_mask)[EXTREME_COUNT:]) < 0.05
    assert max(trial.n_inliers for trial in run.trials) < 1.1 * expected.n_inliers
    assert run.least_squares is None or run.least_squares.n_inliers < expected.n_inliers


@pytest.mark.parametrize("order", [1, -1])
def test_line_through_an_extreme_point_has_exact_residuals(order):
    pair = np.array([[1.5, 2.25], [1e30, 2e30]])
    (x1, y1), (x2, y2) = ([Fraction(value) for value in point] for point in pair)
    expected = [float(y - y1 - (y2 - y1) / (x2 - x1) * (x - x1)) for x, y in [(0, 0), (7, 3)]]
    residuals = rv.Line.fit(pair[::order]).residuals(np.array([[0.0, 0], [7, 3]]))
    assert residuals == pytest.approx(expected)


def test_refit_dominated_by_distant_inliers_is_discarded():
    matches = rv.match(model="fundamental").data.points.copy()
    matches[:EXTREME_COUNT] = 1e6
    run = rv.match(
        matches=np.hsplit(matches, 2),
        model="fundamental",
        seed=5,
        max_trials=600,
        no_early_stop=True,
    )
    assert run.best_trial.inlier_mask[:EXTREME_COUNT].all()
    assert run.n_inliers > 80  # of the 88 without the extreme values
