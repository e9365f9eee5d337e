"""The options of a run."""

import math
import re
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Literal, get_args

from ransac_viz.common.errors import InputError
from ransac_viz.common.limits import MAX_INSTANCES, MAX_POINTS, MAX_TRIALS
from ransac_viz.common.option_names import format_option
from ransac_viz.options.checks import Check, build_choice_check, build_integer_check, is_number
from ransac_viz.options.declare import Options, declare_option, parse_fraction, parse_number_or_name

ThresholdRule = Literal["auto", "mad"]
PlanarModelName = Literal["line", "line2d", "poly2", "poly3", "poly4", "poly5", "circle", "ellipse"]
ModelName = Literal[PlanarModelName, "linear", "plane", "sphere", "cylinder", "line3d"]
TransformName = Literal["translation", "similarity", "affine", "homography"]
TwoViewModelName = Literal[TransformName, "fundamental"]
SamplerName = Literal["uniform", "prosac"]
ScoreName = Literal["count", "msac", "lmeds", "r2"]
RefitName = Literal["final", "best", "each", "none"]

THRESHOLD_RULES: tuple[str, ...] = get_args(ThresholdRule)
PLANAR_MODELS: tuple[str, ...] = get_args(PlanarModelName)
MODELS: tuple[str, ...] = get_args(ModelName)
TWO_VIEW_MODELS: tuple[str, ...] = get_args(TwoViewModelName)
SAMPLERS: tuple[str, ...] = get_args(SamplerName)
SCORES: tuple[str, ...] = get_args(ScoreName)
REFITS: tuple[str, ...] = get_args(RefitName)
DEFAULT_TRANSFORM = "homography"
DEFAULT_MAX_ANGLE = 10.0  # degrees
MIN_INLIERS_PATTERN = re.compile(r"\s*(?:(\d{1,9})|(\d{1,3}(?:\.\d+)?)\s*%)\s*")


def _is_threshold(value: Any) -> bool:
    if isinstance(value, str):
        return value in THRESHOLD_RULES
    return is_number(value) and value > 0


def _is_model(value: object) -> bool:
    return isinstance(value, type) or (isinstance(value, str) and value in MODELS + TWO_VIEW_MODELS)


def _parse_direction(value: Any) -> tuple[float, ...] | None:
    """Return "X,Y,Z" or three numbers as floats, or None unless they are a direction."""
    try:
        vector = tuple(map(float, value.split(",") if isinstance(value, str) else value))
    except (TypeError, ValueError, OverflowError):
        return None
    return vector if len(vector) == 3 and 0 < math.hypot(*vector) < math.inf else None


def _parse_min_inliers(min_inliers: object, n_points: int) -> int:
    """Return `min_inliers` as a count out of `n_points`, or 0 if it cannot be parsed."""
    if not (match := MIN_INLIERS_PATTERN.fullmatch(str(min_inliers))):
        return 0
    return int(match[1]) if match[1] else math.ceil(Fraction(match[2]) * n_points / 100)


@dataclass(frozen=True)
class RansacOptions(Options):
    """A field that is None takes its value from the data or the model."""

    residual_threshold: float | str | None = declare_option(
        None,
        "How far from the model an inlier may lie.",
        "NUMBER|auto|mad",
        parse_number_or_name,
        check=Check("a number above 0, auto or mad", _is_threshold),
        default_help="auto; built-in data has its own",
        short_flag="-t",
    )
    min_samples: int | None = declare_option(
        None,
        "Points in each sample.",
        "N",
        int,
        check=build_integer_check(1, MAX_POINTS),
        default_help="the fewest that determine the model",
    )
    max_trials: int = declare_option(
        10_000,
        "Never run more trials than this.",
        "N",
        int,
        check=build_integer_check(1, MAX_TRIALS),
    )
    stop_probability: float = declare_option(
        0.99,
        "Stop when an all-inlier sample has been drawn with this probability.",
        "P",
        parse_fraction,
        check=Check(
            "above 0 and below 1, such as 0.99 ({no_early_stop} runs every trial)",
            lambda p: is_number(p) and 0 < p < 1,
        ),
    )
    no_early_stop: bool = declare_option(
        False, "Continue to {max_trials}, ignoring {stop_probability}."
    )
    stop_n_inliers: int | None = declare_option(
        None,
        "Stop once the best trial has this many inliers.",
        "N",
        int,
        check=build_integer_check(1, MAX_POINTS),
    )
    stop_score: float | None = declare_option(
        None,
        "Stop once the best trial scores this well.",
        "SCORE",
        float,
        check=Check("a number", is_number),
    )
    seed: int = declare_option(
        0, "Seed of the random samples.", "N", int, check=build_integer_check(0, 2**63 - 1)
    )
    model: str | type[Any] | None = declare_option(
        None,
        "What to fit. With no data, it also selects the synthetic data.",
        choices=MODELS,
        check=Check(build_choice_check(MODELS).expected, _is_model),
        default_help=f"line; for a cloud, plane; for photos, {DEFAULT_TRANSFORM}",
    )
    estimator: object = declare_option(
        None, "Anything with fit and predict, in place of a {model}."
    )
    normal: Any = declare_option(
        None,
        "The direction of a plane's normal, or of the axis of a cylinder or 3-D line. "
        "With z up, 0,0,1 asks for a floor or a pole.",
        "X,Y,Z",
        check=Check("three numbers that are not all 0, such as 0,0,1", _parse_direction),
    )
    max_angle: float | None = declare_option(
        None,
        "How far the model may tilt from {normal}.",
        "DEGREES",
        float,
        check=Check("above 0 and at most 90", lambda angle: is_number(angle) and 0 < angle <= 90),
        default_help=f"{DEFAULT_MAX_ANGLE:g}",
    )
    sampler: str = declare_option(
        "uniform", "prosac samples the most similar matches first.", choices=SAMPLERS
    )
    score: str = declare_option(
        "count", "The scoring function that ranks the trials.", choices=SCORES
    )
    refit: str = declare_option("final", "When to refit on the inliers.", choices=REFITS)
    min_inliers: int | str | None = declare_option(
        None,
        "The inliers that a trial needs to be refitted or to win.",
        "N|N%",
        check=Check(
            "a count, or a percentage such as 50%",
            lambda value: 1 <= _parse_min_inliers(value, MAX_POINTS) <= MAX_POINTS,
        ),
    )
    instances: int = declare_option(
        1,
        "Find up to this many structures, one after another.",
        "N",
        int,
        check=build_integer_check(1, MAX_INSTANCES),
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.model is not None and self.estimator is not None:
            raise InputError(
                f"Give {format_option('model')} or {format_option('estimator')}, not both."
            )
        if self.normal is not None:
            object.__setattr__(self, "normal", _parse_direction(self.normal))
        elif self.max_angle is not None:
            raise InputError(
                f"{format_option('max_angle')} is measured from {format_option('normal')}. "
                "Give that too, such as 0,0,1."
            )

    @property
    def runs_every_trial(self) -> bool:
        return self.no_early_stop and self.stop_n_inliers is None and self.stop_score is None

    def resolve_min_inliers(self, n_points: int) -> int:
        return 1 if self.min_inliers is None else _parse_min_inliers(self.min_inliers, n_points)
