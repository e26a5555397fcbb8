"""An earlier release, installed apart, to measure against."""

import subprocess
import sys
from pathlib import Path

COMMIT = "55004bb"
_REPOSITORY = Path(__file__).resolve().parents[1]


def install(folder: Path) -> Path:
    """Installs it as a user would today, and gives its command. It needs the repository's history."""
    if not (command := folder / "bin/perfsite").exists():
        source = folder / "source.tar"
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        archive = ["git", "archive", "--prefix=perfsite/", "--output", source.resolve(), COMMIT]
        subprocess.run(list(map(str, archive)), cwd=_REPOSITORY, check=True)
        subprocess.run([folder / "bin/pip", "install", "--quiet", source], check=True)
    return command
