"""Read files, arrays and Pillow images as upright RGB Photos, within the size limit."""

import os
import re
import sys
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from ransac_viz.common import progress
from ransac_viz.common.errors import InputError
from ransac_viz.common.extras import require_module
from ransac_viz.common.limits import MAX_PHOTO_PIXELS
from ransac_viz.io.photos.pair import Photo

PhotoSource = str | os.PathLike[str] | NDArray[np.uint8] | Image.Image

MAX_PREVIEW_SIDE = 1280
FORMATS = ["JPEG", "PNG", "TIFF", "WEBP", "BMP", "GIF", "PPM", "JPEG2000"]
if "AVIF" in Image.registered_extensions().values():  # from Pillow 11.3
    FORMATS.append("AVIF")
RGB16_RAW_MODE = re.compile(r"RGB[AX]?;16[BLN]")  # Pillow's raw modes for 16-bit color
MIN_FULL_RANGE_HIGH_BYTE = 64  # data of 14 bits or fewer stays below this
WHITE_IS_ZERO, SEPARATE_PLANES = 0, 2  # values of TIFF's tags
TRANSPOSED_ORIENTATIONS = (5, 6, 7, 8)  # the EXIF orientations that swap width and height


def read_photos(a: PhotoSource, b: PhotoSource) -> tuple[Photo, Photo]:
    """Return the photos `a` and `b`. Both headers are validated before either is decoded."""
    with _override_pillow_checks(), ExitStack() as exit_stack:
        opened = [_open_image(a, "A", exit_stack), _open_image(b, "B", exit_stack)]
        photos = []
        for index, (image, name, path) in enumerate(opened):
            progress.report("Reading photos", index, 2)
            with _translate_image_errors(name):
                photos.append(_decode_photo(image, name, path))
    progress.report("Reading photos", 2, 2)
    return photos[0], photos[1]


def load_full_image(photo: Photo) -> Image.Image:
    """Return `photo` upright at full resolution. A large file is decoded again to save memory."""
    if photo.path is None or max(photo.size) <= MAX_PREVIEW_SIDE:
        return photo.original or Image.fromarray(photo.preview)
    with _override_pillow_checks(), ExitStack() as exit_stack, _translate_image_errors(photo.name):
        image, _, path = _open_image(photo.path, photo.name, exit_stack)
        return _apply_orientation(_load_rgb(image, path), image)


@contextmanager
def _override_pillow_checks() -> Iterator[None]:
    """Raise Pillow's pixel limit to fit phone photos, and suppress its EXIF warnings."""
    limit, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, MAX_PHOTO_PIXELS
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="PIL")
            yield
    finally:
        Image.MAX_IMAGE_PIXELS = limit


@contextmanager
def _translate_image_errors(name: str) -> Iterator[None]:
    try:
        yield
    except UnidentifiedImageError:
        raise InputError(
            f"{name} is not an image that can be read. Save it as JPEG, PNG, TIFF or WebP."
        ) from None
    except Image.DecompressionBombError:
        raise _build_size_error(name) from None
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        if isinstance(error, OSError) and error.strerror:
            cause = error.strerror.lower()
            raise InputError(f"Cannot read {name}: {cause}. Check the path.") from None
        raise InputError(f"{name} is corrupt or truncated. Copy or save it again.") from error


def _build_size_error(name: str) -> InputError:
    return InputError(f"{name} has over {MAX_PHOTO_PIXELS / 1e6:g} megapixels. Scale it down.")


def _open_image(
    source: object, name: str, exit_stack: ExitStack
) -> tuple[Image.Image, str, Path | None]:
    path = None
    if isinstance(source, str | os.PathLike):
        path = Path(source).expanduser()
        name = path.name
        with _translate_image_errors(str(path)):
            source = exit_stack.enter_context(Image.open(path, formats=FORMATS))
    elif isinstance(source, np.ndarray) and source.dtype == np.uint8:
        is_image_shape = source.ndim >= 2 and source.shape[2:] in ((), (3,), (4,))
        source = Image.fromarray(source) if is_image_shape else None
    if not isinstance(source, Image.Image) or 0 in source.size:
        raise InputError(
            f"Photo {name} must be a path, a Pillow image, or a uint8 array of rows and columns "
            "that is grayscale, RGB or RGBA."
        )
    if source.width * source.height > MAX_PHOTO_PIXELS:
        raise _build_size_error(name)
    return source, name, path


