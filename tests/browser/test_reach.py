"""The panel, the keyboard, touch and search; and axe-core on each kind of page."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from support.pages import settle

ENCODER = "encoder/int8/profile-1.json.gz"
GELU = "/encoder/layer.1/mlp/Gelu"
KINDS = (
    "index", "operators", "inputs", "help/index", "recordings/encoder-int8-profile-1-*",
    "recordings/synthetic-gpu-before-*", "recordings/decoder-*", "models/encoder-before-model-*",
    "comparisons/encoder-int8-*", "comparisons/synthetic-gpu-*", "families/encoder-*", "sweeps/*",
    "trends/*",
)  # fmt: skip
AXE_OPTIONS = {"preload": False, "resultTypes": ["violations"]}  # describing what passed is slow
COLOUR_RULES = ["color-contrast", "link-in-text-block"]  # a theme changes only what these look at


@pytest.fixture
def find(watched, site):
    return lambda pattern, state="": watched(
        min(site.glob(f"{pattern}.html")).as_uri() + state, site.as_uri()
    )


def are_apart(one, other):
    a, b = one.bounding_box(), other.bounding_box()
    sizes = (("x", "width"), ("y", "height"))
    return any(a[at] + a[size] <= b[at] or b[at] + b[size] <= a[at] for at, size in sizes)


@pytest.mark.parametrize("width", [390, 768, 1024, 1280])
def test_the_panel_moves_nothing_and_covers_no_selection(find, width):
    page = find("recordings/encoder-int8-profile-1-*", "#find=Gelu")
    page.set_viewport_size({"width": width, "height": 800})
    settle(page)
    panel = page.locator(".panel")
    for block in ("start", "center", "end"):
        row = page.locator("#nodes tbody tr").nth(7)
        row.evaluate("(own, block) => own.scrollIntoView({block})", block)
        before = row.bounding_box()
        row.locator("a").click()
        expect(panel.get_by_text("Copy name")).to_be_visible()
        assert row.bounding_box() == before
        assert are_apart(row, panel)
        panel.get_by_text("Show in graph").click()
        expect(page.locator(".item.selected")).to_be_in_viewport()
        assert are_apart(page.locator(".item.selected"), panel)
        page.keyboard.press("Escape")


def test_one_key_leads_to_the_panel_and_back(visit):
    page = visit(ENCODER)
    page.locator(".frame").press("n")
    page.keyboard.press("p")
    expect(page.locator(".panel")).to_be_focused()
    page.keyboard.press("p")
    expect(page.locator(".frame")).to_be_focused()


def test_show_nodes_takes_the_focus_along(visit):
    page = visit("encoder/before/profile-1.json.gz")
    page.locator(".findings a[href^='#show']").first.press("Enter")
    page.keyboard.press("Tab")
    expect(page.locator("#nodes input")).to_be_focused()


def test_show_in_table_drops_a_filter_that_hides_the_row(visit):
    page = visit(ENCODER, f"#node={GELU}&q=Softmax")
    page.get_by_text("Show in table").click()
    expect(page.locator("tr.selected")).to_be_in_viewport()


def test_graph_search_lists_the_exact_name_first(visit):
    page = visit("encoder/before/model.onnx", "#find=/encoder/layer.0/attention/Reshape")
    expect(page.locator(".found a").nth(3)).to_be_visible()
    expect(page.locator(".found a").first).to_have_text("/encoder/layer.0/attention/Reshape")


def test_a_filter_takes_x_for_times_and_says_why_a_row_matched(visit):
    page = visit(ENCODER)
    page.set_viewport_size({"width": 390, "height": 800})
    page.locator("#nodes input").fill("1x128x1024")
    expect(page.locator("#nodes .why").first).to_have_text("Matches 1×128×1024")


def test_cut_names_keep_what_tells_them_apart(visit):
    page = visit("encoder/before/model.onnx", "#q=attention MatMul")
    page.set_viewport_size({"width": 390, "height": 800})
    settle(page)
    kept = page.locator("#nodes .cut").evaluate_all(
        """(names) => names.map((name) => [...name.children]
          .filter((part) => part.scrollWidth <= part.clientWidth + 1)
          .map((part) => part.textContent).join())"""
    )
    assert len(set(kept)) == len(kept) > 12


def test_an_operator_leads_to_its_launches_which_the_keys_go_through(find):
    page = find("comparisons/synthetic-gpu-*", "#step=operator-0")
    page.get_by_role("link", name="aten::_softmax").click()
    expect(page.locator("#launches .chip")).to_contain_text("6 in all")
    for launch in (6, 20):
        page.keyboard.press("ArrowRight")
        expect(page.locator("#launches .readout > :first-child")).to_have_text(f"Launch {launch}")


def test_a_tap_reads_a_launch_and_two_fingers_zoom(find):
    page = find("comparisons/synthetic-gpu-*", "#launches")
    box, session = (
        page.locator("[data-chart=end]").bounding_box(),
        page.context.new_cdp_session(page),
    )
    session.send("Emulation.setTouchEmulationEnabled", {"enabled": True, "maxTouchPoints": 2})

    def touch(kind, *places):
        points = [{"x": x, "y": box["y"] + 40, "id": at} for at, x in enumerate(places)]
        session.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})

    touch("Start", 600), touch("End")
    expect(page.locator("#launches .readout")).to_contain_text("ends at")
    touch("Start", 550, 650)
    for step in range(1, 11):
        touch("Move", 550 - 15 * step, 650 + 15 * step)
    touch("End")
    settle(page)
    low, high = map(float, page.url.partition("zoom=")[2].partition("&")[0].split("%2C"))
    assert high - low == pytest.approx(85 / 4, rel=0.1)
    page.close()  # it still takes touches


@pytest.mark.parametrize("pattern", KINDS)
def test_axe_finds_no_fault(find, pattern):
    page = find(pattern, f"#node={GELU}&find=mlp" if "encoder" in pattern else "")
    for scheme, rules in (("light", {}), ("dark", {"runOnly": COLOUR_RULES})):
        page.emulate_media(color_scheme=scheme)
        settle(page)
        found = Axe().run(page, options=AXE_OPTIONS | rules).response["violations"]
        assert [(own["id"], own["nodes"][0]["html"][:150]) for own in found] == [], scheme
