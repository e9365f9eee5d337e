"""Quoting for sh, PowerShell and cmd.exe, so that a program receives its arguments unchanged."""

import re
import shlex
import subprocess
from collections.abc import Callable, Sequence

SAFE_WORD = re.compile(r"--[a-z-]+|-|[\w./][\w./:+-]*", re.ASCII)
# At least one shell interprets each of these even inside double quotes.
UNSAFE_IN_DOUBLE_QUOTES = re.compile(r'["“”„$`!\n]|%.*%|\\(\\|$)')


def format_command_lines(words: Sequence[str]) -> dict[str, str]:
    """Return a line per shell, keyed by Markdown language name; only "sh" if one suits all."""
    # cmd.exe pairs a % in one word with a % in the next, so search the joined words.
    if UNSAFE_IN_DOUBLE_QUOTES.search(" ".join(words)) or any(
        word.endswith("\\") for word in words
    ):
        return {shell: _join_words(words, quote) for shell, quote in QUOTERS.items()}
    return {"sh": _join_words(words, '"{}"'.format)}


def _join_words(words: Sequence[str], quote: Callable[[str], str]) -> str:
    return " ".join(word if SAFE_WORD.fullmatch(word) else quote(word) for word in words)


def _quote_powershell(word: str) -> str:
    return "'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", word) + "'"


def _quote_cmd(word: str) -> str:
    """Quote `word` for the C runtime, then escape each cmd.exe metacharacter with a caret."""
    quoted = subprocess.list2cmdline([word])
    return re.sub(r'[()%!^"<>&|]', r"^\g<0>", quoted).replace("\n", "^\n\n")


QUOTERS: dict[str, Callable[[str], str]] = {
    "sh": shlex.quote,
    "powershell": _quote_powershell,
    "bat": _quote_cmd,
}
