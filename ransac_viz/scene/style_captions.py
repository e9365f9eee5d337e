"""Validates the captions of a style, and turns them into overrides of the catalog."""

import re
from functools import lru_cache
from string import Formatter

from ransac_viz.options.render import RenderOptions
from ransac_viz.options.style import DERIVED_COLORS, MAIN_COLORS, Style
from ransac_viz.scene.localization import COLOR_SPAN, ESCAPE, MessageFormatter
from ransac_viz.scene.style_keys import (
    RENAMED_KEYS,
    compute_checksum,
    get_public_key,
    group_catalog_keys,
    load_caption_specs,
)

COLOR_ALIASES = {"hit": "best", "wrong": "least_squares", "error": "least_squares"}
FORMAT_SPEC = re.compile(r"|a|capital|[^{}|<]*\|[^{}|<]*")
# A newline stays, since it separates the lines of a label.
WHITESPACE = re.compile(r"[ \x00-\x09\x0b-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]+")


def build_formatter(options: RenderOptions) -> MessageFormatter:
    captions = get_edited_captions(options.resolved_style)
    overrides = {
        key: captions[given] for key, given in assign_captions(options.resolved_style).items()
    }
    return MessageFormatter(options.lang, overrides)


@lru_cache(maxsize=16)
def get_edited_captions(style: Style) -> dict[str, str]:
    """Return the valid templates, by the keys given. A template that equals one of any release
    is not an edit, so the current catalog and its scoped variants take precedence over it."""
    captions = {}
    for key, template in style.captions.items():
        specs, advice = load_caption_specs(), "`ransac-viz style` prints the ones that a run uses."
        style.require_known_name("caption", key, specs, advice)
        if compute_checksum(template) not in specs[key].checksums:
            captions[key] = _validate_template(style, key, WHITESPACE.sub(" ", template))
    return captions


def assign_captions(style: Style) -> dict[str, str]:
    """Return, for each catalog key that `style` overrides, the key of its caption."""
    assignments: dict[str, str] = {}
    captions = get_edited_captions(style)
    # A later assignment overrides: scoped keys follow general ones, and current follow renamed.
    for given in sorted(
        captions,
        key=lambda key: (str(RENAMED_KEYS.get(key, key)).count("."), key not in RENAMED_KEYS),
    ):
        target = RENAMED_KEYS.get(given, given)
        is_scoped = get_public_key(target) != target
        assignments |= dict.fromkeys(
            [target] if is_scoped else group_catalog_keys().get(target, ()), given
        )
    return assignments


def convert_to_markup(text: str) -> str:
    """Return a caption that shows `text` literally, except for spans with a known color."""

    def escape_unknown(span: re.Match[str]) -> str:
        is_known = span[1] in (*MAIN_COLORS, *DERIVED_COLORS)
        return span[0] if is_known else span[0].replace("<", "<" + ESCAPE)

    return COLOR_SPAN.sub(escape_unknown, WHITESPACE.sub(" ", text.replace("\n", " ")).strip())


def _validate_template(style: Style, key: str, template: str) -> str:
    try:
        parts = [part for part in Formatter().parse(template) if part[1] is not None]
        is_valid = all(
            FORMAT_SPEC.fullmatch(spec or "") and not conversion for _, _, spec, conversion in parts
        )
    except ValueError:
        is_valid = False
    if not is_valid:
        style.raise_error(
            f"the caption {key} has a brace that cannot be read. Write a field as {{name}}, "
            "{name:capital} or {name:# point|# points}, and a brace itself twice."
        )
    fields = sorted(load_caption_specs()[key].fields)
    listed = ", ".join(f"{{{field}}}" for field in fields) or "none"
    for _, name, _, _ in parts:
        style.require_known_name("field", str(name), fields, f"The fields of {key} are {listed}.")

    def rename_color(span: re.Match[str]) -> str:
        role = COLOR_ALIASES.get(span[1], span[1])
        style.require_known_name("color", role, (*MAIN_COLORS, *DERIVED_COLORS))
        return f"<{role}>{span[2]}</>"

    return COLOR_SPAN.sub(rename_color, template)
