"""The strip of bars for each state of the loop."""

from dataclasses import replace

import numpy as np

from ransac_viz.core.consensus import Consensus
from ransac_viz.core.run import Run
from ransac_viz.options.axis_limits import MAX_MAGNITUDE
from ransac_viz.scene.clips import Panel
from ransac_viz.scene.layers import Label, Layer
from ransac_viz.scene.messages import MessageFactory
from ransac_viz.scene.model_layers import get_count_fields
from ransac_viz.scene.score_bars import BarStrip, PastBars, ScoreBar
from ransac_viz.storyboards.run.loop_state import LoopState, Operation

UNBOUNDED_SCORE_QUANTILE = 0.7  # one wild trial would make every other bar invisible


class BarsPanelBuilder:
    def __init__(self, run: Run, message: MessageFactory) -> None:
        self._run, self._message, scoring = run, message, run.problem.scoring
        scores = np.array([trial.score or 0 for trial in run.trials], dtype=float)
        self._scores = np.nan_to_num(scores, posinf=0, neginf=0).clip(0)
        self._indices = {t.sample_consensus: t.index for t in run.trials if t.is_best}
        quantile = 1 if scoring.takes_threshold else UNBOUNDED_SCORE_QUANTILE
        max_score = (
            scoring.max_score or np.quantile(self._scores, quantile) or self._scores.max() or 1
        )
        self._context = BarStrip(
            len(scores), float(np.clip(max_score, 1 / MAX_MAGNITUDE, MAX_MAGNITUDE))
        )

    def build(self, state: LoopState) -> Panel | None:
        if state.trial is None and state.operation is not Operation.STOP:
            return None  # before the trials, or after them, when the counts are no trial's
        trial, consensus, best = state.trial, state.consensus, state.best
        count = trial.index if trial else len(self._scores)
        heading = self._message("heading.trial" if trial else "facts.trials", number=count + 1)
        if count or consensus:
            heading = self._message("label.bars", heading=heading)
        layers: list[Layer] = [PastBars(self._scores[:count], label=Label(heading, "muted"))]
        if best:
            layers.append(self._build_bar(self._indices[best.history[0]], best, "best"))
        if trial and consensus and consensus is not best:
            bar = self._build_bar(trial.index, consensus, "trial")
            layers.append(bar if state.labels_bar else replace(bar, label=None))
        if trial and trial.index and state.operation is Operation.COMPARE:
            beaten = self._run.trials[trial.index - 1].best_so_far
            if beaten and beaten is not best:
                layers.append(self._build_bar(self._indices[beaten.history[0]], beaten, "muted"))
        return Panel(self._context, tuple(layers))

    def _build_bar(self, index: int, consensus: Consensus, role: str) -> ScoreBar:
        text = self._message("label.bar", score=consensus.score, **get_count_fields(consensus))
        score = float(np.nan_to_num(consensus.score).clip(0))
        votes = consensus if consensus.score_is_count else None
        return ScoreBar(index, score, role, votes=votes, label=Label(text))
