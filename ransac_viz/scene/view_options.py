"""Applies `xlim`, `ylim` and `view` to a plot. They never change the run."""

from dataclasses import replace
from datetime import datetime, timedelta

from ransac_viz.common.errors import InputError
from ransac_viz.common.option_names import format_option
from ransac_viz.core.arrays import Range
from ransac_viz.core.data import Dataset
from ransac_viz.options.axis_limits import Limits, format_limits, parse_limits
from ransac_viz.options.checks import require_valid
from ransac_viz.options.render import RenderOptions
from ransac_viz.options.viewpoint import parse_viewpoint
from ransac_viz.scene.contexts import PlotContext
from ransac_viz.scene.numbers import EPOCH, convert_to_datetime

MIN_RELATIVE_SPAN = 1e-12  # a shorter axis has no distinct ticks


def apply_view_options(context: PlotContext, options: RenderOptions) -> PlotContext:
    capabilities, data = context.capabilities, context.data
    if options.view is not None and not capabilities.has_camera:
        raise InputError(f"This plot is 2-D. Leave out {format_option('view')}.")
    ranges, fixed_columns, visible = list(context.ranges), [], data.points
    for option, limits, column in (
        ("xlim", options.xlim, capabilities.xlim_column),
        ("ylim", options.ylim, capabilities.ylim_column),
    ):
        if limits is None:
            continue
        if column is None:
            raise InputError(f"This plot has no such axis. Leave out {format_option(option)}.")
        is_date = column == 0 and data.x_is_date
        low, high = ranges[column] = _resolve_limits(option, limits, ranges[column], is_date)
        fixed_columns.append(column % len(ranges))
        visible = visible[(low <= visible[:, column]) & (visible[:, column] <= high)]
        if not len(visible):
            extents = ", and ".join(_describe_extent(data, each) for each in fixed_columns)
            raise InputError(f"No point is in view with {format_option(option)}: {extents}.")
    return replace(
        context,
        ranges=tuple(ranges),
        fixed_columns=tuple(fixed_columns),
        has_axes=context.has_axes or bool(fixed_columns),
        viewpoint=parse_viewpoint(options.view),
    )


def _describe_extent(data: Dataset, column: int) -> str:
    values, is_date = data.points[:, column], column == 0 and data.x_is_date
    low, high = (
        convert_to_datetime(end).isoformat(timespec="seconds").removesuffix("T00:00:00")
        if is_date
        else f"{end:.12g}"
        for end in (values.min(), values.max())
    )
    return f"{data.columns[column]} runs from {low} to {high}"


def _resolve_limits(option: str, limits: Limits, default: Range, is_date: bool) -> Range:
    text, ends = format_limits(limits), []
    for end, default_end in zip(parse_limits(limits) or (), default, strict=True):
        expected = "dates, such as 2024-01-01,2024-06-30" if is_date else "numbers"
        require_valid(end is None or isinstance(end, datetime) == is_date, option, text, expected)
        if isinstance(end, datetime):
            end = (end - EPOCH) / timedelta(days=1)
        ends.append(default_end if end is None else end)
    low, high = ends
    has_length = high - low > max(MIN_RELATIVE_SPAN * abs(low), 1e-300)
    require_valid(has_length, option, text, "a lower end and then a clearly higher one")
    return low, high
