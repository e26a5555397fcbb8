"""How soon pages show their first chart and their graph, from file://.

    python benchmarks/pages.py [INPUT...]

It builds the inputs given, or else the samples and synthetic engines of up to 20,000 layers, and
opens each page in a fresh browser context. The baseline is an earlier release's site.
"""

import shutil
import statistics
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import release
from playwright.sync_api import Browser, sync_playwright

import perfsite

sys.path.insert(0, str(Path(__file__).parents[1] / "tools"))
from synthetic_engine import residual_network, write

SIZES = (27, 1314, 20_000)
REPEATS = 3
THINGS = {  # what marks a page that has one, and the selector of one that is drawn
    "chart": ('class="chart"', ".chart svg"),
    "graph": ("<div data-graph", "[data-graph] .item"),
}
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


def time_pages(browser: Browser, sites: list[Path], thing: str) -> list[dict[str, float]]:
    """For each site, the median of every page that has the thing. The sites take turns."""
    mark, selector = THINGS[thing]
    found: list[dict[str, float]] = [{} for _ in sites]
    for name in sorted({path.relative_to(site) for site in sites for path in site.rglob("*.html")}):
        for times, path in zip(found, (site / name for site in sites), strict=True):
            if path.exists() and mark in path.read_text(encoding="utf-8"):
                own = [first_drawn_ms(browser, path, selector) for _ in range(REPEATS)]
                times[name.as_posix()] = statistics.median(own)
    return found


def main(given: list[str]) -> None:
    with TemporaryDirectory() as scratch, sync_playwright() as playwright:
        engines, sites = Path(scratch, "engines"), [Path(scratch, n) for n in ("earlier", "site")]
        for size in SIZES:
            write(residual_network(size), engines / str(size))
        inputs = list(map(Path, given)) or [engines, Path(__file__).parents[1] / "inputs"]
        earlier = release.install(Path(scratch, "release"))
        subprocess.run([earlier, "build", *inputs, "-o", sites[0]], check=True, capture_output=True)
        perfsite.build(inputs, sites[1])
        program = shutil.which("chromium") or shutil.which("chromium-headless-shell")
        browser = playwright.chromium.launch(executable_path=program)
        for thing in THINGS:
            before, now = time_pages(browser, sites, thing)
            print(
                f"First {thing}, over {len(now)} pages; the slowest is {max(now, key=now.__getitem__)}"
            )
            for label, pick in (("median", statistics.median), ("slowest", max)):
                old, new = (pick(list(own.values())) for own in (before, now))
                print(
                    f"  {label:8} {new:5.0f} ms  {new / old:.2f} × {release.COMMIT} ({old:.0f} ms)"
                )


if __name__ == "__main__":
    main(sys.argv[1:])
