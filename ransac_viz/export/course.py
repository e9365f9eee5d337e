"""The offline course: an index page, and a player, a GIF and a closing frame for each part."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Protocol

from ransac_viz.backends.frame_sequence import FrameSequence
from ransac_viz.export.budget import Encoded
from ransac_viz.export.course_title import build_course_title
from ransac_viz.export.directory import OutputDirectory
from ransac_viz.export.input_files import InputFiles
from ransac_viz.export.pages import render_template
from ransac_viz.export.player import list_layout_sizes
from ransac_viz.export.stills import encode_still
from ransac_viz.options.render import RenderOptions
from ransac_viz.scene.localization import MessageFormatter
from ransac_viz.storyboards.lessons import LESSONS, build_lesson_messages

INDEX = "index.html"
PARTS = ("ransac", *LESSONS)
FORMATS = ("gif", "html", "png")
TEXT_KEYS = ("question", "about", "discuss", "hint")
PRINTED_SIZE = (1600, 1000)  # over 300 pixels to an inch on the handout


class CoursePart(Protocol):
    sequence: FrameSequence

    def encode(self, format: str) -> Encoded: ...


def write_course(
    directory: Path,
    options: RenderOptions,
    get_part: Callable[[str], CoursePart],
    inputs: InputFiles,
    names: Sequence[str] = PARTS,
) -> Path:
    """Write the parts `names`. `get_part` is called only once `directory` proves writable."""

    def encode_part(name: str, format: str) -> bytes:
        part = get_part(name)
        return (
            _encode_closing_frame(part.sequence) if format == "png" else part.encode(format).content
        )

    def encode_index() -> bytes:
        return _encode_index(
            options, names, sum(sum(get_part(name).sequence.durations) for name in names)
        )

    files: dict[str, Callable[[], bytes]] = {INDEX: encode_index}
    files |= {
        f"lessons/{name}.{format}": partial(encode_part, name, format)
        for name in names
        for format in FORMATS
    }
    OutputDirectory(directory, files, INDEX, ["lessons/*"], force=options.force).write(inputs)
    return directory / INDEX


def _encode_closing_frame(sequence: FrameSequence) -> bytes:
    """The handout has white paper and a fixed layout, whatever the theme and size."""
    options = replace(sequence.options, theme="light", size=PRINTED_SIZE, title="")
    printed = FrameSequence(sequence.scene, options)
    return encode_still(printed, printed.keyframes[-1], "png")


def _encode_index(options: RenderOptions, names: Sequence[str], duration_ms: int) -> bytes:
    format_plain = MessageFormatter(options.lang).format_plain
    title = build_course_title(options, names, duration_ms)
    tall_size, wide_size = sorted(list_layout_sizes(options), key=lambda size: size[0] / size[1])
    page = render_template(
        "course.html",
        options,
        title=title.text,
        course_title=title,
        parts={
            name: {key: format_plain(build_lesson_messages(name)(key)) for key in TEXT_KEYS}
            for name in names
        },
        tall_size=tall_size,
        wide_size=wide_size,
    )
    return page.encode(errors="replace")
