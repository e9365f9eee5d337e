"""One palette for a whole animation, so that no color flickers between frames."""

from collections.abc import Sequence

import numpy as np
from PIL import Image as PillowImage

from ransac_viz.backends.frame_sequence import FrameSequence
from ransac_viz.layout.primitives import Image, Pixels, PointSprites
from ransac_viz.layout.theme import Blend, Theme, build_theme
from ransac_viz.scene.clips import Keyframe
from ransac_viz.scene.scheduler import select_evenly

MAX_COLORS = 255  # one index stays free, for transparency
TRANSPARENT_COLOR = b"\x01\x02\x03"
FILL_ROLES = ("paper", "band")  # what most edges are drawn on
CROSS_FADES = (("trial", "best"), ("inlier", "point"))
# Every color of a photo makes each change over it cost more bytes.
IMAGE_COLOR_COUNT, MAX_SHADES_WITH_IMAGES = 60, 5
SAMPLED_KEYFRAME_COUNT, SAMPLES_PER_KEYFRAME = 5, 20_000


def build_palette(sequence: FrameSequence, shade_count: int) -> Pixels:
    """Return the colors of the keyframes, each blended into the fills in `shade_count` steps."""
    theme = build_theme(sequence.options)
    roles, blends, with_images = {"paper", "ink"}, set[Blend](), dict[Keyframe, None]()
    for keyframe in dict.fromkeys(frame.keyframe for frame in sequence.frames):  # with lead-ins
        for primitive in sequence.compose(keyframe):
            match primitive:
                case Image():
                    with_images[keyframe] = None
                case PointSprites():
                    blends.update(primitive.colors)
                case _:
                    roles.add(primitive.role)
    fixed = [_convert_to_bytes([blend.resolve(theme) for blend in blends])]
    if with_images:
        fixed.append(_quantize_keyframes(sequence, list(with_images), theme))
        shade_count = min(shade_count, MAX_SHADES_WITH_IMAGES)
    for count in range(shade_count, 0, -1):
        palette = np.unique(np.concatenate([*fixed, _blend_roles(theme, roles, count)]), axis=0)
        if len(palette) <= MAX_COLORS:
            return palette
    return _quantize_pixels(palette[None], MAX_COLORS)


def _blend_roles(theme: Theme, roles: set[str], shade_count: int) -> Pixels:
    pairs = [*CROSS_FADES, *((fill, role) for fill in FILL_ROLES for role in roles)]
    ramps = []
    for start, end in (pair for pair in pairs if roles.issuperset(pair)):
        contrast = max(abs(a - b) for a, b in zip(theme[start], theme[end], strict=True))
        ramps.append(np.linspace(theme[start], theme[end], round(1.2 * shade_count * contrast) + 2))
    return _convert_to_bytes(np.concatenate(ramps))


def _convert_to_bytes(colors: object) -> Pixels:
    return np.round(255 * np.array(colors, dtype=float).reshape(-1, 3)).astype(np.uint8)


def _quantize_keyframes(
    sequence: FrameSequence, keyframes: Sequence[Keyframe], theme: Theme
) -> Pixels:
    """Sample the rendered pixels, since translucent images mix with what is under them."""
    samples = []
    for keyframe in select_evenly(keyframes, SAMPLED_KEYFRAME_COUNT):
        pixels = sequence.render(keyframe).reshape(-1, 4)
        pixels = pixels[:: len(pixels) // SAMPLES_PER_KEYFRAME + 1, :3]
        samples.append(pixels[(pixels != _convert_to_bytes(theme["paper"])).any(axis=1)])
    return _quantize_pixels(np.concatenate(samples)[None], IMAGE_COLOR_COUNT)


def _quantize_pixels(pixels: Pixels, color_count: int) -> Pixels:
    quantized = PillowImage.fromarray(pixels).quantize(color_count, kmeans=2)
    return np.array(quantized.getpalette(), np.uint8).reshape(-1, 3)
