"""The state of the page: points, settings and axis ranges. Every request carries all of it."""

import json
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ransac_viz.common.errors import InputError
from ransac_viz.common.limits import MAX_INSTANCES
from ransac_viz.core.arrays import Range
from ransac_viz.core.data import FIRST_DAY, LAST_DAY, Dataset
from ransac_viz.core.scoring import SCORINGS
from ransac_viz.core.space import GraphSpace
from ransac_viz.io.notes import format_load_notes
from ransac_viz.options.checks import (
    build_integer_check,
    is_number,
    require_choice,
    require_known_options,
)
from ransac_viz.options.ransac import PLANAR_MODELS, REFITS, SCORES, RansacOptions

MAX_BODY_BYTES = 5_000_000
MAX_POINTS = 5_000
MAX_PICKS = 200
MAX_NAME_LENGTH = 200
INTEGER_RANGES = {
    "max_trials": (1, 10_000),
    "min_samples": (1, 50),
    "instances": (1, MAX_INSTANCES),
    "seed": (0, 2**53 - 1),  # JavaScript rounds a larger integer
}
DEFAULT_MODEL = GraphSpace().get_default_model(2)
CUSTOM_MODEL = "custom"  # stands for the model class or the estimator that a widget was given
CHOICES = {"model": PLANAR_MODELS, "score": SCORES, "refit": REFITS}
CONTROL_NAMES = (*CHOICES, *INTEGER_RANGES, "residual_threshold", "stop_probability")
SETTING_NAMES = (*CONTROL_NAMES, "min_inliers", "no_early_stop", "stop_n_inliers", "stop_score")
PARSE_ERRORS = (KeyError, TypeError, ValueError, AttributeError, OverflowError, RecursionError)

type StateJson = dict[str, Any]


@dataclass(frozen=True, eq=False)
class PageState:
    data: Dataset
    settings: RansacOptions
    # These are kept while points are edited, so that the axes do not move.
    ranges: tuple[Range, ...] | None = None
    picks: tuple[int, ...] | None = None  # in "Be RANSAC": the index of every picked point

    def serialize(self) -> StateJson:
        """Return the state as the page holds it. Raise InputError if it exceeds a limit."""
        data, settings = self.data, self.settings
        if data.points.shape[1] > 2:
            raise InputError("The playground is a 2-D plot. Choose data with one x column.")
        _check_point_count(len(data.points))
        values = {name: getattr(settings, name) for name in SETTING_NAMES}
        values = {k: v.item() if isinstance(v, np.generic) else v for k, v in values.items()}
        values["model"] = get_model_name(settings)
        _parse_settings(values, settings)
        return {
            "points": data.points.tolist(),
            "columns": [name[:MAX_NAME_LENGTH] for name in data.columns],
            "x_is_date": data.x_is_date,
            "settings": values,
            "ranges": self.ranges,
            "picks": list(self.picks or ()),
            "notes": format_load_notes(data),
            "dataset": "",
            "table": None,
        }


def get_model_name(settings: RansacOptions) -> str:
    if isinstance(settings.model, type) or settings.estimator is not None:
        return CUSTOM_MODEL
    return settings.model or DEFAULT_MODEL


def parse_state(content: bytes, initial_settings: RansacOptions) -> PageState:
    """Validate a state from the page. `initial_settings` supplies the CUSTOM_MODEL, if any."""
    try:
        body = json.loads(content)
        data, settings = _parse_data(body), _parse_settings(body["settings"], initial_settings)
        return PageState(data, settings, _parse_ranges(body), _parse_picks(body, data))
    except InputError:
        raise
    except PARSE_ERRORS as error:
        raise InputError("The points or the settings are not valid.") from error


def _check_point_count(point_count: int) -> None:
    if point_count > MAX_POINTS:
        raise InputError(
            f"The playground takes {MAX_POINTS:,} points at most, not {point_count:,}. "
            "Use fewer, or `ransac-viz animate`."
        )


def _parse_data(body: dict[str, Any]) -> Dataset:
    _check_point_count(len(body["points"]))
    points = np.array(body["points"], dtype=float).reshape(len(body["points"]), 2)
    x_name, y_name = (str(name)[:MAX_NAME_LENGTH] for name in body["columns"])
    is_date = bool(body["x_is_date"])
    low, high = (FIRST_DAY, LAST_DAY + 1) if is_date else (-np.inf, np.inf)
    if not (np.isfinite(points).all() and ((low <= points[:, 0]) & (points[:, 0] <= high)).all()):
        raise ValueError("points must be finite, and dates within the calendar")
    return Dataset(points, (x_name, y_name), x_is_date=is_date)


def _parse_settings(values: dict[str, Any], initial_settings: RansacOptions) -> RansacOptions:
    require_known_options(values, SETTING_NAMES)
    given = {name: value for name, value in values.items() if value is not None}
    for name, (low, high) in INTEGER_RANGES.items():
        build_integer_check(low, high).require_valid(name, given.get(name, low))
    if given["model"] == get_model_name(initial_settings) == CUSTOM_MODEL:
        given |= {"model": initial_settings.model, "estimator": initial_settings.estimator}
    else:
        require_choice("model", given["model"], CHOICES["model"])
    settings = RansacOptions(**given)
    if SCORINGS[settings.score].takes_threshold:
        return settings
    # The page still sends these two, which it keeps for the other scorings.
    return replace(settings, residual_threshold=None, instances=1)


def _parse_ranges(body: dict[str, Any]) -> tuple[Range, ...] | None:
    if body.get("ranges") is None:
        return None
    x_range, y_range = ((float(low), float(high)) for low, high in body["ranges"])
    if not all(is_number(high - low) and high - low > 1e-300 for low, high in (x_range, y_range)):
        raise ValueError("ranges must have finite, positive spans")
    return x_range, y_range


def _parse_picks(body: dict[str, Any], data: Dataset) -> tuple[int, ...] | None:
    if body.get("picks") is None:
        return None
    if len(body["picks"]) > MAX_PICKS:
        raise InputError(f"The limit is {MAX_PICKS} picks. Clear the tries to continue.")
    return tuple(range(len(data.points)).index(pick) for pick in body["picks"])
