"""Conversion of arrays, lists, Series and DataFrames to a Dataset."""

import datetime
import subprocess
import sys
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

import ransac_viz as rv
from ransac_viz.io.tables import AmbiguousColumnsError

Y = [4, 5, 6]
DAYS = pd.date_range("1970-01-02", periods=3)


def load_dataset(*arguments, **options):
    return rv.fit(*arguments, residual_threshold=1, max_trials=3, **options).data


@pytest.mark.parametrize(
    "x",
    [[1, 2, 3], range(1, 4), [[1], [2], [3]], np.uint8([1, 2, 3]), [Decimal(1), 2, 3.0]],
)
def test_any_numeric_sequence_is_accepted(x):
    data = load_dataset(x, Y)
    assert (data.columns, data.points.tolist()) == (("x", "y"), [[1, 4], [2, 5], [3, 6]])


def test_column_names_come_from_pandas_or_are_numbered():
    dataframe = pd.DataFrame({"a": [1, 2, 3], "b": [7, 9, 8], "c": Y})
    assert load_dataset(dataframe.a, dataframe[["c"]]).columns == ("a", "c")
    assert load_dataset(dataframe[["a", "b"]], dataframe.c).columns == ("a", "b", "c")
    data = load_dataset(dataframe[["a", "b"]].to_numpy(), Y)
    assert (data.columns, data.points[0].tolist()) == (("x1", "x2", "y"), [1, 7, 4])


@pytest.mark.parametrize(
    "x",
    [
        *([1, missing, 3] for missing in (None, np.nan, np.inf, pd.NA)),
        np.ma.masked_equal([1, -99, 3], -99),
        np.ma.masked_equal([[1], [-99], [3]], -99),
        pd.Series([1, None, 3], dtype="Int64"),
        DAYS.where([True, False, True]),
        [datetime.date(1970, 1, 2), pd.NaT, datetime.date(1970, 1, 4)],
    ],
)
def test_missing_values_are_skipped_and_reported(x):
    data = load_dataset(x, Y)
    assert data.points.tolist() == [[1, 4], [3, 6]]
    assert [(row.line, row.reason) for row in data.skipped] == [(1, "no value for x")]


TOKYO_DAYS = DAYS.tz_localize("UTC").tz_convert("Asia/Tokyo")


@pytest.mark.parametrize(
    "x", [DAYS, DAYS.date, DAYS.to_numpy("datetime64[D]"), pd.Series(TOKYO_DAYS), list(TOKYO_DAYS)]
)
def test_dates_become_days_since_the_epoch(x):
    data = load_dataset(x, Y)
    assert (data.x_is_date, data.points[:, 0].tolist()) == (True, [1, 2, 3])


@pytest.mark.parametrize(
    ("x", "y", "message"),
    [
        ([1, 2], Y, "2 rows but y has 3"),
        (Y, np.ones((3, 2)), "y has 2 columns"),
        (np.ones((1, 3)), Y, "transposing"),
        (np.ones((3, 1, 1)), Y, "shape"),
        ([[1], [2, 3], [4]], Y, "differ in length"),
        (Y, 1.5, "y is a float"),
        (["a", "b", "c"], Y, "text"),
        (["1", None, 3], Y, "text"),
        ([1j, 2, 3], Y, "complex"),
        ([1j, None, 3], Y, "complex"),
        (pd.Series([np.ones(2)] * 3), Y, "ndarray"),
        ([], [], "No row"),
    ],
)
def test_errors_name_the_cause(x, y, message):
    with pytest.raises(rv.InputError, match=message):
        load_dataset(x, y)


def test_dataframe_columns_are_selected_as_in_files():
    dataframe = pd.DataFrame({"id": [1, 2, 3], "name": list("abc"), "Load": [0.5, None, 2], "b": Y})
    data = load_dataset(dataframe)
    assert (data.columns, data.points.tolist()) == (("Load", "b"), [[0.5, 4], [2, 6]])
    assert load_dataset(dataframe.fillna(7), x=["load", 1], y="b").columns == ("Load", "id", "b")
    assert load_dataset(pd.DataFrame({"v": Y, "t": TOKYO_DAYS})).x_is_date
    with pytest.raises(AmbiguousColumnsError):
        load_dataset(dataframe.assign(c=Y))


def test_dataframe_text_is_parsed_as_in_files():
    data = load_dataset(pd.DataFrame({"day": DAYS.astype(str), "v": ["1,5", "invalid", "2"]}))
    assert (data.x_is_date, data.points.tolist()) == (True, [[1, 1.5], [3, 2]])
    assert data.skipped[0].line == 1


def test_lists_do_not_import_pandas():
    code = (
        "import sys, ransac_viz as rv;"
        "rv.fit([1, None, 3, 4], [2, 3, 4, 5]); assert 'pandas' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
