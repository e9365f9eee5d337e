"""Seeded combinations: each ends in a valid result or a clear error, never a traceback."""

import json
import os
import random

import numpy as np
import pytest
from support import decode_animation, find_text_faults

import ransac_viz as rv
from ransac_viz.export.record import serialize_run
from ransac_viz.options.ransac import MODELS, REFITS, SCORES
from ransac_viz.options.render import LANGUAGES, THEME_NAMES
from ransac_viz.storyboards.lessons import LESSONS

SEEDS = range(int(os.environ.get("RANSAC_VIZ_SEEDS", 80)))


def generate_points(rng):
    generator = np.random.default_rng(rng.randrange(2**32))
    n = rng.choice([2, 3, 4, 7, 15, 40, 40, 150, 150, 2500])
    x = generator.uniform(-1, 1, n)
    y = rng.choice([2 * x, x * x, np.sqrt(1 - x * x) * generator.choice([-1, 1], n), 0 * x])
    y = y + rng.choice([0, 0.02, 0.02, 0.5]) * generator.normal(size=n)
    is_outlier = generator.random(n) < rng.choice([0, 0.3, 0.3, 0.8])
    y[is_outlier] = generator.uniform(-3, 3, is_outlier.sum())
    columns = [x, y]
    for index, values in enumerate(columns):
        if rng.random() < 0.15:
            values = values.round(rng.choice([0, 1]))
        values = values + rng.choice([0, 0, 0, 2000, 1.7e9])
        values = values * rng.choice([1, 1, 1, 1, 1e-9, 1e12, 1e-200, 1e200])
        if rng.random() < 0.15:
            values[rng.randrange(n)] = rng.choice([np.nan, np.inf, 1e30, -1.7e308, 1.7e308])
        columns[index] = values
    if rng.random() < 0.12:
        columns[0] = np.column_stack([columns[0], *generator.normal(size=(rng.choice([1, 3]), n))])
    return columns


def select_options(rng, probability, **choices):
    return {
        name: rng.choice(values) for name, values in choices.items() if rng.random() < probability
    }


def select_render_options(rng):
    sizes = ["480x300", "252x384", "600x600", "1000x320"]
    return select_options(rng, 0.6, lang=LANGUAGES, theme=THEME_NAMES, size=sizes, speed=[0.1, 10])


@pytest.mark.parametrize("seed", [*SEEDS, 115, 156, 288])
def test_any_run(seed):
    rng = random.Random(seed)
    options = select_options(rng, 0.5, model=MODELS, score=SCORES, refit=REFITS) | select_options(
        rng,
        0.12,
        residual_threshold=["mad", 0.1, 0.1, 1e-300, 1e300],
        min_samples=[1, 3, 7],
        min_inliers=[3, "50%", "100%"],
        instances=[2, 10],
        no_early_stop=[True],
        stop_n_inliers=[1, 10],
        stop_score=[-1, 5],
        stop_probability=[1e-9, 0.999999],
    )
    try:
        run = rv.fit(
            *generate_points(rng), max_trials=rng.choice([1, 5, 150]), seed=seed, **options
        )
    except rv.InputError as error:
        assert str(error).endswith(".")  # noqa: PT017
        return
    printed = json.loads(json.dumps(serialize_run(run), allow_nan=False))
    assert len(printed["inliers"]) == run.n_inliers
    if run.model:
        with np.errstate(all="ignore"):
            in_band = np.abs(run.model.residuals(run.data.points)) <= run.residual_threshold
        assert np.array_equal(in_band, run.inlier_mask)

    animation = rv.animate(run, **select_render_options(rng))
    assert len(animation.beats) <= 300
    assert not any("nan" in beat.caption for beat in animation.beats)
    assert not find_text_faults(animation, allow_truncation=True)
    for frame in animation.sequence.frames[seed % 9 :: 9]:
        animation.sequence.render(frame)
    if seed % 16 == 0:
        content = animation.encode().content
        assert len(content) <= 2_000_000
        assert sum(decode_animation(content)[1]) == sum(animation.durations)


@pytest.mark.parametrize("seed", [*SEEDS[: len(SEEDS) // 3], 108, 152])
def test_any_lesson(seed):
    rng = random.Random(seed)
    name, (x, y) = (
        rng.choice([name for name in LESSONS if LESSONS[name].accepts_data]),
        generate_points(rng),
    )
    try:
        lesson = rv.lesson(name, x, y=y, seed=seed, **select_render_options(rng))
    except rv.InputError:
        return
    assert sum(beat.duration_ms for beat in lesson.beats) <= 60_000
    assert not any("nan" in beat.caption for beat in lesson.beats)
    assert not find_text_faults(lesson, allow_truncation=True)
    for frame in lesson.sequence.frames[seed % 9 :: 9]:
        lesson.sequence.render(frame)


FRAGMENTS = [
    b",",
    b";",
    b"\t",
    b'"',
    b"\n",
    b"\r",
    b"\0",
    b"\xff\xfe",
    b"#",
    b" ",
    b"-",
    b"e999",
    b".",
]
FRAGMENTS += ["−".encode(), "表".encode("cp932"), b"2026-13-45", b"9999-12-31", b"=1+1", b"\x1b[2J"]


@pytest.mark.parametrize("seed", SEEDS)
def test_any_corrupted_table(seed, cli, tmp_path, pytestconfig):
    rng = random.Random(seed)
    content = bytearray(rng.choice(sorted((pytestconfig.rootpath / "data").iterdir())).read_bytes())
    for _ in range(rng.choice([1, 3, 30])):
        at = rng.randrange(rng.choice([40, len(content) + 1]))
        content[at : at + rng.choice([0, 0, 1, 5, 300])] = rng.choice([b"", *FRAGMENTS])
    (tmp_path / "t.csv").write_bytes(content)
    result = cli("fit", "t.csv", "--labels", "out.csv", "--max-trials", 50, status=None)
    assert "\x1b" not in result.output
    if result.exit_code == 0:
        assert "inlier" in (tmp_path / "out.csv").read_text("utf-8-sig")
    else:
        assert (result.exit_code, result.stderr[:7]) == (2, "Error: ")
