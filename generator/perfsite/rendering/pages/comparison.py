"""The page of a comparison, whatever its runtimes. Its groups take the place of nodes."""

from collections.abc import Sequence
from os.path import commonprefix

from perfsite.rendering import words
from perfsite.rendering.charts import correlation
from perfsite.rendering.sections import changes, footprint, outputs, parts
from perfsite.rendering.view import Fact, NodeLinks, NodePanel, Page, Sheet, Table
from perfsite.schema import Node
from perfsite.schema.common import group_by
from perfsite.schema.comparison import REAL, Comparison, Group, Members
from perfsite.schema.measurement import MOST_SHOWN
from perfsite.schema.units import fine_percent

_SIDES, _ROLES = ("Baseline", "Candidate"), ("Reference", "Target")


def page(title: str, whole: Comparison, doc: Comparison, hrefs: tuple[str, str]) -> Page:
    """The view of one scenario of the `whole`. `hrefs` are the pages of both benchmarks."""
    result = Page("comparison.html", title, scenario=doc.scenario)
    if whole.scenarios[1:]:
        query = words.link_scenario(doc.scenario)
        hrefs = hrefs[0] + query, hrefs[1] + query
    runtimes = dict.fromkeys(side.runtime_name for side in (doc.baseline, doc.candidate))
    paths = [side.title.split("/") for side in (doc.baseline, doc.candidate)]
    folder = commonprefix([path[:-1] for path in paths])
    ending = len(commonprefix([path[: len(folder) : -1] for path in paths]))
    result.variables.update(
        folder="/".join(folder),  # that both sides share
        names=["/".join(path[len(folder) : len(path) - ending]) for path in paths],
        doc=doc,
        noun="group",
        hrefs=hrefs,
        runtimes=" → ".join(runtimes),
        whole=whole,
        figures=[
            *changes.figures(doc),
            *(outputs.list_figures(whole.outputs) if whole.outputs else ()),
        ],
        costs=list(footprint.list_changes(doc.baseline.footprint, doc.candidate.footprint)),
        noise=changes.describe_noise(doc),
        drift=changes.describe_drift(doc),
        switch=[(own.key, words.link_scenario(own.key)) for own in whole.scenarios[:MOST_SHOWN]],
        parts=whole.parts,
        totals=changes.list_totals(doc, []),
    )
    if whole.outputs:
        outputs.add(result, whole.outputs, doc)
    correlation.add(result, [doc], _SIDES)
    if doc.groups:
        _add_groups(result, doc, hrefs)
    if doc.of_kernels:
        result.add("waterfall", correlation.step_waterfall(doc, _SIDES))
    return result


def standalone(docs: Sequence[Comparison]) -> Page:
    """One reference against its targets. One that has no order is compared kernel by kernel."""
    result = Page("correlation.html", f"Against {docs[0].baseline.title}", {"docs": docs})
    correlation.add(result, docs, _ROLES)
    for number, doc in enumerate(docs):
        result.add(f"waterfall-{number}", correlation.step_waterfall(doc, _ROLES))
        if not doc.step:
            result.add(f"groups-{number}", _groups(doc, linked=False))
    return result


def _add_groups(result: Page, doc: Comparison, hrefs: tuple[str, str]) -> None:
    if any(group.change_us is not None for group in doc.groups):
        result.add("waterfall", changes.groups_waterfall(result, doc))
        changes.add_rollups(result, doc)
    result.add("nodes", _groups(doc, linked=True))
    result.add("one-sided", _one_sided(result, doc))
    nodes = [_node(group) for group in doc.groups]
    result.panel = _make_panel(doc, hrefs)
    if doc.edges:
        real_us = [(g.change_us or 0) if g.verdict in REAL else 0 for g in doc.groups]
        moved, errors = real_us if any(real_us) else [], [group.error for group in doc.groups]
        parts.add_graph(result, nodes, doc.edges, [], [], "group", changes=moved, errors=errors)
    parts.add_node_data(result, nodes, doc.edges, {})


