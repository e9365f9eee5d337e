"""`from_sklearn` and `from_skimage`: the RANSAC run of another library, as a Run."""

import logging
import math
import secrets
from collections.abc import Callable
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ransac_viz.adapters.scikit_image import SkimageSampler, build_skimage_problem
from ransac_viz.adapters.scikit_image_models import Arrays, SkimageModelClass
from ransac_viz.adapters.scikit_learn import replay_regressor
from ransac_viz.common.errors import InputError
from ransac_viz.common.limits import MAX_POINTS, MAX_SAMPLED, MAX_TRIALS
from ransac_viz.core.arrays import Indices
from ransac_viz.core.data import Dataset
from ransac_viz.core.loop import ransac
from ransac_viz.core.run import Run
from ransac_viz.core.space import CloudSpace
from ransac_viz.core.stopping import MAX_STOP_PROBABILITY
from ransac_viz.io.arrays import read_arrays
from ransac_viz.io.photos.blank import build_blank_dataset
from ransac_viz.options.checks import reject_unknown_keywords, require_valid
from ransac_viz.options.ransac import RansacOptions

MAX_DATA_ARRAYS = 3  # a longer list is a list of points


@reject_unknown_keywords
def from_sklearn(regressor: Any, x: Any, y: Any, sample_weight: ArrayLike | None = None) -> Run:
    """Replay the samples and fits of scikit-learn's `RANSACRegressor` as a Run.

    Parameters
    ----------
    regressor : RANSACRegressor
        Fitted or not. It is not modified.
    x, y, sample_weight : array_like
        The arguments of `regressor.fit`. For a fitted regressor, the ones it was fitted with.

    Returns
    -------
    Run

    Examples
    --------
    >>> from sklearn.linear_model import RANSACRegressor
    >>> regressor = RANSACRegressor(residual_threshold=0.5, random_state=0)
    >>> rv.from_sklearn(regressor, [[0], [1], [2], [3], [4]], [1, 3, 5, 30, 9]).n_inliers
    4
    """
    return replay_regressor(regressor, read_arrays(x, y), x, y, sample_weight)


