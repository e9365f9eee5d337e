"""The vectorized residuals equal those of the model classes."""

import numpy as np
import pytest

import ransac_viz as rv
from ransac_viz.core.data import Dataset
from ransac_viz.core.model import DegenerateError
from ransac_viz.models import build_model_spec
from ransac_viz.options.ransac import RansacOptions
from ransac_viz.statistics.batch_residuals import compute_batch_residuals

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")  # degenerate samples give NaN
CLOUD_MODELS = ("plane", "sphere", "line3d", "cylinder")
MODELS = (
    "line",
    "poly2",
    "poly3",
    "poly4",
    "poly5",
    "linear",
    "line2d",
    "circle",
    "ellipse",
    *CLOUD_MODELS,
)


def create_case(name):
    """Return the model's spec, and 40 points that are far from the origin."""
    column_count = 3 if name in (*CLOUD_MODELS, "linear") else 2
    points = np.random.default_rng(0).normal(1e6, 20, (40, column_count))
    return build_model_spec(RansacOptions(model=name), Dataset(points)), points


@pytest.mark.parametrize("name", MODELS)
def test_batch_matches_model_class(name):
    model_spec, points = create_case(name)
    indices = np.random.default_rng(1).permuted(np.tile(np.arange(40), (30, 1)), axis=1)
    samples = indices[:, : model_spec.min_samples]
    actual = np.abs(compute_batch_residuals(model_spec, points, samples))
    expected = np.full_like(actual, np.nan)
    for row, sample in zip(expected, samples, strict=True):
        try:
            row[:] = np.abs(model_spec.fit(points[sample]).residuals(points))
        except DegenerateError:
            continue

    assert np.array_equal(np.isfinite(actual), np.isfinite(expected))
    # The Sampson distance is accurate only near the ellipse.
    max_distance, tolerance = (0.5, 0.15) if name == "ellipse" else (np.inf, 1e-6)
    is_compared = expected < max_distance
    assert np.count_nonzero(expected[is_compared] > 1e-3) >= 5
    assert actual[is_compared] == pytest.approx(expected[is_compared], rel=tolerance, abs=1e-4)


@pytest.mark.parametrize("name", MODELS)
def test_sample_with_a_duplicate_point_is_degenerate(name):
    model_spec, points = create_case(name)
    points[1] = points[0]
    residuals = compute_batch_residuals(model_spec, points, np.arange(model_spec.min_samples)[None])
    assert not np.isfinite(residuals).any()


def test_collinear_sample_has_no_circle():
    points = np.array([[0.0, 0], [1, 2], [3, 6], [5, 1]])
    model_spec = build_model_spec(RansacOptions(model="circle"), Dataset(points))
    assert not np.isfinite(compute_batch_residuals(model_spec, points, np.array([[0, 1, 2]]))).any()


@pytest.mark.parametrize("column_count", [2, 5])
def test_one_extreme_x_does_not_widen_the_threshold_of_a_linear_model(column_count):
    generator = np.random.default_rng(0)
    x = generator.uniform(0, 10, (200, column_count))
    y = x.sum(axis=1) + generator.normal(0, 0.3, 200)
    y[:30] += generator.uniform(5, 30, 30)
    x[-1, 0] = 1e30
    assert rv.fit(x, y).residual_threshold == pytest.approx(2.5 * 0.3, rel=0.2)


@pytest.mark.parametrize("name", ["line3d", "cylinder"])
def test_an_extreme_first_point_does_not_change_the_other_residuals(name):
    model_spec, points = create_case(name)
    samples = np.arange(2, 40).reshape(-1, 2)
    expected = compute_batch_residuals(model_spec, points, samples)
    actual = compute_batch_residuals(model_spec, np.vstack([[1e30] * 3, points[1:]]), samples)
    assert actual[:, 1:] == pytest.approx(expected[:, 1:], abs=1e-6)
