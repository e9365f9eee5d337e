"""Answers the page's requests. It needs only NumPy and pure Python, so it also runs in Pyodide."""

import threading
from collections.abc import Mapping
from functools import lru_cache, partial

from ransac_viz.common.errors import InputError
from ransac_viz.common.option_names import format_flag, use_option_formatter
from ransac_viz.options.checks import require_choice
from ransac_viz.options.ransac import RansacOptions
from ransac_viz.options.render import RenderOptions
from ransac_viz.scene.localization import MessageFormatter
from ransac_viz.web.playground.pictures import StateRenderer
from ransac_viz.web.playground.protocol import PageRequest, Reply, Route
from ransac_viz.web.playground.state import CHOICES, CONTROL_NAMES, parse_state


class RequestHandler:
    """No request contains a file path, and no reply depends on an earlier request."""

    def __init__(
        self,
        extra_routes: Mapping[str, Route] | None = None,
        initial_settings: RansacOptions | None = None,
    ) -> None:
        self._initial_settings = initial_settings or RansacOptions()
        self._routes: dict[str, Route] = {
            "picture": self._compose_picture,
            "state": _validate_state,
            "qr_code": _encode_qr_code,
            "csv": _encode_csv,
            **(extra_routes or {}),
        }
        # Playback requests many pictures of one state.
        self._get_renderer = lru_cache(maxsize=4)(self._create_renderer)
        self._layout_lock = threading.Lock()

    def handle_request(self, route: str, query: Mapping[str, str], body: bytes) -> Reply:
        """Reply to invalid input with status 400, and an `error` that names the page's controls."""
        request = PageRequest(query, body, self._initial_settings)
        try:
            require_choice("route", route, list(self._routes))
            formatter = MessageFormatter(request.options.lang)
            with use_option_formatter(partial(_format_control, formatter)):
                return self._routes[route](request)
        except InputError as error:
            return Reply.from_json({"error": str(error)}, 400)

    def _compose_picture(self, request: PageRequest) -> Reply:
        """Reply with one `picture` by its index, or with a `step` and the results of the run."""
        renderer = self._get_renderer(request.body, request.options, "preview" in request.query)
        with self._layout_lock:
            if "picture" in request.query:
                index = _get_index(request, "picture")
                return Reply.from_json(renderer.serialize_pictures([index]))
            return Reply.from_json(renderer.serialize_step(_get_index(request, "step")))

    def _create_renderer(
        self, body: bytes, options: RenderOptions, is_preview: bool
    ) -> StateRenderer:
        return StateRenderer(parse_state(body, self._initial_settings), options, is_preview)


def _get_index(request: PageRequest, name: str) -> int:
    """Return -1, for the last, unless the query has an index."""
    text = request.query.get(name, "")
    return int(text[:9]) if text.isdecimal() else -1


def _validate_state(request: PageRequest) -> Reply:
    """Reply with only what is valid in a state that came from a link."""
    return Reply.from_json(request.state.serialize())


def _encode_qr_code(request: PageRequest) -> Reply:
    """Reply with the rows of dark (1) and light (0) modules, or none if the body is too long."""
    import segno

    try:
        code = segno.make_qr(request.body, error="L")
    except segno.DataOverflowError:
        return Reply.from_json({"rows": []})
    return Reply.from_json({"rows": [list(row) for row in code.matrix_iter()]})


def _encode_csv(request: PageRequest) -> Reply:
    from ransac_viz.export.labels import encode_points_csv

    return Reply(encode_points_csv(request.state.data), "text/csv")


def _format_control(formatter: MessageFormatter, option: str, value: object) -> str:
    """Return the label of the option's control, or a command if the page has none."""
    if option in ("x", "y"):
        return f"“{option}”"
    is_offered = value is None or option not in CHOICES or value in CHOICES[option]
    if option not in (*CONTROL_NAMES, "sheet", "encoding") or not is_offered:
        return f"`ransac-viz animate {format_flag(option, value)}`"
    label = formatter.format_plain(f"playground.{option}")
    if value in CHOICES.get(option, ()):
        value = formatter.format_plain(f"choice.{value}")
    elif value == "auto":
        value = formatter.format_plain("playground.auto")
    return f"“{label}”" if value is None else f"“{label}: {value}”"
