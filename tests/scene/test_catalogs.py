import ast
import re
from pathlib import Path
from string import Formatter

import pytest

import ransac_viz
from ransac_viz.backends.fonts import is_in_main_font
from ransac_viz.layout.theme import build_theme
from ransac_viz.options.render import LANGUAGES, RenderOptions
from ransac_viz.scene.localization import COLOR_SPAN, MessageFormatter, load_catalog
from ransac_viz.scene.messages import Message
from ransac_viz.scene.numbers import format_below, format_complement, format_number, format_percent
from ransac_viz.scene.style_keys import NOT_IN_PICTURES, get_public_key

PACKAGE = Path(ransac_viz.__file__).parent
WILDCARD = "\0"


@pytest.mark.parametrize("lang", LANGUAGES)
def test_catalog_is_complete_and_drawable(lang):
    catalog, roles = load_catalog(lang), build_theme(RenderOptions())
    assert catalog.keys() == load_catalog("en").keys()
    drawn = [
        text for key, text in catalog.items() if not NOT_IN_PICTURES.fullmatch(get_public_key(key))
    ]
    assert {role for text in drawn for role, _ in COLOR_SPAN.findall(text)} <= roles.keys()
    assert [each for each in set("".join(drawn)) - {"\n"} if not is_in_main_font(each)] == []
    fields = {name for text in drawn for _, name, _, _ in Formatter().parse(text) if name}
    assert [name for name in fields if len(name) == 1 and name not in "xyzrab"] == []


def list_string_literals(path):
    """Yield them with a wildcard for each interpolated part."""
    if path.suffix != ".py":
        for text, is_joined in re.findall(r"""["']([\w.]+)["']( ~)?""", path.read_text("utf-8")):
            yield text + WILDCARD * bool(is_joined)
        return
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield node.value
        elif isinstance(node, ast.JoinedStr):
            yield "".join(p.value if isinstance(p, ast.Constant) else WILDCARD for p in node.values)
        elif isinstance(node, ast.Assign) and ast.unparse(node.value) == "auto()":
            yield ast.unparse(node.targets[0]).lower()


@pytest.fixture(scope="module")
def is_referenced():
    paths = [path for path in PACKAGE.rglob("*") if path.suffix in (".py", ".html", ".md")]
    strings = {path.stem for path in paths} | {
        s for path in paths for s in list_string_literals(path)
    }
    patterns = [
        re.compile(re.escape(text).replace(WILDCARD, r"([\w-]*)"))
        for text in strings
        if WILDCARD in text and re.search("[a-z]{3}", text) and " " not in text
    ]

    def is_literal(key):
        matches = filter(None, (pattern.fullmatch(key) for pattern in patterns))
        return key in strings or any(strings.issuperset(match.groups()) for match in matches)

    def is_referenced(key):
        scope, _, rest = key.partition(".")
        if scope == "lesson" and "." in rest:  # a lesson's section is its scope
            return is_literal(rest.partition(".")[2])
        return is_literal(key) or (scope in strings and "." in rest and is_referenced(rest))

    return is_referenced


def test_no_key_is_unused(is_referenced):
    assert [key for key in load_catalog("en") if not is_referenced(key)] == []
    assert not any(map(is_referenced, ["trial.hope", "photo.trial.hope", "lesson.why.hope"]))


def test_scope_overrides_the_general_template():
    formatter = MessageFormatter()
    assert "pair" in formatter(Message("trial.again", scopes=("unknown", "pair")))
    assert "sample" in formatter(Message("trial.again", scopes=("unknown",)))


@pytest.mark.parametrize(
    ("template", "value", "expected"),
    [
        ("{v:# trial|# trials}", 1, "1 trial"),
        ("{v:# trial|# trials}", 1200, "1,200 trials"),
        ("{v:a}", "ellipse", "an ellipse"),
        ("{v:a}", "80%", "an 80%"),
        ("{v:a}", "99%", "a 99%"),
        ("{v:capital}", Message("baseline.least"), "Least squares"),
        ("{v}", "<ink>a</>", "<ink>a</>"),
    ],
)
def test_field_formats(template, value, expected):
    formatter = MessageFormatter(overrides={"trial.fit": template})
    assert formatter.format_plain("trial.fit", v=value) == expected


@pytest.mark.parametrize(
    ("value", "expected"),
    [(0.0, "0"), (-1.23456, "−1.23"), (12345.6, "12,346"), (2e-9, "2e−9"), (float("inf"), "∞")],
)
def test_format_number(value, expected):
    assert format_number(value) == expected


def test_percent_never_rounds_up():
    assert [format_percent(p) for p in (0.9899, 0.99999, 0.0001)] == ["98%", "99.9%", "<0.1%"]
    assert [format_below(p, 0.01) for p in (0.0079, 0.0099, 0.00998)] == ["0.8%", "0.99%", "0.998%"]
    assert [format_complement(p) for p in (0.98, 0.25, 0.0021)] == ["2%", "75%", "99.8%"]
