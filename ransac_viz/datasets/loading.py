"""Load a Dataset from any supported source: a built-in name, a file or Python objects."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ransac_viz.common.errors import InputError
from ransac_viz.core.data import Dataset
from ransac_viz.datasets.builtin import BUILTINS, BuiltinDataset, compute_threshold
from ransac_viz.datasets.request import COLUMN_OPTIONS, LoadedData, build_request, check_options
from ransac_viz.datasets.synthetic import DataGenerator
from ransac_viz.io.arrays import read_arrays, read_dataframe, read_matrix
from ransac_viz.io.interpretation import ExpectedColumns

GENERATOR_OPTIONS = ("points", "outliers", "noise")


def load_data(
    data: Any, options: dict[str, Any], expected_columns: ExpectedColumns = ExpectedColumns.GRAPH
) -> LoadedData:
    """Load `data`: a Dataset, a built-in name, a path, "-", a DataFrame, points, or x values."""
    if isinstance(data, Dataset):
        check_options(options, (), "a Dataset")
        return LoadedData(data)
    if isinstance(data, str) and data in BUILTINS:
        return _load_builtin(data, BUILTINS[data], options)
    if "intrinsics" in options or isinstance(data, str | os.PathLike):
        from ransac_viz.datasets import file_loading  # the readers are slow to import

        if "intrinsics" in options:
            return LoadedData(file_loading.load_depth_image(data, options))
        return file_loading.load_file(Path(data).expanduser(), options, expected_columns)
    check_options(options, COLUMN_OPTIONS, "data given in Python")
    x, y = options.get("x"), options.get("y")
    if hasattr(data, "columns") and (y is None or isinstance(y, str | int)):
        return LoadedData(read_dataframe(data, **build_request(options, expected_columns)))
    if isinstance(data, np.ndarray) and data.dtype.names and isinstance(y, str | int | None):
        from ransac_viz.io.clouds.read import read_records

        return LoadedData(read_records(data, build_request(options, expected_columns)))
    if data is not None and y is None and x is None:
        return LoadedData(read_matrix(data, **build_request(options, expected_columns)))
    if data is not None and x is not None:
        raise InputError("x is given twice. Call fit(x, y), or fit(dataframe, x=NAME, y=NAME).")
    if (data is None and x is None) or y is None:
        raise InputError("Both x and y are needed: call fit(x, y).")
    z, polar = options.get("z"), options.get("polar", False)
    return LoadedData(read_arrays(x if data is None else data, y, z, polar))


def _load_builtin(name: str, builtin: BuiltinDataset, options: dict[str, Any]) -> LoadedData:
    options = {option: value for option, value in options.items() if value is not False}
    check_options(
        options,
        GENERATOR_OPTIONS if isinstance(builtin.load, DataGenerator) else (),
        f"the built-in data `{name}`",
    )
    threshold = (
        compute_threshold(options["noise"]) if "noise" in options else builtin.residual_threshold
    )
    data = replace(
        builtin.load(**options), name=name, credit=builtin.source, options={"data": name, **options}
    )
    model_options = {"model": builtin.model, "instances": builtin.instances}
    return LoadedData(data, {"residual_threshold": threshold or "auto", **model_options})
