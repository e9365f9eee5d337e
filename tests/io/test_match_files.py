"""Matches in the files that courses hand out, with no photos."""

import json

import numpy as np
import pytest
from scipy.io import savemat

import ransac_viz as rv

RNG = np.random.default_rng(0)
A = RNG.uniform(0, [400, 300], (55, 2))
B = np.vstack([A[:40] + np.array([20, 10]), RNG.uniform(0, [400, 300], (15, 2))])
MATCHES, ONES, LABELS = np.c_[A, B], np.ones(55), (np.arange(55) < 40) * 1
HOMOGENEOUS = np.c_[A, ONES, B, ONES]
ORDER, UNMATCHED = RNG.permutation(55), RNG.uniform(0, 300, (5, 2))


def write_arrays(path, arrays):
    if path.suffix == ".npz":
        np.savez(path, **arrays)
    else:
        savemat(path, arrays)
    return path


@pytest.mark.parametrize("suffix", ["npz", "mat"])
@pytest.mark.parametrize(
    "arrays",
    [
        {"pts1": A, "pts2": B},
        {"first": A, "other": B, "K": np.eye(3), "size": np.eye(2)},
        {"match_p_dst": B.T, "match_p_src": A.T},
        {"x2": HOMOGENEOUS.T[3:], "x1": HOMOGENEOUS.T[:3]},
        {"src": A[:, None], "dst": B[:, None], "labels": LABELS},
        {"data": HOMOGENEOUS.T, "label": LABELS, "img1": np.zeros((30, 40, 3), np.uint8)},
        {"matches": MATCHES, "P1": np.eye(3, 4)},
        {"x1": A[:, 0], "x2": B[:, 0], "y1": A[:, 1], "y2": B[:, 1]},
    ],
)
def test_array_layouts_give_the_same_matches(tmp_path, arrays, suffix):
    run = rv.match(matches=write_arrays(tmp_path / f"m.{suffix}", arrays), model="translation")
    assert np.array_equal(run.data.points, MATCHES)
    assert np.array_equal(run.inlier_mask, LABELS)


@pytest.mark.parametrize(
    ("name", "indices"),
    [
        ("m.npz", np.r_[ORDER.argsort(), [-1] * 5]),
        ("m.npz", np.c_[np.arange(55), ORDER.argsort()]),
        ("m.mat", np.c_[np.arange(55), ORDER.argsort()].T + 1.0),
    ],
)
def test_keypoints_are_paired_by_their_indices(tmp_path, name, indices):
    keypoints = {"keypoints0": np.r_[A, UNMATCHED], "keypoints1": np.r_[B[ORDER], UNMATCHED]}
    path = write_arrays(tmp_path / name, keypoints | {"matches": indices})
    assert np.array_equal(rv.match(matches=path).data.points, MATCHES)


def test_distances_rank_the_rows_that_have_values(tmp_path):
    arrays = {"a": np.r_[[[np.nan, 0]], A], "b": np.r_[[[0, 0]], B], "distance": np.r_[0, ORDER]}
    data = rv.match(matches=write_arrays(tmp_path / "m.npz", arrays), sampler="prosac").data
    assert np.array_equal(data.ranking, ORDER.argsort())
    assert [row.line for row in data.skipped] == [0]


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"pts1": A, "pts2": B[:50]}, "two arrays of x, y with the same length"),
        ({"a": np.c_[A, A[:, 0]], "b": np.c_[B, A[:, 0]]}, "two arrays of x, y"),
        ({"p": A, "q": B, "w": B}, "could be p and q; or p and w"),
        ({"kp1": A, "kp2": B, "matches": np.arange(55) + 9}, "indices do not fit"),
        ({"pts1": A * 1e200, "pts2": B}, "largest coordinate"),
        ({"pts1": A * 1e-200, "pts2": B * 0}, "largest coordinate"),
        ({"pts1": A * np.nan, "pts2": B}, "0 matches are too few"),
    ],
)
def test_unusable_arrays_are_rejected(tmp_path, arrays, message):
    with pytest.raises(rv.InputError, match=message):
        rv.match(matches=write_arrays(tmp_path / "m.npz", arrays))


@pytest.mark.parametrize("model", ["homography", "similarity"])
@pytest.mark.parametrize(("scale", "offset"), [(1, -200), (1, 1e5), (1 / 500, -0.4)])
def test_blank_frames_take_any_origin_and_unit(model, scale, offset):
    run = rv.match(matches=np.hsplit(MATCHES * scale + offset, 2), model=model)
    assert run.outcome == "found"
    assert np.array_equal(run.inlier_mask, LABELS)


@pytest.mark.parametrize("name", ["two.npz", "one.mat", "one.npy", "labeled.txt", "named.csv"])
def test_fit_points_to_match_which_reads_the_file(cli, name):
    np.savez("two.npz", pts1=A, pts2=B)
    savemat("one.mat", {"data": HOMOGENEOUS.T, "label": LABELS})
    np.save("one.npy", HOMOGENEOUS)
    np.savetxt("labeled.txt", np.c_[HOMOGENEOUS, LABELS], "%.8g")
    np.savetxt("named.csv", MATCHES, "%.8g", ",", header="x1,y1,x2,y2", comments="")
    assert "use `match` with --matches" in cli("fit", name, status=2).stderr
    assert rv.match(matches=name).data.points == pytest.approx(MATCHES)


def test_match_needs_photos_only_for_a_panorama(cli):
    np.savez("m.npz", pts1=A, pts2=B)
    command = "match", "--matches", "m.npz", "--clips", "result", "--no-motion"
    output = json.loads(cli(*command, "--json").stdout)
    assert np.array(output["model"]["matrix"])[:2, 2] == pytest.approx([20, 10])
    assert "needs the two photos" in cli(*command, "--panorama", "p.jpg", status=2).stderr
