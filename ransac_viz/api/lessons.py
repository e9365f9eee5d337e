"""`lesson` and `course`: animations that each explain one aspect of RANSAC."""

import os
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from ransac_viz.api.animation import Animation
from ransac_viz.api.fitting import fit, load_source
from ransac_viz.api.rendering import build_animation
from ransac_viz.common.errors import InputError
from ransac_viz.common.option_names import format_option
from ransac_viz.core.data import Dataset
from ransac_viz.export.budget import GIF_SHADE_COUNT
from ransac_viz.export.course_title import build_course_title
from ransac_viz.export.files import check_writable, write_file
from ransac_viz.export.formats import detect_format, encode_slides
from ransac_viz.export.input_files import InputFiles, expand_path
from ransac_viz.export.style_notes import warn_of_style_conflicts
from ransac_viz.options.checks import reject_unknown_keywords, require_valid
from ransac_viz.options.load import LoadOptions
from ransac_viz.options.ransac import RansacOptions, ThresholdRule
from ransac_viz.options.render import (
    FrameFormat,
    Language,
    Names,
    RenderOptions,
    ThemeName,
    parse_names,
)
from ransac_viz.options.style import StyleSource
from ransac_viz.solving.solve import solve
from ransac_viz.storyboards.lessons import LESSONS, build_lesson_scene


@reject_unknown_keywords
def lesson(
    name: str,
    data: Any = None,
    *,
    x: Any = None,
    y: Any = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
    residual_threshold: float | ThresholdRule | None = None,
    seed: int = 0,
    lang: Language = "en",
    theme: ThemeName | None = None,
    size: tuple[int, int] | str = (800, 500),
    title: str = "",
    style: StyleSource | None = None,
    speed: float = 1.0,
    no_motion: bool = False,
    clips: Names | None = None,
    no_captions: bool = False,
    no_loop: bool = False,
    duration: float | None = None,
    max_size: int | str | None = None,
    frames: str | os.PathLike[str] | None = None,
    frames_format: FrameFormat = "png",
    key_frames: bool = False,
    slides: bool = False,
    force: bool = False,
) -> Animation:
    """Create a short animation that answers one question about RANSAC.

    Parameters
    ----------
    name : str
        The lesson, such as "why" or "threshold". `ransac-viz lesson` lists them.
    data : optional
        Anything that `fit` accepts, for the lessons that support custom data.
    x, y, encoding, sheet, residual_threshold, seed
        As for `fit`. All but `seed` require `data`.
    lang, theme, size, title, style, speed, no_motion, clips, no_captions, no_loop, duration
        As for `animate`.
    max_size, frames, frames_format, key_frames, slides, force
        As for `animate`.

    Returns
    -------
    Animation

    Examples
    --------
    >>> animation = rv.lesson("why", theme="dark")
    """
    options = locals()
    _require_lesson(name)
    if data is not None and not LESSONS[name].accepts_data:
        supported = ", ".join(other for other in LESSONS if LESSONS[other].accepts_data)
        raise InputError(
            f"The lesson `{name}` has its own data. {format_option('data')} applies to {supported}."
        )
    render_options, dataset, settings = _load_inputs(data, options)
    animation = _build_lesson(name, dataset, settings, render_options)
    warn_of_style_conflicts(animation.sequence, theme is not None)
    return animation


@reject_unknown_keywords
def course(
    folder: str | os.PathLike[str],
    data: Any = None,
    *,
    lessons: Names | None = None,
    x: Any = None,
    y: Any = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
    residual_threshold: float | ThresholdRule | None = None,
    seed: int = 0,
    lang: Language = "en",
    theme: ThemeName | None = None,
    size: tuple[int, int] | str = (800, 500),
    title: str = "",
    style: StyleSource | None = None,
    speed: float = 1.0,
    no_motion: bool = False,
    slides: bool = False,
    force: bool = False,
) -> Path:
    """Write the main animation and the lessons as offline HTML pages, or as slides.

    Parameters
    ----------
    folder : path
        The output directory. A name that ends in .pptx, or in .pdf with `slides`, gives one file
        of slides instead.
    lessons : str or sequence of str, optional
        The lessons to include, in order; by default, all. The main animation comes first, unless
        its name "ransac" is among them.
    data, x, y, encoding, sheet, residual_threshold, seed
        As for `lesson`.
    lang, theme, size, title, style, speed, no_motion, slides, force
        As for `animate`.

    Returns
    -------
    Path
        The index page, or the file of slides.

    Examples
    --------
    >>> index_path = rv.course("course", lessons=["why", "threshold"], lang="ja")
    """
    render_options, dataset, settings = _load_inputs(data, locals())
    from ransac_viz.export.course import PARTS, write_course

    names = PARTS if lessons is None else _select_parts(lessons, main_part=PARTS[0])

    @cache
    def build_part(name: str) -> Animation:
        if name in LESSONS:
            return _build_lesson(name, dataset, settings, render_options)
        run = solve(dataset, settings) if dataset else fit(seed=settings.seed)
        return build_animation(run, render_options)

    path, inputs = expand_path(folder), InputFiles(dataset, render_options)
    if path.suffix.lower() == ".pdf" and not slides:
        raise InputError(
            f"For a PDF of slides, add {format_option('slides', True)}. Otherwise the output is a "
            "directory, whose index page prints as a handout."
        )
    if slides or path.suffix.lower() == ".pptx":
        format = detect_format(path, slides)
        check_writable(path, inputs)
        sequences = [build_part(name).sequence for name in names]
        duration_ms = sum(sum(sequence.durations) for sequence in sequences)
        course_title = build_course_title(render_options, names, duration_ms)
        write_file(path, encode_slides(sequences, format, GIF_SHADE_COUNT, course_title), inputs)
        return path
    return write_course(path, render_options, build_part, inputs, names=names)


def _require_lesson(name: object) -> None:
    if not isinstance(name, str) or name not in LESSONS:
        raise InputError(f"There is no lesson {name!r}. The lessons are {', '.join(LESSONS)}.")


def _select_parts(lessons: Names, main_part: str) -> list[str]:
    """`main_part` is first, unless `lessons` gives its position."""
    names = parse_names(lessons)
    require_valid(bool(names), "lessons", lessons, "one or more names, such as why,threshold")
    for name in names:
        if name != main_part:
            _require_lesson(name)
    return list(dict.fromkeys(names if main_part in names else [main_part, *names]))


def _load_inputs(
    data: Any, options: Mapping[str, Any]
) -> tuple[RenderOptions, Dataset | None, RansacOptions]:
    render_options = RenderOptions.from_mapping(options)
    if data is not None:
        source, settings = load_source(data, options)
        return render_options, source.data, settings
    for name in LoadOptions.select_specified(options) | RansacOptions.select_specified(options):
        if name != "seed":
            raise InputError(
                f"{format_option(name)} applies to your own data. Add {format_option('data')}."
            )
    return render_options, None, RansacOptions.from_mapping(options)


def _build_lesson(
    name: str, data: Dataset | None, settings: RansacOptions, render_options: RenderOptions
) -> Animation:
    scene = build_lesson_scene(name, data if LESSONS[name].accepts_data else None, settings)
    return Animation(lambda max_points: scene, render_options, InputFiles(data))
