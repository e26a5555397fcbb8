import os
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from ensure_browser import launch
from filelock import FileLock
from playwright.sync_api import expect, sync_playwright

import perfsite
from support.data import ROOT, Data, write
from support.scenes import FILES
from support.tabs import PATIENCE_MS, Tabs

expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """The first worker that needs it builds it for all. No test may change it."""
    own = tmp_path_factory.getbasetemp()
    folder = (own.parent if "PYTEST_XDIST_WORKER" in os.environ else own) / "web"
    with FileLock(folder.with_suffix(".lock")):
        if not (folder / "some/sub-path/index.html").exists():
            shutil.copytree(ROOT / "inputs", folder / "in", dirs_exist_ok=True)
            perfsite.build(write(folder / "in", FILES), folder / "some/sub-path", jobs=1)
    return folder / "some/sub-path"


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *args):
        pass


@pytest.fixture(scope="session")
def served(site):
    """The site's URL, which is a sub-path on localhost."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=site.parents[1])) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/some/sub-path/"
        server.shutdown()


@pytest.fixture
def base(request, site, served):
    """The URL that `visit` opens pages under. It is file://, unless the test has BOTH_SCHEMES."""
    return served if getattr(request, "param", "file") == "http" else site.as_uri() + "/"


@pytest.fixture(scope="session")
def _tabs(browser):
    return Tabs(browser)


@pytest.fixture
def tabs(_tabs):
    """The test fails on a script error, a dialog, or a request outside a tab's `within`."""
    yield _tabs
    assert _tabs.finish() == []


@pytest.fixture
def watched(tabs):
    """Opens a URL in a tab, which the test may use until it ends."""
    return tabs.open


@pytest.fixture
def visit(watched, base, site):
    """Opens a page of the site, by its path or by the id of its recording or model."""
    entries = Data(site / "data").entries

    def open_page(name, state=""):
        path = entries[name]["data"].replace(".json", ".html") if name in entries else name
        return watched(base + path + state, base)

    return open_page
