"""Escaping of user text, so that CommonMark, MkDocs and Pandoc all render it literally."""

import re

# Pandoc, and so Quarto, replaces these with curly quotes, dashes and an ellipsis. An apostrophe
# inside a word is left to it.
SMART_PUNCTUATION = r"""  "  |  (?<![^\W\d_])'  |  '(?![^\W\d_])  |  -(?=-)  |  \.(?=\.)  """
MARKUP = re.compile(
    r"""
    [\\`*_\[\]<>&|~^\#$@{}]
    | :(?=\S) | \.(?=[A-Za-z])  # emoji and automatic links
    | ^[-+=:] |  # a list, a heading's underline, a definition or a table's caption
    """
    + SMART_PUNCTUATION,
    re.VERBOSE,
)
# The delimiter of an ordered list. Pandoc also takes letters and Roman numerals, as in "(iv)".
LIST_DELIMITER = re.compile(r"^(\(?(?:\d+|[a-z]|[ivxlcdm]+))([.)])(?= |$)", re.IGNORECASE)
BACKSLASH_ESCAPABLE = "\\`*_[]#{}.)+-"  # MkDocs would render the backslash before any other
HTML_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}

# The characters that remain markup inside an image's alt text.
MARKUP_IN_ALT = re.compile(
    r"""
    [\\`*\[\]$~^@]
    | (?<![^\W_])_ | _(?![^\W_])  # emphasis
    | <(?=[A-Za-z/!?]) | &(?=\#?\w+;)  # HTML
    | \{(?=[{%\#:]) |  # template tags
    """
    + SMART_PUNCTUATION,
    re.VERBOSE,
)
FULL_WIDTH_OFFSET = ord("＊") - ord("*")


def escape_markdown(text: str) -> str:
    escaped = MARKUP.sub(lambda match: _escape_character(match[0]), " ".join(text.split()))
    return LIST_DELIMITER.sub(r"\1\\\2", escaped)


def _escape_character(character: str) -> str:
    return (
        f"\\{character}"
        if character in BACKSLASH_ESCAPABLE
        else HTML_ENTITIES.get(character, f"&#{ord(character)};")
    )


def format_alt_text(text: str) -> str:
    """Replace each markup character with its full-width form.

    Escaping would not work: markdown-it, which Zenn uses, drops escaped characters from alt text.
    """
    line = " ".join(text.split())
    return MARKUP_IN_ALT.sub(lambda match: chr(ord(match[0]) + FULL_WIDTH_OFFSET), line)
