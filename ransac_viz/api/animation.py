"""`Animation`: keyframes and render options, with the methods that export them."""

import base64
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, overload

from ransac_viz.backends.frame_sequence import FrameSequence
from ransac_viz.common.errors import InputError
from ransac_viz.export.budget import Encoded, SceneFactory, encode_within_limit
from ransac_viz.export.files import check_writable, open_transaction
from ransac_viz.export.formats import detect_format, measure_file
from ransac_viz.export.frames import build_frames_directory
from ransac_viz.export.input_files import InputFiles, expand_path
from ransac_viz.layout.primitives import Pixels
from ransac_viz.options.checks import reject_unknown_keywords
from ransac_viz.options.render import FrameFormat, RenderOptions
from ransac_viz.scene import editing
from ransac_viz.scene.clips import Clip, Keyframe, Scene
from ransac_viz.scene.style_captions import convert_to_markup

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# A concatenation takes these from its parts, which must agree on them.
SHARED_OPTIONS = ("size", "lang", "theme", "style", "no_motion")
MAX_CAPTION_LENGTH = 200


@dataclass(frozen=True)
class SavedFile:
    """The file that `Animation.save` wrote. It can be used as a path."""

    path: Path
    n_bytes: int
    n_frames: int
    seconds: float
    size: tuple[int, int]
    reductions: tuple[str, ...]  # the quality reductions that the size limit required

    def __fspath__(self) -> str:
        return str(self.path)


class Animation:
    """The result of `animate`, `lesson` or `Report.animate`. Frames are rendered on demand.

    A notebook displays it as a GIF.

    Examples
    --------
    >>> animation = rv.animate(rv.fit("stars"))
    >>> len(animation.durations) == len(animation.frames())
    True
    """

    def __init__(
        self,
        build_scene: SceneFactory,
        render_options: RenderOptions,
        inputs: InputFiles | None = None,
    ) -> None:
        self.render_options = render_options
        self._build_scene = cache(build_scene)
        self._inputs = InputFiles(inputs, render_options)
        self.sequence = FrameSequence(self._build_scene(None), render_options)
        render_options.check_frame_count(len(self.beats))

    def __repr__(self) -> str:
        return f"<Animation: {len(self.beats)} frames, {sum(self.durations) / 1000:.1f} s>"

    @property
    def beats(self) -> Sequence[Keyframe]:
        """The keyframes: the content and caption of each frame."""
        return self.sequence.keyframes

    @property
    def durations(self) -> list[int]:
        """The duration of each keyframe, in milliseconds."""
        return self.sequence.durations

    @property
    def clip_names(self) -> list[str]:
        """The names that `select_clips` and `replace_caption` accept, in order."""
        return list(self.render_options.clip_names) or self.sequence.scene.clip_names

    def select_clips(self, *names: str) -> "Animation":
        """Return an animation of only these clips. One name alone gives a loop of 3 to 6 seconds.

        Parameters
        ----------
        names : str
            Items of `clip_names`, in the order in which to show them.

        Returns
        -------
        Animation

        Examples
        --------
        >>> rv.animate(rv.fit("stars")).select_clips("count", "result").clip_names
        ['count', 'result']
        """
        is_list = len(names) == 1 and isinstance(names[0], list | tuple)
        options = replace(self.render_options, clips=names[0] if is_list else names)
        editing.require_clip_names(options.clip_names, self.clip_names)
        return Animation(self._build_scene, options, self._inputs)

    @reject_unknown_keywords
    def replace_caption(self, name: str, text: str) -> "Animation":
        """Return an animation in which one clip has another caption.

        Parameters
        ----------
        name : str
            An item of `clip_names`.
        text : str
            Shown throughout that clip, for long enough to be read. A color name of a style marks
            words, as in "<inlier>Blue points</> vote". Everything else is literal.

        Returns
        -------
        Animation

        Examples
        --------
        >>> animation = rv.animate(rv.fit("stars")).replace_caption("data", "47 stars in Cygnus")
        >>> animation.beats[0].caption
        '47 stars in Cygnus'
        """
        editing.require_clip_names([name], self.clip_names)
        if not isinstance(text, str) or len(text) > MAX_CAPTION_LENGTH:
            raise InputError(f"`text` must be a string of at most {MAX_CAPTION_LENGTH} characters.")

        def build_scene(max_points: int | None) -> Scene:
            scene = self._build_scene(max_points)
            return editing.replace_caption(scene, name, convert_to_markup(text))

        return Animation(build_scene, self.render_options, self._inputs)

    def frames(self) -> Sequence[Pixels]:
        """Return the keyframes as images, each rendered when it is accessed.

        Returns
        -------
        sequence of ndarray
            RGB arrays of shape (height, width, 3).

        Examples
        --------
        >>> rv.animate(rv.fit("stars")).frames()[-1].shape
        (500, 800, 3)
        """
        return _LazyFrames(self.sequence)

    @reject_unknown_keywords
    def figure(self, beat: int | Keyframe = -1) -> "Figure":
        """Draw one keyframe as a matplotlib Figure, whose Axes are in data coordinates.

        Parameters
        ----------
        beat : int or keyframe
            An index into `beats`, or one of its items.

        Returns
        -------
        matplotlib.figure.Figure

        Examples
        --------
        >>> rv.animate(rv.fit("stars")).figure(-1).savefig("result.png")
        """
        from ransac_viz.backends.figure import build_figure

        keyframe = beat if isinstance(beat, Keyframe) else self.beats[beat]
        return build_figure(self.sequence.compose(keyframe), self.render_options)

    @reject_unknown_keywords
    def encode(self, format: str = "gif") -> Encoded:
        """Encode the animation in memory.

        Parameters
        ----------
        format : str
            A file extension that `save` accepts, without the dot.

        Returns
        -------
        object
            Its attribute `content` holds the bytes of the file.

        Examples
        --------
        >>> rv.animate(rv.fit("stars"), duration=6, no_motion=True).encode("gif").content[:6]
        b'GIF89a'
        """

        return encode_within_limit(self.sequence, self._build_scene, format)

    @reject_unknown_keywords
    def save(self, path: str | os.PathLike[str]) -> SavedFile:
        """Write the animation to a file, and its frames too if the option `frames` is set.

        Parameters
        ----------
        path : path
            The extension selects the format: .gif, .webp, .apng, .mp4 or .html for an animation,
            .png, .svg or .pdf for a one-page storyboard, or .pptx for slides.

        Returns
        -------
        SavedFile
            With `path`, `n_bytes`, `n_frames`, `seconds` and `size`.

        Examples
        --------
        >>> rv.animate(rv.fit("stars"), duration=6, no_motion=True).save("ransac.gif").size
        (800, 500)
        """
        path = expand_path(path)
        format = detect_format(path, self.render_options.slides)
        check_writable(path, self._inputs)
        with open_transaction(self._inputs) as batch:
            if self.render_options.frames is not None:
                build_frames_directory(
                    self.render_options.frames, self.sequence, self.render_options
                ).stage_files(batch)
            encoded = self.encode(format)
            batch.write(path, encoded.content)
        n_frames, seconds, size = measure_file(encoded.sequence, format, encoded.content)
        return SavedFile(path, len(encoded.content), n_frames, seconds, size, encoded.reductions)

    @reject_unknown_keywords
    def save_frames(
        self,
        folder: str | os.PathLike[str],
        *,
        frames_format: FrameFormat | None = None,
        key_frames: bool | None = None,
        force: bool | None = None,
    ) -> list[Path]:
        """Write the keyframes as numbered image files.

        Parameters
        ----------
        folder : path
            The output directory.
        frames_format, key_frames, force : optional
            As for `animate`. By default, the values that this animation was created with.

        Returns
        -------
        list of Path

        Examples
        --------
        >>> rv.animate(rv.fit("stars"), duration=6).save_frames("stills")[0].name
        'frame-0001.png'
        """
        render_options = replace(self.render_options, **RenderOptions.select_specified(locals()))
        return build_frames_directory(folder, self.sequence, render_options).write(self._inputs)

    def _repr_html_(self) -> str:
        gif = base64.b64encode(self.encode().content).decode()
        return f'<img src="data:image/gif;base64,{gif}" alt="RANSAC" style="max-width:100%">'

    def _convert_to_clips(self, max_points: int | None) -> list[Clip]:
        sequence = FrameSequence(self._build_scene(max_points), self.render_options)
        title = self.render_options.title
        return list(editing.convert_to_clips(sequence.keyframes, sequence.durations, title))


