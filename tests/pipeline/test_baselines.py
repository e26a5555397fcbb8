import json
import re

import pytest

import perfsite
from support.data import Data, tree, write
from support.ort import simple
from support.runs import noisy, processes

SLOWER = noisy(2, slower={3: 2})


@pytest.fixture
def build(tmp_path):
    """Gives each candidate's files, with its baseline's and the verdict."""

    def run(files, name="site", **options):
        result = perfsite.build(write(tmp_path / f"{name}-in", files), tmp_path / name, **options)
        return {
            " ".join(e.candidate): (" ".join(e.baseline), e.verdict) for e in result.comparisons
        }

    return run


def test_each_member_of_a_family_is_compared_with_the_first_in_natural_order(build):
    files = {
        "run10.json": SLOWER,
        "run2.json": noisy(1),
        "run3.json": noisy(3),
        "other.json": simple(),
    }
    assert build(files) == {
        "run3.json": ("run2.json", "inconclusive"),
        "run10.json": ("run2.json", "regressed"),
    }


def test_a_damaged_recording_is_no_default_baseline(build):
    found = build({"a.json": noisy(1).text()[:-50], "b.json": noisy(3), "c.json": SLOWER})
    assert {candidate: baseline for candidate, (baseline, _) in found.items()} == {
        "a.json": "b.json",
        "c.json": "b.json",
    }


def test_the_baseline_comes_from_the_flag_else_from_the_settings(build, tmp_path):
    files = {
        "after.json": SLOWER,
        "main.json": noisy(1),
        "perfsite.toml": 'baseline = "main.json"',
    }
    assert build(files) == {"after.json": ("main.json", "regressed")}
    flag = tmp_path / "site-in/after.json"
    assert build(files, baseline=flag) == {"main.json": ("after.json", "improved")}
    with pytest.raises(perfsite.PerfsiteError, match="no such file, folder or recording"):
        build(files, baseline=tmp_path / "nowhere")


def test_a_baseline_folder_pairs_by_the_rest_of_the_path(build, tmp_path):
    files = {f"{side}/bs{n}.json": noisy(n, width=n) for side in ("main", "fix") for n in (1, 8)}
    found = build(files, baseline=tmp_path / "site-in/main")
    assert {k: v[0] for k, v in found.items()} == {
        "fix/bs1.json": "main/bs1.json",
        "fix/bs8.json": "main/bs8.json",
    }


def test_recordings_are_repeats_only_when_declared(build):
    files = processes("a", (1, 1.01, 0.99)) | processes("b", (1.2, 1.21, 1.19))
    assert len(build(files)) == 5
    settings = '[[repeats]]\nrecordings = "a"\n[[repeats]]\nrecordings = ["b/*.json"]'
    assert build(files | {"perfsite.toml": settings}) == {
        "b/0.json b/1.json b/2.json": ("a/0.json a/1.json a/2.json", "regressed")
    }


def test_settings_that_fit_nothing_are_reported(tmp_path):
    settings = 'baseline = "gone"\n[[repeats]]\nrecordings = "."'
    files = {"a.json": noisy(), "b.json": simple(), "perfsite.toml": settings}
    remarks = perfsite.build(write(tmp_path / "in", files), tmp_path / "site").remarks
    assert ["different graphs" in remarks[0], "gone matches no recording" in remarks[1]] == [
        True,
        True,
    ]


def test_an_earlier_site_pairs_by_id_and_does_not_pile_up(build, tmp_path):
    build({"x.json": noisy(1), "gone.json": simple()}, "first")
    files = {"x.json": SLOWER, "new.json": noisy(3)}
    assert build(files, "second", baseline=tmp_path / "first") == {
        "x.json": ("(baseline)/x.json", "regressed")
    }
    page = (tmp_path / "second/index.html").read_text()
    assert "Not in the baseline: new." in page
    assert "Only in the baseline: (baseline)/gone." in page
    third = build(files, "third", baseline=tmp_path / "second")
    assert [verdict for _, verdict in third.values()] == ["inconclusive"] * 2
    assert len(Data(tmp_path / "third/data").index["recordings"]) == 4


