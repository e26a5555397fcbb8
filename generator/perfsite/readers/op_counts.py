"""Reads ort_trace.py's *_summarized.csv (a row per op type) and *_verbose.csv (a row per call)."""

from perfsite.domain import InputError, OpCount, OpCounts
from perfsite.readers import limits
from perfsite.readers.source import Source

_COLUMNS = ("name", "op_type", "count", "dur")


def _header(head: bytes) -> tuple[str, list[str]]:
    """The separator and the column names."""
    line = head[:4096].partition(b"\n")[0].decode(errors="replace").lower()
    separator = max(",;\t", key=line.count)
    return separator, [cell.strip(' "\r') for cell in line.split(separator)]


def sniff(head: bytes) -> bool:
    return not head.lstrip().startswith((b"{", b"[")) and {"op_type", "count"} <= set(
        _header(head)[1]
    )


def read(source: Source) -> OpCounts:
    """Nodes that never ran have a blank count. A summary's `name` is names run together."""
    import pandas as pd

    separator, columns = _header(source.head())
    verbose = "name" in columns and (columns[0] != "op_type" or "i/o" in columns)
    wanted = {columns.index(name): name for name in _COLUMNS[not verbose :] if name in columns}
    try:
        with source.open() as stream:
            table = pd.read_csv(
                stream, sep=separator, usecols=list(wanted), dtype=str, keep_default_na=False,
                index_col=False, encoding_errors="replace",
            )  # fmt: skip
    except ValueError as error:
        raise InputError(f"It is not a valid CSV file ({error}). Write it again.") from error
    table = table.set_axis([wanted[at] for at in sorted(wanted)], axis="columns").fillna("")
    table = table[(table["op_type"].str.strip() != "") & (table["count"].str.strip() != "")]
    for column in {"count", "dur"} & set(table):
        texts = (
            table[column].str.strip()
            if separator == ","
            else table[column].str.strip().str.replace(",", ".")
        )
        table[column] = pd.to_numeric(texts, errors="coerce").where(lambda n: (n >= 0) & (n < 1e15))
    if len(bad := table.index[table["count"].isna() | (table["count"] % 1 != 0)]):
        raise InputError(
            f"Row {bad[0] + 1} has a count that is no whole number. Correct or remove it."
        )
    if table.empty:
        raise InputError("It has no row with an op type and a count. Write it again.")
    table = table.assign(name=table.get("name", "")).reindex(columns=_COLUMNS)
    totals = (
        table.groupby(["name", "op_type"], sort=False)[["count", "dur"]]
        .sum(min_count=1)
        .reset_index()
    )
    limits.check_nodes(len(totals))
    return OpCounts([
        OpCount(name if verbose else None, op.strip(), int(count), None if pd.isna(us) else float(us))
        for name, op, count, us in totals.itertuples(index=False)
    ])  # fmt: skip
