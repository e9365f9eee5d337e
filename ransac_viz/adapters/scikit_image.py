"""The algorithm of `skimage.measure.ransac`, as strategies for our loop.

It draws the same samples from the same generator, and calls the same model class and hooks.
"""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Self

import numpy as np

from ransac_viz.adapters.scikit_image_models import SkimageEstimate, SkimageModelClass
from ransac_viz.core.arrays import Floats, Indices, Mask
from ransac_viz.core.consensus import Consensus, compute_distances
from ransac_viz.core.data import Dataset
from ransac_viz.core.model import DegenerateError, Model, ModelSpec
from ransac_viz.core.problem import Problem
from ransac_viz.core.refits import RefitProblem, SingleRefit
from ransac_viz.core.samplers import SamplingProblem, TextbookSampler
from ransac_viz.core.scoring import CountScoring
from ransac_viz.models import build_model_spec
from ransac_viz.options.ransac import RansacOptions
from ransac_viz.statistics.analysis import DataAnalysis
from ransac_viz.statistics.assessment import assess_consensus
from ransac_viz.statistics.diagnostics import diagnose_run

type Hook = Callable[..., object]


class SkimageSampler(TextbookSampler):
    """Draws from `generator`, or else from the seed. `first_subset` replaces the first draw."""

    def __init__(self, generator: np.random.Generator | None, first_subset: Indices | None) -> None:
        self.generator, self.first_subset = generator, first_subset
        self.is_seeded = generator is None
        if first_subset is not None:
            self.name = "initial"

    def generate_samples(self, problem: SamplingProblem) -> Iterator[Indices]:
        generator = self.generator or np.random.default_rng(problem.settings.seed)
        draw = partial(generator.choice, len(problem.points), problem.sample_size, replace=False)
        subset = draw() if self.first_subset is None else self.first_subset
        while True:
            next_subset = draw()  # one ahead, so that `generator` ends in scikit-image's state
            yield np.asarray(subset)
            subset = next_subset


@dataclass(frozen=True, eq=False, repr=False, slots=True)
class SkimageConsensus(Consensus):
    """`scored_model` decides the inliers by a strict comparison, and `model` is drawn."""

    scored_model: Model = field(kw_only=True)
    residuals_sum: float = field(kw_only=True)  # of squares, over all the points

    def contains(self, points: Floats) -> Mask:
        return compute_distances(self.scored_model, points) < self.threshold


class SkimageScoring(CountScoring):
    is_strict = True

    def compute_score(self, distances: Floats, threshold: float, points: Floats) -> int:
        return int(np.count_nonzero(distances < threshold))

    def is_tie_winner(self, candidate: Consensus, best: Consensus) -> bool:
        assert isinstance(candidate, SkimageConsensus)
        assert isinstance(best, SkimageConsensus)
        return candidate.residuals_sum < best.residuals_sum


class SkimageRefit(SingleRefit):
    """The hooks of a trial do not apply to the refit."""

    def refit_final(self, problem: RefitProblem, best: Consensus | None) -> tuple[Consensus, ...]:
        assert isinstance(problem, SkimageProblem)
        try:
            return super().refit_final(
                replace(problem, is_data_valid=None, is_model_valid=None), best
            )
        except ValueError:  # too few inliers for the model class
            return ()


@dataclass(frozen=True, eq=False, kw_only=True)
class SkimageProblem(Problem):
    library = "scikit-image"

    sampler: SkimageSampler
    model_class: SkimageModelClass
    is_data_valid: Hook | None
    is_model_valid: Hook | None
    stop_residuals_sum: float
    # A repetition takes the built-in model's residuals. EllipseModel's are 1000 times as slow.
    is_repetition: bool = False

    def with_options(self, **options: Any) -> Self:
        sampler = SkimageSampler(None, self.sampler.first_subset)
        return replace(super().with_options(**options), sampler=sampler, is_repetition=True)

    def get_library_keywords(self, options: Mapping[str, Any]) -> dict[str, Any]:
        return {"rng" if name == "seed" else name: options[name] for name in options}

    @np.errstate(all="ignore")
    def fit(self, points: Floats) -> Model:
        split_points = self.model_class.split_points
        if self.is_data_valid and not self.is_data_valid(*split_points(points)):
            raise DegenerateError("invalid_data")
        model = self.model_class.estimate(points)
        if self.is_model_valid and not self.is_model_valid(model.estimate, *split_points(points)):
            raise DegenerateError("invalid_model")
        return model

    @np.errstate(all="ignore")
    def score_model(self, model: Model, refit_of: Consensus | None = None) -> Consensus:
        drawn_model = (isinstance(model, SkimageEstimate) and model.builtin) or model
        scored_model = drawn_model if self.is_repetition else model
        distances = np.abs(scored_model.residuals(self.points))
        n_inliers = int(self.scoring.compute_score(distances, self.threshold, self.points))
        return SkimageConsensus(
            *(self.points, drawn_model, self.threshold, n_inliers, n_inliers, refit_of),
            scored_model=scored_model,
            residuals_sum=float(distances.dot(distances)),
        )

    def is_valid_refit(self, refit: Consensus) -> bool:
        """Call `is_model_valid` on the refit. scikit-image keeps an invalid one, and warns."""
        if not self.is_model_valid:
            return True
        assert isinstance(refit, SkimageConsensus)
        assert isinstance(refit.scored_model, SkimageEstimate)
        assert refit.refit_of
        inliers = self.model_class.split_points(refit.refit_of.inliers)
        return bool(self.is_model_valid(refit.scored_model.estimate, *inliers))

    def compute_required_trials(self, best: Consensus | None) -> float:
        """Use scikit-image's arithmetic, because rounding decides the ceiling of a whole ratio."""
        if best is None:
            return math.inf
        risks = 1 - self.settings.stop_probability, 1 - self.compute_clean_probability(best)
        total, each = (math.log(min(max(risk, math.ulp(1)), 1 - math.ulp(1))) for risk in risks)
        return math.ceil(total / each)

    def find_reached_goal(self, best: Consensus | None) -> str | None:
        if isinstance(best, SkimageConsensus) and best.residuals_sum <= self.stop_residuals_sum:
            return "residuals_sum"
        return super().find_reached_goal(best)


def build_skimage_problem(
    data: Dataset,
    model_class: SkimageModelClass,
    settings: RansacOptions,
    sampler: SkimageSampler,
    *,
    is_data_valid: Hook | None,
    is_model_valid: Hook | None,
    stop_residuals_sum: float,
) -> SkimageProblem:
    if model_class.name:
        analysis_spec = build_model_spec(RansacOptions(model=model_class.name), data)
        model_spec = replace(
            analysis_spec, fit=model_class.fit, is_least_squares=model_class.is_interpolating
        )
    else:
        space = data.space.adapt_to_model(SkimageEstimate, data.points.shape[1])
        analysis_spec = model_spec = ModelSpec(
            "own", settings.min_samples or 1, model_class.fit, space, is_least_squares=False
        )
    return SkimageProblem(
        data=data,
        model_spec=model_spec,
        threshold=float(settings.residual_threshold or 0),
        sampler=sampler,
        scoring=SkimageScoring(),
        refit=SkimageRefit(),
        settings=settings,
        assess=assess_consensus,
        diagnose=partial(diagnose_run, DataAnalysis(data.points, analysis_spec)),
        model_class=model_class,
        is_data_valid=is_data_valid,
        is_model_valid=is_model_valid,
        stop_residuals_sum=stop_residuals_sum,
    )
