"""What the manual says to run works, on the samples."""

import json
import re
import shlex
import shutil
import subprocess
import sys

import jsonschema
import numpy as np
import onnxruntime
import pytest
import typer

import perfsite
from perfsite.cli import app
from perfsite.pipeline import config
from perfsite.relate.stats import turns
from perfsite.runtimes.registry import BY_KIND
from support.data import ROOT, Data, write
from support.models import model
from support.samples import every_format

PAGES = [
    ROOT / "README.md",
    *sorted(ROOT.glob("docs/*.md")),
    *sorted(ROOT.glob("content/help/*.md")),
]
COMMANDS = typer.main.get_command(app).commands


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", "").splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("perfsite ")]


@pytest.fixture
def clone(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "inputs", tmp_path / "inputs")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("webbrowser.open", lambda url: True)
    content = model("(float[4] x) => (float[4] y)", "y = Relu(x)")
    (tmp_path / "samples").mkdir()
    np.savez(tmp_path / "samples/1.npz", x=np.ones(4, np.float32))
    return write(tmp_path, {"model.onnx": content, "int8.onnx": content})


@pytest.mark.parametrize("page", list(filter(commands, PAGES)), ids=lambda page: page.name)
def test_the_commands_of_a_page_succeed(page, cli, cli_process, clone, monkeypatch):
    """The page that has every command gives each a new process, which must import what it needs."""
    monkeypatch.setattr(
        turns, "is_settled", lambda *_: True
    )  # or the load decides how long they take
    run = cli_process if page == ROOT / "docs/commands.md" else cli
    for arguments in commands(page):
        done = run(*arguments)
        assert done.returncode == 0, (arguments, done.stderr)


def test_every_command_has_an_example_and_every_option_and_format_a_line():
    page = ROOT / "docs/commands.md"
    assert {arguments[0] for arguments in commands(page)} == COMMANDS.keys()
    flags = {
        max(p.opts, key=len) for c in COMMANDS.values() for p in c.params if p.opts[0][0] == "-"
    }
    assert flags <= set(re.findall(r"--[a-z-]+", page.read_text()))
    assert BY_KIND.keys() <= set(re.findall(r"`(\S+)`", (ROOT / "docs/inputs.md").read_text()))


def test_the_python_examples_give_a_site_and_a_recording(clone):
    exec(blocks(ROOT / "docs/commands.md", "python")[0], scope := {})
    assert scope["result"].page.is_file()
    given = {"onnxruntime": onnxruntime, "feeds": {"x": np.ones(4, np.float32)}}
    exec(blocks(ROOT / "content/help/recording.md", "python")[0], given)
    assert perfsite.analyze(next(clone.glob("inputs/baseline*")), "data", strict=True).recordings


def test_the_example_settings_show_every_key(tmp_path):
    write(tmp_path, {"perfsite.toml": blocks(ROOT / "docs/commands.md", "toml")[0]})
    settings = config.load(config.locate(None, [tmp_path]))
    assert all(getattr(settings, key) for key in settings.__struct_fields__)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_make_targets_exist(page):
    text = page.read_text()
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path.replace(".html", ".md") if path else page
        assert target.exists(), path
        headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor else []
        assert not anchor or anchor in [
            re.sub(r"[^\w ]", "", h).lower().replace(" ", "-") for h in headings
        ]
    targets = re.findall(r"^(\w+):", (ROOT / "Makefile").read_text(), re.MULTILINE)
    assert set(re.findall(r"(?:`|^)make (\w+)", text, re.MULTILINE)) <= set(targets)


def test_the_json_schema_is_current_and_fits_every_kind_of_document(tmp_path):
    text = subprocess.check_output([sys.executable, ROOT / "tools/json_schema.py"], text=True)
    assert text == (ROOT / "docs/schema.json").read_text(), "Run make schema."
    files = {f"{kind}/a": content for kind, content in every_format().items()}
    perfsite.build(write(tmp_path / "in", files), tmp_path / "site")
    data, definitions = Data(tmp_path / "site/data"), json.loads(text)["$defs"]

    def check(document, name):
        jsonschema.Draft202012Validator({"$ref": f"#/$defs/{name}", "$defs": definitions}).validate(
            document
        )

    check(data.index, "Index")
    for section in ("recordings", "models", "op_counts", "comparisons"):
        assert data.index[section]
        name = {"op_counts": "OpCounts"}.get(section, section[:-1].capitalize())
        for entry in data.index[section]:
            check(json.loads((data.folder / entry["data"]).read_bytes()), name)
    with pytest.raises(jsonschema.ValidationError):
        check(data.index | {"format": "1"}, "Index")
