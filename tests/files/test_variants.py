"""A file as a shell, an editor, a spreadsheet or a CI service leaves it reads like the clean one."""

import csv
import gzip
import io
import json
import re
from functools import cache

import pytest

from support.samples import JSON, SAMPLES, TABLES, samples


def lines(prefix, suffix=""):
    return lambda text: "".join(f"{prefix}{line}{suffix}\n" for line in text.splitlines())


def table(separator, change=lambda cell: cell):
    def rewrite(text):
        out = io.StringIO()
        csv.writer(out, delimiter=separator).writerows(
            map(change, row) for row in csv.reader(io.StringIO(text))
        )
        return out.getvalue()

    return rewrite


def reversed_keys(text):
    return json.dumps(json.loads(text, object_pairs_hook=lambda pairs: dict(pairs[::-1])))


FOR_ALL = {
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "PowerShell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 with no mark": lambda text: text.encode("utf-16-le"),
    "gzip of UTF-16": lambda text: gzip.compress(text.encode("utf-16")),
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "colours": lines("\x1b[1;32m", "\x1b[0m"),
    "GitHub": lines("2026-01-02T03:04:05.1234567Z "),
    "gh run view": lines("job\tRun it\t2026-01-02T03:04:05.1234567Z "),
    "GitLab": lines("2026-01-02T03:04:05.123456Z 01O "),
    "Jenkins": lines("[2026-01-02T03:04:05.123Z] "),
    "log lines above": lambda text: f"[INFO] loading {{model}}\nStarting\n{text}",
}
FOR_JSON = {
    "one line": lambda text: json.dumps(json.loads(text), separators=(",", ":")),
    "re-indented": lambda text: json.dumps(json.loads(text), indent="\t", sort_keys=True),
    "keys reversed": reversed_keys,
    "trailing commas": lambda text: re.sub(
        r'(?<=[\d"\]}])(?=\n *[\]}])', ",", json.dumps(json.loads(text), indent=1)
    ),
    "numbers as text": lambda text: json.dumps(json.loads(text, parse_float=str)),
    "log lines around": lambda text: f"[12:00] start\n{text}\nDone in 3 s [ok]\n",
}
FOR_TABLES = {
    "tabs": table("\t"),
    "semicolons and decimal commas": table(
        ";", lambda cell: re.sub(r"^(\d+)\.(\d+)$", r"\1,\2", cell)
    ),
    "thousands": table(",", lambda cell: f"{int(cell):,}" if cell.isdigit() else cell),
    "upper-case header": lambda text: text.partition("\n")[0].upper() + text[text.index("\n") :],
    "empty rows": lambda text: text.replace("\n", "\n\n,,\n"),
    "title": lambda text: f"Nightly run,,\n\n{text}",
    "exponents": table(
        ",", lambda cell: f"{float(cell):E}" if re.fullmatch(r"\d+\.\d+", cell) else cell
    ),
    "fence": lambda text: f"```csv\n{text}```\n",
}
CASES = [
    pytest.param(kind, change, id=f"{kind}: {name}")
    for kinds, changes in ((SAMPLES, FOR_ALL), (JSON, FOR_JSON), (TABLES, FOR_TABLES))
    for kind in kinds
    for name, change in changes.items()
]


@pytest.fixture(scope="module")
def read(analyze):
    @cache
    def run(content):
        data = analyze({"größe 1.dat": content})
        [item] = data.index["inputs"]
        entries = data.index["recordings"] + data.index["op_counts"]
        return (
            item["kind"],
            item["status"],
            [json.loads((data.folder / e["data"]).read_bytes()) for e in entries],
        )

    return run


@pytest.mark.parametrize(("kind", "change"), CASES)
def test_the_result_is_that_of_the_clean_file(read, kind, change):
    clean = read(SAMPLES[kind])
    assert clean[:2] == (kind, "ok")
    assert read(change(SAMPLES[kind])) == clean


@pytest.mark.parametrize("parse", [float, str])
@pytest.mark.parametrize("kind", ["trt-layers", "timeline", "trex-metadata"])
def test_whole_numbers_that_a_converter_rewrote_read_the_same(read, kind, parse):
    assert read(json.dumps(json.loads(SAMPLES[kind], parse_int=parse))) == read(SAMPLES[kind])


def test_a_spreadsheets_own_encoding_keeps_accents(read):
    text = samples("café")["nsys-summary"]
    assert read(text.encode("cp1252")) == read(text)


def test_what_is_ambiguous_is_refused_with_its_line(analyze):
    data = analyze({
        "good": SAMPLES["timeline"],
        "comma": 'op_type,dur,count\nConv,"1,900",10\n',
        "twice": SAMPLES["trt-layers"] + "\n" + SAMPLES["trt-layers"],
    })  # fmt: skip
    assert "Line 2: 1,900 could be a thousand or a decimal" in data.status("comma")[1]
    assert "more follows the end" in data.status("twice")[1]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_settings_in_another_encoding_are_read(analyze, encoding):
    data = analyze(
        {"a": SAMPLES["timeline"], "perfsite.toml": 'title = "Café"\r\n'.encode(encoding)}
    )
    assert data.index["title"] == "Café"
