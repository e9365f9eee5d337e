"""The automatic threshold, against scenes whose noise and inliers are known."""

from dataclasses import dataclass, replace

import numpy as np
import pytest
from scipy.stats import theilslopes

import ransac_viz as rv
from ransac_viz.common.errors import InputError
from ransac_viz.core.data import Dataset
from ransac_viz.core.model import ModelSpec
from ransac_viz.core.space import PlanarSpace
from ransac_viz.datasets.builtin import BUILTINS
from ransac_viz.models import build_model_spec
from ransac_viz.options.ransac import RansacOptions
from ransac_viz.solving.solve import solve
from ransac_viz.statistics.analysis import DataAnalysis
from ransac_viz.statistics.quantization import estimate_step
from ransac_viz.statistics.threshold import compute_mad_threshold


def load_builtin_points(name):
    return BUILTINS[name].load().points


def fit_auto(points, **options):
    return solve(Dataset(points), RansacOptions(residual_threshold="auto", **options))


def estimate_threshold(points, model_spec):
    return DataAnalysis(points, model_spec).threshold


def estimate_line_threshold(points):
    return estimate_threshold(points, build_model_spec(RansacOptions(), Dataset(points)))


def generate_offset_line(seed, point_count=200, outlier_fraction=0.4, slope=3):
    """Return a line with noise 1, whose first `outlier_fraction` are 10 to 40 too high."""
    generator = np.random.default_rng(seed)
    x = generator.uniform(0, 10, point_count)
    y = slope * x + generator.normal(size=point_count)
    y[: round(outlier_fraction * point_count)] += generator.uniform(
        10, 40, round(outlier_fraction * point_count)
    )
    return np.column_stack([x, y])


@dataclass
class UserCircle:
    center: np.ndarray
    radius: float

    @classmethod
    def fit(cls, points):
        design = np.column_stack([2 * points, np.ones(len(points))])
        *center, constant = np.linalg.lstsq(design, (points**2).sum(axis=1))[0]
        return cls(np.array(center), np.sqrt(constant + np.dot(center, center)))

    def residuals(self, points):
        return np.hypot(*(points - self.center).T) - self.radius


@dataclass
class UserTranslation:
    offset: np.ndarray

    @classmethod
    def fit(cls, matches):
        return cls((matches[:, 2:] - matches[:, :2]).mean(axis=0))

    def residuals(self, matches):
        return np.hypot(*(matches[:, 2:] - matches[:, :2] - self.offset).T)


def test_mad_is_the_median_absolute_deviation_of_y():
    assert compute_mad_threshold(np.column_stack([range(7), [1, 1, 2, 2, 4, 6, 9]])) == 1


def test_mad_of_zero_is_refused():
    with pytest.raises(InputError, match="zero"):
        compute_mad_threshold(np.column_stack([range(5), [4, 4, 4, 4, 30]]))


@pytest.mark.parametrize("slope", [0, 0.5, 100])
@pytest.mark.parametrize("outlier_fraction", [0, 0.3, 0.6])
def test_threshold_is_independent_of_slope_and_outliers(slope, outlier_fraction):
    for seed in range(2):
        run = fit_auto(generate_offset_line(seed, outlier_fraction=outlier_fraction, slope=slope))
        assert 1.6 < run.residual_threshold < 3.3
        assert not run.inlier_mask[: round(200 * outlier_fraction)].any()
        assert run.model.slope == pytest.approx(slope, abs=0.2)


@pytest.mark.parametrize("point_count", [2, 3, 4, 6, 10, 30, 100])
def test_clean_data_keeps_nearly_every_point(point_count):
    assert (
        np.mean(
            [
                fit_auto(generate_offset_line(seed, point_count, outlier_fraction=0)).n_inliers
                for seed in range(10)
            ]
        )
        > 0.96 * point_count
    )


