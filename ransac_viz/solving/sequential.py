"""Sequential RANSAC: find several structures, removing the inliers of each in turn."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from ransac_viz.core.arrays import Floats, Indices
from ransac_viz.core.loop import ransac
from ransac_viz.core.problem import Problem
from ransac_viz.core.prosac import ProsacSampler
from ransac_viz.core.run import Run
from ransac_viz.statistics.significance.tails import is_separate_peak

MAX_SEARCHES_PER_STRUCTURE = 8  # a threshold that is much too small leaves many tails

type SearchFunction = Callable[[Problem], Run]


def run_sequential_searches(first: Run, search: SearchFunction = ransac) -> Iterator[Run]:
    """Yield a search of the previous run's outliers, for as long as each finds a structure."""
    run, instances = first, list[Run]()
    for _ in range(first.problem.settings.instances - 1):
        if run.outcome != "found" or len(_get_outlier_indices(run)) <= first.problem.sample_size:
            return
        instances.append(run)
        run = _find_next_structure(instances, search)
        yield run


def _find_next_structure(instances: list[Run], search: SearchFunction) -> Run:
    """Return the first search that finds a new structure or, if none does, the first attempt.

    The noise tails of a large structure can outnumber a small structure, so each search that finds
    a tail removes its inliers before the next.
    """
    remaining_indices = _get_outlier_indices(instances[-1])
    first_attempt = run = _search_subset(remaining_indices, instances, search)
    for _ in range(MAX_SEARCHES_PER_STRUCTURE - 1):
        if not run.is_tail or len(_get_outlier_indices(run)) <= run.problem.sample_size:
            break
        run = _search_subset(_get_outlier_indices(run), instances, search)
    if run.outcome != "found":
        return first_attempt
    return replace(run, n_tails=len(remaining_indices) - len(run.data.points))


def _search_subset(indices: Indices, instances: list[Run], search: SearchFunction) -> Run:
    problem = instances[0].problem
    data, sampler = problem.data.select_points(indices), problem.sampler
    if isinstance(sampler, ProsacSampler) and data.ranking is not None:
        sampler = ProsacSampler(data.ranking)
    run = replace(search(replace(problem, data=data, sampler=sampler)), source_indices=indices)
    if run.assessment in ("collinear", "tangent"):
        return replace(run, is_tail=True)  # like tails, these can outnumber a real structure
    if run.result is None or run.outcome != "found":
        return run
    discarded_points = _get_discarded_points(indices, instances)
    is_new = all(
        is_separate_peak(run.result, instance.result, discarded_points, problem.model_spec)
        for instance in instances
        if instance.result
    )
    return replace(run, is_tail=not is_new)


def _get_outlier_indices(run: Run) -> Indices:
    return run.point_indices[~run.inlier_mask]


def _get_discarded_points(indices: Indices, instances: list[Run]) -> Floats:
    """Return the points that are neither at `indices` nor inliers of one of `instances`."""
    inlier_indices = [run.point_indices[run.inlier_mask] for run in instances]
    return np.delete(instances[0].data.points, np.concatenate([indices, *inlier_indices]), axis=0)
