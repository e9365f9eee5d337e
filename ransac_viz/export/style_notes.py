"""Logs a note where a style does less than its author may expect."""

import logging
import re
from collections.abc import Collection

from ransac_viz.backends.frame_sequence import FrameSequence
from ransac_viz.common.option_names import format_option
from ransac_viz.export.style_file import collect_shown_messages
from ransac_viz.layout.theme import is_dark
from ransac_viz.scene.localization import CJK, strip_markup
from ransac_viz.scene.style_captions import assign_captions, get_edited_captions

logger = logging.getLogger(__name__)
FIELD_NAME = re.compile(r"\{\w+(:capital)?")
WORD_LETTERS = re.compile(r"[^\W\dA-Z]{3}")  # which RANSAC and px do not match
KANA = re.compile("[\u3041-\u30fa]")


def warn_of_style_conflicts(
    sequence: FrameSequence, is_theme_given: bool, *others: FrameSequence
) -> None:
    """`others` are further animations of the same output, which may show other captions."""
    options, style = sequence.options, sequence.options.resolved_style
    paper, captions = style.colors.get("paper"), get_edited_captions(style)
    if is_theme_given and paper and is_dark(paper) != (options.theme == "dark"):
        logger.warning(
            "The style's paper color decides between light and dark, so "
            f"{format_option('theme', options.theme)} changes nothing. Remove paper to use it."
        )
    if foreign := [key for key, text in captions.items() if _is_foreign(text, options.lang)]:
        logger.warning(
            f"{format_option('lang', options.lang)} does not translate the style's captions, and "
            f"these seem to be in another language: {_join_keys(foreign)}. "
            "`ransac-viz style --lang %s` prints a file in that one.",
            options.lang,
        )
    if not captions:
        return
    assignments = assign_captions(style)
    shown = {
        assignments.get(key) for each in (sequence, *others) for key in collect_shown_messages(each)
    }
    if hidden := captions.keys() - shown:
        logger.warning(
            f"This animation does not show these captions of the style: {_join_keys(hidden)}. "
            "`ransac-viz style`, given the same data and options, prints those that it shows."
        )


def _is_foreign(caption: str, lang: str) -> bool:
    """Judge by the script alone."""
    text = FIELD_NAME.sub("", strip_markup(caption))
    if CJK.search(text):
        return lang == "en" or (lang == "zh" and bool(KANA.search(text)))
    return lang != "en" and bool(WORD_LETTERS.search(text))


def _join_keys(keys: Collection[str]) -> str:
    return ", ".join(sorted(keys))
