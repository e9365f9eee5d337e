"""Selection and interpretation of the columns of a text table."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import ransac_viz as rv

_rng = np.random.default_rng(0)
XYZ = _rng.uniform(1, 9, (60, 3)).round(3)
RGB = _rng.integers(0, 256, (60, 3))
NORMALS = XYZ / np.linalg.norm(XYZ, axis=1, keepdims=True)
FRACTIONS, INTENSITIES = _rng.random(60), _rng.integers(0, 256, 60)


@pytest.fixture(autouse=True)
def use_temporary_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def load_text(text, **options):
    Path("table.csv").write_text(text, encoding="utf-8", newline="")
    return rv.fit("table.csv", residual_threshold=1, max_trials=10, **options).data


def load_columns(*columns, header=None, **options):
    dataframe = pd.DataFrame(np.column_stack(columns))
    text = dataframe.to_csv(index=False, header=header.split(",") if header else False)
    return load_text(text, **options)


@pytest.mark.parametrize("ids", [range(60), range(101, 161), range(7, 307, 5)])
def test_point_numbers_are_not_coordinates(ids):
    data = load_columns(ids, XYZ, RGB, model="plane")
    assert data.points == pytest.approx(XYZ)
    assert np.array_equal(data.space.colors, RGB)
    assert "Took 'column 2', 'column 3', 'column 4' as x, y and z." in data.notes


@pytest.mark.parametrize(
    ("ids", "points"),
    [
        (_rng.permutation(60) + 101, XYZ),
        ([101, *range(101, 160)], XYZ),
        ([*range(30), *range(30)], XYZ),
        (range(7, 307, 5), (XYZ * 1000).round()),
    ],
    ids=["shuffled", "repeated", "restarted", "integer coordinates"],
)
def test_ambiguous_first_column_is_rejected(ids, points):
    with pytest.raises(rv.InputError, match=r"point numbers or x coordinates.*`z`"):
        load_columns(ids, points, model="plane")
    assert load_columns(ids, points, x=[2], y=3, z=4).points == pytest.approx(points)


@pytest.mark.parametrize(
    "points",
    [(XYZ * 1000).round(), np.c_[np.arange(240) % 120, np.arange(240) // 120, _rng.random(240)]],
    ids=["millimeters", "grid"],
)
def test_integer_x_is_not_a_point_number(points):
    data = load_columns(points, np.full(len(points), 7), model="plane")
    assert data.points == pytest.approx(points)


@pytest.mark.parametrize(
    "attributes",
    [
        (RGB, FRACTIONS),
        (RGB, FRACTIONS * 255),
        (RGB / 255, INTENSITIES % 5),
        (RGB, np.full(60, 255)),
        (RGB, NORMALS),
        (FRACTIONS, RGB),
        (INTENSITIES, RGB),
        (NORMALS, RGB),
    ],
)
def test_color_columns_are_found_among_other_attributes(attributes):
    assert np.array_equal(load_columns(XYZ, *attributes, model="plane").space.colors, RGB)


def test_normals_are_not_colors():
    assert load_columns(XYZ, NORMALS, model="plane").space.colors is None


@pytest.mark.parametrize(
    ("header", "expected_columns"),
    [("y (m),x (m)", ("x (m)", "y (m)")), ("t (s),x (m)", ("t (s)", "x (m)"))],
)
def test_axis_names_may_have_units(header, expected_columns):
    assert load_columns(XYZ[:, :2], header=header).columns == expected_columns


def test_a_category_named_average_is_not_a_summary_row():
    text = "grade,a,b\nAverage,1,2\nGood,2,4\nAverage,3,6\n"
    assert load_text(text).points.tolist() == [[1, 2], [2, 4], [3, 6]]


def simulate_room_scan(degrees, outlier_fraction=0.0):
    """Return the ranges to the walls x = 4, x = -2, y = 3 and y = -1.5."""
    rng, angles = np.random.default_rng(0), np.radians(degrees)
    cosines, sines = np.cos(angles), np.sin(angles)
    ranges = 1 / np.max([cosines / 4, cosines / -2, sines / 3, sines / -1.5], axis=0)
    ranges += rng.normal(0, 0.01, len(ranges))
    is_outlier = rng.random(len(ranges)) < outlier_fraction
    return np.where(is_outlier, rng.uniform(0.2, 6, len(ranges)), ranges)


@pytest.mark.parametrize(
    "degrees",
    [
        np.arange(360),
        np.arange(-30, 31),
        np.arange(90, 0, -0.5),
        np.arange(300, 420) % 360,
        np.arange(0, 1080, 0.9) % 360,
        np.arange(0, 1080, 2),
    ],
    ids=["full turn", "narrow", "clockwise quadrant", "wrap-around", "three turns", "unwrapped"],
)
@pytest.mark.parametrize("non_return", [0, -1, np.inf])
def test_a_sweep_is_converted(degrees, non_return):
    ranges = simulate_room_scan(degrees, outlier_fraction=0.15)
    is_return = np.arange(len(ranges)) % 20 > 0
    data = load_columns(degrees, np.where(is_return, ranges, non_return), header="angle,distance")
    expected = (ranges * np.exp(1j * np.radians(degrees)))[is_return]
    assert data.points @ [1, 1j] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("degrees", "function"),
    [
        (np.arange(2, 42, 2), lambda angle: 0.3 * angle + 1),
        (np.arange(0, 720, 5), lambda angle: 0.3 * angle + 1),
        (np.arange(0, 91), lambda angle: 10 * np.sin(np.radians(2 * angle))),
        (np.tile(np.arange(5, 90, 5), 4), lambda angle: 10 * np.sin(np.radians(2 * angle))),
    ],
    ids=["trend", "rolling wheel", "launch", "repeated launches"],
)
@pytest.mark.parametrize("outlier_fraction", [0, 0.3])
def test_an_experiment_is_not_converted(degrees, function, outlier_fraction):
    rng = np.random.default_rng(0)
    distances = function(degrees) + rng.normal(0, 0.05, len(degrees))
    is_outlier = rng.random(len(degrees)) < outlier_fraction
    distances = np.where(is_outlier, rng.permutation(distances), distances)
    with pytest.raises(rv.InputError, match=r"`x` and `y`.*`polar=True`"):
        load_columns(degrees, distances, header="angle,distance")
    data = load_columns(degrees, distances, header="angle,distance", x=["angle"])
    assert data.points == pytest.approx(np.c_[degrees, distances])


@pytest.mark.parametrize(
    ("header", "right_angle"),
    [("r,角度", np.pi / 2), ("r,radar angle", 90), ("r,a (deg)", 90), ("depth,theta", np.pi / 2)],
)
def test_polar_option_infers_columns_and_angle_unit(header, right_angle):
    data = load_columns([2, 3], [0, right_angle], header=header, polar=True)
    assert data.points == pytest.approx(np.array([[2, 0], [0, 3]]))


@pytest.mark.parametrize(
    ("header", "key", "expected"),
    [
        ("t,Load (N),y", "load", "Load (N)"),
        ("t,load_kN,y", "load", "load_kN"),
        ("load (N),load,y", "load", "load"),
        ("2 (mm),t,y", "2", "t"),
    ],
)
def test_a_column_name_may_omit_its_unit(header, key, expected):
    assert load_columns(XYZ, header=header, x=key, y="y").columns == (expected, "y")


def test_columns_that_differ_only_in_their_unit_are_ambiguous():
    with pytest.raises(rv.InputError, match="Give its number: 1 or 2"):
        load_columns(XYZ, header="load (N),load (lbf),y", x="load", y="y")
