"""Decide which arrays of a file hold the points.

The rules are tried in order: options, conventional names, shapes. The first rule that yields a
candidate is used. Several candidates raise InputError, since size and order are no evidence.
"""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import product

from ransac_viz.common.errors import InputError
from ransac_viz.common.option_names import format_option
from ransac_viz.io.arrays import get_row_shape, reshape_to_rows
from ransac_viz.io.clouds.records import Array
from ransac_viz.io.clouds.variables import Variables
from ransac_viz.io.interpretation import (
    ColumnRequest,
    ExpectedColumns,
    format_match_advice,
    is_homogeneous_pair,
)

POINT_NAMES = {"points", "pts", "xyz", "xy", "vertices", "location"}
COLOR_NAMES = {"colors", "colours", "color", "colour", "rgb"}
NORMAL_NAMES = {"normals", "normal"}
# Attributes of the points or their mesh, which are not candidates for the points.
ATTRIBUTE_NAMES = {
    *COLOR_NAMES,
    *NORMAL_NAMES,
    *("faces", "triangles", "intensity", "intensities"),
    *("labels", "label", "weights", "mask", "inliers"),
}
MAX_METADATA_ROWS = 4  # a pose, a calibration matrix or a pair of axis limits


@dataclass(frozen=True)
class Candidate:
    """One way to read points from the arrays: a single matrix, or arrays that are columns."""

    names: tuple[str, ...]
    row_count: int
    x: tuple[str, ...] = ()  # the arrays that are assigned to each axis, if any
    y: str | None = None
    z: str | None = None


def select_arrays(
    variables: Variables, request: ColumnRequest, sheet: object, subject: str
) -> Candidate:
    """Return the only candidate. Errors start with `subject`, such as "The MAT file a.mat"."""
    arrays = variables.arrays
    contents = f"{subject} holds {variables.describe(variables.get_names()) or 'no arrays'}."
    if sheet is not None:
        arrays = {n: a for n, a in arrays.items() if f"{n}.".startswith(f"{sheet}.")}
        if not arrays:
            raise InputError(
                f"{contents} {format_option('sheet', sheet)} names no array of numbers."
            )

    candidates = _find_by_options(arrays, request, contents)
    if not candidates:
        by_name, by_shape = _find_by_names(arrays), _find_by_shapes(arrays)
        # Small arrays count only if there is nothing else, or if their names suggest points.
        candidates = _drop_small(by_name) or [*by_name, *_drop_small(by_shape)] or by_shape
        candidates = _drop_duplicates(candidates)
    if len(candidates) == 1:
        return candidates[0]
    if not candidates:
        raise InputError(
            f"{contents} Points need a numeric matrix with a row for each point, or a vector of "
            "the same length for each coordinate."
        )
    alternatives = "; or ".join(_format_options(each) for each in candidates[:4])
    advice = f" {format_match_advice()}" if _may_hold_matches(arrays) else ""
    raise InputError(
        f"{contents} More than one could be the points. Choose with {alternatives}.{advice}"
    )


def _may_hold_matches(arrays: dict[str, Array]) -> bool:
    """Return True for two arrays of image points, or one with rows of x, y, 1, x, y, 1."""
    matrices = [each.T for each in map(reshape_to_rows, arrays.values()) if each.ndim == 2]
    point_sets = [m for m in matrices if len(m) == 2 or (len(m) == 3 and (m[2] == 1).all())]
    return len(point_sets) >= 2 or any(is_homogeneous_pair(list(m)) for m in matrices)


def find_attribute(variables: Variables, candidate: Candidate, base_names: set[str]) -> str | None:
    """Return the array beside `candidate` that is one of `base_names`, with 3 values per point."""
    for name, array in variables.arrays.items():
        if (
            _get_scope(name) == _get_scope(candidate.names[0])
            and _get_base_name(name) in base_names
            and name not in candidate.names
            and array.dtype.kind in "fiu"
            and get_row_shape(array.shape) == (candidate.row_count, 3)
        ):
            return name
    return None


def _find_by_options(
    arrays: dict[str, Array], request: ColumnRequest, contents: str
) -> list[Candidate]:
    """Return the candidates for options that name arrays; none if they refer to columns."""
    x_keys = tuple(request.get("x", ()))
    y_keys, z_keys = (() if key is None else (key,) for key in (request.get("y"), request.get("z")))
    matches = {key: _match_name(arrays, str(key)) for key in (*x_keys, *y_keys, *z_keys)}
    if not any(matches.values()):
        return []
    for key, names in matches.items():
        if len(names) != 1:
            problem = "More than one array is" if names else "No array of numbers is"
            raise InputError(f"{contents} {problem} named {key!r}. Give one of those names.")
    x, y, z = (tuple(matches[key][0] for key in keys) for keys in (x_keys, y_keys, z_keys))
    if y and not x and not z and len(named_x := _match_name(arrays, "x")) == 1:
        x = () if named_x[0] in y else (named_x[0],)
    selected_names = (*x, *y, *z)
    # Columns that the options do not name come from the arrays that match those given.
    scope = [
        n
        for n in arrays
        if _get_scope(n) == _get_scope(selected_names[0]) and n not in selected_names
    ]
    if x and y and not z and request.get("expected_columns") is not ExpectedColumns.CLOUD:
        scope = []
    candidate = _combine_columns(arrays, selected_names, scope, x)
    if candidate is None:
        raise InputError(
            f"{contents} The shapes of {' and '.join(selected_names)} do not match. "
            "Choose arrays with one value for each point."
        )
    if len(candidate.names) == 1:
        raise InputError(
            f"{contents} No other array matches {selected_names[0]} in length. "
            f"To read it as a matrix of points, give {format_option('sheet', selected_names[0])}."
        )
    return [replace(candidate, x=x, y=next(iter(y), None), z=next(iter(z), None))]


