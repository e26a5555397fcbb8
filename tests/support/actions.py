"""Runs the shell steps of the action and of the workflows, with stand-ins for GitHub."""

import os
import re
import shutil
import sys

import yaml

from support.data import ROOT, write
from support.expressions import fill, should_run
from support.git import git
from support.relay import run_relayed

ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
# It answers from $HUB: runs/EVENT, and the artifacts of run 41. A file down/VERB makes a call fail.
GH = """#!/bin/sh
[ ! -e "$HUB/down/$1" ] && [ ! -e "$HUB/down/$2" ] || exit 1
case "$2 $4" in
  list*) [ ! -e "$HUB/runs/$8" ] || cat "$HUB/runs/$8" ;;
  */runs/41/artifacts*) [ -d "$HUB/41/${2#*name=}" ] && echo 1 || echo 0 ;;
  download*) cp -r "$HUB/$3/$5" "$7" ;;
  */issues/5/comments\\ --jq) cd "$HUB/comments" && grep -lx "<!-- $REPORT -->" -- * || true ;;
  */issues/5/comments\\ POST) cp "${6#body=@}" "$HUB/comments/$$" ;;
  */issues/comments/*\\ PATCH) cp "${6#body=@}" "$HUB/comments/$(basename "$2")" ;;
  *) exit 1 ;;
esac
"""
# Like a Python in a self-hosted runner's cache, it starts only if it is told where its library is.
PYTHON = f"""#!/bin/sh
[ -d "${{LD_LIBRARY_PATH%%:*}}/python3" ] || exit 127
case "$2" in
  venv) mkdir -p "$3/bin" && cp "$0" "$3/bin/python" ;;
  pip) [ -f "$5/pyproject.toml" ] && touch "$0.installed" ;;
  *) [ -e "$0.installed" ] && exec "{sys.executable}" "$@" ;;
esac
"""
# It stands in for the recording, which tests/cli/test_record.py covers.
RECORDER = """#!/bin/sh
echo "$*" > "$HUB/recorded"
[ "$1 $3 $5" = "record --against --output" ] && mkdir -p "$6/baseline" "$6/candidate" &&
  cp "$4" "$6/baseline/p.json" && cp "$2" "$6/candidate/p.json"
"""
PULL_REQUEST = {"event_name": "pull_request", "ref": "refs/pull/5/merge"}
MANUAL_ON_BRANCH = {"event_name": "workflow_dispatch", "ref": "refs/heads/topic"}


