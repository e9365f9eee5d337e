"""The clips of a program's correct trials. A caption claims only what the log shows."""

from collections.abc import Iterator
from dataclasses import replace

from ransac_viz.core.consensus import Consensus
from ransac_viz.core.trial import Trial
from ransac_viz.options.render import RenderOptions
from ransac_viz.scene.clips import Clip, Priority, Step
from ransac_viz.scene.contexts import build_plot_context
from ransac_viz.scene.layers import Label, Layer
from ransac_viz.scene.messages import Message
from ransac_viz.scene.model_layers import Band, Ruler
from ransac_viz.scene.scheduler import OPTIONAL_STEP_COUNTS, select_evenly
from ransac_viz.storyboards.run.builder import FAST_TRIALS_MS, MAX_TRIAL_MS, MIN_TRIAL_MS, RESULT_MS
from ransac_viz.storyboards.run.loop_state import LoopState, Operation
from ransac_viz.storyboards.run.steps import StepBuilder
from ransac_viz.storyboards.validation.logged_run import build_logged_run
from ransac_viz.storyboards.validation.report import build_check_messages
from ransac_viz.validation.validate import ValidationResult


class ReplayBuilder(StepBuilder):
    """`run` ends at the first wrong trial. A subclass replaces the ending with an exhibit."""

    def __init__(
        self, result: ValidationResult, options: RenderOptions, max_points: int | None
    ) -> None:
        fault, total = next(iter(result.faults), None), len(result.checked_trials)
        self.correct_count = total if fault is None or fault.trial is None else fault.trial
        run = build_logged_run(result, self.correct_count + 1)
        if not self.correct_count:  # there would be no bars to show
            options = replace(options, panel="none")
        super().__init__(run, build_plot_context(run, max_points), options)
        self.result, self.message = result, build_check_messages(result, fault)

    def build_clips(self) -> Iterator[Clip]:
        step = self.build_step(LoopState(Operation.START), min_ms=1800)
        yield self.create_clip("data", self.message("check.opening"), step, Priority.HIGH)
        if trials := self.run.trials[: self.correct_count]:
            yield from self.build_sample_and_fit(trials[0])
            yield from self.build_count(trials[0])
        if trials := trials[1:]:
            if not self.options.every_trial:
                trials = tuple(select_evenly(trials, OPTIONAL_STEP_COUNTS[0]))
            min_ms = min(MAX_TRIAL_MS, max(MIN_TRIAL_MS, FAST_TRIALS_MS // len(trials)))
            steps = tuple(replace(self.build_fast_step(t, min_ms), quiz=None) for t in trials)
            caption = self.message("check.passed", number=self.correct_count)
            yield Clip("search", caption, steps, priority=Priority.HIGH)
        yield from self.build_ending()

    def build_ending(self) -> Iterator[Clip]:
        best = self.run.best_consensus
        caption = self.message("check.all_clear", inliers=best.n_inliers if best else 0)
        step = self.build_summary_step(*([Band(best)] if best else []))
        yield self.create_clip("result", caption, replace(step, min_ms=RESULT_MS))

    def build_sample_and_fit(self, trial: Trial) -> Iterator[Clip]:
        yield self.build_sample(trial)
        checked = self.result.checked_trials[trial.index]
        key = "check.fit" if checked.entry.has_model else "check.fit_unlogged"
        key = "check.refit" if checked.is_refit else key if trial.candidate else "check.skip"
        step = self.build_trial_step(trial, Operation.FIT)
        yield self.create_clip("fit", self.message(key), step, Priority.MEDIUM)

    def build_sample(self, trial: Trial) -> Clip:
        caption = self.message("check.sample", number=trial.index + 1)
        step = self.build_trial_step(trial, Operation.SAMPLE)
        return self.create_clip("sample", caption, step, Priority.MEDIUM)

    def build_count(self, trial: Trial) -> Iterator[Clip]:
        if consensus := trial.candidate:
            is_logged = self.result.checked_trials[trial.index].entry.n_inliers is not None
            key = "check.count" if is_logged else "check.count_unlogged"
            caption = self.message(key, inliers=consensus.n_inliers)
            ruler = self.draw_ruler(consensus)
            step = self.build_trial_step(trial, Operation.COUNT, ruler, min_ms=2400)
            yield self.create_clip("count", caption, step, Priority.MEDIUM)

    def build_summary_step(self, *layers: Layer, shows_best: bool = True) -> Step:
        """Return the picture after the last trial."""
        best = self.run.best_consensus if shows_best else None
        history = self.draw_history(len(self.run.trials), best)
        return self.build_step(LoopState(Operation.STOP, best=best), *history, *layers)

    def draw_ruler(self, consensus: Consensus) -> Ruler:
        return Ruler(consensus, label=Label(self.message("check.threshold"), "inlier"))

    def create_clip(
        self, name: str, caption: Message, step: Step, priority: Priority = Priority.REQUIRED
    ) -> Clip:
        return Clip(name, caption, (replace(step, quiz=None),), priority=priority, is_key=True)
