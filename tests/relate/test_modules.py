"""Eager PyTorch meets its ONNX export module by module."""

import gzip
import json

import onnx
import pytest

import perfsite
from support import eager, exports
from support.data import Data, write


@pytest.fixture
def compare_with_export(cli, tmp_path):
    def run(body):
        onnx.save(exports.blocks(), tmp_path / "m.onnx")
        cli("record", "m.onnx", "-o", "in/onnx", "--iterations", 5, "--repeats", 1)
        write(tmp_path / "in", {"eager/trace.json": eager.trace(body, on_gpu=False)})
        return perfsite.compare(tmp_path / "in/eager", tmp_path / "in/onnx")

    return run


def test_modules_pair_and_build_compares_them(compare_with_export, tmp_path):
    groups = compare_with_export(eager.blocks(slow=3))["groups"]
    paired = [
        g["baseline_us"] for g in groups if g["candidate_us"] is not None and g["baseline_us"]
    ]
    assert sorted(paired)[-4:] == [100, 100, 300, 300]
    perfsite.build(tmp_path / "in", tmp_path / "site")
    assert len(Data(tmp_path / "site/data").index["comparisons"]) == 1


def test_other_shapes_are_other_work(compare_with_export):
    assert compare_with_export(eager.blocks(rows=64))["obstacle"] == "other work"


def test_the_time_of_inserted_nodes_does_not_part_an_export_from_its_model(
    compare_with_export, tmp_path
):
    compare_with_export(eager.blocks())
    path = tmp_path / "in/onnx/profile-1.json.gz"
    events = json.loads(gzip.decompress(path.read_bytes()))
    nodes = [event for event in events if event["cat"] == "Node"]
    for event in nodes:  # so that the Reshapes around each Gemm take most of the time
        event["dur"] = event["dur"] if event["args"]["op_name"] == "Reshape" else 1
    assert any(event["dur"] > 1 for event in nodes)
    path.write_bytes(gzip.compress(json.dumps(events).encode()))
    assert len(perfsite.build(tmp_path / "in", tmp_path / "site").comparisons) == 1
