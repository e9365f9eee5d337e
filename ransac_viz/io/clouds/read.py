"""Build a Dataset from a point cloud or array file."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from ransac_viz.common.errors import InputError
from ransac_viz.common.option_names import format_option
from ransac_viz.core.data import Dataset
from ransac_viz.io.arrays import (
    check_not_image,
    check_row_count,
    read_matrix,
    read_selection,
    reshape_to_rows,
    select_dataframe_columns,
)
from ransac_viz.io.clouds.depth import read_depth
from ransac_viz.io.clouds.formats import FileFormat
from ransac_viz.io.clouds.records import Array
from ransac_viz.io.clouds.selection import (
    COLOR_NAMES,
    NORMAL_NAMES,
    Candidate,
    find_attribute,
    select_arrays,
)
from ransac_viz.io.clouds.variables import Variables
from ransac_viz.io.interpretation import CloudInterpretation, ColumnRequest
from ransac_viz.options.intrinsics import Intrinsics


def read_dataset(
    path: Path,
    file_format: FileFormat,
    request: ColumnRequest,
    sheet: object,
    intrinsics: Intrinsics | None = None,
) -> Dataset:
    content = file_format.read_file(path)
    subject = f"The {file_format.name} file {path.name}"
    if isinstance(content, Variables) and intrinsics:
        data = read_depth(content, intrinsics, sheet, subject)
    elif isinstance(content, Variables):
        data = _read_variables(content, request, sheet, subject)
    elif sheet is None and not intrinsics:
        attributes = CloudInterpretation(content.colors, content.normals)
        data = read_matrix(content.points, attributes, **request)
        data = replace(data, notes=(*content.notes, *data.notes))
    else:
        option = format_option("intrinsics" if intrinsics else "sheet")
        raise InputError(f"{subject} holds one point cloud. Leave out {option}.")
    return replace(data, name=path.name)


def read_records(records: Array, request: ColumnRequest) -> Dataset:
    """Read a structured array as it would be read from an NPY file."""
    return _read_variables(Variables.from_array(records), request, None, "The structured array")


def _read_variables(
    variables: Variables, request: ColumnRequest, sheet: object, subject: str
) -> Dataset:
    candidate = select_arrays(variables, request, sheet, subject)
    check_row_count(candidate.row_count)
    color_name = find_attribute(variables, candidate, COLOR_NAMES)
    normal_name = find_attribute(variables, candidate, NORMAL_NAMES)
    attributes = CloudInterpretation(
        *(reshape_to_rows(variables.arrays[n]) if n else None for n in (color_name, normal_name))
    )
    if len(candidate.names) == 1:
        used_names = list(candidate.names)
        matrix = reshape_to_rows(variables.arrays[used_names[0]])
        check_not_image(matrix.shape, request, subject)
        if matrix.shape[1] > len(matrix):
            raise InputError(
                f"{subject} holds {variables.describe(used_names)}, with more columns than rows. "
                "Save a matrix with a row for each point."
            )
        data = read_matrix(matrix, attributes, **request)
    else:
        data, used_names = _read_columns(variables, candidate, attributes, request)

    note = f"Read the points from {variables.describe(used_names)}."
    if color_name is not None and getattr(data.space, "colors", None) is not None:
        used_names.append(color_name)
        note += f" Read their colors from {color_name}."
    if normal_name is not None and getattr(data.space, "normals", None) is not None:
        used_names.append(normal_name)
        note += f" Read their normals from {normal_name}."
    if unused_names := [name for name in variables.get_names() if name not in used_names]:
        note += f" Ignored {variables.describe(unused_names)}."
    return replace(data, notes=(note, *data.notes))


def _read_columns(
    variables: Variables,
    candidate: Candidate,
    attributes: CloudInterpretation,
    request: ColumnRequest,
) -> tuple[Dataset, list[str]]:
    """Read the candidate's arrays as a table. Also return the names of those that were used."""
    import pandas as pd

    columns: dict[str, Array] = {}
    sources: dict[str, str] = {}  # from a column's label to its array's name
    has_one_scope = len({name.rpartition(".")[0] for name in candidate.names}) == 1
    for name in sorted(candidate.names, key=list(variables.arrays).index):
        label = name.rpartition(".")[2] if has_one_scope else name
        matrix = _reshape_to_columns(variables.arrays, candidate, name)
        for number, column in enumerate(matrix.T, start=1):
            column_label = label if matrix.shape[1] == 1 else f"{label}[{number}]"
            columns[column_label], sources[column_label] = column, name

    def get_labels(*names: str | None) -> list[str]:
        return [label for name in names for label, source in sources.items() if source == name]

    if candidate.x or candidate.y or candidate.z:
        request = request | {
            "x": get_labels(*candidate.x),
            "y": next(iter(get_labels(candidate.y)), None),
            "z": next(iter(get_labels(candidate.z)), None),
        }
    dataframe = pd.DataFrame(columns)
    selection = select_dataframe_columns(dataframe, **request)
    labels = list(columns)
    used_names = [sources[labels[column.index]] for column in selection.required_columns]
    return read_selection(dataframe, selection, attributes), list(dict.fromkeys(used_names))


def _reshape_to_columns(arrays: dict[str, Array], candidate: Candidate, name: str) -> Array:
    """Return the array `name` as a matrix with a row for each of the candidate's points."""
    array, row_count = arrays[name], candidate.row_count
    if array.size < row_count:  # an axis of a grid: x runs along each row, and y down each column
        repeat_count = row_count // array.size
        is_x = name == candidate.names[0]
        array = np.tile(array, repeat_count) if is_x else np.repeat(array, repeat_count)
    if array.size == row_count:
        return array.reshape(-1, 1)
    return array if len(array) == row_count else array.T
