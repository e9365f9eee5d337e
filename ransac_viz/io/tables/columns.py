"""A table's columns: their types, their values, and lookup by name or number."""

import unicodedata
from collections.abc import Container, Sequence
from dataclasses import dataclass
from functools import cached_property

from ransac_viz.common.errors import InputError
from ransac_viz.common.option_names import format_option
from ransac_viz.core.arrays import Floats
from ransac_viz.core.units import split_unit
from ransac_viz.io.interpretation import format_match_advice
from ransac_viz.io.tables.cells import (
    find_common_unit,
    infer_decimal_mark,
    is_missing,
    is_number,
    parse_decimal_comma,
    parse_decimal_point,
    parse_numbers,
    strip_unit,
)
from ransac_viz.io.tables.dates import is_date, parse_dates

MAX_LISTED_COUNT = 30


class AmbiguousColumnsError(InputError):
    """Several columns could be x or y. `columns` holds their labels."""

    def __init__(self, columns: Sequence[str], may_be_matches: bool = False) -> None:
        super().__init__(tuple(columns))
        self.columns = tuple(columns)
        # Formatted now, since the caller's option formatter may be inactive when __str__ runs.
        self._remedy = f"Choose with {format_option('x')} and {format_option('y')}."
        if may_be_matches:
            self._remedy += f" {format_match_advice()}"
        elif len(columns) in (3, 6):
            self._remedy += f" For a point cloud, give {format_option('model', 'plane')}."

    def __str__(self) -> str:
        return f"Several columns hold data: {format_names(self.columns)}. {self._remedy}"


@dataclass(frozen=True, eq=False)
class Column:
    """A column, represented by a sample: its leading cells, then a strided subset of the rest."""

    index: int
    name: str
    sample: Sequence[str]

    @property
    def label(self) -> str:
        return self.name or f"column {self.index + 1}"

    @cached_property
    def unit(self) -> str:
        return find_common_unit([cell for cell in self.sample if not is_missing(cell)])

    @cached_property
    def non_missing_cells(self) -> list[str]:
        return [cell for cell in self._strip_units(self.sample) if not is_missing(cell)]

    def _strip_units(self, cells: Sequence[str]) -> Sequence[str]:
        return [strip_unit(cell, self.unit) for cell in cells] if self.unit else cells

    @cached_property
    def number_count(self) -> int:
        return sum(map(is_number, self.non_missing_cells))

    @cached_property
    def date_count(self) -> int:
        return sum(map(is_date, self.non_missing_cells))

    @property
    def is_date(self) -> bool:
        return self.date_count > self.number_count

    @property
    def has_data(self) -> bool:
        return 2 * max(self.number_count, self.date_count) >= len(self.non_missing_cells) > 0

    @cached_property
    def sample_values(self) -> Floats:
        """The sample as numbers, NaN where invalid. An ambiguous comma is a decimal mark."""
        has_comma = any("," in cell for cell in self.non_missing_cells)
        mark = infer_decimal_mark(self.non_missing_cells) or ("," if has_comma else ".")
        return parse_numbers(self._strip_units(self.sample), mark)[0]

    def check_has_values(self) -> None:
        if not (self.number_count or self.date_count):
            cells = self.non_missing_cells
            example = f", only text such as {cells[0][:40]!r}" if cells else ""
            raise InputError(
                f"The column {self.label!r} holds no numbers or dates{example}. Choose another."
            )

    def resolve_decimal_mark(self, fallback: str | None) -> str:
        """Return the decimal mark inferred from the sample, or else `fallback`.

        Without either, raise InputError if the mark changes the value of a sampled cell.
        """
        if mark := infer_decimal_mark(self.non_missing_cells) or fallback:
            return mark
        for cell in self.non_missing_cells:
            with_point, with_comma = parse_decimal_point(cell), parse_decimal_comma(cell)
            if "," in cell and with_point != with_comma and is_number(cell):
                raise InputError(
                    f"{cell.strip()} in {self.label!r} could be "
                    f"{with_point:.15g} or {with_comma:.15g}. "
                    "Save the numbers with decimal points and without thousands separators."
                )
        return "."

    def parse_cells(
        self, cells: Sequence[str], fallback_mark: str | None
    ) -> tuple[Floats, list[str]]:
        """Return the values of `cells`, with NaN for invalid ones, and notes on their format."""
        if self.is_date:
            values, notes = parse_dates(cells, self.non_missing_cells)
        else:
            decimal_mark = self.resolve_decimal_mark(fallback_mark)
            values, notes = parse_numbers(self._strip_units(cells), decimal_mark)
            notes += [f"Left out the unit {self.unit!r}"] * bool(self.unit)
        return values, [f"{note} in {self.label!r}." for note in notes]


def find_index(key: str | int, names: Sequence[str], noun: str) -> int:
    """Return the index of `key`, a name or else a 1-based number. `noun` is "column" or "sheet"."""
    text = str(key)
    normalized = normalize_name(text)
    matches = [i for i, name in enumerate(names) if name == text]
    matches = matches or [i for i, name in enumerate(names) if normalize_name(name) == normalized]
    if not (matches or text.strip().isdecimal()):  # "2" is a position, even beside "2 (mm)"
        stems = [normalize_name(split_unit(name)[0]) for name in names]
        matches = [i for i, stem in enumerate(stems) if stem == normalized]
    if len(matches) > 1:
        numbers = " or ".join(str(index + 1) for index in matches)
        raise InputError(f"More than one {noun} is named {text!r}. Give its number: {numbers}.")
    if matches:
        return matches[0]
    if text.strip().isdecimal() and 1 <= float(text) <= len(names):
        return int(text) - 1
    raise InputError(
        f"There is no {noun} {key!r}. "
        f"Choose from {format_names(names)}, or give a number from 1 to {len(names)}."
    )


def format_column_key(number: int, names: Container[str]) -> str:
    """Return a key for column `number`, zero-padded until it differs from all `names`.

    Names take precedence in lookups, so if a column is named "1", the first column is "01".
    """
    key = str(number)
    while key in names:
        key = f"0{key}"
    return key


def format_names(names: Sequence[str]) -> str:
    suffix = f" and {len(names) - MAX_LISTED_COUNT:,} more" if len(names) > MAX_LISTED_COUNT else ""
    return ", ".join(repr(name[:60]) for name in names[:MAX_LISTED_COUNT]) + suffix


def normalize_name(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())
