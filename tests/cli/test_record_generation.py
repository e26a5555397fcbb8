"""perfsite record with --generate and --sweep, on the real runtime."""

import json
from statistics import median

import numpy as np
import onnx
import onnxruntime
import pytest
from sample_decoder import decoder
from sample_model import classifier

import perfsite
from perfsite.commands.record import Target, Wanted, process
from perfsite.recorder import feeds, generation
from support.data import Data, rules, write
from support.recordings import request


@pytest.fixture
def llm(tmp_path):
    onnx.save(decoder(width=512), tmp_path / "llm.onnx")
    return tmp_path / "llm.onnx"


def test_each_figure_agrees_with_the_profile_and_that_with_the_loops_own_clocks(llm, tmp_path):
    wanted = Wanted(threads=1, generate=12, prompts=[16, 200, 64])
    with process.start(Target(llm), wanted) as running:
        running.start_profile(False)
        runs = running.run(wanted.runs)
        profile = running.end_profile([], None)
    write(tmp_path / "in", {"p": profile.events})
    perfsite.analyze(tmp_path / "in", tmp_path / "data", warmup=0)
    found = Data(tmp_path / "data")["p"]["generation"]
    calls = [own["dur"] for own in json.loads(profile.events) if own["name"] == "model_run"]
    steps = [us for at, us in enumerate(calls) if at % 12]
    assert (found["prompt_tokens"], found["first_token_us"]) == ([16, 200, 64] * 2, calls[::12])
    assert found["token_us"]["median"] == median(steps)
    assert found["tokens_per_second"] == pytest.approx(1e6 * len(steps) / sum(steps), rel=0.001)
    # The loop's clocks also hold the call from Python. A wait for a core adds nothing to its CPU time.
    assert max(np.divide(calls, runs.wall_us)) <= 1
    assert median(np.divide(calls, runs.caller_us)) > 0.7


def test_the_loop_gives_the_tokens_that_a_run_with_no_cache_would(tmp_path):
    """With one layer, a cache that is fed back rightly holds what the whole text would give."""
    onnx.save(decoder(layers=1), path := tmp_path / "m.onnx")
    session = onnxruntime.InferenceSession(path)
    values = feeds.make(request(path, generate=9)).values
    loop = generation.Loop(values, [item.name for item in session.get_outputs()], 9, [5])
    empty, text = dict(values), values["input_ids"][0].tolist()
    for _ in range(6):
        whole = {"input_ids": np.array([text]), "attention_mask": np.ones((1, len(text)), np.int64)}
        text.append(int(session.run(None, empty | whole)[0][0, -1].argmax()))
        loop.advance(session.run(None, values), np.asarray)
        assert values["input_ids"].tolist() == [text[-1:]]


def test_generate_leaves_a_folder_with_both_phases(cli, llm, tmp_path):
    options = ["--generate", 8, "--prompt-tokens", "4,32", "--repeats", 1, "--shape", "batch=2"]
    done = cli("record", llm, "-o", "in", *options)
    assert (done.returncode, "note" in done.stderr) == (0, False)
    perfsite.analyze(tmp_path / "in", tmp_path / "data", strict=True)
    found = Data(tmp_path / "data")["profile-1.json.gz"]
    assert {own["key"]: own["count"] for own in found["scenarios"]} == {"decode": 42, "prefill": 6}
    assert found["unprofiled_latency_us"]["count"] <= 42
    assert rules(found)["made-up-inputs"]["title"].endswith("values for input_ids (2×4 and 2×32)")


def test_the_feeds_of_a_language_models_step_fit_together_with_one_note(cli, llm):
    lengths = "--shape", "sequence_length=2", "--shape", "past_sequence_length=9"
    done = cli("record", llm, "-o", "in", "--iterations", 3, "--repeats", 1, *lengths)
    assert (done.returncode, done.stderr.count("note")) == (0, 1)


def test_a_sweep_has_a_folder_for_each_combination(cli, tmp_path):
    onnx.save(classifier(), tmp_path / "m.onnx")
    sweeps = ["--sweep", "batch=1,4", "--sweep", "threads=1,2"]
    assert (
        cli("record", "m.onnx", "-o", "in", "--iterations", 8, "--repeats", 1, *sweeps).returncode
        == 0
    )
    perfsite.build(tmp_path / "in", tmp_path / "site", strict=True)
    data = Data(tmp_path / "site/data")
    found = data["batch=4/threads=2/profile-1.json.gz"]
    assert (found["inputs"][0]["shape"], found["facts"]["Threads"]) == ([4, 3, 64, 64], "2")
    assert (len(data.index["sweeps"]), data.index["comparisons"]) == (1, [])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--generate", 8], "needs the inputs input_ids"),
        (["--sweep", "batch=1,x"], "write it as batch=1,4,16"),
        (["--sweep", "width=1,2"], "width"),
        (["--prompt-tokens", "8"], "--generate"),
    ],
)
def test_what_cannot_be_recorded_is_refused_and_writes_nothing(cli, tmp_path, options, cause):
    onnx.save(classifier(), tmp_path / "m.onnx")
    done = cli("record", "m.onnx", "-o", "in", *options)
    assert (done.returncode, cause in done.stderr, (tmp_path / "in").exists()) == (2, True, False)
