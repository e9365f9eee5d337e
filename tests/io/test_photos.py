"""Reading photos, finding their matches, and the built-in pairs."""

import json
import struct
import subprocess
import sys
import zlib

import numpy as np
import pytest
from PIL import ExifTags, Image
from skimage import data
from skimage.measure import ransac
from skimage.transform import ProjectiveTransform, matrix_transform, warp

import ransac_viz as rv
from ransac_viz.common import extras, progress
from ransac_viz.core.model import DegenerateError
from ransac_viz.datasets import photo_pairs
from ransac_viz.export.record import serialize_run
from ransac_viz.io.photos.pair import Photo, PhotoPair, get_corners
from ransac_viz.io.photos.read import read_photos
from ransac_viz.models import get_builtin_models
from ransac_viz.models.transforms import Transform
from ransac_viz.options.ransac import TWO_VIEW_MODELS

CAT_PHOTO = data.chelsea()[40:220, 100:340]
WARPS = {
    "translation": [[1, 0, -30.4], [0, 1, 12.7], [0, 0, 1]],
    "similarity": [[-0.45, -0.78, 240], [0.78, -0.45, 40], [0, 0, 1]],
    "affine": [[1.1, 0.15, -30], [-0.05, 0.9, 15], [0, 0, 1]],
    "homography": [[1.1, 0.1, -30], [-0.05, 1.05, 10], [6e-4, 2e-4, 1]],
}
SQUARE = np.array([[10.0, 10], [90, 10], [90, 90], [10, 90]])


def compute_corner_error(matrix, expected_matrix, size):
    actual, expected = (
        matrix_transform(get_corners(size), np.array(each)) for each in (matrix, expected_matrix)
    )
    return np.linalg.norm(actual - expected, axis=1).max()


def compute_true_matrix(transform):
    a_to_photo, b_to_photo = map(photo_pairs.compute_crop_matrix, photo_pairs.CROPS[transform])
    return np.linalg.solve(b_to_photo, a_to_photo)


def read_photo(source):
    return read_photos(source, CAT_PHOTO)[0]


@pytest.fixture(scope="module")
def builtin_run():
    return rv.match()


def test_builtin_pair_has_outliers_that_ransac_rejects(builtin_run):
    points = builtin_run.data.points
    distances = np.hypot(
        *(matrix_transform(points[:, :2], compute_true_matrix("homography")) - points[:, 2:]).T
    )
    assert 60 <= len(points) <= 120
    assert 0.35 <= (distances > 3).mean() <= 0.45
    assert np.array_equal(builtin_run.inlier_mask, distances <= 3)
    assert (
        compute_corner_error(
            builtin_run.model.matrix,
            compute_true_matrix("homography"),
            photo_pairs.PLANAR_SIZE,
        )
        < 2
    )
    assert (builtin_run.data.space.a.is_synthetic, builtin_run.data.space.b.is_synthetic) == (
        False,
        True,
    )
    assert "CC0" in builtin_run.data.credit


def test_builtin_run_starts_with_poor_trials_and_improves(builtin_run):
    first, second = (trial.consensus.n_inliers for trial in builtin_run.trials[:2])
    assert second < first < builtin_run.n_inliers / 3
    assert sum(trial.is_best for trial in builtin_run.trials[1:]) == 1
    assert 24 <= len(builtin_run.trials) <= 80
    assert (builtin_run.outcome, builtin_run.threshold_source) == ("found", "auto")


@pytest.mark.parametrize(("sample_size", "name"), list(enumerate(photo_pairs.CROPS, 1)))
def test_each_model_aligns_its_builtin_pair(builtin_run, sample_size, name):
    run = builtin_run if name == "homography" else rv.match(model=name)
    assert (run.outcome, len(run.trials[0].subset)) == ("found", sample_size)
    assert (
        compute_corner_error(run.model.matrix, compute_true_matrix(name), photo_pairs.PLANAR_SIZE)
        < 1
    )
    assert run.n_inliers < 0.8 * len(run.data.points)


def test_stored_matches_are_those_of_the_builtin_photos(builtin_run):
    pair, (xa, ya, xb, yb) = (
        builtin_run.data.space,
        builtin_run.result.inliers.round().astype(int).T,
    )
    assert np.corrcoef(pair.a.preview[ya, xa].ravel(), pair.b.preview[yb, xb].ravel())[0, 1] > 0.98


