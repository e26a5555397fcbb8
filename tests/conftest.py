import gc
import itertools
import os

import pytest
from hypothesis import settings

import perfsite
from perfsite.pipeline.stages import render
from support.commands import decode, run_here, run_in_new_process
from support.data import Data, write

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.register_profile("long", deadline=None, database=None, max_examples=1500)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "seeded"))
# This process holds every library at once, and by default would spend much of its time sweeping them.
gc.set_threshold(100_000)


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    os.environ["PERFSITE_CACHE"] = str(tmp_path_factory.mktemp("cache"))
    # A test that changes a limit must not be handed an old result.
    os.environ["PERFSITE_NO_CACHE"] = "1"


@pytest.fixture(scope="session", autouse=True)
def _outside_ci():
    """A build takes its id from these, and a pull request's is not kept."""
    for name in [name for name in os.environ if name.startswith(("GITHUB_", "CI_"))]:
        del os.environ[name]


@pytest.fixture(scope="session", autouse=True)
def undrawn_page():
    """A build carries on past a page that cannot be drawn. A test must not, unless it asks for this."""
    original = render._undrawn
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(render, "_undrawn", lambda job, cause="": pytest.fail(cause))
        yield original


@pytest.fixture(scope="session")
def analyze(tmp_path_factory):
    """Analyse a folder of files, given as {path: content}."""
    base, numbers = tmp_path_factory.mktemp("analyses"), itertools.count()

    def run(files, **options):
        folder = base / str(next(numbers))
        perfsite.analyze(write(folder / "in", files), folder / "data", **options)
        return Data(folder / "data")

    return run


@pytest.fixture(scope="session")
def doc(analyze):
    """The document of a single file."""
    return lambda content, **options: analyze({"p.json": content}, **options)["p.json"]


@pytest.fixture
def cli(tmp_path):
    """Runs a command in the test's folder, and in its process."""
    return lambda *arguments: decode(run_here(arguments, tmp_path))


@pytest.fixture
def cli_process(tmp_path):
    """The same in a new process, for what depends on imports or is read only once."""
    return lambda *arguments: decode(run_in_new_process(arguments, tmp_path))
