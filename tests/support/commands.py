"""Runs perfsite's command line. A new process spends most of its time on imports, so few tests start one."""

import gc
import io
import os
import signal
import subprocess
import sys
from contextlib import ExitStack, chdir, redirect_stderr, redirect_stdout
from unittest.mock import patch

from perfsite.cli import main


def run_here(arguments, folder, env=None, encoding="utf-8"):
    """Runs it in this process, and undoes what it sets there. The output is bytes."""
    command = ["perfsite", *map(str, arguments)]
    out, errors = (io.TextIOWrapper(io.BytesIO(), encoding, write_through=True) for _ in range(2))
    with ExitStack() as stack:
        stack.enter_context(chdir(folder))
        stack.enter_context(patch.dict(os.environ, env or dict(os.environ), clear=True))
        stack.enter_context(patch.object(sys, "argv", command))
        stack.enter_context(redirect_stdout(out))
        stack.enter_context(redirect_stderr(errors))
        stack.callback(gc.set_threshold, *gc.get_threshold())
        stack.callback(gc.unfreeze)
        for ending in (signal.SIGTERM, signal.SIGHUP):
            stack.callback(signal.signal, ending, signal.getsignal(ending))
        try:
            main()
        except SystemExit as ended:
            status = ended.code
    return subprocess.CompletedProcess(
        command, status, out.buffer.getvalue(), errors.buffer.getvalue()
    )


def run_in_new_process(arguments, folder, env=None):
    """Runs it as a user does. The output is bytes."""
    command = [sys.executable, "-m", "perfsite", *map(str, arguments)]
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, check=False)
    assert b"Traceback" not in done.stderr, done.stderr.decode(errors="replace")
    return done


def decode(done):
    """Gives the same result with its output as text."""
    return subprocess.CompletedProcess(
        done.args, done.returncode, done.stdout.decode(), done.stderr.decode()
    )
