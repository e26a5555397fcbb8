"""Time and memory against their targets, each beside its baseline and an earlier release.

python benchmarks/speed.py [CASE ...] [--runs N] [--keep FOLDER] [--folder FOLDER] [--recording FOLDER]
    [--generation FOLDER]
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import count
from pathlib import Path

import inputs
import release
from measure import Command, Cost, side_by_side

_PERFSITE = Path(sys.executable).with_name("perfsite")
_IMPORTS = Command([sys.executable, "-c", "import pandas, altair, onnx"])
_SAMPLES = Path(__file__).parents[1] / "inputs"
_LOAD = """import gzip, json, sys
for path in sys.argv[1:]:
    json.load((gzip.open if path.endswith(".gz") else open)(path))"""
_BREAKDOWNS = """import sys
from hta.trace_analysis import TraceAnalysis
found = TraceAnalysis(trace_dir=sys.argv[1])
assert len(found.get_temporal_breakdown(visualize=False))
assert len(found.get_gpu_kernel_breakdown(visualize=False)[1])"""


@dataclass(frozen=True, slots=True)
class Bench:
    folder: Path
    runs: int
    given: Path  # for the case `everyday`
    recording: Path | None  # for the case `site`
    generation: Path | None  # for the case `llm`

    def made(self, name: str, make: Callable[[Path], object]) -> Path:
        """A folder of inputs, which --keep saves from being made again."""
        place = self.folder / name
        if not (done := self.folder / f"{name}.done").exists():
            shutil.rmtree(place, ignore_errors=True)
            place.mkdir(parents=True)
            make(place)
            done.touch()
        return place

    def forget(self) -> None:
        for folder in (self.folder / "site", self.folder / "cache"):
            shutil.rmtree(folder, ignore_errors=True)

    def build(self, source: Path, prepare: Callable[[], object] | None = None) -> Command:
        """With no result cached, unless `prepare` says what to do instead."""
        return Command(
            [_PERFSITE, "build", source, "-o", self.folder / "site"], prepare or self.forget
        )

    def weigh_site(self) -> float:
        """In MB, of the last build."""
        paths = (self.folder / "site").rglob("*")
        return sum(path.stat().st_size for path in paths if path.is_file()) / 1e6

    def compare(self, **commands: Command) -> dict[str, Cost]:
        """Also runs each of perfsite's commands in the earlier release."""
        program = release.install(self.folder / "release")
        earlier = {
            f"earlier {name}": Command([program, *command.arguments[1:]], command.prepare)
            for name, command in commands.items()
            if command.arguments[0] == _PERFSITE
        }
        costs = side_by_side(earlier | commands, self.runs)
        return {
            name: replace(costs[name], earlier=costs.get(f"earlier {name}")) for name in commands
        }


def row(
    work: str,
    cost: Cost,
    against: tuple[str, Cost],
    most: float | None,
    megabytes: int | None = None,
) -> str:
    ratio = cost.seconds / against[1].seconds
    limits = [f"{most:g} ×" if most else "", f"{megabytes:,} MB" if megabytes else ""]
    target = "; ".join(filter(None, limits))
    met = ratio <= (most or ratio) and cost.megabytes <= (megabytes or cost.megabytes)
    since = ""
    if old := cost.earlier:
        since = f"{cost.seconds / old.seconds:.2f} × time, {cost.megabytes / old.megabytes:.2f} × memory"
    return (
        f"| {work} | {cost.seconds:.2f} s | {ratio:.2f} × {against[0]} ({against[1].seconds:.2f} s) "
        f"| {cost.megabytes:,.0f} MB | {since} "
        f"| {target} | {'' if not target else 'met' if met else 'missed'} |"
    )


def _against_release(cost: Cost) -> tuple[str, Cost]:
    assert cost.earlier
    return release.COMMIT, cost.earlier


def _load(*paths: Path) -> Command:
    return Command([sys.executable, "-c", _LOAD, *paths])


def ort(bench: Bench) -> Iterator[str]:
    path = bench.made("ort", lambda place: inputs.ort_profile(place, 300)) / "profile.json"
    costs = bench.compare(load=_load(path), build=bench.build(path))
    yield row(
        "300 MB ONNX Runtime profile", costs["build"], ("`json.load`", costs["load"]), 0.4, 500
    )


