"""The static site, served as plain files. Only two tests start Pyodide, as that takes seconds."""

import base64
import json
import re
import shlex
import subprocess
import sys
import threading
import zlib
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import imageio.v3 as iio
import numpy as np
import pytest
import segno
from playwright.sync_api import expect
from support import get_captions

import ransac_viz as rv
from ransac_viz.cli.main import main
from ransac_viz.datasets.synthetic import DEFAULT_LINE
from ransac_viz.web.playground.runtime import CDN_NUMPY_WHEEL, CDN_URL, LOCK_FILE, PYODIDE_FILES

ROOT = Path(__file__).parents[2]
OUTSIDE_URL = re.compile(r"https?://(?!127\.0\.0\.1:)")
PHONE = {"width": 360, "height": 640, "has_touch": True, "is_mobile": True}
ENGINE_TIMEOUT_MS = 180_000


class PlainFileHandler(SimpleHTTPRequestHandler):
    """Like the plainest host, it knows the media type of HTML only."""

    def guess_type(self, path):
        return "text/html" if path.endswith(".html") else "application/octet-stream"

    def log_message(self, *arguments):
        pass


@pytest.fixture(scope="module")
def runtime_directory():
    command = [sys.executable, ROOT / "tools/fetch_runtime.py"]
    result = subprocess.run(command, capture_output=True, text=True)
    if "needs npm" in result.stderr:
        pytest.skip("no npm on the PATH")
    assert result.returncode == 0, result.stderr
    return Path(result.stdout.strip())


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    directory = tmp_path_factory.mktemp("host")
    handler = partial(PlainFileHandler, directory=directory)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield SimpleNamespace(directory=directory, url=f"http://127.0.0.1:{server.server_port}/")
        server.shutdown()


@pytest.fixture(scope="module")
def default_site_url(host):
    main(["playground", "-o", str(host.directory / "default")], standalone_mode=False)
    return f"{host.url}default/"


def wait_for_engine(page):
    page.wait_for_selector("#loading", state="hidden", timeout=ENGINE_TIMEOUT_MS)
    page.wait_until_idle()


def build_fragment(patch):
    text = patch if isinstance(patch, str) else json.dumps({"base": "line", **patch})
    compressed = zlib.compress(text.encode(), wbits=-15)
    return "#s=" + base64.urlsafe_b64encode(compressed).decode().rstrip("=")


def tap_point(page, point):
    page.evaluate("scrollTo(0, 0)")
    page.run_action(page.touchscreen.tap, *page.project_point(point))


def test_on_a_phone_it_gives_the_trials_of_the_command_line(
    cli, host, runtime_directory, open_playground
):
    generate_data = replace(DEFAULT_LINE, shuffle_seed=None)
    points = generate_data(outliers=0.6, points=60).points.round(3)
    np.savetxt("mine.csv", points, "%g", ",", header="load,stretch", comments="")
    site = host.directory / "any/path"
    arguments = ["mine.csv", "-t", 0.8, "--seed", 5, "-o", site, "--runtime", runtime_directory]
    assert "Your data is in the site" in cli("playground", *arguments).stdout
    outside_requests = []
    routes = [(OUTSIDE_URL, outside_requests.append)]
    page = open_playground(f"{host.url}any/path/", routes=routes, **PHONE)
    page.assert_inlier_count(residual_threshold=0.8, seed=5)
    wait_for_engine(page)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    expect(page.locator("[data-tool=pick]")).to_be_in_viewport(ratio=1)

    tap_point(page, (1, 11))
    page.run_action(page.tap, "#reseed")
    assert page.points[60:] == pytest.approx(np.array([[1, 11]]), abs=0.1)
    page.tap("#downloads summary")
    Path("points.csv").write_bytes(page.download_file("[data-download=csv]"))
    _, _, *arguments = shlex.split(page.text_content("#command"))
    trials = json.loads(cli("fit", *arguments, "--json").stdout)["trials"]
    run = rv.fit("points.csv", residual_threshold=0.8, seed=6)
    assert [trial.subset.tolist() for trial in run.trials] == [each["subset"] for each in trials]
    steps = page.evaluate("view.player.steps")
    assert [step["caption"] for step in steps] == get_captions(rv.animate(run))
    counts = [int(n) for step in steps for n in re.findall(r"(\d+) votes?", step["labels"])]
    assert {trial.n_inliers for trial in run.trials if trial.is_best} <= set(counts)

    page.run_action(page.tap, "[data-tool=pick]")
    for index in run.best_trial.subset:
        tap_point(page, page.points[index])
    assert "a tie with RANSAC" in page.caption

    page.tap("#share")
    page.wait_for_selector("#qr-code path[d]")
    expect(page.locator("#qr-code")).to_be_in_viewport(ratio=1)
    link, edited = page.input_value("#link"), page.points
    assert link == page.url
    assert len(link) < 350
    expected = np.array(list(segno.make_qr(link.encode(), error="L").matrix_iter()))
    pixels = iio.imread(page.locator("#qr-code").screenshot())[..., 0]
    rows, columns = (
        (np.arange(len(expected)) + 0.5) * side / len(expected) for side in pixels.shape
    )
    assert np.array_equal(pixels[np.ix_(rows.astype(int), columns.astype(int))] < 128, expected)
    page.tap("dialog [autofocus]")

    page.choose_option("#dataset", "coins")
    page.run_action(page.tap, "[data-tool=point]")
    page.wait_until(f"location.href !== '{link}'")
    page.run_action(page.evaluate, "link => location.assign(link)", link)
    assert np.array_equal(page.points, edited)
    assert "a tie with RANSAC" in page.caption
    assert outside_requests == []


