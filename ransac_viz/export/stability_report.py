"""A stability analysis as text and as JSON."""

import math
from collections.abc import Iterator
from numbers import Real
from typing import Any

from ransac_viz.common.option_names import format_option
from ransac_viz.core.model import get_parameters
from ransac_viz.core.problem import Problem
from ransac_viz.export.record import serialize_model
from ransac_viz.options.stability import DEFAULT_SEEDS
from ransac_viz.scene.contexts import build_plot_context
from ransac_viz.scene.equations import format_equation
from ransac_viz.scene.localization import MessageFormatter
from ransac_viz.scene.numbers import format_number, format_percent
from ransac_viz.solving.stability.analysis import StabilityAnalysis
from ransac_viz.solving.stability.ensemble import Ensemble, list_models
from ransac_viz.storyboards.stability.builder import format_settings

MAX_LISTED_SOLUTIONS = 5
LABEL_WIDTH = 13
EXPLANATIONS = {
    "stable": "The seed hardly changes the result.",
    "threshold_too_tight": "The band is narrower than the noise, so it fits a different part "
    "of the points each time.",
    "threshold_too_loose": "The band admits outliers, which pull the result.",
    "too_few_trials": "The search often stops before it finds the best model.",
    "multiple_structures": "The data has no single answer: it holds separate structures with "
    "nearly equal inlier counts ({counts}).",
    "no_structure": "No model has more inliers than chance would give, so no setting helps.",
}
UNRESOLVED = (
    "The data has no single answer: several models fit about equally well, and no setting that "
    "was tried settles on one."
)


def serialize_report(analysis: StabilityAnalysis) -> dict[str, Any]:
    baseline, remedy = analysis.baseline, analysis.remedy
    return {
        "verdict": analysis.verdict,
        "library": baseline.problem.library,
        **_serialize_ensemble(baseline),
        "tolerance": baseline.metric.tolerance,
        "solutions": _serialize_solutions(baseline),
        "thresholds": [_serialize_ensemble(ensemble) for ensemble in analysis.sweep],
        "n_skipped_settings": analysis.skipped_setting_count,
        "recommended": analysis.recommended,
        "recommended_result": remedy
        and _serialize_ensemble(remedy) | {"solutions": _serialize_solutions(remedy)},
    }


def _serialize_ensemble(ensemble: Ensemble) -> dict[str, Any]:
    return {
        "residual_threshold": ensemble.residual_threshold,
        "n_seeds": ensemble.n_seeds,
        "spread": ensemble.spread if math.isfinite(ensemble.spread) else None,
        "agreement": ensemble.agreement,
        "n_solutions": len(ensemble.solutions),
        "n_inliers": ensemble.n_inliers,
        "n_trials": ensemble.n_trials,
    }


def _serialize_solutions(ensemble: Ensemble) -> list[dict[str, Any]]:
    return [
        {
            "model": serialize_model(solution.model, solution.run),
            "frequency": solution.frequency,
            "n_inliers": solution.n_inliers,
            "seed": solution.seed,
        }
        for solution in ensemble.solutions
    ]


def format_report(analysis: StabilityAnalysis) -> str:
    lines = [*_format_solutions(analysis), "", *_format_sweep(analysis), ""]
    lines += (f"{label:<{LABEL_WIDTH}}{text}" for label, text in _list_conclusions(analysis))
    return "\n".join(line.rstrip() for line in lines)


def _format_solutions(analysis: StabilityAnalysis) -> Iterator[str]:
    context, formatter = build_plot_context(analysis.run), MessageFormatter()
    solutions = analysis.baseline.solutions
    yield f"{'Seeds':>6}  {'Inliers':>9}  {'e.g. seed':>9}  Solution"
    for each in solutions[:MAX_LISTED_SOLUTIONS]:
        equations = (format_equation(m, context, formatter) for m in list_models(each.run))
        yield f"{len(each.seeds):>6}  {each.n_inliers:>9,}  {each.seed:>9}  {'; '.join(equations)}"
    if others := solutions[MAX_LISTED_SOLUTIONS:]:
        yield f"{sum(len(each.seeds) for each in others):>6}{'':24}({len(others)} more)"
    if failure_count := analysis.baseline.n_seeds - len(analysis.baseline.runs):
        yield f"{failure_count:>6}{'':24}(no model)"


