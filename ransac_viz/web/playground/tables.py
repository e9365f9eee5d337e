"""An uploaded table: its sheets, its columns and its points."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from ransac_viz.common.errors import InputError
from ransac_viz.core.data import Dataset
from ransac_viz.io.tables import list_sheet_names, parse_table, read_columns
from ransac_viz.io.tables.columns import format_column_key

ENCODINGS = {
    "utf-8": "UTF-8",
    "utf-16": "UTF-16",
    "cp1252": "Windows-1252",
    "cp1250": "Windows-1250",
    "cp1251": "Windows-1251",
    "cp932": "Shift JIS",
    "euc_jp": "EUC-JP",
    "gb18030": "GBK",
    "cp950": "Big5",
    "cp949": "EUC-KR",
}


@dataclass(frozen=True)
class Upload:
    content: bytes
    name: str
    sheet: str | None
    encoding: str | None

    def parse_data(self, x: str | None, y: str | None) -> Dataset:
        content, name, sheet, encoding = self.content, self.name, self.sheet, self.encoding
        return parse_table(
            content, name, encoding=encoding, sheet=sheet, x=[x] if x else [], y=y
        ).data

    def list_choices(self) -> dict[str, Any]:
        """Return the sheets even if the columns of the current one cannot be read."""
        choices: dict[str, Any] = {"sheets": [], "columns": []}
        with suppress(InputError):
            choices["sheets"] = list_sheet_names(self.content)
            choices["columns"] = self._list_columns()
        return choices

    def _list_columns(self) -> list[dict[str, str]]:
        """The key of a column is its number, since names can be duplicated or missing."""
        columns = read_columns(self.content, self.name, encoding=self.encoding, sheet=self.sheet)
        label_counts = Counter(column.label for column in columns)
        return [
            {
                "key": format_column_key(column.index + 1, label_counts),
                "name": column.label,
                "label": column.label
                + (f" ({column.index + 1})" if label_counts[column.label] > 1 else ""),
            }
            for column in columns
            if column.has_data
        ]


def find_column_keys(data: Dataset, columns: list[dict[str, str]]) -> dict[str, str]:
    """Return the keys of the "x" and "y" columns that the reader selected automatically."""
    keys: dict[str, str] = {}
    for axis, name in zip("xy", data.columns, strict=False):
        unused = (each for each in columns if each["key"] not in keys.values())
        keys[axis] = next((each["key"] for each in unused if each["name"] == name), "")
    return keys
