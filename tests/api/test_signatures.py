"""The public signatures and docstrings agree with the option declarations."""

import ast
import doctest
import inspect
import os
import re
from pathlib import Path
from unittest.mock import create_autospec

import jedi
import mypy.api
import pytest

import ransac_viz as rv
from ransac_viz.cli.main import main
from ransac_viz.models import get_builtin_models
from ransac_viz.options import groups
from ransac_viz.options.groups import OPTIONS
from ransac_viz.options.stability import STABILITY_PICTURE_OPTIONS

ROOT = Path(rv.__file__).parent.parent
OPTIONS_BY_CALLABLE = {
    rv.fit: groups.FIT_OPTIONS | {"estimator"},
    rv.match: groups.MATCH_OPTIONS,
    rv.animate: groups.ANIMATE_OPTIONS,
    rv.compare_runs: groups.ANIMATE_OPTIONS,
    rv.StabilityReport.animate: STABILITY_PICTURE_OPTIONS,
    rv.post: groups.POST_OPTIONS,
    rv.lesson: groups.LESSON_OPTIONS,
    rv.course: groups.COURSE_OPTIONS,
    rv.style: groups.STYLE_OPTIONS,
    rv.check: groups.CHECK_OPTIONS,
    rv.exercise: groups.EXERCISE_OPTIONS,
    rv.Recorder: groups.CHECK_OPTIONS - {"lang"},
    rv.Report.animate: groups.REPLAY_OPTIONS,
    rv.Animation.save_frames: {"frames_format", "key_frames", "force"},
}
# These default to None, because omitting one differs from passing its declared default.
NONE_DEFAULTS = {
    rv.fit: {"instances"},
    rv.match: {"instances"},
    rv.style: {"panel"},
    rv.Report.animate: {"lang"},
    rv.Animation.save_frames: {"frames_format", "key_frames", "force"},
}
ANIMATION_METHODS = [
    rv.Animation.frames,
    rv.Animation.figure,
    rv.Animation.encode,
    rv.Animation.save,
    rv.Animation.select_clips,
    rv.Animation.replace_caption,
]
RECORDER_METHODS = [rv.Recorder.record, rv.Recorder.check, rv.Recorder.save]
FUNCTIONS = [rv.from_sklearn, rv.from_skimage, rv.concat_animations, rv.analyze_stability]
CALLABLES = [*OPTIONS_BY_CALLABLE, *FUNCTIONS, *ANIMATION_METHODS]
TYPED_PROGRAM = """
from pathlib import Path
import numpy as np
import ransac_viz as rv

class Level:
    min_samples = 1
    @classmethod
    def fit(cls, points: np.ndarray) -> "Level": return cls()
    def residuals(self, points: np.ndarray) -> np.ndarray: return points[:, 1]

run = rv.fit([0, 1, 2], [1.0, 3.1, 4.9])
print(run.model.slope, run.inlier_mask, run.trials[0].model.slope)
rv.fit("my.csv", x=["a", 2], y="b", residual_threshold="mad", score="msac", min_inliers="50%")
rv.fit(x=np.arange(3), y=np.arange(3), residual_threshold=3, model=Level, subsets=[[0], [1]])
rv.fit("circle", model=rv.Circle)
rv.match("a.png", Path("b.png"), model="affine", seed=1)
rv.animate(run, lang="ja", size=(640, 400), max_size="1MB").save("a.gif").n_bytes
rv.animate(run).save_frames("stills", frames_format="svg", force=True)[0].name
rv.post(run, "post", theme="dark", force=True).read_text()
rv.lesson("why", "my.csv", y=2, speed=2).save("why.gif")
rv.course("course", lang="zh")

rv.fit("line", treshold=3)  # error
rv.fit("line", score="msca")  # error
rv.fit("line", max_trials="many")  # error
rv.fit("line", model="homography")  # error
rv.match(polar=True)  # error
rv.animate(run, lang="fr")  # error
rv.animate("line")  # error
rv.animate(run).save_frames("stills", theme="dark")  # error
rv.post(run, "post", seed=1)  # error
rv.lesson("why", every_trial=True)  # error
rv.course("course", max_size="1MB")  # error
rv.nonsense  # error
run.nonsense  # error
"""


def get_name(target):
    return getattr(target, "__qualname__", target.__name__)


