"""The code panel: a program, its current lines, and the values beside them."""

from collections.abc import Hashable
from dataclasses import KW_ONLY, dataclass, replace
from enum import Enum, auto
from typing import NamedTuple, Self

from ransac_viz.core.consensus import Consensus
from ransac_viz.scene.layers import Layer
from ransac_viz.scene.model_layers import interpolate_consensus
from ransac_viz.scene.numbers import format_number

INDENT = "    "


class Statement(Enum):
    """What a line of a program does. Several lines may share one."""

    START = auto()
    LOOP = auto()
    TRIAL = auto()
    SAMPLE = auto()
    SKIP = auto()
    FIT = auto()
    MEASURE = auto()
    SCORE = auto()
    LOCAL_REFIT = auto()
    RESCORE = auto()
    COMPARE = auto()
    KEEP = auto()
    PROBABILITY = auto()
    GOAL = auto()
    WIDEN = auto()
    ROUND = auto()
    REFIT = auto()
    RECOUNT = auto()


class CodeLine(NamedTuple):
    statement: Statement
    text: str
    depth: int = 0
    is_pseudocode: bool = False

    @property
    def indented_text(self) -> str:
        return INDENT * self.depth + self.text


@dataclass(frozen=True)
class Program:
    """The context of the panel."""

    lines: tuple[CodeLine, ...]

    @property
    def is_pseudocode(self) -> bool:
        return any(line.is_pseudocode for line in self.lines)

    @property
    def text(self) -> str:
        return "\n".join(line.indented_text for line in self.lines)


@dataclass(frozen=True, eq=False)
class CodeLayer(Layer):
    """Text cannot fade, so these layers appear as their phase starts, and disappear at once."""

    statement: Statement

    def interpolate(self, previous: Self | None, progress: float) -> tuple[Layer, ...]:
        return (self,) if progress else ()

    def fade_out(self, progress: float) -> tuple[Layer, ...]:
        return ()


@dataclass(frozen=True, eq=False)
class Highlight(CodeLayer):
    """Marks the lines of `statement` as current."""


@dataclass(frozen=True, eq=False)
class LineValue(CodeLayer):
    """A value beside the last line of `statement`."""

    text: str
    role: str = "ink"
    _: KW_ONLY
    counted: Consensus | None = None  # `text` is its inlier count

    @property
    def identity(self) -> Hashable:
        return self.statement, self.counted or self.text

    def interpolate(self, previous: Self | None, progress: float) -> tuple[Layer, ...]:
        if not (self.counted and progress):
            return super().interpolate(previous, progress)
        # The count follows a band that opens. For one that moves, it waits until the band rests.
        if self.statement is not Statement.SCORE:
            return ()
        count = interpolate_consensus(None, self.counted, progress).n_inliers
        return (replace(self, text=format_number(count)),)
