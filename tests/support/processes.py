"""Finds the processes that outlive what should have ended them."""

import time

import psutil

_PATIENCE_SECONDS = 120  # only a test that fails waits this long, however busy the machine is


def kill_survivors(processes):
    """Waits for the processes to end, then kills and returns those that still run."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while (running := list(filter(_is_running, processes))) and time.monotonic() < deadline:
        time.sleep(0.05)
    for own in running:
        own.kill()
    return running


def _is_running(process):
    """In a container, nothing may ever collect an orphan that has ended."""
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
