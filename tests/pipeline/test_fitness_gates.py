"""The gates and budgets on outputs and memory, on synthetic recordings."""

import json

import numpy as np
import pytest

import perfsite
from support.data import Data, write
from support.models import model, record
from support.runs import add_header

MB = 1_000_000


@pytest.fixture(scope="module")
def profile(tmp_path_factory):
    content = model("(float[4] x) => (float[4] y)", "y = Relu(x)")
    files = record(content, tmp_path_factory.mktemp("real"), x=np.ones(4, np.float32))
    return files["profile.json"].decode()


@pytest.fixture
def folder(profile, tmp_path):
    """Its outputs are `scale` times the usual ones."""

    def make(name, scale=1.0, inputs="i", peak=100 * MB, outputs=("y",), **sketch):
        usual = {"precision": "fp32", "shape": [100], "count": 100, "sums": [0.6, 0.8]}
        kept = [usual | {"name": own, "norm": 10 * scale} | sketch for own in outputs]
        about = {
            "sketches": {"id": name, "inputs": inputs, "samples": 1, "is_made_up": False, "outputs": kept},
            "footprint": {"peak_bytes": peak, "file_bytes": 5 * MB, "load_us": 2000, "first_run_us": 50},
        }  # fmt: skip
        if not inputs:
            del about["sketches"]
        return write(tmp_path / name, {"p.json": add_header(profile, about)})

    return make


@pytest.fixture(params=["baseline", "history"])
def gate(request, folder, tmp_path):
    """Gives the gates' report of a second build, held against a first in either way."""

    def run(gates, first=None, **second):
        old, site = folder("old", **first or {}), tmp_path / "site"
        if request.param == "baseline":
            against = {"baseline": perfsite.build(old, tmp_path / "earlier").output}
        else:
            perfsite.build(old, site, history=tmp_path / "kept", build_id="1")
            against = {"history": tmp_path / "kept", "build_id": "2"}
        try:
            return perfsite.build(folder("new", **second), site, **against, **gates).gates
        except perfsite.GateError as error:
            return error.result.gates

    return run


@pytest.mark.parametrize(
    ("gates", "change", "result", "words"),
    [
        ({"max_error": 5}, {"scale": 1.04}, "passed", "differ by about 4.0%, within"),
        ({"max_error": 5}, {"scale": 1.06}, "failed", "differ by about 6.0%, over"),
        ({"max_error": 5}, {"outputs": ["renamed"]}, "passed", "are the same"),
        ({"max_error": 5}, {"inputs": "other"}, "not compared", "other inputs"),
        ({"max_error": 5}, {"inputs": None}, "not compared", "the candidate has none"),
        ({"max_error": 5}, {"sums": []}, "not compared", "Too small"),
        ({"max_error": 5}, {"scale": 1.2, "own_error": 0.2}, "not compared", "between runs"),
        ({"fail_on_regression": True}, {"scale": 2}, "passed", "only --max-error would fail"),
        ({"fail_on_regression": True}, {"non_finite": 1}, "failed", "y holds NaN"),
        ({"fail_on_regression": True}, {"outputs": []}, "failed", "y is gone"),
        ({"max_error": 5}, {"shape": [2, 50]}, "failed", "y is 2×50, and was 100"),
        ({"max_memory_growth": 10}, {"peak": 109 * MB}, "passed", "100 MB → 109 MB"),
        ({"max_memory_growth": 10}, {"peak": 111 * MB}, "failed", "+11.0%, over the 10%"),
        ({"max_memory_growth": 10}, {"peak": None}, "not compared", "peak memory of both sides"),
    ],
)
def test_each_gate_says_what_it_found(gate, gates, change, result, words):
    report = gate(gates, **change)
    assert report.result == result
    assert any(words in check.text for check in report.checks), report.checks


def test_whole_numbers_have_no_rounding(folder):
    old = folder("old", precision=None)
    assert (
        perfsite.compare(old, folder("a", 1.00001, precision=None))["outputs"]["verdict"]
        == "different"
    )
    assert perfsite.compare(folder("b"), folder("c", 1.00001))["outputs"]["verdict"] == "same"


def test_a_history_keeps_the_errors_and_the_footprints(folder, tmp_path):
    for number, (scale, inputs) in enumerate([(1, "i"), (1, "i"), (3, "other"), (1.5, "i")]):
        own = folder(f"in{number}", scale, inputs, peak=number * MB)
        perfsite.build(own, tmp_path / "site", history=tmp_path / "kept", build_id=str(number))
    [series] = json.loads((tmp_path / "site/data/history.json").read_text())["series"]
    assert series["errors"] == [None, 0, None, 0.5]
    assert [own["peak_bytes"] for own in series["footprints"]] == [0, MB, 2 * MB, 3 * MB]
    assert "changed by about 50% in build 3" in (tmp_path / "site" / series["page"]).read_text()


@pytest.mark.parametrize(
    ("setting", "failure"),
    [
        ("memory_mb = 99", "peak memory is 100 MB, over its budget of 99.0 MB"),
        ("load_ms = 1.5", "load time is 2.00 ms, over"),
        ("device_memory_mb = 1", "has no device memory"),
        ("memory_mb = 101\nfile_mb = 5\nfirst_run_ms = 1", None),
    ],
)
def test_a_budget_can_hold_memory_and_start(folder, tmp_path, setting, failure):
    inputs = write(folder("in"), {"perfsite.toml": f'[[budget]]\nrecordings = "p.json"\n{setting}'})
    if failure:
        with pytest.raises(perfsite.GateError, match=failure):
            perfsite.build(inputs, tmp_path / "site")
    else:
        assert perfsite.build(inputs, tmp_path / "site").gates.result == "passed"
        assert Data(tmp_path / "site/data").index["benchmarks"][0]["load_us"] == 2000


def test_a_budget_of_nothing_is_refused(folder, tmp_path):
    inputs = write(folder("in"), {"perfsite.toml": '[[budget]]\nrecordings = "p.json"'})
    with pytest.raises(perfsite.PerfsiteError, match=r"needs one of latency_ms, .*memory_mb"):
        perfsite.build(inputs, tmp_path / "site")
