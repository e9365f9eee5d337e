"""Which threshold? The band widens from too tight to too loose."""

import math
from dataclasses import replace
from typing import Any

from ransac_viz.core.consensus import Consensus
from ransac_viz.datasets.synthetic import make_box
from ransac_viz.scene.clips import Motion, Priority, Scene, Step
from ransac_viz.scene.comparison_panels import ComparisonPanel
from ransac_viz.scene.layers import Annotation, Layer, Phase, Points
from ransac_viz.scene.model_layers import Band, Curve, Ruler, get_count_fields
from ransac_viz.scene.numbers import format_number
from ransac_viz.statistics.analysis import DataAnalysis
from ransac_viz.storyboards.lessons.builder import LessonBuilder
from ransac_viz.storyboards.lessons.experiment import Experiment, build_synthetic_experiment
from ransac_viz.storyboards.lessons.spread_data import generate_spread_data

OUTLIER_DISTRIBUTION = make_box((4.5, 2), (10, 7.5))
# In units of the central threshold.
FACTORS = (0.25, 0.4, 0.6, 0.8, 1, 1.5, 2, 2.5, 3, 3.5, 4)
MAX_STABLE_DISTANCE = 0.3
MIN_TRIALS = 200
ERROR_SIZE, SMALL_ERROR_SIZE = 16, 12  # each marker covers the point under it
SWEEP_STEP_MS, STOP_MS = 280, 3600


def build_experiment(seed: int) -> Experiment:
    data = generate_spread_data(40, 20, 0.75, seed=0, outlier_distribution=OUTLIER_DISTRIBUTION)
    return build_synthetic_experiment(data, seed)


def build_scene(experiment: Experiment) -> Scene:
    builder = ThresholdBuilder(experiment)
    builder.add_opening()
    builder.add_sweep()
    builder.add_answer()
    return builder.build_scene()


class ThresholdBuilder(LessonBuilder):
    def __init__(self, experiment: Experiment) -> None:
        super().__init__("threshold", experiment)
        central, model_spec = experiment.problem.threshold, experiment.problem.model_spec
        if experiment.true_model is None:
            central = DataAnalysis(experiment.data.points, model_spec).threshold
        self.central = central
        # The thresholds that get a caption, and their names.
        self.stops = {
            FACTORS[0] * central: "tight",
            central: "auto",
            FACTORS[-1] * central: "loose",
        }
        if experiment.given_threshold:
            self.stops[experiment.given_threshold] = "given"
        thresholds = sorted({*(factor * central for factor in FACTORS), *self.stops})
        self.results = {threshold: self.run_threshold(threshold) for threshold in thresholds}

    def run_threshold(self, threshold: float) -> Consensus:
        """Every run draws the same samples, so that only the threshold differs."""
        trial_count = max(MIN_TRIALS, self.experiment.compute_trial_count())
        run = self.experiment.run_ransac(
            residual_threshold=threshold, no_early_stop=True, max_trials=trial_count
        )
        assert run.result  # a pair is always in its own band
        return run.result

    def add_opening(self) -> None:
        result = self.results[self.central]
        ruler = Ruler(result, label=self.create_label("term_threshold", "inlier"))
        step = self.build_step(*_draw_result(result), ruler)
        self.add_clip("question", step)
        if self.experiment.true_model:
            is_inlier = self.experiment.reference.inlier_mask
            trend = Annotation(result.points[is_inlier], label=self.create_label("trend", "inlier"))
            strays = Annotation(
                result.points[~is_inlier], label=self.create_label("strays", "muted")
            )
            step = self.build_step(*_draw_result(result), trend, strays)
        self.add_clip("opening", step, is_key=False, name="band", priority=Priority.LOW)

    def add_sweep(self) -> None:
        steps: list[Step] = []
        previous, hypothesis_index = None, 0
        for threshold, result in self.results.items():
            # A line that leaves the new band is another hypothesis, and must not morph into it.
            is_jump = self.experiment.measure_max_distance(previous, result.model) > threshold
            hypothesis_index += is_jump
            layers = _draw_result(result, hypothesis_index)
            if previous:
                motion = Motion.CUT if is_jump else Motion.LINEAR
                steps.append(self.build_step(*layers, min_ms=SWEEP_STEP_MS, motion=motion))
            previous = result.model
            if name := self.stops.get(threshold):
                priority = Priority.HIGH if threshold > self.central else Priority.MEDIUM
                if steps:
                    self.add_clip("widen", *steps, is_key=False, name=name, priority=Priority.LOW)
                marks: tuple[Layer, ...] = self.draw_errors(result)
                if self.experiment.true_model and threshold == self.central:
                    marks += (Ruler(result, label=self.create_label("noise", "inlier")),)
                step = self.build_step(*layers, *marks, min_ms=STOP_MS)
                self.add_clip(
                    self.select_key(name), step, **self.get_fields(threshold), priority=priority
                )
                steps = []

    def add_answer(self) -> None:
        low, high = self.find_stable_range()
        is_stable = (low, high) == (min(self.results), max(self.results))
        key = "answer_own" if is_stable else "answer_range" if low < high else "answer_touchy"
        self.add_clip(
            "answer" if self.experiment.true_model else key,
            Step(tuple(map(self.build_panel, sorted(self.stops))), motion=Motion.CUT),
            low=format_number(low, 2),
            high=format_number(high, 2),
        )

    def build_panel(self, threshold: float) -> ComparisonPanel:
        """Return the result of `threshold`, titled with its name or, on users' data, its value."""
        result, name = self.results[threshold], self.stops[threshold]
        key = f"title_{name}" if self.experiment.true_model else "mark"
        errors = (replace(e, label=None, size=SMALL_ERROR_SIZE) for e in self.draw_errors(result))
        title = self.create_label(key, **self.get_fields(threshold))
        return ComparisonPanel(self.experiment.context, (*_draw_result(result), *errors), title)

    def draw_errors(self, result: Consensus) -> tuple[Points, ...]:
        """Return the points that `result` misclassifies, if the true line is known."""
        errors = result.points[result.inlier_mask != self.experiment.reference.inlier_mask]
        if self.experiment.true_model is None or not len(errors):
            return ()
        is_tight = result.threshold < self.central
        key, role = ("errors_tight", "trial") if is_tight else ("errors_loose", "error")
        label = self.create_label(key, role, True, count=len(errors))
        return (Points(errors, role, ERROR_SIZE, label=label, phase=Phase.TALLY),)

    def get_fields(self, threshold: float) -> dict[str, Any]:
        text = format_number(threshold, 6 if threshold == self.experiment.given_threshold else 2)
        return get_count_fields(self.results[threshold]) | {"threshold": text}

    def find_stable_range(self) -> tuple[float, float]:
        """Return the range of thresholds around the central one that give nearly its line."""
        central, model = self.central, self.results[self.central].model
        unstable = [
            threshold
            for threshold, result in self.results.items()
            if self.experiment.measure_max_distance(result.model, model)
            > MAX_STABLE_DISTANCE * central
        ]
        below = max((t for t in unstable if t < central), default=0)
        above = min((t for t in unstable if t > central), default=math.inf)
        stable = [threshold for threshold in self.results if below < threshold < above]
        return stable[0], stable[-1]


def _draw_result(result: Consensus, key: int | None = None) -> tuple[Layer, Layer]:
    return Curve(result.model, "best", key=key), Band(result, key=key)
