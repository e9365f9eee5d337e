"""The command `compare`."""

from pathlib import Path
from typing import Any

import click

from ransac_viz.cli.options import (
    ALL_MODELS,
    OUTPUT_DIRECTORY,
    add_matches_option,
    add_options,
    add_output_option,
    format_examples,
)
from ransac_viz.cli.preflight import validate_output
from ransac_viz.cli.program import StrictCommand
from ransac_viz.cli.source import select_run_options
from ransac_viz.common.errors import InputError
from ransac_viz.common.option_names import format_flag
from ransac_viz.options.comparison import MAX_COMPARED, METHOD, METHOD_LABELS
from ransac_viz.options.groups import ANIMATE_OPTIONS, FIT_OPTIONS, MATCH_OPTIONS
from ransac_viz.options.ransac import TWO_VIEW_MODELS
from ransac_viz.options.render import RenderOptions

OMITTED_VALUE = "default"
RUN_OPTIONS = FIT_OPTIONS | MATCH_OPTIONS
VECTOR_OPTIONS = ("normal", "intrinsics")  # one value has commas


@click.command(
    cls=StrictCommand,
    epilog=format_examples(
        "compare --vary t=0.15,0.8,5",
        "compare --vary method=ransac,least-squares,huber,theil-sen",
        "compare my.csv --vary seed=1,2,3 --size 360x640 -o seeds.gif",
        "compare left.jpg right.jpg --vary t=1,3",
    ),
)
@click.argument("data", required=False)
@click.argument("b", required=False)
@click.option(
    "--vary",
    required=True,
    metavar="OPTION=A,B,...",
    help=f"2 to {MAX_COMPARED} values of an option of fit or match, named without its dashes, or "
    f"of {METHOD}: {', '.join(METHOD_LABELS)}. Separate values that contain commas with ;.",
)
@add_output_option(
    OUTPUT_DIRECTORY / "compare.gif", "FILE", "In any format of animate. [output/compare.gif]"
)
@add_matches_option
@add_options(RUN_OPTIONS | ANIMATE_OPTIONS - {"panel"}, model=ALL_MODELS)
def compare(
    data: str | None, b: str | None, vary: str, output: Path, matches: str | None, **values: Any
) -> None:
    """Show runs or methods side by side, and say what differs.

    For two photos, DATA is the first and B the second.
    """
    name, variants = parse_variants(vary)
    models = variants.values() if name == "model" else [values["model"]]
    is_photo_pair = bool(b or matches or set(models) & set(TWO_VIEW_MODELS))
    options = select_run_options(values, is_photo_pair)
    if name in options:
        raise InputError(f"--vary sets {format_flag(name)}. Leave out one of the two.")
    if name not in (MATCH_OPTIONS if is_photo_pair else FIT_OPTIONS | {METHOD}):
        source = "points" if is_photo_pair else "two photos"
        raise InputError(f"--vary {format_flag(name).lstrip('-')} goes with {source}.")
    validate_output(output, values, data, b, matches)
    from ransac_viz.api.comparison import animate_comparison
    from ransac_viz.api.variants import compare_match_variants, compare_methods, compare_variants
    from ransac_viz.cli.compare_report import print_comparison
    from ransac_viz.cli.report import print_saved_file

    if is_photo_pair:
        comparison = compare_match_variants((data, b, matches), options, name, variants)
    elif name == METHOD:
        comparison = compare_methods(data, options, variants.values())
    else:
        comparison = compare_variants(data, options, name, variants)
    render_options = RenderOptions.from_mapping(values)
    saved = animate_comparison(comparison, render_options, bool(values["theme"])).save(output)
    print_comparison(comparison)
    print_saved_file(saved)


def parse_variants(text: str) -> tuple[str, dict[str, Any]]:
    """Return the option's Python name, and its values by their text. None omits the option."""
    key, _, listing = (part.strip() for part in text.partition("="))
    key = key.lstrip("-").replace("_", "-")
    if key in VECTOR_OPTIONS and ";" not in listing:
        raise InputError(
            f"A value of {key} has commas, so separate the values with ; and quote them: "
            f"--vary '{key}={listing};...'."
        )
    texts = [part.strip() for part in listing.split(";" if ";" in listing else ",")]
    if not (all(texts) and 2 <= len(texts) <= MAX_COMPARED):
        raise InputError(
            f"--vary takes an option and 2 to {MAX_COMPARED} values, such as t=0.5,1,2, not {text}."
        )
    if len(set(texts)) < len(texts):
        raise InputError(f"--vary has the same value twice: {listing}. Leave one out.")
    parameters = {
        flag.lstrip("-"): parameter
        for parameter in compare.params
        for flag in parameter.opts
        if parameter.name in RUN_OPTIONS
    }
    value_type: click.ParamType[Any]
    if key == METHOD:
        name, value_type = METHOD, click.Choice(list(METHOD_LABELS), case_sensitive=False)
    elif key in parameters:
        name, value_type = str(parameters[key].name), parameters[key].type
    else:
        names = ", ".join([METHOD, *parameters])
        raise InputError(f"--vary has no option {key!r}. Use one of: {names}.")
    try:
        return name, {
            text: None if text == OMITTED_VALUE and name != METHOD else value_type(text)
            for text in texts
        }
    except click.BadParameter as error:
        raise InputError(f"--vary {key}: {error.message}") from error
