"""The command line that reproduces a run and its animation."""

import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ransac_viz.common.option_names import format_flag
from ransac_viz.core.data import Dataset
from ransac_viz.core.run import Run
from ransac_viz.datasets.builtin import BUILTINS
from ransac_viz.export.shells import format_command_lines
from ransac_viz.options.axis_limits import format_limits
from ransac_viz.options.groups import OPTIONS, PICTURE_OPTIONS, sort_option_names
from ransac_viz.options.ransac import RansacOptions
from ransac_viz.options.render import RenderOptions, parse_names
from ransac_viz.options.style import Style
from ransac_viz.options.viewpoint import format_viewpoint

PLACEHOLDER_DATA_FILE = "points.csv"  # for data that has no file
STYLE_FILE = "post-style.toml"  # for a style that has no file in the working directory


# The positional arguments, the options that select the data, and the prerequisite.
type DataArguments = tuple[list[str], dict[str, object], str | None]


def _format_style_argument(style: Style) -> str:
    path, prerequisite = _format_path_argument(style.path) if style.path else (STYLE_FILE, None)
    return STYLE_FILE if prerequisite else path


FORMATTERS: dict[str, Callable[[Any], str]] = {
    "size": lambda pixels: "{}x{}".format(*pixels),
    "xlim": format_limits,
    "ylim": format_limits,
    "view": format_viewpoint,
    "clips": lambda names: ",".join(parse_names(names)),
    "normal": lambda vector: ",".join(map(_format_value, vector)),
    "style": _format_style_argument,
}


@dataclass(frozen=True)
class ShellCommand:
    words: tuple[str, ...]
    prerequisite: str | None  # a step that the user must take before, as a key in [post_first]

    @property
    def data(self) -> str:
        return self.words[2]

    @property
    def lines(self) -> dict[str, str]:
        return format_command_lines(self.words)

    @property
    def fence(self) -> str:
        """A Markdown code fence that is longer than any run of backticks in the command."""
        max_run_length = max(map(len, re.findall("`+", " ".join(self.words))), default=0)
        return "`" * max(3, max_run_length + 1)


def build_command(run: Run, render_options: RenderOptions) -> ShellCommand | None:
    """Return None if the model, the samples or the photos exist only in the user's code."""
    settings, sampler = run.problem.settings, run.problem.sampler
    if isinstance(settings.model, type) or settings.estimator is not None or not sampler.is_seeded:
        return None

    source = (
        _build_photo_arguments(run.data)
        if run.data.space.command == "match"
        else _build_table_arguments(run.data)
    )
    if source is None:
        return None
    arguments, options, prerequisite = source
    builtin = BUILTINS.get(arguments[0]) if len(arguments) == 1 else None
    for name in RansacOptions.get_declarations():
        value, default = getattr(settings, name), OPTIONS[name].default
        # A built-in data set may override the default.
        if value != default or value != getattr(builtin, name, default):
            options[name] = value
    for name in sort_option_names(PICTURE_OPTIONS):
        value = render_options.pixels if name == "size" else getattr(render_options, name)
        if value != OPTIONS[name].default:
            options[name] = value
    options |= {name: FORMATTERS[name](options[name]) for name in FORMATTERS.keys() & options}
    return ShellCommand(
        ("ransac-viz", run.data.space.command, *arguments, *_format_flags(options)), prerequisite
    )


def _build_table_arguments(data: Dataset) -> DataArguments:
    argument, prerequisite = _format_data_argument(data)
    options = {name: value for name, value in data.options.items() if name != "data"}
    return (
        [argument],
        get_positional_column_options(data) if prerequisite == "save_points" else options,
        prerequisite,
    )


def _build_photo_arguments(data: Dataset) -> DataArguments | None:
    files = data.space.files
    if not files and data.credit:  # the built-in pair
        return [], {}, None
    if not files and data.path:  # matches without photos
        path, prerequisite = _format_path_argument(data.path)
        return [], {"matches": path}, prerequisite
    if len(files) < 2 or ("matches" in data.options and data.path is None):
        return None
    paths, prerequisites = zip(
        *map(_format_path_argument, [*files, *filter(None, [data.path])]), strict=True
    )
    return list(paths[:2]), {"matches": paths[2] if paths[2:] else None}, prerequisites[0]


def _format_data_argument(data: Dataset) -> tuple[str, str | None]:
    if "data" in data.options:
        return str(data.options["data"]), None
    if data.path is None:
        return PLACEHOLDER_DATA_FILE, "save_input" if data.name else "save_points"
    return _format_path_argument(data.path)


def _format_path_argument(file: Path) -> tuple[str, str | None]:
    """Return (path, prerequisite). Outside the working directory, reveal only the file name."""
    absolute = Path(os.path.abspath(file))  # noqa: PTH100, as resolve() would follow links
    is_inside = absolute.is_relative_to(Path.cwd())
    path = absolute.relative_to(Path.cwd()).as_posix() if is_inside else file.name
    if path in BUILTINS or path.startswith("-"):
        path = f"./{path}"
    return path, None if is_inside else "go_to_file"


def get_positional_column_options(data: Dataset) -> dict[str, Any]:
    """Return the options that select every column of `data` by position."""
    from ransac_viz.io.tables.columns import format_column_key  # imports pandas, which is slow

    numbers = range(1, len(data.columns) + 1)
    return data.space.get_column_options(
        [format_column_key(number, data.columns) for number in numbers]
    )


def _format_flags(options: dict[str, object]) -> Iterator[str]:
    for name, value in options.items():
        for each in value if isinstance(value, tuple | list) else [value]:
            if each is True:
                yield format_flag(name)
            elif each is not None:
                yield format_flag(name)
                yield _format_value(each)


def _format_value(value: object) -> str:
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)
