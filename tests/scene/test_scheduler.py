from itertools import groupby

import numpy as np
import pytest
from support import get_captions, get_texts

import ransac_viz as rv
from ransac_viz.scene.localization import compute_reading_ms

RUNS = {
    "default": {},
    "table": {"data": "anscombe"},
    "long": {"data": "quintic"},
    "lmeds": {"score": "lmeds"},
    "local refit": {"refit": "best", "score": "msac"},
    "each refit": {"data": "circle", "refit": "each", "score": "lmeds"},
    "too tight": {"residual_threshold": 0.05, "max_trials": 300},
}


@pytest.fixture(scope="module", params=RUNS)
def run(request):
    return rv.fit(**RUNS[request.param])


def assert_readable(animation):
    for caption, group in groupby(animation.beats, lambda beat: beat.caption):
        assert sum(beat.duration_ms for beat in group) >= compute_reading_ms(caption), caption


def test_default_length_is_the_same_steps_in_every_language(run):
    animations = [rv.animate(run, lang=lang) for lang in ("en", "ja", "zh")]
    assert sum(animations[0].durations) <= 30_000
    assert len({tuple(beat.message.key for beat in each.beats) for each in animations}) == 1
    names = [beat.name for beat in animations[0].beats]
    assert sum(animations[0].durations[: names.index("sample")]) <= 4000
    for animation in animations:
        assert_readable(animation)


@pytest.mark.parametrize("lang", ["en", "ja", "zh"])
def test_duration_is_exact_and_captions_stay_readable(run, lang):
    for seconds in (8, 11.5, 20, 90):
        animation = rv.animate(run, duration=seconds, lang=lang)
        assert sum(animation.durations) == 1000 * seconds
        assert {"data", "sample", "fit", "count", "result"} <= {b.name for b in animation.beats}
        assert_readable(animation)
    assert sum(rv.animate(run, duration=6, lang=lang).durations) == 6000


def test_default_run_shows_every_trial_and_every_clip(default_animation):
    beats = default_animation.beats
    assert {beat.step.trial_index for beat in beats} == {None, *range(len(rv.fit().trials))}
    expected = "data least-squares sample fit count compare search stop refit result"
    assert [name for name, _ in groupby(beat.name for beat in beats)] == expected.split()
    assert not any(beat.skips_trials for beat in beats)


@pytest.mark.parametrize("options", [{}, {"duration": 8}, {"panel": "none"}])
def test_omitted_trials_are_reported_in_the_picture(options):
    run = rv.fit("quintic", max_trials=100, no_early_stop=True)
    animation = rv.animate(run, **options)
    assert len(animation.beats) < len(run.trials)
    texts = {text.text for beat in animation.beats for text in get_texts(animation, beat)}
    assert "some trials omitted" in texts


def test_every_trial_omits_none_up_to_the_frame_limit():
    animation = rv.animate(rv.fit(max_trials=400, no_early_stop=True), every_trial=True)
    assert {beat.step.trial_index for beat in animation.beats} == {None, *range(400)}
    with pytest.raises(rv.InputError, match="limit"):
        rv.animate(rv.fit(max_trials=1001, no_early_stop=True), every_trial=True)


def test_new_best_in_every_trial_stays_within_300_frames():
    x = np.arange(1000.0)
    subsets = [[index, index + 1] for index in range(500)]
    run = rv.fit(x, np.sqrt(x), residual_threshold=0.05, subsets=subsets)
    assert sum(trial.is_best for trial in run.trials) > 200
    assert len(rv.animate(run).sequence.frames) <= 300


def test_short_caption_does_not_present_a_doubtful_result_as_a_success():
    animation = rv.animate(rv.fit(residual_threshold=5), duration=8)
    assert get_captions(animation)[-1] == "The band is too wide."


@pytest.mark.parametrize("options", [{"duration": 5}, {"duration": 8, "speed": 2}])
def test_impossible_duration_is_refused(options):
    with pytest.raises(rv.InputError, match="duration"):
        rv.animate(rv.fit(), **options)
