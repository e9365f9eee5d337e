"""Headerless lidar scans, depth images, and the normals of a cloud."""

import numpy as np
import pytest
from PIL import Image
from scipy.io import savemat

import ransac_viz as rv

RNG = np.random.default_rng(0)
ANGLES, RANGES = np.linspace(0, 2 * np.pi, 600), RNG.uniform(3, 40, 600)
# Alternate beams point down and up, as in a VLP-16.
HEIGHTS = np.where(np.arange(600) % 2, RNG.uniform(0, 2, 600), RNG.normal(-1.7, 0.02, 600))
XYZ = np.c_[RANGES * np.cos(ANGLES), RANGES * np.sin(ANGLES), HEIGHTS].astype(np.float32)
INTENSITIES, RINGS, ONES = RNG.random(600), np.arange(600) % 32, np.ones(600)
NORMALS = np.c_[np.cos(ANGLES), np.sin(ANGLES), 0 * ONES] * 0.8 + [0, 0, 0.6]
COLORS = RNG.integers(0, 256, (600, 3))

FX, FY, CX, CY = INTRINSICS = (50, 60, 19.5, 14.5)
CAMERA_MATRIX = np.array([[FX, 0, CX], [0, FY, CY], [0, 0, 1]])
DEPTHS = RNG.integers(500, 40_000, (30, 40)).astype(np.uint16)
DEPTHS[0, :3] = 0, 0, 65_535


def load_dataset(source, **options):
    return rv.fit(source, residual_threshold=1, max_trials=3, **options).data


@pytest.mark.parametrize("is_shuffled", [False, True])
@pytest.mark.parametrize(
    "attributes", [[INTENSITIES], [0 * ONES], [255 * INTENSITIES], [255 * INTENSITIES, RINGS]]
)
def test_kitti_and_nuscenes_scans_need_no_options(tmp_path, attributes, is_shuffled):
    order = np.random.default_rng(1).permutation(600) if is_shuffled else np.arange(600)
    np.column_stack([XYZ, *attributes])[order].astype("<f4").tofile(tmp_path / "scan.bin")
    assert np.array_equal(load_dataset(tmp_path / "scan.bin").points, XYZ[order])


OTHER_LAYOUTS = {
    "xyz": XYZ,
    "xyz in the unit cube": (XYZ - XYZ.min(axis=0)) / np.ptp(XYZ, axis=0),
    "xyzrgb": np.c_[XYZ, COLORS].astype("<f4"),
    "xyz and normal": np.c_[XYZ, NORMALS].astype("<f4"),
    "padded": np.c_[XYZ, ONES, INTENSITIES, np.zeros((600, 3))].astype("<f4"),
    "padded with normal": np.c_[XYZ, ONES, abs(NORMALS), 0 * ONES, ONES, 0 * XYZ].astype("<f4"),
    "float16": np.c_[XYZ, INTENSITIES].astype("<f2"),
    "intensity first": np.c_[INTENSITIES, XYZ].astype("<f4"),
    "float64": np.c_[XYZ, INTENSITIES].astype("<f8"),
    "float64 xy": XYZ[:, :2].astype("<f8"),
    "big-endian": np.c_[XYZ, INTENSITIES].astype(">f4"),
    "millimeters": (1000 * np.c_[XYZ + 50, INTENSITIES]).astype("<i4"),
    "count first": np.r_[600, np.c_[XYZ, INTENSITIES].ravel()].astype("<f4"),
    "truncated": np.c_[XYZ, INTENSITIES].astype("<f4").view(np.uint8).ravel()[:-3],
    "random": RNG.integers(0, 256, 9600, np.uint8),
    "short": np.zeros(3, np.uint8),
}


@pytest.mark.parametrize("layout", OTHER_LAYOUTS)
def test_other_binary_layouts_are_rejected(tmp_path, layout):
    OTHER_LAYOUTS[layout].tofile(tmp_path / "scan.bin")
    with pytest.raises(rv.InputError, match="must hold KITTI's x, y, z and intensity"):
        rv.fit(tmp_path / "scan.bin")


def test_text_named_bin_is_a_table(tmp_path):
    np.savetxt(tmp_path / "a.bin", XYZ[:, :2])
    assert np.array_equal(load_dataset(tmp_path / "a.bin").points, XYZ[:, :2])


DEPTH_WRITERS = {
    **dict.fromkeys(("png", "tif", "pgm"), lambda path: Image.fromarray(DEPTHS).save(path)),
    "npy": lambda path: np.save(path, DEPTHS[..., None]),
    "npz": lambda path: np.savez(path, depth=DEPTHS, K=CAMERA_MATRIX),
    "mat": lambda path: savemat(path, {"depth": DEPTHS, "mask": DEPTHS > 0}),
}


