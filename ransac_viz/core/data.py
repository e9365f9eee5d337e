"""The input points and their metadata."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import numpy as np

from ransac_viz.core.arrays import Floats, Indices
from ransac_viz.core.space import GraphSpace, Space

FIRST_DAY, LAST_DAY = -719_162, 2_932_896  # the years 1 to 9999, in days since 1970-01-01


@dataclass(frozen=True)
class SkippedRow:
    """An input row that gave no point. `line` is 1-based for a file and 0-based for an array."""

    line: int
    reason: str


@dataclass(frozen=True, eq=False)
class Dataset:
    """Finite points, one per row. `space` defines what the columns mean."""

    points: Floats
    columns: tuple[str, ...] = ("x", "y")
    name: str = ""
    x_is_date: bool = False  # if so, x is in days since 1970-01-01
    skipped: tuple[SkippedRow, ...] = ()
    notes: tuple[str, ...] = ()  # the parser's decisions, for the summary
    credit: str = ""
    path: Path | None = None  # the source file
    options: Mapping[str, object] = field(default_factory=dict)  # the load options
    space: Space = field(default_factory=GraphSpace)
    ranking: Indices | None = None  # point indices by descending quality, if known

    def __post_init__(self) -> None:
        # Copy and freeze the array, because inlier masks are recomputed from it after the run. Use
        # column-major order, because models process one column at a time.
        points = np.array(self.points, dtype=np.float64, order="F")
        points.flags.writeable = False
        object.__setattr__(self, "points", points)

    def select_points(self, indices: Indices) -> Self:
        """Return the points at `indices`, in the same relative ranking."""
        ranking = None if self.ranking is None else self.ranking.argsort()[indices].argsort()
        return replace(self, points=self.points[indices], ranking=ranking)

    @property
    def files(self) -> list[Path]:
        """The input files, which no output may overwrite."""
        return [path for path in (self.path, *self.space.files) if path]
