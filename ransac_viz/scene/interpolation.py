"""From Keyframes to frames: each step moves in from the previous one, phase by phase, and rests."""

import math
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, compress, pairwise

from ransac_viz.scene.clips import Keyframe, Motion, Panel, Step
from ransac_viz.scene.layers import Layer, Phase

MAX_FRAMES = 300  # the lowest limit among blog hosts
FRAME_MS = 40
CAMERA_FRAME_MS = 70  # each such frame changes every pixel, and so costs many bytes
MIN_FRAME_MS = 20  # browsers show a shorter frame for 100 ms
LEAD_IN_MS = 700  # on a lead-in, before its transition starts
LEAD_IN_FRAME_FACTOR = 2  # that transition is slower, since the viewer has seen no step before it
LOOP_FADE_FRAME_COUNT = 4
LOOP_END_MS = 200
MAX_MOVING_FRACTIONS = {Motion.EASED: 0.8, Motion.FAST: 0.3}  # of a keyframe's duration
FRAME_COUNTS = {
    Motion.EASED: {
        Phase.CAMERA: 10,
        Phase.SAMPLE: 3,
        Phase.FIT: 5,
        Phase.COUNT: 6,
        Phase.TALLY: 11,
    },
    Motion.FAST: {Phase.FIT: 1, Phase.COUNT: 1},
}

type FrameCounts = dict[Phase, int]


@dataclass(frozen=True)
class Progress:
    phases: Mapping[Phase, float]  # from 0 to 1; a phase that is absent has finished
    fade_out: float  # of the layers that only the previous step has


@dataclass(frozen=True, eq=False)
class Frame:
    keyframe_index: int
    duration_ms: int
    keyframe: Keyframe
    previous: Step | None = None
    progress: Progress | None = None  # None at rest

    def interpolate_step(self) -> Step:
        step, progress = self.keyframe.step, self.progress
        if self.previous is None or progress is None:
            return step
        panels = [_interpolate_panel(*pair, progress) for pair in _pair_panels(self.previous, step)]
        side = panels.pop() if step.side else None
        return replace(step, panels=tuple(panels), side=side)


@dataclass(frozen=True)
class _Transition:
    source: Step | None
    motion: Motion
    counts: FrameCounts
    lead_in_ms: int = 0


def build_lead_in(previous: Step, step: Step) -> Step | None:
    """Return `step` before its transition from `previous`, or None if they have the same layers.

    It keeps only the layers that both have, so nothing of another clip is visible.
    """
    panels, is_moving = [], False
    for old, panel in _pair_panels(previous, step):
        pairs = [(layer, old.get(get_layer_id(layer))) for layer in panel.layers]
        is_moving |= any(_is_moving(*pair) for pair in pairs)
        if (
            step.motion is Motion.CUT
        ):  # changed layers must not be interpolated, so they enter as new
            pairs = [(new, new) for new, shared in pairs if not _is_moving(new, shared)]
        panels.append(replace(panel, layers=tuple(layer for _, layer in pairs if layer)))
    side = panels.pop() if step.side else None
    return Step(tuple(panels), side) if is_moving else None


def find_source(steps: Sequence[Step], index: int) -> Step | None:
    """Return the step that `steps[index]` moves in from. After other axes, a plot resumes."""
    step = steps[index]
    for distance in range(1, index + 1):
        earlier = steps[index - distance]
        if earlier.panels[0].context == step.panels[0].context:
            return earlier if distance == 1 else build_lead_in(earlier, step) or earlier
    return steps[index - 1] if index else None


def round_durations(keyframes: Sequence[Keyframe], speed: float) -> list[int]:
    """Return multiples of 10 ms, as GIF needs. Rounding the end times keeps the total exact."""
    ends = [int(round(end / speed, -1)) for end in accumulate(k.duration_ms for k in keyframes)]
    return [max(MIN_FRAME_MS, end - start) for start, end in pairwise([0, *ends])]


