"""Slides for PowerPoint. Each has an editable headline over a picture."""

import io
import math
import zipfile
from collections.abc import Iterable, Sequence
from typing import Any

from PIL import Image as PillowImage
from pptx import Presentation
from pptx.dml.color import RGBColor
from pptx.enum.lang import MSO_LANGUAGE_ID
from pptx.enum.text import MSO_ANCHOR, MSO_AUTO_SIZE, PP_ALIGN
from pptx.opc.constants import RELATIONSHIP_TYPE
from pptx.oxml.ns import qn
from pptx.oxml.xmlchemy import OxmlElement
from pptx.util import Emu, Pt

from ransac_viz.backends.frame_sequence import FrameSequence
from ransac_viz.export.course_title import CourseTitle
from ransac_viz.export.gif import encode_gif
from ransac_viz.export.slides import Slide, build_slides, compute_title_regions, resize_sequence
from ransac_viz.layout.composer import Drawing
from ransac_viz.layout.primitives import Box, Image
from ransac_viz.layout.regions import Regions
from ransac_viz.layout.text import SMALL_SIZE, remove_control_characters, truncate_text
from ransac_viz.layout.theme import build_theme, format_hex
from ransac_viz.options.render import RenderOptions
from ransac_viz.scene.localization import Span, split_spans, strip_markup

SLIDE_WIDTH, SLIDE_HEIGHT = 12_192_000, 6_858_000  # in EMU: PowerPoint's default 16:9
GIF_PIXELS = (1280, 720)
TITLE_ONLY_LAYOUT = 5  # an index into the layouts of python-pptx's template
MAX_PROPERTY_LENGTH = 255
LANGUAGE_IDS = {
    "en": MSO_LANGUAGE_ID.ENGLISH_US,
    "ja": MSO_LANGUAGE_ID.JAPANESE,
    "zh": MSO_LANGUAGE_ID.SIMPLIFIED_CHINESE,
}


def encode_powerpoint(
    sequences: Sequence[FrameSequence], shade_count: int, title: CourseTitle | None
) -> bytes:
    """Return a slide with the animation of each sequence, followed by those of its steps."""
    resized = [resize_sequence(sequence) for sequence in sequences]
    deck = _DeckBuilder(resized[0].options, title.text if title else resized[0].options.title)
    if title:
        deck.add_title(resized[0], title)
    for sequence in resized:
        deck.add_animation(resize_sequence(sequence, GIF_PIXELS), shade_count)
        for slide in build_slides(sequence):
            deck.add_step(sequence, slide)
    return deck.encode()


