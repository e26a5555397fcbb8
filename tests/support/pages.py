"""Reads what a page shows, without a browser."""

import base64
import gzip
import html
import json
import re


def read_data(page):
    paths = re.findall(r'<script defer src="([^"]*(?:page|column)\.[^"]*)"', page.read_text())
    *columns, own = ((page.parent / path).read_text() for path in paths)
    shared = dict(re.search(r'\["(\w+)"\] = "(.*)"', script).groups() for script in columns)
    packed = json.loads(own.partition("= ")[2].rstrip(";\n"))
    parts = json.loads(packed["json"]) if "json" in packed else _inflate(packed["gzip"])
    return _join("fields", parts, shared)


def _inflate(text):
    return json.loads(gzip.decompress(base64.b64decode(text)))


def _join(form, content, shared):
    """Does what data.js does."""
    if form == "value":
        return content
    if form == "shared":
        return _inflate(shared[content])
    if form == "repeated":
        return [content[0]] * content[1]
    if form in ("items", "lists"):
        inner = [_join(*part, shared) for part in content]
        return inner if form == "items" else list(map(list, zip(*inner, strict=True)))
    fields = {key: _join(*part, shared) for key, part in content.items()}
    if form == "fields":
        return fields
    return [dict(zip(fields, row, strict=True)) for row in zip(*fields.values(), strict=True)]


def read_table(page, name):
    """Each row by the columns' labels, with its link and its group."""
    table = read_data(page)["tables"][name]
    labels = [column["label"] for column in table["columns"]]
    return [
        dict(zip(labels, row["cells"], strict=True))
        | {"href": row.get("href"), "group": (table.get("groups") or [{}])[row.get("group", 0)]}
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
