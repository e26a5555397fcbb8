"""How soon a graph is first drawn, from file://: python benchmarks/graph_viewer.py [INPUT...]

It builds synthetic engines of several sizes, or the inputs given, and opens each page in a fresh
browser context. The smallest engine, opened in the same run, is the baseline for the ratio.
"""

import json
import shutil
import statistics
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import Browser, sync_playwright

import perfsite

sys.path.insert(0, str(Path(__file__).parents[1] / "tools"))
from synthetic_engine import residual_network, write

SIZES = (27, 1314, 20_000)
REPEATS = 7
# Resolves with the time since navigation began, once a frame with the graph in it has been painted.
WATCH = """
window.drawn = new Promise((resolve) => new MutationObserver((_, observer) => {
  if (!document.querySelector("[data-graph] .item")) return;
  observer.disconnect();
  requestAnimationFrame(() => setTimeout(() => resolve(performance.now())));
}).observe(document, { childList: true, subtree: true }));
"""


def first_drawn_ms(browser: Browser, page_file: Path) -> float:
    with browser.new_context(viewport={"width": 1280, "height": 900}) as context:
        page = context.new_page()
        page.add_init_script(WATCH)
        page.goto(page_file.as_uri() + "#graph", wait_until="commit")
        return float(page.evaluate("window.drawn"))


def main(given: list[str]) -> None:
    with TemporaryDirectory() as scratch, sync_playwright() as playwright:
        inputs, site = Path(scratch, "synthetic"), Path(scratch, "site")
        for size in SIZES[:1] if given else SIZES:
            write(residual_network(size), inputs / str(size))
        perfsite.build([inputs, *given], site)
        index = json.loads((site / "data/index.json").read_bytes())
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        rows = []
        for entry in index["recordings"] + index["models"]:
            doc = json.loads((site / "data" / entry["data"]).read_bytes())
            if doc["edges"]:
                page_file = (site / entry["data"]).with_suffix(".html")
                times = [first_drawn_ms(browser, page_file) for _ in range(REPEATS)]
                rows.append((len(doc["nodes"]), statistics.median(times), entry["id"]))
    print(f"{'nodes':>7} {'first drawn':>12} {'ratio':>6}")
    for nodes, ms, name in sorted(rows):
        print(f"{nodes:7,} {ms:9.0f} ms {ms / min(rows)[1]:6.1f}  {name}")


if __name__ == "__main__":
    main(sys.argv[1:])