class _DeckBuilder:
    """Lengths are in layout units."""

    def __init__(self, options: RenderOptions, title: str) -> None:
        self._lang, self._theme = options.lang, build_theme(options)
        self._page = Box(0, 0, *options.layout_size)
        self._emu_per_unit = SLIDE_WIDTH / self._page.width
        self._deck = deck = Presentation()
        _widen_template(deck)
        _register_notes_master(deck)
        fill = deck.slide_master.background.fill
        fill.solid()
        fill.fore_color.rgb = self._get_color("paper")
        properties = deck.core_properties
        properties.title = remove_control_characters(title)[:MAX_PROPERTY_LENGTH] or "RANSAC"
        properties.comments = properties.last_modified_by = ""

    def add_title(self, sequence: FrameSequence, title: CourseTitle) -> None:
        regions = compute_title_regions(title, sequence.options)
        slide = self._add_slide(regions, [(title.text, "ink")], [title.length])
        drawing = Drawing(list(title.draw_contents(regions.body)), ())
        self._add_drawing(slide, sequence, drawing, regions, " ".join(title.parts))

    def add_animation(self, sequence: FrameSequence, shade_count: int) -> None:
        """The GIF covers the slide's title, which names it in the outline."""
        title = sequence.options.title or sequence.formatter.format_plain(sequence.scene.title)
        notes = [sequence.formatter.format_plain("slides.plays")]
        slide = self._add_slide(sequence.composer.regions, [(title, None)], notes)
        self._add_picture(slide, encode_gif(sequence, shade_count), self._page, title)

    def add_step(self, sequence: FrameSequence, step: Slide) -> None:
        caption, regions = step.keyframe.caption, sequence.composer.regions
        slide = self._add_slide(regions, split_spans(caption), step.notes)
        if title := step.keyframe.clip.title or sequence.options.title:
            text_box = slide.shapes.add_textbox(*self._convert_box(regions.title))
            text = truncate_text(title, SMALL_SIZE, regions.title.width)
            self._set_text(text_box, [(text, None)], SMALL_SIZE, "muted")
        drawing, alt_text = sequence.compose(step.keyframe), strip_markup(step.keyframe.description)
        self._add_drawing(slide, sequence, drawing, regions, alt_text)

    def _add_drawing(
        self, slide: Any, sequence: FrameSequence, drawing: Drawing, regions: Regions, alt_text: str
    ) -> None:
        first_row = math.ceil(regions.caption.bottom * sequence.options.scale)  # crops the header
        image = PillowImage.fromarray(sequence.backend.render(drawing)[first_row:]).convert("RGB")
        buffer = io.BytesIO()
        if any(isinstance(primitive, Image) for primitive in drawing):
            image.save(buffer, "JPEG", quality=90, subsampling="4:4:4")
        else:
            image.save(buffer, "PNG", compress_level=3)
        box = self._page._replace(top=first_row / sequence.options.scale)
        self._add_picture(slide, buffer.getvalue(), box, alt_text)

    def encode(self) -> bytes:
        """Repack the archive without dates, so that the same run gives the same bytes."""
        dated, undated = io.BytesIO(), io.BytesIO()
        self._deck.save(dated)
        with zipfile.ZipFile(dated) as source, zipfile.ZipFile(undated, "w") as target:
            for name in source.namelist():
                target.writestr(zipfile.ZipInfo(name), source.read(name), zipfile.ZIP_DEFLATED)
        return undated.getvalue()

    def _add_slide(self, regions: Regions, headline: Iterable[Span], notes: Sequence[str]) -> Any:
        slide: Any = self._deck.slides.add_slide(self._deck.slide_layouts[TITLE_ONLY_LAYOUT])
        title = slide.shapes.title
        title.left, title.top, title.width, title.height = self._convert_box(regions.caption)
        self._set_text(title, headline, regions.caption_size, "ink")
        lines = "\n\n".join(notes).split("\n")
        slide.notes_slide.notes_text_frame.text = "\n".join(map(remove_control_characters, lines))
        return slide

    def _add_picture(self, slide: Any, content: bytes, box: Box, alt_text: str) -> None:
        picture = slide.shapes.add_picture(io.BytesIO(content), *self._convert_box(box))
        picture.element.nvPicPr.cNvPr.set("descr", remove_control_characters(alt_text))

    def _set_text(self, shape: Any, spans: Iterable[Span], size: float, role: str) -> None:
        frame = shape.text_frame
        frame.word_wrap, frame.auto_size = True, MSO_AUTO_SIZE.TEXT_TO_FIT_SHAPE
        frame.vertical_anchor = MSO_ANCHOR.TOP
        frame.margin_left = frame.margin_right = frame.margin_top = frame.margin_bottom = 0
        paragraph = frame.paragraphs[0]
        paragraph.alignment = PP_ALIGN.LEFT
        for text, span_role in spans:
            if text:
                run = paragraph.add_run()
                run.text, font = remove_control_characters(text), run.font
                font.size = Pt(int(Emu(round(size * self._emu_per_unit)).pt))
                font.bold, font.language_id = span_role is not None, LANGUAGE_IDS[self._lang]
                font.color.rgb = self._get_color(span_role or role)

    def _get_color(self, role: str) -> Any:
        return RGBColor.from_string(format_hex(self._theme[role]).removeprefix("#"))

    def _convert_box(self, box: Box) -> list[Emu]:
        lengths = box.left, box.top, box.width, box.height
        return [Emu(round(self._emu_per_unit * length)) for length in lengths]


def _register_notes_master(deck: Any) -> None:
    """Add the `notesMasterIdLst` that python-pptx omits, and that Keynote is reported to need."""
    relationship_id = deck.part.relate_to(deck.notes_master.part, RELATIONSHIP_TYPE.NOTES_MASTER)
    id_list = OxmlElement("p:notesMasterIdLst")
    id_list.append(OxmlElement("p:notesMasterId"))
    id_list[0].set(qn("r:id"), relationship_id)
    deck.element.sldMasterIdLst.addnext(id_list)  # the schema fixes the order of the elements


def _widen_template(deck: Any) -> None:
    """Change it from 4:3 to 16:9, including the layouts for slides that the speaker adds."""
    factor = SLIDE_WIDTH / deck.slide_width
    deck.slide_width, deck.slide_height = SLIDE_WIDTH, SLIDE_HEIGHT
    del deck.element.sldSz.attrib["type"]  # "screen4x3"; no named type has this size
    for layout in (*deck.slide_layouts, deck.slide_master):  # the master last: the others inherit
        for shape in layout.placeholders:
            left, top, width, height = shape.left, shape.top, shape.width, shape.height
            shape.left, shape.width = round(left * factor), round(width * factor)
            shape.top, shape.height = top, height
