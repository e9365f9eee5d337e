"""Read text tables and workbooks. Importing this package needs only NumPy.

The pipeline is bytes -> rows (`source`, `text`, `workbook`) -> `header` -> `columns` -> `selection`
-> points (`read`).
"""

from ransac_viz.io.tables.columns import AmbiguousColumnsError
from ransac_viz.io.tables.read import parse_table, read_columns, read_table
from ransac_viz.io.tables.table import Table
from ransac_viz.io.tables.workbook import list_sheet_names

__all__ = [
    "AmbiguousColumnsError",
    "Table",
    "list_sheet_names",
    "parse_table",
    "read_columns",
    "read_table",
]
