import os

import pytest

import perfsite
from support.data import Data, write
from support.ort import simple


def test_every_file_is_accounted_for_and_a_bad_one_stops_nothing(analyze):
    data = analyze({
        "good.bin": simple(),
        "empty.json": "",
        "broken.json": '[{"a": [1,',
        "bad.json.gz": b"\x1f\x8b\x08\x00" + b"\xff" * 40,
        "other.json": '{"name": "package"}',
        "photo.png": b"\x89PNG",
        ".git/config": "",
    })  # fmt: skip
    assert {path: item["status"] for path, item in data.inputs.items()} == {
        "good.bin": "ok",
        "empty.json": "failed",
        "broken.json": "failed",
        "bad.json.gz": "failed",
        "other.json": "skipped",
        "photo.png": "skipped",
        ".git/": "skipped",
    }
    assert "end_profiling" in data.status("empty.json")[1]
    assert "line 1" in data.status("broken.json")[1]


def test_links_and_special_files_are_accounted_for(tmp_path):
    folder = write(tmp_path / "in", {"real/p.json": simple()})
    (folder / "loop").symlink_to(folder)
    (folder / "dangling.json").symlink_to("nowhere")
    os.mkfifo(folder / "pipe")
    result = perfsite.analyze(folder, tmp_path / "data")
    assert result.recordings == ["real/p.json"]
    assert {i.path: i.status for i in result.inputs} == {
        "dangling.json": "failed", "loop/": "skipped", "pipe": "skipped", "real/p.json": "ok",
    }  # fmt: skip


def test_ids_come_from_the_path_alone(tmp_path):
    write(tmp_path, {f"{side}/out/p.json": simple() for side in "ab"} | {"c/q.json": simple()})

    def ids(*inputs):
        return perfsite.analyze([tmp_path / name for name in inputs], tmp_path / "data").recordings

    assert ids("a") == ["out/p.json"]
    assert ids("a/out/p.json") == ["p.json"]
    assert ids("c", "a") == ["a/out/p.json", "c/q.json"]
    assert (
        ids("a/out", "b/out")
        == ids("b/out/p.json", "a/out/p.json")
        == ["a/out/p.json", "b/out/p.json"]
    )


def test_ids_that_look_alike_get_files_of_their_own(analyze):
    data = analyze(
        {
            name: simple(n)
            for n, name in enumerate(["a b.json", "a-b.json", "A-B.json", "层.json"], 1)
        }
    )
    assert len({entry["data"].lower() for entry in data.entries.values()}) == 4
    assert data["A-B.json"]["iterations"]["count"] == 3


def test_only_the_named_files_are_read(tmp_path):
    write(tmp_path, {"in/p.json": simple(), "in/q.json": simple(), "in/README.md": "x"})
    assert [i.path for i in perfsite.analyze(tmp_path / "in/p.json", tmp_path / "data").inputs] == [
        "p.json"
    ]


def test_the_settings_apply_and_a_flag_overrides_them(analyze):
    settings = (
        'title = "T"\nwarmup = 2\nexclude = ["old/", "*.bak"]\n[names]\nrun = "Mine"\nnope = "x"\n'
    )
    files = {name: simple() for name in ("run/p.json", "old/p.json", "run/p.bak")}
    data = analyze(files | {"perfsite.toml": settings})
    assert (data.index["title"], [e["title"] for e in data.entries.values()]) == ("T", ["Mine"])
    assert data["run/p.json"]["iterations"]["warmup"] == 2
    assert (
        data.status("old/")
        == data.status("run/p.bak")
        == ("skipped", "It is excluded in perfsite.toml.")
    )
    assert "nope matches no" in data.status("perfsite.toml")[1]
    flags = analyze(files | {"perfsite.toml": settings}, title="Flag", warmup=0)
    assert (flags.index["title"], flags["run/p.json"]["iterations"]["warmup"]) == ("Flag", 0)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ("titel = 'x'", "Did you mean title"),
        ("title = 3", "Expected `str"),
        ("title =", "Invalid value"),
        ("theme = 'gone'", "does not exist"),
    ],
)
def test_bad_settings_name_the_file_and_the_cause(analyze, settings, cause):
    with pytest.raises(perfsite.PerfsiteError, match=cause) as error:
        analyze({"p.json": simple(), "perfsite.toml": settings})
    assert "perfsite.toml" in str(error.value)


def test_strict_raises_after_writing(tmp_path):
    folder = write(tmp_path / "in", {"p.json": simple(), "empty.json": ""})
    with pytest.raises(perfsite.GateError, match=r"empty\.json"):
        perfsite.analyze(folder, tmp_path / "data", strict=True)
    assert list(Data(tmp_path / "data").entries) == ["p.json"]
