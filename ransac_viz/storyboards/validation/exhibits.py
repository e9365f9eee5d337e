"""The evidence for a fault, with one builder for each step of the loop that can have one."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ransac_viz.core.arrays import Floats
from ransac_viz.core.capabilities import SupportsPredict, SupportsProjection
from ransac_viz.core.consensus import Consensus, compute_distances
from ransac_viz.core.model import Model
from ransac_viz.core.trial import Trial
from ransac_viz.scene.clips import Clip, Panel, Priority, Step
from ransac_viz.scene.contexts import ChartContext
from ransac_viz.scene.layers import Label, Layer, Phase, Points, Polyline
from ransac_viz.scene.model_layers import Band, Curve, Curves, Sample
from ransac_viz.scene.numbers import format_distinct, format_exact_percent
from ransac_viz.storyboards.run.builder import RESULT_MS
from ransac_viz.storyboards.run.loop_state import LoopState, Operation
from ransac_viz.storyboards.validation.replay import ReplayBuilder
from ransac_viz.storyboards.validation.report import describe_fault
from ransac_viz.validation.budget import RECOMMENDED_CONFIDENCE
from ransac_viz.validation.findings import Fault, FaultKind

EVIDENCE_MS = 3000
MAX_UNTHINNED_POINTS = 20
MAX_EXAMPLE_CANDIDATES = 100
ADJACENT_SAMPLE_COUNT = 3
MAX_CHART_TRIALS = 1e15


class ExhibitBuilder(ReplayBuilder, ABC):
    @property
    def fault(self) -> Fault:
        return self.result.faults[0]

    @property
    def trial(self) -> Trial:
        """The first wrong trial, or the last one if the fault is in the whole run."""
        return self.run.trials[-1]

    @property
    def is_2d(self) -> bool:
        return self.context.view in ("graph", "plane")

    @abstractmethod
    def build_evidence(self) -> Iterator[Clip]:
        """Yield the clips that show the fault."""

    def build_ending(self) -> Iterator[Clip]:
        clips = list(self.build_evidence())
        yield from clips
        step, count = clips[-1].steps[-1], len(self.result.faults)
        title, advice = (
            self.message(f"fault.{self.fault.message_key}.{part}") for part in ("title", "advice")
        )
        caption = self.message(
            "check.first_bug" if count > 1 else "check.bug", name=title, count=count
        )
        clip = self.create_clip("bug", caption, replace(step, min_ms=2000), Priority.HIGH)
        yield replace(clip, is_key=False)
        caption = self.message("check.fix", advice=advice)
        clip = self.create_clip(
            "result", caption, replace(self.build_fixed_step(step), min_ms=RESULT_MS)
        )
        yield replace(clip, notes=(describe_fault(self.result, self.fault),))

    def build_fixed_step(self, evidence: Step) -> Step:
        """Return the picture under the fix."""
        return evidence

    def create_evidence_clip(self, step: Step) -> Clip:
        caption = self.message(f"fault.{self.fault.message_key}.evidence")
        return self.create_clip("evidence", caption, replace(step, min_ms=EVIDENCE_MS))

    def build_fault_step(self, *layers: Layer) -> Step:
        """Return the wrong trial without the earlier ones."""
        state = LoopState(Operation.TRIAL, self.trial)
        return self.build_step(state, Sample(self.trial.sample), *layers)

    def create_label(self, key: str, role: str = "error", **fields: object) -> Label:
        return Label(self.message(key, **fields), role, is_filled=True)

    def select_affected_points(self) -> Floats:
        """A few are always drawn. Of many, only those that the plot has are."""
        assert self.fault.affected_points is not None
        indices = self.fault.affected_points[self.fault.affected_points >= 0]
        if len(indices) > MAX_UNTHINNED_POINTS:
            indices = np.intersect1d(indices, self.context.indices)
        return self.run.data.points[indices]

    def mark_affected_points(self, key: str | None = None) -> Points:
        label = Label(self.message(key), "error") if key else None
        points = self.select_affected_points()
        return Points(points, "error", key="affected", label=label, phase=Phase.COUNT)

    @np.errstate(all="ignore")
    def trace_residuals(self, model: Model, points: Floats) -> Floats:
        """Return a segment from each point to `model`, or none if the plot cannot show them."""
        if self.is_2d and isinstance(model, SupportsProjection):
            return np.stack([points, model.nearest_points(points)], axis=1)
        if self.is_2d and isinstance(model, SupportsPredict):
            return np.stack([points, points - np.outer(model.residuals(points), (0, 1))], axis=1)
        return np.empty((0, 2, points.shape[1]))


class SampleExhibitBuilder(ExhibitBuilder):
    def build_evidence(self) -> Iterator[Clip]:
        fault = self.fault
        if fault.kind is FaultKind.REPEATED_POINT:
            step = self.build_fault_step(self.mark_affected_points("check.twice"))
        elif fault.kind is FaultKind.RESEEDED:
            step = self.build_fault_step(
                Points(self.trial.sample, "error", label=Label(self.message("check.same"), "error"))
            )
        elif fault.kind is FaultKind.NEVER_DRAWN:
            step = self._build_run_step(self.mark_affected_points("check.never_drawn"))
        elif fault.affected_points is not None:  # every faint line passes through that point
            points = self.mark_affected_points("check.out_of")
            step = self.build_summary_step(
                Sample(points.vertices, "error"), points, shows_best=False
            )
        else:
            step = self._build_run_step(*self._draw_adjacent_samples())
        yield self.create_evidence_clip(step)

    def _build_run_step(self, *layers: Layer) -> Step:
        return self.build_step(LoopState(Operation.STOP), *layers)

    def _draw_adjacent_samples(self) -> list[Layer]:
        subsets = (sorted(checked.entry.subset) for checked in self.result.checked_trials)
        samples = {
            (subset[0], subset[-1]): trial.sample
            for subset, trial in zip(subsets, self.run.trials, strict=True)
            if subset[-1] - subset[0] == len(subset) - 1
        }
        return [
            Sample(
                points,
                label=Label(self.message("check.row_range", first=str(a), last=str(b)), "trial"),
            )
            for (a, b), points in list(samples.items())[:ADJACENT_SAMPLE_COUNT]
        ]


class FitExhibitBuilder(ExhibitBuilder):
    def build_evidence(self) -> Iterator[Clip]:
        trial, expected = self.trial, self.result.checked_trials[self.trial.index].sample_model
        assert trial.candidate
        assert expected
        yield self.build_sample(trial)
        curve = Curve(
            expected, "ink", sample=trial.sample, label=self.create_label("check.should_be", "ink")
        )
        yield self.create_clip(
            "fit", self.message("check.should_fit"), self.build_fault_step(curve), Priority.HIGH
        )
        missed = self.mark_affected_points()
        layers = [
            curve,
            Curve(trial.model, "trial", label=self.create_label("check.yours", "trial")),
            missed,
        ]
        if len(segments := self.trace_residuals(trial.model, missed.vertices)):
            farthest = compute_distances(trial.model, missed.vertices).argmax()
            label = Label(self.message("check.off_by"), "error")
            layers.append(Polyline(segments[farthest], "error", label=label, phase=Phase.COUNT))
        yield self.create_evidence_clip(self.build_fault_step(*layers))


@dataclass(frozen=True, eq=False)
class _OffsetModel:
    """Its outline is where the residual of `model` equals `offset`."""

    model: Model
    offset: float

    def residuals(self, points: Floats) -> Floats:
        return self.model.residuals(points) - self.offset


class CountExhibitBuilder(ExhibitBuilder):
    def build_evidence(self) -> Iterator[Clip]:
        fault, logged = self.fault, self.trial.candidate
        yield from self.build_sample_and_fit(self.trial)
        claim = self.create_label("check.your_count")
        if logged is None:
            points = Points(self.context.points, "error", label=claim)
            yield self.create_evidence_clip(self.build_fault_step(points))
            return
        expected = self.run.problem.score_model(logged.model)
        curve = self.draw_curve(logged, "trial", self.trial)
        band = Band(expected, label=self.label_score("label.count", expected, "inlier"))
        step = replace(self.build_fault_step(curve, band, self.draw_ruler(expected)), min_ms=2400)
        yield self.create_clip("count", self.message("check.should_count"), step, Priority.HIGH)

        band = Band(expected, label=self.create_label("check.true_count", "inlier"))
        layers: list[Layer] = [curve, band, *self._draw_logged_band(logged.model)]
        if fault.affected_points is None:
            layers = [band, replace(curve, label=claim)]
        else:
            layers.append(replace(self.mark_affected_points(), label=claim))
        yield self.create_evidence_clip(self.build_fault_step(*layers))
        if fault.affected_points is not None:
            yield from self._build_example(logged, layers)

    def build_fixed_step(self, evidence: Step) -> Step:
        if (logged := self.trial.candidate) is None:
            return evidence
        label = self.create_label("check.fixed_count", "best")
        band = Band(self.run.problem.score_model(logged.model), label=label)
        return self.build_fault_step(self.draw_curve(logged, "trial", self.trial), band)

    def _draw_logged_band(self, model: Model) -> Iterator[Layer]:
        """Yield the edges of the band that explains the program's counts, if it has two."""
        offsets = self.fault.residual_range
        if self.is_2d and offsets and np.isfinite(offsets).all():
            yield Curves(tuple(_OffsetModel(model, offset) for offset in offsets), "error")

    def _build_example(self, logged: Consensus, layers: list[Layer]) -> Iterator[Clip]:
        """Show the residual of a miscounted point, or of the one that the fix names."""
        points = self.select_affected_points()
        names_first = "index" in self.fault.message_arguments
        segments = self.trace_residuals(logged.model, points[:1] if names_first else points)
        low, high = np.array(self.context.ranges).T
        segments = segments[((low <= segments) & (segments <= high)).all(axis=(1, 2))]
        if not len(segments):
            return
        segment = segments[self._find_most_isolated(segments[:MAX_EXAMPLE_CANDIDATES, 0])]
        (residual,) = compute_distances(logged.model, segment[:1])
        if self.fault.kind is FaultKind.NO_ABS:  # whichever side it is, the program's is negative
            residual = -residual
        message = self.message.with_fields(
            value=format_distinct(residual, logged.threshold)[0],
            square=format_distinct(residual * residual, logged.threshold)[0],
        )
        ring = Sample(segment[:1], "ink", label=Label(message("check.residual")))
        step = self.build_fault_step(*layers, Polyline(segment, "ink"), ring)
        caption = message(f"fault.{self.fault.message_key}.example")
        yield self.create_clip(
            "evidence", caption, replace(step, min_ms=EVIDENCE_MS), Priority.MEDIUM
        )

    def _find_most_isolated(self, points: Floats) -> int:
        """Return the index of the point that is farthest from its nearest neighbor in the plot."""
        offsets = (points[:, None] - self.context.points) / np.ptp(self.context.ranges, axis=1)
        distances = np.linalg.norm(offsets, axis=-1)
        return int(np.where(distances > 0, distances, np.inf).min(axis=1).argmax())


