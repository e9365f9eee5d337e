"""The plane and the sphere, against independent solvers."""

import numpy as np
import pytest
from scipy.optimize import least_squares

import ransac_viz as rv
from ransac_viz.core.model import DegenerateError


@pytest.mark.parametrize("seed", range(12))
def test_plane_matches_svd_at_any_scale_and_offset(seed):
    rng = np.random.default_rng(seed)
    scale, n_points = 10.0 ** rng.integers(-9, 9), 3 if seed % 2 else 50
    rotation = np.linalg.qr(rng.normal(size=(3, 3)))[0]
    points = scale * (
        rng.normal(size=(n_points, 3)) * (3, 2, 0.1) @ rotation + rng.normal(0, 1e5, 3)
    )
    offsets = points - points.mean(axis=0)
    normal = np.linalg.svd(offsets)[2][2]
    plane = rv.Plane.fit(points)
    assert np.abs(plane.residuals(points)) == pytest.approx(abs(offsets @ normal), abs=scale * 1e-7)
    assert np.linalg.norm(plane.to_dict()["normal"]) == pytest.approx(1)
    assert points.mean(axis=0) @ plane.normal == pytest.approx(plane.to_dict()["offset"])


def test_sphere_fit_to_a_small_cap_minimizes_geometric_error():
    rng = np.random.default_rng(0)
    directions = rng.normal((0, 0, 3), 1, (200, 3))
    points = (7, -2, 1) + 5 * directions / np.linalg.norm(directions, axis=1)[:, None]
    points += rng.normal(0, 0.05, points.shape)
    expected = least_squares(
        lambda p: np.linalg.norm(points - p[:3], axis=1) - p[3], (7, -2, 1, 5)
    ).x
    sphere = rv.Sphere.fit(points)
    assert (*sphere.center, sphere.radius) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    ("model_class", "points", "reason"),
    [
        (rv.Plane, np.outer([0.1, 0.2, 0.7], [1, 3, 7]) + 1e6, "one_line"),
        (rv.Plane, np.outer(np.arange(9), [0.1, 0.3, 0.7]), "one_line"),
        (rv.Plane, np.ones((3, 3)), "same_point"),
        (rv.Sphere, np.array([[0, 0, 1], [1, 0, 2], [0, 1, 1], [3, 4, 4.0]]), "one_plane"),
    ],
)
def test_degenerate_sample_raises_with_its_reason(model_class, points, reason):
    with pytest.raises(DegenerateError, match=reason):
        model_class.fit(points)


@pytest.mark.parametrize("score", ["count", "msac", "lmeds"])
@pytest.mark.parametrize("refit", ["final", "best", "each", "none"])
def test_every_scoring_and_refit_recovers_the_sphere(score, refit):
    run = rv.fit("ball", points=200, outliers=0.3, score=score, refit=refit)
    assert (*run.model.center, run.model.radius) == pytest.approx((2, 2, 1.6, 1.4), abs=0.1)


def test_vertical_and_horizontal_planes_are_recovered():
    planes = [instance.model for instance in rv.fit("room").instances]
    expected = [(0, 0, 1, 0), (0, 1, 0, 4), (1, 0, 0, 0)]
    assert np.array([(*p.normal, p.offset) for p in planes]) == pytest.approx(
        np.array(expected), abs=0.01
    )


def test_floor_dataset_has_one_third_inliers():
    run = rv.fit("floor")
    assert run.n_inliers / len(run.data.points) == pytest.approx(0.32, abs=0.01)


@pytest.mark.parametrize(("offset", "extreme_value"), [(0, 0), (5e6, 0), (0, 1e30)])
def test_fast_counter_matches_the_exact_count(offset, extreme_value):
    points = np.random.default_rng(0).normal(size=(50_000, 3)) * (40, 40, 0.05) + offset
    points[0] += extreme_value
    run = rv.fit(points, residual_threshold=0.05, max_trials=70, no_early_stop=True)
    counts = [
        np.sum(np.abs(trial.model.residuals(run.data.points)) <= 0.05) for trial in run.trials
    ]
    assert [trial.n_inliers for trial in run.trials] == counts
