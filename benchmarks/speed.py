"""Time this package and its alternatives on the same tasks, and print Markdown tables.

    OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 python benchmarks/speed.py [--manim PYTHON] [TABLE ...]

The tables are gif, every-trial, fit, repetition and process. PYTHON is an interpreter with Manim.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

import ransac_viz as rv

N_TRIALS, N_SEEDS = 300, 200
MIN_ROUNDS, MAX_ROUNDS, ROUND_BUDGET_SECONDS = 2, 15, 4
ONE_PLOT = "import matplotlib.pyplot as plt; plt.plot([1, 2]); plt.savefig('plot.png')"
GIF_RUNS = {
    "gif": {},
    "every-trial": {"data": "line", "points": 500, "max_trials": 200, "no_early_stop": True},
}


class FitCase(NamedTuple):
    name: str
    model: str
    points: np.ndarray
    threshold: float


def print_row(*cells: object, header: bool = False) -> None:
    row = f"| {' | '.join(map(str, cells))} |"
    print(f"\n{row}\n{'|---' * len(cells)}|" if header else row, flush=True)


def measure_seconds(task: Callable[[], object], clock: Callable[[], float]) -> float:
    start = clock()
    task()
    return clock() - start


def measure_fastest(
    tasks: Iterable[Callable[[], object]], clock: Callable[[], float] = time.process_time
) -> list[float]:
    """Interleave the tasks, so that a change in machine load affects them all."""
    tasks, rounds = list(tasks), []
    while len(rounds) < MIN_ROUNDS or (
        len(rounds) < MAX_ROUNDS and np.sum(rounds) < ROUND_BUDGET_SECONDS
    ):
        with warnings.catch_warnings(action="ignore"):
            rounds.append([measure_seconds(task, clock) for task in tasks])
    return np.min(rounds, axis=0).tolist()


def write_gif(table: str, method: str, n_frames: str, path: str) -> None:
    """Print the seconds that `method` takes, without its imports and the fit."""
    run = rv.fit(**GIF_RUNS[table])
    if method == "ransac-viz":
        for module in ("backends.agg", "export.gif"):  # which `save` would import on demand
            import_module(f"ransac_viz.{module}")
        animate = partial(rv.animate, run, every_trial=table == "every-trial")
        print(measure_seconds(lambda: animate().save(path), time.perf_counter))
    else:
        import peers

        write = partial(peers.GIF_WRITERS[method], run, int(n_frames), path)
        print(measure_seconds(write, time.perf_counter))


def measure_gif_process(command: list[str], path: Path, n_frames: int) -> list[float]:
    """Return the seconds that it reports, its whole seconds, the file's kB and the peak MB."""
    start = time.perf_counter()
    with subprocess.Popen([*command, str(n_frames), path], stdout=subprocess.PIPE) as process:
        output = process.stdout.read()
        peak_memory = os.wait4(process.pid, 0)[2].ru_maxrss
    elapsed, size = time.perf_counter() - start, path.stat().st_size
    with Image.open(path) as image:
        assert (image.size, image.n_frames) == ((800, 500), n_frames), (command, image.n_frames)
    path.unlink()
    megabytes = peak_memory / (1e6 if sys.platform == "darwin" else 1e3)
    return [float(output.split()[-1]), elapsed, size / 1e3, megabytes]


def print_gif_table(table: str, manim_python: str | None) -> None:
    import peers

    run = rv.fit(**GIF_RUNS[table])
    commands = {
        method: [sys.executable, __file__, "--write-gif", table, method]
        for method in ("ransac-viz", *peers.GIF_WRITERS)
    }
    with tempfile.TemporaryDirectory() as directory:
        path, record = Path(directory, "out.gif"), Path(directory, "run.npz")
        # A child's peak memory starts from this process's, so this process must not render.
        subprocess.check_output([*commands["ransac-viz"], "0", path])
        with Image.open(path) as image:
            n_frames = image.n_frames
        if manim_python and table == "gif":
            subsets = [trial.subset for trial in run.trials]
            np.savez(
                record, points=run.data.points, threshold=run.residual_threshold, subsets=subsets
            )
            commands["Manim"] = [manim_python, Path(__file__).with_name("manim_scene.py"), record]
        rounds = [
            [measure_gif_process(command, path, n_frames) for command in commands.values()]
            for _ in range(MIN_ROUNDS)
        ]
    results = np.min(rounds, axis=0)
    title = f"{n_frames} frames, {len(run.data.points)} points"
    print_row(title, "seconds", "with imports", "kB", "peak MB", header=True)
    for method, result in zip(commands, results, strict=True):
        values = zip(result, (2, 2, 0, 0), result / results[0], strict=True)
        print_row(
            method, *(f"{value:,.{digits}f} ({ratio:.1f}x)" for value, digits, ratio in values)
        )