def test_scikit_image_agrees_on_the_same_matches(builtin_run):
    positions = builtin_run.data.points[:, :2], builtin_run.data.points[:, 2:]
    reference, inliers = ransac(positions, ProjectiveTransform, 4, 3, max_trials=200, rng=0)
    assert np.array_equal(inliers, builtin_run.inlier_mask)
    assert (
        compute_corner_error(builtin_run.model.matrix, reference.params, photo_pairs.PLANAR_SIZE)
        < 0.01
    )


@pytest.mark.parametrize(
    ("options", "source"),
    [
        ({"residual_threshold": "auto", "score": "msac", "refit": "best"}, "auto"),
        ({"residual_threshold": 1.5, "min_samples": 5, "seed": 3}, "given"),
        ({"residual_threshold": 6}, "given"),
        ({"score": "lmeds"}, "lmeds"),
    ],
)
def test_variants_recover_the_homography_and_serialize_to_json(options, source):
    output = json.loads(json.dumps(serialize_run(rv.match(**options)), allow_nan=False))
    assert (output["outcome"], output["threshold_source"]) == ("found", source)
    assert output["model"]["kind"] == "homography"
    assert (
        compute_corner_error(
            output["model"]["matrix"],
            compute_true_matrix("homography"),
            photo_pairs.PLANAR_SIZE,
        )
        < 2
    )


@pytest.mark.parametrize("name", photo_pairs.CROPS)
def test_a_known_warp_is_recovered(name):
    second = warp(CAT_PHOTO, np.linalg.inv(WARPS[name]), order=3, preserve_range=True)
    run = rv.match(CAT_PHOTO, Image.fromarray(second.astype(np.uint8)), model=name)
    assert (run.outcome, run.problem.model_spec.name) == ("found", name)
    assert compute_corner_error(run.model.matrix, WARPS[name], (240, 180)) < 0.5


def test_large_photos_use_upright_full_resolution_coordinates(tmp_path):
    photo, exif = Image.fromarray(data.astronaut()), Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    a = photo.resize((2401, 1803), Image.BICUBIC, (0, 0, 400, 300))
    b = photo.resize((4003, 3005), Image.BICUBIC, (60, 30, 500, 360))
    a.save(tmp_path / "a.jpg")
    b.transpose(Image.ROTATE_90).save(tmp_path / "b.jpg", exif=exif)
    sx, sy = (4003 / 440) / (2401 / 400), (3005 / 330) / (1803 / 300)
    expected_matrix = [
        [sx, 0, (sx - 1) / 2 - 60 * 4003 / 440],
        [0, sy, (sy - 1) / 2 - 30 * 3005 / 330],
        [0, 0, 1],
    ]
    tasks = []
    with progress.use_progress_listener(lambda task, done, total: tasks.append(task)):
        run = rv.match(tmp_path / "a.jpg", str(tmp_path / "b.jpg"))
    assert compute_corner_error(run.model.matrix, expected_matrix, a.size) < 0.5
    assert run.data.space.b.size == (4003, 3005)
    assert run.data.space.b.preview.shape == (961, 1280, 3)
    assert run.residual_threshold == 10
    assert len(run.data.points) <= 300
    assert list(dict.fromkeys(tasks)) == ["Reading photos", "Finding matches", "Trials"]


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp"])
@pytest.mark.parametrize(
    ("orientation", "stored"),
    [
        (2, np.fliplr(CAT_PHOTO)),
        (3, np.rot90(CAT_PHOTO, 2)),
        (5, CAT_PHOTO.swapaxes(0, 1)),
        (6, np.rot90(CAT_PHOTO)),
        (8, np.rot90(CAT_PHOTO, -1)),
    ],
)
def test_exif_orientation_is_applied(tmp_path, orientation, stored, suffix):
    exif, path = Image.Exif(), tmp_path / f"rotated.{suffix}"
    exif[ExifTags.Base.Orientation] = orientation
    Image.fromarray(stored).save(path, exif=exif)
    photo = read_photo(path)
    assert photo.size == (240, 180)
    assert np.abs(photo.preview - CAT_PHOTO.astype(int)).mean() < 6


