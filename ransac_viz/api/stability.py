"""`analyze_stability`: how a run's result changes with the seed and the threshold."""

import html
import os
from collections.abc import Sequence
from functools import partial
from typing import Any

from ransac_viz.api.animation import Animation
from ransac_viz.common.errors import InputError
from ransac_viz.core.run import Run
from ransac_viz.export.input_files import InputFiles
from ransac_viz.export.stability_report import format_report, serialize_report
from ransac_viz.export.style_notes import warn_of_style_conflicts
from ransac_viz.options.axis_limits import Limits
from ransac_viz.options.checks import reject_unknown_keywords
from ransac_viz.options.render import FrameFormat, Language, Names, RenderOptions, ThemeName
from ransac_viz.options.stability import check_seed_count
from ransac_viz.options.style import StyleSource
from ransac_viz.solving.stability.analysis import StabilityAnalysis, Verdict, analyze_run
from ransac_viz.solving.stability.ensemble import Ensemble, Solution
from ransac_viz.storyboards.stability import build_stability_scene


class StabilityReport:
    """The result of `analyze_stability`. A notebook displays its text and animation.

    Attributes
    ----------
    verdict : str
        "stable", "threshold_too_tight", "threshold_too_loose", "too_few_trials",
        "multiple_structures" or "no_structure".
    solutions : list
        The distinct results, most frequent first, each with `model`, `frequency`, `n_inliers` and
        a `seed` that gives it.
    spread : float
        The standard deviation of the result between seeds, in the unit of the threshold.
    thresholds : list
        In ascending order, each with `residual_threshold`, `spread`, `n_inliers`, `agreement` and
        `n_seeds`.
    recommended : dict
        Keywords for the library that made the run. Empty if none are needed, or none helped.

    Examples
    --------
    >>> report = rv.analyze_stability(rv.fit("line", max_trials=2), seeds=20)
    >>> report.verdict, report.recommended
    ('too_few_trials', {'max_trials': 10000})
    """

    def __init__(self, analysis: StabilityAnalysis) -> None:
        self._analysis = analysis
        self.verdict: Verdict = analysis.verdict
        self.solutions: list[Solution] = analysis.baseline.solutions
        self.spread: float = analysis.baseline.spread
        self.thresholds: Sequence[Ensemble] = list(analysis.sweep)
        self.recommended: dict[str, Any] = analysis.recommended

    def __repr__(self) -> str:
        return format_report(self._analysis)

    def to_dict(self) -> dict[str, Any]:
        """Return the JSON object that `ransac-viz stability --json` prints."""
        return serialize_report(self._analysis)

    @reject_unknown_keywords
    def animate(
        self,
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
        clips: Names | None = None,
        no_captions: bool = False,
        no_loop: bool = False,
        duration: float | None = None,
        max_size: int | str | None = None,
        frames: str | os.PathLike[str] | None = None,
        frames_format: FrameFormat = "png",
        key_frames: bool = False,
        slides: bool = False,
        force: bool = False,
    ) -> Animation:
        """Draw every seed's result on the data, and then again at each threshold.

        Parameters
        ----------
        clips : str or sequence of str, optional
            The parts to show, of "data", "seeds", "thresholds", "verdict" and "remedy".
        lang, theme, size, title, style, xlim, ylim, view, speed, no_motion, no_captions, no_loop
            As for `ransac_viz.animate`.
        duration, max_size, frames, frames_format, key_frames, slides, force
            As for `ransac_viz.animate`.

        Returns
        -------
        Animation

        Examples
        --------
        >>> report = rv.analyze_stability(rv.fit("stars"), seeds=20)
        >>> report.animate(lang="ja").frames()[-1].shape
        (500, 800, 3)
        """
        options = RenderOptions.from_mapping(locals())
        build_scene = partial(build_stability_scene, self._analysis, options)
        animation = Animation(build_scene, options, InputFiles(self._analysis.run.data))
        warn_of_style_conflicts(animation.sequence, theme is not None)
        return animation

    def _repr_html_(self) -> str:
        text = f'<pre style="white-space:pre-wrap">{html.escape(str(self))}</pre>'
        return text + self.animate()._repr_html_()


@reject_unknown_keywords
def analyze_stability(run: Run, *, seeds: int | None = None) -> StabilityReport:
    """Repeat a run over many seeds and a range of thresholds, and find why its result changes.

    Parameters
    ----------
    run : Run
        The result of `fit`, `match`, `from_sklearn` or `from_skimage`. The repetitions follow the
        library that made it.
    seeds : int, optional
        The number of seeds, which count from 0. The default is 200, or fewer if a run is costly.

    Returns
    -------
    StabilityReport

    Examples
    --------
    >>> rv.analyze_stability(rv.fit("line"), seeds=20).verdict
    'stable'
    """
    if not isinstance(run, Run):
        raise InputError("analyze_stability takes a Run. Call analyze_stability(fit(x, y)).")
    check_seed_count(seeds)
    return StabilityReport(analyze_run(run, seeds and int(seeds)))
