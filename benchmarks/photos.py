"""`match` on real photos, against OpenCV and scikit-image.

    python benchmarks/photos.py DIR [PART...]

DIR is the samples directory of OpenCV, which Debian's opencv-doc has as
/usr/share/doc/opencv-doc/examples/data. The parts are accuracy, scenes, unrelated, speed
and command.
It needs the `bench` extra. Times are CPU time.
"""

import itertools
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import cv2
import numpy as np
from PIL import Image
from skimage import data
from skimage.measure import ransac
from skimage.transform import FundamentalMatrixTransform, ProjectiveTransform

import ransac_viz as rv
from ransac_viz.core.arrays import Floats
from ransac_viz.core.data import Dataset
from ransac_viz.options.ransac import RansacOptions
from ransac_viz.solving.solve import solve

SEEDS = range(10)
# The scene type of each pair. A static or purely rotating camera counts as flat.
PAIRS = {
    ("motorcycle", "motorcycle_right"): "deep",
    ("aloeL.jpg", "aloeR.jpg"): "deep",
    ("leuvenA.jpg", "leuvenB.jpg"): "deep",
    ("left.jpg", "right.jpg"): "deep",
    ("Blender_Suzanne1.jpg", "Blender_Suzanne2.jpg"): "deep",
    ("graf1.png", "graf3.png"): "flat",
    ("box.png", "box_in_scene.png"): "flat",
    ("imageTextN.png", "imageTextR.png"): "flat",
    ("basketball1.png", "basketball2.png"): "flat",
}
UNRELATED_PHOTOS = (
    "graf1.png",
    "leuvenA.jpg",
    "building.jpg",
    "home.jpg",
    "messi5.jpg",
    "board.jpg",
)


@cache
def load_photo(name: str) -> Any:
    if name.startswith("motorcycle"):
        return data.stereo_motorcycle()[name.endswith("right")]
    return np.asarray(Image.open(Path(sys.argv[1], name)).convert("RGB"))


@cache
def find_own_matches(a: str, b: str) -> Dataset:
    return rv.match(load_photo(a), load_photo(b), max_trials=1).data


@cache
def find_opencv_matches(a: str, b: str, max_ratio: float = 0.8) -> Dataset:
    """Match as OpenCV's tutorials do: SIFT, and only Lowe's ratio test."""
    (keypoints_a, descriptors_a), (keypoints_b, descriptors_b) = map(detect_opencv_features, (a, b))
    nearest = cv2.BFMatcher().knnMatch(descriptors_a, descriptors_b, k=2)
    kept = [best for best, second in nearest if best.distance < max_ratio * second.distance]
    matches = (
        [keypoints_a[each.queryIdx].pt for each in kept],
        [keypoints_b[each.trainIdx].pt for each in kept],
        [each.distance for each in kept],
    )
    return rv.match(load_photo(a), load_photo(b), matches=matches, max_trials=1).data


@cache
def detect_opencv_features(name: str) -> Any:
    return cv2.SIFT_create(5000).detectAndCompute(load_photo(name), None)


def load_ground_truth(name: str) -> Floats:
    """Return correspondences from the published disparities or homography."""
    if name == "graf1.png":
        storage = cv2.FileStorage(str(Path(sys.argv[1], "H1to3p.xml")), cv2.FILE_STORAGE_READ)
        points_a = np.mgrid[0:800:20, 0:640:20].reshape(2, -1).T.astype(float)
        points_b = rv.Homography(storage.getNode("H13").mat()).apply(points_a)
        return np.hstack([points_a, points_b])[
            ((points_b > 0) & (points_b < (800, 640))).all(axis=1)
        ]
    disparity = (
        data.stereo_motorcycle()[2] if name == "motorcycle" else load_photo("aloeGT.png")[..., 0]
    )
    y, x = (each[::101] for each in np.nonzero(np.isfinite(disparity) & (disparity > 0)))
    return np.column_stack([x, y, x - disparity[y, x], y]).astype(float)


def compute_median_error(model: Any, truth: Floats) -> float:
    """Return the median distance in B from a true match to its prediction or epipolar line."""
    if not isinstance(model, rv.Fundamental):
        return float(np.median(np.hypot(*(model.apply(truth[:, :2]) - truth[:, 2:]).T)))
    p, q, r = model.compute_lines_in_b(truth[:, :2]).T
    return float(np.median(np.abs(p * truth[:, 2] + q * truth[:, 3] + r) / np.hypot(p, q)))


