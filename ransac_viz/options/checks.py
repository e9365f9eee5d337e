"""Validation of option values. Errors name the keyword or the flag, whichever the caller used."""

import inspect
import math
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from functools import wraps
from numbers import Integral, Real
from typing import Any

from ransac_viz.common.errors import InputError
from ransac_viz.common.option_names import expand_option_names, format_option


@dataclass(frozen=True)
class Check:
    expected: str  # completes the message "OPTION must be ..."
    predicate: Callable[[Any], object]  # returns a truthy result for a valid value

    def require_valid(self, option: str, value: object) -> None:
        require_valid(
            bool(self.predicate(value)), option, value, expand_option_names(self.expected)
        )


def build_integer_check(low: int, high: int) -> Check:
    return Check(
        f"a whole number from {low:,} to {high:,}",
        lambda value: is_integer(value) and low <= value <= high,
    )


def build_range_check(low: float, high: float) -> Check:
    return Check(
        f"a number from {low:g} to {high:g}",
        lambda value: is_number(value) and low <= value <= high,
    )


def build_choice_check(choices: Collection[str]) -> Check:
    return Check(
        f"one of {', '.join(choices)}", lambda value: isinstance(value, str) and value in choices
    )


def is_integer(value: object) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)


def is_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)


def require_valid(condition: bool, option: str, value: object, expected: str) -> None:
    if not condition:
        raise InputError(f"{format_option(option)} must be {expected}, not {value!r}.")


def require_choice(option: str, value: object, choices: Collection[str]) -> None:
    build_choice_check(choices).require_valid(option, value)


def require_known_options(options: Iterable[str], known: Collection[str]) -> None:
    for option in options:
        if option not in known:
            similar = get_close_matches(option, known, 1, 0.55)
            suggestion = f"Did you mean {format_option(similar[0])}? " if similar else ""
            raise InputError(
                f"There is no option {format_option(option)} here. {suggestion}"
                f"The options are {', '.join(known)}."
            )


def reject_unknown_keywords[**Parameters, Result](
    function: Callable[Parameters, Result],
) -> Callable[Parameters, Result]:
    """Make `function` raise `InputError`, not `TypeError`, for an unknown keyword argument."""
    names = [name for name in inspect.signature(function).parameters if name != "self"]

    @wraps(function)
    def wrapper(*args: Parameters.args, **kwargs: Parameters.kwargs) -> Result:
        require_known_options(kwargs, names)
        return function(*args, **kwargs)

    return wrapper
