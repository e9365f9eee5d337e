"""Parsing of text tables and workbooks: every supported layout must give the same points."""

import datetime
import io
import random
from pathlib import Path

import numpy as np
import openpyxl
import pytest

from ransac_viz import InputError
from ransac_viz.export.labels import encode_labeled_csv
from ransac_viz.io.tables import AmbiguousColumnsError, limits, parse_table, read_table

POINTS = [[1.25, 7.42], [1.75, -8.37], [2.25, 9.48], [2.75, 24.54]]
NAMES = ("load", "stretch")


def format_rows(template, decimal_mark="."):
    return "".join(
        template.format(
            x=str(x).replace(".", decimal_mark), y=str(y).replace(".", decimal_mark), i=i
        )
        + "\n"
        for i, (x, y) in enumerate(POINTS)
    )


BODY = format_rows("{x},{y}")
BASIC_CSV = "load,stretch\n" + BODY
THREE_COLUMN_CSV = "load,stretch,Humidity\n" + format_rows("{x},{y},4{i}")


def parse_text(text, **options):
    return parse_table(text.encode(), "t.csv", **options).data


def parse_y_cells(*cells, separator="\t"):
    return parse_text("".join(f"{n}{separator}{cell}\n" for n, cell in enumerate(cells)))


def test_a_cell_in_another_unit_is_skipped_and_reported():
    data = parse_text("x,y\n" + "".join(f"{n},{n * n} kg\n" for n in range(20)) + "20,400 g\n")
    assert data.points[:, 1].tolist() == [n * n for n in range(20)]
    assert [(row.line, row.reason) for row in data.skipped] == [(22, "cannot read '400 g' as y")]


def build_workbook(**sheets):
    workbook, content = openpyxl.Workbook(), io.BytesIO()
    workbook.remove(workbook.active)
    for title, lines in sheets.items():
        sheet = workbook.create_sheet(title)
        for line in lines:
            sheet.append(line)
    workbook.save(content)
    return content.getvalue()


LAYOUTS = {
    "clean": BASIC_CSV,
    "crlf": BASIC_CSV.replace("\n", "\r\n"),
    "cr": BASIC_CSV.replace("\n", "\r"),
    "tabs": BASIC_CSV.replace(",", "\t"),
    "spaces": BASIC_CSV.replace(",", " "),
    "padded": BASIC_CSV.replace(",", " ,  "),
    "quoted": '"load","stretch"\n' + format_rows('"{x}","{y}"'),
    "semicolons": "sep=;\nload;stretch\n" + format_rows("{x};{y}", ","),
    "spaces and decimal commas": "load stretch\n" + format_rows("{x} {y}", ","),
    "quoted decimal commas": "load,stretch\n" + format_rows('"{x}","{y}"', ","),
    "markdown": "| load | stretch |\n|---|---|\n" + format_rows("| {x} | {y} |"),
    "titles": "\ufeffSpring test,\nOperator,Ann\nSamples,24\n,\n" + BASIC_CSV + ",\n\n",
    "settings": "Range,0,100\n\n" + BASIC_CSV,
    "comments": "# made by, me\n" + BASIC_CSV + "# 9,9\n",
    "numpy": "# a test run\n# load stretch\n" + format_rows("{x} {y}"),
    "units in cells": "load,stretch\n" + format_rows("{x}kN,{y} °C"),
    "units": "load,stretch\nkN,mm\n" + BODY,
    "groups": "Input,Output\n" + BASIC_CSV,
    "trailing separator": "load,stretch\n" + format_rows("{x},{y},"),
    "pandas index": ",load,stretch\n" + format_rows("{i}0,{x},{y}"),
    "row numbers": "No.,load,stretch\n" + format_rows("{i},{x},{y}"),
    "R": '"load" "stretch"\n' + format_rows('"{i}" {x} {y}'),
    "names": "specimen,load,stretch\n" + format_rows('"S{i}; 1, 2",{x},{y}') + "Total,8,33.07\n",
    "aligned names": "kind  load  stretch\n" + format_rows("mild steel  {x}  {y}"),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_points(layout):
    data = parse_text(LAYOUTS[layout])
    assert (data.columns, data.points.tolist()) == (NAMES, POINTS)


@pytest.mark.parametrize(
    "text", [BODY, format_rows("  {x}   {y}"), format_rows("{i},{x},{y}"), "Test\n" + BODY]
)
def test_header_is_optional(text):
    assert parse_text(text).points.tolist() == POINTS


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("load (kN) stretch [mm]", ("load (kN)", "stretch [mm]")),
        ("top load  total stretch", ("top load", "total stretch")),
        ("2019 2020", ("2019", "2020")),
    ],
)
def test_headers_may_contain_spaces_and_years(header, names):
    data = parse_text(header + "\n" + format_rows("{x}  {y}"))
    assert (data.columns, data.points.tolist()) == (names, POINTS)


