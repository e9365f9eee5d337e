import shutil
import sys

import pytest
from click.testing import CliRunner

import ransac_viz as rv
from ransac_viz.cli.main import main


class ScikitImageSkipper:
    """An import finder that skips the test, or the test module, that needs scikit-image."""

    @staticmethod
    def find_spec(name, path=None, target=None):
        if name == "skimage":
            pytest.skip("scikit-image is not installed", allow_module_level=True)


# Python asks the last finder only if no other finds the package.
sys.meta_path.append(ScikitImageSkipper)


@pytest.fixture(scope="session")
def default_animation():
    return rv.animate(rv.fit())


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Return a function that runs a command in an empty directory and checks its exit status."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")

    def run_command(*arguments, status=0, **options):
        result = CliRunner().invoke(
            main, list(map(str, arguments)), catch_exceptions=False, **options
        )
        assert status in (None, result.exit_code), result.output
        return result

    return run_command


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    names = ["chromium", "chromium-browser", "google-chrome"]
    executable = next(filter(None, map(shutil.which, names)), None)
    if not executable:
        pytest.skip("no Chromium on the PATH")
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
        # No page can reach another host, even by a request that a test's routes miss.
        flags += ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        chromium = playwright.chromium.launch(executable_path=executable, args=flags)
        yield chromium
        chromium.close()


@pytest.fixture
def open_page(browser):
    """Return a function that opens a URL in a new context. Any script error fails the test."""
    contexts, errors = [], []

    def open_url(url, **options):
        contexts.append(browser.new_context(**options))
        page = contexts[-1].new_page()
        page.set_default_timeout(15_000)
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(url)
        return page

    yield open_url
    for context in contexts:
        context.close()
    assert not errors
