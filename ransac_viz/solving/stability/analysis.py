"""Why a run's result changes with the seed, and which options stop that. See docs/stability.md."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from ransac_viz.common.errors import InputError
from ransac_viz.core.consensus import Consensus, compute_distances
from ransac_viz.core.diagnostics import ThresholdFault
from ransac_viz.core.problem import Problem
from ransac_viz.core.run import Run
from ransac_viz.core.scoring import count_within
from ransac_viz.solving.stability.ensemble import Ensemble
from ransac_viz.solving.stability.experiment import SEARCH_BUDGET, SWEEP_BUDGET, SeedExperiment
from ransac_viz.solving.stability.remedies import RemedySearch
from ransac_viz.solving.stability.structures import find_structures

type Verdict = Literal[
    "stable",
    "threshold_too_tight",
    "threshold_too_loose",
    "too_few_trials",
    "multiple_structures",
    "no_structure",
]

THRESHOLD_VERDICTS: dict[ThresholdFault, Verdict] = {
    "too_tight": "threshold_too_tight",
    "too_loose": "threshold_too_loose",
}
SWEEP_FACTORS = (4, 2, 1.4, 1, 0.7, 0.5, 0.25)  # of the suggested threshold
MAX_TIGHT_FACTOR, MIN_LOOSE_FACTOR = 0.65, 3  # of the suggested threshold
MIN_KEPT_FRACTION = 0.9  # of the points within twice a threshold that is not too tight


@dataclass(frozen=True, eq=False)
class StabilityAnalysis:
    run: Run
    verdict: Verdict
    baseline: Ensemble  # with the run's own options
    sweep: tuple[Ensemble, ...]  # by ascending threshold, including `baseline`
    suited: Ensemble | None  # the one at the suggested threshold, if the data has a structure
    remedy: Ensemble | None  # with the recommended options
    structures: tuple[Consensus, ...]  # the competing ones, if there are several
    skipped_seed_count: int  # of the baseline, because they exceeded the budget
    skipped_setting_count: int  # the thresholds and candidate remedies that did

    @property
    def needs_other_search(self) -> bool:
        """True if the remedy changes the scoring or the refit, and not only the trials."""
        return bool(self.remedy and self.remedy.options.keys() & {"score", "refit"})

    @property
    def recommended(self) -> dict[str, Any]:
        """The options of `remedy`, as keywords of the library that made the run."""
        return self.run.problem.get_library_keywords(self.remedy.options) if self.remedy else {}


def analyze_run(run: Run, seed_count: int | None) -> StabilityAnalysis:
    if run.problem.sampler.name == "given":
        raise InputError(
            "This run's subsets were given, so no seed changes it. Fit again without subsets."
        )
    return _Analyzer(run, seed_count).analyze()


class _Analyzer:
    def __init__(self, run: Run, seed_count: int | None) -> None:
        self.run, self.problem = run, run.problem
        self.suggested = run.threshold_diagnostics.suggested_threshold
        scale = self.suggested or run.residual_threshold or math.ulp(1)
        self.experiment = SeedExperiment(run, scale, seed_count)
        self.baseline = self.experiment.baseline

    def analyze(self) -> StabilityAnalysis:
        experiment = self.experiment
        experiment.add_budget(SEARCH_BUDGET)
        verdict, remedy = self.find_cause()
        experiment.add_budget(SWEEP_BUDGET)
        sweep = self.sweep_thresholds()
        has_suited = self.suggested and len(sweep) > 1 and self.suited in sweep
        return StabilityAnalysis(
            run=self.run,
            verdict=verdict,
            baseline=self.baseline,
            sweep=sweep,
            suited=self.suited if has_suited else None,
            remedy=remedy,
            structures=self.structures,
            skipped_seed_count=experiment.seed_count - self.baseline.n_seeds,
            skipped_setting_count=experiment.skipped_count,
        )

    def find_cause(self) -> tuple[Verdict, Ensemble | None]:
        """Apply the verdict rule. The first condition that holds decides."""
        if not self.has_structure:
            return "no_structure", None
        if self.structures:
            return "multiple_structures", self.find_sequential_remedy()
        if self.baseline.is_stable and self.fault != "too_loose":
            return "stable", None
        remedy, helpful = RemedySearch(self.experiment, self.fault).run()
        if self.fault:
            return THRESHOLD_VERDICTS[self.fault], remedy
        if remedy is None and self.suggested and self.experiment.skipped_count:
            return "too_few_trials", None  # the longer searches exceeded the budget
        if remedy is None:
            return "multiple_structures" if self.suggested else "no_structure", None
        is_threshold_enough = remedy.options.keys() == {"residual_threshold"}
        if not is_threshold_enough and any("residual_threshold" not in each for each in helpful):
            return "too_few_trials", remedy
        is_wider = remedy.residual_threshold > self.baseline.residual_threshold
        return THRESHOLD_VERDICTS["too_tight" if is_wider else "too_loose"], remedy

    def sweep_thresholds(self) -> tuple[Ensemble, ...]:
        """Descend until a threshold is too costly, since a tighter one needs yet more trials."""
        experiment, ensembles = self.experiment, {self.baseline}
        for factor in SWEEP_FACTORS:
            ensemble = experiment.survey(experiment.get_threshold_options(factor))
            if ensemble.n_seeds:
                ensembles.add(ensemble)
            elif factor < 1:
                break
        return tuple(sorted(ensembles, key=lambda ensemble: ensemble.residual_threshold))

    @property
    def suited(self) -> Ensemble:
        return self.experiment.survey(self.experiment.get_threshold_options(1))

    @property
    def has_structure(self) -> bool:
        if self.suggested:
            return bool(self.baseline.runs or self.suited.runs)
        return bool(self.baseline.runs) and _get_best_run(self.baseline).outcome == "found"

    @cached_property
    def fault(self) -> ThresholdFault | None:
        """That of the diagnostics, or else a milder one, which matters only to stability."""
        if not (self.suggested and self.problem.scoring.takes_threshold):
            return None
        factor = self.problem.threshold / self.suggested
        if not self.baseline.runs:
            return "too_tight" if factor < 1 else "too_loose"
        best = _get_best_run(self.baseline)
        if fault := best.threshold_diagnostics.threshold_fault:
            return fault
        if factor <= MAX_TIGHT_FACTOR:
            distances = compute_distances(best.model, self.problem.points)
            own, doubled = (count_within(distances, n * self.problem.threshold) for n in (1, 2))
            has_edge = own >= MIN_KEPT_FRACTION * doubled and best.outcome == "found"
            return None if has_edge else "too_tight"
        if factor >= MIN_LOOSE_FACTOR and self.suited.is_stable:
            metric = self.experiment.metric
            runs = [ensemble.solutions[0].run for ensemble in (self.baseline, self.suited)]
            return "too_loose" if metric.compute_distances(runs).max() > metric.tolerance else None
        return None

    @cached_property
    def structures(self) -> tuple[Consensus, ...]:
        """Separate structures with nearly equal inlier counts, or () if one has no rival."""
        if not self.has_structure or self.problem.settings.instances > 1:
            return ()
        ensembles = dict.fromkeys([self.baseline, self.suited if self.fault else self.baseline])
        return next(filter(None, map(self._find_structures, reversed(ensembles))), ())

    def _find_structures(self, ensemble: Ensemble) -> tuple[Consensus, ...]:
        """If the seeds agree, only a near tie counts, which the diagnostics search for."""
        if not ensemble.runs or (best := _get_best_run(ensemble)).outcome != "found":
            return ()
        results = [] if ensemble.is_stable else [each.run.result for each in ensemble.solutions]
        candidates = filter(None, [*results, best.threshold_diagnostics.competing_model])
        assert best.result
        ranked = sorted(candidates, key=lambda candidate: -candidate.n_inliers)
        return find_structures(self.problem, best.result, ranked)

    def find_sequential_remedy(self) -> Ensemble | None:
        """Fitting every structure removes the choice between them, if the library can."""
        if self.problem.library != Problem.library or not self.problem.scoring.takes_threshold:
            return None
        threshold = self.structures[0].threshold
        options: dict[str, Any] = {"instances": len(self.structures)}
        # The automatic threshold depends on `instances`, so it too must be given.
        if threshold != self.problem.settings.residual_threshold:
            options = {"residual_threshold": threshold} | options
        ensemble = self.experiment.survey(options)
        if not ensemble.is_stable:
            return None
        is_found = len(ensemble.solutions[0].run.instances) == len(self.structures)
        return ensemble if is_found else None


def _get_best_run(ensemble: Ensemble) -> Run:
    """Return the run with the most inliers: what the options give with enough trials."""
    return max(ensemble.solutions, key=lambda solution: solution.run.n_inliers).run
