"""The picture of one compared fit at each stage: its layers, and the status in its header."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ransac_viz.core.arrays import Floats
from ransac_viz.core.consensus import Consensus, compute_distances
from ransac_viz.scene.comparison_panels import ComparisonPanel, StatusLabel
from ransac_viz.scene.layers import Annotation, Label, Layer, Points
from ransac_viz.scene.model_layers import (
    INSTANCE_ROLES,
    Band,
    Curve,
    Curves,
    Instance,
    Ruler,
    get_count_fields,
)
from ransac_viz.scene.numbers import format_number
from ransac_viz.statistics.comparison import ComparedFit
from ransac_viz.storyboards.comparison.messages import describe_fit
from ransac_viz.storyboards.run.builder import SceneBuilder
from ransac_viz.storyboards.run.loop_state import LoopState, Operation

MAX_ANCHOR_COUNT = 30


class PanelBuilder:
    def __init__(self, fit: ComparedFit, builder: SceneBuilder) -> None:
        self.fit, self.run, self.builder, self.message = fit, fit.run, builder, builder.message
        self._title = Label(describe_fit(fit))
        self._key = "method" if fit.method else builder.winner_key

    def build_panel(self, *layers: Layer, status: StatusLabel | None = None) -> ComparisonPanel:
        """A `status` that is given here changes at once, and does not wait for a layer to move."""
        context, base_layers = self.builder.context, self.builder.base_layers
        carrier = Annotation(context.points[:0], key="status", label=status)
        return ComparisonPanel(context, (*base_layers, carrier, *layers), self._title)

    def create_status(self, key: str, role: str = "best", **fields: object) -> StatusLabel:
        return StatusLabel(self.message(key, **fields), role, is_filled=True)

    def draw_data(self) -> ComparisonPanel:
        return self.build_panel(*self._adapt_layers(Operation.START))

    def draw_phase(self, index: int, operation: Operation) -> ComparisonPanel:
        """Return the trial `index` after `operation`, with its count rising as its band opens."""
        trial = self.run.trials[index]
        layers = self._draw_trial(index, operation)
        if trial.skip_reason and operation is not Operation.SAMPLE:
            return self.build_panel(*layers, status=self.create_status("status.skipped", "muted"))
        labeled = (
            replace(layer, label=self._label_score("label.votes", layer.consensus, "trial"))
            if isinstance(layer, Band)
            else layer
            for layer in layers
        )
        return self.build_panel(*labeled)

    def draw_search(self, index: int, has_status: bool) -> ComparisonPanel:
        """Return the trial `index` beside the best before it, or the end of a shorter run."""
        if self.fit.method:
            return self.draw_model()
        if index >= len(self.run.trials):
            return self.draw_stop("status.stopped") if has_status else self.draw_model()
        best = self.builder.get_previous_best(self.run.trials[index])
        key = (
            "label.best" if self.run.problem.scoring.is_count else "label.votes"
        )  # names the score
        status = self._label_score(key, best, "best") if best and has_status else None
        return self.build_panel(*self._draw_trial(index, Operation.TRIAL), status=status)

    def draw_stop(self, status_key: str) -> ComparisonPanel:
        best, builder = self.run.best_consensus, self.builder
        layers = (builder.draw_curve(best, "best"), Band(best)) if best else ()
        status = self.create_status(status_key, "muted", trials=self.fit.trial_count)
        return self.build_panel(*self._adapt_layers(Operation.STOP, *layers), status=status)

    def draw_model(self, band: Band | None = None) -> ComparisonPanel:
        """Return the final model alone, or with `band`."""
        if not (result := self.fit.result):
            return self.build_panel(status=self.create_status("status.no_model", "muted"))
        curve = Curve(result.model, "least_squares" if self.fit.method else "best", key=self._key)
        return self.build_panel(curve, *([band] if band else ()))

    def draw_count(self, role: str = "best") -> ComparisonPanel:
        if not (result := self.fit.result):
            return self.draw_model()
        label = self.create_status("status.close", role, **get_count_fields(result))
        return self.draw_model(Band(result, key=self._key, label=label))

    def draw_median(self, role: str, digits: int) -> ComparisonPanel:
        """Return the band that holds half of the points. Its width has `digits` digits."""
        if not (result := self.fit.result):
            return self.draw_model()
        width = float(np.median(self.fit.distances))
        text = format_number(self.fit.median_distance, digits)
        half = Consensus(result.points, result.model, width, len(result.points) // 2, width)
        label = self.create_status("status.width", role, width=text)
        return self.draw_model(Band(half, key=self._key, label=label))

    def draw_threshold_fault(self, fault: str | None) -> ComparisonPanel:
        if fault is None:
            return self.draw_result()
        run, context = self.run, self.builder.context
        status = self.create_status("status.inliers", "muted", inliers=self.fit.n_inliers)
        panel, layers = self.draw_result(status), list[Layer]()
        if fault == "too_tight" and context.view != "photo" and run.result:
            layers.append(Points(self._find_lost_points(), "error"))
        # In the plot, since a narrow header has no space for both the fault and the count.
        inliers = context.points[run.inlier_mask[context.indices]]
        label = Label(self.message(f"status.{fault}"), "ink", is_filled=True)
        anchors = (inliers if len(inliers) else context.points)[:MAX_ANCHOR_COUNT]
        return replace(panel, layers=(*panel.layers, *layers, Annotation(anchors, label=label)))

    def draw_result(
        self,
        status: StatusLabel | None = None,
        others: Sequence[ComparedFit] = (),
        shows_doubt: bool = True,
    ) -> ComparisonPanel:
        """Return the inliers, over the thin outlines of `others`. `status` replaces the count, and
        so does "unconvincing" for a rejected result if `shows_doubt` is set."""
        run, result, is_found = self.run, self.fit.result, self.fit.is_found
        layers: list[Layer] = []
        if run.later_runs and is_found:
            labels = run.labels[self.builder.context.indices]
            layers += (
                Instance(structure, labels == index, INSTANCE_ROLES[index], marks_outliers=True)
                for index, structure in enumerate(self.fit.structures)
            )
        elif result:
            role, extent = ("best", result) if is_found else ("outlier", None)
            band = Band(result, key=self._key, marks_outliers=is_found)
            curve = Curve(result.model, role, extent=extent, key=self._key)
            layers += self._adapt_layers(Operation.RESULT, band, curve)
        if models := [structure.model for fit in others for structure in fit.structures]:
            layers.insert(0, Curves(tuple(models), "muted", key="others"))
        if not (is_found or status) and (shows_doubt or not result):
            key = "status.unconvincing" if result else "status.no_model"
            status = self.create_status(key, "muted")
        count = self.create_status("status.inliers", inliers=self.fit.n_inliers)
        if status or run.later_runs:
            return self.build_panel(*layers, status=status or count)
        # On the band, the count follows the refit in every frame.
        return self.build_panel(
            *(replace(e, label=count) if isinstance(e, Band) else e for e in layers)
        )

    def _find_lost_points(self) -> Floats:
        """Return the drawn outliers that are within the suggested threshold of the result."""
        run, context = self.run, self.builder.context
        distances = compute_distances(run.model, context.points)
        is_near = distances <= (run.threshold_diagnostics.suggested_threshold or 0)
        is_outlier = (distances > run.residual_threshold) & (run.labels[context.indices] < 0)
        return np.asarray(context.points[is_near & is_outlier])

    def _draw_trial(self, index: int, operation: Operation) -> list[Layer]:
        step = self.builder.build_trial_step(self.run.trials[index], operation)
        return self._simplify_layers(step.panels[0].layers)

    def _adapt_layers(self, operation: Operation, *layers: Layer) -> list[Layer]:
        """Return `layers` with what the view adds to them, such as an epipolar line."""
        step = self.builder.build_step(LoopState(operation, best=self.run.best_consensus), *layers)
        return self._simplify_layers(step.panels[0].layers)

    def _simplify_layers(self, layers: Sequence[Layer]) -> list[Layer]:
        """A small panel has no space for labels, an inset, or the curves of earlier trials."""
        kept = (layer for layer in layers if not isinstance(layer, Annotation | Curves | Ruler))
        return [replace(layer, label=None) for layer in kept]

    def _label_score(self, key: str, consensus: Consensus, role: str) -> StatusLabel:
        return StatusLabel(self.builder.label_score(key, consensus, role).message, role, True)
