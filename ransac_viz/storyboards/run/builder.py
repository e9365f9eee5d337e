"""The clips of one search, in order. A subclass for each other view overrides what differs."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from ransac_viz.core.consensus import Consensus, compute_distances
from ransac_viz.core.model import Model
from ransac_viz.core.trial import Trial
from ransac_viz.scene.axis_ranges import get_span
from ransac_viz.scene.clips import Clip, Priority, Step
from ransac_viz.scene.layers import Annotation, Label, Layer, Phase
from ransac_viz.scene.messages import Message
from ransac_viz.scene.model_layers import (
    Band,
    Curve,
    Residuals,
    Ruler,
    Sample,
    get_count_fields,
)
from ransac_viz.scene.numbers import format_distinct
from ransac_viz.scene.scheduler import OPTIONAL_STEP_COUNTS, select_evenly
from ransac_viz.storyboards.run import stopping, verdict
from ransac_viz.storyboards.run.loop_state import LoopState, Operation
from ransac_viz.storyboards.run.risk_chart import build_risk_chart
from ransac_viz.storyboards.run.steps import StepBuilder

FAST_TRIALS_MS, MIN_TRIAL_MS, MAX_TRIAL_MS = 1700, 140, 600
STOP_MS, RESULT_MS = 2300, 2800
MIN_VISIBLE_FRACTION = 0.015  # of the y axis
MAX_MARKED_COUNT = 8  # of the points that a refit gains
MAX_RESIDUAL_COUNT = 200  # more segments would hide the points


class SceneBuilder(StepBuilder):
    def create_clip(
        self,
        name: str,
        caption: Message | str,
        *steps: Step,
        priority: Priority = Priority.REQUIRED,
        short: Message | str | None = None,
        topic: str | None = None,
    ) -> Clip:
        """A str is a catalog key. `topic` selects the clip's paragraph in a blog post."""
        return Clip(
            name,
            self.message(caption) if isinstance(caption, str) else caption,
            steps,
            priority=priority,
            short_caption=self.message(short) if isinstance(short, str) else short,
            is_key=bool(topic),
            notes=(self.message(f"post_step.{topic}"),) if topic else (),
        )

    def build_opening(self) -> Iterator[Clip]:
        run, message, state = self.run, self.message, LoopState(Operation.START)
        question = message("opening.several" if run.later_runs else "opening.question")
        step = self.build_step(state, min_ms=1500)
        yield self.create_clip("data", question, step, short="short.data")
        if run.least_squares:
            caption = message(f"opening.{verdict.classify_least_squares(run)}")
            step = self.build_step(state, self.draw_least_squares("label.all_points"), min_ms=1750)
            short = message("short.least_squares")
            yield self.create_clip(
                "least-squares",
                caption,
                step,
                priority=Priority.HIGH,
                short=short,
                topic="problem",
            )

    def build_trials(self) -> Iterator[Clip]:
        """The first two trials and the key trial are explained, and the rest are fast."""
        trials, key_trial = self.run.trials, self.select_key_trial()
        fitted = [trial for trial in trials if trial.candidate][:2]
        if trials[0].skip_reason:
            priority = Priority.DETAIL if fitted else Priority.REQUIRED
            yield from self.build_skipped_first_trial(trials[0], priority)
        for trial in fitted:
            yield from (
                self.build_first_trial(trial)
                if trial is fitted[0]
                else self.build_comparison(trial)
            )
        start = fitted[-1].index + 1 if fitted else 1
        if key_trial and key_trial.index >= start:
            yield from self.build_fast_trials(trials[start : key_trial.index], "trial.fast")
            yield from self.build_key_trial(key_trial)
            start = key_trial.index + 1
        is_final = key_trial and key_trial is self.run.best_trial
        yield from self.build_fast_trials(
            trials[start:], "trial.unbeaten" if is_final else "trial.fast"
        )

    def select_key_trial(self) -> Trial | None:
        """Return the new best with the largest gain in votes or, by another score, the last."""
        bests = [trial for trial in self.run.trials if trial.is_best]
        if len(bests) < 2 or not self.run.problem.scoring.is_count:
            return self.run.best_trial
        return max(pairwise(bests), key=lambda pair: pair[1].n_inliers - pair[0].n_inliers)[1]

    def build_skipped_first_trial(self, trial: Trial, priority: Priority) -> Iterator[Clip]:
        step = self.build_trial_step(trial, Operation.SAMPLE)
        yield self.create_clip(
            "sample", "trial.sample", step, priority=priority, short="short.sample"
        )
        yield self.build_skipped_trial(trial, priority)

    def build_skipped_trial(self, trial: Trial, priority: Priority) -> Clip:
        step = self.build_trial_step(trial, Operation.SAMPLE)
        return self.create_clip(
            "sample", self.message(f"skip.{trial.skip_reason}"), step, priority=priority
        )

    def build_first_trial(self, trial: Trial) -> Iterator[Clip]:
        step = self.build_trial_step(trial, Operation.SAMPLE, min_ms=1400)
        yield self.create_clip("sample", "trial.sample", step, short="short.sample", topic="sample")
        model_spec, step = self.run.problem.model_spec, self.build_trial_step(trial, Operation.FIT)
        is_exact = model_spec.is_least_squares and len(trial.subset) == model_spec.min_samples
        key = "trial.fit" if is_exact else "trial.fit_many"
        yield self.create_clip("fit", key, step, short="short.fit", topic="fit")
        yield from self.build_first_count(trial)
        yield from self.build_local_refit(trial)

    def build_first_count(self, trial: Trial) -> Iterator[Clip]:
        scoring, consensus = self.run.problem.scoring, trial.sample_consensus
        assert consensus
        fields = get_count_fields(consensus)
        message = self.message.with_fields(
            score=consensus.score, band=consensus.threshold, **fields
        )
        key = "label.threshold" if self.context.has_axes else "label.threshold_plain"
        ruler = Ruler(consensus, label=Label(message(key), "inlier"))
        step = self.build_trial_step(trial, Operation.COUNT, ruler, min_ms=2000)
        short = message("short.count")
        yield self.create_clip("count", message("trial.count"), step, short=short, topic="count")
        if not scoring.is_count:
            if self.context.view == "graph" and len(self.context.points) <= MAX_RESIDUAL_COUNT:
                step = self.build_trial_step(trial, Operation.COUNT, Residuals(consensus.model))
            caption = message(f"score.{scoring.name}")
            yield self.create_clip("count", caption, step, priority=Priority.HIGH, topic="score")
        if trial.candidate is not consensus:
            step = self.build_trial_step(trial, Operation.LOCAL_REFIT, min_ms=1750)
            yield self._create_refit_clip(message("trial.refit"), step, None, "local_refit")

    def build_comparison(self, trial: Trial) -> Iterator[Clip]:
        step = self.build_trial_step(trial, Operation.TRIAL, min_ms=1500)
        priority = Priority.REQUIRED if trial is self.select_key_trial() else Priority.LOW
        short = self.message("short.glimpse")
        yield self.create_clip(
            "compare", self.message("trial.again"), step, priority=priority, short=short
        )
        if trial.is_best:
            yield from self.build_new_best(trial, "compare", priority)
        else:
            caption = self.describe_comparison(trial)
            step = replace(self.build_trial_step(trial, Operation.COMPARE), quiz=None)
            yield self.create_clip(
                "compare", caption, step, priority=Priority.DETAIL, topic="compare"
            )

    def build_fast_trials(self, trials: Sequence[Trial], key: str) -> Iterator[Clip]:
        if not self.options.every_trial:
            trials = select_evenly(trials, OPTIONAL_STEP_COUNTS[0])
        if trials:
            min_ms = min(MAX_TRIAL_MS, max(MIN_TRIAL_MS, FAST_TRIALS_MS // len(trials)))
            steps = (self.build_fast_step(trial, min_ms) for trial in trials)
            yield self.create_clip("search", self.message(key), *steps, short="short.glimpse")

    def build_key_trial(self, trial: Trial) -> Iterator[Clip]:
        is_inlier = self.run.inlier_mask
        first_good = next((t for t in self.run.trials if is_inlier[t.subset].all()), None)
        is_first_good = trial is first_good and self.run.outcome == "found"
        caption = self.message("trial.good" if is_first_good else "trial.again")
        step = self.build_trial_step(trial, Operation.TRIAL, min_ms=1750)
        yield self.create_clip("search", caption, step, short="short.glimpse")
        yield from self.build_new_best(trial, "search", Priority.REQUIRED)

    def build_new_best(self, trial: Trial, name: str, priority: Priority) -> Iterator[Clip]:
        assert trial.candidate
        step = self.build_best_step(trial, trial.candidate, Operation.COMPARE, min_ms=1500)
        caption, short = self.describe_comparison(trial), self.message("short.glimpse")
        topic = "best" if trial is self.select_key_trial() else "compare"
        yield self.create_clip(name, caption, step, priority=priority, short=short, topic=topic)
        yield from self.build_local_refit(trial)

    def build_local_refit(self, trial: Trial) -> Iterator[Clip]:
        """LO-RANSAC refits every new best. That of the key trial is shown."""
        before, after = trial.candidate, trial.consensus
        if trial is self.select_key_trial() and before and after and after is not before:
            caption = self.message("trial.refine", **get_count_fields(before))
            step = self.build_best_step(trial, after, Operation.LOCAL_REFIT, min_ms=1750)
            yield self._create_refit_clip(caption, step, "short.refit", "local_refit")

    def describe_comparison(self, trial: Trial) -> Message:
        problem, consensus, best = self.run.problem, trial.candidate, self.get_previous_best(trial)
        assert consensus
        if not problem.has_min_inliers(consensus.history[0]):
            outcome = "too_few" if problem.min_inliers > 1 else "empty"
        elif not math.isfinite(consensus.score):
            outcome = "no_score"
        elif best is None:
            outcome = "first"
        elif problem.is_tie(consensus, best):
            outcome = "tie_break" if trial.is_best else "ties"
        else:
            outcome = "new_best" if trial.is_best else "fewer"
        score, best_score = format_distinct(consensus.score, best.score if best else 0)
        fields = {"score": score, "best": best_score, "min_inliers": problem.min_inliers}
        return self.message(f"compare.{outcome}", **fields, **get_count_fields(consensus))

    def build_stop(self) -> Iterator[Clip]:
        run, best, odds = self.run, self.run.best_consensus, stopping.estimate_odds(self.run)
        if not (best and odds):
            yield self._create_plain_stop_clip(Priority.MEDIUM)
            return
        message, priority = stopping.add_odds_fields(run, odds, self.message), Priority.MEDIUM
        state = LoopState(Operation.ESTIMATE, best=best)
        if examples := list(stopping.draw_example_samples(run, odds, self.context, message)):
            band = Band(best, label=Label(message("label.voters"), "inlier"))
            # The curve would hide a good example, but the refit must move from it.
            curve = replace(self.draw_curve(best, "best"), opacity=0)
            step = self.build_step(state, *examples, band, curve, min_ms=STOP_MS)
            caption = message("luck.odds")
            yield self.create_clip("stop", caption, step, priority=priority, topic="odds")
            priority = Priority.HIGH
        # After a late best trial, the chart would pass the limit before its last bar.
        if not 1 < len(run.trials) == run.problem.compute_required_trials(best):
            yield self._create_plain_stop_clip(priority)
            return
        title = None if examples else Label(message("label.risk_premise"), "inlier")
        chart = replace(build_risk_chart(run, message), title=title)
        step = self.build_panel_step(chart, state, STOP_MS)
        yield self.create_clip("stop", message("luck.stop"), step, priority=priority, topic="stop")

    def _create_plain_stop_clip(self, priority: Priority) -> Clip:
        caption, step = stopping.describe_stop(self.run, self.message), self.build_stop_step()
        return self.create_clip("stop", caption, step, priority=priority, topic="stop")

    def omit_best_curve(self, state: LoopState, layers: tuple[Layer, ...]) -> tuple[Layer, ...]:
        """For a view in which a second outline clutters a trial. The bars show the best count."""
        if state.operation is Operation.TRIAL and self.options.panel == "chart":
            return tuple(e for e in layers if not (isinstance(e, Curve) and e.role == "best"))
        return layers

    def build_stop_step(self) -> Step:
        best = self.run.best_consensus
        layers = *self.draw_history(len(self.run.trials), best), *([Band(best)] if best else [])
        return self.build_step(LoopState(Operation.STOP, best=best), *layers, min_ms=2000)

    def shows_recount(self, before: Consensus, after: Consensus) -> bool:
        """Return True if the count after the refit has a clip of its own."""
        return True

    def build_refit(self) -> Iterator[Clip]:
        run, start, result = self.run, self.run.refit_start, self.run.result
        if not (start and result) or run.outcome == "sample_only":
            return
        before, after = get_count_fields(start), get_count_fields(result)
        message = self.message.with_fields(**before, rounds=len(run.refits))
        if start is not run.best_consensus:
            step = self._build_refit_step(Operation.WIDEN, start, start)
            yield self._create_refit_clip(message("refit.widen"), step, "short.widen", "widen")
        if not run.refits:
            return
        step = self._build_refit_step(Operation.REFIT, run.refits[0], start)
        yield self._create_refit_clip(message("refit.fit"), step, "short.refit", "refit")
        if not run.problem.refit.recounts:
            yield self.create_clip("refit", "refit.no_recount", step, priority=Priority.MEDIUM)
        elif self.shows_recount(start, result):
            key = "refit.same" if result.n_inliers == start.n_inliers else "refit.settle"
            step = self._build_refit_step(Operation.RECOUNT, result, result)
            caption = message(key, before=before["inliers"], **after)
            yield self._create_refit_clip(caption, step, "short.settle")

    def _build_refit_step(
        self, operation: Operation, fitted: Consensus, counted: Consensus
    ) -> Step:
        """Return the model of `fitted` with the band of `counted`, and what the refit changed."""
        run, start, key = self.run, self.run.refit_start, self.winner_key
        band = Band(counted, key=key, label=self.label_score("label.count", counted, "best"))
        curve = Curve(fitted.model, "best", key=key)
        layers = [curve, band]
        is_2d = self.context.view in ("graph", "plane")  # only there are two curves legible
        if start and is_2d and self._differs_visibly(start.model, fitted):
            if operation is Operation.RECOUNT:
                layers += self._mark_new_inliers(start, counted)
            else:
                layers = self._compare_fits(curve, band)
        state = LoopState(operation, None, fitted, run.best_consensus)
        return self.build_step(state, *layers, min_ms=1750)

    def _compare_fits(self, refitted: Curve, band: Band) -> list[Layer]:
        """Return the sample's curve and the `refitted` one, among the voters alone."""
        message = self.message.with_fields(**get_count_fields(band.consensus))
        before, after = (
            Label(message("label.before"), "muted"),
            Label(message("label.after"), "best"),
        )
        return [
            # Without its own key, it would have the identity of the refitted curve.
            Curve(band.consensus.model, "ink", key="origin", label=before, phase=Phase.SAMPLE),
            replace(refitted, label=after),
            replace(band, label=None, isolates_inliers=True),
        ]

    def _mark_new_inliers(self, before: Consensus, after: Consensus) -> list[Layer]:
        """Mark them, if they alone explain the change of count."""
        points = self.context.points
        gained = points[after.contains(points) & ~before.contains(points)]
        is_few = 0 < len(gained) <= MAX_MARKED_COUNT
        if not (is_few and len(gained) == after.n_inliers - before.n_inliers):
            return []
        label = Label(self.message("label.new_voters", count=len(gained)))
        return [Sample(gained, "ink", label=label, phase=Phase.COUNT)]

    def _differs_visibly(self, model: Model, fitted: Consensus) -> bool:
        before, after = (compute_distances(each, fitted.inliers) for each in (model, fitted.model))
        span = get_span(self.context.ranges[-1])
        return bool((abs(after - before) > MIN_VISIBLE_FRACTION * span).any())

    def _create_refit_clip(
        self, caption: Message, step: Step, short: str | None, topic: str | None = None
    ) -> Clip:
        return self.create_clip(
            "refit", caption, step, priority=Priority.HIGH, short=short, topic=topic
        )

    def build_result(self) -> Iterator[Clip]:
        step = self.build_step(LoopState(Operation.RESULT), *self.draw_result(), min_ms=RESULT_MS)
        yield self.create_result_clip(step)

    def create_result_clip(self, *steps: Step) -> Clip:
        caption, short = (
            verdict.describe_result(self.run, self.message),
            verdict.describe_result_briefly(self.run, self.message),
        )
        return self.create_clip("result", caption, *steps, short=short, topic="result")

    def draw_result(self) -> Iterator[Layer]:
        run, message, result = self.run, self.message, self.run.result
        is_found = run.outcome == "found"
        if run.least_squares:
            yield self.draw_least_squares()
        if result:
            role = "best" if is_found else "outlier"
            name = message(
                "label.result" if is_found else "label.rejected", **get_count_fields(result)
            )
            label = (
                Label(self.describe_model(name, run.model), "best")
                if is_found
                else Label(name, "muted")
            )
            yield Band(result, key=self.winner_key, marks_outliers=is_found)
            yield Curve(
                run.model,
                role,
                extent=result if is_found else None,
                key=self.winner_key,
                label=label,
            )
        outliers = self.context.points[~run.inlier_mask[self.context.indices]]
        if is_found and len(outliers):
            # The farther half, so that the label does not seem to name the band.
            outliers = outliers[
                compute_distances(run.model, outliers).argsort()[len(outliers) // 2 :]
            ]
            label = Label(
                message("label.outliers", outliers=len(run.data.points) - run.n_inliers), "muted"
            )
            yield Annotation(outliers, label=label)

    def draw_least_squares(self, key: str = "label.least_squares") -> Curve:
        assert self.run.least_squares
        label = Label(self.message(key), "least_squares")
        return Curve(self.run.least_squares.model, "least_squares", label=label)
