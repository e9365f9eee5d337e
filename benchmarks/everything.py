"""Every command, model, lesson, language and format, at the usual size and at ten times that.

python benchmarks/everything.py

Each is timed as a whole process, and again as a call in a Python that has already imported it.
"""

import contextlib
import io
import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ransac_viz.cli.main import main as command_line
from ransac_viz.export.formats import ANIMATED_FORMATS, STILL_FORMATS
from ransac_viz.options.ransac import MODELS
from ransac_viz.storyboards.lessons import LESSONS

TABLE_ROW_COUNT, CLOUD_POINT_COUNT = 500, 30_000  # rows of a table, and of a cloud


def write_table(name: str, n_rows: int) -> None:
    """Write a line with one third outliers, unlike any built-in data set."""
    rng = np.random.default_rng(n_rows)
    x = rng.gamma(4, 30, n_rows)
    y = (
        900
        - 1.7 * x
        + rng.normal(0, 12, n_rows)
        + (rng.random(n_rows) < 1 / 3) * rng.normal(150, 200, n_rows)
    )
    np.savetxt(name, np.column_stack([x, y]), "%.3f", ",", header="dose,count", comments="")


def write_log(table: str) -> None:
    """Write the log of a correct RANSAC loop."""
    x, y = np.loadtxt(table, delimiter=",", skiprows=1).T
    rng, rows = np.random.default_rng(0), []
    for _ in range(100):
        subset = rng.choice(len(x), 2, replace=False)
        slope, intercept = np.polyfit(x[subset], y[subset], 1)
        rows.append([*subset, slope, intercept, np.sum(abs(y - slope * x - intercept) <= 30)])
    header = "subset_1,subset_2,slope,intercept,n_inliers"
    np.savetxt(f"log-{table}", rows, "%.12g", ",", header=header, comments="")


def write_cloud(name: str, n_points: int) -> None:
    """A floor, a wall and clutter."""
    rng = np.random.default_rng(n_points)
    points, part = rng.uniform(0, 4, (n_points, 3)), rng.random(n_points)
    points[part < 0.45, 2] = 0
    points[part > 0.7, 1] = 4
    np.save(name, points + rng.normal(0, 0.01, points.shape))


def generate_command_groups(scale: int) -> Iterator[tuple[str, list[str]]]:
    table, points = f"{TABLE_ROW_COUNT * scale}.csv", f"--points {100 * scale}"
    yield "`fit`, a table", [f"fit {table}", f"fit {table} --json --labels labels.csv"]
    resizable = [model for model in MODELS if model != "plane"]  # whose scene is real data
    yield "`animate`, each model", [f"animate --model {model} {points}" for model in resizable]
    yield "`animate`, several structures", [f"animate {s} {points}" for s in ("crossing", "coins")]
    yield (
        "`animate`, each language",
        [f"animate {table} --lang {each}" for each in ("en", "ja", "zh")],
    )
    yield (
        "`animate`, each format",
        [f"animate {points} -o a.{each}" for each in (*ANIMATED_FORMATS, *STILL_FORMATS)],
    )
    yield "`animate --duration`", [f"animate {table} --duration {each}" for each in (8, 20)]
    option_sets = ("--panel code", "--panel none", "--style style.toml", "--slides -o a.pdf")
    yield (
        "`animate`, each panel and style, and slides",
        [f"animate {table} {each}" for each in option_sets],
    )
    cloud = f"{CLOUD_POINT_COUNT * scale}.npy"
    yield (
        "`animate`, a cloud",
        [f"animate {cloud}", f"animate {cloud} --instances 2", f"animate {cloud} --normal 0,1,0"],
    )
    yield "`animate --clips`", [f"animate {table} --clips {each}" for each in ("count", "search")]
    variations = ("t=10,30,90", "method=ransac,least-squares,huber,theil-sen")
    yield "`compare`", [f"compare {table} --vary {each}" for each in variations]
    yield "`stability`", [f"stability {table} -o a.{each}" for each in ("gif", "html")]
    yield "`stability`, a cloud", [f"stability {cloud} -o a.gif"]
    yield "`check`", [f"check {table} log-{table} -t 30 -o a.gif"]
    yield "`post`", [f"post {table} --lang {each}" for each in ("en", "ja")]
    with_data = [f"lesson {name} --data {table}" for name in LESSONS if LESSONS[name].accepts_data]
    yield "`lesson`, each", with_data + [f"lesson {name}" for name in LESSONS] * (scale == 1)
    yield "`lesson all`", [f"lesson all --data {table}"]


def measure_process(command: str) -> tuple[float, float]:
    """Seconds, and peak megabytes."""
    start = time.perf_counter()
    arguments = [sys.executable, "-m", "ransac_viz", *shlex.split(command)]
    with subprocess.Popen(
        arguments, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as process:
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    return time.perf_counter() - start, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def measure_call(command: str) -> float:
    start = time.perf_counter()
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        command_line(shlex.split(command), standalone_mode=False)
    return time.perf_counter() - start


def main() -> None:
    for n_rows in (TABLE_ROW_COUNT, 10 * TABLE_ROW_COUNT, 1_000_000):
        write_table(f"{n_rows}.csv", n_rows)
    for scale in (1, 10):
        write_log(f"{TABLE_ROW_COUNT * scale}.csv")
        write_cloud(f"{CLOUD_POINT_COUNT * scale}.npy", CLOUD_POINT_COUNT * scale)
    Path("style.toml").write_text('[colors]\npaper = "#fdf6e3"\ninlier = "teal"\n', "utf-8")
    rows = [
        (name, [default_size, tenfold])
        for (name, default_size), (_, tenfold) in zip(
            generate_command_groups(1), generate_command_groups(10), strict=True
        )
    ]
    pairs = ["match", "match --model fundamental", "match --instances 3"]
    rows += [("`match`, the built-in pairs", [pairs])]
    rows += [("`playground -o`", [["playground 500.csv -o site"]])]
    rows += [("`animate`, 1,000,000 rows", [["animate 1000000.csv"]])]
    # The processes come first: a child's peak memory starts from its parent's.
    measured = {c: measure_process(c) for _, sizes in rows for commands in sizes for c in commands}
    print("| slowest of | command, s | in Python, s | tenfold: command | in Python | peak MB |")
    print("|---|---|---|---|---|---|")
    for name, sizes in rows:
        cells = []
        for commands in sizes:
            slowest = max(commands, key=measured.__getitem__)
            cells += [f"{measured[slowest][0]:.1f}", f"{min(map(measure_call, [slowest] * 2)):.2f}"]
        peak = max(measured[command][1] for commands in sizes for command in commands)
        print(f"| {name} | {' | '.join([*cells, '', ''][:4])} | {peak:.0f} |", flush=True)
    print("\nSlowest:", *sorted(measured, key=measured.__getitem__)[:-9:-1], sep="\n  ")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory, contextlib.chdir(directory):
        main()
