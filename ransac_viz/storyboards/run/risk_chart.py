"""The chart that explains the stop: the risk of no good sample shrinks with each trial."""

import math

import numpy as np

from ransac_viz.core.arrays import Floats
from ransac_viz.core.run import Run
from ransac_viz.core.stopping import compute_confidence
from ransac_viz.scene.clips import Panel
from ransac_viz.scene.contexts import ChartContext
from ransac_viz.scene.layers import Annotation, Label, Phase, Polygons, outline_bars
from ransac_viz.scene.messages import MessageFactory
from ransac_viz.scene.numbers import format_below, format_complement

MAX_BAR_COUNT, MIN_SLOT_COUNT = 40, 12  # a few bars fill only the left of the chart
MIN_HEIGHT = 0.012  # relative to the first bar, so that the last is visible
MIN_LABEL_GAP = 0.15  # in the same unit


def build_risk_chart(run: Run, message: MessageFactory) -> Panel:
    """`run` has at least 2 trials, and its last takes the risk below the limit."""
    trial_count = len(run.trials)
    probability = run.problem.compute_clean_probability(run.best_consensus)
    counts = [*range(1, trial_count, math.ceil(trial_count / MAX_BAR_COUNT)), trial_count]
    risks = np.array([1 - compute_confidence(count, probability) for count in counts])
    heights = np.maximum(risks / risks[0], MIN_HEIGHT)
    tops = np.column_stack([range(len(counts)), heights])
    bars = outline_bars(tops)
    last = format_below(risks[-1], 1 - run.problem.settings.stop_probability)
    message = message.with_fields(first=format_complement(probability), last=last)

    def annotate_points(points: Floats, label: Label | None = None) -> Annotation:
        return Annotation(points, label=label, phase=Phase.COUNT)

    layers = [
        Polygons(bars[:-1], "bar", phase=Phase.COUNT),
        annotate_points(bars[0, 2:3], Label(message("label.risk_first"))),
    ]
    if counts[1] == 2 < trial_count and MIN_LABEL_GAP < heights[1] < 1 - MIN_LABEL_GAP:
        layers.append(annotate_points(bars[1, 2:3], Label(message("label.risk_second"))))
    layers += [
        # With no label, these are only obstacles for the last one: points on the bars.
        *(annotate_points(bars[:-1, 2] * (1, fraction)) for fraction in (1, 0.7, 0.4)),
        Polygons(bars[-1:], "best", phase=Phase.COUNT),
        annotate_points(tops[-1:], Label(message("label.risk_last"), "best", is_filled=True)),
    ]
    ticks = tuple((i, message("heading.trial", number=counts[i])) for i in (0, len(counts) - 1))
    slot_count = max(len(counts), MIN_SLOT_COUNT)
    x_range = -0.5 - 0.08 * slot_count, 1.12 * slot_count  # with margins for the ticks' labels
    context = ChartContext(x_range, (0, 1.06), None, message("label.risk"), ticks, y_ticks=())
    return Panel(context, tuple(layers))
