"""The commands `check` and `exercise`, for a learner's own RANSAC implementation."""

import json
from pathlib import Path
from typing import Any

import click

import ransac_viz
from ransac_viz.cli.options import (
    OUTPUT_DIRECTORY,
    add_options,
    add_output_option,
    format_examples,
    select_options,
)
from ransac_viz.cli.preflight import validate_output
from ransac_viz.cli.program import StrictCommand
from ransac_viz.cli.terminal import flush_stdout, print_stderr, print_stdout
from ransac_viz.options.groups import CHECK_OPTIONS, EXERCISE_OPTIONS, REPLAY_OPTIONS


@click.command(
    cls=StrictCommand,
    epilog=format_examples(
        "check points.csv log.csv -t 1.5",
        "check points.csv log.csv -t 1.5 --lang ja -o mine.html",
        "check points.csv log.csv -t 1.5 --json",
    ),
)
@click.argument("data")
@click.argument("log")
@add_output_option(None, "FILE", "As for animate. [output/check.gif; with --json, none]")
@click.option("--json", "as_json", is_flag=True, help="Print the findings as one JSON object.")
@add_options(
    CHECK_OPTIONS | REPLAY_OPTIONS,
    model={"help": "What your code fits.", "default_help": "line; for a cloud, plane"},
    residual_threshold={
        "help": "The threshold that your code uses.",
        "metavar": "NUMBER",
        "default_help": "required; built-in data has its own",
    },
)
def check(data: str, log: str, output: Path | None, as_json: bool, **values: Any) -> None:
    """Check and animate a RANSAC that you wrote, in any language.

    LOG is a table with a row for each trial: subset (the indices of its sample, separated by
    spaces), and any of slope, intercept, n_inliers and is_best. The exit status is 1 if a fault
    is found.
    """
    if output is None and (not as_json or values["frames"]):
        output = OUTPUT_DIRECTORY / "check.gif"
    if output:
        validate_output(output, values, data, log)
    from ransac_viz.cli import report

    result = ransac_viz.check(data, log, **select_options(values, CHECK_OPTIONS))
    report.print_reading_notes(result.data)
    for line in [json.dumps(result.to_dict())] if as_json else str(result).splitlines():
        print_stdout(line)
    flush_stdout()
    if output:
        saved = result.animate(**select_options(values, REPLAY_OPTIONS)).save(output)
        report.print_saved_file(saved, print_stderr if as_json else print_stdout)
    if result.findings:
        click.get_current_context().exit(1)


@click.command(
    cls=StrictCommand,
    epilog=format_examples("exercise -o exercise", "exercise --seed 7 --lang zh -o week3"),
)
@add_output_option(
    OUTPUT_DIRECTORY / "exercise", "DIR", "The directory to write. [output/exercise]"
)
@add_options(EXERCISE_OPTIONS)
def exercise(output: Path, **values: Any) -> None:
    """Write a notebook in which to write and check your own RANSAC.

    Each --seed gives other points. The answer is in answer.md.
    """
    notebook = ransac_viz.exercise(output, **select_options(values, EXERCISE_OPTIONS))
    print_stdout(f"Wrote {notebook}, with points.csv and answer.md beside it. Open it in Jupyter.")
