"""An error message names an option as a keyword, a flag or a control, to suit the interface."""

import ast
import re
from pathlib import Path

import pytest

import ransac_viz as rv
from ransac_viz.options.render import RenderOptions
from ransac_viz.web.playground.page import load_state
from ransac_viz.web.playground.server import create_app

VERTICAL_POINTS = [[1, 1], [1, 2], [1, 3]]


def test_an_error_names_the_option_for_each_interface(cli):
    with pytest.raises(rv.InputError, match='line with `model="line2d"`'):
        rv.fit(*zip(*VERTICAL_POINTS, strict=True))

    table = "".join(f"{x},{y}\n" for x, y in VERTICAL_POINTS)
    assert "line with --model line2d" in cli("fit", "-", input=table, status=2).stderr

    initial_state = load_state("line", {})
    client = create_app(initial_state, RenderOptions()).test_client()
    for lang, control in (("en", "“Model: "), ("ja", "“モデル: ")):
        response = client.post(
            f"/picture?lang={lang}", json=initial_state.serialize() | {"points": VERTICAL_POINTS}
        )
        assert f"line with {control}" in response.json["run_error"]


def test_an_error_keeps_flag_names_after_the_formatter_is_reset(cli):
    table = "a,b,c\n1,5,2\n4,2,9\n2,8,3\n"
    assert "--x and --y" in cli("fit", "-", input=table, status=2).stderr


def test_no_string_outside_the_cli_package_hard_codes_a_flag():
    package, violations = Path(rv.__file__).parent, []
    for path in set(package.rglob("*.py")) - set(package.glob("cli/*.py")):
        nodes = list(ast.walk(ast.parse(path.read_text("utf-8"))))
        docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
        for node in nodes:
            if isinstance(node, ast.Constant) and node not in docstrings:
                text = re.sub(
                    "`.*?`", "", str(node.value)
                )  # a quoted command line may contain flags
                if re.search(r"(^| )--[a-z]|(^| )-t | -t\b", text):
                    violations.append(f"{path.name}: {text}")
    assert violations == []
