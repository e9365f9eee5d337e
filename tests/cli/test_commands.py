import csv
import json
import os
import re
import subprocess
import sys
import tracemalloc
from pathlib import Path

import click
import numpy as np
import pytest
from support import decode_animation, generate_noisy_line

import ransac_viz as rv
from ransac_viz.cli.main import main
from ransac_viz.datasets.builtin import BUILTINS
from ransac_viz.export.record import iter_json_chunks


def parse_strict_json(text):
    return json.loads(text, parse_constant=lambda name: pytest.fail(f"{name} is not JSON"))


def build_csv(header="load,stretch"):
    return "\n".join(
        [header, *(f"{x:.3f},{y:.3f}" for x, y in zip(*generate_noisy_line(0), strict=True))]
    )


def run_python(*arguments, cwd=None, **environment):
    command = [sys.executable, *arguments]
    return subprocess.run(
        command, cwd=cwd, env=os.environ | environment, capture_output=True, text=True, check=True
    ).stdout


def test_animate_ignores_matplotlib_configuration(tmp_path, default_animation):
    (tmp_path / "matplotlibrc").write_text("text.usetex: True\nfont.size: 30\n")
    output = run_python(
        "-m",
        "ransac_viz",
        "animate",
        cwd=tmp_path,
        MPLBACKEND="inline-missing",
        PYTHONIOENCODING="ascii",
    )
    assert f"y = {rv.fit().model.slope:.5g}x" in output
    assert (tmp_path / "output/ransac.gif").read_bytes() == default_animation.encode().content


@pytest.mark.parametrize(
    ("code", "forbidden_modules"),
    [
        ("import ransac_viz.cli.main", {"numpy", "rich"}),
        ("rv.fit([1, 2, 3], [2, 4, 6])", {"matplotlib", "pandas"}),
        (
            "rv.animate(rv.fit('housing')).encode()",
            {"pandas", "sklearn", "matplotlib.pyplot", "matplotlib.figure"},
        ),
    ],
)
def test_slow_modules_are_imported_lazily(code, forbidden_modules):
    loaded = run_python("-c", f"import sys, ransac_viz as rv; {code}; print(*sys.modules)")
    assert not forbidden_modules & set(loaded.split())


def test_json_matches_the_python_run(cli):
    result = parse_strict_json(
        cli("fit", "housing", "--json", "--max-trials", 300, "--no-early-stop").stdout
    )
    run = rv.fit("housing", max_trials=300, no_early_stop=True)
    assert (result["n_points"], result["columns"], result["n_trials"]) == (506, ["RM", "MEDV"], 300)
    assert result["model"] == {
        "kind": "line",
        "slope": run.model.slope,
        "intercept": run.model.intercept,
    }
    assert result["inliers"] == np.flatnonzero(run.inlier_mask).tolist()
    best = result["trials"][result["best_trial"]]
    assert (best["is_best"], best["subset"]) == (True, run.best_trial.subset.tolist())


@pytest.mark.parametrize("name", BUILTINS)
def test_every_built_in_is_listed_and_fits(cli, name):
    assert f"\n{name} " in "\n" + cli("datasets").stdout
    assert parse_strict_json(cli("fit", name, "--json").stdout)["outcome"] == "found"
    assert "new best" in cli("fit", name).stdout


def test_json_instance_indices_refer_to_all_points(cli):
    result, points = (
        parse_strict_json(cli("fit", "coins", "--json").stdout),
        rv.fit("coins").data.points,
    )
    for instance in result["instances"]:
        distances = np.hypot(*(points[instance["inliers"]] - instance["model"]["center"]).T)
        assert np.abs(distances - instance["model"]["radius"]).max() <= 0.25
    assert len(result["instances"]) == 3


@pytest.mark.parametrize(("name", "low", "high"), [("stars", 2, 4.5), ("phones", 0.1, 0.12)])
def test_the_automatic_threshold_gives_the_expected_slope(cli, name, low, high):
    assert (
        low
        < parse_strict_json(cli("fit", name, "-t", "auto", "--json").stdout)["model"]["slope"]
        < high
    )


def test_animate_reports_columns_threshold_and_skipped_rows(cli):
    Path("my.csv").write_text(build_csv("load,\x1b[31m[bold]stretch") + "\n3,oops\n")
    result = cli("animate", "my.csv", "--frames", "stills", "--key-frames", "--no-motion")
    assert "x = load" in result.stdout
    assert "[bold]stretch" in result.stdout
    assert "\x1b" not in result.output
    assert "chosen automatically" in result.stdout
    assert "line 62" in result.stderr
    assert len(decode_animation("output/ransac.gif")[0]) > len(list(Path("stills").iterdir())) >= 8


