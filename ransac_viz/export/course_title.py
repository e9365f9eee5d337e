"""The title of a course, which states its length. Its index page and its slides share it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ransac_viz.layout.primitives import Box, Primitive
from ransac_viz.layout.text import SMALL_SIZE, draw_text
from ransac_viz.options.render import RenderOptions
from ransac_viz.scene.localization import MessageFormatter
from ransac_viz.storyboards.lessons import get_question

DISCUSSION_MINUTES = 2  # for each part
MAX_LINE_HEIGHT = 48
TEXT_TO_LINE_RATIO = 0.62


@dataclass(frozen=True)
class CourseTitle:
    heading: str
    session_length: str  # follows `heading`
    length: str  # a sentence with the minutes of animation and of the whole session
    parts: tuple[str, ...]  # the title of each

    @property
    def text(self) -> str:
        return f"{self.heading} {self.session_length}"

    def draw_contents(self, box: Box) -> Iterator[Primitive]:
        """Yield `length` and a numbered list of `parts`."""
        yield draw_text(self.length, box.left, box.top + 24, role="muted", max_width=box.width)
        top = box.top + MAX_LINE_HEIGHT
        line_height = min(MAX_LINE_HEIGHT, (box.bottom - top - 12) / len(self.parts))
        size = max(SMALL_SIZE, TEXT_TO_LINE_RATIO * line_height)
        for number, part in enumerate(self.parts, 1):
            x, y = box.left + 1.3 * size, top + number * line_height
            yield draw_text(str(number), x, y, size, "best", align=1, is_bold=True)
            yield draw_text(part, x + size / 2, y, size, max_width=box.right - x - size)


def build_course_title(
    options: RenderOptions, names: Sequence[str], duration_ms: int
) -> CourseTitle:
    """`duration_ms` is the total of the animations `names`."""
    format_plain = MessageFormatter(options.lang).format_plain
    minutes = max(1, round(duration_ms / 60_000))
    session_minutes = minutes + DISCUSSION_MINUTES * len(names)
    fields = {"parts": len(names), "minutes": minutes, "session_minutes": session_minutes}
    return CourseTitle(
        options.title or format_plain("course.title"),
        format_plain("course_page.session_length", minutes=session_minutes),
        format_plain("course.length", **fields),
        tuple(format_plain(get_question(name)) for name in names),
    )