class ComparisonExhibitBuilder(ExhibitBuilder):
    def build_evidence(self) -> Iterator[Clip]:
        trial, arguments = self.trial, self.fault.message_arguments
        if self.fault.trial is None:
            yield self.create_evidence_clip(self.build_summary_step())
            return
        if "previous" in arguments:
            previous = self.run.trials[int(arguments["previous"]) - 1]
            caption = self.message(
                "check.previous", number=previous.index + 1, inliers=arguments["last"]
            )
            step = self.build_trial_step(previous, Operation.TRIAL, min_ms=2400)
            yield self.create_clip("count", caption, step, Priority.HIGH)
        rival = self.run.trials[int(arguments["rival"]) - 1]
        keys = ["check.should_win", "check.your_best"]
        if not self.result.checked_trials[trial.index].entry.is_best:
            keys.reverse()
        layers: list[Layer] = [Sample(trial.sample)]
        for each, role, key, count in zip(
            (rival, trial),
            ("best", "trial"),
            keys,
            (arguments["best"], arguments["k"]),
            strict=True,
        ):
            if each.candidate:
                label = self.create_label(key, role, inliers=count)
                layers.append(replace(self.draw_curve(each.candidate, role, each), label=label))
        layers += [Band(trial.candidate)] if trial.candidate else []
        best = rival.candidate if rival.is_best else None
        state = LoopState(Operation.COMPARE, trial, trial.candidate, best)
        yield self.create_evidence_clip(self.build_step(state, *layers))


