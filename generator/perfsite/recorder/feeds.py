"""A model's inputs: those given in files, and made-up ones for the rest."""

import re
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from perfsite.recorder import (
    Loaded,
    ModelInput,
    RecordError,
    Request,
    Wanted,
    bfloat16,
    generation,
    sizes,
    sketch,
)

_TYPES = {"float": "float32", "double": "float64", "string": "object", bfloat16.NAME: "float32"}
_BITS = ("V2", "uint16", "int16")
_LEVELS = 256  # of a made-up float between 0 and 1; even bfloat16 holds each exactly
_MOST_IDS = 16_384  # fewer than most vocabularies, so that padding one leaves the inputs the same


@dataclass(frozen=True)
class Feeds:
    """One sample."""

    values: dict[str, NDArray[Any]]
    key: str  # their digest
    loaded: Loaded  # what there is to say of them


def make(request: Request, sample: int = 0) -> Feeds:
    inputs = request.signature.inputs
    is_language_model = generation.is_language_model(inputs)
    if request.generate and not is_language_model:
        raise RecordError("--generate needs the inputs input_ids and past_key_values.*.")
    names, samples = [item.name for item in inputs], pick_samples(request)
    given = dict(pair for name, file in samples[sample] for pair in _load(name, file, names))
    for item in inputs:  # NumPy saves what other libraries hold as bfloat16 as raw bytes
        if item.type == bfloat16.NAME and item.name in given and given[item.name].dtype in _BITS:
            given[item.name] = bfloat16.from_bits(given[item.name])
    sized = sizes.resolve(request, {name: array.shape for name, array in given.items()})
    if request.generate:
        generation.fit_prompt(sized.shapes, max(request.prompts))
    seed = request.picked[sample] if request.picked and not request.inputs else 0
    made = {
        i.name: _make_up(i, sized.shapes[i.name], request, seed)
        for i in inputs
        if i.name not in given
    }
    values, remarks = given | made, []
    if is_language_model:
        remarks.append(generation.make_consistent(values, sized.chosen))
    elif sized.is_batch_assumed:
        remarks.append("The batch is free, and ran as 1. Set it with --shape.")
    key = sketch.digest(values)
    values |= {i.name: _fit_type(i, given[i.name]) for i in inputs if i.name in given}
    made_up = {name: [values[name].shape] for name in made}
    described = [(item.name, item.type, values[item.name].shape) for item in inputs]
    if request.generate:  # its inputs change with every run
        made_up, described, remarks = generation.list_made_up(made_up, request.prompts), [], []
    if samples[1:] and not request.picked:
        first = samples[0][0][1].name
        remarks.append(
            f"Of {len(samples):,} samples, {first} is timed. All are run for their outputs."
        )
    return Feeds(
        values, key, Loaded(described, made_up, sized.is_batch_assumed, remarks, len(samples))
    )


def pick_samples(wanted: Wanted) -> list[list[tuple[str, Path]]]:
    """With no file at all, each number stands for other made-up values."""
    every = list_samples(wanted.inputs)
    return [every[number % len(every)] for number in wanted.picked] or every


def list_samples(options: Sequence[str]) -> list[list[tuple[str, Path]]]:
    """The input's name and the file of each --input, for each sample. A folder has a file for each."""
    parts = (("", "", text) if Path(text).exists() else text.rpartition("=") for text in options)
    given = [(name, Path(file)) for name, _, file in parts]  # a name may be empty
    folders = [(name, _list_folder(path)) for name, path in given if path.is_dir()]
    if len({len(files) for _, files in folders}) > 1:
        raise RecordError("--input: the folders hold different numbers of samples.")
    shared = [(name, path) for name, path in given if not path.is_dir()]
    count = len(folders[0][1]) if folders else 1
    return [[*((name, files[at]) for name, files in folders), *shared] for at in range(count)]


def _list_folder(folder: Path) -> list[Path]:
    files = (path for path in folder.glob("*") if path.suffix.lower() in (".npy", ".npz"))
    if found := sorted(path for path in files if not path.name.startswith(".")):
        return found
    raise RecordError(f"--input {folder}: it holds no .npz or .npy file. Give one for each sample.")


def _load(name: str, file: Path, names: list[str]) -> Iterator[tuple[str, NDArray[Any]]]:
    try:
        content = np.load(file, allow_pickle=False)
        name = name or (names[0] if len(names) == 1 else file.stem)
        found = dict(content) if hasattr(content, "files") else {name: content}
    except (OSError, ValueError, EOFError) as error:
        cause = getattr(error, "strerror", None) or "it is no .npy or .npz file of plain arrays"
        raise RecordError(f"--input {file}: {cause}.") from error
    for key, array in found.items():
        if key not in names:
            raise RecordError(f"--input {file}: {key} is none of the inputs ({', '.join(names)}).")
        yield key, array


def _fit_type(item: ModelInput, array: NDArray[Any]) -> NDArray[Any]:
    """Floats take the model's width, so that one file serves a model and its copy in fp16."""
    is_float = array.dtype.kind == "f" and item.type in ("float16", "float", "double")
    return array.astype(_TYPES.get(item.type, item.type), copy=False) if is_float else array


def _make_up(item: ModelInput, dims: tuple[int, ...], request: Request, seed: int) -> NDArray[Any]:
    """They follow from the name and shape. A whole number is 1 unless it is known what it indexes."""
    try:
        dtype = np.dtype(_TYPES.get(item.type, item.type))
    except TypeError:
        raise RecordError(
            f"No value can be made up for {item.name}, a {item.type}. Give one with --input."
        ) from None
    chance = np.random.RandomState(zlib.crc32(item.name.encode(), seed))  # the same in every NumPy
    if dtype.kind == "f":
        return np.asarray(chance.randint(1, _LEVELS, dims, np.uint8) / np.float32(_LEVELS), dtype)
    twins = (own for side in request.others for own in side.inputs if own.name == item.name)
    tables = [own.rows for own in (item, *twins) if own.rows]
    if tables and dtype.kind in "iu" and not re.search("type_id|mask", item.name):
        return np.asarray(chance.randint(0, min(*tables, _MOST_IDS), dims, np.int32), dtype)
    return np.full(dims, "a" if dtype.kind == "O" else int("type_id" not in item.name), dtype)
