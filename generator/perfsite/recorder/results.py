"""Finds the arrays in whatever a model or a function returns."""

import dataclasses
from collections.abc import Iterator, Mapping
from io import BytesIO
from numbers import Number
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from perfsite.recorder import Answer
from perfsite.recorder.sketch import to_numbers

Tensors: TypeAlias = dict[str, NDArray[Any]]

_MOST_APART = 32  # arrays of one list or mapping; more are joined, as they are no outputs to name
_DEEPEST = 8  # of containers, which may hold themselves


def flatten(name: str, result: Any, depth: int = 0) -> Tensors:
    """Names each array by its path, such as result.logits. Objects of other kinds are passed over."""
    if (array := _as_array(result)) is not None:
        return {name: to_numbers(array)}
    found: Tensors = {}
    for step, item in _list_items(result) if depth < _DEEPEST else ():
        found |= flatten(name + step, item, depth + 1)
    if len(found) > _MOST_APART:
        return {name: np.concatenate([own.ravel() for own in found.values()])}
    return found


def pack(key: str, outputs: Tensors) -> Answer:
    packed = {}
    for name, array in outputs.items():
        np.save(stream := BytesIO(), array)
        packed[name] = stream.getvalue()
    return Answer(key, packed)


def unpack(answer: Answer) -> Tensors:
    return {name: np.load(BytesIO(content)) for name, content in answer.outputs.items()}


def _as_array(result: Any) -> NDArray[Any] | None:
    if hasattr(result, "detach"):  # PyTorch's, which may be on a device or of a type NumPy lacks
        result = result.detach().cpu()
        return np.asarray(result.float() if "bfloat" in str(result.dtype) else result)
    if isinstance(result, bytes):
        return np.frombuffer(result, np.uint8)
    if isinstance(result, list | tuple):
        return np.asarray(result) if all(isinstance(own, Number) for own in result) else None
    is_array = hasattr(result, "__array__") or hasattr(result, "__array_interface__")
    return np.asarray(result) if is_array or isinstance(result, Number | str) else None


def _list_items(result: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(result, Mapping):  # OpenVINO's keys are ports
        yield from ((f".{getattr(key, 'any_name', key)}", own) for key, own in result.items())
    elif isinstance(result, list | tuple):
        yield from ((f"[{at}]", own) for at, own in enumerate(result))
    elif dataclasses.is_dataclass(result):
        yield from (
            (f".{own.name}", getattr(result, own.name)) for own in dataclasses.fields(result)
        )
