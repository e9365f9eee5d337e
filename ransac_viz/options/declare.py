"""The declaration of an option, stored as metadata on the dataclass field that holds its value."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Self

from ransac_viz.common.option_names import expand_option_names
from ransac_viz.options.checks import Check, build_choice_check


@dataclass(frozen=True)
class Option:
    default: object
    help: str  # `{max_trials}` expands to that option's flag
    metavar: str
    parse: Callable[[str], object]
    check: Check | None
    choices: tuple[str, ...]
    default_help: str
    short_flag: str
    is_repeatable: bool

    def format_help(self) -> str:
        text = expand_option_names(self.help)
        is_disabled = self.default is None or self.default is False
        default_help = self.default_help or ("" if is_disabled else str(self.default))
        return f"{text} [{default_help}]" if default_help else text


def declare_option[Value](
    default: Value,
    help: str,
    metavar: str = "",
    parse: Callable[[str], object] = str,
    *,
    check: Check | None = None,
    choices: tuple[str, ...] = (),
    default_help: str = "",
    short_flag: str = "",
    is_repeatable: bool = False,
) -> Value:
    """Declare a field of an `Options` class.

    `metavar` and `parse` are for the command line; a boolean or an option with `choices` needs
    neither. `default_help` replaces `str(default)` in the help text.
    """
    if choices and check is None:
        check = build_choice_check(choices)
    declaration = Option(
        default, help, metavar, parse, check, choices, default_help, short_flag, is_repeatable
    )
    return field(default=default, metadata={"option": declaration})


@dataclass(frozen=True)
class Options:
    """Base class of the option dataclasses. Construction validates every value."""

    def __post_init__(self) -> None:
        for name, declaration in self.get_declarations().items():
            value = getattr(self, name)
            if declaration.check and value is not declaration.default:
                declaration.check.require_valid(name, value)

    @classmethod
    def get_declarations(cls) -> dict[str, Option]:
        return {member.name: member.metadata["option"] for member in fields(cls)}

    @classmethod
    def select_specified(cls, values: Mapping[str, Any]) -> dict[str, Any]:
        """Return the items of `values` that are fields of this class and are not None."""
        return {
            name: values[name] for name in cls.get_declarations() if values.get(name) is not None
        }

    @classmethod
    def from_mapping(cls, values: Mapping[str, Any]) -> Self:
        return cls(**cls.select_specified(values))


def parse_fraction(text: str) -> float:
    """Parse a decimal such as "0.3" or a percentage such as "30%"."""
    return float(text[:-1]) / 100 if text.endswith("%") else float(text)


def parse_number_or_name(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text.lower()
