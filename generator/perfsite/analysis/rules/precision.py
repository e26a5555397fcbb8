"""The rules about products that could run in a narrower type, made from a runtime's ways to lower it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from perfsite.analysis.rules import gains
from perfsite.analysis.rules.registry import Findings, Rules
from perfsite.analysis.rules.stake import weigh_work
from perfsite.schema import PRODUCT_CLASSES, Measurement, Node, Operator
from perfsite.schema.units import plural, shortened
from perfsite.schema.work import TimedWork, list_work, sum_time

_NARROW = ("int8", "uint8", "fp8", "int4", "uint4", "fp4")
_QUANTISED = 0.2  # of the time in narrow products, for a model to count as quantised
_CHECK = (
    "That changes its outputs. See by how much with: "
    "perfsite record NEW.onnx --against OLD.onnx --input SAMPLES -o check, "
    "or with FILE.py:FUNCTION for each side."
)
_LEAST_GAIN = 0.05  # of the time; less is not worth a loss of accuracy


@dataclass(frozen=True, slots=True)
class Lowering:
    """One way to lower the precision under one runtime."""

    wide: tuple[str, ...]  # the precisions that it starts from
    to: str
    applies: Callable[[Measurement, Node | Operator], object]  # to this product
    advice: str
    snippet: str


def make_rules(*lowerings: Lowering) -> Rules:
    return Rules(
        {
            "wide-precision": lambda doc: _find(doc, lowerings, is_quantised=False),
            "unquantised-products": lambda doc: _find(doc, lowerings, is_quantised=True),
        }
    )


def _is_quantised(doc: Measurement, products: list[TimedWork]) -> bool:
    narrow = [own.time_us for own in products if own.item.dtype in _NARROW]
    return bool(narrow) and sum(narrow) >= _QUANTISED * sum_time(doc)


def _find(doc: Measurement, lowerings: Sequence[Lowering], is_quantised: bool) -> Findings:
    """Advises the lowering that gains most, if the model is quantised or not as `is_quantised` says."""
    products = [own for own in list_work(doc) if own.item.op_class in PRODUCT_CLASSES]
    if doc.has_only_launch_times or _is_quantised(doc, products) != is_quantised:
        return
    options = []
    for lowering in lowerings:
        wide = [
            w for w in products if w.item.dtype in lowering.wide and lowering.applies(doc, w.item)
        ]
        options.append((gains.narrow(doc, wide, lowering.to), wide, lowering))
    gain, wide, lowering = max(options, key=lambda option: option[0].us)
    if not wide or gain.us < _LEAST_GAIN * sum_time(doc):
        return
    precisions = " and ".join(sorted({own.item.dtype or "" for own in wide}))
    title = "MatMul or Conv not quantised, still" if is_quantised else "MatMul or Conv in"
    yield weigh_work(doc, wide).finding(
        f"{title} {precisions}: {plural(len(wide), doc.noun if doc.traits.has_graph else 'operator')}",
        f"The slowest is {shortened(wide[0].item.title, 100)}.",
        f"{lowering.advice} {_CHECK}",
        gain=gain,
        snippet=lowering.snippet,
    )
