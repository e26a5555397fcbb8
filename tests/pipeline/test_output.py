import errno
import itertools
import json
import shutil
from pathlib import Path

import pytest

import perfsite
from perfsite.pipeline.store import output, ownership
from support.data import ROOT, Data, tree, write
from support.ort import simple


@pytest.fixture
def inputs(tmp_path):
    return write(tmp_path / "in", {"a.json": simple(), "b.json": simple(6), "README.md": "Hello"})


@pytest.fixture
def site(tmp_path):
    return tmp_path / "site"


@pytest.fixture(scope="module")
def sample_site(tmp_path_factory):
    return perfsite.build(ROOT / "inputs", tmp_path_factory.mktemp("samples"), jobs=1).output


def test_the_same_inputs_give_the_same_bytes_however_they_are_built(sample_site, tmp_path):
    moved = shutil.copytree(ROOT / "inputs", tmp_path / "elsewhere")
    perfsite.build(moved, tmp_path / "parallel", jobs=2)
    perfsite.analyze(moved, tmp_path / "data")
    shutil.rmtree(moved)
    perfsite.render(tmp_path / "data", tmp_path / "rendered")
    files = tree(sample_site)
    assert files == tree(tmp_path / "parallel") == tree(tmp_path / "rendered")
    assert ".nojekyll" in files
    assert not any(str(ROOT).encode() in content for content in files.values())


def test_a_rebuild_removes_only_its_own_files(inputs, site):
    perfsite.build(inputs, site)
    write(site, {"CNAME": "x", ".git/HEAD": "y", "recordings/mine.html": "z"})
    (inputs / "b.json").unlink()
    perfsite.build(inputs, site)
    perfsite.build(inputs, fresh := site.with_name("fresh"))
    assert tree(site) == tree(fresh) | {
        "CNAME": b"x",
        ".git/HEAD": b"y",
        "recordings/mine.html": b"z",
    }


def test_a_foreign_file_needs_force(inputs, site):
    write(site, {"index.html": "mine"})
    with pytest.raises(perfsite.PerfsiteError, match="--force"):
        perfsite.build(inputs, site)
    assert tree(site) == {"index.html": b"mine"}
    perfsite.build(inputs, site, force=True)
    assert b"perfsite" in (site / "index.html").read_bytes()


def test_a_file_that_took_a_listed_name_is_neither_replaced_nor_removed(inputs, site):
    perfsite.build(inputs, site)
    stale = next(site.glob("recordings/b-*"))
    stale.write_text("mine")
    (inputs / "b.json").unlink()
    before = tree(write(site, {"index.html": "edited"}))
    with pytest.raises(perfsite.PerfsiteError, match=r"index\.html.*changed since"):
        perfsite.build(inputs, site)
    assert tree(site) == before
    perfsite.build(inputs, site, force=True)
    assert stale.read_text() == "mine"


def test_a_manifest_of_names_alone_still_works(inputs, site):
    perfsite.build(inputs, site)
    names = [*ownership.list_files(site), "old/theme.css"]
    write(site, {ownership.MANIFEST: json.dumps({"files": names}), "old/theme.css": "x"})
    for folder in (site, fresh := site.with_name("fresh")):
        perfsite.build(inputs, folder, title="Changed")
    assert tree(site) == tree(fresh)


@pytest.mark.parametrize("failing", range(8))  # each rename that the commit below makes
def test_a_commit_that_fails_at_any_rename_is_undone(site, monkeypatch, failing):
    def commit(files):
        with output.opened(site) as out:
            out.stage(files.items())
            out.commit()

    commit({"kept": b"1", "old/gone": b"2", "changed": b"3"})
    before, replace, numbers = (tree(site), set(site.iterdir())), Path.replace, itertools.count()

    def fail_once(source, target):
        if next(numbers) == failing:
            raise OSError(errno.ENOSPC, "No space left")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", fail_once)
    with pytest.raises(perfsite.PerfsiteError, match="No space left"):
        commit({"kept": b"1", "new/deep/added": b"4", "changed": b"5"})
    assert (tree(site), set(site.iterdir())) == before


def test_an_input_is_never_written_over(inputs, tmp_path):
    with pytest.raises(perfsite.PerfsiteError, match="one of the inputs"):
        perfsite.build(inputs, inputs, force=True)
    write(tmp_path, {"out/index.json": simple()})
    with pytest.raises(perfsite.PerfsiteError, match="is an input"):
        perfsite.analyze(tmp_path / "out/index.json", tmp_path / "out", force=True)


def test_the_output_inside_the_input_is_not_scanned(inputs):
    perfsite.build(inputs, inputs / "site")
    first = tree(inputs / "site")
    perfsite.build(inputs, inputs / "site")
    assert tree(inputs / "site") == first


def test_a_manifest_cannot_remove_files_outside(inputs, site):
    write(
        site, {ownership.MANIFEST: json.dumps({"files": ["../in/a.json", str(inputs / "b.json")]})}
    )
    perfsite.build(inputs, site)
    assert len(tree(inputs)) == 3


