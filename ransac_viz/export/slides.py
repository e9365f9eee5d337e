"""Selects the slides of a talk, and encodes them as a PDF for Beamer."""

import io
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from ransac_viz.backends.frame_sequence import FrameSequence
from ransac_viz.export.course_title import CourseTitle
from ransac_viz.export.stills import METADATA
from ransac_viz.layout.primitives import Primitive
from ransac_viz.layout.regions import Regions, compute_regions
from ransac_viz.layout.text import draw_text, remove_control_characters
from ransac_viz.options.render import RenderOptions
from ransac_viz.scene.clips import Keyframe

SLIDE_PIXELS = (1920, 1080)
BEAMER_WIDTH = 160 / 25.4 * 72  # in points, for aspectratio=169


@dataclass(frozen=True)
class Slide:
    keyframe: Keyframe
    notes: tuple[str, ...]  # paragraphs for the speaker


def resize_sequence(
    sequence: FrameSequence, pixels: tuple[int, int] = SLIDE_PIXELS
) -> FrameSequence:
    return FrameSequence(sequence.scene, replace(sequence.options, size=pixels), sequence.budget)


def build_slides(sequence: FrameSequence) -> list[Slide]:
    """Of consecutive keyframes with one caption, keep the last and those with `is_key`."""
    slides = []
    for _, group in groupby(sequence.keyframes, lambda keyframe: keyframe.description):
        keyframes = list(group)
        messages = (note for keyframe in keyframes for note in keyframe.clip.notes)
        notes = tuple(dict.fromkeys(map(sequence.formatter.format_plain, messages)))
        slides += [Slide(each, notes) for each in keyframes if each.is_key or each is keyframes[-1]]
    return slides


def compute_title_regions(title: CourseTitle, options: RenderOptions) -> Regions:
    return compute_regions(options.layout_size, [title.text], has_title=False)


def encode_pdf_slides(sequences: Sequence[FrameSequence], title: CourseTitle | None) -> bytes:
    # Slow imports, which PowerPoint does not need.
    from matplotlib.backends.backend_pdf import PdfPages

    from ransac_viz.backends.figure import FigureBackend
    from ransac_viz.backends.font_figure import use_default_style

    buffer = io.BytesIO()
    resized = [resize_sequence(sequence) for sequence in sequences]
    options = resized[0].options
    pages: list[Iterable[Primitive]] = [_draw_title_page(title, options)] if title else []
    pages += [each.compose(slide.keyframe) for each in resized for slide in build_slides(each)]
    metadata = METADATA["pdf"] | ({"Title": remove_control_characters(title.text)} if title else {})
    with use_default_style(), PdfPages(buffer, metadata=metadata) as pdf:
        for page in pages:
            backend = FigureBackend(options, zoom=BEAMER_WIDTH / options.layout_size[0])
            backend.draw(page)
            pdf.savefig(backend.figure)
    return buffer.getvalue()


def _draw_title_page(title: CourseTitle, options: RenderOptions) -> Iterator[Primitive]:
    regions = compute_title_regions(title, options)
    box, size = regions.caption, regions.caption_size
    yield draw_text(title.text, box.left, box.top + size, size, max_width=box.width)
    yield from title.draw_contents(regions.body)
