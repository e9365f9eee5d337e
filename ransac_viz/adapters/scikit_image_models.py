"""Adapts a model class of `skimage.measure.ransac`, and converts its estimates to our models."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from ransac_viz.common.errors import InputError
from ransac_viz.core.arrays import Floats
from ransac_viz.core.model import DegenerateError, Model, get_parameters
from ransac_viz.models import get_builtin_models
from ransac_viz.models.circle import Circle
from ransac_viz.models.ellipse import Ellipse
from ransac_viz.models.fundamental import Fundamental

type Arrays = Sequence[NDArray[Any]]  # scikit-image's `data`: arrays with one row per point

# (scikit-image's class, coordinates per point): the built-in model that has the same residuals
MODEL_NAMES = {
    ("LineModelND", 2): "line2d",
    ("LineModelND", 3): "line3d",
    ("CircleModel", 2): "circle",
    ("EllipseModel", 2): "ellipse",
    ("EuclideanTransform", 4): "similarity",
    ("AffineTransform", 4): "affine",
    ("ProjectiveTransform", 4): "homography",
    ("FundamentalMatrixTransform", 4): "fundamental",
}
# These pass through a minimal sample. EllipseModel and EuclideanTransform, for example, need not.
INTERPOLATING_CLASSES = (
    *("LineModelND", "CircleModel", "SimilarityTransform", "AffineTransform"),
    *("ProjectiveTransform", "FundamentalMatrixTransform"),
)


@runtime_checkable
class SupportsFromEstimate(Protocol):
    """The model interface since scikit-image 0.26."""

    def from_estimate(self, *data: Any) -> Any: ...
    def residuals(self, *data: Any) -> Any: ...


@runtime_checkable
class SupportsEstimate(Protocol):
    """The earlier interface, in which `estimate` stores its result in `params`."""

    def estimate(self, *data: Any) -> Any: ...
    def residuals(self, *data: Any) -> Any: ...


class SkimageModelClass:
    """Calls `model_class` with points in the shapes and dtypes of `arrays`, which affect rounding.

    `points` is `arrays` stacked side by side.
    """

    def __init__(self, model_class: Any, arrays: Arrays, points: Floats) -> None:
        has_interface = isinstance(model_class, SupportsFromEstimate | SupportsEstimate)
        if not (has_interface and inspect.isclass(model_class)):
            raise InputError(
                "model_class must be a class with residuals, and from_estimate or estimate, "
                f"such as skimage.measure.LineModelND, not {model_class!r}."
            )
        self.model_class: Any = model_class
        self.arrays, self.points = arrays, points
        self.name = _find_model_name(model_class, points.shape[1])
        self.is_interpolating = self.model_class.__name__ in INTERPOLATING_CLASSES
        self._has_from_estimate = isinstance(model_class, SupportsFromEstimate)
        ends = np.cumsum([array[0].size for array in arrays]).tolist()
        self._columns = list(map(slice, [0, *ends], ends))

    def split_points(self, points: Floats) -> Arrays:
        if points is self.points:
            return self.arrays
        return [
            points[:, columns].astype(array.dtype, order="C").reshape(-1, *array.shape[1:])
            for columns, array in zip(self._columns, self.arrays, strict=True)
        ]

    def estimate(self, points: Floats) -> "SkimageEstimate":
        arrays = self.split_points(points)
        if self._has_from_estimate:
            is_fitted = estimate = self.model_class.from_estimate(*arrays)
        else:
            estimate = self.model_class()
            status = estimate.estimate(*arrays)
            is_fitted = status is None or status
        if not is_fitted:
            raise DegenerateError("no_fit")
        return SkimageEstimate(estimate, self.split_points, self._convert(estimate, points))

    def fit(self, points: Floats) -> Model:
        """Fit `points` for a purpose other than a trial, such as the baseline on all points."""
        try:
            estimate = self.estimate(points)
        except (ValueError, ArithmeticError) as error:
            raise DegenerateError("no_fit") from error
        return estimate.builtin or estimate

    def _convert(self, estimate: Any, points: Floats) -> Model | None:
        """Return the equal built-in model, or None if there is none or `estimate` is collapsed."""
        match self.name:
            case None:
                return None
            case "line2d" | "line3d":
                point, direction = self._get_parameters(estimate, "origin", "direction")
                line_class: Any = get_builtin_models()[self.name]
                line: Model = line_class(tuple(point.tolist()), tuple(direction.tolist()))
                return line if direction.any() else None
            case "circle":
                x, y, radius = np.hstack(
                    self._get_parameters(estimate, "center", "radius")
                ).tolist()
                return Circle((x, y), radius)
            case "ellipse":
                parameters = self._get_parameters(estimate, "center", "axis_lengths", "theta")
                x, y, major, minor, angle = np.hstack(parameters).tolist()
                return Ellipse((x, y), (major, minor), angle) if major >= minor > 0 else None
            case "fundamental":
                return Fundamental(np.array(estimate.params, float))
            case name:
                transform_class: Any = get_builtin_models()[name]
                transform = transform_class(np.array(estimate.params, float))
                # H and -H are the same mapping, and our transforms require a positive depth.
                sign = np.copysign(1, transform.compute_depths(points[:, :2]).sum())
                oriented: Model = transform_class(sign * transform.matrix)
                return oriented

    def _get_parameters(self, estimate: Any, *names: str) -> Any:
        if self._has_from_estimate:
            return [getattr(estimate, name) for name in names]
        return estimate.params


@dataclass(frozen=True, eq=False, slots=True)
class SkimageEstimate:
    """Adapts an instance of the model class to the Model protocol."""

    estimate: Any
    split_points: Callable[[Floats], Arrays]
    builtin: Model | None  # the same model, in a class that can be drawn exactly

    def residuals(self, points: Floats) -> Floats:
        return np.asarray(self.estimate.residuals(*self.split_points(points)))

    def to_dict(self) -> dict[str, object]:
        """Return the numeric attributes of `estimate`."""
        arrays = {name: np.asarray(v, object) for name, v in get_parameters(self.estimate).items()}
        return {
            name: array.astype(float).tolist()
            for name, array in arrays.items()
            if all(isinstance(value, int | float | np.number) for value in array.flat)
        }

    def __str__(self) -> str:
        return type(self.estimate).__name__


def _find_model_name(model_class: Any, n_columns: int) -> str | None:
    """Return the built-in model whose residuals `model_class` has or inherits, if there is one."""
    for base in model_class.__mro__:
        name = MODEL_NAMES.get((base.__name__, n_columns))
        if name and base.__module__.startswith("skimage."):
            return name if model_class.residuals is base.residuals else None
    return None
