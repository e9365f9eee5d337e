"""Sampling strategies: how samples are drawn, and the probability that one is all inliers."""

import random
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from ransac_viz.common.errors import InputError
from ransac_viz.core.arrays import Floats, Indices
from ransac_viz.core.consensus import Consensus
from ransac_viz.core.scoring import Scoring
from ransac_viz.core.stopping import compute_clean_probability, compute_textbook_probability
from ransac_viz.options.ransac import RansacOptions


class SamplingProblem(Protocol):
    """The part of a Problem that a sampler uses."""

    @property
    def points(self) -> Floats: ...
    @property
    def sample_size(self) -> int: ...
    @property
    def settings(self) -> RansacOptions: ...
    @property
    def scoring(self) -> Scoring: ...
    def estimate_inlier_count(self, best: Consensus) -> int: ...


class Sampler(ABC):
    name: str  # also its scope in the message catalogs
    is_random = True  # samples are uniformly random, so the confidence can be computed
    is_seeded = True  # the seed reproduces the samples
    is_ranked = False  # sampling follows `Dataset.ranking`
    plans_with_replacement = False  # the probability assumes sampling with replacement

    @abstractmethod
    def generate_samples(self, problem: SamplingProblem) -> Iterator[Indices]:
        """Yield the point indices of each trial's sample."""

    @abstractmethod
    def compute_clean_probability(self, problem: SamplingProblem, best: Consensus) -> float:
        """Return the probability of an all-inlier sample, assuming that `best` is correct."""

    def get_stopping_fields(self, problem: SamplingProblem, best: Consensus) -> dict[str, int]:
        """Return the extra format arguments of this sampler's stop message."""
        return {}


class UniformSampler(Sampler):
    """Draws every subset with equal probability."""

    name = "uniform"

    def generate_samples(self, problem: SamplingProblem) -> Iterator[Indices]:
        return generate_random_subsets(
            len(problem.points), problem.sample_size, problem.settings.seed
        )

    def compute_clean_probability(self, problem: SamplingProblem, best: Consensus) -> float:
        n_inliers = problem.estimate_inlier_count(best)
        return compute_clean_probability(n_inliers, len(problem.points), problem.sample_size)


class TextbookSampler(UniformSampler):
    """Uniform sampling, with the approximation w^m in place of the exact probability."""

    name = "textbook"
    plans_with_replacement = True

    def compute_clean_probability(self, problem: SamplingProblem, best: Consensus) -> float:
        inlier_ratio = problem.estimate_inlier_count(best) / len(problem.points)
        return compute_textbook_probability(inlier_ratio, problem.sample_size)


@dataclass(frozen=True, eq=False)
class FixedSampler(Sampler):
    """Yields the caller's `subsets`. Their distribution is unknown, so confidence is undefined."""

    subsets: Iterable[ArrayLike]
    name = "given"
    is_random = is_seeded = False

    def generate_samples(self, problem: SamplingProblem) -> Iterator[Indices]:
        size, n_points, subset = problem.sample_size, len(problem.points), None
        for indices in self.subsets:
            subset = np.array(indices)
            is_well_formed = subset.shape == (size,) and subset.dtype.kind in "iu"
            if not is_well_formed or len(set(subset[(subset >= 0) & (subset < n_points)])) < size:
                raise InputError(
                    f"Each subset must be {size} different indices from 0 to {n_points - 1} "
                    f"(min_samples sets the size), not {subset.tolist()}."
                )
            subset.flags.writeable = False
            yield subset
        if subset is None:
            raise InputError("subsets is empty. Give at least one subset, or omit the argument.")

    def compute_clean_probability(self, problem: SamplingProblem, best: Consensus) -> float:
        return 0.0  # the confidence rule then never stops the run


def generate_random_subsets(n_points: int, sample_size: int, seed: int) -> Iterator[Indices]:
    """Yield an infinite sequence of index arrays, each drawn without replacement."""
    generator = random.Random(int(seed))
    while True:
        subset = np.array(generator.sample(range(n_points), sample_size))
        subset.flags.writeable = False
        yield subset
