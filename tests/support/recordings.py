"""Small models, short options and steady times for the tests of perfsite record."""

import json
import random
from dataclasses import replace

from perfsite.commands.record.process import Process
from perfsite.commands.record.signature import read_signature
from perfsite.recorder import Request, Runs
from support.models import model
from support.ort import GAP, dump

QUICK = ("--iterations", 2, "--repeats", 1, "--threads", 1)


def product(width=64):
    """Its weight is too large for any release to have stored."""
    signature = f"(float[batch, 64] x) => (float[batch, {width}] y)"
    return model(signature, "h = MatMul(x, w) y = Tanh(h)", w=(64, width))


def endless():
    step = (
        "step (int64 i, bool c, float[4] a) => (bool d, float[4] b) { d = Identity(c) b = Sin(a) }"
    )
    body = f"y = Loop(trips, yes, x) <body = {step}>"
    return model("(float[4] x) => (float[4] y)", body, trips=10**15, yes=True)


def request(path, shapes=(), inputs=(), generate=0, other_side=None):
    """What the recorder's process would be asked for a model."""
    return Request(
        shapes=shapes,
        inputs=inputs,
        threads=1,
        generate=generate,
        prompts=[4, 16],
        model=str(path),
        signature=read_signature(path),
        folder="",
        others=[read_signature(other_side)] if other_side else [],
    )


def time_by_weights(monkeypatch):
    """Has recordings run for real, but take times that follow from their models and not from the load.

    A run takes 1 µs for each kB of the model's file, and a node 1 µs for each 1,000 numbers that it
    reads and writes. Both vary by 1%.
    """
    run, end_profile, chance = Process.run, Process.end_profile, random.Random(0)

    def vary(us):
        return us * chance.uniform(1, 1.01)

    def run_by_weights(self, count):
        measured = run(self, count)
        times = [vary(self._target.path.stat().st_size / 1000) for _ in measured.wall_us]
        return Runs(times, times, times, [vary(300) for _ in measured.probe_us])

    def end_profile_by_weights(self, *arguments):
        profiled = end_profile(self, *arguments)
        return replace(profiled, events=_retime(profiled.events, vary))

    monkeypatch.setattr(Process, "run", run_by_weights)
    monkeypatch.setattr(Process, "end_profile", end_profile_by_weights)


def _retime(text, vary):
    """Lays an ONNX Runtime profile's events end to end. A run's own events follow its nodes."""
    events, now, run_start = json.loads(text), 0, 0
    for event in events:
        if event["cat"] == "Node":
            size = int(event["args"]["activation_size"]) + int(event["args"]["output_size"])
            event["ts"], event["dur"] = now + GAP, round(vary(size / 4 / 1000))
        elif event["name"] == "SequentialExecutor::Execute":
            event["ts"], event["dur"] = run_start + 1, now - run_start
        else:
            event["ts"], event["dur"] = run_start, now + GAP - run_start
            run_start = now + 2 * GAP
        now = max(event["ts"] + event["dur"], run_start)
    return dump(events).encode()