@pytest.mark.parametrize(
    ("scale", "shift"), [((1, 1e-9), 0), ((1e-6, 7e12), 0), ((1, -3), 0), ((1, 1), (1.7e9, 1e6))]
)
def test_threshold_is_equivariant_to_scale_and_shift(scale, shift):
    points = generate_offset_line(0)
    expected = estimate_line_threshold(points) * abs(scale[1])
    assert estimate_line_threshold(points * scale + shift) == pytest.approx(
        expected, rel=0.04, abs=0
    )


@pytest.mark.parametrize(
    ("y", "expected_count"),
    [
        ([4, 4.01, 4, 3.99, 4, 4.02, 4, 4, 30], 8),
        ([4, 4, 4, 4, 4, 4, 4, 4, 30], 8),
        ([0, 1, 2, 30, 4], 4),
        ([3] * 18 + [9, 20], 18),
        ([5, 5, 5, 5, 9, 5, 5, 20], 6),
        (3 * np.arange(10) / 10 + 0.7, 10),
        (np.round(np.arange(60) * 0.13), 60),
        ([0, 0, 0, 0], 4),
        ([7, 7, 7], 3),
    ],
)
def test_exact_or_rounded_data_keeps_its_inliers(y, expected_count):
    run = fit_auto(np.column_stack([np.arange(len(y)) / 10, y]))
    assert run.residual_threshold > 0
    assert run.n_inliers == expected_count


def test_a_rating_scale_is_not_mistaken_for_exact_lines():
    generator = np.random.default_rng(0)
    x = generator.integers(1, 6, 300)
    y = np.clip(np.round(x + generator.normal(0, 0.8, 300)), 1, 5)
    assert fit_auto(np.column_stack([x, y])).n_inliers > 280


@pytest.mark.parametrize("stuck_count", [30, 80])
def test_a_stuck_sensor_is_not_the_structure(stuck_count):
    points = generate_offset_line(0, outlier_fraction=0)
    points[:stuck_count, 1] = -10
    assert fit_auto(points).model.slope == pytest.approx(3, abs=0.2)


def test_line_with_five_percent_inliers_is_found():
    generator = np.random.default_rng(0)
    points = generator.uniform(0, 100, (20_000, 2))
    assert estimate_line_threshold(points) > 50
    points[:1000, 1] = generator.normal(0.5 * points[:1000, 0] + 20, 0.3)
    run = fit_auto(points)
    assert 0.5 < run.residual_threshold < 2  # the clutter inside the band widens it a little
    assert (run.outcome, run.model.slope) == ("found", pytest.approx(0.5, abs=0.01))


def test_repeating_every_point_changes_nothing():
    points = generate_offset_line(0, point_count=30)
    assert estimate_line_threshold(np.repeat(points, 5, axis=0)) == estimate_line_threshold(points)


@pytest.mark.parametrize("column", [0, 1])
@pytest.mark.parametrize("extreme_value", [1e30, -1e300])
def test_one_extreme_value_barely_changes_threshold(column, extreme_value):
    points = generate_offset_line(0)
    expected = estimate_line_threshold(points)
    points[0, column] = extreme_value
    assert estimate_line_threshold(points) == pytest.approx(expected, rel=0.1)


def test_work_is_bounded_and_repeatable_on_large_data():
    points = generate_offset_line(0, point_count=200_000)
    line, sizes = build_model_spec(RansacOptions(), Dataset(points)), []

    def record_fit(selected):
        sizes.append(len(selected))
        return line.fit(selected)

    threshold = estimate_threshold(points, replace(line, name="own", fit=record_fit))
    assert threshold == estimate_line_threshold(points) == pytest.approx(2.5, rel=0.15)
    assert len(sizes) < 1100
    assert max(sizes) <= 1000


@pytest.mark.parametrize("seed", range(4))
def test_phones_rejects_the_years_in_another_unit(seed):
    phones = fit_auto(load_builtin_points("phones"), seed=seed)
    assert 0.1 < phones.model.slope < 0.13
    assert not phones.inlier_mask[14:20].any()  # 1964 to 1969


