"""A Space defines what the coordinates of a point mean. The data loader selects it."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ransac_viz.common.errors import InputError
from ransac_viz.core.arrays import Floats
from ransac_viz.core.capabilities import SupportsPredict
from ransac_viz.options.ransac import MODELS


class Space:
    """The base class. `name` selects the message catalog scope and the view."""

    name: str
    message_scopes: tuple[str, ...] = ()  # catalog scopes that take precedence over `name`
    models: Sequence[str] = MODELS  # the names of the applicable built-in models
    predicts_y = False  # residuals are y minus a prediction, not Euclidean distances
    residual_columns = slice(None)  # the columns whose unit the residuals have
    # The highest density that unstructured data reaches, relative to uniform.
    max_density_ratio = 8.0
    spurious_inlier_count = 0  # the number of close inliers to expect without any structure
    default_threshold: float | None = None  # used in place of an estimate from the points
    command = "animate"  # the CLI command for this kind of data
    files: Sequence[Path] = ()  # additional input files

    def get_default_model(self, n_columns: int) -> str:
        return "line" if n_columns == 2 else "linear"

    def adapt_to_model(self, model_class: object, n_columns: int) -> "Space":
        """Return the space in which `model_class` measures its residuals."""
        return self

    def get_column_options(self, columns: Sequence[str]) -> dict[str, object]:
        """Return the load options that read a table's `columns` as points of this space."""
        return {"x": list(columns[:-1]), "y": columns[-1]}

    def check_model(self, model: object) -> None:
        """Raise DegenerateError if `model` fits its sample but is invalid in this space."""

    def select_independent_points(self, points: Floats) -> Floats:
        """Return the subset of `points` that are statistically independent observations."""
        return points

    def get_shuffled_columns(self, n_columns: int) -> Sequence[int]:
        """Return the columns to permute, one at a time, to simulate the null hypothesis.

        Every relation involves at least two columns, so the first need not be permuted.
        """
        return range(1, n_columns)


class GraphSpace(Space):
    """y, in the last column, as a function of one or more x columns."""

    name = "graph"
    predicts_y = True
    residual_columns = slice(-1, None)

    def adapt_to_model(self, model_class: object, n_columns: int) -> Space:
        if isinstance(model_class, SupportsPredict):
            return self
        if n_columns > 3:
            raise InputError(
                f"With more than two x columns (here {n_columns - 1}), "
                "a model class needs predict(x) too."
            )
        return PlanarSpace() if n_columns == 2 else CloudSpace()

    def get_shuffled_columns(self, n_columns: int) -> Sequence[int]:
        """Permute only y: a relation among the x columns is no evidence for the model."""
        return [n_columns - 1]


class PlanarSpace(Space):
    """x and y in the same unit, with Euclidean distances as residuals."""

    name = "plane"


class ScanSpace(GraphSpace):
    """A range finder's scan in Cartesian coordinates. Its lines can have any orientation."""

    def get_default_model(self, n_columns: int) -> str:
        return "line2d"

    def get_column_options(self, columns: Sequence[str]) -> dict[str, object]:
        return {**super().get_column_options(columns), "model": "line2d"}


class CloudSpace(Space):
    """x, y and z in the same unit, with Euclidean distances as residuals."""

    name = "cloud"

    def __init__(
        self, colors: NDArray[np.uint8] | None = None, normals: Floats | None = None
    ) -> None:
        self.colors = colors  # RGB, one row per point
        self.normals = normals  # a unit vector of either sign per point, or NaN if unknown

    def get_default_model(self, n_columns: int) -> str:
        return "plane"

    def adapt_to_model(self, model_class: object, n_columns: int) -> Space:
        return GraphSpace() if isinstance(model_class, SupportsPredict) else self

    def get_column_options(self, columns: Sequence[str]) -> dict[str, object]:
        return dict(zip("xyz", columns, strict=True))
