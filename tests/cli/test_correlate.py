import json

import pytest

import perfsite
from support.data import Data, write
from support.gpu import GEMM, NCCL, RELU, SUMMARY_CSV, TRACE_CSV, Kineto, stepped, timeline
from support.scenes import cuda

OTHER_GEMM = "Cijk_Alik_Bljk_BBS_MT32x64x128"


@pytest.fixture
def compare(tmp_path):
    def run(one, other, **options):
        write(tmp_path, {"a": one, "b": other})
        return perfsite.compare(tmp_path / "a", tmp_path / "b", **options)

    return run


def test_the_alignment_says_how_each_matched_and_the_parts_add_up(compare):
    one = timeline([(GEMM, 100), (RELU, 10), ("Memset", 1), ("x", 5)])
    other = timeline([(OTHER_GEMM, 160), (RELU.replace("<4", "<8"), 8), (NCCL, 30), ("x", 5)])
    found = compare(one, other)
    assert found["alignment"] == [[0, 0], [1, 1], [2, None], [None, 2], [3, 3]]
    assert found["matches"] == ["class", "short", None, None, "exact"]
    assert found["step"]["headline"] == (
        "It takes 87.0 µs longer (+75.0%): matrix product +60.0 µs; communication +30.0 µs."
    )
    assert [
        sum(g[side] or 0 for g in found["groups"]) for side in ("baseline_us", "candidate_us")
    ] == [116, 203]
    assert found["verdict"] == "inconclusive"


def test_idle_time_and_overlap_explain_what_the_kernels_do_not(compare):
    one = Kineto().kernel("a", 0, 10, 10).kernel("b", 1, 15, 10, stream=8)
    step = compare(one, Kineto().kernel("a", 0, 10, 10).kernel("b", 1, 27, 10))["step"]
    assert [step[key] for key in ("baseline_us", "candidate_us", "idle_us", "overlap_us")] == [
        15,
        27,
        7,
        5,
    ]


def test_the_median_step_of_the_busiest_device_is_the_default_and_others_can_be_chosen(compare):
    trace = stepped([[(GEMM, us)] for us in (30, 10, 20)]).kernel("k", 0.7, 2, 4, device=1)

    def durations(**options):
        return compare(trace, trace, warmup=0, **options)["baseline"]["launches"]["duration_us"]

    assert [durations(), durations(step=2), durations(device=1)] == [[20], [10], [4]]
    with pytest.raises(perfsite.PerfsiteError) as error:
        durations(step=9)
    assert error.value.inputs[0].messages == [
        "It has no step 9 with work in it. Choose among 1, 2, 3."
    ]


def test_the_device_events_of_an_ort_profile_align_with_a_timeline(compare):
    found = compare(cuda(), timeline(["conv_kernel<float>", "relu_kernel<half>"] * 5), step=3)
    assert found["matches"] == ["exact", "short"] * 5 + [None]
    assert found["baseline"]["launches"]["step"] == "iteration 3"


@pytest.mark.parametrize(
    ("one", "other", "words"),
    [
        (timeline("AB"), timeline("XY"), "no kernel in common"),
        (timeline("AB"), timeline([]), "The target has no kernels"),
        (timeline([]), timeline("AB"), "The reference has no kernels"),
        (timeline([]), timeline([]), "Neither has any kernels"),
        (TRACE_CSV, SUMMARY_CSV, "summary, which has no order"),
    ],
)
def test_with_nothing_to_align_the_page_says_so(cli, tmp_path, one, other, words):
    write(tmp_path, {"a": one, "b": other})
    assert cli("correlate", "--reference", "a", "--target", "b", "-o", "out.html").returncode == 0
    assert words in (tmp_path / "out.html").read_text()


def test_correlate_refuses_wrong_usage_and_writes_nothing(cli, tmp_path):
    write(tmp_path, {"one": timeline("AB"), "two": timeline("AB", "AC"), "r.nsys-rep": "x"})
    for arguments, words in (
        ("--reference two --target one -o o.html", "ambiguous"),
        ("--reference one --target r.nsys-rep -o o.html", "nsys export --type sqlite"),
        ("--reference one --target two -o two", "it is an input"),
        ("--reference one --target two -o o.html --step 1 --step 1 --step 1", "once for each"),
    ):
        done = cli("correlate", *arguments.split())
        assert (done.returncode, words in done.stderr) == (2, True)
    assert not (tmp_path / "o.html").exists()


def test_compare_prints_the_alignment(cli, tmp_path):
    write(tmp_path, {"a": timeline("ABCABXC"), "b": timeline("ABXC")})
    found = json.loads(cli("compare", "a", "b", "--json").stdout)
    assert found["alignment"] == [[0, None], [1, None], [2, None], [3, 0], [4, 1], [5, 2], [6, 3]]


def built(tmp_path, files, **options):
    result = perfsite.build(write(tmp_path / "in", files), tmp_path / "site", **options)
    assert result.problems == []
    return {
        e["candidate"][0]: e["baseline"][0]
        for e in Data(tmp_path / "site/data").index["comparisons"]
    }


FILES = {
    "a": timeline([GEMM, RELU] * 20),
    "b": timeline([OTHER_GEMM, "triton_poi_0"] * 19),
    "c": timeline([NCCL] * 40),
    "d": timeline([GEMM, RELU]),
}


def test_build_correlates_the_timelines_that_mostly_align(tmp_path):
    assert built(tmp_path, FILES) == {"b": "a"}


def test_a_named_reference_ties_those_that_do_not(tmp_path):
    assert built(tmp_path, FILES, baseline=tmp_path / "in/b") == {"a": "b", "c": "b", "d": "b"}
    settings = '[[compare]]\nbaseline = "d"\ncandidates = ["c"]'
    assert built(tmp_path, FILES | {"perfsite.toml": settings}) == {"b": "a", "c": "d"}


def test_each_rank_is_held_against_its_own_and_stands_beside_the_others(tmp_path):
    files = {
        f"{job}/r{rank}.json": stepped(
            [[(GEMM, 9), (NCCL, 5)]], distributedInfo={"rank": rank, "world_size": 2}
        )
        for job in ("v1", "v2")
        for rank in (0, 1)
    }
    assert built(tmp_path, files) == {"v2/r0.json": "v1/r0.json", "v2/r1.json": "v1/r1.json"}
    pages = [page.read_text() for page in (tmp_path / "site/recordings").glob("*.html")]
    assert ["Ranks side by side" in page for page in pages] == [True] * 4
