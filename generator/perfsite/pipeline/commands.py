"""build, analyze and render, from paths to a result."""

from collections.abc import Set
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from perfsite.pipeline import config, data, naming, output
from perfsite.pipeline.config import Config
from perfsite.pipeline.data import Data
from perfsite.pipeline.options import Options
from perfsite.pipeline.outcome import PerfsiteError, Result
from perfsite.pipeline.scan import scan
from perfsite.render.errors import RenderError
from perfsite.schema import Peaks


def build(inputs: list[Path], site: Path, options: Options) -> Result:
    content, settings, read = gathered(inputs, site, options)
    return _write_site(content, settings, site, read, options)


def analyze(inputs: list[Path], folder: Path, options: Options) -> Result:
    content, _, read = gathered(inputs, folder, options)
    with output.opened(folder) as out:
        out.stage(content.files())
        out.check(read, options.force)
        out.commit()
    return _result(content, folder, None, len(out))


def render(folders: list[Path], site: Path, options: Options) -> Result:
    for folder in folders:
        if folder.resolve() == site.resolve() and (folder / data.INDEX).exists():
            raise PerfsiteError(
                f"{site}: it is the folder being read. Choose another output folder."
            )
    settings = config.load(options.config)
    loaded = data.load(folders)
    _apply(settings, loaded, options)
    return _write_site(loaded, settings, site, set(), options)


def gathered(
    inputs: list[Path], folder: Path | None, options: Options
) -> tuple[Data, Config, set[Path]]:
    """What the inputs hold, their settings and the files read. `folder` is the output."""
    from perfsite.pipeline.gather import gather

    if folder and any(path.resolve() == folder.resolve() for path in inputs):
        raise PerfsiteError(
            f"{folder}: the output is one of the inputs. Choose another output folder."
        )
    config_file = config.locate(options.config, inputs)
    settings = config.load(config_file)
    if options.warmup is None:
        options = replace(options, warmup=settings.warmup)
    found = scan(inputs, folder, settings.exclude, _theme(settings))
    content = gather(found, config_file, settings, options)
    if not content.documents:
        where = ", ".join(map(str, inputs[:3]))
        raise PerfsiteError(
            f"{where}: found no usable profile, layer file or model.", content.index.inputs
        )
    _apply(settings, content, options)
    return content, settings, {file.location.resolve() for file in found.files}


def _apply(settings: Config, named: Data, options: Options) -> None:
    index = named.index
    index.title = naming.printable(options.title or "") or settings.title or index.title
    index.peaks = [
        Peaks(name=d.name, bandwidth_gbs=d.bandwidth_gbs, tflops=d.tflops) for d in settings.device
    ] or index.peaks
    used = naming.rename(index.recordings, settings.names) | naming.rename(
        index.models, settings.names
    )
    for item in index.inputs:
        if item.kind == "config" and item.status == "ok":
            unused = (
                f"[names]: {key} matches no recording or model."
                for key in settings.names
                if key not in used
            )
            item.messages = list(dict.fromkeys([*item.messages, *unused]))


def _theme(settings: Config) -> Path | None:
    theme = Path(settings.theme) if settings.theme else None
    if theme and not theme.is_dir():
        raise PerfsiteError(
            f"{theme}: the theme folder does not exist. Check theme in perfsite.toml."
        )
    return theme


def _write_site(
    content: Data, settings: Config, site: Path, inputs: Set[Path], options: Options
) -> Result:
    """The data folder has its own manifest, so analyze and render can each write their part."""
    from perfsite.pipeline import pages

    with ExitStack() as stack:
        out, out_data = (stack.enter_context(output.opened(f)) for f in (site, site / "data"))
        try:
            out.stage(pages.files(content, _theme(settings), options))
        except RenderError as error:
            raise PerfsiteError(str(error)) from error
        out_data.stage(content.files())
        for folder in (out, out_data):
            folder.check(inputs, options.force)
        out_data.commit()
        out.commit()
    return _result(content, site, site / "index.html", len(out) + len(out_data))


def _result(content: Data, folder: Path, page: Path | None, files: int) -> Result:
    index = content.index
    ids = [[entry.id for entry in entries] for entries in (index.recordings, index.models)]
    return Result(folder, page, index.inputs, ids[0], ids[1], files)
