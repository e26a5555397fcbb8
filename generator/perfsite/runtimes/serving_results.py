"""Reads what the serving benchmarks of vLLM and SGLang write. They share most of their keys.

Only numbers and the listed settings are read. The files also hold generated text, errors and keys.
"""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from perfsite.analysis import labels, stats
from perfsite.files import json_document
from perfsite.plugin import Capture, Gap, InputError, Reader, Role, Source, Traits
from perfsite.schema import Labels, Stats
from perfsite.schema.serving import NO_LIMIT, Served, Serving

Row: TypeAlias = Mapping[str, Any]
Described: TypeAlias = tuple[Capture, Mapping[str, str]]  # with the settings that may tell it apart

CUT_OFF = Gap("truncated", "A result in it is cut off or unreadable.", "Run that one again.")
_MOST_SERVED = 2000  # requests that are kept for the charts
_LARGEST = 1e12  # of any figure
_PLAIN = re.compile(r"[\w.+, -]{1,40}")
_REPEAT = "Run the benchmark three times or more on each side, and give each side as one folder."


def make_traits(name: str, settings: Sequence[str]) -> Traits:
    advice = {"repeat": _REPEAT, "repeat-more": "Run the benchmark more times on each side."}
    return Traits(
        name=name, clock="device", iteration="request", settings=list(settings), advice=advice
    )


def has_keys(head: bytes, *patterns: bytes) -> bool:
    """Whether it is JSON with a key for each pattern."""
    is_json = head.lstrip().startswith((b"{", b"["))
    return is_json and all(re.search(rb'"(?:%s)"\s*:' % own, head) for own in patterns)


def read_number(row: Row, key: str) -> float | None:
    value = json_document.number(row.get(key))
    return value if 0 <= value < _LARGEST else None


def read_settings(row: Row, names: Mapping[str, str]) -> dict[str, str]:
    """Gives those that are a plain word or number, under their names for a reader."""
    texts = {name: str(row[key]) for key, name in names.items() if row.get(key) is not None}
    return {name: text for name, text in texts.items() if _PLAIN.fullmatch(text)}


def name_model(given: object) -> str:
    """It may be a path."""
    return re.split(r"[\\/]", given.rstrip("\\/"))[-1][:100] if isinstance(given, str) else ""


def make_reader(
    kind: str, label: str, keys: Sequence[bytes], describe: Callable[[Row], Described]
) -> Reader:
    """For a file of results, which is known by a key for each pattern in `keys`."""

    def read(source: Source) -> list[Capture]:
        rows, is_cut = json_document.load_objects(source)
        found = [describe(row) for row in rows if "completed" in row]
        if not found:
            raise InputError("It holds no whole result. Run the benchmark again.")
        found[-1][0].gaps += [CUT_OFF] if is_cut else []
        return tell_apart(found)

    return Reader(kind, label, Role.SEVERAL, lambda head: has_keys(head, *keys), read)


def tell_apart(found: Sequence[Described]) -> list[Capture]:
    """The settings that differ within a file become labels, and give each result its title."""
    names = dict.fromkeys(name for _, own in found for name in own)
    varied = [name for name in names if len({own.get(name) for _, own in found}) > 1]
    for capture, own in found:
        capture.labels |= {name: labels.parse(own[name]) for name in varied if name in own}
    for capture, _ in found:
        differing = (
            f"{name} {value}" if name != "size" else str(value)
            for name, value in capture.labels.items()
            if any(other.labels.get(name) != value for other, _ in found)
        )
        capture.label = ", ".join(differing) or None
    return [capture for capture, _ in found]


def make_capture(runtime: str, row: Row, model: object, whole: str) -> Capture:
    """`whole` is the writer's name for a request's time from start to end."""
    completed, seconds = int(read_number(row, "completed") or 0), read_number(row, "duration")
    serving = Serving(model=name_model(model), completed=completed)
    capture = Capture(runtime, serving=serving, labels=_read_load(row))
    _count_failures(serving, row)
    if not completed:
        capture.gaps.append(Gap("run-failed", "No request succeeded.", "Look at the server's log."))
        return capture
    serving.requests_per_second = stats.number(completed / seconds) if seconds else 0
    serving.tokens_per_second = read_number(row, "output_throughput") or None
    serving.prompt_tokens, serving.output_tokens = (
        round(total / completed, 1) if (total := read_number(row, f"total_{side}_tokens")) else None
        for side in ("input", "output")
    )
    served = _read_details(row)
    first, each = (served.first_token_us, served.token_us) if served else ([], [])
    serving.first_token_us = _summarize(row, "ttft", first)
    serving.token_us = _summarize(row, "tpot", each)
    serving.request_us = _summarize(row, whole, [])
    if served:
        step = math.ceil(len(first) / _MOST_SERVED)
        serving.served = Served(
            prompt_tokens=served.prompt_tokens[::step],
            first_token_us=first[::step],
            token_us=each[::step],
        )
    return capture


def _read_load(row: Row) -> Labels:
    found: Labels = {}
    for name, key in (("concurrency", "max_concurrency"), ("rate", "request_rate")):
        value = read_number(row, key)
        found[name] = NO_LIMIT if not value else int(value) if value.is_integer() else value
    return found


def _count_failures(serving: Serving, row: Row) -> None:
    """SGLang counts only those that succeeded, so there only the details tell."""
    completed, lengths = serving.completed or 0, row.get("output_lens")
    failed, sent = read_number(row, "failed"), read_number(row, "num_prompts")
    if failed is None and (sent := len(lengths) if isinstance(lengths, list) else sent):
        failed = max(0, sent - completed)
    if failed is not None:
        serving.failed, serving.requests = int(failed), completed + int(failed)


def _read_details(row: Row) -> Served | None:
    """They are in seconds, and hold the failed requests too."""
    columns = [row.get(key) for key in ("input_lens", "output_lens", "ttfts", "itls")]
    lists = [own for own in columns if isinstance(own, list)]
    if len(lists) < len(columns) or len(set(map(len, lists))) > 1:
        return None
    errors = row["errors"] if isinstance(row.get("errors"), list) else []
    found = Served(prompt_tokens=[], first_token_us=[], token_us=[])
    for at, (*figures, gaps) in enumerate(zip(*lists, strict=True)):
        prompt, output, first = map(json_document.number, figures)
        rest = sum(map(json_document.number, gaps)) if isinstance(gaps, list) else math.nan
        is_possible = 0 <= prompt < _LARGEST and output > 0 and 0 < first < _LARGEST
        if is_possible and not any(errors[at : at + 1]):
            found.prompt_tokens.append(int(prompt))
            found.first_token_us.append(stats.number(1e6 * first))
            found.token_us.append(
                stats.known(1e6 * rest / (output - 1)) if output > 1 and rest > 0 else None
            )
    return found if found.first_token_us else None


def _summarize(row: Row, name: str, details: Sequence[float | None]) -> Stats | None:
    """The writer's own figures, and the details' for those that it left out.

    It has no quartiles, since requests differ by their work and not by noise.
    """
    own = stats.summarize(np.array(details, np.float64))
    figures: dict[str, Any] = {}
    for key in ("median", "mean", "std", "p90", "p95", "p99"):
        stated = read_number(row, f"{key}_{name}_ms")
        figures[key] = stats.number(1000 * stated) if stated else getattr(own, key, None)
    return Stats(**figures) if figures["median"] else None
