"""Turns a page into an HTML document."""

import gc
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from markupsafe import Markup

from perfsite.rendering import words
from perfsite.rendering.site import assets, packing
from perfsite.rendering.site.assets import Asset
from perfsite.rendering.site.theme import Theme
from perfsite.rendering.view import Page

_MAIN = re.compile(r"<main\b[^>]*>(.*)</main>", re.DOTALL)
_TEMPLATE = Markup('<template data-scenario="{}" data-scripts="{}">{}</template>\n')


@dataclass(frozen=True, slots=True)
class Address:
    """Where a page stands in a site."""

    title: str
    root: str  # the way up to the front page
    path: str


def render(
    page: Page, theme: Theme, site: Address | None, others: Iterable[Page] = ()
) -> tuple[bytes, list[Asset]]:
    """The document and the scripts with its data. With no `site`, it holds all that it needs.

    `others` are the page's views of other scenarios. Each waits in a template, and its data is
    loaded only if the address asks for it.
    """
    templates, waiting, has_charts = [], [], bool(page.charts)
    for view in others:
        waiting += (data := _pack(view))
        has_charts |= bool(view.charts)
        main = _MAIN.search(_fill(view, theme, site, []))
        paths = " ".join(f"{site.root if site else ''}{script.path}" for script in data)
        templates.append(_TEMPLATE.format(view.scenario, paths, Markup(main[1] if main else "")))
    data = _pack(page)
    scripts = [*data, theme.scripts, *([assets.read_vega()] if has_charts else [])]
    start, end, rest = _fill(page, theme, site, scripts).rpartition("</body>")
    return "".join([start, *map(str, templates), end, rest]).encode(), [*data, *waiting]


def _pack(page: Page) -> list[Asset]:
    payload = {"charts": page.charts, "tables": page.tables, **page.data}
    return packing.pack(payload) if any(payload.values()) else []


def _fill(page: Page, theme: Theme, site: Address | None, scripts: list[Asset]) -> str:
    needed = [theme.styles, *scripts]
    (styles, *tags), policy = assets.link(needed, site.root) if site else assets.inline(needed)
    context = dict(page.variables, page=page, site=site, link=words.link)
    with _collecting_cycles():
        return theme.fill(page.template, dict(context, styles=styles, scripts=tags, policy=policy))


@contextmanager
def _collecting_cycles() -> Iterator[None]:
    """Jinja's macros leave a cycle, which would hold the whole page in memory.

    What was there before is frozen meanwhile, so that the collector need not go through it.
    """
    gc.freeze()
    try:
        yield
    finally:
        gc.collect(0)
        gc.unfreeze()
