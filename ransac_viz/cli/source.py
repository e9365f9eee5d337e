"""The run of a command that takes either points or two photos."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import ransac_viz
from ransac_viz.cli.options import select_options
from ransac_viz.common.errors import InputError
from ransac_viz.common.option_names import format_option
from ransac_viz.options.groups import FIT_OPTIONS, MATCH_OPTIONS
from ransac_viz.options.ransac import TWO_VIEW_MODELS

if TYPE_CHECKING:
    from ransac_viz.core.run import Run


def solve_points_or_photos(
    data: str | None, b: str | None, matches: str | None, values: Mapping[str, Any]
) -> "Run":
    """Call `match` if the arguments name photos, matches or a two-view model, and else `fit`."""
    if is_photo_pair := bool(b or matches or values["model"] in TWO_VIEW_MODELS):
        options = select_run_options(values, is_photo_pair)
        return ransac_viz.match(data, b, matches=matches, **options)
    return ransac_viz.fit(data, **select_run_options(values, is_photo_pair))


def select_run_options(values: Mapping[str, Any], is_photo_pair: bool) -> dict[str, Any]:
    """Return the options of `match` or of `fit`. Raise InputError for one of only the other."""
    options = select_options(values, MATCH_OPTIONS if is_photo_pair else FIT_OPTIONS)
    for option_name in select_options(values, FIT_OPTIONS | MATCH_OPTIONS).keys() - options.keys():
        raise InputError(
            f"{format_option(option_name)} goes with {'points' if is_photo_pair else 'two photos'}."
        )
    return options
