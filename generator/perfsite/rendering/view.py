"""What a page is made of. Templates place these; the theme's scripts draw them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

from msgspec import Struct

from perfsite.rendering import words

Datum: TypeAlias = dict[str, Any]  # a row of a chart: `tip` is its tooltip, `link` where it leads
Legend: TypeAlias = list[tuple[str, str]]  # colour name and label
# Whether a column is hidden where the table has no room for it. "last" goes after all the others.
Minor: TypeAlias = bool | Literal["last"]
CellType: TypeAlias = Literal[
    "name",
    "path",
    "text",
    "code",
    "op",
    "status",
    "lines",
    "links",
    "stack",
    "spark",
    "time",
    "bar",
    "factor",
    "bytes",
    "count",
    "amount",
    "share",
    "delta",
    "change",
]


class Column(Struct, omit_defaults=True):
    label: str
    type: CellType
    hint: str | None = None
    minor: Minor = False


class Row(Struct, omit_defaults=True, gc=False):
    cells: list[Any]
    href: str | None = None
    cls: str | None = None  # op class, for the swatch
    search: str | None = None  # matched by the filter, though not shown
    real: bool = False  # its change is shown to be real, so it gets the slower or faster colour
    group: int = 0  # its place among the table's groups, if it has any


class RowGroup(Struct, omit_defaults=True):
    title: str
    notes: list[tuple[str, str | None]] = []  # text and link


class Table(Struct, omit_defaults=True):
    label: str
    columns: list[Column]
    rows: list[Row]
    sort: int | None = None  # a column to sort by at first, largest first
    page: int = 25
    groups: list[RowGroup] | None = None


class Sheet:
    """Writes a table cell by cell, so that each column is declared together with its value.

    Every row must get the same columns, in the same order.
    """

    def __init__(self) -> None:
        self.rows: list[Row] = []
        self._columns: list[Column] = []

    def start_row(self, href: str | None = None, cls: str | None = None, **others: Any) -> None:
        """Takes the fields of a `Row`."""
        self.rows.append(Row([], href, cls, **others))

    def add(
        self,
        label: str,
        kind: CellType,
        cell: object,
        hint: str | None = None,
        minor: Minor = False,
    ) -> None:
        if len(self.rows) == 1:
            self._columns.append(Column(label, kind, hint, minor))
        self.rows[-1].cells.append(cell)

    def finish(self, label: str, sort: str | None = None, page: int = 25) -> Table:
        """Leaves out the columns that are empty in every row. `sort` is a column's label."""
        every = range(len(self._columns))
        kept = [at for at in every if any(row.cells[at] not in (None, "", []) for row in self.rows)]
        if len(kept) < len(every):
            for row in self.rows:
                row.cells = [row.cells[at] for at in kept]
        columns = [self._columns[at] for at in kept]
        place = next((at for at, column in enumerate(columns) if column.label == sort), None)
        return Table(label, columns, self.rows, place, page)


class Chart(Struct):
    label: str
    spec: dict[str, Any]  # Vega-Lite, reading the dataset "rows"
    rows: list[Datum]
    legend: Legend = []
    live: dict[str, Any] | None = None  # what a script makes the rows from, on each zoom


@dataclass(frozen=True, slots=True)
class Figure:
    label: str
    value: str
    detail: str = ""


class Fact(Struct):
    """A line of the node panel. Facts with one heading form a section."""

    heading: str
    label: str
    type: Literal["text", "lines", "time", "delta"]
    cells: Sequence[object]  # one for each node. Where a text is null, the line is left out


class NodeLinks(Struct):
    """Links from each node's panel to nodes of another page."""

    page: str
    headings: list[str]  # these have an entry for each node
    ids: list[list[str]]


class NodePanel(Struct):
    """What the panel shows of the nodes. With `words`, that includes their own fields."""

    words: dict[str, str] | None = None  # what their time, its period and their op are called
    facts: list[Fact] = []
    links: list[NodeLinks] = []
    samples: list[list[float]] = []


@dataclass(slots=True)
class Page:
    template: str
    title: str
    variables: dict[str, object] = field(default_factory=dict)  # of the template
    charts: dict[str, Chart] = field(default_factory=dict)
    tables: dict[str, Table] = field(default_factory=dict)
    data: dict[str, object] = field(default_factory=dict)  # for the theme's scripts
    panel: NodePanel = field(default_factory=NodePanel)
    subsets: dict[str, tuple[str, list[str]]] = field(default_factory=dict)  # a label and node ids
    # For a subset that has only a share of its nodes' figures: by a column's label, a cell for each.
    shares: dict[str, dict[str, list[float]]] = field(default_factory=dict)
    scenario: str = ""  # that it shows, if it is one of several views of a page

    def add(self, name: str, part: Chart | Table | None) -> None:
        """Adds a chart or a table, unless there is nothing to show."""
        if isinstance(part, Chart):
            self.charts[name] = part
        elif part and part.rows:
            self.tables[name] = part

    def link_subset(self, key: str, label: str, ids: list[str]) -> str:
        """Gives a link that narrows the table of nodes and the graph to some nodes."""
        self.subsets[key] = label, ids
        return words.link(show=key)

    def list_tabs(self, key: str) -> list[str]:
        """Names the tables that are the tabs of one card: `by-op` and `by-class` for `by`."""
        return [name for name in self.tables if name.startswith(f"{key}-")]
