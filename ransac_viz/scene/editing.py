"""An author's edits: selecting clips, replacing captions, and concatenating scenes."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from ransac_viz.common.errors import InputError
from ransac_viz.scene.clips import Clip, Keyframe, Motion, Priority, Scene, Step
from ransac_viz.scene.interpolation import find_source
from ransac_viz.scene.messages import Message

EMPTY_STEP = Step(())
FINAL_PAUSE_MS = 1600  # at least, on the last step of a selection


def require_clip_names(names: Sequence[str], known: Sequence[str]) -> None:
    for name in names:
        if name not in known:
            raise InputError(f"There is no clip {name!r} here. The clips are {', '.join(known)}.")


def select_clips(scene: Scene, names: Sequence[str]) -> Scene:
    """Return the clips of each of `names`, in that order. The scheduler then omits no name."""
    require_clip_names(names, scene.clip_names)
    clips = _require_names(scene.clips, names)
    indices = [i for name in names for i, clip in enumerate(clips) if clip.name == name]
    if len(names) == 1:  # a loop has no time for an aside, such as a skipped trial
        indices = [i for i in indices if clips[i].is_key or clips[i].priority > Priority.DETAIL]
    selected = []
    for previous_index, index in zip([None, *indices], indices, strict=False):
        clip = clips[index]
        if previous_index != index - 1 and not clip.cut_from:
            steps = [*(each.steps[-1] for each in clips[:index]), clip.steps[0]]
            clip = replace(clip, cut_from=find_source(steps, index) or EMPTY_STEP)
        selected.append(clip)
    if not scene.is_scheduled:
        selected[-1] = _add_final_pause(selected[-1])
    return replace(scene, clips=tuple(selected))


def replace_caption(scene: Scene, name: str, markup: str) -> Scene:
    """Give `markup` to every clip called `name`. The scheduler then shows at least one of them."""
    clips = _require_names(scene.clips, [name])
    return replace(
        scene,
        clips=tuple(replace(c, custom_caption=markup) if c.name == name else c for c in clips),
    )


def concat_scenes(title: Message, parts: Sequence[Sequence[Clip]]) -> Scene:
    """Each of `parts` is a result of `convert_to_clips`."""
    first, *later = parts
    clips = list(first)
    for opening, *rest in later:
        clips += [replace(opening, cut_from=opening.cut_from or EMPTY_STEP), *rest]
    return Scene(title, tuple(clips), is_scheduled=True)


def convert_to_clips(
    keyframes: Sequence[Keyframe], durations: Sequence[int], title: str
) -> Iterator[Clip]:
    """Yield clips that reproduce `keyframes` in a Scene with `is_scheduled`."""
    timed = zip(keyframes, durations, strict=True)
    for clip, group in groupby(timed, lambda pair: pair[0].clip):
        pairs = list(group)
        first = pairs[0][0]
        yield replace(
            clip,
            steps=tuple(replace(keyframe.step, min_ms=ms) for keyframe, ms in pairs),
            caption=first.message,
            custom_caption=first.caption,
            cut_from=first.lead_in or clip.cut_from,
            title=clip.title or title,
        )


def _add_final_pause(clip: Clip) -> Clip:
    *steps, last = clip.steps
    if last.motion is Motion.LINEAR:  # it moves for all of its duration
        steps, last = [*steps, last], replace(last, motion=Motion.CUT, min_ms=0)
    return replace(clip, steps=(*steps, replace(last, min_ms=max(last.min_ms, FINAL_PAUSE_MS))))


def _require_names(clips: Sequence[Clip], names: Sequence[str]) -> list[Clip]:
    """Return `clips`, with the most important one of each of `names` made REQUIRED."""
    ranked = sorted(clips, key=lambda clip: (clip.priority, clip.is_key))
    required = {clip.name: clip for clip in ranked if clip.name in names}.values()
    return [replace(c, priority=Priority.REQUIRED) if c in required else c for c in clips]
