"""Two photos, with a line for each match."""

from ransac_viz.layout.views.image_pair.view import ImagePairView

__all__ = ["ImagePairView"]
