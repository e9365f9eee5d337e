"""The camera angles for a point cloud."""

import re
from typing import NamedTuple

from ransac_viz.options.checks import Check

DEGREES_PATTERN = r"\s*([-+]?\d{1,3}(?:\.\d+)?)\s*"
VIEWPOINT_PATTERN = re.compile(rf"{DEGREES_PATTERN},{DEGREES_PATTERN}(?:,\s*(-?[xyz])\s*)?")


class Viewpoint(NamedTuple):
    azimuth: float
    elevation: float
    up: str | None  # an axis such as "-y"; None detects it


def format_viewpoint(value: object) -> str:
    return ",".join(map(str, value)) if isinstance(value, tuple | list) else str(value)


def parse_viewpoint(value: object) -> Viewpoint | None:
    match = VIEWPOINT_PATTERN.fullmatch(format_viewpoint(value))
    if not match or abs(float(match[2])) > 90:
        return None
    return Viewpoint(float(match[1]), float(match[2]), match[3])


VIEWPOINT = Check("two angles such as 30,20, the second from -90 to 90", parse_viewpoint)
