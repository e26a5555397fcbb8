"""Runs a shell script whose calls of `python -m perfsite` are carried out by the test's process."""

import json
import socket
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

from support.commands import run_here

# It is found before the real package, and passes on its command line and what comes back.
STAND_IN = """
import json, os, socket, sys

with socket.socket(socket.AF_UNIX) as test:
    test.connect(os.path.join(os.path.dirname(__file__), "socket"))
    test.sendall(json.dumps([sys.argv[1:], os.getcwd(), dict(os.environ)]).encode() + b"\\n")
    status, out, errors = json.load(test.makefile())
sys.stderr.write(errors)
sys.stdout.write(out)
sys.exit(status)
"""
_POLL_SECONDS = 0.005


def run_relayed(command, cwd, env):
    """Returns the script's exit status."""
    with tempfile.TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX) as listener:
        Path(folder, "perfsite.py").write_text(STAND_IN)
        listener.bind(f"{folder}/socket")
        listener.listen()
        listener.settimeout(_POLL_SECONDS)
        script = subprocess.Popen(command, cwd=cwd, env=env | {"PYTHONPATH": folder})
        while script.poll() is None:
            with suppress(TimeoutError):
                _answer(listener.accept()[0])
    return script.returncode


def _answer(caller):
    with caller, caller.makefile() as lines:
        arguments, folder, env = json.loads(lines.readline())
        del env["PYTHONPATH"]  # a worker needs the real package
        done = run_here(arguments, folder, env)
        answer = [done.returncode, done.stdout.decode(), done.stderr.decode()]
        caller.sendall(json.dumps(answer).encode())
