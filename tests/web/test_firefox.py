"""The main paths in Firefox, driven through WebDriver BiDi."""

import itertools
import json
import re
import shutil
import subprocess

import pytest
from websockets.sync.client import connect

import ransac_viz as rv

PAGE_DOWN = "\ue00f"


class Firefox:
    def __init__(self, socket):
        self.socket, self.command_ids = socket, itertools.count()
        self.send_command("session.new", capabilities={})
        self.tab = self.send_command("browsingContext.getTree")["contexts"][0]["context"]

    def send_command(self, method, **params):
        self.socket.send(
            json.dumps({"id": next(self.command_ids), "method": method, "params": params})
        )
        response = json.loads(self.socket.recv(timeout=60))
        assert response["type"] == "success", response
        return response["result"]

    def open_url(self, url, width, height):
        viewport = {"width": width, "height": height}
        self.send_command("browsingContext.setViewport", context=self.tab, viewport=viewport)
        self.send_command("browsingContext.navigate", context=self.tab, url=url, wait="complete")

    def evaluate_expression(self, expression):
        script = f"(async () => JSON.stringify(await ({expression})))()"
        target = {"context": self.tab}
        response = self.send_command(
            "script.evaluate", expression=script, target=target, awaitPromise=True
        )
        assert response["type"] == "success", response
        return json.loads(response["result"]["value"])

    def wait_until(self, condition):
        poll = f"(resolve) => setInterval(() => ({condition}) && resolve(1), 30)"
        self.evaluate_expression(f"new Promise({poll})")

    def perform_actions(self, kind, *actions):
        source = {"type": kind, "id": kind, "actions": actions}
        self.send_command("input.performActions", context=self.tab, actions=[source])

    def press_key(self, key):
        self.perform_actions(
            "key", {"type": "keyDown", "value": key}, {"type": "keyUp", "value": key}
        )

    def drag_pointer(self, *positions):
        first, *rest = ({"type": "pointerMove", "x": round(x), "y": round(y)} for x, y in positions)
        down, up = ({"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp"))
        self.perform_actions("pointer", first, down, *rest, up)


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    executable = shutil.which("firefox-esr") or shutil.which("firefox")
    if not executable:
        pytest.skip("no Firefox on the PATH")
    profile = tmp_path_factory.mktemp("profile")
    # So that its own services reach no other host.
    (profile / "user.js").write_text(
        'user_pref("network.dns.disabled", true);\nuser_pref("network.proxy.type", 0);\n'
    )
    command = [executable, "--headless", "--profile", profile, "--remote-debugging-port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            url = next(filter(None, (re.search(r"ws://\S+", line) for line in process.stderr)))
            with connect(f"{url[0]}/session", proxy=None, max_size=None) as socket:
                yield Firefox(socket)
        finally:
            process.terminate()


def test_the_player_and_the_playground(firefox, playground_url, tmp_path):
    """One test, so that parallel workers do not each start Firefox."""
    animation = rv.animate(rv.fit("anscombe"), no_motion=True, size="480x300")
    firefox.open_url(animation.save(tmp_path / "a.html").path.as_uri(), 390, 290)
    firefox.wait_until("player.isPlaying")
    firefox.drag_pointer((100, 80))
    index = firefox.evaluate_expression("player.isPlaying ? null : player.index")
    firefox.press_key(PAGE_DOWN)
    firefox.wait_until(f"canvas.parentElement.dataset.picture === '{index + 1}'")
    pixels = "canvas.getContext('2d').getImageData(0, 0, 480, 300).data"
    assert firefox.evaluate_expression(f"new Set({pixels}).size") > 20

    firefox.open_url(playground_url, 900, 560)
    firefox.wait_until("view.response")
    positions = firefox.evaluate_expression("view.projectPoints([store.state.points[0], [2, 10]])")
    firefox.drag_pointer(*positions)
    edited = firefox.evaluate_expression("store.state.points")
    assert pytest.approx([2, 10], abs=0.05) in edited
    firefox.press_key(PAGE_DOWN)
    firefox.wait_until("findElement('.caption').textContent.startsWith('Which line')")

    firefox.evaluate_expression("(renderOptions.theme = 'dark', applyAppearance(), true)")
    assert firefox.evaluate_expression("getComputedStyle(document.body).colorScheme") == "dark"
    firefox.open_url(playground_url, 900, 560)
    assert firefox.evaluate_expression("store.state.points") == edited