def _decode_photo(image: Image.Image, name: str, path: Path | None) -> Photo:
    width, height = image.size
    scale = min(1, MAX_PREVIEW_SIDE / max(width, height))
    preview_size = max(1, round(width * scale)), max(1, round(height * scale))
    # draft() speeds up JPEG decoding, but mutates the image, so it is skipped for the caller's.
    draft = image.draft(None, preview_size) if path else None
    rgb = _load_rgb(image, path)
    preview = _apply_orientation(
        rgb.resize(preview_size, Image.Resampling.LANCZOS, draft and draft[1]), image
    )
    size = (
        (height, width) if _get_orientation(image) in TRANSPOSED_ORIENTATIONS else (width, height)
    )
    original = _apply_orientation(rgb, image) if path is None and scale < 1 else None
    return Photo(np.asarray(preview), size, name, path and path.absolute(), original=original)


def _load_rgb(image: Image.Image, path: Path | None) -> Image.Image:
    """Return an RGB copy of `image` with 8 bits per channel."""
    is_rgb16 = any(RGB16_RAW_MODE.search(str(tile)) for tile in _get_tiles(image))
    image.load()
    if path and _is_planar_rgb16(image):
        return _convert_to_rgb(_read_planar_tiff(path))
    return _convert_to_rgb(_rescale_rgb16(image, path) if path and is_rgb16 else image)


def _get_orientation(image: Image.Image) -> object:
    return image.getexif().get(ExifTags.Base.Orientation, 1)


def _apply_orientation(copy: Image.Image, source: Image.Image) -> Image.Image:
    """Return `copy` transposed according to the EXIF orientation of `source`."""
    copy.info.clear()
    copy.getexif()[ExifTags.Base.Orientation] = _get_orientation(source)
    return ImageOps.exif_transpose(copy)


def _get_tiles(image: Image.Image) -> list[Any]:
    """Return Pillow's tile descriptors, which are empty once `image` is loaded."""
    return list(getattr(image, "tile", []))


def _is_planar_rgb16(image: Image.Image) -> bool:
    """Return True for a planar 16-bit RGB TIFF, which Pillow decodes incorrectly."""
    tags = getattr(image, "tag_v2", {})
    return (
        image.mode == "RGB"
        and tags.get(ExifTags.Base.PlanarConfiguration) == SEPARATE_PLANES
        and 16 in tags.get(ExifTags.Base.BitsPerSample, ())
        # tifffile needs imagecodecs for other compression methods.
        and image.info.get("compression") in ("raw", "tiff_adobe_deflate")
    )


def _read_planar_tiff(path: Path) -> Image.Image:
    require_module("photos", "tifffile", "scikit-image", "Reading a planar 16-bit TIFF")
    import tifffile  # a dependency of scikit-image

    planes = tifffile.imread(path, key=0)[:3].astype(np.float32)
    return Image.fromarray(_scale_to_uint8(np.dstack(list(planes))))


def _rescale_rgb16(high_bytes: Image.Image, path: Path) -> Image.Image:
    """Rescale a dark 16-bit image by decoding its low bytes too.

    Pillow keeps only the high bytes, which are nearly zero for a 12-bit sensor.
    """
    pixels = np.array(high_bytes)
    if pixels[..., :3].max() >= MIN_FULL_RANGE_HIGH_BYTE:
        return high_bytes
    with Image.open(path, formats=FORMATS) as low_bytes:
        low_bytes.tile = [
            tile._replace(args=_swap_byte_order(tile.args)) for tile in _get_tiles(low_bytes)
        ]
        levels = pixels[..., :3] * np.float32(256) + np.asarray(low_bytes)[..., :3]
    pixels[..., :3] = _scale_to_uint8(levels)
    return Image.fromarray(pixels)


def _swap_byte_order(arguments: str | tuple[Any, ...]) -> str | tuple[Any, ...]:
    """Return the decoder `arguments` with the byte order suffix (B, L or N) reversed."""
    if isinstance(arguments, tuple):
        return _swap_byte_order(arguments[0]), *arguments[1:]
    is_big_endian = arguments.endswith("B") or (arguments.endswith("N") and sys.byteorder == "big")
    return arguments[:-1] + ("L" if is_big_endian else "B")


def _scale_to_uint8(levels: NDArray[np.float32]) -> NDArray[np.uint8]:
    levels -= min(float(levels.min()), 0)
    levels *= 255 / (levels.max() or 1)
    return levels.round().astype(np.uint8)


def _convert_to_rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith(("I", "F")):  # Pillow would clip these at 255, and not scale them
        levels = np.nan_to_num(np.array(image, np.float32), copy=False, posinf=0, neginf=0)
        gray = _scale_to_uint8(levels)
        # Pillow applies this tag only up to 8 bits.
        photometric = getattr(image, "tag_v2", {}).get(ExifTags.Base.PhotometricInterpretation)
        image = Image.fromarray(255 - gray if photometric == WHITE_IS_ZERO else gray)
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")
