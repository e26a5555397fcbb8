"""What is printed suits any console, and no CI runner obeys it."""

import json
import os
import re

import pytest

from support.commands import run_here, run_in_new_process
from support.data import write
from support.ort import node
from support.runs import noisy

NAMES = ("::error::模型", "##[error]x", "a\n::stop-commands::b", "##vso[task.complete]")
COMMAND = re.compile(r"^\s*::|##\w*\[", re.MULTILINE)


@pytest.fixture
def folder(tmp_path):
    slower = noisy(2, extra=[node(name, 3000, "Cast") for name in NAMES])
    files = {"in/a.json": noisy(1), "in/b.json": slower, "in/::warning::模.json": "["}
    return write(tmp_path, files)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "ascii", "shift_jis"])
@pytest.mark.parametrize(
    "command",
    [
        "compare in/a.json in/b.json",
        "compare in/a.json in/b.json --markdown",
        "build in --baseline in/a.json",
    ],
)
def test_no_encoding_crashes_and_no_line_is_a_command(folder, command, encoding):
    done = run_here([*command.split(), "--fail-on-regression"], folder, encoding=encoding)
    printed = (done.stdout + done.stderr).decode(errors="replace")
    assert (done.returncode, "regressed" in printed) == (1, True)
    assert not COMMAND.search(printed)


def test_json_keeps_every_name_whole(folder):
    env = os.environ | {"PYTHONIOENCODING": "cp1252"}
    out = run_in_new_process(["compare", "in/a.json", "in/b.json", "--json"], folder, env).stdout
    assert set(NAMES) <= {group["id"] for group in json.loads(out)["groups"]}
    assert not COMMAND.search(out.decode())
