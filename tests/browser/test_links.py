"""The URL is the view: after any action, a fresh tab and Back show what they should."""

import random

import pytest
from playwright.sync_api import expect

from support.pages import settle
from support.tabs import BOTH_SCHEMES

ENCODER = "encoder/int8/profile-1.json.gz"
TRACE = "synthetic-gpu/before.json.gz"
PAGES = (
    "index.html", "operators.html", "inputs.html", "recordings/encoder-int8-profile-1-*",
    "recordings/synthetic-gpu-before-*", "models/encoder-before-model-*",
    "comparisons/encoder-int8-*", "comparisons/synthetic-gpu-*", "families/encoder-*", "sweeps/*",
    "trends/*",
)  # fmt: skip
# Each kind of control has the same chance, however many there are of it.
CONTROLS = (
    "th button", ".pager button:not([title])", "td a[href^='#']", ".contents a", "[data-tab]",
    ".findings a[href^='#']", ".panel a[href^='#']", ".panel .icon", ".chip", "summary",
    ".panel button:text-matches('Show in')", ".zoom button", "[data-series]", ".crumbs a",
    "[data-graph] .tools button:not([title^=Down])", ".found a", "[data-breakdown] button",
    "input", "select", ".zoomable", ".frame",
)  # fmt: skip
VIEW = """() => {
  const list = (selector, read) => [...document.querySelectorAll(selector)].map(read);
  const text = (own) => own.textContent;
  return {
    rows: list("tbody tr", (row) => `${row.className} ${row.querySelector("a, td")?.textContent}`),
    pagers: list(".pager span", text),
    sorted: list("[aria-sort]", (own) => own.textContent + own.ariaSort),
    pressed: list("[aria-pressed=true]", text),
    values: list("input, select", (own) => own.value),
    open: list("details", (own) => own.open),
    texts: list(".crumbs, .readout, .found, .chip:not([hidden]), .panel:not([hidden]) h2, h2", (own) =>
      own.closest("[hidden]") ? "" : own.textContent).filter(Boolean),
    axes: list(".zoomable .role-axis-label text", text).sort(),
    selected: list(".item.node.selected", text),
  };
}"""


def act(page, chance):
    """Returns what it did."""
    for kind in chance.sample(CONTROLS, len(CONTROLS)):
        if found := page.locator(f"{kind}:visible:not(:disabled)").all():
            break
    control = chance.choice(found)
    if kind == "input":
        is_number = control.get_attribute("type") == "number"
        control.fill(chance.choice(("5", "") if is_number else ("mat", "1", "")))
    elif kind == "select":
        control.select_option(index=chance.randrange(5))
    elif kind in (".zoomable", ".frame"):
        control.evaluate("(own) => own.closest('[tabindex]').focus()")
        page.keyboard.press(chance.choice(("ArrowRight", "ArrowDown", "n")))
    else:
        control.focus()
        page.keyboard.press("Enter")
    settle(page)
    return kind


@pytest.mark.parametrize("pattern", PAGES)
def test_after_random_actions_a_fresh_tab_back_and_forward_show_the_view(tabs, site, pattern):
    within, chance = site.as_uri(), random.Random(pattern)
    page = tabs.open(min(site.glob(pattern.replace("*", "*.html"))).as_uri(), within)
    done, before = [], page.evaluate(VIEW)
    fresh_views = {page.url: before}
    for _ in range(8):
        steps = page.evaluate("history.length")
        done.append(act(page, chance))
        after = page.evaluate(VIEW)
        if page.url not in fresh_views:
            with tabs.opened(page.url, within) as fresh:
                fresh_views[page.url] = fresh.evaluate(VIEW)
        assert fresh_views[page.url] == after, (done, page.url)
        if page.evaluate("history.length") > steps:
            for move, expected in ((page.go_back, before), (page.go_forward, after)):
                move()
                settle(page)
                assert page.evaluate(VIEW) == expected, (done, page.url)
        before = after


def test_a_contents_link_keeps_the_view_and_a_fresh_tab_opens_there(visit):
    page = visit(ENCODER, "#q=Gelu&node=/encoder/layer.1/mlp/Gelu")
    page.locator(".contents a[href='#breakdown']").dispatch_event("click")
    fresh = visit(ENCODER, "#" + page.url.partition("#")[2])
    expect(fresh.locator("#nodes input")).to_have_value("Gelu")
    expect(fresh.locator("#breakdown > h2")).to_be_in_viewport()


def test_scrolling_puts_the_section_in_the_address(visit):
    page = visit(ENCODER)
    page.locator("#nodes").evaluate("(own) => own.scrollIntoView()")
    page.wait_for_url("**#nodes")


@BOTH_SCHEMES
def test_a_write_that_falls_due_undoes_no_new_address_and_no_back(visit):
    """`hashchange` comes a task after the address has changed. A blur writes in between."""
    page = visit(ENCODER, "#q=Gelu")
    page.evaluate("addEventListener('popstate', () => dispatchEvent(new Event('blur')))")
    page.evaluate("location.hash = 'q=Softmax'")
    expect(page.locator("#nodes input")).to_have_value("Softmax")
    page.go_back()
    expect(page.locator("#nodes input")).to_have_value("Gelu")


def test_an_unknown_node_says_so(visit):
    expect(visit(ENCODER, "#node=gone").locator(".panel")).to_contain_text("no node named gone")


def test_a_row_zooms_each_time(visit):
    page, zoomed = visit(TRACE), []
    axis = page.locator("[data-chart=capture] .role-axis-label").first
    whole = axis.text_content()
    for _ in range(2):
        page.locator("#gaps td a").first.click()
        expect(axis).not_to_have_text(whole)
        zoomed.append(axis.text_content())
        page.locator("#gpu .zoom").get_by_text("All").click()
        expect(axis).to_have_text(whole)
    assert zoomed[0] == zoomed[1]
