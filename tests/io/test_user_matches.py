"""Matches that the user supplies as arrays or as a table."""

import json

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from skimage import data

import ransac_viz as rv

PHOTO_A, PHOTO_B = np.zeros((300, 500), np.uint8), np.zeros((400, 700), np.uint8)
_rng = np.random.default_rng(0)
POINTS_A = _rng.uniform(0, [499, 299], (60, 2))
POINTS_B = POINTS_A * 1.3 + [20, 5]
POINTS_B[40:] = _rng.uniform(0, [699, 399], (20, 2))
MATCHES, DISTANCES = np.c_[POINTS_A, POINTS_B], _rng.permutation(60)
TABLE = pd.DataFrame(MATCHES, columns=["xa", "ya", "xb", "yb"]).assign(distance=DISTANCES)


@pytest.mark.parametrize("shape", [(-1, 2), (-1, 1, 2), (1, -1, 2)])
def test_arrays_are_used_unchanged(shape):
    run = rv.match(
        PHOTO_A, PHOTO_B, matches=(POINTS_A.reshape(shape), POINTS_B.reshape(shape).tolist())
    )
    assert np.array_equal(run.data.points, MATCHES)
    assert np.flatnonzero(run.inlier_mask).tolist() == list(range(40))
    assert run.model.matrix == pytest.approx(np.array([[1.3, 0, 20], [0, 1.3, 5], [0, 0, 1]]))


def test_large_match_sets_are_not_subsampled():
    points_a = np.random.default_rng(0).uniform(0, [499, 299], (20_000, 2)).astype(np.float32)
    assert rv.match(PHOTO_A, PHOTO_B, matches=(points_a, points_a + 9)).n_inliers == 20_000


@pytest.mark.parametrize(
    ("text", "is_ranked"),
    [
        (TABLE.to_csv(index=False), True),
        (TABLE[["distance", "xa", "xb", "ya", "yb"]].to_csv(), True),
        (TABLE.to_csv(index=False, header=False, sep=" "), True),
        (TABLE.iloc[:, :4].to_csv(index=False, header=["x1", "y1", "x2", "y2"]), False),
        (TABLE.rename(columns={"distance": "confidence"}).to_csv(index=False), False),
    ],
    ids=["standard", "reordered", "no header", "other names", "confidence column"],
)
def test_a_table_gives_matches_and_their_ranking(tmp_path, text, is_ranked):
    (tmp_path / "m.txt").write_text(text)
    dataset = rv.match(PHOTO_A, PHOTO_B, matches=tmp_path / "m.txt").data
    assert dataset.points == pytest.approx(MATCHES, abs=1e-9)
    assert np.array_equal(dataset.ranking, DISTANCES.argsort() if is_ranked else None)


def read_matches(source):
    return rv.match(PHOTO_A, PHOTO_B, matches=source, max_trials=10).data


def read_match_file(tmp_path, text):
    (tmp_path / "m.csv").write_text(text, encoding="utf-8")
    return read_matches(tmp_path / "m.csv")


@pytest.mark.parametrize(
    "header",
    [
        "x_a,y_a,x_b,y_b",
        "Ax,Ay,Bx,By",
        "x0,y0,x1,y1",
        "x1 (px),y1 (px),x2 (px),y2 (px)",
        "u1,v1,u2,v2",
        "xl,yl,xr,yr",
        "xs,ys,xd,yd",
        "x,y,x',y'",
        "src_x,src_y,dst_x,dst_y",
        "leftX,leftY,rightX,rightY",
        "query_u,query_v,train_u,train_v",
        "img1.pt.x,img1.pt.y,img2.pt.x,img2.pt.y",
        "col_prev,row_prev,col_next,row_next",
        "c0,r0,c1,r1",
    ],
)
def test_columns_are_selected_by_name_in_any_order(tmp_path, header):
    names = header.split(",")
    dataframe = pd.DataFrame(MATCHES, columns=names).assign(
        id=range(60), queryIdx=DISTANCES, score=0.5
    )
    for order in (
        dataframe.columns,
        dataframe.columns[::-1],
        dataframe.columns[[4, 0, 2, 6, 1, 3]],
    ):
        dataset = read_match_file(tmp_path, dataframe[order].to_csv(index=False))
        assert dataset.points == pytest.approx(MATCHES)
        assert dataset.notes == (f"Took {', '.join(map(repr, names))} as xa, ya, xb and yb.",)


@pytest.mark.parametrize(
    "header", ["cam_x,cam_y,map_x,map_y", "x,y,x,y", "x,y,u,v", "V1,V2,V3,V4", "0,1,2,3"]
)
def test_names_that_imply_no_order_keep_the_file_order(tmp_path, header):
    text = TABLE.iloc[:, :4].to_csv(index=False, header=header.split(","))
    assert read_match_file(tmp_path, text).points == pytest.approx(MATCHES)


@pytest.mark.parametrize(
    "header",
    ["x,y,dx,dy", "east1,east2,north1,north2", "p,q,s,t,w", "x1,y1,a,b", "x1,y1,x2,y2,x3,y3"],
)
def test_ambiguous_header_is_rejected(tmp_path, header):
    names = header.split(",")
    dataframe = pd.DataFrame(np.c_[MATCHES, POINTS_A][:, : len(names)], columns=names)
    with pytest.raises(rv.InputError, match="Name them xa, ya, xb and yb"):
        read_match_file(tmp_path, dataframe.to_csv(index=False))


