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
