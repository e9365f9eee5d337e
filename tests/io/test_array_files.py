"""Selection of the arrays of an NPY, NPZ or MAT file that hold the points."""

import os

import numpy as np
import pytest
from scipy.io import savemat

import ransac_viz as rv

RNG = np.random.default_rng(0)
CLOUD = RNG.uniform(1, 9, (30, 3))
X, Y, Z = CLOUD.T
XY = CLOUD[:, :2]
COLORS = RNG.integers(0, 256, (30, 3), dtype=np.uint8)
LONG_MATRIX = RNG.uniform(1, 9, (200, 2))
GRID_X, GRID_Y = np.meshgrid(X[:6], Y[:5])
GRID = np.column_stack([GRID_X.ravel(), GRID_Y.ravel(), Z])
CURVES = {"x": X, "y": Y, "xx": LONG_MATRIX[:, 0], "yy": LONG_MATRIX[:, 1]}


def load_dataset(source, **options):
    return rv.fit(source, residual_threshold=1, max_trials=3, **options).data


@pytest.fixture(params=["npz", "mat"])
def write_arrays(request, tmp_path):
    def write_file(arrays):
        path = tmp_path / f"a.{request.param}"
        if request.param == "npz":
            np.savez(path, **arrays)
        else:
            savemat(path, arrays, do_compression=True)
        return path

    return write_file


@pytest.mark.parametrize(
    ("arrays", "options", "expected"),
    [
        # By name.
        ({"A": LONG_MATRIX, "y": Y, "x": X}, {}, XY),
        (CURVES, {}, XY),
        ({"x": X[:20], "y": Y[:20], "z": Z}, {}, XY[:20]),
        ({"X": XY, "y": Z}, {"model": "linear"}, CLOUD),
        ({"X": XY.T, "y": Z}, {}, CLOUD),
        ({"X": GRID_X, "Y": GRID_Y, "Z": Z.reshape(5, 6)}, {}, GRID),
        ({"x": X[:6], "y": Y[:5], "Z": Z.reshape(5, 6)}, {}, GRID),
        ({"other": LONG_MATRIX, "points": CLOUD}, {}, CLOUD),
        # By option.
        (CURVES, {"x": "xx", "y": "yy"}, LONG_MATRIX),
        (CURVES, {"y": "yy", "x": "XX"}, LONG_MATRIX),
        (CURVES, {"x": "xx"}, LONG_MATRIX),
        ({"x": Y, "X": X, "y": Y}, {"x": "X", "y": "y"}, XY),
        ({"X": XY, "y": X, "price": Z}, {"y": "price"}, CLOUD),
        ({"c": Z, "b": Y, "a": X, "points": LONG_MATRIX}, {"x": "a", "y": "b", "z": "c"}, CLOUD),
        ({"a": X, "b": Y, "c": Z}, {"x": ["a", "b"], "y": "c"}, CLOUD),
        ({"a": X, "b": Y, "c": Z}, {"x": "a", "y": "b", "model": "plane"}, CLOUD),
        ({"A": XY, "b": Z}, {"x": "A", "y": "b"}, CLOUD),
        ({"x": X, "y": Y, "A": LONG_MATRIX}, {"sheet": "A"}, LONG_MATRIX),
        ({"P": CLOUD}, {"x": 3, "y": 1}, CLOUD[:, [2, 0]]),
        # By shape.
        ({"t": X, "v": Y, "K": np.eye(3), "limits": [0, 1], "n": 30}, {}, XY),
        ({"scan": CLOUD.T, "normals": CLOUD, "intensity": X, "pose": np.eye(4)}, {}, CLOUD),
        ({"scan": CLOUD, "title": "text", "meta": {"a": 1}, "z": 1j * Z}, {}, CLOUD),
        ({"scan": CLOUD, "colors": np.full((30, 3), "r")}, {}, CLOUD),
        ({"scan": CLOUD[:3]}, {}, CLOUD[:3]),
    ],
)
def test_arrays_are_selected_by_name_option_or_shape(write_arrays, arrays, options, expected):
    assert load_dataset(write_arrays(arrays), **options).points.tolist() == expected.tolist()


