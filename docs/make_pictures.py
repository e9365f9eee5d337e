"""Make every picture that the README and the docs show: python docs/make_pictures.py.

The screenshot needs Chromium on the PATH.
"""

import math
import shutil
import threading
from pathlib import Path

import numpy as np
from PIL import Image
from playwright.sync_api import sync_playwright

import ransac_viz as rv
from ransac_viz.cli.main import main
from ransac_viz.options.render import RenderOptions
from ransac_viz.storyboards.lessons import LESSONS
from ransac_viz.web.playground.page import load_state
from ransac_viz.web.playground.server import bind_server, create_app

ROOT = Path(__file__).parent.parent
PICTURES = ROOT / "docs" / "pictures"


def build_animations() -> dict[str, rv.Animation]:
    return {
        "ransac-ja.gif": rv.animate(rv.fit(), lang="ja"),
        "ransac-zh.gif": rv.animate(rv.fit(), lang="zh"),
        "storyboard.png": rv.animate(rv.fit(), size="480x300"),
        "short.gif": rv.animate(rv.fit(), duration=8),
        "ellipse.gif": rv.animate(rv.fit("ellipse"), duration=8, theme="dark"),
        "floor.gif": rv.animate(rv.fit("floor"), duration=8),
        "match.gif": rv.animate(rv.match(), duration=8),
        "pipe.gif": rv.animate(rv.fit("pipe"), duration=8),
        "planes.gif": rv.animate(rv.match(instances=3), duration=10),
        "check.gif": check_loop_without_abs().animate(),
        **{f"lesson-{name}.gif": rv.lesson(name) for name in ("why", "consensus")},
    }


def run_commands() -> None:
    commands = {
        "compare-thresholds.gif": "compare --vary t=0.15,0.8,5",
        "compare-methods.gif": "compare --vary method=ransac,least-squares,huber,theil-sen",
        "stability.gif": "stability -t 4",
    }
    for name, command in commands.items():
        main([*command.split(), "-o", str(PICTURES / name)], standalone_mode=False)


def check_loop_without_abs() -> "rv.Report":
    x, y = rv.fit().data.points.T
    rng, recorder = np.random.default_rng(0), rv.Recorder(x, y, residual_threshold=0.8)
    for _ in range(50):
        subset = rng.choice(len(x), 2, replace=False)
        slope, intercept = np.polyfit(x[subset], y[subset], 1)
        count = np.sum(y - (slope * x + intercept) <= 0.8)
        recorder.record(subset, (slope, intercept), n_inliers=count)
    return recorder.check()


def build_stills() -> dict[str, Image.Image]:
    code = rv.animate(rv.fit(), panel="code")
    counting = [beat.name for beat in code.beats].index("count")
    endings = Image.new("RGB", (3 * 560, math.ceil(len(LESSONS) / 3) * 350), "white")
    for index, name in enumerate(LESSONS):
        last = rv.lesson(name, size="560x350").frames()[-1]
        endings.paste(Image.fromarray(last), (index % 3 * 560, index // 3 * 350))
    return {"code.png": Image.fromarray(code.frames()[counting]), "lessons.png": endings}


def save_screenshot(path: Path) -> None:
    server, address = bind_server(create_app(load_state("line", {}), RenderOptions()))
    threading.Thread(target=server.run, daemon=True).start()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1366, "height": 720})
        page.goto(address)
        page.wait_for_selector(".screen[aria-busy=false]")
        page.screenshot(path=path)


if __name__ == "__main__":
    rv.animate(rv.fit()).save(ROOT / "output" / "ransac.gif")
    for name, animation in build_animations().items():
        animation.save(PICTURES / name)
    for name, image in build_stills().items():
        image.quantize(256, Image.Quantize.MAXCOVERAGE).save(PICTURES / name, optimize=True)
    run_commands()
    save_screenshot(PICTURES / "playground.png")
