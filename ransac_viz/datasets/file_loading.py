"""Load a Dataset from a table, a point cloud or a depth image."""

import os
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import numpy as np

from ransac_viz.common.errors import InputError
from ransac_viz.common.option_names import format_option
from ransac_viz.core.data import Dataset
from ransac_viz.datasets.builtin import BUILTINS
from ransac_viz.datasets.request import COLUMN_OPTIONS, LoadedData, build_request, check_options
from ransac_viz.io.clouds.depth import read_depth
from ransac_viz.io.clouds.formats import detect_format
from ransac_viz.io.clouds.read import read_dataset
from ransac_viz.io.clouds.variables import Variables
from ransac_viz.io.interpretation import ExpectedColumns
from ransac_viz.io.tables import read_table
from ransac_viz.options.intrinsics import parse_intrinsics

TABLE_OPTIONS = (*COLUMN_OPTIONS, "encoding", "sheet")
CLOUD_SUFFIXES = (".xyz", ".xyzn", ".xyzrgb", ".pts")  # text, with no header


def load_file(path: Path, options: dict[str, Any], expected_columns: ExpectedColumns) -> LoadedData:
    check_options(options, TABLE_OPTIONS, "a file")
    _check_exists(path)
    if (
        expected_columns is ExpectedColumns.ANY
        and path.suffix.lower() in CLOUD_SUFFIXES
        and "y" not in options
    ):
        expected_columns = ExpectedColumns.CLOUD
    request, sheet = build_request(options, expected_columns), options.get("sheet")
    if file_format := detect_format(path):
        check_options(options, (*COLUMN_OPTIONS, "sheet"), f"a {file_format.name} file")
        data = read_dataset(path, file_format, request, sheet)
        return LoadedData(replace(data, path=path.absolute(), options=options))

    is_stdin = str(path) == "-"
    source = "-" if is_stdin else path
    table = read_table(source, encoding=options.get("encoding"), sheet=sheet, **request)
    return LoadedData(
        replace(table.data, path=None if is_stdin else path.absolute(), options=options),
        table=table,
    )


def load_depth_image(source: Any, options: dict[str, Any]) -> Dataset:
    check_options(options, ("intrinsics", "sheet"), "a depth image")
    intrinsics, sheet = parse_intrinsics(options["intrinsics"]), options.get("sheet")
    assert intrinsics is not None  # LoadOptions has validated it
    if not isinstance(source, str | os.PathLike):
        try:
            variables = Variables.from_array(np.ma.filled(source, 0))
        except ValueError:
            variables = Variables(unusable={"": "rows of different lengths"})
        return read_depth(variables, intrinsics, sheet, "The data")
    path = Path(source).expanduser()
    _check_exists(path)
    if not (file_format := detect_format(path)):
        raise InputError(
            f"{format_option('intrinsics')} applies to a depth image in a PNG, TIFF, PGM, NPY, NPZ "
            f"or MAT file, which {path.name} is not. Omit it, or convert the file."
        )
    data = read_dataset(path, file_format, {}, sheet, intrinsics)
    return replace(data, path=path.absolute(), options=options | {"intrinsics": str(intrinsics)})


def _check_exists(path: Path) -> None:
    if str(path) != "-" and not os.path.lexists(path):
        similar_names = get_close_matches(str(path).lower(), BUILTINS, 1, 0.75)
        remedy = (
            f"Did you mean `{similar_names[0]}`?"
            if similar_names
            else "`ransac-viz datasets` lists them."
        )
        raise InputError(f"There is no file {path}, and no built-in data of that name. {remedy}")
