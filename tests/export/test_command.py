"""A generated command, run in a real shell, reproduces the animation."""

import json
import os
import random
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from markdown_it import MarkdownIt
from sklearn.linear_model import RANSACRegressor
from support import generate_noisy_line

import ransac_viz as rv
from ransac_viz.core.data import Dataset
from ransac_viz.export.command import build_command
from ransac_viz.export.labels import encode_points_csv
from ransac_viz.export.shells import format_command_lines
from ransac_viz.options.render import RenderOptions

SHELLS = {"sh": ["sh"], "powershell": ["pwsh", "-NoProfile", "-Command", "-"], "bat": ["cmd", "/q"]}
RENDER_OPTIONS = {"size": "480x300", "no_motion": True}


def format_table(*names):
    rows = (f"{x:.3f},{y:.3f}" for x, y in zip(*generate_noisy_line(0, n=20), strict=True))
    return "\n".join([",".join(names), *rows])


def generate_special_arguments():
    rng = random.Random(0)
    fragments = [*" '\"`$!%^&|<>()\\;,#*?~@{}=-+.:“’a1", "価格", "%PATH%", "$HOME"]
    for _ in range(60):
        yield ["".join(rng.choices(fragments, k=rng.randint(1, 4))) for _ in range(2)]
    yield ["my data.csv", "-log10(p)", "-a.b", "+1", "50%", "1e-05", "500kB", "007", "a,b", "R&D's"]


@pytest.mark.parametrize("shell", SHELLS)
def test_shell_passes_every_argument_unchanged(shell, tmp_path):
    if not shutil.which(SHELLS[shell][0]):
        pytest.skip(f"no {SHELLS[shell][0]} on the PATH")
    (tmp_path / "echo.py").write_text("import json, sys; print(json.dumps(sys.argv[1:]))")
    commands = [["python", "-S", "echo.py", *words] for words in generate_special_arguments()]
    lines = [(each := format_command_lines(words)).get(shell, each["sh"]) for words in commands]
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    stdout = subprocess.run(
        SHELLS[shell],
        input="\n".join(lines) + "\n",
        cwd=tmp_path,
        env=os.environ | {"PATH": path},
        capture_output=True,
        encoding="utf-8",
    ).stdout
    assert [json.loads(line) for line in re.findall(r'\[".*\]', stdout)] == [
        c[3:] for c in commands
    ]


def test_portable_command_has_a_single_line():
    assert format_command_lines(["a", "my data.csv", "--y", "R&D's 5%"]) == {
        "sh": 'a "my data.csv" --y "R&D\'s 5%"'
    }
    assert format_command_lines(["a", '$5 & "up"']) == {
        "sh": "a '$5 & \"up\"'",
        "powershell": "a '$5 & \"up\"'",
        "bat": 'a ^"$5 ^& \\^"up\\^"^"',
    }


def is_reproduced(cli, run, command):
    cli(*shlex.split(command.lines["sh"])[1:], "-o", "reproduced.gif")
    return Path("reproduced.gif").read_bytes() == rv.animate(run, **RENDER_OPTIONS).encode().content


@pytest.mark.parametrize(
    ("data", "options"),
    [
        ("crossing", {"instances": 1}),
        ("circle", {"model": rv.Circle, "min_inliers": "20%"}),
        ("data/my table.csv", {"x": "+y", "y": "-log10(p)"}),
        ("./line", {}),
        ("./-a.csv", {}),
    ],
)
def test_command_reproduces_the_animation(cli, data, options):
    Path("data").mkdir()
    for name in ("data/my table.csv", "line", "-a.csv"):
        Path(name).write_text(format_table("-log10(p)", "+y"))
    run = rv.fit(data, **options)
    command = build_command(run, RenderOptions(**RENDER_OPTIONS))
    assert command.prerequisite is None
    assert is_reproduced(cli, run, command)


@pytest.mark.parametrize(
    "names", [("0", "1"), ("2", "1"), ("450", "5.5"), ("-log10(p)", "+y"), ("y", "x"), ("t", "t")]
)
def test_in_memory_points_round_trip_through_csv(cli, names):
    run = rv.fit(Dataset(np.column_stack(generate_noisy_line(0, n=20)), names))
    command = build_command(run, RenderOptions())
    Path(command.data).write_bytes(encode_points_csv(run.data))
    result = json.loads(cli("fit", *command.words[2:], "--json").stdout)
    assert (tuple(result["columns"]), result["model"]["slope"]) == (names, run.model.slope)


def test_post_from_standard_input_names_the_file_to_save(cli):
    cli(
        "post",
        "-",
        "--x",
        2,
        "--size",
        "480x300",
        "--no-motion",
        "-o",
        "post",
        input=format_table("a", "b"),
    )
    text = Path("post/index.md").read_text("utf-8")
    assert re.search("<p>.*points.csv.*</p>", MarkdownIt().render(text))  # outside the code block
    Path("points.csv").write_text(format_table("a", "b"))
    cli(*shlex.split(re.search("```sh\n(.*)", text)[1])[1:], "-o", "reproduced.gif")
    assert Path("reproduced.gif").read_bytes() == Path("post/ransac.gif").read_bytes()


def test_path_outside_the_working_directory_is_omitted(cli, tmp_path_factory):
    path = tmp_path_factory.mktemp("secret") / "a.csv"
    path.write_text(format_table("a", "b"))
    command = build_command(rv.fit(path), RenderOptions())
    assert (command.data, command.prerequisite) == ("a.csv", "go_to_file")


def test_run_with_external_samples_has_no_command():
    x, y = generate_noisy_line(0)
    sklearn_run = rv.from_sklearn(RANSACRegressor(random_state=0), x[:, None], y)
    for run in (sklearn_run, rv.fit(x, y, subsets=[[0, 1]])):
        assert build_command(run, RenderOptions()) is None
