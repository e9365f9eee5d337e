"""The criterion of the automatic threshold: the likelihood of a mixture of inliers and outliers.

Inliers have Student's t noise about the model, whose scale may grow along x. Outliers either
ignore the model (the background) or follow it at an offset. Arrays have a row for each candidate
model and a column for each point. Lengths are in units of the data's spread.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from ransac_viz.core.arrays import Floats
from ransac_viz.statistics.ranks import compute_rank_correlation

BANDWIDTH = 0.7  # of the background's kernel
KERNEL_COUNT = 50
MAX_LOG_SCALE_SLOPE = 2.5  # from the middle of x to one end
SLOPE_PRECISION = 3  # of that slope's Gaussian prior, so a few outliers do not pass for a fan
# An offset outlier within about MARGIN noise scales of the model loses MARGIN_PENALTY in
# log-likelihood. Without that, the dense middle of any wide trend would be a structure.
MARGIN, MARGIN_PENALTY = 6, 3
ITERATION_COUNT = 4
MAX_EXPONENT = 75  # exp is many times as slow where it underflows


@dataclass(frozen=True, eq=False)
class Observations:
    """What the mixture is fitted to."""

    residuals: Floats
    background: Floats  # the density of each point if it ignores the model
    min_scale: Floats  # the rounding error of a residual
    median_distance: Floats  # of all points from the model; 0 if several structures are expected
    tie_widths: Floats  # the interval that each point's value stands for, if other rows share it
    positions: Floats  # each point's rank along x, from -1 to 1; 0 if the scale is constant
    clusters: Floats  # a one-hot row for each point; gaps in x separate the clusters
    rank_correlation: float  # of x and y; 0 where `positions` is 0
    parameter_count: int
    dimension_count: int  # of a residual

    @property
    def point_count(self) -> int:
        return int(self.residuals.shape[1])

    @cached_property
    def residual_correlations(self) -> Floats:
        """The rank correlation of each candidate's residuals with x."""
        # Rounded, or floating-point error would order the tied residuals of a flat line.
        rows = self.residuals.round(9)
        return np.array([compute_rank_correlation(self.positions, row) for row in rows])


@dataclass(frozen=True, eq=False)
class Mixture:
    inliers: Floats  # each point's probability of being one
    weights: Floats  # of each inlier in the fit and the scale; small in the tails
    scale: Floats  # of the noise, in the middle of x
    log_scale_slope: Floats
    log_likelihood: Floats  # relative to the background alone
    inlier_log_likelihood: Floats  # the inliers' part of that
    z_scores: Floats  # each residual, in noise scales

    @classmethod
    def from_inliers(cls, inliers: Floats) -> Self:
        zeros = np.zeros((len(inliers), 1))
        return cls(inliers, np.ones_like(inliers), zeros, zeros, zeros, zeros, zeros)


