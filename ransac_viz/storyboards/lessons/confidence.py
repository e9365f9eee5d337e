"""What is 99% likely? A hundred runs are judged by their samples, and then by their lines."""

from dataclasses import replace

import numpy as np

from ransac_viz.core.arrays import Mask
from ransac_viz.core.run import Run
from ransac_viz.core.stopping import compute_confidence
from ransac_viz.core.trial import Trial
from ransac_viz.scene.clips import Motion, Panel, Priority, Scene, Step
from ransac_viz.scene.contexts import ChartContext
from ransac_viz.scene.layers import Points, Polygons, Polyline
from ransac_viz.scene.model_layers import Curve, Curves
from ransac_viz.scene.numbers import format_percent
from ransac_viz.storyboards.lessons.builder import STEP_MS, LessonBuilder
from ransac_viz.storyboards.lessons.experiment import Experiment, build_synthetic_experiment
from ransac_viz.storyboards.lessons.spread_data import generate_spread_data

GRID_SIZE = 10
RUN_COUNT = GRID_SIZE**2  # so that a count is also a percentage
GRID = ChartContext((-0.5, 10.5), (-9.5, 0.5), x_ticks=(), y_ticks=(), has_equal_scales=True)
CELL = 0.42 * np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
CROSS = 0.3 * np.array([[(-1, -1), (1, 1)], [(-1, 1), (1, -1)]])
# The durations of the steps that fill the grid, by the number of finished runs.
FILL_MS = {1: 1100} | dict.fromkeys((2, 3, 10, 25, 45, 70), 280)
MAX_FAINT_LINES = 30
FAILURE_MS, COMPARISON_MS = 3200, 5200


def build_experiment(seed: int) -> Experiment:
    return build_synthetic_experiment(generate_spread_data(10, 14, 0.75, seed=0), seed)


def build_scene(experiment: Experiment) -> Scene:
    builder = ConfidenceBuilder(experiment)
    builder.add_opening()
    builder.add_pair_tally()
    builder.add_line_tally()
    return builder.build_scene()


