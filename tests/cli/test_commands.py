from support.data import write
from support.ort import simple


def test_build_accounts_for_its_inputs_and_names_the_page(cli_process, tmp_path):
    write(tmp_path, {"in/p.json": simple(), "in/empty.json": "", "in/x\x1b[31m.txt": "?"})
    done = cli_process("build", "in", "-o", "out")
    assert (done.returncode, done.stdout) == (0, "Open out/index.html\n")
    assert "failed: empty.json: It is empty." in done.stderr
    assert "skipped: x\\x1b[31m.txt" in done.stderr
    assert "Read 3 inputs: 1 ok, 1 failed, 1 skipped." in done.stderr
    assert "Wrote 1 recording and 0 models to out" in done.stderr


def test_strict_exits_1_and_still_writes(cli, tmp_path):
    write(tmp_path, {"in/p.json": simple().text()[:-20]})
    assert cli("analyze", "in", "--output", "data", "--strict").returncode == 1
    assert cli("render", "data", "-o", "out").returncode == 0
    assert (tmp_path / "out/index.html").exists()


def test_wrong_usage_and_nothing_usable_exit_2(cli, tmp_path):
    write(tmp_path, {"in/empty.json": ""})
    for args, cause in {
        ("build", "in"): "empty.json: It is empty",
        ("build", "gone"): "gone: no such file",
        ("render", "in"): "holds no index.json",
        ("build", "in", "--warmup", "-1"): "--warmup",
    }.items():
        done = cli(*args, "-o", "out")
        assert done.returncode == 2
        assert cause in done.stderr
    assert not (tmp_path / "out").exists()