@pytest.mark.parametrize("seed", range(3))
def test_heteroscedastic_line_keeps_most_points(seed):
    x = np.geomspace(1, 1000, 100)
    run = fit_auto(np.column_stack([x, 2 * x * np.random.default_rng(seed).normal(1, 0.03, 100)]))
    assert run.n_inliers > 60
    assert run.model.slope == pytest.approx(2, rel=0.04)


@pytest.mark.parametrize("curve", [np.exp, np.sqrt, np.square])
def test_line_fitted_to_a_curve_keeps_most_points(curve):
    x = np.linspace(0, 4, 120)
    assert fit_auto(np.column_stack([x, curve(x)])).n_inliers > 60


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", ["imputed", "converted"])
def test_one_level_of_rounded_values_is_not_the_structure(kind, seed):
    generator = np.random.default_rng(seed)
    x = generator.uniform(0, 10, 300)
    y, slope = np.round(0.4 * x + generator.normal(0, 0.3, 300)), 0.4
    if kind == "imputed":
        y[0] = y.mean()
    else:
        y, slope = np.round((y + 28) / 1.8, 2), slope / 1.8
    run = fit_auto(np.column_stack([x, y]))
    assert run.n_inliers > 285
    assert run.model.slope == pytest.approx(slope, rel=0.1)


@pytest.mark.parametrize("refit", ["final", "none", "best", "each"])
@pytest.mark.parametrize("duplicate", [(0, 0), (0, 5)], ids=["off the line", "on it"])
def test_duplicate_point_has_one_vote(duplicate, refit):
    generator = np.random.default_rng(0)
    x = generator.uniform(1, 10, 40)
    points = np.vstack([[duplicate] * 60, np.column_stack([x, generator.normal(2 * x + 5, 0.1)])])
    for seed in range(2):
        run = fit_auto(points, seed=seed, refit=refit)
        assert (run.model.slope, run.model.intercept) == pytest.approx((2, 5), abs=0.4)
        assert run.best_consensus.n_inliers <= 41
        assert run.n_inliers == run.inlier_mask.sum()


def test_given_threshold_counts_every_duplicate():
    points = np.vstack(
        [
            np.zeros((60, 2)),
            generate_offset_line(0, point_count=40, outlier_fraction=0) + np.array([0, 50]),
        ]
    )
    assert solve(Dataset(points), RansacOptions(residual_threshold=1)).best_consensus.n_inliers > 60


@pytest.mark.parametrize("name", ["parabola", "cubic", "quartic", "quintic"])
def test_polynomials_get_the_threshold_of_their_noise(name):
    scene = BUILTINS[name]
    for seed in range(4):
        data = scene.load(seed=seed)
        threshold = estimate_threshold(
            data.points, build_model_spec(RansacOptions(model=scene.model), data)
        )
        assert 0.7 < threshold / scene.residual_threshold < 1.3


@pytest.mark.parametrize(
    ("values", "expected"),
    [([1, 2, 2, 5], 0.5), ([0.1, 0.4, 0.8], 0.05), ([1, 1, 1, 2, 2, 2, 2.16, 3, 3, 4, 4], 0.5)],
)
def test_rounding_error_is_half_a_step(values, expected):
    assert estimate_step(np.array(values, dtype=float)) / 2 == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(3))
def test_several_circles_give_the_noise_of_one(seed):
    generator = np.random.default_rng(seed)
    angles = generator.uniform(0, 2 * np.pi, 240)
    centers = np.repeat([[60, 60], [110, 80], [90, 140]], 80, axis=0)
    circles = centers + 40 * np.column_stack([np.cos(angles), np.sin(angles)])
    points = np.vstack([generator.normal(circles, 1), generator.uniform(0, 200, (80, 2))])
    assert 1.5 < estimate_threshold(points, ModelSpec("own", 3, UserCircle.fit, PlanarSpace())) < 4


