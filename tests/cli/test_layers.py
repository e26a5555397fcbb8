import json

import pytest

from support.data import write
from support.tensorrt import chain, layers_text


@pytest.mark.parametrize("key", [None, "Layers", "layers", "LayerInfo", "layerInfo"])
def test_every_root_is_read(cli, tmp_path, key):
    write(tmp_path, {"e.json": json.dumps({key: ["a", "b"]} if key else ["a", "b"])})
    assert cli("layers", "e.json", "-t", "json").stdout == "wrote e.layers.json\n"
    assert [n["name"] for n in json.loads((tmp_path / "e.layers.json").read_text())["nodes"]] == [
        "a",
        "b",
    ]


def test_it_writes_beside_the_input_or_where_it_is_told_and_lists_its_targets(cli, tmp_path):
    write(tmp_path, {"in/e.json": layers_text(chain("a"))})
    assert cli("layers", "in/e.json").stdout == "wrote in/e.html\n"
    assert cli("layers", "in/e.json", "-o", "x.html").stdout == "wrote x.html\n"
    both = cli("layers", "in/e.json", "-t", "html", "--target", "json", "--output-dir", "out")
    assert both.stdout == "wrote out/e.html\nwrote out/e.layers.json\n"
    assert cli("layers", "--list-targets").stdout == "html\njson\n"


@pytest.mark.parametrize(
    ("args", "status", "cause"),
    [
        (["e.json", "-t", "pdf"], 2, "html and json"),
        (["e.json", "-t", "html", "-t", "json", "-o", "x"], 2, "one target"),
        ([], 2, "INPUT"),
        (["e.json", "-o", "e.json"], 1, "is an input"),
        (
            ["bad.json"],
            1,
            "Layers[1] is a number, not a layer or its name; Layers[2].Inputs[0] is null",
        ),
    ],
)
def test_an_error_has_its_status_and_its_cause(cli, tmp_path, args, status, cause):
    write(
        tmp_path,
        {"e.json": layers_text(chain("a")), "bad.json": layers_text(["a", 7, {"Inputs": [None]}])},
    )
    done = cli("layers", *args)
    assert done.returncode == status
    assert cause in done.stderr
