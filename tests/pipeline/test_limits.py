"""Each limit is refused with its cause, by a process whose memory and CPU time are capped."""

import gzip
import io
import json
import resource
import subprocess
import sys
import tarfile
import zipfile

import pytest
from onnx import helper

from perfsite.files import limits
from support.archives import zipped
from support.data import Data, write
from support.ort import simple
from support.samples import SAMPLES

GIB = 1 << 30
ZEROS = gzip.compress(bytes(1 << 24))  # gzip files can be joined


def capped():
    resource.setrlimit(resource.RLIMIT_DATA, (int(1.5 * GIB),) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (60, 60))


def zip_bomb():
    """Its directory has the size that the test needs, to spare the packing."""
    with zipfile.ZipFile(out := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("p.json", bytes(1 << 20))
        archive.infolist()[0].file_size = 20 * GIB
    return out.getvalue()


def tar_bomb(kind=tarfile.REGTYPE):
    item = tarfile.TarInfo("p.json")
    item.size, item.type = 4 * GIB, kind
    return gzip.compress(item.tobuf()) + ZEROS * 256


def many_nodes():
    graph = helper.make_graph([], "g", [], [])
    graph.node.extend([helper.make_node("Relu", ["x"], ["y"])] * 500_001)
    return helper.make_model(graph).SerializeToString()


def deep_model():
    """Written by hand, since protobuf itself refuses to."""

    def field(number, content):
        size, digits = len(content), bytearray()
        while size > 127:
            digits.append(size & 127 | 128)
            size >>= 7
        return bytes([number << 3 | 2, *digits, size]) + content

    graph = field(2, b"n" * 5000)
    for _ in range(100):
        graph = field(1, field(5, field(6, graph)))
    return b"\x08\x08" + field(7, graph)


def long_record(kind, word):
    head, tail = SAMPLES[kind].encode().split(word, 1)
    return gzip.compress(head + word) + gzip.compress(b"x" * (1 << 24)) * 200 + gzip.compress(tail)


DEEP = "[" * 100_000 + "]" * 100_000
CASES = {
    "a zip of 20 GiB": (zip_bomb, "It would unpack from"),
    "a tar of 4 GiB": (tar_bomb, "It would unpack from"),
    "a tar header of 4 GiB": (lambda: tar_bomb(tarfile.GNUTYPE_LONGNAME), "cut off or damaged"),
    "100,001 entries": (
        lambda: zipped(dict.fromkeys(map(str, range(100_001)), b"")),
        "over 100,000 entries",
    ),
    "a profile's record": (
        lambda: long_record("ort-profile", b'"op_name" : "Loop'),
        "larger than 64 MiB",
    ),
    "a trace's record": (lambda: long_record("kineto", b"aten::"), "larger than 64 MiB"),
    "a table's row": (lambda: long_record("nsys-summary", b"void"), "larger than 64 MiB"),
    "a whole document": (lambda: long_record("timeline", b'"end": 30000}'), "more than 1 GiB"),
    "nesting in a document": (
        lambda: SAMPLES["trt-layers"].replace('"Device"', DEEP, 1),
        "200 levels",
    ),
    "nesting in a record": (
        lambda: SAMPLES["kineto"].replace('"correlation"', f'"x": {DEEP}, "y"', 1),
        "200 levels",
    ),
    "nesting in a model": (deep_model, "200 levels"),
    "nodes in a model": (many_nodes, "500,000 nodes"),
    "nodes in an engine": (
        lambda: json.dumps({"Layers": ["n"] * 500_001, "Bindings": []}),
        "500,000 nodes",
    ),
}


def status_of(tmp_path, *options):
    write(tmp_path / "in", {"good.json": simple()})
    command = [sys.executable, "-m", "perfsite", "analyze", "in", "-o", "data", "-j1", *options]
    done = subprocess.run(
        command, cwd=tmp_path, preexec_fn=capped, capture_output=True, check=False
    )
    assert done.returncode == 0, done.stderr
    data = Data(tmp_path / "data")
    assert list(data.entries) == ["good.json"]
    return data.status("bad")


@pytest.mark.parametrize("case", CASES)
def test_a_limit_costs_one_input(tmp_path, case):
    make, cause = CASES[case]
    write(tmp_path / "in", {"bad": make()})
    status, message = status_of(tmp_path)
    assert status == "failed"
    assert cause in message


def test_a_file_of_over_32_gib_is_refused(tmp_path):
    with (write(tmp_path / "in", {"bad": simple()}) / "bad").open("ab") as file:
        file.truncate(33 * GIB)  # sparse
    assert "more than 32 GiB once unpacked" in status_of(tmp_path)[1]


def test_the_option_sets_the_limit_of_what_is_compressed(tmp_path):
    write(tmp_path / "in", {"bad": gzip.compress(simple().text().encode()) + ZEROS * 256})
    assert "--max-file-size" in status_of(tmp_path, "--max-file-size", "0.03")[1]


def test_a_record_beyond_the_limit_is_refused_at_the_end_of_a_profile_too(analyze, monkeypatch):
    monkeypatch.setattr(limits, "RECORD_BYTES", 10_000)
    endless = simple().text().rstrip("]\n") + ',{"name":"' + "a" * 20_000
    status, message = analyze({"p.json": endless, "q.json": simple()}).status("p.json")
    assert (status, "larger than" in message) == ("failed", True)
