"""Load a Dataset of matches: built in, detected in two photos, or supplied by the user."""

from dataclasses import replace

import numpy as np

from ransac_viz.common.errors import InputError
from ransac_viz.core.arrays import Floats
from ransac_viz.core.data import Dataset
from ransac_viz.core.model import DegenerateError, ModelSpec
from ransac_viz.datasets.photo_pairs import load_builtin_pair
from ransac_viz.io.photos.blank import build_blank_pair
from ransac_viz.io.photos.pair import COLUMNS, PhotoPair
from ransac_viz.io.photos.read import PhotoSource, read_photos
from ransac_viz.io.photos.user_matches import MatchSource, read_matches
from ransac_viz.io.photos.validation import validate_matches
from ransac_viz.models import build_model_spec
from ransac_viz.options.ransac import DEFAULT_TRANSFORM, RansacOptions

MIN_MAGNITUDE, MAX_MAGNITUDE = 1e-6, 1e12  # of the largest coordinate, with no photos to check


def load_matches(
    a: PhotoSource | None,
    b: PhotoSource | None,
    match_source: MatchSource | None,
    settings: RansacOptions,
) -> Dataset:
    if match_source is not None:
        data = _read_user_matches(a, b, match_source)
    elif a is None or b is None:
        model = settings.model if isinstance(settings.model, str) else DEFAULT_TRANSFORM
        data = load_builtin_pair(model, settings.instances)
    else:
        data = _detect_matches(a, b)
    if len(data.points) and _has_valid_sample(
        data.points, build_model_spec(settings, data), settings
    ):
        return data
    if match_source is None:
        raise InputError(
            f"No convincing match: the photos ({data.name}) have too few features in common to "
            "draw a sample. Use sharp photos that overlap."
        )
    raise InputError(
        f"The {len(data.points):,} matches are too few for a sample, or are collinear. "
        "Give more, spread over the photos."
    )


def _detect_matches(a: PhotoSource, b: PhotoSource) -> Dataset:
    pair = PhotoPair(*read_photos(a, b))

    from ransac_viz.io.photos.matches import find_matches  # scikit-image is optional and slow

    matches = find_matches(pair.a, pair.b)
    return Dataset(
        matches, COLUMNS, _format_pair_name(pair), space=pair, ranking=np.arange(len(matches))
    )


def _read_user_matches(
    a: PhotoSource | None, b: PhotoSource | None, source: MatchSource
) -> Dataset:
    data = read_matches(source)
    data = replace(data, options={"matches": data.path})
    if not len(data.points):
        return data
    if a is None or b is None:
        _check_magnitude(data.points)
        return replace(data, space=build_blank_pair(data.points))
    pair = PhotoPair(*read_photos(a, b))
    notes = (*data.notes, *validate_matches(data.points, pair.a, pair.b))
    return replace(data, name=_format_pair_name(pair), notes=notes, space=pair)


def _check_magnitude(matches: Floats) -> None:
    if not MIN_MAGNITUDE <= (largest := np.abs(matches).max()) <= MAX_MAGNITUDE:
        raise InputError(
            f"The largest coordinate of the matches is {largest:.3g}. Give them in pixels, and "
            "remove any placeholders."
        )


def _format_pair_name(pair: PhotoPair) -> str:
    return f"{pair.a.name}, {pair.b.name}"


def _has_valid_sample(matches: Floats, model_spec: ModelSpec, settings: RansacOptions) -> bool:
    """Return True if `matches` are enough for a sample, and neither coincident nor collinear."""
    if len(matches) < (settings.min_samples or model_spec.min_samples):
        return False
    try:
        model_spec.fit(matches)
    except DegenerateError as error:
        return str(error) not in ("same_point", "collinear")
    return True
