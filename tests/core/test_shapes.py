"""Cylinders, 3-D lines and the orientation constraint, against SciPy and the SVD."""

import json
import re

import numpy as np
import pytest
from scipy.optimize import least_squares, minimize_scalar
from scipy.spatial.transform import Rotation

import ransac_viz as rv
from ransac_viz.export.post import write_post
from ransac_viz.export.record import iter_json_chunks
from ransac_viz.options.render import RenderOptions

MAP_ORIGIN = np.array([512_000.0, 4_200_000.0, 130.0])
LEAN = Rotation.from_euler("xy", [25, -35], degrees=True)
AXIS = LEAN.apply([0, 0, 1])


def generate_pipe(count=400, radius=0.3, degrees=360, length=2, noise=0.004, seed=0):
    """Return the points of a pipe along the z axis, and their exact normals."""
    rng = np.random.default_rng(seed)
    angles = np.radians(rng.uniform(0, degrees, count))
    normals = np.column_stack([np.cos(angles), np.sin(angles), np.zeros(count)])
    heights = np.outer(rng.uniform(-length / 2, length / 2, count), [0, 0, 1])
    return rng.normal(radius * normals + heights, noise), normals


def generate_plane(count, size=(1, 1, 0), center=(0, 0, 0), noise=0.004, seed=0):
    rng = np.random.default_rng(seed)
    return rng.normal(rng.uniform(-1, 1, (count, 3)) * size + center, noise)


def add_clutter(points, count=100):
    return np.vstack([points, np.random.default_rng(1).uniform(-1, 1, (count, 3))])


def measure_angle(first, second):
    return np.degrees(
        np.arctan2(np.linalg.norm(np.cross(first, second)), abs(np.dot(first, second)))
    )


def compute_axis_distances(points, point, direction):
    return np.linalg.norm(np.cross(points - point, direction), axis=1) / np.linalg.norm(direction)


@pytest.mark.parametrize(
    ("radius", "degrees", "length"), [(0.3, 360, 2), (0.3, 120, 2), (0.02, 180, 8), (1, 70, 0.4)]
)
def test_cylinder_fit_equals_scipy_least_squares(radius, degrees, length):
    upright, _ = generate_pipe(200, radius, degrees, length, noise=0.002)
    expected = least_squares(
        lambda p: compute_axis_distances(upright, (*p[:2], 0), (*p[2:4], 1)) - p[4],
        [0, 0, 0, 0, radius],
        xtol=1e-12,
    )
    points = LEAN.apply(upright) + MAP_ORIGIN
    cylinder = rv.Cylinder.fit(points)
    assert cylinder.radius == pytest.approx(expected.x[4], rel=1e-4)
    assert measure_angle(cylinder.direction, LEAN.apply([*expected.x[2:4], 1])) < 0.01
    assert cylinder.residuals(points) == pytest.approx(expected.fun, abs=2e-5)
    assert cylinder.residuals(cylinder.nearest_points(points)) == pytest.approx(0, abs=1e-8)


def test_two_points_and_their_normals_determine_a_cylinder_whatever_the_signs():
    points, normals = map(LEAN.apply, generate_pipe(40, noise=0))
    signs = np.random.default_rng(0).choice([-1, 1], (40, 1))
    for pair in np.arange(40).reshape(-1, 2):
        if measure_angle(*normals[pair]) > 5:
            cylinder = rv.Cylinder.fit_with_normals(points[pair], (signs * normals)[pair])
            assert cylinder.residuals(points) == pytest.approx(0, abs=1e-9)
    with pytest.raises(rv.DegenerateError, match="parallel_normals"):
        rv.Cylinder.fit_with_normals(points[:2], normals[[0, 0]])


def test_line_fit_equals_the_svd():
    points = LEAN.apply(generate_pipe(50, radius=0, noise=0.05)[0]) + MAP_ORIGIN
    center = points.mean(axis=0)
    direction = np.linalg.svd(points - center)[2][0]
    line = rv.Line3D.fit(points)
    assert measure_angle(line.direction, direction) < 1e-6
    expected = compute_axis_distances(points, center, direction)
    assert line.residuals(points) == pytest.approx(expected, abs=1e-7)


