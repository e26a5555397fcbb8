"""Reads llama-bench's JSON, JSON lines and CSV. Each test is a recording, timed as a whole."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from perfsite.analysis import stats
from perfsite.files import json_document, tables
from perfsite.plugin import Capture, InputError, Reader, Role, Runtime, Source
from perfsite.runtimes import serving_results as results
from perfsite.runtimes.llama_cpp import ID
from perfsite.schema import Stats
from perfsite.schema.serving import Serving

_MACHINE = {"build_commit": "Build", "backends": "Back ends", "model_type": "Model type"}
_SETTINGS = (
    "n_batch", "n_ubatch", "type_k", "type_v", "n_gpu_layers", "n_cpu_moe", "split_mode",
    "main_gpu", "no_kv_offload", "flash_attn", "use_mmap", "embeddings", "poll",
)  # fmt: skip
_NUMBERS = ("n_prompt", "n_gen", "n_depth", "n_threads", "avg_ns", "stddev_ns")
_TEXTS = (*_MACHINE, *_SETTINGS, "cpu_info", "gpu_info", "model_filename")
_LAYOUT = tables.Layout(lambda names: {"n_prompt", "n_gen", "avg_ns"} <= set(names))
_TRAITS = replace(
    results.make_traits("llama.cpp", [*_MACHINE.values(), *_SETTINGS]),
    iteration="repetition", cpu_fact="CPU", gpu_fact="GPU", threads_fact="Threads",
)  # fmt: skip


def _read_json(source: Source) -> list[Capture]:
    return _describe_all(*json_document.load_objects(source))


def _read_table(source: Source) -> list[Capture]:
    cells, rows = tables.Cells(source, _LAYOUT, *_NUMBERS, *_TEXTS), list[results.Row]()
    for row in cells:
        numbers = [cells.number(own, whole=True) if own else None for own in row[: len(_NUMBERS)]]
        texts = [own or None for own in row[len(_NUMBERS) :]]
        rows.append(dict(zip((*_NUMBERS, *_TEXTS), (*numbers, *texts), strict=True)))
    found = _describe_all(rows, bool(cells.misfits))
    found[0].remarks.append("The CSV has no samples, so the mean stands in for the median.")
    return found


def _describe_all(rows: Sequence[results.Row], is_cut: bool) -> list[Capture]:
    found = [_describe(row, time) for row in rows if (time := _measure(row))]
    if not found:
        raise InputError("It holds no whole test. Run llama-bench again.")
    found[-1][0].gaps += [results.CUT_OFF] if is_cut else []
    return results.tell_apart(found)


def _measure(row: results.Row) -> Stats | None:
    """The warm-up is not among the samples."""
    given = row["samples_ns"] if isinstance(row.get("samples_ns"), list) else []
    samples = np.array(list(map(json_document.number, given)), np.float64) / 1000
    if found := stats.summarize(samples[(samples >= 1) & (samples < 1e12)]):
        return found
    mean_us = json_document.number(row.get("avg_ns")) / 1000
    if not 1 <= mean_us < 1e12:
        return None
    return Stats(median=stats.number(mean_us), mean=stats.number(mean_us))


def _describe(row: results.Row, time: Stats) -> results.Described:
    """Its own avg_ts is a mean of rates, and counts the prompt too, so it is not used."""
    prompt, output, depth, threads = (
        int(results.read_number(row, key) or 0) for key in _NUMBERS[:4]
    )
    serving = Serving(
        model=results.name_model(row.get("model_filename")), completed=time.count,
        request_us=time, prompt_tokens=prompt, output_tokens=output,
    )  # fmt: skip
    if not output:
        serving.prompt_tokens_per_second = stats.number(1e6 * prompt / time.median)
    elif not prompt:  # with both, the time of either is unknown
        serving.tokens_per_second = stats.number(1e6 * output / time.median)
        serving.token_us = Stats(median=stats.number(time.median / output))
    test = "+".join(f"{name}{count}" for name, count in (("pp", prompt), ("tg", output)) if count)
    # Builds write a switch as a boolean or as a number.
    switches = {key: int(own) for key, own in row.items() if isinstance(own, bool)}
    settings = results.read_settings({**row, **switches}, {key: key for key in _SETTINGS})
    devices = {
        name: str(row[key])[:200]
        for key, name in (("cpu_info", "CPU"), ("gpu_info", "GPU"))
        if row.get(key)
    }
    facts = results.read_settings(row, _MACHINE) | devices | {"Threads": str(threads)} | settings
    is_on_gpu = "GPU" in devices and settings.get("n_gpu_layers") != "0"
    traits = replace(_TRAITS, clock="device" if is_on_gpu else "host")
    capture = Capture(ID, serving=serving, facts=facts, traits=traits)
    capture.labels = {"size": test + f" at depth {depth}" * bool(depth), "threads": threads}
    return capture, settings | {"model": serving.model}


RUNTIME = Runtime(
    ID,
    _TRAITS,
    readers=(
        Reader(
            "llama-bench", "llama-bench result", Role.SEVERAL,
            lambda head: results.has_keys(head, b"n_prompt", b"n_gen", b"avg_ns"), _read_json,
        ),
        Reader("llama-bench-csv", "llama-bench table", Role.SEVERAL, _LAYOUT.find_header, _read_table),
    ),
)  # fmt: skip
