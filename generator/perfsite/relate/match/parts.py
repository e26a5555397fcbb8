"""The models within a function's request: each is measured as a benchmark, and belongs to the request's."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import PurePosixPath

import msgspec

from perfsite.relate.match.names import folder_of
from perfsite.schema import Finding
from perfsite.schema.benchmark import Benchmark
from perfsite.schema.common import group_by
from perfsite.schema.naming import pair_names


def find(benchmarks: Sequence[Benchmark]) -> dict[tuple[str, str], list[Benchmark]]:
    """Those in the folder of some part, by the id of the request and that folder."""
    by_folder = group_by(benchmarks, lambda own: folder_of(own.id))
    return {
        (own.id, part.folder): by_folder[folder]
        for own in benchmarks
        for part in own.outline.parts
        if part.folder
        and (folder := str(PurePosixPath(folder_of(own.id), part.folder))) in by_folder
    }


def attach(benchmarks: Sequence[Benchmark]) -> list[Benchmark]:
    """Takes the parts out of the list, and gives each request its own, with their findings and modules."""
    parts: dict[str, dict[str, Benchmark]] = defaultdict(dict)
    for (request, folder), members in find(benchmarks).items():
        parts[request][folder] = members[0]
    inner = {part.id for own in parts.values() for part in own.values()}
    return [_adopt(own, parts[own.id]) for own in benchmarks if own.id not in inner]


def pair(baseline: Benchmark, candidate: Benchmark) -> Iterator[tuple[Benchmark, Benchmark]]:
    """The models that stand for each other in two requests. A model alone stands for a request's only one."""
    if baseline.parts or candidate.parts:
        sides = baseline, candidate
        old, new = (own.parts if own.outline.is_request else {"": own} for own in sides)
        for name, other in pair_names(list(old), list(new)).items():
            yield old[name], new[other]


def _adopt(request: Benchmark, parts: dict[str, Benchmark]) -> Benchmark:
    if not parts:
        return request
    outline, findings = request.outline, list(request.outline.findings)
    by_module: dict[str, float] = {}
    modules: dict[str, float] = {}
    for folder, part in parts.items():
        times, name = _count_iterations(request, folder, part), folder.rpartition("/")[2]
        lead = f"{name}/" if len(parts) > 1 else ""
        by_module |= {lead + key: times * us for key, us in part.outline.by_module.items()}
        for key, us in part.outline.modules.items():
            modules[key] = modules.get(key, 0) + times * us
        findings += (_scale(own, times, name, outline.nodes_us) for own in part.outline.findings)
    findings.sort(key=lambda own: (-(own.gain_us or 0), -(own.time_us or 0)))
    largest = max(parts.values(), key=lambda own: own.outline.nodes_us or 0).outline
    outline = replace(
        outline,
        findings=findings,
        by_module=by_module,
        modules=modules,
        precision=largest.precision,
    )
    return replace(request, outline=outline, parts=parts)


def _count_iterations(request: Benchmark, folder: str, part: Benchmark) -> float:
    """How many of a part's typical iterations a request holds. PyTorch's step is the request itself."""
    if part.outline.is_eager or part.outline.of_kernels:
        return 1
    time_us = sum(own.time_us for own in request.outline.parts if own.folder == folder)
    return time_us / part.latency.explained_us if part.latency.explained_us else 0


def _scale(finding: Finding, times: float, name: str, whole_us: float | None) -> Finding:
    time_us = finding.time_us and round(times * finding.time_us, 3)
    return msgspec.structs.replace(
        finding,
        title=f"{name}: {finding.title}",
        part=name,
        time_us=time_us,
        gain_us=finding.gain_us and round(times * finding.gain_us, 3),
        share=round(time_us / whole_us, 4) if time_us and whole_us else None,
    )