def estimate_background_density(values: Floats, dimension_count: int = 1) -> Floats:
    """Return a kernel density estimate at each of `values`, along their last axis."""
    count = values.shape[-1]
    lower_ranks = ((np.arange(KERNEL_COUNT // 2) + 0.5) * count / KERNEL_COUNT).astype(int)
    ranks = np.append(
        lower_ranks, count - 1 - lower_ranks
    )  # symmetric, as the sign must not matter
    # In single precision and in place, as this is the largest array of the estimate.
    scaled = (values / (math.sqrt(2) * BANDWIDTH)).astype(np.float32)
    kernels = scaled[..., None, :] - np.sort(scaled)[..., ranks, None]
    kernels *= -kernels
    np.exp(np.maximum(kernels, -MAX_EXPONENT, out=kernels), out=kernels)
    # A point's own kernel keeps the density of an isolated value above zero.
    densities = np.maximum(kernels.sum(axis=-2) / KERNEL_COUNT, 1 / count).astype(np.float64)
    return np.asarray(densities / (math.sqrt(math.tau) * BANDWIDTH) ** dimension_count)


def fit_mixture(mixture: Mixture, data: Observations, degrees_of_freedom: float) -> Mixture:
    """Run expectation maximization from `mixture`, with the models held fixed."""
    weights, slope = mixture.weights, mixture.log_scale_slope
    # The outliers are split afresh, or a component that an earlier model emptied would stay empty.
    outliers = 1 - mixture.inliers
    memberships = np.array([mixture.inliers, outliers / 2, outliers / 2])
    squares, dimension_count = np.square(data.residuals), data.dimension_count
    # A tie stands for an interval, or the scale would collapse onto it.
    interval_squares = np.maximum(squares, data.tie_widths**2 / 12)
    exponent = (degrees_of_freedom + dimension_count) / 2
    unit_peak = math.gamma(exponent) / math.gamma(degrees_of_freedom / 2)
    unit_peak /= (degrees_of_freedom * math.pi) ** (dimension_count / 2)

    def compute_densities(scales: Floats, offset_density: Floats) -> Floats:
        z_squared = squares / scales**2
        peaks = 1 / np.maximum(scales**dimension_count / unit_peak, data.tie_widths)
        inlier_density = peaks / (1 + z_squared / degrees_of_freedom) ** exponent
        margin_factor = np.exp(-MARGIN_PENALTY * _compute_closeness(z_squared))
        return np.array([inlier_density, offset_density * margin_factor, data.background])

    for _ in range(ITERATION_COUNT):
        # Maximization: the size and the parameters of each component.
        sizes = memberships.sum(axis=2, keepdims=True) + 1e-6
        inliers, offset_outliers, _ = memberships / sizes
        positions = data.positions - _sum_rows(inliers * data.positions)
        weighted_squares = inliers * weights * interval_squares
        if data.positions.any():
            # Residuals below the rounding error would give exact data an arbitrary slope.
            floored_squares = np.maximum(weighted_squares, inliers * data.min_scale**2)
            slope = _update_log_scale_slope(slope, floored_squares, inliers, positions, sizes[0])
        growth = np.exp(slope * positions)
        variance = _sum_rows(weighted_squares / growth**2) / dimension_count
        scale = np.sqrt(variance * sizes[0] / np.maximum(sizes[0] - data.parameter_count, 0.5))
        scale = np.maximum(scale, data.min_scale)
        scales = np.maximum(scale * growth, data.min_scale)
        offsets = data.residuals - _sum_rows(offset_outliers * data.residuals)
        offset_scale = np.maximum(np.sqrt(_sum_rows(offset_outliers * offsets**2)), 3 * scale)

        # Expectation: each point's probability of belonging to each component.
        offset_density = _compute_normal_density(offsets, offset_scale, dimension_count)
        fractions = sizes / data.point_count
        densities = fractions * compute_densities(scales, offset_density)
        memberships = densities / densities.sum(axis=0)
        z_squared = squares / scales**2
        weights = 2 * exponent / (degrees_of_freedom + z_squared)

    log_likelihood = _sum_rows(np.log(densities.sum(axis=0) / data.background))
    if data.median_distance.any():
        # A thin minority inside a trend, such as the rows where two prices are equal, has no
        # outliers within a margin of its own width. So it must also be likely with a margin that
        # is relative to the outliers, to the extent that they follow the model.
        offset_fraction = sizes[1] / (sizes[1] + sizes[2])
        min_margin = offset_fraction * np.minimum(data.median_distance, offset_scale) / 2
        widened = compute_densities(np.maximum(scales, min_margin / MARGIN), offset_density)
        ratios = (fractions * widened).sum(axis=0) / data.background
        log_likelihood = np.minimum(log_likelihood, _sum_rows(np.log(ratios)))
    inlier_part = _sum_rows(memberships[0] * np.log(densities[0] / data.background + 1e-300))
    z_scores = data.residuals / scales
    return Mixture(memberships[0], weights, scale, slope, log_likelihood, inlier_part, z_scores)


def _update_log_scale_slope(
    slope: Floats,
    weighted_squares: Floats,
    inliers: Floats,
    positions: Floats,
    inlier_count: Floats,
) -> Floats:
    """Take a damped Newton step towards the most probable slope, given its prior."""
    scaled_squares = weighted_squares * np.exp(-2 * slope * positions)
    gradient = _sum_rows(scaled_squares * positions) / (_sum_rows(scaled_squares) + 1e-300)
    precision = SLOPE_PRECISION / inlier_count
    step = (gradient - precision * slope) / (1.5 * _sum_rows(inliers * positions**2) + precision)
    return np.clip(slope + step.clip(-0.5, 0.5), -MAX_LOG_SCALE_SLOPE, MAX_LOG_SCALE_SLOPE)


def _compute_closeness(z_squared: Floats) -> Floats:
    """Return 1 on the model, falling towards 0 beyond MARGIN noise scales."""
    return np.asarray(np.exp(-np.minimum(z_squared / (2 * MARGIN**2), MAX_EXPONENT)))


def _compute_normal_density(offsets: Floats, scale: Floats, dimension_count: int) -> Floats:
    exponents = np.minimum(np.square(offsets / scale) / 2, MAX_EXPONENT)
    return np.asarray(np.exp(-exponents) / (math.sqrt(math.tau) * scale) ** dimension_count)


def _sum_rows(values: Floats) -> Floats:
    return np.asarray(np.add.reduce(values, axis=1, keepdims=True))
