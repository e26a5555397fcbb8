"""Workers end with their parent, and a cluster without any is an error."""

import signal
import subprocess
import sys
from contextlib import ExitStack

import psutil
import pytest
from distributed import LocalCluster

from perfsite import PerfsiteError
from perfsite.pipeline.execution import cluster
from support.processes import kill_survivors

BUSY = """
import os, time
from perfsite.pipeline.execution import schedule
from perfsite.pipeline.options import Options

def work(_):
    os.write(1, b"%d\\n" % os.getpid())
    time.sleep(600)

with schedule.started(Options(jobs=2, cache=False)) as scheduler:
    scheduler.run(schedule.Stage("Busy", work, lambda _: 9, key=None), [1, 2])
"""


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_busy_workers_end_with_their_parent(number):
    with subprocess.Popen([sys.executable, "-c", BUSY], stdout=subprocess.PIPE) as parent:
        workers = [psutil.Process(int(parent.stdout.readline())) for _ in range(2)]
        parent.send_signal(number)
        running = kill_survivors(workers)
    assert running == []


def test_a_cluster_that_lost_all_its_workers_is_an_error(monkeypatch):
    with ExitStack() as stack:
        options = {"n_workers": 1, "processes": False, "dashboard_address": None}
        local = stack.enter_context(LocalCluster(host="127.0.0.1", protocol="tcp", **options))
        connected = cluster.Cluster(local.scheduler_address, stack)
        monkeypatch.setattr(cluster, "_WAIT_SECONDS", 1)
        local.scale(0)
        local.sync(local._correct_state)
        with pytest.raises(PerfsiteError, match="no worker for 1 seconds"):
            connected.map(abs, [-1])
