"""A recording as one HTML file that works alone."""

from perfsite.render import document
from perfsite.render.assets import Inlined
from perfsite.render.pages import recording
from perfsite.render.resources import LICENCES
from perfsite.render.theme import Theme
from perfsite.schema import Entry, Recording


def html(name: str, doc: Recording) -> bytes:
    page = recording.page(name, doc)
    page.context |= {
        "entry": Entry(id=name, sources=[name], data=""),
        "notes": [],
        "licences": LICENCES.read_text(encoding="utf-8"),
    }
    return document.render(page, Theme(None), Inlined(), None)[0]