def llm(bench: Bench) -> Iterator[str]:
    made = bench.made("llm", lambda place: inputs.generation(place, 200)) / "recorded"
    cases = [("200 MB LLM profile, gzipped, with its model", made, 0.4)]
    if bench.generation:
        cases.append((f"LLM profile in {bench.generation.name}", bench.generation, 0.6))
    for work, folder, most in cases:
        costs = bench.compare(load=_load(*folder.glob("*.json.gz")), build=bench.build(folder))
        yield row(work, costs["build"], ("`json.load`", costs["load"]), most, 500)


def _trace(bench: Bench, megabytes: int) -> Path:
    return (
        bench.made(f"kineto{megabytes}", lambda place: inputs.kineto(place, megabytes))
        / "trace.json"
    )


def kineto(bench: Bench) -> Iterator[str]:
    path = _trace(bench, 300)
    costs = bench.compare(load=_load(path), build=bench.build(path))
    yield row("300 MB Kineto trace", costs["build"], ("`json.load`", costs["load"]), 0.22, 700)


def _install_peer(place: Path) -> None:
    subprocess.run([sys.executable, "-m", "venv", place], check=True)
    subprocess.run([place / "bin/pip", "install", "--quiet", "HolisticTraceAnalysis"], check=True)


def peer(bench: Bench) -> Iterator[str]:
    folder = bench.made("peer", lambda place: inputs.compress(_trace(bench, 300), place))
    python = bench.made("peer-environment", _install_peer) / "bin/python"
    costs = bench.compare(
        peer=Command([python, "-c", _BREAKDOWNS, folder]), build=bench.build(folder)
    )
    against = "HolisticTraceAnalysis", costs["peer"]
    yield row("300 MB Kineto trace, gzipped", costs["build"], against, 0.07, 400)


def samples(bench: Bench) -> Iterator[str]:
    costs = bench.compare(imports=_IMPORTS, build=bench.build(_SAMPLES / "encoder"))
    yield row("`inputs/encoder`", costs["build"], ("imports", costs["imports"]), 1.3)


def everyday(bench: Bench) -> Iterator[str]:
    cost = bench.compare(build=bench.build(bench.given))["build"]
    yield row(f"The folder {bench.given.name}", cost, _against_release(cost), 0.35)


def site(bench: Bench) -> Iterator[str]:
    """These take minutes, and sizes do not vary, so each is built once."""
    recording = bench.recording or _make_model(bench) / "recorded"

    def build(count: int, *flags: str) -> Command:
        copies = bench.made(
            f"site{count}-{recording.name}", partial(inputs.vary, recording, count=count)
        )
        return Command([*bench.build(copies).arguments, *flags], bench.forget)

    def weigh(most: int) -> str:
        size = bench.weigh_site()
        outcome = "met" if size <= most else "missed"
        return f"| Its site | | {size:.1f} MB | | | {most} MB | {outcome} |"

    plain = replace(bench, runs=1).compare(build=build(20))["build"]
    yield row("20 recordings", plain, _against_release(plain), 0.25)
    yield weigh(40)
    few = side_by_side({"build": build(20, "--compact")}, 1)["build"]
    yield row("20 recordings, compact", few, ("plain", plain), None)
    yield weigh(12)
    many = side_by_side({"build": build(200, "--compact")}, 1)["build"]
    yield row("200 recordings, compact", many, ("20", few), None, round(1.3 * few.megabytes))
    yield weigh(250)


def huge(bench: Bench) -> Iterator[str]:
    costs = bench.compare(
        small=bench.build(_trace(bench, 300)), large=bench.build(_trace(bench, 3000))
    )
    yield row(
        f"3 GB Kineto trace (site: {bench.weigh_site():.1f} MB)",
        costs["large"],
        ("300 MB", costs["small"]),
        10,
        1500,
    )


def _make_model(bench: Bench) -> Path:
    def make(place: Path) -> None:
        ignored = shutil.ignore_patterns("optimized.onnx")
        shutil.copytree(inputs.recorded(place, 90, 32, 16), place / "plain", ignore=ignored)

    return bench.made("model", make)


def model(bench: Bench) -> Iterator[str]:
    folder = _make_model(bench)
    costs = bench.compare(
        imports=_IMPORTS,
        plain=bench.build(folder / "plain"),
        whole=bench.build(folder / "recorded"),
        help=Command([_PERFSITE, "--help"]),
    )
    imports = "imports", costs["imports"]
    yield row("2,500-node model with its profile", costs["plain"], imports, 3)
    yield row("The same, with its optimised graph", costs["whole"], imports, None)
    yield row("`perfsite --help`", costs["help"], imports, 0.2)


