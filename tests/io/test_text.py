"""Decoding a text table and detecting its separator."""

import chardet
import pytest

from ransac_viz import InputError
from ransac_viz.io.tables import parse_table

POINTS = [[index + 0.25, 2 * index + 5.5] for index in range(12)]


@pytest.mark.parametrize("separator", [",", ", ", ";", "\t", "|"])
@pytest.mark.parametrize("missing_count", [0, 8])
def test_numbers_in_text_cells_do_not_change_the_separator(separator, missing_count):
    rows = [["place", "x", "y", "device", "status", "operator"]]
    for index, (x, y) in enumerate(POINTS):
        y = "" if index < missing_count else y
        rows.append(["Room 12 east", x, y, "Probe 3 of 4 left", "ok", "Kim"])
    text = "\n".join(separator.join(map(str, row)) for row in rows)
    data = parse_table(text.encode(), "t").data
    assert (data.columns, data.points.tolist()) == (("x", "y"), POINTS[missing_count:])


@pytest.mark.parametrize(
    ("line", "expected_point"),
    [
        ("1,25 7,42", [1.25, 7.42]),
        ("1,25 steel 7,42", [1.25, 7.42]),
        ("1,234.5 2,345.5", [1234.5, 2345.5]),
        ("3 Jan 1970,5", [2, 5]),
        ("1.5, 2.5", [1.5, 2.5]),
        ("1.5 2.5 batch,3", [1.5, 2.5]),
        ("Smith,J 1.5 2.5", [1.5, 2.5]),
    ],
)
def test_separator_is_detected_among_commas_and_spaces(line, expected_point):
    data = parse_table(f"{line}\n".encode() * 3, "t").data
    assert data.points.tolist() == [expected_point] * 3


def test_outdated_chardet_module_raises_a_restart_error(monkeypatch):
    monkeypatch.setattr(chardet, "__version__", "5.2.0")
    content = b"x,y\n1,2\n3,4\n"
    with pytest.raises(InputError, match=r"chardet 5\.2\.0 .* Restart the kernel"):
        parse_table(content, "t")
    assert parse_table(content, "t", encoding="utf-8").data.points.tolist() == [[1, 2], [3, 4]]
