"""`animate` and `post`: from a Run to an animation or a blog post."""

import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from ransac_viz.api.animation import Animation
from ransac_viz.common.errors import InputError
from ransac_viz.core.run import Run
from ransac_viz.export.input_files import InputFiles, expand_path
from ransac_viz.export.style_notes import warn_of_style_conflicts
from ransac_viz.options.axis_limits import Limits
from ransac_viz.options.checks import reject_unknown_keywords
from ransac_viz.options.render import (
    FrameFormat,
    Language,
    Names,
    PanelName,
    RenderOptions,
    ThemeName,
)
from ransac_viz.options.style import StyleSource
from ransac_viz.scene.clips import Scene
from ransac_viz.scene.contexts import build_plot_context
from ransac_viz.storyboards.run import build_run_scene


@reject_unknown_keywords
def animate(
    run: Run,
    *,
    lang: Language = "en",
    theme: ThemeName | None = None,
    size: tuple[int, int] | str = (800, 500),
    title: str = "",
    style: StyleSource | None = None,
    xlim: Limits | None = None,
    ylim: Limits | None = None,
    view: str | tuple[float, float] | None = None,
    speed: float = 1.0,
    no_motion: bool = False,
    clips: Names | None = None,
    no_captions: bool = False,
    no_loop: bool = False,
    duration: float | None = None,
    panel: PanelName = "chart",
    every_trial: bool = False,
    max_size: int | str | None = None,
    frames: str | os.PathLike[str] | None = None,
    frames_format: FrameFormat = "png",
    key_frames: bool = False,
    slides: bool = False,
    force: bool = False,
) -> Animation:
    """Create the animation of a run, to save or to display in a notebook.

    Parameters
    ----------
    run : Run
        The result of `fit`, `match` or `from_sklearn`.
    lang : "en", "ja" or "zh"
        The language of all text.
    theme : "light" or "dark", optional
        The color theme. By default "light", unless `style` sets the background color.
    size : tuple of int, or str
        The width and height in pixels, such as (800, 500) or "800x500", up to 1920x1080.
    title : str
        A line of text above the picture.
    style : path or mapping, optional
        Custom colors and captions. The function `style` generates a template.
    xlim, ylim : tuple or str, optional
        The axis limits, as two numbers or dates. A limit that is None comes from the data.
    view : tuple of float, or str, optional
        The camera's azimuth and elevation for a point cloud, in degrees. A string may also name
        the up axis, as in "30,20,-y".
    speed : float
        The playback speed factor.
    no_motion : bool
        Omit the interpolated frames between steps.
    clips : str or sequence of str, optional
        The clips to show, in order, such as ["sample", "fit"]. See `Animation.clip_names`.
    no_captions : bool
        Omit the headline, and give its space to the plot.
    no_loop : bool
        Play once, and stay on the last frame.
    duration : float, optional
        The length in seconds, reached with fewer steps and shorter captions.
    panel : "chart", "code" or "none"
        The panel beside the plot.
    every_trial : bool
        Show every trial, however long the run.
    max_size : int or str, optional
        The file size limit, in bytes or as text such as "500kB".
    frames : path, optional
        A directory into which `Animation.save` also writes the numbered frames.
    frames_format : "png" or "svg"
        The file format of those frames.
    key_frames : bool
        Of those frames, write only the key steps.
    slides : bool
        In a PDF, give each step a 16:9 page.
    force : bool
        In an output directory, also overwrite files that were edited or written by other programs.

    Returns
    -------
    Animation

    Examples
    --------
    >>> animation = rv.animate(rv.fit("stars"), lang="ja", size=(640, 400))
    >>> animation.frames()[0].shape
    (400, 640, 3)
    """
    render_options = RenderOptions.from_mapping(locals())
    animation = build_animation(run, render_options)
    warn_of_style_conflicts(animation.sequence, theme is not None)
    return animation


@reject_unknown_keywords
def post(
    run: Run,
    folder: str | os.PathLike[str],
    *,
    lang: Language = "en",
    theme: ThemeName | None = None,
    size: tuple[int, int] | str = (800, 500),
    title: str = "",
    style: StyleSource | None = None,
    xlim: Limits | None = None,
    ylim: Limits | None = None,
    view: str | tuple[float, float] | None = None,
    speed: float = 1.0,
    no_motion: bool = False,
    clips: Names | None = None,
    no_captions: bool = False,
    no_loop: bool = False,
    duration: float | None = None,
    panel: PanelName = "chart",
    every_trial: bool = False,
    max_size: int | str | None = None,
    force: bool = False,
) -> Path:
    """Write a blog post about a run: Markdown, a GIF and a still of each step, a player and code.

    Parameters
    ----------
    run : Run
        The result of `fit`, `match` or `from_sklearn`.
    folder : path
        The output directory.
    lang, theme, size, title, style, xlim, ylim, view, speed, no_motion, duration, panel
        As for `animate`.
    clips, no_captions, no_loop, every_trial, max_size, force
        As for `animate`. `max_size` applies to each GIF. `clips`, `duration` and `every_trial`
        apply to the main GIF and the player, and the article always has every step.

    Returns
    -------
    Path
        The post's index.md.

    Examples
    --------
    >>> index_path = rv.post(rv.fit("stars"), "post", lang="zh")
    """
    options = RenderOptions.from_mapping(locals())
    from ransac_viz.export.post import SHORT_SECONDS, write_post

    animation = build_animation(run, options)
    unedited = replace(options, clips=None, duration=None, every_trial=False)
    short = build_animation(run, replace(unedited, duration=SHORT_SECONDS, speed=1.0))
    warn_of_style_conflicts(animation.sequence, theme is not None, short.sequence)
    # `max_size` is the blog host's limit on images, so it does not apply to the player.
    player = build_animation(run, replace(options, max_size=None))
    encoders: dict[str, Callable[[], bytes]] = {
        "short.gif": lambda: short.encode("gif").content,
        "ransac.gif": lambda: animation.encode("gif").content,
        "player.html": lambda: player.encode("html").content,
    }
    select_clips = build_animation(run, unedited).select_clips
    return write_post(
        expand_path(folder),
        run,
        options,
        encoders,
        encode_loop=None if options.no_motion else lambda name: select_clips(name).encode().content,
    )


def build_animation(run: Run, render_options: RenderOptions) -> Animation:
    if not isinstance(run, Run):
        raise InputError("animate takes a Run. Call animate(fit(x, y)).")
    if render_options.every_trial:
        render_options.check_frame_count(len(run.trials))

    def build_scene(max_points: int | None) -> Scene:
        return build_run_scene(run, render_options, build_plot_context(run, max_points))

    return Animation(build_scene, render_options, InputFiles(run.data))
