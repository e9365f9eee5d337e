"""The docs' examples run, their links resolve, and their pictures are current."""

import json
import re
import shlex
import shutil
from pathlib import Path

import pytest
from support import compute_difference, decode_animation

import ransac_viz as rv
from ransac_viz.cli.main import main
from ransac_viz.options.style import DERIVED_COLORS, MAIN_COLORS

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def read_reference():
    return (ROOT / "docs" / "reference.md").read_text("utf-8")


def find_code_blocks(language):
    for page in PAGES:
        yield from re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


COMMANDS = [
    shlex.split(line, comments=True)[1:]
    for block in find_code_blocks("sh")
    for line in block.splitlines()
    if line.startswith("ransac-viz ")
]


@pytest.fixture(autouse=True)
def copy_example_data(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "data", tmp_path / "data")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("arguments", COMMANDS, ids=" ".join)
def test_command_runs(arguments, cli, monkeypatch):
    class IdleServer:
        def run(self):
            pass

    monkeypatch.setattr(
        "ransac_viz.web.playground.server.bind_server", lambda *_: (IdleServer(), "nowhere")
    )
    monkeypatch.setattr("webbrowser.open", lambda address: None)
    is_animated = arguments[0] in ("animate", "compare", "lesson", "match", "post")
    assert cli(*arguments, *["--no-motion"] * is_animated).stdout  # other tests cover the motion


@pytest.mark.parametrize(
    ("page_name", "language"),
    [("your-data.md", "sh"), ("stability.md", "sh"), ("check.md", "python")],
)
def test_the_first_example_prints_the_output_that_the_page_shows(page_name, language, cli, capsys):
    text = (ROOT / "docs" / page_name).read_text("utf-8")
    pattern = rf"```{language}\n(.*?)```.*?```text\n(.*?)```"
    code, expected = re.search(pattern, text, re.DOTALL).groups()
    if language == "sh":
        output = cli(*shlex.split(code)[1:]).stdout
    else:
        exec(code, {})
        output = capsys.readouterr().out
    assert " ".join(expected.split()) in " ".join(output.split())


@pytest.mark.parametrize("code", list(find_code_blocks("python")), ids=lambda code: "")
def test_python_example_runs(code, tmp_path):
    exec(code, {"__name__": "__main__"})
    for name in re.findall(r'save(?:fig)?\("(.+?)"', code):
        assert (tmp_path / name).stat().st_size > 10_000


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_resolve(page):
    for target, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_reference_names_every_command_and_option():
    words = set(re.findall(r"[\w-]+", read_reference()))
    for name, command in main.commands.items():
        assert f"| `{name}" in read_reference()
        for option in command.params:
            assert option.param_type_name == "argument" or words & set(option.opts), option.opts


def test_the_reference_names_every_public_name_color_dataset_and_json_key(cli):
    datasets = re.findall(r"^\w+", cli("datasets").stdout, re.MULTILINE)
    run_keys = json.loads(cli("fit", "coins", "--json").stdout)
    stability_keys = json.loads(cli("stability", "--seeds", 2, "--json").stdout)
    expected = {*rv.__all__, *MAIN_COLORS, *DERIVED_COLORS, *datasets, *run_keys, *stability_keys}
    code_spans = re.findall(r"`([^`\n]+)`", read_reference())
    assert expected - set(re.findall(r"\w+", " ".join(code_spans))) == set()


def test_readme_shows_the_current_animation(default_animation):
    frames, durations, _ = decode_animation(ROOT / "output" / "ransac.gif")
    assert durations == decode_animation(default_animation.encode().content)[1]
    assert compute_difference(frames[-1], default_animation.frames()[-1]).mean() < 1


def test_the_pictures_stay_small():
    assert sum(path.stat().st_size for path in (ROOT / "docs" / "pictures").iterdir()) < 6_000_000
