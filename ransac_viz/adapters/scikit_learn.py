"""Records the samples and fits of scikit-learn's RANSACRegressor, and replays them as a Run.

The replay calls the user's regressor. A repetition with other options draws scikit-learn's samples,
and fits ordinary least squares without it, because its input validation dominates a small fit.
"""

import copy
import math
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from numbers import Integral
from statistics import fmean
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ransac_viz.common.errors import InputError
from ransac_viz.common.limits import MAX_TRIALS
from ransac_viz.core.arrays import Floats, Indices
from ransac_viz.core.consensus import Consensus, compute_distances
from ransac_viz.core.data import Dataset
from ransac_viz.core.loop import ransac
from ransac_viz.core.model import DegenerateError, Model, ModelSpec
from ransac_viz.core.problem import Problem
from ransac_viz.core.refits import SingleRefit
from ransac_viz.core.run import Run
from ransac_viz.core.samplers import SamplingProblem, TextbookSampler
from ransac_viz.core.scoring import CountScoring, RSquaredScoring
from ransac_viz.core.space import GraphSpace
from ransac_viz.core.stopping import MAX_STOP_PROBABILITY
from ransac_viz.models import build_model_spec
from ransac_viz.models.custom import EstimatorModel, fit_estimator_clone
from ransac_viz.models.line import Line
from ransac_viz.models.linear import Linear
from ransac_viz.options.ransac import RansacOptions
from ransac_viz.statistics.analysis import DataAnalysis
from ransac_viz.statistics.assessment import assess_consensus
from ransac_viz.statistics.diagnostics import diagnose_run

# The replay supports these parameters only at their default values.
REQUIRED_DEFAULTS = {
    "is_data_valid": None,
    "is_model_valid": None,
    "max_skips": math.inf,
    "stop_score": math.inf,
}


class SklearnScoring(CountScoring):
    def is_tie_winner(self, candidate: Consensus, best: Consensus) -> bool:
        """Prefer the higher R², and if that is also equal, the later trial."""
        candidate_r2, best_r2 = (
            RSquaredScoring().compute_score(
                compute_distances(fit.model, fit.points), fit.threshold, fit.points
            )
            for fit in (candidate, best)
        )
        return not candidate_r2 < best_r2


class SklearnSampler(TextbookSampler):
    """Draws the samples that scikit-learn draws with `random_state=seed`."""

    def generate_samples(self, problem: SamplingProblem) -> Iterator[Indices]:
        from sklearn.utils.random import sample_without_replacement

        generator = np.random.RandomState(problem.settings.seed)
        n_points, size = len(problem.points), problem.sample_size
        while True:
            yield sample_without_replacement(n_points, size, random_state=generator)


class RecordedSampler(TextbookSampler):
    def __init__(self, subsets: list[Indices], is_seeded: bool) -> None:
        self.subsets, self.is_seeded = subsets, is_seeded

    def generate_samples(self, problem: SamplingProblem) -> Iterator[Indices]:
        return iter(self.subsets)


# With integer data, residuals can equal the threshold exactly, so rounding decides the inliers.
# These models therefore compute residuals with scikit-learn's own arithmetic.


@dataclass(frozen=True)
class SklearnLine(Line):
    residual_function: Callable[[Floats], Floats] = field(repr=False, compare=False)

    def residuals(self, points: Floats) -> Floats:
        return self.residual_function(points)


@dataclass(frozen=True)
class SklearnLinear(Linear):
    residual_function: Callable[[Floats], Floats] = field(repr=False, compare=False)

    def residuals(self, points: Floats) -> Floats:
        return self.residual_function(points)


