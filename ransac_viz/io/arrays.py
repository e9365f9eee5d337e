"""Convert arrays, lists, Series and DataFrames to a Dataset. Plain arrays never import pandas."""

import datetime
import math
import sys
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
from numpy.typing import NDArray

from ransac_viz.common.errors import InputError
from ransac_viz.common.limits import MAX_POINTS
from ransac_viz.common.option_names import format_option
from ransac_viz.core.arrays import Floats
from ransac_viz.core.data import Dataset, SkippedRow
from ransac_viz.io.interpretation import (
    NO_RETURN_REASON,
    CloudInterpretation,
    ColumnRequest,
    ExpectedColumns,
    Interpretation,
    ScanInterpretation,
    format_match_advice,
    has_unit_length,
    is_homogeneous_pair,
)

if TYPE_CHECKING:
    import pandas as pd

    from ransac_viz.io.tables.columns import Column
    from ransac_viz.io.tables.selection import Selection

SAMPLE_ROW_COUNT = 300
CLOUD_COLUMN_COUNTS = (3, 4, 6, 7)  # x, y and z; then an intensity, a color, or both
MIN_IMAGE_SIDE = 16  # a narrower matrix is a table
NO_ATTRIBUTES = CloudInterpretation()


@dataclass(frozen=True)
class _Variable:
    name: str
    values: Floats  # NaN where missing
    is_date: bool = False


def read_arrays(x: object, y: object, z: object = None, polar: bool = False) -> Dataset:
    """Pair `x`, `y` and `z` by index. `x` may have a column for each of several predictors."""
    variables = _split_variables(x, "x")
    if len(variables) > 1 and (z is not None or polar):
        raise InputError(f"x has {len(variables)} columns. It must have one value per point.")
    for name, source in (("y", y), ("z", z))[: 1 if z is None else 2]:
        first, *others = _split_variables(source, name)
        if others:
            raise InputError(
                f"{name} has {len(others) + 1} columns. It must have one value per point."
            )
        x_row_count, row_count = len(variables[0].values), len(first.values)
        if x_row_count != row_count:
            raise InputError(
                f"x has {x_row_count:,} rows but {name} has {row_count:,}. "
                "They must have the same length."
            )
        variables.append(first)
    if z is not None:
        return _build_dataset(variables, [], CloudInterpretation())
    return _build_dataset(variables, [], ScanInterpretation() if polar else Interpretation())


def read_points(points: Floats, notes: list[str], interpretation: Interpretation) -> Dataset:
    """Read a matrix whose columns are x, y and z."""
    return _build_dataset(list(map(_Variable, "xyz", points.T)), notes, interpretation)


def read_matrix(
    matrix: Any, attributes: CloudInterpretation = NO_ATTRIBUTES, **request: Unpack[ColumnRequest]
) -> Dataset:
    """Read a row for each point: x and y, or x, y, z and optional attributes.

    `attributes` holds colors and normals from outside `matrix`, and applies to a cloud.
    """
    check_not_image(getattr(matrix, "shape", ()), request, "The array")
    variables = _split_variables(reshape_to_rows(matrix), "x")
    expected_columns = request.get("expected_columns")
    column_count = len(variables)
    if column_count == 1:
        raise InputError("Both x and y are needed: call fit(x, y), or give a column for each.")
    is_cloud = column_count in CLOUD_COLUMN_COUNTS and (
        column_count == 3 or expected_columns is not ExpectedColumns.ALL
    )
    if is_cloud:
        names = ["x", "y", "z", *(f"column {n}" for n in range(4, column_count + 1))]
    elif column_count == 2:
        names = ["x", "y"]
    else:
        names = [*(f"x{n}" for n in range(1, column_count)), "y"]
    variables = [replace(each, name=name) for each, name in zip(variables, names, strict=True)]

    if not _names_columns(request):
        if is_homogeneous_pair([each.values for each in variables]):
            raise InputError(f"The rows are x, y, 1, x, y, 1. {format_match_advice()}")
        if column_count == 2 and expected_columns is not ExpectedColumns.CLOUD:
            return _build_dataset(variables, [], Interpretation())
        if is_cloud and expected_columns not in (ExpectedColumns.GRAPH, ExpectedColumns.PLANAR):
            if column_count >= 6:
                extra = np.column_stack([each.values for each in variables[3:]])
                attributes = attributes.merge(_find_attributes(extra))
            note = f"Took the first 3 of {column_count} columns as x, y and z."
            notes = [note] if column_count > 3 else []
            return _build_dataset(variables[:3], notes, attributes)

    import pandas as pd

    dataframe = pd.DataFrame({each.name: each.values for each in variables})
    return read_selection(dataframe, select_dataframe_columns(dataframe, **request), attributes)


