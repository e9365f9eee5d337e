"""The command `match`."""

from pathlib import Path
from typing import Any

import click

import ransac_viz
from ransac_viz.cli.options import (
    OUTPUT_DIRECTORY,
    add_json_option,
    add_matches_option,
    add_options,
    add_output_option,
    format_examples,
    select_options,
)
from ransac_viz.cli.preflight import validate_output
from ransac_viz.cli.program import StrictCommand
from ransac_viz.cli.terminal import print_stderr, print_stdout
from ransac_viz.common.errors import InputError
from ransac_viz.export.files import resolve_target
from ransac_viz.export.input_files import InputFiles, expand_path
from ransac_viz.options.groups import (
    ANIMATE_OPTIONS,
    MATCH_OPTIONS,
)
from ransac_viz.options.ransac import DEFAULT_TRANSFORM, TWO_VIEW_MODELS
from ransac_viz.options.render import RenderOptions


@click.command(
    cls=StrictCommand,
    epilog=format_examples(
        "match", "match left.jpg right.jpg -o match.gif", "match --matches pairs.npz --instances 3"
    ),
)
@click.argument("a", required=False)
@click.argument("b", required=False)
@add_output_option(OUTPUT_DIRECTORY / "match.gif", "FILE", "As for animate. [output/match.gif]")
@add_json_option
@add_matches_option
@click.option(
    "--panorama",
    type=expand_path,
    metavar="FILE",
    help="Also write the photos joined at full size: .jpg, .png, .tif or .webp.",
)
@add_options(
    MATCH_OPTIONS | ANIMATE_OPTIONS,
    model={"choices": TWO_VIEW_MODELS, "help": "What to fit.", "default_help": DEFAULT_TRANSFORM},
    residual_threshold={"metavar": "PIXELS|auto", "default_help": "auto"},
)
def match(
    a: str | None,
    b: str | None,
    output: Path,
    as_json: bool,
    matches: str | None,
    panorama: Path | None,
    **values: Any,
) -> None:
    """Match two photos with RANSAC. With none, use a built-in pair.

    A transform aligns them if the scene is flat or the camera only turns. For a scene with depth,
    use --model fundamental. With --matches, the photos are optional.
    """
    validate_output(output, values, a, b, matches)
    from ransac_viz.api.matching import save_panorama, validate_panorama
    from ransac_viz.cli import report

    inputs = InputFiles(a, b, matches, RenderOptions.from_mapping(values))
    if panorama:
        if resolve_target(panorama) == resolve_target(output):
            raise InputError(f"{output} cannot be both the animation and the panorama. Rename one.")
        validate_panorama(panorama, values["model"], inputs, bool(a or not matches))
    run = ransac_viz.match(a, b, matches=matches, **select_options(values, MATCH_OPTIONS))
    saved = ransac_viz.animate(run, **select_options(values, ANIMATE_OPTIONS)).save(output)
    if as_json:
        report.print_json(run)
    else:
        report.print_summary(run)
    print_status = print_stderr if as_json else print_stdout
    report.print_saved_file(saved, print_status)
    if panorama:  # last, so that the animation is written even if no match was found
        print_status("Wrote {} ({}x{})".format(panorama, *save_panorama(run, panorama, inputs)))