def _match_name(arrays: dict[str, Array], key: str) -> list[str]:
    """Match the full name, or else a struct field's own name, or else either in any case."""
    return (
        [name for name in arrays if name == key]
        or [name for name in arrays if name.endswith(f".{key}")]
        or [name for name in arrays if f".{name}".lower().endswith(f".{key.lower()}")]
    )


def _find_by_names(arrays: dict[str, Array]) -> list[Candidate]:
    candidates = [
        _build_matrix_candidate(arrays, name)
        for name, array in arrays.items()
        if _get_base_name(name) in POINT_NAMES and get_row_shape(array.shape)
    ]
    xs, ys = ([name for name in arrays if _get_base_name(name) == axis] for axis in "xy")
    for x, y in product(xs, ys):
        if _get_scope(x) == _get_scope(y):
            others = [
                name
                for name in arrays
                if _get_scope(name) == _get_scope(x) and name not in (*xs, *ys)
            ]
            candidate = _combine_columns(arrays, (x, y), others, (x,))
            # Without a Z, matrices X and Y are as likely two sets of points as a grid.
            if candidate and (arrays[y].ndim == 1 or "z" in map(_get_base_name, candidate.names)):
                # The columns of a matrix X are predictors, so they need explicit roles.
                is_matrix = arrays[x].ndim > arrays[y].ndim
                candidates.append(replace(candidate, x=(x,), y=y) if is_matrix else candidate)
    return candidates


def _find_by_shapes(arrays: dict[str, Array]) -> list[Candidate]:
    def is_attribute(name: str) -> bool:
        return _get_base_name(name) in ATTRIBUTE_NAMES or arrays[name].dtype.kind == "U"

    matrices = [
        _build_matrix_candidate(arrays, name)
        for name, array in arrays.items()
        if get_row_shape(array.shape) and (len(arrays) == 1 or not is_attribute(name))
    ]
    vectors = defaultdict(list)
    for name, array in arrays.items():
        if array.ndim == 1:
            vectors[_get_scope(name), len(array)].append(name)

    candidates = list(matrices)
    for (scope, row_count), names in vectors.items():
        sibling_names = [
            matrix.names[0]
            for matrix in matrices
            if (_get_scope(matrix.names[0]), matrix.row_count) == (scope, row_count)
        ]
        if sibling_names:
            names = [name for name in names if not is_attribute(name)]
        if all(map(is_attribute, names)):
            continue
        if len(names) > 1:
            candidates.append(Candidate(tuple(names), row_count))
        else:  # a matrix and a vector may be predictors and a response
            candidates += [Candidate((m, *names), row_count, (m,), names[0]) for m in sibling_names]
    return candidates


def _build_matrix_candidate(arrays: dict[str, Array], name: str) -> Candidate:
    return Candidate((name,), get_row_shape(arrays[name].shape)[0])


def _combine_columns(
    arrays: dict[str, Array], required: tuple[str, ...], optional: Iterable[str], x: tuple[str, ...]
) -> Candidate | None:
    """Combine the `required` arrays with matching `optional` ones; None on a shape mismatch."""
    optional = list(optional)
    shapes = [arrays[name].shape for name in required]
    # Two axis vectors and a grid of heights, laid out as by meshgrid.
    if len(shapes) > 1 and len(shapes[0]) == len(shapes[1]) == 1:
        grid_shape = (*shapes[1], *shapes[0])
        for name in required[2:3] or [n for n in optional if _get_base_name(n) == "z"]:
            if arrays[name].shape == grid_shape and len(required) <= 3:
                return Candidate((*required[:2], name), math.prod(grid_shape))

    # Otherwise every array has the same shape, except that x may be a matrix of predictors.
    shape = min(shapes, key=len)
    if required == x and len(shape) == 2 and all(arrays[n].shape != shape for n in optional):
        shape = get_row_shape(shape)[:1]
    for name in required:
        actual = arrays[name].shape
        is_predictors = name in x and len(actual) == 2 and len(shape) == 1 and shape[0] in actual
        if actual != shape and not is_predictors:
            return None
    matching = [name for name in optional if arrays[name].shape == shape]
    return Candidate((*required, *matching), math.prod(shape))


def _drop_small(candidates: list[Candidate]) -> list[Candidate]:
    return [each for each in candidates if each.row_count > MAX_METADATA_ROWS]


def _drop_duplicates(candidates: list[Candidate]) -> list[Candidate]:
    """Keep the first of candidates that use the same arrays."""
    unique: dict[frozenset[str], Candidate] = {}
    for candidate in candidates:
        unique.setdefault(frozenset(candidate.names), candidate)
    return list(unique.values())


def _format_options(candidate: Candidate) -> str:
    """Return the options that select `candidate`, or an example of them."""
    if len(candidate.names) == 1:
        return format_option("sheet", candidate.names[0])
    axes = "xyz" if "z" in map(_get_base_name, candidate.names[2:3]) else "xy"
    return " ".join(map(format_option, axes, candidate.names))


def _get_scope(name: str) -> str:
    """Return the name of the enclosing struct, which is empty at the top level."""
    return name.rpartition(".")[0]


def _get_base_name(name: str) -> str:
    return name.rpartition(".")[2].lower()
