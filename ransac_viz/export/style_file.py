"""A style file to start from: the colors of an animation, and the messages that it shows."""

import json
from collections.abc import Iterator
from dataclasses import replace

from ransac_viz.backends.frame_sequence import FrameSequence
from ransac_viz.layout.composer import Composer
from ransac_viz.layout.text import remove_control_characters
from ransac_viz.layout.theme import build_theme, format_hex
from ransac_viz.options.style import DERIVED_COLORS, MAIN_COLORS, Style
from ransac_viz.scene.interpolation import Frame
from ransac_viz.scene.localization import MessageFormatter, load_catalog, strip_markup
from ransac_viz.scene.style_keys import get_public_key, group_catalog_keys


def format_style_template(sequence: FrameSequence, *others: FrameSequence) -> str:
    """The captions include those of `others`, which must have the same options."""
    shown: dict[str, str] = {}
    for each in (sequence, *others):
        shown |= collect_shown_messages(each)
    return "\n".join([*_format_colors(sequence), "", *_format_captions(sequence, shown), ""])


def serialize_style(style: Style) -> str:
    colors = (f"{name} = {_quote(format_hex(rgb))}" for name, rgb in style.colors.items())
    captions = (f"{key} = {_quote(text)}" for key, text in style.captions.items())
    return "\n".join(["[colors]", *colors, "", "[captions]", *captions, ""])


def collect_shown_messages(sequence: FrameSequence) -> dict[str, str]:
    """Return the text of each catalog key that the keyframes show, with the captions first."""
    formatter = replace(sequence.formatter, history={})
    for keyframe in sequence.keyframes:
        formatter(keyframe.message)
    composer = Composer(sequence.keyframes, sequence.options, formatter)
    for keyframe in sequence.keyframes:
        composer.compose(Frame(0, 0, keyframe))
        if quiz := keyframe.step.quiz:
            formatter(quiz.answer)
    return formatter.history


def _format_colors(sequence: FrameSequence) -> Iterator[str]:
    options = sequence.options
    theme, format_text = build_theme(options), MessageFormatter(options.lang).format_plain
    yield from (*_format_comment(format_text("style.about")), "", "[colors]")
    for names, key in ((MAIN_COLORS, "style.colors"), (DERIVED_COLORS, "style.derived_colors")):
        yield from _format_comment(format_text(key))
        for name in names:
            is_set = name in (*MAIN_COLORS, *options.resolved_style.colors)
            line = f"{'' if is_set else '# '}{name} = {_quote(format_hex(theme[name]))}"
            yield f"{line:<27}# {format_text(f'style_color.{name}')}"


def _format_captions(sequence: FrameSequence, shown: dict[str, str]) -> Iterator[str]:
    options, catalog = sequence.options, load_catalog(sequence.options.lang)
    given, printed = options.resolved_style.captions, set()
    yield "[captions]"
    yield from _format_comment(catalog["style.captions"])
    for key, text in shown.items():
        public_key = get_public_key(key)
        if public_key in group_catalog_keys() and public_key not in printed:
            printed.add(public_key)
            template = given.get(public_key) or sequence.formatter.overrides.get(key, catalog[key])
            yield from ("", *(_format_comment(strip_markup(text)) if text != template else ()))
            yield f"{public_key} = {_quote(template)}"
    yield from (f"{key} = {_quote(text)}" for key, text in given.items() if key not in printed)


def _format_comment(text: str) -> list[str]:
    return [f"# {remove_control_characters(line)}".rstrip() for line in text.splitlines()]


def _quote(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)  # a JSON string is a TOML string too
