"""GIF. imageio writes the first frame, and each later one is a patch of the pixels that changed.

That is several times as fast as giving imageio whole frames to compare.
"""

import struct
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from io import FileIO
from tempfile import TemporaryFile, gettempdir

import imageio.v3 as iio
from PIL import Image

from ransac_viz.backends.frame_sequence import FrameSequence
from ransac_viz.export.files import translate_write_errors
from ransac_viz.export.indexing import Patch, generate_patches
from ransac_viz.export.palette import TRANSPARENT_COLOR, build_palette

DO_NOT_DISPOSE = 1  # a frame stays under the next
TRAILER = b";"
# The blocks of the GIF89a specification.
SCREEN_DESCRIPTOR = struct.Struct("<6sHHBBB")  # signature, width, height, flags, ...
GRAPHIC_CONTROL = struct.Struct("<3sBHBx")  # introducer, flags, centiseconds, transparent index
IMAGE_POSITION = struct.Struct("<cHH")  # separator, left, top


def encode_gif(sequence: FrameSequence, shade_count: int) -> bytes:
    palette = build_palette(sequence, shade_count)
    patches = generate_patches(sequence.render_frames(), palette, transparent=len(palette))
    first = next(patches)
    assert first
    images = _compress_patches(patches)
    first_ms, *durations = _merge_durations(sequence.frame_durations, images)
    header = iio.imwrite(
        "<bytes>",
        first.indices,
        extension=".gif",
        plugin="pillow",
        palette=palette.tobytes() + TRANSPARENT_COLOR,
        optimize=False,
        disposal=DO_NOT_DISPOSE,
        duration=first_ms,
        loop=None if sequence.options.no_loop else 0,  # 1 would repeat once, and so play twice
    )
    flags = DO_NOT_DISPOSE << 2 | 1  # the last bit enables transparency
    blocks = (
        GRAPHIC_CONTROL.pack(b"!\xf9\x04", flags, duration_ms // 10, len(palette)) + image
        for image, duration_ms in zip(filter(None, images), durations, strict=True)
    )
    return b"".join([header.removesuffix(TRAILER), *blocks, TRAILER])


def _merge_durations(durations: Sequence[int], later_images: Sequence[bytes]) -> list[int]:
    """A frame with no image is unchanged, so it extends the previous one."""
    merged = [durations[0]]
    for duration_ms, image in zip(durations[1:], later_images, strict=True):
        merged.append(duration_ms + (0 if image else merged.pop()))
    return merged


def _compress_patches(patches: Iterable[Patch | None]) -> list[bytes]:
    """Compress on a second thread while the next frames are drawn.

    Pillow releases the GIL only when it writes to a real file.
    """
    with (
        translate_write_errors(gettempdir()),
        TemporaryFile(buffering=0) as file,
        ThreadPoolExecutor(1) as executor,
    ):
        return list(executor.map(partial(_compress_patch, file), patches))


def _compress_patch(file: FileIO, patch: Patch | None) -> bytes:
    """Save `patch` as a GIF of its own, and return its image block, moved to `patch.offset`."""
    if patch is None:
        return b""
    file.seek(0)
    Image.fromarray(patch.indices).save(file, "GIF", optimize=False, interlace=False)
    file.truncate()
    file.seek(0)
    content = file.readall()
    flags = SCREEN_DESCRIPTOR.unpack_from(content)[3]
    palette_size = 3 * (2 << (flags & 0b111))
    start = SCREEN_DESCRIPTOR.size + palette_size + IMAGE_POSITION.size
    return IMAGE_POSITION.pack(b",", *patch.offset) + content[start:].removesuffix(TRAILER)
