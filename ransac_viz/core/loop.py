"""RANSAC: sample, fit, count, compare; repeat until the target confidence; then refit."""

from ransac_viz.core.model import DegenerateError
from ransac_viz.core.problem import Problem
from ransac_viz.core.run import Run
from ransac_viz.core.trial import Trial


def ransac(problem: Problem) -> Run:
    """Search for the model with the best consensus, and record every trial."""
    trials, best, refit = [], None, problem.refit

    for index, subset in enumerate(problem.sampler.generate_samples(problem)):  # 1. sample
        try:
            model = problem.fit(problem.points[subset])  # 2. fit
        except DegenerateError as error:
            trials.append(Trial(problem, index, subset, best, skip_reason=str(error)))
        else:
            consensus = problem.score_model(model)  # 3. count
            candidate = refit.refit_before_comparison(problem, consensus)
            is_eligible = problem.has_min_inliers(consensus)
            if is_eligible and problem.is_better(candidate, best):  # 4. compare
                best = refit.refit_new_best(problem, candidate)
            trials.append(Trial(problem, index, subset, best, candidate=candidate))
        if problem.is_done(len(trials), best):  # a higher inlier ratio requires fewer trials
            break

    return Run(problem, tuple(trials), refit.refit_final(problem, best))  # 5. refit
