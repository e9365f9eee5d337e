"""The playground in Chromium. What needs no browser is in test_server.py."""

import re
import subprocess
import sys
from contextlib import contextmanager

import imageio.v3 as iio
import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect
from support import get_captions

import ransac_viz as rv


def find_empty_position(points):
    """Return the position within the extent of `points` that is farthest from all of them."""
    grid = np.random.default_rng(0).uniform(points.min(axis=0), points.max(axis=0), (500, 2))
    return grid[np.linalg.norm(grid[:, None] - points, axis=-1).min(axis=1).argmax()].tolist()


EMPTY_POSITION = find_empty_position(rv.fit().data.points)


@pytest.fixture
def page(playground_url, open_playground):
    return open_playground(playground_url)


@contextmanager
def run_server(port, *arguments):
    """Yield the port that the server listens on."""
    command = [sys.executable, "-m", "ransac_viz", "playground", "--no-browser", "--port", port]
    with subprocess.Popen([*command, *arguments], stdout=subprocess.PIPE, text=True) as server:
        try:
            yield re.search(r":(\d+)/", server.stdout.readline())[1]
        finally:
            server.kill()


def test_add_drag_erase_undo_and_reload(page, playground_url):
    plot = page.evaluate("view.response.plot")
    before = iio.imread(page.screenshot())[..., :3]
    page.click_point(EMPTY_POSITION)
    assert page.points[-1] == pytest.approx(EMPTY_POSITION, abs=0.05)
    x, y = map(round, page.project_point(EMPTY_POSITION))
    under_pointer = np.s_[y - 2 : y + 3, x - 2 : x + 3]
    after = iio.imread(page.screenshot())[..., :3]
    assert after[under_pointer].min() < 200 < before[under_pointer].min()

    page.mouse.down()
    page.mouse.move(*page.project_point((5, 7)), steps=3)
    page.mouse.up()
    page.wait_until_idle()
    assert page.points[100:] == pytest.approx(np.array([[5, 7]]), abs=0.05)
    page.assert_inlier_count(residual_threshold=1)
    assert page.evaluate("view.response.plot") == plot

    page.click("[data-tool=erase]")
    page.click_point((5, 7))
    edited = page.points
    assert len(edited) <= 100

    urls = []
    page.on("request", lambda request: urls.append(request.url))
    page.choose_option("#lang", "ja")
    page.run_action(page.reload)
    assert np.array_equal(page.points, edited)
    assert "インライア" in page.caption
    assert all(url.startswith((playground_url, "data:")) for url in urls)
    page.press_key("Control+z")
    assert len(page.points) == 101

    other_tab = page.context.new_page()
    other_tab.goto(playground_url)
    assert len(type(page)(other_tab).points) == 100


def test_the_picture_follows_the_settings_and_errors_cause_no_layout_shift(page):
    page.focus("#threshold")
    for _ in range(3):
        page.press_key("ArrowLeft")
    threshold = float(page.inner_text("#threshold-value").lstrip("±"))
    assert 0.8 < threshold < 0.95
    page.assert_inlier_count(residual_threshold=threshold)
    page.click_control("#auto")
    page.assert_inlier_count()
    page.click("#more summary")
    page.choose_option("[name=score]", "lmeds")
    assert page.is_disabled("#threshold")

    page.choose_option("[name=model]", "circle")
    page.locator("[name=seed]").scroll_into_view_if_needed()
    box = page.locator("[name=score]").bounding_box()
    page.choose_option("[name=score]", "r2")
    expect(page.locator("#run-error")).to_be_in_viewport(ratio=1)
    assert "R² needs a model that predicts y" in page.inner_text("#run-error")
    assert "--" not in page.inner_text("#run-error")
    assert "cannot run like this" in page.caption
    assert page.locator("[name=score]").bounding_box() == box


def test_the_player_keys_step_through_the_run(page, default_animation):
    page.press_key("PageDown")  # from the result to the start
    assert page.step_index == 0
    page.run_action(page.fill, ".scrubber input", "3")
    assert page.caption == get_captions(default_animation)[3]
    urls = []
    page.on("request", lambda request: urls.append(request.url))
    page.keyboard.press("PageDown")
    page.wait_until("!view.player.isInTransition && !view.isBusy")
    step = page.evaluate("view.player.current")
    first, *_, last = map(int, re.findall(r"picture=(\d+)", " ".join(urls)))
    assert (first, last) == (step["picture"] - len(step["transition_ms"]), step["picture"])
    page.press_key("n")
    assert "new best" in page.caption


