"""Decorators that add click options to a command, generated from the option declarations."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from ransac_viz.common.option_names import format_flag, use_option_formatter
from ransac_viz.export.input_files import expand_path
from ransac_viz.options.groups import OPTIONS, sort_option_names
from ransac_viz.options.ransac import MODELS, TWO_VIEW_MODELS

type Decorator = Callable[[Any], Any]

OUTPUT_DIRECTORY = Path("output")
ALL_MODELS = {"choices": MODELS + TWO_VIEW_MODELS}

add_json_option = click.option(
    "--json", "as_json", is_flag=True, help="Print the run as one JSON object."
)
add_matches_option = click.option(
    "--matches",
    metavar="FILE",
    help="Your own matches: a table of xa, ya, xb, yb, or an NPZ or MAT file. Photos are optional.",
)


def add_options(names: Collection[str], **overrides: Mapping[str, Any]) -> Decorator:
    """Add a flag for each of `names`. `overrides` replaces fields of an option's declaration.

    An omitted flag has the value None, so that the Python function applies its own default.
    """

    def decorate(command: Any) -> Any:
        for name in reversed(sort_option_names(names)):
            option = replace(OPTIONS[name], **overrides.get(name, {}))
            attributes: dict[str, Any]
            if option.default is False:
                attributes = {"is_flag": True, "default": None}
            elif option.choices:
                attributes = {"type": click.Choice(option.choices, case_sensitive=False)}
            else:
                attributes = {"type": option.parse, "metavar": option.metavar}
            flags = filter(None, (option.short_flag, format_flag(name)))
            with use_option_formatter(format_flag):
                help = option.format_help()
            click.option(*flags, help=help, multiple=option.is_repeatable, **attributes)(command)
        return command

    return decorate


def add_output_option(default: Path | None, metavar: str, help: str) -> Decorator:
    return click.option(
        "-o", "--output", type=expand_path, default=default, metavar=metavar, help=help
    )


def select_options(values: Mapping[str, Any], names: Collection[str]) -> dict[str, Any]:
    """Return the options among `names` that were specified on the command line."""
    return {
        name: values[name]
        for name in sort_option_names(names)
        if values.get(name) not in (None, ())
    }


def format_examples(*arguments: str) -> str:
    return "\b\nExamples:\n" + "\n".join(f"  ransac-viz {line}" for line in arguments)
