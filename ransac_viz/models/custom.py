"""User-defined models: an estimator with `fit` and `predict`, or a model class."""

import copy
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ransac_viz.common.errors import InputError
from ransac_viz.core.arrays import Floats
from ransac_viz.core.model import DegenerateError, Model, ModelClass, ModelSpec
from ransac_viz.core.space import GraphSpace


@dataclass(frozen=True, eq=False, slots=True)
class EstimatorModel:
    """Adapts a fitted estimator to the Model protocol."""

    estimator: Any

    def predict(self, x: Floats) -> Floats:
        if not len(x):
            return np.empty(0)
        return np.asarray(self.estimator.predict(x.reshape(len(x), -1)), float).reshape(len(x))

    def residuals(self, points: Floats) -> Floats:
        return points[:, -1] - self.predict(points[:, :-1])

    def to_dict(self) -> dict[str, object]:
        return {"estimator": str(self)}

    def __str__(self) -> str:
        return type(self.estimator).__name__


def fit_estimator_clone(estimator: Any, points: Floats) -> Any:
    """Return a clone of `estimator` that is fitted to `points`."""
    # Unlike deepcopy, scikit-learn's clone discards the state of an earlier fit.
    clone = getattr(type(estimator), "__sklearn_clone__", copy.deepcopy)(estimator)
    try:
        clone.fit(points[:, :-1].copy(), points[:, -1].copy())
    except (ValueError, ArithmeticError) as error:
        raise DegenerateError("no_fit") from error
    return clone


def build_estimator_spec(estimator: Any, min_samples: int | None) -> ModelSpec:
    if isinstance(estimator, type) or not _has_methods(estimator, "fit", "predict"):
        raise InputError("estimator must be an object with fit(X, y) and predict(X).")
    if min_samples is None:
        raise InputError("estimator requires min_samples: the size of its minimal sample.")
    fit = partial(_fit_estimator, estimator)
    return ModelSpec("estimator", min_samples, fit, GraphSpace(), is_least_squares=False)


def _fit_estimator(estimator: Any, points: Floats) -> Model:
    return EstimatorModel(fit_estimator_clone(estimator, points))


def check_model_class(model_class: Any) -> None:
    has_min_samples = isinstance(getattr(model_class, "min_samples", None), int)
    if not (has_min_samples and _has_methods(model_class, "fit", "residuals")):
        raise InputError(
            "A model class needs min_samples, a class method fit(points), and residuals(points)."
        )


def fit_custom_model(model_class: ModelClass, points: Floats) -> Model:
    """Call a user's `fit` and validate its result. A numerical error skips the trial."""
    try:
        model = model_class.fit(points)
    except (DegenerateError, ValueError, ArithmeticError) as error:
        raise DegenerateError("no_fit") from error
    probe_points = points[:2]
    if not _has_methods(model, "residuals") or np.shape(model.residuals(probe_points)) != (
        len(probe_points),
    ):
        raise InputError("fit must return a model whose residuals are one number per point.")
    return model


def _has_methods(instance: Any, *methods: str) -> bool:
    return all(callable(getattr(instance, method, None)) for method in methods)
