"""Documents wait in a temporary file, and the site is the same."""

import io
import pickle
import tracemalloc

import pytest

import perfsite
from perfsite.pipeline.store import spool
from support.data import tree, write
from support.runs import noisy


@pytest.fixture(autouse=True)
def nothing_stays_in_memory(monkeypatch):
    monkeypatch.setattr(spool, "_IN_MEMORY_BYTES", 0)


def test_kept_documents_take_no_memory_and_come_back_whole():
    own, size = spool.Spool(), 1_000_000
    tracemalloc.start()
    documents = [own.keep(bytes([number]) * size) for number in range(20)]
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert held < size
    assert [document.read() for document in documents] == [bytes([n]) * size for n in range(20)]
    assert pickle.loads(pickle.dumps(documents[3])).read() == bytes([3]) * size


class FillingDisk(io.BytesIO):
    """It takes a part of the write that fills it, and refuses the next."""

    ROOM = 30_000

    def write(self, content):
        if self.tell() >= self.ROOM:
            raise OSError(28, "No space left on device")
        return super().write(content[: self.ROOM - self.tell()])


def test_the_site_is_the_same_from_the_file_from_memory_and_on_a_full_disk(tmp_path, monkeypatch):
    inputs = write(tmp_path / "in", {"a.json": noisy(1), "b.json": noisy(2)})
    perfsite.build(inputs, tmp_path / "file")
    disk = FillingDisk()
    monkeypatch.setattr(disk, "close", lambda: None)
    monkeypatch.setattr(spool, "TemporaryFile", lambda buffering: disk)
    perfsite.build(inputs, tmp_path / "full")
    assert len(disk.getvalue()) == disk.ROOM
    monkeypatch.setattr(spool, "_IN_MEMORY_BYTES", 10**9)
    perfsite.build(inputs, tmp_path / "memory")
    assert tree(tmp_path / "file") == tree(tmp_path / "full") == tree(tmp_path / "memory")