def build_frames(
    keyframes: Sequence[Keyframe], durations: Sequence[int], max_frames: int
) -> list[Frame]:
    """Every keyframe gets its frame at rest, even if that exceeds `max_frames`."""
    steps = [keyframe.step for keyframe in keyframes]
    sources = [find_source(steps, index) for index in range(len(steps))]
    transitions = [
        _plan_transition(*arguments)
        for arguments in zip(sources, keyframes, durations, strict=True)
    ]
    still_count = len(keyframes) + sum(bool(each.lead_in_ms) for each in transitions)
    counts = _limit_frames(transitions, max(0, max_frames - still_count))
    frames = []
    for index, (keyframe, transition) in enumerate(zip(keyframes, transitions, strict=True)):
        moving = [
            Frame(index, _get_frame_ms(phase), keyframe, transition.source, progress)
            for phase, progress in _generate_progress(counts[index], transition.motion)
        ]
        if moving and keyframe.lead_in:
            start = replace(keyframe, step=keyframe.lead_in)
            moving.insert(0, Frame(index, transition.lead_in_ms, start, None, Progress({}, 1)))
        rest_ms = durations[index] - sum(frame.duration_ms for frame in moving)
        frames += [*moving, Frame(index, rest_ms, keyframe)]
    return frames


def arrange_loop(frames: Sequence[Frame]) -> list[Frame]:
    """Rotate `frames`, so that they start and end on the first keyframe at rest.

    A preview then shows a complete picture. The last keyframe fades to the lead-in of the first.
    """
    rest_index = next(index for index, frame in enumerate(frames) if frame.progress is None)
    if rest_index == 0:
        return list(frames)
    (lead_in, *moving), (rest, *later) = frames[:rest_index], frames[rest_index:]
    last_step = frames[-1].keyframe.step
    count = 0 if last_step.motion is Motion.CUT else LOOP_FADE_FRAME_COUNT
    count = min(count, lead_in.duration_ms // (2 * FRAME_MS))
    fading = [
        Frame(0, FRAME_MS, lead_in.keyframe, last_step, Progress({}, (index + 1) / (count + 1)))
        for index in range(count)
    ]
    lead_in = replace(lead_in, duration_ms=lead_in.duration_ms - count * FRAME_MS)
    if rest.duration_ms < 2 * LOOP_END_MS:
        return [rest, *later, *fading, lead_in, *moving]
    first = replace(rest, duration_ms=rest.duration_ms - LOOP_END_MS)
    return [first, *later, *fading, lead_in, *moving, replace(rest, duration_ms=LOOP_END_MS)]


def _plan_transition(previous: Step | None, keyframe: Keyframe, duration_ms: int) -> _Transition:
    step, motion = keyframe.step, keyframe.step.motion
    if keyframe.lead_in:
        # A storyboard uses CUT where frames cost many bytes, so such a step gets no extra ones.
        motion, factor = (
            (Motion.EASED, 1) if motion is Motion.CUT else (motion, LEAD_IN_FRAME_FACTOR)
        )
        previous = keyframe.lead_in
        lead_in_ms = min(LEAD_IN_MS, duration_ms // 20 * 10)
    else:
        factor, lead_in_ms = 1, 0
    if previous is None or motion is Motion.CUT:
        return _Transition(previous, motion, {})
    phases = sorted({each for pair in _pair_panels(previous, step) for each in _find_phases(*pair)})
    counts = _count_frames(phases, motion, duration_ms - lead_in_ms, factor) if phases else {}
    return _Transition(previous, motion, counts, lead_in_ms)


def _count_frames(
    phases: list[Phase], motion: Motion, duration_ms: int, factor: int
) -> FrameCounts:
    if motion is Motion.LINEAR:
        return {Phase.FIT: duration_ms // FRAME_MS - 1}
    counts = {
        phase: FRAME_COUNTS[motion].get(phase, 0) * (1 if phase is Phase.CAMERA else factor)
        for phase in phases
    }
    moving_ms = sum(count * _get_frame_ms(phase) for phase, count in counts.items())
    max_ms = min(MAX_MOVING_FRACTIONS[motion] * duration_ms, duration_ms - MIN_FRAME_MS)
    return _scale_counts(counts, max_ms / max(1, moving_ms))


def _get_frame_ms(phase: Phase) -> int:
    return CAMERA_FRAME_MS if phase is Phase.CAMERA else FRAME_MS


def _limit_frames(transitions: Sequence[_Transition], limit: int) -> list[FrameCounts]:
    """Shorten the fast transitions first, and then all of them."""
    counts = [transition.counts for transition in transitions]
    for motions in ({Motion.FAST}, set(Motion)):
        is_reducible = [transition.motion in motions for transition in transitions]
        totals = [sum(each.values()) for each in counts]
        reducible = sum(compress(totals, is_reducible))
        factor = max(0, reducible + limit - sum(totals)) / max(1, reducible)
        counts = [
            _scale_counts(each, factor) if is_reduced else each
            for each, is_reduced in zip(counts, is_reducible, strict=True)
        ]
    return counts


def _scale_counts(counts: FrameCounts, factor: float) -> FrameCounts:
    return {phase: math.floor(count * min(1, factor)) for phase, count in counts.items()}


def _generate_progress(counts: FrameCounts, motion: Motion) -> Iterator[tuple[Phase, Progress]]:
    phases = [phase for phase, count in counts.items() if count > 0]
    for phase in phases:
        for index in range(counts[phase]):
            time = (index + 1) / (counts[phase] + 1)
            if motion is Motion.LINEAR:
                yield phase, Progress(dict.fromkeys(Phase, time), time)
                continue
            value = time * time * (3 - 2 * time) if motion is Motion.EASED else time
            waiting = {later: 0.0 for later in Phase if later > phase}
            is_fading = phase is phases[0] and motion is Motion.EASED
            yield phase, Progress({phase: value} | waiting, value if is_fading else 1.0)


def _pair_panels(previous: Step, step: Step) -> Iterator[tuple[dict[Hashable, Layer], Panel]]:
    """Yield each panel, after the layers that the same axes had in the previous step."""
    is_same_grid = len(previous.panels) == len(step.panels)
    old_panels = previous.panels if is_same_grid else [None] * len(step.panels)
    for old, new in zip((*old_panels, previous.side), (*step.panels, step.side), strict=True):
        if new:
            old_layers = old.layers if old and old.context == new.context else ()
            yield {get_layer_id(layer): layer for layer in old_layers}, new


def get_layer_id(layer: Layer) -> Hashable:
    return type(layer).__name__, layer.identity


def _is_moving(layer: Layer, previous: Layer | None) -> bool:
    return previous is None or layer.differs_from(previous)


def _find_phases(old: Mapping[Hashable, Layer], panel: Panel) -> set[Phase]:
    moving = (layer for layer in panel.layers if _is_moving(layer, old.get(get_layer_id(layer))))
    has_removed_layers = bool(old.keys() - map(get_layer_id, panel.layers))
    return {layer.phase for layer in moving} or ({Phase.SAMPLE} if has_removed_layers else set())


def _interpolate_panel(old: dict[Hashable, Layer], panel: Panel, progress: Progress) -> Panel:
    layers: list[Layer] = []
    for layer in panel.layers:
        previous, value = old.pop(get_layer_id(layer), None), progress.phases.get(layer.phase, 1)
        is_moving = value < 1 and _is_moving(layer, previous)
        layers += layer.interpolate(previous, value) if is_moving else (layer,)
    removed = old.values() if progress.fade_out < 1 else ()
    fading = [each for layer in removed for each in layer.fade_out(progress.fade_out)]
    return replace(panel, layers=(*fading, *layers))
