import re
from pathlib import Path

import nbformat
import numpy as np
import pytest
from nbclient import NotebookClient

import ransac_viz as rv

SOLUTIONS = {
    "subset": "rng.permutation(len(x))[:2]",
    "slope": "np.polyfit(x[subset], y[subset], 1)[0]",
    "intercept": "np.mean(y[subset] - slope * x[subset])",
    "n_inliers": "int((abs(slope * x + intercept - y) < threshold).sum())",
    "is_best": "n_inliers > best_count",
}


def test_completed_notebook_executes_without_other_files(tmp_path):
    notebook = nbformat.read(rv.exercise(tmp_path, seed=3, lang="ja"), as_version=4)
    nbformat.validate(notebook)
    *_, install, setup, _, loop, _, check, _ = notebook.cells
    assert re.search(r'%pip install "\./', install.source)  # a path, and never a bare name
    points = np.loadtxt(tmp_path / "points.csv", delimiter=",", skiprows=1)
    setup.source += f"\nassert np.column_stack([x, y]).tolist() == {points.tolist()}"
    (tmp_path / "points.csv").unlink()
    for name, code in SOLUTIONS.items():
        assert f"{name} = ...\n" in loop.source
        loop.source = loop.source.replace(f"{name} = ...", f"{name} = {code}")
    loop.source = loop.source.replace("abs(", "(")  # a fault keeps the animation short
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    output = check.outputs[0].data
    assert "絶対値" in output["text/plain"]
    assert "data:image/gif" in output["text/html"]


@pytest.mark.parametrize(("seed", "lang"), [(0, "en"), (1, "ja"), (2, "zh"), (2**40, "en")])
def test_answer_passes_validation_and_recovers_the_line(seed, lang, tmp_path):
    notebook = rv.exercise(tmp_path, seed=seed, lang=lang).read_text("utf-8")
    answer = (tmp_path / "answer.md").read_text("utf-8")
    x, y = np.loadtxt(tmp_path / "points.csv", delimiter=",", skiprows=1, unpack=True)
    namespace = {"np": np, "rv": rv, "x": x, "y": y, "threshold": 0.5}
    exec(re.search("```python\n(.*?)```", answer, re.DOTALL)[1], namespace)
    assert namespace["recorder"].check().findings == []
    line = re.search("`y = (.*?)`", answer)[1]
    assert line not in notebook
    assert (
        abs(eval(line.replace("x", "*x"), {"x": x}) - np.polyval(namespace["best_line"], x)).max()
        < 1
    )
    assert len(set(x)) == len(x)


def test_rerun_does_not_overwrite_an_edited_notebook(cli):
    cli("exercise", "-o", "week")
    points = Path("week/points.csv").read_text()
    cli("exercise", "--seed", 1, "-o", "week")
    assert Path("week/points.csv").read_text() != points
    cli("exercise", "-o", "week")
    assert Path("week/points.csv").read_text() == points

    notebook = Path("week/exercise.ipynb")
    notebook.write_text(edited_text := notebook.read_text().replace("slope = ...", "slope = 2"))
    assert (
        "exercise.ipynb was edited" in cli("exercise", "--seed", 1, "-o", "week", status=2).stderr
    )
    assert (notebook.read_text(), Path("week/points.csv").read_text()) == (edited_text, points)
