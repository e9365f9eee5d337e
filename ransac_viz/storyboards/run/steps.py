"""The picture of each state of the loop: which layers it has, and their labels."""

from collections.abc import Hashable
from dataclasses import replace
from functools import cached_property, partial

from ransac_viz.core.consensus import Consensus
from ransac_viz.core.model import Model
from ransac_viz.core.run import Run
from ransac_viz.core.trial import Trial
from ransac_viz.core.units import split_unit
from ransac_viz.models.line import Line
from ransac_viz.options.render import RenderOptions
from ransac_viz.scene.clips import Motion, Panel, Quiz, Step
from ransac_viz.scene.contexts import PlotContext
from ransac_viz.scene.equations import format_equation
from ransac_viz.scene.layers import Annotation, Label, Layer, Phase
from ransac_viz.scene.messages import Message
from ransac_viz.scene.model_layers import (
    Band,
    Curve,
    RejectedCurves,
    Sample,
    get_count_fields,
    get_hypothesis_key,
)
from ransac_viz.scene.scheduler import select_evenly
from ransac_viz.storyboards.run.bars_panel import BarsPanelBuilder
from ransac_viz.storyboards.run.code_panel import CodePanelBuilder
from ransac_viz.storyboards.run.loop_state import LoopState, Operation
from ransac_viz.storyboards.run.messages import build_run_messages

SIDE_PANEL_BUILDERS: dict[str, type[BarsPanelBuilder | CodePanelBuilder]] = {
    "chart": BarsPanelBuilder,
    "code": CodePanelBuilder,
}
MAX_REJECTED_CURVES = 24
MIN_LABEL_MS = 380  # a label that moves more often cannot be read


