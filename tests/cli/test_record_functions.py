"""A Python function is a target, and its request is one benchmark."""

import pytest

import perfsite
from perfsite.commands.record import Target, Wanted, peaks, process
from support.data import Data, tree, write
from support.recordings import product

PLAIN = """
import asyncio, time
from beside import VALUES

print("what it prints is no answer")

def quick():
    time.sleep(0.001)
    return VALUES

def slow():
    time.sleep(0.03)
    return VALUES

def wrong():
    return [3.0, 4.5]

def sized(batch, mode):
    assert isinstance(batch, int) and mode == "greedy"
    time.sleep(0.01 * batch)

def busy():
    end = time.thread_time() + 0.005
    while time.thread_time() < end:
        pass
    time.sleep(0.005)

def lazy():
    time.sleep(0.005)
    yield 1

async def awaited():
    await asyncio.sleep(0.005)

def _inner():
    raise ValueError("no such voice")

def failing():
    _inner()

def endless():
    time.sleep(600)
"""
MODELS = """
import pathlib, time
import numpy as np, onnxruntime, openvino

here = pathlib.Path(__file__).parent
encoder = onnxruntime.InferenceSession(here / "m.onnx")
decoder = openvino.Core().compile_model(str(here / "m.onnx"), "CPU")
unused = onnxruntime.InferenceSession((here / "m.onnx").read_bytes())
[given] = encoder.get_inputs()
x = np.ones([size if isinstance(size, int) else 1 for size in given.shape], "f4")

def answer():
    encoder.run(None, {given.name: x})
    time.sleep(0.002)
    return [decoder(x)[0] for _ in range(3)]
"""
QUICKLY = {"iterations": 6, "repeats": 1, "threads": 1}


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    files = {"bench.py": PLAIN, "beside.py": "VALUES = [3.0, 4.0]", "models.py": MODELS}
    write(tmp_path / "code", files | {"m.onnx": product()})
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(peaks, "measure", lambda _: None)


def test_a_request_is_one_benchmark_whose_parts_have_their_own_nodes(tmp_path):
    before = tree(tmp_path / "code")
    perfsite.record("code/models.py:answer", "r", **QUICKLY)
    (tmp_path / "code/models.py").write_text("raise SystemExit('build ran the code')")
    result = perfsite.build("r", "site", strict=True)
    data = Data(tmp_path / "site/data")
    [benchmark] = data.index["benchmarks"]
    doc = data[benchmark["id"]]
    assert [(own["name"], own["calls"]) for own in doc["parts"]] == [("encoder", 1), ("decoder", 3)]
    assert doc["outside_us"] >= 2000 and not benchmark["profiled"]
    runtimes = {own: data[f"parts/{own}/profile-1.json.gz"] for own in ("encoder", "decoder")}
    assert [own["runtime"] for own in runtimes.values()] == ["onnxruntime", "openvino"]
    assert all(any(node["source_nodes"] for node in own["nodes"]) for own in runtimes.values())
    assert result.models and {n for n in tree(tmp_path / "code") if "pycache" not in n} == set(
        before
    )


def test_a_race_holds_each_against_the_first(tmp_path):
    targets = [f"code/bench.py:{name}" for name in ("quick", "slow", "wrong")]
    perfsite.record(targets, "r", time_budget=1, **QUICKLY)
    result = perfsite.build("r", "site")
    assert {own.baseline[0] for own in result.comparisons} == {"quick/profile-1.json.gz"}
    slow, wrong = (perfsite.compare("r/quick", f"r/{name}") for name in ("slow", "wrong"))
    assert (slow["outputs"]["verdict"], slow["evidence"]) == ("same", "rounds")
    assert wrong["outputs"]["error"] == pytest.approx(0.1)
    [page] = (tmp_path / "site/families").iterdir()
    assert "the quickest comes first" in page.read_text(encoding="utf-8")


def test_a_sweep_passes_keywords_of_their_own_types():
    perfsite.record("code/bench.py:sized", "r", sweep=["batch=1,3", "mode=greedy"], **QUICKLY)
    table = perfsite.table("r", "benchmarks")
    assert list(table["labels.batch"]) == [1, 3]
    assert (table["latency_us"] >= [10_000, 30_000]).all()


@pytest.mark.parametrize("name", ["lazy", "awaited"])
def test_a_generator_and_a_coroutine_are_timed_to_their_end(name):
    perfsite.record(f"code/bench.py:{name}", "r", **QUICKLY)
    assert perfsite.table("r", "benchmarks")["latency_us"].item() >= 5000


def test_the_cpu_clocks_count_work_and_leave_out_sleep():
    with process.start(Target.parse("code/bench.py:busy"), Wanted(threads=1)) as running:
        runs = running.run(3)
    for wall_us, cpu_us, caller_us in zip(runs.wall_us, runs.cpu_us, runs.caller_us, strict=True):
        assert min(cpu_us, caller_us) >= 5000
        assert max(cpu_us, caller_us) < wall_us - 2500


def test_an_exception_comes_with_the_users_own_lines(cli, tmp_path):
    done = cli("record", "code/bench.py:failing", "-o", "r")
    assert done.returncode == 2 and "ValueError: no such voice" in done.stderr
    frames = [
        line.split()[2] for line in done.stderr.splitlines() if line.startswith("  bench.py:")
    ]
    assert frames == ["failing:", "_inner:"] and not (tmp_path / "r").exists()


@pytest.mark.parametrize(
    ("target", "options", "words"),
    [
        ("code/bench.py:absent", {}, "no such function. The file has: quick, slow"),
        ("code/bench.py:sized", {}, "must take no arguments"),
        ("code/bench.py", {}, "name the function"),
        ("code/absent.py:quick", {}, "no such file"),
        ("code/bench.py:quick", {"shape": "batch=2"}, "--shape is for models"),
        ("code/bench.py:endless", {"timeout": 1}, "took more than 1 s"),
        ("code/m.onnx@tvm", {}, "onnxruntime or openvino"),
        ("code/m.onnx", {"repeats": 0}, "--repeats must be 1 or more"),
        ("code/m.onnx", {"optimization": "most"}, "must be one of none"),
    ],
)
def test_a_wrong_target_or_option_is_named(target, options, words):
    with pytest.raises(perfsite.PerfsiteError, match=words):
        perfsite.record(target, "r", **options)


def test_two_runtimes_race_on_one_model_and_replace_the_last_race(tmp_path):
    perfsite.record(["code/bench.py:quick", "code/bench.py:wrong"], "r", time_budget=1, **QUICKLY)
    perfsite.record(["code/m.onnx", "code/m.onnx@openvino"], "r", time_budget=1, **QUICKLY)
    assert sorted(own.name for own in (tmp_path / "r").glob("[!.]*")) == ["m", "m-openvino"]
    assert set(perfsite.table("r", "benchmarks")["runtime"]) == {"ONNX Runtime", "OpenVINO"}
    assert perfsite.compare("r/m", "r/m-openvino")["outputs"]["verdict"] == "same"
