"""Select the arrays of an NPY, NPZ or MAT file that hold matches."""

import re
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from ransac_viz.common.errors import InputError
from ransac_viz.core.arrays import Floats
from ransac_viz.io.arrays import SAMPLE_ROW_COUNT, reshape_to_rows
from ransac_viz.io.clouds.records import Array
from ransac_viz.io.clouds.selection import MAX_METADATA_ROWS
from ransac_viz.io.clouds.variables import Variables
from ransac_viz.io.tables.columns import Column
from ransac_viz.io.tables.match_columns import DISTANCE_NAME, find_view_words, select_match_columns

TABLE_COLUMN_COUNTS = range(4, 8)
INDEX_NAME = re.compile(r"match(es)?0?|(index|idx|match)?_?pairs")


@dataclass(frozen=True, eq=False)
class ArrayMatches:
    points: Floats  # rows of xa, ya, xb, yb
    distances: Floats | None
    note: str


def select_matches(variables: Variables, first_index: int, subject: str) -> ArrayMatches:
    """Read two arrays of points, or else one table. `first_index` is 1 for MATLAB's indices."""
    arrays = {
        name: reshape_to_rows(array)
        for name, array in variables.arrays.items()
        if array.dtype.kind in "fiu"
    }
    contents = f"{subject} holds {variables.describe(variables.get_names()) or 'no arrays'}."
    index_name = next((n for n, a in arrays.items() if _is_index_array(n, a)), None)
    match _find_point_pairs(arrays, index_name):
        case [(name_a, name_b)]:
            points_a, points_b = arrays[name_a][:, :2], arrays[name_b][:, :2]
            note = f"Took {name_a} as the points in A, and {name_b} as those in B"
            if index_name:
                indices = arrays[index_name].astype(np.int64) - first_index
                points_a, points_b = _pair_by_index(points_a, points_b, indices, contents)
                note += f", paired by {index_name}"
            points = np.hstack([points_a, points_b])
        case []:
            points, distances, note = _read_table(arrays, contents, subject)
            if distances is not None:
                return ArrayMatches(points, distances, f"{note}.")
        case pairs:
            alternatives = "; or ".join(" and ".join(pair) for pair in pairs[:4])
            raise InputError(
                f"{contents} The matches could be {alternatives}. Save one pair in its own file."
            )
    for name, array in arrays.items():
        if DISTANCE_NAME.fullmatch(_get_base_name(name)) and array.shape == (len(points),):
            return ArrayMatches(points, array, f"{note}, with {name} as the distance.")
    return ArrayMatches(points, None, f"{note}.")


def _get_base_name(name: str) -> str:
    return name.rpartition(".")[2].lower()


def _is_index_array(name: str, array: Array) -> bool:
    is_named = INDEX_NAME.fullmatch(_get_base_name(name))
    return bool(is_named and array.shape[1:] in ((), (2,)) and (np.round(array) == array).all())


def _find_point_pairs(arrays: dict[str, Array], index_name: str | None) -> list[tuple[str, str]]:
    """Return the pairs whose names give A and B, or else all pairs in the file's order."""
    names = [
        name
        for name, array in arrays.items()
        if array.shape[1:] == (2,) or (array.shape[1:] == (3,) and (array[:, 2] == 1).all())
        if name != index_name
    ]
    pairs = [
        (a, b) for a, b in combinations(names, 2) if index_name or len(arrays[a]) == len(arrays[b])
    ]
    pairs = [pair for pair in pairs if len(arrays[pair[0]]) > MAX_METADATA_ROWS] or pairs
    ordered = [*pairs, *(pair[::-1] for pair in pairs)]
    return [(a, b) for a, b in ordered if find_view_words(a.lower(), b.lower())] or pairs


def _pair_by_index(a: Array, b: Array, indices: Array, contents: str) -> tuple[Array, Array]:
    """`indices` has pairs of rows, or a row of `b` for each of `a`. Negative means unmatched."""
    if indices.shape == (len(a),):
        indices = np.column_stack([np.arange(len(a)), indices])
    if indices.ndim == 1 or (indices >= (len(a), len(b))).any():
        raise InputError(
            f"{contents} The match indices do not fit the keypoints. Save the matched points as "
            "two arrays, row for row."
        )
    rows_a, rows_b = indices[(indices >= 0).all(axis=1)].T
    return a[rows_a], b[rows_b]


def _read_table(
    arrays: dict[str, Array], contents: str, subject: str
) -> tuple[Floats, Floats | None, str]:
    """Read the only matrix with a row for each match, or else vectors such as x1, y1, x2, y2."""
    matrices = [n for n, a in arrays.items() if a.ndim == 2 and a.shape[1] in TABLE_COLUMN_COUNTS]
    matrices = [name for name in matrices if len(arrays[name]) > MAX_METADATA_ROWS] or matrices
    vectors = {name: array for name, array in arrays.items() if array.ndim == 1}
    lengths = [len(vector) for vector in vectors.values()]
    row_count = max(lengths, key=lengths.count, default=0)
    if len(matrices) == 1:
        named_values = [("", values) for values in arrays[matrices[0]].T]
    elif not matrices and lengths.count(row_count) >= 4:
        named_values = [item for item in vectors.items() if len(item[1]) == row_count]
    else:
        raise InputError(
            f"{contents} Matches need two arrays of x, y with the same length, or one matrix with "
            "a row of xa, ya, xb, yb for each match."
        )
    columns = [
        Column(index, name, list(map(str, values[:SAMPLE_ROW_COUNT])))
        for index, (name, values) in enumerate(named_values)
    ]
    selected = select_match_columns(columns, subject[0].lower() + subject[1:])
    points = np.column_stack([named_values[column.index][1] for column in selected.coordinates])
    distances = named_values[selected.distance.index][1] if selected.distance else None
    return points, distances, selected.describe()
