"""Synthetic ONNX Runtime profiles, written the way the runtime writes them."""

import json

GAP = 5  # between events, as the profiler leaves


def event(cat, name, ts, dur, tid=1, **args):
    pid = -1 if tid == -1 else 1
    return {
        "cat": cat,
        "pid": pid,
        "tid": tid,
        "dur": dur,
        "ts": ts,
        "ph": "X",
        "name": name,
        "args": args,
    }


def node(
    name, dur, op="Relu", provider="CPU", inputs=None, outputs=None, body=(), kernels=(), **args
):
    """A call to place in a run. `dur` is its self time; `kernels` are (name, duration) pairs."""
    args = {"op_name": op, "provider": f"{provider}ExecutionProvider", **args}
    if inputs is not None:
        args |= {
            "input_type_shape": inputs,
            "output_type_shape": inputs if outputs is None else outputs,
        }
    return {"name": name, "dur": dur, "args": args, "body": body, "kernels": kernels}


def floats(*dims):
    return [{"float": list(dims)}]


class Profile:
    def __init__(self):
        self.events = [
            event("Session", "model_loading_uri", 0, 100),
            event("Session", "session_initialization", 110, 800),
        ]
        self.now = 1000

    def run(self, *nodes, tid=1, start=None, tail=0):
        """Latency is the nodes' time, plus GAP before each and after the last, plus `tail`."""
        start = self.now if start is None else start
        end = start
        for call in nodes:
            end = self._place(call, end + GAP, tid)
        self.events.append(
            event("Session", "SequentialExecutor::Execute", start + 1, max(0, end - start), tid)
        )
        self.events.append(event("Session", "model_run", start, end + GAP + tail - start, tid))
        self.now = max(self.now, end + GAP + tail + 50)
        return self

    def runs(self, count, *nodes, **options):
        for _ in range(count):
            self.run(*nodes, **options)
        return self

    def _place(self, call, start, tid):
        end = start + call["dur"] // 2
        for inner in call["body"]:
            end = self._place(inner, end, tid)
        end += call["dur"] - call["dur"] // 2
        name = call["name"] + "_kernel_time"
        self.events.append(event("Node", name, start, end - start, tid, **call["args"]))
        at = end + 1
        for kernel, dur in call["kernels"]:
            grid = "-1" if kernel.startswith("Mem") else "8"
            args = {
                "parent_name": name,
                "op_name": call["args"]["op_name"],
                "stream": "7",
                "grid_x": grid,
            }
            self.events.append(event("Kernel", kernel, at, dur, -1, **args))
            at += dur
        return end

    def text(self):
        return dump(self.events)


def dump(events, escape=True):
    return "[\n" + ",\n".join(line(item, escape) for item in events) + "\n]\n"


def line(item, escape=True):
    name = json.dumps(item["name"], ensure_ascii=False) if escape else f'"{item["name"]}"'
    args = ",".join(f'"{key}" : {json.dumps(value)}' for key, value in item["args"].items())
    return (
        f'{{"cat" : "{item["cat"]}","pid" :{item["pid"]},"tid" :{item["tid"]},"dur" :{item["dur"]},'
        f'"ts" :{item["ts"]},"ph" : "X","name" :{name},"args" : {{{args}}}}}'
    )


def simple(runs=5):
    """Two nodes of 100 and 300 µs; latency 415 µs."""
    return Profile().runs(runs, node("/a/Relu", 100), node("/b/MatMul", 300, "MatMul"))


def gpu_line(key, ns, start=None):
    timing = "" if start is None else f"start time: {start} ns, "
    tensors = "input[0]: [1,4] | float32, output[0]: [1,4] | float16, "
    return f'ort.js:12 [profiling] kernel "{key}" {tensors}{timing}execution time: {ns} ns\n'
