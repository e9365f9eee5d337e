"""Write ransac_viz/layout/glyph_widths.json, with which layout measures text without the font."""

import json
from collections import defaultdict
from pathlib import Path

from ransac_viz.backends.fonts import MAIN_FONT, load_font, shape_text
from ransac_viz.layout.text import UNITS_PER_EM, estimate_advance

TARGET = Path(__file__).parent.parent / "ransac_viz/layout/glyph_widths.json"


def group_by_advance(advances):
    groups = defaultdict(str)
    for character, advance in advances.items():
        groups[advance] += character
    return dict(sorted(groups.items()))


characters = [chr(code) for code in sorted(load_font(MAIN_FONT).face.unicodes) if code >= 32]
characters = [
    each for each in characters if estimate_advance(each) != UNITS_PER_EM
]  # none is wider
english, chinese = (
    {each: sum(glyph.advance for glyph in shape_text(each, language)) for each in characters}
    for language in ("en", "zh-Hans")
)
table = {
    "default": group_by_advance({c: a for c, a in english.items() if a != estimate_advance(c)}),
    "cjk": group_by_advance({c: a for c, a in chinese.items() if a > english[c]}),
}
TARGET.write_text(json.dumps(table, ensure_ascii=False, separators=(",", ":")) + "\n", "utf-8")
