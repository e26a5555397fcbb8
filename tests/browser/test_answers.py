"""The answer comes first and stays in view, and a link shows the figure that it promised."""

import re
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect

import perfsite
from support import gpu, models
from support.data import write
from support.ort import Profile, floats, node
from support.pages import settle
from support.scenes import batched

ENCODER = "encoder/int8/profile-1.json.gz"
BIG, HOTTEST = "big/layers.json", "/block.4/unit.7/Conv"
UNITS = {"µs": 1, "ms": 1e3, "s": 1e6}


def read_time(text):
    number, unit = re.search(r"([\d,.]+) (µs|ms|s)\b", text).groups()
    return float(number.replace(",", "")) * UNITS[unit]


def read_cells(table, label):
    """Of the rows that show."""
    at = [own.strip() for own in table.locator("thead th").all_text_contents()].index(label)
    return table.locator(f"tbody tr[data-row] td:nth-child({at + 1})").all_text_contents()


def read_column(table, label):
    """On all of a table's pages."""
    cells, onward = read_cells(table, label), table.get_by_role("button", name="Next", exact=True)
    while onward.is_visible() and onward.is_enabled():
        onward.click()
        cells += read_cells(table, label)
    return cells


def add_up(table, label):
    return sum(read_time(text) for text in read_column(table, label) if text != "–")


def follow(page, link):
    link.click()
    page.wait_for_selector("html[data-ready]")
    settle(page)


def net(slower=1, op="Conv"):
    calls = [node(f"/n/{at}/{op}", 900 * slower, op, inputs=floats(1, 8)) for at in range(4)]
    return Profile().runs(
        9, *calls, node("/n/Conv/Relu", 100 * slower, "Relu", inputs=floats(1, 8))
    )


@pytest.fixture(scope="module")
def own_site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("answers")
    trace = gpu.Kineto()
    for step in range(4):
        trace.step(f"ProfilerStep#{step}", 1000 * step, 900)
        for at, (name, time_us) in enumerate([("aten::mm", 300), ("aten::bmm", 100)]):
            start = 1000 * step + 400 * at + 10
            trace.kernel(gpu.GEMM, start, start + 5, time_us, op=name)
    files = {
        "net/a-fp32.json": net(),
        "net/b-int8.json": net(9),
        "torch.json": trace,
        "sweep/batch=1/p.json": batched(1),
        "sweep/batch=8/p.json": batched(8),
        **{
            f"twins/{name}/m.onnx": models.chain(["Tanh", "Cos"], ["t", "c"]) + tail
            for name, tail in (("x", b""), ("y", b"\x32\x01y"))
        },
        **{
            f"runs/{at}.json": Profile().runs(5, node("t", 5, "Tanh"), node("c", 5, "Cos"))
            for at in range(3)
        },
    }
    perfsite.build(write(folder / "in", files), folder / "site")
    return folder / "site"


@pytest.fixture
def show(watched, own_site):
    return lambda pattern, state="": watched(
        min(own_site.glob(pattern)).as_uri() + state, own_site.as_uri()
    )


def test_the_overview_leads_with_a_slower_variant_and_has_a_chart(show):
    page = show("index.html")
    expect(page.locator("#attention")).to_contain_text("net/b-int8 is slower than net/a-fp32")
    expect(page.locator("[data-chart=latencies] svg")).to_be_visible()


def test_the_overview_lists_gains_and_its_search_narrows_by_every_word(visit):
    page = visit("index.html")
    expect(page.locator("#gains tbody tr").first).to_be_visible()
    page.locator("[data-search]").fill("encoder int8")
    expect(page.locator("#recordings tr[data-row]")).to_have_count(1)
    expect(page.locator("#gains")).to_be_hidden()


def test_a_note_that_several_files_share_stands_once(show):
    expect(show("inputs.html").get_by_text("tied to neither")).to_have_count(1)


def test_a_page_with_no_advice_says_why(show):
    expect(show("recordings/runs-0-*").locator("#findings")).to_contain_text("No known pattern")


