"""The caption keys and fields that a style file may use. They are a stored format.

released_captions.json lists every key that a release has printed, with its fields and the checksums
of its templates. tools/pin_style.py adds to it, and nothing is ever removed.
"""

import json
import re
import zlib
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from string import Formatter

from ransac_viz.scene.localization import LANGUAGE_TAGS, load_catalog

RELEASED_CAPTIONS = "released_captions.json"
# A released key whose step now has another key. A scoped key on the right narrows it to that scope.
RENAMED_KEYS = {
    "check.no_fault": "check.all_clear",
    "check.no_fault_best": "check.all_clear",
    "check.vertical": "check.threshold",
    "compare.worse": "scored.compare.fewer",
    "legend.band_auto": "label.threshold",
    "legend.band_given": "label.threshold",
    "legend.band_mad": "label.threshold",
    "legend.outlier": "label.outliers",
    "lesson.prosac.pool.last": "lesson.prosac.last",
    "lesson.refit.answer_no_more": "lesson.refit.answer_narrower",
    "lesson.sample_size.rare": "lesson.sample_size.grid",
    "lesson.scoring.answer_r2": "lesson.scoring.answer_votes",
    "lesson.scoring.rule_r2": "lesson.scoring.rule_gap",
    "luck.odds_first": "luck.odds",
    "luck.plan": "luck.stop",
    "luck.plan_plain": "luck.stop",
    "plain.fast": "trial.fast",
    "plain.fast_thinned": "trial.fast",
    "readout.least": "label.least_squares",
    "readout.ransac": "label.result",
    "refit.unsettled": "refit.settle",
    "short.lmeds": "scored.short.count",
    "short.msac": "scored.short.count",
    "short.r2": "scored.short.count",
    "short.thinned": "plot.skipped_trials",
    "trial.count_half": "lmeds.trial.count",
    "trial.fast_thinned": "trial.fast",
}
# In any other key of three parts, the first is a scope.
UNSCOPED_SECTIONS = ("lesson", "fault", "stability")
# The text of pages, posts and terminal reports.
NOT_IN_PICTURES = re.compile(
    r"((post|report|style)\w*|summary|advice|course|handout|slides|exercise)\..*"
    r"|(player|playground|challenge|choice|dataset)\..*"
    r"|lesson\.\w+\.(about|discuss|hint)"
)
RUN_FIELDS = (
    *("points", "sample_size", "threshold", "unit", "confidence", "trials", "seed"),
    *("final_inliers", "shape", "baseline"),
)
LESSON_FIELDS = ("points", "threshold")
NOUN_SECTIONS = ("shape", "baseline", "other_shape")  # they are themselves fields, and take none


@dataclass(frozen=True)
class CaptionSpec:
    fields: frozenset[str] = frozenset()
    checksums: frozenset[str] = frozenset()  # of the built-in templates, in every language

    def merge(self, other: "CaptionSpec") -> "CaptionSpec":
        return CaptionSpec(self.fields | other.fields, self.checksums | other.checksums)


def get_public_key(key: str) -> str:
    """Return the one name of all the scoped variants: photo.trial.sample is trial.sample."""
    scope, _, rest = key.partition(".")
    return get_public_key(rest) if scope not in UNSCOPED_SECTIONS and "." in rest else key


def compute_checksum(template: str) -> str:
    return f"{zlib.crc32(template.encode(errors='replace')):08x}"


@cache
def group_catalog_keys() -> dict[str, list[str]]:
    """Return the catalog keys that each public key stands for."""
    groups = defaultdict(list)
    for key in load_catalog("en"):
        if not NOT_IN_PICTURES.fullmatch(public_key := get_public_key(key)):
            groups[public_key].append(key)
    return dict(groups)


@cache
def load_caption_specs() -> dict[str, CaptionSpec]:
    """Return the specs of the released keys and of the current ones."""
    released = json.loads(files(__package__).joinpath(RELEASED_CAPTIONS).read_text("utf-8"))
    specs = {
        key: CaptionSpec(frozenset(fields.split()), frozenset(checksums.split()))
        for key, (fields, checksums) in released.items()
    }
    for public_key, keys in group_catalog_keys().items():
        templates = [load_catalog(lang)[key] for lang in LANGUAGE_TAGS for key in keys]
        fields = {name for each in templates for _, name, _, _ in Formatter().parse(each) if name}
        if (section := public_key.partition(".")[0]) not in NOUN_SECTIONS:
            fields.update(LESSON_FIELDS if section == "lesson" else RUN_FIELDS)
        current = CaptionSpec(frozenset(fields), frozenset(map(compute_checksum, templates)))
        specs[public_key] = current.merge(specs.get(public_key, CaptionSpec()))
    return specs


def serialize_specs() -> str:
    """Return the content of RELEASED_CAPTIONS for the next release."""
    entries = (
        json.dumps({key: [" ".join(sorted(spec.fields)), " ".join(sorted(spec.checksums))]})[1:-1]
        for key, spec in sorted(load_caption_specs().items())
    )
    return "{\n" + ",\n".join(entries) + "\n}\n"
