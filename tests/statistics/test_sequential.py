"""Several structures: each is found once, and the tails of one are not another."""

import numpy as np
import pytest

import ransac_viz as rv
from ransac_viz.export.record import serialize_run

NOISE_GENERATORS = {
    "gaussian": lambda rng, point_count: rng.normal(size=point_count),
    "heavy": lambda rng, point_count: rng.standard_t(2, point_count),
    "skewed": lambda rng, point_count: rng.exponential(size=point_count),
}


def generate_line(rng, point_count, slope=2, intercept=1, noise="gaussian"):
    x = rng.uniform(0, 50, point_count)
    return np.column_stack([x, slope * x + intercept + NOISE_GENERATORS[noise](rng, point_count)])


def generate_circle(rng, point_count, radius=20, noise="gaussian"):
    angles, radii = (
        rng.uniform(0, 2 * np.pi, point_count),
        radius + NOISE_GENERATORS[noise](rng, point_count),
    )
    return np.column_stack([radii * np.cos(angles), radii * np.sin(angles)])


def fit_instances(*parts, **options):
    return rv.fit(*np.vstack(parts).T, instances=4, max_trials=200, **options)


@pytest.mark.parametrize(("threshold", "seed"), [("auto", 0), ("auto", 1), (0.5, 2), (1, 3)])
@pytest.mark.parametrize("noise", NOISE_GENERATORS)
@pytest.mark.parametrize(
    ("generate_points", "model"), [(generate_line, "line"), (generate_circle, "circle")]
)
def test_one_structure_is_found_once(generate_points, model, noise, threshold, seed):
    points = generate_points(np.random.default_rng(seed), 1000, noise=noise)
    assert len(fit_instances(points, model=model, residual_threshold=threshold).instances) == 1


@pytest.mark.parametrize(("gap", "second_count"), [(5, 300), (7, 40), (30, 10)])
def test_parallel_line_is_found(gap, second_count):
    rng = np.random.default_rng(0)
    run = fit_instances(
        generate_line(rng, 300),
        generate_line(rng, second_count, intercept=1 + gap),
        residual_threshold=2,
    )
    predictions = sorted(each.model.predict(25.0) for each in run.instances)
    assert predictions == pytest.approx([51, 51 + gap], abs=1)


def test_concentric_circles_are_both_found():
    rng = np.random.default_rng(0)
    run = fit_instances(
        generate_circle(rng, 300),
        generate_circle(rng, 200, 27),
        model="circle",
        residual_threshold=2.5,
    )
    assert [each.model.radius for each in run.instances] == pytest.approx([20, 27], abs=0.3)


def test_lines_at_a_shallow_angle_are_both_found():
    rng = np.random.default_rng(0)
    run = fit_instances(
        generate_line(rng, 300), generate_line(rng, 200, 2.5, -11), residual_threshold=2.5
    )
    assert sorted(each.model.slope for each in run.instances) == pytest.approx([2, 2.5], abs=0.1)


@pytest.mark.parametrize("scene", ["crossing", "coins"])
def test_builtin_scene_has_three_structures(scene):
    for seed in range(2):
        run = rv.fit(scene, seed=seed)
        assert (len(run.instances), run.later_runs[-1].rejection_reason) == (3, "exhausted")


@pytest.fixture(scope="module")
def unbalanced_run():
    """Each tail of the first line has about 60 points, and the second line has 30."""
    rng = np.random.default_rng(0)
    return fit_instances(
        generate_line(rng, 10_000), generate_line(rng, 30, -1, 70), residual_threshold=2.5
    )


def test_structure_smaller_than_the_tails_of_another_is_found(unbalanced_run):
    first, second = unbalanced_run.instances
    assert (first.model.slope, second.model.slope) == pytest.approx((2, -1), abs=0.1)
    assert first.n_inliers + second.n_tails + len(second.data.points) == 10_030
    assert second.n_tails > 60


def test_labels_and_records_index_the_original_rows(unbalanced_run):
    points, labels = unbalanced_run.data.points, unbalanced_run.labels
    records = serialize_run(unbalanced_run)["instances"]
    for index, (each, record) in enumerate(zip(unbalanced_run.instances, records, strict=True)):
        assert np.array_equal(points[labels == index], each.result.inliers)
        assert np.array_equal(record["inliers"], np.flatnonzero(labels == index))


def test_search_that_finds_only_tails_is_rejected_as_tails():
    run = fit_instances(generate_line(np.random.default_rng(0), 1000), residual_threshold=2)
    (last,) = run.later_runs
    assert (last.outcome, last.rejection_reason, last.n_tails) == ("unconvincing", "tails", 0)
    assert len(last.data.points) == 1000 - run.n_inliers


def test_separate_line_is_not_a_tail_at_a_large_threshold():
    rng = np.random.default_rng(0)
    wide_line = generate_line(rng, 1000) + [0, 1] * rng.uniform(-25, 25, (1000, 1))
    run = fit_instances(wide_line, generate_line(rng, 100, intercept=45), residual_threshold=30)
    assert len(run.instances) == 2


def test_piecewise_linear_data_gives_each_segment():
    rng = np.random.default_rng(0)
    starts = {0: (0, 0), 1: (50, 0), 2: (100, 50)}
    pieces = [generate_line(rng, 100, slope, 0) + start for slope, start in starts.items()]
    slopes = sorted(each.model.slope for each in fit_instances(*pieces).instances)
    assert slopes == pytest.approx([0, 1, 2], abs=0.1)


def test_exact_faces_of_a_box_are_found():
    """Each face of the box has a parallel plane with fewer points just inside it."""
    rng = np.random.default_rng(0)
    points = rng.uniform(-1, 1, (3000, 3))
    levels = rng.choice([-1, -0.9, 0.9, 1], 3000, p=[0.3, 0.2, 0.2, 0.3])
    points[np.arange(3000), rng.integers(3, size=3000)] = levels
    run = rv.fit(points, model="plane", instances=6)
    assert len(run.instances) == 6
    assert run.residual_threshold < 0.01