def fit_with_opencv(run: rv.Run, seed: int) -> Any:
    """Shuffle the matches with `seed`, because OpenCV's own seed is fixed."""
    points, threshold = (
        np.random.default_rng(seed).permutation(run.data.points),
        run.residual_threshold,
    )
    point_sets = points[:, :2].copy(), points[:, 2:].copy()
    if isinstance(run.model, rv.Homography):
        return rv.Homography(
            cv2.findHomography(*point_sets, cv2.RANSAC, threshold, maxIters=10_000)[0]
        )
    # OpenCV uses the distance to the epipolar line, about √2 times the Sampson distance.
    return rv.Fundamental(
        cv2.findFundamentalMat(*point_sets, cv2.FM_RANSAC, 2**0.5 * threshold, 0.99, 10_000)[0]
    )


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def report_accuracy() -> None:
    print("| pair | matches | uniform | PROSAC | OpenCV | trials: uniform, PROSAC |")
    print("|---|---|---|---|---|---|")
    for (a, b), scene in PAIRS.items():
        if a not in ("motorcycle", "aloeL.jpg", "graf1.png"):
            continue
        settings, truth = (
            RansacOptions(model="fundamental" if scene == "deep" else None),
            load_ground_truth(a),
        )
        for matcher, matches in (
            ("own", find_own_matches(a, b)),
            ("OpenCV", find_opencv_matches(a, b)),
        ):
            uniform, prosac = (
                [solve(matches, replace(settings, sampler=sampler, seed=seed)) for seed in SEEDS]
                for sampler in ("uniform", "prosac")
            )
            models = [[run.model for run in runs] for runs in (uniform, prosac)]
            models.append([fit_with_opencv(uniform[0], seed) for seed in SEEDS])
            errors = ([compute_median_error(model, truth) for model in each] for each in models)
            cells = [f"{np.median(each):.2f} ({max(each):.2f})" for each in errors]
            trials = (
                f"{np.median([len(run.trials) for run in runs]):.0f}" for runs in (uniform, prosac)
            )
            print_row(a, f"{len(matches.points):,} {matcher}", *cells, ", ".join(trials))


def report_scenes() -> None:
    print("| pair | is | matches | homography keeps, and says | fundamental keeps, and says |")
    print("|---|---|---|---|---|")
    for (a, b), scene in PAIRS.items():
        for matcher, matches in (
            ("own", find_own_matches(a, b)),
            ("OpenCV", find_opencv_matches(a, b)),
        ):
            runs = (
                solve(matches, RansacOptions(model=model))
                for model in ("homography", "fundamental")
            )
            cells = " | ".join(f"{run.n_inliers}, {classify_scene(run)}" for run in runs)
            print_row(a, scene, f"{len(matches.points):,} {matcher}", cells)


def classify_scene(run: rv.Run) -> str:
    if run.outcome != "found":
        return "no match"
    depth = run.diagnostics.depth
    return "deep" if depth and depth.is_deep else "flat" if depth and depth.is_flat else "neither"


def report_unrelated() -> None:
    matchers: dict[str, Callable[[str, str], Dataset]] = {
        "own": find_own_matches,
        "OpenCV": lambda a, b: find_opencv_matches(a, b, 0.85),
    }
    for (matcher, find_matches), model in itertools.product(
        matchers.items(), ("homography", "fundamental")
    ):
        pairs = list(itertools.combinations(UNRELATED_PHOTOS, 2))
        runs = (
            solve(find_matches(a, b), RansacOptions(model=model, max_trials=2000)) for a, b in pairs
        )
        n_found = sum(run.outcome == "found" for run in runs)
        print(
            f"{model}, {matcher} matches: {n_found} of {len(pairs)} unrelated pairs match",
            flush=True,
        )


def measure_cpu_seconds(call: Callable[[], object]) -> float:
    times = []
    for _ in range(3):
        start = time.process_time()
        call()
        times.append(time.process_time() - start)
    return min(times)


@patch("skimage.measure.fit._dynamic_max_trials", lambda *_: np.inf)  # disables early stopping
def report_speed(n_trials: int = 500) -> None:
    print("| model | matches | ransac-viz, s | scikit-image, s | its time over ours |")
    print("|---|---|---|---|---|")
    peers = {"homography": ProjectiveTransform, "fundamental": FundamentalMatrixTransform}
    for model, a, b in (
        ("homography", "graf1.png", "graf3.png"),
        ("fundamental", "aloeL.jpg", "aloeR.jpg"),
    ):
        for matches in (
            find_own_matches(a, b),
            find_opencv_matches(a, b),
            find_opencv_matches(a, b, 1),
        ):
            settings = RansacOptions(model=model, max_trials=n_trials, no_early_stop=True)
            problem, point_sets = solve(matches, settings).problem, np.hsplit(matches.points, 2)
            own_seconds = measure_cpu_seconds(partial(solve, matches, settings))
            arguments = point_sets, peers[model], problem.sample_size, problem.threshold
            peer_seconds = measure_cpu_seconds(
                partial(ransac, *arguments, max_trials=n_trials, rng=0)
            )
            print_row(
                model,
                len(matches.points),
                f"{own_seconds:.3f}",
                f"{peer_seconds:.3f}",
                f"{peer_seconds / own_seconds:.1f}x",
            )


def report_command() -> None:
    """Time whole commands, imports included, in alternation."""

    def measure_command(name: str, directory: str) -> float:
        start = os.times()
        command = [sys.executable, "-m", "ransac_viz", name, "-o", f"{directory}/a.gif"]
        subprocess.run(command, check=True, capture_output=True)
        return sum(os.times()[2:4]) - sum(start[2:4])

    with tempfile.TemporaryDirectory() as directory:
        times = [[measure_command(n, directory) for n in ("animate", "match")] for _ in range(5)]
    default_seconds, match_seconds = np.min(times, axis=0)
    print("| animate, s | match, s | ratio |\n|---|---|---|")
    print_row(
        f"{default_seconds:.2f}", f"{match_seconds:.2f}", f"{match_seconds / default_seconds:.1f}x"
    )


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    cv2.setNumThreads(1)
    for part in (report_accuracy, report_scenes, report_unrelated, report_speed, report_command):
        if part.__name__.removeprefix("report_") in sys.argv[2:] or not sys.argv[2:]:
            part()
            print()
