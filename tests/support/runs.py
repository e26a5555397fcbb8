"""Synthetic noisy recordings of one small network."""

import json
import random

from support.ort import Profile, event, floats, node


def noisy(seed=0, pace=1.0, slower=None, iterations=25, width=64, extra=()):
    """Ten products of about 1 ms. `pace` scales them all; `slower` gives factors by position."""
    chance, profile = random.Random(seed), Profile()
    for _ in range(iterations):
        busy = pace * chance.uniform(1, 1.03)
        times = [
            1000 * busy * chance.uniform(1, 1.04) * (slower or {}).get(i, 1) for i in range(10)
        ]
        calls = [
            node(f"/net/layer.{i}/MatMul", round(us), "MatMul", inputs=floats(1, width))
            for i, us in enumerate(times)
        ]
        profile.run(*calls, *extra)
    return profile


def processes(folder, paces, **options):
    return {f"{folder}/{i}.json": noisy(i, pace, **options) for i, pace in enumerate(paces)}


def add_header(text, about):
    """Puts first the event in which perfsite record says what it knows."""
    first = json.dumps(event("Record", "perfsite", 0, 0, record=about))
    return text.replace("[", f"[\n{first},", 1)


def recorded(profile=None, unprofiled_us=(), inputs=(), series=None, pace=None, **facts):
    """A profile with the first event that perfsite record gives it."""
    about = {"series": series, "unprofiled_us": unprofiled_us, "inputs": inputs, "facts": facts}
    return add_header((profile or noisy()).text(), about | {"pace": pace})


def probed(seed, machine=1.0, work=1.0, probe="products"):
    """A process of perfsite record on a machine of some pace, which its probe has measured."""
    pace = {"probe": probe, "probe_us": 300 * machine, "spread": 0.02}
    times = [10_000 * machine * work * random.Random(seed).uniform(0.99, 1.01)] * 10
    return recorded(noisy(seed, machine * work, iterations=8), times, pace=pace)
