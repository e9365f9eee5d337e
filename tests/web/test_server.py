import hashlib
import json
import random
import shlex
import socket
from concurrent.futures import ThreadPoolExecutor
from urllib.request import ProxyHandler, Request, build_opener

import pytest
from support import decode_animation

from ransac_viz.options.render import RenderOptions
from ransac_viz.web.playground.page import DATASETS, load_state
from ransac_viz.web.playground.server import create_app

STATE = load_state("line", {}).serialize() | {"picks": None}
ORIGIN = "http://127.0.0.1:8000"


@pytest.fixture(scope="module")
def post():
    client = create_app(load_state("line", {}), RenderOptions()).test_client()

    def send_request(route, body=STATE, **options):
        data = body if isinstance(body, bytes) else json.dumps(body)
        return client.post(route, data=data, base_url=ORIGIN, **options)

    return send_request


def build_state(**settings):
    return STATE | {"settings": STATE["settings"] | settings}


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Origin": ORIGIN}, 200),
        ({"Host": "localhost:8000", "Origin": "http://localhost:8000"}, 200),
        ({"Host": "other.example:8000"}, 403),
        ({"Host": "other.example:8000", "Origin": "http://other.example:8000"}, 403),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "http://127.0.0.1:9000"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_cross_origin_requests_are_rejected(post, headers, status):
    assert post("/csv", headers=headers).status_code == status


def test_a_name_is_never_read_as_a_path(post, tmp_path):
    (path := tmp_path / "private.csv").write_text("x,y\n1,2\n3,4\n5,7\n")
    assert "is empty" in post("/table", b"", query_string={"name": str(path)}).json["error"]


@pytest.mark.parametrize(
    ("route", "body", "message"),
    [
        ("/table", b"1,2\n" * 1_300_000, "up to 5 MB"),
        ("/table", b"".join(b"%d,%d\n" % (k * k, k % 7) for k in range(5001)), "5,000 points"),
        ("/picture", STATE | {"points": [[0, 0]] * 5001}, "5,000 points"),
        ("/picture", build_state(max_trials=10_001), "1 to 10,000"),
        ("/gif", build_state(min_samples=51), "1 to 50"),
        ("/picture?size=4000x3000", STATE, "at most 1920x1080"),
        ("/picture", STATE | {"picks": [0] * 201}, "200 picks"),
        ("/picture", build_state(estimator="a"), "no option"),
        ("/state", build_state(model="custom"), "“Model” must be"),
        ("/state", build_state(seed=2**53), "“Seed” must be"),
        ("/dataset", STATE, "must be"),
        ("/picture", b"[" * 100_000, "not valid"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_errors_state_the_limit(post, route, body, message):
    response = post(route, body)
    assert response.status_code in (400, 413)
    assert message in response.json["error"]


def test_a_malformed_state_gets_a_picture_or_an_error_message(post):
    rng, statuses = random.Random(0), set()
    values = [None, -1, 0, 2, 1e308, "x", "circle", "lmeds", [], {}, True, [1, 1], [[1, 1]] * 3]
    values += [[[0, 0], [0, 1]], [[0, 1], [0, 1]], [[0, 1e308], [-1e308, 1]], [0, 1, 2, 3, 4]]
    for _ in range(60):
        if rng.random() < 0.4:
            state = build_state(**{rng.choice([*STATE["settings"]]): rng.choice(values)})
        else:
            key = rng.choice(["points", "columns", "x_is_date", "settings", "ranges", "picks"])
            state = STATE | {key: rng.choice(values)}
        status = post(
            rng.choice(["/picture?size=480x300"] * 3 + ["/csv", "/state"]), state
        ).status_code
        assert status in (200, 400), state
        statuses.add(status)
    assert statuses == {200, 400}


@pytest.mark.parametrize(
    ("name", "panel"), [*((name, "chart") for name in DATASETS), ("line", "code"), ("line", "none")]
)
def test_the_axes_do_not_move(post, name, panel):
    state = load_state(name, {}).serialize() | {"picks": None}
    route = f"/picture?size=480x300&panel={panel}"
    last, first = (post(f"{route}&step={index}", state).json for index in (-1, 0))
    assert len(last["steps"]) > 3
    state["ranges"] = last["ranges"]
    assert last["plot"] == first["plot"] == post(route, state | {"points": []}).json["plot"]
    for index in range(len(last["steps"]) - 5, len(last["steps"])):  # one is the chart of the stop
        assert post(f"{route}&step={index}", state).json["plot"] == last["plot"]
    preview = post(f"{route}&preview", state).json
    assert (preview["is_preview"], preview["plot"]) == (True, last["plot"])
    assert preview["steps"][-1]["labels"] == last["steps"][-1]["labels"]
    challenge = post(route, state | {"picks": list(range(7))}).json
    assert (challenge["plot"] == last["plot"]) == (panel != "code")  # it has bars, and not code


def hash_keyframes(sequence, shade_count):
    """A cheap replacement for the GIF encoder."""
    captions = "".join(keyframe.caption for keyframe in sequence.keyframes).encode()
    pixels = [sequence.render(sequence.keyframes[index]).tobytes() for index in (3, -1)]
    return hashlib.sha256(captions + b"".join(pixels)).digest()


@pytest.mark.parametrize(
    ("header", "format_x", "panel"),
    [
        (",0,1", lambda k: f"{k},{k / 3}", "chart"),
        ("when,v", lambda k: f"2026-01-01T23:{k:02}:01.{123456 + 7 * k}", "none"),
        ("+conc,-log10(p)", str, "code"),
    ],
    ids=["numeric names", "microseconds", "signs"],
)
def test_the_downloaded_command_and_points_reproduce_the_gif(
    post, cli, tmp_path, monkeypatch, header, format_x, panel
):
    monkeypatch.setattr("ransac_viz.export.gif.encode_gif", hash_keyframes)
    monkeypatch.setattr("ransac_viz.api.animation.measure_file", lambda *_: (1, 1, (1, 1)))
    rows = (f"{format_x(k)},{2 * k + k % 3 / 9}" for k in range(12))
    state = post("/table", "\n".join([header, *rows]).encode()).json | {"picks": None}
    state["points"].append([state["points"][2][0], 17.125])
    state["settings"]["seed"] = 1
    (tmp_path / "points.csv").write_bytes(post("/csv", state).data)
    cli(*shlex.split(post(f"/picture?panel={panel}", state).json["command"])[1:])
    assert (tmp_path / "output/ransac.gif").read_bytes() == post(f"/gif?panel={panel}", state).data


def test_the_gif_of_be_ransac_has_the_default_size(post):
    frames, _, _ = decode_animation(post("/gif?size=480x300", STATE | {"picks": [0, 1, 2]}).data)
    assert len(frames) > 2
    assert frames[0].shape == (500, 800, 3)


def test_concurrent_requests_get_the_same_pictures_as_sequential_ones(playground_url):
    def fetch_picture(seed):
        request = Request(f"{playground_url}picture", json.dumps(build_state(seed=seed)).encode())
        with build_opener(ProxyHandler({})).open(request) as response:
            return json.load(response)["picture_set"]

    with ThreadPoolExecutor(6) as pool:
        concurrent = list(pool.map(fetch_picture, range(6)))
    assert concurrent == [fetch_picture(seed) for seed in range(6)]


def test_a_port_in_use_and_3d_data_are_reported(cli):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        assert "in use" in cli("playground", "--port", port, "--no-browser", status=2).stderr
    assert "one x column" in cli("playground", "plane", "--no-browser", status=2).stderr