@pytest.mark.parametrize("suffix", DEPTH_WRITERS)
def test_depth_pixels_project_back_to_their_positions(tmp_path, suffix):
    DEPTH_WRITERS[suffix](path := tmp_path / f"depth.{suffix}")
    data = load_dataset(path, intrinsics=INTRINSICS)
    u, v, w = CAMERA_MATRIX @ data.points.T
    rows, columns = np.divmod(np.arange(3, DEPTHS.size), 40)
    assert np.c_[u / w, v / w, w] == pytest.approx(np.c_[columns, rows, DEPTHS.ravel()[3:]])
    assert [(row.line, row.reason) for row in data.skipped] == [(i, "no depth") for i in range(3)]
    assert data.options["intrinsics"] == "50,60,19.5,14.5"
    with pytest.raises(rv.InputError, match="intrinsics"):
        rv.fit(path)


@pytest.mark.parametrize("intrinsics", ["50, 60, 19.5, 14.5", CAMERA_MATRIX, list(INTRINSICS)])
def test_float_depths_in_python_keep_their_unit(intrinsics):
    meters = DEPTHS / 1000
    meters[0, :3] = np.nan, np.inf, -1
    expected = load_dataset(DEPTHS, intrinsics=INTRINSICS).points / 1000
    assert load_dataset(meters, intrinsics=intrinsics).points == pytest.approx(expected)


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        (DEPTHS, {}, "give the camera's focal lengths"),
        (DEPTHS.T, {}, "give the camera's focal lengths"),
        (DEPTHS, {"intrinsics": "50,60,20"}, "must be four numbers"),
        (DEPTHS, {"intrinsics": (0, 60, 20, 15)}, "must be four numbers"),
        (DEPTHS, {"intrinsics": CAMERA_MATRIX.T}, "must be four numbers"),
        (DEPTHS, {"intrinsics": INTRINSICS, "polar": True}, "does not apply to a depth image"),
        (0 * DEPTHS, {"intrinsics": INTRINSICS}, "no depth above 0"),
        (XYZ, {"intrinsics": INTRINSICS}, "needs a depth image"),
        ([[1, 2], [3]], {"intrinsics": INTRINSICS}, "needs a depth image"),
        ("floor", {"intrinsics": INTRINSICS}, "does not apply to the built-in data"),
    ],
)
def test_invalid_depth_input_names_its_cause(source, options, message):
    with pytest.raises(rv.InputError, match=message):
        rv.fit(source, **options)


def test_preview_and_truncated_images_are_rejected(tmp_path):
    Image.fromarray(DEPTHS.astype(np.uint8)).save(path := tmp_path / "depth.png")
    with pytest.raises(rv.InputError, match="8-bit pixels"):
        rv.fit(path, intrinsics=INTRINSICS)
    DEPTH_WRITERS["png"](path)
    path.write_bytes(path.read_bytes()[:500])
    with pytest.raises(rv.InputError, match="truncated or corrupt"):
        rv.fit(path, intrinsics=INTRINSICS)


def test_intrinsics_of_another_resolution_get_a_note():
    assert "principal point" in load_dataset(DEPTHS, intrinsics=(100, 120, 39, 29)).notes[-1]
    assert "principal point" not in load_dataset(DEPTHS, intrinsics=INTRINSICS).notes[-1]


PLY_HEADER = "ply\nformat ascii 1.0\nelement vertex 600\n{}end_header".format(
    "".join(f"property float {name}\n" for name in ("x", "y", "z", "nx", "ny", "nz"))
)
PCD_HEADER = (
    "FIELDS x y z normal_x normal_y normal_z\nSIZE 4 4 4 4 4 4\nTYPE F F F F F F\n"
    "WIDTH 600\nHEIGHT 1\nPOINTS 600\nDATA ascii"
)
NORMAL_WRITERS = {
    "a.ply": lambda path, rows: np.savetxt(path, rows, header=PLY_HEADER, comments=""),
    "a.pcd": lambda path, rows: np.savetxt(path, rows, header=PCD_HEADER, comments=""),
    "a.csv": lambda path, rows: np.savetxt(path, rows, header="//X Y Z Nx Ny Nz", comments=""),
    "a.xyzn": np.savetxt,
    "a.xyz": lambda path, rows: np.savetxt(path, np.c_[rows[:, :3], COLORS, rows[:, 3:]]),
    "a.npy": np.save,
    "a.npz": lambda path, rows: np.savez(path, points=rows[:, :3], normals=2 * rows[:, 3:]),
    "a.mat": lambda path, rows: savemat(path, {"Location": rows[:, :3], "Normal": rows[:, 3:].T}),
}


@pytest.mark.parametrize("name", NORMAL_WRITERS)
def test_normals_stay_with_their_points(tmp_path, name):
    rows = np.c_[XYZ, NORMALS]
    rows[0, 0], rows[1, 3:] = np.nan, 0
    NORMAL_WRITERS[name](tmp_path / name, rows)
    space = load_dataset(tmp_path / name).space
    assert np.isnan(space.normals[0]).all()
    assert space.normals[1:] == pytest.approx(NORMALS[2:])
    assert np.array_equal(space.colors, COLORS[1:] if name == "a.xyz" else None)


@pytest.mark.parametrize("attributes", [COLORS, COLORS / 255, 0 * NORMALS, [[0, 0, 1]] * 600])
def test_colors_and_placeholders_are_not_normals(attributes):
    assert load_dataset(np.c_[XYZ, attributes]).space.normals is None
