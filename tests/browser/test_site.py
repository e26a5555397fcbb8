"""Every page of the site, and the tables and charts of a recording's."""

import csv
from urllib.parse import unquote, urlencode, urlsplit

import pytest
from playwright.sync_api import expect

import perfsite
from support.data import write
from support.ort import simple
from support.pages import settle
from support.scenes import HOSTILE, HOSTILE_PATH
from support.tabs import BOTH_SCHEMES

FOLDERS = (".", "help", "recordings", "models", "comparisons", "families", "sweeps", "trends")
NODES = '[data-table="nodes"]'
OVERFLOWS = "document.documentElement.scrollWidth > document.documentElement.clientWidth + 1"


def names(page, table=NODES):
    return page.locator(f"{table} td:is(.name, .path)").all_text_contents()


def check_page(page, site, base):
    for chart in page.locator("[data-chart]").all():
        assert chart.locator("svg :is(.role-mark path, rect)").count() > 0
    for url in set(page.eval_on_selector_all("a[href]", "all => all.map(a => String(a.href))")):
        if not url.startswith(("#", "[object", "https://")):
            target = site / unquote(urlsplit(url).path.removeprefix(urlsplit(base).path))
            anchor = urlsplit(url).fragment
            assert target.is_file(), url
            assert not anchor or "=" in anchor or f'id="{anchor}"' in target.read_text(), url
    assert not page.evaluate(OVERFLOWS)


@pytest.mark.parametrize("folder", FOLDERS)
def test_every_page_draws_its_charts_links_within_the_site_and_fits_a_phone(
    tabs, site, base, folder
):
    for path in sorted((site / folder).glob("*.html")):
        with tabs.opened(path.as_uri(), base) as page:
            check_page(page, site, base)
            page.set_viewport_size({"width": 390, "height": 800})
            settle(page)
            assert not page.evaluate(OVERFLOWS)


def test_the_folders_hold_every_page(site):
    assert {path.parent for path in site.rglob("*.html")} == {site / own for own in FOLDERS}


@pytest.mark.parametrize("folder", FOLDERS)
def test_a_page_of_each_folder_draws_and_links_under_a_servers_sub_path(tabs, site, served, folder):
    path = min((site / folder).glob("*.html")).relative_to(site)
    with tabs.opened(served + path.as_posix(), served) as page:
        check_page(page, site, served)


def test_the_first_screen_gives_the_answer(visit):
    page = visit("plain.json")
    expect(page.locator(".figures .value").first).to_have_text("31.6 ms")
    expect(page.locator("#wide-precision")).to_be_in_viewport()
    expect(page.locator('[data-chart="ops"]')).to_contain_text("30.4 ms · 96.8%")
    assert page.locator('[data-chart="series"] .mark-symbol path').count() == 8


def test_an_axis_of_few_iterations_names_each_once(watched, tmp_path):
    perfsite.build(write(tmp_path / "in", {"few.json": simple(3)}), tmp_path / "site")
    [path] = (tmp_path / "site/recordings").glob("*.html")
    page = watched(path.as_uri(), tmp_path.as_uri())
    axis = page.locator('[data-chart="series"] .role-axis', has_text="Iteration")
    labels = axis.locator(".role-axis-label text").all_text_contents()
    assert [label for label in labels if label] == ["1", "2", "3"]


def test_sorting_is_by_value_over_all_pages(visit):
    page = visit("plain.json")
    assert names(page)[0] == "/net/layer.29/mlp/MatMul"
    page.locator(NODES).get_by_role("button", name="Time").click()
    assert names(page)[:2] == ["/head/Relu", "/net/norm/Softmax"]
    expect(page.locator(f"{NODES} td.time").nth(2)).to_have_text("1.00 ms")
    page.locator(NODES).get_by_role("button", name="Node").press("Enter")
    assert names(page)[2:4] == ["/net/layer.1/mlp/MatMul", "/net/layer.2/mlp/MatMul"]


@BOTH_SCHEMES
def test_filtering_survives_a_reload(visit):
    page = visit("plain.json")
    page.locator(f"{NODES} input").fill("matmul LAYER.7")
    assert names(page) == ["/net/layer.7/mlp/MatMul"]
    page.reload()
    expect(page.locator(f"{NODES} tbody tr")).to_have_count(1)