def test_render_repeats_what_build_compared(build, tmp_path):
    build({"x.json": noisy(1)}, "first")
    build({"x.json": SLOWER}, "second", baseline=tmp_path / "first")
    perfsite.render(tmp_path / "second", tmp_path / "again")
    assert tree(tmp_path / "again") == tree(tmp_path / "second")


def test_shards_are_compared_when_they_are_merged(tmp_path):
    settings = 'baseline = "z.json"'
    for name, profile in (("a.json", SLOWER), ("z.json", noisy(1))):
        perfsite.analyze(
            write(tmp_path / name, {name: profile, "perfsite.toml": settings}), tmp_path / name[0]
        )
    [entry] = perfsite.render([tmp_path / "a", tmp_path / "z"], tmp_path / "site").comparisons
    assert (entry.baseline, entry.verdict) == (["z.json"], "regressed")


def test_sides_with_several_recordings_pair_by_id_and_take_the_worst_verdict(cli, tmp_path):
    write(tmp_path / "a", {"x.json": noisy(1), "y.json": simple(9), "gone.json": noisy(width=3)})
    write(tmp_path / "b", {"x.json": SLOWER, "y.json": simple(9), "new.json": noisy(width=4)})
    found = json.loads(cli("compare", "a", "b", "--json").stdout)
    assert [doc["verdict"] for doc in found["comparisons"]] == ["regressed", "inconclusive"]
    assert (found["verdict"], found["added"], found["missing"]) == (
        "regressed",
        ["new.json"],
        ["gone.json"],
    )
    text = cli("compare", "a", "b", "--markdown").stdout
    assert "\n### Regressed: 1 regressed, 1 inconclusive\n" in text
    assert "| /net/layer.3/MatMul | MatMul |" in text


@pytest.mark.parametrize(
    ("candidate", "flags", "status"),
    [
        (SLOWER, "", 0),
        (SLOWER, "--fail-on-regression", 1),
        (noisy(2, pace=1.3), "--fail-on-regression", 0),
        (noisy(2, pace=1.3), "--max-slowdown 25", 1),
        (noisy(2, pace=1.3), "--max-slowdown 35", 0),
    ],
)
def test_a_gate_gives_compare_and_build_one_status_which_the_overview_shows(
    cli, tmp_path, candidate, flags, status
):
    write(tmp_path, {"in/a.json": noisy(1), "in/b.json": candidate})
    assert cli("compare", "in/a.json", "in/b.json", *flags.split()).returncode == status
    assert cli("build", "in", *flags.split()).returncode == status
    assert ("Check failed" in (tmp_path / "site/index.html").read_text()) == bool(status)


@pytest.mark.parametrize(
    ("budget", "failure"),
    [
        ('recordings = "a.json"\nlatency_ms = 0.42', None),
        (
            'recordings = "a.json"\nlatency_ms = 0.41',
            "415 µs (profiled), over its budget of 410 µs",
        ),
        ('recordings = "*"\nlatency_ms = 9\nstatistic = "p99"', "has no p99 latency"),
        ('recordings = "b.json"\nlatency_ms = 9', "matches no recording"),
    ],
)
def test_a_latency_budget_passes_or_fails_with_its_cause(tmp_path, budget, failure):
    inputs = write(tmp_path / "in", {"a.json": simple(), "perfsite.toml": f"[[budget]]\n{budget}"})
    if failure is None:
        assert perfsite.build(inputs, tmp_path / "site").failures == []
        return
    with pytest.raises(perfsite.GateError, match=re.escape(failure)):
        perfsite.build(inputs, tmp_path / "site")
    assert (tmp_path / "site/index.html").exists()
    assert failure in perfsite.compare(inputs, inputs)["failures"][0]


def test_the_only_other_recording_meets_a_named_baseline_however_unlike(build, tmp_path):
    found = build({"a.json": noisy(1), "b.json": simple()}, baseline=tmp_path / "site-in/a.json")
    assert found == {"b.json": ("a.json", "inconclusive")}
