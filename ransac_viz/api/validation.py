"""`Recorder`, `check` and `exercise`: validation of a learner's own RANSAC implementation."""

import html
import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ransac_viz.api.animation import Animation
from ransac_viz.api.fitting import load_source
from ransac_viz.common.errors import InputError
from ransac_viz.common.limits import MAX_TRIALS
from ransac_viz.common.option_names import format_option
from ransac_viz.core.arrays import Indices
from ransac_viz.core.data import Dataset
from ransac_viz.datasets.exercise import generate_exercise
from ransac_viz.datasets.request import LoadedData
from ransac_viz.export.exercise import write_exercise
from ransac_viz.export.files import write_file
from ransac_viz.export.input_files import InputFiles, expand_path
from ransac_viz.options.checks import reject_unknown_keywords
from ransac_viz.options.ransac import ModelName, RansacOptions
from ransac_viz.options.render import (
    FrameFormat,
    Language,
    Names,
    PanelName,
    RenderOptions,
    ThemeName,
)
from ransac_viz.options.style import StyleSource
from ransac_viz.scene.localization import MessageFormatter
from ransac_viz.solving.problem import build_problem
from ransac_viz.storyboards.validation import build_validation_scene
from ransac_viz.storyboards.validation.report import describe_fault, format_report
from ransac_viz.validation.log import LogEntry, TrialLog
from ransac_viz.validation.recording import build_log_entry
from ransac_viz.validation.validate import ValidationResult, validate_log


@dataclass(frozen=True)
class ReportedFinding:
    kind: str  # such as "no_abs"; docs/reference.md lists them
    trial: int | None  # the index of the first affected trial; None if it concerns the whole run
    message: str


class Report:
    """The result of `check` or `Recorder.check`. A notebook displays its text and animation.

    Attributes
    ----------
    findings : list
        The defects, each with `kind`, `trial` and `message`.
    variants : list of str
        The valid variants of RANSAC that the code implements.

    Examples
    --------
    >>> recorder = rv.Recorder([0, 1, 2, 3], [1, 3, 5, 30], residual_threshold=0.5)
    >>> recorder.record([0, 1], slope=2, intercept=1, n_inliers=4)
    >>> recorder.check().findings[0].trial
    0
    """

    def __init__(self, validation_result: ValidationResult, lang: str) -> None:
        self._validation_result, self._formatter = validation_result, MessageFormatter(lang)
        self.findings = [
            ReportedFinding(str(fault.kind), fault.trial, self._formatter.format_plain(message))
            for fault in validation_result.faults
            for message in [describe_fault(validation_result, fault)]
        ]
        self.variants = list(validation_result.variants)

    @property
    def data(self) -> Dataset:
        return self._validation_result.problem.data

    def __repr__(self) -> str:
        return format_report(self._validation_result, self._formatter)

    def to_dict(self) -> dict[str, Any]:
        """Return the JSON object that `ransac-viz check --json` prints."""
        return {
            "findings": [asdict(finding) for finding in self.findings],
            "variants": self.variants,
            "n_trials": len(self._validation_result.checked_trials),
        }

    @reject_unknown_keywords
    def animate(
        self,
        *,
        lang: Language | None = None,
        theme: ThemeName | None = None,
        size: tuple[int, int] | str = (800, 500),
        title: str = "",
        style: StyleSource | None = None,
        speed: float = 1.0,
        no_motion: bool = False,
        clips: Names | None = None,
        no_captions: bool = False,
        no_loop: bool = False,
        duration: float | None = None,
        panel: PanelName = "chart",
        every_trial: bool = False,
        max_size: int | str | None = None,
        frames: str | os.PathLike[str] | None = None,
        frames_format: FrameFormat = "png",
        key_frames: bool = False,
        slides: bool = False,
        force: bool = False,
    ) -> Animation:
        """Animate the logged trials, up to the first incorrect one.

        Parameters
        ----------
        lang : "en", "ja" or "zh", optional
            By default, the language of the report.
        theme, size, title, style, speed, no_motion, duration, panel, every_trial, max_size
            As for `ransac_viz.animate`.
        clips, no_captions, no_loop, frames, frames_format, key_frames, slides, force
            As for `ransac_viz.animate`.

        Returns
        -------
        Animation

        Examples
        --------
        >>> recorder = rv.Recorder([0, 1, 2, 3], [1, 3, 5, 30], residual_threshold=0.5)
        >>> recorder.record([0, 1], slope=2, intercept=1, n_inliers=4)
        >>> animation = recorder.check().animate(theme="dark")
        """
        options = RenderOptions.select_specified(locals())
        render_options = RenderOptions.from_mapping({"lang": self._formatter.lang} | options)
        inputs = InputFiles(self.data, self._validation_result.log.path)
        build_scene = partial(build_validation_scene, self._validation_result, render_options)
        return Animation(build_scene, render_options, inputs)

    def _repr_html_(self) -> str:
        text = f'<pre style="white-space:pre-wrap">{html.escape(str(self))}</pre>'
        return text + self.animate()._repr_html_()


