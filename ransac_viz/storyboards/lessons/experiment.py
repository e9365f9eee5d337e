"""The data of a lesson, and repeatable runs of the real loop on it."""

from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np

from ransac_viz.common import progress
from ransac_viz.common.errors import InputError
from ransac_viz.common.option_names import format_option
from ransac_viz.core.arrays import Floats
from ransac_viz.core.consensus import Consensus, compute_distances
from ransac_viz.core.data import Dataset
from ransac_viz.core.loop import ransac
from ransac_viz.core.model import Model
from ransac_viz.core.problem import Problem
from ransac_viz.core.refits import REFITS
from ransac_viz.core.run import Run
from ransac_viz.core.samplers import Sampler, UniformSampler
from ransac_viz.core.stopping import compute_clean_probability, compute_required_trials
from ransac_viz.core.trial import Trial
from ransac_viz.datasets.synthetic import LINE, DataGenerator
from ransac_viz.models.line import Line
from ransac_viz.options.ransac import RansacOptions
from ransac_viz.scene.contexts import PlotContext, build_plot_context
from ransac_viz.solving.problem import build_problem

TRUE_LINE, THRESHOLD = Line(1, 0, 2), 1.0  # those of the built-in data set `line`
CONFIDENCE = RansacOptions.stop_probability
MAX_POINTS = 600  # a lesson makes hundreds of runs
MIN_INLIERS, MIN_INLIER_FRACTION = 12, 0.1
LONG_RUN_TRIALS = 1500
ROUNDING_TOLERANCE = 1e-6  # relative to the threshold


@dataclass(frozen=True, eq=False)
class Experiment:
    data: Dataset
    problem: Problem
    true_model: Model | None  # None for a user's data
    full_data: Dataset | None = None  # of which `data` may be a subset
    given_threshold: float | None = None  # the user's, if it is a number

    def get_seeded_problem(self, index: int) -> Problem:
        """Return the problem with the seed of run `index`."""
        seed = (self.problem.settings.seed * 10_000 + index) % 2**63
        return replace(self.problem, settings=replace(self.problem.settings, seed=seed))

    def run_ransac(self, index: int = 0, sampler: Sampler | None = None, **changes: Any) -> Run:
        """Return run `index`, with `changes` to the RansacOptions."""
        settings = replace(self.get_seeded_problem(index).settings, **changes)
        changes_band = changes.keys() & {"residual_threshold", "score"}
        problem = build_problem(self.data, settings) if changes_band else self.problem
        refit, sampler = REFITS[settings.refit], sampler or UniformSampler()
        with progress.use_progress_listener(None):
            return ransac(replace(problem, settings=settings, refit=refit, sampler=sampler))

    def repeat_runs(self, run_count: int, **changes: Any) -> list[Run]:
        runs = []
        for index in range(run_count):
            runs.append(self.run_ransac(index, **changes))
            progress.report("Runs", len(runs), run_count)
        return runs

    @cached_property
    def long_run(self) -> Run:
        return self.run_ransac(no_early_stop=True, max_trials=LONG_RUN_TRIALS)

    @cached_property
    def reference(self) -> Consensus:
        """The consensus of the true line or, if that is unknown, the result of `long_run`."""
        model = self.true_model
        reference = self.problem.score_model(model) if model else self.long_run.result
        assert reference
        return reference

    @cached_property
    def context(self) -> PlotContext:
        """The plot of all the points. It says so if they are a subset of `full_data`."""
        context = build_plot_context(self.run_ransac() if self.true_model else self.long_run)
        return replace(context, data=self.full_data or self.data)

    def compute_good_probability(self, sample_size: int = 2) -> float:
        """Return the probability that a sample has only inliers of `reference`."""
        inlier_count, point_count = self.reference.n_inliers, len(self.data.points)
        return compute_clean_probability(inlier_count, point_count, sample_size)

    def compute_trial_count(self, sample_size: int = 2) -> int:
        """Return the number of trials that draw a good sample with probability CONFIDENCE."""
        return int(compute_required_trials(self.compute_good_probability(sample_size), CONFIDENCE))

    def has_good_sample(self, trial: Trial) -> bool:
        return bool(self.reference.contains(trial.sample).all())

    @np.errstate(over="ignore", invalid="ignore")
    def measure_max_distance(self, first: Model | None, second: Model | None) -> float:
        """Return the largest vertical distance between two lines, at the reference inliers."""
        if first is None or second is None:
            return np.inf
        points = self._projected_inliers
        return float(np.abs(first.residuals(points) - second.residuals(points)).max())

    def measure_error(self, model: Model | None) -> float:
        """Return the RMS distance from the reference line, at the reference inliers."""
        if model is None:
            return np.inf
        distances = compute_distances(model, self._projected_inliers)
        error = float(np.hypot.reduce(distances) / np.sqrt(len(distances)))
        return 0.0 if error < ROUNDING_TOLERANCE * self.problem.threshold else error

    def is_accurate(self, model: Model | None) -> bool:
        """Return True if `model` is within the reference band at every reference inlier."""
        return self.measure_max_distance(model, self.reference.model) <= self.problem.threshold

    @cached_property
    def _projected_inliers(self) -> Floats:
        points = self.reference.inliers.copy()
        points[:, -1] -= self.reference.model.residuals(points)
        return points


