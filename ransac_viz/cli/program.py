"""The click classes that give every command the same parsing rules and error reporting."""

import atexit
import gc
import os
import sys
from collections import Counter, defaultdict
from typing import Any

import click

from ransac_viz.cli.terminal import (
    flush_stdout,
    log_to_stderr,
    print_stderr,
    show_progress_bar,
    translate_stdout_errors,
)
from ransac_viz.common.errors import InputError
from ransac_viz.common.option_names import format_flag, use_option_formatter
from ransac_viz.options.groups import HELP_SECTIONS, get_help_section


class StrictCommand(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if not ctx.resilient_parsing:  # true during shell completion
            self._reject_repeated_options(ctx, args)
        with translate_stdout_errors():  # --help and --version print during parsing
            return super().parse_args(ctx, args)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        records = defaultdict(list)
        for parameter in self.get_params(ctx):
            if isinstance(parameter, click.Option) and (record := parameter.get_help_record(ctx)):
                records[get_help_section(parameter.name)].append(record)
        for section in filter(records.get, HELP_SECTIONS):
            with formatter.section(section if len(records) > 1 else "Options"):
                formatter.write_dl(records[section], col_max=24)

    def _reject_repeated_options(self, ctx: click.Context, args: list[str]) -> None:
        """click would silently keep the last value of a single-valued option."""
        _, _, occurrences = self.make_parser(ctx).parse_args(args.copy())
        for parameter, count in Counter(occurrences).items():
            is_switch = isinstance(parameter, click.Option) and parameter.is_flag
            if count > 1 and not (parameter.multiple or is_switch):
                names = "/".join(parameter.opts)
                raise InputError(f"{names} was given {count} times, but takes one value.")


class CommandGroup(StrictCommand, click.Group):
    command_class = StrictCommand

    format_options = click.Group.format_options

    def main(self, *args: Any, **extra: Any) -> Any:
        # On Windows, click would expand * and $NAME even in a quoted title or column name.
        extra["windows_expand_args"] = False
        try:
            return super().main(*args, **extra)
        except InputError as error:
            print_stderr(f"Error: {error}")
            sys.exit(2)

    def invoke(self, ctx: click.Context) -> None:
        os.environ["MPLBACKEND"] = "agg"  # a notebook's own backend may not be installed here
        # A command is short and makes few cycles, so garbage collection would be a seventh of it.
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
        with use_option_formatter(format_flag), show_progress_bar(), log_to_stderr():
            try:
                super().invoke(ctx)
            finally:
                flush_stdout()  # at interpreter exit, a write error could not be reported
