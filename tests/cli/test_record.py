import gzip
import json
import sys

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

import perfsite
from support.data import Data, rules, tree, write
from support.models import model
from support.recordings import QUICK, time_by_weights


def network(path, wide=None):
    """Seven pairs of products. The `wide` pair does eight times the work."""
    nodes, weights, x = [], [], "x"
    for i in range(7):
        inner = 2048 if i == wide else 256
        for name, shape in ((f"/block.{i}/up", (256, inner)), (f"/block.{i}/down", (inner, 256))):
            weights.append(
                numpy_helper.from_array(np.full(shape, 1 / shape[0], np.float32), f"{name}.w")
            )
            nodes.append(
                helper.make_node("MatMul", [x, f"{name}.w"], [x := f"{name}.y"], f"{name}/MatMul")
            )
    ends = [
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, ["batch", 256])]
        for name in ("x", x)
    ]
    graph = helper.make_graph(nodes, "g", *ends, weights)
    onnx.save(
        helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9), path
    )


def test_a_slower_copy_is_recorded_and_the_comparison_names_the_changed_node(
    cli, tmp_path, monkeypatch
):
    time_by_weights(monkeypatch)
    for name, wide in (("a", None), ("b", 4)):
        network(tmp_path / f"{name}.onnx", wide)
        options = ["--shape", "batch=64", "--iterations", "20", "--repeats", "2", "--threads", "1"]
        assert cli("record", f"{name}.onnx", "-o", f"in/{name}", *options).returncode == 0
    found = perfsite.compare(tmp_path / "in/a", tmp_path / "in/b")
    largest = sorted(found["groups"], key=lambda group: -group["change_us"])[:2]
    assert {(g["id"], g["verdict"]) for g in largest} == {
        ("/block.4/up/MatMul", "regressed"), ("/block.4/down/MatMul", "regressed"),
    }  # fmt: skip
    assert (found["verdict"], found["baseline"]["inputs"]) == ("regressed", "64×256")

    assert max(map(len, tree(tmp_path / "in").values())) < 50_000  # no weights
    result = perfsite.build(tmp_path / "in", tmp_path / "site", strict=True)
    data = Data(tmp_path / "site/data")
    entry, doc = data.entries["a/profile-2.json.gz"], data["a/profile-2.json.gz"]
    assert (entry["model"], entry["optimized"]) == ("a/model.onnx", "a/optimized.onnx")
    assert (doc["iterations"]["count"], doc["unprofiled_latency_us"]["count"]) == (20, 20)
    assert doc["facts"]["Threads"] == "1"
    assert rules(doc)["made-up-inputs"]["title"] == "The model ran on made-up values for x (64×256)"
    by_arithmetic = 2 * 64 * 256 * 256 / doc["peaks"]["tflops"]["fp32"] / 1e6
    by_memory = 4 * (2 * 64 + 256) * 256 / doc["peaks"]["bandwidth_gbs"] / 1e3
    assert doc["nodes"][0]["limit_us"] == pytest.approx(max(by_arithmetic, by_memory), rel=0.001)
    [first, _] = data.index["benchmarks"]
    assert "Profiling off" in (tmp_path / "site" / first["page"]).read_text()
    assert result.recordings == [f"{side}/profile-{n}.json.gz" for side in "ab" for n in (1, 2)]


def test_given_inputs_are_used_and_an_earlier_recording_is_replaced(cli, tmp_path):
    network(tmp_path / "m.onnx")
    np.savez(tmp_path / "x.npz", x=np.zeros((3, 256), np.float32))
    first = cli("record", "m.onnx", "-o", "out", "--iterations", 2, "--repeats", 2)
    assert "batch is free, and ran as 1" in first.stderr
    assert (
        cli(
            "record", "m.onnx", "-o", "out", "--iterations", 2, "--repeats", 1, "--input", "x.npz"
        ).returncode
        == 0
    )
    assert sorted(tree(tmp_path / "out")) == [
        ".perfsite-recording.json",
        "model.onnx",
        "optimized.onnx",
        "profile-1.json.gz",
    ]
    events = json.loads(gzip.decompress((tmp_path / "out/profile-1.json.gz").read_bytes()))
    assert events[0]["args"]["record"]["inputs"] == [["x", "float", [3, 256]]]
    assert events[0]["args"]["record"]["made_up"] == {}


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("m.onnx --shape y=1x2", "it is no input (x)"),
        ("m.onnx --shape x=1x2", "fails on its inputs"),
        ("m.onnx --shape nonsense", "write it as"),
        ("m.onnx --provider Quantum", "has only"),
        ("m.onnx --input m.onnx", "no .npy or .npz file"),
        ("absent.onnx", "absent.onnx: It cannot be read"),
    ],
)
def test_a_bad_request_names_its_cause_and_writes_nothing(cli, tmp_path, arguments, words):
    network(tmp_path / "m.onnx")
    done = cli("record", *arguments.split(), "-o", "out")
    assert (done.returncode, words in done.stderr) == (2, True)
    assert not (tmp_path / "out").exists()


