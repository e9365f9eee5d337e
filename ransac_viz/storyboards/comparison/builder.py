"""The clips of a comparison, in order. Every step shows all the panels at the same stage."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np

from ransac_viz.options.render import RenderOptions
from ransac_viz.scene.clips import Clip, Motion, Panel, Priority, Step
from ransac_viz.scene.comparison_panels import ComparisonPanel
from ransac_viz.scene.messages import Message
from ransac_viz.scene.numbers import format_number
from ransac_viz.scene.scheduler import select_evenly
from ransac_viz.statistics.comparison import Comparison
from ransac_viz.storyboards.comparison.contexts import build_run_builders
from ransac_viz.storyboards.comparison.messages import (
    MAX_CAPTION_LABEL_LENGTH,
    build_comparison_messages,
    describe_difference,
    describe_fit,
)
from ransac_viz.storyboards.comparison.panels import PanelBuilder
from ransac_viz.storyboards.run.loop_state import Operation

# Several panels take longer to read than one.
STEP_MS, READING_MS, VERDICT_MS, DIFFERENCE_MS = 1800, 2600, 3500, 4500
TRIAL_MS = 380
MAX_TRIAL_STEPS, MAX_COSTLY_TRIAL_STEPS = 12, 5  # a cloud or a photo costs a GIF many bytes


class ComparisonBuilder:
    def __init__(
        self, comparison: Comparison, options: RenderOptions, max_points: int | None
    ) -> None:
        self.comparison, self.options, self.runs = comparison, options, comparison.runs
        self.message = build_comparison_messages(comparison)
        builders = build_run_builders(comparison, options, max_points)
        self.panels = [PanelBuilder(*pair) for pair in zip(comparison.fits, builders, strict=True)]
        self._is_plot = all(b.context.view in ("graph", "plane", "predicted") for b in builders)
        thresholds = {run.problem.threshold for run in self.runs}
        self._varies_threshold = comparison.has_same_data and len(thresholds) > 1
        self._has_photos = any(builder.context.view == "photo" for builder in builders)

    def create_clip(
        self,
        name: str,
        caption: Message | str,
        panels: Iterable[Panel],
        min_ms: int = READING_MS,
        *,
        priority: Priority = Priority.MEDIUM,
        short: str | None = None,
        is_key: bool = False,
        trial_index: int | None = None,
    ) -> Clip:
        """A str is a catalog key."""
        motion = Motion.CUT if self._has_photos else Motion.EASED
        step = Step(tuple(panels), min_ms=min_ms, motion=motion, trial_index=trial_index)
        return Clip(
            name,
            self.message(caption) if isinstance(caption, str) else caption,
            (step,),
            priority=priority,
            short_caption=self.message(short) if short else None,
            is_key=is_key,
        )

    def build_opening(self) -> Clip:
        kind = "methods" if self.comparison.has_other_methods else "runs"
        key = (
            f"comparison.{kind}" if self.comparison.has_same_data else "comparison.runs_other_data"
        )
        given = {run.problem.threshold for run in self.runs if run.threshold_source == "given"}
        if self._varies_threshold and len(given) == len(self.panels):
            key = "comparison.thresholds"
        panels, short = (panel.draw_data() for panel in self.panels), f"comparison.short_{kind}"
        return self.create_clip("data", key, panels, priority=Priority.REQUIRED, short=short)

    def build_runs(self) -> Iterator[Clip]:
        index = self._select_first_trial()
        yield from self._build_first_trial(index)
        yield from self._build_search(index + 1, "comparison.search")
        counts = [fit.trial_count for fit in self.comparison.fits]
        key = f"comparison.{self._classify_stops()}"
        caption = self.message(
            key, min_trials=min(counts), max_trials=max(counts), trials=counts[0]
        )
        panels = (panel.draw_stop("status.trials") for panel in self.panels)
        yield self.create_clip("stop", caption, panels, priority=Priority.LOW, is_key=True)
        key = "refit" if all(run.refits for run in self.runs) else "inliers"
        key = "sequential" if any(run.later_runs for run in self.runs) else key
        faults = self._find_threshold_faults()  # the last clip explains those results
        panels = (panel.draw_result(shows_doubt=panel not in faults) for panel in self.panels)
        yield self.create_clip("result", f"comparison.{key}", panels)

    def build_methods(self) -> Iterator[Clip]:
        """The other methods fit first, one at a time, and then RANSAC searches."""
        others = [panel for panel in self.panels if panel.fit.method]
        for count, panel in enumerate(others, 1):
            label = describe_fit(panel.fit, MAX_CAPTION_LABEL_LENGTH)
            caption = self.message(f"method.{panel.fit.method}", name=label)
            shown = [p.draw_model() if p in others[:count] else p.draw_data() for p in self.panels]
            yield self.create_clip("fit", caption, shown, STEP_MS)
        yield from self._build_search(0, "method.ransac")
        if self.comparison.difference.kind == "minority":
            name, key = "count", "close"
            panels = [panel.draw_count("muted") for panel in self.panels]
        else:
            name = key = "median"
            panels = [self._draw_median(panel, "muted") for panel in self.panels]
        yield self.create_clip(
            name, f"comparison.{key}", panels, VERDICT_MS, priority=Priority.HIGH, is_key=True
        )

    def build_difference(self) -> Clip:
        """A threshold that does not suit the noise is the cause of any other difference."""
        caption = describe_difference(self.comparison)
        panels = [self._draw_difference(panel) for panel in self.panels]
        if faults := self._find_threshold_faults():
            kinds = set(faults.values())
            key = kinds.pop() if len(kinds) == 1 else "too_tight_and_loose"
            caption = self.message(f"comparison.{key}")
            panels = [panel.draw_threshold_fault(faults.get(panel)) for panel in self.panels]
        elif self._is_plot and self.comparison.difference.kind == "models":
            caption, fits = self.message("comparison.overlay"), self.comparison.fits
            panels = [
                p.draw_result(others=[f for f in fits if f is not p.fit]) for p in self.panels
            ]
        return self.create_clip(
            "difference", caption, panels, DIFFERENCE_MS, priority=Priority.REQUIRED, is_key=True
        )

    def _draw_difference(self, panel: PanelBuilder) -> Panel:
        """Return what supports the last caption. The fits that it favors keep their color."""
        comparison, difference = self.comparison, self.comparison.difference
        kind, is_named = difference.kind, panel.fit in difference.fits
        if kind == "minority":
            return panel.draw_count("best" if is_named else "muted")
        if comparison.has_other_methods:
            is_favored = not is_named if kind in ("farthest", "agree") else is_named
            return self._draw_median(panel, "best" if is_favored else "muted")
        if kind in ("trials", "other_data"):
            return panel.draw_result(
                panel.create_status("status.trials", trials=panel.fit.trial_count)
            )
        if kind == "instances":
            return panel.draw_result(
                panel.create_status("status.found", count=len(panel.run.instances))
            )
        return panel.draw_result()

    def _draw_median(self, panel: PanelBuilder, role: str) -> ComparisonPanel:
        """Two digits suffice, unless they make the two thinnest bands look equal."""
        smallest = sorted(fit.median_distance for fit in self.comparison.fits)[:2]
        is_distinct = len({format_number(width, 2) for width in smallest}) > 1
        return panel.draw_median(role, 2 if is_distinct else 3)

    def _classify_stops(self) -> str:
        """The votes explain the trial counts if only the threshold differs, and in that order."""
        if len({fit.trial_count for fit in self.comparison.fits}) == 1:
            return "stop_together"
        if any(run.later_runs for run in self.runs):
            return "stop"
        runs = sorted(self.runs, key=lambda run: len(run.trials))
        rules = {(run.problem.sample_size, run.problem.settings.stop_probability) for run in runs}
        is_by_rule = all(r.stop_reason == "confidence" and r.problem.scoring.is_count for r in runs)
        votes = [run.best_trial.n_inliers if run.best_trial else 0 for run in runs]
        is_ordered = all(more > fewer for more, fewer in pairwise(votes))
        is_by_votes = self._varies_threshold and len(rules) == 1 and is_by_rule and is_ordered
        return "stop_by_votes" if is_by_votes else "stop"

    def _select_first_trial(self) -> int:
        """Return the first index at which every run has a model, or else 0."""
        rows = zip(*(run.trials for run in self.runs), strict=False)
        return next((row[0].index for row in rows if all(trial.candidate for trial in row)), 0)

    def _build_first_trial(self, index: int) -> Iterator[Clip]:
        runs, first = self.runs, self.runs[0].trials[index]
        has_same_sample = all(np.array_equal(r.trials[index].sample, first.sample) for r in runs)
        has_same_threshold = len({run.problem.threshold for run in runs}) == 1
        is_count = all(run.problem.scoring.is_count for run in runs)
        count_key = "count" if has_same_threshold else "count_thresholds"
        sample_key = "same_sample" if has_same_sample else "own_sample"
        phases = (
            ("sample", Operation.SAMPLE, sample_key, "comparison.short_sample"),
            ("fit", Operation.FIT, "fit", "short.fit"),
            ("count", Operation.COUNT, count_key if is_count else "score", "short.count"),
        )
        for name, operation, key, short in phases:
            yield self.create_clip(
                name,
                f"comparison.{key}",
                (panel.draw_phase(index, operation) for panel in self.panels),
                READING_MS if operation is Operation.COUNT else STEP_MS,
                priority=Priority.HIGH,
                short=short,
                is_key=operation is Operation.COUNT,
                trial_index=index,
            )

    def _build_search(self, start: int, key: str) -> Iterator[Clip]:
        motion = Motion.FAST if self._is_plot and not self.options.every_trial else Motion.CUT
        has_status = not self.comparison.has_other_methods  # their story has no votes
        steps = tuple(
            Step(
                tuple(panel.draw_search(index, has_status) for panel in self.panels),
                min_ms=TRIAL_MS,
                motion=motion,
                is_optional=True,
                trial_index=index,
            )
            for index in self._select_trials(start)
        )
        if steps:
            yield Clip(
                "search", self.message(key), steps, short_caption=self.message("short.glimpse")
            )

    def _select_trials(self, start: int) -> list[int]:
        """Return each run's best trial, and others that are spread over the length of each run."""
        runs = self.runs
        end = max((len(run.trials) for run in runs), default=0)
        limit = MAX_TRIAL_STEPS if self._is_plot else MAX_COSTLY_TRIAL_STEPS
        limit = limit * 2 // 3 if self.comparison.has_other_methods else limit
        if self.options.every_trial or end - start <= limit:
            return list(range(start, end))
        best = {run.best_trial.index for run in runs if run.best_trial} - set(range(start))
        spread = np.geomspace(start + 1, end, limit).round().astype(int) - 1
        others = sorted(set(spread.tolist()) - best)
        return sorted({*best, *select_evenly(others, max(1, limit - len(best)))})

    def _find_threshold_faults(self) -> dict[PanelBuilder, str]:
        if not self._varies_threshold or self.comparison.has_other_methods:
            return {}
        faults = self.comparison.threshold_faults
        return {panel: faults[panel.fit] for panel in self.panels if panel.fit in faults}
