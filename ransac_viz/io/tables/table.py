"""The raw and parsed forms of a table."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from ransac_viz.core.arrays import Mask
from ransac_viz.core.data import Dataset

MICROSECONDS_PER_DAY = 86_400_000_000

NumberedRow = tuple[int, list[str]]  # the 1-based line number and the unparsed cells
# Rows are split again on each call, since storing every cell would take too much memory.
RowIteratorFactory = Callable[[], Iterator[NumberedRow]]


@dataclass(frozen=True)
class RawTable:
    """The non-blank rows of a file, including any titles and the header."""

    rows: RowIteratorFactory
    line_count: int
    separator: str = ""  # " " for aligned text, empty for a workbook
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Table:
    """A Dataset and the table rows that it was parsed from."""

    data: Dataset
    header: tuple[str, ...]
    rows: RowIteratorFactory  # the rows below the header
    used_row_mask: Mask  # True for each row that produced a point
    separator: str = ","
    decimal_mark: str = "."

    @classmethod
    def from_dataset_with_skipped_rows(cls, data: Dataset) -> Self:
        """Return a table of the points of an array, with an empty row for each skipped row."""
        used_row_mask = np.ones(len(data.points) + len(data.skipped), dtype=bool)
        used_row_mask[[row.line for row in data.skipped]] = False

        def iterate_rows() -> Iterator[NumberedRow]:
            point_rows = (cells for _, cells in cls.from_dataset(data).rows())
            return enumerate(
                (next(point_rows) if is_used else [] for is_used in used_row_mask), start=1
            )

        return cls(data, data.columns, iterate_rows, used_row_mask)

    @classmethod
    def from_dataset(cls, data: Dataset) -> Self:
        """Return a table with one row for each point of `data`."""

        def iterate_rows() -> Iterator[NumberedRow]:
            columns = [map(repr, column) for column in data.points.T.tolist()]
            if data.x_is_date:
                timestamps = np.rint(data.points[:, 0] * MICROSECONDS_PER_DAY).astype(
                    "datetime64[us]"
                )
                columns[0] = map(str, np.datetime_as_string(timestamps, unit="auto"))
            return enumerate(map(list, zip(*columns, strict=True)), start=1)

        return cls(data, data.columns, iterate_rows, np.ones(len(data.points), dtype=bool))
