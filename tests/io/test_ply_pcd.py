"""The PLY and PCD parsers, on Open3D's files and on generated headers."""

import contextlib
import struct
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ransac_viz.io.clouds import lzf
from ransac_viz.io.clouds.pcd import read_pcd
from ransac_viz.io.clouds.ply import read_ply
from ransac_viz.io.clouds.validation import FormatError

FIXTURE_DIRECTORY = Path(__file__).with_name("open3d_files")
FIXTURES = sorted(FIXTURE_DIRECTORY.glob("*.p[lc][yd]"))
READERS = {".ply": read_ply, ".pcd": read_pcd}
FAST_SETTINGS = settings(max_examples=60, derandomize=True, database=None, deadline=None)
POINTS = [[1, 2, 3], [4, 5, 6], [7, 8, 9]]
PLY_TYPE_NAMES = [
    *("char", "uchar", "short", "ushort", "int", "uint", "float", "double"),
    *("int8", "uint8", "int16", "uint16", "int32", "uint32", "float32", "float64"),
]
PLY_STRUCT_CODES = dict(zip(PLY_TYPE_NAMES, "bBhHiIfd" * 2, strict=True))
PCD_TYPES = ["F4", "F8", "I1", "I2", "I4", "I8", "U1", "U2", "U4", "U8"]
PLY_HEADER = b"ply\nformat ascii 1.0\nelement vertex 2\n%bend_header\n" % b"".join(
    b"property float %c\n" % axis for axis in b"xyz"
)
PCD_HEADER = b"FIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nPOINTS 2\nDATA ascii\n"

pytestmark = pytest.mark.filterwarnings("ignore:loadtxt")  # as in FileFormat.read_file
newlines = st.sampled_from(["\n", "\r\n", " \n", "\t\r\n"])
separators = st.sampled_from([" ", "\t", "  "])
comments = st.binary(max_size=12).map(lambda text: text.replace(b"\n", b"").decode("latin-1"))


@pytest.fixture(params=["python", "installed"])
def lzf_decoder(request, monkeypatch):
    if request.param == "python":
        monkeypatch.setattr(lzf, "find_spec", lambda name: None)


def format_lines(lines, separator, newline):
    return "".join(separator.join(map(str, line)) + newline for line in lines).encode("latin-1")


@pytest.mark.usefixtures("lzf_decoder")
@pytest.mark.parametrize("path", FIXTURES, ids=lambda path: path.name)
def test_open3d_files_are_parsed(path):
    expected = np.loadtxt(FIXTURE_DIRECTORY / "expected.txt")
    cloud = READERS[path.suffix](path.read_bytes())
    assert cloud.points == pytest.approx(expected[:, :3], abs=1e-6)
    assert cloud.colors.tolist() == expected[:, 3:].tolist()


@st.composite
def generate_ply(draw):
    """Generate a file whose vertices are POINTS, among arbitrary elements and properties."""
    types = st.sampled_from(PLY_TYPE_NAMES)
    list_types = st.tuples(st.just("list"), st.sampled_from(["uchar", "ushort", "int"]), types)
    extra_properties = st.lists(st.tuples(st.tuples(types) | list_types, st.just("a")), max_size=2)
    vertex_properties = [((draw(types),), axis) for axis in "xyz"] + draw(extra_properties)
    others = st.tuples(st.sampled_from(["face", "camera"]), st.integers(0, 3), extra_properties)
    vertex = ("vertex", len(POINTS), draw(st.permutations(vertex_properties)))
    elements = draw(st.permutations([vertex, *draw(st.lists(others, max_size=2))]))
    encoding = draw(st.sampled_from(["ascii", "binary_little_endian", "binary_big_endian"]))

    header, rows = [["ply"], ["format", encoding, "1.0"], ["comment", draw(comments)]], []
    for element_name, row_count, properties in elements:
        header.append(["element", element_name, row_count])
        header += [["property", *type_names, name] for type_names, name in properties]
        for point in POINTS[:row_count]:
            row = []  # of (type name, value)
            for type_names, name in properties:
                if len(type_names) == 1:
                    row.append((type_names[0], dict(zip("xyz", point, strict=True)).get(name, 10)))
                else:
                    length = draw(st.integers(0, 2))
                    row += [(type_names[1], length), *[(type_names[2], 13)] * length]
            rows.append(row)

    layout = draw(separators), draw(newlines)
    if encoding == "ascii":
        body = format_lines([[value for _, value in row] for row in rows], *layout)
    else:
        order = ">" if "big" in encoding else "<"
        body = b"".join(struct.pack(order + PLY_STRUCT_CODES[t], v) for r in rows for t, v in r)
    return format_lines([*header, ["end_header"]], *layout) + body