def build_synthetic_experiment(
    data: Dataset, seed: int, threshold: float = THRESHOLD, true_model: Model = TRUE_LINE
) -> Experiment:
    """Return the experiment on points that were generated around `true_model`."""
    data = replace(data, credit="synthetic")
    problem = build_problem(data, RansacOptions(residual_threshold=threshold, seed=seed))
    return Experiment(data, problem, true_model)


def generate_separated_data(
    inlier_count: int, outlier_count: int, generator: DataGenerator = LINE
) -> Dataset:
    """Return points well inside the band of TRUE_LINE, followed by points well outside it."""
    pool = generator(points=8 * (inlier_count + outlier_count), outliers=0.5).points
    inliers, outliers = np.split(pool, 2)
    outliers = np.random.default_rng(generator.seed).permutation(outliers)
    inliers = inliers[compute_distances(TRUE_LINE, inliers) < 0.9 * THRESHOLD]
    outliers = outliers[compute_distances(TRUE_LINE, outliers) > 1.6 * THRESHOLD]
    return Dataset(np.concatenate([inliers[:inlier_count], outliers[:outlier_count]]))


def build_data_experiment(full_data: Dataset, options: RansacOptions) -> Experiment:
    """Return the experiment on a user's data, whose true line is unknown."""
    if full_data.points.shape[1] > 2 or options.model not in (None, "line"):
        raise InputError("The lessons fit a line y = ax + b, so the data must have one x column.")
    data, threshold = full_data, build_problem(full_data, options).threshold
    if len(data.points) > MAX_POINTS:
        indices = np.random.default_rng(0).choice(len(data.points), MAX_POINTS, replace=False)
        data = replace(data, points=data.points[np.sort(indices)])
    problem = build_problem(data, replace(options, residual_threshold=threshold))
    given_threshold = threshold if isinstance(options.residual_threshold, Real) else None
    experiment = Experiment(data, problem, None, full_data, given_threshold)
    run, point_count = experiment.long_run, len(data.points)
    if run.outcome != "found" or run.n_inliers < max(
        MIN_INLIERS, MIN_INLIER_FRACTION * point_count
    ):
        raise InputError(
            f"A lesson needs a convincing line through at least {MIN_INLIERS} points and a tenth "
            f"of the data, and the best here has {run.n_inliers} of {point_count}. Try another "
            f"{format_option('residual_threshold')}, or omit {format_option('data')}."
        )
    return experiment