@pytest.mark.parametrize(
    ("names", "encoding"),
    [
        (("荷重", "伸び"), "cp932"),
        (("荷重", "伸び"), "utf-16"),
        (("载荷", "伸长量"), "gbk"),
        (("Last", "Länge"), "cp1252"),
    ],
)
def test_encoding_is_detected(names, encoding):
    content = (",".join(names) + "\n" + BODY * 6).encode(encoding)
    assert parse_table(content, "t").data.columns == names


def test_encoding_option_overrides_detection():
    content = ("сила,длина\n" + BODY).encode("cp1251")
    assert parse_table(content, "t", encoding="cp1251").data.columns == ("сила", "длина")


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1,234.5", "2,000", "12,34,567"], [1234.5, 2000, 1234567]),
        (["1.234,5", "2.000", "0,125"], [1234.5, 2000, 0.125]),
        (["1 234,5", "1\u202f000", "1’000"], [1234.5, 1000, 1000]),
        (["−1.5", "－２．５", "1E3"], [-1.5, -2.5, 1000]),
        (["$1,200.50", "-$3", "12 %"], [1200.5, -3, 12]),
    ],
)
def test_formatted_numbers_are_parsed(cells, numbers):
    data = parse_y_cells(*cells)
    assert data.points[:, 1].tolist() == numbers
    assert data.notes[-1].startswith(f"Read {cells[0]} as {numbers[0]}")


@pytest.mark.parametrize("cell", ["10²", "1_0", "1-2", "<5", "3 kg", "1,2,3", "1e999", "--1"])
def test_malformed_numbers_are_skipped(cell):
    assert [row.line for row in parse_y_cells("1.5", "2.5", cell, "3.5").skipped] == [3]


def test_ambiguous_decimal_mark_is_inferred_from_the_file():
    assert parse_y_cells('"7,420"', '"8,370"', separator=",").points[0, 1] == 7420
    assert parse_y_cells("7,420", "8,370", separator=";").points[0, 1] == 7.42
    assert parse_y_cells("7.420", "8.370", separator=";").points[0, 1] == 7.42
    assert "thousands" in parse_y_cells("7.420", "8.370", separator=";").notes[-1]
    assert parse_text("1,5\t7.420\n2,5\t8.370").points[0, 1] == 7420
    with pytest.raises(InputError, match=r"7,420 .* could be 7420 or 7\.42"):
        parse_y_cells("7,420", "8,370")


@pytest.mark.parametrize(
    "layout",
    [
        "%Y-%m-%d",
        "%Y/%m/%d",
        "%d/%m/%Y",
        "%m/%d/%y",
        "%d.%m.%Y",
        "%d %b %Y",
        '"%B %d, %Y"',
        "%Y年%m月%d日",
        "%Y-%m-%dT02:00+02:00",
        "%m/%d/%Y 12:00 AM",
        "%d-%b-%y",
    ],
)
def test_date_formats_are_parsed(layout):
    days = [datetime.date(2026, 1, day) for day in (11, 12, 13)]
    data = parse_text("level,day\n" + "".join(f"5,{day.strftime(layout)}\n" for day in days))
    assert (data.columns, data.x_is_date) == (("day", "level"), True)
    assert data.points[:, 0].tolist() == [20464, 20465, 20466]


def test_aligned_dates_keep_their_times():
    data = parse_text("when level\n1970-01-02 06:00 5\n1970-01-02 12:00 6\n")
    assert data.points.tolist() == [[1.25, 5], [1.5, 6]]


