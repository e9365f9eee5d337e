"""PROSAC (Chum and Matas, 2005): sample from a growing pool of the top-ranked points."""

import itertools
import math
import random
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np

from ransac_viz.core.arrays import Indices
from ransac_viz.core.consensus import Consensus
from ransac_viz.core.samplers import Sampler, SamplingProblem
from ransac_viz.core.stopping import compute_clean_probability, compute_required_trials

# T_N in the paper: the pool includes every point after about this many trials. With the paper's
# 200,000, most points would never be sampled within the default max_trials.
GROWTH_TRIAL_COUNT = 10_000
RANDOM_INLIER_PROBABILITY = 0.05  # beta in the paper: P(inlier of an incorrect model)
SIGNIFICANCE_LEVEL = 0.05  # psi in the paper
# A small pool can support a model that is only locally correct, so the stopping rule ignores pools
# below either of these bounds.
MIN_STOPPING_POOL_SIZE = 20
MIN_STOPPING_POOL_FRACTION = 0.2


@dataclass(frozen=True)
class ProsacPool:
    """The `size` top-ranked points, of which `n_inliers` are inliers of a model."""

    size: int
    n_inliers: int


@dataclass(frozen=True, eq=False)
class ProsacSampler(Sampler):
    ranking: Indices  # all point indices, by descending quality

    name = "prosac"
    is_random = False  # samples are not equiprobable, so the confidence formula does not apply
    is_ranked = True

    def generate_samples(self, problem: SamplingProblem) -> Iterator[Indices]:
        generator, size = random.Random(int(problem.settings.seed)), problem.sample_size
        last_growth_trial = compute_growth_schedule(len(self.ranking), size)[-1]
        for index in itertools.count():
            pool_size = self.get_pool_size(problem, index)
            if index < last_growth_trial:  # smaller pools covered the samples without this point
                ranks = [*generator.sample(range(pool_size - 1), size - 1), pool_size - 1]
            else:
                ranks = generator.sample(range(pool_size), size)
            subset = self.ranking[ranks]
            subset.flags.writeable = False
            yield subset

    def get_pool_size(self, problem: SamplingProblem, index: int) -> int:
        """Return the number of top-ranked points from which trial `index` samples."""
        n_points, size = len(self.ranking), problem.sample_size
        schedule = compute_growth_schedule(n_points, size)
        return min(n_points, size + int(schedule.searchsorted(index + 1)))

    def compute_clean_probability(self, problem: SamplingProblem, best: Consensus) -> float:
        pool = self.select_stopping_pool(problem, best)
        return compute_clean_probability(pool.n_inliers, pool.size, problem.sample_size)

    def get_stopping_fields(self, problem: SamplingProblem, best: Consensus) -> dict[str, int]:
        pool = self.select_stopping_pool(problem, best)
        return {"pool": pool.size, "in_pool": pool.n_inliers}

    def select_stopping_pool(self, problem: SamplingProblem, best: Consensus) -> ProsacPool:
        """Return the pool for which the stopping rule requires the fewest trials.

        A pool smaller than the dataset qualifies only if its inlier count is statistically
        significant and all of its required trials sample from within it.
        """
        n_points, size = len(self.ranking), problem.sample_size
        pools = [ProsacPool(n_points, problem.estimate_inlier_count(best))]
        if not problem.scoring.takes_threshold:  # every model has half of the points as inliers
            return pools[0]

        sizes = np.arange(size, n_points + 1)
        n_inliers = best.inlier_mask[self.ranking].cumsum()[size - 1 :]
        min_inliers = size + compute_critical_counts(n_points - size)
        is_large = sizes >= max(MIN_STOPPING_POOL_SIZE, MIN_STOPPING_POOL_FRACTION * n_points)
        schedule = compute_growth_schedule(n_points, size)
        for index in np.flatnonzero(is_large & (n_inliers >= min_inliers)):
            pool = ProsacPool(int(sizes[index]), int(n_inliers[index]))
            if _compute_pool_trials(problem, pool) <= schedule[index]:
                pools.append(pool)
        return min(pools, key=lambda pool: (_compute_pool_trials(problem, pool), -pool.size))


def _compute_pool_trials(problem: SamplingProblem, pool: ProsacPool) -> float:
    clean_probability = compute_clean_probability(pool.n_inliers, pool.size, problem.sample_size)
    return compute_required_trials(clean_probability, problem.settings.stop_probability)


@cache
def compute_critical_counts(max_point_count: int) -> Indices:
    """For each n up to `max_point_count`, return the least k with P(X >= k) < SIGNIFICANCE_LEVEL.

    X ~ Binomial(n, RANDOM_INLIER_PROBABILITY) is the inlier count of an incorrect model.
    """
    counts, k, tail, mass = [1], 1, 0.0, 1.0  # tail is P(X >= k), and mass is P(X = k - 1)
    for n in range(1, max_point_count + 1):
        tail += RANDOM_INLIER_PROBABILITY * mass
        mass *= (1 - RANDOM_INLIER_PROBABILITY) * n / (n - k + 1)
        if tail >= SIGNIFICANCE_LEVEL:
            mass *= (n - k + 1) / k * RANDOM_INLIER_PROBABILITY / (1 - RANDOM_INLIER_PROBABILITY)
            tail -= mass
            k += 1
        counts.append(k)
    return np.array(counts)


@cache
def compute_growth_schedule(n_points: int, sample_size: int) -> Indices:
    """Return the last trial (1-based) of each pool size from `sample_size` to `n_points`.

    A pool of size n gets at least one trial, and otherwise the expected number of samples whose
    lowest-ranked point is the nth, among GROWTH_TRIAL_COUNT uniform samples.
    """
    n_samples = math.comb(n_points, sample_size)
    n_trials = min(GROWTH_TRIAL_COUNT, n_samples)
    counts = (math.comb(n - 1, sample_size - 1) for n in range(sample_size, n_points + 1))
    return np.cumsum([max(1, math.ceil(n_trials * count / n_samples)) for count in counts])
