"""The panels of a comparison, which share their axes and each have a header."""

from dataclasses import dataclass

from ransac_viz.scene.clips import Panel
from ransac_viz.scene.layers import Label


@dataclass(frozen=True, eq=False)
class ComparisonPanel(Panel):
    """Its header has its `title`, and the last StatusLabel among the labels of its layers."""


@dataclass(frozen=True, eq=False)
class StatusLabel(Label):
    """A count that goes in the header, since it would cover the points of a small panel."""