@pytest.mark.parametrize(
    ("mode", "suffix"),
    [("L", "jpg"), ("LA", "png"), ("RGBA", "png"), ("P", "gif"), ("CMYK", "jpg"), ("LAB", "tif")],
)
def test_color_modes_are_converted_to_rgb(tmp_path, mode, suffix):
    original = Image.fromarray(CAT_PHOTO)
    original.convert(mode, palette=Image.Palette.ADAPTIVE).save(tmp_path / f"a.{suffix}")
    expected = original.convert("L").convert("RGB") if mode in ("L", "LA") else original
    assert np.abs(read_photo(tmp_path / f"a.{suffix}").preview - np.array(expected, int)).mean() < 6


@pytest.mark.parametrize(
    ("dtype", "max_level", "suffix"),
    [("<u2", 65535, "png"), (">u2", 4095, "tif"), ("f4", 1, "tif")],
)
def test_high_bit_depth_gray_is_scaled_not_clipped(tmp_path, dtype, max_level, suffix):
    ramp = np.tile(np.arange(256), (20, 1))
    Image.fromarray((ramp / 255 * max_level).astype(dtype)).save(tmp_path / f"a.{suffix}")
    assert np.array_equal(read_photo(tmp_path / f"a.{suffix}").preview[..., 0], ramp)


def test_transparent_pixels_become_white():
    assert (
        read_photo(np.dstack([CAT_PHOTO, np.zeros_like(CAT_PHOTO[..., 0])])).preview == 255
    ).all()


@pytest.mark.parametrize("name", TWO_VIEW_MODELS)
@pytest.mark.parametrize(
    ("a", "b"),
    [
        (CAT_PHOTO, data.coins()[:180, :240]),
        (data.brick()[:200, :240], data.brick()[280:480, 260:500]),
        (data.coins()[:150, :240], data.coins()[155:, :240]),
    ],
    ids=["different", "bricks", "coins"],
)
def test_unrelated_photos_are_not_matched(a, b, name):
    assert rv.match(a, b, model=name, max_trials=300).outcome != "found"


@pytest.mark.parametrize("options", [{"residual_threshold": 60}, {"score": "lmeds"}])
def test_weak_correlation_is_unconvincing_at_a_large_threshold(options):
    rng = np.random.default_rng(0)
    points = rng.uniform(0, photo_pairs.PLANAR_SIZE * 2, (250, 4))
    points[:, 3] = points[:, 1] + rng.normal(
        0, 40, 250
    )  # y is correlated, as in unrelated landscapes
    assert (
        rv.match(matches=np.hsplit(points, 2), model="translation", **options).outcome
        == "unconvincing"
    )


def test_collinear_matches_are_rejected():
    points = np.tile([[0, 0], [20, 20], [50, 50], [0, 70]], 2)
    with pytest.raises(rv.InputError, match="too few for a sample, or are collinear"):
        rv.match(matches=np.hsplit(points, 2))


def test_no_keypoint_is_matched_twice(builtin_run):
    for positions in (builtin_run.data.points[:, :2], builtin_run.data.points[:, 2:]):
        distances = np.linalg.norm(positions[:, None] - positions, axis=2)
        assert (
            distances[np.triu_indices(len(positions), 1)].min() > 2 * builtin_run.residual_threshold
        )


@pytest.mark.parametrize(
    "image",
    [
        np.full((90, 120), 200, np.uint8),
        np.tile(np.arange(120, dtype=np.uint8), (90, 1)),
        CAT_PHOTO[:1, :1],
        CAT_PHOTO[:8, :8],
        CAT_PHOTO[:2],
    ],
)
def test_blank_and_tiny_photos_have_no_match(image):
    with pytest.raises(rv.InputError, match=r"^No convincing match:"):
        rv.match(image, CAT_PHOTO[:60, :80])