def test_one_sided_leaning_pipe_at_map_coordinates_is_found_with_no_threshold():
    points = add_clutter(LEAN.apply(generate_pipe(degrees=150)[0])) + MAP_ORIGIN
    run = rv.fit(points, model="cylinder")
    model = json.loads("".join(iter_json_chunks(run)))["model"]
    assert (run.outcome, model["kind"]) == ("found", "cylinder")
    assert model["radius"] == pytest.approx(0.3, abs=0.003)
    assert np.linalg.norm(model["direction"]) == pytest.approx(1)
    assert measure_angle(model["direction"], AXIS) < 0.2
    assert compute_axis_distances(np.array([model["point"]]), MAP_ORIGIN, AXIS) < 0.004
    assert run.residual_threshold == pytest.approx(2.5 * 0.004, rel=0.25)
    assert run.inlier_mask[:400].mean() > 0.96
    assert run.inlier_mask[400:].mean() < 0.06


@pytest.mark.parametrize(("model", "radius"), [("cylinder", 0.3), ("line3d", 0)])
@pytest.mark.parametrize(
    "options",
    [
        {"score": "msac", "refit": "best", "residual_threshold": 0.012},
        {"refit": "each", "min_samples": 4, "residual_threshold": 0.012},
        {"score": "lmeds"},
    ],
)
def test_variants_find_the_axis(model, radius, options):
    points = add_clutter(LEAN.apply(generate_pipe(250, radius)[0]), 50)
    run = rv.fit(points, model=model, **options)
    assert measure_angle(run.model.direction, AXIS) < 0.5
    assert run.inlier_mask[:250].mean() > 0.9


@pytest.mark.parametrize(("model", "radii"), [("cylinder", (0.3, 0.15)), ("line3d", (0, 0))])
def test_instances_find_two_axes(model, radii):
    first, second = generate_pipe(300, radii[0])[0], generate_pipe(200, radii[1], seed=1)[0]
    points = np.vstack([first, LEAN.apply(second) + np.array([1.5, 0, 0])])
    run = rv.fit(points, model=model, instances=2, residual_threshold=0.014)
    directions = [each.model.direction for each in run.instances]
    assert len(directions) == 2
    assert measure_angle(directions[0], (0, 0, 1)) < 0.5
    assert measure_angle(directions[1], AXIS) < 0.5


def test_normals_of_the_file_are_used_where_it_has_them(tmp_path):
    points, normals = generate_pipe(30, noise=0)  # too sparse for accurate estimates
    normals[2] = 0
    header = "x,y,z,nx,ny,nz"
    np.savetxt(
        tmp_path / "a.csv", np.hstack([points, normals]), "%.12f", ",", header=header, comments=""
    )
    options = {"model": "cylinder", "residual_threshold": 1e-6, "no_early_stop": True}
    run = rv.fit(tmp_path / "a.csv", subsets=[[0, 1], [0, 2]], **options)
    assert [trial.n_inliers for trial in run.trials] == [30, 2]
    assert rv.fit(points, subsets=[[0, 1]], **options).trials[0].n_inliers == 2


def test_cylinder_is_the_mug_and_not_the_table_that_a_large_one_grazes():
    mug = generate_pipe(200, 0.1, length=0.3, noise=0.002)[0] + (0, 0, 0.16)
    points = np.vstack([mug, generate_plane(800, noise=0.002)])
    run = rv.fit(points, model="cylinder", residual_threshold=0.006)
    assert run.model.radius == pytest.approx(0.1, abs=0.002)
    assert {trial.skip_reason for trial in run.trials} == {None, "flat", "parallel_normals"}


def test_line_in_a_plane_is_not_convincing():
    run = rv.fit(generate_plane(1500), model="line3d", residual_threshold=0.03, max_trials=50)
    assert (run.outcome, run.assessment) == ("unconvincing", "tangent")


