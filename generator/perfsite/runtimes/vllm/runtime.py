"""Reads what `vllm bench serve --save-result` writes."""

import re

from perfsite.plugin import Runtime
from perfsite.runtimes import serving_results as results
from perfsite.runtimes.vllm import ID

_KEYS = (b"completed", b"num_prompts|burstiness", b"model_id|duration")
_SETTINGS = {"backend": "Protocol", "burstiness": "Burstiness", "label": "Label"}
# All other text at the top is the user's --metadata. One whose name hints at a secret is never read.
_NO_METADATA = re.compile(
    r"^(date|endpoint_type|backend|request_rate|ramp_up.*|.*_ms|.*put:?|duration)$|_id$"
    r"|key|token$|secret|pass|auth|cred|url|host|user|prompt$",
    re.IGNORECASE,
)


def _describe(row: results.Row) -> results.Described:
    capture = results.make_capture(ID, row, row.get("model_id"), "e2el")
    capture.facts = results.read_settings(row, _SETTINGS)
    texts = (key for key, value in row.items() if isinstance(value, str))
    given = [
        key for key in texts if re.fullmatch(r"[\w.-]{1,40}", key) and not _NO_METADATA.search(key)
    ]
    return capture, results.read_settings(row, {key: key for key in given})


RUNTIME = Runtime(
    ID,
    results.make_traits("vLLM", ["Protocol", "Burstiness"]),
    readers=(results.make_reader("vllm-result", "vLLM serving result", _KEYS, _describe),),
)
