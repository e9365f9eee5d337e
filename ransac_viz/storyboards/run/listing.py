"""The algorithm of one search as a short program, for the code panel and for the post.

The model, the sampler, the scoring and the refit each select their own lines by name, and fall
back to pseudocode. A rare case, such as a tie, a degenerate sample or the trial limit, is in the
program only if it occurred in the run.

The program reads `x` and `y` (or `points`), `n`, the threshold `t`, the confidence `p` and `rng`.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

from ransac_viz.core.problem import Problem
from ransac_viz.core.run import Run
from ransac_viz.core.scoring import CountScoring
from ransac_viz.scene.code import CodeLine, Program, Statement


@dataclass(frozen=True)
class ModelCode:
    fit: str  # to the points at {rows}
    distances: str
    is_pseudocode: bool = False
    degeneracy_test: str = ""  # of the sample, if there is a short one


@dataclass(frozen=True)
class ScoringCode:
    score: str
    variable: str = "score"
    initial_best: str = "np.inf"
    comparison: str = "<"
    inlier_test: str = "r <= t"
    inlier_estimate: str = "inliers.sum()"  # the count that the stopping rule assumes
    final_threshold: str = ""
    is_pseudocode: bool = False


MODEL_CODES = {
    "line": ModelCode(
        "a, b = np.polyfit(x[{rows}], y[{rows}], 1)",
        "abs(a*x + b - y)",
        degeneracy_test="np.ptp(x[i]) == 0",
    ),
    **{
        f"poly{degree}": ModelCode(
            f"c = np.polyfit(x[{{rows}}], y[{{rows}}], {degree})",
            "abs(np.polyval(c, x) - y)",
            degeneracy_test=f"len(set(x[i])) < {degree + 1}",
        )
        for degree in range(2, 6)
    },
}
SCORING_CODES = {
    "count": ScoringCode(
        "np.sum(r <= t)", "votes", initial_best="0", comparison=">", inlier_estimate="best"
    ),
    "msac": ScoringCode("np.sum(np.minimum(r, t)**2)", "cost"),
    "lmeds": ScoringCode(
        "np.median(r**2)",
        inlier_test="r**2 <= score",
        inlier_estimate="(n + 1)//2",
        final_threshold="t = 2.5 * 1.4826 * (1 + 5/(n - {min_samples})) * best**0.5",
    ),
}
# By sampler: the probability of an all-inlier sample.
PROBABILITY_CODES = {
    "uniform": "comb({inliers}, {size}) / comb(n, {size})",
    "textbook": "({inliers} / n)**{size}",
}
PAIR_PROBABILITY_CODE = "best/n * (best - 1)/(n - 1)"


def build_program(run: Run) -> Program:
    comparison = "< t" if run.problem.scoring.is_strict else "<= t"
    lines = _ProgramBuilder(run).generate_lines()
    return Program(
        tuple(line._replace(text=line.text.replace("<= t", comparison)) for line in lines)
    )


def get_model_code(problem: Problem) -> ModelCode:
    name = problem.model_spec.name
    fit = "fit" if name in ("own", "estimator") else f"fit_{name}"
    pseudocode = ModelCode(f"model = {fit}(points[{{rows}}])", "distances(model, points)", True)
    return MODEL_CODES.get(name, pseudocode)


class _ProgramBuilder:
    def __init__(self, run: Run) -> None:
        self.run, self.problem = run, run.problem
        self.model, self.scoring = get_model_code(run.problem), _get_scoring_code(run.problem)
        self.probability = "" if run.problem.settings.no_early_stop else self._format_probability()

    def generate_lines(self) -> Iterator[CodeLine]:
        names, values = "trial, best", f"0, {self.scoring.initial_best}"
        if self.probability:
            names, values = f"{names}, q", f"{values}, 0"
        yield CodeLine(Statement.START, f"{names} = {values}")
        yield self._build_loop()
        for line in (*self._generate_trial(), *self._generate_comparison()):
            yield line._replace(depth=line.depth + 1)
        yield from self._generate_final_refit()

    def _build_loop(self) -> CodeLine:
        settings = self.problem.settings
        limit, is_given = f"trial < {settings.max_trials}", self.problem.sampler.name == "given"
        if settings.no_early_stop and not is_given:
            return CodeLine(Statement.LOOP, f"while {limit}:")
        condition = "samples_remain()" if is_given else "not is_confident(best, p)"
        if self.probability:
            condition = "(1 - q)**trial > 1 - p"
        if self.run.stop_reason == "max_trials":
            condition = f"{limit} and {condition}"
        return CodeLine(Statement.LOOP, f"while {condition}:", is_pseudocode=not self.probability)

    def _generate_trial(self) -> Iterator[CodeLine]:
        problem, sampler, size = self.problem, self.problem.sampler.name, self.problem.sample_size
        yield CodeLine(Statement.TRIAL, "trial += 1")
        if sampler == "uniform":
            yield CodeLine(Statement.SAMPLE, f"i = rng.sample(range(n), {size})")
        else:
            yield CodeLine(Statement.SAMPLE, f"i = next_{sampler}_sample({size})", 0, True)
        yield from self._generate_sample_fit()
        yield self._build_distances(Statement.MEASURE)
        yield self._build_score(Statement.SCORE)
        if problem.min_inliers > 1:
            test = f"np.sum({self.scoring.inlier_test}) < {problem.min_inliers}"
            yield CodeLine(Statement.COMPARE, f"if {test}: continue")
        if problem.refit.name == "each" and problem.model_spec.normals:
            yield CodeLine(Statement.LOCAL_REFIT, "r = refit_while_growing(r)", 0, True)
            yield self._build_score(Statement.RESCORE)
        elif problem.refit.name == "each":
            yield self._build_fit(Statement.LOCAL_REFIT, self.scoring.inlier_test)
            yield self._build_distances(Statement.LOCAL_REFIT)
            yield self._build_score(Statement.RESCORE)

    def _generate_sample_fit(self) -> Iterator[CodeLine]:
        """A test of the sample precedes the fit, and a test of the model follows it."""
        model_spec, fit = self.problem.model_spec, self._build_fit(Statement.FIT, "i")
        reasons = {trial.skip_reason for trial in self.run.trials if trial.skip_reason}
        if model_spec.normals:
            fit = fit._replace(text=f"model = fit_{model_spec.name}(points[i], normals[i])")
        model_tests = ["is_flat(model)"] if "flat" in reasons else []
        if model_spec.constraint:
            model_tests.append(f"angle(model, normal) > {model_spec.constraint.max_angle:g}")
        if model_tests:
            yield fit
            for test in ["model is None"] * bool(reasons - {"flat", "tilted"}) + model_tests:
                yield CodeLine(Statement.SKIP, f"if {test}: continue", 0, True)
            return
        if reasons:
            test = self.model.degeneracy_test
            yield CodeLine(Statement.SKIP, f"if {test or 'degenerate(i)'}: continue", 0, not test)
        yield fit

    def _generate_comparison(self) -> Iterator[CodeLine]:
        scoring, settings = self.scoring, self.problem.settings
        is_better = f"{scoring.variable} {scoring.comparison} best"
        # A scoring that computes the threshold afterward must keep the residuals.
        name, value = ("best_r", "r") if scoring.final_threshold else ("inliers", "r <= t")
        keep = CodeLine(Statement.KEEP, f"best, {name} = {scoring.variable}, {value}", 1)
        if not _has_tie_break(self.run):
            yield CodeLine(Statement.COMPARE, f"if {is_better}:")
        elif type(self.problem.scoring) is CountScoring:
            yield CodeLine(Statement.COMPARE, "error = np.sum(r[r <= t]**2)")
            yield CodeLine(Statement.COMPARE, "is_tie = votes == best")
            yield CodeLine(Statement.COMPARE, f"if {is_better} or is_tie and error < least:")
            keep = keep._replace(text="best, least, inliers = votes, error, r <= t")
        else:
            yield CodeLine(Statement.COMPARE, f"if {is_better} or wins_tie(r):", 0, True)
        yield keep
        if self.problem.refit.name == "best":
            text = f"best, {name} = refit_and_recount({name})"
            yield CodeLine(Statement.LOCAL_REFIT, text, 1, True)
        if self.probability:
            yield CodeLine(Statement.PROBABILITY, f"q = {self.probability}", 1)
        if settings.stop_n_inliers:
            count = f"np.sum({scoring.inlier_test})" if scoring.final_threshold else "inliers.sum()"
            yield CodeLine(Statement.GOAL, f"if {count} >= {settings.stop_n_inliers}: break", 1)
        if settings.stop_score is not None:
            test = f"best {scoring.comparison}= {settings.stop_score}"
            yield CodeLine(Statement.GOAL, f"if {test}: break", 1)

    def _generate_final_refit(self) -> Iterator[CodeLine]:
        if template := self.scoring.final_threshold:
            min_samples = self.problem.model_spec.min_samples
            yield CodeLine(Statement.WIDEN, template.format(min_samples=min_samples))
            yield CodeLine(Statement.WIDEN, "inliers = best_r <= t")
        if not self.run.refits:
            return
        fit = self._build_fit(Statement.REFIT, "inliers")
        if not self.problem.refit.recounts:
            yield fit
            return
        yield CodeLine(Statement.ROUND, f"for refit in range({len(self.run.refits)}):")
        yield fit._replace(depth=1)
        text = f"inliers = {self.model.distances} <= t"
        yield CodeLine(Statement.RECOUNT, text, 1, self.model.is_pseudocode)

    def _format_probability(self) -> str:
        sampler, size = self.problem.sampler.name, self.problem.sample_size
        inliers = self.scoring.inlier_estimate
        if (sampler, size, inliers) == ("uniform", 2, "best"):
            return PAIR_PROBABILITY_CODE
        return PROBABILITY_CODES.get(sampler, "").format(inliers=inliers, size=size)

    def _build_fit(self, statement: Statement, rows: str) -> CodeLine:
        text = self.model.fit.format(rows=rows)
        if self.problem.model_spec.constraint and statement is not Statement.FIT:
            text = f"model = fit_within_angle(points[{rows}])"
        return CodeLine(statement, text, 0, self.model.is_pseudocode)

    def _build_distances(self, statement: Statement) -> CodeLine:
        return CodeLine(statement, f"r = {self.model.distances}", 0, self.model.is_pseudocode)

    def _build_score(self, statement: Statement) -> CodeLine:
        scoring = self.scoring
        text = f"{scoring.variable} = {scoring.score}"
        return CodeLine(statement, text, 0, scoring.is_pseudocode)


def _get_scoring_code(problem: Problem) -> ScoringCode:
    scoring = problem.scoring
    pseudocode = ScoringCode(f"{scoring.name}_score(r, t)", is_pseudocode=True)
    if scoring.is_maximized:
        pseudocode = replace(pseudocode, initial_best="-np.inf", comparison=">")
    code = SCORING_CODES.get(scoring.name, pseudocode)
    if problem.duplicate_points:  # the copies of a point count once
        return replace(code, score=code.score.replace("(r", "(r[unique]"), is_pseudocode=True)
    return code


def _has_tie_break(run: Run) -> bool:
    """Return True if a trial became the best by a tie-break."""
    return any(
        later.candidate
        and earlier.consensus
        and run.problem.is_tie(later.candidate, earlier.consensus)
        for earlier, later in pairwise(trial for trial in run.trials if trial.is_best)
    )
