"""The clips of a stability analysis: the seeds, the thresholds, the cause and the remedy."""

from collections.abc import Iterator
from dataclasses import replace

from ransac_viz.common.option_names import format_option
from ransac_viz.core.consensus import Consensus, compute_distances
from ransac_viz.core.run import Run
from ransac_viz.options.render import RenderOptions
from ransac_viz.scene.clips import Clip, Motion, Panel, Priority, Slider, Step
from ransac_viz.scene.contexts import build_plot_context
from ransac_viz.scene.layers import Label, Layer, Phase
from ransac_viz.scene.messages import Message
from ransac_viz.scene.model_layers import INSTANCE_ROLES, Band, Curve, Ruler
from ransac_viz.scene.numbers import format_number, format_percent
from ransac_viz.scene.view_options import apply_view_options
from ransac_viz.solving.stability.analysis import StabilityAnalysis
from ransac_viz.solving.stability.ensemble import Ensemble, list_models
from ransac_viz.statistics.analysis import MAX_NOISE_DISTANCE
from ransac_viz.storyboards.run import get_builder_class
from ransac_viz.storyboards.run.messages import build_run_messages
from ransac_viz.storyboards.stability.overlay import draw_model, draw_overlay

SWEEP_STEP_MS, STEP_MS, LONG_STEP_MS, RESULT_MS = 1000, 2300, 3000, 4500


def format_settings(analysis: StabilityAnalysis) -> list[str]:
    """Return each recommended option as the user would type it."""
    options = analysis.recommended.items()
    return [format_option(name, value).strip("`") for name, value in options if value is not None]


