"""A whole site as one HTML file, which shows the page that its address asks for."""

import base64
import gzip
import json
from collections.abc import Iterable

from perfsite.rendering.site import assets
from perfsite.rendering.site.assets import Asset
from perfsite.rendering.site.files import File
from perfsite.rendering.site.resources import DEFAULT_THEME
from perfsite.rendering.site.theme import Theme


def pack(files: Iterable[File], title: str) -> bytes:
    """Each file is gzipped by itself, so that a page unpacks only those that it needs."""
    packed = {
        path: base64.b64encode(gzip.compress(own.read(), mtime=0)).decode() for path, own in files
    }
    literal = json.dumps(packed, sort_keys=True).replace("<", "\\u003c")
    opener = (DEFAULT_THEME / "report.js").read_bytes()
    scripts, policy = assets.inline(
        [
            Asset("files", "js", f"window.perfsiteFiles = {literal};".encode()),
            Asset("report", "js", opener),
        ],
        also="blob:",
    )
    return (
        Theme(None)
        .fill("report.html", {"title": title, "scripts": scripts, "policy": policy})
        .encode()
    )