@pytest.mark.parametrize(
    ("fault", "raised"),
    [
        (KeyboardInterrupt(), KeyboardInterrupt),
        (OSError(errno.ENOSPC, "No space left"), perfsite.PerfsiteError),
    ],
)
def test_an_interrupted_build_leaves_the_earlier_site(inputs, site, monkeypatch, fault, raised):
    perfsite.build(inputs, site)
    before, write_bytes = tree(site), Path.write_bytes

    def fail_at_the_first_page(path, content):
        if content.startswith(b"<!doctype"):
            raise fault
        return write_bytes(path, content)

    monkeypatch.setattr(Path, "write_bytes", fail_at_the_first_page)
    with pytest.raises(raised):
        perfsite.build(inputs, site, title="Changed")
    assert tree(site) == before


def test_a_second_build_into_the_same_folder_is_refused(inputs, site, cli_process):
    with output.opened(site):
        done = cli_process("build", inputs, "-o", site)
    assert done.returncode == 2
    assert "another perfsite" in done.stderr


def test_a_site_renders_in_place(inputs, site):
    perfsite.analyze(inputs, site / "data")
    perfsite.render(site / "data", site)
    perfsite.render(site, site, title="Again")
    assert "<h1>Again</h1>" in (site / "index.html").read_text()


def test_render_merges_folders_and_keeps_equal_paths_apart(tmp_path, site):
    for shard, files in {
        "one": {"p.json": simple(3)},
        "two": {"q.json": simple(4)},
        "three": {"p.json": simple(5)},
    }.items():
        perfsite.analyze(write(tmp_path / f"in-{shard}", files), tmp_path / shard)
    assert perfsite.render([tmp_path / "one", tmp_path / "two"], site).recordings == [
        "p.json",
        "q.json",
    ]
    perfsite.render([tmp_path / "one", tmp_path / "three"], site)
    merged = Data(site / "data")
    assert {name: merged[name]["iterations"]["count"] for name in merged.entries} == {
        "one/p.json": 3,
        "three/p.json": 5,
    }


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"format": 1', '"format": 2', "Upgrade perfsite"),
        ('"recordings/', '"../', "leads outside"),
        ('"inputs"', "inputs", "damaged"),
    ],
)
def test_render_refuses_data_it_cannot_trust(inputs, tmp_path, site, old, new, cause):
    perfsite.analyze(inputs, tmp_path / "data")
    index = tmp_path / "data/index.json"
    index.write_text(index.read_text().replace(old, new))
    with pytest.raises(perfsite.PerfsiteError, match=cause):
        perfsite.render(tmp_path / "data", site)


def test_a_document_that_cannot_be_drawn_stops_no_other_page(
    inputs, tmp_path, site, undrawn_page, monkeypatch
):
    monkeypatch.setattr("perfsite.pipeline.stages.render._undrawn", undrawn_page)
    perfsite.analyze(inputs, tmp_path / "data")
    data = Data(tmp_path / "data")
    broken = data["a.json"]
    broken["step"]["node"][0] = 99
    (data.folder / data.entries["a.json"]["data"]).write_text(json.dumps(broken))
    assert [item.path for item in perfsite.render(data.folder, site).problems] == ["a.json"]
    assert "cannot be drawn" in next(site.glob("recordings/a-*")).read_text()
    assert "Latency, profiled" in next(site.glob("recordings/b-*")).read_text()


def _lose_dot_files(folder):
    for path in list(folder.rglob(".*")):
        path.unlink()


def test_every_file_of_a_site_is_known_without_its_manifest(sample_site, site):
    shutil.copytree(sample_site, site)
    listed = [ownership.list_files(folder) for folder in (site, site / "data")]
    del listed[0][".nojekyll"]
    _lose_dot_files(site)
    assert [ownership.list_files(folder) for folder in (site, site / "data")] == listed


def test_a_site_that_lost_its_dot_files_is_rebuilt_like_any_other(inputs, site):
    perfsite.build(inputs, site)
    _lose_dot_files(site)
    mine = {"CNAME": b"x", "notes.html": b"y", "recordings/mine.html": b"z"}
    mine |= {
        "badge.svg": b"<svg/>",
        "assets/logo.0123456789.js": b"",
        "trends/0123456789.html": b"",
    }
    write(site, mine)
    (inputs / "b.json").unlink()
    perfsite.build(inputs, site)
    perfsite.build(inputs, fresh := site.with_name("fresh"))
    assert tree(site) == tree(fresh) | mine


def test_a_page_beside_our_data_is_not_ours(inputs, site):
    perfsite.analyze(inputs, site / "data")
    _lose_dot_files(write(site, {"index.html": "mine"}))
    with pytest.raises(perfsite.PerfsiteError, match="--force"):
        perfsite.build(inputs, site)


@pytest.mark.parametrize("zipped", [False, True])
def test_a_site_without_dot_files_is_no_input(inputs, site, zipped):
    perfsite.build(inputs, site)
    _lose_dot_files(site)
    if zipped:
        shutil.make_archive(inputs / "old", "zip", site)
    else:
        shutil.copytree(site, inputs / "old")
    found = perfsite.analyze(inputs, site.with_name("data")).inputs
    [skipped] = [item for item in found if item.path.startswith("old")]
    assert "output of perfsite" in skipped.messages[0]
