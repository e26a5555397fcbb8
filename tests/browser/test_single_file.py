from playwright.sync_api import expect

from support.data import write
from support.scenes import HOSTILE
from support.tensorrt import chain, layers_text


def test_the_layers_page_works_alone(cli, watched, tmp_path):
    layers = chain("<!--<script>", *HOSTILE)
    layers[0]["NewField"] = "kept as it is"
    write(tmp_path, {"e.json": layers_text(layers)})
    cli("layers", "e.json", "-o", "alone/e.html")
    url = (tmp_path / "alone/e.html").as_uri()
    page = watched(url, url)
    expect(page.locator('[data-chart="ops"] svg')).to_be_visible()
    expect(page.locator('[data-table="nodes"]')).to_contain_text(HOSTILE[0])
    page.locator("[data-graph] .node").first.click()
    expect(page.locator("[data-panel]")).to_contain_text("kept as it is")
    assert page.locator('a[href]:not([href^="#"])').count() == 0
