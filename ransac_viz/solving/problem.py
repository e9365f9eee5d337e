"""Validates the data and options, and builds a Problem from them."""

from functools import partial
from itertools import chain

import numpy as np

from ransac_viz.common.errors import InputError
from ransac_viz.common.limits import MAX_POINTS, MAX_SAMPLED
from ransac_viz.common.option_names import expand_option_names, format_option
from ransac_viz.core.arrays import Floats, compute_resolution
from ransac_viz.core.data import Dataset
from ransac_viz.core.model import DegenerateError, ModelSpec, RejectedModelError
from ransac_viz.core.problem import Problem
from ransac_viz.core.prosac import ProsacSampler
from ransac_viz.core.refits import REFITS
from ransac_viz.core.samplers import Sampler, UniformSampler
from ransac_viz.core.scoring import SCORINGS, Scoring
from ransac_viz.models import build_model_spec
from ransac_viz.options.ransac import RansacOptions
from ransac_viz.statistics.analysis import DataAnalysis
from ransac_viz.statistics.assessment import assess_consensus
from ransac_viz.statistics.diagnostics import diagnose_run
from ransac_viz.statistics.duplicates import find_duplicate_points
from ransac_viz.statistics.threshold import compute_mad_threshold

DEGENERATE_DATA_MESSAGES = {
    "same_x": "Every point has the same x, so y is not a function of x. "
    "Choose another {x}, or fit a vertical line with {model=line2d}.",
    "same_point": "All the points are the same point. Choose other columns with {x} and {y}.",
    "repeated_x": "There are too few different x values for this polynomial. Use a lower degree.",
    "collinear": "All the points lie on one line, so no circle fits them. Use {model=line2d}.",
    "one_line": "All the points lie on one line, so they do not determine a plane. "
    "Use {model=line3d}, or choose other columns.",
    "one_plane": "All the points lie in one plane, so no curved surface fits them. "
    "Use {model=plane}.",
    "dependent": "One x column is constant or follows from the others. Leave that {x} out.",
}


def build_problem(
    data: Dataset,
    settings: RansacOptions,
    sampler: Sampler | None = None,
) -> Problem:
    points = data.points
    if not len(points):
        raise InputError("There are no points. Add some.")
    model_spec, scoring = build_model_spec(settings, data), get_scoring(settings)
    _check_sizes(len(points), model_spec, settings)
    _check_compatibility(model_spec, scoring, settings)
    _check_degeneracy(points, model_spec)
    analysis = DataAnalysis(points, model_spec, settings.instances)
    is_automatic = scoring.takes_threshold and settings.residual_threshold in (None, "auto")
    merges_duplicates = is_automatic and not model_spec.space.default_threshold
    return Problem(
        data=data,
        model_spec=model_spec,
        threshold=_choose_threshold(analysis, scoring, settings),
        duplicate_points=find_duplicate_points(analysis.sample) if merges_duplicates else (),
        sampler=sampler or _build_sampler(data, settings),
        scoring=scoring,
        refit=REFITS[settings.refit],
        settings=settings,
        assess=assess_consensus,
        diagnose=partial(diagnose_run, analysis),
        min_inliers=settings.resolve_min_inliers(len(points)),
    )


def get_scoring(settings: RansacOptions) -> Scoring:
    """Return the scoring `settings.score`. Raise InputError if another option conflicts with it."""
    scoring = SCORINGS[settings.score]
    if not scoring.takes_threshold:
        for option in ("residual_threshold", "min_inliers", "stop_n_inliers", "instances"):
            if getattr(settings, option) not in (getattr(RansacOptions, option), "auto"):
                raise InputError(
                    f"{format_option(option)} does not go with "
                    f"{format_option('score', scoring.name)}, which sets each model's threshold "
                    "to its median residual. "
                    f"Leave it out, or use {format_option('score', 'msac')}."
                )
    return scoring


def _build_sampler(data: Dataset, settings: RansacOptions) -> Sampler:
    if settings.sampler == UniformSampler.name:
        return UniformSampler()
    if data.ranking is None:
        raise InputError(
            f"{format_option('sampler', ProsacSampler.name)} requires a ranking of the matches. "
            "Give each match's descriptor distance, lower being better: "
            "a column named distance, or a third array."
        )
    return ProsacSampler(data.ranking)


def _check_sizes(n_points: int, model_spec: ModelSpec, settings: RansacOptions) -> None:
    sample_size = settings.min_samples or model_spec.min_samples
    if sample_size < model_spec.min_samples:
        raise InputError(
            f"The {model_spec.name} model needs samples of at least {model_spec.min_samples} "
            f"points, not {sample_size}. "
            f"Raise {format_option('min_samples')}, or leave it out."
        )
    if n_points < sample_size:
        remedy = (
            f" or lower {format_option('min_samples')}"
            if sample_size > model_spec.min_samples
            else ""
        )
        raise InputError(
            f"Each sample takes {sample_size:,} points, but the data has only {n_points:,}. "
            f"Add points{remedy}."
        )
    if n_points > MAX_POINTS:
        raise InputError(f"The data has {n_points:,} points. Thin it to {MAX_POINTS:,} at most.")
    if sample_size * settings.max_trials > MAX_SAMPLED:
        raise InputError(
            f"{format_option('min_samples')} times {format_option('max_trials')} may be "
            f"{MAX_SAMPLED:,} at most, not {sample_size * settings.max_trials:,}. "
            "Lower one of them."
        )
    if settings.resolve_min_inliers(n_points) > n_points:
        raise InputError(
            f"{format_option('min_inliers')} is more than the {n_points:,} points. Lower it."
        )


def _check_compatibility(model_spec: ModelSpec, scoring: Scoring, settings: RansacOptions) -> None:
    if model_spec.space.predicts_y:
        return
    if scoring.needs_y:
        raise InputError(
            f"R² needs a model that predicts y, unlike {model_spec.name}. "
            f"Use {format_option('score', 'count')}."
        )
    if settings.residual_threshold == "mad":
        raise InputError(
            f"{format_option('residual_threshold', 'mad')} needs a model that predicts y, "
            f"unlike {model_spec.name}. Use {format_option('residual_threshold', 'auto')}."
        )


@np.errstate(all="ignore")
def _check_degeneracy(points: Floats, model_spec: ModelSpec) -> None:
    """Raise InputError if every sample of `points` would be degenerate."""
    # One extreme outlier can make the full dataset look degenerate, so try small samples first.
    generator, size = np.random.default_rng(0), min(len(points), 2 * model_spec.min_samples)
    samples = (points[generator.choice(len(points), size, replace=False)] for _ in range(20))
    for sample in chain(samples, [points]):
        try:
            model_spec.fit(sample)
        except RejectedModelError:
            return
        except DegenerateError as error:
            last_error = error
        else:
            return
    if last_error.__cause__:
        raise InputError(
            f"The model cannot be fitted to this data: {last_error.__cause__}"
        ) from last_error
    if str(last_error) in DEGENERATE_DATA_MESSAGES:
        raise InputError(expand_option_names(DEGENERATE_DATA_MESSAGES[str(last_error)]))


def _choose_threshold(analysis: DataAnalysis, scoring: Scoring, settings: RansacOptions) -> float:
    if not scoring.takes_threshold:  # a lower bound, so that rounding cannot split exact data
        resolution = compute_resolution(analysis.points)[analysis.model_spec.space.residual_columns]
        return float(1000 * resolution.max()) or 1e-150
    match settings.residual_threshold:
        case "mad":
            return compute_mad_threshold(analysis.points)
        case None | str():
            return analysis.threshold
        case number:
            return float(number)
