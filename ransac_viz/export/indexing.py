"""From RGBA frames to palette indices: whole, or as patches of the pixels that changed."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ransac_viz.core.arrays import Indices
from ransac_viz.export.palette import MAX_COLORS
from ransac_viz.layout.primitives import Pixels

RGB_MASK = 0xFFFFFF
MIN_DENSE_FRACTION = 0.05  # of a patch that has changed, above which it may compress better whole


class Patch(NamedTuple):
    indices: Pixels
    offset: tuple[int, int]  # left and top


def index_frames(frames: Iterable[Pixels], palette: Pixels) -> Iterator[Pixels]:
    """Yield the index of the exactly nearest color for every pixel."""
    return (indices.copy() for indices, _ in _track_changes(frames, palette))


def generate_patches(
    frames: Iterable[Pixels], palette: Pixels, transparent: int
) -> Iterator[Patch | None]:
    """Yield a box around the changed pixels, in which the others are `transparent`."""
    for indices, changed in _track_changes(frames, palette):
        if not len(changed):
            yield None
            continue
        width = indices.shape[1]
        top, bottom = int(changed[0]) // width, int(changed[-1]) // width
        offsets = changed.astype(np.uint32)
        columns = offsets - offsets // width * width  # several times as fast as %
        left, right = int(columns.min()), int(columns.max())
        rows = np.full((bottom + 1 - top, width), transparent, np.uint8)
        rows.ravel()[changed - top * width] = indices.take(changed)
        sparse, whole = rows[:, left : right + 1], indices[top : bottom + 1, left : right + 1]
        # Where nearly everything has moved, transparency only breaks up runs of one color.
        is_dense = len(changed) > MIN_DENSE_FRACTION * sparse.size
        is_whole_smaller = is_dense and _count_runs(whole) < _count_runs(sparse)
        yield Patch((whole if is_whole_smaller else sparse).copy(), (left, top))


def _count_runs(indices: Pixels) -> int:
    return int(np.count_nonzero(indices[:, 1:] != indices[:, :-1]))


def _track_changes(frames: Iterable[Pixels], palette: Pixels) -> Iterator[tuple[Pixels, Indices]]:
    """Yield the indices, which the next frame overwrites, and the offsets of those that changed.

    Only changed pixels are looked up, and each color is searched for once.
    """
    lookup = np.zeros(RGB_MASK + 1, np.uint8)  # the index plus 1, or 0 for a new color
    previous: NDArray[np.uint32] | None = None
    for frame in frames:
        packed = frame.view("<u4").ravel()
        if previous is None:
            previous, indices = ~packed, np.full(len(packed), MAX_COLORS, np.uint8)
        changed = np.flatnonzero(packed != previous)
        previous[changed] = colors = packed.take(changed)
        colors &= RGB_MASK
        found = lookup.take(colors)
        if not found.all():
            is_new = found == 0
            new_colors = np.sort(colors[is_new])  # with the next line, faster than np.unique
            new_colors = new_colors[np.append(True, new_colors[1:] != new_colors[:-1])]
            lookup[new_colors] = _find_nearest(new_colors, palette) + 1
            found[is_new] = lookup.take(colors[is_new])
        found -= 1
        differs = found != indices.take(changed)
        indices[changed] = found
        yield indices.reshape(frame.shape[:2]), changed[differs]


def _find_nearest(packed: NDArray[np.uint32], palette: Pixels) -> Indices:
    """Minimize |color - choice|² - |color|², as one product: a color's alpha is set to 1."""
    colors = (packed | 1 << 24).astype("<u4").view(np.uint8).reshape(-1, 4).astype(np.float32)
    choices = palette.T.astype(np.float32)
    nearest: Indices = (colors @ np.vstack([-2 * choices, (choices**2).sum(axis=0)])).argmin(axis=1)
    return nearest
