import os
import tempfile
from functools import partial

import pytest

import perfsite
from support.archives import tarred, zipped
from support.data import ROOT, Data, tree, write
from support.gpu import GEMM, export, strings, work
from support.ort import simple
from support.runs import noisy

PACKERS = pytest.mark.parametrize(
    "pack", [zipped, tarred, partial(tarred, mode="w")], ids=["zip", "tar.gz", "tar"]
)
PROFILE = simple().text().encode()


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    """Most of the samples, and the data that they give as a folder."""
    folder = tmp_path_factory.mktemp("unpacked")
    files = {
        name: content for name, content in tree(ROOT / "inputs").items() if "/after/" not in name
    }
    perfsite.analyze(write(folder / "in", files), folder / "data", jobs=1)
    return files, tree(folder / "data")


@PACKERS
@pytest.mark.parametrize("jobs", [1, 2])
def test_an_archive_gives_what_its_folder_gives_with_no_file_unpacked(
    samples, tmp_path, monkeypatch, pack, jobs
):
    files, expected = samples
    monkeypatch.setattr(tempfile, "TemporaryDirectory", None)
    write(tmp_path, {"artifact": pack({f"./{name}": content for name, content in files.items()})})
    perfsite.analyze(tmp_path / "artifact", tmp_path / "packed", jobs=jobs)
    assert tree(tmp_path / "packed") == expected


@PACKERS
def test_an_archive_in_a_folder_leads_its_files_paths(analyze, pack):
    database = export(StringIds=strings(GEMM), KERNEL=[work(1, 3, demangledName=1)])
    data = analyze(
        {"run 1.x": pack({"é/p.json": PROFILE, "n.sqlite": database, "é/._p.json": b"\0\5"})}
    )
    assert sorted(data.entries) == ["run 1.x/n.sqlite", "run 1.x/é/p.json"]
    assert data.status("run 1.x/é/._p.json")[0] == "skipped"


@PACKERS
def test_an_archived_site_is_a_baseline_and_can_be_rendered(tmp_path, pack):
    perfsite.build(write(tmp_path / "a", {"p.json": noisy(1)}), tmp_path / "site")
    write(
        tmp_path, {"artifact": pack(tree(tmp_path / "site")), "b/p.json": noisy(2, slower={3: 2})}
    )
    assert perfsite.compare(tmp_path / "artifact", tmp_path / "b")["verdict"] == "regressed"
    perfsite.render(tmp_path / "artifact", tmp_path / "again")
    assert tree(tmp_path / "again") == tree(tmp_path / "site")


def test_paths_and_links_never_lead_out_of_an_archive(tmp_path):
    write(tmp_path, {"secret.json": PROFILE})
    outward = dict.fromkeys(
        ("../up.json", "/root.json", "C:\\drive.json", "a\\..\\..\\b.json"), PROFILE
    )
    files = {
        "a.zip": zipped(outward),
        "b.tgz": tarred(outward | {"link.json": str(tmp_path / "secret.json")}),
    }
    result = perfsite.build(write(tmp_path / "in", files | {"ok.json": PROFILE}), tmp_path / "site")
    assert result.recordings == ["ok.json"]
    assert [item.status for item in result.inputs].count("skipped") == 9
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in", "secret.json", "site"]


def test_a_damaged_foreign_or_nested_archive_says_what_it_is(tmp_path):
    files = {"p.json": PROFILE, "noise": os.urandom(300_000)}
    flipped = bytearray(zipped(files))
    flipped[100] ^= 0xFF
    write(tmp_path / "in", {
        "cut.zip": zipped(files)[:-99], "cut.tgz": tarred(files)[:-99_000], "flipped.zip": bytes(flipped),
        "model.pt": zipped({f"data/{n}": b"\0" * 9 for n in range(50)}),
        "nested.zip": zipped({"in.zip": zipped(files)}),
    })  # fmt: skip
    perfsite.analyze(tmp_path / "in", tmp_path / "data")
    data = Data(tmp_path / "data")
    assert list(data.entries) == ["cut.tgz/p.json"]
    for path in ("cut.zip", "cut.tgz", "flipped.zip/p.json"):
        assert (data.status(path)[0], "cut off or damaged" in data.status(path)[1]) == (
            "failed",
            True,
        )
    assert "None of the 50 files" in data.status("model.pt")[1]
    assert "Unpack it first" in data.status("nested.zip/in.zip")[1]