def _find_attributes(extra: Floats) -> CloudInterpretation:
    """Return the normals, or else the colors, in the 3 or 4 columns after x, y and z."""
    normals = next(filter(has_unit_length, (extra[:, :3], extra[:, -3:])), None)
    return CloudInterpretation(extra[:, -3:] if normals is None else None, normals)


def _names_columns(request: ColumnRequest) -> bool:
    return any(request.get(option) for option in ("x", "y", "z", "polar"))


def is_image_shape(shape: tuple[int, ...]) -> bool:
    return len(shape) == 2 and min(shape) >= MIN_IMAGE_SIDE


def check_not_image(shape: tuple[int, ...], request: ColumnRequest, subject: str) -> None:
    """Ask for the intrinsics of an image-shaped array, unless `request` reads it as a table."""
    takes_columns = (
        _names_columns(request) or request.get("expected_columns") is ExpectedColumns.ALL
    )
    if is_image_shape(shape) and not (takes_columns and shape[0] >= shape[1]):
        height, width = shape
        raise InputError(
            f"{subject} has {height:,} rows of {width:,} values. To read it as a depth image, give "
            f"the camera's focal lengths and principal point in pixels: "
            f"{format_option('intrinsics', 'FX,FY,CX,CY')}."
            + f" To read it as a table, give {format_option('x')} and {format_option('y')}."
            * (height >= width)
        )


def get_row_shape(shape: tuple[int, ...]) -> tuple[int, ...]:
    """Return (point count, values per point) for an array of `shape`, or () if it is no matrix.

    A depth camera gives an image of points, and MATLAB's convention is a column for each point.
    """
    match shape:
        case (image_height, image_width, depth) if depth in CLOUD_COLUMN_COUNTS:
            return image_height * image_width, depth
        case (row_count, column_count) if column_count > max(CLOUD_COLUMN_COUNTS) >= row_count:
            return column_count, row_count
    return shape if len(shape) == 2 else ()


def reshape_to_rows(matrix: Any) -> Any:
    """Return `matrix` with a row for each point, if it is an array with another layout."""
    if not isinstance(matrix, np.ndarray):
        return matrix
    shape = get_row_shape(matrix.shape)
    if shape in ((), matrix.shape):
        return matrix
    return matrix.T if matrix.ndim == 2 else matrix.reshape(shape)


def read_dataframe(dataframe: "pd.DataFrame", **request: Unpack[ColumnRequest]) -> Dataset:
    """Select the columns of `dataframe`, and parse its text cells as those of a file."""
    return read_selection(dataframe, select_dataframe_columns(dataframe, **request))


def select_dataframe_columns(
    dataframe: "pd.DataFrame", **request: Unpack[ColumnRequest]
) -> "Selection":
    from ransac_viz.io.tables.columns import Column
    from ransac_viz.io.tables.selection import select_columns

    check_row_count(len(dataframe))
    if dataframe.empty:
        raise InputError("The DataFrame is empty. Give one with columns for x and y.")
    step = len(dataframe) // SAMPLE_ROW_COUNT + 1
    sample = dataframe.take(
        [*range(len(dataframe))[:SAMPLE_ROW_COUNT], *range(SAMPLE_ROW_COUNT, len(dataframe), step)]
    )
    columns = [
        Column(index, str(name), [str(cell) for cell in cells])
        for index, (name, cells) in enumerate(sample.items())
    ]
    return select_columns(columns, **request)


def read_selection(
    dataframe: "pd.DataFrame",
    selection: "Selection",
    attributes: CloudInterpretation = NO_ATTRIBUTES,
) -> Dataset:
    """Read the selected columns. `attributes` applies to a cloud, as in `read_matrix`."""
    notes = list(selection.notes)

    def read_column(column: "Column") -> _Variable:
        series = dataframe.iloc[:, column.index]
        if series.dtype.kind != "O":
            return _split_variables(series, column.label)[0]
        values, column_notes = column.parse_cells([str(cell) for cell in series.tolist()], None)
        notes.extend(column_notes)
        return _Variable(column.label, values, column.is_date)

    interpretation = selection.build_interpretation(lambda column: read_column(column).values)
    if isinstance(interpretation, CloudInterpretation):
        interpretation = attributes.merge(interpretation)
    return _build_dataset(
        [read_column(column) for column in selection.columns], notes, interpretation
    )


