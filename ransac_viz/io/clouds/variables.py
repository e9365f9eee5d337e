"""The variables of an NPY, NPZ or MAT file, as a flat mapping of names to arrays."""

from dataclasses import dataclass, field
from typing import Self

from ransac_viz.io.clouds.records import Array

MAX_LISTED_COUNT = 10


@dataclass(frozen=True, eq=False)
class Variables:
    """A field of a struct or record array is named `parent.field`. A bare array has no name."""

    arrays: dict[str, Array] = field(default_factory=dict)
    unusable: dict[str, str] = field(default_factory=dict)  # from a name to a description

    @classmethod
    def from_array(cls, array: Array) -> Self:
        variables = cls()
        variables.add_array("", array)
        return variables

    def add_array(self, name: str, array: Array) -> None:
        """Add `array` without its axes of length 1, or else record why it cannot hold points."""
        if array.dtype.names:
            for field_name in array.dtype.names:
                self.add_array(join_name(name, field_name), array.reshape(-1)[field_name])
            return
        array = array.squeeze()
        # A text vector may be a column of dates.
        if array.dtype.kind not in "fiubM" and (array.dtype.kind, array.ndim) != ("U", 1):
            kinds = {"c": "complex numbers", "m": "durations", "U": "text", "S": "text"}
            self.unusable[name] = kinds.get(array.dtype.kind, "not numbers")
        elif array.size < 2:
            self.unusable[name] = "a scalar" if array.size else "empty"
        else:
            self.arrays[name] = array.astype(array.dtype.newbyteorder("="), copy=False)

    def get_names(self) -> list[str]:
        return [*self.arrays, *self.unusable]

    def describe(self, names: list[str]) -> str:
        """List `names` with their shapes, as in `x (50,), P (200, 3), label (text)`."""
        descriptions = [
            f"{name[:60] or 'an array'} "
            + (str(self.arrays[name].shape) if name in self.arrays else f"({self.unusable[name]})")
            for name in names[:MAX_LISTED_COUNT]
        ]
        suffix = (
            f" and {len(names) - MAX_LISTED_COUNT:,} more" if len(names) > MAX_LISTED_COUNT else ""
        )
        return ", ".join(descriptions) + suffix


def join_name(parent: str, field_name: str) -> str:
    return f"{parent}.{field_name}" if parent else field_name
