"""The commands. Each imports what it needs when it runs, so that --help is instant."""

import os
from pathlib import Path
from typing import Any

import click

import ransac_viz
from ransac_viz.cli import compare, lesson, match, playground, stability, validation
from ransac_viz.cli.options import (
    ALL_MODELS,
    OUTPUT_DIRECTORY,
    add_json_option,
    add_matches_option,
    add_options,
    add_output_option,
    format_examples,
    select_options,
)
from ransac_viz.cli.preflight import validate_output, validate_render_options
from ransac_viz.cli.program import CommandGroup
from ransac_viz.cli.source import solve_points_or_photos
from ransac_viz.cli.terminal import print_stderr, print_stdout, write_bytes
from ransac_viz.common.errors import InputError
from ransac_viz.export.directory import check_directory
from ransac_viz.export.files import check_writable, resolve_target, write_file
from ransac_viz.export.input_files import InputFiles, expand_path
from ransac_viz.options.groups import (
    ANIMATE_OPTIONS,
    FIT_OPTIONS,
    MATCH_OPTIONS,
    POST_OPTIONS,
    STYLE_OPTIONS,
)


@click.group(
    cls=CommandGroup,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog=format_examples("animate", "animate my.csv --lang ja -o my.gif", "fit housing -t 3"),
)
@click.version_option(ransac_viz.__version__, prog_name="ransac-viz")
def main() -> None:
    """See and teach RANSAC.

    DATA is a built-in name, a table, an array file, a point cloud, or - for standard input.
    """


@main.command(
    epilog=format_examples(
        "animate",
        "animate my.csv --x load --y length -o spring.gif",
        "animate stars --lang ja --theme dark -o stars.html",
        "animate housing -t 3 --min-samples 10 --max-trials 10 --no-early-stop",
    )
)
@click.argument("data", required=False)
@add_output_option(
    OUTPUT_DIRECTORY / "ransac.gif",
    "FILE",
    "Ends in .gif, .webp, .apng, .mp4 or .html; or in .png, .svg or .pdf for a one-page "
    "storyboard; or in .pptx for slides. [output/ransac.gif]",
)
@add_options(FIT_OPTIONS | ANIMATE_OPTIONS)
def animate(data: str | None, output: Path, **values: Any) -> None:
    """Make an animation of a RANSAC run."""
    validate_output(output, values, data)
    from ransac_viz.cli import report

    run = ransac_viz.fit(data, **select_options(values, FIT_OPTIONS))
    saved = ransac_viz.animate(run, **select_options(values, ANIMATE_OPTIONS)).save(output)
    report.print_summary(run)
    report.print_saved_file(saved)


@main.command(
    epilog=format_examples("fit my.csv", "fit housing --json", "fit my.csv --labels out.csv")
)
@click.argument("data", required=False)
@add_json_option
@click.option(
    "--labels",
    type=expand_path,
    metavar="FILE.csv",
    help="Write the rows back with an inlier flag and a residual.",
)
@add_options(FIT_OPTIONS)
def fit(data: str | None, as_json: bool, labels: Path | None, **values: Any) -> None:
    """Run RANSAC, and print the trials and the result."""
    if labels:
        check_writable(labels, InputFiles(data))
        if labels.suffix.lower() != ".csv":
            raise InputError(f"--labels writes CSV. End the name in .csv, not {labels.name}.")
    from ransac_viz.api.fitting import load_source
    from ransac_viz.cli import report
    from ransac_viz.solving.solve import solve

    source, settings = load_source(data, select_options(values, FIT_OPTIONS))
    run = solve(source.data, settings)
    if labels:
        from ransac_viz.export.labels import encode_run_labels

        write_file(labels, encode_run_labels(run, source.table), InputFiles(run.data))
        print_stderr(f"Wrote {labels}")
    if as_json:
        report.print_json(run)
    else:
        report.print_trials(run)
        report.print_summary(run)


@main.command(
    epilog=format_examples(
        "post my.csv -o post", "post phones --lang zh -o post", "post left.jpg right.jpg -o post"
    )
)
@click.argument("data", required=False)
@click.argument("b", required=False)
@add_output_option(OUTPUT_DIRECTORY / "post", "DIR", "The directory to write. [output/post]")
@add_matches_option
@add_options(FIT_OPTIONS | MATCH_OPTIONS | POST_OPTIONS, model=ALL_MODELS)
def post(data: str | None, b: str | None, output: Path, matches: str | None, **values: Any) -> None:
    """Write a blog post: Markdown, GIFs, stills, player and code.

    For two photos, DATA is the first and B the second.
    """
    validate_render_options(values)
    check_directory(output)
    run = solve_points_or_photos(data, b, matches, values)
    from ransac_viz.cli import report
    from ransac_viz.export.post_listing import DATA_FILE

    index_path = ransac_viz.post(run, output, **select_options(values, POST_OPTIONS))
    report.print_summary(run)
    print_stdout(f"Wrote {index_path} and the files that it links to")
    if (data_path := index_path.with_name(DATA_FILE)).exists():
        print_stdout(
            f"{data_path} holds your points, for the listing. Leave it out if they are private."
        )


@main.command(
    epilog=format_examples(
        "style -o my.toml", "style my.csv --lang ja -o my.toml", "style --for threshold"
    )
)
@click.argument("data", required=False)
@add_output_option(None, "FILE.toml", "A new file to write. [print it]")
@click.option(
    "--for",
    "target",
    metavar="NAME",
    help="match, compare, stability or a lesson, in place of DATA.",
)
@add_options(FIT_OPTIONS | STYLE_OPTIONS)
def style(data: str | None, output: Path | None, target: str | None, **values: Any) -> None:
    """Print a style file to edit: the colours, and the sentences that a run uses."""
    if target and (data or select_options(values, FIT_OPTIONS)):
        raise InputError("--for has its own data. Leave out DATA and the options of the fit.")
    if output and os.path.lexists(resolve_target(output)):
        raise InputError(f"{output} is there already, perhaps with your edits. Name a new file.")
    source = ransac_viz.match() if target == "match" else target
    source = source or ransac_viz.fit(data, **select_options(values, FIT_OPTIONS))
    text = ransac_viz.style(source, **select_options(values, STYLE_OPTIONS))
    content = text.encode(errors="replace")
    if output:
        write_file(output, content, InputFiles(data, values["style"]))
        print_stdout(f"Wrote {output}")
    else:
        write_bytes(content)  # TOML is UTF-8, whatever the terminal's encoding is


@main.command()
def datasets() -> None:
    """List the built-in data."""
    from ransac_viz.datasets.builtin import BUILTINS

    for name, builtin in BUILTINS.items():
        description = f"{builtin.description}; -t {builtin.residual_threshold}".removesuffix(".0")
        point_count = len(builtin.load().points)
        print_stdout(f"{name:<10}{point_count:>5} points  {description}. Source: {builtin.source}")


main.add_command(compare.compare)
main.add_command(lesson.lesson)
main.add_command(match.match)
main.add_command(playground.playground)
main.add_command(stability.stability)
main.add_command(validation.check)
main.add_command(validation.exercise)
