import random
import re
import string
from html import unescape

import markdown
import pytest
from markdown_it import MarkdownIt

import ransac_viz as rv
from ransac_viz.export.markdown import escape_markdown, format_alt_text

RENDERERS = {
    "CommonMark": MarkdownIt("commonmark").enable(["table", "strikethrough"]).render,
    "MkDocs": lambda text: markdown.markdown(text, extensions=["tables"]),
}


def generate_texts():
    rng = random.Random(0)
    fragments = [*string.punctuation, *" a1", "&amp;", "<b>", "R&D", "http://a.b", "価"]
    for _ in range(300):
        if text := " ".join("".join(rng.choices(fragments, k=8)).split()):
            yield text


@pytest.mark.parametrize("render", RENDERERS.values(), ids=RENDERERS)
def test_escaped_text_renders_literally(render):
    for text in generate_texts():
        html = render(escape_markdown(text)).strip().removeprefix("<p>").removesuffix("</p>")
        assert "<" not in html
        assert unescape(html) == text


@pytest.mark.parametrize("render", RENDERERS.values(), ids=RENDERERS)
def test_alt_text_renders_literally_and_keeps_its_length(render):
    for text in generate_texts():
        alt = format_alt_text(text)
        assert len(alt) == len(text)
        assert unescape(re.search('alt="(.*?)"', render(f"![{alt}](a.png)"))[1]) == alt
    assert format_alt_text("R&D: load_kg < 2.5 (50%)") == "R&D: load_kg < 2.5 (50%)"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("v^2 (m^2/s^2)", "v&#94;2 (m&#94;2/s&#94;2)"),
        ("x' at 5\"", "x&#39; at 5&#34;"),
        ("a--b...", r"a\--b\.\.."),
        ("(iv) load", r"(iv\) load"),
        ("a. load", r"a\. load"),
        ("12.", r"12\."),
        (": load", "&#58; load"),
        ("Hooke's law (2.5 kg), y = 2x - 1.", "Hooke's law (2.5 kg), y = 2x - 1."),
    ],
)
def test_pandoc_markup_is_escaped(text, expected):
    assert escape_markdown(text) == expected


def test_pandoc_markup_is_replaced_in_alt_text():
    assert format_alt_text('m^2 @site 5"') == "m＾2 ＠site 5＂"


def test_title_is_not_treated_as_a_font_placeholder():
    animation = rv.animate(rv.fit("anscombe"), title="/* font */", lang="ja", size="480x300")
    page = animation.encode("html").content.decode()
    assert "<title>/* font */</title>" in page
    assert "<style>\n@font-face" in page
