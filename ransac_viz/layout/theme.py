"""The color of each role. The hues are Okabe and Ito's."""

from collections.abc import Mapping
from typing import NamedTuple

from ransac_viz.options.render import RenderOptions
from ransac_viz.options.style import Rgb

type Theme = Mapping[str, Rgb]

_HEX_CODES = {  # light, dark
    "paper": ("ffffff", "12161d"),
    "card": ("f2f4f7", "202631"),
    "band": ("d9ebfa", "18324a"),
    "thin_band": ("a9d3f2", "245077"),
    "faint": ("d3d8e0", "3d4654"),
    "bar": ("8c94a1", "6b7585"),
    "outlier": ("868e9b", "7f8998"),
    "point": ("717a88", "939dad"),
    "muted": ("5c6573", "a3adbc"),
    "ink": ("18202c", "f0f3f7"),
    "inlier": ("0069a8", "56b4e9"),
    "trial": ("c85200", "f5a11f"),
    "best": ("008561", "2fcb9b"),
    "least_squares": ("ad4c87", "e594c0"),
    "pale_trial": ("f2d2bc", "5a4020"),
    "pale_best": ("d3ede4", "17403a"),
    "pale_least_squares": ("f7e6f0", "3a2635"),
    "instance4": ("6a3fc8", "9d7bff"),
    "instance5": ("9c8400", "e9ec4a"),
    "instance6": ("d8102e", "ff5a5a"),
    "instance7": ("009bb5", "8cf5f0"),
    "instance8": ("6b3f1d", "a9825e"),
}
ALIASES = {
    "error": "least_squares",
    "instance0": "inlier",
    "instance1": "trial",
    "instance2": "best",
    "instance3": "least_squares",
    "instance9": "ink",
}
# Each lies between two other colors, and follows them when a style changes those.
DERIVED = {
    **dict.fromkeys(("card", "faint", "bar", "outlier", "point", "muted"), ("paper", "ink")),
    "band": ("paper", "inlier"),
    "thin_band": ("band", "inlier"),
    **{f"pale_{role}": ("paper", role) for role in ("trial", "best", "least_squares")},
}


class Blend(NamedTuple):
    """A role's color or a fixed one, mixed with the color of another role."""

    color: str | Rgb
    other: str = "paper"
    fraction: float = 0.0

    def resolve(self, theme: Theme) -> Rgb:
        own = theme[self.color] if isinstance(self.color, str) else self.color
        return mix_colors(own, theme[self.other], self.fraction)


def build_theme(options: RenderOptions) -> Theme:
    """Return the colors of `options.theme`, with those of the style in their place."""
    given = options.resolved_style.colors
    is_on_dark = is_dark(given["paper"]) if "paper" in given else options.theme == "dark"
    base, opposite = _parse_colors(is_on_dark), _parse_colors(not is_on_dark)
    # A color that was left as printed for the opposite theme would not show on this paper.
    given = {role: rgb for role, rgb in given.items() if rgb != opposite[role]}
    colors = base | given
    for role, ends in DERIVED.items():
        if role not in given and any(colors[end] != base[end] for end in ends):
            start, end = (sum(base[each]) for each in ends)
            fraction = (sum(base[role]) - start) / (end - start)
            colors[role] = mix_colors(colors[ends[0]], colors[ends[1]], fraction)
    return colors | {alias: colors[role] for alias, role in ALIASES.items()}


def is_dark(rgb: Rgb) -> bool:
    red, green, blue = rgb
    return 0.299 * red + 0.587 * green + 0.114 * blue < 0.5


def format_hex(rgb: Rgb) -> str:
    return "#" + bytes(round(255 * channel) for channel in rgb).hex()


def mix_colors(start: Rgb, end: Rgb, fraction: float) -> Rgb:
    red, green, blue = (a + fraction * (b - a) for a, b in zip(start, end, strict=True))
    return red, green, blue


def _parse_colors(is_dark_theme: bool) -> dict[str, Rgb]:
    channels = {role: bytes.fromhex(codes[is_dark_theme]) for role, codes in _HEX_CODES.items()}
    return {role: (r / 255, g / 255, b / 255) for role, (r, g, b) in channels.items()}
