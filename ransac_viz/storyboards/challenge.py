"""Be RANSAC: a learner's samples go through the real loop, against the best trial of a run."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ransac_viz.core.consensus import Consensus
from ransac_viz.core.loop import ransac
from ransac_viz.core.run import Run
from ransac_viz.core.samplers import FixedSampler
from ransac_viz.core.trial import Trial
from ransac_viz.options.axis_limits import MAX_MAGNITUDE
from ransac_viz.scene.clips import Clip, Panel, Scene, Step
from ransac_viz.scene.contexts import PlotContext
from ransac_viz.scene.layers import Label, Layer
from ransac_viz.scene.messages import Message
from ransac_viz.scene.model_layers import (
    Band,
    Curve,
    RejectedCurves,
    Sample,
    get_count_fields,
    get_hypothesis_key,
)
from ransac_viz.scene.numbers import format_distinct
from ransac_viz.scene.score_bars import BarStrip, PastBars, ScoreBar
from ransac_viz.storyboards.run.messages import build_run_messages

ATTEMPT_MS = 2600
MAX_BAR_RATIO = 3  # to RANSAC's bar; one wild cost would make every other bar invisible


def build_challenge_scene(
    run: Run, picks: Sequence[int], context: PlotContext, has_bars: bool = True
) -> Scene:
    """Return a clip for each complete sample among the point indices `picks`, and a last one if a
    sample is incomplete or there is none. RANSAC's own model is never drawn."""
    clips = tuple(_ChallengeBuilder(run, picks, context, has_bars).build_clips())
    return Scene(Message("playground.pick"), clips)


class _ChallengeBuilder:
    def __init__(
        self, run: Run, picks: Sequence[int], context: PlotContext, has_bars: bool
    ) -> None:
        self._run, self._context, self._has_bars = run, context, has_bars
        self._message, self._target = build_run_messages(run), run.best_consensus
        complete_count = len(picks) - len(picks) % run.problem.sample_size
        self._attempts = _run_attempts(run, picks[:complete_count])
        self._pending = list(picks[complete_count:])
        # Bar 0 is RANSAC's, and the attempts follow it.
        consensuses = [self._target, *(attempt.consensus for attempt in self._attempts)]
        scores = [consensus.score if consensus else 0 for consensus in consensuses]
        self._scores = np.nan_to_num(scores, posinf=0, neginf=0).clip(0, MAX_MAGNITUDE)
        max_score = min(self._scores.max(), MAX_BAR_RATIO * self._scores[0] or np.inf)
        self._strip = BarStrip(len(scores), max(float(max_score), 1 / MAX_MAGNITUDE))

    def build_clips(self) -> Iterator[Clip]:
        yield from map(self._build_attempt, self._attempts)
        if self._pending or not self._attempts:
            key = "challenge.more" if self._pending else "challenge.pick"
            remaining = self._run.problem.sample_size - len(self._pending)
            sample = Sample(self._run.data.points[self._pending])
            step = self._build_step(len(self._attempts), [sample])
            yield Clip("sample", self._message(key, remaining=remaining), (step,))

    def _build_attempt(self, attempt: Trial) -> Clip:
        consensus, layers = attempt.consensus, list[Layer]([Sample(attempt.sample)])
        if consensus is None:
            caption = self._message(f"skip.{attempt.skip_reason}")
            return Clip("sample", caption, (self._build_step(attempt.index, layers),))
        label = self._message("label.votes", score=consensus.score, **get_count_fields(consensus))
        if consensus is not (original := consensus.history[0]):
            layers.append(Curve(original.model, "outlier"))
            label = self._message("challenge.refitted", score=label)
        layers += [
            Curve(
                consensus.model, "trial", sample=attempt.sample, key=get_hypothesis_key(consensus)
            ),
            Band(consensus, label=Label(label, "trial", is_filled=True)),
        ]
        step = self._build_step(attempt.index, layers, consensus)
        caption = self._describe_outcome(consensus)
        return Clip("compare", caption, (replace(step, is_new_best=attempt.is_best),))

    def _describe_outcome(self, consensus: Consensus) -> Message:
        problem, target = self._run.problem, self._target
        if target is None:
            outcome = "no_target"
        elif problem.is_tie(consensus, target):
            outcome = "tie"
        else:
            outcome = "better" if problem.is_better(consensus, target) else "worse"
        value, target_value = format_distinct(consensus.score, target.score if target else 0)
        score = self._message("challenge.score", value=value, **get_count_fields(consensus))
        return self._message(f"challenge.{outcome}", score=score, target=target_value)

    def _build_step(
        self, attempt_index: int, layers: Sequence[Layer], consensus: Consensus | None = None
    ) -> Step:
        earlier = self._attempts[:attempt_index]
        history = RejectedCurves(tuple(attempt.model for attempt in earlier if attempt.consensus))
        heading = Label(self._message("challenge.bars"))
        bars: list[Layer] = [PastBars(self._scores[: attempt_index + 1], label=heading)]
        if self._target:
            bars.append(self._build_bar(0, self._target, "best"))
        if consensus:
            bar = self._build_bar(attempt_index + 1, consensus, "trial")
            bars.append(replace(bar, votes=consensus if consensus.score_is_count else None))
        if best := next((attempt for attempt in earlier[::-1] if attempt.is_best), None):
            assert best.consensus
            bars.append(self._build_bar(best.index + 1, best.consensus, "muted"))
        side = Panel(self._strip, tuple(bars)) if self._has_bars else None
        return Step((Panel(self._context, (history, *layers)),), side, min_ms=ATTEMPT_MS)

    def _build_bar(self, index: int, consensus: Consensus, role: str) -> ScoreBar:
        text = self._message("label.bar", score=consensus.score, **get_count_fields(consensus))
        return ScoreBar(index, float(self._scores[index]), role, label=Label(text))


def _run_attempts(run: Run, picks: Sequence[int]) -> Sequence[Trial]:
    """Return a trial for each sample, with the same scoring and refits as those of `run`."""
    if not picks:
        return ()
    samples = np.reshape(picks, (-1, run.problem.sample_size))
    settings = replace(run.problem.settings, max_trials=len(samples))
    return ransac(replace(run.problem, settings=settings, sampler=FixedSampler(samples))).trials
