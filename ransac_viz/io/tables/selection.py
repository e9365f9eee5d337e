"""Select the columns that form a point: by option, then by name, then by position."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from ransac_viz.common.errors import InputError
from ransac_viz.common.option_names import format_option
from ransac_viz.core.arrays import Floats
from ransac_viz.io.interpretation import (
    CloudInterpretation,
    ColumnKey,
    ExpectedColumns,
    Interpretation,
    ScanInterpretation,
    convert_angles,
)
from ransac_viz.io.tables.attributes import find_color_columns, find_normal_columns
from ransac_viz.io.tables.columns import (
    AmbiguousColumnsError,
    Column,
    find_index,
    format_names,
    normalize_name,
)
from ransac_viz.io.tables.match_columns import is_match_table
from ransac_viz.io.tables.row_ids import describe_row_ids, find_row_ids, is_point_number
from ransac_viz.io.tables.sweep import is_sweep

UNIT_SUFFIX = r"([ _]?[(\[].*[)\]]|[ _/](m|cm|mm|ft|rad(ians?)?|deg(rees?)?|°))?"
AXIS_NAMES = [
    re.compile(rf"(//)?{axis}{UNIT_SUFFIX}") for axis in "xyz"
]  # CloudCompare writes "//X"
BARE_AXIS_NAMES = [re.compile(axis) for axis in "xy"]
COLOR_NAMES = [re.compile(name) for name in ("r|red", "g|green", "b|blue")]
NORMAL_NAMES = [re.compile(rf"n(ormal)?[ _]?{axis}") for axis in "xyz"]
POLAR_NAMES = [
    re.compile(rf"(angles?|theta|θ|phi|bearing|azimuth|角度){UNIT_SUFFIX}"),
    re.compile(rf"(ranges?|rho|ρ|r|dist(ance)?|距離|距离){UNIT_SUFFIX}"),
]

type Patterns = Sequence[re.Pattern[str]]


@dataclass(frozen=True)
class Selection:
    columns: list[Column]
    notes: list[str]
    interpretation: Interpretation = field(default_factory=Interpretation)
    colors: Sequence[Column] = ()
    normals: Sequence[Column] = ()

    @property
    def required_columns(self) -> list[Column]:
        return [*self.columns, *self.colors, *self.normals]

    def build_interpretation(self, read_column: Callable[[Column], Floats]) -> Interpretation:
        """Return the interpretation, including any colors and normals that were selected."""
        if not self.colors and not self.normals:
            return self.interpretation
        colors, normals = (
            np.column_stack([read_column(column) for column in columns]) if columns else None
            for columns in (self.colors, self.normals)
        )
        return CloudInterpretation(colors, normals)


def select_columns(
    columns: Sequence[Column],
    *,
    x: Sequence[ColumnKey] = (),
    y: ColumnKey | None = None,
    z: ColumnKey | None = None,
    polar: bool = False,
    expected_columns: ExpectedColumns = ExpectedColumns.GRAPH,
) -> Selection:
    x = [x] if isinstance(x, str | int) else x
    if polar:
        if z is not None or len(x) > 1:
            raise InputError(
                f"{format_option('polar')} takes two columns: the angle and the range."
            )
        return Selection(*_select_x_and_y(columns, x, y, POLAR_NAMES), ScanInterpretation())

    is_automatic = not x and y is None
    xyz = _find_named_columns(columns, AXIS_NAMES) if is_automatic else []
    if z is not None or (expected_columns is ExpectedColumns.CLOUD and len(x) < 2):
        return _select_cloud(columns, x, y, z)
    if xyz and expected_columns in (ExpectedColumns.ANY, ExpectedColumns.ALL):
        return _select_cloud(columns, x, y, z)

    has_xy = bool(_find_named_columns(columns, AXIS_NAMES[:2]))
    may_be_scan = (
        is_automatic
        and not has_xy
        and expected_columns in (ExpectedColumns.ANY, ExpectedColumns.PLANAR)
    )
    if may_be_scan and (scan := _find_named_columns(columns, POLAR_NAMES)):
        return _select_scan(*scan)
    if (
        expected_columns is ExpectedColumns.ALL
        and not x
        and (y is None or not _find_named_columns(columns, AXIS_NAMES[:1]))
    ):
        return _select_all(columns, y)
    # Without a y beside it, "x (m)" is as likely a position that is measured against time.
    selected, notes = _select_x_and_y(columns, x, y, AXIS_NAMES[:2] if has_xy else BARE_AXIS_NAMES)
    if xyz and xyz[2] not in selected:
        notes.append(f"Left out {xyz[2].label!r}, since this takes only x and y.")
    return Selection(selected, notes)


def _select_x_and_y(
    columns: Sequence[Column], x: Sequence[ColumnKey], y: ColumnKey | None, names: Patterns
) -> tuple[list[Column], list[str]]:
    """Return the x columns followed by the y column, and notes. `names` match x and y."""
    xs = [_get_column(columns, key) for key in x]
    ys = [] if y is None else [_get_column(columns, y)]
    if len(set(xs + ys)) < len(xs + ys):
        raise InputError(
            "The same column is chosen twice. "
            f"Give {format_option('x')} and {format_option('y')} different columns."
        )
    numeric = [column for column in columns if column.has_data]
    for name, axis_columns in zip(names, (xs, ys), strict=True):
        if not axis_columns:
            axis_columns += _find_named_columns([c for c in numeric if c not in xs + ys], [name])

    unused = [column for column in numeric if column not in xs + ys]
    missing_count, notes = (not xs) + (not ys), []
    if len(unused) < missing_count:
        found = f"only {_format_labels(numeric)}" if numeric else "none"
        raise InputError(
            f"Of the columns {_format_labels(columns)}, {found} can be read as numbers or dates. "
            "Give a table with numbers for both x and y."
        )
    if missing_count:
        row_ids = [column for column in find_row_ids(columns) if column in unused]
        if len(unused) == missing_count:
            notes = _describe_used_row_ids(columns, row_ids)
        elif len(unused) - len(row_ids) == missing_count:
            unused = [column for column in unused if column not in row_ids]
            notes = describe_row_ids(row_ids)
        else:
            raise AmbiguousColumnsError(
                [column.label for column in numeric], is_match_table(columns)
            )
    unused.sort(key=lambda column: not column.is_date)  # a date is x
    selected = (xs or [unused.pop(0)]) + (ys or [unused.pop(0)])
    return selected, notes + _describe_dates(selected[1:])


def _select_scan(angle: Column, distance: Column) -> Selection:
    """Select columns that are named like a scan's, if their values confirm it."""
    angles, _ = convert_angles(angle.sample_values, angle.label)
    if not is_sweep(angles, distance.sample_values):
        raise InputError(
            f"{angle.label!r} and {distance.label!r} are named like a laser scan, but their values "
            f"do not confirm a sweep. To fit one against the other, give {format_option('x')} and "
            f"{format_option('y')}. To convert them from polar coordinates, give "
            f"{format_option('polar', True)}."
        )
    return Selection([angle, distance], [], ScanInterpretation(is_explicit=False))


