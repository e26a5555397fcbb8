"""Inputs and machines that misbehave. test_output.py and test_schedule.py stop builds halfway."""

import errno
import re
import resource
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from onnx import TensorProto, helper

import perfsite
from support.data import Data, by_id, tree, write
from support.ort import Profile, node, simple
from support.samples import SAMPLES
from support.tensorrt import engine_files, layer

# The text just before one time in each format.
TIMES = {
    "ort-profile": r'"Node".*?"dur" :',
    "webgpu-timestamps": r'"time": ',
    "webgpu-console": r"execution time: ",
    "trt-profile": r'"averageMs" : ',
    "trt-times": r'"computeMs": ',
    "torch-trt-trace": r'"dur": ',
    "trex-metadata": r'Time": \[1, 9, 3, ',
    "trtexec-log": r"\[I\] (?=2\.00)",
    "kineto": r'"cat": "kernel"[^}]*?"dur": ',
    "timeline": r'"duration": ',
    "nsys-trace": r"\n1000000,",
    "nsys-summary": r"\n90\.0,",
    "op-counts": r"\nConv,",
}


@pytest.mark.parametrize("value", ["-5", "NaN", "Infinity", "1e999", "1e300"])
@pytest.mark.parametrize("kind", TIMES)
def test_an_impossible_time_is_reported_and_reaches_no_figure(analyze, kind, value):
    text, changed = re.subn(rf"({TIMES[kind]})[\d.]+", rf"\g<1>{value}", SAMPLES[kind], count=1)
    data = analyze({"bad": text, "good/p.json": simple()})
    status, message = data.status("bad")
    assert changed
    assert status in ("partial", "failed")
    assert "as a bug" not in message
    for content in tree(data.folder).values():
        assert not re.search(rb'(?<!variation)_us": ?(-|[\d.]+e\+?\d)', content)


def test_cyclic_graphs_are_drawn_and_keep_their_time(tmp_path):
    ring = [("a", ["x", "c"]), ("b", ["a", "b"]), ("c", ["b"])]
    ends = ([helper.make_tensor_value_info(name, TensorProto.FLOAT, [4])] for name in "xc")
    nodes = [helper.make_node("Sum", reads, [name], name) for name, reads in ring]
    files = engine_files([layer(name, inputs=reads, outputs=[name]) for name, reads in ring])
    files["m.onnx"] = helper.make_model(helper.make_graph(nodes, "g", *ends)).SerializeToString()
    files["ort.json"] = Profile().runs(3, *(node(name, 7, "Sum") for name in "abc"))
    result = perfsite.build(write(tmp_path / "in", files), tmp_path / "site", strict=True)
    data = Data(tmp_path / "site/data")
    assert sorted(data["m.onnx"]["edges"]) == [[0, 1], [1, 2], [2, 0]]
    assert by_id(data["layers.json"]) == dict.fromkeys("abc", 1000)
    assert data["ort.json"]["source"]["time_us"] == [7, 7, 7]
    assert len(result.comparisons) == 1
    assert "data-graph" in next(tmp_path.glob("site/models/m-*.html")).read_text()


def test_what_cannot_be_opened_costs_only_itself(analyze, monkeypatch):
    """Permissions do not bind root, whom CI often runs as, so the refusal is simulated."""

    def refusing(method):
        def call(path, *args, **options):
            if path.name.startswith("locked") and "w" not in options.get("mode", ""):
                raise PermissionError(errno.EACCES, "Permission denied")
            return method(path, *args, **options)

        return call

    for name in ("open", "iterdir"):
        monkeypatch.setattr(Path, name, refusing(getattr(Path, name)))
    data = analyze(dict.fromkeys(("locked.json", "locked/p.json", "p.json"), simple()))
    assert list(data.entries) == ["p.json"]
    for path in ("locked.json", "locked"):
        assert data.status(path)[0] == "failed"
        assert "Permission denied" in data.status(path)[1]


def test_links_that_lead_to_each_other_are_reported_as_inputs_and_refused_as_arguments(tmp_path):
    folder = write(tmp_path / "in", {"p.json": simple()})
    (folder / "a").symlink_to("b")
    (folder / "b").symlink_to("a")
    assert [item.path for item in perfsite.build(folder, tmp_path / "site").problems] == ["a", "b"]
    for inputs, output in ((folder / "a", tmp_path / "site"), (folder, folder / "a")):
        with pytest.raises(perfsite.PerfsiteError, match="in/a"):
            perfsite.build(inputs, output)


def test_a_disk_that_takes_no_more_leaves_the_earlier_site(tmp_path):
    def little_room():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

    perfsite.build(write(tmp_path / "in", {"p.json": simple()}), tmp_path / "site")
    before = tree(tmp_path / "site")
    command = [sys.executable, "-B", "-m", "perfsite", "build", "in", "--title", "Changed"]
    done = subprocess.run(
        command, cwd=tmp_path, preexec_fn=little_room, capture_output=True, text=True, check=False
    )
    assert done.returncode == 2
    assert "cannot write the output: File too large" in done.stderr
    assert tree(tmp_path / "site") == before