class FitRecorder:
    """Fits a clone of `regressor`, and records each sample and the estimator fitted to it."""

    def __init__(
        self, regressor: Any, points: Floats, x: Any, y: Any, weights: ArrayLike | None
    ) -> None:
        # Preserve the dtype and memory order, because both affect rounding.
        self.x, self.y = np.asarray(x).reshape(len(points), -1), np.asarray(y).ravel()
        if self.x.dtype.kind not in "fiub":  # dates, or Python objects
            self.x = points[:, :-1]
        self.points = points
        self.subsets: list[Indices] = []
        self._estimators: deque[Any] = deque()
        self.regressor = regressor.__sklearn_clone__().set_params(is_model_valid=self._record_trial)
        try:
            self.regressor.fit(self.x, self.y, sample_weight=weights)
        except ValueError as error:
            raise InputError(f"scikit-learn's own fit fails: {error}") from error
        self._estimators.append(self.regressor.estimator_)

    def _record_trial(self, estimator: Any, x: Floats, y: Floats) -> bool:
        """The `is_model_valid` hook. It receives values, so look up the sample's indices."""
        if len(self.subsets) == MAX_TRIALS:
            raise InputError(f"The fit needs more than {MAX_TRIALS:,} trials. Lower max_trials.")
        subset: list[int] = []
        for point in np.column_stack([x, y]):
            same_y = np.flatnonzero(self.points[:, -1] == point[-1])
            equal_indices = same_y[(self.points[same_y] == point).all(axis=1)].tolist()
            subset.append(next(index for index in equal_indices if index not in subset))
        self.subsets.append(np.array(subset))
        self._estimators.append(copy.deepcopy(estimator))
        return True

    def build_spec(self) -> ModelSpec:
        n_columns, sample_size = self.points.shape[1], len(self.subsets[0])
        if not _is_least_squares(self.regressor.estimator_):
            return ModelSpec(
                "estimator", sample_size, self._get_next_model, GraphSpace(), is_least_squares=False
            )
        name = "line" if n_columns == 2 else "linear"
        return ModelSpec(name, min(n_columns, sample_size), self._get_next_model, GraphSpace())

    def _get_next_model(self, points: Floats) -> Model:
        """Return the recorded fits in order. When they are exhausted, fit `points`."""
        if self._estimators:
            estimator = self._estimators.popleft()
        else:
            estimator = fit_estimator_clone(self.regressor.estimator_, points)
        estimator_model = EstimatorModel(estimator)
        if not _is_least_squares(estimator):
            return estimator_model

        def compute_residuals(query_points: Floats) -> Floats:
            if query_points is self.points:
                return np.asarray(self.y - estimator.predict(self.x), float)
            return estimator_model.residuals(query_points)

        weights, intercept = estimator.coef_.tolist(), float(estimator.intercept_)
        if len(weights) == 1:
            return SklearnLine(weights[0], 0.0, intercept, compute_residuals)
        return SklearnLinear(tuple(weights), (*[0.0] * len(weights), intercept), compute_residuals)


class EstimatorRefitter:
    """Fits any subset of `points` as `estimator` would, with the rows' `weights`."""

    def __init__(self, estimator: Any, points: Floats, weights: ArrayLike | None) -> None:
        self.estimator = estimator
        self.is_ordinary = (
            _is_least_squares(estimator) and estimator.fit_intercept and not estimator.positive
        )
        # A fit receives values, not indices, so equal points share their mean weight.
        self._weights_by_point: dict[bytes, list[float]] = defaultdict(list)
        if weights is not None:
            for point, weight in zip(points, np.broadcast_to(weights, len(points)), strict=True):
                self._weights_by_point[point.tobytes()].append(float(weight))

    def fit(self, points: Floats) -> Model:
        weights = None
        if self._weights_by_point:
            weights = np.array(
                [fmean(self._weights_by_point.get(p.tobytes(), [1])) for p in points]
            )
        if self.is_ordinary:
            return _fit_least_squares(points, weights)
        keywords = {} if weights is None else {"sample_weight": weights}
        try:
            clone = self.estimator.__sklearn_clone__()
            return EstimatorModel(clone.fit(points[:, :-1], points[:, -1], **keywords))
        except ValueError as error:
            raise DegenerateError("no_fit") from error


def _fit_least_squares(points: Floats, weights: Floats | None) -> Model:
    """Fit like LinearRegression, which gives a degenerate sample the minimum-norm solution."""
    is_line = points.shape[1] == 2
    if weights is None:
        with suppress(DegenerateError):
            if is_line:
                return Line.fit(points)
        weights = np.ones(len(points))
    if not (total_weight := weights.sum()):
        raise DegenerateError("no_fit")
    center = points[0] + weights @ (points - points[0]) / total_weight
    offsets = (points - center) * np.sqrt(weights)[:, None]
    slopes = np.linalg.lstsq(offsets[:, :-1], offsets[:, -1])[0].tolist()
    return Line(*slopes, *center.tolist()) if is_line else Linear(tuple(slopes), tuple(center))


@dataclass(frozen=True, eq=False, kw_only=True)
class SklearnProblem(Problem):
    library = "scikit-learn"

    refitter: EstimatorRefitter
    is_squared: bool  # the regressor's residual_threshold is a squared distance

    def with_options(self, **options: Any) -> Self:
        model_spec = replace(self.model_spec, fit=self.refitter.fit)
        problem = super().with_options(**options)
        return replace(problem, model_spec=model_spec, sampler=SklearnSampler())

    def get_library_keywords(self, options: Mapping[str, Any]) -> dict[str, Any]:
        keywords = {"random_state" if name == "seed" else name: options[name] for name in options}
        if self.is_squared and "residual_threshold" in keywords:
            keywords["residual_threshold"] **= 2
        return keywords


