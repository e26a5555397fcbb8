"""A damaged file gives the right result, a partial one or a clear failure. `make fuzz` tries more."""

import gzip
import json
from dataclasses import replace
from functools import lru_cache

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from perfsite.analysis.choice import Choice
from perfsite.pipeline.execution import tasks
from perfsite.pipeline.stages import analyze as reading
from perfsite.pipeline.stages import identify, scan
from perfsite.relate.compare import scenarios
from perfsite.rendering.pages import benchmark, comparison, model
from perfsite.rendering.site import files
from perfsite.rendering.site.plan import Job, Site
from perfsite.runtimes.registry import BY_KIND
from perfsite.schema import Entry, Input, Measurement, Model, recording
from perfsite.schema.benchmark import Benchmark, Outline
from support.archives import tarred, zipped
from support.data import ROOT
from support.samples import JSON, SAMPLES, every_format

PROFILE = SAMPLES["ort-profile"].encode()
FILES = every_format() | {
    "engine": (ROOT / "inputs/synthetic-engine/layers.json").read_bytes(),
    "model": (ROOT / "inputs/encoder/before/model.onnx").read_bytes(),
    "gzip": gzip.compress(PROFILE, mtime=0),
    "zip": zipped({"p.json": PROFILE}),
    "tar": tarred({"p.json": PROFILE}, "w")[: len(PROFILE) + 2048],
    "tar.gz": gzip.compress(tarred({"p.json": PROFILE}, "w"), mtime=0),
}
# The other formats are rows with no end mark, so a cut between two rows leaves a whole, shorter file.
WITH_AN_END = [
    *JSON,
    "trtexec-log",
    "openvino-graph",
    "openvino-console",
    "nsys-summary",
    "nsys-sqlite",
    "gzip",
    "zip",
    "tar",
    "tar.gz",
]
edits = st.lists(
    st.tuples(
        st.floats(0, 1),
        st.integers(0, 300),
        st.sampled_from([b"", b"0", b"-", b"9e9", b"e999", b"NaN", b'"', b"\xff", b"]", b"null"]),
    ),
    min_size=1,
    max_size=4,
)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    """The statuses and the documents of a file, or of what an archive holds."""
    path = tmp_path_factory.mktemp("mutations") / "p.json"

    @lru_cache(maxsize=8)  # each damaged file is held against the same whole one
    def run(content):
        path.unlink(missing_ok=True)
        path.write_bytes(content)
        found = scan.scan([path], [], [], None)
        verdicts, docs = list(found.passed_over), []
        for file in (tasks.hashed(item.source) for item in found.files):
            item, known = (file, None) if isinstance(file, Input) else identify.fingerprint(file)
            done = tasks.Done([item])
            if known:
                done = reading.run(tasks.Task((replace(file, kind=known.kind),), Choice()))
            verdicts += done.statuses
            shape = {"onnx": Model, "op-counts": dict, "tuning": dict}.get(item.kind, Measurement)
            docs += [document.decode(shape) for document in done.documents]
        for verdict in verdicts:
            assert verdict.status == "ok" or verdict.messages
            assert "as a bug" not in " ".join(verdict.messages)
        return {verdict.status for verdict in verdicts}, docs

    return run


def make_benchmark(doc):
    entry, latencies = Entry(id="t", sources=[], data=""), {doc.scenario: doc.latency}
    return Benchmark([entry], "t", Outline(), latencies, [recording.encode([doc])])


def draw(page):
    job = Job(Site("t", None, ""), Entry(id="t", sources=[], data=""), "t.html")
    return dict(files.finish(job, [page]))["t.html"].read()


def totals(docs):
    return [
        (
            doc.latency_us,
            doc.iterations.count,
            [(node.time_us, node.executions) for node in doc.nodes],
            [(device.kernels, device.busy_us) for device in doc.devices],
        )
        for doc in docs
    ]


def assert_right_or_flagged(read, sample, content):
    statuses, docs = read(content)
    assert statuses != {"ok"} or totals(docs) == totals(read(FILES[sample])[1])


def test_every_format_has_a_sample(read):
    assert BY_KIND.keys() <= FILES.keys()
    assert [name for name, content in FILES.items() if read(content)[0] != {"ok"}] == []


@pytest.mark.parametrize("sample", FILES)
@given(edits=edits)
def test_whatever_is_read_can_be_drawn_and_compared(read, sample, edits):
    content = FILES[sample]
    for place, length, patch in edits:
        at = int(place * len(content))
        content = content[:at] + patch + content[at + (length if length > 150 else length % 3) :]
    for doc in read(content)[1]:
        if isinstance(doc, Model):
            assert b"<h1>t</h1>" in draw(model.page("t", doc))
        elif isinstance(doc, Measurement):
            own = make_benchmark(doc)
            assert b"<h1>t</h1>" in draw(benchmark.page(own, doc))
            found = scenarios.compare(make_benchmark(read(FILES[sample])[1][0]), own)
            assert found.reason
            assert comparison.page("t", found, found, ("a", "b")).title == "t"


@pytest.mark.parametrize("sample", WITH_AN_END)
@given(data=st.data())
def test_a_cut_never_changes_a_total_in_silence(read, sample, data):
    end = data.draw(st.integers(0, len(FILES[sample])))
    assert_right_or_flagged(read, sample, FILES[sample][:end])


@pytest.mark.parametrize("sample", JSON)
@given(data=st.data(), patch=st.sampled_from([b"", b"x", b"\0", b"\n", b'"', b"]", b"}"]))
def test_broken_json_never_changes_a_total_in_silence(read, sample, data, patch):
    """Damage that leaves valid JSON, such as another digit, cannot be noticed."""
    content = FILES[sample]
    at = data.draw(st.sampled_from([i for i, byte in enumerate(content) if byte in b'{}[]":,']))
    content = content[:at] + patch + content[at + 1 :]
    with pytest.raises(json.JSONDecodeError):
        json.loads(content.decode())
        assume(False)
    assert_right_or_flagged(read, sample, content)


@pytest.mark.parametrize("sample", ["gzip", "zip", "tar.gz"])
@given(data=st.data(), bit=st.integers(0, 7))
def test_a_flipped_bit_never_gets_past_a_checksum(read, sample, data, bit):
    content = bytearray(FILES[sample])
    content[data.draw(st.integers(0, len(content) - 1))] ^= 1 << bit
    assert_right_or_flagged(read, sample, bytes(content))
