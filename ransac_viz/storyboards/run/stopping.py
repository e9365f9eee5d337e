"""Why a run stopped, in words and as a picture."""

import math
from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from ransac_viz.core.arrays import Floats
from ransac_viz.core.consensus import compute_distances
from ransac_viz.core.run import Run
from ransac_viz.core.stopping import compute_clean_probability
from ransac_viz.scene.contexts import PlotContext
from ransac_viz.scene.layers import Label, Layer, Phase, Polyline
from ransac_viz.scene.messages import Message, MessageFactory
from ransac_viz.scene.model_layers import Sample, get_count_fields
from ransac_viz.scene.numbers import format_exact_percent, format_number, format_percent

MAX_EXAMPLE_COUNT, MAX_EXAMPLE_SIZE = 7, 3  # more rings would hide the plot
MAX_BAD_LABEL_COUNT = 3
CANDIDATE_COUNT = 6000
EXAMPLE_LENGTH = 0.14  # of the axes: the preferred distance between the points of an example
ODDS_TOLERANCE = 0.12  # relative; 2/9 is about 1 in 5
MAX_CONFIDENCE = 1 - 1e-8  # scikit-learn accepts a stop probability of 1


def count_trials(run: Run) -> int:
    return sum(len(search.trials) for search in (run, *run.later_runs))


def estimate_odds(run: Run) -> Fraction | None:
    """Return the fraction of good samples in small whole numbers, if it is why the run stopped."""
    probability = run.problem.compute_clean_probability(run.best_consensus)
    if not (
        run.problem.sampler.is_random
        and run.stop_reason == _classify_stop(run) == "confidence"
        and 0 < probability < 1
    ):
        return None
    rarer = min(probability, 1 - probability)
    return Fraction(probability).limit_denominator(max(MAX_EXAMPLE_COUNT, round(1 / rarer)))


def add_odds_fields(run: Run, odds: Fraction, message: MessageFactory) -> MessageFactory:
    problem, best = run.problem, run.best_consensus
    assert best
    return message.with_fields(
        good_count=odds.numerator,
        bad_count=odds.denominator - odds.numerator,
        sample_count=odds.denominator,
        chance=f"{format_number(100 * problem.compute_clean_probability(best), 2)}%",
        good=problem.estimate_inlier_count(best),
        needed=len(run.trials),
        confidence=_format_confidence(run),
        risk=format_exact_percent(1 - _get_target_confidence(run)),
        total=len(best.points),
        # A band's label would animate `inliers` and `percent`, but these are a result.
        best_count=best.n_inliers,
        best_percent=get_count_fields(best)["percent"],
        **get_count_fields(best),
    )


def _get_target_confidence(run: Run) -> float:
    return min(MAX_CONFIDENCE, run.problem.settings.stop_probability)


def _format_confidence(run: Run) -> str:
    return format_exact_percent(_get_target_confidence(run))


def _label_good_sample(run: Run, odds: Fraction, message: MessageFactory) -> Label:
    """Derive `odds` in it from the best trial's count, by the simplest product that gives them."""
    assert run.best_consensus
    count, total = run.best_consensus.n_inliers, len(run.best_consensus.points)
    size, percent = run.problem.sample_size, round(100 * count / total)
    products = {
        " × ".join([f"{percent}%"] * size): (percent / 100) ** size,
        " × ".join(f"{count - i}/{total - i}" for i in range(size)): compute_clean_probability(
            count, total, size
        ),
    }
    name = message("label.good_samples")
    for product, value in products.items():
        if math.isclose(value, odds, rel_tol=ODDS_TOLERANCE):
            equation = message("label.odds", product=product)
            return Label(message("label.equation", name=name, equation=equation), "best")
    return Label(name, "best")


