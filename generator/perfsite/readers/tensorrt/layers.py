"""Reads layer info: `trtexec --exportLayerInfo` or the engine inspector's JSON."""

import json
import re
from typing import Any

from perfsite.domain import Capture, Graph, InputError, Node, Operands
from perfsite.readers import json_document, limits
from perfsite.readers.source import Source
from perfsite.readers.tensorrt import RUNTIME, tensors

_ROOT = re.compile(
    rb'\s*\{.{0,65536}?"Layers"\s*:\s*\[\s*(?:"|\{.{0,65536}?"LayerType")', re.DOTALL
)
_SHOWN_APART = ("Name", "Inputs", "Outputs")


def sniff(head: bytes) -> bool:
    return _ROOT.match(head) is not None


def names(source: Source) -> list[str]:
    return [node.name for node in read(source)[0].graph.nodes]


def read(source: Source) -> list[Capture]:
    root = json_document.load(source)
    entries = root.get("Layers") if isinstance(root, dict) else None
    if not isinstance(entries, list) or not all(isinstance(e, dict | str) for e in entries):
        raise InputError("It has no list of layers. Export it with trtexec --exportLayerInfo.")
    limits.check_nodes(len(entries))
    return [Capture(runtime=RUNTIME, graph=Graph([_layer(entry) for entry in entries]))]


def _layer(entry: dict[str, Any] | str) -> Node:
    if isinstance(entry, str):
        return Node(name=entry, op=None)
    return Node(
        name=str(entry.get("Name") or ""),
        op=str(entry.get("ParameterType") or entry.get("LayerType") or "") or None,
        operands=Operands(tensors.parse(entry.get("Inputs")), tensors.parse(entry.get("Outputs"))),
        attributes={
            key: value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            for key, value in entry.items()
            if key not in _SHOWN_APART and value != ""
        },
    )
