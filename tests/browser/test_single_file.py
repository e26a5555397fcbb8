import msgspec
from playwright.sync_api import expect

from perfsite.render import document
from perfsite.render.assets import Inlined
from perfsite.render.pages import recording
from perfsite.render.theme import Theme
from perfsite.schema import Entry, Recording
from support.scenes import HOSTILE, hostile


def test_an_inlined_page_works_alone(doc, watched, tmp_path):
    page = recording.page("Alone", msgspec.convert(doc(hostile()), Recording))
    page.context |= {"entry": Entry(id="p", sources=["p"], data=""), "notes": []}
    (file := tmp_path / "alone.html").write_bytes(
        document.render(page, Theme(None), Inlined(), None)[0]
    )
    opened = watched(file.as_uri(), file.as_uri())
    expect(opened.locator('[data-chart="ops"] svg')).to_be_visible()
    expect(opened.locator('[data-table="nodes"]')).to_contain_text(HOSTILE[0])
