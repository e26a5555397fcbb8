"""The CSV files here are synthetic."""

import pytest

from support.data import write
from support.models import chain
from support.ort import Profile, node

SUMMARY = (
    "op_type,dur,count,pct,csum,avg,name\nConv,900,10,90,90,90,n1n1n1\nRelu,100,5,10,100,20,n2n2\n"
)
VERBOSE = (
    ',name,dur,op_type,count,I/O\n0,n1,450,Conv,1.0,"[a, b]"\n1,n1,450,Conv,1.0,x\n2,unused,,,,x\n'
)
PROFILE = Profile().runs(5, node("n1", 10, "Relu"))
FILES = {
    "a/a.onnx": chain(["Conv", "Relu"], ["n1", "n2"]),
    "a/model_traces/trace_records_summarized.csv": SUMMARY,
    "a/model_traces/trace_records_verbose.csv": VERBOSE,
    "a/model_traces/a_trace.json": Profile().runs(
        5, node("n1", 10, "Conv"), node("n2", 10, "Relu")
    ),
    "b/model_traces/b_trace.json": PROFILE,
    "b/model_traces/again.json": Profile().runs(9, node("n1", 10, "Relu")),
    "c/c.onnx": chain(["Sin", "Sin", "=Cos"], "xyz"),
}


@pytest.fixture
def stats(cli, tmp_path):
    def run(files, *args):
        return cli("op-stats", "--input", write(tmp_path / "in", files), *args).stdout.splitlines()

    return run


def test_each_model_counts_once_and_nodes_stand_apart(stats):
    assert stats(FILES, "--csv") == [
        "op_type,Total Count,Op Ratio",
        "Relu,14,58.333",
        "Conv,10,41.667",
        "",
        "op_type,Node Count,Op Ratio",
        "Sin,2,66.667",
        "'=Cos,1,33.333",
    ]


def test_equal_names_of_different_models_stay_apart(stats):
    assert stats(FILES, "--csv", "-v")[:3] == [
        "model,name,Total Count,Op Ratio",
        "b,n1,9,81.818",
        "a,n1,2,18.182",
    ]


def test_without_csv_it_prints_an_aligned_table(stats):
    lines = stats({"m_summarized.csv": SUMMARY.replace(",", ";").upper()})
    assert lines == [
        "Executions in 1 model",
        "op_type  Total Count  Op Ratio",
        "CONV              10    66.667",
        "RELU               5    33.333",
    ]


def test_a_recording_and_its_model_and_its_repeats_are_one(stats):
    files = {
        "m.onnx": chain(["Relu"], ["n1"]),
        "runs/1.json": PROFILE,
        "runs/2.json": Profile().runs(7, node("n1", 3)),
    }
    assert stats(files, "--csv") == ["op_type,Total Count,Op Ratio", "Relu,5,100.000"]


def test_a_bad_count_names_its_row(analyze):
    status, message = analyze(
        {"x.csv": SUMMARY.replace(",5,", ",many,"), "p.json": PROFILE}
    ).status("x.csv")
    assert status == "failed"
    assert message.startswith("Line 3: 'many' is not a number")