@reject_unknown_keywords
def concat_animations(animations: Iterable[Animation]) -> Animation:
    """Join animations, which may be of different runs, into one.

    Parameters
    ----------
    animations : iterable of Animation
        With the same `size`, `lang`, `theme`, `style` and `no_motion`. Each keeps its clips,
        captions, title and timing. Options of the file, such as `no_loop`, are the first one's.

    Returns
    -------
    Animation

    Examples
    --------
    >>> runs = [rv.fit("stars", residual_threshold=threshold) for threshold in (0.2, 0.6)]
    >>> joined = rv.concat_animations([rv.animate(run, clips="result") for run in runs])
    >>> len(joined.beats)
    2
    """
    parts = list(animations) if isinstance(animations, Iterable) else []
    if not parts or not all(isinstance(part, Animation) for part in parts):
        raise InputError("concat_animations takes a list of one or more results of `animate`.")
    for name in SHARED_OPTIONS:
        first, *others = (_get_shared_option(part.render_options, name) for part in parts)
        if any(value != first for value in others):
            raise InputError(f"The animations differ in `{name}`. Give all of them the same one.")

    def build_scene(max_points: int | None) -> Scene:
        clips = [part._convert_to_clips(max_points) for part in parts]
        return editing.concat_scenes(parts[0].sequence.scene.title, clips)

    options = [part.render_options for part in parts]
    titles = {each.title for each in options}
    joined_options = replace(
        options[0],
        title=options[0].title if len(titles) == 1 else "",
        # The parts have already applied the options that are reset here.
        speed=1.0,
        clips=None,
        no_captions=False,
        duration=None,
        every_trial=any(each.every_trial for each in options),
    )
    return Animation(build_scene, joined_options, InputFiles(*(part._inputs for part in parts)))


def _get_shared_option(options: RenderOptions, name: str) -> object:
    if name == "style":
        return dict(options.resolved_style.colors), dict(options.resolved_style.captions)
    return options.pixels if name == "size" else getattr(options, name)


class _LazyFrames(Sequence[Pixels]):
    def __init__(self, sequence: FrameSequence) -> None:
        self._sequence = sequence

    def __len__(self) -> int:
        return len(self._sequence.keyframes)

    @overload
    def __getitem__(self, index: int) -> Pixels: ...
    @overload
    def __getitem__(self, index: slice) -> list[Pixels]: ...
    def __getitem__(self, index: int | slice) -> Pixels | list[Pixels]:
        if isinstance(index, slice):
            return [self[position] for position in range(len(self))[index]]
        return self._sequence.render(self._sequence.keyframes[index])[..., :3].copy()
