"""The view of 3-D data."""

from ransac_viz.layout.views.cloud.view import CloudView

__all__ = ["CloudView"]
