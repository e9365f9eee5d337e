"""Point cloud files, arrays and laser scans. Most files are written without their library."""

import csv
import struct
import subprocess
import sys
import warnings
import zlib
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

import ransac_viz as rv

RNG = np.random.default_rng(0)
XY = RNG.uniform(-5, 5, (100, 2))
Z = (
    XY @ (0.5, -0.3)
    + 2
    + np.where(np.arange(100) < 80, RNG.normal(0, 0.01, 100), 3 + XY[:, 0] ** 2)
)
POINTS = np.column_stack([XY, Z])
COLORS = RNG.integers(0, 256, (100, 3)).astype(np.uint8)
NORMAL = np.array([-0.5, 0.3, 1]) / np.linalg.norm([-0.5, 0.3, 1])


def write_ply(path, encoding="binary_little_endian", count=100):
    fields = [f"float {axis}" for axis in "xyz"] + [f"uchar {c}" for c in ("red", "green", "blue")]
    lines = ["ply", f"format {encoding} 1.0", f"element vertex {count}"]
    header = "\n".join([*lines, *(f"property {field}" for field in fields), "end_header\n"])
    rows = [(*point, *color) for point, color in zip(POINTS, COLORS, strict=True)]
    if encoding == "ascii":
        body = "".join(" ".join(map(str, row)) + "\n" for row in rows).encode()
    else:
        body = b"".join(struct.pack("<fffBBB", *row) for row in rows)
    path.write_bytes(header.encode() + body)


def write_pcd(path, count=100):
    header = f"FIELDS x y z rgb\nSIZE 4 4 4 4\nTYPE F F F F\nPOINTS {count}\nDATA binary\n"
    rows = zip(POINTS, COLORS[:, ::-1], strict=True)
    path.write_bytes(header.encode() + b"".join(struct.pack("<3f3Bx", *p, *c) for p, c in rows))


def write_las(path, origin=(0, 0, 0)):
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        import laspy  # its ctypes structures are deprecated from Python 3.14

    header = laspy.LasHeader(point_format=2)
    header.offsets, header.scales = origin, [0.001] * 3
    data = laspy.LasData(header)
    data.x, data.y, data.z = (POINTS + origin).T
    data.red, data.green, data.blue = COLORS.T.astype(np.uint16) * 257
    data.write(path)


def write_text(path, header=""):
    np.savetxt(path, np.column_stack([POINTS, COLORS]), "%.6g", header=header, comments="")


COLORED_WRITERS = {
    "binary.ply": write_ply,
    "ascii.ply": lambda path: write_ply(path, "ascii"),
    "no-suffix": write_ply,
    "binary.pcd": write_pcd,
    "no-suffix-pcd": write_pcd,
    "a.laz": write_las,
    "a.las": write_las,
    "a.xyz": write_text,
    "named.txt": lambda path: write_text(path, "X Y Z R G B"),
    "xyzrgb.npy": lambda path: np.save(path, np.column_stack([POINTS, COLORS / 255])),
    "a.npz": lambda path: np.savez(path, scan=POINTS, colors=COLORS, pose=np.eye(4)),
}
UNCOLORED_WRITERS = {
    "image.npy": lambda path: np.save(path, POINTS.reshape(10, 10, 3)),
    "intensity.npy": lambda path: np.save(path, np.column_stack([POINTS, Z])),
    "records.npy": lambda path: np.save(path, np.rec.fromarrays(POINTS.T, names="x,y,z")),
    "transposed.mat": lambda path: savemat(path, {"P": POINTS.T, "note": "text"}),
    "vectors.mat": lambda path: savemat(path, dict(zip("zyx", POINTS.T[::-1], strict=True))),
    "normals.xyz": lambda path: np.savetxt(path, np.column_stack([POINTS, [abs(NORMAL)] * 100])),
}


def assert_plane_is_recovered(run):
    assert run.n_inliers == 80
    assert run.model.normal == pytest.approx(NORMAL, abs=0.002)


