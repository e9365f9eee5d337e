"""Measures, aligns, shortens and wraps text."""

import json
import math
import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from importlib.resources import files
from itertools import groupby

from ransac_viz.layout.primitives import Text
from ransac_viz.scene.localization import CJK, Span, split_spans, strip_markup

SMALL_SIZE, LABEL_SIZE = 20, 22  # SMALL_SIZE is 9 pixels high on a phone
LEFT, CENTER, RIGHT = 0.0, 0.5, 1.0
UNITS_PER_EM = 1000
MAX_LENGTH = 400

# A line breaks after a clause if it can, and otherwise after a word. A Japanese word keeps its
# kana ending. Chinese may break anywhere, except before a suffix or closing punctuation.
_CJK = "\u3000-\u30ff\u4e00-\u9fff\uff00-\uffef"
_JAPANESE_WORD = "[\u30a1-\u30ff\u4e00-\u9fff\\w%±.]{1,7}?[\u3041-\u309f]{1,6}"
_CLAUSE = re.compile(r".+?(?:[、。，：；？]+|[.,:;?] |$)")
_CHINESE_WORD = f"[{_CJK}][到了的得着们]{{0,2}}"
_WORD = re.compile(
    f"[（「“]*(?:{_JAPANESE_WORD}|{_CHINESE_WORD}|[^ {_CJK}]+)[、。，：；！？）」”]* *| +"
)
_CONTROL_CHARACTER = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")  # or not XML


@lru_cache(maxsize=8192)
def measure_text(text: str, size: float) -> float:
    advances = _load_advances(has_cjk=bool(CJK.search(text)))
    total = sum(advances[each] if each in advances else estimate_advance(each) for each in text)
    return size * total / UNITS_PER_EM


def estimate_advance(character: str) -> int:
    """Return the width of a character that glyph_widths.json does not list."""
    if unicodedata.category(character) in ("Mn", "Me", "Cf"):
        return 0
    return UNITS_PER_EM if unicodedata.east_asian_width(character) in "WF" else 640


@cache
def _load_advances(has_cjk: bool) -> dict[str, int]:
    """Among CJK characters, quotation marks and dots are full width."""
    tables = json.loads(files(__package__).joinpath("glyph_widths.json").read_text("utf-8"))
    groups = [*tables["default"].items(), *(tables["cjk"].items() if has_cjk else ())]
    return {each: int(advance) for advance, characters in groups for each in characters}


def draw_text(
    text: str,
    x: float,
    y: float,
    size: float = SMALL_SIZE,
    role: str = "ink",
    *,
    align: float = LEFT,
    max_width: float = math.inf,
    is_bold: bool = False,
) -> Text:
    """Return plain text on one line, ending in an ellipsis if it exceeds `max_width`."""
    text = truncate_text(text, size, max_width)
    return Text(text, x - align * measure_text(text, size), y, size, role, is_bold)


def draw_spans(spans: Sequence[Span], x: float, y: float, size: float, role: str) -> Iterator[Text]:
    for text, span_role in spans:
        yield Text(text, x, y, size, span_role or role, is_bold=span_role is not None)
        x += measure_text(text, size)


def remove_control_characters(text: str) -> str:
    return _CONTROL_CHARACTER.sub(" ", text)


@lru_cache(maxsize=4096)
def truncate_text(text: str, size: float, max_width: float) -> str:
    text = remove_control_characters(text[:MAX_LENGTH])
    if measure_text(text, size) <= max_width:
        return text
    while text and measure_text(text + "…", size) > max_width:
        text = text[:-1]
    return text + "…"


@lru_cache(maxsize=1024)
def wrap_text(markup: str, size: float, max_width: float) -> list[list[Span]]:
    """Return lines of spans: as few as possible, broken at clauses or to similar lengths."""
    markup = remove_control_characters(markup)
    text = strip_markup(markup)
    words = [
        part
        for word in _WORD.findall(text)
        for part in ([word] if measure_text(word.rstrip(), size) <= max_width else word)
    ]
    lines = _fill_lines(words, size, max_width)
    if len(lines) > 1:
        balanced = (_fill_lines(words, size, max_width * tenths / 10) for tenths in range(6, 11))
        lines = next(
            option
            for option in (_fill_lines(_CLAUSE.findall(text), size, max_width), *balanced, lines)
            if len(option) == len(lines)
            and (
                option is lines or all(measure_text(s.rstrip(), size) <= max_width for s in option)
            )
        )
    roles = iter([role for part, role in split_spans(markup) for _ in part])
    return [
        [("".join(run), role) for role, run in groupby(line, lambda _: next(roles))]
        for line in lines
    ]


def _fill_lines(words: list[str], size: float, max_width: float) -> list[str]:
    lines = [""]
    for word in words:
        if lines[-1] and measure_text((lines[-1] + word).rstrip(), size) > max_width:
            lines.append("")
        lines[-1] += word
    return lines