class StabilityBuilder:
    def __init__(
        self, analysis: StabilityAnalysis, options: RenderOptions, max_points: int | None
    ) -> None:
        self.analysis, self.baseline = analysis, analysis.baseline
        # The axes, the camera and the matches to draw suit the final result, as for a single run.
        solutions = (analysis.remedy or self.baseline).solutions
        run = solutions[0].run if solutions else analysis.run
        context = apply_view_options(build_plot_context(run, max_points), options)
        self.context = get_builder_class(context)(run, context, options).context
        message = build_run_messages(analysis.run).with_fields(runs=self.baseline.n_seeds)
        self.message = replace(message, scopes=(*message.scopes, context.view))

    def build_opening(self) -> Iterator[Clip]:
        """Show one run, then the first that differs from it if any does, and then all."""
        baseline = self.baseline
        if not baseline.runs:
            yield self.create_clip("data", "question", self.build_step())
            return
        first_seed, *other_seeds = baseline.runs
        first = self.draw_run(baseline.runs[first_seed], "trial", self.label_run("first"))
        yield self.create_clip("data", "question", self.build_step(*first))
        if other_seeds:
            (same,) = (each.seeds for each in baseline.solutions if first_seed in each.seeds)
            seed = min(other_seeds, key=lambda seed: seed in same)
            earlier = (replace(layer, label=None) for layer in first)
            other = self.draw_run(baseline.runs[seed], "trial", self.label_run("other"))
            step = self.build_step(*earlier, *other)
            yield self.create_clip("seeds", "again", step, priority=Priority.HIGH)
        key = "same" if baseline.agreement == 1 else "differ" if baseline.solutions[1:] else "fail"
        step = self.build_step(*self.draw_agreement(), min_ms=LONG_STEP_MS)
        yield self.create_clip("seeds", key, step, solutions=len(baseline.solutions))

    def build_sweep(self) -> Iterator[Clip]:
        """Each threshold has its own hypotheses, so steps cut and never morph into one another."""
        sweep = [ensemble for ensemble in self.analysis.sweep if ensemble.runs]
        if len(sweep) < 2 or self.baseline not in sweep:
            return
        readout = self.describe(self.baseline, "threshold")
        step = self.build_step(*self.draw_threshold(), readout=readout)
        yield self.create_clip("thresholds", "threshold", step, priority=Priority.MEDIUM)
        steps = map(self.build_sweep_step, sweep)
        values = tuple(self.describe(each, "band") for each in sweep)
        slider = Slider(self.message("stability.slider"), values, sweep.index(self.baseline))
        clip = self.create_clip("thresholds", "sweep", *steps, priority=Priority.HIGH)
        yield replace(clip, slider=slider)
        if sweep[-1].is_stable and not self.baseline.is_stable and self.is_too_wide(sweep[-1]):
            step = self.build_sweep_step(sweep[-1])
            yield self.create_clip("thresholds", "too_wide", step, priority=Priority.MEDIUM)

    def is_too_wide(self, ensemble: Ensemble) -> bool:
        """Return True if the band has outliers in it. It may then be stable, but is no remedy."""
        suited, band = self.analysis.suited, _build_band(ensemble)
        if (
            not suited
            or band.threshold <= (self.analysis.remedy or self.baseline).residual_threshold
        ):
            return False
        distances = compute_distances(band.model, band.inliers)
        return bool((distances > MAX_NOISE_DISTANCE * suited.residual_threshold).any())

    def build_sweep_step(self, ensemble: Ensemble) -> Step:
        layers = *self.draw_ensemble(ensemble), Band(_build_band(ensemble))
        readout = self.describe(ensemble, "sweep_wide" if self.is_too_wide(ensemble) else "sweep")
        return self.build_step(*layers, readout=readout, min_ms=SWEEP_STEP_MS, motion=Motion.CUT)

    def build_verdict(self) -> Iterator[Clip]:
        analysis, baseline = self.analysis, self.baseline
        key: str = analysis.verdict
        readout = None
        if analysis.structures:
            layers = [*draw_overlay(baseline, self.context, "faint"), *self.draw_structures()]
        elif key == "no_structure" or not baseline.runs:
            key, layers = key if baseline.runs else "no_model", draw_overlay(baseline, self.context)
        elif key == "multiple_structures":
            key, layers = "unresolved", self.draw_agreement()
        elif key == "too_few_trials" and analysis.needs_other_search:
            key, layers = "weak_search", self.draw_agreement()
        elif key == "too_few_trials" or len(analysis.sweep) == 1:
            layers = self.draw_agreement()
        else:
            layers, readout = self.draw_threshold(), self.describe(baseline, "sweep")
        min_ms = LONG_STEP_MS if analysis.remedy else RESULT_MS
        step = self.build_step(*layers, readout=readout, min_ms=min_ms, motion=Motion.CUT)
        count, trials = len(analysis.structures), baseline.n_trials
        yield self.create_clip("verdict", key, step, count=count, trials=trials)

    def build_remedy(self) -> Iterator[Clip]:
        if not (remedy := self.analysis.remedy):
            return
        text = "\n".join(format_settings(self.analysis))
        layers = self.draw_ensemble(remedy, Label(self.quote(text)) if text else None)
        if self.baseline.runs and not self.analysis.structures:
            label = Label(self.message("stability.label.before"), "muted")
            rarest = Curve(self.baseline.solutions[-1].model, "faint", label=label)
            layers = [*draw_overlay(self.baseline, self.context, "faint"), rarest, *layers]
        readout, suited = None, self.analysis.suited
        if "residual_threshold" in remedy.options and not self.analysis.structures:
            layers.append(Band(_build_band(remedy)))
            if suited and suited.residual_threshold == remedy.residual_threshold:
                readout = self.describe(remedy, "suited")
        step = self.build_step(*layers, readout=readout, min_ms=RESULT_MS)
        key = "remedy_all" if self.analysis.structures else "remedy"
        change, percent = self.describe_change(remedy), format_percent(remedy.agreement, 0)
        yield self.create_clip("remedy", key, step, change=change, percent=percent)

    def describe_change(self, remedy: Ensemble) -> Message:
        """Say in words what the settings do, since the sweep varied only the threshold."""
        is_wider = remedy.residual_threshold > self.baseline.residual_threshold
        threshold = self.message(f"stability.change.{'wider' if is_wider else 'tighter'}")
        has_more_trials = remedy.options.keys() & {"max_trials", "stop_probability"}
        search = self.message(f"stability.change.{'trials' if has_more_trials else 'search'}")
        if "residual_threshold" not in remedy.options:
            return search
        if len(remedy.options) == 1:
            return threshold
        return self.message("stability.change.both", first=threshold, second=search)

    def draw_run(self, run: Run, role: str, label: Label | None = None) -> list[Layer]:
        *layers, last = (
            layer for model in list_models(run) for layer in draw_model(model, role, self.context)
        )
        return [*layers, replace(last, label=label)]

    def draw_ensemble(self, ensemble: Ensemble, label: Label | None = None) -> list[Layer]:
        """Return every result, and then the most frequent one, with `label`."""
        most_frequent = self.draw_run(ensemble.solutions[0].run, "best", label)
        layers = (replace(layer, phase=Phase.COUNT) for layer in most_frequent)
        return [*draw_overlay(ensemble, self.context), *layers]

    def draw_agreement(self) -> list[Layer]:
        label = Label(self.describe(self.baseline, "agreement"), "best", is_filled=True)
        return self.draw_ensemble(self.baseline, label)

    def draw_threshold(self) -> list[Layer]:
        """Return the band of the most frequent result, with the others in the background."""
        baseline, band = self.baseline, _build_band(self.baseline)
        overlay = draw_overlay(baseline, self.context, "pale_trial")
        most_frequent = self.draw_run(baseline.solutions[0].run, "best")
        return [*overlay, *most_frequent, Band(band), Ruler(band)]

    def draw_structures(self) -> Iterator[Layer]:
        for structure, role in zip(self.analysis.structures, INSTANCE_ROLES, strict=False):
            label = Label(
                self.message("stability.label.size", count=structure.n_inliers), role, True
            )
            *layers, last = draw_model(structure.model, role, self.context)
            yield from (*layers, replace(last, label=label))

    def label_run(self, key: str) -> Label:
        return Label(self.message(f"stability.label.{key}"), "trial", is_filled=True)

    def quote(self, text: str) -> Message:
        return self.message("stability.label.verbatim", text=text)

    def describe(self, ensemble: Ensemble, key: str) -> Message:
        return self.message(
            f"stability.label.{key}",
            threshold=format_number(ensemble.residual_threshold),
            percent=format_percent(ensemble.agreement, 0),
        )

    def build_step(
        self,
        *layers: Layer,
        readout: Message | None = None,
        min_ms: int = STEP_MS,
        motion: Motion = Motion.EASED,
    ) -> Step:
        """A label would jump between thresholds, so `readout` has a row. All steps keep that row,
        so that the axes never move."""
        has_row = len(self.analysis.sweep) > 1
        title = Label(readout or self.quote("")) if has_row else None
        return Step((Panel(self.context, layers, title),), min_ms=min_ms, motion=motion)

    def create_clip(
        self,
        name: str,
        key: str,
        *steps: Step,
        priority: Priority = Priority.REQUIRED,
        **fields: object,
    ) -> Clip:
        caption = self.message(f"stability.{key}", **fields)
        return Clip(name, caption, steps, priority=priority, is_key=True)


def _build_band(ensemble: Ensemble) -> Consensus:
    """Center it on the final model. scikit-learn's own band is that of the unrefitted model."""
    run = ensemble.solutions[0].run
    return run.problem.with_threshold(run.residual_threshold).score_model(run.model)
