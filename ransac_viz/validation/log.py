"""The trials that a program logged. Every field except `subset` is optional."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from ransac_viz.core.arrays import Floats, Indices
from ransac_viz.core.model import Model

COLUMNS: tuple[str, ...] = ("subset", "slope", "intercept", "n_inliers", "is_best")


@dataclass(frozen=True, eq=False, slots=True)
class LogEntry:
    subset: tuple[int, ...]  # the program's own indices, 0-based or 1-based
    slope: float | None = None
    intercept: float | None = None
    n_inliers: int | None = None
    is_best: bool | None = None
    # Only a `Recorder` sets these:
    model: Model | None = None  # instead of slope and intercept
    inlier_bits: bytes | None = None  # the inlier mask, from `np.packbits`

    @property
    def has_model(self) -> bool:
        return any(value is not None for value in (self.model, self.slope, self.intercept))

    @property
    def inliers(self) -> Indices | None:
        if self.inlier_bits is None:
            return None
        return np.flatnonzero(np.unpackbits(np.frombuffer(self.inlier_bits, np.uint8)))


@dataclass(frozen=True)
class DecimalPrecision:
    """The precision of a column that was formatted as by %.2f or by %.6g."""

    resolution: float = 0.0  # the value of the last decimal digit
    n_significant_digits: int = 17

    @classmethod
    def from_values(cls, values: Iterable[float | None]) -> Self:
        decimals = [Decimal(repr(value)).normalize().as_tuple() for value in values if value]
        if not decimals:  # small values may all have been rounded to 0
            return cls(1.0)
        resolution = 10.0 ** min(0, *(int(decimal.exponent) for decimal in decimals))
        return cls(resolution, max(len(decimal.digits) for decimal in decimals))

    def compute_max_error(self, value: float) -> float:
        """Return the maximum rounding error of `value`."""
        magnitude = 10.0 ** math.floor(math.log10(abs(value))) if value else 0
        return max(self.resolution, magnitude / 10 ** (self.n_significant_digits - 1)) / 2

    @property
    def is_rounded(self) -> bool:
        return self.n_significant_digits < 12


@dataclass(frozen=True, eq=False)
class TrialLog:
    entries: tuple[LogEntry, ...]
    path: Path | None = None

    @cached_property
    def slope_precision(self) -> DecimalPrecision:
        return DecimalPrecision.from_values(entry.slope for entry in self.entries)

    @cached_property
    def intercept_precision(self) -> DecimalPrecision:
        return DecimalPrecision.from_values(entry.intercept for entry in self.entries)

    def compute_rounding_error(self, entry: LogEntry, x: Floats) -> Floats:
        """Return the maximum vertical error at `x` from rounding the line in `entry`."""
        slope_error = intercept_error = 0.0
        if entry.slope is not None:
            slope_error = self.slope_precision.compute_max_error(entry.slope)
        if entry.intercept is not None:
            intercept_error = self.intercept_precision.compute_max_error(entry.intercept)
        return slope_error * abs(x) + intercept_error

    @cached_property
    def has_models(self) -> bool:
        return any(entry.has_model for entry in self.entries)

    @cached_property
    def has_counts(self) -> bool:
        return any(entry.n_inliers is not None for entry in self.entries)

    @cached_property
    def has_best_flags(self) -> bool:
        return any(entry.is_best is not None for entry in self.entries)

    def to_csv(self) -> str:
        rows = [COLUMNS]
        for entry in self.entries:
            values = (getattr(entry, name) for name in COLUMNS[1:])
            cells = ("" if value is None else repr(value) for value in values)
            rows.append((" ".join(map(str, entry.subset)), *cells))
        return "".join(",".join(row) + "\n" for row in rows)