def test_two_dimensional_residuals_give_their_rms_threshold():
    generator = np.random.default_rng(0)
    matches = generator.uniform(0, 600, (300, 4))
    matches[:90, 2:] = generator.normal(matches[:90, :2] + 25, 1)
    model_spec = ModelSpec("own", 1, UserTranslation.fit, PlanarSpace(), residual_dims=2)
    assert estimate_threshold(matches, model_spec) == pytest.approx(2.5 * np.sqrt(2), rel=0.2)


@pytest.mark.parametrize("order", [1, -1])
def test_a_coarse_grid_in_one_column_does_not_widen_a_perpendicular_band(order):
    x = np.arange(40)
    y = 1000 * x + x * 37 % 11 * 50 + (x % 5 == 0) * 20_000
    run = solve(Dataset(np.column_stack([x, y][::order])), RansacOptions(model="line2d"))
    assert np.array_equal(run.inlier_mask, x % 5 != 0)


def test_exact_line_admits_no_outliers():
    x, y = np.random.default_rng(0).uniform(0, 100, (2, 200))
    y[:70] = x[:70]
    assert np.array_equal(fit_auto(np.column_stack([x, y])).inlier_mask, x == y)


@pytest.mark.parametrize("model", ["line", "line2d"])
@pytest.mark.parametrize("degrees", [-72, -45, 0, 20, 60])
def test_segment_with_two_thirds_outliers_is_found(degrees, model):
    generator, angle = np.random.default_rng(abs(degrees)), np.radians(degrees)
    along = generator.uniform(-120, 120, (100, 1)) * [np.cos(angle), np.sin(angle)]
    outliers = generator.uniform([-250, -140], [250, 140], (200, 2))
    run = fit_auto(np.vstack([generator.normal(along, 1), outliers]), model=model)
    assert run.outcome == "found"
    assert run.model.slope == pytest.approx(np.tan(angle), rel=0.03, abs=0.01)
    assert 90 <= run.n_inliers <= 115


@pytest.mark.parametrize("seed", range(3))
def test_partly_rounded_values_do_not_flatten_the_line(seed):
    generator = np.random.default_rng(seed)
    bills = generator.lognormal(2.9, 0.4, 240)
    tips = generator.normal(0.1 * bills + 1, 0.8)
    tips = np.where(generator.random(240) < 0.5, tips.round(), tips.round(2))
    run = fit_auto(np.column_stack([bills, tips]))
    assert run.model.slope == pytest.approx(np.polyfit(bills, tips, 1)[0], rel=0.15)


def test_tilted_plane_with_integer_heights_is_one_structure():
    generator = np.random.default_rng(0)
    x, y = generator.uniform(-300, 300, (2, 1500))
    z = np.append(600 + 0.003 * x[:1300] + 0.002 * y[:1300], generator.uniform(520, 595, 200))
    run = rv.fit(x, y, z=z.round())
    assert run.n_inliers == 1300
    assert run.model.normal[:2] == pytest.approx((-0.003, -0.002), abs=3e-4)


@pytest.mark.parametrize("seed", range(6))
def test_threshold_is_invariant_to_row_order_units_and_sign(seed):
    generator = np.random.default_rng(seed)
    x = generator.lognormal(size=[30, 300, 3000][seed % 3]).round(1)
    points = np.column_stack([x, (x * generator.lognormal(0, 0.5, len(x))).round(2)])
    expected = estimate_line_threshold(points)
    assert estimate_line_threshold(generator.permutation(points)) == expected
    converted = estimate_line_threshold(points * [3.7, -1000])
    assert converted == pytest.approx(1000 * expected, rel=0.04)


def test_threshold_of_stars_is_stable_without_any_one_row():
    stars = load_builtin_points("stars")
    thresholds = [estimate_line_threshold(np.delete(stars, row, axis=0)) for row in range(47)]
    assert 0.7 < min(thresholds) < max(thresholds) < 1