def test_every_kind_of_link_shows_the_figure_that_it_promised(show, visit):
    def check(page, table, label, target, target_label, row=0):
        """A row's time is the sum of the rows that its link leads to."""
        promised = read_time(read_cells(page.locator(table), label)[row])
        follow(page, page.locator(f"{table} tbody tr[data-row]").nth(row).locator("a").first)
        assert add_up(page.locator(target), target_label) == pytest.approx(promised, rel=0.01)

    nodes = "[data-table=nodes]"
    check(show("recordings/net-a-*"), "[data-table=by-op]", "Time", nodes, "Time")
    check(
        show("recordings/torch-*"), "[data-table=operators-each]", "GPU time", nodes, "GPU time", 1
    )
    check(show("comparisons/net-*"), "[data-table=by-op]", "Candidate", nodes, "Candidate")
    check(visit(ENCODER), "[data-table=by-op]", "Time", nodes, "Time")

    for unit, op, target, label in (
        ("executions", "Conv", nodes, "Time"),
        ("operators", "aten::mm", "[data-table=operators-each]", "GPU time"),
    ):
        page = show("operators.html", f"#{unit}-op.all=1")
        link = page.locator(f"[data-table={unit}-op] tr", has_text=op).locator("td.links a").first
        promised = read_time(link.locator(".note").text_content())
        follow(page, link)
        assert add_up(page.locator(target), label) == pytest.approx(promised, rel=0.01)

    page = show("operators.html")
    follow(
        page,
        page.locator("[data-table=executions-op]").get_by_role("link", name="Conv", exact=True),
    )
    assert set(read_column(page.locator("[data-table=executions-node]"), "Op")) == {"Conv"}

    page = show("index.html")
    row = page.locator("#recordings tr[data-row]", has_text="a-fp32")
    promised = read_time(row.locator("td.bar").text_content())
    follow(page, row.locator("a").first)
    assert read_time(page.locator(".figures .value").first.text_content()) == promised

    page = visit("encoder/before/profile-1.json.gz")
    finding = page.locator(".findings li").first
    promised = read_time(finding.locator(".estimate").text_content())
    follow(page, finding.locator("a[href^='#show']"))
    assert add_up(page.locator(nodes), "Time") == pytest.approx(promised, rel=0.01)

    page = visit("index.html")
    told = page.locator(".verdict", has_text="The builds before and after")
    promised = float(re.search(r"([\d.]+)% slower", told.text_content())[1])
    follow(page, told.get_by_role("link", name="The builds before and after"))
    shown = page.locator("[data-sides] [aria-live]").text_content()
    assert float(re.search(r"without drift: .*?\+([\d.]+)%", shown)[1]) == pytest.approx(
        promised, rel=0.2
    )


def test_a_sweeps_ops_add_up_to_its_chart(show):
    page = show("sweeps/*")
    latency = read_time(
        page.locator("[data-table=points] tr", has_text="batch 8")
        .locator("td.time")
        .first.text_content()
    )
    table = page.locator("[data-table=by-0]")
    times = dict(
        zip(read_column(table, "Op"), map(read_time, read_column(table, "At batch 8")), strict=True)
    )
    assert times.pop("All ops") == latency == pytest.approx(sum(times.values()), rel=0.01)


def test_a_change_that_the_latency_decided_has_its_colour(show):
    expect(show("comparisons/net-*").locator("[data-chart=waterfall] + .legend")).to_contain_text(
        "Slower"
    )


def test_an_exported_graph_names_the_run_that_is_drawn_on_it(visit):
    page = visit("encoder/after/profile-1.json.gz")
    follow(page, page.get_by_role("link", name="see this time on the source graph"))
    with page.expect_download() as download:
        page.get_by_role("button", name="SVG").click()
    assert (
        "with the time of encoder/after"
        in ElementTree.parse(download.value.path()).getroot()[0].text
    )


def test_a_walk_onto_a_box_that_is_no_node_leaves_nothing_selected(visit):
    page = visit(BIG, "#node=/block.4/unit.99/Conv")
    page.locator(".frame").press("ArrowDown")
    settle(page)
    expect(page.locator("[data-panel]")).to_be_hidden()
    assert "node=" not in page.url and not page.locator(".item.selected").count()


def test_zooming_keeps_the_selection_in_view_and_the_panel_covers_no_control(visit):
    page = visit(BIG, f"#node={HOTTEST}")
    for key in ("ArrowDown",) * 3:
        page.locator(".frame").press(key)
    before = page.locator(".item.selected").bounding_box()
    for _ in range(2):
        page.get_by_role("button", name="Zoom in").click()
    after = page.locator(".item.selected").bounding_box()
    assert after["y"] + after["height"] / 2 == pytest.approx(
        before["y"] + before["height"] / 2, abs=2
    )
    for control in page.locator("[data-graph] .tools button").all():
        control.click(trial=True)


def test_back_undoes_a_filter_and_a_walk_by_themselves(visit):
    page = visit(BIG, f"#node={HOTTEST}")
    page.locator(".frame").press("ArrowDown")
    page.locator("#nodes input").fill("unit.3")
    settle(page)
    page.go_back()
    expect(page.locator("#nodes input")).to_have_value("")
    expect(page.locator("[data-panel] h2")).to_have_text("/block.4/unit.8/Conv")
    page.go_back()
    expect(page.locator("[data-panel] h2")).to_have_text(HOTTEST)


@pytest.mark.parametrize(
    ("width", "name", "table", "columns"),
    [
        (1280, ENCODER, "nodes", ["Time", "FLOP/s", "Of limit"]),
        (390, ENCODER, "nodes", ["Time"]),
        (390, "index.html", "comparisons", ["Verdict", "Change"]),
        (390, "index.html", "gains", ["Finding", "Of its time"]),
    ],
)
def test_the_answers_column_is_in_view(visit, width, name, table, columns):
    page = visit(name)
    page.set_viewport_size({"width": width, "height": 900})
    settle(page)
    for label in columns:
        box = page.locator(
            f"[data-table={table}] th", has_text=re.compile(f"^{label}$")
        ).bounding_box()
        assert box and box["x"] + box["width"] <= width


def test_hidden_columns_come_back_on_request(visit):
    page = visit(ENCODER)
    page.set_viewport_size({"width": 390, "height": 900})
    page.locator("#nodes").get_by_role("button", name=re.compile("more columns")).click()
    expect(page.locator("#nodes th[hidden]")).to_have_count(0)