def _select_cloud(
    columns: Sequence[Column], x: Sequence[ColumnKey], y: ColumnKey | None, z: ColumnKey | None
) -> Selection:
    if len(x) > 1:
        raise InputError(f"With {format_option('z')}, there is one {format_option('x')} column.")
    remedy = f"Choose with {format_option('x')}, {format_option('y')} and {format_option('z')}."
    candidates, row_ids = _split_row_ids(columns, min_count=3)
    axes = [
        next(iter(_find_named_columns(candidates, [name])), None)
        if key is None
        else _get_column(columns, key)
        for key, name in zip([x[0] if x else None, y, z], AXIS_NAMES, strict=True)
    ]
    unused = [column for column in candidates if column not in axes]
    missing_count, has_header = axes.count(None), any(column.name for column in columns)
    if len(unused) < missing_count or (has_header and 0 < missing_count < len(unused)):
        raise InputError(
            f"A cloud takes three columns of numbers, and there are {len(candidates)}: "
            f"{_format_labels(candidates)}. {remedy}"
        )
    if not has_header and not row_ids and len(unused) > missing_count and unused[0].index == 0:
        is_id = is_point_number(candidates[0], candidates[1])
        if is_id is None and missing_count:
            raise InputError(f"Column 1 could hold point numbers or x coordinates. {remedy}")
        if is_id is not False:
            row_ids = [unused.pop(0)]
    selected = [column or unused.pop(0) for column in axes]
    if len(set(selected)) < 3:
        raise InputError("The same column is chosen twice. Give x, y and z different columns.")

    notes = describe_row_ids([column for column in row_ids if column not in selected])
    if missing_count:
        notes += _describe_used_row_ids(
            columns, [c for c in find_row_ids(columns) if c in selected]
        )
    if not has_header and len(columns) > 3:  # the summary labels them x, y and z
        notes.append(f"Took {_format_labels(selected)} as x, y and z.")
    normals = (
        _find_named_columns(unused, NORMAL_NAMES) if has_header else find_normal_columns(unused)
    )
    if normals:
        notes.append(f"Took {_format_labels(normals)} as the normal.")
    unused = [column for column in unused if column not in normals]
    colors = _find_named_columns(unused, COLOR_NAMES) if has_header else find_color_columns(unused)
    if colors:
        notes.append(f"Took {_format_labels(colors)} as red, green and blue.")
    return Selection(selected, notes, CloudInterpretation(), colors, normals)