@st.composite
def generate_pcd(draw):
    """Generate a file whose points are POINTS, among arbitrary fields."""
    types = st.sampled_from(PCD_TYPES)
    names = st.sampled_from(["_", "_", "a", "Roughness_(0.05)", "Höhe", "DATA"])
    extra_fields = draw(st.lists(st.tuples(names, types, st.integers(1, 3)), max_size=3))
    fields = draw(st.permutations([(axis, draw(types), 1) for axis in "xyz"] + extra_fields))
    encoding = draw(st.sampled_from(["ascii", "binary", "binary_compressed"]))

    header = [["#", draw(comments)]]
    header += draw(st.sampled_from([[], [["VERSION", ".5"]], [["VERSION", "0.7"]]]))
    header.append(["FIELDS", *(name for name, _, _ in fields)])
    header.append(["SIZE", *(code[1] for _, code, _ in fields)])
    header.append(["TYPE", *(code[0] for _, code, _ in fields)])
    if any(count > 1 for _, _, count in fields) or draw(st.booleans()):
        header.append(["COUNT", *(count for _, _, count in fields)])
    sizes = [[["POINTS", 3]], [["WIDTH", 3]], [["WIDTH", 1], ["HEIGHT", 3]]]
    header += draw(st.sampled_from(sizes))

    if encoding != "binary" and draw(st.booleans()):
        fields = [field for field in fields if field[0] != "_"]
    axes = dict(zip("xyz", np.array(POINTS).T[:, :, None], strict=True))
    columns = [
        axes.get(name, np.full((3, count), 10)).astype(f"<{code.lower()}")
        for name, code, count in fields
    ]
    layout = draw(separators), draw(newlines)
    if encoding == "ascii":
        body = format_lines(np.hstack(columns), *layout)
    elif encoding == "binary":
        body = b"".join(column[index].tobytes() for index in range(3) for column in columns)
    else:
        raw = b"".join(column.tobytes() for column in columns)
        stream = b"".join(bytes([0, byte]) for byte in raw)  # literal runs of length 1
        body = struct.pack("<II", len(stream), len(raw)) + stream
    return format_lines([*header, ["DATA", encoding]], *layout) + body


@FAST_SETTINGS
@given(generate_ply())
def test_any_valid_ply_layout_gives_the_same_points(content):
    assert read_ply(content).points.tolist() == POINTS


@FAST_SETTINGS
@given(generate_pcd())
def test_any_valid_pcd_layout_gives_the_same_points(content):
    assert read_pcd(content).points.tolist() == POINTS


@settings(FAST_SETTINGS, max_examples=100)
@given(
    path=st.sampled_from(FIXTURES),
    token_index=st.integers(0, 40),
    replacement=st.sampled_from([b"", b"0", b"-1", b"9" * 25, b"list", b"\n"]) | st.binary(),
)
def test_a_corrupt_header_raises_only_format_errors(path, token_index, replacement):
    tokens = path.read_bytes().replace(b"\n", b" \n").split(b" ")
    tokens[token_index % len(tokens)] = replacement
    with contextlib.suppress(FormatError):
        content = b" ".join(tokens).replace(b" \n", b"\n")
        assert READERS[path.suffix](content).points.shape[1] == 3


