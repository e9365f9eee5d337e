"""A style: custom colors and captions from a TOML file or a mapping. It is never executed.

Users keep these files, so every key that a release accepts must stay valid in later releases.
"""

import os
import tomllib
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from typing import Any, NoReturn, Self

from ransac_viz.common.errors import InputError
from ransac_viz.common.option_names import format_option

type Rgb = tuple[float, float, float]

TABLES = ("colors", "captions")
MAIN_COLORS = ("paper", "ink", "inlier", "trial", "best", "least_squares")
# By default, these are derived from the main colors.
DERIVED_COLORS = ("point", "outlier", "band", "card", "muted", "faint", "bar")
MAX_STYLE_BYTES = 1_000_000
MAX_CAPTION_LENGTH = 400


@dataclass(frozen=True, eq=False)
class Style:
    colors: Mapping[str, Rgb] = field(default_factory=dict)
    captions: Mapping[str, str] = field(default_factory=dict)  # the keys are validated on use
    path: Path | None = None

    @classmethod
    def from_source(cls, source: Any) -> "Style":
        if isinstance(source, Style):
            return source
        if isinstance(source, Mapping):
            return cls()._parse_tables(source)
        empty = cls(path=Path(os.path.expanduser(source)))  # noqa: PTH111 (allows "~draft.toml")
        return empty._parse_tables(empty._read_toml())

    def raise_error(self, problem: str) -> NoReturn:
        raise InputError(f"In {self.path or format_option('style')}: {problem}")

    def require_known_name(
        self, kind: str, name: str, known: Collection[str], remedy: str = ""
    ) -> None:
        if name not in known:
            suggestion = "".join(
                f"Did you mean {match}? " for match in _find_similar_names(name, known)
            )
            remedy = remedy or f"There are {', '.join(known)}."
            self.raise_error(f"there is no {kind} {name[:80]!r}. {suggestion}{remedy}")

    def _read_toml(self) -> dict[str, Any]:
        assert self.path
        try:
            with self.path.open("rb") as file:
                content = file.read(MAX_STYLE_BYTES + 1)
            if len(content) > MAX_STYLE_BYTES:
                raise ValueError("it is over 1 MB")
            return tomllib.loads(content.decode("utf-8-sig"))
        except OSError as error:
            raise InputError(f"Cannot read the style {self.path}: {error.strerror}.") from None
        except (ValueError, RecursionError) as error:
            raise InputError(
                f"{self.path} is not a style file (TOML, in UTF-8): {error}."
            ) from None

    def _parse_tables(self, tables: Mapping[str, Any]) -> Self:
        for name, table in tables.items():
            self.require_known_name("table", str(name), TABLES)
            if not isinstance(table, Mapping):
                self.raise_error(f"{name} must be a table, as in [{name}].")
        colors = {
            name: self._parse_color(name, value)
            for name, value in self._flatten_table(tables.get("colors", {}))
        }
        captions = {
            key: self._validate_caption(key, value)
            for key, value in self._flatten_table(tables.get("captions", {}))
        }
        return type(self)(colors, captions, self.path)

    def _flatten_table(
        self, table: Mapping[str, Any], prefix: str = ""
    ) -> Iterator[tuple[str, Any]]:
        """Yield (dotted key, value) pairs, so that nested tables and dotted keys are equivalent."""
        for name, value in table.items():
            if isinstance(value, Mapping) and prefix.count(".") < 5:
                yield from self._flatten_table(value, f"{prefix}{name}.")
            else:
                yield f"{prefix}{name}", value

    def _parse_color(self, name: str, value: object) -> Rgb:
        from PIL import ImageColor

        self.require_known_name("color", name, (*MAIN_COLORS, *DERIVED_COLORS))
        try:
            red, green, blue = ImageColor.getrgb(str(value))  # type: ignore[misc]
            if max(red, green, blue) > 255:
                raise ValueError(value)
        except ValueError:
            self.raise_error(
                f'{name} must be a solid color, such as "#0069a8" or "teal", not {value!r}.'
            )
        return red / 255, green / 255, blue / 255

    def _validate_caption(self, key: str, value: object) -> str:
        if not isinstance(value, str):
            self.raise_error(f"the caption {key} must be text in quotes.")
        if len(value) > MAX_CAPTION_LENGTH:
            self.raise_error(f"the caption {key} is over {MAX_CAPTION_LENGTH} characters long.")
        return value


StyleSource = str | os.PathLike[str] | Mapping[str, Any]
NO_STYLE = Style()


def _find_similar_names(name: str, known: Collection[str]) -> list[str]:
    """Return at most one suggestion, preferring a key that is `name` with a section prefix."""
    qualified_names = [key for key in known if key.endswith(f".{name}")]
    return qualified_names[:1] or get_close_matches(name[:80], known, 1, 0.4)
