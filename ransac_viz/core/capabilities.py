"""The optional members of a model class, as Protocols. Test for one with `isinstance`.

The test works on a model and on its class. It takes microseconds, so keep it out of the trial loop.
"""

from collections.abc import Callable, Sequence
from typing import Any, Protocol, Self, runtime_checkable

from ransac_viz.core.arrays import Floats, Window

type InlierCounter = Callable[[Any, float], int]  # (model, threshold) -> inlier count


class Notation(Protocol):
    """Formats equations with as many digits as the plot's resolution requires."""

    def line(self, slope: float, x0: float, y0: float, sideways: bool = False) -> str:
        """Format the line through (x0, y0). If `sideways`, give x as a function of y."""

    def polynomial(self, coefficients_about: Callable[[float], list[float]]) -> str:
        """Format a polynomial, given its coefficients in powers of (x - origin) for any origin."""

    def weighted_sum(self, weights: Sequence[float], constant: float, subject: int = -1) -> str:
        """Format the column at index `subject` as a linear function of the other columns."""

    def matrix(self, rows: Floats) -> str:
        """Format a matrix as nested lists."""

    def sentence(self, key: str, /, **lengths: float | str) -> str:
        """Format the message `key` from the [equation] table of the message catalog."""


# Fitting


@runtime_checkable
class SupportsPredict(Protocol):
    def predict(self, x: Floats) -> Floats:
        """Return y as a function of `x`. The model's residuals are then vertical."""


@runtime_checkable
class HasColumnCount(Protocol):
    @property
    def n_columns(self) -> int | None:
        """The number of coordinates per point, or None for any number."""


@runtime_checkable
class HasResidualDims(Protocol):
    @property
    def residual_dims(self) -> int:
        """The dimension of the error vector whose norm is the residual. The default is 1."""


@runtime_checkable
class HasAnchor(Protocol):
    @property
    def anchor(self) -> Sequence[float]:
        """The point that `residuals` subtracts. Its distance sets their rounding error."""


@runtime_checkable
class SupportsSpecialization(Protocol):
    def specialize_for_columns(self, n_columns: int) -> tuple[type, int]:
        """Return the model class and the minimal sample size for `n_columns` coordinates."""


@runtime_checkable
class SupportsInlierCounter(Protocol):
    def build_inlier_counter(self, points: Floats) -> InlierCounter:
        """Return a function that counts inliers among `points` faster than `residuals` can."""


@runtime_checkable
class SupportsNormals(Protocol):
    """A curved surface whose sample includes the surface normal at each point."""

    @property
    def parameter_count(self) -> int:
        """The degrees of freedom, which exceed `min_samples`."""

    def fit(self, points: Floats, /) -> "Tube":
        """Fit many points, without their normals."""

    def fit_with_normals(self, points: Floats, normals: Floats, /) -> "Tube":
        """Fit a few points, given their unit normals of either sign."""


@runtime_checkable
class SupportsOrientation(Protocol):
    """A model with a unit `direction`, which the option `normal` constrains."""

    def fit_along(self, points: Floats, direction: Floats, /) -> Any:
        """Fit the other parameters, with `direction` fixed."""


# Text and JSON


@runtime_checkable
class SupportsToDict(Protocol):
    def to_dict(self) -> dict[str, Any]:
        """Return the parameters for the JSON output, in place of the model's attributes."""


@runtime_checkable
class SupportsEquation(Protocol):
    def write_equation(self, notation: Notation) -> str:
        """Return the equation, in place of `str(model)` or a list of its attributes."""


# Drawing


@runtime_checkable
class SupportsTrace(Protocol):
    def trace(self, offset: float, window: Window) -> Floats:
        """Return the polyline on which the residual equals `offset`, within `window`."""


@runtime_checkable
class SupportsClipping(Protocol):
    def over(self, inliers: Floats) -> SupportsTrace:
        """Return the part of the model that `inliers` span."""


@runtime_checkable
class SupportsWireframe(Protocol):
    def wireframe(self, right: Floats, up: Floats) -> Floats:
        """Return 3-D polylines of shape (lines, points, 3), for a camera with these axes."""


@runtime_checkable
class SupportsProjection(Protocol):
    def nearest_points(self, points: Floats) -> Floats:
        """Return the point on the model from which each residual is measured."""


@runtime_checkable
class SupportsInterpolation(Protocol):
    def towards(self, other: Self, fraction: float, /) -> Self:
        """Return the model at `fraction` of the way to `other`, which animates a refit."""


@runtime_checkable
class HasCenter(Protocol):
    @property
    def center(self) -> Sequence[float]:
        """The coordinates of the model's center."""


@runtime_checkable
class Tube(Protocol):
    """The surface at `radius` from the line through `point` along the unit `direction`."""

    @property
    def point(self) -> Sequence[float]: ...
    @property
    def direction(self) -> Sequence[float]: ...
    @property
    def radius(self) -> float: ...
    def residuals(self, points: Floats) -> Floats: ...


# Two-view geometry. A match is a row of x and y in image A, then x and y in image B.


@runtime_checkable
class HasMatrix(Protocol):
    @property
    def matrix(self) -> Floats:
        """The 3x3 matrix, which acts on homogeneous pixel coordinates."""


@runtime_checkable
class HasMatchDefaults(Protocol):
    @property
    def threshold_fraction(self) -> float:
        """The model's default threshold, as a fraction of a transform's."""

    @property
    def message_scope(self) -> str:
        """The message catalog scope that overrides the messages for transforms."""


@runtime_checkable
class SupportsTransform(Protocol):
    def apply(self, points: Floats, /) -> Floats:
        """Map `points` of image A to image B."""


@runtime_checkable
class SupportsEpipolarLines(Protocol):
    def compute_lines_in_b(self, points_a: Floats, /) -> Floats:
        """Return (p, q, r) of the line p x + q y + r = 0 in image B, for each of `points_a`."""
