"""The model interface, which the built-in classes and users' own classes both implement.

A class needs `min_samples`, `fit` and `residuals`. These optional members are declared as
Protocols in `capabilities.py`:

    predict(x)                y as a function of x; the residuals are then vertical
    n_columns = 3             the number of coordinates per point
    residual_dims = 2         a residual is the norm of a 2-D error vector
    to_dict()                 the parameters for the JSON, in place of the attributes
    write_equation(notation)  the equation, in place of str() or a list of the attributes
    trace(offset, window)     the outline, in place of a contour of the residuals
    over(inliers)             the part of the model that the inliers span, with its own trace
    wireframe(right, up)      the outline in 3-D, as an array of shape (lines, points, 3)
    nearest_points(points)    the point on the model from which each residual is measured
    towards(other, fraction)  the model interpolated towards another, which animates a refit
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, is_dataclass
from typing import Any, Protocol

from ransac_viz.core.arrays import Floats, Mask
from ransac_viz.core.capabilities import InlierCounter, SupportsToDict
from ransac_viz.core.space import Space


class DegenerateError(Exception):
    """The points do not determine a unique model. The argument is a reason code, as "same_x"."""


class Model(Protocol):
    def residuals(self, points: Floats) -> Floats:
        """Return the distance from each point to the model. It may be signed."""


class RejectedModelError(DegenerateError):
    """The points determine `model`, but it is not of the kind that was asked for."""

    def __init__(self, reason: str, model: Model) -> None:
        super().__init__(reason)
        self.model = model


class ModelClass(Protocol):
    @property
    def min_samples(self) -> int:
        """The size of a minimal sample: the fewest points that determine a model."""

    def fit(self, points: Floats, /) -> Model:
        """Fit a model to a sample, or to all the inliers."""


class NormalField(Protocol):
    """The surface normals of a point cloud."""

    def get_normals(self, points: Floats) -> Floats:
        """Return the unit normal, of either sign, at each of these points of the cloud."""

    def exclude_planes(self, points: Floats) -> Floats:
        """Return those of `points` that are not on a flat surface."""

    def follows_planes(self, points: Floats, residuals: Floats) -> Mask:
        """Return, for each model's row of `residuals`, whether its nearest `points` are flat."""


@dataclass(frozen=True)
class OrientationConstraint:
    """Limits the angle between a model's direction and a given one. Signs do not matter."""

    direction: tuple[float, ...]  # a unit vector
    max_angle: float  # in degrees

    def measure_angle(self, direction: Sequence[float]) -> float:
        """Return the angle to the unit vector `direction`, from 0 to 90 degrees."""
        opposite = [-component for component in direction]
        chord = min(math.dist(self.direction, direction), math.dist(self.direction, opposite))
        return min(90.0, math.degrees(2 * math.asin(chord / 2)))


@dataclass(frozen=True)
class ModelSpec:
    """A model class, configured for one dataset."""

    name: str
    min_samples: int
    fit: Callable[[Floats], Model]  # raises DegenerateError
    space: Space
    residual_dims: int = 1
    is_least_squares: bool = True  # if so, it fits a minimal sample exactly
    build_inlier_counter: Callable[[Floats], InlierCounter] | None = None
    constraint: OrientationConstraint | None = None  # `fit` enforces it
    normals: NormalField | None = None  # if `fit` uses them
    normal_parameter_count: int = 0  # the parameters that a sample's normals determine

    @property
    def parameter_count(self) -> int:
        """The number of points that some model fits exactly, whatever the data."""
        return self.min_samples + self.normal_parameter_count


def get_parameters(model: Model) -> dict[str, Any]:
    """Return `model.to_dict()` if it exists, or else the model's public attributes."""
    if isinstance(model, SupportsToDict):
        return dict(model.to_dict())
    if is_dataclass(model):
        names = [field.name for field in fields(model)]
    else:  # a plain object or a named tuple
        names = list(getattr(model, "__dict__", getattr(model, "_fields", ())))
    return {name: getattr(model, name) for name in names if not name.startswith("_")}