@pytest.mark.parametrize(
    ("arrays", "options", "message"),
    [
        (
            {"a": CLOUD, "b": LONG_MATRIX},
            {},
            r'a \(30, 3\), b \(200, 2\).*`sheet="a"`; or `sheet="b"`',
        ),
        ({"t": X, "v": Y, "A": LONG_MATRIX}, {}, '`sheet="A"`; or `x="t"` `y="v"`'),
        (
            {"t": X, "v": Y, "tt": LONG_MATRIX[:, 0], "vv": LONG_MATRIX[:, 1]},
            {},
            '`x="tt"` `y="vv"`',
        ),
        ({"A": XY, "b": Z}, {}, '`sheet="A"`; or `x="A"` `y="b"`'),
        ({"x": X, "y": Y, "points": LONG_MATRIX}, {}, '`sheet="points"`; or `x="x"` `y="y"`'),
        ({"x": [0, 1], "y": [2, 3], "data": LONG_MATRIX}, {}, '`sheet="data"`'),
        ({"X": CLOUD, "Y": CLOUD + 1}, {}, '`sheet="X"`; or `sheet="Y"`'),
        (CURVES, {"x": "x", "y": "yy"}, "shapes of x and yy do not match"),
        (CURVES, {"x": "x", "y": "w"}, r"yy \(200,\).*named 'w'"),
        (CURVES, {"sheet": "w"}, '`sheet="w"` names no array'),
        ({"image": np.ones((10, 20))}, {}, r"image \(10, 20\), with more columns than rows"),
        ({"v": X}, {}, r"holds v \(30,\)\. Points need"),
    ],
)
def test_errors_list_the_arrays_and_the_options(write_arrays, arrays, options, message):
    with pytest.raises(rv.InputError, match=message):
        load_dataset(write_arrays(arrays), **options)


def test_the_note_names_used_and_ignored_arrays(write_arrays):
    data = load_dataset(
        write_arrays({"x": X, "y": Y, "z": Z, "w": Z, "rgb": COLORS, "A": LONG_MATRIX})
    )
    assert data.notes[0] == (
        "Read the points from x (30,), y (30,), z (30,). Read their colors from rgb. "
        "Ignored w (30,), A (200, 2)."
    )
    assert np.array_equal(data.space.colors, COLORS)


def test_struct_fields_are_read_by_dotted_name(tmp_path):
    path = tmp_path / "a.mat"
    savemat(path, {"pc": {"Location": CLOUD, "Color": COLORS}, "other": LONG_MATRIX})
    data = load_dataset(path)
    assert np.array_equal(data.points, CLOUD)
    assert np.array_equal(data.space.colors, COLORS)

    savemat(path, {"a": {"x": X, "y": Y}, "b": {"inner": {"x": Y, "y": Z}}})
    with pytest.raises(rv.InputError, match=r'`x="a\.x"` `y="a\.y"`; or `x="b\.inner\.x"`'):
        load_dataset(path)
    assert np.array_equal(load_dataset(path, sheet="b").points, CLOUD[:, 1:])
    assert np.array_equal(load_dataset(path, x="a.x", y="b.inner.y").points, CLOUD[:, ::2])

    savemat(path, {"samples": np.rec.fromarrays([Y, X], names="y,x")})  # a 1-by-30 struct array
    assert np.array_equal(load_dataset(path).points, XY)


def test_subarray_fields_give_points_and_colors(tmp_path):
    records = np.zeros(30, [("intensity", "f4"), ("xyz", ">f8", 3), ("rgb", "u1", 3)])
    records["xyz"], records["rgb"] = CLOUD, COLORS
    np.save(tmp_path / "a.npy", records)
    for source in (tmp_path / "a.npy", records):
        data = load_dataset(source)
        assert np.array_equal(data.points, CLOUD)
        assert np.array_equal(data.space.colors, COLORS)


def test_a_text_field_can_hold_dates():
    records = np.rec.fromarrays([["1970-01-02", "1970-01-03"], [5, 6]], names="day,level")
    data = load_dataset(records)
    assert (data.x_is_date, data.points.tolist()) == (True, [[1, 5], [2, 6]])


def test_pickles_are_never_loaded(tmp_path):
    class DirectoryMaker:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "unpickled"),)

    np.savez(tmp_path / "a.npz", scan=CLOUD, meta=DirectoryMaker())
    assert np.array_equal(load_dataset(tmp_path / "a.npz").points, CLOUD)
    np.savez(tmp_path / "a.npz", points=DirectoryMaker())
    with pytest.raises(rv.InputError, match=r"NPZ.*points \(pickled"):
        load_dataset(tmp_path / "a.npz")
    assert not (tmp_path / "unpickled").exists()


@pytest.mark.parametrize(
    "content",
    [
        b"# Created by Octave 9.2.0\n# name: P\n# type: matrix\n",
        b"MATLAB 7.3 MAT-file, Platform: GLNXA64",
        b"   1.0000000e+00   2.0000000e+00\n",
    ],
)
def test_unsupported_mat_variants_suggest_v7(content, tmp_path):
    (tmp_path / "a.mat").write_bytes(content)
    with pytest.raises(rv.InputError, match="save -v7"):
        load_dataset(tmp_path / "a.mat")