def test_mypy_reports_exactly_the_invalid_calls(monkeypatch):
    monkeypatch.chdir(ROOT)  # where mypy finds the package
    # Without site-packages, since NumPy's stubs take a minute and no error here depends on them.
    options = [
        "--config-file=",
        "--no-site-packages",
        "--ignore-missing-imports",
        "--follow-imports=silent",
        "--cache-dir",
        os.devnull,
    ]
    report, _, _ = mypy.api.run([*options, "-c", TYPED_PROGRAM])
    actual = {int(number) for number in re.findall(r"<string>:(\d+): error", report)}
    lines = enumerate(TYPED_PROGRAM.splitlines(), 1)
    assert actual == {number for number, line in lines if line.endswith("# error")}, report


def test_jedi_completes_a_keyword_from_source_and_at_run_time():
    script = jedi.Script("import ransac_viz as rv\nrv.fit(resid", project=jedi.Project(ROOT))
    assert [completion.name for completion in script.complete()] == ["residual_threshold="]
    interpreter = jedi.Interpreter("fit(resid", [{"fit": rv.fit}])
    assert [completion.name for completion in interpreter.complete()] == ["residual_threshold="]


def test_the_type_checking_imports_equal_the_lazy_exports():
    tree = ast.parse(Path(rv.__file__).read_text("utf-8"))
    (block,) = (node for node in tree.body if isinstance(node, ast.If))
    imports = {alias.asname: node.module for node in block.body for alias in node.names}
    assert imports == {name: getattr(rv, name).__module__ for name in rv.__all__}


@pytest.mark.parametrize("target", OPTIONS_BY_CALLABLE, ids=get_name)
def test_keywords_have_the_declared_names_and_defaults(target):
    parameters = inspect.signature(target).parameters
    actual = {name: parameters[name].default for name in parameters if name in OPTIONS}
    none_defaults = {"theme", *NONE_DEFAULTS.get(target, ())}
    assert actual == {
        name: None if name in none_defaults else OPTIONS[name].default
        for name in OPTIONS_BY_CALLABLE[target]
    }


@pytest.mark.parametrize("target", [*CALLABLES, *RECORDER_METHODS], ids=get_name)
def test_the_docstring_documents_exactly_the_parameters(target):
    docstring = inspect.getdoc(target)
    section = docstring.partition("Parameters\n----------\n")[2].partition("\n\n")[0]
    headings = [line.split(" :")[0] for line in section.splitlines() if not line.startswith(" ")]
    documented = [name for heading in headings for name in heading.split(", ")]
    assert sorted(documented) == sorted(inspect.signature(target).parameters.keys() - {"self"})


@pytest.mark.parametrize("target", [rv, rv.Animation, rv.Report, *CALLABLES], ids=get_name)
def test_the_docstring_example_runs(target, tmp_path, monkeypatch):
    if target in (rv.match, rv.from_skimage):
        pytest.importorskip("skimage")
    monkeypatch.chdir(tmp_path)
    for name in ("post", "course"):  # slow: check only the arguments, as test_docs.py runs both
        monkeypatch.setattr(rv, name, create_autospec(getattr(rv, name)))
    parser = doctest.DocTestParser()
    test = parser.get_doctest(inspect.getdoc(target), {"rv": rv}, get_name(target), None, 0)
    result = doctest.DocTestRunner(verbose=False).run(test)
    assert result.attempted > 0
    assert result.failed == 0


def test_every_declared_option_has_a_keyword_and_a_flag():
    assert set().union(*OPTIONS_BY_CALLABLE.values()) == OPTIONS.keys()
    flags = {parameter.name for command in main.commands.values() for parameter in command.params}
    assert OPTIONS.keys() - flags == {"estimator"}


def test_an_omitted_keyword_takes_the_default_of_built_in_data():
    assert len(rv.fit("coins").instances) == 3
    assert len(rv.fit("coins", instances=1).instances) == 1


def test_every_built_in_model_is_exported():
    for model_class in get_builtin_models().values():
        assert getattr(rv, model_class.__name__) is model_class
    assert rv.fit(model=rv.Circle).model == rv.fit("circle").model


def test_an_unknown_keyword_raises_input_error_with_a_suggestion():
    with pytest.raises(rv.InputError, match="Did you mean `residual_threshold`"):
        rv.fit(treshold=3)
