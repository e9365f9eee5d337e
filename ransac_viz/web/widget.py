"""`PlaygroundWidget`: the playground in a notebook, whose kernel answers the page's requests."""

from collections.abc import Iterable, Sequence
from importlib.resources import files
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from ransac_viz.common.errors import InputError
from ransac_viz.common.extras import require_extra
from ransac_viz.core.run import Run
from ransac_viz.options.checks import reject_unknown_keywords
from ransac_viz.options.intrinsics import IntrinsicsLike
from ransac_viz.options.ransac import ModelName, RefitName, ScoreName, ThresholdRule
from ransac_viz.options.render import Language, PanelName, RenderOptions, ThemeName
from ransac_viz.solving.solve import solve
from ransac_viz.web.playground.file_routes import FILE_ROUTES
from ransac_viz.web.playground.handler import RequestHandler
from ransac_viz.web.playground.page import load_state, render_page
from ransac_viz.web.playground.protocol import PageRequest, Reply
from ransac_viz.web.playground.state import parse_state

if TYPE_CHECKING or find_spec("anywidget"):
    from anywidget import AnyWidget
else:
    AnyWidget = object  # so that `help(rv)` works without the extra


class PlaygroundWidget(AnyWidget):
    """The playground, in Jupyter or Colab. It needs the `widget` extra.

    Parameters
    ----------
    data, y, x, z, polar, encoding, sheet, intrinsics, points, outliers, noise
        As for `fit`. The points must be 2-D, and at most 5,000.
    residual_threshold, min_samples, max_trials, stop_probability, no_early_stop, stop_n_inliers
        As for `fit`.
    stop_score, seed, model, estimator, score, refit, min_inliers, instances, normal, max_angle
        As for `fit`.
    subsets : None
        Refused, since an edit changes the indices of the points.
    lang, theme, panel
        As for `animate`.

    Examples
    --------
    >>> widget = rv.PlaygroundWidget("stars", seed=3)  # display it, and edit the points
    >>> widget.run.n_inliers == rv.fit("stars", seed=3).n_inliers
    True
    """

    _esm = files("ransac_viz.web.playground").joinpath("templates/widget.js").read_text("utf-8")

    @reject_unknown_keywords
    def __init__(
        self,
        data: Any = None,
        y: Any = None,
        *,
        subsets: Iterable[ArrayLike] | None = None,
        x: Any = None,
        z: Any = None,
        polar: bool = False,
        intrinsics: IntrinsicsLike | None = None,
        encoding: str | None = None,
        sheet: str | int | None = None,
        points: int | None = None,
        outliers: float | None = None,
        noise: float | None = None,
        residual_threshold: float | ThresholdRule | None = None,
        min_samples: int | None = None,
        max_trials: int = 10_000,
        stop_probability: float = 0.99,
        no_early_stop: bool = False,
        stop_n_inliers: int | None = None,
        stop_score: float | None = None,
        seed: int = 0,
        model: ModelName | type[Any] | None = None,
        estimator: object = None,
        normal: ArrayLike | str | None = None,
        max_angle: float | None = None,
        score: ScoreName = "count",
        refit: RefitName = "final",
        min_inliers: int | str | None = None,
        instances: int | None = None,
        lang: Language = "en",
        theme: ThemeName | None = None,
        panel: PanelName = "chart",
    ) -> None:
        arguments = dict(locals())
        require_extra("widget")
        if PlaygroundWidget.__base__ is object:
            raise InputError("anywidget was installed during this session. Restart the kernel.")
        if subsets is not None:
            raise InputError("PlaygroundWidget takes no `subsets`. Pick samples with Be RANSAC.")
        self._options = RenderOptions.from_mapping(arguments)
        self._initial_state = self._state = load_state(data, arguments)
        self._state.serialize()  # to report a state beyond the limits here, not in the page
        self._handler = RequestHandler(
            FILE_ROUTES | {"page": self._render_page}, self._state.settings
        )
        super().__init__()
        self.on_msg(self._answer_message)

    @property
    def run(self) -> Run:
        """The Run of the points and settings that the page now shows."""
        data, initial_data = self._state.data, self._initial_state.data
        is_edited = data.columns != initial_data.columns or not np.array_equal(
            data.points, initial_data.points
        )
        return solve(data if is_edited else initial_data, self._state.settings)

    def _render_page(self, request: PageRequest) -> Reply:
        """A view that is opened later starts from the current state."""
        is_initial = self._state is self._initial_state
        current_state = None if is_initial else self._state.serialize()
        page = render_page("widget", self._initial_state, self._options, state=current_state)
        return Reply(page.encode(errors="replace"), "text/html")

    def _answer_message(
        self, widget: object, message: dict[str, Any], buffers: Sequence[memoryview]
    ) -> None:
        route, body = message["route"], b"".join(buffers)
        try:
            reply = self._handler.handle_request(route, message["query"], body)
        except Exception as error:  # from a user's model; without a reply the page would hang
            reply = Reply.from_json({"error": repr(error)}, 500)
        if route == "picture" and reply.status == 200:
            self._state = parse_state(body, self._initial_state.settings)
        header = {"id": message["id"], "status": reply.status, "media_type": reply.media_type}
        self.send(header, [reply.content])
