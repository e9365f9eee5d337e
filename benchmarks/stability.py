"""How often `analyze_stability` names a known cause, and its speed relative to scikit-learn.

python benchmarks/stability.py verdicts [SEED] [CASES]    CASES for each model and cause
python benchmarks/stability.py speed
python benchmarks/stability.py costly                     options that make runs long
"""

import sys
import time
from collections import Counter
from collections.abc import Callable
from typing import Any, get_args

import numpy as np
from numpy.random import Generator
from sklearn.linear_model import RANSACRegressor

import ransac_viz as rv
from ransac_viz.core.arrays import Floats
from ransac_viz.models import get_builtin_models
from ransac_viz.options.ransac import TWO_VIEW_MODELS
from ransac_viz.solving.stability.analysis import Verdict

CAUSES = get_args(Verdict.__value__)
SIZE = 400  # of the box that holds the points
MIN_SEPARATION = 10  # between two structures, in standard deviations of the noise
VERDICT_SEEDS = 40
SPEED_POINTS = 500
TIGHT = {"residual_threshold": 0.002}
COSTLY_CASES: list[tuple[str, dict[str, Any]]] = [
    *((model, TIGHT) for model in ("poly5", "ellipse", "sphere", "cylinder", "line3d")),
    *((model, {"residual_threshold": 0.2}) for model in TWO_VIEW_MODELS),
    ("line", {"score": "r2"}),
    ("line", {"min_inliers": "99%"}),
    ("line", {"min_samples": 12}),
    ("line", {"no_early_stop": True}),
    ("circle", TIGHT | {"score": "msac"}),
    ("circle", TIGHT | {"refit": "each"}),
    ("cylinder", {"refit": "each"}),
    ("plane", {"instances": 3}),
    ("plane", {"normal": "1,0,0"}),
    ("fundamental", {"score": "lmeds"}),
]

type ShapeGenerator = Callable[[Generator, int], Floats]


def generate_line(generator: Generator, count: int) -> Floats:
    x = generator.uniform(0, SIZE, count)
    return np.column_stack([x, np.interp(x, (0, SIZE), generator.uniform(0, SIZE, 2))])


def generate_circle(generator: Generator, count: int) -> Floats:
    angles, center = generator.uniform(0, 2 * np.pi, count), generator.uniform(120, 280, 2)
    return center + generator.uniform(60, 120) * np.column_stack([np.cos(angles), np.sin(angles)])


def generate_plane(generator: Generator, count: int) -> Floats:
    xy = generator.uniform(0, SIZE, (count, 2))
    z = (xy - SIZE / 2) @ generator.uniform(-0.3, 0.3, 2) + generator.uniform(120, 280)
    return np.column_stack([xy, z])


def generate_matches(generator: Generator, count: int) -> Floats:
    in_a = generator.uniform(60, SIZE - 60, (count, 2))
    in_b = in_a @ (np.eye(2) + generator.uniform(-0.03, 0.03, (2, 2)))
    return np.column_stack([in_a, in_b + generator.uniform(-35, 35, 2)])


SHAPES: dict[str, ShapeGenerator] = {
    "line": generate_line,
    "scikit-learn": generate_line,
    "circle": generate_circle,
    "plane": generate_plane,
    "homography": generate_matches,
}


def generate_separate_shape(generator: Generator, kind: str, first: Floats, noise: float) -> Floats:
    """Redraw a shape until most of its points are clear of the noise around `first`."""
    model = get_builtin_models().get(kind, rv.Line).fit(first)
    while True:
        second = SHAPES[kind](generator, len(first))
        if np.median(np.abs(model.residuals(second))) > MIN_SEPARATION * noise:
            return second


def generate_case(
    generator: Generator, kind: str, cause: str, count: int
) -> tuple[Floats, dict[str, Any]]:
    """Return points and options that differ from a healthy case only in `cause`."""
    is_matches = kind == "homography"
    noise = generator.uniform(0.4, 1) * (1 if is_matches else 3)
    outlier_fraction = generator.uniform(0.15, 0.4)
    options: dict[str, Any] = {"residual_threshold": generator.uniform(3, 4) * noise}
    match cause:
        case "threshold_too_tight":
            options["residual_threshold"] = generator.uniform(0.2, 0.5) * noise * (1 + is_matches)
        case "threshold_too_loose":
            options["residual_threshold"] = generator.uniform(0.2, 0.4) * SIZE
        case "too_few_trials":
            outlier_fraction, options["max_trials"] = 0.5, int(generator.integers(2, 6))
        case "multiple_structures":
            outlier_fraction /= 2
        case "no_structure":
            outlier_fraction, options["max_trials"] = 1, 100
    structure_count = 2 if cause == "multiple_structures" else 1
    size = round(count * (1 - outlier_fraction) / structure_count)
    inliers = SHAPES[kind](generator, size)
    if structure_count == 2:
        inliers = np.vstack([inliers, generate_separate_shape(generator, kind, inliers, noise)])
    first_noisy_column = {"homography": 2, "circle": 0}.get(kind, -1)
    noisy = inliers[:, first_noisy_column:]
    noisy += generator.normal(0, noise, noisy.shape)
    outliers = generator.uniform(0, SIZE, (count - len(inliers), inliers.shape[1]))
    return generator.permutation(np.vstack([inliers, outliers])), options