def _format_sweep(analysis: StabilityAnalysis) -> Iterator[str]:
    marks = {"this run": analysis.baseline, "automatic": analysis.suited}
    template = "{:>9}  {:>6}  {:>6}  {:>9}  {:>9}  {}"
    yield template.format("Threshold", "Seeds", "Agree", "Spread", "Inliers", "")
    for each in analysis.sweep:
        yield template.format(
            format_number(each.residual_threshold),
            each.n_seeds,
            format_percent(each.agreement, 0),
            format_number(each.spread, 2),
            format_number(each.n_inliers),
            ", ".join(name for name, ensemble in marks.items() if ensemble is each),
        )


def _list_conclusions(analysis: StabilityAnalysis) -> Iterator[tuple[str, str]]:
    verdict, library = analysis.verdict, analysis.run.problem.library
    counts = ", ".join(f"{structure.n_inliers:,}" for structure in analysis.structures)
    is_unresolved = verdict == "multiple_structures" and not counts
    if library != Problem.library:
        yield "Library", library
    yield "This run", _describe_ensemble(analysis.baseline)
    explanation = UNRESOLVED if is_unresolved else EXPLANATIONS[verdict].format(counts=counts)
    if verdict == "too_few_trials" and analysis.needs_other_search:
        explanation = "With this scoring and refit, the search often misses the best model."
    if not analysis.baseline.runs:
        explanation = "No seed gives a model that meets the options."
    yield "Verdict", f"{verdict}. {explanation}"
    if analysis.remedy:
        if texts := format_settings(analysis):
            yield "Use", (" " if texts[0].startswith("--") else ", ").join(texts)
        for name in (name for name, value in analysis.recommended.items() if value is None):
            yield "Leave out", format_option(name)
        yield "With that", _describe_ensemble(analysis.remedy)
    elif verdict in ("threshold_too_tight", "threshold_too_loose", "too_few_trials"):
        yield "Use", "(none: no setting that was tried halves the spread)"
    if omissions := _describe_omissions(analysis):
        yield "Not run", omissions


def _describe_omissions(analysis: StabilityAnalysis) -> str:
    counts = {"seed": analysis.skipped_seed_count, "setting": analysis.skipped_setting_count}
    parts = [_format_count(count, f"more {noun}") for noun, count in counts.items() if count]
    if not parts:
        return ""
    text = f"{' and '.join(parts)}, to limit the time."
    if analysis.skipped_seed_count:
        text += f" {format_option('seeds', DEFAULT_SEEDS)} runs more."
    return text


def _format_count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _describe_ensemble(ensemble: Ensemble) -> str:
    agreement, spread = format_percent(ensemble.agreement, 0), format_number(ensemble.spread, 2)
    parts = [f"{agreement} of {ensemble.n_seeds} seeds agree", f"spread {spread}"]
    trials = f"{_format_count(ensemble.n_trials, 'trial')} a run"
    return "; ".join([*parts, *_describe_ranges(ensemble), trials])


def _describe_ranges(ensemble: Ensemble) -> Iterator[str]:
    """Yield the range of a slope or a radius, which is more familiar than a spread."""
    runs = [run for run in ensemble.runs.values() if not run.later_runs]
    rows = [get_parameters(run.model) for run in runs]
    for name in ("slope", "radius"):
        if rows and all(isinstance(row.get(name), Real) for row in rows):
            low, high = (format_number(select(row[name] for row in rows)) for select in (min, max))
            yield f"{name} {low}" if low == high else f"{name} {low} to {high}"