@pytest.mark.parametrize(
    ("name", "points_a", "points_b", "reason"),
    [
        ("similarity", SQUARE[:2], SQUARE[[0, 0]], "same_point"),
        ("similarity", SQUARE[:3], SQUARE[[0, 0, 0]], "same_point"),
        ("similarity", SQUARE[:2], SQUARE[:2] / 100, "folded"),
        ("affine", [[0, 0], [20, 20], [50, 50]], SQUARE[:3], "collinear"),
        ("affine", SQUARE, [[0, 0], [9, 9], [20, 20], [50, 50]], "collinear"),
        ("affine", SQUARE[:3], SQUARE[:3] * [-1, 1], "folded"),
        ("affine", SQUARE, SQUARE * [-1, 1], "folded"),
        ("homography", SQUARE, [[0, 0], [20, 20], [50, 50], [0, 70]], "collinear"),
        ("homography", SQUARE, SQUARE[[0, 1, 3, 2]], "folded"),
        ("homography", SQUARE / 4, [[0, 0], [20, 0], [60, 60], [0, 20]], "folded"),
    ],
)
def test_degenerate_samples_give_their_reason(name, points_a, points_b, reason):
    photo = Photo(np.zeros((1, 1, 3), np.uint8), (100, 100), "")
    with pytest.raises(DegenerateError, match=f"^{reason}$"):
        PhotoPair(photo, photo).check_model(
            get_builtin_models()[name].fit(np.hstack([points_a, points_b]))
        )


def test_overdetermined_fit_may_be_a_reflection():
    points = np.vstack([SQUARE, [[3, 7]]])
    model = get_builtin_models()["homography"].fit(np.hstack([points, points * [-1, 1]]))
    assert model.matrix == pytest.approx(np.diag([-1, 1, 1]))


def test_point_behind_the_horizon_has_an_infinite_residual():
    model = Transform(np.array([[1, 0, 0], [0, 1, 0], [-0.01, 0, 1]]))
    points = np.array([[50.0, 0, 103, 4], [100, 0, 0, 0], [200, 0, -200, 0]])
    assert model.residuals(points).tolist() == [5, np.inf, np.inf]


def build_png_header(width, height):
    """Return a PNG file that declares its size and has no pixel data."""
    chunks = b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0), b"IDAT"
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in chunks
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "Cannot read .*b.png: no such file"),
        (b"", "b.png is not an image"),
        (b"x,y\n1,2\n", "b.png is not an image"),
        (build_png_header(16_000, 16_000), "b.png has over 250 megapixels"),
        (build_png_header(100_000, 100_000), "b.png has over 250 megapixels"),
    ],
)
def test_invalid_file_is_rejected_before_the_other_is_decoded(tmp_path, content, message):
    (tmp_path / "a.png").write_bytes(build_png_header(16_320, 12_240))  # a phone's 200 megapixels
    if content is not None:
        (tmp_path / "b.png").write_bytes(content)
    limit = Image.MAX_IMAGE_PIXELS
    with pytest.raises(rv.InputError, match=message):
        rv.match(tmp_path / "a.png", tmp_path / "b.png")
    assert limit == Image.MAX_IMAGE_PIXELS


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp", "gif"])
def test_truncated_file_is_rejected(tmp_path, suffix):
    path = tmp_path / f"truncated.{suffix}"
    Image.fromarray(CAT_PHOTO).save(path)
    path.write_bytes(path.read_bytes()[:2000])
    with pytest.raises(rv.InputError, match="corrupt or truncated"):
        rv.match(CAT_PHOTO, path)


@pytest.mark.parametrize(
    "source", [CAT_PHOTO / 255, CAT_PHOTO[0, 0], CAT_PHOTO[..., :2], CAT_PHOTO[:0], [[1, 2]], 7]
)
def test_unsupported_objects_are_rejected(source):
    with pytest.raises(rv.InputError, match="Photo B must be"):
        rv.match(CAT_PHOTO, source)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "line"}, "`model` must be one of translation"),
        ({"score": "r2"}, "`score` must be one of count, msac, lmeds,"),
        ({"residual_threshold": "mad"}, "number of pixels"),
        ({"residual_threshold": 0}, "above 0"),
        ({"min_samples": 3}, "at least 4"),
        ({"polar": True}, "no option `polar`"),
        ({"b": None}, "two photos"),
    ],
)
def test_options_are_checked_before_any_photo_is_read(options, message):
    with pytest.raises(rv.InputError, match=message):
        rv.match(**{"a": "missing.jpg", "b": "missing.jpg"} | options)


def test_without_scikit_image_the_message_says_how_to_install_it(monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda module: None)
    with pytest.raises(rv.InputError, match="pip install scikit-image"):
        rv.match(CAT_PHOTO, CAT_PHOTO)


def test_numpy_and_scikit_image_are_imported_lazily():
    code = (
        "import sys, ransac_viz.io.photos; assert 'numpy' not in sys.modules;"
        "ransac_viz.match().diagnostics; assert not {'skimage', 'scipy'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
