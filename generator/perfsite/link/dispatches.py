"""Ties GPU dispatches to the host calls that launched them, by name and order."""

import numpy as np
import pandas as pd

from perfsite.domain import Dispatches, Graph, Ints, Timeline, Timings


def tie(work: Dispatches, graph: Graph, timings: Timings) -> Timeline:
    """The two sides share no clock and no run marker, but they go through the nodes in one order.

    So a node's n-th unbroken stretch of dispatches belongs to its n-th stretch of calls.
    """
    calls = timings.calls
    if timings.basis == "device":  # the calls were made from these very dispatches
        launcher, caller = work.launcher, calls.node
    else:
        codes = {name: code for code, name in enumerate(dict.fromkeys(work.launchers)) if name}
        caller = np.array([codes.get(node.name, -1) for node in graph.nodes], np.int64)[calls.node]
        launcher = np.array([codes.get(name, -1) for name in work.launchers])[work.launcher]
    launched = np.flatnonzero(np.isin(launcher, caller) & (launcher >= 0))
    launching = np.flatnonzero(caller >= 0)
    device, host = _stretches(launcher[launched]), _stretches(caller[launching])
    host = host.assign(row=np.arange(len(host))).drop_duplicates(["code", "turn"])
    pairs = device.merge(host, on=["code", "turn"], how="left", suffixes=("", "_host"))
    found = pairs["row"].notna().to_numpy()
    # Several calls in a row (a model with one GPU node) share their dispatches evenly.
    offset = pairs["place"] * pairs["length_host"] // pairs["length"]
    call = np.full(len(launcher), -1)
    call[launched[found]] = launching[(pairs["row"] + offset)[found].to_numpy(np.int64)]
    zeros = np.zeros(len(call), np.int64)
    return Timeline(
        names=work.programs,
        streams=[""],
        name=work.program,
        kind=zeros,
        device=zeros,
        stream=zeros,
        start=work.start,
        duration=work.duration,
        node=np.append(calls.node, -1)[call],
        iteration=_iterations(np.append(calls.iteration, -1)[call], launched),
        host_clock=False,
    )


def _stretches(code: Ints) -> pd.DataFrame:
    """For each item: which of its code's stretches it is in, its place there, and the length."""
    opens = np.diff(code, prepend=-1) != 0
    frame = pd.DataFrame({"code": code, "opens": opens})
    stretch = frame.groupby(np.cumsum(opens))["code"]
    return frame[["code"]].assign(
        turn=frame.groupby("code")["opens"].cumsum(),
        place=stretch.cumcount(),
        length=stretch.transform("size"),
    )


def _iterations(iteration: Ints, launched: Ints) -> Ints:
    """A dispatch that names no known node counts in the iteration of the one before it."""
    previous = np.full(len(iteration), launched[0] if len(launched) else 0)
    previous[launched] = launched
    return iteration[np.maximum.accumulate(previous)]
