"""The latency from an edit to its picture, in Chromium: python benchmarks/playground.py.

It measures the local server, and a static site with the runtime of tools/fetch_runtime.py.
"""

import re
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

PLAYGROUND = [sys.executable, "-m", "ransac_viz", "playground", "--points", "500"]
VIEWPORTS = {"phone, 360x640 at 3x": (360, 640, 3), "projector, 1920x1080": (1920, 1080, 1)}
EDITS = {
    "drag a point": """
        tools.previewPoints(store.state.points.toSpliced(0, 1, [1 + i / 5, 3 + i / 7]))""",
    "move the threshold": "applySettings({ residual_threshold: 0.6 + i / 25 })",
    "add a point after a pause": """
        await new Promise((resolve) => setTimeout(resolve, 200 + 20 * i));
        start = performance.now();
        store.applyChanges({ points: [...store.state.points, [i / 4, 12 - i / 5]] })""",
    "drag a point, automatic threshold": """
        if (store.state.settings.residual_threshold !== "auto") {
            applySettings({ residual_threshold: "auto" });
            while (view.pendingQuery) await new Promise(requestAnimationFrame);
            start = performance.now();
        }
        tools.previewPoints(store.state.points.toSpliced(0, 1, [2 + i / 6, 9 - i / 7]))""",
}
# The time ends when the picture has been drawn and the browser is about to paint it.
TIMING_SCRIPT = """async (i) => {
    let start = performance.now();
    %s;
    await new Promise((resolve) => view.addEventListener("render", resolve, { once: true }));
    await new Promise(requestAnimationFrame);
    return performance.now() - start;
}"""
REPEAT_COUNT = 40


@contextmanager
def run_server(*command: str) -> Iterator[str]:
    """Yield the URL that `command` prints."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
    with subprocess.Popen(command, **pipes) as server:
        try:
            yield re.findall(r"http://[\d.:]+/", server.stdout.readline())[0]
        finally:
            server.terminate()


def measure_latency(browser: Browser, transport: str, url: str) -> None:
    for name, (width, height, pixel_ratio) in VIEWPORTS.items():
        viewport = {"width": width, "height": height}
        page = browser.new_page(viewport=viewport, device_scale_factor=pixel_ratio)
        page.set_default_timeout(180_000)
        page.goto(url)
        cells = []
        for selector in (".screen[aria-busy=false]", "#loading"):
            page.wait_for_selector(selector, state="hidden" if selector[0] == "#" else "visible")
            cells.append(f"{page.evaluate('performance.now()') / 1000:.1f} s")
        page.wait_for_selector(".screen[aria-busy=false]")
        if transport == "static site":  # whose second worker starts after the first edit
            page.click("#reseed")
            page.wait_for_function("exchangeWithStepsEngine !== undefined")
        for edit in EDITS.values():
            times = sorted(page.evaluate(TIMING_SCRIPT % edit, i) for i in range(REPEAT_COUNT))
            cells.append(f"{statistics.median(times):.0f} ({times[REPEAT_COUNT * 9 // 10]:.0f}) ms")
        print(f"| {transport} | {name} | {' | '.join(cells)} |", flush=True)
        page.close()


def main() -> None:
    headings = ["transport", "window", "first picture", "ready to edit", *EDITS]
    print(f"| {' | '.join(headings)} |\n" + "|---" * len(headings) + "|")
    fetch_runtime = Path(__file__).parents[1] / "tools/fetch_runtime.py"
    runtime = subprocess.check_output([sys.executable, fetch_runtime], text=True).strip()
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as site:
        flags = ["--disable-background-networking", "--disable-component-update"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        with run_server(*PLAYGROUND, "--no-browser", "--port", "0") as url:
            measure_latency(browser, "local server", url)
        subprocess.check_output([*PLAYGROUND, "-o", site, "--runtime", runtime])
        http_server = [sys.executable, "-um", "http.server", "0", "-b", "127.0.0.1", "-d", site]
        with run_server(*http_server) as url:
            measure_latency(browser, "static site", url)


if __name__ == "__main__":
    main()
