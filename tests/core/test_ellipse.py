import numpy as np
import pytest
from scipy.linalg import eig
from scipy.spatial import KDTree
from support import find_text_faults

import ransac_viz as rv
from ransac_viz.core.model import DegenerateError
from ransac_viz.models.ellipse import Ellipse


def compute_ellipse_points(ellipse, angles):
    (x, y), (a, b), rotation = ellipse.center, ellipse.axes, np.exp(1j * ellipse.angle)
    points = x + 1j * y + rotation * (a * np.cos(angles) + 1j * b * np.sin(angles))
    return np.column_stack([points.real, points.imag])


def make_random_ellipse(rng):
    return Ellipse(tuple(rng.normal(0, 5, 2)), (4, rng.uniform(0.1, 3.5)), rng.uniform(0.1, 3))


def fit_reference_conic(points):
    """Return (a, b, c, d, e, f) with the least algebraic error subject to 4ac - b² = 1.

    This is Fitzgibbon's 6x6 generalized eigenproblem, which SciPy solves by the QZ algorithm.
    """
    x, y = points.T
    design = np.column_stack([x * x, x * y, y * y, x, y, np.ones_like(x)])
    constraint = np.zeros((6, 6))
    constraint[0, 2], constraint[1, 1], constraint[2, 0] = 2, -1, 2
    conics = eig(design.T @ design, constraint)[1].real.T
    return max(conics, key=lambda conic: conic @ constraint @ conic)


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize(("n", "noise"), [(5, 0), (40, 0), (40, 0.05)])
def test_fit_matches_direct_least_squares(seed, n, noise):
    rng = np.random.default_rng(seed)
    points = compute_ellipse_points(make_random_ellipse(rng), np.linspace(0, 5, n)) + rng.normal(
        0, noise, (n, 2)
    )
    centroid = points.mean(axis=0)  # centering keeps the eigenproblem well conditioned
    a, b, c, d, e, f = fit_reference_conic(points - centroid)
    x, y = (compute_ellipse_points(Ellipse.fit(points), np.arange(12) * np.pi / 6) - centroid).T
    values = a * x * x + b * x * y + c * y * y + d * x + e * y + f
    gradient_norms = np.hypot(2 * a * x + b * y + d, b * x + 2 * c * y + e)
    assert values / gradient_norms == pytest.approx(0, abs=1e-6)  # the distances to the conic


@pytest.mark.parametrize("seed", range(12))
def test_residual_is_the_distance_to_the_nearest_point(seed):
    rng = np.random.default_rng(seed)
    ellipse = make_random_ellipse(rng)
    points = np.vstack([ellipse.center, rng.normal(ellipse.center, 3, (300, 2))])
    expected, _ = KDTree(compute_ellipse_points(ellipse, np.linspace(0, 2 * np.pi, 30_000))).query(
        points
    )
    residuals = ellipse.residuals(points)
    assert np.abs(residuals) == pytest.approx(expected, abs=1e-3)
    assert residuals[0] == pytest.approx(-ellipse.axes[1])
    assert ellipse.residuals(ellipse.nearest_points(points)) == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize("second_axis", [0.5, 1, 1 + 2e-16, 2])
def test_center_is_as_far_inside_as_the_shorter_axis(second_axis):
    residuals = Ellipse((0, 0), (1, second_axis), 0).residuals(np.zeros((1, 2)))
    assert residuals == pytest.approx([-min(1, second_axis)])


@pytest.mark.parametrize("semi_minor", [1, 0.5, 0.01, 1e-4])
def test_an_offset_along_the_normal_is_the_residual_even_at_a_sharp_tip(semi_minor):
    rng = np.random.default_rng(0)
    angles, offsets = 10 ** rng.uniform(-6, 0.2, 2000), 10 ** rng.uniform(-8, 2, 2000)
    units = np.column_stack([np.cos(angles), np.sin(angles)])
    normals = units * (semi_minor, 1) / np.hypot(semi_minor * units[:, :1], units[:, 1:])
    points = units * (1, semi_minor) + offsets[:, None] * normals
    residuals = Ellipse((0, 0), (1, semi_minor), 0).residuals(points)
    assert residuals == pytest.approx(offsets, rel=1e-6, abs=0)


@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (1, 5e6), (1e-9, 0), (1e9, 0)])
@pytest.mark.parametrize(
    ("sample", "reason"),
    [
        ([(1, 2)] * 5, "same_point"),
        ([(k, 2 * k) for k in range(5)], "collinear"),
        ([(0, 0), (1, 1), (2, 2), (3, 3), (0, 5)], "many_conics"),
        ([(0, 0), (0, 0), (2, 1), (3, 4), (0, 5)], "many_conics"),
        ([(k, 1 / k) for k in (-2, -1, 1, 2, 4)], "not_ellipse"),
        ([(k, k * k) for k in range(-2, 3)], "not_ellipse"),
        ([(0, 0), (1, 0), (2, 0), (0, 1), (1, 1)], "not_ellipse"),
    ],
)
def test_degenerate_sample_raises_with_its_reason(sample, reason, scale, shift):
    with pytest.raises(DegenerateError, match=reason):
        Ellipse.fit(np.array(sample, float) * scale + shift)


def test_builtin_ellipse_dataset_is_recovered():
    run = rv.fit(model="ellipse")
    assert run.model.center == pytest.approx((7.5, 6.2), abs=0.15)
    assert run.model.axes == pytest.approx((6, 3.2), abs=0.15)
    assert run.model.angle == pytest.approx(0.5, abs=0.05)
    assert not find_text_faults(rv.animate(run))


@pytest.mark.parametrize("axes", [(5, 3), (5, 0.8), (4000, 900)])
@pytest.mark.parametrize("offset", [0, 0.5, -0.5])
def test_trace_has_the_given_residual_or_ends_on_the_major_axis(axes, offset):
    ellipse = Ellipse((1, 2), axes, 0.4)
    points = ellipse.trace(offset, ((-10, 10), (-10, 10)))
    is_on_axis = abs((points - (1, 2)) @ (-np.sin(0.4), np.cos(0.4))) < 1e-9
    residuals = ellipse.residuals(points)
    assert residuals[~is_on_axis] == pytest.approx(offset, abs=1e-4)
    assert (abs(residuals) <= abs(offset) + 1e-4).all()
    assert points[0] == pytest.approx(points[-1])