def test_the_default_site_loads_the_pinned_runtime_and_validates_links(
    default_site_url, runtime_directory, open_playground
):
    lock = json.loads((runtime_directory / LOCK_FILE).read_bytes())
    assert lock["packages"]["numpy"]["file_name"] == CDN_NUMPY_WHEEL
    files = {CDN_URL + name: runtime_directory / name for name in (*PYODIDE_FILES, LOCK_FILE)}
    (files[CDN_URL + CDN_NUMPY_WHEEL],) = runtime_directory.glob("numpy-*.whl")
    requested = []

    def answer_from_copy(route):
        requested.append(route.request.url)
        route.fulfill(path=files[route.request.url], headers={"Access-Control-Allow-Origin": "*"})

    patch = {"base": "circle", "settings": {"seed": 4}, "notes": ["Call this number."]}
    url = f"{default_site_url}?lang=ja&theme=<b>{build_fragment(patch)}"
    page = open_playground(url, routes=[(OUTSIDE_URL, answer_from_copy)])
    wait_for_engine(page)
    page.wait_until("store.state.dataset === 'circle'")
    page.wait_until_idle()
    assert set(requested) == set(files)
    assert page.caption == get_captions(rv.animate(rv.fit("circle", seed=4), lang="ja"))[-1]
    assert page.is_hidden("#notes")

    page.choose_option("#lang", "en")
    dates = [[365.0 * k, 2 * k + k % 2] for k in range(30)]  # too many microseconds for 32 bits
    fragment = build_fragment({"points": dates, "x_is_date": True})
    page.run_action(page.evaluate, "hash => (location.hash = hash)", fragment)
    assert (page.points.tolist(), page.is_hidden("#run-error")) == (dates, True)
    state = page.evaluate("store.state")
    for patch, reason in [
        ({"settings": {"max_trials": 10**9}}, "1 to 10,000"),
        ({"settings": {"model": "<img src=x>"}}, "“Model” must be"),
        ({"points": [[0, "x"]]}, "not valid"),
        ({"picks": [100]}, "not valid"),
        ({"points": [{"from": 0, "to": 100}] * 51}, ""),
        ({"columns": ["x" * 10**6, "y"]}, ""),
        ({"base": "constructor"}, ""),
        ("[1, 2", ""),
    ]:
        page.evaluate("hash => { showMessage(''); location.hash = hash; }", build_fragment(patch))
        expect(page.locator("#message")).to_contain_text(re.compile(f"cannot be opened.*{reason}"))
        assert page.evaluate("store.state") == state


def test_without_its_runtime_it_says_so_and_still_plays(
    default_site_url, open_playground, default_animation
):
    blocked = []
    page = open_playground(default_site_url, routes=[(OUTSIDE_URL, blocked.append)], **PHONE)
    captions = get_captions(default_animation)
    assert page.caption == captions[-1]
    assert page.is_visible("#loading")
    page.run_action(page.tap, "[data-action=stepForward]")
    assert page.caption == captions[0]

    while not blocked:  # until the worker has started
        page.wait_for_timeout(20)
    blocked[0].abort()
    expect(page.locator("#failed")).to_be_in_viewport(ratio=1)
    page.run_action(page.tap, "[data-action=stepForward]")
    assert page.caption == captions[1]
    for route in blocked[1:]:
        route.abort()


def test_it_publishes_only_the_points_and_follows_the_rules_for_directories(cli):
    Path("t.csv").write_text("a,</script>b,name\n1,2,Ann\n2,4,Bo-b\n3,secret,Cy\n4,8,Di\n5,9,Ed\n")
    runtime = Path("runtime")
    runtime.mkdir()
    assert (
        "lacks pyodide.mjs" in cli("playground", "-o", "s", "--runtime", runtime, status=2).stderr
    )
    for name in (*PYODIDE_FILES, LOCK_FILE):
        (runtime / name).write_text('{"info": {"python": "3.14.2", "abi_version": "2026_0"}}')
    assert "NumPy wheel" in cli("playground", "-o", "s", "--runtime", runtime, status=2).stderr
    assert "Add -o DIR" in cli("playground", "--runtime", runtime, status=2).stderr
    assert not Path("s").exists()

    (runtime / CDN_NUMPY_WHEEL).touch()
    arguments = ["playground", "t.csv", "--x", "a", "--y", 2, "-o", "s"]
    assert "4 points of a and </script>b" in cli(*arguments, "--runtime", runtime).stdout
    page = Path("s/index.html").read_text("utf-8")
    assert [
        text for text in ("secret", "Bo-b", "t.csv", "</script>b", CDN_URL) if text in page
    ] == []

    assert CDN_URL in cli(*arguments).stdout
    assert list(Path("s/runtime").iterdir()) == []
    Path("s/index.html").write_text("mine")
    assert "index.html" in cli(*arguments, status=2).stderr
    assert Path("s/index.html").read_text() == "mine"