def _build_dataset(
    variables: list[_Variable], notes: list[str], interpretation: Interpretation
) -> Dataset:
    names = tuple(variable.name for variable in variables)
    values = np.array([variable.values for variable in variables])
    is_valid = np.vstack([np.isfinite(values), ~interpretation.find_non_returns(values)])
    is_used = np.asarray(is_valid.all(axis=0))
    skipped: tuple[SkippedRow, ...] = ()
    if not is_used.all():
        rows = np.flatnonzero(~is_used)
        reasons = [*(f"no value for {name}" for name in names), NO_RETURN_REASON]
        reason_indices = is_valid[:, rows].argmin(axis=0).tolist()
        skipped = tuple(map(SkippedRow, rows.tolist(), (reasons[i] for i in reason_indices)))
        values = values.compress(is_used, axis=1)
    if not values.size:
        raise InputError("No row has a value for both x and y. Give at least two such rows.")
    data = Dataset(values.T, names, "", variables[0].is_date, skipped, tuple(notes))
    return interpretation.apply_to(data, is_used)


def _split_variables(source: Any, name: str) -> list[_Variable]:
    """Return one variable for each column of `source`. `name` labels the unnamed columns."""
    pandas = sys.modules.get("pandas")  # a pandas object implies that pandas is imported
    if pandas and isinstance(source, pandas.DataFrame) and source.shape[1]:
        return [_split_variables(series, str(label))[0] for label, series in source.items()]
    if pandas and isinstance(source, pandas.Series | pandas.Index):
        name = name if source.name is None else str(source.name)
        if isinstance(source.dtype, pandas.DatetimeTZDtype):
            source = pandas.DatetimeIndex(source).tz_convert(None)
    try:
        array = np.asarray(source)
    except ValueError:
        raise InputError(
            f"The rows of {name} differ in length. Give a rectangular array."
        ) from None
    if array.ndim not in (1, 2) or array.shape[1:] == (0,):
        description = (
            f"an array of shape {array.shape}" if array.ndim else f"a {type(source).__name__}"
        )
        raise InputError(
            f"{name} is {description}. Give a list or array with a row for each point."
        )
    check_row_count(len(array))
    if np.ma.is_masked(source):
        array = np.ma.array(array, mask=source.mask)
    if array.ndim == 1 or array.shape[1] == 1:
        return [_convert_variable(array.reshape(-1), name)]
    if array.shape[1] > len(array):
        raise InputError(
            f"{name} has shape {array.shape}, with more columns than rows. "
            "Give a row for each point; try transposing it."
        )
    return [_convert_variable(column, f"{name}{n}") for n, column in enumerate(array.T, start=1)]


def _convert_variable(source: NDArray[Any], name: str) -> _Variable:
    array = np.asarray(source)
    if array.dtype.kind == "O":
        array = _convert_objects(array, name)
    match array.dtype.kind:
        case "f" | "i" | "u" | "b":
            values = array.astype(np.float64, copy=False)
        case "M":
            values = (array - np.datetime64(0, "s")) / np.timedelta64(1, "D")
        case kind:
            description = {"c": "complex numbers", "m": "durations", "V": "records"}.get(
                kind, "text"
            )
            raise InputError(
                f"{name} holds {description}. Convert it to real numbers or dates first."
            )
    if np.ma.is_masked(source):
        values = np.where(np.ma.getmaskarray(source), np.nan, values)
    return _Variable(name, values, array.dtype.kind == "M")


def _convert_objects(objects: NDArray[np.object_], name: str) -> NDArray[Any]:
    """Return Python objects as floats or datetime64, with missing values as NaN or NaT."""
    pandas = sys.modules.get("pandas")
    missing_ids = {
        id(marker) for marker in (None, np.ma.masked, *((pandas.NA, pandas.NaT) if pandas else ()))
    }
    items = [
        None if id(item) in missing_ids or (isinstance(item, float) and math.isnan(item)) else item
        for item in objects.tolist()
    ]
    item_types = set(map(type, items)) - {type(None)}
    if item_types and all(
        issubclass(item_type, datetime.date | np.datetime64) for item_type in item_types
    ):
        return np.array([_convert_to_utc(item) for item in items], dtype="datetime64[us]")
    if any(issubclass(item_type, str | bytes) for item_type in item_types):
        raise InputError(f"{name} holds text. Convert it to real numbers or dates first.")
    try:
        return np.array(items, dtype=np.float64).reshape(len(items))
    except (TypeError, ValueError, OverflowError):
        type_names = ", ".join(sorted(item_type.__name__ for item_type in item_types))
        raise InputError(
            f"{name} holds {type_names}. Give only real numbers, or only dates."
        ) from None


def _convert_to_utc(timestamp: object) -> object:
    if isinstance(timestamp, datetime.datetime) and timestamp.tzinfo:
        return timestamp.astimezone(datetime.UTC).replace(tzinfo=None)
    return timestamp


def check_row_count(row_count: int) -> None:
    if row_count > MAX_POINTS:
        raise InputError(f"The data has {row_count:,} rows. Subsample it to {MAX_POINTS:,}.")