@pytest.mark.parametrize(
    ("y", "outliers"),
    [([1, 2, 3, 4, 10], [4]), ([1, -23, 7, 10, 13], [1]), ([1, 3, 5, 7, 1, 11, 13, -8], [4, 7])],
)
def test_outliers_among_few_integers_are_rejected(y, outliers):
    run = fit_auto(np.column_stack([np.arange(len(y)), y]))
    assert np.flatnonzero(~run.inlier_mask).tolist() == outliers


@pytest.mark.parametrize("outlier_count", [0, 3])
def test_ten_points_are_almost_always_classified_correctly(outlier_count):
    generator, x, error_count = np.random.default_rng(0), np.arange(10), 0
    for slope in np.linspace(0, 10, 60):
        is_outlier = generator.permutation(10) < outlier_count
        offsets = is_outlier * generator.choice([-1, 1], 10) * generator.uniform(10, 40, 10)
        run = fit_auto(np.column_stack([x, generator.normal(slope * x + offsets)]))
        error_count += (run.inlier_mask == is_outlier).any()
    assert error_count <= 6


@pytest.mark.parametrize("seed", range(4))
def test_distant_cluster_does_not_widen_the_band_of_a_shallow_line(seed):
    generator = np.random.default_rng(seed)
    x = generator.uniform(0, 10, 16)
    line = np.column_stack([x, generator.normal(0.5 * x, 1)])
    cluster = generator.normal([25, -30], [1.5, 10.5], (24, 2))
    assert estimate_line_threshold(np.vstack([line, cluster])) < 4


def test_mode_of_a_skewed_column_is_not_the_structure():
    slope_ratios = []
    for seed in range(10):
        generator = np.random.default_rng(seed)
        x = generator.exponential(size=200)
        y = (x + 0.3) * generator.gamma(0.7, size=200)
        slope_ratios.append(fit_auto(np.column_stack([x, y])).model.slope / theilslopes(y, x).slope)
    assert 0.5 < min(slope_ratios) < max(slope_ratios) < 2.5


@pytest.mark.parametrize("seed", range(4))
def test_heap_of_most_rows_inside_a_trend_is_not_the_structure(seed):
    """As in years of schooling, where over half of the answers are 12."""
    generator = np.random.default_rng(seed)
    x = generator.normal(12, 3, 800).round()
    latent = generator.normal(0.8 * (x - 12), 2.2)
    y = 12 + (np.sign(latent) * np.maximum(np.abs(latent) - 2, 0)).round()
    assert np.mean(y == 12) > 0.5
    run = fit_auto(np.column_stack([x, y]))
    assert run.model.slope == pytest.approx(np.polyfit(x, y, 1)[0], rel=0.3)


@pytest.mark.parametrize("slope", [0, 0.5, 2])
@pytest.mark.parametrize("point_count", [300, 1000])
def test_one_sided_outliers_that_adjoin_a_shallow_line_are_rejected(slope, point_count):
    generator = np.random.default_rng(0)
    x = generator.uniform(0, 10, point_count)
    y = generator.normal(slope * x)
    y[::2] += generator.exponential(15, point_count // 2)
    model = fit_auto(np.column_stack([x, y])).model
    assert np.abs(model.predict(x) - slope * x).max() < 1  # least squares is off by 7.5


@pytest.mark.parametrize("sign", [-1, 1])
def test_burst_of_outliers_at_the_end_of_a_flat_line_is_rejected(sign):
    generator = np.random.default_rng(0)
    y = generator.normal(size=300)
    y[-90:] += sign * generator.uniform(8, 30, 90)
    run = fit_auto(np.column_stack([np.arange(300), y]))
    assert not run.inlier_mask[-90:].any()
    assert run.n_inliers > 200


@pytest.mark.parametrize("is_one_sided", [False, True])
def test_exact_minority_inside_a_trend_is_not_the_structure(is_one_sided):
    generator = np.random.default_rng(0)
    x, noise = generator.uniform(0, 100, 1000), generator.normal(size=1000)
    y = x + (np.abs(noise) if is_one_sided else noise)
    y[:150] = x[:150]
    assert fit_auto(np.column_stack([x, y]).round(3)).n_inliers > 900
