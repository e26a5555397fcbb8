"""Charts of one iteration: its spans, and the memory in use along it."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from perfsite.render import specs, words
from perfsite.render.charts import class_legend, color
from perfsite.render.view import Chart
from perfsite.schema import Recording, Step
from perfsite.schema.units import BYTE_UNITS, duration, fitting_unit

_MOST_MARKS = 1500
_MOST_POINTS = 600
_NAME_CHARS = 160


def spans(doc: Recording, step: Step) -> Chart:
    unit, factor = fitting_unit(step.duration_us)
    rows, classes = [], set()
    for run in _runs(step):
        longest = max(run, key=lambda i: step.span_us[i])
        start, end = step.start_us[run[0]], max(step.start_us[i] + step.span_us[i] for i in run)
        name, op_class, link = _subject(doc, step, longest)
        tip = [name, f"{duration(step.span_us[longest])}, from {duration(step.start_us[longest])}"]
        tip += (
            [f"and {len(run) - 1:,} shorter ones, over {duration(end - start)}"]
            if len(run) > 1
            else []
        )
        classes.add(op_class)
        lane = step.lane[longest]
        rows.append({
            "lane": step.lanes[lane],
            "order": lane,
            "start": round(start / factor, 7),
            "end": round(end / factor, 7),
            "color": color(f"class-{op_class}"),
            "tip": tip,
            "link": link,
        })  # fmt: skip
    # An empty span at the end makes the axis as long as the iteration.
    rows.append(rows[0] | {"start": step.duration_us / factor, "end": step.duration_us / factor})
    axis = f"Time from the iteration's start ({unit})"
    spec = specs.spans(axis) | {"height": 36 * len(step.lanes)}
    return Chart("Timeline of one iteration", spec, rows, class_legend(classes))


def _runs(step: Step) -> Iterator[list[int]]:
    """Spans one by one, or if there are too many, neighbours too short to see joined into one."""
    grain = (
        step.duration_us * len(step.lanes) / _MOST_MARKS * 2 if len(step.lane) > _MOST_MARKS else -1
    )
    lanes: dict[int, list[int]] = defaultdict(list)
    for index in sorted(range(len(step.lane)), key=step.start_us.__getitem__):
        lanes[step.lane[index]].append(index)
    for members in lanes.values():
        run = [members[0]]
        for index in members[1:]:
            if step.start_us[index] + step.span_us[index] - step.start_us[run[0]] > grain:
                yield run
                run = []
            run.append(index)
        yield run


def _subject(doc: Recording, step: Step, index: int) -> tuple[str, str, str | None]:
    node_index, kernel_index = step.node[index], step.kernel[index]
    node = None if node_index is None else doc.nodes[node_index]
    name, op_class = (node.name, node.op_class) if node else ("", "other")
    if kernel_index is not None:
        kernel = doc.kernels[kernel_index]
        name = kernel.name[:_NAME_CHARS] + (f" ← {name}" if name else "")
        op_class = "copy" if kernel.kind == "copy" else op_class
    return name, op_class, words.link(node=node.id) if node else None


def memory(doc: Recording, step: Step) -> Chart | None:
    """Each provider has its own allocator, so this shows the one with the highest peak."""
    provider = max(doc.memory, key=lambda item: item.peak_bytes).provider if doc.memory else None
    points = sorted(
        (start + span, used)
        for start, span, node, used in zip(
            step.start_us, step.span_us, step.node, step.memory_bytes, strict=True
        )
        if used and node is not None and doc.nodes[node].provider == provider
    )
    if len({used for _, used in points}) < 3:
        return None
    stride = -(-len(points) // _MOST_POINTS)
    points = [
        max(points[i : i + stride], key=lambda p: p[1]) for i in range(0, len(points), stride)
    ]
    unit, factor = fitting_unit(step.duration_us)
    byte_unit, byte_factor = fitting_unit(max(used for _, used in points), BYTE_UNITS)
    rows: list[dict[str, Any]] = [
        {"time": t / factor, "value": used / byte_factor} for t, used in points
    ]
    spec = specs.level(f"Time from the iteration's start ({unit})", f"In use ({byte_unit})")
    return Chart(f"Memory in use after each {provider or ''} node, weights included", spec, rows)
