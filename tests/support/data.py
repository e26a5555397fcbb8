"""Writes inputs, and reads intermediate JSON as a user's script would."""

import json
from pathlib import Path

ROOT = Path(__file__).parents[2]


def write(folder, files):
    for name, content in files.items():
        content = content.text() if hasattr(content, "text") else content
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def tree(folder):
    return {
        p.relative_to(folder).as_posix(): p.read_bytes() for p in folder.rglob("*") if p.is_file()
    }


class Data:
    def __init__(self, folder):
        self.folder = folder
        self.index = json.loads((folder / "index.json").read_bytes())
        self.inputs = {item["path"]: item for item in self.index["inputs"]}
        self.entries = {e["id"]: e for e in self.index["recordings"] + self.index["models"]}

    def __getitem__(self, identity):
        return json.loads((self.folder / self.entries[identity]["data"]).read_bytes())

    def status(self, path):
        return self.inputs[path]["status"], " ".join(self.inputs[path]["messages"])


def by_id(doc, field="time_us"):
    return {node["id"]: node[field] for node in doc["nodes"]}


def rules(doc):
    return {finding["rule"]: finding for finding in doc["findings"]}
