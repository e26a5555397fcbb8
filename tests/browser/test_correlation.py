import pytest
from playwright.sync_api import expect

from support.data import Data, write
from support.gpu import GEMM, RELU, timeline


@pytest.fixture
def page(cli, tmp_path, watched):
    layer = [(GEMM, 100), (RELU, 10), ("x", 20)]
    target = [*layer * 20, (GEMM, 400), ("new_one", 50), (RELU, 10), *layer * 19]
    write(tmp_path, {"ref.json": timeline(layer * 40), "t.json": timeline(target, layer * 40)})
    assert (
        cli("correlate", "--reference", "ref.json", "--target", "t.json", "-o", "c.html").returncode
        == 0
    )
    url = (tmp_path / "c.html").as_uri()
    return watched(url, url)


def ticks(page, chart):
    return page.locator(f'[data-chart="{chart}"] .role-axis-label').first.locator("text")


def test_a_row_zooms_every_chart_to_its_kernel_and_hovering_shows_each_timeline(page):
    expect(page.locator(".headline").first).to_contain_text(
        "330 µs longer (+6.3%): matrix product +300 µs"
    )
    page.locator('[data-table="pairs-0"] tbody a').first.click()
    for chart in ("duration", "end", "difference"):
        expect(ticks(page, chart)).to_have_count(8)
        assert sorted(ticks(page, chart).all_text_contents()) == [str(x) for x in range(45, 81, 5)]
    box = page.locator('[data-chart="duration"] .cursor').bounding_box()
    page.mouse.move(box["x"], box["y"] + 40)
    tip = page.get_by_role("tooltip")
    expect(tip).to_contain_text("Launch 61")
    expect(tip).to_contain_text("t: t0: 400 µs, ends at 3.00 ms, same name, +300 µs so far")
    expect(tip).to_contain_text("t: t1: 100 µs")
    others = [
        page.locator(f'[data-chart="{c}"] .cursor').bounding_box()["x"]
        for c in ("matches", "end", "difference")
    ]
    assert others == pytest.approx([box["x"]] * 3, abs=1.5)


def test_unmatched_kernels_are_hollow_and_lie_between_their_neighbours(page):
    marks = page.evaluate("""() => [...document.querySelectorAll('[data-chart="duration"] .mark-symbol path')]
        .map((mark) => mark.__data__.datum).filter((row) => row.symbol != "circle")
        .map((row) => [row.x, row.value, row.symbol, row.fill != row.color])""")
    assert marks == [[61.5, 50, "triangle-up", True], [63, 20, "triangle-down", True]]


def test_a_legend_toggle_hides_its_line_in_every_chart(page):
    lines = page.locator("[data-correlation] .mark-line path")
    expect(lines).to_have_count(9)
    page.locator('[data-series="1"]').click()
    expect(lines).to_have_count(6)


def test_a_comparison_leads_from_the_waterfall_to_a_group_and_on_to_its_node(visit, site):
    [entry] = [
        e
        for e in Data(site / "data").index["comparisons"]
        if e["candidate"][0].startswith("encoder/after")
    ]
    page = visit(entry["data"].replace(".json", ".html"))
    expect(page.locator(".verdict")).to_contain_text("Regressed")
    expect(page.locator('[data-graph] [aria-pressed="true"]')).to_have_text("Change")
    page.locator('[data-chart="waterfall"] .mark-rect path').nth(1).click()
    page.locator('[data-table="nodes"] tbody a').click()
    expect(page.locator("[data-panel] h2")).to_contain_text("/encoder/layer.1/mlp/")
    page.locator('[data-panel] a[href*="encoder-after"]').first.click()
    expect(page.locator("h1")).to_contain_text("encoder/after")
    expect(page.locator("[data-panel] h2")).to_contain_text("/encoder/layer.1/mlp/")


def test_a_long_capture_draws_few_marks_and_a_gap_zooms_in_on_it(visit):
    page = visit("kineto.json")
    marks = page.locator('[data-chart="capture"] .mark-rect path')
    assert marks.count() <= 1500
    page.locator('[data-table="gaps"] tbody a').first.click()
    expect(marks).to_have_count(4)  # a kernel and a step on either side
