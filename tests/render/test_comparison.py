"""A comparison's page colours only what is shown to be real."""

import msgspec
import pytest

import perfsite
from perfsite.rendering.pages import comparison
from perfsite.schema.comparison import Comparison
from support.data import write
from support.runs import noisy


@pytest.fixture
def page(tmp_path):
    def make(candidate):
        write(tmp_path, {"a": noisy(1), "b": candidate})
        found = perfsite.compare(tmp_path / "a", tmp_path / "b")
        doc = msgspec.convert(found, Comparison)
        return comparison.page("t", doc, doc, ("a", "b"))

    return make


def list_real_rows(page):
    return [row.cells[0] for table in page.tables.values() for row in table.rows if row.real]


def test_a_busier_machine_colours_nothing(page):
    drawn = page(noisy(2, pace=1.4))
    assert drawn.charts["waterfall"].legend == [("idle", "Not shown to be real")]
    assert list_real_rows(drawn) == []


def test_a_slower_node_is_the_only_group_in_colour(page):
    drawn = page(noisy(2, slower={3: 2}))
    assert [shade for shade, _ in drawn.charts["waterfall"].legend] == ["slower", "idle"]
    assert [row.cells[0] for row in drawn.tables["nodes"].rows if row.real] == [
        "/net/layer.3/MatMul"
    ]
