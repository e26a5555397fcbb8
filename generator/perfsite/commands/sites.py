"""perfsite build, and its two halves: analyze and render."""

from collections.abc import Set
from pathlib import Path

from perfsite.commands import formats, own_files
from perfsite.pipeline import config, loading
from perfsite.pipeline.execution import schedule
from perfsite.pipeline.options import Options
from perfsite.pipeline.outcome import PerfsiteError, Result
from perfsite.pipeline.paths import real
from perfsite.pipeline.stages import benchmarks, relate
from perfsite.pipeline.stages import render as pages
from perfsite.pipeline.store import builds, data, load, output
from perfsite.pipeline.store.data import Data
from perfsite.relate.match import repeats
from perfsite.rendering import summary
from perfsite.rendering.site import one_file
from perfsite.rendering.site.files import File
from perfsite.rendering.site.plan import DEFAULT_TITLE
from perfsite.rendering.site.theme import RenderError
from perfsite.schema.comparison import Comparisons
from perfsite.schema.gates import GateReport
from perfsite.schema.relations import Relations
from perfsite.schema.units import size

_TABLE_ROWS = 20  # in a terminal
_ONE_FILE_BYTES = 18 * 10**6  # with a third more for its encoding, what mail services take
_PAGES_BYTES = 10**9
_NEAR_LIMIT = 0.8  # a site that grows is warned some builds before it is refused


def build(inputs: list[Path], site: Path, options: Options) -> Result:
    """From inputs to a site."""
    _protect_inputs(inputs, site, options)
    with schedule.started(options) as scheduler:
        content, settings, read = loading.read_inputs(inputs, site, options, scheduler)
        loading.add_baseline(content, read, options, scheduler)
        return _write_site(content, settings, site, read.keys(), options, scheduler)


def analyze(inputs: list[Path], folder: Path, options: Options) -> Result:
    """From inputs to intermediate JSON."""
    with schedule.started(options) as scheduler:
        content, _, read = loading.read_inputs(inputs, folder, options, scheduler)
        loading.add_baseline(content, read, options, scheduler)
        alone = benchmarks.outline(content, scheduler, with_models=False)
    found = repeats.gather(alone, content.index.repeats, [])
    content.index.benchmarks = benchmarks.list_entries(found, has_pages=False)
    if options.compact:
        content.compact()
    with output.opened(folder) as out:
        out.stage(content.files())
        out.check(read.keys(), options.force)
        out.commit()
    report = relate.read_gates(options).conclude([], content.index.inputs)
    return _make_result(content, folder, None, len(out), Relations(), report)


def render(folders: list[Path], site: Path, options: Options) -> Result:
    """From intermediate JSON to a site."""
    if real(site) in map(real, folders) and (site / data.INDEX).exists():
        raise PerfsiteError(f"{site}: it is the folder being read. Choose another output folder.")
    _protect_inputs(folders, site, options)
    settings = config.load(config.locate(options.config, []))
    loaded = load.load_folders(folders)
    with schedule.started(options) as scheduler:
        loading.apply_settings(settings, loaded, options, scheduler)
        loading.add_baseline(loaded, {}, options, scheduler)
        return _write_site(loaded, settings, site, set(), options, scheduler)


COMMANDS = {"build": build, "analyze": analyze, "render": render}


def _protect_inputs(given: list[Path], site: Path, options: Options) -> None:
    """Refuses, before any work, an output that would replace something that the command reads."""
    if _is_one_file(site) and not options.force:
        own_files.check_replaceable([site], "-o")
    if options.summary:
        read = (*given, options.baseline, options.config, options.history)
        own_files.protect_inputs(options.summary, read)
    # A site is written even if its gate fails, so a second run would hold it against itself.
    if options.baseline is None or not relate.read_gates(options).compares:
        return
    if real(options.baseline) in map(real, (site, site / "data", site / "data" / data.INDEX)):
        raise PerfsiteError(
            f"{site}: the output is also the baseline, so a gate that fails would pass when run "
            "again. Choose another output folder."
        )


