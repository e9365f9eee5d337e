"""Check that a user's matches are in the pixel coordinates of the two photos."""

import numpy as np

from ransac_viz.common.errors import InputError
from ransac_viz.core.arrays import Floats, Mask
from ransac_viz.io.photos.pair import Photo

# Margins are fractions of a photo's width or height.
EDGE_MARGIN = 0.01  # matchers differ in their pixel origin
TRACKING_MARGIN = 0.15  # a tracker follows a point slightly beyond the image bounds
MAX_OUTSIDE_FRACTION = 0.1
MAX_OUTSIDE_FRACTION_IN_ONE_PHOTO = 0.25  # tracks start inside the other photo
MIN_PERMUTATION_EVIDENCE = 0.02  # the fraction outside at which a permutation is suspected
MIN_CORRELATION_GAIN = 0.25

ROW_FIRST_HINT = "scikit-image gives (row, column): pass points[:, ::-1]."
SWAPPED_AXES = (1, 0, 3, 2)
PERMUTATION_HINTS = {
    SWAPPED_AXES: f"They fit if x and y are swapped. {ROW_FIRST_HINT} Or they were found before "
    "the photos' EXIF rotation.",
    (2, 3, 0, 1): "They fit if A and B are swapped. Give the photos in the other order.",
    (0, 2, 1, 3): "They fit if the columns are xa, xb, ya, yb. Give them as xa, ya, xb, yb.",
    (1, 0, 2, 3): "They fit if A is rotated by 90°. Find them after its EXIF rotation.",
    (0, 1, 3, 2): "They fit if B is rotated by 90°. Find them after its EXIF rotation.",
}


def validate_matches(matches: Floats, a: Photo, b: Photo) -> list[str]:
    """Raise if `matches` cannot be pixels of `a` and `b`; otherwise return notes for the user."""
    if len(matches) == 0:
        return []
    if np.abs(matches).max() <= 1:
        raise InputError(
            "Every coordinate of the matches is within 1 of 0, so they are probably normalized. "
            "Give them in pixels, from the top left."
        )
    sizes = np.array([*a.size, *b.size], dtype=np.float64)
    is_outside = _find_outside(matches, sizes)
    outside_count = int(is_outside.any(axis=1).sum())
    summary = f"{outside_count:,} of the {len(matches):,} matches lie outside the photos"
    if cause := _diagnose_outside(matches, sizes):
        row, column = np.unravel_index(np.abs(matches / sizes - 0.5).argmax(), matches.shape)
        photo, (x, y) = (a, b)[column // 2], matches[row].reshape(2, 2)[column // 2]
        raise InputError(
            f"{summary}, such as x = {x:.6g}, y = {y:.6g} in {photo.name}, which is "
            f"{photo.size[0]}x{photo.size[1]}. {cause}"
        )
    # In square photos, swapped axes stay in bounds, so compare the image content.
    swapped = matches[:, SWAPPED_AXES]
    if len(matches) > 1 and _is_within_tolerance(swapped, sizes):
        gain = _correlate_brightness(swapped, a, b) - max(0, _correlate_brightness(matches, a, b))
        if gain > MIN_CORRELATION_GAIN + 2 / np.sqrt(len(matches)):
            raise InputError(
                "The brightness at the matched points correlates only if x and y are swapped. "
                + ROW_FIRST_HINT
            )
    return [f"{summary}, near the edge. They are used as given."] if outside_count else []


def _diagnose_outside(matches: Floats, sizes: Floats) -> str | None:
    """Return the likely cause of out-of-bounds `matches`, or None if they are acceptable."""
    is_acceptable = _is_within_tolerance(matches, sizes)
    if _find_outside(matches, sizes).any(axis=1).mean() > MIN_PERMUTATION_EVIDENCE:
        for order, hint in PERMUTATION_HINTS.items():
            if not _find_outside(matches[:, order], sizes).any():
                return hint
        for order, hint in PERMUTATION_HINTS.items():
            if not is_acceptable and _is_within_tolerance(matches[:, order], sizes):
                return hint
    if is_acceptable:
        return None
    if (matches < -EDGE_MARGIN * sizes).any(axis=1).mean() > 0.25:
        return (
            "Many are negative. Measure from the top left corner, not from the center, and remove "
            "any placeholders for unmatched points."
        )
    if (scale := np.quantile(matches / sizes, 0.95, axis=0).max()) > 1:
        return (
            f"They were probably found on copies at least {scale:.2g} times as large. Scale them "
            "to these photos, or give those copies."
        )
    return "The rest fit, so these may be placeholders or lost tracks. Remove them."


def _is_within_tolerance(matches: Floats, sizes: Floats) -> bool:
    """Return True if few `matches` are out of bounds, and none by more than TRACKING_MARGIN."""
    is_outside = _find_outside(matches, sizes)
    is_in_both = is_outside[:, :2].any() and is_outside[:, 2:].any()
    max_fraction = MAX_OUTSIDE_FRACTION if is_in_both else MAX_OUTSIDE_FRACTION_IN_ONE_PHOTO
    is_few = is_outside.any(axis=1).mean() <= max_fraction
    return bool(is_few and not _find_outside(matches, sizes, TRACKING_MARGIN).any())


def _find_outside(matches: Floats, sizes: Floats, margin: float = EDGE_MARGIN) -> Mask:
    return np.asarray(np.abs(matches - (sizes - 1) / 2) > (0.5 + margin) * sizes)


@np.errstate(invalid="ignore", divide="ignore")
def _correlate_brightness(matches: Floats, a: Photo, b: Photo) -> float:
    """Return the correlation between the brightness at the matched points in `a` and in `b`."""
    brightness = []
    for photo, xy in ((a, matches[:, :2]), (b, matches[:, 2:])):
        size = np.array(photo.preview.shape[1::-1])
        x, y = ((xy + 0.5) * size / photo.size).astype(int).clip(0, size - 1).T
        brightness.append(photo.preview[y, x].mean(axis=1))
    return float(np.corrcoef(brightness)[0, 1])
