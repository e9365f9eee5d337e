"""Optional dependencies."""

from importlib.util import find_spec

from ransac_viz.common.errors import InputError

EXTRAS = {  # extra: (import name, distribution name, purpose)
    "video": ("av", "av", "Writing MP4"),
    "slides": ("pptx", "python-pptx", "Writing PowerPoint slides"),
    "photos": ("skimage", "scikit-image", "Matching photos"),
    "widget": ("anywidget", "anywidget", "The notebook widget"),
}


def require_extra(extra: str) -> None:
    """Raise InputError, with the install command, if `extra` is not installed."""
    require_module(extra, *EXTRAS[extra])


def require_module(extra: str, module: str, package: str, purpose: str) -> None:
    if find_spec(module) is None:
        raise InputError(
            f"{purpose} needs the `{extra}` extra. Install it with `pip install {package}`, "
            f'or with `pip install ".[{extra}]"` in a clone.'
        )
