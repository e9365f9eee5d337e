"""Interpret the selected columns as a graph of y against x, a point cloud or a laser scan."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import TypedDict

import numpy as np
from numpy.typing import NDArray

from ransac_viz.common.option_names import format_option
from ransac_viz.core.arrays import Floats, Mask
from ransac_viz.core.capabilities import HasColumnCount, SupportsPredict
from ransac_viz.core.data import Dataset
from ransac_viz.core.space import CloudSpace, ScanSpace
from ransac_viz.models import resolve_model_class
from ransac_viz.options.ransac import RansacOptions

# Whole words only: 角度 is "angle", and "radar" and "degradation" are not units.
DEGREES_PATTERN = re.compile(r"deg(rees?)?(?![a-z])|°|(?<!角)度", re.IGNORECASE)
RADIANS_PATTERN = re.compile(r"(?<![a-z])rad(ians?|s)?(?![a-z])|弧度", re.IGNORECASE)
MAX_RADIANS = 7.0  # slightly over a full turn
MIN_ORIGIN_COUNT = 10  # from this many, points at the origin are treated as non-returns
NO_RETURN_REASON = "no return"

ColumnKey = str | int  # a column's name, or its number from 1


class ExpectedColumns(Enum):
    """The columns that a model requires, for use when the options do not name them."""

    ANY = auto()  # inferred from the data
    GRAPH = auto()  # y against x
    PLANAR = auto()  # any two coordinates
    CLOUD = auto()  # x, y and z
    ALL = auto()  # every numeric column


class ColumnRequest(TypedDict, total=False):
    """The options that determine which columns form a point."""

    x: Sequence[ColumnKey]
    y: ColumnKey | None
    z: ColumnKey | None
    polar: bool
    expected_columns: ExpectedColumns


def get_expected_columns(settings: RansacOptions) -> ExpectedColumns:
    if settings.normal is not None and settings.model is None:
        return ExpectedColumns.CLOUD
    model_class = resolve_model_class(settings.model)
    if isinstance(model_class, HasColumnCount):
        column_count = model_class.n_columns
    else:
        column_count = 2 if isinstance(settings.model, str) else 0  # 0: unknown
    if column_count is None:
        return ExpectedColumns.ALL
    if column_count == 3:
        return ExpectedColumns.CLOUD
    if settings.estimator is not None or isinstance(model_class, SupportsPredict):
        return ExpectedColumns.GRAPH
    return ExpectedColumns.PLANAR if column_count == 2 else ExpectedColumns.ANY


class Interpretation:
    """The default interpretation: y against x, with the values unchanged."""

    def find_non_returns(self, values: Floats) -> Mask:
        """Return a mask of the samples that a sensor marked as having no return.

        `values` has shape (column count, sample count).
        """
        return np.zeros(values.shape[1], dtype=bool)

    def apply_to(self, data: Dataset, is_used: Mask) -> Dataset:
        """Return `data` in this interpretation's space. `is_used` masks the source rows."""
        return data


@dataclass(frozen=True, eq=False)
class CloudInterpretation(Interpretation):
    colors: Floats | None = None  # red, green and blue for each row, on any usual scale
    normals: Floats | None = None  # a vector of any length for each row

    def merge(self, fallback: "CloudInterpretation") -> "CloudInterpretation":
        """Return these attributes, with each missing one taken from `fallback`."""
        return CloudInterpretation(
            fallback.colors if self.colors is None else self.colors,
            fallback.normals if self.normals is None else self.normals,
        )

    def find_non_returns(self, values: Floats) -> Mask:
        is_at_origin = ~values.any(axis=0)
        return np.asarray(is_at_origin & (is_at_origin.sum() >= MIN_ORIGIN_COUNT))

    def apply_to(self, data: Dataset, is_used: Mask) -> Dataset:
        colors = None if self.colors is None else convert_colors(self.colors[is_used])
        normals = None if self.normals is None else _normalize_normals(self.normals[is_used])
        is_unnamed = data.columns[0].startswith("column ")
        columns = ("x", "y", "z") if is_unnamed else data.columns
        return replace(data, columns=columns, space=CloudSpace(colors, normals))


@dataclass(frozen=True)
class ScanInterpretation(Interpretation):
    """Polar coordinates: an angle and a range."""

    is_explicit: bool = True  # False if inferred from the column names

    def find_non_returns(self, values: Floats) -> Mask:
        return np.asarray(values[1] <= 0)

    def apply_to(self, data: Dataset, is_used: Mask) -> Dataset:
        (angles, ranges), (angle_name, range_name) = data.points.T, data.columns
        angles, unit = convert_angles(angles, angle_name)
        note = f"Read {angle_name!r} as a scan's angle in {unit}, and {range_name!r} as its range."
        if not self.is_explicit:
            options = f"{format_option('x')} and {format_option('y')}"
            note += f" To fit one against the other, give {options}."
        points = np.column_stack([ranges * np.cos(angles), ranges * np.sin(angles)])
        notes = (*data.notes, note)
        return replace(data, points=points, columns=("x", "y"), notes=notes, space=ScanSpace())


def convert_angles(angles: Floats, column_name: str) -> tuple[Floats, str]:
    """Return `angles` in radians, and their original unit: from the name, or else the magnitude."""
    is_degrees = DEGREES_PATTERN.search(column_name) or (np.abs(angles) > MAX_RADIANS).any()
    if is_degrees and not RADIANS_PATTERN.search(column_name):
        return np.radians(angles), "degrees"
    return angles, "radians"


@np.errstate(over="ignore")  # beyond float32, values exceed every scale anyway
def convert_colors(colors: Floats) -> NDArray[np.uint8] | None:
    """Scale RGB rows from 0 to 1, 255 or 65,535 to bytes. Return None if constant or normals."""
    colors = np.nan_to_num(np.asarray(colors, dtype=np.float32))
    full_scale = next((limit for limit in (1, 255, 65_535) if colors.max() <= limit), None)
    if full_scale is None or colors.min() < 0 or (colors == colors[0]).all():
        return None
    if has_unit_length(colors):
        return None
    return np.round(colors * (255 / full_scale)).astype(np.uint8)


@np.errstate(over="ignore")
def has_unit_length(vectors: Floats) -> bool:
    """Return True if unnamed columns are normals. Zero and NaN rows are unknown normals."""
    lengths = np.linalg.norm(vectors[:: len(vectors) // 1000 + 1], axis=1)
    known_lengths = lengths[lengths > 0]
    return bool(len(known_lengths) and np.allclose(known_lengths, 1, atol=0.01))


@np.errstate(all="ignore")
def _normalize_normals(normals: Floats) -> Floats | None:
    """Scale to unit length, with NaN rows if unknown. Return None for a constant placeholder."""
    normals = np.asarray(normals, dtype=np.float64)
    normals = normals / np.linalg.norm(normals, axis=1, keepdims=True)
    is_known = np.isfinite(normals).all(axis=1) & normals.any(axis=1)
    normals[~is_known] = np.nan
    return normals if is_known.any() and np.ptp(normals[is_known], axis=0).any() else None


def is_homogeneous_pair(columns: Sequence[Floats]) -> bool:
    """Return True if the rows start with x, y, 1, x, y, 1."""
    return len(columns) >= 6 and all((columns[index] == 1).all() for index in (2, 5))


def format_match_advice() -> str:
    return (
        f"For matches between two photos, use `match` with {format_option('matches')}. "
        "The commands `compare` and `stability` also take it."
    )