class ConfidenceBuilder(LessonBuilder):
    def __init__(self, experiment: Experiment) -> None:
        super().__init__("confidence", experiment)
        self.trial_count = experiment.compute_trial_count()
        self.runs = experiment.repeat_runs(
            RUN_COUNT, no_early_stop=True, max_trials=self.trial_count
        )
        self.good_trials = {
            run: list(filter(experiment.has_good_sample, run.trials)) for run in self.runs
        }
        self.has_good_pair = np.array([bool(trials) for trials in self.good_trials.values()])
        # The reference has no band here, so that a band always marks the voters of a trial.
        self.trend_label = self.create_label(
            "truth" if experiment.true_model else "stand_in", "muted"
        )
        self.trend = Curve(experiment.reference.model, "ink", opacity=0.5, label=self.trend_label)

    def add_opening(self) -> None:
        run, trial = min(
            ((run, trial) for run, trials in self.good_trials.items() for trial in trials),
            key=lambda pair: self.experiment.measure_error(pair[1].model),
        )
        fitted = (each for each in run.trials if each.model)
        poor = self.draw_trial(next((t for t in fitted if t not in self.good_trials[run]), trial))
        self.add_clip("question", self.build_step(self.trend, *poor[:2]))
        self.add_clip("votes", self.build_step(self.trend, *poor), priority=Priority.LOW)
        inliers = Points(self.experiment.reference.inliers, "ink")
        layers = self.trend, inliers, *self.draw_trial(trial, "best")[:2]
        self.add_clip(
            self.select_key("opening"),
            self.build_step(*layers),
            chance=format_percent(self.experiment.compute_good_probability()),
            count=self.trial_count,
            name="good-pair",
            priority=Priority.HIGH,
        )
        lines = Curves(tuple(filter(None, (each.model for each in run.trials[:MAX_FAINT_LINES]))))
        self.add_clip(
            "differ",
            self.build_step(lines, *layers),
            count=self.trial_count,
            name="one-run",
            priority=Priority.DETAIL,
        )

    def add_pair_tally(self) -> None:
        def build_step(run_count: int, min_ms: int) -> Step:
            grid = self.build_grid("row_clean", self.has_good_pair[:run_count])
            return Step((grid,), min_ms=min_ms, motion=Motion.CUT)

        steps = (build_step(*each) for each in FILL_MS.items())
        self.add_clip(
            "repeat", *steps, is_key=False, runs=RUN_COUNT, count=self.trial_count, name="many-runs"
        )
        chance = compute_confidence(self.trial_count, self.experiment.compute_good_probability())
        self.add_clip(
            "tally",
            build_step(RUN_COUNT, STEP_MS),
            count=int(self.has_good_pair.sum()),
            runs=RUN_COUNT,
            expected=round(RUN_COUNT * chance),
            name="many-runs",
        )

    def add_line_tally(self) -> None:
        is_accurate = np.array([self.experiment.is_accurate(run.model) for run in self.runs])
        failed_runs = [self.runs[i] for i in np.flatnonzero(self.has_good_pair & ~is_accurate)]
        if failed_runs:
            self.add_failure(max(failed_runs, key=self.rank_failure))
        grids = (
            self.build_grid("row_clean", self.has_good_pair),
            self.build_grid(self.select_key("row_good"), is_accurate),
        )
        answer = Step(grids, min_ms=COMPARISON_MS, motion=Motion.CUT)
        key = "answer" if failed_runs else "answer_all"
        self.add_clip(key, answer, runs=RUN_COUNT, good=f"{is_accurate.mean():.0%}")

    def add_failure(self, run: Run) -> None:
        """Show the best good pair of `run` and then, if another pair has more votes, the winner."""
        good, winner = self.find_best_good_trial(run), run.best_trial
        assert winner
        experiment = self.experiment
        if experiment.is_accurate(good.model):
            return
        sample, curve, band = self.draw_trial(good, "best")
        step = self.build_step(self.trend, sample, curve, band, min_ms=FAILURE_MS)
        truth = self.trend_label.message
        self.add_clip("bad_pairs", step, truth=truth, name="tilt", priority=Priority.LOW)
        if winner.n_inliers > good.n_inliers and not experiment.is_accurate(winner.model):
            layers = self.trend, sample, replace(curve, label=band.label), *self.draw_trial(winner)
            step = self.build_step(*layers, min_ms=FAILURE_MS)
            self.add_clip(
                "winners",
                step,
                count=winner.n_inliers,
                fewer=good.n_inliers,
                name="wrong-line",
                priority=Priority.LOW,
            )

    def find_best_good_trial(self, run: Run) -> Trial:
        return max(self.good_trials[run], key=lambda trial: trial.n_inliers)

    def rank_failure(self, run: Run) -> tuple[bool, float]:
        """The clearest example has an outvoted good pair, and both lines far from the reference."""
        good, winner = self.find_best_good_trial(run), run.best_trial
        assert winner
        errors = (self.experiment.measure_error(trial.model) for trial in (good, winner))
        return winner.n_inliers > good.n_inliers, min(errors)

    def build_grid(self, key: str, has_passed: Mask) -> Panel:
        """Return a cell for each run, crossed if it failed. The title counts the others."""
        rows, columns = np.divmod(np.arange(RUN_COUNT), GRID_SIZE)
        centers = np.column_stack([columns, -rows])[:, None]
        finished = centers[: len(has_passed)]
        crosses = (finished[~has_passed, None] + CROSS).reshape(-1, 2, 2)
        layers = (
            Polygons(centers + CELL, "card", key="cells"),
            Polygons(finished[has_passed] + CELL, "best", key=key),
            Polyline(crosses, "trial", width=4, key=key),
        )
        title = self.create_label(key, count=int(has_passed.sum()), runs=len(has_passed))
        return Panel(GRID, layers, title)
