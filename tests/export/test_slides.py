import io
from itertools import groupby

import numpy as np
import pytest
from PIL import Image
from pptx import Presentation
from pypdf import PdfReader
from support import get_captions

import ransac_viz as rv

POINTS_PER_MM = 72 / 25.4
STYLE = {"colors": {"paper": "#fdf6e3", "trial": "#aa0000"}}


def create_animation():
    options = {"duration": 6, "no_motion": True, "size": "420x640"}
    return rv.animate(rv.fit("anscombe"), lang="ja", style=STYLE, title="a\0b", **options)


def get_notes(slide):
    return slide.notes_slide.notes_text_frame.text


@pytest.fixture(scope="module")
def content():
    return create_animation().encode("pptx").content


@pytest.fixture(scope="module")
def deck(content):
    return Presentation(io.BytesIO(content))


def test_the_first_slide_plays_the_animation(deck):
    assert deck.slide_width * 9 == deck.slide_height * 16
    assert str(deck.slide_master.background.fill.fore_color.rgb) == "FDF6E3"
    with Image.open(io.BytesIO(deck.slides[0].shapes[-1].image.blob)) as gif:
        assert gif.size == (1280, 720)
        assert gif.n_frames >= len(deck.slides) - 1


def test_each_step_has_an_editable_headline_above_its_picture(deck):
    _, *slides = deck.slides
    captions = [caption for caption, _ in groupby(get_captions(create_animation()))]
    assert [text for text, _ in groupby(slide.shapes.title.text for slide in slides)] == captions
    runs = [run for slide in slides for run in slide.shapes.title.text_frame.paragraphs[0].runs]
    assert "AA0000" in {str(run.font.color.rgb) for run in runs}
    for slide in slides:
        headline, title, picture = slide.shapes
        assert title.text == "a b"
        assert title.top + title.height <= headline.top
        assert headline.top + headline.height <= picture.top
        assert picture.top + picture.height == pytest.approx(deck.slide_height, abs=1)
        pixels = np.asarray(Image.open(io.BytesIO(picture.image.blob)))
        assert (pixels[0] == (253, 246, 227)).all()
        assert picture.width / picture.height == pytest.approx(pixels.shape[1] / len(pixels))
    assert any("しきい値" in get_notes(slide) for slide in slides)


def test_the_presentation_lists_its_notes_master_and_has_no_4x3_size_type(deck):
    tags = [element.tag.rpartition("}")[2] for element in deck.element]
    assert tags[:5] == ["sldMasterIdLst", "notesMasterIdLst", "sldIdLst", "sldSz", "notesSz"]
    (relationship_id,) = deck.element.xpath("p:notesMasterIdLst/p:notesMasterId/@r:id")
    assert deck.part.related_part(relationship_id) is deck.notes_master.part
    assert dict(deck.element.sldSz.attrib) == {"cx": "12192000", "cy": "6858000"}


def test_the_same_run_gives_the_same_deck(content):
    assert content == create_animation().encode("pptx").content
    assert content[10:14] == b"\0\0\x21\0"  # the first entry's time and date: the zip epoch


def test_pdf_slides_have_beamers_page_size():
    animation = rv.animate(rv.fit("anscombe"), slides=True, duration=8)
    pages = PdfReader(io.BytesIO(animation.encode("pdf").content)).pages
    assert len(pages) >= len(set(get_captions(animation)))
    for page in pages:
        size = page.mediabox.width, page.mediabox.height
        assert size == pytest.approx((160 * POINTS_PER_MM, 90 * POINTS_PER_MM))
    assert get_captions(animation)[0] in pages[0].extract_text()


def test_a_course_is_one_deck_and_a_lessons_notes_end_with_its_question(cli):
    cli("lesson", "all", "--lessons", "why", "--no-motion", "-o", "course.pptx")
    deck = Presentation("course.pptx")
    slides = list(deck.slides)
    # One minute of animation, and two of discussion for each part.
    assert slides[0].shapes.title.text == deck.core_properties.title
    assert deck.core_properties.title.endswith("(5 minutes)")
    assert [slide.shapes[-1].image.ext for slide in slides].count("gif") == 2
    assert get_notes(slides[-1]).split("\n")[0].endswith("?")


def test_a_pdf_course_has_the_selected_lessons_in_order(tmp_path):
    path = rv.course(tmp_path / "a.pdf", lessons=["scoring", "why"], slides=True)
    title_page, *pages = (page.extract_text() for page in PdfReader(path).pages)
    assert "(7 minutes)" in title_page
    assert title_page.index("choose the best line") < title_page.index("Why use RANSAC")
    assert "How wide" not in "".join([title_page, *pages])
    assert "Strays drag" in pages[-1]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [(("all", "--lessons", "why,wy"), "threshold, trials"), (("why", "--lessons", "why"), "all")],
)
def test_invalid_lessons_are_refused(cli, arguments, expected):
    assert expected in " ".join(cli("lesson", *arguments, status=2).stderr.split())


def test_slides_need_a_format_that_has_them(cli):
    assert ".pdf or .pptx" in cli("animate", "--slides", "-o", "a.gif", status=2).stderr
