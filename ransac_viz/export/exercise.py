"""The files of an exercise: the points, a notebook to complete, and a separate answer."""

import json
from collections.abc import Callable
from functools import partial
from itertools import batched
from pathlib import Path
from string import Template

from ransac_viz.datasets.exercise import THRESHOLD, Exercise
from ransac_viz.export.directory import OutputDirectory
from ransac_viz.export.input_files import InputFiles
from ransac_viz.scene.localization import MessageFormatter

type TextFormatter = Callable[..., str]  # takes a catalog key and further fields

NOTEBOOK = "exercise.ipynb"
POINTS_PER_LINE = 5
# By its path: on PyPI, the project's name finds nothing, or someone else's package.
INSTALL_CODE = '# %pip install "./ransac-viz.zip"'
SETUP_TEMPLATE = Template("""\
import matplotlib.pyplot as plt
import numpy as np

import ransac_viz as rv

x, y = np.transpose([
$points
])
threshold = $threshold
plt.scatter(x, y, s=12)
plt.show()""")
LOOP_TEMPLATE = Template("""\
recorder = rv.Recorder(x, y, residual_threshold=threshold)
rng = np.random.default_rng(0)
best_count, best_line = 0, None

for trial in range(100):
    # 1. $sample
    subset = $subset
    # 2. $fit
    slope = $slope
    intercept = $intercept
    # 3. $count
    n_inliers = $n_inliers
    # 4. $compare
    is_best = $is_best

    recorder.record(subset, slope=slope, intercept=intercept, n_inliers=n_inliers, is_best=is_best)
    if is_best:
        best_count, best_line = n_inliers, (slope, intercept)

print(best_count, best_line)""")
ANSWERS = {
    "subset": "rng.choice(len(x), 2, replace=False)",
    "slope": "(y[subset[1]] - y[subset[0]]) / (x[subset[1]] - x[subset[0]])",
    "intercept": "y[subset[0]] - slope * x[subset[0]]",
    "n_inliers": "np.sum(np.abs(y - (slope * x + intercept)) <= threshold)",
    "is_best": "n_inliers > best_count",
}


def write_exercise(output_directory: Path, exercise: Exercise, lang: str, force: bool) -> Path:
    """Write the files, and return the path of the notebook."""
    fields = {"points": len(exercise.points), "threshold": THRESHOLD, "seed": str(exercise.seed)}
    format_text = partial(MessageFormatter(lang).format_plain, **fields)
    files = {
        "README.md": lambda: _encode_page(
            format_text("exercise.title"), format_text("exercise.readme")
        ),
        "points.csv": lambda: _encode_points(exercise),
        NOTEBOOK: lambda: _encode_notebook(exercise, format_text, lang),
        "answer.md": lambda: _encode_answer(exercise, format_text),
    }
    OutputDirectory(output_directory, files, index="README.md", force=force).write(InputFiles())
    return output_directory / NOTEBOOK


def _encode_page(title: str, *paragraphs: str) -> bytes:
    return ("\n\n".join([f"# {title}", *paragraphs]) + "\n").encode()


def _encode_points(exercise: Exercise) -> bytes:
    return "".join(["x,y\n", *(f"{x},{y}\n" for x, y in exercise.points.tolist())]).encode()


def _format_loop(format_text: TextFormatter, expressions: dict[str, str]) -> str:
    steps = ("sample", "fit", "count", "compare")
    return LOOP_TEMPLATE.substitute(
        expressions, **{step: format_text(f"exercise.{step}") for step in steps}
    )


def _format_setup(exercise: Exercise) -> str:
    pairs = (f"({x}, {y})," for x, y in exercise.points.tolist())
    lines = ("    " + " ".join(line) for line in batched(pairs, POINTS_PER_LINE, strict=False))
    return SETUP_TEMPLATE.substitute(points="\n".join(lines), threshold=THRESHOLD)


def _encode_notebook(exercise: Exercise, format_text: TextFormatter, lang: str) -> bytes:
    sources = [
        ("markdown", f"# {format_text('exercise.title')}\n\n{format_text('exercise.task')}"),
        ("markdown", format_text("exercise.install")),
        ("code", INSTALL_CODE),
        ("code", _format_setup(exercise)),
        ("markdown", format_text("exercise.fill_in")),
        ("code", _format_loop(format_text, dict.fromkeys(ANSWERS, "..."))),
        ("markdown", format_text("exercise.check")),
        ("code", f'recorder.check(lang="{lang}")'),
        ("markdown", format_text("exercise.further")),
    ]
    cells: list[dict[str, object]] = []
    for index, (cell_type, source) in enumerate(sources):
        cells.append(
            {"cell_type": cell_type, "id": f"cell-{index}", "metadata": {}, "source": source}
        )
        if cell_type == "code":
            cells[-1] |= {"execution_count": None, "outputs": []}
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    metadata = {"kernelspec": kernel}
    notebook = {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}
    return json.dumps(notebook, indent=1, ensure_ascii=False).encode()


def _encode_answer(exercise: Exercise, format_text: TextFormatter) -> bytes:
    line = (
        f"y = {exercise.slope}x {'-' if exercise.intercept < 0 else '+'} {abs(exercise.intercept)}"
    )
    return _encode_page(
        format_text("exercise.answer_title"),
        format_text("exercise.answer", line=line, inliers=exercise.inlier_count),
        f"```python\n{_format_loop(format_text, ANSWERS)}\n```",
    )
