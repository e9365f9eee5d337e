"""The routes whose libraries a static site lacks: reading tables, and writing GIFs and fonts."""

import threading
from dataclasses import replace

from ransac_viz.api.animation import Animation
from ransac_viz.api.rendering import build_animation
from ransac_viz.common.errors import InputError
from ransac_viz.common.option_names import format_option
from ransac_viz.export.command import PLACEHOLDER_DATA_FILE, get_positional_column_options
from ransac_viz.export.labels import encode_points_csv
from ransac_viz.io.tables import AmbiguousColumnsError, parse_table
from ransac_viz.options.ransac import RansacOptions
from ransac_viz.options.render import DEFAULT_SIZE
from ransac_viz.scene.localization import MessageFormatter
from ransac_viz.solving.solve import solve
from ransac_viz.web.playground.page import encode_font
from ransac_viz.web.playground.protocol import PageRequest, Reply, Route
from ransac_viz.web.playground.scenes import build_state_scene
from ransac_viz.web.playground.state import MAX_NAME_LENGTH, PageState
from ransac_viz.web.playground.tables import Upload, find_column_keys

SELECTION_NAMES = ("sheet", "encoding", "x", "y")

_agg_lock = threading.Lock()  # matplotlib is not thread-safe


def _load_table(request: PageRequest) -> Reply:
    """An error has `table` too if another selection may avoid it."""
    sheet, encoding, x, y = (request.query.get(name) or None for name in SELECTION_NAMES)
    name = request.query.get("name", "the table")[:MAX_NAME_LENGTH]
    upload = Upload(request.body, name, sheet, encoding)
    choices = upload.list_choices()
    try:
        data = upload.parse_data(x, y)
        selected = {} if x and y else find_column_keys(data, choices["columns"])
        state = PageState(data, RansacOptions()).serialize()
        return Reply.from_json(state | {"table": choices | selected})
    except AmbiguousColumnsError:
        message = MessageFormatter(request.options.lang).format_plain("playground.choose_columns")
        return Reply.from_json({"error": message, "table": choices}, 400)
    except InputError as error:
        labels = (format_option(name).strip("”") for name in SELECTION_NAMES)
        if len(choices["sheets"]) < 2 and not any(label in str(error) for label in labels):
            raise
        return Reply.from_json({"error": str(error), "table": choices}, 400)


def _encode_gif(request: PageRequest) -> Reply:
    state, options = request.state, replace(request.options, size=DEFAULT_SIZE)
    if state.picks is not None:
        scene = build_state_scene(solve(state.data, state.settings), state, options)
        animation = Animation(lambda max_points: scene, options)
    else:
        # A round trip through the CSV gives exactly the points that the command will read.
        columns = get_positional_column_options(state.data)
        data = parse_table(encode_points_csv(state.data), PLACEHOLDER_DATA_FILE, **columns).data
        animation = build_animation(solve(data, state.settings), options)
    with _agg_lock:
        return Reply(animation.encode().content, "image/gif")


def _encode_font(request: PageRequest) -> Reply:
    return Reply(encode_font(request.options.lang, request.state.data.columns), "font/woff")


FILE_ROUTES: dict[str, Route] = {"table": _load_table, "gif": _encode_gif, "font": _encode_font}
