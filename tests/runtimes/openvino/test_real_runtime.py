"""OpenVINO itself runs a model: under benchmark_app, and under perfsite record."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import perfsite
from support.data import Data, rules, write
from support.models import model

BODY = """
    c = Conv(x, k) r = Relu(c) p = GlobalAveragePool(r) f = Flatten(p)
    m = MatMul(f, w) a = Add(m, b) t = Tanh(a) y = MatMul(t, v)
"""
WEIGHTS = {"k": (64, 16, 3, 3), "w": (64, 2048), "b": (2048,), "v": (2048, 512)}
PRODUCTS = {"c": 8 * 64 * 30 * 30 * 16 * 9, "m": 8 * 64 * 2048, "y": 8 * 2048 * 512}


@pytest.fixture(autouse=True)
def _model(tmp_path):
    content = model("(float[batch, 16, 32, 32] x) => (float[batch, 512] y)", BODY, **WEIGHTS)
    write(tmp_path, {"in/net.onnx": content})


@pytest.mark.parametrize("flags", [[], ["-json_stats"]], ids=["csv", "json"])
def test_benchmark_apps_files_are_one_recording_on_the_source_model(tmp_path, flags):
    command = "-m net.onnx -shape x[8,16,32,32] -niter 20 -hint latency -exec_graph_path graph.xml"
    reports = "-report_type detailed_counters -report_folder ."
    log = subprocess.check_output(
        [Path(sys.executable).with_name("benchmark_app"), *f"{command} {reports}".split(), *flags],
        cwd=tmp_path / "in",
        env=os.environ | {"CI": "true"},  # which turns its telemetry off
    )
    perfsite.analyze(write(tmp_path / "in", {"console.log": log}), tmp_path / "data", strict=True)
    data = Data(tmp_path / "data")
    [entry] = data.index["recordings"]
    doc = data[entry["id"]]
    assert (len(entry["sources"]), entry["model"], doc["iterations"]["count"]) == (
        4,
        "net.onnx",
        20,
    )
    source = doc["source"]
    timed = {
        name: macs
        for name, macs, us in zip(source["ids"], source["macs"], source["time_us"], strict=True)
        if macs and us
    }
    assert timed == PRODUCTS


def test_shapes_that_took_turns_are_told_and_give_no_batch(tmp_path):
    command = "-m net.onnx -data_shape x[1,16,32,32][3,16,32,32] -pcseq -pcsort sort -niter 8"
    reports = "-api async -exec_graph_path g.xml -report_type detailed_counters -json_stats"
    log = subprocess.check_output(
        [Path(sys.executable).with_name("benchmark_app"), *f"{command} {reports}".split()],
        cwd=tmp_path / "in",
        env=os.environ | {"CI": "true"},
    )
    perfsite.analyze(write(tmp_path / "in", {"console.log": log}), tmp_path / "data")
    data = Data(tmp_path / "data")
    [entry] = data.index["recordings"]
    doc = data[entry["id"]]
    assert ("shapes-in-turn" in rules(doc), "batch" in doc["labels"]) == (True, False)
    assert doc["edges"]
    assert not any(node["macs"] for node in doc["nodes"])


def test_two_runtimes_are_recorded_and_compared_layer_by_layer(cli, tmp_path):
    runs = 300  # five probes need 15 ms of runs, even where a run takes only 0.05 ms
    for runtime in ("onnxruntime", "openvino"):
        options = ["--runtime", runtime, "--shape", "batch=8", "--threads", 1, "--iterations", runs]
        assert cli("record", "in/net.onnx", "-o", f"both/{runtime}", *options).returncode == 0
    [entry] = perfsite.build(tmp_path / "both", tmp_path / "site", strict=True).comparisons
    assert [len(entry.baseline), len(entry.candidate)] == [3, 3]
    recorded = Data(tmp_path / "site/data")
    docs = [recorded[own["id"]] for own in recorded.index["recordings"]]
    assert {doc["iterations"]["warmup"] for doc in docs if doc["runtime"] == "openvino"} == {1}
    found = perfsite.compare(tmp_path / "both/onnxruntime", tmp_path / "both/openvino")
    assert (found["evidence"], found["obstacle"]) == ("probe", None)
    shared = [g["source_nodes"] for g in found["groups"] if g["baseline_us"] and g["candidate_us"]]
    assert all(sum(name in names for names in shared) == 1 for name in PRODUCTS)
    assert all(len(PRODUCTS.keys() & set(names)) <= 1 for names in shared)
    page = (tmp_path / "site" / entry.data).with_suffix(".html").read_text(encoding="utf-8")
    assert "ONNX Runtime → OpenVINO" in page


def test_two_models_take_turns_under_it(cli, tmp_path):
    options = ["--against", "in/net.onnx", "--runtime", "openvino", "--time-budget", 1]
    assert cli("record", "in/net.onnx", "-o", "out", *options).returncode == 0
    found = perfsite.compare(tmp_path / "out/baseline", tmp_path / "out/candidate")
    assert (found["evidence"], found["candidate"]["runtime"]) == ("rounds", "openvino")


@pytest.mark.parametrize(
    ("flags", "words"), [("--provider QUANTUM", "has only"), ("--optimization none", "takes no")]
)
def test_what_it_cannot_do_is_refused(cli, flags, words):
    done = cli("record", "in/net.onnx", "-o", "out", "--runtime", "openvino", *flags.split())
    assert (done.returncode, words in done.stderr) == (2, True)
