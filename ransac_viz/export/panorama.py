"""Stitching of two photos into a panorama, at full resolution and without annotations."""

import io
import math
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ransac_viz.common import progress
from ransac_viz.common.errors import InputError
from ransac_viz.common.limits import MAX_PHOTO_PIXELS
from ransac_viz.core.arrays import Floats
from ransac_viz.export.files import check_writable, write_file
from ransac_viz.export.input_files import InputFiles
from ransac_viz.io.photos.pair import PhotoPair, get_corners, warp_image
from ransac_viz.io.photos.read import load_full_image

# By suffix: Pillow's format, its maximum side length in pixels, and its save options.
FORMATS: dict[str, tuple[str, float, dict[str, Any]]] = {
    **dict.fromkeys((".jpg", ".jpeg"), ("JPEG", 65_500, {"quality": 95})),
    **dict.fromkeys((".tif", ".tiff"), ("TIFF", math.inf, {"compression": "tiff_adobe_deflate"})),
    ".png": ("PNG", math.inf, {"compress_level": 3}),
    ".webp": ("WEBP", 16_383, {"quality": 95}),
}
STRIP_PIXELS = 1_000_000  # blended at a time, which bounds memory
WEIGHT_IMAGE_SIZE = 256


def check_panorama(path: Path, inputs: InputFiles) -> None:
    check_writable(path, inputs)
    if path.suffix.lower() not in FORMATS:
        raise InputError(
            f"The panorama path must end in .jpg, .png, .tif or .webp, not {path.name}."
        )


def write_panorama(
    path: Path, pair: PhotoPair, matrix: Floats, inputs: InputFiles
) -> tuple[int, int]:
    """Warp photo A by `matrix` onto the pixel grid of photo B. Return (width, height)."""
    image_format, max_side, options = FORMATS[path.suffix.lower()]
    projected = np.column_stack([get_corners(pair.a.size), np.ones(4)]) @ matrix.T
    corners = np.concatenate([projected[:, :2] / projected[:, 2:], get_corners(pair.b.size)]) + 0.5
    origin = corners.min(axis=0).round()
    width, height = (corners.max(axis=0).round() - origin).tolist()
    if not width * height <= MAX_PHOTO_PIXELS or max(width, height) > max_side:
        raise InputError(
            f"The panorama would be {width:,.0f}x{height:,.0f} pixels, too large for {path.name}. "
            "Swap the photos, scale them down, or use .png."
        )
    panorama = _blend_photos(pair, matrix, origin, (int(width), int(height)))
    buffer = io.BytesIO()
    (panorama.convert("RGB") if image_format == "JPEG" else panorama).save(
        buffer, image_format, **options
    )
    write_file(path, buffer.getvalue(), inputs)
    return panorama.size


def _blend_photos(
    pair: PhotoPair, matrix: Floats, origin: Floats, size: tuple[int, int]
) -> Image.Image:
    """Feather the overlap: a photo's weight falls to 0 at its border, which hides the seam."""
    photos = [
        (load_full_image(pair.a), np.linalg.inv(matrix)),
        (load_full_image(pair.b), np.eye(3)),
    ]
    panorama, (width, height), weight = Image.new("RGBA", size), size, _build_feather_weights()
    n_rows = max(1, STRIP_PIXELS // width)
    for top in range(0, height, n_rows):
        strip = width, min(n_rows, height - top)
        strip_to_b = np.array([[1, 0, origin[0]], [0, 1, origin[1] + top], [0, 0, 1]])
        colors, weights = [], []
        for image, from_b in photos:
            to_photo = from_b @ strip_to_b
            colors.append(warp_image(image, image.size, to_photo, strip))
            weights.append(np.asarray(warp_image(weight, image.size, to_photo, strip)))
        total = weights[0] + weights[1]
        fraction_of_a = np.divide(weights[0], total, out=np.zeros_like(total), where=total > 0)
        blend = Image.composite(
            colors[0], colors[1], Image.fromarray(_convert_to_uint8(fraction_of_a))
        )
        blend.putalpha(Image.fromarray(_convert_to_uint8(total > 0)))
        panorama.paste(blend, (0, top))
        progress.report("Panorama", top + strip[1], height)
    return panorama


def _build_feather_weights() -> Image.Image:
    positions = (np.arange(WEIGHT_IMAGE_SIZE, dtype=np.float32) + 0.5) / WEIGHT_IMAGE_SIZE
    tent = np.minimum(positions, 1 - positions)
    return Image.fromarray(np.outer(tent, tent))


def _convert_to_uint8(fractions: NDArray[Any]) -> NDArray[np.uint8]:
    return np.asarray(np.round(255.0 * fractions), dtype=np.uint8)
