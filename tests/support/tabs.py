"""Browser tabs that are watched for faults, and used again: a new one must compile Vega anew."""

from contextlib import contextmanager

import pytest

# For what a scheme could change: loading, links between pages, the address, storage and downloads.
BOTH_SCHEMES = pytest.mark.parametrize("base", ["file", "http"], indirect=True)
VIEWPORT = {"width": 1280, "height": 900}
PATIENCE_MS = 120_000  # only a test that fails waits this long, however busy the machine is


class Tabs:
    """A test that changes more of a tab than `_reset` undoes must close it."""

    def __init__(self, browser):
        self._context = browser.new_context(viewport=VIEWPORT)
        self._context.set_default_timeout(PATIENCE_MS)
        self._idle = []
        self._within = {}  # each tab in use, and how the URLs that it may ask for begin
        self._faults = []

    def open(self, url, within):
        """Gives a tab with no history, once the page in it is drawn."""
        page = self._idle.pop() if self._idle else self._add()
        self._within[page] = within
        page.goto(url)
        page.wait_for_selector("html[data-ready]", state="attached")
        return page

    @contextmanager
    def opened(self, url, within):
        """The same for a block. An error within it names the page."""
        try:
            yield (page := self.open(url, within))
        except Exception as error:
            error.add_note(f"On {url}")
            raise
        self._release(page)

    def finish(self):
        """Takes all tabs back. Gives the script errors, dialogs and stray requests since the last call."""
        for page in list(self._within):
            self._release(page)
        faults, self._faults = self._faults, []
        return faults

    def _add(self):
        page = self._context.new_page()

        def note(fault):
            self._faults.append(f"{page.url}: {fault}")

        def check_request(request):
            if not request.url.startswith((self._within[page], "blob:")):
                note(f"It asked for {request.url}")

        def check_line(line):
            if line.type in ("error", "warning"):
                note(line.text)

        def dismiss(dialog):
            note("It opened a dialog")
            dialog.dismiss()

        page.on("request", check_request)
        page.on("console", check_line)
        page.on("dialog", dismiss)
        page.on("pageerror", note)
        return page

    def _release(self, page):
        if not page.is_closed():
            _reset(page)
            self._idle.append(page)
        del self._within[page]


def _reset(page):
    page.evaluate("localStorage.clear()")
    page.goto("about:blank")
    session = page.context.new_cdp_session(page)
    session.send("Page.resetNavigationHistory")
    session.detach()
    page.set_viewport_size(VIEWPORT)
    page.emulate_media(color_scheme="light")
    page.mouse.move(0, 0)
