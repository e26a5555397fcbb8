import gzip
import os
import shutil
import signal
import subprocess
import sys

import psutil
import pytest
from distributed import LocalCluster

import perfsite
from perfsite.pipeline.execution import cache, schedule, tasks
from perfsite.pipeline.options import Options
from perfsite.pipeline.stages import analyze as reading
from perfsite.pipeline.stages import read
from support.data import ROOT, tree, write
from support.gpu import GEMM, RELU, stepped
from support.ort import dump
from support.processes import kill_survivors
from support.runs import noisy
from support.scenes import cuda

TRACE = stepped([[(GEMM, 30 + i), (RELU, 5)] * 20 for i in range(6)], distributedInfo={"rank": 1})

# perfsite, but it waits before it writes, so that it cannot have finished when a signal comes.
NEVER_WRITES = """
import time
from perfsite.cli import main
from perfsite.pipeline.store import output

output.opened = lambda folder: time.sleep(3600)
main()
"""


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mixed")
    for name in ("encoder/before", "encoder/int8", "synthetic-engine"):
        shutil.copytree(ROOT / "inputs" / name, folder / name)
    return write(
        folder,
        {"a.json": TRACE, "b.json": TRACE, "cut.json": cuda().text()[:9000], "empty.json": ""},
    )


@pytest.fixture(scope="module")
def serial(inputs, tmp_path_factory):
    perfsite.build(inputs, site := tmp_path_factory.mktemp("serial"), jobs=1)
    return tree(site)


@pytest.fixture
def cached(monkeypatch, tmp_path):
    """Turns the cache on. Gives its folder, and the tasks that were really read."""
    monkeypatch.delenv("PERFSITE_NO_CACHE")
    monkeypatch.setattr(cache, "cache_folder", lambda: tmp_path / "cache")
    read, real = [], reading.run
    monkeypatch.setattr(
        reading,
        "run",
        lambda task, *more: (read.append(task.files[0].source.name), real(task, *more))[1],
    )
    return tmp_path / "cache/results", read


def test_workers_give_the_same_bytes(inputs, serial, tmp_path):
    perfsite.build(inputs, tmp_path, jobs=2)
    assert tree(tmp_path) == serial