@np.errstate(all="ignore")
def draw_example_samples(
    run: Run, odds: Fraction, context: PlotContext, message: MessageFactory
) -> Iterator[Layer]:
    """Yield as many samples as `odds` speaks of, spread over a 2-D plot, unless they are many."""
    best, size, points = run.best_consensus, run.problem.sample_size, context.points
    is_few = odds.denominator <= MAX_EXAMPLE_COUNT and 1 < size <= MAX_EXAMPLE_SIZE
    if not (best and is_few and points.shape[1] == 2):
        return
    low, high = np.transpose(context.ranges)
    xy = (points - low) / (high - low)
    subsets = np.random.default_rng(0).integers(len(points), size=(CANDIDATE_COUNT, size))
    subsets = subsets[((xy >= 0) & (xy <= 1)).all(axis=1)[subsets].all(axis=1)]
    lengths = np.linalg.norm(xy[subsets] - np.roll(xy[subsets], 1, axis=1), axis=-1)
    is_good, centers = best.contains(points)[subsets].all(axis=1), xy[subsets].mean(axis=1)
    costs = np.abs(lengths - EXAMPLE_LENGTH).max(axis=1) + (lengths == 0).any(axis=1)
    costs += np.linalg.norm(centers - 0.5, axis=1) / 20
    distances = compute_distances(best.model, points)[subsets].max(axis=1)
    # A sample near the edge of the band would look like the other kind.
    costs += (distances > 0.4 * best.threshold) & (distances < 2 * best.threshold)
    examples: list[Layer] = []
    for index in range(odds.denominator):
        is_kind = (is_good == (index < odds.numerator)) & np.isfinite(costs)
        if not is_kind.any():
            continue
        chosen = np.where(is_kind, costs, np.inf).argmin()
        separations = np.linalg.norm(centers - centers[chosen], axis=1)
        costs += np.exp(-((separations / 0.16) ** 2))
        costs[separations <= 1e-9] = np.inf  # no sample is shown twice
        is_labelled = odds.numerator <= index < odds.numerator + MAX_BAD_LABEL_COUNT
        label = Label(message("label.bad_samples"), "muted") if is_labelled else None
        if index == 0:
            label = _label_good_sample(run, odds, message)
        # The first goes last, so that its large label avoids the others.
        examples[:0] = _draw_example(points[subsets[chosen]], bool(is_good[chosen]), label)
    yield from examples


def _draw_example(sample: Floats, is_good: bool, label: Label | None) -> Iterator[Layer]:
    role, key = "best" if is_good else "muted", sample.tobytes()
    outline = sample if len(sample) == 2 else np.vstack([sample, sample[:1]])
    yield Sample(sample, role, phase=Phase.COUNT)
    yield Polyline(outline[None], role, key=key, label=label, phase=Phase.COUNT)


def describe_stop(run: Run, message: MessageFactory) -> Message:
    """Describe one search."""
    problem, best, reason = run.problem, run.best_consensus, _classify_stop(run)
    goal = problem.settings.stop_n_inliers if reason == "n_inliers" else problem.settings.stop_score
    return message(
        f"stop.{reason}",
        confidence=_format_confidence(run),
        reached=format_percent(run.confidence or 0),
        inliers=best.n_inliers if best else 0,
        good=problem.estimate_inlier_count(best) if best else 0,
        score=best.score if best else 0,
        goal=goal or 0,
        **(problem.sampler.get_stopping_fields(problem, best) if best else {}),
    )


def describe_all_stops(run: Run, message: MessageFactory) -> Message:
    """Describe the whole run, which may be several searches."""
    if not run.later_runs:
        return describe_stop(run, message)
    counts = [format_number(len(search.trials)) for search in (run, *run.later_runs)]
    fields = {"trials": count_trials(run), "searches": len(counts), "each": " + ".join(counts)}
    return message("stop.searches", **fields)


def _classify_stop(run: Run) -> str:
    problem, reason, best = run.problem, run.stop_reason, run.best_consensus
    if reason == "confidence" and best and best.n_inliers == len(run.data.points):
        return "all_inliers"
    if reason == "max_trials":
        if best is None or not problem.sampler.is_random:
            return "limit" if best else "no_model"
        reason = (
            "short" if len(run.trials) < problem.compute_required_trials(best) else "confidence"
        )
    # Without a structure, there is nothing for a good sample to have come from.
    return "by_rule" if reason == "confidence" and run.outcome != "found" else reason