def replay_regressor(
    regressor: Any, data: Dataset, x: Any, y: Any, weights: ArrayLike | None
) -> Run:
    """Return the Run of `regressor` on `x` and `y`. Raise InputError if the replay differs."""
    _check_replayable(regressor, data)
    is_fitted = hasattr(regressor, "inlier_mask_")
    is_seeded = isinstance(regressor.random_state, Integral)
    if is_fitted and not is_seeded:
        raise InputError(
            "This regressor was fitted without a whole-number random_state, so its samples "
            "cannot be reproduced. Set random_state and fit it again."
        )
    recorder = FitRecorder(regressor, data.points, x, y, weights)
    if is_fitted and not _is_same_fit(regressor, recorder):
        raise InputError(f"This regressor's fit cannot be repeated. {_suggest_remedy(regressor)}")

    given_threshold, is_squared = regressor.residual_threshold, regressor.loss == "squared_error"
    mad = np.median(np.abs(recorder.y - np.median(recorder.y)))
    threshold = float(mad if given_threshold is None else given_threshold)
    threshold = math.sqrt(threshold) if is_squared else threshold
    is_mad = given_threshold is None and threshold == mad
    settings = RansacOptions(
        # This option only records the source, and cannot be 0. `Problem` has the exact value.
        residual_threshold="mad" if is_mad else max(threshold, math.ulp(0)),
        min_samples=len(recorder.subsets[0]),
        max_trials=int(min(regressor.max_trials, MAX_TRIALS)),
        stop_probability=min(regressor.stop_probability, MAX_STOP_PROBABILITY),
        stop_n_inliers=None if math.isinf(goal := regressor.stop_n_inliers) else int(goal),
        seed=int(regressor.random_state) if is_seeded else 0,
        estimator=regressor,
    )
    model_spec = recorder.build_spec()
    analysis_spec = (
        build_model_spec(RansacOptions(), data) if model_spec.is_least_squares else model_spec
    )
    problem = SklearnProblem(
        refitter=EstimatorRefitter(recorder.regressor.estimator_, data.points, weights),
        is_squared=is_squared,
        data=data,
        model_spec=model_spec,
        threshold=threshold,
        sampler=RecordedSampler(recorder.subsets, is_seeded),
        scoring=SklearnScoring(),
        refit=SingleRefit(),
        settings=settings,
        assess=assess_consensus,
        diagnose=partial(diagnose_run, DataAnalysis(data.points, analysis_spec)),
    )
    run = ransac(problem)
    has_same_inliers = np.array_equal(run.inlier_mask, recorder.regressor.inlier_mask_)
    if len(run.trials) != len(recorder.subsets) or not has_same_inliers:
        raise InputError(
            "scikit-learn broke a tie between two trials by rounding, or by its estimator's own "
            "score, which the replay cannot reproduce. Try another random_state."
        )
    return run


def _check_replayable(regressor: Any, data: Dataset) -> None:
    if not all(hasattr(regressor, name) for name in (*REQUIRED_DEFAULTS, "loss", "set_params")):
        raise InputError(
            "from_sklearn takes a RANSACRegressor. For others, use fit(estimator=...)."
        )
    changed = [
        name for name, default in REQUIRED_DEFAULTS.items() if getattr(regressor, name) != default
    ]
    if regressor.loss not in ("absolute_error", "squared_error"):
        changed.append("loss")
    if changed:
        raise InputError(f"{changed[0]} cannot be shown in a replay. Use its default value.")
    if data.skipped:
        raise InputError("scikit-learn takes no missing values. Drop those rows first.")


def _is_same_fit(original: Any, recorder: FitRecorder) -> bool:
    repeated = recorder.regressor
    return (
        original.n_features_in_ == repeated.n_features_in_
        and original.n_trials_ == repeated.n_trials_
        and np.array_equal(original.inlier_mask_, repeated.inlier_mask_)
        and np.allclose(
            original.estimator_.predict(recorder.x).ravel(),
            repeated.estimator_.predict(recorder.x),
            rtol=0,
            atol=1e-9 * np.abs(recorder.y).max(),
        )
    )


def _suggest_remedy(regressor: Any) -> str:
    # scikit-learn seeds the estimator itself, but not the steps of a pipeline.
    for name, value in regressor.get_params().items():
        if name.endswith("__random_state") and name.count("__") > 1 and value is None:
            return f"Set {name}, and fit it again."
    return "Pass the X and y that it was fitted with, and its sample_weight if it had one."


def _is_least_squares(estimator: Any) -> bool:
    return type(estimator).__name__ == "LinearRegression"