def test_a_dask_cluster_gives_the_same_bytes(inputs, serial, tmp_path):
    with LocalCluster(
        n_workers=2, threads_per_worker=2, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        perfsite.build(inputs, tmp_path, scheduler=cluster.scheduler_address)
        assert {"fingerprint", "run", "hashed"} <= set(cluster.scheduler.task_prefixes)
    assert tree(tmp_path) == serial


def test_a_cache_gives_the_same_bytes_whether_whole_or_damaged(inputs, serial, tmp_path, cached):
    folder, read = cached
    for name in ("cold", "warm"):
        read.clear()
        perfsite.build(inputs, tmp_path / name, jobs=1)
        assert tree(tmp_path / name) == serial
        assert bool(read) == (name == "cold")
    entries = sorted(folder.iterdir())
    contents = [path.read_bytes() for path in entries]
    for at, path in enumerate(entries):  # another's entry, a flipped byte, a cut
        own = contents[at]
        path.write_bytes(
            (contents[at - 1], own[:-2] + bytes([own[-2] ^ 1]) + own[-1:], own[:40])[at % 3]
        )
    perfsite.build(inputs, tmp_path / "damaged", jobs=1)
    assert tree(tmp_path / "damaged") == serial


def test_only_what_changed_is_read_again(tmp_path, cached, monkeypatch):
    _, read = cached
    folder = write(tmp_path / "in", {"a.json": noisy(1), "b.json": noisy(2)})

    def again(**options):
        read.clear()
        perfsite.build(folder, tmp_path / "site", **options)
        return sorted(read)

    assert again() == ["a.json", "b.json"]
    stamp = (folder / "b.json").stat()
    write(folder, {"b.json": noisy(2).text().replace("layer.3", "layer.x")})
    os.utime(folder / "b.json", ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
    assert again() == ["b.json"]
    (folder / "a.json").rename(folder / "c.json")
    assert again() == []
    assert again(warmup=3) == again(cache=False) == ["b.json", "c.json"]
    monkeypatch.setattr(cache, "code_version", lambda: "next")
    assert again() == ["b.json", "c.json"]


def test_an_edited_theme_reaches_cached_pages(tmp_path, cached):
    folder = write(tmp_path / "in", {"a.json": noisy(), "perfsite.toml": 'theme = "look"'})
    for word in ("first", "second"):
        write(folder, {"look/footer.html": f"<footer>{word}</footer>"})
        perfsite.build(folder, tmp_path / "site")
        assert all(word in page.read_text() for page in (tmp_path / "site").rglob("*.html"))


def test_a_file_that_changes_while_it_is_read_is_not_kept(tmp_path, cached, monkeypatch):
    folder, real = write(tmp_path / "in", {"a.json": noisy(1)}), tasks.hashed
    with monkeypatch.context() as patch:
        patch.setattr(
            tasks,
            "hashed",
            lambda source: (real(source), write(folder, {"a.json": noisy(1, 9)}))[0],
        )
        perfsite.analyze(folder, tmp_path / "torn")
    write(folder, {"a.json": noisy(1)})
    perfsite.analyze(folder, tmp_path / "after")
    perfsite.analyze(folder, tmp_path / "clean", cache=False)
    assert tree(tmp_path / "after") == tree(tmp_path / "clean") != tree(tmp_path / "torn")


def test_the_cache_keeps_within_its_limit(tmp_path, cached, monkeypatch):
    monkeypatch.setattr(cache, "_MOST_BYTES", 50_000)
    perfsite.build(write(tmp_path / "in", {"a.json": noisy()}), tmp_path / "site")
    assert 0 < sum(path.stat().st_size for path in cached[0].iterdir()) <= 50_000


@pytest.mark.parametrize(
    "text",
    [
        TRACE.text(),
        TRACE.text()[:-5000],
        cuda().text(),
        cuda().text()[:-900],
        TRACE.text() + TRACE.text()[900:],
        cuda().text() + cuda().text()[900:],
        dump(cuda().events * 2),
        gzip.compress(TRACE.text().encode()),
        gzip.compress(cuda().text().encode()),
    ],
    ids=[
        "kineto",
        "cut kineto",
        "ort",
        "cut ort",
        "kineto with a tail",
        "ort with a tail",
        "two sessions",
        "kineto.gz",
        "ort.gz",
    ],
)
def test_a_file_that_is_split_between_workers_gives_the_same_bytes(tmp_path, monkeypatch, text):
    folder = write(tmp_path / "in", {"a.json": text})
    perfsite.analyze(folder, tmp_path / "whole", jobs=1)
    monkeypatch.setattr(read, "_LEAST_PIECE_BYTES", 1000)
    parts, real = [], reading.run
    monkeypatch.setattr(
        reading,
        "run",
        lambda task, decoded=(): (parts.append(len(decoded)), real(task, decoded))[1],
    )
    perfsite.analyze(folder, tmp_path / "split", jobs=3)
    assert (parts, tree(tmp_path / "split")) == ([3], tree(tmp_path / "whole"))


def test_a_worker_that_dies_costs_one_task():
    stage = schedule.Stage(
        "Test",
        lambda n: os._exit(1) if n == 2 else n,
        lambda _: 1,
        key=None,
        on_death=lambda _: "died",
    )
    with schedule.started(Options(jobs=2)) as scheduler:
        assert scheduler.run(stage, [1, 2, 3, 4]) == [1, "died", 3, 4]


@pytest.fixture
def two_cores(monkeypatch):
    monkeypatch.setattr(schedule.Scheduler, "cores", 2)


def test_without_jobs_this_process_takes_the_shortest_tasks(two_cores):
    stage = schedule.Stage("Test", lambda _: os.getpid(), float, key=None)
    with schedule.started(Options()) as scheduler:
        short, long = scheduler.run(stage, [5, 9])
    assert short == os.getpid() != long


def test_a_worker_that_dies_beside_this_process_costs_one_task(two_cores):
    main = os.getpid()

    def work(number):
        if number == 9 and os.getpid() != main:
            os._exit(1)
        return number

    with schedule.started(Options()) as scheduler:
        stage = schedule.Stage("Test", work, float, key=None, on_death=lambda _: "died")
        assert scheduler.run(stage, [3, 9, 8, 7, 6, 5]) == [3, "died", 8, 7, 6, 5]


def test_a_worker_that_was_started_early_gives_the_same_bytes(
    cli_process, inputs, serial, tmp_path
):
    assert cli_process("build", inputs, "-o", tmp_path / "site").returncode == 0
    assert tree(tmp_path / "site") == serial


def test_an_invalid_scheduler_address_is_a_clear_error(cli_process, inputs):
    done = cli_process("build", inputs, "--scheduler", "nonsense://127.0.0.1")
    assert (done.returncode, "--scheduler nonsense://127.0.0.1" in done.stderr) == (2, True)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_build_that_is_stopped_leaves_the_earlier_site(inputs, serial, tmp_path, stop):
    write(tmp_path, serial)
    arguments = ["build", inputs, "-o", tmp_path, "-j2", "--title", "New"]
    with psutil.Popen(
        [sys.executable, "-c", NEVER_WRITES, *arguments],
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        # A shell's background job ignores SIGINT, and its children inherit that.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as build:
        next(line for line in build.stderr if line.startswith("Rendering"))
        family = build.children(recursive=True)
        os.killpg(build.pid, stop)
        assert "Traceback" not in build.stderr.read()
        assert build.wait() == (130 if stop == signal.SIGINT else -stop)
    assert family and not kill_survivors(family)
    assert {name: content for name, content in tree(tmp_path).items() if name in serial} == serial
    perfsite.build(inputs, tmp_path)
    assert tree(tmp_path) == serial


def test_shards_merge_into_the_site_of_one_build(tmp_path):
    for name in ("before", "int8"):
        for root in ("all", name):
            shutil.copytree(ROOT / "inputs/encoder" / name, tmp_path / root / name)
        perfsite.analyze(tmp_path / name, tmp_path / f"{name}-data")
    merged = perfsite.render(
        [tmp_path / "int8-data", tmp_path / "before-data"], tmp_path / "merged"
    )
    perfsite.build(tmp_path / "all", tmp_path / "whole")
    assert [entry.verdict for entry in merged.comparisons] == ["improved"]
    assert tree(tmp_path / "merged") == tree(tmp_path / "whole")
