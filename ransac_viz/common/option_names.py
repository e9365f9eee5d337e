"""Formats option names in messages for the active front end.

An option is a keyword in Python, a flag in the CLI and a control label in the playground.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

type OptionFormatter = Callable[[str, object], str]  # (option, value or None) -> text


def format_keyword(option: str, value: object = None) -> str:
    if value is None:
        return f"`{option}`"
    return f'`{option}="{value}"`' if isinstance(value, str) else f"`{option}={value}`"


def format_flag(option: str, value: object = None) -> str:
    flag = "--" + option.replace("_", "-")
    return flag if value is None or value is True else f"{flag} {value}"


_formatter: ContextVar[OptionFormatter] = ContextVar("formatter", default=format_keyword)


def format_option(option: str, value: object = None) -> str:
    """Format `option`, and `value` if given, with the active formatter."""
    return _formatter.get()(option, value)


def expand_option_names(text: str) -> str:
    """Replace placeholders such as `{max_trials}` or `{model=line2d}` with formatted options."""
    return re.sub(r"\{(\w+)(?:=(\w+))?\}", lambda match: format_option(match[1], match[2]), text)


@contextmanager
def use_option_formatter(formatter: OptionFormatter) -> Iterator[None]:
    token = _formatter.set(formatter)
    try:
        yield
    finally:
        _formatter.reset(token)
