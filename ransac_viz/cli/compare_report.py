"""The summary of a comparison, for the terminal."""

from ransac_viz.cli.report import print_reading_notes
from ransac_viz.cli.terminal import print_stdout
from ransac_viz.scene.contexts import build_plot_context
from ransac_viz.scene.equations import format_equation
from ransac_viz.scene.localization import MessageFormatter
from ransac_viz.scene.numbers import format_number
from ransac_viz.statistics.comparison import ComparedFit, Comparison
from ransac_viz.storyboards.comparison.messages import describe_difference

RUN_HEADINGS = ("Inliers", "Trials", "Threshold")
METHOD_HEADINGS = ("In band", "Median |r|", "RMS r")


def print_comparison(comparison: Comparison) -> None:
    run, has_methods = comparison.fits[0].run, comparison.has_other_methods
    print_reading_notes(run.data)
    rows: list[tuple[str, ...]] = [
        ("", *(METHOD_HEADINGS if has_methods else RUN_HEADINGS), "Model")
    ]
    rows += (_format_row(fit, has_methods) for fit in comparison.fits)
    width = max(len(row[0]) for row in rows)
    for label, *cells, model in rows:
        print_stdout(f"{label:<{width}}{''.join(f'{cell:>12}' for cell in cells)}  {model}")
    print_stdout(MessageFormatter().format_plain(describe_difference(comparison)))
    if has_methods:
        goal = "the count in the band" if run.problem.scoring.takes_threshold else "the median"
        print_stdout(
            f"r is a residual, and the band is |r| <= {format_number(run.residual_threshold, 4)}. "
            f"RANSAC aims at {goal}, and least squares at the RMS."
        )


def _format_row(fit: ComparedFit, has_methods: bool) -> tuple[str, ...]:
    numbers = (
        (fit.n_inliers, fit.median_distance, fit.rms_distance)
        if has_methods
        else (fit.n_inliers, fit.trial_count, fit.run.residual_threshold)
    )
    context, formatter = build_plot_context(fit.run), MessageFormatter()
    model = "; ".join(format_equation(s.model, context, formatter, 5) for s in fit.structures)
    remark = " (not convincing)" if model and not fit.is_found else ""
    return fit.label, *(format_number(number, 4) for number in numbers), (model or "none") + remark
