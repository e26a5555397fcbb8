"""perfsite.table, and --open."""

import pytest

import perfsite
from support.data import ROOT, write
from support.history import name, night, nights, since
from support.ort import simple
from support.runs import noisy


def test_nodes_come_from_inputs_or_from_a_site(tmp_path):
    perfsite.build(write(tmp_path / "in", {"p.json": simple()}), tmp_path / "site")
    for path in ("in", "in/p.json", "site", "site/data"):
        found = perfsite.table(tmp_path / path, "nodes")[["recording", "id", "time_us"]]
        assert found.to_numpy().tolist() == [
            ["p.json", "/a/Relu", 100],
            ["p.json", "/b/MatMul", 300],
        ]


def test_the_operators_of_a_trace_have_their_calls():
    found = perfsite.table(ROOT / "inputs/synthetic-gpu/before.json.gz", "operators")
    assert found.groupby("name")["calls"].sum()["aten::bmm"] == 12


def test_the_groups_name_the_node_and_the_recording_that_regressed(tmp_path):
    write(tmp_path, {"before.json": noisy(1), "after.json": noisy(2, slower={3: 3})})
    found = perfsite.table(tmp_path, "groups").query("verdict == 'regressed'")
    assert found["source_nodes"].tolist() == [["/net/layer.3/MatMul"]]
    assert found["candidate_recording"].tolist() == ["after.json"]


def test_a_history_comes_from_a_site_or_from_its_folder(tmp_path):
    inputs = write(tmp_path / "in", nights(8, since(5, slower={4: 2})))
    perfsite.build(inputs, tmp_path / "site", builds="*", history=tmp_path / "kept")
    for path in ("site", "kept"):
        found = perfsite.table(tmp_path / path, "history")
        changed = found.dropna(subset="change")[["build", "source_nodes"]]
        assert (len(found), changed.to_numpy().tolist()) == (8, [["5", [name(4)]]])


@pytest.mark.parametrize(("table", "message"), [("history", "no history"), ("ops", "Choose from")])
def test_a_table_that_is_not_there_is_an_error(tmp_path, table, message):
    perfsite.build(write(tmp_path / "in", {"p.json": night()}), tmp_path / "site")
    with pytest.raises(perfsite.PerfsiteError, match=message):
        perfsite.table(tmp_path / "site", table)


def test_open_starts_the_browser(cli_process, tmp_path, monkeypatch):
    write(tmp_path, {"p.json": simple(), "browser": '#!/bin/sh\necho "$1" > opened'})
    (tmp_path / "browser").chmod(0o755)
    monkeypatch.setenv("BROWSER", str(tmp_path / "browser"))
    assert cli_process("build", "p.json", "--open").returncode == 0
    assert (tmp_path / "opened").read_text().strip() == (tmp_path / "site/index.html").as_uri()
