"""How often cylinders and 3-D lines are found, and how often a result names another shape.

python benchmarks/shapes.py [SCENE_COUNT]
"""

import sys
from collections import Counter
from collections.abc import Callable

import numpy as np
from numpy.random import Generator
from scipy.spatial.transform import Rotation

import ransac_viz as rv
from ransac_viz.core.arrays import Floats
from ransac_viz.options.ransac import ModelName

type Shape = Callable[[Generator, int], Floats]  # samples points, within about a unit of the origin


def sample_box(rng: Generator, count: int) -> Floats:
    points = rng.uniform(-1, 1, (count, 3))
    points[np.arange(count), rng.integers(0, 3, count)] = rng.choice([-1, 1], count)
    return points * rng.uniform(0.3, 1, 3)


def sample_corner(rng: Generator, count: int) -> Floats:
    points = rng.uniform(0, 1, (count, 3))
    points[np.arange(count), rng.integers(0, rng.integers(2, 4), count)] = 0
    return 2 * points - 1


def sample_terrain(rng: Generator, count: int) -> Floats:
    xy = rng.uniform(-1, 1, (count, 2))
    heights = np.sin(xy @ rng.normal(0, 4, (2, 6)) + rng.uniform(0, 6, 6)).sum(axis=1)
    return np.column_stack([xy, rng.uniform(0.005, 0.06) * heights])


def sample_stairs(rng: Generator, count: int) -> Floats:
    xy = rng.uniform(-1, 1, (count, 2))
    return np.column_stack([xy, np.floor(xy[:, 0] * rng.uniform(1, 4)) * 0.2])


def sample_arc(rng: Generator, count: int, radius: float, degrees: float) -> Floats:
    angles = np.radians(rng.uniform(0, degrees, count))
    heights = rng.uniform(-1, 1, count)
    return np.column_stack([radius * np.cos(angles), radius * np.sin(angles), heights])


OTHER_SHAPES: dict[str, Shape] = {
    "plane": lambda rng, count: rng.uniform(-1, 1, (count, 3)) * (1, rng.uniform(0.2, 1), 0),
    "box": sample_box,
    "corner": sample_corner,
    "terrain": sample_terrain,
    "stairs": sample_stairs,
    "uniform": lambda rng, count: rng.uniform(-1, 1, (count, 3)) * rng.uniform(0.3, 1, 3),
    "Gaussian": lambda rng, count: rng.normal(0, rng.uniform(0.2, 0.6, 3), (count, 3)),
}
WRONG_MODELS: tuple[ModelName, ...] = ("line3d", "sphere", "cylinder")  # for OTHER_SHAPES
TARGETS: dict[
    str, tuple[ModelName, float, float]
] = {  # the model, the radius and the visible arc in degrees
    "pipe": ("cylinder", 0.3, 360),
    "pipe, one side": ("cylinder", 0.3, 150),
    "tank, a quarter": ("cylinder", 1.0, 90),
    "line": ("line3d", 0.0, 360),
}


def build_scene(rng: Generator, shape: Shape) -> tuple[Floats, Floats, float]:
    """Return noisy points in clutter at map coordinates, the shape's z axis, and the noise."""
    count, noise = int(rng.choice([300, 1000, 3000])), rng.uniform(0.002, 0.012)
    outlier_count = int(count * rng.uniform(0, 0.5))
    inliers = rng.normal(shape(rng, count - outlier_count), noise)
    rotation = Rotation.random(rng=rng)
    points = rotation.apply(np.vstack([inliers, rng.uniform(-1, 1, (outlier_count, 3))]))
    return np.add(points, (5e5, 4e6, 100)), rotation.apply((0, 0, 1)), noise


def measure_target(model: ModelName, radius: float, degrees: float, scene_count: int) -> str:
    found_count = suggested_count = 0
    for seed in range(scene_count):
        rng = np.random.default_rng(seed)
        points, axis, noise = build_scene(rng, lambda r, n: sample_arc(r, n, radius, degrees))
        run = rv.fit(points, model=model, seed=seed)
        found_count += (
            run.outcome == "found"
            and run.diagnostics.better_model is None
            and abs(axis @ run.model.direction) > np.cos(np.radians(1))
            and abs(run.model.to_dict().get("radius", 0) - radius) < max(noise, 0.02 * radius)
        )
        suggested_count += rv.fit(points, max_trials=10).diagnostics.better_model == model
    return f"{found_count} | {suggested_count}"


def measure_other_shape(shape: Shape, scene_count: int) -> str:
    """Count the scenes in which a line, sphere or cylinder is found, or is said to fit better."""
    counts = Counter[str]()
    for seed in range(scene_count):
        points = build_scene(np.random.default_rng(seed), shape)[0]
        for model in ("plane", *WRONG_MODELS):
            run = rv.fit(points, model=model, max_trials=10 if model == "plane" else 200)
            better_model = run.diagnostics.better_model
            counts["named"] += better_model in WRONG_MODELS
            counts[model] += run.outcome == "found" and better_model is None
    return " | ".join(str(counts[key]) for key in (*WRONG_MODELS, "named"))


def main(scene_count: int = 40) -> None:
    print(f"| of {scene_count} scenes | found | named by a plane's result |\n|---|---|---|")
    for name, target in TARGETS.items():
        print(f"| {name} | {measure_target(*target, scene_count)} |", flush=True)
    print(f"\n| wrongly found | {' | '.join(WRONG_MODELS)} | wrongly named |\n{'|---' * 5}|")
    for name, shape in OTHER_SHAPES.items():
        print(f"| {name} | {measure_other_shape(shape, scene_count)} |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