@pytest.mark.parametrize("name", [*COLORED_WRITERS, *UNCOLORED_WRITERS])
def test_cloud_files_default_to_a_plane(name, tmp_path):
    (COLORED_WRITERS | UNCOLORED_WRITERS)[name](tmp_path / name)
    run = rv.fit(tmp_path / name, residual_threshold=0.05)
    assert_plane_is_recovered(run)
    assert run.data.points == pytest.approx(POINTS, abs=0.001)
    assert np.array_equal(run.data.space.colors, COLORS if name in COLORED_WRITERS else None)


def test_large_coordinates_keep_their_precision(tmp_path):
    write_las(tmp_path / "map.las", origin=(500_000, 5_400_000, 300))
    assert_plane_is_recovered(rv.fit(tmp_path / "map.las", residual_threshold=0.05))


@pytest.mark.parametrize(
    "name",
    [
        "binary.ply",
        "ascii.ply",
        "binary.pcd",
        "a.laz",
        "a.las",
        "xyzrgb.npy",
        "a.npz",
        "transposed.mat",
    ],
)
@pytest.mark.parametrize("byte_count", [0, 20, 700])
def test_truncated_file_error_names_the_format(name, byte_count, tmp_path):
    path = tmp_path / name
    (COLORED_WRITERS | UNCOLORED_WRITERS)[name](path)
    path.write_bytes(path.read_bytes()[:byte_count])
    with pytest.raises(rv.InputError, match=path.suffix[1:].upper().replace("LAZ", "LAS")):
        rv.fit(path)


def test_header_over_the_limits_is_rejected_before_reading(tmp_path):
    write_ply(tmp_path / "a.ply", count=10**10)
    write_pcd(tmp_path / "a.pcd", count=10**10)
    write_las(tmp_path / "a.las")
    with (tmp_path / "a.las").open("r+b") as file:
        file.seek(107)  # the point count
        file.write(struct.pack("<I", 4 * 10**9))
    with (tmp_path / "a.npy").open("wb") as file:
        header = {"descr": "<f8", "fortran_order": False, "shape": (10**10, 3)}
        np.lib.format.write_array_header_1_0(file, header)
    tag = zlib.compress(struct.pack("<II", 14, 2 * 10**9))
    mat_header = b"MATLAB 5.0 MAT-file".ljust(124) + b"\x00\x01IM"
    (tmp_path / "a.mat").write_bytes(mat_header + struct.pack("<II", 15, len(tag)) + tag)
    declared_sizes = {
        "ply": "10,000,000,000 points",
        "pcd": "10,000,000,000 points",
        "las": "4,000,000,000 points",
        "npy": "240,000 MB",
        "mat": "2,000 MB",
    }
    for suffix, size in declared_sizes.items():
        with pytest.raises(rv.InputError, match=f"{size}.* 5,000,000 points and 500 MB"):
            rv.fit(tmp_path / f"a.{suffix}")


@pytest.mark.parametrize(
    ("name", "function"),
    [
        ("binary.ply", "ply.build_cloud"),
        ("binary.pcd", "pcd.view_column"),
        ("a.las", "las.check_point_count"),
        ("a.npz", "npy.check_not_truncated"),
        ("transposed.mat", "mat._add_value"),
    ],
)
def test_a_bug_in_a_reader_is_not_reported_as_bad_input(name, function, tmp_path, monkeypatch):
    (COLORED_WRITERS | UNCOLORED_WRITERS)[name](tmp_path / name)
    monkeypatch.setattr(f"ransac_viz.io.clouds.{function}", Mock(side_effect=ValueError("bug")))
    with pytest.raises(ValueError, match=r"^bug$") as raised:
        rv.fit(tmp_path / name)
    assert not isinstance(raised.value, rv.InputError)


def test_importing_laspy_emits_no_warning(tmp_path):
    write_las(tmp_path / "a.laz")
    code = "import ransac_viz as rv; rv.fit('a.laz', residual_threshold=0.05)"
    result = subprocess.run(
        [sys.executable, "-W", "error", "-c", code], cwd=tmp_path, capture_output=True, text=True
    )
    assert (result.returncode, result.stderr) == (0, "")


