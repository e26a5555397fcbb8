"""Data and settings that a release wrote, or read, still work."""

import json
import shutil
from pathlib import Path

import pytest

import perfsite
from perfsite.pipeline import config
from support.data import Data, write
from support.samples import SAMPLES

FOLDERS = sorted(path.parent for path in Path(__file__).parent.glob("*/perfsite.toml"))


def holds(new, old):
    """Whether every old field is there, with its value."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_it_renders_whole(folder, tmp_path):
    shutil.copytree(folder / "data", tmp_path / "data")
    result = perfsite.render(tmp_path / "data", tmp_path / "site", strict=True)
    old, new = Data(folder / "data"), Data(tmp_path / "site/data")
    assert holds(
        new.index, {key: value for key, value in old.index.items() if key != "comparisons"}
    )
    for identity, entry in old.entries.items():
        assert holds(new[identity], old[identity])
        assert "<h1>" in (tmp_path / "site" / entry["data"]).with_suffix(".html").read_text()
    assert result.comparisons
    for entry in result.comparisons:
        assert json.loads((new.folder / entry.data).read_bytes())["groups"]
    assert config.load(config.locate(None, [folder])).title == old.index["title"]


def test_saved_data_is_a_baseline_for_raw_inputs(tmp_path):
    write(tmp_path, {"ort-profile/a": SAMPLES["ort-profile"]})
    [pair] = perfsite.compare(Path(__file__).with_name("1-runtimes"), tmp_path)["comparisons"]
    assert pair["latency_change"] == 0
    assert all(group["baseline_us"] == group["candidate_us"] for group in pair["groups"])
