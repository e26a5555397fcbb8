"""The recordings of one model share the work that does not depend on their times."""

import json

import numpy as np

import perfsite
from perfsite.rendering.graph import views
from perfsite.runtimes.onnx import shapes
from support.data import ROOT, write
from support.models import model, record


def count_calls(monkeypatch, module, name):
    calls, original = [], getattr(module, name)
    monkeypatch.setattr(module, name, lambda *given: calls.append(1) or original(*given))
    return calls


def test_more_recordings_need_no_more_shape_inference_or_layouts(tmp_path, monkeypatch):
    inferred, drawn = (
        count_calls(monkeypatch, shapes, "infer"),
        count_calls(monkeypatch, views, "draw"),
    )
    counts = []
    for number in (2, 5):
        name = f"only{number}"  # so that nothing is remembered from another build
        body = f"{name} = MatMul (x, w) y = Softmax ({name})"
        content = model("(float[n, 8] x) => (float[n, 4] y)", body, w=(8, 4))
        files = record(content, tmp_path, x=np.ones((2, 8), np.float32))
        events = json.loads(files.pop("profile.json"))
        for run in range(number):
            files[f"run{run}/profile.json"] = json.dumps(
                [e | {"dur": e["dur"] + 0.1 * run} for e in events]
            )
        views.encode.cache_clear()
        built = perfsite.build(
            write(tmp_path / name, files), tmp_path / "site", jobs=1, cache=False
        )
        assert (len(built.recordings), len(built.comparisons)) == (number, number - 1)
        counts.append((len(inferred), len(drawn)))
        inferred.clear()
        drawn.clear()
    assert counts[0] == counts[1] and all(counts[0])


def test_a_build_with_no_change_imports_neither_altair_nor_onnx(cli_process, tmp_path, monkeypatch):
    monkeypatch.delenv("PERFSITE_NO_CACHE")
    monkeypatch.setenv("PERFSITE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    inputs = [ROOT / "inputs/encoder" / name for name in ("before", "after")]
    imported = []
    for _ in range(2):
        lines = cli_process("build", *inputs, "-o", "site").stderr.splitlines()
        imported.append({"altair", "onnx"} & {line.rpartition(" ")[2] for line in lines})
    assert imported == [{"altair", "onnx"}, set()]