@BOTH_SCHEMES
def test_a_deep_link_opens_the_node_on_its_page_of_the_table(visit):
    page = visit("large.json", "#node=/m0/n97")
    expect(page.locator("[data-panel] h2")).to_have_text("/m0/n97")
    expect(page.locator("tr.selected")).to_be_in_viewport()
    assert page.locator(f"{NODES} tbody tr").count() == 25
    page.keyboard.press("Escape")
    expect(page.locator("[data-panel]")).to_be_hidden()
    page.go_back()
    expect(page.locator("[data-panel]")).to_be_visible()


def test_a_finding_and_a_bar_lead_to_their_nodes(visit):
    page = visit("plain.json")
    page.locator("#wide-precision").get_by_role("link", name="Show 30 nodes").click()
    expect(page.locator(f"{NODES} [role=status]")).to_have_text("1–25 of 30 rows (32 in all)")
    page.locator('[data-chart="ops"] .mark-rect path').nth(1).click()
    assert names(page) == ["/net/norm/Softmax"]
    page.locator(".chip").click()
    assert len(names(page)) == 25


def test_the_module_breakdown_zooms(visit):
    page = visit("plain.json")
    page.get_by_role("link", name="layer.* 30.4 ms").click()
    expect(page.locator(".crumbs strong")).to_have_text("layer.*")
    page.get_by_role("link", name="List all 30").click()
    expect(page.locator(f"{NODES} [role=status]")).to_contain_text("of 30 rows")
    page.get_by_role("button", name="Fold repeats").click()
    expect(page.locator('.icicle a[href="#module=net%2Flayer.29"]')).to_be_visible()


def test_the_timeline_zooms_and_opens_a_node(visit):
    page = visit("plain.json")
    spans = page.locator('[data-chart="timeline"] .mark-rect path')
    spans.nth(3).hover()
    expect(page.get_by_role("tooltip")).to_contain_text("/net/layer.3/mlp/MatMul")
    width = spans.nth(3).bounding_box()["width"]
    page.keyboard.down("Control")
    page.mouse.wheel(0, -600)
    page.keyboard.up("Control")
    expect(page.locator('[data-chart="timeline"] .role-axis-label').first).not_to_contain_text("30")
    settle(page)
    assert spans.nth(1).bounding_box()["width"] > 1.5 * width
    page.mouse.down()  # what was under the pointer has stayed there
    page.mouse.up()
    expect(page.locator("[data-panel] h2")).to_have_text("/net/layer.3/mlp/MatMul")


def test_the_overview_shows_notes_and_its_search_leads_to_a_recording(visit):
    page = visit("index.html")
    expect(page.locator("#notes strong")).to_have_text("note")
    page.get_by_role("searchbox").fill("nonzero")
    expect(page.locator("td.path")).to_have_text(["cuda (profiled)Matches NonZero"])
    page.get_by_role("link", name="cuda (profiled)", exact=True).click()
    expect(page.locator(".figures")).to_contain_text("GPU busy")


def test_the_inputs_page_leads_with_what_failed(visit):
    expect(visit("inputs.html").locator("tbody tr").first).to_contain_text("It is empty")


@BOTH_SCHEMES
def test_hostile_names_stay_text(visit):
    page = visit(HOSTILE_PATH)
    expect(page.locator("h1")).to_have_text("<b>&#%")
    assert set(HOSTILE) <= set(names(page))
    for index in range(1, 7):
        page.locator('[data-chart="ops"] .mark-rect path').nth(index).hover()
        assert page.locator(".tooltip div").first.text_content() in HOSTILE
    for name in HOSTILE:
        page.evaluate("state => location.hash = state", urlencode({"node": name}))
        expect(page.locator("[data-panel] h2")).to_have_text(name)
    assert page.locator("img, main script, h1 b").count() == 0


@BOTH_SCHEMES
def test_csv_has_every_row_and_no_formula(visit):
    page = visit(HOSTILE_PATH)
    with page.expect_download() as download:
        page.locator(NODES).get_by_role("button", name="CSV").click()
    with download.value.path().open(encoding="utf-8-sig", newline="") as file:
        rows = {row["Node"]: row["Time (µs)"] for row in csv.DictReader(file)}
    assert len(rows) == 12
    assert rows[HOSTILE[1]] == rows["'" + HOSTILE[2]] == "100"


@BOTH_SCHEMES
def test_charts_follow_the_dark_theme(visit):
    page = visit("plain.json")
    bar = page.locator('[data-chart="ops"] .mark-rect path').first
    expect(bar).to_have_attribute("fill", "rgb(0, 114, 178)")
    page.locator("[data-theme-switch]").click()
    expect(bar).to_have_attribute("fill", "rgb(61, 155, 220)")
