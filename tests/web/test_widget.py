import inspect
import json
import os
import re
import secrets
import subprocess
import sys

import numpy as np
import pytest
from playwright.sync_api import expect

import ransac_viz as rv

CELLS = [
    "import ransac_viz as rv\nwidget = rv.PlaygroundWidget('anscombe', seed=2)\nwidget",
    "r = widget.run\nprint('RUN', r.inlier_mask.size, r.n_inliers, r.problem.settings.seed)",
]


class Level:
    min_samples = 1

    def __init__(self, height):
        self.height = height

    @classmethod
    def fit(cls, points):
        return cls(points[:, 1].mean())

    def residuals(self, points):
        return points[:, 1] - self.height


def send_request(widget, route, state=None):
    """Act as the page, and return the content of the reply."""
    replies = []
    widget.send = lambda header, buffers: replies.append(buffers[0])
    message = {"method": "custom", "content": {"id": 0, "route": route, "query": {}}}
    widget._handle_msg({"content": {"data": message}, "buffers": [json.dumps(state).encode()]})
    return replies[0].decode()


def read_config(widget):
    return json.loads(re.search("const config = (.*);", send_request(widget, "page"))[1])


def test_it_takes_the_arguments_of_fit():
    parameters = inspect.signature(rv.PlaygroundWidget).parameters
    assert all(
        parameters[name] == each for name, each in inspect.signature(rv.fit).parameters.items()
    )
    for arguments, message in [
        ({"data": "ball"}, "2-D plot"),
        ({"max_trials": 10_001}, "1 to 10,000"),
        ({"subsets": [[0, 1]]}, "no `subsets`"),
        ({"treshold": 1}, "Did you mean"),
    ]:
        with pytest.raises(rv.InputError, match=message):
            rv.PlaygroundWidget(**arguments)


def test_run_follows_the_page_with_a_custom_model():
    options = {"model": Level, "residual_threshold": np.float32(0.5), "stop_n_inliers": 3}
    widget = rv.PlaygroundWidget([0, 1, 2, 3], [5, 5.1, 9, 4.9], **options)
    assert widget.run.inlier_mask.tolist() == [True, True, False, True]
    config = read_config(widget)
    state = config["datasets"][config["initial_dataset"]] | {"picks": None}
    state["points"][2] = [2, 5.2]
    assert json.loads(send_request(widget, "picture", state))["run_error"] == ""
    assert (type(widget.run.model), widget.run.n_inliers) == (Level, 4)
    assert widget.run.problem.settings.stop_n_inliers == 3
    assert read_config(widget)["state"]["points"] == state["points"]  # for a second view


def test_without_the_extra_it_gives_the_install_command():
    script = "import sys; sys.modules['anywidget'] = None; from ransac_viz import PlaygroundWidget"
    command = [sys.executable, "-c", f"{script}; PlaygroundWidget()"]
    assert "pip install anywidget" in subprocess.run(command, capture_output=True, text=True).stderr


@pytest.fixture
def notebook_url(tmp_path):
    empty_cell = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None}
    cells = [empty_cell | {"id": str(n), "source": source} for n, source in enumerate(CELLS)]
    metadata = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    notebook = {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}
    (tmp_path / "a.ipynb").write_text(json.dumps(notebook))
    token = secrets.token_hex()
    directories = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR")
    environment = os.environ | dict.fromkeys(directories, str(tmp_path)) | {"JUPYTER_TOKEN": token}
    command = [sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root", "--ip=127.0.0.1"]
    # These would contact other hosts.
    command += ["--LabApp.news_url=None", "--LabApp.extension_manager=readonly"]
    command += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate", "--port=0"]
    log_path = tmp_path / "server.log"
    with (
        log_path.open("w") as log,
        subprocess.Popen(command, cwd=tmp_path, env=environment, stderr=log) as server,
    ):
        try:
            while not (match := re.search(r"http://127\.0\.0\.1:[1-9]\d*/", log_path.read_text())):
                with pytest.raises(subprocess.TimeoutExpired):
                    server.wait(0.1)
            yield f"{match[0]}doc/tree/a.ipynb?token={token}"
        finally:
            server.terminate()


def test_in_jupyterlab_an_edit_reaches_run(notebook_url, browser):
    with browser.new_context(viewport={"width": 1400, "height": 950}) as context:
        page = context.new_page()
        page.set_default_timeout(120_000)
        page.goto(notebook_url)
        page.get_by_text("| Idle").wait_for()
        first_cell, second_cell = (page.locator(".jp-Cell .cm-content").nth(n) for n in (0, 1))
        first_cell.click()
        first_cell.press("Control+Enter")
        frame = page.frame_locator("iframe[title=RANSAC]")
        screen = frame.locator(".screen[aria-busy=false]")
        screen.wait_for()
        x, y = screen.evaluate("() => view.projectPoints([[5, 11]])[0]")
        screen.click(position={"x": x, "y": y})
        frame.locator("#reseed").click()
        screen.wait_for()
        page.keyboard.press("Home")  # for the player, and not for the notebook
        expect(frame.locator(".caption")).to_contain_text("Which line")
        second_cell.click()
        second_cell.press("Control+Enter")
        assert page.locator(".jp-OutputArea-output", has_text="RUN").inner_text() == "RUN 12 10 3\n"
