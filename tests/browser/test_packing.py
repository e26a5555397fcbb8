"""What rendering/site/packing.py takes apart, the theme's data.js puts together again."""

import json

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from perfsite.rendering.site import packing
from perfsite.schema import Node, Tensor
from support.data import ROOT

UNPACK = (ROOT / "themes/default/scripts/data.js").read_text().replace("export ", "")
WORDS = st.sampled_from(["", "a", "b", "kind", "__proto__", "</script>", "µs"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-9, 9) | st.sampled_from([0.5, 1e-3]) | WORDS,
    lambda inner: (
        st.lists(inner, max_size=4)
        | st.lists(st.tuples(WORDS, inner), max_size=4)
        | st.dictionaries(WORDS, inner, max_size=5)
    ),
    max_leaves=40,
)


@pytest.fixture(scope="module")
def unpack(browser):
    page = browser.new_page()

    def run(value):
        scripts = "".join(asset.content.decode() for asset in packing.pack({"own": value}))
        return page.evaluate(
            f"async () => {{ {scripts}{UNPACK}; return JSON.stringify(await unpack('own')) }}"
        )

    yield run
    page.close()


def write(value):
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


@settings(deadline=None)
@given(value=VALUES, shared_bytes=st.sampled_from([0, 10**6]))
def test_any_value_comes_back_with_its_keys_in_order(unpack, value, shared_bytes):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(packing, "_PLAIN_BYTES", 0)
        patch.setattr(packing, "_FEWEST_ROWS", 2)
        patch.setattr(packing, "_SHARED_BYTES", shared_bytes)
        patch.setattr(packing, "_MOST_FIELDS", 3)
        assert unpack(value) == write(value)


def test_nodes_come_back_from_their_columns(unpack):
    nodes = [
        Node(
            id=f"n{at}",
            name="same",
            op=None,
            inputs=[Tensor(shape=[at])] * (at % 3),
            time_us=at + 0.5,
        )
        for at in range(2000)
    ]
    assert unpack(nodes) == write(msgspec.to_builtins(nodes))
