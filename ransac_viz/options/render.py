"""The options for rendering and exporting an animation."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal, get_args

from ransac_viz.common.errors import InputError
from ransac_viz.common.limits import MAX_PIXELS, MAX_SIDE, get_max_frames
from ransac_viz.common.option_names import format_option
from ransac_viz.options.axis_limits import LIMITS, Limits
from ransac_viz.options.checks import Check, build_range_check, require_valid
from ransac_viz.options.declare import Options, declare_option
from ransac_viz.options.style import NO_STYLE, Style, StyleSource
from ransac_viz.options.viewpoint import VIEWPOINT

Language = Literal["en", "ja", "zh"]
ThemeName = Literal["light", "dark"]
PanelName = Literal["chart", "code", "none"]
Names = str | Sequence[str]  # a string may hold several, separated by commas
FrameFormat = Literal["png", "svg"]

LANGUAGES: tuple[str, ...] = get_args(Language)
THEME_NAMES: tuple[str, ...] = get_args(ThemeName)
FRAME_FORMATS: tuple[str, ...] = get_args(FrameFormat)

DEFAULT_SIZE = (800, 500)  # at which a layout unit is a pixel
MIN_LAYOUT_SIZE = (420, 500)  # in layout units
MIN_SCALE = 0.6  # the smallest text is then 12 pixels high
MIN_DURATION_SECONDS, MAX_DURATION_SECONDS = 6, 600
MIN_SELECTION_SECONDS = 2  # of the option `clips`

SIZE_PATTERN = re.compile(r"\s*(\d{1,9})\s*[x×*,]\s*(\d{1,9})\s*", re.IGNORECASE)
BYTES_PATTERN = re.compile(r"\s*(\d{1,15}(?:\.\d+)?)\s*(|k|m|ki|mi)b?\s*", re.IGNORECASE)
BYTES_PER_UNIT = {"": 1, "k": 1000, "m": 1000**2, "ki": 1024, "mi": 1024**2}


def _parse_size(size: object) -> tuple[int, int] | None:
    text = "x".join(map(str, size)) if isinstance(size, tuple | list) else str(size)
    match = SIZE_PATTERN.fullmatch(text)
    return (int(match[1]), int(match[2])) if match else None


def _parse_byte_count(size: object) -> int | None:
    match = BYTES_PATTERN.fullmatch(str(size))
    return int(float(match[1]) * BYTES_PER_UNIT[match[2].lower()]) if match else None


def parse_names(names: object) -> tuple[str, ...]:
    """Return the items of a `Names` value, or an empty tuple if it is invalid."""
    items = [names] if isinstance(names, str) else names
    if not (isinstance(items, Sequence) and all(isinstance(item, str) for item in items)):
        return ()
    return tuple(name for item in items for name in re.findall(r"[^,\s]+", item.lower()))


@dataclass(frozen=True)
class RenderOptions(Options):
    lang: str = declare_option("en", "The language of all text.", choices=LANGUAGES)
    theme: str = declare_option("light", "The colour theme.", choices=THEME_NAMES)
    size: tuple[int, int] | str = declare_option(
        DEFAULT_SIZE,
        "In pixels: wide, square or tall, up to 1920x1080.",
        "WxH",
        check=Check("a width and a height, such as 800x500", _parse_size),
        default_help="{}x{}".format(*DEFAULT_SIZE),
    )
    title: str = declare_option(
        "",
        "A line above the picture.",
        "TEXT",
        check=Check("text", lambda title: isinstance(title, str)),
    )
    style: StyleSource | Style | None = declare_option(
        None,
        "Your own colours and captions. `ransac-viz style` prints a file to start from.",
        "FILE.toml",
        check=Check(
            "a file's path or a mapping",
            lambda style: isinstance(style, str | os.PathLike | Mapping | Style),
        ),
    )
    xlim: Limits | None = declare_option(None, "The limits of the x axis.", "LO,HI", check=LIMITS)
    ylim: Limits | None = declare_option(None, "The limits of the y axis.", "LO,HI", check=LIMITS)
    view: str | tuple[float, float] | None = declare_option(
        None,
        "The camera angles for a cloud, in degrees. A third part, such as -y, names the up axis.",
        "AZIMUTH,ELEVATION",
        check=VIEWPOINT,
    )
    speed: float = declare_option(
        1.0, "2 plays twice as fast.", "FACTOR", float, check=build_range_check(0.1, 10)
    )
    no_motion: bool = declare_option(False, "Show whole steps, with no frames in between.")
    clips: Names | None = declare_option(
        None,
        "Show only these parts, in this order, such as sample,fit,count. A wrong name lists them.",
        "NAME,...",
        check=Check("one or more names, such as sample,fit", parse_names),
    )
    no_captions: bool = declare_option(False, "Leave out the headline, and enlarge the plot.")
    no_loop: bool = declare_option(False, "Play once, and stay on the last frame.")
    duration: float | None = declare_option(
        None,
        "Shorten the animation to this length, with fewer steps and shorter captions.",
        "SECONDS",
        float,
    )
    panel: str = declare_option(
        "chart",
        "Beside the plot: a chart of the trials, the algorithm's code, or nothing.",
        choices=get_args(PanelName),
    )
    every_trial: bool = declare_option(False, "Show every trial, however long the run.")
    max_size: int | str | None = declare_option(
        None,
        "Keep the file within a size, such as 500kB.",
        "BYTES",
        check=Check("a size such as 500kB or 2MB", _parse_byte_count),
    )
    frames: str | os.PathLike[str] | None = declare_option(
        None,
        "Also write the frames, numbered, into this directory.",
        "DIR",
        check=Check("a directory's path", lambda path: isinstance(path, str | os.PathLike)),
    )
    frames_format: str = declare_option("png", "The format of the frames.", choices=FRAME_FORMATS)
    key_frames: bool = declare_option(False, "Of the frames, write only the key steps.")
    slides: bool = declare_option(False, "In a PDF, give each step a 16:9 page, for Beamer.")
    force: bool = declare_option(
        False, "In a directory, also overwrite files that were edited or written by others."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.style is not None:  # read the file once; `replace` then copies the parsed Style
            object.__setattr__(self, "style", Style.from_source(self.style))
        pixels = self.pixels
        is_within_limit = max(pixels) <= MAX_SIDE and pixels[0] * pixels[1] <= MAX_PIXELS
        expected = "at most 1920x1080 (or as many pixels in another shape)"
        require_valid(is_within_limit, "size", self.size, expected)
        is_readable = self.scale >= MIN_SCALE
        require_valid(
            is_readable, "size", self.size, "at least 252 wide and 300 high, to stay readable"
        )
        if self.duration is not None:
            min_seconds = MIN_SELECTION_SECONDS if self.clips else MIN_DURATION_SECONDS
            check = build_range_check(min_seconds, MAX_DURATION_SECONDS)
            check.require_valid("duration", self.duration)
        for name in ("speed", "every_trial"):
            if self.duration is not None and getattr(self, name) != getattr(RenderOptions, name):
                raise InputError(
                    f"{format_option('duration')} sets the pace and the trials shown by itself. "
                    f"Leave out {format_option(name)}."
                )

    @cached_property
    def pixels(self) -> tuple[int, int]:
        pixels = _parse_size(self.size)
        assert pixels  # validated in __post_init__
        return pixels

    @property
    def clip_names(self) -> tuple[str, ...]:
        """The value of `clips`, or an empty tuple for the whole animation."""
        return parse_names(self.clips)

    @property
    def scale(self) -> float:
        """The pixels per layout unit."""
        return min(side / least for side, least in zip(self.pixels, MIN_LAYOUT_SIZE, strict=True))

    @property
    def layout_size(self) -> tuple[float, float]:
        return self.pixels[0] / self.scale, self.pixels[1] / self.scale

    @property
    def resolved_style(self) -> Style:
        return self.style if isinstance(self.style, Style) else NO_STYLE

    @property
    def files(self) -> list[Path]:
        """The files that these options were read from, which no output may overwrite."""
        return [path] if (path := self.resolved_style.path) else []

    @property
    def max_bytes(self) -> int | None:
        return _parse_byte_count(self.max_size)

    def check_frame_count(self, n_frames: int) -> None:
        if n_frames > (max_frames := get_max_frames(self.pixels)):
            raise InputError(
                f"Showing every trial takes {n_frames:,} frames or more, and the limit at this "
                f"size is {max_frames:,}. Lower {format_option('max_trials')}, or leave out "
                f"{format_option('every_trial')}."
            )
