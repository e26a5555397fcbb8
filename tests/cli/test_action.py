"""The action alone: what it makes of its inputs."""

import re
import subprocess
from pathlib import Path

import pytest

from support.actions import ACTION, MANUAL_ON_BRANCH, PULL_REQUEST, Runner
from support.data import Data, write
from support.runs import noisy

DETECTED = {"device": "CPU", "precision": "fp32", "runtime": "ONNX Runtime"}
GATES = [{"fail-on-regression": "true"}, {"fail-on-missing": "true"}, {"max-slowdown": "0"}]
SWITCHES = ["keep"] + [
    name for name, spec in ACTION["inputs"].items() if spec["default"] in ("true", "false")
]


@pytest.fixture
def runner(tmp_path):
    write(tmp_path, {"inputs/p.json": noisy(1)})
    return Runner(tmp_path)


def list_commands(log):
    """Lists the lines that GitHub would obey."""
    heeded = re.sub(r"^::stop-commands::(\w+)$.*?^::\1::$", "", log, flags=re.M | re.S)
    return [line for line in heeded.splitlines() if re.search(r"^\s*::|##\[", line)]


def read_labels(runner):
    return Data(runner.folder / "site/data")["p.json"]["labels"]


def test_by_default_it_writes_a_compact_site_and_a_summary(tmp_path):
    runner = Runner(write(tmp_path, {"inputs/p.json": noisy(1)}), call=subprocess.call)
    status, outputs = runner.run_action({})
    assert (status, outputs["site"]) == (0, "site")
    assert Path(outputs["summary"]).read_text() == runner.summary != ""
    assert {path.suffix for path in runner.folder.glob("site/data/recordings/*")} == {".gz"}


def test_a_build_with_nothing_to_read_says_so_and_offers_no_older_site(runner):
    runner.run_action({})
    write(runner.folder, {"inputs/p.json": ""})
    status, outputs = runner.run_action({})
    assert (status, outputs["site"], runner.summary.startswith("### Failed")) == (2, "", True)


@pytest.mark.parametrize(
    ("inputs", "cause"),
    [
        *(({name: "yes"}, f"The input {name} must be true or false.") for name in SWITCHES),
        ({"strict": ""}, "The input strict must be true or false."),
        ({"Strict": "x\n::warning::y"}, "The input strict must be true or false."),
        ({"fail-on-regresion": "true"}, "The action has no input fail-on-regresion."),
        ({"output": ""}, "The input output must not be empty."),
        ({"matrix": "os=linux"}, "The input matrix must be a JSON object, or empty."),
    ],
)
def test_a_wrong_input_is_refused(runner, capfd, inputs, cause):
    status, outputs = runner.run_action(inputs)
    assert (status, outputs["site"], runner.summary) == (2, "", f"### Failed\n\n{cause}\n")
    assert list_commands(capfd.readouterr().out) == [f"::error::{cause}"]


@pytest.mark.parametrize("name", ["title", "max-slowdown", "labels", "inputs", "output"])
def test_text_is_neither_shell_code_nor_a_workflow_command(runner, capfd, name):
    text = "--$(touch obeyed) `touch obeyed` ##[warning]obeyed\n::warning::obeyed\nsite=obeyed"
    _, outputs = runner.run_action({name: text})
    assert [line for line in list_commands("".join(capfd.readouterr())) if "obeyed" in line] == []
    assert (outputs["site"] != "obeyed", (runner.folder / "obeyed").exists()) == (True, False)


@pytest.mark.parametrize("gate", GATES)
@pytest.mark.parametrize("baseline", ["mistyped", "empty"])
def test_a_gate_refuses_a_baseline_that_is_not_there(runner, gate, baseline):
    (runner.folder / "empty").mkdir()
    assert runner.run_action(gate | {"baseline": baseline})[0] == 2
    assert "The input baseline names nothing" in runner.summary


