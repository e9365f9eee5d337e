"""Text before localization: a catalog key with its arguments."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self


@dataclass(frozen=True, eq=False)
class Message:
    """A field is a number, a string, another Message, or a function of the MessageFormatter."""

    key: str
    fields: Mapping[str, object] = field(default_factory=dict)
    scopes: tuple[str, ...] = ()  # "SCOPE.KEY" in a catalog overrides "KEY"

    def with_fields(self, **fields: object) -> Self:
        return replace(self, fields={**self.fields, **fields})


@dataclass(frozen=True, eq=False)
class MessageFactory:
    """Creates the messages of one storyboard, which share these fields and scopes."""

    fields: Mapping[str, object] = field(default_factory=dict)
    scopes: tuple[str, ...] = ()

    def __call__(self, key: str, /, **fields: object) -> Message:
        return Message(key, {**self.fields, **fields}, self.scopes)

    def with_fields(self, **fields: object) -> Self:
        return replace(self, fields={**self.fields, **fields})
