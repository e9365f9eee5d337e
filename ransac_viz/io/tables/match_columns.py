"""Select the columns of a matches table: by name, or by position if there is no header."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations

from ransac_viz.common.errors import InputError
from ransac_viz.io.interpretation import is_homogeneous_pair
from ransac_viz.io.tables.columns import Column, format_names, normalize_name
from ransac_viz.io.tables.row_ids import find_row_ids, is_point_number

# Two names that differ by one of these substitutions are a point's x and y.
AXIS_WORDS = [("x", "y"), ("u", "v"), ("column", "row"), ("col", "row"), ("c", "r")]
# Two labels that differ by one of these are those of photo A and photo B.
VIEW_WORDS = [
    tuple(words.split("/"))
    for words in (
        *("a/b", "0/1", "1/2", "2/3", "l/r", "left/right", "q/t", "query/train", "from/to"),
        *("s/d", "s/t", "src/dst", "src/dest", "src/tgt", "source/target", "source/destination"),
        *("prev/next", "prev/curr", "old/new", "first/second", "/'", "/prime", "/2"),
        *("moving/fixed", "/_prime", "/p"),
    )
]
DISPLACEMENT_LABEL = re.compile(r"d|δ|delta|diff|flow|disp(lacement)?|offset|shift")
DISTANCE_NAME = re.compile(r"(match|descriptor)?dist(ance)?")


@dataclass(frozen=True)
class MatchColumns:
    coordinates: Sequence[Column]  # xa, ya, xb, yb
    distance: Column | None

    def describe(self) -> str:
        labels = format_names([column.label for column in self.coordinates])
        suffix = f", and {self.distance.label!r} as the distance" if self.distance else ""
        return f"Took {labels} as xa, ya, xb and yb{suffix}"


@dataclass(frozen=True)
class _PointColumns:
    label: str  # the name without its axis: "src" for src_x and src_y
    x: Column
    y: Column


def select_match_columns(columns: Sequence[Column], file_name: str) -> MatchColumns:
    numeric = [column for column in columns if column.has_data]
    if len(numeric) < 4:
        raise InputError(
            f"{file_name} is not a table of matches. Give it the columns xa, ya, xb, yb, with "
            "a row of numbers for each match, and optionally a fifth, distance."
        )
    has_header = any(column.name for column in columns)
    selected = _select_by_name(columns) if has_header else _select_by_position(numeric)
    if selected is None:
        raise InputError(
            f"Cannot determine which columns of {file_name} hold each photo's x and y: "
            f"{format_names([column.label for column in numeric])}. Name them xa, ya, xb and yb "
            "in a header row, and give positions, not displacements."
        )
    return selected


def is_match_table(columns: Sequence[Column]) -> bool:
    """Return True if the columns are named as two points, or have no names and a match layout."""
    numeric = [column for column in columns if column.has_data]
    if any(column.name for column in columns):
        return len(_pair_axes(numeric)) >= 2 and _select_by_name(columns) is not None
    return len(numeric) >= 4 and _select_by_position(numeric) is not None


def _select_by_name(columns: Sequence[Column]) -> MatchColumns | None:
    numeric = [column for column in columns if column.has_data]
    distance = next((c for c in numeric if DISTANCE_NAME.fullmatch(_normalize_name(c))), None)
    excluded = [distance, *find_row_ids(columns)]
    candidates = [column for column in numeric if column not in excluded]
    points = _pair_axes(candidates)
    views = [(a, b) for a, b in permutations(points, 2) if find_view_words(a.label, b.label)]
    has_displacement = any(DISPLACEMENT_LABEL.fullmatch(point.label) for point in points)
    if not views and len(points) == 2 and not has_displacement:
        views = [(points[0], points[1])]  # labels such as cam and map are in the photos' order
    if len(views) == 1:
        a, b = views[0]
        return MatchColumns([a.x, a.y, b.x, b.y], distance)
    if points or len(candidates) != 4:
        return None
    names = [_normalize_name(column) for column in candidates]
    # Names such as east1, east2, north1, north2 contradict the default order.
    is_grouped_by_axis = find_view_words(*names[:2]) & find_view_words(*names[2:])
    return None if is_grouped_by_axis else MatchColumns(candidates, distance)


def _select_by_position(columns: Sequence[Column]) -> MatchColumns | None:
    """Accept xa, ya, xb, yb with an optional leading ID and trailing distance, or x, y, 1 twice."""
    if is_homogeneous_pair([column.sample_values for column in columns]):
        return MatchColumns([*columns[:2], *columns[3:5]], None)
    has_id = len(columns) > 4 and is_point_number(columns[0], columns[1])
    remaining = columns[1:] if has_id else columns
    if has_id is None or len(remaining) > 5:
        return None
    return MatchColumns(remaining[:4], remaining[4] if remaining[4:] else None)


def _pair_axes(columns: Sequence[Column]) -> list[_PointColumns]:
    """Return each pair of columns whose names differ only in the axis, from left to right."""
    unpaired = {column: _normalize_name(column) for column in columns}
    points = []
    for x_word, y_word in AXIS_WORDS:
        for x, y in permutations(list(unpaired), 2):
            if x in unpaired and y in unpaired:
                label = _match_substitution(unpaired[x], unpaired[y], x_word, y_word)
                if label is not None:
                    points.append(_PointColumns(label, x, y))
                    del unpaired[x], unpaired[y]
    return sorted(points, key=lambda point: point.x.index)


def find_view_words(label_a: str, label_b: str) -> set[tuple[str, ...]]:
    return {
        words for words in VIEW_WORDS if _match_substitution(label_a, label_b, *words) is not None
    }


def _match_substitution(source: str, target: str, old: str, new: str) -> str | None:
    """Return `source` without `old`, if replacing one `old` with `new` gives `target`."""
    for match in re.finditer(re.escape(old), source):
        prefix, suffix = source[: match.start()], source[match.end() :]
        if prefix + new + suffix == target:
            return prefix + suffix
    return None


def _normalize_name(column: Column) -> str:
    """Return the name in lower case, without punctuation or a pixel unit."""
    return re.sub(r"[ _(\[]+(px|pixels?)\b|[^\w']|_", "", normalize_name(column.name))
