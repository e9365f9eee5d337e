"""The significance tests, on data generated with and without structure."""

from dataclasses import dataclass

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from scipy.stats import binom
from sklearn.datasets import make_regression

from ransac_viz.core.data import Dataset
from ransac_viz.core.space import Space
from ransac_viz.datasets.builtin import BUILTINS
from ransac_viz.io.photos.pair import Photo, PhotoPair
from ransac_viz.options.ransac import RansacOptions
from ransac_viz.solving.solve import solve
from ransac_viz.statistics.significance import is_significant
from ransac_viz.statistics.significance.evidence import compute_log_p_value

NOISE_GENERATORS = {
    "uniform": lambda generator, point_count: generator.uniform(0, 3, (2, point_count)),
    "gaussian": lambda generator, point_count: generator.normal(size=(2, point_count)),
    "skewed": lambda generator, point_count: (
        generator.uniform(size=point_count),
        generator.exponential(size=point_count),
    ),
    "ratings": lambda generator, point_count: generator.integers(1, 6, (2, point_count)),
    "binary": lambda generator, point_count: (
        generator.uniform(size=point_count),
        generator.integers(0, 2, point_count),
    ),
    "biased binary": lambda generator, point_count: (
        np.arange(point_count),
        7.3 * (generator.random(point_count) < 0.75),
    ),
    "duplicates": lambda generator, point_count: np.repeat(
        generator.uniform(0, 3, (2, point_count // 5)), 5, axis=1
    ),
}


def is_fit_significant(x, y, threshold="auto", **options):
    run = solve(
        Dataset(np.column_stack([x, y])), RansacOptions(residual_threshold=threshold, **options)
    )
    return is_significant(run.result, run.problem.model_spec)


@pytest.mark.parametrize(
    ("successes", "trials", "probability"), [(8, 10, 0.2), (60, 200, 0.1), (5, 5, 0.3)]
)
def test_log_p_value_is_a_close_bound_on_the_binomial_tail(successes, trials, probability):
    exact = -binom.logsf(successes - 1, trials, probability)
    assert (
        exact - 3
        < -compute_log_p_value(np.array(successes), trials, np.array(probability))
        <= exact + 1e-9
    )


def test_fewer_successes_than_expected_have_a_p_value_of_one():
    assert compute_log_p_value(np.array(2), 10, np.array(0.5)) == 0


@pytest.mark.parametrize("threshold", ["auto", 0.2, 0.8])
@pytest.mark.parametrize("noise", NOISE_GENERATORS)
def test_noise_is_rarely_significant(noise, threshold):
    generator = np.random.default_rng(0)
    sizes = [50, 200] * 4 + [1000]
    assert (
        sum(
            is_fit_significant(*NOISE_GENERATORS[noise](generator, point_count), threshold)
            for point_count in sizes
        )
        <= 1
    )


@pytest.mark.parametrize(
    ("name", "threshold"),
    [
        *[(name, "auto") for name in ("housing", "stars", "phones", "anscombe")],
        *[("housing", 3), ("stars", 0.5), ("stars", 0.7), ("phones", 0.2), ("phones", 0.3)],
        *[("anscombe", 0.1), ("anscombe", 0.5)],
    ],
)
def test_builtin_data_is_significant(name, threshold):
    x, y = BUILTINS[name].load().points.T
    assert is_fit_significant(x, y, threshold)


def test_stars_is_significant_at_a_large_threshold():
    stars = BUILTINS["stars"].load()
    run = solve(stars, RansacOptions(residual_threshold=1), subsets=[[1, 13]])
    assert run.model.slope > 2
    assert is_significant(run.result, run.problem.model_spec)


def test_regression_with_clustered_outliers_is_significant_at_mad_threshold():
    x, y = make_regression(1000, 1, n_informative=1, noise=10, random_state=0)
    generator = np.random.default_rng(0)
    x[:50], y[:50] = generator.normal(3, 0.5, (50, 1)), generator.normal(-3, 10, 50)
    assert is_fit_significant(x, y, "mad")


@pytest.mark.parametrize(
    ("point_count", "correlation"), [(8, 0.99), (20, 0.9), (60, 0.7), (300, 0.4)]
)
def test_correlated_gaussian_data_is_significant(point_count, correlation):
    for seed in range(8):
        samples = np.random.default_rng(seed).normal(size=(point_count, 2))
        x, noise = np.linalg.qr(samples - samples.mean(axis=0))[0].T  # so the correlation is exact
        assert is_fit_significant(x, correlation * x + np.sqrt(1 - correlation**2) * noise), seed


@pytest.mark.parametrize("threshold", ["auto", 0.1])
@pytest.mark.parametrize("slope", [0, 0.3, -50])
@pytest.mark.parametrize("point_count", [3, 4, 5])
def test_few_exactly_collinear_points_are_significant(point_count, slope, threshold):
    assert is_fit_significant(range(point_count), slope * np.arange(point_count) + 0.7, threshold)


@pytest.mark.parametrize("outlier", [30, 1e30])
def test_horizontal_line_with_one_outlier_is_significant(outlier):
    assert is_fit_significant(range(9), [4, 4.01, 4, 3.99, 4, 4.02, 4, 4, outlier])


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("outliers", [10, 30, 50])
def test_horizontal_line_in_uniform_outliers_is_significant(seed, outliers):
    rng = np.random.default_rng(seed)
    y = np.append(rng.uniform(0, 10, outliers), rng.normal(5, 0.25, 100 - outliers))
    assert is_fit_significant(rng.uniform(0, 10, 100), y)


def test_minimal_sample_alone_is_not_significant():
    assert not is_fit_significant([0, 1], [3, 5])
    assert not is_fit_significant([0, 1, 2, 3], [0, 5, 1, 9], 0.01)


@pytest.mark.parametrize("point_count", [30, 300, 3000])
@pytest.mark.parametrize("spikes", [[10], [3, 5, 4], [4, -6]])
@pytest.mark.parametrize("decimals", [1, 8])
def test_constant_signal_with_spikes_is_significant(point_count, spikes, decimals):
    y = np.random.default_rng(point_count).normal(20, 0.1, point_count).round(decimals)
    y[5 : 5 + 3 * len(spikes) : 3] += spikes
    assert is_fit_significant(range(point_count), y)


def test_constant_with_one_spike_is_not_treated_as_binary():
    assert is_fit_significant(range(50), [5] * 20 + [50] + [5] * 29)


def test_constant_with_two_spikes_is_not_treated_as_quantized():
    assert is_fit_significant(range(20), [3] * 18 + [9, 20])


def test_quintic_through_noise_is_rarely_significant():
    noises = np.random.default_rng(0).uniform(size=(20, 2, 50))
    assert sum(is_fit_significant(x, y, model="poly5", max_trials=200) for x, y in noises) <= 1


@pytest.mark.parametrize("slope", [0, 0.7])
def test_line_with_five_percent_inliers_is_significant(slope):
    rng = np.random.default_rng(0)
    x, y = rng.uniform(-50, 50, (2, 20_000))
    y[:1000] = slope * x[:1000] + rng.normal(0, 0.5, 1000)
    assert is_fit_significant(x, y, 1.25)


def test_duplicate_points_count_once():
    x, y = np.random.default_rng(0).uniform(size=(2, 100))
    x[:60], y[:60] = 0, 0
    assert not is_fit_significant(x, y, 0.02)


def test_equal_ratings_count_separately():
    rng = np.random.default_rng(0)
    x = rng.integers(1, 6, 500)
    y = np.where(rng.random(500) < 0.6, x, rng.integers(1, 6, 500))
    assert len(set(zip(x, y, strict=True))) == 25  # so the distinct points show no trend
    assert is_fit_significant(x, y, 0.5)


@dataclass
class UserPlane:
    """A plane, as a user would define it."""

    center: np.ndarray
    normal: np.ndarray
    min_samples = 3

    @classmethod
    def fit(cls, points):
        center = points.mean(axis=0)
        return cls(center, np.linalg.svd(points - center, full_matrices=False)[2][-1])

    def residuals(self, points):
        return (points - self.center) @ self.normal


class UnsignedUserPlane(UserPlane):
    def residuals(self, points):
        return abs(super().residuals(points))


def get_outcome(space, points, model, threshold):
    options = RansacOptions(residual_threshold=threshold, model=model, max_trials=300)
    return solve(Dataset(points, space=space), options).outcome


ROTATIONS = {
    "floor": Rotation.identity(),
    "wall": Rotation.from_euler("x", 90, degrees=True),
    "other wall": Rotation.from_euler("y", 90, degrees=True),
    "slanting wall": Rotation.from_euler("xz", [90, 40], degrees=True),
    "ramp": Rotation.from_euler("xyz", [20, 50, 70], degrees=True),
}


@pytest.mark.parametrize("model", [UserPlane, UnsignedUserPlane])
@pytest.mark.parametrize("inlier_count", [300, 150])
@pytest.mark.parametrize("orientation", ROTATIONS)
def test_plane_is_found_at_any_orientation(orientation, inlier_count, model):
    rng = np.random.default_rng(0)
    points = rng.uniform(-1, 1, (300, 3))
    points[:inlier_count, 2] = rng.normal(0, 0.005, inlier_count)
    assert get_outcome(Space(), ROTATIONS[orientation].apply(points), model, 0.0125) == "found"


@pytest.mark.parametrize("noise", ["uniform", "normal"])
@pytest.mark.parametrize("orientation", ROTATIONS)
def test_cloud_without_a_plane_is_unconvincing(orientation, noise):
    points = getattr(np.random.default_rng(0), noise)(size=(300, 3))
    assert (
        get_outcome(Space(), ROTATIONS[orientation].apply(points), UserPlane, 0.05)
        == "unconvincing"
    )


@dataclass
class UserFundamental:
    """By the eight-point algorithm. A residual is B's distance from its epipolar line."""

    matrix: np.ndarray
    min_samples = 8

    @staticmethod
    def compute_rays(matches):
        return (np.insert(xy / 400 - 1, 2, 1, axis=1) for xy in (matches[:, :2], matches[:, 2:]))

    @classmethod
    def fit(cls, matches):
        a, b = cls.compute_rays(matches)
        return cls(np.linalg.svd((b[:, :, None] * a[:, None]).reshape(-1, 9))[2][-1].reshape(3, 3))

    def residuals(self, matches):
        a, b = self.compute_rays(matches)
        lines = a @ self.matrix.T
        return 400 * abs((lines * b).sum(axis=1)) / np.hypot(lines[:, 0], lines[:, 1])


PHOTO = Photo(np.zeros((1, 1, 3), np.uint8), (800, 800), "blank")


@pytest.mark.parametrize("outlier_count", [0, 40])
@pytest.mark.parametrize("translation", [(1, 0, 0), (0, 1, 0), (0.5, 0.5, 1)])
def test_fundamental_matrix_of_a_deep_scene_is_found(translation, outlier_count):
    rng = np.random.default_rng(0)
    scene = rng.uniform([-3, -3, 4], [3, 3, 12], (120, 3))
    views = [
        400 + 400 * camera_points[:, :2] / camera_points[:, 2:]
        for camera_points in (scene, scene + translation)
    ]
    matches = np.hstack(views) + rng.normal(0, 0.3, (120, 4))
    matches[:outlier_count, 2:] = rng.uniform(0, 800, (outlier_count, 2))
    assert get_outcome(PhotoPair(PHOTO, PHOTO), matches, UserFundamental, 2) == "found"


@pytest.mark.parametrize("point_count", [15, 40, 250])
@pytest.mark.parametrize("y_scatter", [40, 400])
def test_unrelated_views_have_no_fundamental_matrix(point_count, y_scatter):
    rng = np.random.default_rng(0)
    matches = rng.uniform(0, 800, (point_count, 4))
    matches[:, 3] = matches[:, 1] + rng.normal(
        0, y_scatter, point_count
    )  # unrelated photos match at similar heights
    assert get_outcome(PhotoPair(PHOTO, PHOTO), matches, UserFundamental, 2) != "found"


@dataclass
class UserTranslation:
    translation: np.ndarray
    min_samples, residual_dims = 1, 2

    @classmethod
    def fit(cls, matches):
        return cls((matches[:, 2:] - matches[:, :2]).mean(axis=0))

    def residuals(self, matches):
        return np.hypot(*(matches[:, 2:] - matches[:, :2] - self.translation).T)


def test_translation_with_parallax_is_found_without_a_density_edge():
    rng = np.random.default_rng(0)
    in_a = rng.uniform(0, 800, (200, 2))
    in_b = in_a + rng.normal(0, 1, (200, 2))
    in_b[:, 0] += rng.uniform(50, 80, 200)  # nearer things move further
    assert (
        get_outcome(PhotoPair(PHOTO, PHOTO), np.hstack([in_a, in_b]), UserTranslation, 3) == "found"
    )


@pytest.mark.parametrize("orientation", ROTATIONS)
def test_noisy_plane_is_found_at_a_small_threshold(orientation):
    rng = np.random.default_rng(0)
    points = np.column_stack([rng.uniform(-1, 1, (300, 2)), 0.02 * rng.standard_t(3, 300)])
    assert get_outcome(Space(), ROTATIONS[orientation].apply(points), UserPlane, 0.005) == "found"


def test_four_nearly_collinear_points_are_significant():
    assert is_fit_significant([1, 2, 3, 4], [2.1, 3.9, 6.05, 8])
