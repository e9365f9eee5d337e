"""`compare_runs`: several runs or methods side by side."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ransac_viz.api.animation import Animation
from ransac_viz.common.errors import InputError
from ransac_viz.common.option_names import format_option
from ransac_viz.core.arrays import Floats
from ransac_viz.core.capabilities import SupportsPredict
from ransac_viz.core.run import Run
from ransac_viz.export.input_files import InputFiles
from ransac_viz.export.style_notes import warn_of_style_conflicts
from ransac_viz.models.custom import EstimatorModel
from ransac_viz.options.axis_limits import Limits
from ransac_viz.options.checks import reject_unknown_keywords
from ransac_viz.options.comparison import MAX_COMPARED
from ransac_viz.options.render import (
    FrameFormat,
    Language,
    Names,
    PanelName,
    RenderOptions,
    ThemeName,
)
from ransac_viz.options.style import StyleSource
from ransac_viz.statistics.comparison import ComparedFit, Comparison
from ransac_viz.storyboards.comparison import build_comparison_scene


@reject_unknown_keywords
def compare_runs(
    runs: Mapping[str, Run | object],
    *,
    lang: Language = "en",
    theme: ThemeName | None = None,
    size: tuple[int, int] | str = (800, 500),
    title: str = "",
    style: StyleSource | None = None,
    xlim: Limits | None = None,
    ylim: Limits | None = None,
    view: str | tuple[float, float] | None = None,
    speed: float = 1.0,
    no_motion: bool = False,
    duration: float | None = None,
    clips: Names | None = None,
    no_captions: bool = False,
    no_loop: bool = False,
    panel: PanelName = "chart",
    every_trial: bool = False,
    max_size: int | str | None = None,
    frames: str | os.PathLike[str] | None = None,
    frames_format: FrameFormat = "png",
    key_frames: bool = False,
    slides: bool = False,
    force: bool = False,
) -> Animation:
    """Create an animation of two to four runs or fitted estimators, side by side.

    Parameters
    ----------
    runs : mapping of str to Run or estimator
        The label and content of each panel. An estimator is any fitted object with `predict`. It
        is shown on the data of the first Run, and counted at the threshold of that Run.
    lang, theme, size, title, style, xlim, ylim, view, speed, no_motion, duration
        As for `animate`. A tall `size` stacks the panels.
    clips, no_captions, no_loop, every_trial, max_size, frames, frames_format, key_frames
        As for `animate`.
    slides, force
        As for `animate`.
    panel : "chart" or "none"
        Either gives no side panel, because each panel has its own count.

    Returns
    -------
    Animation

    Examples
    --------
    >>> runs = {f"threshold {t}": rv.fit("stars", residual_threshold=t) for t in (0.2, 0.8)}
    >>> rv.compare_runs(runs).clip_names[-1]
    'difference'
    """
    options = RenderOptions.from_mapping(locals())
    return animate_comparison(build_comparison(runs), options, theme is not None)


def animate_comparison(
    comparison: Comparison, options: RenderOptions, has_theme: bool
) -> Animation:
    if options.panel == "code":
        raise InputError(
            f"A comparison has no side panel. Leave out {format_option('panel', 'code')}."
        )
    if options.every_trial:
        options.check_frame_count(max((len(run.trials) for run in comparison.runs), default=0))
    inputs = InputFiles(*(fit.run.data for fit in comparison.fits))
    animation = Animation(partial(build_comparison_scene, comparison, options), options, inputs)
    warn_of_style_conflicts(animation.sequence, has_theme)
    return animation


def build_comparison(entries: Mapping[str, Run | object]) -> Comparison:
    if not isinstance(entries, Mapping):
        raise InputError('compare_runs takes a dict of labels and runs: {"a": run, "b": other}.')
    if not 2 <= len(entries) <= MAX_COMPARED:
        raise InputError(f"compare_runs takes 2 to {MAX_COMPARED} panels, not {len(entries)}.")
    reference = next((entry for entry in entries.values() if isinstance(entry, Run)), None)
    if reference is None:
        raise InputError('compare_runs needs a Run for the data. Add "RANSAC": rv.fit(x, y).')
    comparison = Comparison(
        tuple(
            ComparedFit.from_run(str(label), entry)
            if isinstance(entry, Run)
            else _score_estimator(str(label), entry, reference)
            for label, entry in entries.items()
        )
    )
    if comparison.has_other_methods and not comparison.has_same_data:
        raise InputError("An estimator can be compared only with runs that have the same data.")
    return comparison


def _score_estimator(label: str, estimator: object, run: Run) -> ComparedFit:
    if isinstance(estimator, type) or not isinstance(estimator, SupportsPredict):
        raise InputError(f"{label!r} must be a Run, or a fitted estimator with predict(X).")
    if not run.problem.model_spec.space.predicts_y:
        raise InputError(
            f"{label!r} predicts y, but the {run.problem.model_spec.name} model does not, so "
            "their residuals are not comparable. Use a line, a polynomial or the linear model."
        )
    try:
        if (names := getattr(estimator, "feature_names_in_", None)) is not None:
            estimator = _NamedColumnsEstimator(estimator, list(names), list(run.data.columns[:-1]))
        return ComparedFit.from_model(label, run, EstimatorModel(estimator), "estimator")
    except (ValueError, TypeError, AttributeError) as error:
        raise InputError(f"{label!r} cannot predict y from the data of the Run: {error}") from error


@dataclass(frozen=True)
class _NamedColumnsEstimator:
    """An estimator that was fitted to a DataFrame, and so expects its columns."""

    estimator: Any
    names: list[str]
    data_names: list[str]

    def predict(self, x: Floats) -> Floats:
        import pandas as pd

        has_same_names = sorted(self.names) == sorted(self.data_names)
        table = pd.DataFrame(x, columns=self.data_names if has_same_names else self.names)
        return np.asarray(self.estimator.predict(table[self.names]))
