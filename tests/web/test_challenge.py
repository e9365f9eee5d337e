"""The storyboard of Be RANSAC."""

import numpy as np
import pytest
from support import find_text_faults, generate_noisy_line, get_captions, get_texts

import ransac_viz as rv
from ransac_viz.api.animation import Animation
from ransac_viz.options.render import RenderOptions
from ransac_viz.scene.contexts import build_plot_context
from ransac_viz.storyboards.challenge import build_challenge_scene

X, Y = generate_noisy_line(0)


def animate_challenge(run, picks, **options):
    scene = build_challenge_scene(run, picks, build_plot_context(run))
    return Animation(lambda max_points: scene, RenderOptions(**options))


def count_votes(pair):
    return int((abs(np.polyval(np.polyfit(X[pair], Y[pair], 1), X) - Y) <= 0.5).sum())


def test_each_attempt_is_compared_with_the_best_trial():
    run = rv.fit(X, Y, residual_threshold=0.5, max_trials=3)
    own = run.best_trial.subset.tolist()
    pairs = sorted(([first, first + 1] for first in range(len(X) - 1)), key=count_votes)
    worst, target, best = map(count_votes, (pairs[0], own, pairs[-1]))
    assert worst < target < best
    assert get_captions(animate_challenge(run, [*pairs[0], *own, *pairs[-1], 0])) == [
        f"You got {worst} votes, RANSAC {target}. Pick again.",
        f"You got {target} votes: a tie with RANSAC.",
        f"You got {best} votes and beat RANSAC’s {target}!",
        "Pick 1 more.",
    ]


def test_a_refit_and_a_degenerate_sample_are_stated():
    run = rv.fit([*X, X[0]], [*Y, 99], residual_threshold=0.5, refit="each")
    animation = animate_challenge(run, [30, 40, 0, len(X)])
    assert "after a refit" in [text.text for text in get_texts(animation, animation.beats[0])]
    assert "share one x" in get_captions(animation)[1]


@pytest.mark.parametrize(
    ("lang", "size", "score"),
    [("en", "360x640", "lmeds"), ("ja", "800x500", "msac"), ("zh", "360x360", "r2")],
)
def test_no_text_overlaps_or_is_clipped(lang, size, score):
    animation = animate_challenge(rv.fit(X, Y, score=score), range(14, 23), lang=lang, size=size)
    assert len(animation.beats) == 5
    assert find_text_faults(animation) == set()
