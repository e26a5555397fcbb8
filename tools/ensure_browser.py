"""Makes sure that the tests have a browser: Chromium on PATH, Playwright's, or a system package."""

import os
import shutil
import subprocess
import sys

from playwright.sync_api import Error, sync_playwright

PACKAGE_MANAGERS = {
    "apt-get": [["apt-get", "update"], ["apt-get", "install", "-y", "chromium"]],
    "dnf": [["dnf", "install", "-y", "chromium"]],
    "pacman": [["pacman", "-S", "--noconfirm", "chromium"]],
}


def chromium_on_path() -> str | None:
    return shutil.which("chromium") or shutil.which("chromium-browser")


def starts() -> bool:
    with sync_playwright() as playwright:
        for path in dict.fromkeys((chromium_on_path(), None)):
            try:
                playwright.chromium.launch(executable_path=path).close()
            except Error:
                continue
            return True
    return False


def succeeds(command: list[str]) -> bool:
    print("+", *command, flush=True)
    try:
        return subprocess.run(command, timeout=900).returncode == 0
    except (OSError, subprocess.TimeoutExpired):
        return False


def main() -> str | None:
    if starts():
        return None
    if (
        succeeds([sys.executable, "-m", "playwright", "install", "--only-shell", "chromium"])
        and starts()
    ):
        return None
    sudo = ["sudo"] if hasattr(os, "geteuid") and os.geteuid() else []
    for manager, commands in PACKAGE_MANAGERS.items():
        if shutil.which(manager):
            for command in commands:
                succeeds(sudo + command)
            break
    return None if starts() else "No browser could be installed. Put chromium on PATH."


if __name__ == "__main__":
    sys.exit(main())