def fit_case(kind: str, points: Floats, options: dict[str, Any]) -> rv.Run:
    if kind == "scikit-learn":
        regressor = RANSACRegressor(random_state=0, **options)
        return rv.from_sklearn(regressor, points[:, :1], points[:, 1])
    if kind == "homography":
        blank = np.zeros((SIZE + 1, SIZE + 1), np.uint8)
        return rv.match(blank, blank, matches=(points[:, :2], points[:, 2:]), **options)
    options = {"model": kind} | options
    return rv.fit(points, **options)


def print_verdicts(seed: int = 0, case_count: int = 4) -> None:
    print("| cause | right | with a recommendation | other verdicts |\n|---|---|---|---|")
    for cause_index, cause in enumerate(CAUSES):
        generator, errors, recommended_count = np.random.default_rng([seed, cause_index]), [], 0
        for kind in [*SHAPES] * case_count:
            points, options = generate_case(
                generator, kind, cause, int(generator.integers(60, 300))
            )
            report = rv.analyze_stability(fit_case(kind, points, options), seeds=VERDICT_SEEDS)
            recommended_count += bool(report.recommended)
            errors += [f"{report.verdict} ({kind})"] * (report.verdict != cause)
        total = case_count * len(SHAPES)
        others = ", ".join(f"{count} {name}" for name, count in Counter(errors).items())
        cells = cause, f"{total - len(errors)} of {total}", recommended_count, others
        print("|", " | ".join(map(str, cells)), "|", flush=True)


def measure_sklearn_loop(points: Floats, options: dict[str, Any], report: Any) -> float:
    """Return the CPU seconds that scikit-learn takes for the sweep and the recommendation.

    It runs every twentieth seed. Candidates that the report tried and rejected are not counted.
    """
    rows = [({"residual_threshold": r.residual_threshold}, r.n_seeds) for r in report.thresholds]
    if report.recommended.keys() - {"residual_threshold"}:
        rows.append((report.recommended, report.to_dict()["recommended_result"]["n_seeds"]))
    seconds = 0.0
    for keywords, seed_count in rows:
        seeds, start = range(0, seed_count, 20), time.process_time()
        for seed in seeds:
            regressor = RANSACRegressor(random_state=seed, **options | keywords)
            regressor.fit(points[:, :1], points[:, 1])
        seconds += (time.process_time() - start) * seed_count / len(seeds)
    return seconds


def print_speed() -> None:
    rv.analyze_stability(rv.fit(), seeds=2)  # imports are not timed
    print(f"| {SPEED_POINTS} points |", " | ".join(CAUSES), "|\n|" + "---|" * (len(CAUSES) + 1))
    for kind in SHAPES:
        cells = []
        for cause in CAUSES:
            points, options = generate_case(np.random.default_rng(0), kind, cause, SPEED_POINTS)
            run = fit_case(kind, points, options)
            start = time.process_time()
            report = rv.analyze_stability(run)
            seconds = time.process_time() - start
            cells.append(f"{seconds:.1f} s, {report.to_dict()['n_seeds']} seeds")
            if kind == "scikit-learn":
                cells[-1] += f" ({measure_sklearn_loop(points, options, report) / seconds:.0f}x)"
        print(f"| {kind} |", " | ".join(cells), "|", flush=True)


def fit_costly_case(model: str, options: dict[str, Any]) -> rv.Run:
    generator = np.random.default_rng(0)
    if model in TWO_VIEW_MODELS:
        matches, _ = generate_case(generator, "homography", "stable", SPEED_POINTS)
        return fit_case("homography", matches, options | {"model": model})
    builtin: dict[str, Any] = {"model": model}
    if model not in ("plane", "cylinder", "line3d"):
        return rv.fit(**builtin, points=SPEED_POINTS, **options)
    points = generator.permutation(rv.fit(**builtin, max_trials=1).data.points)
    return rv.fit(points[:SPEED_POINTS], **builtin, **options)


def print_costly_cases() -> None:
    print("| model | options | one run | its trials | stability | seeds |\n|" + "---|" * 6)
    for model, options in COSTLY_CASES:
        start = time.process_time()
        run = fit_costly_case(model, options)
        fitted = time.process_time()
        seed_count = rv.analyze_stability(run).to_dict()["n_seeds"]
        times = (
            f"{fitted - start:.1f} s | {len(run.trials):,} | {time.process_time() - fitted:.1f} s"
        )
        text = ", ".join(f"{name}={value}" for name, value in options.items())
        print(f"| {model} | {text} | {times} | {seed_count} |", flush=True)


if __name__ == "__main__":
    if sys.argv[1:] == ["speed"]:
        print_speed()
    elif sys.argv[1:] == ["costly"]:
        print_costly_cases()
    else:
        print_verdicts(*map(int, sys.argv[2:]))