class Recorder:
    """Record the trials of your own RANSAC loop, and check them.

    Parameters
    ----------
    data, y
        Anything that `fit` accepts, in the order in which your loop indexes it.
    residual_threshold : float
        The threshold that your loop uses. Required, unless built-in data has a default.
    x, z, encoding, sheet, model
        As for `fit`.

    Examples
    --------
    >>> recorder = rv.Recorder([0, 1, 2, 3], [1, 3, 5, 30], residual_threshold=0.5)
    >>> recorder.record([0, 3], slope=29 / 3, intercept=1, n_inliers=2, is_best=True)
    >>> recorder.record([0, 1], slope=2, intercept=1, n_inliers=3, is_best=True)
    >>> recorder.check().to_dict()["n_trials"]
    2
    """

    @reject_unknown_keywords
    def __init__(
        self,
        data: Any,
        y: Any = None,
        *,
        x: Any = None,
        z: Any = None,
        encoding: str | None = None,
        sheet: str | int | None = None,
        residual_threshold: float | None = None,
        model: ModelName | type[Any] | None = None,
    ) -> None:
        source, self._settings = _load_data(data, locals())
        self._data, self._point_indices = source.data, _map_rows_to_points(source)
        self._entries: list[LogEntry] = []

    @reject_unknown_keywords
    def record(
        self,
        subset: Any,
        model: Any = None,
        *,
        slope: float | None = None,
        intercept: float | None = None,
        n_inliers: int | None = None,
        inliers: Any = None,
        is_best: bool | None = None,
    ) -> None:
        """Record one trial. See `Recorder` for an example.

        Parameters
        ----------
        subset : array_like of int
            The indices of the sample.
        model : object, optional
            An object with `residuals(points)`, in place of `slope` and `intercept`.
        slope, intercept : float, optional
            The fitted line.
        n_inliers : int, optional
            The inlier count.
        inliers : array_like, optional
            A mask or indices, with which the check can show the misclassified points.
        is_best : bool, optional
            Whether this trial became the best so far.
        """
        if len(self._entries) == MAX_TRIALS:
            raise InputError(f"A Recorder holds {MAX_TRIALS:,} trials at most. Run fewer.")
        numbers = {"slope": slope, "intercept": intercept, "n_inliers": n_inliers}
        row_count = len(self._point_indices)
        self._entries.append(
            build_log_entry(row_count, subset, model, inliers, is_best=is_best, **numbers)
        )

    @reject_unknown_keywords
    def check(self, lang: Language = "en") -> Report:
        """Check the trials recorded so far. See `Recorder` for an example.

        Parameters
        ----------
        lang : "en", "ja" or "zh"
            The language of the report.

        Returns
        -------
        Report
        """
        log, language = self._build_log(), RenderOptions(lang=lang).lang
        return _build_report(self._data, self._settings, log, self._point_indices, language)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the trials as a CSV log that `ransac_viz.check` reads.

        Parameters
        ----------
        path : path
            The output file.
        """
        write_file(expand_path(path), self._build_log().to_csv().encode(), InputFiles(self._data))

    def _build_log(self) -> TrialLog:
        if not self._entries:
            raise InputError("No trial has been recorded. Call record(...) inside your loop.")
        return TrialLog(tuple(self._entries))


@reject_unknown_keywords
def check(
    data: Any,
    log: Any,
    *,
    x: Any = None,
    y: Any = None,
    z: Any = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
    residual_threshold: float | None = None,
    model: ModelName | type[Any] | None = None,
    lang: Language = "en",
) -> Report:
    """Check a RANSAC implementation in any language against the log of its trials.

    Parameters
    ----------
    data
        Anything that `fit` accepts.
    log : path or DataFrame
        One row for each trial, with the column `subset` and any of `slope`, `intercept`,
        `n_inliers` and `is_best`.
    residual_threshold : float
        The threshold that the implementation uses. Required, unless built-in data has a default.
    x, y, z, encoding, sheet, model
        As for `fit`.
    lang : "en", "ja" or "zh"
        The language of the report.

    Returns
    -------
    Report

    Examples
    --------
    >>> import pandas as pd
    >>> log = pd.DataFrame({"subset": ["0 1"], "slope": [2], "intercept": [1], "n_inliers": [4]})
    >>> report = rv.check([0, 1, 2, 3], log, y=[1, 3, 5, 30], residual_threshold=0.5)
    >>> report.findings[0].trial
    0
    """
    options = locals()
    from ransac_viz.io.tables.log import read_log  # pandas is slow to import

    if all(isinstance(source, str) and source == "-" for source in (data, log)):
        raise InputError("Only one of the data and the log can come from standard input.")
    language = RenderOptions.from_mapping(options).lang
    source, settings = _load_data(data, options)
    return _build_report(
        source.data, settings, read_log(log), _map_rows_to_points(source), language
    )


@reject_unknown_keywords
def exercise(
    folder: str | os.PathLike[str], *, seed: int = 0, lang: Language = "en", force: bool = False
) -> Path:
    """Write an exercise: a dataset, a notebook with the RANSAC loop left blank, and the answer.

    Parameters
    ----------
    folder : path
        The output directory.
    seed : int
        The seed of the dataset.
    lang, force
        As for `animate`.

    Returns
    -------
    Path
        The notebook.

    Examples
    --------
    >>> rv.exercise("week3", seed=7).suffix
    '.ipynb'
    """
    options = locals()
    language = RenderOptions.from_mapping(options).lang
    content = generate_exercise(RansacOptions.from_mapping(options).seed)
    return write_exercise(expand_path(folder), content, language, force)


def _load_data(data: Any, options: Mapping[str, Any]) -> tuple[LoadedData, RansacOptions]:
    if isinstance(data, np.ndarray | list) and options["y"] is None and np.ndim(data) == 2:
        points = np.asarray(data)  # learners often keep x and y in one array
        data, options = points[:, :-1], {**options, "y": points[:, -1]}
    source, settings = load_source(data, options)
    if settings.residual_threshold is None or isinstance(settings.residual_threshold, str):
        raise InputError(
            f"Give {format_option('residual_threshold')}: the number that your code uses."
        )
    return source, settings


def _map_rows_to_points(source: LoadedData) -> Indices:
    """Return the point index of each input row, or -1 for a row that was skipped."""
    data = source.data
    if source.table:
        is_used = source.table.used_row_mask
    else:
        is_used = np.ones(len(data.points) + len(data.skipped), bool)
        is_used[[row.line for row in data.skipped]] = False
    return np.where(is_used, is_used.cumsum() - 1, -1)


def _build_report(
    data: Dataset, settings: RansacOptions, log: TrialLog, point_indices: Indices, lang: str
) -> Report:
    recorded_model = next((entry.model for entry in log.entries if entry.model is not None), None)
    if recorded_model is not None and settings.model in (None, "line", "line2d"):
        settings = replace(settings, model=type(recorded_model))
    problem = build_problem(data, replace(settings, instances=1))
    return Report(validate_log(problem, log, point_indices), lang)
