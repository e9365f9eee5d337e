"""Is the scene of two photos flat or deep? Fit both kinds of model, and compare their inliers."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ransac_viz.core.arrays import Indices, Mask
from ransac_viz.core.consensus import Consensus, compute_distances
from ransac_viz.core.diagnostics import SceneDepth
from ransac_viz.core.loop import ransac
from ransac_viz.core.problem import Problem
from ransac_viz.core.refits import REFITS
from ransac_viz.core.samplers import FixedSampler, UniformSampler
from ransac_viz.core.scoring import SCORINGS
from ransac_viz.models import build_model_spec
from ransac_viz.models.fundamental import Fundamental
from ransac_viz.models.transforms import Homography
from ransac_viz.options.ransac import RansacOptions
from ransac_viz.statistics.subsampling import draw_canonical_subsample

MAX_MATCHES, MAX_TRIALS = 2000, 1000
# Fractions of the fundamental matrix's inliers. A match is off the plane if its residual exceeds
# two thresholds, which noise and lens distortion seldom cause. A few are wrong matches that the
# matrix has absorbed.
MIN_LOST_FRACTION = 0.2
MIN_OFF_PLANE_FRACTION, MIN_OFF_PLANE_COUNT = 0.1, 10


def estimate_depth(problem: Problem) -> SceneDepth | None:
    """Compare the models on the independent matches of `problem`, with fixed settings."""
    data = problem.data
    matches = data.space.select_independent_points(
        draw_canonical_subsample(data.points, MAX_MATCHES)
    )
    if len(matches) <= Fundamental.min_samples:
        return None
    subsampled = replace(problem, data=replace(data, points=matches))
    planar, epipolar = (_build_problem(subsampled, kind.name) for kind in (Homography, Fundamental))

    plane, matrix = ransac(planar).result, ransac(epipolar).result
    if plane and plane.n_inliers >= 6 and len(matches) - plane.n_inliers >= MIN_OFF_PLANE_COUNT:
        sampler = FixedSampler(_draw_plane_and_parallax(plane.inlier_mask))
        matrix = _select_largest(matrix, ransac(replace(epipolar, sampler=sampler)).result)
    if matrix is None or matrix.n_inliers < Homography.min_samples:
        return None
    # Among the matrix's inliers, a clean sample comes sooner.
    if model := ransac(replace(planar, data=replace(data, points=matrix.inliers))).model:
        plane = _select_largest(
            plane, planar.refit.refit_new_best(planar, planar.score_model(model))
        )
    if plane is None:
        return None

    plane_distances = compute_distances(plane.model, matrix.inliers)
    off_plane_count = np.count_nonzero(plane_distances > 2 * plane.threshold)
    is_deep = (
        plane.n_inliers <= (1 - MIN_LOST_FRACTION) * matrix.n_inliers
        and off_plane_count >= max(MIN_OFF_PLANE_COUNT, MIN_OFF_PLANE_FRACTION * matrix.n_inliers)
        and problem.assess(matrix, epipolar.model_spec) == "convincing"
    )
    return SceneDepth(
        plane=replace(planar, data=data).score_model(plane.model),
        epipolar=replace(epipolar, data=data).score_model(matrix.model),
        is_flat=bool(off_plane_count < MIN_OFF_PLANE_FRACTION * matrix.n_inliers),
        is_deep=bool(is_deep),
    )


def _draw_plane_and_parallax(is_on_plane: Mask) -> Iterator[Indices]:
    """Yield six matches on the plane and two off it, of which only the two can be outliers."""
    generator = np.random.default_rng(0)
    on_plane, off_plane = np.flatnonzero(is_on_plane), np.flatnonzero(~is_on_plane)
    for _ in range(MAX_TRIALS // 2):
        yield np.append(generator.choice(on_plane, 6, False), generator.choice(off_plane, 2, False))


def _select_largest(*candidates: Consensus | None) -> Consensus | None:
    return max(filter(None, candidates), key=lambda each: each.n_inliers, default=None)


def _build_problem(problem: Problem, model: str) -> Problem:
    settings = RansacOptions(model=model, max_trials=MAX_TRIALS, stop_probability=0.9999)
    model_spec = build_model_spec(settings, problem.data)
    assert model_spec.space.default_threshold
    return Problem(
        data=problem.data,
        model_spec=model_spec,
        threshold=model_spec.space.default_threshold,
        sampler=UniformSampler(),
        scoring=SCORINGS["count"],
        refit=REFITS["best"],
        settings=settings,
        assess=problem.assess,
        diagnose=problem.diagnose,
    )
