"""How soon pages show their first chart and their graph, from file://.

    python benchmarks/pages.py [INPUT...]

It builds the inputs given, or else the samples and synthetic engines of up to 20,000 layers, and
opens each page in a fresh browser context. The fastest page of the run is the baseline.
"""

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
REPEATS = 3
THINGS = {"chart": ".chart svg", "graph": "[data-graph] .item"}
# Resolves with the time since navigation began, once a frame with the thing in it has been painted.
WATCH = """
window.drawn = new Promise((resolve) => new MutationObserver((_, observer) => {
  if (!document.querySelector("SELECTOR")) return;
  observer.disconnect();
  requestAnimationFrame(() => setTimeout(() => resolve(performance.now())));
}).observe(document, { childList: true, subtree: true }));
"""


def first_drawn_ms(browser: Browser, page_file: Path, selector: str) -> float:
    with browser.new_context(viewport={"width": 1280, "height": 900}) as context:
        page = context.new_page()
        page.add_init_script(WATCH.replace("SELECTOR", selector))
        page.goto(page_file.as_uri(), wait_until="commit")
        return float(page.evaluate("window.drawn"))


def main(given: list[str]) -> None:
    with TemporaryDirectory() as scratch, sync_playwright() as playwright:
        engines, site = Path(scratch, "engines"), Path(scratch, "site")
        for size in SIZES:
            write(residual_network(size), engines / str(size))
        perfsite.build(given or [engines, Path(__file__).parents[1] / "inputs"], site)
        program = shutil.which("chromium") or shutil.which("chromium-headless-shell")
        browser = playwright.chromium.launch(executable_path=program)
        for thing, selector in THINGS.items():
            mark = 'class="chart"' if thing == "chart" else "<div data-graph"
            times = sorted(
                (
                    statistics.median(
                        first_drawn_ms(browser, path, selector) for _ in range(REPEATS)
                    ),
                    path.name,
                )
                for path in site.rglob("*.html")
                if mark in path.read_text(encoding="utf-8")
            )
            print(
                f"First {thing}, over {len(times)} pages: median {times[len(times) // 2][0]:.0f} ms"
            )
            for ms, name in (times[0], *times[-3:]):
                print(f"  {ms:5.0f} ms  {ms / times[0][0]:4.1f} ×  {name}")


if __name__ == "__main__":
    main(sys.argv[1:])