@pytest.mark.parametrize("inputs", [{}, {"fail-on-regression": "true", "allow-unchecked": "true"}])
def test_an_absent_baseline_is_a_warning_with_no_gate_or_with_allow_unchecked(
    runner, capfd, inputs
):
    assert runner.run_action(inputs | {"baseline": "absent"})[0] == 0
    assert list_commands(capfd.readouterr().out)[0].startswith("::warning::The input baseline")


@pytest.mark.parametrize("inputs", [{}, {"history": "mistyped"}])
def test_a_gate_with_nothing_to_compare_fails_and_leaves_its_site(runner, inputs):
    status, outputs = runner.run_action(inputs | {"fail-on-regression": "true"})
    assert (status, outputs["site"], "not compared" in runner.summary.lower()) == (1, "site", True)


@pytest.mark.parametrize(
    ("inputs", "github", "is_kept"),
    [
        ({}, {}, True),
        ({}, {"event_name": "workflow_dispatch"}, True),
        ({}, {"event_name": "schedule", "event": {}}, True),
        ({}, MANUAL_ON_BRANCH, False),
        ({}, {"ref": "refs/heads/topic"}, False),
        ({}, {"ref": "refs/tags/main"}, False),
        ({"keep": "false"}, {}, False),
        ({"keep": "true"}, MANUAL_ON_BRANCH, True),
        ({"keep": "true"}, PULL_REQUEST, False),
    ],
)
def test_only_the_default_branch_joins_the_history_unasked(runner, inputs, github, is_kept):
    assert runner.run_action(inputs | {"history": "history"}, **github)[0] == 0
    assert any(runner.folder.glob("history/*")) == is_kept


def test_it_names_the_build_as_it_is_told(runner):
    told = {"commit": "abc1234", "date": "2026-01-02", "repository": "https://example.com/o/r"}
    assert runner.run_action(told | {"history": "history", "build-id": "nightly"})[0] == 0
    kept = (runner.folder / "site/data/history.json").read_text()
    assert [value for value in (*told.values(), "nightly") if value not in kept] == []


def test_it_takes_folders_as_builds(runner):
    write(runner.folder, {"nights/1/p.json": noisy(1), "nights/2/p.json": noisy(2)})
    assert runner.run_action({"inputs": "nights", "builds": "*"})[0] == 0
    assert "2 builds" in runner.summary


@pytest.mark.parametrize(
    ("inputs", "matrix", "labels"),
    [
        ({}, None, {}),
        ({}, {"os": "linux arm", "fast": True}, {"os": "linux arm", "fast": "true"}),
        ({}, {"a": {"y": 1, "x": [2]}}, {"a": '{"x": [2], "y": 1}'}),
        ({}, {"a": "", "b": "x\ny", "c": None}, {"a": '""', "b": '"x\\ny"', "c": "null"}),
        ({}, {"a b": "x", "a=b": "y", "3d": "z"}, {"a_b": "x", "a_b_": "y", "_3d": "z"}),
        (
            {"labels": "os=any\n\n k=a=b\n"},
            {"os": "x", "b": "y"},
            {"os": "any", "k": "a=b", "b": "y"},
        ),
        ({"matrix": ""}, {"os": "linux"}, {}),
    ],
)
def test_a_job_is_labelled_by_its_matrix_and_as_it_is_told(runner, inputs, matrix, labels):
    assert runner.run_action(inputs | {"compact": "false"}, matrix=matrix)[0] == 0
    assert read_labels(runner) == DETECTED | labels


def test_each_job_of_a_matrix_is_held_against_itself(runner):
    def run(size, pace, **inputs):
        write(runner.folder, {"inputs/p.json": noisy(runner.run_id, pace)})
        return runner.run_action(inputs | {"history": "history"}, matrix={"size": size})[0]

    assert (run(1, pace=1), run(2, pace=5)) == (0, 0)
    runner.run_id += 1
    gates = {"max-slowdown": "50", "fail-on-missing": "true"}
    assert (run(2, pace=5, **gates), run(1, pace=5, **gates)) == (0, 1)
