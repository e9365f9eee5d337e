"""The command `lesson`."""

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
from ransac_viz.cli.terminal import print_stdout
from ransac_viz.common.errors import InputError
from ransac_viz.common.option_names import format_option
from ransac_viz.options.groups import (
    COURSE_OPTIONS,
    LESSON_OPTIONS,
)
from ransac_viz.options.render import RenderOptions


@click.command(
    cls=StrictCommand,
    epilog=format_examples(
        "lesson",
        "lesson trials --lang ja",
        "lesson threshold --data my.csv -o threshold.html",
        "lesson all -o course",
        "lesson all --lessons why,threshold -o short.pptx",
    ),
)
@click.argument("name", required=False)
@add_output_option(
    None,
    "FILE",
    "As for animate; for `all`, a directory, or slides. [output/NAME.gif, output/course]",
)
@click.option("--data", metavar="DATA", help="Your own data, for the lessons that can take it.")
@click.option(
    "--lessons", metavar="NAME,...", help="With `all`: only these lessons, in this order."
)
@add_options(LESSON_OPTIONS)
def lesson(
    name: str | None, output: Path | None, data: str | None, lessons: str | None, **values: Any
) -> None:
    """Answer one question with a short animation. With no NAME, list them."""
    from ransac_viz.cli import report

    if lessons is not None and name != "all":
        raise InputError("--lessons selects the parts of a course. Use it with `lesson all`.")
    if name is None:
        report.print_lessons(values["lang"] or RenderOptions.lang)
    elif name == "all":
        options = select_options(values, COURSE_OPTIONS)
        for option_name in select_options(values, LESSON_OPTIONS).keys() - options.keys():
            raise InputError(
                f"{format_option(option_name)} applies to a single lesson. Name one, or omit it."
            )
        index_path = ransac_viz.course(
            output or OUTPUT_DIRECTORY / "course", data, lessons=lessons, **options
        )
        hint = ". Open it in a browser." if index_path.suffix == ".html" else ""
        print_stdout(f"Wrote {index_path}{hint}")
    else:
        output = output or OUTPUT_DIRECTORY / f"{name}.gif"
        validate_output(output, values, data)
        animation = ransac_viz.lesson(name, data, **select_options(values, LESSON_OPTIONS))
        saved = animation.save(output)
        report.print_answer(animation)
        report.print_saved_file(saved)
