"""A git URL gives a wheel that builds a site, once it is installed outside the checkout."""

import os
import shutil
import subprocess
import sys

from support.data import ROOT


def run(*command, **options):
    return subprocess.run(
        list(map(str, command)), check=True, capture_output=True, text=True, **options
    ).stdout


def test_an_installed_copy_builds_a_site(tmp_path):
    source, target = tmp_path / "source", tmp_path / "installed"
    for name in ("generator", "themes", "content"):
        shutil.copytree(ROOT / name, source / name)
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(ROOT / name, source)
    git = ("git", "-C", source, "-c", "user.name=test", "-c", "user.email=test@example.com")
    for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Test"]):
        run(*git, *step)
    pip = (sys.executable, "-m", "pip")
    # These are the two steps of pip install git+URL.
    run(*pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, f"git+{source.as_uri()}")
    [package] = tmp_path.glob("*.whl")
    run(*pip, "install", "--no-deps", "--target", target, package)
    shutil.rmtree(source)

    outside = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(target)}}
    theme = run(
        sys.executable,
        "-c",
        "from perfsite.rendering.site.resources import *; print(DEFAULT_THEME)",
        **outside,
    )
    assert theme.startswith(str(target))
    run(
        target / "bin/perfsite",
        "build",
        ROOT / "inputs",
        "-o",
        "site",
        "--strict",
        "-j1",
        **outside,
    )
    [vega] = (tmp_path / "site/assets").glob("vega.*.js")
    assert vega.read_bytes() == (target / "perfsite_vega/vega.js").read_bytes()
    assert b"vegaEmbed" in vega.read_bytes()
    assert "int8 (3 processes)" in (tmp_path / "site/index.html").read_text()
    assert "Layout changes" in (tmp_path / "site/help/findings.html").read_text()
