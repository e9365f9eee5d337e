"""The built-in photo pairs. tools/make_photo_pairs.py detects and stores their matches."""

from dataclasses import replace
from importlib.resources import files

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from ransac_viz.core.arrays import Floats
from ransac_viz.core.data import Dataset
from ransac_viz.io.photos.pair import COLUMNS, Photo, PhotoPair, get_corners, warp_image
from ransac_viz.models.transforms import Homography

SAMPLE_DIRECTORY = files("ransac_viz.datasets") / "samples"
PLANAR_CREDIT = "Photo: Rachel Michetti, CC0"
STEREO_CREDIT = "Photos: Middlebury stereo datasets, Scharstein and others, 2014"
PLANAR_SIZE = (480, 360)
Crop = tuple[tuple[int, int], ...]  # corners in the 600x400 photo, clockwise from the top left
ROTATED_CROP = ((150, 60), (478, 24), (505, 270), (177, 306))
# For each model, the crops A and B that it can align.
CROPS: dict[str, tuple[Crop, Crop]] = {
    "translation": (
        ((60, 0), (500, 0), (500, 330), (60, 330)),
        ((150, 60), (590, 60), (590, 390), (150, 390)),
    ),
    "similarity": (ROTATED_CROP, ((60, 2), (588, 2), (588, 398), (60, 398))),
    "affine": (ROTATED_CROP, ((30, 2), (520, 2), (598, 380), (108, 380))),
    "homography": (ROTATED_CROP, ((60, 2), (575, 2), (595, 398), (85, 352))),
}
EXPOSURE_B = 0.9
NOISE_B = 4  # standard deviation, in gray levels
# A cube with a photo on each visible face. Each face has its corners, clockwise from the top left,
# and the file and the square (left, top, right, bottom) that it shows.
CUBE_FACES = (
    (((-1, -1, -1), (1, -1, -1), (1, 1, -1), (-1, 1, -1)), "motorcycle-a", (170, 30, 620, 480)),
    (((1, -1, -1), (1, -1, 1), (1, 1, 1), (1, 1, -1)), "coffee", (100, 0, 500, 400)),
    (((-1, -1, 1), (1, -1, 1), (1, -1, -1), (-1, -1, -1)), "motorcycle-a", (490, 0, 740, 250)),
)
CUBE_VIEWS = ((36, 30), (53, 25))  # the azimuth and elevation of A and B, in degrees
CUBE_BACKGROUND = (206, 212, 220)
CUBE_DISTANCE, CUBE_FOCAL_LENGTH, CUBE_SIZE = 8, 940, (480, 400)
# The order of the matches determines which ones a seed samples. With these orders, each default
# run starts with one wrong match in its sample, and its first good sample wins.
ORDER_SEEDS = {
    "translation": 27,
    "similarity": 19,
    "affine": 1383,
    "homography": 613867,
    "fundamental": 10212204,
    "cube": 1708,
}


def load_builtin_pair(model: str, instance_count: int = 1) -> Dataset:
    """Return the pair that suits `model`, with its matches shuffled."""
    if model == Homography.name and instance_count > 1:
        model, data = "cube", _load_matches("cube", render_cube_pair())
        data = replace(data, credit=f"{PLANAR_CREDIT}. {STEREO_CREDIT}")
    else:
        data = _load_planar_pair(model) if model in CROPS else load_stereo_pair()
    order = np.random.default_rng(ORDER_SEEDS[model]).permutation(len(data.points))
    return replace(data, points=data.points[order], ranking=order.argsort())


def load_stereo_pair() -> Dataset:
    """Return a real pair. It is rectified, so a correct match has the same y in both photos."""
    images = {name: _load_image(f"motorcycle-{name.lower()}") for name in "AB"}
    pair = PhotoPair(*(Photo(np.asarray(each), each.size, name) for name, each in images.items()))
    return replace(_load_matches("motorcycle", pair), credit=STEREO_CREDIT)


def _load_planar_pair(transform: str) -> Dataset:
    """Return two views of one photo that `transform` relates."""
    image = _load_image("coffee")
    a, b = (
        np.asarray(warp_image(image, image.size, compute_crop_matrix(crop), PLANAR_SIZE), float)
        for crop in CROPS[transform]
    )
    data = _load_matches(f"coffee-{transform}", PhotoPair(*simulate_photos(a, b)))
    return replace(data, name="coffee", credit=PLANAR_CREDIT)


def render_cube_pair() -> PhotoPair:
    photos = []
    for name, view in zip("AB", CUBE_VIEWS, strict=True):
        image = Image.new("RGB", CUBE_SIZE, CUBE_BACKGROUND)
        for corners, file_name, square in CUBE_FACES:
            texture = _load_image(file_name).crop(square).convert("RGBA")
            matches = np.hstack([project_cube(corners, *view), get_corners(texture.size)])
            face = warp_image(texture, texture.size, Homography.fit(matches).matrix, CUBE_SIZE)
            image.paste(face, mask=face)
        photos.append(Photo(np.asarray(image), CUBE_SIZE, name, is_synthetic=True))
    return PhotoPair(*photos)


def project_cube(points: ArrayLike, azimuth: float, elevation: float) -> Floats:
    """Return the pixels of `points` in a camera that faces the origin. y is down."""
    x, y, z = np.transpose(points)
    turned = (x + 1j * z) * np.exp(-1j * np.radians(azimuth))
    tilted = (y + 1j * turned.imag) * np.exp(1j * np.radians(elevation))
    xy = np.column_stack([turned.real, tilted.real]) / (CUBE_DISTANCE + tilted.imag[:, None])
    return np.asarray(CUBE_FOCAL_LENGTH * xy + np.divide(CUBE_SIZE, 2))


def simulate_photos(pixels_a: Floats, pixels_b: Floats) -> tuple[Photo, Photo]:
    """Give B its own exposure and sensor noise, as a second photo would have."""
    noise = np.random.default_rng(0).normal(0, NOISE_B, (*pixels_b.shape[:2], 1))
    a, b = (
        pixels.round().clip(0, 255).astype(np.uint8)
        for pixels in (pixels_a, EXPOSURE_B * pixels_b + noise)
    )
    return Photo(a, PLANAR_SIZE, "A"), Photo(b, PLANAR_SIZE, "B", is_synthetic=True)


def compute_crop_matrix(crop: Crop) -> Floats:
    """Return the homography from the pixels of a view to those of the original photo."""
    return Homography.fit(np.hstack([get_corners(PLANAR_SIZE), crop])).matrix


def _load_matches(name: str, pair: PhotoPair) -> Dataset:
    """The file lists the matches by ascending descriptor distance."""
    rows = (SAMPLE_DIRECTORY / f"{name}.csv").read_text("utf-8").splitlines()[1:]
    matches = np.loadtxt(rows, delimiter=",")
    return Dataset(matches, COLUMNS, name, space=pair, ranking=np.arange(len(matches)))


def _load_image(name: str) -> Image.Image:
    with (SAMPLE_DIRECTORY / f"{name}.jpg").open("rb") as file, Image.open(file) as image:
        return image.convert("RGB")