class Runner:
    """The install step is given a Python whose venv is this environment, to spare the download."""

    def __init__(self, folder, run_id=41, call=run_relayed):
        self.call = call  # runs a script, as subprocess.call does
        self.folder, self.temp, self.hub = folder, folder / "temp", folder / "hub"
        tools = {"tools/gh": GH, "tools/pip": "#!/bin/sh", "tools/perfsite": RECORDER}
        tools |= {"cache/bin/python": PYTHON, "cache/lib/python3/library": ""}
        for name in tools:
            (write(folder, tools) / name).chmod(0o755)
        (self.hub / "comments").mkdir(parents=True)
        self.run_id, self.attempt = run_id, 0
        self.artifacts, self.deployed = [], []  # by name; they outlast an attempt

    def start(self, matrix=None, index=0, **github):
        """Starts another attempt of the run. By default that is for a push to main."""
        shutil.rmtree(self.temp, ignore_errors=True)
        write(self.temp, {"summary": ""})
        self.attempt += 1
        pull_request = {"number": 5, "head": {"repo": {"full_name": "o/r"}}}
        event = {"repository": {"default_branch": "main"}, "pull_request": pull_request}
        usual = {"event_name": "push", "ref": "refs/heads/main", "repository": "o/r"}
        self.contexts = {
            "github": usual | {"event": event, "run_attempt": self.attempt} | github,
            "runner": {"temp": str(self.temp)},
            "strategy": {"job-index": index},
            "matrix": matrix,
            "env": {},
            "steps": {},
            "needs": {},
        }

    @property
    def env(self):
        return os.environ | self.contexts["env"] | {
            "PATH": f"{self.folder / 'tools'}:{os.environ['PATH']}",
            "HUB": str(self.hub),
            "RUNNER_TEMP": str(self.temp),
            "GITHUB_ACTION_PATH": str(ROOT),
            "GITHUB_EVENT_NAME": self.contexts["github"]["event_name"],
            "GITHUB_OUTPUT": str(self.temp / "output"),
            "GITHUB_RUN_ID": str(self.run_id),
            "GITHUB_STEP_SUMMARY": str(self.temp / "summary"),
        }  # fmt: skip

    @property
    def summary(self):
        return (self.temp / "summary").read_text()

    def run(self, name, **context):
        """Runs a workflow. Returns the highest exit status, and the summary."""
        self.start(**context)
        workflow, status = load(name), 0
        for identity, job in workflow["jobs"].items():
            if should_run(job, status, self.contexts):
                env = workflow.get("env", {}) | job.get("env", {})
                self.contexts |= {"env": fill_all(env, self.contexts), "steps": {}}
                status = max(status, self.run_steps(job["steps"], self.contexts))
                outputs = fill_all(job.get("outputs", {}), self.contexts)
                self.contexts["needs"][identity] = {"outputs": outputs}
        return status, self.summary

    def run_action(self, inputs, **context):
        """Runs the action alone. Returns its exit status and its outputs."""
        self.start(**context)
        return self._run_composite(inputs)

    def run_steps(self, steps, contexts):
        status = 0
        for step in steps:
            if should_run(step, status, contexts):
                if "uses" in step:
                    given = fill_all(step.get("with", {}), contexts)
                    own, outputs = self._use(step["uses"].partition("@")[0], given)
                else:
                    own, outputs = self._run_shell(step, contexts)
                outcome = "failure" if own else "success"
                contexts["steps"][step.get("id")] = {"outputs": outputs, "outcome": outcome}
                status = max(status, own)
        return status

    def _run_shell(self, step, contexts):
        assert "${{" not in step["run"], "A value must reach a script through its environment."
        write(self.temp, {"output": ""})
        flags = ["-eo", "pipefail"] if step.get("shell") == "bash" else ["-e"]
        status = self.call(
            ["bash", *flags, "-c", step["run"]],
            cwd=self.folder / step.get("working-directory", ""),
            env=self.env | fill_all(step.get("env", {}), contexts),
        )
        lines = (self.temp / "output").read_text()
        found = re.finditer(r"^(\w+)(?:=([^\n]*)|<<(\w+)\n(.*?)\n\3)$", lines, re.M | re.S)
        return status, {match[1]: match[2] or match[4] for match in found}

    def _run_composite(self, given):
        defaults = {name: spec["default"] for name, spec in ACTION["inputs"].items()}
        inputs = fill_all(defaults, self.contexts) | given
        contexts = self.contexts | {"inputs": inputs, "steps": {}}
        status = self.run_steps(ACTION["runs"]["steps"], contexts)
        outputs = {name: spec["value"] for name, spec in ACTION["outputs"].items()}
        return status, fill_all(outputs, contexts)

    def _use(self, action, given):
        match action:
            case "OWNER/perfsite" | "./":
                return self._run_composite(given)
            case "actions/setup-python":
                return 0, {"python-path": str(self.folder / "cache/bin/python")}
            case "actions/checkout" if "path" in given:
                self._check_out(given)
            case "actions/upload-artifact":
                return self._upload(given), {}
            case "actions/upload-pages-artifact":
                self.artifacts.append(given.get("name", "github-pages"))
            case "actions/deploy-pages":
                name = given.get("artifact_name", "github-pages")
                if self.artifacts.count(name) != 1:
                    return 1, {}
                self.deployed.append(name)
        return 0, {}

    def _check_out(self, given):
        """Checks out from the repository in hub/origin."""
        folder, ref = self.folder / given["path"], given.get("ref", self.contexts["github"]["ref"])
        shutil.rmtree(folder, ignore_errors=True)
        git(self.folder, f"init {given['path']}")
        git(folder, f"fetch --depth {given.get('fetch-depth', 1)} ../hub/origin {ref}")
        git(folder, "checkout FETCH_HEAD")

    def _upload(self, given):
        kept = self.hub / str(self.run_id) / given["name"]
        if kept.exists() and given.get("overwrite") != "true":
            return 1
        shutil.rmtree(kept, ignore_errors=True)
        shutil.copytree(self.folder / given["path"], kept, ignore=shutil.ignore_patterns(".*"))
        return 0


def load(name):
    return yaml.safe_load((ROOT / "docs/workflows" / name).read_text())


def fill_all(values, contexts):
    return {key: fill(value, contexts) for key, value in values.items()}
