"""What other tools, versions, devices and flags make of benchmark_app's files. All are synthetic."""

import json

import pytest

from support.data import by_id, rules
from support.models import chain
from support.openvino import Layer, console_text, counters_csv, graph_xml, record_json, report_csv

START = "[Step 1/11] Parsing and validating input arguments\n"
HEADER = "layerName;execStatus;layerType;execType;realTime (ms);cpuTime (ms)"
LAYERS = [
    Layer("/a/Conv", "Convolution", fused=("/a/Relu",)),
    Layer("/b/Conv", "Convolution", 2000),
]
TIMES = {"/a/Conv": 1000, "/b/Conv": 2000}
MODEL = chain(["Conv", "Relu", "Conv"], ["/a/Conv", "/a/Relu", "/b/Conv"])


def cpp_json(percentile=50):
    results = {"iterations_num": 40, "execution_time": 200, "throughput": 400, "load_model_time": 9}
    latency = {"latency_median": 7, "latency_avg": 5, "percentile_boundary": percentile}
    return json.dumps(
        {
            "cmd_options": {"m": "/home/me/net.xml", "report_type": "average_counters"},
            "configuration_setup": {"batch_size": 2, "iterations_num": 0, "nireq": 1},
            "execution_results": results | latency,
        }
    )


def table(*rows, header=HEADER):
    """As the C++ tool writes it, with a separator after each cell."""
    total = ";".join(["Total", *[""] * header.count(";")])
    return "".join(f"{line};\n" for line in (header, *rows, total))


def test_the_cpp_tools_json(only):
    found = only({"benchmark_report.json": cpp_json()})
    assert (found["latency_us"]["median"], found["latency_us"]["mean"]) == (7000, 5000)
    assert (found["iterations"]["count"], found["initialization_us"]) == (40, 9000)
    assert (found["throughput_qps"], found["items_per_second"]) == (200, 400)
    assert (found["latency_profiled"], found["facts"]["Model"]) == (True, "net.xml")


@pytest.mark.parametrize(
    "content",
    [
        cpp_json(99),
        report_csv()
        .replace("latency (ms);3.25", "latency (99 percentile) (ms);7")
        .replace("3.50", "5"),
        console_text(median="5 ms").replace("Median:", "99 percentile: 7 ms\n[ INFO ] Average:"),
    ],
    ids=["json", "csv", "console"],
)
def test_a_percentile_is_no_median(only, content):
    found = only({"file": content})
    assert (found["latency_us"]["median"], found["latency_us"]["p99"]) == (5000, 7000)
    assert "mean-latency" in rules(found)


@pytest.mark.parametrize(
    ("latency", "expected"),
    [
        ("Latency:    7.00 ms", (7000, None)),
        ("Latency:\n    Median:     7.00 ms\n    AVG:        5.00 ms", (7000, 5000)),
        ("Latency:\n    AVG:        5.00 ms", (5000, 5000)),
    ],
    ids=["2021", "2022", "2022, dynamic"],
)
def test_older_consoles(only, latency, expected):
    results = f"Count:  40 iterations\nDuration:  200.00 ms\n{latency}\nThroughput: 400.00 FPS\n"
    found = only({"log": f"{START}[ INFO ] Network batch size: 2\n{results}"})
    assert (found["latency_us"]["median"], found["latency_us"]["mean"]) == expected
    assert (found["throughput_qps"], found["labels"]["batch"]) == (200, 2)


@pytest.mark.parametrize(
    "row",
    [
        "conv   EXECUTED   layerType: Convolution  realTime: 226   cpu: 3   execType: jit_FP32",
        "conv Status.EXECUTEDlayerType: Convolution realTime: 0:00:00.000226cpu: 0:00:00 execType: jit_FP32",
    ],
    ids=["microseconds", "clock"],
)
def test_older_tables_of_layers(only, row):
    found = only(
        {"log": f"{console_text()}[ INFO ] Performance counts for 0-th infer request\n{row}\n"}
    )
    assert (by_id(found), by_id(found, "dtype")) == ({"conv": 226}, {"conv": "fp32"})


@pytest.mark.parametrize(
    "content",
    [
        report_csv().replace("-m;", "-data_shape;x[4,3,8,8]\n-m;").replace("280.00", "1120"),
        console_text().replace("280.00", "1120"),
    ],
    ids=["report", "console"],
)
def test_a_data_shape_gives_the_batch_and_frames_are_no_inferences(only, content):
    found = only({"file": content})
    assert (found["labels"]["batch"], round(found["throughput_qps"])) == (4, 280)