def generate_fit_cases() -> Iterator[FitCase]:
    from skimage import data, feature
    from sklearn.datasets import load_diabetes

    for n_points in (50, 500, 10_000, 200_000):
        points = np.array(rv.fit("line", points=n_points, max_trials=1).data.points, order="C")
        yield FitCase("synthetic", "line", points, 1)
        yield FitCase("synthetic", "line2d", points, 1)
    yield FitCase("diabetes", "linear", np.column_stack(load_diabetes(return_X_y=True)), 50)
    for name, model, image in (
        ("edges of a photo", "line2d", data.camera()),
        ("edges of one coin", "circle", data.coins()[160:230, 15:75]),
        ("edges of 24 coins", "circle", data.coins()),
    ):
        edges = np.array(np.argwhere(feature.canny(image, 3)), float, order="C")
        yield FitCase(name, model, edges, 1)


def fit_with_ransac_viz(model: str, points: np.ndarray, threshold: float, n_trials: int) -> None:
    run = rv.fit(
        points, model=model, residual_threshold=threshold, max_trials=n_trials, no_early_stop=True
    )
    assert len(run.trials) == n_trials
    assert run.inlier_mask.any()


def print_fit_table(cases: Iterable[FitCase]) -> None:
    import peers

    title = f"{N_TRIALS} trials on"
    print_row(title, "points", "model", "ransac-viz", "others", "lead", header=True)
    for name, model, points, threshold in cases:
        others = peers.FIT_FUNCTIONS[model]
        functions = [partial(fit_with_ransac_viz, model), *others.values()]
        own, *seconds = measure_fastest(partial(f, points, threshold, N_TRIALS) for f in functions)
        times = ", ".join(f"{n} {1000 * s:,.1f} ms" for n, s in zip(others, seconds, strict=True))
        lead = f"{min(seconds) / own:.1f}x"
        print_row(name, f"{len(points):,}", model, f"{1000 * own:,.1f} ms", times, lead)


def print_repetition_table() -> None:
    """Compare a replay's repetitions over seeds with a loop over scikit-learn."""
    from sklearn.datasets import load_diabetes
    from sklearn.linear_model import RANSACRegressor

    from ransac_viz.core.loop import ransac

    def print_case(name: str, x: np.ndarray, y: np.ndarray) -> None:
        problem, masks = rv.from_sklearn(RANSACRegressor(random_state=0), x, y).problem, {}
        seeds = range(N_SEEDS)

        def repeat() -> None:
            masks["own"] = [ransac(problem.with_options(seed=seed)).inlier_mask for seed in seeds]

        def loop() -> None:
            masks["peer"] = [RANSACRegressor(random_state=s).fit(x, y).inlier_mask_ for s in seeds]

        own, peer = measure_fastest([repeat, loop])
        n_equal = sum(map(np.array_equal, *masks.values()))
        print_row(name, f"{own:.2f} s", f"{peer:.2f} s", f"{peer / own:.1f}x", n_equal)

    title = f"{N_SEEDS} seeds on"
    print_row(title, "ransac-viz", "scikit-learn", "lead", "seeds with equal inliers", header=True)
    points, (x, y) = rv.fit("line", points=500).data.points, load_diabetes(return_X_y=True)
    print_case("500 synthetic points", points[:, :1], points[:, 1])
    print_case("diabetes, 1 column", x[:, 2:3], y)
    print_case("diabetes, 3 columns", x[:, [2, 3, 8]], y)


def print_process_table() -> None:
    commands = {
        "import matplotlib.pyplot and save one plot": ["-c", ONE_PLOT],
        "`ransac-viz animate`": ["-m", "ransac_viz", "animate"],
        "`ransac-viz --help`": ["-m", "ransac_viz", "--help"],
    }
    with tempfile.TemporaryDirectory() as directory:
        tasks = [
            partial(subprocess.check_output, [sys.executable, *arguments], cwd=directory)
            for arguments in commands.values()
        ]
        times = measure_fastest(tasks, time.perf_counter)
    print_row("a whole process", "seconds", "times the first", header=True)
    for name, elapsed in zip(commands, times, strict=True):
        print_row(name, f"{elapsed:.2f}", f"{elapsed / times[0]:.2f}x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    tables = {
        **{
            table: lambda table=table: print_gif_table(table, arguments.manim) for table in GIF_RUNS
        },
        "fit": lambda: print_fit_table(generate_fit_cases()),
        "repetition": print_repetition_table,
        "process": print_process_table,
    }
    parser.add_argument("tables", nargs="*", choices=tables)
    parser.add_argument("--manim", metavar="PYTHON")
    parser.add_argument("--write-gif", nargs=4, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.write_gif:
        write_gif(*arguments.write_gif)
        return
    for table in arguments.tables or tables:
        tables[table]()


if __name__ == "__main__":
    main()
