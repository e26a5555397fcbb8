"""What a benchmark was asked to do. A time is held only against one with the same conditions."""

import math
from collections.abc import Mapping
from statistics import fmean

from perfsite.schema import Measurement
from perfsite.schema.sweep import SWEPT

_MIXES_PER_DOUBLING = 16  # so that two mixes of a range are within 5%, the least change that counts


def read_settings(doc: Measurement) -> dict[str, str]:
    """Reads the threads, the streams and the labels of size, as far as they are known."""
    found = {name: str(doc.labels[name]) for name in SWEPT if name in doc.labels}
    if _has_several_shapes(doc):  # its labels of size are those of the shape that ran most
        found = {name: found[name] for name in ("threads", "streams") if name in found}
    if threads := doc.facts.get(doc.traits.threads_fact):  # it can be "default", which is no label
        found["threads"] = threads
    if "streams" not in found and (streams := count_streams(doc)):
        found["streams"] = streams
    return found


def read_inputs(doc: Measurement) -> dict[str, str]:
    """Reads the sizes of all inputs, for a history, which cannot match them run by run."""
    if doc.serving:
        means = doc.serving.prompt_tokens, doc.serving.output_tokens
        bands = (f"{2 ** round(math.log2(own or 1)):,.0f}" for own in means)
        found = {"mean lengths": f"about {' and '.join(bands)} tokens"}
        if doc.serving.failed is not None:
            found["share of failed requests"] = "some" if doc.serving.failed else "none"
        return found
    if doc.generation:
        lengths = sorted(set(doc.generation.prompt_tokens))
        return {"prompt lengths": ", ".join(map(str, lengths))} if lengths else {}
    if doc.is_range and doc.samples:
        mean = max(fmean(own.elements for own in doc.samples.shapes), 1)
        band = round(_MIXES_PER_DOUBLING * math.log2(mean))
        return {"mean input size": f"about {2 ** (band / _MIXES_PER_DOUBLING):,.0f} elements"}
    shapes = sorted({tensor.dims for tensor in doc.inputs if tensor.dims})
    return {"input shapes": ", ".join(shapes)} if shapes and not _has_several_shapes(doc) else {}


def _has_several_shapes(doc: Measurement) -> bool:
    return not doc.generation and (doc.iterations.distinct_shapes or 1) > 1


def count_streams(doc: Measurement) -> str | None:
    """Where no fact gives them, the threads that run at once are its streams."""
    if doc.iterations.threads:
        return str(doc.iterations.threads if doc.iterations.concurrent else 1)
    return doc.facts.get(doc.traits.streams_fact)


def compare(before: Mapping[str, str], after: Mapping[str, str]) -> list[str]:
    """A sentence for each condition that both sides know, and that differs."""
    changed = (name for name in before if after.get(name, before[name]) != before[name])
    return [f"Its {name} changed from {before[name]} to {after[name]}." for name in changed]
