"""Packs a page's data into classic scripts, since fetch does not work from file://.

Long lists are taken apart into columns, and each large column is a script named by its hash. So the
pages of one model share its names, tensors and layout, and each adds only its own times. The theme's
`data.js` puts the parts together again.
"""

import base64
import gzip
import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from operator import attrgetter, itemgetter
from typing import Any, Literal, TypeAlias

import msgspec
from msgspec.structs import asdict

from perfsite.rendering.site.assets import Asset

_PLAIN_BYTES = 30_000  # a page's own script with less stays readable
_SHARED_BYTES = 10_000  # a value with less is not worth a request of its own
_FEWEST_ROWS = 100  # a list with fewer is not worth turning into columns
_MOST_FIELDS = 40  # a list or an object with more is a collection, and not a record
_LEVEL = 5  # on columns of numbers, 6 takes twice as long for 4 % less

# "fields" and "items" hold the parts of an object and of a list. "objects" and "lists" hold the
# columns of a list of those, and "repeated" a value with its count. "shared" names a script.
Form: TypeAlias = Literal["value", "shared", "fields", "items", "objects", "lists", "repeated"]
Part: TypeAlias = tuple[Form, object]


def pack(payload: Mapping[str, object]) -> list[Asset]:
    packer = _Packer()
    content = msgspec.json.encode({name: packer.split(own) for name, own in payload.items()})
    is_plain = len(content) <= _PLAIN_BYTES
    packed = {"json": content.decode()} if is_plain else {"gzip": _compress(content)}
    literal = json.dumps(packed).replace("<", "\\u003c")
    own = Asset("page", "js", f"window.perfsiteData = {literal};\n".encode())
    return [*packer.shared.values(), own]


class _Packer:
    def __init__(self) -> None:
        self.shared: dict[str, Asset] = {}

    def split(self, value: object) -> Part:
        if isinstance(value, list | tuple) and len(value) >= _FEWEST_ROWS:
            return self._split_rows(value)
        if len(content := msgspec.json.encode(value)) < _SHARED_BYTES:
            return "value", msgspec.Raw(content)
        if isinstance(value, msgspec.Struct):
            value = asdict(value)
        if isinstance(value, dict) and len(value) <= _MOST_FIELDS:
            fields = {key: self.split(own) for key, own in value.items()}
            if not _are_whole(fields.values()):
                return "fields", fields
        elif isinstance(value, list | tuple) and len(value) <= _MOST_FIELDS:
            items = [self.split(own) for own in value]
            if not _are_whole(items):
                return "items", items
        return self._share(content)

    def _split_rows(self, rows: Sequence[Any]) -> Part:
        first = rows[0]
        if first == rows[-1] and rows.count(first) == len(rows):
            return "repeated", (first, len(rows))
        if not isinstance(first, msgspec.Struct | list | tuple) or len(set(map(type, rows))) > 1:
            return self._share(msgspec.json.encode(rows))
        if isinstance(first, msgspec.Struct):
            columns = {name: list(map(attrgetter(name), rows)) for name in first.__struct_fields__}
            return "objects", {name: self._split_rows(own) for name, own in columns.items()}
        is_record = isinstance(first, list | tuple) and 1 < len(first) <= _MOST_FIELDS
        if is_record and len(set(map(len, rows))) == 1:
            cells = (list(map(itemgetter(at), rows)) for at in range(len(first)))
            return "lists", list(map(self._split_rows, cells))
        return self._share(msgspec.json.encode(rows))

    def _share(self, content: bytes) -> Part:
        if len(content) < _SHARED_BYTES:
            return "value", msgspec.Raw(content)
        name, script = _write_script(content)
        self.shared[name] = script
        return "shared", name


def _are_whole(parts: Iterable[Part]) -> bool:
    return all(form == "value" for form, _ in parts)


@lru_cache(maxsize=256)
def _write_script(content: bytes) -> tuple[str, Asset]:
    """A column that many pages have is packed once."""
    name = hashlib.sha256(content).hexdigest()[:16]
    script = f'(window.perfsiteColumns ??= {{}})["{name}"] = "{_compress(content)}";\n'
    return name, Asset("column", "js", script.encode())


def _compress(content: bytes) -> str:
    return base64.b64encode(gzip.compress(content, _LEVEL, mtime=0)).decode()