def test_day_month_order_is_inferred_from_all_rows():
    data = parse_text("day,y\n" + "01/02/1970,1\n" * 2000 + "01/13/1970,1\n" + "01/02/1970,1\n")
    assert (data.points[0, 0], data.skipped) == (1, ())


def test_skipped_rows_have_line_numbers():
    text = 'a,b,note\n1,2,"two\nlines"\n\n3,\nNA,4\n5,invalid\n6,7,x,8\n8,9\n9,10\n'
    assert [(row.line, row.reason) for row in parse_text(text).skipped] == [
        (5, "no value for b"),
        (6, "no value for a"),
        (7, "cannot read 'invalid' as b"),
        (8, "the row does not have 3 cells"),
    ]


def test_text_below_a_data_row_is_not_the_header():
    data = parse_text("a,b\n1,2\nsensor,off\n" + BODY)
    assert (data.columns, len(data.points), data.skipped[0].line) == (("a", "b"), 5, 3)


def test_missing_cell_in_aligned_text_does_not_shift_columns():
    data = parse_text("a b c\n1 2 3\n4   6\n7 8 9\n", x=["a"], y="b")
    assert data.points.tolist() == [[1, 2], [7, 8]]


def test_columns_are_selected_by_name_or_number():
    assert parse_text(THREE_COLUMN_CSV, x=[" HUMIDITY "], y=1).columns == ("Humidity", "load")
    assert parse_text(THREE_COLUMN_CSV, x=["3", "load"], y="2").points[0].tolist() == [
        40,
        1.25,
        7.42,
    ]
    assert parse_text(BASIC_CSV, y="load").columns == ("stretch", "load")
    assert parse_text("Y,z,X\n1,2,3\n4,5,6\n").points.tolist() == [[3, 1], [6, 4]]
    assert parse_text("id,y\n1,5\n2,7\n3,8\n").columns == ("id", "y")


@pytest.mark.parametrize(
    "text",
    [
        THREE_COLUMN_CSV,
        "day,a,b\n" + format_rows("{i},{x},{y}"),
        "a,b,c\n" + "1,2,\n" * 900 + "1,2,3\n" * 100,
    ],
    ids=["three", "counting days", "sparse column"],
)
def test_ambiguous_columns_are_listed_in_the_error(text):
    with pytest.raises(AmbiguousColumnsError, match="`x` and `y`") as raised:
        parse_text(text)
    assert raised.value.columns == tuple(text.split("\n")[0].split(","))


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("", {}, "is empty"),
        ("a,b\n", {}, "no rows of numbers"),
        ("a,b\nc,d\ne,f\n", {}, "no rows of numbers"),
        ("a\n1\n2\n", {}, "only 'a'"),
        ("a\n1,25\n2,5\n", {}, "does not match"),
        ("a,b\n" + format_rows("{x},{y}", ","), {}, "does not match"),
        ('a,b,c\n1,2,"open\n3,4,x\n', {}, "Line 2 has an unmatched"),
        ("d,y\n01/02/2026,1\n01/03/2026,2\n", {}, "day or the month"),
        ("a,b\n1,\n,2\n", {}, "No row"),
        ("a,a,b\n1,2,3\n", {"x": ["a"], "y": "b"}, "1 or 2"),
        ("a,b,c\nx,1,2\n", {"x": ["a"]}, "only text such as 'x'"),
        (BASIC_CSV, {"y": "lenght"}, "'load', 'stretch'"),
        (BASIC_CSV, {"y": 0}, "from 1 to 2"),
        (BASIC_CSV, {"x": [1], "y": "load"}, "twice"),
        (BASIC_CSV, {"encoding": "unknown"}, "`encoding`"),
        (BASIC_CSV, {"sheet": 1}, "not a workbook"),
        ("PK\x03\x04 truncated", {}, "corrupt"),
    ],
)
def test_errors_name_the_cause(text, options, message):
    with pytest.raises(InputError, match=message):
        parse_text(text, **options)