@pytest.mark.parametrize(
    ("points", "expected"),
    [
        (generate_pipe(300, degrees=180)[0], "cylinder"),
        (generate_pipe(150, radius=0)[0], "line3d"),
        (
            np.vstack(
                [
                    generate_plane(110, np.roll((1, 1, 0), i), -np.roll((0, 0, 1), i))
                    for i in range(3)
                ]
            ),
            None,
        ),
    ],
    ids=["pipe", "line", "corner"],
)
def test_plane_result_names_a_shape_that_fits_far_better(points, expected):
    run = rv.fit(add_clutter(LEAN.apply(points), 40), max_trials=20)
    assert run.diagnostics.better_model == expected


@pytest.mark.parametrize(("factor", "expected"), [(0.2, "too_tight"), (1, None), (5, "too_loose")])
def test_instances_report_a_faulty_threshold(factor, expected):
    threshold = factor * rv.fit("crossing", max_trials=1).residual_threshold
    run = rv.fit("crossing", instances=2, residual_threshold=threshold, max_trials=300)
    assert len(run.instances) == 2
    assert run.diagnostics.threshold_fault == expected


def test_normal_selects_the_floor_and_skips_every_tilted_sample():
    wall = generate_plane(400, (0, 1, 1), (1, 0, 1), seed=1)
    points = np.vstack([generate_plane(200), wall])
    assert measure_angle(rv.fit(points, residual_threshold=0.01).model.normal, (1, 0, 0)) < 0.2
    run = rv.fit(points, normal=(0, 0, -2))
    assert measure_angle(run.model.normal, (0, 0, 1)) < 0.2
    assert run.inlier_mask[:200].mean() > 0.95
    assert run.diagnostics.threshold_fault is None
    for trial in run.trials:
        tilt = measure_angle(np.cross(*np.diff(trial.sample, axis=0)), (0, 0, 1))
        assert trial.skip_reason == ("tilted" if tilt > 10 else None)


def test_refit_takes_the_best_normal_within_the_constraint():
    ramp = Rotation.from_euler("xy", [5, 5], degrees=True)
    points = ramp.apply(generate_plane(300, (1, 0.3, 0), noise=0.02))
    run = rv.fit(points, normal="0,0,1", max_angle=4, residual_threshold=0.5)
    assert run.n_inliers == 300

    def compute_variance(azimuth):
        rotation = Rotation.from_euler("yz", [4, azimuth], degrees=True)
        return np.var(points @ rotation.apply([0, 0, 1]))

    expected = minimize_scalar(compute_variance, bounds=(-90, 45)).fun
    assert 3.99 < measure_angle(run.model.normal, (0, 0, 1)) <= 4
    assert np.mean(run.model.residuals(points) ** 2) == pytest.approx(expected, rel=0.01)


@pytest.mark.parametrize(("model", "radius"), [("cylinder", 0.2), ("line3d", 0)])
def test_normal_selects_the_smaller_axis_along_it(model, radius):
    leaning = LEAN.apply(generate_pipe(350, radius, seed=1)[0]) + np.array([1.5, 0, 0])
    points = np.vstack([generate_pipe(200, radius)[0], leaning])
    run = rv.fit(points, model=model, normal=(0, 0, 1), residual_threshold=0.014)
    assert measure_angle(run.model.direction, (0, 0, 1)) < 0.5
    assert run.inlier_mask[:200].mean() > 0.95


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"normal": (0, 0, 0)}, "three numbers that are not all 0"),
        ({"normal": "0,1"}, "three numbers"),
        ({"normal": (0, np.nan, 1)}, "three numbers"),
        ({"normal": (0, 0, 1), "max_angle": 0}, "above 0 and at most 90"),
        ({"max_angle": 5}, "is measured from `normal`"),
        ({"normal": (0, 0, 1), "model": "sphere"}, "model here is sphere. Use .*plane"),
    ],
)
def test_invalid_constraint_is_refused(options, message):
    with pytest.raises(rv.InputError, match=message):
        rv.fit(generate_plane(20), **options)


def generate_room():
    return np.vstack([generate_plane(150), generate_plane(250, (0, 1, 1), (1, 0, 1), seed=1)])


