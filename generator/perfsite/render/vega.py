"""The Vega libraries that draw the charts, taken from vl-convert so the repository holds none."""

import hashlib
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path

from perfsite.render.assets import Asset
from perfsite.render.resources import cache_folder

VEGA_LITE = "6.4"
_BANNER = b"/*! Vega, Vega-Lite, Vega-Embed, D3 and their dependencies: see licences.txt */\n"


@cache
def reference() -> Asset:
    """All that a page of a site needs. It goes by its version, so no page waits for the bundle."""
    return Asset("vega", "js", b"", f"{version('vl-convert-python')}-{VEGA_LITE}")


@cache
def bundle() -> Asset:
    """Bundling takes seconds, so the result is kept in the user's cache behind its own hash."""
    path = cache_folder() / f"vega-{reference().version}"
    code = _cached(path)
    if code is None:
        import vl_convert

        code = vl_convert.javascript_bundle(vl_version=VEGA_LITE).encode()  # type: ignore[call-arg]
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(hashlib.sha256(code).digest() + code)
    # The bundle declares its names at top level, so it gets a scope of its own.
    return Asset("vega", "js", _BANNER + b"(() => {\n" + code + b"\n})();\n", reference().version)


def _cached(path: Path) -> bytes | None:
    try:
        stored = path.read_bytes()
    except OSError:
        return None
    digest, code = stored[:32], stored[32:]
    return code if hashlib.sha256(code).digest() == digest else None
