"""The HTML page. It has the text of every language and the points of every built-in data set."""

import base64
import hashlib
import json
import string
from collections.abc import Iterable
from functools import cache
from typing import Literal, get_args

from ransac_viz.api.fitting import load_source
from ransac_viz.core.scoring import SCORINGS
from ransac_viz.datasets.builtin import BUILTINS
from ransac_viz.export.pages import render_template
from ransac_viz.export.webfont import build_font_data_url
from ransac_viz.layout.theme import build_theme, format_hex
from ransac_viz.models import get_builtin_models
from ransac_viz.options.render import LANGUAGES, THEME_NAMES, PanelName, RenderOptions
from ransac_viz.scene.localization import LANGUAGE_TAGS, MessageFormatter, load_catalog
from ransac_viz.web.playground.state import (
    CHOICES,
    CUSTOM_MODEL,
    INTEGER_RANGES,
    MAX_BODY_BYTES,
    MAX_POINTS,
    PageState,
    StateJson,
)
from ransac_viz.web.playground.tables import ENCODINGS

DATASETS = [name for name, each in BUILTINS.items() if each.model in (None, *CHOICES["model"])]
RENDER_CHOICES = {"lang": LANGUAGES, "theme": THEME_NAMES, "panel": get_args(PanelName)}
TOO_LARGE_MESSAGE = (
    f"The playground takes files of up to {MAX_BODY_BYTES // 10**6} MB. "
    "Use a smaller one, or `ransac-viz animate`."
)


def load_state(data: object, options: dict[str, object]) -> PageState:
    """Return the state for the arguments of `fit`."""
    source, settings = load_source(data, options)
    return PageState(source.data, settings)


def render_page(
    transport: Literal["server", "site", "widget"],
    initial_state: PageState,
    options: RenderOptions,
    **transport_config: object,
) -> str:
    """`transport` selects a script in templates/transports/, which reads `transport_config`."""
    datasets, state = dict(_serialize_builtins()), initial_state.serialize()
    name = next((name for name, each in datasets.items() if each == state | {"dataset": name}), "")
    name = name or hashlib.sha256(json.dumps(state).encode()).hexdigest()[:8]
    datasets[name] = state | {"dataset": name}
    config = {
        "datasets": datasets,
        "initial_dataset": name,
        "render_options": {option: getattr(options, option) for option in RENDER_CHOICES},
        "render_choices": RENDER_CHOICES,
        "themes": {theme: _format_colors(theme) for theme in THEME_NAMES},
        "limits": {"bytes": MAX_BODY_BYTES, "points": MAX_POINTS},
        "takes_threshold": {name: scoring.takes_threshold for name, scoring in SCORINGS.items()},
        "min_samples": {name: get_builtin_models()[name].min_samples for name in CHOICES["model"]},
        "too_large_message": TOO_LARGE_MESSAGE,
        **transport_config,
    }
    has_custom_model = state["settings"]["model"] == CUSTOM_MODEL
    return render_template(
        "playground.html",
        options,
        package="ransac_viz.web.playground",
        canvas_text=string.printable,
        title=MessageFormatter(options.lang).format_plain("playground.title"),
        transport=transport,
        config=config,
        datasets=DATASETS,
        choices=CHOICES | {"model": CHOICES["model"] + (CUSTOM_MODEL,) * has_custom_model},
        integer_ranges=INTEGER_RANGES,
        formatters={lang: MessageFormatter(lang).format_plain for lang in LANGUAGES},
        language_tags=LANGUAGE_TAGS,
        encodings=ENCODINGS,
    )


def encode_font(lang: str, column_names: Iterable[str]) -> bytes:
    """Return a WOFF font for the text that a picture in `lang` may have."""
    characters = frozenset("".join([string.printable, *load_catalog(lang).values(), *column_names]))
    return base64.b64decode(build_font_data_url(characters, lang).partition(",")[2])


@cache
def _serialize_builtins() -> dict[str, StateJson]:
    return {name: load_state(name, {}).serialize() | {"dataset": name} for name in DATASETS}


def _format_colors(theme: str) -> dict[str, str]:
    return {role: format_hex(rgb) for role, rgb in build_theme(RenderOptions(theme=theme)).items()}
