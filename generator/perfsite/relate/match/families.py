"""Finds the recordings of one model, and the timelines whose steps mostly align."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence
from heapq import nlargest

from perfsite.relate.compare import alignment, launches
from perfsite.schema.benchmark import Benchmark, Outline, Vocabulary
from perfsite.schema.comparison import Launches

_LEAST_TIME = 0.6  # of each side, in nodes whose source the other has
_LEAST_WORDS = 0.4  # of the smaller model's names
_MOST_GROWTH = 1.25  # in parameters
_LEAST_PRODUCTS, _FEWEST_SIZES = 0.9, 4
_LEAST_ALIGNED = 0.8
_FEWEST_BY_CLASS = 20  # launches; shorter steps align by chance
_PROBES = 12


def find(benchmarks: Sequence[Benchmark]) -> list[list[Benchmark]]:
    """Each joins the family whose first member it is most like, so families do not chain."""
    families: list[list[Benchmark]] = []
    by_word: dict[str, list[list[Benchmark]]] = defaultdict(list)
    by_graph: dict[tuple[str, Vocabulary | None], list[Benchmark]] = {}
    timelines: list[list[Benchmark]] = []
    for benchmark in benchmarks:
        outline, model = benchmark.outline, benchmark.vocabulary
        if not outline.serving and not any(outline.by_class.values()):
            continue
        if outline.serving:
            scored = [(1.0, own) for own in families if _serve_alike(own[0].outline, outline)]
        elif outline.of_kernels:
            scored = [(_align(own[0].outline.step, outline.step), own) for own in timelines]
        elif same := by_graph.get((outline.graph, model)):
            scored = [(1, same)]
        else:
            near = {id(own): own for word in _list_probes(benchmark) for own in by_word[word]}
            scored = [(_measure_kinship(own[0], benchmark), own) for own in near.values()]
        score, family = max(scored, key=lambda item: item[0], default=(0, []))
        if not score:
            families.append(family := [])
            if outline.of_kernels:
                timelines.append(family)
            words = model.words if model else ()
            for word in {*outline.weights, *outline.products, *outline.modules, *words}:
                by_word[word].append(family)
        family.append(benchmark)
        by_graph[outline.graph, model] = family
    return families


def _list_probes(benchmark: Benchmark) -> Iterator[str]:
    """A few of its names, of which any family of its model has some."""
    outline, model = benchmark.outline, benchmark.vocabulary
    yield from nlargest(_PROBES, outline.weights, key=outline.weights.__getitem__)
    yield from sorted(model.words)[:: len(model.words) // (8 * _PROBES) + 1] if model else []
    yield from list(outline.products)[:_PROBES]
    yield from nlargest(_PROBES, filter(None, outline.modules), key=outline.modules.__getitem__)


def are_kin(one: Benchmark, other: Benchmark) -> bool:
    """Whether two recordings are of one model."""
    if one.outline.graph == other.outline.graph:
        return True
    if one.outline.serving or other.outline.serving:
        return _serve_alike(one.outline, other.outline)
    if one.outline.of_kernels or other.outline.of_kernels:
        return _align(one.outline.step, other.outline.step) > 0
    return _measure_kinship(one, other) > 0


def _serve_alike(one: Outline, other: Outline) -> bool:
    """One model, under requests of like lengths. Where a label gives the lengths, they may differ."""
    a, b = one.serving, other.serving
    if not (a and b and (one.runtime, a.model) == (other.runtime, b.model)):
        return False
    return "size" in one.labels or a.has_like_lengths(b)


def _measure_kinship(one: Benchmark, other: Benchmark) -> float:
    """From 0, for different models, to 1."""
    if one.outline.is_eager != other.outline.is_eager:
        share = min(_share_modules(one, other), _share_modules(other, one))
        return share if share >= _LEAST_TIME else 0
    a, b = one.vocabulary, other.vocabulary
    if a and b:
        small, large = sorted((a.parameters or 0, b.parameters or 0))
        shared = len(a.words & b.words) / max(1, min(len(a.words), len(b.words)))
        if large > _MOST_GROWTH * small + 1000:
            return 0
        return shared if shared >= _LEAST_WORDS else _same_products(one.outline, other.outline)
    share = min(_share_sources(one, other), _share_sources(other, one))
    return share if share >= _LEAST_TIME else _same_products(one.outline, other.outline)


def _share_modules(own: Benchmark, other: Benchmark) -> float:
    """The share of its time in modules that the other has too, leaving out inserted nodes."""
    times = dict(own.outline.modules)
    times[""] = max(0, times.get("", 0) - own.outline.inserted_us)
    return _share(times, other.outline.modules.keys() - {""})


def _share(times: Mapping[str, float], names: Container[str]) -> float:
    return sum(time for name, time in times.items() if name in names) / (sum(times.values()) or 1)


def _same_products(one: Outline, other: Outline) -> float:
    """A second export can rename every node. It counts for less than any tie by name."""
    a, b = Counter(one.products), Counter(other.products)
    if min(len(a), len(b)) < _FEWEST_SIZES:
        return 0
    share = (a & b).total() / (a | b).total()
    return share * _LEAST_WORDS if share >= _LEAST_PRODUCTS else 0


def _share_sources(own: Benchmark, other: Benchmark) -> float:
    words = other.vocabulary.words if other.vocabulary else ()
    return _share(own.outline.weights, {*other.outline.weights, *words})


def _align(one: Launches | None, other: Launches | None) -> float:
    """Equal names count for more, so that a timeline joins its own vendor's family if it can."""
    if not one or not other:
        return 0
    short, long = sorted((len(one.item), len(other.item)))
    if not short or 2 * short < _LEAST_ALIGNED * (short + long):
        return 0
    tokens = launches.tokens(one, other)
    by_name, by_class = (
        2 * alignment.in_common(*tokens, level) / (short + long) for level in (1, 2)
    )
    share = max(by_name, by_class) if short >= _FEWEST_BY_CLASS else by_name
    return (share + by_name) / 2 if share >= _LEAST_ALIGNED else 0
