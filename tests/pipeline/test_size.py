"""What keeps a site small: compressed data, and scripts that the pages of one model share."""

import gzip
import json
import re

import pytest

import perfsite
from perfsite.commands import sites
from perfsite.pipeline.store.ownership import MANIFEST
from perfsite.rendering.site import packing
from support.archives import zipped
from support.data import tree, write
from support.runs import noisy


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("size")
    write(folder / "in", {"a.json": noisy(1), "b.json": noisy(2)})
    perfsite.build(folder / "in", folder / "plain")
    perfsite.build(folder / "in", folder / "compact", compact=True)
    return folder


def test_compact_data_is_the_plain_data_gzipped_under_the_same_pages(built):
    plain, compact = tree(built / "plain"), tree(built / "compact")
    index = json.loads(compact["data/index.json"])
    entries = index["recordings"] + index["comparisons"]
    assert len(entries) == 3
    for path in (f"data/{entry['data']}" for entry in entries):
        assert gzip.decompress(compact[path]) == plain[path.removesuffix(".gz")]
        page = path.removeprefix("data/").replace(".json.gz", ".html")
        assert f'href="../{path}"' in compact[page].decode()
    assert {name.removesuffix(".gz") for name in compact} == set(plain)


@pytest.mark.parametrize("place", ["compact", "compact.zip", "analyzed"])
def test_every_command_reads_compact_data(built, tmp_path, place):
    write(built, {"compact.zip": zipped(tree(built / "compact"))})
    perfsite.analyze(built / "in", built / "analyzed", compact=True)
    given, plain = built / place, built / "plain"
    perfsite.render(given, tmp_path / "again")
    assert tree(tmp_path / "again") == tree(plain)
    assert perfsite.compare(given, built / "in") == perfsite.compare(plain, built / "in")
    assert perfsite.table(given, "nodes").equals(perfsite.table(plain, "nodes"))
    for name, baseline in (("one", given), ("other", plain)):
        perfsite.build(built / "in", tmp_path / name, baseline=baseline, compact=True)
    assert tree(tmp_path / "one") == tree(tmp_path / "other")


def test_a_plain_build_replaces_a_compact_one_that_lost_its_manifest(built, tmp_path):
    write(tmp_path, {k: v for k, v in tree(built / "compact").items() if MANIFEST not in k})
    perfsite.build(built / "in", tmp_path)
    assert tree(tmp_path) == tree(built / "plain")


@pytest.mark.parametrize("damage", [lambda own: own[:200], lambda own: own[:-8] + bytes(8)])
def test_a_damaged_compact_document_is_named(built, tmp_path, damage):
    write(tmp_path / "data", tree(built / "compact/data"))
    path = min((tmp_path / "data/recordings").iterdir())
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(perfsite.PerfsiteError, match=rf"{path.name}: .*damaged"):
        perfsite.render(tmp_path / "data", tmp_path / "site")


def test_pages_of_one_model_share_its_names_and_not_their_times(built, tmp_path, monkeypatch):
    monkeypatch.setattr(packing, "_FEWEST_ROWS", 2)
    monkeypatch.setattr(packing, "_SHARED_BYTES", 100)
    perfsite.build(built / "in", tmp_path)
    one, other = (
        set(re.findall(r"assets/column\.\w+\.js", page.read_text()))
        for page in (tmp_path / "recordings").iterdir()
    )
    assert one & other and one - other
    assert all((tmp_path / path).is_file() for path in one | other)


def test_a_site_near_the_limit_of_pages_gets_a_warning(built, tmp_path, monkeypatch):
    weight = sum(map(len, tree(built / "plain").values()))
    monkeypatch.setattr(sites, "_PAGES_BYTES", round(1.3 * weight))
    assert not perfsite.build(built / "in", tmp_path).remarks
    monkeypatch.setattr(sites, "_PAGES_BYTES", round(1.2 * weight))
    [remark] = perfsite.build(built / "in", tmp_path).remarks
    assert "GitHub Pages" in remark and "--compact" in remark
