"""The listing is executed as it is shown, and must give the run's own trials."""

import math
import random
from itertools import product

import numpy as np
import pytest
from support import find_text_faults, get_texts

import ransac_viz as rv
from ransac_viz.scene.code import INDENT, Highlight, LineValue, Statement
from ransac_viz.scene.model_layers import Band
from ransac_viz.storyboards.run.listing import build_program

VARIANTS = [
    {},
    {"score": "msac"},
    {"score": "lmeds"},
    {"score": "lmeds", "refit": "none"},
    {"refit": "each"},
    {"refit": "none"},
    {"min_samples": 4},
    {"min_inliers": 20},
    {"stop_n_inliers": 30},
    {"no_early_stop": True, "max_trials": 150},
    {"max_trials": 5},
    {"model": "poly2"},
]


@pytest.fixture(scope="module")
def default_run():
    return rv.fit()


@pytest.fixture(scope="module")
def animation(default_run):
    return rv.animate(default_run, panel="code")


def execute_listing(run):
    """Return its final variables, with each sample in `subsets` and each new best in `bests`."""
    program = build_program(run)
    assert not program.is_pseudocode
    lines = []
    for line in program.lines:
        lines.append(line.indented_text)
        if line.statement is Statement.SAMPLE:
            lines.append(INDENT + "subsets.append(i)")
        if line.statement is Statement.KEEP:
            lines.append(2 * INDENT + "bests.append((trial - 1, best))")
    (x, y), settings = run.data.points.T, run.problem.settings
    variables = {"np": np, "comb": math.comb, "rng": random.Random(settings.seed), "x": x, "y": y}
    variables |= {"n": len(x), "t": run.problem.threshold, "p": settings.stop_probability}
    variables |= {"subsets": [], "bests": []}
    exec("\n".join(lines), variables)
    return variables


def get_current_statements(step):
    return tuple(layer.statement.name for layer in step.side.find_layers(Highlight))


@pytest.mark.parametrize(("options", "seed"), list(product(VARIANTS, range(3))), ids=str)
def test_listing_reproduces_the_trials(options, seed):
    rng = np.random.default_rng(seed)
    x = rng.integers(0, 12, 70).astype(float)  # so that some samples are degenerate
    y = np.where(rng.random(70) < 0.6, 2 * x + rng.normal(0, 0.4, 70), rng.uniform(0, 24, 70))
    threshold = {} if options.get("score") == "lmeds" else {"residual_threshold": 1}
    run = rv.fit(x, y, seed=seed, **threshold, **options)
    variables = execute_listing(run)
    assert variables["subsets"] == [trial.subset.tolist() for trial in run.trials]
    bests = [(trial.index, pytest.approx(trial.score)) for trial in run.trials if trial.is_best]
    assert variables["bests"] == bests
    assert (variables["inliers"] == run.inlier_mask).all()


def test_default_listing_is_short_legible_and_drawn_verbatim(default_run, animation):
    variables, model = execute_listing(default_run), default_run.model
    assert (variables["a"], variables["b"]) == pytest.approx((model.slope, model.intercept))
    lines, texts = build_program(default_run).lines, get_texts(animation, animation.beats[0])
    assert len(lines) <= 14
    assert "".join(line.text for line in lines) in "".join(text.text for text in texts)
    assert min(text.size for text in texts) >= 20


@pytest.mark.parametrize("options", [{"model": "circle"}, {"score": "r2"}, {"refit": "best"}])
def test_pseudocode_is_labeled(options):
    run = rv.fit(residual_threshold=1, max_trials=10, **options)
    animation = rv.animate(run, panel="code", no_motion=True)
    assert "pseudocode" in [text.text for text in get_texts(animation, animation.beats[0])]
    compile(build_program(run).text, "listing", "exec")


def test_count_equals_the_highlighted_points_in_every_frame(default_run, animation):
    counts = set()
    for frame in animation.sequence.frames:
        step = frame.interpolate_step()
        for value in step.side.find_layers(LineValue):
            if value.statement in (Statement.SCORE, Statement.RECOUNT):
                consensus = step.panels[0].find_layers(Band)[-1].consensus
                assert value.text == str(consensus.contains(default_run.data.points).sum())
                counts.add(value.text)
    assert len(counts) > 10


def test_highlight_follows_the_steps(animation):
    first = {keyframe.name: keyframe for keyframe in reversed(animation.beats)}
    assert [get_current_statements(first[name].step) for name in ("sample", "fit", "refit")] == [
        ("SAMPLE",),
        ("FIT",),
        ("REFIT",),
    ]
    frames = [frame for frame in animation.sequence.frames if frame.keyframe is first["compare"]]
    sequence = dict.fromkeys(get_current_statements(frame.interpolate_step()) for frame in frames)
    assert [statements[-1] for statements in sequence] == ["SAMPLE", "FIT", "SCORE"]


@pytest.mark.parametrize(
    ("size", "lang", "options"),
    [
        ("800x500", "en", {"refit": "each", "score": "msac"}),
        ("360x640", "ja", {"model": "circle"}),
        ("600x600", "zh", {"instances": 2}),
    ],
)
def test_text_fits(size, lang, options):
    run = rv.fit("crossing", residual_threshold=0.5, **options)
    animation = rv.animate(run, panel="code", size=size, lang=lang, no_motion=True)
    assert not find_text_faults(animation, allow_truncation=True)