@reject_unknown_keywords
def from_skimage(
    data: Any,
    model_class: type[Any],
    min_samples: int,
    residual_threshold: float,
    is_data_valid: Callable[..., object] | None = None,
    is_model_valid: Callable[..., object] | None = None,
    max_trials: float = 100,
    stop_sample_num: float = math.inf,
    stop_residuals_sum: float = 0,
    stop_probability: float = 1,
    rng: Any = None,
    initial_inliers: ArrayLike | None = None,
) -> Run:
    """Replay `skimage.measure.ransac`, given its arguments, as a Run.

    Parameters
    ----------
    data : array_like, or tuple of array_like
        Points in 2-D or 3-D, or the `(src, dst)` of a 2-D transform.
    model_class : type
        A model or transform of scikit-image, or a class with the same interface.
    min_samples : int
        The sample size.
    residual_threshold : float
        An inlier's absolute residual is below this.
    is_data_valid, is_model_valid : callable, optional
        Called with each sample, and with each model and its sample. False skips the trial.
    max_trials : int
        The upper limit on the number of trials.
    stop_sample_num, stop_residuals_sum : int and float
        Stop when the best trial reaches this inlier count or this sum of squared residuals.
    stop_probability : float
        Stop when an all-inlier sample has been drawn with this probability.
    rng : int or Generator, optional
        The seed of the samples. By default a random seed, which the Run records.
    initial_inliers : array_like of bool, optional
        The first trial's sample.

    Returns
    -------
    Run
        Its `inlier_mask` is scikit-image's, and its `model` has the same parameters.

    Examples
    --------
    >>> from skimage.measure import LineModelND
    >>> points = [[0, 1], [1, 3], [2, 5], [3, 30], [4, 9]]
    >>> rv.from_skimage(points, LineModelND, 2, 0.1, rng=0).n_inliers
    4
    """
    arrays, dataset = _read_skimage_data(data)
    n_points = len(dataset.points)
    is_size = isinstance(min_samples, Integral) and 1 <= min_samples <= n_points
    require_valid(is_size, "min_samples", min_samples, f"a whole number from 1 to {n_points:,}")
    for name, value, low, high, expected in (
        ("residual_threshold", residual_threshold, math.ulp(0), math.inf, "above 0"),
        ("max_trials", max_trials, math.ulp(0), math.inf, "above 0"),
        ("stop_sample_num", stop_sample_num, -math.inf, math.inf, "a number"),
        ("stop_residuals_sum", stop_residuals_sum, -math.inf, math.inf, "a number"),
        ("stop_probability", stop_probability, 0, 1, "from 0 to 1"),
    ):
        require_valid(isinstance(value, Real) and low <= value <= high, name, value, expected)
    seed, generator = _resolve_rng(rng)
    trial_limit = min(MAX_TRIALS, MAX_SAMPLED // min_samples)
    settings = RansacOptions(
        residual_threshold=residual_threshold,
        min_samples=int(min_samples),
        max_trials=math.ceil(min(max_trials, trial_limit)),
        stop_probability=min(max(stop_probability, math.ulp(0)), MAX_STOP_PROBABILITY),
        stop_n_inliers=None if stop_sample_num > n_points else math.ceil(max(1, stop_sample_num)),
        seed=seed,
        model=model_class if isinstance(model_class, type) else None,
    )
    problem = build_skimage_problem(
        dataset,
        SkimageModelClass(model_class, arrays, dataset.points),
        settings,
        SkimageSampler(generator, _read_initial_subset(initial_inliers, n_points)),
        is_data_valid=is_data_valid,
        is_model_valid=is_model_valid,
        stop_residuals_sum=stop_residuals_sum,
    )
    try:
        run = ransac(problem)
    except (ValueError, TypeError) as error:  # from the model class or a hook
        raise InputError(
            f"scikit-image's own fit of {model_class.__name__} fails: {error}"
        ) from error
    if run.stop_reason == "max_trials" and max_trials > trial_limit:
        raise InputError(f"The fit needs more than {trial_limit:,} trials. Lower max_trials.")
    if run.refits and not problem.is_valid_refit(run.refits[0]):
        logging.getLogger("ransac_viz").warning("is_model_valid rejects the refitted model.")
    return run


def _read_skimage_data(data: Any) -> tuple[Arrays, Dataset]:
    """Return the arrays that the model class takes, and their columns as a Dataset."""
    is_one_array = not isinstance(data, tuple | list) or len(data) > MAX_DATA_ARRAYS
    try:
        arrays = [np.asarray(array) for array in ([data] if is_one_array else data)]
        points = np.hstack([array.reshape(len(array), -1) for array in arrays])
        is_finite = np.isfinite(points).all()
    except (ValueError, TypeError) as error:
        raise InputError(
            "data must be a numeric array with one row per point, or a tuple of such arrays."
        ) from error
    if not is_finite:
        raise InputError("data has missing or infinite values. Drop those rows first.")
    if len(points) > MAX_POINTS:
        raise InputError(f"data has {len(points):,} points. Thin it to {MAX_POINTS:,} at most.")
    n_columns = points.shape[1]
    if n_columns == 2:
        return arrays, Dataset(points)
    if n_columns == 3:
        return arrays, Dataset(points, ("x", "y", "z"), space=CloudSpace())
    if [array.shape[1:] for array in arrays] == [(2,), (2,)]:
        return arrays, build_blank_dataset(points)
    shapes = " and ".join(str(array.shape) for array in arrays)
    raise InputError(
        f"data of shape {shapes} cannot be drawn. "
        "Give points in 2-D or 3-D, or the (src, dst) of a 2-D transform."
    )


def _resolve_rng(rng: Any) -> tuple[int, np.random.Generator | None]:
    """Return a seed, or if `rng` is not one, its generator."""
    if rng is None:
        return secrets.randbits(32), None
    if isinstance(rng, Integral) and 0 <= int(rng) < 2**63:
        return int(rng), None
    try:
        return 0, np.random.default_rng(rng)
    except (ValueError, TypeError) as error:
        raise InputError(
            f"rng must be a seed of 0 or more, or a Generator, not {rng!r}."
        ) from error


def _read_initial_subset(initial_inliers: ArrayLike | None, n_points: int) -> Indices | None:
    if initial_inliers is None:
        return None
    mask = np.asarray(initial_inliers)
    if mask.shape != (n_points,) or mask.dtype != bool or not mask.any():
        raise InputError(
            f"initial_inliers must be {n_points:,} booleans, at least one of them True."
        )
    return np.flatnonzero(mask)
