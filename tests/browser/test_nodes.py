"""What the scripts make of a page's nodes: the panel, the labels of the graph, and the modules."""

import numpy as np
import pytest
from playwright.sync_api import expect

import perfsite
from support.data import Data, write
from support.models import model
from support.ort import Profile, floats, node

LOOPING = model(
    "(float[n, 8] x, int64 turns) => (float[n, 4] y)",
    """
    going = Constant <value = bool {1}> ()
    looped = Loop (turns, going, x) <body = body (int64 i, bool c, float[n, 8] a) => (bool d, float[n, 8] b) {
        d = Identity (c)
        b = Relu (a)
    }>
    y = MatMul (looped, w)
    """,
    w=np.ones((8, 4), np.float32),
)


@pytest.fixture
def show(watched, tmp_path):
    """Builds one file, and opens its page."""

    def open_page(name, content, state=""):
        perfsite.build(write(tmp_path / "in", {name: content}), site := tmp_path / "site")
        path = Data(site / "data").entries[name]["data"].replace(".json", ".html")
        return watched(f"{site.as_uri()}/{path}{state}", site.as_uri())

    return open_page


def layered():
    """Layer n takes n ms in its product and 0.5 ms in its Relu."""
    calls = [
        node(f"/net/layer.{n}/{op}", us, op, inputs=floats(2, 8), activation_size="1500")
        for n in (1, 2, 3)
        for op, us in (("MatMul", 1000 * n), ("Relu", 500))
    ]
    return Profile().runs(6, *calls)


def test_the_panel_words_a_nodes_fields(show):
    panel = show("p.json", layered(), "#node=/net/layer.3/MatMul").locator("[data-panel]")
    labels, texts = (panel.locator(tag).all_text_contents() for tag in ("dt", "dd"))
    assert dict(zip(labels, texts, strict=True)) == {
        "Time": "3.00 ms · 40.0%",
        "Middle half": "3.00 ms to 3.00 ms",
        "Range": "3.00 ms to 3.00 ms",
        "Calls": "1",
        "Op": "MatMul",
        "Class": "Matrix product",
        "Module": "net/layer.3",
        "Provider": "CPU",
        "Precision": "fp32",
        "Activations": "1.50 kB",
    }
    expect(panel.locator("h3:text-is('Inputs') + ul")).to_have_text("float[2,8]")


@pytest.mark.parametrize(
    ("fold", "shown"),
    [
        (0, {"layer.3": "3.50 ms · 46.7%", "layer.1": "1.50 ms · 20.0%"}),
        (1, {"layer.*": "7.50 ms · 100%", "MatMul ×3": "6.00 ms · 80.0%"}),
    ],
)
def test_modules_add_up_their_nodes(show, fold, shown):
    texts = show("p.json", layered(), f"#fold={fold}").locator(".icicle text").all_text_contents()
    assert shown.items() <= dict(zip(texts[::2], texts[1::2], strict=True)).items()


def test_a_graph_names_its_weights_tensors_ends_and_bodies(show):
    texts = show("m.onnx", LOOPING).locator("[data-graph] .scene text").all_text_contents()
    assert {"const 8×4 fp32", "n×4 fp32", "graph input", "Loop body · looped"} <= set(texts)


def test_the_first_chart_is_drawn_before_the_tables(show):
    page = show("p.json", layered())
    page.add_init_script("""new MutationObserver(() => {
      window.first ??= document.querySelector(".chart svg, [data-table] td")?.localName;
    }).observe(document, { childList: true, subtree: true })""")
    page.reload()
    page.wait_for_selector("html[data-ready]")
    assert page.evaluate("window.first") == "svg"
    page.close()  # no other test wants that script
