"""The transport over HTTP, on the loopback interface."""

import gc
import logging
import socket
import sys

from flask import Flask, Response, abort, request
from flask.typing import ResponseReturnValue
from waitress.server import BaseWSGIServer, create_server
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge

from ransac_viz.common.errors import InputError
from ransac_viz.common.option_names import format_option
from ransac_viz.options.render import RenderOptions
from ransac_viz.web.playground.file_routes import FILE_ROUTES
from ransac_viz.web.playground.handler import RequestHandler
from ransac_viz.web.playground.page import TOO_LARGE_MESSAGE, render_page
from ransac_viz.web.playground.state import MAX_BODY_BYTES, PageState

HOST = "127.0.0.1"
LOOPBACK_NAMES = (HOST, "localhost")
DEFAULT_PORT = 7267  # constant, so that an open tab reconnects to a restarted server
CONTENT_SECURITY_POLICY = (
    "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; "
    "img-src data:; font-src data:; connect-src 'self'; frame-ancestors 'none'"
)


def create_app(initial_state: PageState, options: RenderOptions) -> Flask:
    page, handler = render_page("server", initial_state, options), RequestHandler(FILE_ROUTES)

    def forward_request(route: str) -> Response:
        reply = handler.handle_request(route, request.args, request.get_data())
        return Response(reply.content, reply.status, mimetype=reply.media_type)

    app = Flask(__name__, static_folder=None)
    app.config["MAX_CONTENT_LENGTH"] = MAX_BODY_BYTES
    app.before_request(_reject_cross_origin)
    app.after_request(_add_security_headers)
    app.register_error_handler(HTTPException, _handle_http_error)
    app.add_url_rule("/", "page", lambda: page)
    app.add_url_rule("/<route>", view_func=forward_request, methods=["POST"])
    return app


def bind_server(app: Flask, port: int | None = None) -> tuple[BaseWSGIServer, str]:
    """Return the server, ready to run, and its URL. Port 0 selects a free port."""
    try:
        listener = _bind_default_port() if port is None else socket.create_server((HOST, port))
    except OSError as error:
        raise InputError(
            f"Port {port} is in use or not allowed. "
            f"Leave out {format_option('port')} to use a free port."
        ) from error
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # queued requests are normal
    gc.freeze()  # a full collection of all imported objects would delay some edits
    sys.setswitchinterval(0.0002)  # or a preview waits for the GIL after each NumPy call
    # Above the app's own limit, so that the app's error message is the one shown.
    server = create_server(app, sockets=[listener], max_request_body_size=2 * MAX_BODY_BYTES)
    assert isinstance(server, BaseWSGIServer)
    return server, f"http://{HOST}:{listener.getsockname()[1]}/"


def _bind_default_port() -> socket.socket:
    try:
        return socket.create_server((HOST, DEFAULT_PORT))
    except OSError:
        return socket.create_server((HOST, 0))


def _reject_cross_origin() -> None:
    """The check of Host also prevents DNS rebinding."""
    port = request.environ["SERVER_PORT"]
    hosts = [name if port == "80" else f"{name}:{port}" for name in LOOPBACK_NAMES]
    origin = f"http://{request.host}"
    if request.host not in hosts or request.headers.get("Origin", origin) != origin:
        abort(403, "The playground accepts only requests from its own page, at the printed URL.")


def _add_security_headers(response: Response) -> Response:
    response.headers["Content-Security-Policy"] = CONTENT_SECURITY_POLICY
    response.headers["X-Content-Type-Options"] = "nosniff"
    response.headers["Cache-Control"] = "no-store"
    return response


def _handle_http_error(error: HTTPException) -> ResponseReturnValue:
    is_too_large = isinstance(error, RequestEntityTooLarge)
    return {"error": TOO_LARGE_MESSAGE if is_too_large else error.description}, error.code or 500
