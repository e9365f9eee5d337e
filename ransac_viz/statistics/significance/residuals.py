"""A band's residuals, prepared for the significance tests."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from ransac_viz.core.arrays import Floats, Indices
from ransac_viz.core.consensus import Consensus
from ransac_viz.core.model import Model, ModelSpec
from ransac_viz.statistics.duplicates import remove_duplicates
from ransac_viz.statistics.quantization import compute_min_residual
from ransac_viz.statistics.subsampling import draw_subsample

MAX_POINTS = 50_000
MIN_LEVEL_FRACTION = 0.1  # a value that this fraction of the points share is a level


@dataclass(frozen=True, eq=False)
class BandResiduals:
    points: Floats  # the independent ones, in random order
    model: Model
    threshold: float
    model_spec: ModelSpec

    @classmethod
    def from_consensus(cls, consensus: Consensus, model_spec: ModelSpec) -> Self:
        points = remove_duplicates(draw_subsample(consensus.points, MAX_POINTS))
        return cls(
            model_spec.space.select_independent_points(points),
            consensus.model,
            consensus.threshold,
            model_spec,
        )

    @cached_property
    def residuals(self) -> Floats:
        return np.fmin(self.model.residuals(self.points), np.inf)

    @cached_property
    def inlier_distances(self) -> Floats:
        distances = np.abs(self.residuals)
        return distances[distances <= self.threshold]

    @cached_property
    def min_residual(self) -> float:
        return compute_min_residual(self.points, self.model_spec)

    @cached_property
    def rounding_error(self) -> float:
        """Half the step of the values' grid, or between a few levels such as 0 and 1."""
        half_steps = []
        for column in self.points[:, self.model_spec.space.residual_columns].T:
            values, counts = np.unique(column, return_counts=True)
            is_level = counts >= max(2, MIN_LEVEL_FRACTION * len(column))
            # Two faces of a box are levels too, but most of its points lie between them.
            is_discrete = is_level.sum() > 1 and 2 * counts[is_level].sum() > len(column)
            half_steps.append(np.median(np.diff(values[is_level])) / 2 if is_discrete else 0.0)
        return max(float(min(half_steps)), self.min_residual)

    @cached_property
    def center_distances(self) -> Floats:
        """Each point's distance from the median of the data, in the units of a residual."""
        values = self.points[:, self.model_spec.space.residual_columns]
        offsets: Floats = np.abs(values - np.median(values, axis=0))
        return np.asarray(np.hypot.reduce(offsets, axis=1))

    @cached_property
    def data_radius(self) -> float:
        return float(np.median(self.center_distances))

    @property
    def free_point_count(self) -> int:
        """This many points agree with a model on any data, since a sample fits itself."""
        return self.model_spec.parameter_count + self.model_spec.space.spurious_inlier_count

    @cached_property
    def sorted_residuals(self) -> Floats:
        """By absolute value, without the smallest `free_point_count`."""
        # Capped, so that a curve that diverges does not make an ordinary point look extreme.
        max_distances = self.center_distances + self.data_radius
        residuals = np.clip(self.residuals, -max_distances, max_distances)
        # Rounded values agree exactly by chance, so each is dithered over its interval.
        residuals += self.rounding_error * np.random.default_rng(0).uniform(-1, 1, len(residuals))
        return np.asarray(residuals[np.argsort(np.abs(residuals))][self.free_point_count :])

    def list_band_sizes(self, max_distance: float) -> Indices:
        """Return the counts to test: from half of the inliers to all within `max_distance`."""
        min_size = (len(self.inlier_distances) - self.free_point_count + 1) // 2
        is_within = np.abs(self.sorted_residuals) <= max_distance + self.rounding_error
        return np.arange(min_size, np.count_nonzero(is_within) + 1)
