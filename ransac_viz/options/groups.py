"""The names of the options that each command accepts."""

from collections.abc import Collection

from ransac_viz.options.declare import Option
from ransac_viz.options.load import LoadOptions
from ransac_viz.options.ransac import RansacOptions
from ransac_viz.options.render import RenderOptions

OPTIONS: dict[str, Option] = (
    LoadOptions.get_declarations()
    | RansacOptions.get_declarations()
    | RenderOptions.get_declarations()
)

_TABLE = {"x", "y", "encoding", "sheet"}
_SYNTHETIC = {"points", "outliers", "noise"}
_SEARCH = {"model", "residual_threshold", "min_samples", "seed", "score", "refit", "min_inliers"}
_STOPPING = {"max_trials", "stop_probability", "no_early_stop", "stop_n_inliers", "stop_score"}
_CLOUD = {"z", "polar", "intrinsics", "normal", "max_angle"}
_APPEARANCE = {"lang", "theme", "style", "size", "title", "speed", "no_motion"}
_EDITING = {"clips", "duration", "no_captions", "no_loop"}
_CONTENT = _EDITING | {"panel", "every_trial"}
_VIEWPORT = {"view", "xlim", "ylim"}
_EXPORT = {"max_size", "slides", "frames", "frames_format", "key_frames", "force"}

FIT_OPTIONS = _TABLE | _SYNTHETIC | _SEARCH | _STOPPING | _CLOUD | {"instances"}
MATCH_OPTIONS = _SEARCH | _STOPPING | {"sampler", "instances"}
PICTURE_OPTIONS = _APPEARANCE | _CONTENT | _VIEWPORT | {"max_size"}  # all that affect the pixels
ANIMATE_OPTIONS = PICTURE_OPTIONS | _EXPORT
POST_OPTIONS = PICTURE_OPTIONS | {"force"}
COURSE_OPTIONS = _TABLE | _APPEARANCE | {"residual_threshold", "seed", "slides", "force"}
LESSON_OPTIONS = COURSE_OPTIONS | _EDITING | _EXPORT
STYLE_OPTIONS = {"lang", "theme", "style", "panel", "duration"}
PLAYGROUND_OPTIONS = (FIT_OPTIONS - _CLOUD) | {"lang", "theme", "panel", "force"}
CHECK_OPTIONS = _TABLE | {"z", "model", "residual_threshold", "lang"}
REPLAY_OPTIONS = _APPEARANCE | _CONTENT | _EXPORT
EXERCISE_OPTIONS = {"seed", "lang", "force"}

_COMMON = {"x", "y", "model", "residual_threshold", "lang", "theme", "size", "duration"}
# An option is listed in the first section that has it. A command's own options are common.
HELP_SECTIONS = {
    "Common options": _COMMON,
    "Reading data": _TABLE | _SYNTHETIC,
    "Point clouds": _CLOUD | {"view"},
    "The search": FIT_OPTIONS | MATCH_OPTIONS,
    "The picture": PICTURE_OPTIONS - {"max_size"},
    "Files": _EXPORT,
}


def get_help_section(name: str | None) -> str:
    sections = (section for section, names in HELP_SECTIONS.items() if name in names)
    return next(sections, "Common options")


def sort_option_names(names: Collection[str]) -> list[str]:
    """Return `names` in declaration order."""
    return [name for name in OPTIONS if name in names]
