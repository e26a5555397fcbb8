"""The Pages recipes keep a history on a branch of a local bare repository."""

import json
import os
import shutil
import sys

import pytest
import yaml

from support.actions import MANUAL_ON_BRANCH, PULL_REQUEST, Runner, load
from support.data import ROOT, write
from support.git import git, make_repository
from support.history import night
from support.relay import run_relayed

OVER_BUDGET = {"inputs/perfsite.toml": '[[budget]]\nrecordings = "net.json"\nlatency_ms = 0.001'}
UNUSABLE = {"inputs/net.json": ""}
SAMPLE_SITE = ROOT / ".github/workflows/pages.yml"
GITLAB = yaml.safe_load((ROOT / "docs/gitlab-ci.yml").read_text())
MERGE_REQUEST = {"CI_MERGE_REQUEST_IID": "5", "CI_MERGE_REQUEST_PROJECT_ID": "1"}


@pytest.fixture
def remote(tmp_path):
    make_repository(tmp_path / "first", {"README.md": "A project."})
    git(tmp_path, "clone --bare first remote")
    return tmp_path / "remote"


def check_out(remote, number, files=None, job=""):
    """Returns a runner with a fresh clone, for the run of that number."""
    folder = remote.parent / f"{number}{job}"
    git(remote.parent, f"clone --depth 1 {remote.as_uri()} {folder.name}")
    return Runner(write(folder, {"inputs/net.json": night(number)} | (files or {})), number)


def list_kept(remote):
    if not git(remote, "branch --list perfsite-history"):
        return []
    names = git(remote, "ls-tree --name-only perfsite-history").split()
    return [name.partition("-")[0] for name in names]


@pytest.mark.parametrize("earlier", [0, 1])
def test_two_runs_at_once_are_both_kept(remote, earlier):
    if earlier:
        assert check_out(remote, 1).run("pages.yml")[0] == 0
    one, other = check_out(remote, 2), check_out(remote, 3)
    workflow = load("pages.yml")
    *before, keep, _ = workflow["jobs"]["report"]["steps"]
    for runner in (one, other):
        runner.start()
        runner.contexts["env"] = workflow["env"]
        assert runner.run_steps(before, runner.contexts) == 0
    # The other run pushes after this one has fetched, so that this one's first push is refused.
    hook = f"""#!/bin/sh
rm "$0"; unset $(git rev-parse --local-env-vars); cd '{other.folder}/perfsite-history'
RUNNER_TEMP='{other.folder}/temp' bash -e '{one.folder}/keep.sh'"""
    write(one.folder, {".git/hooks/pre-push": hook, "keep.sh": keep["run"]})
    (one.folder / ".git/hooks/pre-push").chmod(0o755)
    assert one.run_steps([keep], one.contexts) == 0
    assert list_kept(remote) == ["1", "2", "3"][1 - earlier :]
    status, summary = check_out(remote, 4).run("pages.yml")
    assert (status, f"No open regression in {3 + earlier} builds" in summary) == (0, True)


def test_a_slower_branch_fails_and_is_neither_kept_nor_published(remote):
    for number in (1, 2, 3):
        check_out(remote, number).run("pages.yml")
    for number, github in ((4, PULL_REQUEST), (5, MANUAL_ON_BRANCH)):
        runner = check_out(remote, number, {"inputs/net.json": night(slower={4: 3})})
        status, summary = runner.run("pages.yml", **github)
        assert (status, f"slower since build {number}" in summary, runner.deployed) == (1, True, [])
    assert list_kept(remote) == ["1", "2", "3"]


def test_a_pull_request_passes_unchecked_only_if_there_is_no_history_branch(remote):
    assert check_out(remote, 1).run("pages.yml", **PULL_REQUEST)[0] == 0
    cut_off = check_out(remote, 2)
    git(cut_off.folder, "remote set-url origin absent")
    assert cut_off.run("pages.yml", **PULL_REQUEST)[0] != 0
    git(remote, "branch perfsite-history main")  # it holds no build
    assert check_out(remote, 3).run("pages.yml", **PULL_REQUEST)[0] == 1


@pytest.mark.parametrize(("files", "status", "count"), [(OVER_BUDGET, 1, 1), (UNUSABLE, 2, 0)])
def test_a_site_that_was_written_is_kept_and_published_whatever_the_gates_say(
    remote, files, status, count
):
    runner = check_out(remote, 1, files)
    assert runner.run("pages.yml")[0] == status
    assert len(runner.deployed) == len(list_kept(remote)) == count


def test_a_rerun_and_the_jobs_of_a_matrix_are_all_kept_and_published(remote):
    artifacts = []
    for attempt, index in ((1, 0), (1, 1), (2, 1)):
        runner = check_out(remote, 1, job=f"-{attempt}-{index}")
        runner.artifacts = artifacts
        context = {"matrix": {"size": index}, "index": index, "run_attempt": attempt}
        assert (runner.run("pages.yml", **context)[0], runner.deployed) == (0, artifacts[-1:])
    assert list_kept(remote)[:2] == ["1", "1"]


def test_the_sample_site_is_published_on_a_rerun_and_not_from_a_branch(remote):
    runner = check_out(remote, 1)
    for github in ({}, {}, MANUAL_ON_BRANCH):
        assert runner.run(SAMPLE_SITE, **github)[0] == 0
    assert len(runner.deployed) == 2


def run_on_gitlab(runner, name, **variables):
    """Runs a job's scripts in one shell, less the installation. Returns its exit status."""
    job = GITLAB.get(GITLAB[name].get("extends"), {}) | GITLAB[name]
    installed = f'''perfsite() {{ "{sys.executable}" -m perfsite "$@"; }}'''
    lines = [installed, *job.get("before_script", [])[1:], *job["script"]]
    env = os.environ | job.get("variables", {}) | {
        "CI_REPOSITORY_URL": str(runner.folder.parent / "remote"),
        "CI_PIPELINE_ID": str(runner.run_id),
        "CI_PROJECT_ID": "1",
    }  # fmt: skip
    command = ["bash", "-ec", "\n".join(lines)]
    return run_relayed(command, runner.folder, env | variables)


def test_gitlab_keeps_and_publishes_each_site_that_was_written(remote):
    for number, files, statuses in (
        (1, UNUSABLE, [2, 1]),
        (2, {}, [0, 0]),
        (3, OVER_BUDGET, [1, 0]),
    ):
        runner = check_out(remote, number, files)
        assert [run_on_gitlab(runner, job) for job in ("report", "pages")] == statuses
    assert (
        GITLAB[".perfsite"]["artifacts"]["when"] == GITLAB["pages"]["rules"][0]["when"] == "always"
    )
    assert list_kept(remote) == ["2", "3"]
    assert len(json.loads((runner.folder / "public/data/history.json").read_bytes())["builds"]) == 2


def test_gitlab_passes_a_merge_request_unchecked_only_if_there_is_no_history_branch(remote):
    runner = check_out(remote, 1)
    assert run_on_gitlab(runner, "performance", **MERGE_REQUEST) == 0
    assert run_on_gitlab(runner, "performance", **MERGE_REQUEST, CI_PROJECT_ID="a fork") == 1
    shutil.rmtree(remote)
    assert run_on_gitlab(runner, "performance", **MERGE_REQUEST) != 0
