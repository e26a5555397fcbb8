"""perfsite tune spends the error where it buys time, proves its winner, and loses nothing.

Trials are given times that follow from their models, so no result depends on the machine's load.
"""

import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import helper, numpy_helper

import perfsite
from perfsite.commands import tune
from perfsite.commands.record import peaks, rounds
from perfsite.commands.tune import bench, search, sensitivity
from perfsite.pipeline.options import Options
from perfsite.relate.stats import turns
from perfsite.runtimes.onnxruntime import recipes
from perfsite.schema.tuning import Sensitivity, Trial, Tuning
from support.data import tree

WIDTH, LAYERS, TOUCHY = 64, 3, "/1/MatMul"


def make_model(path):
    """The input of one product has a huge channel, which rounds the others away in int8."""
    chance, nodes, weights, last = np.random.default_rng(0), [], {}, "x"
    for at in range(LAYERS):
        weights[f"s{at}"] = scale = np.where(np.arange(WIDTH) == 5, 2000 if at == 1 else 1, 1)
        weights[f"w{at}"] = chance.normal(0, 0.03, (WIDTH, WIDTH)) / scale[:, None]
        nodes += [
            helper.make_node("Mul", [last, f"s{at}"], [f"a{at}"]),
            helper.make_node("MatMul", [f"a{at}", f"w{at}"], [f"b{at}"], f"/{at}/MatMul"),
            helper.make_node("Add", [last, f"b{at}"], [last := f"x{at}"], f"/{at}/Add"),
        ]
    ends = [[helper.make_tensor_value_info(name, 1, [8, WIDTH])] for name in ("x", last)]
    stored = [numpy_helper.from_array(own.astype("f4"), name) for name, own in weights.items()]
    graph = helper.make_graph(nodes, "g", *ends, stored)
    model = helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", 20)])
    onnx.save(model, path, save_as_external_data=True, location="weights.bin")


@pytest.fixture
def run(tmp_path, monkeypatch):
    (given := tmp_path / "given/samples").mkdir(parents=True)
    make_model(tmp_path / "given/m.onnx")
    for at in range(4):
        np.save(given / f"{at}.npy", np.random.default_rng(at).normal(size=(8, WIDTH)).astype("f4"))
    measure = bench.Bench.measure

    def measure_by_nodes(self, trial, target, original_us):
        measure(self, trial, target, original_us)
        narrow = sum(own.op_type == "MatMulInteger" for own in onnx.load(target.path).graph.node)
        trial.latency_us = original_us * (1 - 0.2 * narrow)

    monkeypatch.setattr(bench.Bench, "measure", measure_by_nodes)
    monkeypatch.setattr(bench, "_TURNS_SECONDS", 0)
    monkeypatch.setattr(peaks, "measure", lambda _: None)
    monkeypatch.setattr(rounds, "_FEWEST_ROUNDS", 1)
    monkeypatch.setattr(turns, "is_settled", lambda *_: True)
    monkeypatch.setattr(rounds, "weigh", lambda *_: turns.weigh(([[10], [10.1]], [[6], [6.1]])))
    monkeypatch.setattr(
        sensitivity, "measure_savings", lambda _, nodes, *__: {n.name: 1 for n in nodes}
    )
    monkeypatch.setattr(search, "_BEYOND", ())
    monkeypatch.setattr(recipes, "LEVELS", [])
    monkeypatch.setattr(
        recipes,
        "BLOCK_FAMILY",
        [recipes.Recipe("bad", "Bad", "import os; os.abort()", ("MatMul",))],
    )
    monkeypatch.setattr(recipes, "DYNAMIC_FAMILY", recipes.DYNAMIC_FAMILY[:1])
    options = Options(input=[str(given)], threads=1, repeats=1, provider=["cpu"])
    return lambda limit, **more: tune.run(
        tmp_path / "given/m.onnx", tmp_path / "t", limit, 3000, replace(options, **more)
    )


def infer(path):
    values = np.random.default_rng(99).normal(size=(8, WIDTH)).astype("f4")
    return onnxruntime.InferenceSession(str(path)).run(None, {"x": values})[0]


