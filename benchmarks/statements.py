"""How often a statement about the data is made where it is false, and where it is true.

python benchmarks/statements.py [SEED]
"""

import itertools
import sys
from collections.abc import Callable, Iterator

import numpy as np
from numpy.random import Generator
from threshold import generate_line_scenes, generate_segment_scenes

import ransac_viz as rv
from ransac_viz.core.arrays import Floats
from ransac_viz.core.diagnostics import Diagnostics

CAMERA = np.array([[600, 0, 320], [0, 600, 240], [0, 0, 1]])


def generate_straight_data(generator: Generator) -> Iterator[Floats]:
    """Yield straight lines with constant noise and outliers, on which no statement is true."""
    for scene in (*generate_line_scenes(generator), *generate_segment_scenes(generator)):
        if not scene.is_inlier.all():
            yield scene.points
    for count, x_spread, degrees, _ in itertools.product(
        (20, 60, 500), (0.3, 1), (3, 30), range(25)
    ):
        x = generator.lognormal(0, x_spread, count)
        y = 10 * x + generator.standard_t(degrees, count)
        y[: count // 5] = generator.uniform(y.min(), y.max(), count // 5)
        yield np.column_stack([x, y])


def generate_graphs(generator: Generator, get_y: Callable[..., Floats]) -> Iterator[Floats]:
    """Yield `get_y(x, noise)`, with a tenth of the points replaced by outliers."""
    for count in (100, 500) * 25:
        x = generator.uniform(1, 10, count)
        y = get_y(x, generator.normal(size=count))
        y[: count // 10] = generator.uniform(y.min(), y.max(), count // 10)
        yield np.column_stack([x, y])


def generate_matches(generator: Generator, max_depth: float) -> Iterator[Floats]:
    """Yield two views of points 4 to `max_depth` away. Some wrong matches share a keypoint."""
    for count, fraction, noise, _ in itertools.product((60, 300), (0.2, 0.5), (0.3, 1), range(25)):
        in_a = generator.uniform([40, 60], [460, 400], (count, 2))
        rays = np.insert(in_a, 2, 1, axis=1) @ np.linalg.inv(CAMERA).T
        seen = (rays * generator.uniform(4, max_depth, (count, 1)) + [0.6, 0.1, 0.2]) @ CAMERA.T
        in_b = seen[:, :2] / seen[:, 2:] + generator.normal(0, noise, (count, 2))
        wrong_count = round(fraction * count)
        in_b[:wrong_count] = generator.uniform([0, 0], [639, 479], (wrong_count, 2))
        in_b[: wrong_count // 2] = in_b[0]
        yield np.column_stack([in_a, in_b])


def diagnose_points(points: Floats) -> Diagnostics:
    return rv.fit(points, max_trials=100).diagnostics


def has_depth(matches: Floats) -> bool:
    blank = np.zeros((480, 640), np.uint8)
    depth = rv.match(blank, blank, matches=(matches[:, :2], matches[:, 2:])).diagnostics.depth
    return bool(depth and depth.is_deep)


def print_row(statement: str, where_false: list[bool], where_true: list[bool]) -> None:
    cells = (f"{sum(each)} of {len(each)}" for each in (where_false, where_true))
    print(f"| {statement} |", " | ".join(cells), "|", flush=True)


def main(seed: int) -> None:
    generator = np.random.default_rng(seed)
    straight = list(map(diagnose_points, generate_straight_data(generator)))
    cases = {
        "the scatter grows or shrinks": (
            lambda each: each.pattern in ("widens", "narrows"),
            lambda x, noise: 3 * x + 0.2 * x * noise,
        ),
        "the points bend": (
            lambda each: each.pattern == "bends",
            lambda x, noise: x**2 + 3 * noise,
        ),
        "another model fits far better": (
            lambda each: each.better_model is not None,
            lambda x, noise: (x - 5) ** 2 + 0.5 * noise,
        ),
    }
    print("| statement | made where false | made where true |\n|---|---|---|")
    for statement, (is_made, get_y) in cases.items():
        positives = map(diagnose_points, generate_graphs(generator, get_y))
        print_row(statement, list(map(is_made, straight)), list(map(is_made, positives)))
    flat, deep = (list(map(has_depth, generate_matches(generator, depth))) for depth in (4, 10))
    print_row("the scene has depth", flat, deep)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 0)
