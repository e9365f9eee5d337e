"""The faults that validation detects, with their evidence."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum, auto

from ransac_viz.core.arrays import Indices, Range

type MessageArguments = dict[str, float | str]


class FaultKind(StrEnum):
    """The values appear in the JSON output, so they must not change."""

    NO_ABS = auto()
    SQUARED_RESIDUALS = auto()
    MISSES_SAMPLE = auto()
    REPEATED_POINT = auto()
    RESEEDED = auto()
    NEVER_DRAWN = auto()
    COMPARES_WITH_LAST = auto()
    TOO_FEW_TRIALS = auto()
    DISAGREEMENT = auto()


@dataclass(frozen=True, eq=False)
class Fault:
    kind: FaultKind
    step: str  # "sample", "fit", "count", "compare" or "stop"
    message_key: str  # selects the table [fault.KEY] in the message catalogs
    trial: int | None  # index of the first affected trial; None for a fault of the whole run
    message_arguments: Mapping[str, float | str] = field(default_factory=dict)
    affected_points: Indices | None = None  # None if the affected points are unknown
    residual_range: Range | None = None  # the residuals that the program accepted as inliers
