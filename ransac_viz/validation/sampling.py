"""Detection of faults in sampling. Any sequence of samples is possible, so most tests are
significance tests against uniform sampling."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from ransac_viz.core.arrays import Indices
from ransac_viz.core.stopping import compute_clean_probability
from ransac_viz.validation.findings import Fault, FaultKind, MessageArguments
from ransac_viz.validation.replay import IndexMapping

LOG_SIGNIFICANCE_LEVEL = math.log(0.001)  # bounds the false-positive rate of each test

type Subsets = Sequence[tuple[int, ...]]


def find_sampling_faults(subsets: Subsets, mapping: IndexMapping) -> Iterator[Fault]:
    if fault := _detect_repeated_point(subsets, mapping):
        yield fault
    # Each of these faults also triggers the later detectors, so only the first is reported.
    for detect in (_detect_reseeding, _detect_fixed_point, _detect_unsampled, _detect_adjacent):
        if fault := detect(subsets, mapping):
            yield fault
            return


def _detect_repeated_point(subsets: Subsets, mapping: IndexMapping) -> Fault | None:
    trials = [trial for trial, subset in enumerate(subsets) if len(set(subset)) < len(subset)]
    if not trials:
        return None
    ((index, _),) = Counter(subsets[trials[0]]).most_common(1)
    arguments: MessageArguments = {"index": str(index), "wrong": len(trials)}
    points = mapping.map_indices((index,))
    return Fault(FaultKind.REPEATED_POINT, "sample", "repeated", trials[0], arguments, points)


def _detect_reseeding(subsets: Subsets, mapping: IndexMapping) -> Fault | None:
    """Detect consecutive equal samples. Not all need be equal: a seed from the clock changes."""
    repeats = [i for i in range(1, len(subsets)) if sorted(subsets[i]) == sorted(subsets[i - 1])]
    sample_size = len(subsets[0])
    probability = compute_clean_probability(sample_size, mapping.n_points, sample_size)
    log_p_value = _bound_log_binomial_tail(len(repeats), len(subsets) - 1, probability)
    if len(repeats) < len(subsets) / 4 or log_p_value > LOG_SIGNIFICANCE_LEVEL:
        return None
    return Fault(FaultKind.RESEEDED, "sample", "reseeded", repeats[0], {"wrong": len(repeats)})


def _detect_unsampled(subsets: Subsets, mapping: IndexMapping) -> Fault | None:
    """Detect a range, or else a scattered set, of points that no sample contains."""
    valid_indices = np.flatnonzero(mapping.point_indices >= 0) + mapping.base
    is_sampled = np.isin(valid_indices, [index for subset in subsets for index in subset])
    n_points, size_counts = len(valid_indices), Counter(len(set(subset)) for subset in subsets)

    def compute_log_probability(n_unsampled: int) -> float:
        """Return the log probability that every sample avoids `n_unsampled` given points."""
        return sum(
            count * math.log(probability)
            for size, count in size_counts.items()
            if (probability := compute_clean_probability(n_points - n_unsampled, n_points, size))
        )

    # Range errors usually affect an end of the data, so the Bonferroni correction for the first
    # and last gaps is 2, and for the widest gap it is the number of points.
    sampled = np.flatnonzero(is_sampled)
    starts, ends = np.append(0, sampled + 1), np.append(sampled, n_points)
    widest_gap = int(np.argmax(ends - starts))
    for gap, n_tests in ((-1, 2), (0, 2), (widest_gap, n_points)):
        unsampled = valid_indices[starts[gap] : ends[gap]]
        if compute_log_probability(len(unsampled)) + math.log(n_tests) < LOG_SIGNIFICANCE_LEVEL:
            return _build_unsampled_fault("gap", unsampled, mapping)
    unsampled = valid_indices[~is_sampled]
    log_n_tests = _compute_log_binomial(n_points, len(unsampled))
    if compute_log_probability(len(unsampled)) + log_n_tests < LOG_SIGNIFICANCE_LEVEL:
        return _build_unsampled_fault("scattered", unsampled, mapping)
    return None


def _build_unsampled_fault(message_key: str, indices: Indices, mapping: IndexMapping) -> Fault:
    span = f"{indices[0]}–{indices[-1]}" if len(indices) > 1 else str(indices[0])
    arguments: MessageArguments = {"missed": len(indices), "span": span}
    points = mapping.map_indices(indices)
    return Fault(FaultKind.NEVER_DRAWN, "sample", message_key, None, arguments, points)


def _detect_fixed_point(subsets: Subsets, mapping: IndexMapping) -> Fault | None:
    """Detect a point that is in 90% of the samples, as when it is drawn before the loop."""
    ((index, count),) = Counter(index for each in subsets for index in set(each)).most_common(1)
    probability = len(subsets[0]) / mapping.n_points
    log_tail = _bound_log_binomial_tail(count, len(subsets), probability)
    if count < 0.9 * len(subsets) or log_tail + math.log(mapping.n_points) > LOG_SIGNIFICANCE_LEVEL:
        return None
    arguments: MessageArguments = {"index": str(index), "wrong": count}
    points = mapping.map_indices((index,))
    return Fault(FaultKind.DISAGREEMENT, "sample", "favoured", None, arguments, points)


def _detect_adjacent(subsets: Subsets, mapping: IndexMapping) -> Fault | None:
    """Detect that half of the samples or more consist of consecutive indices."""
    size, n_points = len(subsets[0]), mapping.n_points
    count = sum(max(subset) - min(subset) == size - 1 for subset in subsets)
    probability = (n_points - size + 1) * compute_clean_probability(size, n_points, size)
    log_p_value = _bound_log_binomial_tail(count, len(subsets), probability)
    if count < len(subsets) / 2 or log_p_value > LOG_SIGNIFICANCE_LEVEL:
        return None
    return Fault(FaultKind.DISAGREEMENT, "sample", "neighbours", None, {"wrong": count})


def _bound_log_binomial_tail(n_successes: int, n_trials: int, probability: float) -> float:
    """Return the union bound on log P(X >= n_successes), X ~ Binomial(n_trials, probability)."""
    if n_successes == 0 or not 0 < probability < 1:
        return 0.0
    return _compute_log_binomial(n_trials, n_successes) + n_successes * math.log(probability)


def _compute_log_binomial(n: int, k: int) -> float:
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)
