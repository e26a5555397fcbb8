"""Small ONNX models from text, and real recordings of them."""

from pathlib import Path

import numpy as np
import onnx
import onnx.parser
import onnxruntime
from onnx import helper, numpy_helper


def model(signature, body, functions="", opset=19, **weights):
    """Each node is named after its first output. A weight is given as its shape or its value."""
    imports = f'"" : {opset}, "com.microsoft" : 1, "local" : 1'
    proto = onnx.parser.parse_model(
        f"<ir_version: 9, opset_import: [{imports}]>\ng {signature} {{ {body} }}\n{functions}"
    )
    for node in proto.graph.node:
        node.name = node.name or node.output[0]
    dice = np.random.default_rng(0)
    for name, value in weights.items():
        array = (
            dice.uniform(0.5, 1, value).astype(np.float32)
            if isinstance(value, tuple)
            else np.asarray(value)
        )
        proto.graph.initializer.append(numpy_helper.from_array(array, name))
    return proto.SerializeToString()


def chain(ops, names):
    nodes = [
        helper.make_node(op, [f"t{i}"], [f"t{i + 1}"], name)
        for i, (op, name) in enumerate(zip(ops, names, strict=True))
    ]
    ends = (
        [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [4])]
        for name in ("t0", f"t{len(ops)}")
    )
    return helper.make_model(helper.make_graph(nodes, "g", *ends)).SerializeToString()


def record(content, folder, **feeds):
    """The model, its profile and its optimised graph, as {name: bytes}."""
    options = onnxruntime.SessionOptions()
    options.enable_profiling, options.profile_file_prefix = True, str(folder / "p")
    options.optimized_model_filepath, options.log_severity_level = str(folder / "o.onnx"), 4
    session = onnxruntime.InferenceSession(content, options)
    for _ in range(3):
        session.run(None, feeds)
    profile = Path(session.end_profiling()).read_bytes()
    return {
        "model.onnx": content,
        "profile.json": profile,
        "optimized.onnx": (folder / "o.onnx").read_bytes(),
    }
