"""`match`: from two photos and options to a Run."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ransac_viz.api.fitting import select_ransac_options
from ransac_viz.common.errors import InputError
from ransac_viz.common.extras import require_extra
from ransac_viz.common.option_names import format_option
from ransac_viz.core.capabilities import SupportsTransform
from ransac_viz.core.run import Run
from ransac_viz.core.scoring import SCORINGS
from ransac_viz.datasets.match_loading import load_matches
from ransac_viz.export.input_files import InputFiles, expand_path
from ransac_viz.export.panorama import check_panorama, write_panorama
from ransac_viz.io.photos.pair import PhotoPair
from ransac_viz.io.photos.read import PhotoSource
from ransac_viz.io.photos.user_matches import MatchSource
from ransac_viz.models import get_builtin_models
from ransac_viz.models.transforms import Homography
from ransac_viz.options.checks import reject_unknown_keywords, require_choice, require_valid
from ransac_viz.options.ransac import (
    DEFAULT_TRANSFORM,
    TWO_VIEW_MODELS,
    RansacOptions,
    RefitName,
    SamplerName,
    ScoreName,
    ThresholdRule,
    TwoViewModelName,
)
from ransac_viz.solving.problem import get_scoring
from ransac_viz.solving.solve import solve

MATCH_SCORES = [name for name, scoring in SCORINGS.items() if not scoring.needs_y]


@reject_unknown_keywords
def match(
    a: PhotoSource | None = None,
    b: PhotoSource | None = None,
    *,
    matches: MatchSource | None = None,
    panorama: str | os.PathLike[str] | None = None,
    residual_threshold: float | ThresholdRule | None = None,
    min_samples: int | None = None,
    max_trials: int = 10_000,
    stop_probability: float = 0.99,
    no_early_stop: bool = False,
    stop_n_inliers: int | None = None,
    stop_score: float | None = None,
    seed: int = 0,
    model: TwoViewModelName | type[Any] | None = None,
    sampler: SamplerName = "uniform",
    score: ScoreName = "count",
    refit: RefitName = "final",
    min_inliers: int | str | None = None,
    instances: int | None = None,
) -> Run:
    """Estimate the geometric relation between two photos with RANSAC, and record every trial.

    Parameters
    ----------
    a, b : path, Pillow image or uint8 array, optional
        The photos. By default, two blank frames with `matches`, and otherwise a built-in pair.
    matches : tuple of array_like, or path, optional
        Correspondences as `(points_a, points_b)` in pixels, optionally with a third array of
        descriptor distances, or a table, NPZ or MAT file of them. By default they are detected.
    panorama : path, optional
        Also write the stitched photos to this file.
    residual_threshold : float or "auto", optional
        The largest residual of an inlier, in pixels.
    model : str or type, optional
        "translation", "similarity", "affine" or "homography" (the default) for a planar scene or a
        camera that only rotates, "fundamental" for a scene with depth, or a custom class.
    sampler : "uniform" or "prosac"
        "prosac" samples the matches with the smallest descriptor distances first.
    min_samples, max_trials, stop_probability, no_early_stop, stop_n_inliers, stop_score
        As for `fit`.
    instances : int, optional
        The most planes, or rigid motions for "fundamental", to find one after another.
    seed, score, refit, min_inliers
        As for `fit`, except that `score` cannot be "r2".

    Returns
    -------
    Run

    Examples
    --------
    >>> rv.match(model="affine").model.matrix.shape
    (3, 3)
    """
    settings = validate_match_options(locals())
    if (a is None) != (b is None):
        raise InputError("Matching takes two photos. Give both, or none for the built-in pair.")
    if a is not None and matches is None:
        require_extra("photos")
    if panorama is not None:
        has_photos = a is not None or matches is None
        files = (source for source in (a, b, matches) if isinstance(source, str | os.PathLike))
        validate_panorama(expand_path(panorama), settings.model, InputFiles(*files), has_photos)
    run = solve(load_matches(a, b, matches, settings), settings)
    if panorama is not None:
        save_panorama(run, expand_path(panorama), InputFiles(run.data))
    return run


def validate_panorama(
    path: Path, model: str | type[Any] | None, inputs: InputFiles, has_photos: bool
) -> None:
    """Raise `InputError` without photos or a transform, or if `path` cannot be written."""
    if not has_photos:
        raise InputError(f"{format_option('panorama')} needs the two photos. Give them too.")
    model_class: Any = get_builtin_models()[model] if isinstance(model, str) else model
    if model_class is not None and not issubclass(model_class, SupportsTransform):
        raise InputError(
            f"{format_option('panorama')} needs a model that maps each point of A to a point of B, "
            f"such as {format_option('model', Homography.name)}."
        )
    check_panorama(path, inputs)


def save_panorama(run: Run, path: Path, inputs: InputFiles) -> tuple[int, int]:
    """Write the stitched photos of `run` to `path`, and return the width and height in pixels."""
    pair, matrix = run.data.space, getattr(run.model, "matrix", None)
    assert isinstance(pair, PhotoPair)
    if run.outcome != "found":
        raise InputError(
            f"No convincing match, so {path} was not written. Use photos that overlap."
        )
    if matrix is None or np.shape(matrix) != (3, 3):
        raise InputError(
            f"{format_option('panorama')} needs the model's 3x3 `matrix`, from A to B."
        )
    return write_panorama(path, pair, np.asarray(matrix, dtype=float), inputs)


def validate_match_options(options: Mapping[str, Any]) -> RansacOptions:
    """Validate all that does not depend on the matches, because feature matching is slow."""
    specified = select_ransac_options(options)
    model = specified.get("model", DEFAULT_TRANSFORM)
    threshold = specified.get("residual_threshold")
    require_choice("score", specified.get("score", RansacOptions.score), MATCH_SCORES)
    is_supported = not isinstance(threshold, str) or threshold == "auto"
    require_valid(
        is_supported, "residual_threshold", threshold, "a number of pixels above 0, or auto"
    )
    if not isinstance(model, type):
        require_choice("model", model, TWO_VIEW_MODELS)
    settings = RansacOptions(**specified)
    get_scoring(settings)
    if isinstance(model, str):
        minimum = get_builtin_models()[model].min_samples
        is_sufficient = (settings.min_samples or minimum) >= minimum
        expected = f"at least {minimum} for the {model} model"
        require_valid(is_sufficient, "min_samples", settings.min_samples, expected)
    return settings
