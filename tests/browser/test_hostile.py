"""Hostile names go through every reader, and stay text wherever they come out."""

import csv
import re
from xml.etree import ElementTree

import markdown
import pytest

from perfsite.runtimes.registry import BY_KIND
from support.commands import run_here
from support.data import Data, write
from support.samples import every_format

# Each is short enough to be shown whole. The trtexec and console logs cannot hold a line break.
FORMULA, MARKUP = "=1+<b>{{7*7}}", '"><img src=x onerror=f()>'
OTHERS = "@all[x](//e.io)|`a`\u202e", "</script>\x07\x9b31m#1"
FOLDER = "<i>&#%?\x1b[31m"
NAMELESS = {"trt-times", "trex-metadata", "openvino-report"}
WITHOUT_NODES = {
    "op-counts",
    "tuning",
    "vllm-result",
    "sglang-result",
    "llama-bench",
    "llama-bench-csv",
}
UNSAFE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]")


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hostile")
    files = {
        f"{FOLDER}{kind}/a": content for kind, content in every_format(FORMULA, MARKUP).items()
    }
    files |= {f"z{kind}/{MARKUP}": content for kind, content in every_format(*OTHERS).items()}
    write(folder / "in", files | {FOLDER: "?"})
    ties = (
        f'[[compare]]\nbaseline = "*m{kind}/a"\ncandidates = ["z{kind}"]\n'
        for kind in ("kineto", "ort-profile")
    )
    write(folder / "in", {"perfsite.toml": "".join(ties)})

    def run(*args):
        done = run_here(args, folder)
        assert done.returncode == 0, done.stderr
        return (done.stdout + done.stderr).decode()

    printed = run("build", "in", "--strict", "--summary", "summary.md", "--title", MARKUP)
    return folder, printed, run


def test_names_stay_text_in_file_names_the_terminal_and_markdown(built):
    folder, printed, run = built
    data = Data(folder / "site/data")
    assert {item["kind"] for item in data.inputs.values()} >= BY_KIND.keys()
    assert all(re.fullmatch(r"[\w.-]+", p.name, re.ASCII) for p in folder.glob("site/**/*"))

    sides = f"in/{FOLDER}kineto", "in/zkineto"
    printed += run("compare", *sides) + run("op-stats", "--input", "in", "-v")
    assert "\\x1b[31m" in printed
    assert "\\x9b31m" in printed
    assert not UNSAFE.search(printed)

    cells = [
        cell
        for row in csv.reader(run("op-stats", "--input", "in", "--csv").splitlines())
        for cell in row
    ]
    assert f"'{FORMULA}" in cells
    assert not any(cell.startswith(("=", "@")) for cell in cells)

    for text in ((folder / "summary.md").read_text(), run("compare", *sides, "--markdown")):
        html = markdown.markdown(text, extensions=["tables"])
        assert "&lt;img" in html
        assert not re.search(r"<(img|script|b|i|a|code)\b|@all", html)
        assert not UNSAFE.search(html)


def test_names_stay_text_in_pages_tooltips_charts_graphs_and_downloads(built, tabs):
    site = built[0] / "site"
    seen = {"table": set(), "chart": set(), "tooltip": set(), "graph": set(), "csv": set()}

    def note(place, path, text):
        if FORMULA[:3] in text or MARKUP in text:  # a kernel's short name ends at the <
            seen[place].add(path)

    def check(page, path):
        assert MARKUP in page.title()
        for place, selector in (
            ("table", "td"),
            ("chart", ".chart text"),
            ("graph", "[data-graph] text"),
        ):
            note(place, path, " ".join(page.locator(selector).all_text_contents()))
        for bar in page.locator(
            '.chart:is([data-chart="ops"], [data-chart="waterfall"]) .mark-rect path'
        ).all()[:3]:
            bar.hover(force=True)
            note("tooltip", path, " ".join(page.locator(".tooltip").all_text_contents()))
        if (table := page.locator('[data-table="nodes"]')).count():
            with page.expect_download() as download:
                table.get_by_role("button", name="CSV").click()
            with download.value.path().open(encoding="utf-8-sig", newline="") as file:
                cells = [cell for row in csv.reader(file) for cell in row]
            assert not any(cell.startswith(("=", "@")) for cell in cells)
            note("csv", path, " ".join(cells))
            table.locator("tbody a").first.click()
        if page.locator("[data-graph]").count():
            with page.expect_download() as download:
                page.get_by_role("button", name="SVG").dispatch_event("click")
            tags = {item.tag for item in ElementTree.parse(download.value.path()).iter()}
            assert not any(tag.endswith(("}script", "}img", "}b")) for tag in tags)
        assert page.locator("img, main script, :is(h1, td, text, .tooltip, aside) b").count() == 0

    for path in sorted(set(site.rglob("*.html")) - set(site.glob("help/*"))):
        with tabs.opened(path.as_uri(), site.as_uri()) as page:
            check(page, path)

    data = Data(site / "data")
    for kind in sorted(BY_KIND.keys() - NAMELESS - WITHOUT_NODES):
        [entry] = (
            e
            for e in data.index["recordings"] + data.index["models"]
            if f"{FOLDER}{kind}/a" in e["sources"] and "#2" not in e["id"]
        )
        path = site / entry["data"].replace(".json", ".html")
        assert path in seen["table"], kind
        assert path in seen["csv"] or kind == "python-record", kind  # it has parts, and no nodes
    assert site / "operators.html" in seen["table"]
    assert any(path.parent.name == "comparisons" for path in seen["tooltip"] & seen["chart"])
    assert len(seen["graph"]) >= 2
