"""Where two photos go in a panel: side by side or stacked, whichever draws them larger."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ransac_viz.core.arrays import Floats
from ransac_viz.layout.primitives import Box

if TYPE_CHECKING:
    from ransac_viz.io.photos.pair import Photo

GAP = 30
NOTES_SIZE = (225, 56)  # of the bottom left corner, which no photo covers


@dataclass(frozen=True, eq=False)
class PhotoFrame:
    """The position of one photo in the layout."""

    box: Box
    size: Floats  # the photo's width and height, in the coordinates of the matches
    corner: Floats  # its top left, in those coordinates

    @property
    def matrix(self) -> Floats:
        """The homography from the photo's pixels to the layout."""
        scale = self.box.width / self.size[0]
        left, top = self.box[:2] - scale * self.corner
        return np.array([[scale, 0, left], [0, scale, top], [0, 0, 1]])

    def project(self, xy: Floats) -> Floats:
        return np.asarray((xy - self.corner) * (self.box.width / self.size[0]) + self.box[:2])


def arrange_photos(
    box: Box, a: "Photo", b: "Photo", extent_b: Box, fraction_b: float, has_notes: bool
) -> tuple[PhotoFrame, PhotoFrame, Box]:
    """Return the frames of A and B, and the part of `box` that B and what is drawn on it may use.

    `extent_b` contains B, from B's corner. It gets `fraction_b` of the length, and what A leaves.
    """
    sizes = np.array([a.extent, (extent_b.width, extent_b.height)])
    notes_top = max(box.bottom - NOTES_SIZE[1] * has_notes, box.center[1])
    notes = Box(box.left, notes_top, box.left + NOTES_SIZE[0], box.bottom)
    above_notes = box._replace(bottom=notes_top)
    options = [
        _split_box(bounds, notes_top, sizes, fraction_b, axis)
        for bounds, axis in ((box, 0), (above_notes, 0), (above_notes, 1))
    ]
    box_a, box_b, target = max(
        (boxes for boxes in options if not (has_notes and notes.overlaps(boxes[2]))),
        key=lambda boxes: boxes[0].width * boxes[1].width ** 2,
    )
    scale = box_b.width / extent_b.width
    corner = np.subtract(box_b[:2], scale * np.array(extent_b[:2]))
    box_b = Box(*corner.tolist(), *(corner + scale * b.extent).tolist())
    frame_a = PhotoFrame(box_a, a.extent, np.array(a.corner))
    return frame_a, PhotoFrame(box_b, b.extent, np.array(b.corner)), target


def _split_box(
    box: Box, max_bottom_a: float, sizes: Floats, fraction_b: float, axis: int
) -> tuple[Box, Box, Box]:
    """Return two boxes in the proportions of `sizes`, one after the other along `axis`, and all
    of `box` that lies beyond the first."""
    available = np.array([(box.width, max_bottom_a - box.top), (box.width, box.height)])
    length = available[1, axis] - GAP
    max_a, max_b = sizes[:, axis] * available[:, 1 - axis] / sizes[:, 1 - axis]
    length_b = min(max_b, max(fraction_b * length, length - max_a))
    lengths = np.array([min(max_a, length - length_b), length_b])
    scaled = sizes * (lengths / sizes[:, axis])[:, None]
    corners = (available[1] - scaled) / 2
    corners[:, axis] = (length - lengths.sum()) / 2 + np.array([0, lengths[0] + GAP])
    corners -= np.maximum(0, corners[0] + scaled[0] - available[0])  # B stays level with A
    corners = corners.clip(0, available - scaled) + box[:2]
    box_a, box_b = (Box(*edges) for edges in np.hstack([corners, corners + scaled]).tolist())
    if axis == 0:
        return box_a, box_b, box._replace(left=box_a.right + GAP / 2)
    return box_a, box_b, box._replace(top=box_a.bottom + GAP / 2)
