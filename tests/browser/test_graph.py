from xml.etree import ElementTree

from playwright.sync_api import expect

from support.scenes import HOSTILE
from support.tabs import BOTH_SCHEMES

BIG = "big/layers.json"
HOTTEST, SECOND = "/block.4/unit.7/Conv", "/block.1/unit.2/Conv"


def selected(page):
    return page.locator("[data-panel] h2")


def crumbs(page):
    return page.locator("[data-graph] .crumbs")


def box(page, text):
    return page.locator("[data-graph] .item", has_text=text)


def test_the_graph_opens_legibly_on_the_hottest_layer(visit):
    page = visit(BIG, "#graph")
    expect(crumbs(page).locator("strong")).to_have_text("block.4")
    expect(box(page, "#1 ·")).to_be_in_viewport(ratio=1)
    expect(box(page, "#1 ·")).to_contain_text(HOTTEST)
    assert box(page, "#1 ·").bounding_box()["width"] > 150
    expect(page.locator("[data-graph] .caption").first).to_have_text("1×8×4×4 fp16")


def test_selection_is_shared_with_the_table_the_panel_and_the_url(visit):
    page = visit(BIG, "#graph")
    box(page, HOTTEST).click()
    expect(selected(page)).to_have_text(HOTTEST)
    expect(page.locator("tr.selected")).to_contain_text(HOTTEST)
    assert "#node=%2Fblock.4%2Funit.7%2FConv&" in page.url
    expect(page.locator("[data-graph] .item.near")).to_have_count(2)
    page.locator('[data-table="nodes"]').get_by_role("link", name=SECOND).click()
    expect(page.locator("[data-graph] .selected")).to_contain_text(SECOND)


def test_a_module_a_stub_back_and_the_crumbs_each_change_the_view(visit):
    page = visit(BIG, "#view=/")
    expect(box(page, "block.0")).to_contain_text("100 ms")
    box(page, "block.0").click()
    expect(crumbs(page).locator("strong")).to_have_text("block.0")
    page.get_by_role("button", name="Fit").click()
    page.locator("[data-graph] .stub").click()
    expect(selected(page)).to_have_text("/block.1/unit.0/Conv")
    expect(crumbs(page).locator("strong")).to_have_text("block.1")
    page.go_back()
    expect(crumbs(page).locator("strong")).to_have_text("block.0")
    crumbs(page).get_by_role("link", name="All layers").click()
    expect(page.locator("[data-graph] .group")).to_have_count(6)


def test_a_deep_link_opens_the_nodes_view(visit):
    page = visit(BIG, "#node=/block.5/unit.60/Conv&color=precision")
    expect(page.locator("[data-graph] .selected")).to_be_in_viewport(ratio=1)
    expect(page.locator("[data-graph] .legend")).to_have_text("fp16")


def test_search_reaches_closed_modules(visit):
    page = visit(BIG)
    search = page.get_by_role("searchbox", name="Find in the graph")
    search.fill("block.2/unit.9")
    expect(page.locator("[data-graph] [role=status]")).to_have_text("11 found")
    search.press("Enter")
    search.press("Enter")
    expect(selected(page)).to_have_text("/block.2/unit.90/Conv")
    expect(crumbs(page).locator("strong")).to_have_text("block.2")


def test_keys_go_to_the_hottest_nodes_along_edges_and_between_modules(visit):
    page = visit(BIG)
    page.locator("[data-graph] .frame").focus()
    for key, name in (("n", HOTTEST), ("n", SECOND), ("ArrowDown", "/block.1/unit.3/Conv")):
        page.keyboard.press(key)
        expect(selected(page)).to_have_text(name)
    for key in ("Backspace", "ArrowUp", "Enter"):
        page.keyboard.press(key)
    expect(crumbs(page).locator("strong")).to_have_text("block.0")


def test_pan_and_zoom_select_nothing(visit):
    page = visit(BIG, "#graph")
    before = box(page, HOTTEST).bounding_box()
    page.mouse.move(before["x"] + 50, before["y"] + 30)
    page.mouse.down()
    page.mouse.move(before["x"] + 150, before["y"] + 30, steps=4)
    page.mouse.up()
    assert round(box(page, HOTTEST).bounding_box()["x"] - before["x"]) == 100
    expect(page.locator("[data-panel]")).to_be_hidden()
    page.get_by_role("button", name="Zoom in").click()
    assert box(page, HOTTEST).bounding_box()["width"] > 1.25 * before["width"]


@BOTH_SCHEMES
def test_the_svg_export_is_well_formed_and_keeps_names_as_text(visit):
    page = visit("odd-engine.json")
    with page.expect_download() as download:
        page.get_by_role("button", name="SVG").click()
    root = ElementTree.parse(download.value.path()).getroot()
    assert {HOSTILE[1], "bell\ufffd"} <= set(root.itertext())
    assert root[0].text.endswith(": All layers")
    assert set(page.locator("[data-graph] .legend li").all_text_contents()) <= set(root.itertext())
    assert {item.tag.partition("}")[2] for item in root.iter()} == {
        "svg",
        "title",
        "g",
        "rect",
        "text",
        "path",
        "polygon",
    }
    assert all(item.get("fill").startswith("rgb(") for item in root.findall(".//{*}rect"))
