"""CSV output: the input rows, with the inlier flag and the residual of each."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ransac_viz.core.data import Dataset
from ransac_viz.core.run import Run
from ransac_viz.io.tables import Table
from ransac_viz.io.tables.cells import is_value
from ransac_viz.io.tables.header import COMMENT_PREFIX

# A spreadsheet evaluates a cell that starts with one of these and is not a number.
FORMULA = re.compile(r"[\t\r]|\s*(?:[=@＝＠]|[-+－＋](?![\d.,'\s%$€£¥]*(?:[eE][-+]?\d+)?\Z))")


def encode_run_labels(run: Run, table: Table | None) -> bytes:
    """Return the rows as CSV with `inlier` and, where they exist, `residual` and `instance`."""
    points = run.data.points
    extra_columns: dict[str, NDArray[Any]] = {"inlier": run.inlier_mask}
    with np.errstate(over="ignore", invalid="ignore"):
        if run.later_runs and run.instances:
            # Use the residual from the point's own instance, or for an outlier the nearest one.
            labels = run.labels
            residuals = np.array(
                [instance.model.residuals(points) for instance in run.instances if instance.model]
            )
            instance_indices = np.where(labels < 0, np.abs(residuals).argmin(axis=0), labels)
            residual = residuals[instance_indices, np.arange(len(points))]
            extra_columns = {"inlier": labels >= 0, "residual": residual, "instance": labels + 1}
        elif run.model:
            extra_columns["residual"] = run.model.residuals(points)
    return encode_labeled_csv(
        table or Table.from_dataset_with_skipped_rows(run.data), extra_columns
    )


def encode_labeled_csv(table: Table, extra_columns: Mapping[str, NDArray[Any]]) -> bytes:
    """Return every row of `table` as CSV, followed by `extra_columns` (one value per point)."""
    if any(len(values) != len(table.data.points) for values in extra_columns.values()):
        raise ValueError("Each of extra_columns must have one value per point.")
    # A spreadsheet that exports semicolons and decimal commas also imports them.
    separator, decimal_mark = (";", table.decimal_mark) if table.separator == ";" else (",", ".")
    labels = zip(
        *(_format_cells(values, decimal_mark) for values in extra_columns.values()), strict=True
    )
    empty_labels = ("",) * len(extra_columns)

    content = io.BytesIO()
    # Without the byte-order mark, Excel reads UTF-8 as the local code page.
    with io.TextIOWrapper(content, encoding="utf-8-sig", errors="replace", newline="") as text:
        writer = csv.writer(text, delimiter=separator)
        writer.writerow(_escape_formulas(_append_unique_names(table.header, extra_columns)))
        for (_, cells), is_used in zip(table.rows(), table.used_row_mask.tolist(), strict=True):
            padding = [""] * (len(table.header) - len(cells))
            writer.writerow(
                [
                    *_escape_formulas(cells),
                    *padding,
                    *(next(labels, ()) if is_used else empty_labels),
                ]
            )
        text.flush()
        return content.getvalue()


def encode_points_csv(data: Dataset) -> bytes:
    """Return the points as CSV that loads back to the same column names and values."""
    # A leading no-break space prevents evaluation as a formula, and the table parser strips it.
    names = [f"\xa0{name}" if FORMULA.match(name) else name for name in data.columns]
    if any(map(is_value, names)):  # otherwise the header would be parsed as a point
        names[0] = COMMENT_PREFIX + names[0]
    text = io.StringIO()
    csv.writer(text).writerows([names, *(cells for _, cells in Table.from_dataset(data).rows())])
    return text.getvalue().encode("utf-8-sig", errors="replace")


def _format_cells(values: NDArray[Any], decimal_mark: str) -> Iterator[str]:
    if values.dtype == bool:
        return ("TRUE" if value else "FALSE" for value in values.tolist())
    return (f"{value:.10g}".replace(".", decimal_mark) for value in values.tolist())


def _append_unique_names(header: Iterable[str], extra_columns: Iterable[str]) -> list[str]:
    names = list(header)
    for base_name in extra_columns:
        name, suffix = base_name, 1
        while name.casefold() in map(str.casefold, names):
            suffix += 1
            name = f"{base_name}_{suffix}"
        names.append(name)
    return names


def _escape_formulas(cells: Iterable[str]) -> list[str]:
    return [f"'{cell}" if FORMULA.match(cell) else cell for cell in cells]