def test_binary_content_is_rejected():
    with pytest.raises(InputError):
        parse_table(b"\x89PNG" + random.Random(0).randbytes(3000), "t.png")


def test_sheet_is_selected_automatically_or_by_option():
    content = build_workbook(
        Cover=[["Report"]],
        Test=[[], ["Title"], NAMES, *POINTS, [3, "#N/A"]],
        Log=[["day", "v"], [datetime.date(1970, 1, 3), 1.234], [datetime.date(1970, 1, 4), 2]],
    )
    data = parse_table(content, "upload").data
    assert (data.columns, data.points.tolist(), data.skipped[0].line) == (NAMES, POINTS, 8)
    assert "'Test'" in data.notes[0]
    for sheet in ("log", 3, "3"):
        assert parse_table(content, "t", sheet=sheet).data.points.tolist() == [[2, 1.234], [3, 2]]
    with pytest.raises(InputError, match="'Cover', 'Test', 'Log'"):
        parse_table(content, "t", sheet="Data")


def test_files_and_standard_input_are_read(tmp_path, monkeypatch):
    (tmp_path / "a.csv").write_text(BASIC_CSV)
    assert read_table(tmp_path / "a.csv").data.name == "a.csv"
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(BASIC_CSV.encode())))
    assert read_table("-").data.points.tolist() == POINTS
    for path in (tmp_path, tmp_path / "absent.csv"):
        with pytest.raises(InputError, match="Cannot read"):
            read_table(path)


@pytest.mark.parametrize("limit", ["MAX_FILE_BYTES", "MAX_POINTS"])
def test_tables_over_a_limit_are_rejected(limit, monkeypatch):
    monkeypatch.setattr(limits, limit, 10)
    with pytest.raises(InputError, match=r"larger than|Subsample it"):
        parse_text(BODY * 300)


@pytest.mark.parametrize(
    ("name", "point_count"), [("spring.csv", 60), ("tank-level.csv", 88), ("rents-de.csv", 70)]
)
def test_example_files_are_read(name, point_count):
    assert len(read_table(Path(__file__).parents[2] / "data" / name).data.points) == point_count


@pytest.mark.parametrize("seed", range(40))
def test_every_row_is_parsed_or_reported(seed):
    rng = random.Random(seed)
    separator, decimal_mark = rng.choice([",.", ";,", ";.", "\t,", "\t.", "|.", " .", " ,"])
    lines = [*rng.choice([[], ["My test", ""], ["# note"]]), separator.join(NAMES)]
    points, invalid_lines = [], []
    for _ in range(30):
        point = [round(rng.uniform(-5000, 5000), 2) for _ in NAMES]
        cells = [f"{value:.2f}".replace(".", decimal_mark) for value in point]
        if rng.random() < 0.15:
            cells[rng.randrange(2)] = rng.choice(["", "NA", "#DIV/0!", "invalid", "inf", "?"])
            invalid_lines.append(len(lines) + 1)
        else:
            points.append(point)
        lines += [separator.join(cells), *[""] * (rng.random() < 0.1)]
    data = parse_text(rng.choice(["\n", "\r\n"]).join(lines))
    assert (data.columns, data.points.tolist()) == (NAMES, points)
    assert [row.line for row in data.skipped] == invalid_lines


def test_corrupt_bytes_give_points_or_an_input_error():
    rng = random.Random(0)
    samples = [*LAYOUTS.values(), "d,y\n13/01/2026,1\n14/01/2026 10:00,2\n2026-01-15,3\n"]
    parsed_count = 0
    for _ in range(300):
        content = bytearray(rng.choice(samples).encode())
        for _ in range(rng.randint(1, 8)):
            offset = rng.randrange(len(content) + 1)
            content[offset : offset + rng.choice([0, 1, 9])] = rng.choices(
                b'\n\r,;\t "#.-9e\0\xe4', k=1
            )
        try:
            table = parse_table(bytes(content), "t")
        except InputError:
            continue
        points = table.data.points
        assert np.isfinite(points).all()
        assert len(points) + len(table.data.skipped) == len(list(table.rows()))
        encode_labeled_csv(table, {"residual": points[:, 0]})
        parsed_count += 1
    assert parsed_count > 100
