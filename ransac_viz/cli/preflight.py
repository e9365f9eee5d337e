"""Validation that runs before any data is read, so that a bad argument fails immediately."""

from pathlib import Path
from typing import Any

from ransac_viz.export.directory import check_directory
from ransac_viz.export.files import check_writable
from ransac_viz.export.formats import detect_format
from ransac_viz.export.input_files import InputFiles, expand_path
from ransac_viz.options.ransac import RansacOptions
from ransac_viz.options.render import RenderOptions


def validate_render_options(values: dict[str, Any]) -> RenderOptions:
    """Validate the options in `values`, and replace its style path with the parsed style."""
    render_options = RenderOptions.from_mapping(values)
    settings = RansacOptions.from_mapping(values)
    values["style"] = render_options.style  # a pipe cannot be read a second time
    if render_options.every_trial and settings.runs_every_trial:
        render_options.check_frame_count(settings.max_trials)
    return render_options


def validate_output(path: Path, values: dict[str, Any], *inputs: str | None) -> None:
    """Validate `values`, and that `path` is writable, has a known format and is not in `inputs`."""
    render_options = validate_render_options(values)
    check_writable(path, InputFiles(*inputs, render_options))
    detect_format(path, render_options.slides)
    if render_options.frames is not None:
        check_directory(expand_path(render_options.frames))
