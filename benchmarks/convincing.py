"""False positives and false negatives of the outcome "found".

python benchmarks/convincing.py [SEED]

The significance tests were developed on seed 0, which also selects the development tables.
"""

import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import product

import numpy as np
from numpy.random import Generator
from real_pairs import load_tables, select_pair

import ransac_viz as rv
from ransac_viz.common.errors import InputError
from ransac_viz.core.arrays import Floats
from ransac_viz.core.data import Dataset
from ransac_viz.options.ransac import RansacOptions
from ransac_viz.solving.solve import solve

type Case = tuple[str, str, rv.Run]  # its row and column in a table
type PointGenerator = Callable[[Generator, int], Floats]
type Curve = Callable[[Floats], list[Floats]]  # from a parameter in -1..1 to x and y

POINT_COUNTS = (10, 20, 50, 300, 2000)
MAX_TRIALS = 300

NOISE_GENERATORS: dict[str, PointGenerator] = {
    "uniform": lambda rng, n: rng.uniform(0, 3.5, (n, 2)),
    "Gaussian": lambda rng, n: rng.normal(size=(n, 2)),
    "exponential": lambda rng, n: rng.exponential(size=(n, 2)),
    "log-normal": lambda rng, n: rng.lognormal(size=(n, 2)),
    "ratings, 1 to 5": lambda rng, n: rng.integers(1, 6, (n, 2)).astype(float),
    "coin flips": lambda rng, n: np.column_stack([rng.random(n), rng.random(n) < 0.5]),
    "uniform, a third copies": lambda rng, n: rng.uniform(0, 3.5, (n, 2))[
        np.maximum(np.arange(n), n // 3)
    ],
}
NOISE_MODELS = ("line", "line2d", "circle", "poly2", "poly5")


def generate_trend(correlation: float, rng: Generator, count: int) -> Floats:
    x, noise = rng.normal(size=(2, count))
    return np.column_stack([x, correlation * x + np.sqrt(1 - correlation**2) * noise])


def generate_spikes(rng: Generator, count: int) -> Floats:
    """Return a constant signal in which 1% of the values, or one, are 15 to 50 sigmas too high."""
    y, spike_count = rng.normal(20, 0.1, count), max(1, count // 100)
    y[rng.choice(count, spike_count, replace=False)] += rng.uniform(1.5, 5, spike_count)
    return np.column_stack([np.arange(count), y])


def generate_curve(curve: Curve, inlier_fraction: float, rng: Generator, count: int) -> Floats:
    """Return `curve` with noise 0.02, among uniform outliers in the square from -1 to 1."""
    points, inlier_count = rng.uniform(-1, 1, (count, 2)), round(inlier_fraction * count)
    points[:inlier_count] = np.column_stack(curve(points[:inlier_count, 0]))
    points[:inlier_count] += rng.normal(0, 0.02, (inlier_count, 2))
    return points


STRUCTURE_GENERATORS: dict[str, tuple[str, PointGenerator]] = {
    "trend, r = 0.9": ("line", partial(generate_trend, 0.9)),
    "trend, r = 0.6": ("line", partial(generate_trend, 0.6)),
    "steady, with spikes": ("line", generate_spikes),
    "line, 30% clutter": ("line", partial(generate_curve, lambda t: [t, 0.7 * t], 0.7)),
    "line, 70% clutter": ("line", partial(generate_curve, lambda t: [t, 0.7 * t], 0.3)),
    "level line, 50% clutter": ("line", partial(generate_curve, lambda t: [t, 0 * t], 0.5)),
    "upright line, alone": ("line2d", partial(generate_curve, lambda t: [0 * t, t], 1)),
    "circle, 50% clutter": (
        "circle",
        partial(generate_curve, lambda t: [0.7 * np.cos(np.pi * t), 0.7 * np.sin(np.pi * t)], 0.5),
    ),
    "quintic, 30% clutter": (
        "poly5",
        partial(generate_curve, lambda t: [t, 4 * t**5 - 5 * t**3 + 1.5 * t], 0.7),
    ),
}


def try_fit(points: Floats, model: str = "line", threshold: float | None = None) -> rv.Run | None:
    """Return None if the points are refused."""
    options = RansacOptions(model=model, residual_threshold=threshold, max_trials=MAX_TRIALS)
    with suppress(InputError):
        return solve(Dataset(points), options)
    return None


def generate_noise_cases(rng: Generator) -> Iterator[Case]:
    for (name, generate), count, model in product(
        NOISE_GENERATORS.items(), POINT_COUNTS, NOISE_MODELS
    ):
        if name == "coin flips" and model in ("line2d", "circle"):
            continue  # as a drawing, they are two exact lines
        for threshold in (None, 0.1, 0.5) * 3:
            if run := try_fit(generate(rng, count), model, threshold):
                yield name, f"{count:,}", run
                yield f"any, with `{model}`", f"{count:,}", run


def generate_structure_cases(rng: Generator) -> Iterator[Case]:
    for (name, (model, generate)), count, _ in product(
        STRUCTURE_GENERATORS.items(), POINT_COUNTS, range(20)
    ):
        if run := try_fit(generate(rng, count), model):
            yield name, f"{count:,}", run


def generate_real_cases(rng: Generator, is_held_out: bool) -> Iterator[Case]:
    for name, table in load_tables():
        pair = select_pair(name, table)
        if pair and pair.is_held_out == is_held_out:
            x, y = pair.points.T
            for row, values in (("as they are", y), ("y shuffled", rng.permutation(y))):
                if run := try_fit(np.column_stack([x, values])):
                    yield row, "pairs", run


def report_instance_counts(rng: Generator) -> None:
    """Print how often 1,000 points on one line, or on two parallel lines, give that count."""
    noises = {"Gaussian": rng.standard_normal, "heavy-tailed": partial(rng.standard_t, 2)}
    print("\n| noise | threshold | one line | a parallel line too |\n|---|---|---|---|")
    for (name, generate_noise), threshold in product(noises.items(), (2.5, 0.5)):
        options = RansacOptions(residual_threshold=threshold, instances=4, max_trials=MAX_TRIALS)
        correct_counts = {1: 0, 2: 0}
        for line_count, _ in product(correct_counts, range(20)):
            x = rng.uniform(0, 50, 1000)
            y = 2 * x + generate_noise(1000) + 8 * rng.integers(line_count, size=1000)
            run = solve(Dataset(np.column_stack([x, y])), options)
            correct_counts[line_count] += len(run.instances) == line_count
        print(f"| {name} | {threshold} | {correct_counts[1]}/20 | {correct_counts[2]}/20 |")


def print_table(title: str, cases: Iterator[Case]) -> None:
    found: dict[str, dict[str, list[bool]]] = defaultdict(lambda: defaultdict(list))
    for row, column, run in cases:
        found[row][column].append(run.outcome == "found")
    columns = list(next(iter(found.values())))
    print(f"\n| {title} | {' | '.join(columns)} |\n|{'---|' * (len(columns) + 1)}")
    for row, cells in sorted(found.items(), key=lambda item: item[0].startswith("any")):
        counts = (f"{sum(cells[column])}/{len(cells[column])}" for column in columns)
        print(f"| {row} | {' | '.join(counts)} |", flush=True)


def main(seed: int) -> None:
    rng = np.random.default_rng(seed)
    print_table("noise", generate_noise_cases(rng))
    print_table("structure", generate_structure_cases(rng))
    print_table("real trends", generate_real_cases(rng, is_held_out=seed != 0))
    report_instance_counts(rng)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1)
