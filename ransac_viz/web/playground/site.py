"""The playground as a directory of static files. A Pyodide worker runs the request handler."""

import hashlib
import io
import json
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from importlib import metadata
from pathlib import Path

import ransac_viz
from ransac_viz.export.directory import OutputDirectory
from ransac_viz.export.input_files import InputFiles
from ransac_viz.options.render import LANGUAGES, RenderOptions
from ransac_viz.web.playground.page import encode_font, render_page
from ransac_viz.web.playground.pictures import StateRenderer
from ransac_viz.web.playground.runtime import RUNTIME_DIRECTORY, Runtime
from ransac_viz.web.playground.state import PageState, parse_state

INDEX_FILE, ENGINE_FILE = "index.html", "engine.zip"
ENGINE_SUFFIXES = (".py", ".toml", ".json")
PRECOMPUTED_SIZES = ((820, 500), (420, 600))  # the page takes the one nearest to its own shape


def write_site(
    output_directory: Path, state: PageState, options: RenderOptions, runtime: Runtime
) -> Path:
    """Write the site, and return the path of its page."""
    inputs = InputFiles(state.data, *runtime.files)
    # A round trip leaves only what the page sends: no file name, and no note that quotes a cell.
    state = parse_state(json.dumps(state.serialize() | {"picks": None}).encode(), state.settings)
    engine = _encode_engine()
    files: dict[str, Callable[[], bytes]] = {
        INDEX_FILE: partial(_encode_page, state, options, runtime, engine),
        ENGINE_FILE: lambda: engine,
        **{
            f"font-{lang}.woff": partial(encode_font, lang, state.data.columns)
            for lang in LANGUAGES
        },
        **{RUNTIME_DIRECTORY + path.name: path.read_bytes for path in runtime.files},
    }
    stale_patterns = [f"{RUNTIME_DIRECTORY}*"]
    OutputDirectory(output_directory, files, INDEX_FILE, stale_patterns, options.force).write(
        inputs
    )
    return output_directory / INDEX_FILE


def _encode_page(
    state: PageState, options: RenderOptions, runtime: Runtime, engine: bytes
) -> bytes:
    renderers = (StateRenderer(state, replace(options, size=s)) for s in PRECOMPUTED_SIZES)
    return render_page(
        "site",
        state,
        options,
        precomputed=[renderer.serialize_all_steps() for renderer in renderers],
        urls={
            "runtime": runtime.url,
            "numpy": runtime.url + runtime.numpy_wheel,
            # The digest keeps a browser from pairing a new page with a cached engine.
            "engine": f"{ENGINE_FILE}?{hashlib.sha256(engine).hexdigest()[:8]}",
        },
    ).encode(errors="replace")


def _encode_engine() -> bytes:
    """Return a ZIP file of the Python that the worker imports. It has no timestamps."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, source in sorted(_read_engine_files()):
            archive.writestr(zipfile.ZipInfo(name), source, zipfile.ZIP_DEFLATED)
    return content.getvalue()


def _read_engine_files() -> Iterator[tuple[str, bytes]]:
    package = Path(ransac_viz.__file__).parent
    for path in package.rglob("*"):
        if path.suffix in ENGINE_SUFFIXES:
            yield path.relative_to(package.parent).as_posix(), path.read_bytes()
    for file in metadata.files("segno") or ():
        if file.suffix == ".py" or file.name == "LICENSE":
            yield file.as_posix(), file.read_binary()
