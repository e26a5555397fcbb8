"""GPU work that is missing, impossible or another step's is not taken at face value."""

import pytest

from support.data import by_id, rules
from support.gpu import EPOCH, GEMM, RELU, Kineto, stepped


def launched(lost=(), call="cudaLaunchKernel", steps=6):
    """Steps of three kernels of 100 µs. The middle launch of those in `lost` has no GPU event."""
    trace = Kineto()
    for step in range(steps):
        for at in range(3):
            trace.launch(1000 * step + at)
            if at == 1 and step in lost:
                trace.events[-1]["name"] = call
            else:
                trace.gpu(GEMM, 1000 * step + 10 + 100 * at, 100)
        trace.step(step + 1, 1000 * step, 900)
    return trace


def test_steps_that_lost_work_are_set_aside(doc):
    found = doc(launched(lost=(2, 3, 4, 5)))
    assert [row["state"] for row in found["trace"]["steps"]] == ["steady"] * 2 + ["cut"] * 4
    assert (found["nodes"][0]["time_us"], found["trace"]["per_step"]["idle_us"]) == (300, 0)
    assert "leave out 4 steps" in rules(found)["missing-gpu-events"]["detail"]


def stop_gpu_records(trace, at):
    """Launches and kernels end there, and operators and ranges go on."""
    on_host = ("cpu_op", "user_annotation")
    trace.events = [e for e in trace.events if e["cat"] in on_host or e["ts"] < EPOCH + at]
    return trace


def test_steps_after_the_buffer_filled_are_reported(doc):
    found = doc(stop_gpu_records(stepped([[(GEMM, 99)] * 3] * 6), 2 * 310 + 150))
    assert [row["state"] for row in found["trace"]["steps"]] == ["steady"] * 2 + ["cut"] * 4
    assert (found["latency_us"]["mean"], found["trace"]["lost_launches"]) == (299, 10)
    assert "leave out 4 steps" in rules(found)["missing-gpu-events"]["detail"]


def test_so_are_such_steps_that_have_no_operators(doc):
    found = doc(stop_gpu_records(launched(), 2500))
    assert rules(found)["missing-gpu-events"]["title"] == "The file lacks the GPU work of 3 steps"


def test_work_on_the_host_after_the_last_launch_is_no_loss(doc):
    trace = stepped([[(GEMM, 99)]] * 4)
    for at in range(3):
        trace.step(5 + at, 1000 + 10 * at, 5).add("cpu_op", "aten::item", 1001 + 10 * at, 2)
    assert "missing-gpu-events" not in rules(doc(trace))


@pytest.mark.parametrize("call", ["cudaLaunchKernel", "hipGraphLaunch"])
def test_holes_in_every_step_are_not_idle_time(doc, call):
    found = doc(launched(range(6), call))
    assert ("missing-gpu-events" in rules(found), "gpu-idle" in rules(found)) == (True, False)
    assert found["trace"]["per_step"]["idle_us"] is None


def test_a_call_that_launches_nothing_is_no_loss(doc):
    found = rules(doc(launched(range(6), "cudaStreamSynchronize")))
    assert ("missing-gpu-events" in found, "gpu-idle" in found) == (False, True)


def test_kernels_that_are_captured_into_a_graph_are_no_loss(doc):
    trace = launched(range(6))
    for step in range(6):
        trace.add("cuda_runtime", "cudaStreamBeginCapture", 1000 * step + 0.6, 0.1)
        trace.add("cuda_runtime", "cudaStreamEndCapture", 1000 * step + 1.6, 0.1)
    assert "missing-gpu-events" not in rules(doc(trace))


def test_a_kernel_that_runs_far_into_the_next_ends_there(doc):
    trace = stepped([[(GEMM, 200), (RELU, 50)]] * 5)
    [event for event in trace.events if event["name"] == GEMM][2]["dur"] = 150_000
    found = doc(trace)
    assert (max(by_id(found).values()), "impossible-times" in rules(found)) == (200.2, True)


def test_steps_that_overlap_do_not_count_each_others_work_as_idle(doc):
    trace = Kineto()
    for step in range(6):  # each step's last kernel runs after the next one's first
        trace.kernel(GEMM, 200 * step + 1, 200 * step + 10, 100)
        trace.kernel(RELU, 200 * step + 2, 200 * step + 310, 100, stream=8)
        trace.step(step + 1, 200 * step, 190)
    inner = doc(trace)["trace"]["steps"][2]
    assert (inner["span_us"], inner["busy_us"], inner["idle_us"]) == (400, 400, 0)


def test_merged_ranks_that_both_say_gpu_0_are_two_gpus(doc):
    merged = Kineto()
    for rank, us in enumerate((100, 300)):
        events = stepped([[(GEMM, us)]] * 4).events
        merged.events += [own | {"pid": f"[TP0{rank}] {own['pid']}"} for own in events]
    found = doc(merged)
    assert [device["busy_us"] for device in found["devices"]] == [400, 1200]
    assert found["latency_us"]["median"] == 300


def test_launches_on_an_xpu_count(doc):
    text = stepped([[(GEMM, 100)]] * 4).text().replace("cuda_runtime", "xpu_runtime")
    assert doc(text)["iterations"]["count"] == 4


@pytest.mark.parametrize(("around", "count"), [(True, 4), (False, 12)])
def test_a_range_around_several_engines_is_one_step(doc, around, count):
    trace = Kineto()
    for turn in range(12):
        trace.kernel(GEMM, 100 * turn + 2, 100 * turn + 5, 90)
        trace.step("ExecutionContext::enqueueV3", 100 * turn + 1, 5)
        if around and turn % 3 == 0:
            trace.step("generate_image", 100 * turn, 290)
    assert doc(trace)["iterations"]["count"] == count


def test_traces_that_follow_one_another_make_the_file_partial(analyze):
    text = stepped([[(GEMM, 100)]] * 2).text()
    status, message = analyze({"t.json": f"{text}\n{text}"}).status("t.json")
    assert (status, "Several traces" in message) == ("partial", True)


def test_two_kinds_of_damage_are_both_told_on_the_page(analyze):
    text = stepped([[(GEMM, 100)]] * 2).text()
    harmed = text.replace('"dur":', '"dur": oops', 1)
    doc = analyze({"t.json": f"{text}\n{harmed}"})["t.json"]
    [told] = [own["detail"] for own in doc["findings"] if own["rule"] == "damaged-events"]
    assert "Several traces" in told and "cannot be read" in told
