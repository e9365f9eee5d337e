"""The command `playground`."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ransac_viz.cli.options import add_options, add_output_option, format_examples, select_options
from ransac_viz.cli.program import StrictCommand
from ransac_viz.cli.terminal import flush_stdout, print_stderr, print_stdout
from ransac_viz.common.errors import InputError
from ransac_viz.export.input_files import expand_path
from ransac_viz.options.groups import FIT_OPTIONS, PLAYGROUND_OPTIONS
from ransac_viz.options.ransac import PLANAR_MODELS
from ransac_viz.options.render import RenderOptions

if TYPE_CHECKING:
    from ransac_viz.web.playground.state import PageState


@click.command(
    cls=StrictCommand,
    epilog=format_examples("playground", "playground my.csv --lang ja", "playground -o site"),
)
@click.argument("data", required=False)
@add_output_option(None, "DIR", "Write a site for any static host, and start no server.")
@click.option(
    "--runtime",
    type=expand_path,
    metavar="DIR",
    help="Copy Pyodide and its NumPy wheel from here into the site. [load them from a CDN]",
)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    metavar="N",
    help="The port to listen on. [the default port, or a free one]",
)
@click.option("--no-browser", is_flag=True, help="Only print the address.")
@add_options(PLAYGROUND_OPTIONS, model={"choices": PLANAR_MODELS, "default_help": "line"})
def playground(
    data: str | None,
    output: Path | None,
    runtime: Path | None,
    port: int | None,
    no_browser: bool,
    **values: Any,
) -> None:
    """Open a page for live demos: edit points, move sliders, be RANSAC."""
    if output is None and (runtime or values["force"]):
        raise InputError(f"{'--runtime' if runtime else '--force'} is for a site. Add -o DIR.")
    if output is not None and port is not None:
        raise InputError("-o writes a site and starts no server. Leave out --port.")
    from ransac_viz.web.playground.page import load_state

    options = RenderOptions.from_mapping(values)
    state = load_state(data, select_options(values, FIT_OPTIONS))
    if output is None:
        _run_server(state, options, port, no_browser)
    else:
        _export_site(state, options, output, runtime)


def _run_server(
    state: "PageState", options: RenderOptions, port: int | None, no_browser: bool
) -> None:
    import threading
    import webbrowser

    from ransac_viz.web.playground.server import bind_server, create_app

    server, url = bind_server(create_app(state, options), port)
    with suppress(KeyboardInterrupt):
        print_stdout(f"The playground is at {url} (Ctrl-C stops it)")
        flush_stdout()
        if not no_browser:  # a text browser would block this thread until it exits
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
        server.run()


def _export_site(
    state: "PageState", options: RenderOptions, output: Path, runtime_directory: Path | None
) -> None:
    from ransac_viz.io.notes import format_load_notes
    from ransac_viz.web.playground.runtime import Runtime
    from ransac_viz.web.playground.site import write_site

    runtime = Runtime.from_directory(runtime_directory) if runtime_directory else Runtime()
    page, data = write_site(output, state, options, runtime), state.data
    for note in format_load_notes(data):
        print_stderr(note)
    print_stdout(f"Wrote {page}. Put the directory on any static host.")
    if "data" not in data.options:  # which names a built-in data set
        print_stdout(
            f"Your data is in the site, for anyone who opens it: {len(data.points):,} points "
            f"of {' and '.join(data.columns)}."
        )
    if not runtime.files:
        print_stdout(f"The page loads Python from {runtime.url}, unless you add --runtime DIR.")