def weights(bench: Bench) -> Iterator[str]:
    path = bench.made("weights", inputs.weights) / "model.onnx"
    load = Command([sys.executable, "-c", "import onnx, sys; onnx.load(sys.argv[1])", path])
    costs = bench.compare(load=load, build=bench.build(path))
    yield row("2 GB ONNX model", costs["build"], ("`onnx.load`", costs["load"]), None)


def graph(bench: Bench) -> Iterator[str]:
    small = bench.made("graph2000", lambda place: inputs.model(place, 2000))
    large = bench.made("graph20000", lambda place: inputs.model(place, 20_000))
    costs = bench.compare(small=bench.build(small), large=bench.build(large))
    yield row("20,000-node graph", costs["large"], ("2,000 nodes", costs["small"]), 10)


def _recordings(bench: Bench, number: int) -> Path:
    return bench.made(f"many{number}", lambda place: inputs.many(place, number))


def many(bench: Bench) -> Iterator[str]:
    costs = bench.compare(
        small=bench.build(_recordings(bench, 100)), large=bench.build(_recordings(bench, 1000))
    )
    yield row("1,000 small recordings", costs["large"], ("100", costs["small"]), 10)


def rebuild(bench: Bench) -> Iterator[str]:
    folder = bench.made("rebuild", lambda place: inputs.many(place, 100, layers=6, iterations=25))
    turns = count(1)

    def change() -> None:
        path = folder / "run50/profile.json"
        path.write_bytes(path.read_bytes().replace(b'"dur" :', b'"dur" :1', next(turns) + 3))

    original = (folder / "run50/profile.json").read_bytes()
    costs = bench.compare(
        first=bench.build(folder),
        same=bench.build(folder, lambda: None),
        one=bench.build(folder, change),
    )
    (folder / "run50/profile.json").write_bytes(original)
    yield row(
        "100 recordings again, nothing changed", costs["same"], ("first build", costs["first"]), 0.1
    )
    yield row(
        "100 recordings again, one changed", costs["one"], ("first build", costs["first"]), 0.2
    )


def correlate(bench: Bench) -> Iterator[str]:
    folder = bench.made("timelines", lambda place: inputs.timelines(place, 100_000))
    files = ["--reference", folder / "reference.json", "--target", folder / "target.json"]
    command = Command(
        [_PERFSITE, "correlate", *files, "-o", bench.folder / "out.html"], bench.forget
    )
    cost = bench.compare(run=command)["run"]
    yield row(
        "`correlate`, two timelines of 100,000 kernels", cost, ("the limit", Cost(10, 0)), 1, 500
    )


def history(bench: Bench) -> Iterator[str]:
    folder = bench.made("history", lambda place: inputs.history(place, 1000, 20))
    alone = bench.build(folder / "inputs")
    flags = ("--history", folder / "kept", "--build-id", "new", "--fail-on-regression")
    costs = bench.compare(alone=alone, added=Command([*alone.arguments, *flags], bench.forget))
    work = f"One more build after 1,000, of 20 benchmarks (site: {bench.weigh_site():.0f} MB)"
    yield row(work, costs["added"], ("no history", costs["alone"]), 3, 1000)


CASES = {
    case.__name__: case
    for case in (
        ort, llm, kineto, peer, huge, samples, model, weights, graph, many, rebuild, correlate,
        history, everyday, site,
    )
}  # fmt: skip


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", default=[], help=", ".join(CASES))
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--keep", type=Path, help="a folder in which the inputs stay")
    parser.add_argument("--recording", type=Path, help="a profile with its models, for `site`")
    parser.add_argument("--folder", type=Path, default=_SAMPLES, help="any inputs, for `everyday`")
    parser.add_argument("--generation", type=Path, help="from record --generate, for `llm`")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(
            options.keep or Path(scratch),
            options.runs,
            options.folder,
            options.recording,
            options.generation,
        )
        os.environ["PERFSITE_CACHE"] = str(bench.folder / "cache")
        side_by_side({"bytecode": bench.build(_SAMPLES)}, 1)
        print(f"| Work | Time | Against | Memory | Against {release.COMMIT} | Target | |")
        print("|---|--:|---|--:|---|---|---|")
        for name in options.cases or CASES:
            for line in CASES[name](bench):
                print(line, flush=True)


if __name__ == "__main__":
    main()
