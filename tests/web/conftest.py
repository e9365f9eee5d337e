import re
import signal
import subprocess
import sys

import numpy as np
import pytest
from playwright.sync_api import expect

import ransac_viz as rv

expect.set_options(timeout=15_000)  # as for actions


def restore_sigint():
    """A shell's background job inherits SIG_IGN."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


@pytest.fixture(scope="session")
def playground_url():
    """The URL of a real `ransac-viz playground`, which must exit cleanly on Ctrl-C."""
    command = [sys.executable, "-m", "ransac_viz", "playground", "--no-browser", "--port", "0"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes, preexec_fn=restore_sigint) as server:
        try:
            yield re.search(r"http://127\.0\.0\.1:\d+/", server.stdout.readline())[0]
        finally:
            server.send_signal(signal.SIGINT)
            _, stderr = server.communicate(timeout=20)
        assert (server.returncode, stderr) == (0, "")


class PlaygroundPage:
    """A Playwright page, with helpers in data coordinates."""

    def __init__(self, page):
        self.page, self.session = page, page.context.new_cdp_session(page)
        self.wait_until_idle()

    def __getattr__(self, name):
        return getattr(self.page, name)

    def wait_until_idle(self):
        self.page.evaluate("view.endPreview()")  # which spares the delay
        self.page.wait_for_selector(".screen[aria-busy=false]")

    def wait_until(self, expression):
        """Playwright's wait_for_function needs eval, which the page's policy forbids."""
        for _ in range(750):
            if self.page.evaluate(f"Boolean({expression})"):
                return
            self.page.wait_for_timeout(20)
        pytest.fail(f"timeout while waiting for {expression}")

    def run_action(self, action, *arguments, **options):
        """Call `action`, and wait for the picture that it causes."""
        self.page.evaluate("void (window.previousResponse = view.response)")
        action(*arguments, **options)
        self.wait_until("view.response !== window.previousResponse")
        self.wait_until_idle()

    def press_key(self, key):
        self.run_action(self.page.keyboard.press, key)

    def click_control(self, selector, **options):
        self.run_action(self.page.click, selector, **options)

    def choose_option(self, selector, value=None, **options):
        self.run_action(self.page.select_option, selector, value, **options)

    def click_point(self, point):
        self.run_action(self.page.mouse.click, *self.project_point(point))

    def project_point(self, point):
        return self.page.evaluate("point => view.projectPoints([point])[0]", list(point))

    def send_touch(self, event_type, *positions):
        touches = [{"x": x, "y": y, "id": index} for index, (x, y) in enumerate(positions)]
        self.session.send("Input.dispatchTouchEvent", {"type": event_type, "touchPoints": touches})

    def choose_file(self, text, name="t.csv", encoding="utf-8"):
        file = {"name": name, "mimeType": "text/csv", "buffer": text.encode(encoding)}
        self.page.set_input_files("#file", file)

    def upload_table(self, *arguments, **options):
        self.run_action(self.choose_file, *arguments, **options)

    def upload_refused_table(self, *arguments):
        """Return the message."""
        self.page.evaluate("showMessage('')")
        self.choose_file(*arguments)
        return self.page.wait_for_selector("#message p").inner_text()

    def download_file(self, selector):
        with self.page.expect_download() as download:
            self.page.click(selector)
        return download.value.path().read_bytes()

    def assert_inlier_count(self, **options):
        expected = rv.fit(*self.points.T, **options).n_inliers
        assert f" {expected} inliers" in self.page.get_attribute(".picture", "aria-label")

    @property
    def points(self):
        return np.array(self.page.evaluate("store.state.points"))

    @property
    def caption(self):
        return self.page.text_content(".caption")

    @property
    def settings(self):
        return self.page.evaluate("store.state.settings")

    @property
    def step_index(self):
        return int(self.page.input_value(".scrubber input"))

    @property
    def undo_count(self):
        return self.page.evaluate("store.undoStack.length")


@pytest.fixture
def open_playground(open_page):
    def open_url(url, width=900, height=560, routes=(), **options):
        """`routes` has pairs of a URL pattern and its handler."""
        page = open_page("about:blank", viewport={"width": width, "height": height}, **options)
        for pattern, handle_route in routes:
            page.context.route(pattern, handle_route)
        page.goto(url)
        return PlaygroundPage(page)

    return open_url
