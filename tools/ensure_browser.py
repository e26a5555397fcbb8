"""Makes sure that the tests have a browser: Chromium on PATH, Playwright's, or a system package."""

import os
import shutil
import subprocess
import sys
from contextlib import suppress

from playwright.sync_api import Browser, Error, Playwright, sync_playwright

# The headless shell opens a page with half the CPU time of the whole browser.
PROGRAMS = ("chromium-headless-shell", "chromium", "chromium-browser")
# A test leaves a page before V8's optimising compilers have paid for themselves.
FLAGS = ["--disable-gpu", "--js-flags=--max-opt=1"]
APT_INSTALL = ["apt-get", "install", "-y", "--no-install-recommends"]
# The commands of each are tried until a browser starts.
PACKAGE_MANAGERS = {
    "apt-get": [
        ["apt-get", "update"],
        [*APT_INSTALL, "chromium-headless-shell", "fonts-dejavu-core", "fonts-liberation"],
        ["apt-get", "install", "-y", "chromium"],
    ],
    "dnf": [["dnf", "install", "-y", "chromium"]],
    "pacman": [["pacman", "-S", "--noconfirm", "chromium"]],
}


def launch(playwright: Playwright) -> Browser:
    """Starts the first Chromium on PATH that works, or else Playwright's own."""
    for path in filter(None, map(shutil.which, PROGRAMS)):
        with suppress(Error):
            return playwright.chromium.launch(executable_path=path, args=FLAGS)
    return playwright.chromium.launch(args=FLAGS)


def starts() -> bool:
    with sync_playwright() as playwright, suppress(Error):
        launch(playwright).close()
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
                if succeeds(sudo + command) and starts():
                    return None
            break
    return "No browser could be installed. Put chromium on PATH."


if __name__ == "__main__":
    sys.exit(main())
