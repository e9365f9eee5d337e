"""When does RANSAC fail? It returns the line with the most votes, even if that is the wrong one."""

from dataclasses import replace

import numpy as np

from ransac_viz.core.consensus import Consensus
from ransac_viz.core.data import Dataset
from ransac_viz.datasets.synthetic import LINE, PARABOLA, make_box, make_graph
from ransac_viz.scene.clips import Motion, Panel, Priority, Scene, Step
from ransac_viz.scene.layers import Label, Layer
from ransac_viz.scene.model_layers import Band, Curve, get_count_fields
from ransac_viz.storyboards.lessons.builder import LessonBuilder
from ransac_viz.storyboards.lessons.experiment import (
    TRUE_LINE,
    Experiment,
    build_synthetic_experiment,
)

BACKGROUND = make_box((0, 0), (10, 14))
TREND = replace(LINE, outlier_distribution=BACKGROUND, points=40, outliers=0.25, noise=0.25)
RIVAL = replace(
    TREND, inlier_distribution=make_graph(lambda x: 11 - 0.8 * x), points=45, outliers=0, seed=1
)
CURVE = replace(PARABOLA, outlier_distribution=BACKGROUND, points=70, outliers=0.1, noise=0.25)
NOISE = replace(TREND, points=70, outliers=1)
THRESHOLD = 0.7
TRIAL_COUNT = 300  # so that no failure is due to chance
DATA_MS, RESULT_MS = 2200, 3200


def build_experiment(seed: int) -> Experiment:
    both_lines = Dataset(np.concatenate([TREND().points, RIVAL().points]))
    return build_synthetic_experiment(both_lines, seed, THRESHOLD)


def build_scene(experiment: Experiment) -> Scene:
    builder, seed = LessonBuilder("limits", experiment), experiment.problem.settings.seed
    noise, curve = (build_synthetic_experiment(data(), seed, THRESHOLD) for data in (NOISE, CURVE))

    def build_step(case: Experiment, *layers: Layer, min_ms: int = RESULT_MS) -> Step:
        return Step((Panel(case.context, layers),), min_ms=min_ms)

    def build_data_step(case: Experiment, *layers: Layer) -> Step:
        return replace(build_step(case, *layers, min_ms=DATA_MS), motion=Motion.CUT)

    def label_votes(consensus: Consensus, role: str) -> Label:
        fields = get_count_fields(consensus) | {"total": len(consensus.points)}
        return Label(builder.message("share", **fields), role, is_filled=True)

    def draw_winner(winner: Consensus) -> tuple[Layer, ...]:
        return Curve(winner.model, "best"), Band(winner, label=label_votes(winner, "best"))

    chord = _find_winner(curve)
    wrong = Curve(chord.model, "best", label=builder.create_label("winner", "best", True))
    builder.add_clip("question", build_step(curve, wrong))

    reference = experiment.reference
    expected = Curve(TRUE_LINE, "ink", label=label_votes(reference, "ink"))
    unlabeled = replace(expected, label=None)
    builder.add_clip(
        "data_rival", build_data_step(experiment, unlabeled), is_key=False, name="rival"
    )
    builder.add_clip(
        "votes", build_step(experiment, expected, Band(reference)), priority=Priority.LOW
    )
    rival = draw_winner(_find_winner(experiment))
    builder.add_clip("fails_rival", build_step(experiment, expected, *rival), name="rival")
    cases = (
        ("noise", noise, _find_winner(noise), Priority.LOW),
        ("model", curve, chord, Priority.HIGH),
    )
    for name, case, winner, priority in cases:
        builder.add_clip(
            f"data_{name}", build_data_step(case), is_key=False, name=name, priority=priority
        )
        builder.add_clip(
            f"fails_{name}", build_step(case, *draw_winner(winner)), name=name, priority=priority
        )
    builder.add_clip("answer", build_step(curve, wrong))
    return builder.build_scene()


def _find_winner(experiment: Experiment) -> Consensus:
    winner = experiment.run_ransac(no_early_stop=True, max_trials=TRIAL_COUNT).result
    assert winner
    return winner
