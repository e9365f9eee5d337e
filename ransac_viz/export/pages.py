"""Renders the templates of pages and posts. User text is escaped for the output format."""

import re
import string
from functools import cache, partial

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from ransac_viz.export.markdown import escape_markdown, format_alt_text
from ransac_viz.export.webfont import build_font_data_url
from ransac_viz.layout.theme import build_theme, format_hex, is_dark
from ransac_viz.options.render import RenderOptions
from ransac_viz.scene.localization import LANGUAGE_TAGS, MessageFormatter

BASE_PACKAGE = "ransac_viz.export"
FULL_WIDTH_CHARACTER = re.compile("[\u3000-\u9fff\uff00-\uffef]")


def render_template(
    template: str,
    options: RenderOptions,
    package: str = BASE_PACKAGE,
    canvas_text: str = "",
    **fields: object,
) -> str:
    """Render `template` of `package`, which may extend those of BASE_PACKAGE.

    Besides `fields`, it has `lang`, `theme`, `colors` and `format_message(key, **fields)`.
    A page embeds a font for its CJK characters, and for those of `canvas_text`.
    """
    theme = build_theme(options)
    defaults = {
        "lang": LANGUAGE_TAGS[options.lang],
        "theme": "dark" if is_dark(theme["paper"]) else "light",
        "colors": {role: format_hex(rgb) for role, rgb in theme.items()},
        "format_message": MessageFormatter(options.lang).format_plain,
    }
    render = partial(_get_environment(package).get_template(template).render, defaults | fields)
    text = render(font=None)
    # The characters to embed are known only after a first pass.
    characters = frozenset([*FULL_WIDTH_CHARACTER.findall(text), *canvas_text])
    if characters and template.endswith(".html"):
        # With ASCII too, no word of the page mixes two fonts.
        return render(font=build_font_data_url(characters.union(string.printable), options.lang))
    return text


@cache
def _get_environment(package: str) -> Environment:
    environment = Environment(
        loader=ChoiceLoader([PackageLoader(package), PackageLoader(BASE_PACKAGE)]),
        autoescape=lambda name: not str(name).endswith(".md"),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False}
    environment.filters.update(text=escape_markdown, alt=format_alt_text)
    return environment