def test_non_returns_are_skipped_and_keep_their_rows_in_the_labels(cli, tmp_path):
    points = np.concatenate([np.full((3, 3), np.nan), np.zeros((200, 3)), POINTS])
    run = rv.fit(points, residual_threshold=0.05)
    assert_plane_is_recovered(run)
    assert len(run.data.skipped) == 203
    np.save(tmp_path / "a.npy", points)
    cli("fit", "a.npy", "-t", 0.05, "--labels", "labels.csv")
    _, *rows = csv.reader((tmp_path / "labels.csv").read_text("utf-8-sig").splitlines())
    assert [row[3] for row in rows] == [""] * 203 + ["TRUE"] * 80 + ["FALSE"] * 20


def test_two_column_matrices_fit_a_line(tmp_path):
    line = np.column_stack([XY[:, 0], 2 * XY[:, 0] + 1])
    np.save(tmp_path / "line.npy", line)
    for source in (line, line.T, line.tolist(), tmp_path / "line.npy"):
        assert rv.fit(source).model.slope == pytest.approx(2)


@pytest.mark.parametrize(
    ("options", "model", "columns"),
    [
        ({}, rv.Plane, "xyz"),
        ({"x": "x", "y": "y"}, rv.Line, "xy"),
        ({"y": "z"}, rv.Line, "xz"),
        ({"model": "circle"}, rv.Circle, "xy"),
        ({"model": "linear"}, rv.Linear, "xyz"),
        ({"x": ["x", "y"], "y": "z"}, rv.Linear, "xyz"),
        ({"x": ["x", "y"], "y": "z", "model": "plane"}, rv.Plane, "xyz"),
        ({"z": "t"}, rv.Plane, "xyt"),
        ({"model": "sphere"}, rv.Sphere, "xyz"),
    ],
)
def test_the_options_and_the_model_choose_the_columns(options, model, columns):
    dataframe = pd.DataFrame({"t": Z**2, "z": Z, "x": XY[:, 0], "y": XY[:, 1]})
    run = rv.fit(dataframe, residual_threshold=0.5, max_trials=5, **options)
    assert (type(run.model), run.data.columns) == (model, tuple(columns))


@pytest.mark.parametrize(
    ("model", "expected_columns"), [(None, ("x", "y", "z")), ("linear", ("x1", "x2", "x3", "y"))]
)
def test_the_model_determines_the_columns_of_a_matrix(model, expected_columns):
    matrix = np.column_stack([POINTS, COLORS[:, 0]])
    run = rv.fit(matrix, model=model, residual_threshold=0.5, max_trials=5)
    assert run.data.columns == expected_columns


def test_linear_model_selects_all_columns_except_row_ids():
    dataframe = pd.DataFrame({"id": range(100), "area": XY[:, 0], "age": XY[:, 1], "rent": Z})
    run = rv.fit(dataframe, model="linear", residual_threshold=0.05)
    assert run.model.coefficients == pytest.approx((0.5, -0.3), abs=0.002)
    assert run.data.columns == ("area", "age", "rent")


@pytest.mark.parametrize(
    ("header", "unit", "options"),
    [
        ("angle,range", 1, {}),
        ("Angle (deg),Distance (m)", 180 / np.pi, {}),
        ("a,b", 180 / np.pi, {"polar": True}),
    ],
)
def test_scan_is_converted_to_cartesian_coordinates(header, unit, options, tmp_path):
    angles = np.linspace(-1, 1, 50)
    ranges = np.where(np.arange(50) % 10, 4 / np.cos(angles), 0)  # a wall at x = 4
    rows = np.column_stack([angles * unit, ranges])
    np.savetxt(tmp_path / "scan.csv", rows, delimiter=",", header=header, comments="")
    run = rv.fit(tmp_path / "scan.csv", **options)
    assert isinstance(run.model, rv.Line2D)
    assert run.data.points[:, 0] == pytest.approx(4)
    assert [row.reason for row in run.data.skipped] == ["no return"] * 5
    assert rv.fit(tmp_path / "scan.csv", x=1, y=2).data.points == pytest.approx(rows)
