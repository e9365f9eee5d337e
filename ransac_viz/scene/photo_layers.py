"""The layers that only the view of two photos draws."""

from collections.abc import Hashable
from dataclasses import KW_ONLY, dataclass, replace
from typing import Self

from ransac_viz.core.arrays import Floats
from ransac_viz.core.capabilities import SupportsEpipolarLines
from ransac_viz.scene.layers import Layer


@dataclass(frozen=True, eq=False)
class EpipolarLine(Layer):
    """The line in B of one match's point in A. While it is drawn, no match has a segment from A
    to B, which would look like an epipolar line."""

    model: SupportsEpipolarLines
    match: Floats  # (1, 4)
    role: str
    _: KW_ONLY
    progress: float = 1.0

    @property
    def identity(self) -> Hashable:
        return id(self.model)

    def interpolate(self, previous: Self | None, progress: float) -> tuple[Layer, ...]:
        return (replace(self, progress=progress, label=None),)


@dataclass(frozen=True, eq=False)
class ExampleMatch(Layer):
    """One match, drawn as a star. Its label points to the last end that is drawn."""

    match: Floats  # (1, 4)
    role: str
    _: KW_ONLY
    shows_end_in_b: bool = True

    @property
    def identity(self) -> Hashable:
        return self.match.tobytes()

    def differs_from(self, previous: Self) -> bool:
        return self.label is not None or previous.role != self.role

    def interpolate(self, previous: Self | None, progress: float) -> tuple[Layer, ...]:
        """Its role and its label are the outcome of the count, so they appear only after it."""
        return (replace(self, role="ink", label=None),)