class StepBuilder:
    """Builds the steps of one search. `base_layers` are in all of them."""

    def __init__(
        self,
        run: Run,
        context: PlotContext,
        options: RenderOptions,
        base_layers: tuple[Layer, ...] = (),
    ) -> None:
        self.run, self.context, self.options = run, context, options
        self.message = build_run_messages(run)
        self.base_layers = (*base_layers, *self._annotate_duplicates())
        side_class = SIDE_PANEL_BUILDERS.get(options.panel)
        self._side_builder = side_class(run, self.message) if side_class else None

    def build_step(self, state: LoopState, *layers: Layer, min_ms: int = 1200) -> Step:
        return self.build_panel_step(
            Panel(self.context, (*self.base_layers, *layers)), state, min_ms
        )

    def build_panel_step(self, panel: Panel, state: LoopState, min_ms: int) -> Step:
        side = self._side_builder.build(state) if self._side_builder else None
        trial_index = state.trial.index if state.trial else None
        return Step((panel,), side, min_ms=min_ms, trial_index=trial_index)

    def build_trial_step(
        self, trial: Trial, operation: Operation, *extra: Layer, min_ms: int = 1200
    ) -> Step:
        """Return `trial` after `operation`, before it can become the best."""
        best = self.get_previous_best(trial)
        consensus = trial.sample_consensus if operation is Operation.COUNT else trial.candidate
        layers = [*self.draw_history(trial.index, best), Sample(trial.sample)]
        if operation is Operation.FIT and trial.sample_consensus:
            layers.append(self.draw_curve(trial.sample_consensus, "trial", trial))
        if operation in (Operation.SAMPLE, Operation.FIT) or not consensus:
            return self.build_step(LoopState(operation, trial, None, best), *layers, min_ms=min_ms)
        layers.append(self.draw_curve(consensus, "trial", trial))
        label = self.label_score("label.votes", consensus, "trial")
        is_fast = min_ms < MIN_LABEL_MS
        band = Band(consensus, label=None if is_fast else label)
        # After the first count, one label is enough.
        labels_bar = is_fast or operation is Operation.COUNT
        state = LoopState(operation, trial, consensus, best, labels_bar)
        step = self.build_step(state, *layers, *extra, band, min_ms=min_ms)
        if not self.run.problem.scoring.takes_threshold:
            return step
        uncounted = Band(consensus, highlights_inliers=False)
        question = self.build_step(LoopState(Operation.FIT, trial, None, best), *layers, uncounted)
        answer = self.message("trial.answer", **get_count_fields(consensus))
        return replace(step, quiz=Quiz(question, self.message("trial.quiz"), answer))

    def build_fast_step(self, trial: Trial, min_ms: int) -> Step:
        step = self.build_trial_step(trial, Operation.TRIAL, min_ms=min_ms)
        motion = Motion.CUT if self.options.every_trial else Motion.FAST
        return replace(step, motion=motion, is_optional=True, is_new_best=trial.is_best)

    def build_best_step(
        self, trial: Trial, best: Consensus, operation: Operation, min_ms: int = 1200
    ) -> Step:
        """Return `trial` once it has become `best`."""
        history = (  # the takeover is the climax, so it gets a longer phase
            replace(each, phase=Phase.COUNT) if isinstance(each, Curve) else each
            for each in self.draw_history(trial.index, best)
        )
        layers = *history, Sample(trial.sample, "best"), Band(best)
        step = self.build_step(LoopState(operation, trial, best, best), *layers, min_ms=min_ms)
        return replace(step, is_new_best=operation is Operation.COMPARE)

    def get_previous_best(self, trial: Trial) -> Consensus | None:
        return self.run.trials[trial.index - 1].best_so_far if trial.index else None

    def draw_history(self, trial_count: int, best: Consensus | None) -> list[Layer]:
        """Return the faint curves of the first `trial_count` trials, and that of `best`."""
        models = (model for index, model in self._rejected_models if index < trial_count)
        layers: list[Layer] = [RejectedCurves(tuple(models))]
        if best:
            label = self.label_score("label.best", best, "best")
            layers.append(replace(self.draw_curve(best, "best"), label=label, phase=Phase.SAMPLE))
        return layers

    def draw_curve(self, consensus: Consensus, role: str, trial: Trial | None = None) -> Curve:
        sample = trial.sample if trial else None
        return Curve(consensus.model, role, sample=sample, key=get_hypothesis_key(consensus))

    def label_score(self, key: str, consensus: Consensus, role: str) -> Label:
        message = self.message(key, score=consensus.score, **get_count_fields(consensus))
        return Label(message, role, is_filled=True)

    def describe_model(self, name: Message, model: Model) -> Message:
        """Return `name`, with the equation under it if the plot has axes to read it on."""
        if not self.context.has_axes:
            return name
        name = replace(name, scopes=("inline", *name.scopes))
        equation = partial(format_equation, model, self.context)
        x_unit, y_unit = (split_unit(self.context.data.columns[i])[1] for i in (0, -1))
        if isinstance(model, Line) and x_unit and y_unit:
            slope = self.message("label.slope", slope=model.slope, x_unit=x_unit, y_unit=y_unit)
            name = self.message("label.equation", name=name, equation=slope)
        return self.message("label.equation", name=name, equation=equation)

    @property
    def winner_key(self) -> Hashable:
        best = self.run.best_consensus
        return get_hypothesis_key(best) if best else None

    @cached_property
    def _rejected_models(self) -> list[tuple[int, Model]]:
        trials = [trial for trial in self.run.trials if trial.candidate]
        first, rest = trials[:2], select_evenly(trials[2:], MAX_REJECTED_CURVES - 2)
        return [(t.index, t.model) for t in (*first, *rest) if t is not self.run.best_trial]

    def _annotate_duplicates(self) -> list[Layer]:
        """Copies of a point look like one, so a label gives their number."""
        points = self.run.data.points
        return [
            Annotation(point[None], label=Label(self.message("plot.pile", copies=count), "muted"))
            for point in self.run.problem.duplicate_points
            for count in [int((points == point).all(axis=1).sum())]
        ]
