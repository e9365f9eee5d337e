"""The command `stability`."""

import json
from pathlib import Path
from typing import Any

import click

import ransac_viz
from ransac_viz.cli.options import (
    ALL_MODELS,
    add_matches_option,
    add_options,
    add_output_option,
    format_examples,
    select_options,
)
from ransac_viz.cli.preflight import validate_output
from ransac_viz.cli.program import StrictCommand
from ransac_viz.cli.source import solve_points_or_photos
from ransac_viz.cli.terminal import print_stderr, print_stdout
from ransac_viz.common.errors import InputError
from ransac_viz.common.option_names import format_option
from ransac_viz.options.groups import FIT_OPTIONS, MATCH_OPTIONS
from ransac_viz.options.stability import (
    DEFAULT_SEEDS,
    STABILITY_PICTURE_OPTIONS,
    check_seed_count,
)


@click.command(
    cls=StrictCommand,
    epilog=format_examples(
        "stability my.csv -t 0.5",
        "stability housing -t 1 -o stability.gif",
        "stability left.jpg right.jpg --seeds 50 --json",
    ),
)
@click.argument("data", required=False)
@click.argument("b", required=False)
@add_output_option(None, "FILE", "Also write the animation, in any format of animate.")
@click.option(
    "--seeds", type=int, metavar="N", help=f"Seeds to run. [{DEFAULT_SEEDS}; fewer for costly runs]"
)
@click.option("--json", "as_json", is_flag=True, help="Print the report as one JSON object.")
@add_matches_option
@add_options(FIT_OPTIONS | MATCH_OPTIONS | STABILITY_PICTURE_OPTIONS, model=ALL_MODELS)
def stability(
    data: str | None,
    b: str | None,
    output: Path | None,
    seeds: int | None,
    as_json: bool,
    matches: str | None,
    **values: Any,
) -> None:
    """Find why the result changes between runs, and what to set.

    It repeats the run over many seeds and a range of thresholds. For two photos, DATA is the first
    and B the second.
    """
    check_seed_count(seeds)
    if output:
        validate_output(output, values, data, b, matches)
    elif names := list(select_options(values, STABILITY_PICTURE_OPTIONS)):
        raise InputError(f"{format_option(names[0])} applies to the animation. Add -o FILE.")
    from ransac_viz.cli.report import print_reading_notes, print_saved_file

    run = solve_points_or_photos(data, b, matches, values)
    print_reading_notes(run.data)
    report = ransac_viz.analyze_stability(run, seeds=seeds)
    for line in [json.dumps(report.to_dict())] if as_json else str(report).split("\n"):
        print_stdout(line)
    if output:
        saved = report.animate(**select_options(values, STABILITY_PICTURE_OPTIONS)).save(output)
        print_saved_file(saved, print_stderr if as_json else print_stdout)
