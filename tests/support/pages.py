"""Reads what a small page shows, without a browser."""

import html
import json
import re


def read_data(page):
    script = page.parent / re.search(r'src="([^"]*page\.[^"]*)"', page.read_text())[1]
    packed = json.loads(script.read_text().partition("= ")[2].rstrip(";\n"))
    return {name: _join(*part) for name, part in json.loads(packed["json"]).items()}


def _join(form, content):
    """What data.js does, for a page with no long list."""
    if form == "fields":
        return {key: _join(*part) for key, part in content.items()}
    assert form == "value"
    return content


def read_table(page, name):
    """Each row by the columns' labels, with its link and its group."""
    table = read_data(page)["tables"][name]
    labels = [column["label"] for column in table["columns"]]
    return [
        dict(zip(labels, row["cells"], strict=True))
        | {"href": row.get("href"), "group": table.get("groups", [{}])[row.get("group", 0)]}
        for row in table["rows"]
    ]


def read_figures(text):
    """The headline figures of a page's first view, by their labels."""
    found = re.findall(
        r'<dt>([^<]*)</dt>\s*<dd class="value">([^<]*)', text.partition("</main>")[0]
    )
    return {html.unescape(label): html.unescape(value) for label, value in found}


def settle(page):
    """Waits until the page has stayed idle for some frames, in which a scroll or a resize would show."""
    page.evaluate("""async () => {
      for (let idle = 0; idle < 3;) {
        await new Promise(requestAnimationFrame);
        idle = document.documentElement.hasAttribute("data-busy") ? 0 : idle + 1;
      }
    }""")
