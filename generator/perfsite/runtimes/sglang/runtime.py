"""Reads what `python -m sglang.bench_serving` writes."""

from perfsite.plugin import Runtime
from perfsite.runtimes import serving_results as results
from perfsite.runtimes.sglang import ID

_KEYS = (b"completed", b"dataset_name|input_throughput", b"duration|backend")
_CLIENT = {"backend": "Protocol", "dataset_name": "Dataset", "tag": "Tag"}
# Of the server's arguments, which also hold its API key, only these are read.
_SERVER = {
    "version": "SGLang",
    "dtype": "Type",
    "quantization": "Quantisation",
    "kv_cache_dtype": "Type of the cache",
    "tp_size": "Tensor parallelism",
    "dp_size": "Data parallelism",
    "pp_size": "Pipeline parallelism",
    "attention_backend": "Attention",
    "speculative_algorithm": "Speculation",
    "chunked_prefill_size": "Prefill chunk",
}


def _describe(row: results.Row) -> results.Described:
    server = row["server_info"] if isinstance(row.get("server_info"), dict) else {}
    capture = results.make_capture(ID, row, server.get("model_path"), "e2e_latency")
    capture.facts = results.read_settings(row, _CLIENT) | results.read_settings(server, _SERVER)
    return capture, {name.lower(): text for name, text in capture.facts.items()}


RUNTIME = Runtime(
    ID,
    results.make_traits("SGLang", ["Protocol", "Dataset", *_SERVER.values()]),
    readers=(results.make_reader("sglang-result", "SGLang serving result", _KEYS, _describe),),
)
