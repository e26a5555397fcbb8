"""perfsite layers and trace-color, which turn one file into another without the pipeline."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path

import msgspec

from perfsite.analysis.calls.node_colors import node_colors
from perfsite.analysis.choice import Choice
from perfsite.domain import Capture, InputError, Role
from perfsite.files.source import Source
from perfsite.link.combine import combine
from perfsite.pipeline.execution.tasks import required
from perfsite.pipeline.outcome import PerfsiteError
from perfsite.pipeline.stages import analyze
from perfsite.pipeline.store import output
from perfsite.runtimes import registry
from perfsite.schema import naming, recording


def write_layers(source: Path, targets: Mapping[str, Path]) -> Iterator[Path]:
    """Writes TensorRT layer info as a page or as JSON. Yields each file once it is written."""
    from perfsite.rendering.site import single

    [capture] = _read(source, (Role.LAYERS,), "TensorRT layer info", "trt-layers")
    [doc] = analyze.describe(capture, Choice())
    for target, path in targets.items():
        if target == "html":
            content = single.html(naming.printable(source.name), doc)
        else:
            content = msgspec.json.format(recording.encode([doc]).read()) + b"\n"
        output.write_file(path, content, [source])
        yield path


def write_colors(
    profile: Path, webgpu: Path | None, target: Path, last: bool, warmup: int | None
) -> tuple[int, list[str]]:
    """Writes the colours of a profile's nodes. Gives their number, and any warnings."""
    host, *later = _read(profile, (Role.PROFILE,), "an ONNX Runtime profile")
    gpu = []
    if webgpu:
        roles = Role.DISPATCHES, Role.PROFILE
        gpu = _read(webgpu, roles, "a file of WebGPU timings", "webgpu-timestamps")[:1]
    capture = combine(host, gpu)
    doc = analyze.describe(capture, Choice(warmup))[0]
    colors = node_colors(capture, doc, last)
    if not colors:
        raise PerfsiteError(
            f"{profile}: it has no node events. Call session.run() before end_profiling()."
        )
    output.write_file(
        target, (json.dumps(colors, indent=2) + "\n").encode(), filter(None, (profile, webgpu))
    )
    warnings = [f"{profile}: {f.title}. {f.detail}" for f in doc.findings if f.kind == "caveat"]
    if later:
        warnings.append(f"{profile}: it holds {len(later) + 1} sessions; the first is used.")
    untimed = sum(node.provider == "Js" and node.device_us is None for node in doc.nodes)
    if webgpu and untimed:
        warnings.append(
            f"{webgpu}: no GPU time for {untimed:,} of the Js nodes; they keep their host time."
        )
    return len(colors), warnings


def _read(
    path: Path, roles: tuple[Role, ...], expected: str, fallback: str | None = None
) -> list[Capture]:
    """`fallback` is the kind to try for a file that no reader recognises."""
    source = Source(path.name, path)
    with required(path):
        reader = registry.identify(source, []) or registry.BY_KIND.get(fallback or "")
        if reader and reader.role in roles and isinstance(content := reader.read(source), list):
            return content
        raise InputError(f"It is not {expected}.")
