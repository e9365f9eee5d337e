"""`compare` on rounding error, on matches and in narrow panels, and its style template."""

import tomllib
from dataclasses import replace

import numpy as np
import pytest
from support import find_text_faults, get_captions, get_texts

import ransac_viz as rv
from ransac_viz.api.comparison import build_comparison
from ransac_viz.core.diagnostics import Diagnostics
from ransac_viz.layout.text import measure_text, wrap_text


def test_rounding_error_ranks_no_method(cli, tmp_path):
    x = np.random.default_rng(0).uniform(0, 10, 20)
    np.savetxt(tmp_path / "constant.csv", np.column_stack([x, np.full(20, 3)]), delimiter=",")
    methods = "method=ransac,least-squares,huber,theil-sen"
    assert "same line" in cli("compare", "constant.csv", "--vary", methods, "-o", "a.svg").stdout


def test_threshold_faults_are_monotonic():
    def fit_with_fault(threshold, fault):
        run = rv.fit(residual_threshold=threshold, max_trials=1)
        problem = replace(run.problem, diagnose=lambda *_, **__: Diagnostics(threshold_fault=fault))
        return replace(run, problem=problem)

    for own, expected in [
        ([None, "too_tight", None], ["too_tight", "too_tight", None]),
        ([None, "too_loose", None], [None, "too_loose", "too_loose"]),
    ]:
        runs = {str(t): fit_with_fault(t, fault) for t, fault in enumerate(own, 1)}
        comparison = build_comparison(runs)
        assert [comparison.threshold_faults.get(fit) for fit in comparison.fits] == expected


def test_the_command_compares_runs_on_matches(cli, tmp_path):
    generator = np.random.default_rng(0)
    in_a = generator.uniform(0, 400, (40, 2))
    matches = np.hstack([in_a, in_a + 20 + generator.normal(0, 1, in_a.shape)])
    np.savetxt(tmp_path / "matches.csv", matches, delimiter=",")
    source = "compare", "--matches", "matches.csv", "--model", "translation", "-o", "a.svg"
    rows = cli(*source, "--vary", "t=1,5").stdout.splitlines()[1:3]
    expected = [
        rv.match(matches=np.hsplit(matches, 2), model="translation", residual_threshold=t).n_inliers
        for t in (1, 5)
    ]
    assert [int(row.split()[2]) for row in rows] == expected
    assert "goes with points" in cli(*source, "--vary", "method=ransac,huber", status=2).output
    assert "two photos" in cli("compare", "--vary", "sampler=uniform,prosac", status=2).output


@pytest.mark.parametrize("values", ["0,0,1", "0,0,1,1,0,0"])
def test_vectors_need_a_semicolon(cli, values):
    assert "values with ;" in cli("compare", "--vary", f"normal={values}", status=2).output


def test_a_narrow_header_stays_in_its_panel_and_keeps_the_value():
    runs = {f"threshold {t}": rv.fit(residual_threshold=t) for t in (0.12, 0.15, 0.6, 3)}
    animation = rv.compare_runs(runs, size=(252, 300), title="A title")
    assert not find_text_faults(animation)
    texts = [text.text for text in get_texts(animation, animation.beats[-1])]
    assert all(any(text.endswith(value) for text in texts) for value in (" 0.12", " 0.15"))


def test_a_chinese_suffix_never_starts_a_line():
    for count in range(4, 9):
        lines = wrap_text("我们依次找到了两根圆柱", 20, measure_text("字" * count, 20))
        assert not any(line[0][0].startswith(("到", "了")) for line in lines)


def test_the_style_templates_have_the_captions_of_compare_and_stability():
    captions = tomllib.loads(rv.style("compare"))["captions"]
    assert {"comparison", "difference", "status"} <= captions.keys()
    captions = tomllib.loads(rv.style("stability"))["captions"]
    assert {"first", "threshold"} <= captions["stability"]["label"].keys()
    captions["stability"]["question"] = "The same again?"
    report = rv.analyze_stability(rv.fit(), seeds=2)
    assert get_captions(report.animate(style={"captions": captions}))[0] == "The same again?"
