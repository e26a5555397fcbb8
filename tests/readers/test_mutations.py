"""Damaged files give a result or a clear failure, and whatever is read can be drawn."""

import gzip
from dataclasses import replace

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from perfsite.analysis.choice import Choice
from perfsite.pipeline import reading, tasks
from perfsite.readers.source import Source
from perfsite.render.pages import model, recording
from perfsite.schema import Model, Recording
from support import gpu, scenes
from support.data import ROOT
from support.ort import Profile, floats, node
from support.tensorrt import chain, layers_text, log_text, profile_text, summary_line, times_text

LOOP = node(
    "loop",
    4,
    "Loop",
    body=[node("k", 9, provider="CUDA", inputs=floats(2), kernels=[("g", 5)])] * 2,
)
SAMPLES = {
    "ort": Profile().runs(3, node("a", 5, inputs=floats(2)), LOOP).text().encode(),
    "console": scenes.FILES["console.log"].encode(),
    "layers": layers_text(chain("a", "b", "c")).encode(),
    "layer times": profile_text([("a", 1), ("b", 2)]).encode(),
    "engine": (ROOT / "inputs/synthetic-engine/layers.json").read_bytes(),
    "times": times_text([1, 2, 3]).encode(),
    "log": log_text(
        "[I] Throughput: 5 qps",
        summary_line("GPU Compute Time", 2),
        "[I] Input binding for x with dimensions 1x2",
        "[I] === Profile (200 iterations ) ===",
        "[I] Time(ms) Avg.(ms) Time(%) Layer",
        "[I] 2.00 1.00 33.3 a",
    ).encode(),
    "csv": b"op_type,dur,count\nConv,900,10\nRelu,100,5\n",
    "trex": b'{"performance_summary": {"Throughput": 9.0, "GPU Compute Time": [1, 9, 3, 2, 4]}}',
    "onnx": (ROOT / "inputs/encoder/before/model.onnx").read_bytes(),
    "kineto": gpu.stepped([[(gpu.GEMM, 30), (gpu.RELU, 5)]] * 3).text().encode(),
    "timeline": gpu.timeline("ABC", "AD").encode(),
    "nsys trace": gpu.TRACE_CSV.encode(),
    "nsys summary": gpu.SUMMARY_CSV.encode(),
    "gzip": gzip.compress(scenes.decoding().text().encode(), mtime=0),
}
edits = st.lists(
    st.tuples(
        st.floats(0, 1),
        st.integers(0, 300),
        st.sampled_from([b"", b"0", b"-", b"9e9", b'"', b"\xff", b"]", b"null"]),
    ),
    min_size=1,
    max_size=4,
)


@pytest.mark.parametrize("sample", SAMPLES)
@given(edits=edits)
def test_a_damaged_file_never_surprises_us(tmp_path_factory, sample, edits):
    content = SAMPLES[sample]
    for place, length, patch in edits:
        at = int(place * len(content))
        content = content[:at] + patch + content[at + (length if length > 150 else length % 3) :]
    (path := tmp_path_factory.getbasetemp() / "mutated").write_bytes(content)
    source = Source("p.json", path)
    item, file = reading.fingerprint(hashed := tasks.hashed(source))
    done = (
        reading.run(tasks.Task((replace(hashed, kind=file.kind),), Choice()))
        if file
        else tasks.Done([item])
    )
    assert "as a bug" not in " ".join(done.verdicts[0].messages)
    for document in done.documents if file and file.kind != "op-counts" else ():
        view, shape = (model, Model) if file.kind == "onnx" else (recording, Recording)
        assert view.page("t", msgspec.json.decode(document, type=shape)).title == "t"
