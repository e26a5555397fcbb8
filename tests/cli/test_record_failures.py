"""A recording that hangs, is ended or runs out of space leaves nothing behind, and loses nothing."""

import os
import resource
import signal
import subprocess
import sys

import psutil
import pytest

from perfsite import PerfsiteError
from perfsite.commands.record import Target, Wanted, process
from perfsite.recorder import Loaded, RecordError, Runs, Spent, runner
from perfsite.recorder.on_onnxruntime import check_profile
from support.data import tree, write
from support.processes import kill_survivors
from support.recordings import QUICK, endless, product, request

RECORD = [sys.executable, "-m", "perfsite", "record"]
# A Python that says when it has started, and is then stuck in native code with the GIL held.
STUCK = """#!/bin/sh
"{python}" -c 'import ctypes, os
os.setpgid(0, 0)
open("started", "w").close()
ctypes.PyDLL(None).sleep(999)' &
wait
"""


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    (tmp_path / "scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "scratch"))
    monkeypatch.setattr("tempfile.tempdir", None)
    return tmp_path / "scratch"


def test_a_model_that_hangs_is_ended_with_the_cause_and_leaves_nothing(cli, tmp_path, scratch):
    write(tmp_path, {"m.onnx": endless()})
    done = cli("record", "m.onnx", "-o", "new/out", "--timeout", 1)
    assert (done.returncode, "took more than 1 s" in done.stderr) == (2, True)
    assert not (tmp_path / "new").exists()
    assert not list(scratch.glob("perfsite-*"))


def test_every_inference_counts_as_progress(tmp_path):
    class Idle(runner.Runner):
        load = prepare = infer = answer = explain = start_profile = end_profile = lambda _: None
        loaded = Loaded([], {}, False, [])

    reports = []
    Idle(
        request(write(tmp_path, {"m.onnx": product()}) / "m.onnx"), lambda: reports.append(True)
    ).run(7)
    assert len(reports) == 7


@pytest.mark.parametrize("ending", ["SIGTERM", "SIGHUP", "SIGINT", "SIGKILL"])
def test_no_process_outlives_the_command(cli, tmp_path, scratch, ending):
    write(tmp_path, {"m.onnx": product(), "python": STUCK.format(python=sys.executable)})
    (tmp_path / "python").chmod(0o755)
    os.mkfifo(tmp_path / "started")
    cli("record", "m.onnx", "-o", "out", *QUICK)
    before, number = tree(tmp_path / "out"), signal.Signals[ending]
    parent = subprocess.Popen(
        [*RECORD, "m.onnx", "-o", "out", "--against-python", tmp_path / "python"],
        cwd=tmp_path,
        preexec_fn=None if ending == "SIGKILL" else lambda: signal.signal(number, signal.SIG_DFL),
    )
    (tmp_path / "started").read_bytes()
    family = psutil.Process(parent.pid).children(recursive=True)
    parent.send_signal(number)
    assert parent.wait() == (-number if ending == "SIGKILL" else 128 + number)
    assert len(family) >= 2
    assert kill_survivors(family) == []
    if ending == "SIGKILL":
        assert before.items() <= tree(tmp_path / "out").items()
    else:
        assert (tree(tmp_path / "out"), list(scratch.glob("perfsite-*"))) == (before, [])


@pytest.mark.parametrize(("runtime", "runs"), [("onnxruntime", 200), ("openvino", 5000)])
def test_a_profile_that_finds_no_space_replaces_nothing(cli, tmp_path, runtime, runs):
    write(tmp_path, {"m.onnx": product()})
    cli("record", "m.onnx", "-o", "out", *QUICK)
    before = tree(tmp_path / "out")
    done = subprocess.run(
        [*RECORD, "m.onnx", "-o", "out", "--iterations", str(runs), "--runtime", runtime],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000)),
    )
    assert (done.returncode, "cut off" in done.stderr, "TMPDIR" in done.stderr) == (2, True, True)
    assert tree(tmp_path / "out") == before != {}


def test_a_profile_must_hold_every_run(tmp_path):
    profile = write(tmp_path, {"p": "[\n" + '{"name" :"model_run"},\n' * 3 + "{}\n]\n"}) / "p"
    check_profile(profile, 3)
    with pytest.raises(RecordError, match=r"holds 3 of 4 runs.*--iterations"):
        check_profile(profile, 4)


def test_a_cut_optimised_graph_is_a_failure(tmp_path, scratch):
    program = Target(write(tmp_path, {"m.onnx": product()}) / "m.onnx")
    with process.start(program, Wanted()) as running:
        running.start_profile(save_graph=True)
        [graph] = scratch.glob("*/optimized.onnx")
        graph.write_bytes(graph.read_bytes()[:100])
        with pytest.raises(PerfsiteError, match="optimised graph was cut off"):
            running.end_profile(Runs(), Spent(None, None, 0, 0))