def _node(group: Group) -> Node:
    precision = next(iter(group.candidate.precisions or group.baseline.precisions), None)
    time_us = group.baseline_us if group.candidate_us is None else group.candidate_us
    return Node(
        id=group.id,
        name=group.id,
        location=group.location,
        op=group.op,
        op_class=group.op_class,
        module=group.module,
        dtype=precision,
        time_us=time_us,
    )


def _ran_as(members: Members, noun: str) -> str | None:
    """The ops, how many nodes if more, and the main precision."""
    if not members.nodes:
        return None
    text = " ".join([*members.precisions[:1], " + ".join(members.ops[:6])])
    if members.ops[6:]:
        text += " + …"
    if len(members.nodes) > max(1, len(members.ops)):
        text += f" ({len(members.nodes):,} {noun}s)"
    return text.strip()


def _groups(doc: Comparison, linked: bool) -> Table:
    sheet = Sheet()
    for group in doc.groups:
        href = words.link(node=group.id) if linked else None
        search = " ".join(name for name in group.source_nodes if name != group.title) or None
        sheet.start_row(href, group.op_class, search=search, real=group.verdict in REAL)
        sheet.add("Group", "name", group.title, "Named after the source node at its core")
        was, now = _ran_as(group.baseline, doc.noun), _ran_as(group.candidate, doc.noun)
        sheet.add("Was", "text", was, "The baseline's precision and ops", minor=True)
        sheet.add("Is", "text", now, "The candidate's precision and ops", minor=True)
        changes.add_cells(sheet, doc, [group])
        sheet.add("Verdict", "status", group.verdict if group.verdict in REAL else None)
    return sheet.finish("Groups", changes.change_label(doc))


def _one_sided(result: Page, doc: Comparison) -> Table:
    alone = (group for group in doc.groups if not (group.baseline.nodes and group.candidate.nodes))
    pools = group_by(
        alone, lambda group: ("Removed" if group.baseline.nodes else "Added", group.op)
    )
    sheet = Sheet()
    for (fate, op), groups in pools.items():
        href = result.link_subset(f"{fate.lower()}:{op}", f"{fate}: {op}", [g.id for g in groups])
        count = sum(len(group.baseline.nodes) + len(group.candidate.nodes) for group in groups)
        time_us = round(sum((g.candidate_us or 0) - (g.baseline_us or 0) for g in groups), 3)
        sheet.start_row(href, groups[0].op_class, real=changes.is_real(groups, time_us))
        sheet.add("Op", "name", op or "(unknown)")
        sheet.add("Change", "text", fate)
        sheet.add(f"{doc.noun.capitalize()}s", "count", count)
        sheet.add("Time", "delta", time_us)
    return sheet.finish("Added and removed", "Time", page=10)


def _make_panel(doc: Comparison, hrefs: tuple[str, str]) -> NodePanel:
    groups = doc.groups
    errors = [None if g.error is None else fine_percent(g.error) for g in groups]
    facts = [
        Fact(
            "Change", "Verdict", "text", [f"{g.verdict.capitalize()}. {g.reason}" for g in groups]
        ),
        Fact("Change", "Baseline", "time", [g.baseline_us for g in groups]),
        Fact("Change", "Candidate", "time", [g.candidate_us for g in groups]),
        Fact("Change", changes.change_label(doc), "delta", [g.change_us for g in groups]),
        Fact("Change", "Error of its result", "text", errors),
        Fact("Change", "What differs", "text", [g.cause for g in groups]),
        Fact("Source nodes", "", "lines", [g.source_nodes for g in groups]),
    ]
    panel = NodePanel(facts=facts)
    sides = [g.baseline for g in groups], [g.candidate for g in groups]
    for name, side, href in zip(_SIDES, sides, hrefs, strict=True):
        headings = [f"{name}: {', '.join(own.precisions)}".rstrip(": ") for own in side]
        panel.links.append(NodeLinks(href, headings, [own.nodes for own in side]))
    return panel
