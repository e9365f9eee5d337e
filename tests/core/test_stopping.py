import math
from itertools import combinations

import pytest

from ransac_viz.core.stopping import (
    compute_clean_probability,
    compute_confidence,
    compute_required_trials,
    compute_textbook_probability,
)


@pytest.mark.parametrize(("size", "expected"), [(2, [2, 3, 7, 17]), (8, [5, 9, 78, 1177])])
def test_required_trials_match_hartley_and_zisserman(size, expected):
    probabilities = [
        compute_textbook_probability(1 - outliers, size) for outliers in (0.05, 0.1, 0.3, 0.5)
    ]
    assert [compute_required_trials(probability, 0.99) for probability in probabilities] == expected


def test_exact_probability_requires_more_trials_on_small_data():
    assert compute_required_trials(compute_clean_probability(10, 20, 5), 0.99) == 282
    assert compute_required_trials(compute_textbook_probability(0.5, 5), 0.99) == 146


@pytest.mark.parametrize("n_inliers", range(10))
def test_clean_probability_is_the_fraction_of_clean_subsets(n_inliers):
    clean = [max(subset) < n_inliers for subset in combinations(range(9), 3)]
    assert compute_clean_probability(n_inliers, 9, 3) == pytest.approx(sum(clean) / len(clean))


def test_required_trials_at_extreme_probabilities():
    assert compute_required_trials(0, 0.99) == compute_required_trials(5e-324, 0.99) == math.inf
    assert compute_required_trials(1e-20, 0.99) == pytest.approx(4.605e20, rel=1e-3)
    assert compute_required_trials(1, 0.99) == compute_required_trials(0.5, 1e-300) == 1


@pytest.mark.parametrize("probability", [0.9, 0.3, 0.01, 1e-5])
def test_required_trials_is_the_minimum_for_the_confidence(probability):
    required_trials = compute_required_trials(probability, 0.95)
    assert (
        compute_confidence(required_trials - 1, probability)
        < 0.95
        <= compute_confidence(required_trials, probability)
    )
