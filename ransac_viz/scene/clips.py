"""A Scene is a sequence of Clips. The scheduler turns their Steps into Keyframes."""

from collections.abc import Hashable
from dataclasses import KW_ONLY, dataclass
from enum import Enum, IntEnum, auto

from ransac_viz.scene.layers import Label, Layer
from ransac_viz.scene.messages import Message

DEFAULT_MS = 30_000


@dataclass(frozen=True, eq=False)
class Panel:
    """Layers on one pair of axes. The type of `context` selects the view that draws them.

    Layers move between two steps only if their panels have the same context and position.
    """

    context: Hashable
    layers: tuple[Layer, ...] = ()
    title: Label | None = None  # for one of several panels

    def find_layers[L: Layer](self, layer_type: type[L]) -> list[L]:
        return [layer for layer in self.layers if isinstance(layer, layer_type)]


class Motion(Enum):
    """The transition from the previous step."""

    CUT = auto()
    FAST = auto()  # a few frames, for trials in quick succession
    EASED = auto()  # one phase after another, and then a rest
    LINEAR = auto()  # all phases at once, for the whole duration of the step


@dataclass(frozen=True, eq=False)
class Step:
    """One picture. It is complete in itself, so any other step can be omitted."""

    panels: tuple[Panel, ...]  # several are arranged in a grid
    side: Panel | None = None
    _: KW_ONLY
    min_ms: int = 1200
    motion: Motion = Motion.EASED
    is_optional: bool = False  # the scheduler omits these first
    trial_index: int | None = None  # a gap between consecutive indices sets `Keyframe.skips_trials`
    is_new_best: bool = False  # the player can jump to it
    quiz: "Quiz | None" = None


@dataclass(frozen=True, eq=False)
class Quiz:
    """What the player shows before a count, so that an audience can guess it."""

    step: Step
    question: Message
    answer: Message


@dataclass(frozen=True)
class Slider:
    """In the player, a range input over the steps of a Clip. `values` labels each step."""

    name: Message
    values: tuple[Message, ...]
    initial_index: int = 0


class Priority(IntEnum):
    """To fit a duration, the scheduler omits the clips of the lowest priority."""

    DETAIL = 0
    LOW = 1
    MEDIUM = 2
    HIGH = 3
    REQUIRED = 4


@dataclass(frozen=True, eq=False)
class Clip:
    """One idea: a caption, and the steps that are shown under it."""

    name: str  # several clips may share one
    caption: Message
    steps: tuple[Step, ...]
    _: KW_ONLY
    priority: Priority = Priority.REQUIRED
    short_caption: Message | None = None  # for a short duration
    is_key: bool = False  # its last step is one of the stills that summarize the scene
    notes: tuple[Message, ...] = ()  # paragraphs for a post or a speaker
    slider: Slider | None = None
    # The remaining fields are set by scene/editing.py, and not by a storyboard.
    custom_caption: str | None = None  # replaces `caption` and `short_caption`
    cut_from: Step | None = None  # the preceding step of the unedited scene, if it is not shown
    title: str = ""  # replaces the option `title`


@dataclass(frozen=True, eq=False)
class Scene:
    title: Message
    clips: tuple[Clip, ...]
    max_ms: int = DEFAULT_MS  # in English, unless the user gives a duration
    is_scheduled: bool = False  # every clip is shown, and each `min_ms` is the exact duration

    @property
    def clip_names(self) -> list[str]:
        return list(dict.fromkeys(clip.name for clip in self.clips))


@dataclass(frozen=True, eq=False)
class Keyframe:
    """A step as scheduled, with its localized caption."""

    clip: Clip
    step: Step
    message: Message  # the clip's caption, or its short one
    caption: str  # with color spans: "<inlier>12 inliers</>"; empty if it is hidden
    duration_ms: int
    is_key: bool = False
    skips_trials: bool = False
    description: str = ""  # the caption even if it is hidden, for alt text
    lead_in: Step | None = None  # the start of its transition, in place of the previous keyframe

    @property
    def name(self) -> str:
        return self.clip.name
