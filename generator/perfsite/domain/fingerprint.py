"""The little that linking needs to know about a file."""

from dataclasses import dataclass
from enum import StrEnum


class Role(StrEnum):
    """What a file contributes, whatever its format."""

    PROFILE = "profile"  # every call of every node
    DISPATCHES = "dispatches"  # device times for a profile's nodes
    LAYERS = "layers"  # an engine's structure
    LAYER_TIMES = "layer-times"  # average times for an engine's layers
    MODEL = "model"
    NOTES = "notes"


@dataclass(frozen=True, slots=True)
class Fingerprint:
    path: str
    kind: str
    role: Role
    digest: str  # of the file's bytes
    size: int
    names: tuple[str, ...] = ()  # a bounded sample of the node names that other files may share
    sequence: str | None = None  # a digest of all node names in order
