"""The layers that show RANSAC itself: samples, models and their inliers."""

import math
from collections.abc import Hashable
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import lru_cache
from typing import Self

import numpy as np

from ransac_viz.common.limits import MAX_INSTANCES
from ransac_viz.core.arrays import Floats, Mask
from ransac_viz.core.capabilities import SupportsInterpolation, SupportsPredict
from ransac_viz.core.consensus import Consensus, compute_distances
from ransac_viz.core.model import Model
from ransac_viz.scene.layers import Layer, Phase

INSTANCE_ROLES = tuple(f"instance{index}" for index in range(MAX_INSTANCES))


def get_hypothesis_key(consensus: Consensus) -> Hashable:
    """Return a key that a sample's model shares with its refits only, so that one hypothesis
    never morphs into another."""
    return id(consensus.history[0].model)


@dataclass(frozen=True, eq=False)
class Sample(Layer):
    """A ring around each point of a sample."""

    points: Floats
    role: str = "trial"
    _: KW_ONLY
    progress: float = 1.0  # the rings contract as it grows
    phase: Phase = Phase.SAMPLE

    @property
    def identity(self) -> Hashable:
        return self.points.tobytes()

    def interpolate(self, previous: Self | None, progress: float) -> tuple[Layer, ...]:
        return (replace(self, progress=progress, opacity=min(1, 2 * progress), label=None),)


@dataclass(frozen=True, eq=False)
class Curve(Layer):
    """The outline of a model. It grows from its sample, and moves to a refit with the same key."""

    model: Model
    role: str
    _: KW_ONLY
    sample: Floats | None = None
    extent: Consensus | None = None  # draw only the part that these inliers span
    progress: float = 1.0
    emphasis: float = 0.0  # from 0 to 1; it peaks while the role changes

    @property
    def identity(self) -> Hashable:
        return id(self.model) if self.key is None else self.key

    def differs_from(self, previous: Self) -> bool:
        return previous.model is not self.model or previous.role != self.role

    def interpolate(self, previous: Self | None, progress: float) -> tuple[Layer, ...]:
        if previous is None:
            return (replace(self, progress=progress, label=None),)
        if previous.model is self.model:
            emphasis = math.sin(math.pi * progress)
            return previous, replace(self, opacity=progress, emphasis=emphasis, label=None)
        model = interpolate_model(previous.model, self.model, progress)
        return (replace(self, model=model, label=previous.label),)


@dataclass(frozen=True, eq=False)
class Curves(Layer):
    """Many models as thin lines, under the points. Further ones appear in order."""

    models: tuple[Model, ...]
    role: str = "faint"

    def differs_from(self, previous: Self) -> bool:
        return len(previous.models) < len(self.models)

    def interpolate(self, previous: Self | None, progress: float) -> tuple[Layer, ...]:
        old_count = len(previous.models) if previous else 0
        count = old_count + round(progress * (len(self.models) - old_count))
        return (
            replace(self, models=self.models[:count], label=previous.label if previous else None),
        )


@dataclass(frozen=True, eq=False)
class RejectedCurves(Curves):
    """The hypotheses of earlier trials. Each is here as soon as its own Curve starts to fade."""

    key: Hashable = field(default="rejected", kw_only=True)
    phase: Phase = field(default=Phase.SAMPLE, kw_only=True)

    def differs_from(self, previous: Self) -> bool:
        return False

    def interpolate(self, previous: Self | None, progress: float) -> tuple[Layer, ...]:
        return (self,)


@dataclass(frozen=True, eq=False)
class Residuals(Layer):
    """A segment from each point to the model."""

    model: Model
    _: KW_ONLY
    phase: Phase = Phase.COUNT

    @property
    def identity(self) -> Hashable:
        return id(self.model)