@pytest.mark.parametrize(
    "content",
    [
        report_csv()
        .replace("-m;", "-data_shape;[1,3,8,8][3,3,8,8]\n-m;")
        .replace("throughput;280.00", "group; x: [1,3,8,8]\nlatency (ms);1\nthroughput;560"),
        console_text().replace("280.00", "560")
        + "[ INFO ] Defined 2 tensor groups:\n[ INFO ] Latency for each data shape group:\n"
        + "[ INFO ]    Median:  1.00 ms\n",
    ],
    ids=["report", "console"],
)
def test_several_shapes_are_a_mixture_with_no_batch(only, content):
    found = only({"file": content})
    assert (found["latency_us"]["median"], "batch" in found["labels"]) == (3250, False)
    assert rules(found)["shapes-in-turn"]["title"] == "2 input shapes took turns"


def test_quotes_around_every_cell_change_nothing(only):
    files = {"counters.csv": counters_csv(LAYERS), "report.csv": report_csv()}
    quoted = {
        name: "".join('"' + line.replace(";", '";"') + '";""\n' for line in text.splitlines())
        for name, text in files.items()
    }
    assert only(quoted) == only(files)


def test_an_error_counts_only_if_the_run_ends_there(only, analyze):
    error = f"{START}[ ERROR ] Can't get executable graph\n"
    assert "run-failed" not in rules(only({"log": error + console_text().removeprefix(START)}))
    assert "run-failed" in rules(analyze({"log": error})["log"])


@pytest.mark.parametrize("cell", ["", "N/A"])
def test_a_fused_row_needs_no_time(only, cell):
    text = counters_csv(LAYERS).replace("undef;0.000;0.000", f"undef;{cell};{cell}")
    found = only({"counters.csv": text})
    assert (by_id(found), by_id(found, "source_nodes")["/a/Conv"]) == (
        TIMES,
        ["/a/Conv", "/a/Relu"],
    )


def test_requests_that_are_sorted_by_time_are_averaged_by_name(only):
    def sort(**ms):
        rows = (f"{name};EXECUTED;Convolution;jit_f32;{own};{own};50" for name, own in ms.items())
        return table(*rows, header=f"{HEADER}; %")

    found = only(
        {"benchmark_sort_detailed_counters_report.csv": sort() + sort(a=3, b=2) + sort(b=4, a=1)}
    )
    assert by_id(found) == {"a": 2000, "b": 3000}


@pytest.mark.parametrize(
    "heading", ["Performance counts sorted for", "Sort performance counts for"]
)
def test_a_fused_row_in_a_sorted_table_goes_by_the_model(only, heading):
    lines = (
        console_text(LAYERS).replace("Performance counts for", heading).splitlines(keepends=True)
    )
    start, first, fused, second = lines[4:8]
    lines[4:8] = second, first, start, fused
    assert "/a/Relu" not in json.dumps(only({"log": "".join(lines)})["nodes"])
    found = only({"log": "".join(lines), "net.onnx": MODEL})
    assert by_id(found) == TIMES
    assert by_id(found, "source_nodes") == {
        "/b/Conv": ["/b/Conv"],
        "/a/Conv": ["/a/Conv", "/a/Relu"],
    }


def test_a_gpus_counters_are_by_name_and_the_graph_gives_the_order(only):
    counters = table(
        "head;EXECUTED;Convolution;jit:ir__f16;1;0",
        "relu;OPTIMIZED_OUT;Relu;undef;0;0",
        "reshape;OPTIMIZED_OUT;Reshape;undef;0;0",
        "stem;EXECUTED;Convolution;convolution_gpu_bfyx_f16__f16;2;0",
        "reorder:x_in;EXECUTED;Reorder;reorder_data__f16;0.5;0",
    )
    assert by_id(only({"counters.csv": counters}), "source_nodes")["head"] == ["head"]
    ran = [Layer("x_in", "Reorder"), Layer("stem"), Layer("reshape", "Reshape"), Layer("head")]
    found = only({"counters.csv": counters, "exec_graph.xml": graph_xml(ran)})
    assert list(by_id(found).items()) == [
        ("x_in", 500),
        ("stem", 2000),
        ("reshape", 0),
        ("head", 1000),
    ]


@pytest.mark.parametrize(("first_ms", "fires"), [(50, True), (6, False)])
def test_a_slow_first_inference_in_the_counters_is_told(only, first_ms, fires):
    log = console_text(LAYERS) + f"[ INFO ] First inference took {first_ms} ms\n"
    assert ("cold-run" in rules(only({"log": log}))) == fires


def test_a_recording_leaves_out_its_cold_run(only):
    cold = {"/a/Conv": 2200, "/b/Conv": 2000}
    found = only({"p.json": record_json(LAYERS, latency_us=[9000, 2500, 2500], cold_us=cold)})
    assert (by_id(found), found["node_iterations"]) == ({"/a/Conv": 400, "/b/Conv": 2000}, 2)
    assert found["latency_us"]["max"] == 2500


def test_only_the_first_run_is_cold_however_the_times_round(only):
    latencies = [4987.236, 3333.333, 2500]  # the first two less the second is under the first
    found = only({"p.json": record_json(LAYERS, latency_us=latencies, cold_us={"/a/Conv": 1})})
    assert (found["iterations"]["warmup"], found["iterations"]["steady"]) == (1, 2)
