"""Synthetic TensorRT files."""

import json

FP16 = "Row major linear FP16 format"


def tensor(name, dims=(1, 8, 4, 4), form=FP16):
    return {"Name": name, "Location": "Device", "Dimensions": list(dims), "Format/Datatype": form}


def layer(name, kind="CaskConvolution", inputs=(), outputs=(), **fields):
    def side(items):
        return [tensor(item) if isinstance(item, str) else item for item in items]

    return {
        "Name": name,
        "LayerType": kind,
        "Inputs": side(inputs),
        "Outputs": side(outputs),
        **fields,
    }


def chain(*names):
    return [layer(name, inputs=[f"t{i}"], outputs=[f"t{i + 1}"]) for i, name in enumerate(names)]


def layers_text(layers, **root):
    return json.dumps({"Layers": layers, **root}, indent=1)


def profile_text(times, count=100):
    """`times` are (name, milliseconds) pairs. Names are not escaped, as in trtexec."""
    rows = [
        f', {{ "name" : "{name}", "timeMs" : {ms * count}, "averageMs" : {ms}, "medianMs" : {ms}, '
        '"percentage" : 1 }\n'
        for name, ms in times
    ]
    return f'[\n  {{ "count" : {count} }}\n{"".join(rows)}]\n'


def times_text(compute_ms, start=200.0, enqueue=0.05, h2d=0.0):
    rows = []
    for ms in compute_ms:
        stamps = {"startEnqMs": start, "endEnqMs": start + enqueue, "startComputeMs": start}
        rows.append(stamps | {"h2dMs": h2d, "computeMs": ms, "d2hMs": 0, "latencyMs": ms + h2d})
        start += ms
    return json.dumps(rows)


def log_text(
    *lines, command="trtexec --loadEngine=e.plan", version=" [TensorRT v100300]", end="PASSED"
):
    """A line that starts with a level gets a timestamp; the others stay bare."""
    body = [
        f"[01/02/2026-03:04:05] {line}" if line[:3] in ("[I]", "[W]", "[E]") else line
        for line in lines
    ]
    banners = [
        f"&&&& {word} TensorRT.trtexec{version} # {command}" for word in ("RUNNING", end) if word
    ]
    return "\n".join([banners[0], *body, *banners[1:], ""])


def summary_line(label, ms):
    values = {"min": ms / 2, "max": ms * 2, "mean": ms, "median": ms, "percentile(99%)": ms * 1.5}
    return f"[I] {label}: " + ", ".join(f"{name} = {value} ms" for name, value in values.items())


def engine_files(layers, times=None, bindings=None):
    """Layer info with a profile in which each layer takes 1 ms, unless `times` says otherwise."""
    rows = [(item["Name"], (times or {}).get(item["Name"], 1)) for item in layers]
    root = {"Bindings": bindings} if bindings else {}
    return {"layers.json": layers_text(layers, **root), "profile.json": profile_text(rows)}
