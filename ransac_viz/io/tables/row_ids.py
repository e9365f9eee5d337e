"""Detect columns of row IDs, so that they are not selected as coordinates."""

import re
from collections.abc import Sequence

import numpy as np

from ransac_viz.core.arrays import Floats
from ransac_viz.io.tables.columns import Column, normalize_name

ID_NAME = re.compile(
    r"#|№|n[or]\.?|n°|index|idx|unnamed: 0|(.*[ _])?id|番号|序号|编号"
    r"|(row|obs|sample|specimen|point|pt|match|record)([ _]?(no\.?|num(ber)?|#|id|names))?"
)
COUNTER_NAME = re.compile(r"|[in]|num(ber)?")  # may also name a measured quantity


def find_row_ids(columns: Sequence[Column]) -> list[Column]:
    """Return the columns whose name and values both indicate row IDs.

    Values alone are not enough: a column named "day" may run 1, 2, 3.
    """
    has_header = any(column.name for column in columns)

    def is_row_id(column: Column) -> bool:
        name = normalize_name(column.name)
        is_dataframe_index = has_header and column.index == 0 and not name
        if is_dataframe_index or ID_NAME.fullmatch(name):
            return _has_unique_integers(_get_leading_values(column))
        if not COUNTER_NAME.fullmatch(name):
            return False
        values = _drop_missing(column.sample_values)
        # Uniqueness distinguishes a counter from a grid's x, which restarts on each grid line.
        return _has_unique_integers(values) and values[0] in (0, 1) and _is_consecutive(column)

    return [column for column in columns if column.has_data and is_row_id(column)]


def is_point_number(first: Column, second: Column) -> bool | None:
    """Return whether the unnamed column `first` numbers the points, or None if it is ambiguous.

    The alternative is that `first` is x and `second` is y, which would have the same precision.
    """
    values = _drop_missing(first.sample_values)
    if len(values) < 3 or (values % 1).any():
        return False
    is_increasing = np.diff(values) > 0
    if not (_drop_missing(second.sample_values) % 1).any():
        return (_is_consecutive(first) or None) if is_increasing.all() else False
    if is_increasing.all():
        return True
    # IDs that are shuffled, restarted or occasionally repeated.
    return None if max(is_increasing.mean(), len(np.unique(values)) / len(values)) > 0.9 else False


def describe_row_ids(row_ids: Sequence[Column]) -> list[str]:
    return [f"Left out {column.label!r}, which numbers the rows." for column in row_ids]


def _get_leading_values(column: Column) -> Floats:
    """Return values from consecutive rows; the rest of the sample is strided."""
    return _drop_missing(column.sample_values)[:100]


def _is_consecutive(column: Column) -> bool:
    return bool((np.diff(_get_leading_values(column)) == 1).all())


def _drop_missing(values: Floats) -> Floats:
    return values[np.isfinite(values)]


def _has_unique_integers(values: Floats) -> bool:
    return not (values % 1).any() and len(np.unique(values)) == len(values) > 0
