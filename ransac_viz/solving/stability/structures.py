"""Whether different solutions are separate structures, or only different fits to one."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from ransac_viz.core.arrays import Mask
from ransac_viz.core.consensus import Consensus
from ransac_viz.core.problem import Problem
from ransac_viz.statistics.significance.tails import is_separate_peak

MIN_COUNT_RATIO = 0.8  # between the inlier counts of two competing structures
MAX_SHARED_FRACTION = 0.5  # of a structure's inliers
MAX_TESTED_CANDIDATES = 8


def find_structures(
    problem: Problem, best: Consensus, candidates: list[Consensus]
) -> tuple[Consensus, ...]:
    """Return `best` and the separate structures that compete with it, or () if there are none."""
    structures, is_claimed = [best], best.inlier_mask

    def generate_competitors() -> Iterator[Consensus]:
        for each in candidates:
            if each.n_inliers >= MIN_COUNT_RATIO * best.n_inliers:
                shared_count = np.count_nonzero(each.inlier_mask & is_claimed)
                if shared_count <= MAX_SHARED_FRACTION * each.n_inliers:
                    yield each

    for competitor in islice(generate_competitors(), MAX_TESTED_CANDIDATES):
        if _is_separate(problem, competitor, structures, is_claimed):
            structures.append(competitor)
            is_claimed |= competitor.inlier_mask
    return tuple(structures) if len(structures) > 1 else ()


def _is_separate(
    problem: Problem, competitor: Consensus, structures: list[Consensus], is_claimed: Mask
) -> bool:
    """Apply the tests of sequential RANSAC, on the points that `structures` leave."""
    points = competitor.points[~is_claimed]
    count = int(np.count_nonzero(competitor.contains(points)))
    later = replace(competitor, points=points, n_inliers=count, counted_points=None)
    return problem.assess(later, problem.model_spec) == "convincing" and all(
        is_separate_peak(later, earlier, points[:0], problem.model_spec) for earlier in structures
    )