@dataclass(frozen=True, eq=False)
class Band(Layer):
    """The band of a model, with the points in it highlighted.

    It opens from the model outward, or follows a refit or a new threshold. The label's `inliers`
    field is the count of highlighted points in every frame.
    """

    consensus: Consensus
    _: KW_ONLY
    highlights_inliers: bool = True
    marks_outliers: bool = False  # the other points become crosses
    isolates_inliers: bool = False  # the band itself is omitted, and the other points fade
    phase: Phase = Phase.COUNT

    @property
    def identity(self) -> Hashable:
        return get_hypothesis_key(self.consensus) if self.key is None else self.key

    def differs_from(self, previous: Self) -> bool:
        return previous.consensus is not self.consensus

    def interpolate(self, previous: Self | None, progress: float) -> tuple[Layer, ...]:
        if progress == 0:
            return (previous,) if previous else ()
        consensus = interpolate_consensus(previous and previous.consensus, self.consensus, progress)
        label = self.label if self.consensus.score_is_count else None
        if label:
            message = label.message.with_fields(**get_count_fields(consensus))
            label = replace(label, message=message)
        marks_outliers = bool(previous and previous.marks_outliers and self.marks_outliers)
        return (replace(self, consensus=consensus, label=label, marks_outliers=marks_outliers),)


@dataclass(frozen=True, eq=False)
class Ruler(Layer):
    """An arrow across a band, to name its width."""

    consensus: Consensus
    _: KW_ONLY
    phase: Phase = Phase.TALLY  # once the band is open

    @property
    def identity(self) -> Hashable:
        return id(self.consensus)


@dataclass(frozen=True, eq=False)
class Instance(Layer):
    """One structure of sequential RANSAC. `mask` selects its points among those drawn."""

    consensus: Consensus
    mask: Mask
    role: str  # "faint" while the search goes on
    marks_outliers: bool = False

    @property
    def identity(self) -> Hashable:
        return id(self.consensus), self.role


@dataclass(frozen=True, eq=False)
class SampleGrid(Layer):
    """Many possible samples, moved from the plot into a grid, with the all-inlier ones first."""

    samples: Floats  # (samples, sample size, columns)
    is_inlier: Mask  # (samples, sample size)
    _: KW_ONLY
    progress: float = 1.0
    phase: Phase = Phase.TALLY

    def interpolate(self, previous: Self | None, progress: float) -> tuple[Layer, ...]:
        return (replace(self, progress=progress, label=None),)

    def fade_out(self, progress: float) -> tuple[Layer, ...]:
        return ()


def get_count_fields(consensus: Consensus) -> dict[str, object]:
    """Return the message fields that give the size of a consensus."""
    percent = 100 * consensus.n_inliers / len(consensus.points)
    # A fraction that is neither none nor all never reads as 0% or 100%.
    is_extreme = 0 < percent < 1 or 99 < percent < 100
    text = f"{min(99.9, max(0.1, percent)):.1f}%" if is_extreme else f"{percent:.0f}%"
    return {"inliers": consensus.n_inliers, "percent": text}


@dataclass(frozen=True, eq=False)
class _BlendedGraph:
    start: SupportsPredict
    end: SupportsPredict
    progress: float

    def predict(self, x: Floats) -> Floats:
        return (1 - self.progress) * self.start.predict(x) + self.progress * self.end.predict(x)

    def residuals(self, points: Floats) -> Floats:
        return points[:, -1] - self.predict(
            points[:, 0] if points.shape[1] == 2 else points[:, :-1]
        )


def interpolate_model(start: Model, end: Model, progress: float) -> Model:
    """A model that supports no interpolation changes at once."""
    if start is end:
        return end
    if isinstance(start, SupportsInterpolation):
        return start.towards(end, progress)  # type: ignore[arg-type]
    if isinstance(start, SupportsPredict) and isinstance(end, SupportsPredict):
        return _BlendedGraph(start, end, progress)
    return end


@lru_cache(maxsize=8)
def interpolate_consensus(start: Consensus | None, end: Consensus, progress: float) -> Consensus:
    """Without `start`, the threshold grows from 0. The inliers are counted; the score is NaN."""
    model = interpolate_model(start.model, end.model, progress) if start else end.model
    threshold = (1 - progress) * (start.threshold if start else 0) + progress * end.threshold
    points = end.points if end.counted_points is None else end.counted_points
    inlier_count = int(np.count_nonzero(compute_distances(model, points) <= threshold))
    return Consensus(end.points, model, threshold, inlier_count, math.nan)
