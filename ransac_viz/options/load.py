"""The options for reading a file and for generating synthetic data."""

from dataclasses import dataclass

from ransac_viz.common.limits import MAX_POINTS
from ransac_viz.options.checks import build_integer_check, build_range_check
from ransac_viz.options.declare import Options, declare_option, parse_fraction
from ransac_viz.options.intrinsics import INTRINSICS, IntrinsicsLike


@dataclass(frozen=True)
class LoadOptions(Options):
    x: object = declare_option(
        None,
        "The x column: its name, or its number from 1. There may be several.",
        "COL",
        is_repeatable=True,
    )
    y: object = declare_option(None, "The y column.", "COL")
    z: object = declare_option(None, "The z column, which makes the points a cloud.", "COL")
    polar: bool = declare_option(False, "Read the two columns as a scan's angle and range.")
    intrinsics: IntrinsicsLike | None = declare_option(
        None,
        "Read a depth image, with these focal lengths and principal point in pixels.",
        "FX,FY,CX,CY",
        check=INTRINSICS,
    )
    encoding: str | None = declare_option(
        None, "The file's text encoding, if detection fails.", "NAME"
    )
    sheet: str | int | None = declare_option(
        None, "The sheet of a workbook, or the array or struct of an NPZ or MAT file.", "NAME"
    )
    points: int | None = declare_option(
        None, "Synthetic data: how many points.", "N", int, check=build_integer_check(2, MAX_POINTS)
    )
    outliers: float | None = declare_option(
        None,
        "Synthetic data: the fraction of outliers, such as 0.3.",
        "FRACTION",
        parse_fraction,
        check=build_range_check(0, 1),
    )
    noise: float | None = declare_option(
        None,
        "Synthetic data: the inliers' standard deviation.",
        "SD",
        float,
        check=build_range_check(0, 1000),
    )
