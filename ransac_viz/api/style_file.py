"""`style`: the template of a style file."""

from typing import Any

from ransac_viz.api.animation import Animation
from ransac_viz.api.comparison import animate_comparison
from ransac_viz.api.fitting import fit
from ransac_viz.api.lessons import lesson
from ransac_viz.api.rendering import build_animation
from ransac_viz.api.stability import analyze_stability
from ransac_viz.api.variants import compare_methods, compare_variants
from ransac_viz.common.errors import InputError
from ransac_viz.common.option_names import format_option
from ransac_viz.core.run import Run
from ransac_viz.export.style_file import format_style_template
from ransac_viz.options.checks import reject_unknown_keywords
from ransac_viz.options.comparison import METHOD_LABELS
from ransac_viz.options.groups import LESSON_OPTIONS
from ransac_viz.options.render import Language, PanelName, RenderOptions, ThemeName
from ransac_viz.options.style import StyleSource

EXAMPLE_THRESHOLDS = {"0.1": 0.1, "0.6": 0.6, "3": 3.0}  # too tight, suitable and too loose
EXAMPLE_SEED_COUNT = 20


@reject_unknown_keywords
def style(
    source: Run | str | None = None,
    *,
    lang: Language = "en",
    theme: ThemeName | None = None,
    style: StyleSource | None = None,
    duration: float | None = None,
    panel: PanelName | None = None,
) -> str:
    """Generate a style file with the colors and captions that an animation uses.

    Edit the text, save it, and pass its path to `animate` as `style`.

    Parameters
    ----------
    source : Run or str, optional
        A run, "compare", "stability", or the name of a lesson. By default, `fit()`.
    lang, theme, style, duration, panel
        As for `animate`. `duration` and `panel` apply only to a run.

    Returns
    -------
    str
        TOML text.

    Examples
    --------
    >>> "[colors]" in rv.style(rv.fit("stars"), lang="ja")
    True
    """
    options = RenderOptions.select_specified(locals())
    if isinstance(source, str):
        for name in options.keys() - LESSON_OPTIONS:
            raise InputError(f"{format_option(name)} applies to a run, not to {source!r}.")
        animations = _animate_examples(source, options)
    else:
        animations = [
            build_animation(fit() if source is None else source, RenderOptions(**options))
        ]
    return format_style_template(*(animation.sequence for animation in animations))


def _animate_examples(name: str, options: dict[str, Any]) -> list[Animation]:
    """Return typical animations of the command or the lesson `name`."""
    if name == "stability":
        run = fit(residual_threshold=min(EXAMPLE_THRESHOLDS.values()))
        return [analyze_stability(run, seeds=EXAMPLE_SEED_COUNT).animate(**options)]
    if name == "compare":
        comparisons = (
            compare_variants(None, {}, "residual_threshold", EXAMPLE_THRESHOLDS),
            compare_methods(None, {}, METHOD_LABELS),
        )
        render_options, has_theme = RenderOptions(**options), "theme" in options
        return [animate_comparison(each, render_options, has_theme) for each in comparisons]
    return [lesson(name, **options)]
