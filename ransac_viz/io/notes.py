"""Format a Dataset's notes and skipped rows for the user."""

from collections import defaultdict

from ransac_viz.core.data import Dataset

MAX_LISTED_COUNT = 10
EMPTY_PIXEL_REASON = "no depth"


def count_empty_pixels(data: Dataset) -> int:
    """Return the number of pixels of a depth image that have no return."""
    return sum(row.reason == EMPTY_PIXEL_REASON for row in data.skipped)


def format_load_notes(data: Dataset) -> list[str]:
    notes = [f"Note: {text}" for text in data.notes]
    if count := count_empty_pixels(data):
        return [*notes, f"Skipped {count:,} pixel{'s' * (count > 1)} with no return."]
    lines_by_reason = defaultdict(list)
    for row in data.skipped:
        lines_by_reason[row.reason].append(row.line)
    for reason, lines in list(lines_by_reason.items())[:MAX_LISTED_COUNT]:
        line_numbers = ", ".join(map(str, lines[:MAX_LISTED_COUNT]))
        suffix = (
            f" and {len(lines) - MAX_LISTED_COUNT:,} more" if len(lines) > MAX_LISTED_COUNT else ""
        )
        notes.append(f"Skipped line{'s' * (len(lines) > 1)} {line_numbers}{suffix}: {reason}")
    if len(data.skipped) > MAX_LISTED_COUNT:
        notes.append(
            f"{len(data.skipped):,} rows were skipped in all; `ransac-viz fit --json` lists each."
        )
    return notes
