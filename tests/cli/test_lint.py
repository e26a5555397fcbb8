import json

from support.data import write
from support.models import model
from support.ort import Profile, node

SLOW = model(
    "(float[4] x) => (y)",
    'a = local.ATen<operator="unfold">(x) p = local.PythonOp<func_name="My">(a) m = MemcpyToHost(p) '
    "c = Cast<to=1>(m) s = Add(c, x) y = Softmax(s)",
)
TIDY = model("(float[4] x) => (y)", "c = Cast<to=1>(x) s = Add(c, x) y = Softmax(s)")


def test_the_lists_keep_their_headings(cli, tmp_path):
    write(tmp_path, {"m.onnx": SLOW})
    done = cli("lint", "m.onnx")
    assert done.returncode == 0
    for text in (
        "ATen op found:\n  a: unfold",
        "PythonOp found:\n  p: My",
        "Memcpy ops found:\n  m",
        "Cast ops found:\n  c",
    ):
        assert f"\n{text}\n" in done.stdout
    assert "Consider BiasSoftmax for s and y" in done.stdout


def test_strict_fails_on_warnings_only(cli, tmp_path):
    write(tmp_path, {"slow.onnx": SLOW, "tidy.onnx": TIDY, "bad.onnx": SLOW[:50]})
    assert [
        cli("lint", f"{name}.onnx", "--strict").returncode for name in ("slow", "tidy", "bad")
    ] == [1, 0, 2]


def test_a_recording_ranks_the_findings(cli, tmp_path):
    write(
        tmp_path,
        {"m.onnx": TIDY, "p.json": Profile().run(node("s", 5, "Add"), node("y", 70, "Softmax"))},
    )
    findings = json.loads(cli("lint", "m.onnx", "--recording", "p.json", "--json").stdout)[
        "findings"
    ]
    assert [(f["rule"], f["time_us"], f["fixed"]) for f in findings] == [
        ("bias-softmax-fusion", 70, False),
        ("cast-op", None, True),
    ]
