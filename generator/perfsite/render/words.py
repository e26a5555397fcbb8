"""How the schema's identifiers read on a page."""

from urllib.parse import urlencode

from perfsite.schema import Recording

CLASSES = {
    "matmul": "Matrix product",
    "conv": "Convolution",
    "attention": "Attention",
    "norm": "Normalisation, softmax",
    "elementwise": "Elementwise",
    "reduce": "Reduction, pooling",
    "movement": "Data movement",
    "convert": "Type conversion",
    "copy": "Host/device copy",
    "compiled": "Compiled subgraph",
    "control": "Control flow",
    "other": "Other",
}
_RUNTIMES = {"onnxruntime": "ONNX Runtime", "tensorrt": "TensorRT"}
_TIMES = {"launch": "Host time", "device": "GPU time"}


def runtime(doc: Recording) -> str:
    return _RUNTIMES.get(doc.runtime, doc.runtime)


def providers(doc: Recording) -> list[str]:
    return [row.key for row in doc.rollups.get("provider", []) if row.key]


def noun(doc: Recording) -> str:
    """What this runtime's users call a node."""
    return "layer" if doc.runtime == "tensorrt" else "node"


def time_label(doc: Recording) -> str:
    if has_device_times(doc):
        return "Host time"
    return _TIMES.get(doc.time_basis or "", "Time")


def has_device_times(doc: Recording) -> bool:
    return any(node.device_us is not None for node in doc.nodes)


def op_class(name: str) -> str:
    return CLASSES.get(name, name)


def link(**state: str) -> str:
    """A link within the page. The hash holds the selection."""
    return "#" + urlencode(state)
