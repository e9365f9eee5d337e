"""The cell-based inlier counter, against a count over every point."""

import numpy as np
import pytest

import ransac_viz as rv

LATTICE = np.indices((21, 21, 21)).reshape(3, -1).T  # residuals often equal the threshold


@pytest.mark.parametrize(
    "points",
    [LATTICE, LATTICE * 0.1, LATTICE + 5e6, LATTICE[:6400], LATTICE[:7], LATTICE * 0],
    ids=["integers", "tenths", "map coordinates", "whole cells", "one cell", "one point"],
)
def test_the_count_is_exact_on_the_boundary_of_the_band(points, monkeypatch):
    monkeypatch.setattr("ransac_viz.models.plane_counter.BATCH_SIZE", 16)  # so there are several
    points = np.asfortranarray(points, float)
    count_inliers = rv.Plane.build_inlier_counter(points)
    for normal in (*np.eye(3), (0.6, 0.8, 0.0)):
        plane = rv.Plane(tuple(normal), tuple(points[len(points) // 2]))
        for threshold in (0.3, 1, 7, 100):
            expected = np.sum(np.abs(plane.residuals(points)) <= threshold)
            assert count_inliers(plane, threshold) == expected
