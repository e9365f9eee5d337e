import numpy as np
import pytest
from PIL import ExifTags, Image
from skimage import data

import ransac_viz as rv

FULL_IMAGE = np.asarray(Image.fromarray(data.coffee()).resize((2100, 600)))  # wider than a preview
LEFT, RIGHT = FULL_IMAGE[:500, :1400], FULL_IMAGE[100:, 700:]
POINTS_A = np.random.default_rng(0).uniform([700, 100], [1399, 499], (30, 2))
MATCHES = POINTS_A, POINTS_A - [700, 100]


def test_two_crops_reconstruct_the_full_image(tmp_path):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Image.fromarray(np.rot90(LEFT)).save(tmp_path / "a.png", exif=exif, compress_level=0)
    rv.match(tmp_path / "a.png", RIGHT, matches=MATCHES, panorama=tmp_path / "p.png")
    panorama = np.asarray(Image.open(tmp_path / "p.png"))
    covered = np.ones((600, 2100), bool)
    covered[500:, :700] = covered[:100, 1400:] = False
    assert np.array_equal(panorama[..., 3], 255 * covered)
    assert np.abs(panorama[..., :3].astype(int) - FULL_IMAGE)[covered].max() <= 1


def test_exposure_difference_is_blended_smoothly(tmp_path):
    dark, light = (np.full((500, 1400), level, np.uint8) for level in (80, 160))
    rv.match(dark, light, matches=MATCHES, panorama=tmp_path / "p.jpg")
    row = np.asarray(Image.open(tmp_path / "p.jpg").convert("L"), int)[300]
    assert (row[0], row[-1]) == (80, 160)
    assert np.abs(np.diff(row)).max() <= 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"panorama": "p.gif"}, "path must end in"),
        ({"panorama": "p.png", "model": "fundamental"}, "`panorama` needs a model"),
    ],
)
def test_invalid_options_raise_before_photos_are_read(options, message):
    with pytest.raises(rv.InputError, match=message):
        rv.match("missing.jpg", "missing.jpg", **options)


def test_command_protects_inputs_and_rejects_unrelated_photos(cli, tmp_path):
    Image.new("L", (1400, 500)).save(tmp_path / "a.png")
    np.savetxt(tmp_path / "m.txt", np.hstack(MATCHES))
    command = "match", "a.png", "a.png", "--matches", "m.txt", "--max-trials", "50", "-o", "o.svg"
    assert "Wrote p.tif (2100x600)" in cli(*command, "--panorama", "p.tif").stdout
    assert "is the input" in cli(*command, "--panorama", "a.png", status=2).stderr
    assert "both" in cli("match", "-o", "p.png", "--panorama", "./p.png", status=2).stderr
    np.savetxt(tmp_path / "m.txt", np.c_[POINTS_A, POINTS_A[::-1]])
    assert "No convincing match" in cli(*command, "--panorama", "q.png", status=2).stderr
    assert not (tmp_path / "q.png").exists()
