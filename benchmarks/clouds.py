"""Fits in point clouds: agreement with Open3D, and speed against it, pyRANSAC-3D and scikit-image.

    pip install -e ".[dev,bench]"
    OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 python benchmarks/clouds.py [CLOUD THRESHOLD ...]

Each CLOUD is a file or the name of built-in data. It prints Markdown tables.
"""

import sys
from collections.abc import Iterator

import numpy as np
import peers
import skimage.data
from speed import FitCase, print_fit_table, print_row

import ransac_viz as rv


def generate_street(n_points: int) -> np.ndarray:
    """Simulate a roof-mounted 64-beam lidar scan of a street with cars and houses."""
    rng = np.random.default_rng(0)
    elevation = np.radians(rng.choice(np.linspace(-24.8, 2, 64), 2 * n_points))
    azimuth = rng.uniform(0, 2 * np.pi, 2 * n_points)
    rays = np.column_stack(
        [
            np.cos(elevation) * np.cos(azimuth),
            np.cos(elevation) * np.sin(azimuth),
            np.sin(elevation),
        ]
    )
    houses = [((x, y, -2), (x + 14, y + 11, 8)) for x in range(-70, 70, 18) for y in (9, -21)]
    car_positions = [(-14, 4), (-7, 4.2), (5, 4), (12, -5.5), (3, -6), (-10, -6), (20, 0)]
    cars = [((x, y, -1.5), (x + 4.2, y + 1.8, -0.25)) for x, y in car_positions]
    ranges = np.where(rays[:, 2] < 0, -1.73 / rays[:, 2], np.inf)
    for low, high in houses + cars:
        to_low, to_high = low / rays, high / rays
        near, far = (
            np.minimum(to_low, to_high).max(axis=1),
            np.maximum(to_low, to_high).min(axis=1),
        )
        ranges = np.where((near > 0) & (near < far), np.minimum(near, ranges), ranges)
    points = (rays * ranges[:, None])[ranges < 80][:n_points]
    return points + rng.normal(0, 0.02, points.shape)


def load_stereo_scan() -> np.ndarray:
    """Return scikit-image's Middlebury motorcycle, from its measured disparities, in meters."""
    disparities = skimage.data.stereo_motorcycle()[2]
    rows, columns = np.nonzero(np.isfinite(disparities))
    pixel_size = 0.193 / (disparities[rows, columns].astype(float) + 31.086)
    pixels = np.column_stack([columns - 311.193, rows - 254.877, np.full(len(rows), 994.978)])
    return pixels * pixel_size[:, None]


def generate_in_clutter(model: str, n_points: int) -> np.ndarray:
    """Return a shape with noise of 0.02, and as many uniform outliers."""
    rng = np.random.default_rng(0)
    points = rng.uniform(-5, 5, (n_points, 3))
    inliers = points[::2]
    if model == "plane":
        inliers[:, 2] = inliers[:, :2] @ [0.3, -0.2]
    elif model == "sphere":
        inliers *= 3 / np.linalg.norm(inliers, axis=1, keepdims=True)
    else:
        inliers[:, 1:] = inliers[:, :1] * [0.3, -0.2]
    return points + rng.normal(0, 0.02, points.shape)


def load_cloud(source: str) -> np.ndarray:
    run = rv.fit(source, residual_threshold=1, max_trials=1, refit="none", instances=1)
    return np.array(run.data.points, order="C")


def generate_cases() -> Iterator[FitCase]:
    yield FitCase("stereo scan", "plane", load_stereo_scan(), 0.02)
    for n_points in (2_000, 20_000, 100_000, 343_000, 1_000_000):
        yield FitCase("simulated street", "plane", generate_street(n_points), 0.05)
    for model, n_points in (("plane", 343_000), ("sphere", 50_000), ("line3d", 50_000)):
        for size in (500, n_points):
            yield FitCase("half outliers", model, generate_in_clutter(model, size), 0.05)
    for source, threshold in zip(sys.argv[1::2], sys.argv[2::2], strict=True):
        yield FitCase(source.rpartition("/")[2], "plane", load_cloud(source), float(threshold))


def print_agreement_table() -> None:
    print_row("cloud", "threshold", "inliers", "Open3D's", "angle between the planes", header=True)
    for name, points, threshold in (
        ("`floor`", load_cloud("floor"), 0.02),
        ("`room`", load_cloud("room"), 0.03),
        ("simulated street", generate_street(50_000), 0.05),
    ):
        run = rv.fit(points, residual_threshold=threshold)
        plane, inliers = peers.fit_with_open3d(points, threshold, 2000)
        angle = np.degrees(np.arccos(min(1, abs(plane[:3] @ run.model.normal))))
        print_row(name, threshold, f"{run.n_inliers:,}", f"{len(inliers):,}", f"{angle:.2f}°")


if __name__ == "__main__":
    print_agreement_table()
    print_fit_table(generate_cases())
