"""Runs the shell steps of the action and of the workflows, with stand-ins for GitHub."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from support.data import ROOT, write
from support.runs import noisy

ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
GH = """#!/bin/sh
case "$2" in
  list) [ -d "$ARTIFACT" ] && echo 41 ;;
  download) [ "$3" = 41 ] && cp -r "$ARTIFACT" "$7" ;;
esac
exit 0
"""
PYTHON = f"""#!/bin/sh
[ "$2" = venv ] && mkdir -p "$3/bin" && cp "$0" "$3/bin/python" && exit
[ -f "$5/pyproject.toml" ] && ln -sf "{Path(sys.executable).parent}/perfsite" "$(dirname "$0")"
"""


class Runner:
    """The install step is given a Python whose venv is this environment, to spare the download."""

    def __init__(self, folder):
        self.folder, temp = folder, folder / "temp"
        write(folder, {"tools/gh": GH, "tools/python": PYTHON})
        for tool in (folder / "tools").iterdir():
            tool.chmod(0o755)
        self.env = os.environ | {
            "PATH": f"{folder / 'tools'}:{os.environ['PATH']}",
            "RUNNER_TEMP": str(temp),
            "ARTIFACT": str(folder / "artifact"),
            "GITHUB_ACTION_PATH": str(ROOT),
            "GITHUB_OUTPUT": str(temp / "output"),
            "GITHUB_STEP_SUMMARY": str(temp / "summary"),
        }
        self.values = {
            "runner.temp": str(temp),
            "github.token": "",
            "steps.python.outputs.python-path": str(folder / "tools/python"),
        }

    def fill(self, text):
        for key, value in self.values.items():
            text = text.replace(f"${{{{ {key} }}}}", value)
        assert "${{" not in text
        return text

    def steps(self, steps):
        for step in steps:
            if step.get("uses", "").startswith("OWNER/perfsite"):
                given = {key: spec["default"] for key, spec in ACTION["inputs"].items()}
                assert set(step["with"]) <= set(given)
                self.values |= {
                    f"inputs.{k}": self.fill(v) for k, v in (given | step["with"]).items()
                }
                yield from self.steps(ACTION["runs"]["steps"])
            elif "run" in step:
                env = self.env | {
                    key: self.fill(value) for key, value in step.get("env", {}).items()
                }
                command = ["bash", "-eo", "pipefail", "-c", self.fill(step["run"])]
                yield subprocess.run(command, cwd=self.folder, env=env, check=False).returncode

    def run(self, workflow, pull_request=False):
        """Returns the highest exit status, and the job's summary."""
        for name in ("temp", "site"):
            shutil.rmtree(self.folder / name, ignore_errors=True)
        (self.folder / "temp").mkdir()
        self.values["github.event_name == 'pull_request'"] = str(pull_request).lower()
        [job] = yaml.safe_load((ROOT / "docs/workflows" / workflow).read_text())["jobs"].values()
        return max(self.steps(job["steps"])), (self.folder / "temp/summary").read_text()


@pytest.fixture
def runner(tmp_path):
    write(tmp_path, {"inputs/p.json": noisy(1)})
    return Runner(tmp_path)


def test_the_pages_workflow_builds_the_site(runner):
    assert runner.run("pages.yml") == (0, "")
    assert (runner.folder / "site/index.html").exists()


def test_the_artifact_workflow_fails_a_slower_pull_request_and_keeps_its_site(runner):
    assert runner.run("artifact.yml", pull_request=True) == (0, "")
    shutil.copytree(
        runner.folder / "site", runner.folder / "artifact", ignore=shutil.ignore_patterns(".*")
    )
    write(runner.folder, {"inputs/p.json": noisy(2, slower={3: 2})})
    status, summary = runner.run("artifact.yml", pull_request=True)
    assert (status, "### Regressed" in summary, "/net/layer.3/MatMul" in summary) == (1, True, True)
    assert (runner.folder / "site/index.html").exists()
    assert runner.run("artifact.yml")[0] == 0