def test_a_clicked_control_does_not_consume_the_player_keys(page):
    page.click_control("#threshold", position={"x": 140, "y": 10})
    settings = page.settings
    page.press_key("Home")
    assert page.caption.startswith("Which line")
    page.click_control("#reseed")
    page.press_key(" ")
    assert page.is_visible("[data-action=pause]")
    assert page.settings == settings | {"seed": 1}

    page.click("#more summary")
    page.keyboard.press("Tab")
    page.run_action(page.keyboard.type, "3")  # applied after a pause, with no other key
    assert page.settings["min_samples"] == 3
    page.click("[name=seed]", click_count=3, position={"x": 12, "y": 12})
    page.keyboard.type("7.")
    assert page.is_hidden(".blank")
    for key in ("Backspace", "ArrowUp", "0"):
        page.keyboard.press(key)
    page.press_key("PageDown")
    assert (page.settings["seed"], page.step_index) == (80, 0)
    page.click("[name=model]")
    page.keyboard.press("Escape")
    page.press_key("ArrowDown")
    assert (page.settings["model"], page.step_index) == ("line", 1)


def test_a_far_better_model_is_named_once_the_edits_pause(page):
    angles = np.linspace(0, 6.2, 40)
    radii = 5 + np.sin(9 * angles) / 50
    points = np.column_stack([np.cos(angles), np.sin(angles)]) * radii[:, None]
    page.choose_file("x,y\n" + "".join(f"{x},{y}\n" for x, y in points))
    expect(page.locator(".caption")).to_contain_text("circle")


def test_the_picks_of_be_ransac_survive_other_tools_and_undo(page):
    points = page.points
    page.click_control("[data-tool=pick]")
    page.click_point(points[60])
    assert page.caption == "Pick 1 more."
    page.click_point(points[70])
    line = np.polyfit(*points[[60, 70]].T, 1)
    vote_count = (abs(np.polyval(line, points[:, 0]) - points[:, 1]) <= 1).sum()
    caption = page.caption
    assert caption.startswith(f"You got {vote_count} votes")
    assert np.array_equal(page.points, points)
    assert page.text_content("#command") == ""

    page.click_control("[data-tool=erase]")
    page.click_control("[data-tool=pick]")
    assert page.caption == caption
    page.click_control("#clear-picks")
    assert page.caption.startswith("Be RANSAC")
    page.click_control("[data-tool=point]")
    page.click_control("#undo")
    assert page.caption == caption


def test_an_empty_plot_can_be_filled_by_keyboard(page):
    page.click_control("#clear")
    assert "add points" in page.caption
    page.focus(".screen")
    for _ in range(3):
        page.press_key("Enter")
        page.keyboard.press("Shift+ArrowRight")
        page.keyboard.press("Shift+ArrowUp")
    before = page.points
    assert len(before) == 3
    for key in ("Shift+ArrowLeft", "Shift+ArrowDown", "Enter", "Shift+ArrowUp", "Enter", "ArrowUp"):
        page.keyboard.press(key)
    assert page.points[:, 0] == pytest.approx(before[:, 0])
    assert (page.points[:, 1] > before[:, 1]).tolist() == [False, False, True]


def test_uploads_report_errors_and_are_undone_with_their_notes(page):
    page.choose_option("#dataset", "coins")
    page.click_control("#reseed")
    page.click_control("#undo")
    before = page.points
    message = page.upload_refused_table("just,some\nwords,here\n", "<img src=x>.csv")
    assert "no rows of numbers in <img src=x>.csv" in message
    assert np.array_equal(page.points, before)
    assert page.is_hidden("#table")
    assert page.is_enabled("#redo")
    page.choose_option("#theme", "dark")
    assert page.inner_text("#message p") == message

    rows = "".join(f"{k * k};{k},5;{2 * k}\n" for k in range(9))
    assert "Choose x and y" in page.upload_refused_table(f"a;b;c\n{rows}1;?;3\n")
    page.select_option("#x", label="b")
    page.select_option("#y", label="c")
    page.click_control("#apply-columns")
    assert page.points.tolist() == [[k + 0.5, 2 * k] for k in range(9)]
    assert (page.settings["model"], page.settings["instances"]) == ("line", 1)

    page.upload_table("сила,путь\n1,2\n2,4\n4,8", encoding="cp1251")
    page.click_point((3, 3))
    edited = page.points
    page.choose_option("#encoding", "cp1251")
    assert len(edited) == 4
    assert np.array_equal(page.points, edited)
    assert page.evaluate("store.state.columns") == ["сила", "путь"]
    assert page.is_hidden("#notes")
    for _ in range(3):
        page.click_control("#undo")
    assert "Skipped line 11" in page.inner_text("#notes")
    assert page.locator("#y option").all_inner_texts() == ["a", "b", "c"]


