"""Read user-supplied matches, from a table, an array file or Python arrays."""

import os
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np

from ransac_viz.common.errors import InputError
from ransac_viz.core.arrays import Floats
from ransac_viz.core.data import Dataset, SkippedRow
from ransac_viz.io.clouds.formats import FileFormat, detect_format
from ransac_viz.io.clouds.variables import Variables
from ransac_viz.io.photos.match_arrays import select_matches
from ransac_viz.io.photos.pair import COLUMNS
from ransac_viz.io.tables import parse_table, read_columns
from ransac_viz.io.tables.columns import format_column_key
from ransac_viz.io.tables.match_columns import select_match_columns
from ransac_viz.io.tables.source import read_bytes

type MatchSource = str | os.PathLike[str] | Sequence[Any]


def read_matches(source: MatchSource) -> Dataset:
    """Return the matches, ranked by distance if any has one."""
    data, distances = (
        _read_file(source) if isinstance(source, str | os.PathLike) else _read_arrays(source)
    )
    data = replace(data, columns=COLUMNS)
    if distances is None or not np.isfinite(distances).any():
        return data
    is_missing, notes = ~np.isfinite(distances), data.notes
    if is_missing.any():
        notes += (f"PROSAC ranks the matches without a distance last ({is_missing.sum():,}).",)
    ranking = np.argsort(np.where(is_missing, np.inf, distances), kind="stable")
    return replace(data, ranking=ranking, notes=notes)


def _read_file(source: str | os.PathLike[str]) -> tuple[Dataset, Floats | None]:
    path = Path(source).expanduser()
    if file_format := detect_format(path):
        data, distances = _read_array_file(path, file_format)
    else:
        data, distances = _read_table(read_bytes(os.fspath(source)), path)
    return replace(data, name=path.name, path=path.absolute()), distances


def _read_array_file(path: Path, file_format: FileFormat) -> tuple[Dataset, Floats | None]:
    variables, subject = file_format.read_file(path), f"The {file_format.name} file {path.name}"
    if not isinstance(variables, Variables):
        raise InputError(f"{subject} holds a point cloud, not matches. Give it to `fit`.")
    matches = select_matches(variables, int(file_format.name == "MAT"), subject)
    is_finite = np.isfinite(matches.points).all(axis=1)
    skipped = (SkippedRow(row, "no value") for row in np.flatnonzero(~is_finite).tolist())
    data = Dataset(matches.points[is_finite], skipped=tuple(skipped), notes=(matches.note,))
    return data, None if matches.distances is None else matches.distances[is_finite]


def _read_table(content: bytes, path: Path) -> tuple[Dataset, Floats | None]:
    columns = read_columns(content, path.name)
    selected = select_match_columns(columns, path.name)
    labels = [column.label for column in columns]
    keys = [format_column_key(column.index + 1, labels) for column in selected.coordinates]
    table = parse_table(content, path.name, x=keys[:3], y=keys[3])

    distances = None
    if column := selected.distance:
        # Read separately, so that a row without a distance is not skipped.
        rows = (cells for _, cells in compress(table.rows(), table.used_row_mask))
        cells = [row[column.index] if column.index < len(row) else "" for row in rows]
        distances, _ = column.parse_cells(cells, table.decimal_mark)
    return replace(table.data, notes=(*table.data.notes, f"{selected.describe()}.")), distances


def _read_arrays(source: object) -> tuple[Dataset, Floats | None]:
    shape_error = InputError(
        "`matches` must be a file, or (points_a, points_b): two arrays with a row of x, y for "
        "each match. A third array may give each match's distance."
    )
    if not isinstance(source, tuple | list) or len(source) not in (2, 3):
        raise shape_error
    try:
        points_a, points_b, *distances = (np.asarray(each, dtype=np.float64) for each in source)
    except (TypeError, ValueError, RuntimeError) as error:
        raise shape_error from error
    # Accept OpenCV's shape (n, 1, 2) and a neural network's (1, n, 2).
    if any(
        array.shape[-1:] != (2,) or sum(n > 1 for n in array.shape[:-1]) > 1
        for array in (points_a, points_b)
    ):
        raise shape_error
    columns = [
        points_a.reshape(-1, 2),
        points_b.reshape(-1, 2),
        *(d.reshape(-1, 1) for d in distances),
    ]
    if len({len(column) for column in columns}) > 1:
        counts = " and ".join(f"{len(column):,}" for column in columns)
        raise InputError(
            f"The arrays in `matches` have {counts} rows. Give the matched points, row for row, "
            "and not all the keypoints."
        )
    points = np.hstack(columns[:2])
    if invalid_rows := np.flatnonzero(~np.isfinite(points).all(axis=1)).tolist():
        raise InputError(
            f"Match {invalid_rows[0]} has a coordinate that is not a finite number. Remove it."
        )
    return Dataset(points), distances[0].ravel() if distances else None
