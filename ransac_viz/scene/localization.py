"""From a Message to text. Each language has a catalog: a directory of TOML files."""

import re
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from string import Formatter
from typing import Any

from ransac_viz.scene.messages import Message
from ransac_viz.scene.numbers import format_number

LANGUAGE_TAGS = {"en": "en", "ja": "ja", "zh": "zh-Hans"}
WORDS_PER_SECOND, CJK_CHARACTERS_PER_SECOND = 4, 7
_CJK_RANGES = "\u3040-\u30ff\u4e00-\u9fff"
CJK = re.compile(f"[{_CJK_RANGES}]")
WORD = re.compile(rf"[^\W_²³{_CJK_RANGES}](?:[^\W{_CJK_RANGES}]|[.,'’%-])*")
VOWEL_SOUND = re.compile(r"[aeiou8]|1[18](?!\d)")  # an ellipse, an 80% chance, an 11% chance
COLOR_SPAN = re.compile(r"<(\w+)>(.*?)</>")
# Inserted after a "<" in a field's value, so that a column name cannot open a color span.
ESCAPE = "\u2060"

type Span = tuple[str, str | None]  # text, and its color role if it has one


@cache
def load_catalog(lang: str) -> dict[str, str]:
    """Return the templates of `lang`, by "section.key"."""
    directory = files(__package__).joinpath("catalogs", lang)
    paths = sorted((path for path in directory.iterdir() if path.name.endswith(".toml")), key=str)
    tables = (tomllib.loads(path.read_text("utf-8")) for path in paths)
    return dict(entry for table in tables for entry in _flatten_table(table))


def _flatten_table(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _flatten_table(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


@dataclass(frozen=True, eq=False)
class MessageFormatter(Formatter):
    """Formats messages in one language.

    "{n:# point|# points}" selects a plural, "{name:capital}" capitalizes, and "{name:a}" adds the
    indefinite article.
    """

    lang: str = "en"
    overrides: Mapping[str, str] = field(default_factory=dict)  # a style's templates, by key
    history: dict[str, str] = field(default_factory=dict)  # the first text of each key formatted

    def __call__(self, message: Message) -> str:
        """Return the text, with its color spans."""
        catalog = load_catalog(self.lang)
        scoped_keys = (f"{scope}.{message.key}" for scope in message.scopes)
        key = next((key for key in scoped_keys if key in catalog), message.key)
        if key not in catalog:
            raise LookupError(f"scene/catalogs/{self.lang}/ has no message {key!r}.")
        try:
            text = self.vformat(self.overrides.get(key, catalog[key]), (), message.fields)
        except KeyError:  # the override uses a field that this kind of run lacks
            return self.vformat(catalog[key], (), message.fields)
        self.history.setdefault(key, text)
        return text

    def format_plain(self, message: Message | str, /, **fields: object) -> str:
        """Return the text of a Message, or of a key and its `fields`, without color spans."""
        return strip_markup(self(Message(message, fields) if isinstance(message, str) else message))

    def format_field(self, value: Any, format_spec: str) -> str:
        if isinstance(value, Message):
            text = self(value)
        elif callable(value) or isinstance(value, str):
            text = (value(self) if callable(value) else value).replace("<", "<" + ESCAPE)
        else:
            text = format_number(value)
        if format_spec == "capital":
            return text[:1].upper() + text[1:]
        if format_spec == "a":
            return f"an {text}" if VOWEL_SOUND.match(text) else f"a {text}"
        if "|" not in format_spec:
            return text
        singular, plural = format_spec.split("|")
        return (singular if value == 1 else plural).replace("#", text)


def split_spans(text: str) -> Iterator[Span]:
    parts = [part.replace(ESCAPE, "") for part in COLOR_SPAN.split(text)]
    yield parts[0], None
    for role, colored, uncolored in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
        yield colored, role
        yield uncolored, None


def strip_markup(text: str) -> str:
    return "".join(part for part, _ in split_spans(text))


def compute_reading_ms(text: str) -> int:
    text = strip_markup(text)
    word_seconds = len(WORD.findall(text)) / WORDS_PER_SECOND
    return round(1000 * (word_seconds + len(CJK.findall(text)) / CJK_CHARACTERS_PER_SECOND))
