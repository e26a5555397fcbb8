"""The scenario switch and the sweep's page, on the samples."""

import json

from playwright.sync_api import expect

import perfsite
from support.data import Data, write
from support.generation import generating
from support.tabs import BOTH_SCHEMES


def test_the_switch_shows_another_scenario_and_keeps_the_selection(visit):
    page = visit("decoder/profile-1.json.gz", "#node=/embed/Gather")
    expect(page.locator(".figures")).to_contain_text("prompt of 512 tokens")
    expect(page.locator("[data-panel]")).to_contain_text("float[1,1,128]")
    page.locator(".switch").get_by_role("link", name="prefill").click()
    page.wait_for_selector("html[data-ready] .switch [aria-current]:text('prefill')")
    expect(page.locator("[data-panel]")).to_contain_text("float[1,16,128]")


def test_the_best_point_follows_the_readers_limit_and_survives_a_reload(visit, site):
    [entry] = Data(site / "data").index["sweeps"]
    points = json.loads((site / "data" / entry["data"]).read_bytes())["points"]
    within = (point for point in points if point["latency_us"] <= 1000)
    best = max(within, key=lambda point: point["items_per_second"])["labels"]
    page = visit(entry["data"].replace(".json", ".html"))
    page.locator("[data-limit] input").fill("1")
    page.reload()
    name = f"batch {best['batch']}, threads {best['threads']}"
    expect(page.locator("[data-limit] .value")).to_have_text(name)
    page.locator("[data-limit] input").fill("0.001")
    expect(page.locator("[data-limit] .value")).to_have_text("None")


@BOTH_SCHEMES
def test_a_scenario_has_an_address_that_links_within_the_page_keep(visit):
    page = visit("decoder/profile-1.json.gz", "?scenario=prefill")
    expect(page.locator(".figures dt").first).to_have_text("Middle prompt, profiled")
    page.locator(".slowest a").first.click()
    page.reload()
    page.wait_for_selector("html[data-ready] .switch [aria-current]:text('prefill')")
    expect(page.locator("[data-panel]")).to_be_visible()
    assert page.locator('[data-chart="ops"] svg .role-mark path').count() > 0


def test_a_comparison_shows_both_phases_and_the_groups_of_either(watched, tmp_path):
    files = {"old.json": generating(seed=1), "new.json": generating(seed=2, prefill=5)}
    [entry] = perfsite.build(write(tmp_path / "in", files), tmp_path / "site").comparisons
    page = watched((tmp_path / "site" / entry.page).as_uri(), tmp_path.as_uri())
    expect(page.locator(".verdict strong")).to_have_text(["Regressed:", "Inconclusive:"])
    expect(page.locator(".figures .value").first).to_contain_text("+3")
    page.locator(".switch").get_by_role("link", name="decode").click()
    page.wait_for_selector("html[data-ready] .switch [aria-current]:text('decode')")
    expect(page.locator('[data-table="nodes"] tbody tr').first).not_to_contain_text("regressed")
    page.locator("h1 a").first.click()
    page.wait_for_selector("html[data-ready] .switch [aria-current]:text('decode')")
