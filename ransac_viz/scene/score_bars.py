"""The strip of bars beside the plot: one for the score of each trial."""

from collections.abc import Hashable
from dataclasses import KW_ONLY, dataclass, replace
from typing import Self

from ransac_viz.core.arrays import Floats
from ransac_viz.core.consensus import Consensus
from ransac_viz.scene.layers import Layer, Phase


@dataclass(frozen=True, eq=False)
class BarStrip:
    """The context of the panel."""

    trial_count: int
    max_score: float


@dataclass(frozen=True, eq=False)
class PastBars(Layer):
    """The scores of the first trials. Its label is the strip's heading."""

    scores: Floats
    _: KW_ONLY
    phase: Phase = Phase.SAMPLE

    @property
    def identity(self) -> Hashable:
        return "past"

    def interpolate(self, previous: Self | None, progress: float) -> tuple[Layer, ...]:
        return (self,)


@dataclass(frozen=True, eq=False)
class ScoreBar(Layer):
    """One highlighted bar. As it grows, the inliers of `votes` move into it from the plot."""

    index: int
    score: float
    role: str
    _: KW_ONLY
    votes: Consensus | None = None
    progress: float = 1.0
    phase: Phase = Phase.TALLY

    @property
    def identity(self) -> Hashable:
        return self.index

    def interpolate(self, previous: Self | None, progress: float) -> tuple[Layer, ...]:
        return (replace(self, progress=progress, label=None),)

    def fade_out(self, progress: float) -> tuple[Layer, ...]:
        return ()