def test_the_runtimes_own_reason_is_not_lost_behind_its_source_location(cli, tmp_path):
    future = model("(float[4] x) => (float[4] y)", "y = Relu(x)", opset=999)
    done = cli("record", write(tmp_path, {"m.onnx": future}) / "m.onnx", "-o", "out")
    assert done.returncode == 2
    assert "failed: ONNX Runtime only" in done.stderr


@pytest.mark.parametrize("runtime", ["onnxruntime", "openvino"])
def test_made_up_inputs_are_named_briefly_and_given_ones_are_not(cli, tmp_path, runtime):
    inputs = "float[n, 2] a, float[2] given, float b, float[2] c, float[2] d, float[2] e"
    content = model(f"({inputs}) => (float[n, 2] y)", "y = Sum(a, given, b, c, d, e)")
    write(tmp_path, {"m.onnx": content})
    np.save(tmp_path / "given.npy", np.zeros(2, np.float32))
    cli("record", "m.onnx", "-o", "in", "--input", "given.npy", "--runtime", runtime, *QUICK)
    perfsite.analyze(tmp_path / "in", tmp_path / "data")
    found = rules(Data(tmp_path / "data")["profile-1.json.gz"])["made-up-inputs"]
    assert (found["kind"], found["severity"]) == ("caveat", "info")
    assert found["title"] == (
        "The model ran on made-up values for a (1×2), b (scalar), c (2) and 2 more, "
        "with the batch taken as 1"
    )


# With so short a budget it takes the fewest rounds.
IN_TURNS = ["--shape", "batch=64", "--iterations", "20", "--threads", "1", "--time-budget", "1"]


def test_a_wider_model_recorded_in_turns_fails_the_gate(cli, tmp_path, monkeypatch):
    time_by_weights(monkeypatch)
    network(tmp_path / "old.onnx")
    network(tmp_path / "new.onnx", wide=4)
    done = cli("record", "new.onnx", "--against", "old.onnx", "-o", "in", *IN_TURNS)
    assert (done.returncode, "Latency: " in done.stderr) == (0, True)
    found = perfsite.compare(tmp_path / "in/baseline", tmp_path / "in/candidate")
    assert (found["verdict"], found["evidence"]) == ("regressed", "rounds")
    assert found["interval"][0] < found["latency_change"] < found["interval"][1]
    assert found["candidate"]["cpu_us"] > found["baseline"]["cpu_us"]
    assert "/block.4/" in found["reason"]
    assert cli("build", "in", "--fail-on-regression").returncode == 1
    [page] = (tmp_path / "site/comparisons").iterdir()
    assert "rounds in turns" in page.read_text(encoding="utf-8")


def test_another_python_runs_the_baseline_and_needs_no_perfsite(cli, tmp_path):
    network(tmp_path / "m.onnx")
    lacking = "import sys; sys.modules['msgspec'] = sys.modules['onnx'] = None"
    older = "import onnxruntime; onnxruntime.__version__ = '0.1'"
    script = f'#!/bin/sh\nPYTHONPATH="{tmp_path}/site" exec "{sys.executable}" "$@"\n'
    write(tmp_path, {"site/sitecustomize.py": f"{lacking}\n{older}", "python": script})
    (tmp_path / "python").chmod(0o755)
    options = ["--against-python", tmp_path / "python", "--time-budget", 1, "--iterations", 5]
    assert cli("record", "m.onnx", "-o", "in", *options).returncode == 0
    found = perfsite.compare(tmp_path / "in/baseline", tmp_path / "in/candidate")
    assert any(caveat.startswith("ONNX Runtime: 0.1 against 1.") for caveat in found["caveats"])


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("--against absent.onnx", "absent.onnx: It cannot be read"),
        ("--against-python ./absent", "it cannot be started"),
        ("--against-python false", "died with status 1"),
    ],
)
def test_a_baseline_that_cannot_run_is_named_and_nothing_is_written(
    cli, tmp_path, arguments, words
):
    network(tmp_path / "m.onnx")
    done = cli("record", "m.onnx", *arguments.split(), "-o", "out")
    assert (done.returncode, words in done.stderr) == (2, True)
    assert not (tmp_path / "out").exists()
