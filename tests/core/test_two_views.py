"""The fundamental matrix, fits to thousands of matches, and PROSAC, on simulated cameras."""

import contextlib
import itertools
import math
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import binom, hypergeom

import ransac_viz as rv
from ransac_viz.core.model import DegenerateError
from ransac_viz.core.prosac import compute_critical_counts, compute_growth_schedule
from ransac_viz.export.record import serialize_run
from ransac_viz.options.ransac import RansacOptions
from ransac_viz.solving.solve import solve

BLANK_IMAGE = np.zeros((480, 640), np.uint8)
CAMERA = np.array([[600, 0, 320], [0, 600, 240], [0, 0, 1]])


def make_matches(seed=0, n=200, outlier_ratio=0.3, depths=(4, 10), step=(0.6, 0.1, 0.2), noise=0.2):
    """Return simulated matches between two cameras, with the outliers last."""
    rng = np.random.default_rng(seed)
    points_a = rng.uniform([40, 60], [460, 400], (n, 2))
    world = np.c_[points_a, np.ones(n)] @ np.linalg.inv(CAMERA).T * rng.uniform(*depths, (n, 1))
    cos, sin = np.cos(0.03), np.sin(0.03)
    projected = (world @ np.array([[cos, 0, -sin], [0, 1, 0], [sin, 0, cos]]) + step) @ CAMERA.T
    matches = np.c_[points_a, projected[:, :2] / projected[:, 2:]] + rng.normal(0, noise, (n, 4))
    n_outliers = round(outlier_ratio * n)
    matches[n - n_outliers :, 2:] = rng.uniform(0, [639, 479], (n_outliers, 2))
    return matches


def run_matches(matches, distances=None, **options):
    arrays = [matches[:, :2], matches[:, 2:], *([] if distances is None else [distances])]
    return rv.match(BLANK_IMAGE, BLANK_IMAGE, matches=arrays, **options)


@pytest.mark.parametrize("seed", range(3))
def test_fundamental_matrix_generalizes_to_held_out_matches(seed):
    run = run_matches(make_matches(seed), model="fundamental", seed=seed)
    held_out = make_matches(99, outlier_ratio=0, noise=0)
    model = serialize_run(run)["model"]
    lines = np.c_[held_out[:, :2], np.ones(200)] @ np.array(model["matrix"]).T
    distances = np.abs((lines * np.c_[held_out[:, 2:], np.ones(200)]).sum(1)) / np.hypot(
        *lines.T[:2]
    )
    assert (model["kind"], run.outcome, run.residual_threshold) == ("fundamental", "found", 1)
    assert np.median(distances) < 0.3
    assert np.linalg.matrix_rank(run.model.matrix, tol=1e-12) == 2
    assert run.inlier_mask[:140].mean() > 0.95
    assert run.inlier_mask[140:].sum() <= 3


def test_residual_is_the_sampson_distance():
    from skimage.transform import FundamentalMatrixTransform

    matches = make_matches(noise=1, outlier_ratio=0)
    model = rv.Fundamental.fit(matches)
    expected = FundamentalMatrixTransform(matrix=model.matrix).residuals(*np.hsplit(matches, 2))
    assert model.residuals(matches) == pytest.approx(expected)


@pytest.mark.parametrize("model_class", [rv.Affine, rv.Homography, rv.Fundamental])
def test_large_fit_takes_bounded_memory(model_class):
    tracemalloc.start()
    model_class.fit(make_matches(n=5000, outlier_ratio=0))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 10e6


@pytest.mark.parametrize(
    ("model_class", "name"),
    [
        (rv.Similarity, "similarity"),
        (rv.Affine, "affine"),
        (rv.Homography, "projective"),
        (rv.Fundamental, "fundamental"),
    ],
)
def test_fit_matches_scikit_image(model_class, name):
    from skimage.transform import estimate_transform

    matches = make_matches(n=30 * model_class.min_samples, outlier_ratio=0, noise=1)
    compared_count = 0
    for sample in (matches, *np.split(matches, 30)):
        with contextlib.suppress(DegenerateError):
            actual = model_class.fit(sample).matrix
            expected = estimate_transform(name, *np.hsplit(sample, 2)).params
            assert actual / actual[2, 2] == pytest.approx(expected / expected[2, 2], 1e-5, 1e-10)
            compared_count += 1
    assert compared_count > 15


def test_underdetermined_sample_gets_an_exact_solution():
    points_a = np.random.default_rng(0).integers(0, 400, (8, 2)).astype(float)
    identity_matches = np.hstack([points_a, points_a])
    assert rv.Fundamental.fit(identity_matches).residuals(identity_matches).max() < 1e-6


@pytest.mark.parametrize("columns", [slice(0, 2), slice(2, 4)])
@pytest.mark.parametrize(("step", "reason"), [(0, "same_point"), (500, "collinear")])
def test_coincident_or_collinear_points_raise(columns, step, reason):
    matches = make_matches(n=8)
    matches[:, columns] = 9000 + step * np.arange(8)[:, None] * [1, 0.3]
    with pytest.raises(DegenerateError, match=reason):
        rv.Fundamental.fit(matches)


@pytest.mark.parametrize("model", ["homography", "fundamental"])
@pytest.mark.parametrize(
    ("camera", "is_deep"), [({}, True), ({"depths": (6, 6)}, False), ({"step": (0, 0, 0)}, False)]
)
def test_depth_is_distinguished_from_a_plane_and_a_pure_rotation(model, camera, is_deep):
    depth = run_matches(make_matches(**camera), model=model, max_trials=500).diagnostics.depth
    assert (depth.is_deep, depth.is_flat) == (is_deep, not is_deep)


