"""Imports point one way, and the light modules stay light."""

import ast
import subprocess
import sys
from collections import Counter
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import ransac_viz

PACKAGE = Path(ransac_viz.__file__).parent
# Each may import itself and those before it.
PACKAGES = (
    *("common", "options", "core", "models", "statistics", "solving", "adapters", "validation"),
    *("io", "datasets", "scene", "storyboards", "layout", "backends", "export", "api", "web"),
    *("__init__", "cli", "__main__"),
)
NUMPY_ONLY = ("common", "core", "models", "statistics", "solving", "scene", "storyboards", "layout")
FIRST_USER = {"matplotlib": "backends", "imageio": "export", "flask": "web", "click": "cli"}
TREES = {
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts): ast.parse(path.read_bytes())
    for path in PACKAGE.rglob("*.py")
}


def list_imports(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_imports_point_one_way():
    backward = []
    for module, tree in TREES.items():
        for name in list_imports(tree):
            top, package, *_ = *name.split("."), "__init__"
            if name == "ransac_viz":  # it imports nothing until a name is accessed
                continue
            package = package if top == "ransac_viz" else FIRST_USER.get(top, "common")
            if PACKAGES.index(package) > PACKAGES.index(module.split(".")[1]):
                backward.append(f"{module} imports {name}")
    assert backward == []


def test_modules_have_no_import_cycle():
    def find_module(name):
        parent = name.rpartition(".")[0]
        return next(
            (m for m in (name, f"{name}.__init__", parent, f"{parent}.__init__") if m in TREES),
            name,
        )

    graph = {module: set(map(find_module, list_imports(tree))) for module, tree in TREES.items()}
    assert len(list(TopologicalSorter(graph).static_order())) > len(TREES)


def test_everything_up_to_the_primitives_needs_only_numpy():
    modules = [module for module in TREES if module.split(".")[1] in NUMPY_ONLY]
    imported = {
        name.partition(".")[0] for module in modules for name in list_imports(TREES[module])
    }
    # Run.to_frame imports pandas on demand, as the next test confirms.
    assert imported - sys.stdlib_module_names == {"numpy", "ransac_viz", "pandas"}


COMPOSE = """
import ransac_viz as rv
from ransac_viz.layout.composer import Composer
from ransac_viz.options.render import RenderOptions
from ransac_viz.scene import interpolation, localization, scheduler
from ransac_viz.storyboards.run import build_run_scene
options, formatter = RenderOptions(lang="ja"), localization.MessageFormatter("ja")
for data in ("line", "ball"):
    scene = build_run_scene(rv.fit(data), options)
    keyframes = scheduler.schedule_scene(scene, formatter, scheduler.Budget())
    frame = interpolation.Frame(0, 0, keyframes[-1])
    assert list(Composer(keyframes, options, formatter).compose(frame))
"""


@pytest.mark.parametrize(
    ("code", "unexpected"),
    [
        ("import ransac_viz.cli.main", {"numpy", "rich"}),
        (COMPOSE, {"matplotlib", "pandas", "PIL", "scipy", "uharfbuzz", "contourpy"}),
        (
            "import ransac_viz as rv; rv.animate(rv.fit(), no_motion=True).encode()",
            {"matplotlib.pyplot", "pandas", "skimage", "sklearn", "jinja2", "flask"},
        ),
    ],
    ids=["help", "primitives", "gif"],
)
def test_nothing_heavy_is_loaded_before_it_is_needed(code, unexpected):
    script = f"{code}\nimport sys; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "ransac_viz" in loaded
    assert unexpected.isdisjoint(loaded)


def test_no_two_classes_share_a_name():
    nodes = (node for tree in TREES.values() for node in ast.walk(tree))
    counts = Counter(node.name for node in nodes if isinstance(node, ast.ClassDef))
    assert [name for name, count in counts.items() if count > 1] == []