def get_summary(cli, points, *options):
    np.savetxt("cloud.csv", points, delimiter=",", header="x,y,z", comments="")
    return cli("fit", "cloud.csv", "--max-trials", 40, *options).stdout


@pytest.mark.parametrize(("degrees", "expected"), [(10, "planar"), (60, "convincing")])
def test_cylinder_is_not_convincing_if_a_plane_holds_its_inliers(degrees, expected):
    points = generate_pipe(200, radius=2, degrees=degrees, length=0.5)[0]
    options = {"min_samples": 20, "residual_threshold": 0.015, "max_trials": 3}
    problem = rv.fit(points, model="cylinder", **options).problem
    consensus = problem.score_model(rv.Cylinder((0, 0, 0), (0, 0, 1), 2))
    assert problem.assess(consensus, problem.model_spec) == expected


@pytest.mark.parametrize(
    ("points", "model", "result", "better_model"),
    [
        (generate_plane(200), "sphere", "sphere: its points lie in a plane.", "plane"),
        (generate_room(), "cylinder", "cylinder. A plane fits far better.", "plane"),
        (generate_pipe(300)[0], "line3d", "line. A cylinder fits far better.", "cylinder"),
    ],
    ids=["plane", "room", "pipe"],
)
def test_wrong_shape_is_answered_with_the_right_one(cli, points, model, result, better_model):
    summary = get_summary(cli, points, "--model", model)
    assert f"No convincing {result}" in summary
    assert f"use --model {better_model}." in summary


def test_sphere_that_grazes_the_faces_of_a_box_is_not_convincing():
    faces = [
        generate_plane(100, np.roll((1, 1, 0), i), np.roll((0, 0, side), i), seed=i)
        for i in range(3)
        for side in (-1, 1)
    ]
    run = rv.fit(np.vstack(faces), model="sphere", residual_threshold=0.03, max_trials=50)
    assert run.outcome == "unconvincing"


def test_line_through_a_rounded_object_is_not_convincing():
    points = np.random.default_rng(0).normal(0, (1, 0.5, 0.5), (300, 3))
    run = rv.fit(points, model="line3d", residual_threshold=0.7, max_trials=20)
    assert run.outcome == "unconvincing"


def test_result_names_the_constraint_that_excludes_every_plane(cli):
    summary = get_summary(cli, generate_room(), "--normal", "1,1,1")
    assert "No convincing plane within 10°" in summary
    angle = float(re.search(r"([\d.]+)° from --normal", summary)[1])
    assert angle == pytest.approx(measure_angle((1, 1, 1), (1, 0, 0)), abs=0.2)


@pytest.mark.parametrize("seed", range(3))
def test_refit_each_converges_on_a_cylinder(seed):
    points = add_clutter(generate_pipe(400, radius=0.2, length=3)[0], 80)
    run = rv.fit(points, model="cylinder", refit="each", residual_threshold=0.01, seed=seed)
    assert run.inlier_mask[:400].mean() > 0.96


def test_json_listing_and_post_state_the_constraint_and_the_normals(tmp_path):
    options = {"normal": (0, 0, 2), "max_angle": 15, "residual_threshold": 0.012}
    run = rv.fit(generate_pipe(150)[0], model="cylinder", **options)
    record = json.loads("".join(iter_json_chunks(run)))
    assert (record["normal"], record["max_angle"]) == ([0, 0, 1], 15)
    options = RenderOptions(size="400x300", no_motion=True)
    article = write_post(tmp_path, run, options, encoders={}).read_text("utf-8")
    assert "Two points and their normals determine a cylinder" in article
    assert "within 15° of the direction" in article
    assert "fit_cylinder(points[i], normals[i])" in article
    assert "if angle(model, normal) > 15: continue" in article


def test_depth_image_reports_pixels_and_not_lines(cli):
    depths = np.full((30, 40), 2.0)
    depths[:, :2] = 0
    np.save("depth.npy", depths)
    stderr = cli("fit", "depth.npy", "--intrinsics", "40,40,20,15", "-t", 0.01).stderr
    assert "Skipped 60 pixels with no return." in stderr
    assert "line" not in stderr