def test_perspective_under_an_affine_model_is_not_depth():
    matches = make_matches(outlier_ratio=0.1)
    tilt = rv.Homography(np.array([[1, 0, 0], [0, 1, 0], [6e-4, 0, 1]]))
    matches[:180, 2:] = tilt.apply(matches[:180, :2])
    run = run_matches(matches, model="affine")
    assert run.n_inliers < 120
    assert not run.diagnostics.depth.is_deep


@pytest.mark.parametrize("seed", range(2))
def test_matches_that_share_a_keypoint_are_not_significant(seed):
    matches = make_matches(seed, outlier_ratio=1)
    matches[:120, 2:] = [300, 200]  # inliers of every matrix with this epipole
    run = run_matches(matches, model="fundamental", max_trials=200)
    assert run.n_inliers >= 120
    assert run.outcome != "found"


@pytest.fixture(scope="module")
def ranked_matches():
    """Matches with two thirds outliers, whose descriptor distances tend to be larger."""
    rng = np.random.default_rng(0)
    order, distances = rng.permutation(150), np.r_[rng.normal(0, 1, 50), rng.normal(1.5, 1, 100)]
    matches = make_matches(n=150, outlier_ratio=2 / 3, depths=(6, 6))
    return run_matches(matches[order], distances[order], sampler="prosac").data, distances[order]


def test_growth_schedule_matches_the_recurrence_in_the_paper():
    n_points, size = 60, 4
    expected, t_n = [1], 10_000 / math.comb(n_points, size)
    for n in range(size, n_points):
        t_next = t_n * (n + 1) / (n + 1 - size)
        expected.append(expected[-1] + math.ceil(t_next - t_n))
        t_n = t_next
    assert compute_growth_schedule(n_points, size).tolist() == expected
    assert compute_growth_schedule(9, 1).tolist() == list(
        range(1, 10)
    )  # one trial per distinct sample


def test_prosac_sample_includes_the_lowest_ranked_point_of_its_pool(ranked_matches):
    data, distances = ranked_matches
    run = solve(data, RansacOptions(sampler="prosac", max_trials=200, no_early_stop=True))
    ranks = [sorted(distances.argsort().argsort()[trial.subset]) for trial in run.trials]
    pools = [run.problem.sampler.get_pool_size(run.problem, trial.index) for trial in run.trials]
    assert ranks[0] == [0, 1, 2, 3]
    assert [item[-1] + 1 for item in ranks] == pools
    assert set(np.diff(pools)) == {0, 1}
    assert all(len(set(item)) == 4 for item in ranks)


def test_prosac_converges_to_uniform_sampling():
    problem = run_matches(
        make_matches(n=9, outlier_ratio=0), np.arange(9), sampler="prosac"
    ).problem
    late_samples = list(itertools.islice(problem.sampler.generate_samples(problem), 200, 2900))
    assert np.bincount(np.concatenate(late_samples)) == pytest.approx(np.full(9, 1200), rel=0.08)


@pytest.mark.parametrize("seed", range(4))
def test_prosac_finds_the_same_inliers_in_fewer_trials(ranked_matches, seed):
    data, distances = ranked_matches
    run, uniform = (solve(data, RansacOptions(sampler=s, seed=seed)) for s in ("prosac", "uniform"))
    assert np.array_equal(run.inlier_mask, uniform.inlier_mask)
    assert len(run.trials) < len(uniform.trials) / 5
    pool = run.problem.sampler.select_stopping_pool(run.problem, run.best_consensus)
    in_pool = distances.argsort()[: pool.size]
    assert run.best_consensus.inlier_mask[in_pool].sum() == pool.n_inliers
    assert all(np.isin(trial.subset, in_pool).all() for trial in run.trials)
    assert (1 - hypergeom.pmf(4, pool.size, pool.n_inliers, 4)) ** len(run.trials) <= 0.01
    assert (serialize_run(run)["sampler"], serialize_run(run)["confidence"]) == ("prosac", None)


def test_prosac_succeeds_with_an_uninformative_ranking(ranked_matches):
    data = replace(ranked_matches[0], ranking=np.arange(150))
    assert solve(data, RansacOptions(sampler="prosac")).n_inliers == 50


def test_prosac_without_distances_raises():
    with pytest.raises(rv.InputError, match="requires a ranking"):
        run_matches(make_matches(), sampler="prosac")


def test_depth_is_independent_of_the_options():
    settings = [
        {},
        {"residual_threshold": 12},
        {"seed": 5, "score": "msac"},
        {"model": "fundamental"},
    ]
    depths = [
        run_matches(make_matches(), max_trials=300, **item).diagnostics.depth for item in settings
    ]
    assert len({(item.plane.n_inliers, item.epipolar.n_inliers) for item in depths}) == 1
    assert depths[0].is_deep


def test_outliers_that_share_a_keypoint_are_not_depth():
    matches = make_matches(n=70, outlier_ratio=0.4, depths=(6, 6))
    matches[-20:, 2:] = [300, 200]
    assert not run_matches(matches, model="homography").diagnostics.depth.is_deep


def test_prosac_uses_the_exact_binomial_tail():
    counts = compute_critical_counts(5000)
    sizes = np.arange(len(counts))
    assert (binom.sf(counts - 1, sizes, 0.05) < 0.05 + 1e-9).all()
    assert (binom.sf(counts - 2, sizes, 0.05) > 0.05 - 1e-9).all()
