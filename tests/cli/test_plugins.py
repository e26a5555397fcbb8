"""A package adds a runtime, and no fault of its own stops a build."""

import ast
import gzip
import json
import shutil
import subprocess
import sys
from statistics import median

import pytest

from support.data import ROOT, Data, rules, write
from support.samples import SAMPLES

EXAMPLE = ROOT / "examples/perfsite-jax"
PLUGIN = """
from perfsite.plugin import *

def read(source):
    calls = [Iteration(100 * at, 50, [Span(0, 100 * at, {time})]) for at in range(9)]
    return [Capture("{name}", Graph([RawNode("n", "Op")]), timings=tabulate(calls))]

def sniff(head):
    return {sniff}

RUNTIME = Runtime("{name}", Traits(), (Reader("{name}", "Mine", Role.SEVERAL, sniff, read),))
"""


def install(folder, name, version="1.0", time="7", sniff='head.startswith(b"mine")', code=PLUGIN):
    shutil.rmtree(folder / "__pycache__", ignore_errors=True)
    write(folder, {
        f"{name}.dist-info/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n",
        f"{name}.dist-info/entry_points.txt": f"[perfsite.runtimes]\n{name} = {name}:RUNTIME\n",
        f"{name}.py": code.format(name=name, time=time, sniff=sniff),
    })  # fmt: skip


@pytest.fixture
def packages(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "packages"), prepend=":")
    write(tmp_path, {"in/a.dat": "mine", "in/p.json": SAMPLES["ort-profile"]})
    return tmp_path / "packages"


def test_the_example_gets_pages_a_comparison_and_a_history(cli_process, packages, tmp_path):
    pip = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--no-build-isolation"]
    subprocess.run([*pip, "--target", packages, EXAMPLE], check=True)
    assert "perfsite-jax 0.1.0" in cli_process("formats").stdout
    shutil.copytree(EXAMPLE / "traces", tmp_path / "traces")
    done = cli_process(
        "build",
        "traces",
        "-o",
        "site",
        "--warmup",
        0,
        "--history",
        "h",
        "--build-id",
        1,
        "--strict",
    )
    data = Data(tmp_path / "site/data")
    assert done.returncode == 0 and len(data.index["comparisons"]) == 1
    assert list((tmp_path / "site/trends").iterdir())
    found, events = (
        data["before.json.gz"],
        json.loads(gzip.decompress((EXAMPLE / "traces/before.json.gz").read_bytes()))[
            "traceEvents"
        ],
    )
    steps = [own["dur"] for own in events if "step_num" in own.get("args", {})]
    assert found["latency_us"]["median"] == pytest.approx(median(steps))
    [loop] = [node for node in found["nodes"] if node["op"] == "while"]
    assert loop["time_us"] < 0.1 * median(
        own["dur"] for own in events if own.get("name", "").startswith("while")
    )
    assert "loop-slices" in rules(found)
    shutil.rmtree(packages)
    assert cli_process("render", "site", "-o", "again").returncode == 0


def test_the_example_imports_only_the_door():
    trees = (ast.parse(path.read_text()) for path in EXAMPLE.glob("perfsite_jax/*.py"))
    names = {
        node.module for tree in trees for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)
    }
    assert {name for name in names if name.split(".")[0] == "perfsite"} == {"perfsite.plugin"}


def test_each_fault_of_a_plugin_costs_a_message_that_names_it(cli_process, packages, tmp_path):
    install(packages, "a_first")
    install(packages, "b_second")
    install(packages, "c_absent", code="import nothing_of_this_name")
    install(packages, "d_rude", sniff="1 / 0")
    install(packages, "e_failing", time="1 / 0", sniff='head == b"other"')
    write(tmp_path, {"in/b.dat": "other"})
    done = cli_process("analyze", "in", "-o", "data")
    data = Data(tmp_path / "data")
    assert done.returncode == 0 and "c_absent (c_absent 1.0) did not load" in done.stderr
    assert data["a.dat"]["runtime"] == "a_first" and data.status("p.json")[0] == "ok"
    assert "though b_second 1.0 could too" in data.status("a.dat")[1]
    assert "d_rude 1.0 failed on it" in data.status("p.json")[1]
    assert (
        data.status("b.dat")[0] == "failed"
        and "e_failing 1.0 cannot read it" in data.status("b.dat")[1]
    )


def test_a_new_version_of_a_plugin_is_not_served_from_the_cache(
    cli_process, packages, tmp_path, monkeypatch
):
    monkeypatch.delenv("PERFSITE_NO_CACHE")
    for version, time in (("1.0", 7), ("1.1", 11)):
        install(packages, "mine", version, time)
        cli_process("analyze", "in", "-o", "data")
        assert Data(tmp_path / "data")["a.dat"]["nodes"][0]["time_us"] == time


def test_a_plugin_in_the_working_folder_is_not_loaded(cli_process, packages, tmp_path):
    install(tmp_path, "mine", code="open('ran', 'w')")
    assert (
        cli_process("analyze", ".", "-o", "data").returncode == 0
        and not (tmp_path / "ran").exists()
    )
