"""Text reports of runs, lessons and saved files, for the terminal."""

import io
from collections.abc import Callable
from typing import TYPE_CHECKING

from ransac_viz.cli.terminal import print_chunks, print_stderr, print_stdout
from ransac_viz.common.option_names import format_option
from ransac_viz.core.data import Dataset
from ransac_viz.core.run import Run
from ransac_viz.core.trial import Trial
from ransac_viz.export.formats import STILL_FORMATS, detect_format
from ransac_viz.export.record import iter_json_chunks
from ransac_viz.io.notes import format_load_notes
from ransac_viz.scene.contexts import PlotContext, build_plot_context
from ransac_viz.scene.equations import format_equation
from ransac_viz.scene.localization import MessageFormatter
from ransac_viz.scene.numbers import format_number
from ransac_viz.scene.scheduler import select_evenly
from ransac_viz.storyboards.run import stopping, verdict
from ransac_viz.storyboards.run.image_pair import describe_scene_geometry
from ransac_viz.storyboards.run.messages import build_run_messages

if TYPE_CHECKING:
    from ransac_viz.api.animation import Animation, SavedFile

MAX_TABLE_ROWS = 40
THRESHOLD_SUFFIXES = {
    "given": "",
    "auto": " (chosen automatically)",
    "mad": " (the median absolute deviation of y)",
}
LMEDS_THRESHOLD_SUFFIX = " (2.5 standard deviations, estimated from the best median)"


def print_summary(run: Run) -> None:
    data, message, formatter = run.data, build_run_messages(run), MessageFormatter()
    format_text = formatter.format_plain
    print_reading_notes(data)
    skipped = f", {len(data.skipped):,} skipped" if data.skipped else ""
    model, (*x, y) = run.problem.model_spec.name, data.columns
    description = format_text(
        message("summary.data", skipped=skipped, x=", ".join(x), y=y, model=model)
    )
    threshold = format_text(
        message("summary.threshold", value=format_number(run.residual_threshold, 4))
    )
    threshold += THRESHOLD_SUFFIXES.get(run.threshold_source, LMEDS_THRESHOLD_SUFFIX)
    lines = {
        "Data": f"{data.name}: {description}",
        "Threshold": threshold,
        "Stopped": format_text(stopping.describe_all_stops(run, message)),
    }
    count_key = "summary.taken" if run.later_runs else "summary.count"
    for label, text, n_inliers in verdict.list_models(
        run, build_plot_context(run), message, formatter, digits=5
    ):
        lines[label] = f"{text}   ({format_text(message(count_key, inliers=n_inliers))})"
    lines["Result"] = format_text(verdict.describe_result(run, message))
    if remark := describe_scene_geometry(run, message):
        lines["Scene"] = format_text(remark)
    if suggestion := verdict.suggest_option(run, message):
        lines["Try"] = format_text(suggestion)
    for label, text in lines.items():
        print_stdout(f"{label:<14} {text}")


def print_json(run: Run) -> None:
    print_reading_notes(run.data)
    print_chunks(iter_json_chunks(run))


def print_reading_notes(data: Dataset) -> None:
    for text in format_load_notes(data):
        print_stderr(text)


def print_trials(run: Run) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table

    context = build_plot_context(run)
    table = Table(box=box.SIMPLE_HEAD, show_edge=False)
    for heading in ("Trial", "Sample", "Model", "Inliers", "Score", "Trials needed", ""):
        is_text = heading in ("Sample", "Model", "")
        table.add_column(heading, justify="left" if is_text else "right", no_wrap=True)
    bests = [trial for trial in run.trials if trial.is_best]
    selected = (
        run.trials[0],
        *select_evenly(bests, MAX_TABLE_ROWS),
        *select_evenly(run.trials, MAX_TABLE_ROWS),
    )
    listed_trials = sorted(set(selected), key=lambda trial: trial.index)
    for trial in listed_trials:
        table.add_row(*_format_row(trial, context))

    if run.problem.scoring.is_count:
        del table.columns[4]  # the same as the inliers

    text = io.StringIO()
    Console(file=text, width=200, color_system=None, markup=False).print(table)
    for line in text.getvalue().splitlines():
        print_stdout(line.rstrip())
    if len(listed_trials) < len(run.trials):
        print_stdout(f"({len(listed_trials)} of {len(run.trials):,} trials; --json gives them all)")
    print_stdout("")


def _format_row(trial: Trial, context: PlotContext) -> list[str]:
    sample = " ".join(map(str, trial.subset[:4])) + (" ..." if len(trial.subset) > 4 else "")
    skipped = f"skipped: {trial.skip_reason}".replace("_", " ")
    return [
        str(trial.index + 1),
        sample,
        format_equation(trial.model, context, MessageFormatter()) if trial.model else skipped,
        format_number(trial.n_inliers),
        "" if trial.score is None else format_number(trial.score, 4),
        format_number(trial.trials_needed),
        "new best" if trial.is_best else "",
    ]


def print_lessons(lang: str) -> None:
    from ransac_viz.storyboards.lessons import LESSONS, get_question

    formatter = MessageFormatter(lang)
    for name, lesson in LESSONS.items():
        remark = f"  (takes {format_option('data')})" if lesson.accepts_data else ""
        print_stdout(f"{name:<13}{formatter.format_plain(get_question(name))}{remark}")
    print_stdout(f"{'all':<13}{formatter.format_plain('course.title')}")


def print_answer(lesson: "Animation") -> None:
    scene, format_plain = lesson.sequence.scene, lesson.sequence.formatter.format_plain
    print_stdout(f"{format_plain(scene.title)} {format_plain(scene.clips[-1].caption)}")


def print_saved_file(file: "SavedFile", print_status: Callable[[str], None] = print_stdout) -> None:
    if file.reductions:
        print_stderr(f"To keep the file small enough, gave up: {'; '.join(file.reductions)}.")
    details = [f"{file.n_bytes / 1000:,.0f} kB"]
    if detect_format(file.path) not in STILL_FORMATS:
        details[:0] = [
            "{}x{}".format(*file.size),
            f"{file.n_frames} frames",
            f"{file.seconds:.1f} s",
        ]
    print_status(f"Wrote {file.path} ({', '.join(details)})")
