"""Each benchmark of the samples has the same latency on every page, summary and document."""

import json
import re
import shutil
from collections import Counter

import pytest
from typer.testing import CliRunner

import perfsite
from perfsite.cli import app
from perfsite.schema.units import change, duration
from support.data import ROOT, Data, write
from support.generation import generating
from support.pages import read_data, read_figures, read_table

HEADLINES = ("Latency", "Time per token", "Step on the GPU", "GPU compute time")


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("one-latency")
    inputs = shutil.copytree(ROOT / "inputs", folder / "in")
    write(inputs, {"llm/old.json": generating(seed=1), "llm/new.json": generating(prefill=5)})
    line = ["build", inputs, "-o", folder / "site", "--summary", folder / "s.md", "--jobs", 1]
    assert CliRunner().invoke(app, list(map(str, line))).exit_code == 0
    return folder / "site"


@pytest.fixture(scope="module")
def index(site):
    return Data(site / "data").index


@pytest.fixture(scope="module")
def by_page(index):
    return {own["page"]: own for own in index["benchmarks"]}


@pytest.fixture(scope="module")
def by_id(index):
    return {own["id"]: own for own in index["benchmarks"]}


def load(site, entry):
    return json.loads((site / "data" / entry["data"]).read_bytes())


def list_parts(doc):
    return [doc, *(own["comparison"] for own in doc["scenarios"][1:])]


def test_each_recording_is_in_one_benchmark_and_each_benchmark_has_one_page(site, index, by_page):
    used = Counter(name for own in index["benchmarks"] for name in own["recordings"])
    assert used == Counter(entry["id"] for entry in index["recordings"])
    assert {f"recordings/{path.name}" for path in site.glob("recordings/*")} == by_page.keys()
    assert len(by_page) < len(used)


def test_analyze_gives_the_same_benchmarks(site, index, tmp_path):
    perfsite.analyze(site.with_name("in"), tmp_path)
    found = {own["id"]: own for own in Data(tmp_path).index["benchmarks"]}
    assert found == {own["id"]: own | {"page": None} for own in index["benchmarks"]}


def test_its_own_page_leads_with_it_and_its_rows_add_up_to_it(site, by_page):
    for path, own in by_page.items():
        text = (site / path).read_text()
        figures = read_figures(text)
        [label] = (label for label in figures if label.partition(",")[0] in HEADLINES)
        assert figures[label] == duration(own["latency_us"]), path
        assert label.endswith(", profiled") == own["profiled"], path
        if total := re.search(r'"row">Latency</th><td class="num">([^<]*)', text):
            assert total[1] == duration(own["latency_us"]), path
            table = text[text.index('<table class="budget">') : total.start()]
            shares = re.findall(r'"num">(−?[\d.]+)%', table)
            assert sum(float(s.replace("−", "-")) for s in shares) == pytest.approx(100, abs=0.3)


def test_every_table_that_gives_a_latency_beside_a_benchmark_gives_that_one(site, index, by_page):
    """A row leads to the benchmark's page, or to the comparison of which it is the candidate."""
    led_to = by_page | {
        entry["data"].replace(".json", ".html"): own
        for entry in index["comparisons"]
        for own in index["benchmarks"]
        if own["recordings"] == entry["candidate"]
    }
    seen = Counter()
    for page in (page for page in site.rglob("*.html") if "assets/page." in page.read_text()):
        for name in read_data(page)["tables"]:
            for row in read_table(page, name):
                own = led_to.get((row["href"] or "").removeprefix("../"))
                if own and "Latency" in row:
                    assert row["Latency"] == own["latency_us"], (page.name, name)
                    is_marked = row.get("Profiler") == "on" or "profiled" in row["Benchmark"]
                    assert is_marked == own["profiled"], (page.name, name)
                    seen[page.parent.name] += 1
    assert seen.keys() == {"site", "comparisons", "families", "sweeps"}


def test_a_comparison_has_it_and_its_change_follows_everywhere(site, index, by_id):
    summary = site.with_name("s.md").read_text()
    assert len(index["comparisons"]) > 3
    for entry in index["comparisons"]:
        page = (site / entry["data"]).with_suffix(".html").read_text()
        for doc in list_parts(load(site, entry)):
            before, after = (doc[side]["latency_us"] for side in ("baseline", "candidate"))
            if doc["scenario"] in ("all", "decode"):
                assert before == by_id[entry["baseline"][0]]["latency_us"]
                assert after == by_id[entry["candidate"][0]]["latency_us"]
            assert doc["latency_change"] == pytest.approx(after / before - 1, abs=1e-5)
            mark = " (profiled)" * doc["candidate"]["profiled"]
            size = change(doc["latency_change"])
            assert f"{duration(before)} → {duration(after)}{mark}, {size}" in page
            cells = doc["verdict"], duration(before) + mark, duration(after) + mark, size
            assert " | ".join(cells) in summary


def test_a_sweep_has_it(site, index, by_id):
    [points] = (load(site, entry)["points"] for entry in index["sweeps"])
    for point in points:
        own = by_id[point["recordings"][0]]
        assert (point["latency_us"], point["profiled"]) == (own["latency_us"], own["profiled"])
        rate = 1e6 * point["labels"]["batch"] / own["latency_us"]
        assert point["items_per_second"] == pytest.approx(rate, rel=1e-4)


def test_a_history_has_it(site, index):
    history = json.loads((site / "data/history.json").read_bytes())
    [series] = history["series"]
    for build, latency_us in zip(history["builds"], series["latency_us"], strict=True):
        [own] = (own for own in index["benchmarks"] if own["id"].startswith(f"{build['id']}/"))
        assert latency_us == pytest.approx(own["latency_us"], rel=1e-3)
    page = site / series["page"]
    assert [own["latency"] for own in read_data(page)["trend"]["builds"]] == series["latency_us"]
    assert read_figures(page.read_text())["Latency"] == duration(own["latency_us"])
