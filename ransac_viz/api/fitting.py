"""`fit`: from data and options to a Run."""

from collections.abc import Iterable, Mapping
from typing import Any

from numpy.typing import ArrayLike

from ransac_viz.core.run import Run
from ransac_viz.datasets.builtin import select_builtin_name
from ransac_viz.datasets.loading import load_data
from ransac_viz.datasets.request import LoadedData
from ransac_viz.io.interpretation import get_expected_columns
from ransac_viz.models import get_builtin_models
from ransac_viz.options.checks import reject_unknown_keywords
from ransac_viz.options.intrinsics import IntrinsicsLike
from ransac_viz.options.load import LoadOptions
from ransac_viz.options.ransac import ModelName, RansacOptions, RefitName, ScoreName, ThresholdRule
from ransac_viz.solving.problem import get_scoring
from ransac_viz.solving.solve import solve


@reject_unknown_keywords
def fit(
    data: Any = None,
    y: Any = None,
    *,
    subsets: Iterable[ArrayLike] | None = None,
    x: Any = None,
    z: Any = None,
    polar: bool = False,
    intrinsics: IntrinsicsLike | None = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
    points: int | None = None,
    outliers: float | None = None,
    noise: float | None = None,
    residual_threshold: float | ThresholdRule | None = None,
    min_samples: int | None = None,
    max_trials: int = 10_000,
    stop_probability: float = 0.99,
    no_early_stop: bool = False,
    stop_n_inliers: int | None = None,
    stop_score: float | None = None,
    seed: int = 0,
    model: ModelName | type[Any] | None = None,
    estimator: object = None,
    normal: ArrayLike | str | None = None,
    max_angle: float | None = None,
    score: ScoreName = "count",
    refit: RefitName = "final",
    min_inliers: int | str | None = None,
    instances: int | None = None,
) -> Run:
    """Run RANSAC and record every trial.

    Parameters
    ----------
    data : array_like, DataFrame, str or path, optional
        The x values, an (n, 2) or (n, 3) array of points, a DataFrame, a file, or the name of
        built-in data. By default, synthetic data that suits `model`.
    x, y, z : array_like, str or int, optional
        The values, or a column of `data` by name or by number from 1. `x` may list several
        columns. With `z`, the points are a 3-D point cloud.
    subsets : iterable of array_like, optional
        The point indices of each trial, in place of random samples.
    polar : bool
        Read the two columns as the angle and range of a laser scan.
    intrinsics : array_like, optional
        FX, FY, CX and CY in pixels, or a 3x3 camera matrix. With it, `data` is a depth image.
    encoding : str, optional
        The text encoding of the file. Detected by default.
    sheet : str or int, optional
        The sheet of a workbook, or the array or struct of an NPZ or MAT file.
    points, outliers, noise : int, float and float, optional
        For synthetic data: the point count, the outlier fraction, and the inliers' standard
        deviation.
    residual_threshold : float, "auto" or "mad", optional
        The largest absolute residual of an inlier. By default "auto", which estimates it from the
        data. Built-in data has its own default.
    min_samples : int, optional
        The sample size. By default, the fewest points that determine the model.
    max_trials : int
        The upper limit on the number of trials.
    stop_probability : float
        Stop when an all-inlier sample has been drawn with this probability.
    no_early_stop : bool
        Ignore `stop_probability`.
    stop_n_inliers, stop_score : int and float, optional
        Stop when the best trial reaches this inlier count or this score.
    seed : int
        The seed of the random samples.
    model : str or type, optional
        A name such as "circle", a built-in class such as `Circle`, or a class with `min_samples`,
        `fit` and `residuals`. By default a line, or a plane for a point cloud.
    estimator : object, optional
        An object with `fit` and `predict`, in place of `model`.
    normal : array_like, optional
        The direction (x, y, z) of a plane's normal, or of the axis of a cylinder or 3-D line.
        A sample whose model tilts further from it than `max_angle` is a skipped trial.
    max_angle : float, optional
        In degrees. By default 10.
    score : "count", "msac", "lmeds" or "r2"
        The scoring function that ranks the trials.
    refit : "final", "best", "each" or "none"
        When to refit the model on its inliers.
    min_inliers : int or str, optional
        The inlier count, or a percentage such as "50%", that a trial needs for a refit or to win.
    instances : int, optional
        The most structures to find, one after another. By default 1, or that of built-in data.

    Returns
    -------
    Run

    Examples
    --------
    >>> run = rv.fit([0, 1, 2, 3, 4], [1, 3, 5, 30, 9], residual_threshold=0.5)
    >>> print(f"{run.model.slope:.1f}", run.inlier_mask)
    2.0 [ True  True  True False  True]
    """
    source, settings = load_source(data, locals())
    return solve(source.data, settings, subsets)


def select_ransac_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """Return the specified `RansacOptions` fields, with a built-in class replaced by its name."""
    specified = RansacOptions.select_specified(options)
    for name, model_class in get_builtin_models().items():
        if specified.get("model") is model_class:
            specified["model"] = name
    return specified


def load_source(data: Any, options: Mapping[str, Any]) -> tuple[LoadedData, RansacOptions]:
    """Load `data`, and fill the unspecified RANSAC options with the defaults of that data."""
    load_options, specified = LoadOptions.select_specified(options), select_ransac_options(options)
    if load_options.get("polar") is False:  # the Dataset records these options for its command line
        del load_options["polar"]
    LoadOptions(**load_options)  # validate before a large file is read
    settings = RansacOptions(**specified)
    takes_threshold = get_scoring(settings).takes_threshold
    if data is None and "x" not in load_options and "y" not in load_options:
        data = select_builtin_name(settings)
        if not takes_threshold:  # LMedS needs a clear majority of inliers
            load_options.setdefault("outliers", 0.3)
    source = load_data(data, load_options, get_expected_columns(settings))

    defaults: dict[str, Any] = dict(source.default_options)
    if not takes_threshold:
        defaults = {"model": defaults.get("model")}
    if settings.normal is not None:  # it asks for one of the structures
        defaults.pop("instances", None)
    if settings.estimator is not None:
        defaults["model"] = None
    return source, RansacOptions(**defaults | specified)
