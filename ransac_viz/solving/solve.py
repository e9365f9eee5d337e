"""The entry point from a Dataset and options to a Run."""

import logging
from collections.abc import Iterable, Sized
from dataclasses import replace

from numpy.typing import ArrayLike

from ransac_viz.common.errors import InputError
from ransac_viz.core.data import Dataset
from ransac_viz.core.loop import ransac
from ransac_viz.core.problem import MILD_OUTLIER_FRACTION
from ransac_viz.core.run import Run
from ransac_viz.core.samplers import FixedSampler
from ransac_viz.options.ransac import RansacOptions
from ransac_viz.solving.problem import build_problem
from ransac_viz.solving.sequential import run_sequential_searches


def solve(
    data: Dataset,
    settings: RansacOptions,
    subsets: Iterable[ArrayLike] | None = None,
) -> Run:
    """Run RANSAC on `data`, with the samples `subsets` if they are given."""
    if subsets is not None:
        return _replay_subsets(data, settings, subsets)
    problem = build_problem(data, settings)
    if problem.is_sample_too_large:  # warn first, because trials are slow at this sample size
        logging.getLogger("ransac_viz").warning(
            f"Each sample takes {problem.sample_size} points. If {MILD_OUTLIER_FRACTION:.0%} of "
            "the points are outliers, a sample without any is unlikely in "
            f"{settings.max_trials:,} trials. Use fewer x columns, or a smaller sample."
        )
    run = ransac(problem)
    if settings.instances > 1:
        return replace(run, later_runs=tuple(run_sequential_searches(run)))
    return run


def _replay_subsets(data: Dataset, settings: RansacOptions, subsets: Iterable[ArrayLike]) -> Run:
    if settings.instances > 1:
        raise InputError("subsets cannot be given with instances, which changes the points.")
    has_default_limit = settings.max_trials == RansacOptions.max_trials
    if has_default_limit and isinstance(subsets, Sized) and len(subsets) > settings.max_trials:
        settings = replace(settings, max_trials=len(subsets))
    return ransac(build_problem(data, settings, FixedSampler(subsets)))