@pytest.mark.parametrize("path", FIXTURES, ids=lambda path: path.name)
def test_truncated_files_are_rejected(path):
    content = path.read_bytes()
    with pytest.raises(FormatError, match="truncated"):
        READERS[path.suffix](content[:-120])


@pytest.mark.parametrize(("reader", "header"), [(read_ply, PLY_HEADER), (read_pcd, PCD_HEADER)])
def test_ascii_values_keep_their_precision_and_nans(reader, header):
    points = reader(header + b"500000.1886 5399999.6758 100.4922\n\nnan nan nan").points
    assert points[0].tolist() == [500000.1886, 5399999.6758, 100.4922]
    assert np.isnan(points[1]).all()


@pytest.mark.parametrize(
    ("reader", "content", "cause"),
    [
        (read_ply, PLY_HEADER + b"1 2 3\n4,5 6 7\n", "point 2 is '4,5 6 7', not 3 numbers"),
        (read_ply, PLY_HEADER + b"1 2 3 4\n5 6 7 8\n", "point 1 is '1 2 3 4', not 3 numbers"),
        (read_ply, PLY_HEADER.replace(b"float z", b"real z"), "property type 'real'"),
        (read_ply, PLY_HEADER.replace(b"vertex", b"face"), "no vertex element"),
        (read_pcd, PCD_HEADER.replace(b"4 4 4", b"4 4"), "SIZE has 2 values for 3 FIELDS"),
        (read_pcd, PCD_HEADER.replace(b"x y", b"u v") + b"1 2 3\n" * 2, "only: u, v, z"),
        (read_pcd, PCD_HEADER.replace(b"POINTS 2", b"POINTS 0"), "0 points"),
    ],
)
def test_errors_name_the_cause(reader, content, cause):
    with pytest.raises(FormatError, match=cause):
        reader(content)


@pytest.mark.parametrize(
    ("kind", "token", "expected"),
    [
        ("U", "4279312947", [0x11, 0x22, 0x33]),
        ("I", "-15654349", [0x11, 0x22, 0x33]),
        ("F", "1122867", [0x11, 0x22, 0x33]),
        ("F", "1.57347180e-39", [0x11, 0x22, 0x33]),
        ("F", "-1.92915632e+38", [0x11, 0x22, 0x33]),
        ("F", "4.2108e+06", [0x80, 0x80, 0xE0]),
    ],
)
def test_ascii_packed_colors_are_unpacked(kind, token, expected):
    content = f"FIELDS x y z rgb\nTYPE F F F {kind}\nPOINTS 1\nDATA ascii\n1 2 3 {token}"
    assert read_pcd(content.encode()).colors.tolist() == [expected]


def test_signaling_nan_color_is_unpacked():
    header = b"FIELDS x y z rgba\nPOINTS 1\nDATA binary\n"
    cloud = read_pcd(header + struct.pack("<3fI", 1, 2, 3, 0xFF812233))
    assert cloud.colors.tolist() == [[0x81, 0x22, 0x33]]


@pytest.mark.usefixtures("lzf_decoder")
@pytest.mark.parametrize(
    ("stream", "expected"),
    [
        (b"\x03abcd\x20\x03", b"abcdabc"),
        (b"\x02abc\x20\x02", b"abcabc"),
        (b"\x01ab\xe0\x02\x01", b"ab" * 6 + b"a"),
    ],
)
def test_lzf_back_references_are_expanded(stream, expected):
    assert lzf.decompress_lzf(stream, len(expected)) == expected


@pytest.mark.usefixtures("lzf_decoder")
@pytest.mark.parametrize("stream", [b"", b"\x05ab", b"\x00a\x20\x05", b"\x00a\xe0", b"\x04abcde"])
def test_corrupt_lzf_is_rejected(stream):
    with pytest.raises(FormatError, match="compressed data"):
        lzf.decompress_lzf(stream, 4)
