import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import Error, sync_playwright

import perfsite
from support.data import ROOT, Data, write
from support.scenes import FILES


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        try:
            yield playwright.chromium.launch(
                executable_path=shutil.which("chromium") or shutil.which("chromium-browser")
            )
        except Error:
            yield playwright.chromium.launch()  # Playwright's own; if that is missing too, the tests fail


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("web")
    shutil.copytree(ROOT / "inputs", folder / "in")
    perfsite.build(write(folder / "in", FILES), folder / "some/sub-path")
    return folder / "some/sub-path"


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *args):
        pass


@pytest.fixture(scope="session", params=["file", "http"])
def base(request, site):
    if request.param == "file":
        yield site.as_uri() + "/"
        return
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=site.parents[1])) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/some/sub-path/"
        server.shutdown()


@pytest.fixture
def watched(browser):
    """Opens a URL. The test fails on a script error, a dialog, or a request outside `within`."""
    context, faults = browser.new_context(viewport={"width": 1280, "height": 900}), []

    def open_page(url, within):
        page = context.new_page()
        page.on("request", lambda r: r.url.startswith((within, "blob:")) or faults.append(r.url))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("dialog", lambda dialog: (faults.append("dialog"), dialog.dismiss()))
        page.on(
            "console", lambda line: line.type in ("error", "warning") and faults.append(line.text)
        )
        page.goto(url)
        page.wait_for_selector("html[data-ready]")
        return page

    yield open_page
    context.close()
    assert faults == []


@pytest.fixture
def visit(watched, base, site):
    """Opens a page of the site, by its path or by the id of its recording or model."""
    entries = Data(site / "data").entries

    def open_page(name, state=""):
        path = entries[name]["data"].replace(".json", ".html") if name in entries else name
        return watched(base + path + state, base)

    return open_page
