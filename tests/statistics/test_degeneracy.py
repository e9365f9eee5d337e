"""A plane through a row of points, along a pipe or around a solid is not a success."""

from dataclasses import dataclass

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import ransac_viz as rv


@dataclass
class UserLine:
    min_samples = 2
    n_columns = 3
    center: np.ndarray
    direction: np.ndarray

    @classmethod
    def fit(cls, points):
        center = points.mean(axis=0)
        return cls(center, np.linalg.svd(points - center, full_matrices=False)[2][0])

    def residuals(self, points):
        return np.linalg.norm(np.cross(points - self.center, self.direction), axis=1)


@dataclass
class UserUprightCylinder:
    min_samples = 3
    n_columns = 3
    center: np.ndarray
    radius: float

    @classmethod
    def fit(cls, points):
        design = np.column_stack([2 * points[:, :2], np.ones(len(points))])
        *center, constant = np.linalg.lstsq(design, (points[:, :2] ** 2).sum(axis=1))[0]
        return cls(np.array(center), np.sqrt(constant + np.dot(center, center)))

    def residuals(self, points):
        return np.hypot(*(points[:, :2] - self.center).T) - self.radius


def add_noise_and_outliers(points, generator):
    outliers = generator.uniform(points.min(axis=0) - 0.3, points.max(axis=0) + 0.3, (80, 3))
    return np.vstack([generator.normal(points, 0.003), outliers])


def generate_pipe(length):
    angles, heights = np.random.default_rng(0).uniform(0, [2 * np.pi, length], (1500, 2)).T
    return np.column_stack([0.2 * np.cos(angles), 0.2 * np.sin(angles), heights])


def fit_plane(points, threshold, seed=1):
    """Fit `points` after adding noise and outliers, and rotating them."""
    generator = np.random.default_rng(seed)
    cloud = add_noise_and_outliers(points, generator)
    rotated = Rotation.random(rng=generator).apply(cloud)
    return rv.fit(rotated, residual_threshold=threshold, max_trials=300)


@pytest.mark.parametrize("threshold", ["auto", 0.003, 0.03])
@pytest.mark.parametrize("seed", range(2))
def test_row_of_points_is_collinear(threshold, seed):
    run = fit_plane(np.linspace([0, 0, 0], [3, 0, 0], 400), threshold, seed)
    assert (run.outcome, run.assessment) == ("unconvincing", "collinear")


@pytest.mark.parametrize("threshold", ["auto", 0.005, 0.03, 0.1, 0.3])
@pytest.mark.parametrize("length", [1.5, 6])
def test_pipe_is_degenerate_at_any_threshold(threshold, length):
    run = fit_plane(generate_pipe(length), threshold)
    assert run.outcome == "unconvincing"
    assert run.assessment in ("tangent", "collinear", "volumetric")


@pytest.mark.parametrize("threshold", ["auto", 1, 10])
def test_band_around_a_solid_is_volumetric(threshold):
    solid = np.random.default_rng(0).normal(0, [1.5, 1, 0.4], (1000, 3))
    run = fit_plane(solid, threshold)
    assert (run.outcome, run.assessment) == ("unconvincing", "volumetric")
    assert run.diagnostics.least_squares == "unknown"


def test_sphere_is_not_volumetric():
    assert rv.fit("ball").assessment == "convincing"


@pytest.mark.parametrize("threshold", ["auto", 0.003, 0.03])
@pytest.mark.parametrize(("width", "curvature"), [(0.3, 0), (4, 0), (4, 0.12)])
def test_narrow_or_slightly_curved_surface_is_a_plane(threshold, width, curvature):
    x, y = np.random.default_rng(0).uniform(-0.5, 0.5, (2, 1500))
    points = np.column_stack([6 * x, width * y, -curvature * y**2])
    assert fit_plane(points, threshold).outcome == "found"


@pytest.mark.parametrize("threshold", ["auto", 0.01])
@pytest.mark.parametrize(
    ("model", "points"),
    [(UserLine, np.linspace([0, 0, 0], [3, 1, 2], 400)), (UserUprightCylinder, generate_pipe(6))],
    ids=["line", "cylinder"],
)
def test_elongated_inliers_determine_an_elongated_model(model, points, threshold):
    cloud = add_noise_and_outliers(points, np.random.default_rng(0))
    run = rv.fit(cloud, model=model, residual_threshold=threshold)
    assert (run.outcome, run.assessment) == ("found", "convincing")
    assert run.n_inliers > 0.95 * len(points)