def _write_site(
    content: Data,
    settings: config.Config,
    site: Path,
    inputs: Set[Path],
    options: Options,
    scheduler: schedule.Scheduler,
) -> Result:
    """Relates the benchmarks, and writes the site, the history and the summary."""
    if options.compact:
        content.compact()
    relations = relate.relate(content, options, scheduler)
    theme, gates = loading.find_theme(settings), relate.read_gates(options)
    try:
        files, report = pages.draw_site(content, relations, theme, gates, scheduler)
    except RenderError as error:
        raise PerfsiteError(str(error)) from error
    if _is_one_file(site):
        _write_file(site, files, content.index.title or DEFAULT_TITLE, inputs)
        page, count = site, 1
    else:
        count, weight = _write_folder(site, files, content, inputs, options.force)
        page = site / "index.html"
        relations.remarks += _warn_of_size(weight, options)
    if options.history:
        for build in relations.joining:
            builds.write(options.history, build)
    if options.summary:
        output.write_file(options.summary, _markdown(relations, report).encode())
    return _make_result(content, site, page, count, relations, report)


def _is_one_file(site: Path) -> bool:
    return site.suffix.lower() in (".html", ".htm") and not site.is_dir()


def _write_file(path: Path, files: list[File], title: str, inputs: Set[Path]) -> None:
    content = one_file.pack(files, title)
    if len(content) > _ONE_FILE_BYTES:
        raise PerfsiteError(
            f"{path}: the report would take {size(len(content))}, and one file may take "
            f"{size(_ONE_FILE_BYTES)}. Name a folder with -o, or build it from fewer recordings."
        )
    output.write_file(path, content, inputs)


def _write_folder(
    site: Path, files: list[File], content: Data, inputs: Set[Path], force: bool
) -> tuple[int, int]:
    """Gives the count and the size of the files.

    The data folder has its own manifest, so analyze and render can each write their part.
    """
    with output.opened(site) as out, output.opened(site / "data") as out_data:
        out.stage((path, document.read()) for path, document in files)
        out_data.stage(content.files())
        for folder in (out, out_data):
            folder.check(inputs, force)
        out_data.commit()
        out.commit()
    return len(out) + len(out_data), out.size + out_data.size


def _warn_of_size(weight: int, options: Options) -> list[str]:
    if weight < _NEAR_LIMIT * _PAGES_BYTES:
        return []
    remedy = "Build" if options.compact else "Use --compact, or build"
    return [
        f"The site takes {size(weight)}, and GitHub Pages publishes at most {size(_PAGES_BYTES)}. "
        f"{remedy} it from fewer recordings."
    ]


def _markdown(found: Relations, report: GateReport) -> str:
    own = found.inside
    docs = [outcome.summary for outcome in found.outcomes]
    passages = [
        *summary.tell_gates(report),
        *summary.tell_comparisons(Comparisons.combine(docs, [u.id for u in found.added], []), ""),
        *summary.tell_history(found.history, report),
    ]
    table = list(summary.tell_benchmarks(own))
    if not passages:
        hint = summary.Passage("text", "To compare, name a --baseline or a --history.")
        passages = [summary.Passage("heading", "Nothing was compared"), *table, hint]
    elif table:
        passages += [summary.Passage("heading", "Benchmarks"), *table]
    passages += summary.tell_made_up(own)
    return "".join(f"{line}\n" for line in summary.markdown(passages))


def _make_result(
    content: Data, folder: Path, page: Path | None, files: int, found: Relations, report: GateReport
) -> Result:
    index = content.index
    recordings, models = (
        [entry.id for entry in entries if not entry.external]
        for entries in (index.recordings, index.models)
    )
    return Result(
        folder, page, index.inputs, recordings, models, files,
        index.comparisons, report, formats.list_faults() + found.remarks, found.history,
        list(summary.text(summary.tell_benchmarks(found.inside, _TABLE_ROWS))),
    )  # fmt: skip
