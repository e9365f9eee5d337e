"""Inputs that a naive reader would parse incorrectly without raising an error."""

import datetime
import io
import random

import numpy as np
import openpyxl
import pytest
import tifffile
from PIL import Image

from ransac_viz import InputError
from ransac_viz.io.photos.read import read_photos
from ransac_viz.io.tables import parse_table

SYMBOLS = "ε σ °C µm Ω £ € Δt θ ± ² Å é ñ ß λ ‰ ½ × → ℃ ¥ 荷重 载荷 сила 길이 😀".split()  # noqa: SIM905


def test_valid_utf8_is_read_as_utf8():
    rng = random.Random(0)
    for symbol in SYMBOLS:
        names = f"x {symbol}", rng.choice(SYMBOLS)
        values = [rng.randrange(-99, 99) for _ in range(rng.choice([3, 30]))]
        template = rng.choice(["{}", "£{}"])
        body = "".join(f"{n},{template.format(y)}\n" for n, y in enumerate(values)).replace(
            "-", "−"
        )
        data = parse_table(f"{','.join(names)}\n{body}".encode(), "t").data
        assert (data.columns, data.points[:, 1].tolist()) == (names, values)


def test_late_non_ascii_character_is_decoded():
    content = ("x,y\n" + "1.000000000,2.000000000\n" * 20_000 + "3,−4\n").encode()
    assert parse_table(content, "t").data.points[-1].tolist() == [3, -4]


def parse_timestamps(*cells):
    text = "time\ty\n" + "".join(f"{cell}\t{n}\n" for n, cell in enumerate(cells))
    days = parse_table(text.encode(), "t").data.points[:, 0]
    start = datetime.datetime(1970, 1, 1)
    return [start + datetime.timedelta(seconds=round(day * 86_400)) for day in days]


@pytest.mark.parametrize(
    "years",
    [
        range(1968, 1971),
        range(1960, 1966),
        range(1945, 1956),
        range(1995, 2027),
        range(1925, 2025),
        range(2024, 1930, -3),
        [1955, 1990, 2025],
        [1952, 1947, 1950, 1949],
        [2024, 2024],
        [1955, 2010, 2011],
    ],
)
def test_two_digit_years_form_a_continuous_series(years):
    cells = [f"12/31/{year % 100:02}" for year in years]
    assert parse_timestamps(*cells) == [datetime.datetime(year, 12, 31) for year in years]


@pytest.mark.parametrize(
    "cell",
    [
        "21 Sept 2024 13:05",
        "21-Sept-24 13:05",
        "Sept. 21, 2024 1:05 p.m.",
        "September 21st, 2024 at 1:05pm",
        "2024-09-21 1:05 PM",
        "2024-09-21 01:05:00 pm",
        "2024/9/21 1:05 PM",
        "2024.09.21 1:05 PM",
        "9/21/2024, 1:05:00\u202fPM",
    ],
)
def test_date_spelling_variants_are_parsed(cell):
    expected = [datetime.datetime(2024, 9, day, 13, 5) for day in (21, 22)]
    assert parse_timestamps(cell, cell.replace("21st", "22nd").replace("21", "22")) == expected


def test_mixed_month_abbreviations_are_parsed():
    cells = ["10 Aug 2024", "10 Sept 2024", "10 Oct 2024", "10 June 2025", "10 July 2025"]
    assert [timestamp.month for timestamp in parse_timestamps(*cells)] == [8, 9, 10, 6, 7]


def build_workbook(distant_cell=None, hidden_distant_cell=None):
    workbook, content = openpyxl.Workbook(), io.BytesIO()
    hidden, visible = workbook.active, workbook.create_sheet("Shown")
    hidden.title, hidden.sheet_state, workbook.active = "Lookup", "hidden", 1
    for sheet, slope, cell in [(hidden, -1, hidden_distant_cell), (visible, 2, distant_cell)]:
        for row in [("x", "y"), *((n, slope * n) for n in range(5))]:
            sheet.append(row)
        if cell:
            sheet[cell] = "note"
    workbook.save(content)
    return content.getvalue()


def test_a_hidden_sheet_is_read_only_by_name():
    assert parse_table(build_workbook(hidden_distant_cell="XFD1048576"), "t").data.points[
        -1
    ].tolist() == [4, 8]
    assert parse_table(build_workbook(), "t", sheet="Lookup").data.points[-1].tolist() == [4, -4]


@pytest.mark.parametrize("cell", ["XFD1", "XFD3", "XFD50", "A100000"])
def test_distant_cell_does_not_change_the_points(cell):
    table = parse_table(build_workbook(cell), "t")
    assert table.data.points.tolist() == [[n, 2 * n] for n in range(5)]
    assert len(table.header) < 30


@pytest.mark.parametrize("cell", ["XFD5000", "Z1048576", "XFD1048576"])
def test_distant_cell_over_the_memory_limit_is_reported(cell):
    with pytest.raises(InputError, match=f"extends to {cell}\\."):
        parse_table(build_workbook(cell), "t")


def generate_levels(*channels):
    """Return a 24x32 image of random levels from 0 to 1."""
    levels = np.random.default_rng(0).random((24, 32, *channels))
    return levels / levels.max()


def compute_max_error(path, expected):
    preview = read_photos(path, path)[0].preview
    return np.abs(preview - 255 * expected.reshape(24, 32, -1)).max()


@pytest.mark.parametrize("bits", [8, 10, 12, 14, 16])
@pytest.mark.parametrize(
    "options", [{}, {"byteorder": ">"}, {"compression": "zlib"}, {"tile": (16, 16)}]
)
def test_16_bit_color_tiff_is_scaled_to_its_bit_depth(tmp_path, bits, options):
    levels = (generate_levels(3) * (2**bits - 1)).round().astype(np.uint16)
    tifffile.imwrite(tmp_path / "a.tif", levels, photometric="rgb", **options)
    assert compute_max_error(tmp_path / "a.tif", generate_levels(3)) <= 1.5


@pytest.mark.parametrize("compression", [None, "zlib"])
@pytest.mark.parametrize(
    ("dtype", "max_level"), [("u1", 255), ("u2", 4095), ("u2", 65535), ("f4", 1)]
)
def test_white_is_zero_tiff_is_inverted(tmp_path, dtype, max_level, compression):
    levels = (generate_levels() * max_level).astype(dtype)
    tifffile.imwrite(tmp_path / "a.tif", levels, photometric="miniswhite", compression=compression)
    assert compute_max_error(tmp_path / "a.tif", 1 - generate_levels()) <= 1.5


def test_non_image_file_is_rejected(tmp_path):
    (tmp_path / "a.jpg").write_bytes(b"not an image")
    Image.new("RGB", (9, 9)).save(tmp_path / "b.gif")
    with pytest.raises(InputError, match=r"a\.jpg is not an image"):
        read_photos(tmp_path / "b.gif", tmp_path / "a.jpg")


def test_row_ids_used_as_data_produce_a_note():
    data = parse_table(b"No.,area,rent\n1,40,\n2,75,\n3,52,\n", "t").data
    assert data.notes == ("Used 'No.', though it only numbers the rows.",)


@pytest.mark.parametrize("compression", [None, "zlib"])
def test_planar_16_bit_tiff_is_decoded(tmp_path, compression):
    planes = (generate_levels(3) * 4095).round().astype(np.uint16).transpose(2, 0, 1)
    options = {"photometric": "rgb", "planarconfig": "separate", "compression": compression}
    tifffile.imwrite(tmp_path / "a.tif", planes, **options)
    assert compute_max_error(tmp_path / "a.tif", generate_levels(3)) <= 1.5
