"""The file formats. Each writer is imported only when it is used."""

from collections.abc import Sequence
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING

from ransac_viz.common.errors import InputError
from ransac_viz.common.extras import require_extra
from ransac_viz.common.option_names import format_option

if TYPE_CHECKING:
    from ransac_viz.backends.frame_sequence import FrameSequence
    from ransac_viz.export.course_title import CourseTitle

ANIMATED_FORMATS = ("gif", "webp", "apng", "mp4", "html")
STILL_FORMATS = ("png", "svg", "pdf", "pptx")


def detect_format(path: Path, slides: bool = False) -> str:
    format = path.suffix.lower().removeprefix(".")
    if format not in (*ANIMATED_FORMATS, *STILL_FORMATS):
        suffixes = ", ".join(f".{known}" for known in (*ANIMATED_FORMATS, *STILL_FORMATS))
        raise InputError(f"Cannot tell which format {path} should be. End its name in {suffixes}.")
    if format == "mp4":
        require_extra("video")
    if format == "pptx":
        require_extra("slides")
    if slides and format not in ("pdf", "pptx"):
        raise InputError(
            f"{format_option('slides')} writes a PDF or PowerPoint file. "
            "End the name in .pdf or .pptx."
        )
    return format


def measure_file(
    sequence: "FrameSequence", format: str, content: bytes
) -> tuple[int, float, tuple[int, int]]:
    """Return the frame count, the seconds and the pixel size that the file really has."""
    if format == "mp4":
        from ransac_viz.export.video import measure_video

        return measure_video(sequence)
    n_frames = len(sequence.file_frames)
    if format in ("gif", "webp", "apng"):  # their writers merge identical frames
        from PIL import Image

        n_frames = getattr(Image.open(BytesIO(content)), "n_frames", 1)
    return n_frames, sum(sequence.durations) / 1000, sequence.options.pixels


def encode_slides(
    sequences: Sequence["FrameSequence"],
    format: str,
    shade_count: int,
    title: "CourseTitle | None" = None,
) -> bytes:
    """With `title`, the first slide has it and lists the parts."""
    if format == "pdf":
        from ransac_viz.export.slides import encode_pdf_slides

        return encode_pdf_slides(sequences, title)
    require_extra("slides")
    from ransac_viz.export.powerpoint import encode_powerpoint

    return encode_powerpoint(sequences, shade_count, title)


def encode_sequence(sequence: "FrameSequence", format: str, shade_count: int) -> bytes:
    """A lower `shade_count` gives rougher edges and a smaller file."""
    if format == "pptx" or (format == "pdf" and sequence.options.slides):
        return encode_slides([sequence], format, shade_count)
    if format in STILL_FORMATS:
        from ransac_viz.export.stills import encode_storyboard_sheet

        return encode_storyboard_sheet(sequence, format)
    if format == "html":
        from ransac_viz.export.player import encode_player

        return encode_player(sequence, shade_count)
    if format == "mp4":
        from ransac_viz.export.video import encode_mp4

        return encode_mp4(sequence, shade_count)
    if format == "gif":
        from ransac_viz.export.gif import encode_gif

        return encode_gif(sequence, shade_count)
    from ransac_viz.export.animated import encode_apng, encode_webp

    return {"webp": encode_webp, "apng": encode_apng}[format](sequence, shade_count)
