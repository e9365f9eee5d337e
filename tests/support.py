"""Helpers for several test modules."""

import io
import itertools

import numpy as np
from PIL import Image, ImageSequence

from ransac_viz.layout.primitives import Box, Text
from ransac_viz.layout.text import measure_text
from ransac_viz.scene.localization import CJK, strip_markup


def generate_noisy_line(seed, n=60, outliers=0.3, slope=2.0):
    rng = np.random.default_rng(seed)
    x = rng.uniform(0, 10, n)
    y = slope * x + 1 + rng.normal(0, 0.3, n)
    outlier_count = int(n * outliers)
    y[:outlier_count] += rng.uniform(3, 20, outlier_count) * rng.choice([-1, 1], outlier_count)
    return x, y


def decode_animation(source):
    """Return the RGB frames, their durations and the loop count of an animated image."""
    with Image.open(io.BytesIO(source) if isinstance(source, bytes) else source) as image:
        frames, durations = [], []
        for frame in ImageSequence.Iterator(image):
            frames.append(np.asarray(frame.convert("RGB")))
            durations.append(frame.info["duration"])
        return frames, durations, image.info.get("loop")


def select_rest_frames(animation, frames, durations):
    """Return the decoded frame that a file shows at the end of each keyframe."""
    indices = np.cumsum(durations).searchsorted(np.cumsum(animation.durations) - 1)
    return [frames[index] for index in indices]


def compute_difference(first, second):
    return np.abs(first[..., :3].astype(int) - second[..., :3]).max(axis=-1)


def get_captions(animation):
    return [strip_markup(keyframe.caption) for keyframe in animation.beats]


def get_texts(animation, frame):
    """Return the Text primitives of a Frame or a Keyframe."""
    drawing = animation.sequence.compose(frame)
    return [each for each in drawing if isinstance(each, Text) and each.text.strip()]


def count_words(animation, frame):
    """Count the words and numbers of an English frame."""
    words = [word for text in get_texts(animation, frame) for word in text.text.split()]
    assert not CJK.search("".join(words))
    return sum(any(map(str.isalnum, word)) for word in words)


def find_text_faults(animation, allow_truncation=False):
    """Return every text that leaves the frame, overlaps another, or is truncated."""
    width, height = animation.render_options.layout_size
    faults = set()
    for keyframe in animation.beats:
        boxes = [(text.text, _get_text_box(text)) for text in get_texts(animation, keyframe)]
        for text, box in boxes:
            if min(box) < 0 or box.right > width or box.bottom > height:
                faults.add(f"outside: {text}")
            if text.endswith("…") and not allow_truncation:
                faults.add(f"truncated: {text}")
        for (first, first_box), (second, second_box) in itertools.combinations(boxes, 2):
            if first_box.inset(0.5).overlaps(second_box):
                faults.add(f"overlap: {first} / {second}")
    return faults


def _get_text_box(text):
    right = text.x + measure_text(text.text.rstrip(), text.size)
    return Box(text.x, text.y - 0.8 * text.size, right, text.y + 0.14 * text.size)