def _select_all(columns: Sequence[Column], y: ColumnKey | None) -> Selection:
    """Select every numeric column. The response is `y`, or the column named y, or the last."""
    candidates, row_ids = _split_row_ids(columns, min_count=2)
    if len(candidates) <= 2:
        return Selection(*_select_x_and_y(columns, (), y, BARE_AXIS_NAMES))
    if y is None:
        response = (_find_named_columns(candidates, AXIS_NAMES[1:2]) or candidates)[-1]
    else:
        response = _get_column(columns, y)
    predictors = [column for column in candidates if column is not response]
    selected = [*sorted(predictors, key=lambda column: not column.is_date), response]
    return Selection(selected, describe_row_ids(row_ids) + _describe_dates(selected[1:]))


def _split_row_ids(columns: Sequence[Column], min_count: int) -> tuple[list[Column], list[Column]]:
    """Return the data columns and the row IDs, which count as data if needed for `min_count`."""
    numeric, row_ids = [column for column in columns if column.has_data], find_row_ids(columns)
    if len(numeric) - len(row_ids) < min_count:
        return numeric, []
    return [column for column in numeric if column not in row_ids], row_ids


def _get_column(columns: Sequence[Column], key: ColumnKey) -> Column:
    column = columns[find_index(key, [column.label for column in columns], "column")]
    column.check_has_values()
    return column


def _find_named_columns(columns: Sequence[Column], names: Patterns) -> list[Column]:
    """Return one numeric column for each of `names`, or none unless each matches exactly one."""
    matches_by_name = [
        [
            column
            for column in columns
            if name.fullmatch(normalize_name(column.name)) and column.has_data
        ]
        for name in names
    ]
    return (
        [matches[0] for matches in matches_by_name]
        if all(len(matches) == 1 for matches in matches_by_name)
        else []
    )


def _describe_used_row_ids(columns: Sequence[Column], row_ids: Sequence[Column]) -> list[str]:
    """Warn of row IDs used as data, since a column may have been lost in the export."""
    has_header = any(column.name for column in columns)
    return [f"Used {c.label!r}, though it only numbers the rows." for c in row_ids if has_header]


def _describe_dates(columns: Sequence[Column]) -> list[str]:
    return [f"Counted {c.label!r} in days from 1970-01-01." for c in columns if c.is_date]


def _format_labels(columns: Sequence[Column]) -> str:
    return format_names([column.label for column in columns])
