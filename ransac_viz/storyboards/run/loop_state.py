"""Where the loop is in one picture. The side panel shows this, as bars or as code."""

from dataclasses import dataclass
from enum import Enum, auto

from ransac_viz.core.consensus import Consensus
from ransac_viz.core.trial import Trial


class Operation(Enum):
    START = auto()
    SAMPLE = auto()
    FIT = auto()
    COUNT = auto()
    TRIAL = auto()  # the three above, in one step
    COMPARE = auto()
    LOCAL_REFIT = auto()
    ESTIMATE = auto()  # the probability of a good sample
    STOP = auto()
    WIDEN = auto()
    REFIT = auto()
    RECOUNT = auto()
    RESULT = auto()


@dataclass(frozen=True)
class LoopState:
    operation: Operation
    trial: Trial | None = None  # None before and after the trials
    consensus: Consensus | None = None  # what the operation yields, once its score is known
    best: Consensus | None = None
    labels_bar: bool = False  # with the score of `trial`