@pytest.mark.parametrize(
    ("values", "is_ranked"),
    [
        (np.c_[np.arange(101, 281, 3), MATCHES], False),
        (np.c_[np.arange(60), MATCHES, DISTANCES], True),
        (np.c_[POINTS_A, np.ones(60), POINTS_B, np.ones(60)], False),
    ],
    ids=["id", "id and distance", "homogeneous"],
)
def test_headerless_columns_are_selected_by_position(tmp_path, values, is_ranked):
    dataset = read_match_file(tmp_path, pd.DataFrame(values).to_csv(index=False, header=False))
    assert dataset.points == pytest.approx(MATCHES)
    assert np.array_equal(dataset.ranking, DISTANCES.argsort() if is_ranked else None)


def test_matches_without_a_distance_are_kept_and_ranked_last(tmp_path):
    distances = np.r_[np.full(50, np.nan), np.arange(10)[::-1]]
    from_file = read_match_file(tmp_path, TABLE.assign(distance=distances).to_csv(index=False))
    for dataset in (from_file, read_matches((POINTS_A, POINTS_B, distances))):
        assert dataset.points == pytest.approx(MATCHES)
        assert dataset.ranking.tolist() == [*range(59, 49, -1), *range(50)]
    with pytest.raises(rv.InputError, match="a column named distance"):
        rv.match(
            PHOTO_A, PHOTO_B, matches=(POINTS_A, POINTS_B, np.full(60, np.nan)), sampler="prosac"
        )


def test_distances_stay_aligned_when_a_row_is_skipped(tmp_path):
    table = TABLE.assign(xb=TABLE["xb"].mask(TABLE.index == 0))
    dataset = read_match_file(tmp_path, table.to_csv(index=False))
    assert np.array_equal(dataset.ranking, DISTANCES[1:].argsort())


def test_tracks_slightly_out_of_bounds_are_accepted():
    tracked = POINTS_A + np.array([45, -20])
    run = rv.match(PHOTO_A, PHOTO_A, matches=(POINTS_A, tracked), model="translation")
    assert run.n_inliers == 60
    assert "lie outside the photos" in run.data.notes[-1]
    with pytest.raises(rv.InputError, match="x and y are swapped"):
        rv.match(PHOTO_A, PHOTO_A, matches=(POINTS_A[:, ::-1], tracked[:, ::-1]))


@pytest.mark.parametrize(
    ("matches", "message"),
    [
        ((POINTS_A[:, ::-1], POINTS_B[:, ::-1]), r"x and y are swapped.*\(row, column\)"),
        ((POINTS_B, POINTS_A), "A and B are swapped"),
        ((MATCHES[:, [0, 2]], MATCHES[:, [1, 3]]), "xa, xb, ya, yb"),
        ((POINTS_A * 2, POINTS_B * 2), "copies at least 1.9 times as large"),
        ((POINTS_A * 1.12, POINTS_B * 1.12), "copies at least 1.1 times as large"),
        ((POINTS_A / [500, 300], POINTS_B / [700, 400]), "normalized"),
        ((POINTS_A - [250, 150], POINTS_B - [350, 200]), "top left corner"),
        ((POINTS_A, np.r_[[[-99, -99]], POINTS_B[1:]]), "^1 of the 60 .* x = -99.* placeholders"),
        ((POINTS_A, POINTS_B[:50]), "60 and 50 rows"),
        ((POINTS_A, np.r_[POINTS_B[:59], [[np.nan, 0]]]), "Match 59"),
        ((POINTS_A.T, POINTS_B.T), "a row of x, y"),
        (MATCHES, "a row of x, y"),
        ((POINTS_A[:3], POINTS_B[:3]), "3 matches are too few"),
        ((POINTS_A[:0], POINTS_B[:0]), "0 matches are too few"),
        ("missing.csv", "Cannot read missing.csv"),
    ],
)
def test_invalid_matches_error_names_the_cause(matches, message):
    with pytest.raises(rv.InputError, match=message):
        rv.match(PHOTO_A, PHOTO_B, matches=matches)


def test_swapped_axes_are_detected_in_square_photos():
    a, b = data.astronaut()[:400, :400], data.astronaut()[20:420, 90:490]
    points_b = np.random.default_rng(0).uniform(0, 300, (100, 2))
    points_a = points_b + np.array([90, 20])
    points_b[70:] = points_b[:69:-1]
    assert rv.match(a, b, matches=(points_a, points_b)).n_inliers == 70
    with pytest.raises(rv.InputError, match="correlates only if x and y are swapped"):
        rv.match(a, b, matches=(points_a[:, ::-1], points_b[:, ::-1]))


def test_cli_reads_a_matches_file_and_does_not_overwrite_it(cli, tmp_path):
    Image.fromarray(PHOTO_A).save(tmp_path / "a.png")
    Image.fromarray(PHOTO_B).save(tmp_path / "b.png")
    TABLE.to_csv(tmp_path / "m.svg", index=False)
    command = "match", "a.png", "b.png", "--matches", "m.svg"
    output = json.loads(cli(*command, "--sampler", "prosac", "--json", "-o", "out.svg").stdout)
    assert output["inliers"] == list(range(40))
    assert sorted(output["trials"][0]["subset"]) == sorted(DISTANCES.argsort()[:4])
    assert "is the input" in cli(*command, "-o", "m.svg", status=2).stderr
    TABLE.iloc[:, :3].to_csv(tmp_path / "m.svg", index=False)
    assert "not a table of matches" in cli(*command, status=2).stderr
