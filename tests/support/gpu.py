"""Synthetic Kineto traces, Nsight Systems exports and kernel timelines."""

import json
import sqlite3

GEMM = "ampere_fp16_s16816gemm_fp16_128x64_ldg8_f2f_tn"
NCCL = "ncclDevKernel_AllReduce_Sum_f32_RING_LL(ncclDevKernelArgsStorage<4096ul>)"
RELU = "void at::native::vectorized_elementwise_kernel<4, at::native::ReluFunctor<float> >(int)"
EPOCH = 1_419_247_333_000.125


class Kineto:
    """Times are given from 0 and written from a large origin, as in real files."""

    def __init__(self, **header):
        self.header = {"schemaVersion": 1, "deviceProperties": [{"id": 0, "name": "G1"}], **header}
        self.events, self.link = [], 100

    def add(self, cat, name, ts, dur, tid=1, pid=9, **args):
        event = {"ph": "X", "cat": cat, "name": name, "pid": pid, "tid": tid}
        self.events.append(event | {"ts": EPOCH + ts, "dur": dur, "args": args})
        return self

    def step(self, name, ts, dur, **more):
        name = f"ProfilerStep#{name}" if isinstance(name, int) else name
        return self.add("user_annotation", name, ts, dur, **more)

    def launch(self, ts, op=None, tid=1, cat="cuda_runtime"):
        self.link += 1
        if op:
            self.add("cpu_op", op, ts - 0.25, 1, tid)
        return self.add(cat, "cudaLaunchKernel", ts, 0.5, tid, correlation=self.link)

    def gpu(self, name, ts, dur, stream=7, device=0, cat="kernel", link=None):
        link = self.link if link is None else link
        return self.add(
            cat, name, ts, dur, stream, device, device=device, stream=stream, correlation=link
        )

    def kernel(self, name, launch, ts, dur, op=None, **more):
        return self.launch(launch, op).gpu(name, ts, dur, **more)

    def text(self, **options):
        return json.dumps({**self.header, "traceEvents": self.events}, indent=1, **options)


def stepped(times, **header):
    """A step for each list of (kernel, duration); its kernels run 1 µs apart."""
    trace, now = Kineto(**header), 0
    for number, kernels in enumerate(times, 1):
        start = now
        for name, dur in kernels:
            trace.kernel(name, now + 0.5, now + 1, dur, op=f"aten::{name[:4]}")
            now += dur + 1
        trace.step(number, start, now - start)
        now += 10
    return trace


def timeline(*entries, name="t"):
    """An entry is a list of names or of (name, µs). Kernels run back to back."""
    found = []
    for number, entry in enumerate(entries):
        items, end = [], 0
        for item in entry:
            kernel, us = (item, 10) if isinstance(item, str) else item
            end += us * 1000
            items.append({"name": kernel, "duration": us * 1000, "end": end})
        found.append({"name": f"{name}{number}", "timeline": items})
    return json.dumps(found)


def pid(process):
    return (1 << 48) + (process << 24)


def export(**tables):
    """Tables are lists of rows as dicts. KERNEL and the like get their long names."""
    database = sqlite3.connect(":memory:")
    for name, rows in tables.items():
        activity = name.isupper() and name.split("_")[0] in (
            "KERNEL",
            "MEMCPY",
            "MEMSET",
            "RUNTIME",
            "GRAPH",
        )
        name = f"CUPTI_ACTIVITY_KIND_{name}" if activity else name
        columns = list(dict.fromkeys(key for row in rows for key in row))
        database.execute(f"CREATE TABLE {name} ({', '.join(columns)})")
        marks = ", ".join("?" * len(columns))
        database.executemany(
            f"INSERT INTO {name} VALUES ({marks})", [list(map(r.get, columns)) for r in rows]
        )
    database.commit()
    return database.serialize()


def work(start, end, link=1, process=1, device=0, stream=7, **more):
    ids = {"correlationId": link, "globalPid": pid(process), "deviceId": device, "streamId": stream}
    return {"start": start * 1000, "end": end * 1000, **ids, **more}


def call(start, link, process=1):
    return {
        "start": start * 1000,
        "end": start * 1000 + 5,
        "globalTid": pid(process) + 3,
        "correlationId": link,
    }


def nvtx(start, end, process=1, **label):
    return {
        "start": start * 1000,
        "end": end and end * 1000,
        "globalTid": pid(process) + 3,
        **label,
    }


def strings(*values):
    return [{"id": number, "value": value} for number, value in enumerate(values, 1)]


TRACE_CSV = (
    "Start (ns),Duration (ns),CorrId,GrdX,GrdY,GrdZ,Bytes (MB),Device,Ctx,Strm,Name\n"
    '1000000,20500,1,4,1,1,,NVIDIA L4 (0),1,7,"void gemm<float, 4>(int, int)"\n'
    "1030000,5000,2,,,,0.004,NVIDIA L4 (0),1,7,[CUDA memcpy Host-to-Device]\n"
    "1040000,1500,3,1,1,1,,NVIDIA L4 (0),1,9,relu_kernel\n"
)
SUMMARY_CSV = (
    "Time (%),Total Time (ns),Instances,Avg (ns),Med (ns),Min (ns),Max (ns),StdDev (ns),Name\n"
    '90.0,90500,3,30166.7,30000.0,30000,30500,288.7,"void gemm<float, 4>(int, int)"\n'
    "10.0,10000,5,2000.0,2000.0,2000,2000,0.0,relu_kernel\n"
)
