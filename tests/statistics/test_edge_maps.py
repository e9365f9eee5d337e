"""Edge maps: the automatic threshold fits one curve, and not several side by side."""

import numpy as np
import pytest

import ransac_viz as rv

ANGLES = np.linspace(0, 2 * np.pi, 3000)


def generate_arc(a, b, angles=ANGLES[:1800]):
    return np.column_stack([a * np.cos(angles), b * np.sin(angles)])


def rasterize_curves(*curves):
    return np.unique(np.vstack(curves).round(), axis=0)


@pytest.mark.parametrize("instances", [1, 3])
def test_nested_arcs_are_separated(instances):
    points = rasterize_curves(generate_arc(120, 90), generate_arc(100, 78), generate_arc(70, 40))
    run = rv.fit(*points.T, model="ellipse", instances=instances)
    assert run.residual_threshold < 2
    widths = [each.result.inliers[:, 0].max() for each in run.instances]
    assert widths == pytest.approx([120, 100, 70][:instances], abs=1)


def test_one_of_many_parallel_lines_is_found():
    lines = (np.linspace([x, 0], [x + 20, 200], 500) for x in range(0, 120, 10))
    run = rv.fit(*rasterize_curves(*lines).T, model="line2d")
    assert (run.outcome, run.n_inliers) == ("found", pytest.approx(201, abs=20))


def test_perturbed_circle_keeps_every_point():
    radii = 100 + 2 * np.sin(5 * ANGLES)
    points = rasterize_curves(generate_arc(radii, radii, ANGLES))
    assert rv.fit(*points.T, model="circle").n_inliers == len(points)


@pytest.mark.parametrize("point_count", [50, 500, 2000])
def test_rounded_noise_has_no_thin_structure(point_count):
    x, y = np.random.default_rng(0).normal(0, 2, (2, point_count))
    for columns in ((x, y), (x, y.round()), (x.round(), y.round()), (x, x + y / 5)):
        run = rv.fit(*columns, model="line2d")
        assert run.outcome != "found" or run.n_inliers > 0.9 * point_count


def test_line_along_a_row_of_circles_is_tangent():
    rings = rasterize_curves(
        *(np.add(generate_arc(15, 15, ANGLES), [40 * i, 0]) for i in range(10))
    )
    assert rv.fit(*rings.T, model="line2d", residual_threshold=1.5).assessment == "tangent"


def test_dashed_line_is_found():
    dashes = (np.linspace([x, x / 3], [x + 9, x / 3 + 3], 30) for x in range(0, 400, 20))
    run = rv.fit(*rasterize_curves(*dashes, generate_arc(30, 30, ANGLES) - 80).T, model="line2d")
    assert (run.outcome, run.n_inliers >= 200) == ("found", True)


@pytest.mark.parametrize(("photo", "model"), [("coins", "circle"), ("camera", "line2d")])
def test_threshold_of_dense_edge_map_matches_one_contour(photo, model):
    from skimage import data, feature

    points = np.argwhere(feature.canny(getattr(data, photo)(), 2.5))
    assert 0.5 <= rv.fit(*points.T, model=model, max_trials=1).residual_threshold < 3
