import json

import pytest

from support.data import write
from support.ort import Profile, floats, node, simple


@pytest.fixture
def colors(cli, tmp_path):
    def run(files, *args):
        write(tmp_path, files)
        assert cli("trace-color", "--input", "p.json", "--output", "c.json", *args).returncode == 0
        return json.loads((tmp_path / "c.json").read_text())

    return run


def profile():
    result = Profile()
    for time in (9000, 100, 100, 100, 130):
        result.run(
            node("mm", time, "MatMul", "Js", floats(2)),
            node("copy", 7, "MemcpyToHost", "Js", [{"int64": [2]}]),
            node("noise", 3, "RandomNormal", inputs=[]),
        )
    return result


def test_the_steady_median_by_default(colors):
    assert colors({"p.json": profile()}) == {
        "mm": {"dur": 100, "provider": "Js", "dtype": "float"},
        "copy": {"dur": 7, "provider": "CPY", "dtype": "int64"},
        "noise": {"dur": 3, "provider": "CPU", "dtype": ""},
    }


def test_the_last_iteration_on_request(colors):
    wrapped = json.dumps({"traceEvents": profile().events})
    assert colors({"p.json": wrapped}, "--iteration", "last")["mm"]["dur"] == 130


def test_webgpu_times_replace_those_of_js_nodes(colors):
    rows = [
        {"name": "mm", "time": 40.5},
        {"name": "mm", "time": 2},
        {"name": "noise", "time": 99},
    ] * 5
    files = {"p.json": profile(), "gpu.json": json.dumps(rows)}
    result = colors(files, "--webgpu", "gpu.json")
    assert {name: color["dur"] for name, color in result.items()} == {
        "mm": 42.5,
        "copy": 7,
        "noise": 3,
    }
    assert colors(files, "--webgpu", "gpu.json", "--iteration", "last")["mm"]["dur"] == 2


@pytest.mark.parametrize(
    ("source", "target", "cause"),
    [
        ("gone.json", "c.json", "gone.json: It cannot be read"),
        ("x.txt", "c.json", "not an ONNX Runtime"),
        ("p.json", "p.json", "is an input"),
    ],
)
def test_a_bad_file_exits_1(cli, tmp_path, source, target, cause):
    write(tmp_path, {"p.json": simple(), "x.txt": "hello"})
    done = cli("trace-color", "--input", source, "--output", target)
    assert done.returncode == 1
    assert cause in done.stderr
    assert (tmp_path / "p.json").read_text() == simple().text()


def test_events_without_start_times_are_read_in_order(colors):
    events = [
        {"cat": "Op", "name": f"{name}_kernel_time", "dur": dur, "args": {"op_name": "Add"}}
        for name, dur in (("a", 50), ("b", 20), ("a", 50), ("b", 20))
    ]
    assert {
        name: color["dur"] for name, color in colors({"p.json": json.dumps(events)}).items()
    } == {"a": 50, "b": 20}
