"""Selects the clips and steps of a Scene that fit a duration, and gives each step its time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import accumulate, groupby, pairwise

import numpy as np

from ransac_viz.common.errors import InputError
from ransac_viz.common.option_names import format_option
from ransac_viz.options.render import RenderOptions
from ransac_viz.scene.clips import Clip, Keyframe, Motion, Priority, Scene, Step
from ransac_viz.scene.editing import EMPTY_STEP, select_clips
from ransac_viz.scene.interpolation import LEAD_IN_MS, build_lead_in
from ransac_viz.scene.localization import MessageFormatter, compute_reading_ms

OPTIONAL_STEP_COUNTS = (50, 36, 26, 20, 16, 13, 10, 8, 6, 4)
SHORT_TIME_FACTOR = 0.55  # of a step's `min_ms`, in a short version
MIN_STEP_MS = 120
MIN_CUT_MS = 340  # a CUT step may change a large area, which must not flash over 3 times a second
MIN_LOOP_MS, MAX_LOOP_MS = 3000, 6000  # of one clip name alone
LOOP_PAUSE_MS = 1000  # added within those limits, since no next step prolongs the last picture


@dataclass(frozen=True)
class Budget:
    duration_ms: int | None = None  # exactly; None allows up to `Scene.max_ms`
    max_optional_steps: int | None = OPTIONAL_STEP_COUNTS[0]  # None keeps all, for any duration
    clip_names: tuple[str, ...] = ()  # empty for the whole scene

    @classmethod
    def from_options(cls, options: RenderOptions) -> "Budget":
        return cls(
            None if options.duration is None else round(1000 * options.duration),
            None if options.every_trial else OPTIONAL_STEP_COUNTS[0],
            options.clip_names,
        )

    @property
    def is_loop(self) -> bool:
        return len(self.clip_names) == 1


@dataclass(frozen=True)
class _Selection:
    optional_step_count: int | None
    min_priority: Priority = Priority.DETAIL
    is_short: bool = False


def schedule_scene(scene: Scene, formatter: MessageFormatter, budget: Budget) -> list[Keyframe]:
    """Return the keyframes of the longest selection that fits `budget`."""
    if budget.clip_names:
        scene = select_clips(scene, budget.clip_names)
    builder = _KeyframeBuilder(scene, formatter, budget)
    if scene.is_scheduled:
        return builder.build_keyframes(_Selection(budget.max_optional_steps))
    keyframes = builder.build_keyframes(_find_selection(scene, formatter, budget))
    total_ms = sum_durations(keyframes)
    if budget.duration_ms is None:
        loop_ms = min(MAX_LOOP_MS, max(MIN_LOOP_MS, total_ms + LOOP_PAUSE_MS))
        return _stretch_keyframes(keyframes, max(total_ms, loop_ms) if budget.is_loop else total_ms)
    has_custom_text = formatter.overrides or any(clip.custom_caption for clip in scene.clips)
    if total_ms > budget.duration_ms and has_custom_text:
        raise InputError(
            f"Your captions take {total_ms / 1000:.1f} s to read, even in the shortest version. "
            f"Shorten them (in a style, those under short), or raise {format_option('duration')}."
        )
    return _stretch_keyframes(keyframes, budget.duration_ms)


def sum_durations(keyframes: Sequence[Keyframe]) -> int:
    return sum(keyframe.duration_ms for keyframe in keyframes)


def select_evenly[T](items: Sequence[T], max_count: int) -> list[T]:
    """Return at most `max_count` evenly spaced items, including the last."""
    indices = np.linspace(len(items) - 1, 0, min(max_count, len(items))).round().astype(int)
    return [items[index] for index in indices[::-1]]


def _find_selection(scene: Scene, formatter: MessageFormatter, budget: Budget) -> _Selection:
    """Return the first selection that fits `budget`, or else the shortest."""
    if budget.max_optional_steps is None:
        return _Selection(None)
    if budget.duration_ms is None:
        # Custom captions may lengthen an animation, but remove no step. A whole scene is measured
        # in English, so that every language shows the same steps.
        formatter = MessageFormatter(formatter.lang if budget.is_loop else "en")
        scene = replace(scene, clips=tuple(replace(c, custom_caption=None) for c in scene.clips))
    max_ms = budget.duration_ms or (MAX_LOOP_MS if budget.is_loop else scene.max_ms)
    builder = _KeyframeBuilder(scene, formatter, budget)
    *selections, shortest = _generate_selections(scene, budget)
    fitting = (s for s in selections if sum_durations(builder.build_keyframes(s)) <= max_ms)
    return next(fitting, shortest)


def _generate_selections(scene: Scene, budget: Budget) -> Iterator[_Selection]:
    """Yield the candidate selections, from the longest to the shortest."""
    counts = [min(count, budget.max_optional_steps or 0) for count in OPTIONAL_STEP_COUNTS]
    is_limited = budget.duration_ms or budget.is_loop
    levels = [(priority, False) for priority in Priority if priority < Priority.REQUIRED]
    if budget.is_loop or (is_limited and not any(clip.short_caption for clip in scene.clips)):
        # A short version removes no explanation here, so it comes before any omission.
        yield _Selection(counts[0])
        levels = [(priority, True) for priority in Priority]
    elif is_limited:
        levels += [(Priority.HIGH, True), (Priority.REQUIRED, True)]
    for priority, is_short in levels:
        yield from (_Selection(count, priority, is_short) for count in counts)
    if is_limited:
        yield _Selection(min(1, counts[0]) if budget.clip_names else 0, Priority.REQUIRED, True)


class _KeyframeBuilder:
    def __init__(self, scene: Scene, formatter: MessageFormatter, budget: Budget) -> None:
        self._scene, self._format, self._budget = scene, cache(formatter), budget

    def build_keyframes(self, selection: _Selection) -> list[Keyframe]:
        keyframes: list[Keyframe] = []
        last_trial, cut_from = -1, None
        for clip, steps in self._select_steps(selection):
            if clip.cut_from:  # the trials before a selected clip do not set `skips_trials`
                last_trial, cut_from = (clip.steps[0].trial_index or 0) - 1, clip.cut_from
            if not steps:
                continue
            trials = [last_trial, *(s.trial_index for s in steps if s.trial_index is not None)]
            has_gap, last_trial = any(b > a + 1 for a, b in pairwise(trials)), trials[-1]
            first, *rest = self._build_clip(clip, steps, selection.is_short, has_gap)
            # A selection of several names opens on a complete picture, like a whole scene.
            if cut_from and (keyframes or len(self._budget.clip_names) <= 1):
                first = self._add_lead_in(first, cut_from)
            keyframes, cut_from = [*keyframes, first, *rest], None
        if self._scene.is_scheduled:
            return keyframes
        by_caption = groupby(keyframes, lambda keyframe: keyframe.caption)
        return [each for _, group in by_caption for each in _add_reading_time(list(group))]

    def _select_steps(self, selection: _Selection) -> Iterator[tuple[Clip, list[Step]]]:
        """Yield every clip with its remaining steps. A clip name that was requested keeps one."""
        clips = [clip for clip in self._scene.clips if clip.priority >= selection.min_priority]
        optional = [step for clip in clips for step in clip.steps if step.is_optional]
        count = selection.optional_step_count
        kept = set(optional if count is None else select_evenly(optional, count))
        kept.update(step for clip in clips for step in clip.steps if not step.is_optional)
        for name in self._budget.clip_names:
            steps = [step for clip in clips if clip.name == name for step in clip.steps]
            kept.update(steps[-1:] if kept.isdisjoint(steps) else ())
        for clip in self._scene.clips:
            yield clip, [step for step in clip.steps if step in kept] if clip in clips else []

    def _build_clip(
        self, clip: Clip, steps: Sequence[Step], is_short: bool, has_gap: bool
    ) -> Iterator[Keyframe]:
        message = (is_short and clip.short_caption) or clip.caption
        text = self._format(message).replace("\n", " ")
        caption = text if clip.custom_caption is None else clip.custom_caption
        for step in steps:
            duration_ms = _compute_short_ms(step) if is_short else step.min_ms
            is_key = clip.is_key and step is steps[-1]
            yield Keyframe(
                clip, step, message, caption, duration_ms, is_key, has_gap, caption or text
            )

    def _add_lead_in(self, keyframe: Keyframe, cut_from: Step) -> Keyframe:
        step, is_only_step = keyframe.step, len(keyframe.clip.steps) == 1
        if step.motion is Motion.CUT and not is_only_step:
            return keyframe
        lead_in = build_lead_in(cut_from, step)
        if is_only_step and not lead_in:  # the clip would have no motion, so all its layers enter
            lead_in = build_lead_in(EMPTY_STEP, step)
        extra_ms = LEAD_IN_MS if lead_in and not self._scene.is_scheduled else 0
        return replace(keyframe, lead_in=lead_in, duration_ms=keyframe.duration_ms + extra_ms)


def _compute_short_ms(step: Step) -> int:
    min_ms = MIN_CUT_MS if step.motion is Motion.CUT else MIN_STEP_MS
    return min(step.min_ms, max(min_ms, round(SHORT_TIME_FACTOR * step.min_ms)))


def _add_reading_time(keyframes: list[Keyframe]) -> list[Keyframe]:
    """Lengthen keyframes that share a caption until it can be read."""
    reading_ms = compute_reading_ms(keyframes[0].caption)
    return _stretch_keyframes(keyframes, max(reading_ms, sum_durations(keyframes)))


def _stretch_keyframes(keyframes: list[Keyframe], total_ms: int) -> list[Keyframe]:
    """Scale the durations to sum to `total_ms`. Those of FAST steps change only if all are FAST."""
    weights = [0 if each.step.motion is Motion.FAST else each.duration_ms for each in keyframes]
    weights = weights if any(weights) else [each.duration_ms for each in keyframes]
    ratio = (total_ms - sum_durations(keyframes)) / sum(weights)
    offsets = pairwise(round(ratio * weight) for weight in accumulate(weights, initial=0))
    return [
        replace(keyframe, duration_ms=keyframe.duration_ms + end - start)
        for keyframe, (start, end) in zip(keyframes, offsets, strict=True)
    ]