def test_labels_match_the_json_for_standard_input(cli):
    result = parse_strict_json(
        cli("fit", "-", "--json", "--labels", "out.csv", input=build_csv()).stdout
    )
    rows = list(csv.DictReader(Path("out.csv").read_text("utf-8-sig").splitlines()))
    assert [i for i, row in enumerate(rows) if row["inlier"] == "TRUE"] == result["inliers"]
    line, row = result["model"], rows[0]
    assert float(row["residual"]) == pytest.approx(
        float(row["stretch"]) - line["slope"] * float(row["load"]) - line["intercept"]
    )


@pytest.mark.parametrize(
    "content",
    [b"", bytes(range(256)) * 9, b"x,y\n1,2\n", b"a,b\nc,d\ne,f\n", b"x,y\n1,1\n1,2\n1,3\n"],
)
def test_an_unusable_file_exits_with_one_error_line(cli, content):
    Path("bad.csv").write_bytes(content)
    result = cli("animate", "bad.csv", status=2)
    assert result.stderr.startswith("Error: ")
    assert (result.stderr.count("\n"), result.stdout) == (1, "")
    assert not Path("output").exists()


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("animate housng", "Did you mean `housing`"),
        ("animate missing.csv", "no file"),
        ("animate -t 0", "above 0"),
        ("animate -t nan", "above 0"),
        ("animate -o a.bmp", ".gif"),
        ("animate -o my.csv/a.gif", "not a directory"),
        ("animate --frames my.csv", "not a directory"),
        ("animate --size 9000x9000", "1920x1080"),
        ("animate --size 100x100", "at least"),
        ("animate --size big", "800x500"),
        ("animate --speed 0", "--speed"),
        ("animate --max-size lots", "500kB"),
        ("animate --outliers 2", "--outliers"),
        ("animate --points 999999999", "5,000,000"),
        ("animate housing --points 5", "does not apply"),
        ("animate --every-trial --no-early-stop --max-trials 1000000", "limit"),
        ("animate my.csv -o my.csv", "is the input"),
        ("fit my.csv --labels ./my.csv", "is the input"),
        ("fit my.csv --x nope", "load"),
    ],
)
def test_an_invalid_argument_is_reported_and_writes_nothing(cli, arguments, expected):
    Path("my.csv").write_text(build_csv())
    assert expected in cli(*arguments.split(), status=2).stderr
    assert [(path.name, path.read_text()) for path in Path().iterdir()] == [("my.csv", build_csv())]


def test_help_lists_each_option_once_with_the_common_ones_first(cli):
    for name, command in main.commands.items():
        flags = re.findall(r"(?m)^  (?:-\w, )?(--[\w-]+)", cli(name, "--help").stdout)
        options = [each for each in command.params if each.param_type_name == "option"]
        assert sorted(flags) == sorted(["--help", *(each.opts[-1] for each in options)])
    common = cli("animate", "--help").stdout.split("\n\n")[2]
    assert common.startswith("Common options:\n  -o, --output")
    assert "--lang" in common
    assert "--stop-score" not in common


def test_help_and_version_are_printed(cli):
    assert "Examples:" in cli("animate", "--help").stdout
    assert rv.__version__ in cli("--version").stdout


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize(
    ("arguments", "unbuffered"),
    [
        ("--help", ""),
        ("--version", "1"),
        ("check --help", "1"),
        ("fit anscombe", ""),
        ("fit --json", "1"),
        ("style anscombe", ""),
        ("style anscombe", "1"),
        ("datasets", ""),
    ],
)
def test_a_failed_write_to_stdout_exits_with_one_error_line(arguments, unbuffered):
    command = [sys.executable, "-m", "ransac_viz", *arguments.split()]
    environment = os.environ | {"PYTHONUNBUFFERED": unbuffered}
    with Path("/dev/full").open("w") as full_device:
        result = subprocess.run(
            command, stdout=full_device, stderr=subprocess.PIPE, text=True, env=environment
        )
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
    assert "standard output: No space left" in result.stderr


def test_every_command_rejects_a_repeated_option(cli):
    cases = [
        (name, option.opts[0], option.opts[-1])
        for name, command in main.commands.items()
        for option in command.params
        if isinstance(option, click.Option) and not (option.is_flag or option.multiple)
    ]
    assert {name for name, _, _ in cases} == main.commands.keys() - {"datasets"}
    for name, first_flag, last_flag in cases:
        result = cli(name, first_flag, "1", f"{last_flag}=2", status=2)
        assert f"{last_flag} was given 2 times" in result.stderr
    assert list(Path().iterdir()) == []


def test_x_and_switches_may_be_repeated(cli):
    Path("my.csv").write_text("a,b,c\n" + "".join(f"{k},{k * k % 7},{k}\n" for k in range(9)))
    result = cli("fit", "my.csv", "--x", "a", "--x", "b", "--y", "c", "--json", "--json")
    assert parse_strict_json(result.stdout)["columns"] == ["a", "b", "c"]


def test_json_is_streamed_without_buffering_the_trials():
    run = rv.fit("anscombe", max_trials=3000, no_early_stop=True)
    assert run.outcome == "found"
    tracemalloc.start()
    length = sum(map(len, iter_json_chunks(run)))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < length / 10
