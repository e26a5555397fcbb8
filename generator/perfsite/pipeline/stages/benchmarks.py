"""Makes the benchmarks of some data, from an outline of each recording."""

from collections.abc import Sequence

from perfsite.pipeline.execution.schedule import Scheduler, Stage
from perfsite.pipeline.store.data import Data
from perfsite.relate.match import outlines
from perfsite.schema import recording
from perfsite.schema.benchmark import Benchmark, Outline, Vocabulary
from perfsite.schema.document import Document
from perfsite.schema.footprint import Footprint
from perfsite.schema.index import BenchmarkEntry, Sizes
from perfsite.schema.latency import Latency
from perfsite.schema.model import decode_model

_BYTES_PER_SECOND = 60e6


def outline(data: Data, scheduler: Scheduler, with_models: bool) -> list[Benchmark]:
    """Gives a benchmark for each recording. A model's names are needed only to match it with others."""
    entries = data.index.recordings
    every = {entry.id: data.documents[entry.data] for entry in data.index.models}
    used = {entry.model for entry in entries} if with_models else set()
    models = {name: document for name, document in every.items() if name in used}
    words = dict(zip(models, scheduler.run(_LISTING, list(models.values())), strict=True))
    documents = [data.documents[entry.data] for entry in entries]
    return [
        Benchmark(
            [entry],
            entry.title or entry.id,
            *outlined,
            [document],
            every.get(entry.model or ""),
            words.get(entry.model or ""),
        )
        for entry, outlined, document in zip(
            entries, scheduler.run(_OUTLINING, documents), documents, strict=True
        )
    ]


def list_entries(benchmarks: Sequence[Benchmark], has_pages: bool) -> list[BenchmarkEntry]:
    return [
        BenchmarkEntry(
            id=own.id,
            title=own.title,
            recordings=own.ids,
            page=own.entry.page if has_pages else None,
            latency_us=own.latency.us,
            profiled=own.latency.is_profiled,
            memory=_list_sizes(own.outline.footprint),
            load_us=own.outline.footprint.load_us,
            first_run_us=own.outline.footprint.first_run_us,
            external=own.entry.external,
        )
        for own in benchmarks
    ]


def _list_sizes(footprint: Footprint) -> Sizes | None:
    sizes = footprint.peak_bytes, footprint.file_bytes, footprint.device_bytes
    return Sizes(*sizes) if any(own is not None for own in sizes) else None


def estimate_seconds(*documents: Document | None) -> float:
    """How long it takes to decode them."""
    return sum(own.size for own in documents if own) / _BYTES_PER_SECOND


def _outline(document: Document) -> tuple[Outline, dict[str, Latency]]:
    main, *others = recording.decode(document)
    timed = [main, *(doc for doc in others if doc.iterations.steady)]
    return outlines.summarise(main), {doc.scenario: doc.latency for doc in timed}


def _list_names(document: Document) -> Vocabulary:
    return outlines.list_names(decode_model(document))


_OUTLINING = Stage("Outlining", _outline, estimate_seconds, quiet=True)
_LISTING = Stage("Listing", _list_names, estimate_seconds, quiet=True)