def test_the_touchy_node_stays_in_float_and_the_result_can_be_made_again(
    run, tmp_path, monkeypatch
):
    before, folder = tree(tmp_path / "given"), tmp_path / "t"
    found = run(0.03)
    assert found.winner.in_float == [TOUCHY] and tree(tmp_path / "given") == before
    old, new = infer(tmp_path / "given/m.onnx"), infer(folder / "best.onnx")
    assert found.best.error == pytest.approx(
        np.linalg.norm(new - old) / np.linalg.norm(old), rel=0.3
    )
    [crashed] = [own for own in found.trials if own.recipes == ["bad"]]
    assert "died with status" in crashed.failure
    assert "perfsite" not in (folder / "remake.py").read_text()
    subprocess.run(
        [sys.executable, folder / "remake.py", "given/m.onnx", "again.onnx"],
        cwd=tmp_path,
        check=True,
    )
    assert np.array_equal(infer(tmp_path / "again.onnx"), new)
    settings = json.loads((folder / "session.json").read_bytes())
    assert (settings["intra_op_num_threads"], settings["providers"]) == (
        1,
        ["CPUExecutionProvider"],
    )

    perfsite.build(folder, tmp_path / "site", strict=True)
    [page] = (tmp_path / "site/tunings").iterdir()
    assert all(
        mark in page.read_text(encoding="utf-8") for mark in ('"front"', '"costs"', "data-graph")
    )

    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(tune.proof, "prove", interrupt)
        run(0.5)
    assert np.array_equal(infer(folder / "best.onnx"), new)

    monkeypatch.setattr(bench.Bench, "measure", lambda *_: pytest.fail("A trial was taken again"))
    strict = run(0)
    assert strict.best is None and "Nothing was really faster" in strict.headline
    assert not (folder / "best.onnx").exists() and (folder / "original/model.onnx").exists()


def test_an_interrupt_keeps_the_trials_so_far(run, tmp_path):
    def interrupt(stage, *_):
        if "int7" in stage:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run(0.03, progress=interrupt)
    kept = json.loads((tmp_path / "t/tune.json").read_bytes())
    assert [own["id"] for own in kept["trials"]] == ["original", "fusions"] and kept["best"] is None


def test_a_users_file_in_the_way_is_refused_before_any_work(run, tmp_path):
    (tmp_path / "t").mkdir()
    (tmp_path / "t/best.onnx").write_text("mine")
    with pytest.raises(perfsite.PerfsiteError, match="did not write this file"):
        run(0.03, progress=lambda *_: pytest.fail("It began"))


def test_blocks_are_taken_by_time_for_error_and_fitted_to_what_is_measured():
    costs = {
        "cheap": (10, 0.01),
        "dear": (10, 0.2),
        "slow": (-1, 0),
        "fair": (30, 0.04),
        "small": (1, 0.02),
    }
    ranked = sensitivity.rank(
        [
            Sensitivity(recipe="", nodes=[n], tensors=[], saved_us=us, error=e)
            for n, (us, e) in costs.items()
        ]
    )
    assert [own.nodes[0] for own in ranked] == ["cheap", "fair", "small", "dear"]
    taken = sensitivity.fit(ranked, 0.055, lambda blocks: sum(own.error for own in blocks), 4)
    assert [own.nodes[0] for own in taken] == ["cheap", "fair"]


def test_the_front_and_the_limit_that_takes_each_point():
    figures = [(100, 0), (70, 0.0123), (80, 0.02), (50, 0.3)]
    trials = [
        Trial(id="", recipes=[], title="", latency_us=us, error=error) for us, error in figures
    ]
    Tuning(perfsite_tune=1, model="", max_error=0, trials=trials).mark_front()
    assert [(own.on_front, own.least_limit) for own in trials] == [
        (True, 0),
        (True, 1.4),
        (False, 2.3),
        (True, 34),
    ]


@pytest.mark.parametrize("recipe", [recipes.FUSIONS, *recipes.NARROWING], ids=lambda own: own.id)
def test_the_lines_of_each_recipe_make_a_model_that_runs(recipe, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    make_model("model.onnx")
    samples = [{"x": np.random.default_rng(0).normal(size=(8, WIDTH)).astype("f4")}]
    exec(recipes.write_snippet(recipes.COPY, recipes.PREPARE, recipe), {"samples": samples})
    old, new = infer("model.onnx"), infer("narrow.onnx")
    assert (0 < np.linalg.norm(new - old) / np.linalg.norm(old) < 0.5) == bool(recipe.ops)


@pytest.mark.parametrize("recipe", recipes.DYNAMIC_FAMILY, ids=lambda own: own.id)
def test_a_product_behind_a_fused_op_is_quantised(recipe, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    fused = onnx.parser.parse_model("""<ir_version: 9, opset_import: ["": 20, "com.microsoft": 1]>
        g (float[1, 2] x) => (float[1, 2] y) <float[2, 2] w = {1, 2, 3, 4}>
        { a = com.microsoft.FastGelu(x)  b = MatMul(a, w)  y = com.microsoft.FastGelu(b) }""")
    onnx.save(fused, "model.onnx")
    exec(recipes.write_snippet(recipe), {})
    assert "MatMulInteger" in {node.op_type for node in onnx.load("narrow.onnx").graph.node}