class StopExhibitBuilder(ExhibitBuilder):
    def build_evidence(self) -> Iterator[Clip]:
        if best := self.run.best_consensus:
            step = replace(self.build_summary_step(Band(best)), min_ms=2400)
            yield self.create_clip("stop", self.message("check.good_sample"), step, Priority.HIGH)
        yield self.create_evidence_clip(Step((self._draw_confidence_chart(),)))

    def _draw_confidence_chart(self) -> Panel:
        arguments, count = self.fault.message_arguments, len(self.run.trials)
        required = min(float(arguments["needed"]), MAX_CHART_TRIALS)

        def trace_confidence(trial_counts: Floats) -> Floats:
            log_failure = trial_counts * np.log1p(-float(arguments["chance"]))
            return np.column_stack([trial_counts, -np.expm1(log_failure)])

        logged = trace_confidence(np.linspace(0, count, 20))
        missing = trace_confidence(np.linspace(count, required, 60))
        context = ChartContext(
            (0, 1.05 * required),
            (0, 1.05),
            self.message("check.trials_run"),
            self.message("check.chance"),
            y_ticks=tuple((y, format_exact_percent(y)) for y in (0, 0.5, RECOMMENDED_CONFIDENCE)),
        )
        stopped, enough = (
            self.create_label("check.stopped"),
            self.create_label("check.enough", "best"),
        )
        layers = (
            Polyline(logged, "error", width=5, phase=Phase.SAMPLE),
            Polyline(missing, "muted", is_dashed=True, phase=Phase.COUNT),
            Points(logged[-1:], "error", 20, label=stopped),
            Points(missing[-1:], "best", 18, label=enough, phase=Phase.COUNT),
        )
        return Panel(context, layers)


EXHIBIT_BUILDERS: dict[str, type[ReplayBuilder]] = {
    "sample": SampleExhibitBuilder,
    "fit": FitExhibitBuilder,
    "count": CountExhibitBuilder,
    "compare": ComparisonExhibitBuilder,
    "stop": StopExhibitBuilder,
}
