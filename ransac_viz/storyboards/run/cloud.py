"""The clips of a search in 3-D data, where they differ from those of a plot."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain, dropwhile
from typing import Any

from ransac_viz.core.consensus import Consensus
from ransac_viz.core.model import Model
from ransac_viz.core.run import Run
from ransac_viz.core.trial import Trial
from ransac_viz.models.cylinder import Cylinder
from ransac_viz.models.line3d import Line3D
from ransac_viz.options.render import RenderOptions
from ransac_viz.scene.clips import Clip, Motion, Priority, Step
from ransac_viz.scene.cloud_layers import Arrows, Lift, PointColors
from ransac_viz.scene.contexts import PlotContext
from ransac_viz.scene.layers import Annotation, Label, Layer, Phase
from ransac_viz.scene.messages import Message
from ransac_viz.scene.model_layers import Band, Curve, Curves, Ruler, Sample, get_count_fields
from ransac_viz.scene.scheduler import select_evenly
from ransac_viz.storyboards.run import directions, verdict
from ransac_viz.storyboards.run.builder import RESULT_MS, SceneBuilder
from ransac_viz.storyboards.run.loop_state import LoopState, Operation
from ransac_viz.storyboards.run.steps import SIDE_PANEL_BUILDERS

# Each trial changes a large area, which must not flash more than three times a second.
FAST_TRIAL_MS, MAX_FAST_TRIALS = 350, 5
INSET_MS = 500  # added to a step that has one
BRIEF_SECONDS = 15  # below this, an inset cannot be read, and each trial costs a GIF its motion
PAUSE_MS = 300  # on the result, before it is lifted
MIN_RECOUNT_CHANGE = 0.01  # of the points; a smaller change is not visible
# The built-in scans, whose column names have no unit because they are in the JSON output.
SCAN_UNITS = {"floor": "m"}
REJECTION_REASONS = ("tilted", "flat")
# Verdicts with no warning, which the last caption need not state.
PLAIN_RESULTS = ("dragged", "nudged", "agrees", "differs", "unknown")


class CloudSceneBuilder(SceneBuilder):
    def __init__(
        self,
        run: Run,
        context: PlotContext,
        options: RenderOptions,
        base_layers: tuple[Layer, ...] = (),
    ) -> None:
        super().__init__(run, context, options, base_layers)
        scopes = list(self.message.scopes)
        if "cloud" in scopes:  # only here, since the counts of `check` must be exact
            scopes.insert(scopes.index("cloud"), "percent")
        if run.data.credit and (unit := SCAN_UNITS.get(run.data.name)):
            self.message = self.message.with_fields(unit=f" {unit}")
            scopes.insert(0, "scan")
        message = replace(self.message, scopes=tuple(scopes))
        self.message = directions.adapt_messages(run, context, message)
        if side_class := SIDE_PANEL_BUILDERS.get(options.panel):
            self._side_builder = side_class(run, self.message)

    def build_step(self, state: LoopState, *layers: Layer, min_ms: int = 1200) -> Step:
        if state.operation is Operation.START and not layers and self._is_first_search:
            layers = (
                PointColors(),
                *directions.draw_constraint(self.run, self.context, self.message),
            )
        # The outline from before a refit differs in its extent more than in its model.
        layers = tuple(layer for layer in layers if layer.key != "origin")
        has_arrows = any(isinstance(layer, Arrows) for layer in layers)
        if state.trial and state.operation in (Operation.SAMPLE, Operation.FIT) and not has_arrows:
            is_sampling = state.operation is Operation.SAMPLE
            label = Label(self.message("label.normal"), "trial") if is_sampling else None
            layers = (*layers, *directions.draw_normals(state.trial, label))
        layers = self.omit_best_curve(state, layers)
        if self._is_brief:
            layers = tuple(layer for layer in layers if not isinstance(layer, Ruler))
        has_inset = any(isinstance(layer, Ruler) for layer in layers)
        return super().build_step(state, *layers, min_ms=min_ms + INSET_MS * has_inset)

    def build_skipped_first_trial(self, trial: Trial, priority: Priority) -> Iterator[Clip]:
        """A first trial whose model is rejected shows that model before the reason."""
        if trial is not self._rejected_trial:
            yield from super().build_skipped_first_trial(trial, priority)
            return
        step = self.build_trial_step(trial, Operation.SAMPLE, min_ms=1400)
        yield self.create_clip("sample", "trial.sample", step, short="short.sample", topic="sample")
        is_exact = len(trial.subset) == self.run.problem.model_spec.min_samples
        step = self._build_model_step(trial, shows_tilt=False)
        key = "trial.fit" if is_exact else "trial.fit_many"
        yield self.create_clip("fit", key, step, short="short.fit", topic="fit")
        yield self.build_skipped_trial(trial, priority)

    def build_skipped_trial(self, trial: Trial, priority: Priority) -> Clip:
        if trial is not self._rejected_trial:
            return super().build_skipped_trial(trial, priority)
        step = self._build_model_step(trial, shows_tilt=True)
        return self.create_clip("fit", f"skip.{trial.skip_reason}", step, short="short.skip")

    def build_first_trial(self, trial: Trial) -> Iterator[Clip]:
        if self._rejected_trial is not self.run.trials[0]:
            yield from super().build_first_trial(trial)
            return
        step = self._build_model_step(trial, shows_tilt=True)
        yield self.create_clip("fit", "trial.accepted", step, priority=Priority.HIGH)
        yield from self.build_first_count(trial)
        yield from self.build_local_refit(trial)

    def build_comparison(self, trial: Trial) -> Iterator[Clip]:
        if (rejected := self._rejected_trial) and 0 < rejected.index < trial.index:
            yield self.build_skipped_trial(rejected, Priority.REQUIRED)
        yield from super().build_comparison(trial)

    def build_trial_step(
        self, trial: Trial, operation: Operation, *extra: Layer, min_ms: int = 1200
    ) -> Step:
        """The key trial repeats the inset of the first trial, for the contrast."""
        is_key_trial = trial.is_best and self._is_first_search and trial is self.select_key_trial()
        if is_key_trial and operation is Operation.TRIAL and trial.candidate:
            key = "label.threshold" if self.context.has_axes else "label.threshold_plain"
            label = Label(self.message(key, band=trial.candidate.threshold), "inlier")
            extra = (*extra, Ruler(trial.candidate, label=label))
        return super().build_trial_step(trial, operation, *extra, min_ms=min_ms)

    def build_fast_step(self, trial: Trial, min_ms: int) -> Step:
        step = super().build_fast_step(trial, FAST_TRIAL_MS)
        if trial.skip_reason and (model := directions.find_rejected_model(trial)):
            (plot,) = step.panels
            label = Label(self.message("label.skipped"), "muted")
            layers = (*plot.layers, Curve(model, "outlier", label=label))
            step = replace(step, panels=(replace(plot, layers=layers),))
        return replace(step, motion=Motion.CUT)

    def build_fast_trials(self, trials: Sequence[Trial], key: str) -> Iterator[Clip]:
        if (rejected := self._rejected_trial) and rejected in trials:
            if self.options.every_trial:
                yield from super().build_fast_trials(trials[: trials.index(rejected)], key)
            yield self.build_skipped_trial(rejected, Priority.REQUIRED)
            trials = trials[trials.index(rejected) + 1 :]
        if not self.options.every_trial:
            # Where most trials are skipped, an even selection would show no votes at all.
            counted = [trial for trial in trials if trial.candidate] or trials[-1:]
            trials = select_evenly(counted, 1 if self._is_brief else MAX_FAST_TRIALS)
        yield from super().build_fast_trials(trials, key)

    def shows_recount(self, before: Consensus, after: Consensus) -> bool:
        return abs(after.n_inliers - before.n_inliers) >= MIN_RECOUNT_CHANGE * len(after.points)

    def build_result(self) -> Iterator[Clip]:
        """A cloud ends with its inliers lifted away. In a graph, that would falsify the axes."""
        run, message, result = self.run, self.message, self.run.result
        outliers = self.context.points[~run.inlier_mask[self.context.indices]]
        is_separable = self.context.view == "cloud" and run.outcome == "found" and len(outliers)
        if not (result and is_separable) or verdict.classify_result(run) == "rival":
            yield from super().build_result()
            return
        left = len(run.data.points) - run.n_inliers
        message = message.with_fields(left=left, outliers=left, **get_count_fields(result))
        name = message("label.result")  # the equation matters only in a user's own coordinates
        label = Label(name if run.data.credit else self.describe_model(name, run.model), "best")
        state, key = LoopState(Operation.RESULT), self.winner_key
        layers = Band(result, key=key, marks_outliers=True), Curve(run.model, "best", key=key)
        rest = Annotation(outliers, label=Label(message("label.outliers"), "muted"))
        lift = Lift(result, label=label), PointColors(), replace(rest, phase=Phase.CAMERA)
        clip = self.create_result_clip(
            replace(self.build_step(state, *layers, min_ms=PAUSE_MS), motion=Motion.CUT),
            self.build_step(state, *layers, *lift, min_ms=RESULT_MS - PAUSE_MS),
        )
        is_plain = verdict.classify_result(run) in PLAIN_RESULTS
        yield replace(clip, caption=message("turn.lift")) if is_plain else clip

    def describe_comparison(self, trial: Trial) -> Message:
        """Add the two percentages, with enough decimals to differ."""
        best, point_count = self.get_previous_best(trial), len(self.run.data.points)
        compared = [each for each in (trial.candidate, best) if each]
        options: list[Sequence[object]] = [
            [get_count_fields(each)["percent"] for each in compared],  # as on their labels
            *([f"{each.n_inliers / point_count:.{n}%}" for each in compared] for n in range(1, 7)),
        ]
        percent, best_percent = next((pair for pair in options if len(set(pair)) > 1), ("", ""))
        message = super().describe_comparison(trial)
        return (
            message.with_fields(percent=percent, best_percent=best_percent) if percent else message
        )

    def draw_history(self, trial_count: int, best: Consensus | None) -> list[Layer]:
        """The outlines of rejected surfaces would hide the scene."""
        layers = super().draw_history(trial_count, best)
        return [layer for layer in layers if not isinstance(layer, Curves)]

    def describe_model(self, name: Message, model: Model) -> Message:
        """The full equation of a cylinder or a line would cover the scene."""
        if not (self.context.has_axes and isinstance(model, Cylinder | Line3D)):
            return super().describe_model(name, model)
        x, y, z = (round(component, 2) for component in model.direction)
        summary = self.message("label.direction", x=x, y=y, z=z)
        if isinstance(model, Cylinder):
            summary = self.message("label.radius", r=model.radius)
        name = replace(name, scopes=("inline", *name.scopes))
        return self.message("label.equation", name=name, equation=summary)

    def label_score(self, key: str, consensus: Consensus, role: str) -> Label:
        """A later search counts in the points that remain."""
        is_remainder = not self._is_first_search and self.context.view == "cloud"
        key = "label.count_of_rest" if is_remainder and key == "label.count" else key
        return super().label_score(key, consensus, role)

    def _build_model_step(self, trial: Trial, shows_tilt: bool) -> Step:
        """Return a trial's model before any count, which it may not reach."""
        best, consensus = self.get_previous_best(trial), trial.sample_consensus
        if consensus:
            curve = self.draw_curve(consensus, "trial", trial)
        else:
            curve = Curve(self._rejected_model, "trial", sample=trial.sample)
        tilt = directions.draw_tilt(trial, curve.model, self.message) if shows_tilt else []
        layers = *self.draw_history(trial.index, best), Sample(trial.sample), curve, *tilt
        state = LoopState(Operation.FIT, trial, None, best)
        return self.build_step(state, *layers, min_ms=2000 if tilt else 1200)

    @cached_property
    def _rejected_trial(self) -> Trial | None:
        """The first skipped trial that has a model to show. Its clip gives the reason for all."""
        trials = self.run.trials
        later = dropwhile(lambda trial: not trial.candidate, trials)  # the clips keep their order
        rejected = (t for t in chain(trials[:1], later) if t.skip_reason in REJECTION_REASONS)
        return next(rejected, None) if self._is_first_search else None

    @cached_property
    def _rejected_model(self) -> Any:
        return self._rejected_trial and directions.find_rejected_model(self._rejected_trial)

    @property
    def _is_brief(self) -> bool:
        return (self.options.duration or math.inf) < BRIEF_SECONDS

    @property
    def _is_first_search(self) -> bool:
        return self.run.source_indices is None
