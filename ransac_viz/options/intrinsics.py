"""A pinhole camera's intrinsics, as "FX,FY,CX,CY", four numbers or a 3x3 camera matrix."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from ransac_viz.options.checks import Check, is_number

IntrinsicsLike = str | Iterable[float] | Iterable[Iterable[float]]


class Intrinsics(NamedTuple):
    """The focal lengths and the principal point, in pixels."""

    fx: float
    fy: float
    cx: float
    cy: float

    def __str__(self) -> str:
        return ",".join(str(value).removesuffix(".0") for value in self)


def parse_intrinsics(value: Any) -> Intrinsics | None:
    """Return None if `value` cannot be parsed, or if a focal length is not positive."""
    try:
        items: list[Any] = value.split(",") if isinstance(value, str) else list(value)
        match items:
            case [_, _, _] as rows:
                (fx, skew, cx), (zero, fy, cy), last_row = rows
                if (skew, zero, *last_row) != (0, 0, 0, 0, 1):
                    return None
                numbers = [fx, fy, cx, cy]
            case numbers:
                pass
        intrinsics = Intrinsics(*map(float, numbers))
    except (TypeError, ValueError):
        return None
    return intrinsics if all(map(is_number, intrinsics)) and min(intrinsics[:2]) > 0 else None


INTRINSICS = Check(
    "four numbers in pixels, such as 525,525,319.5,239.5, the first two above 0", parse_intrinsics
)
