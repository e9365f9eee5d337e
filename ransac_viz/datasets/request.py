"""The load options that each kind of source accepts, and what loading returns."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from ransac_viz.common.errors import InputError
from ransac_viz.common.option_names import format_option
from ransac_viz.core.data import Dataset
from ransac_viz.io.interpretation import ColumnRequest, ExpectedColumns

if TYPE_CHECKING:
    from ransac_viz.io.tables import Table

COLUMN_OPTIONS = ("x", "y", "z", "polar")


@dataclass(frozen=True)
class LoadedData:
    data: Dataset
    default_options: dict[str, Any] = field(default_factory=dict)  # the user's override these
    table: "Table | None" = None  # the source rows, if `data` came from a table file


def build_request(options: dict[str, Any], expected_columns: ExpectedColumns) -> ColumnRequest:
    x, y, z = _convert_to_keys(options.get("x")), options.get("y"), options.get("z")
    return ColumnRequest(
        x=x, y=y, z=z, polar=options.get("polar", False), expected_columns=expected_columns
    )


def check_options(
    options: dict[str, Any], allowed: tuple[str, ...], source_description: str
) -> None:
    for option in options:
        if option not in allowed and options[option] is not False:
            raise InputError(
                f"{format_option(option)} does not apply to {source_description}. Omit it."
            )


def _convert_to_keys(columns: Any) -> tuple[str | int, ...]:
    if columns is None:
        return ()
    return (columns,) if isinstance(columns, str | int) else tuple(columns)
