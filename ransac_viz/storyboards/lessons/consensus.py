"""How can guessing work? Lines through good pairs coincide, and the others scatter."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ransac_viz.core.trial import Trial
from ransac_viz.scene.clips import Priority, Scene, Step
from ransac_viz.scene.layers import Annotation, Layer
from ransac_viz.scene.model_layers import Curve, Curves
from ransac_viz.storyboards.lessons.builder import LessonBuilder
from ransac_viz.storyboards.lessons.experiment import Experiment, build_synthetic_experiment
from ransac_viz.storyboards.lessons.spread_data import generate_spread_data

TRIAL_COUNT, GUESS_COUNT, GUESS_MS = 56, 3, 1100


def build_experiment(seed: int) -> Experiment:
    return build_synthetic_experiment(generate_spread_data(28, 28, 0.4, seed=1), seed)


def build_scene(experiment: Experiment) -> Scene:
    builder = LessonBuilder("consensus", experiment)
    run = experiment.run_ransac(no_early_stop=True, max_trials=TRIAL_COUNT)
    trials = [trial for trial in run.trials if trial.model]
    good = [trial for trial in trials if experiment.has_good_sample(trial)]
    bad = [trial for trial in trials if not experiment.has_good_sample(trial)]

    def build_guess_step(index: int) -> Step:
        sample, curve, _ = builder.draw_trial(trials[index])
        earlier = _draw_lines(trials[:index], "faint")
        return builder.build_step(earlier, sample, curve, min_ms=GUESS_MS)

    builder.add_clip("question", replace(build_guess_step(0), min_ms=3000))
    builder.add_clip(
        "opening", *map(build_guess_step, range(1, GUESS_COUNT + 1)), is_key=False, name="guess"
    )

    bad_trial, good_trial = _select_median_trial(bad), _select_median_trial(good)
    strays = bad_trial.sample[~experiment.reference.contains(bad_trial.sample)]
    stray = Annotation(strays, label=builder.create_label("stray", "trial"))
    builder.add_clip(
        "few_votes", builder.build_step(*builder.draw_trial(bad_trial), stray), name="bad-pair"
    )
    builder.add_clip(
        "scatter",
        builder.build_step(_draw_lines(bad, "trial", 0.45)),
        count=len(bad),
        priority=Priority.LOW,
    )
    builder.add_clip(
        "many_votes",
        builder.build_step(*builder.draw_trial(good_trial, "best")),
        name="good-pair",
        priority=Priority.HIGH,
    )
    builder.add_clip(
        "pile",
        builder.build_step(_draw_lines(good, "best")),
        count=len(good),
        name="agreement",
        priority=Priority.LOW,
    )

    def draw_example(trial: Trial, key: str, role: str) -> Curve:
        assert trial.model
        label = builder.create_label(key, role, True, count=_count_votes(trial))
        return Curve(trial.model, role, label=label)

    answer = builder.build_step(
        _draw_lines(bad, "trial", 0.2),
        _draw_lines(good, "best"),
        draw_example(bad_trial, "bad_pairs", "trial"),
        draw_example(good_trial, "good_pairs", "best"),
    )
    good_votes, bad_votes = _count_votes(good_trial), _count_votes(bad_trial)
    builder.add_clip("answer", answer, count=good_votes, typical=bad_votes)
    return builder.build_scene()


def _draw_lines(trials: Sequence[Trial], role: str, opacity: float = 0.7) -> Layer:
    return Curves(tuple(t.model for t in trials if t.model), role, key=role, opacity=opacity)


def _count_votes(trial: Trial) -> int:
    return trial.sample_consensus.n_inliers if trial.sample_consensus else 0


def _select_median_trial(trials: Sequence[Trial]) -> Trial:
    """Of the trials with the median count of votes, return the one with the widest sample."""
    median = sorted(map(_count_votes, trials))[len(trials) // 2]
    ties = (trial for trial in trials if _count_votes(trial) == median)
    return max(ties, key=lambda trial: float(np.ptp(trial.sample[:, 0])))