def test_a_workbook_offers_its_sheets_and_the_points_can_be_downloaded(page, tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx") as workbook:
        for title, slope in (("one", 1), ("two", 2)):
            table = pd.DataFrame({"x": [1, 2, 4], "y": [slope, 2 * slope, 4 * slope]})
            table.to_excel(workbook, sheet_name=title, index=False)
    page.run_action(page.set_input_files, "#file", tmp_path / "t.xlsx")
    page.choose_option("#sheet", "two")
    page.click("#downloads summary")
    rows = page.download_file("[data-download=csv]").decode().splitlines()[1:]
    assert np.loadtxt(rows, delimiter=",").tolist() == [[1, 2], [2, 4], [4, 8]]
    assert page.download_file("#save-command").decode().strip() == page.text_content("#command")


def test_the_column_selection_survives_a_change_of_language_and_theme(page, tmp_path):
    rows = (f"2026-01-{k:02},{2 * k},{k * k}" for k in range(1, 10))
    (path := tmp_path / "t.csv").write_text("\n".join([",temp,temp", *rows]))
    page.set_input_files("#file", path)
    page.select_option("#y", label="temp (3)")
    path.write_text("modified")
    page.click_control("#apply-columns")
    page.choose_option("[name=model]", "poly2")
    assert page.points[:, 1].tolist() == [k * k for k in range(1, 10)]

    page.click("[data-tool=erase]")
    page.run_action(page.fill, ".scrubber input", "3")
    page.choose_option("#theme", "dark")
    page.choose_option("#lang", "zh")
    expect(page.locator("#undo")).to_have_text("撤销")
    assert iio.imread(page.screenshot())[..., :3].mean() < 80
    assert (page.step_index, page.get_attribute("[data-tool=erase]", "aria-pressed")) == (3, "true")
    assert page.locator("#x option").all_inner_texts() == ["column 1", "temp (2)", "temp (3)"]
    page.select_option("#x", label="temp (2)")
    page.click_control("#apply-columns")
    assert page.points[-1].tolist() == [18, 81]
    assert page.settings["model"] == "poly2"


def test_a_slow_response_shows_as_busy_and_never_replaces_a_newer_picture(page):
    blocked = []
    page.route("**/picture?*", lambda route: blocked.append(route), times=1)
    page.evaluate("applySettings({ residual_threshold: 3 })")
    page.evaluate("applySettings({ residual_threshold: 0.5 })")
    expect(page.locator("#busy")).to_be_visible()
    for key in ("Home", "PageDown", "PageDown"):  # they apply to the run that is on its way
        page.keyboard.press(key)
    blocked[0].continue_()
    page.wait_until_idle()
    assert page.is_hidden("#busy")
    assert page.inner_text("#threshold-value") == "±0.5"
    assert page.step_index == 2
    page.press_key("End")
    page.assert_inlier_count(residual_threshold=0.5)


def test_three_seconds_of_spray_in_one_position_do_not_outvote_the_line(page):
    page.click("[data-tool=spray]")
    page.mouse.move(*page.project_point((7, 3)))  # on the cluster, where a competing line is likely
    page.clock.install()
    page.mouse.down()
    page.clock.run_for(3000)
    page.mouse.up()
    assert 115 < len(page.points) < 160
    assert page.undo_count == 1
    assert rv.fit(*page.points.T, residual_threshold=1).model.slope == pytest.approx(1, abs=0.2)


def test_a_quick_erase_skips_no_point_and_a_reload_keeps_the_whole_history(page):
    page.click("[data-tool=erase]")
    page.mouse.move(*page.project_point((0, 2)))
    page.mouse.down()
    page.mouse.move(*page.project_point((10, 12)))  # along the line, in one event
    page.mouse.up()
    x, y = page.points.T
    assert 20 < len(x) < 60
    assert abs(y - (x + 2)).min() > 0.5

    # In full, these states would take three times the quota of the storage.
    page.evaluate("""() => {
        store.applyChanges({ points: Array.from({ length: 2000 }, (_, k) => [k / 7, k / 3]) });
        for (let seed = 1; seed <= 190; seed++) applySettings({ seed });
        store.undo();
    }""")
    page.run_action(page.reload)
    assert (page.undo_count, page.settings["seed"], len(page.points)) == (191, 189, 2000)
    assert page.is_enabled("#redo")
    assert page.evaluate("store.undoStack[1].points") == np.column_stack([x, y]).tolist()


def test_only_a_change_adds_an_undo_entry_and_redo_restores_it(page):
    page.click_point(EMPTY_POSITION)
    slider = page.locator("#threshold").bounding_box()
    fraction = (float(page.input_value("#threshold")) + 3) / 3
    x, y = slider["x"] + 8 + fraction * (slider["width"] - 16), slider["y"] + slider["height"] / 2
    page.mouse.move(x, y)
    page.mouse.down()
    page.run_action(page.mouse.move, x + 40, y)
    page.run_action(page.mouse.move, x, y)
    page.mouse.up()
    page.mouse.click(*page.project_point(EMPTY_POSITION))  # on the new point, without moving it
    page.click("[data-tool=erase]")
    page.mouse.click(*page.project_point(find_empty_position(page.points)))
    assert page.undo_count == 1

    page.click_control("#threshold", position={"x": 140, "y": 10})
    page.click_control("#undo")
    assert (len(page.points), page.settings["residual_threshold"]) == (101, 1)
    page.press_key("Control+z")
    assert len(page.points) == 100
    page.press_key("Control+Shift+z")
    assert len(page.points) == 101

    # A point outside the plot is dragged by its arrow.
    page.run_action(page.evaluate, "tools.previewPoints([...store.state.points, [2, 900]])")
    page.mouse.move(page.project_point((2, 0))[0], page.evaluate("view.getPlotBox()")[1] + 6)
    page.evaluate("store.selectTool('point')")
    page.mouse.down()
    page.run_action(page.mouse.move, *page.project_point((2, 12)))
    page.mouse.up()
    assert page.points[101:] == pytest.approx(np.array([[2, 12]]), abs=0.05)
    assert page.is_disabled("#redo")


def test_a_tap_or_long_press_edits_and_a_scroll_or_pinch_does_not(playground_url, open_playground):
    page = open_playground(playground_url, 390, 664, has_touch=True, is_mobile=True)
    _, top, _, bottom = page.evaluate("view.getPlotBox()")
    assert bottom - top > 250
    send_touch = page.send_touch
    before = page.points
    x, y = page.project_point((4, 2))
    page.run_action(page.touchscreen.tap, *page.project_point(EMPTY_POSITION))
    send_touch("touchStart", page.project_point(EMPTY_POSITION))
    page.wait_until("tools.drag")
    target = (EMPTY_POSITION[0], 7)  # a vertical move, which would otherwise scroll
    for point in (np.mean([EMPTY_POSITION, target], axis=0), target):
        send_touch("touchMove", page.project_point(point))
    send_touch("touchEnd")
    page.wait_until_idle()
    assert page.points[100:] == pytest.approx(np.array([target]), abs=0.1)

    start = page.project_point(before[0])
    send_touch("touchStart", start)
    for distance in (20, 60, 120):
        send_touch("touchMove", np.subtract(start, (0, distance)))
    send_touch("touchEnd")
    assert page.evaluate("scrollY") > 0
    send_touch("touchStart", (x, y - 120))
    send_touch("touchStart", (x, y - 120), (x + 40, y - 120))
    send_touch("touchMove", (x - 30, y - 120), (x + 70, y - 120))
    send_touch("touchEnd")
    assert np.array_equal(page.points[:-1], before)

    page.locator("#threshold").scroll_into_view_if_needed()
    slider = page.locator("#threshold").bounding_box()
    start = (slider["x"] + 30, slider["y"] + 15)
    send_touch("touchStart", start)
    for distance in (20, 60, 120):
        send_touch("touchMove", np.subtract(start, (0, distance)))
    send_touch("touchEnd")
    assert page.settings["residual_threshold"] == 1
    assert page.undo_count == 2


def test_no_edit_is_lost_when_the_server_restarts_or_changes_port(open_playground, playground_url):
    with run_server("0") as port:
        page = open_playground(f"http://127.0.0.1:{port}/")
    page.mouse.click(*page.project_point(EMPTY_POSITION))
    page.click("#reseed")
    expect(page.locator("#offline")).to_be_visible()
    edited = page.points
    assert len(edited) == 101

    for name in ("stars", "wall", "coins"):
        page.select_option("#dataset", name)
    assert np.array_equal(page.points, rv.fit("coins").data.points)
    for _ in range(3):
        page.click("#undo")

    with run_server(port, "circle", "--points", "40"):
        page.wait_until_idle()
        assert page.is_hidden("#offline")
        assert "--seed 1" in page.text_content("#command")
        page.run_action(page.reload)
        assert np.array_equal(page.points, edited)
        assert "edits from before" in page.inner_text("#message")
        page.choose_option("#dataset", label="Starting data")
        assert len(page.points) == 40

    page.click("#undo")
    page.fill("#port", re.search(r":(\d+)/", playground_url)[1])
    page.click("#offline button")
    page.wait_for_url(playground_url)
    assert np.array_equal(page.points, edited)


def test_an_automatic_threshold_holds_during_an_edit_and_is_then_estimated_again(page):
    page.click_control("#auto")
    before = page.evaluate("view.response.threshold")
    previewed = page.evaluate("""async () => {
        tools.previewPoints(store.state.points.map(([x, y]) => [x, y / 2]));
        await new Promise((resolve) => view.addEventListener("render", resolve, { once: true }));
        return view.response.threshold;
    }""")
    page.wait_until_idle()
    expected = rv.fit(*page.points.T).residual_threshold
    assert previewed == before != expected == page.evaluate("view.response.threshold")
