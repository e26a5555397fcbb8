"""Relates a site's benchmarks: their comparisons, their sweeps, their history and the gates."""

from os.path import commonprefix

from perfsite.pipeline.execution.schedule import Scheduler
from perfsite.pipeline.options import Options
from perfsite.pipeline.stages import benchmarks, compare, history
from perfsite.pipeline.store.data import HISTORY, Data
from perfsite.relate import gates, sweeps
from perfsite.relate.gates import baseline, budgets
from perfsite.relate.match import families, plan, repeats
from perfsite.schema import Entry
from perfsite.schema.benchmark import Benchmark
from perfsite.schema.document import encode
from perfsite.schema.relations import Relations
from perfsite.schema.sweep import Sweep


def relate(data: Data, options: Options, scheduler: Scheduler) -> Relations:
    """Adds the benchmarks, comparisons, sweeps and history to the data."""
    index, found = data.index, Relations()
    alone = benchmarks.outline(data, scheduler, with_models=len(index.recordings) > 1)
    folders = history.sort_into_builds(index.builds, alone) if index.builds else {}
    past = list(folders)[:-1]
    for name in past:
        found.earlier += repeats.gather(folders[name], index.repeats, [])
    taken = {own.id for name in past for own in folders[name]}
    current = [own for own in alone if own.id not in taken]
    found.benchmarks = repeats.gather(current, index.repeats, found.remarks)
    index.benchmarks = benchmarks.list_entries(found.earlier + found.benchmarks, has_pages=True)
    plan.make(found, index, past)
    has_history = bool(options.history or folders)
    judge(found, data, options, scheduler, has_history)
    found.sweeps = [_add_sweep(data, members) for members in sweeps.find(found)]
    found.families, found.jobs = families.find(found.inside), repeats.jobs(found.benchmarks)
    if has_history:
        history.extend(found, index, options, read_gates(options), scheduler)
        data.documents[HISTORY] = encode(found.history)
    return found


def judge(
    found: Relations, data: Data, options: Options, scheduler: Scheduler, has_history: bool = False
) -> None:
    """Holds the benchmarks against their baselines and their budgets."""
    compare.compare(found, data, scheduler)
    found.checks += baseline.check(read_gates(options), found, has_history)
    found.checks += budgets.check(data.index.budgets, found.benchmarks)


def _add_sweep(data: Data, members: list[Benchmark]) -> tuple[Entry, Sweep]:
    sweep = sweeps.describe(members)
    sources = [source for own in members for source in own.sources]
    folder = "/".join(commonprefix([own.title.split("/")[:-1] for own in members]))
    title = f"{folder or 'Sweep'} by {', '.join(sweep.varied)}"
    return data.add("sweeps", members[0].id, sources, encode(sweep), title), sweep


def read_gates(options: Options) -> gates.Gates:
    return gates.Gates(
        options.fail_on_regression,
        options.max_slowdown,
        options.fail_on_missing,
        options.allow_unchecked,
        options.strict,
        options.max_error,
        options.max_memory_growth,
    )
