"""Starting jobs without importing the libraries anew for each, which takes longer than most jobs.

One process imports them while Snakemake plans, and each job is a fork of it. Snakemake's own
process cannot serve, since it has threads.
"""

import atexit
import gc
import json
import os
import select
import signal
import socket
import subprocess
import sys
import traceback
from functools import cache
from importlib import import_module
from multiprocessing.connection import Connection, Pipe
from pathlib import Path

from neuroshoal.parallel import ONE_THREAD, end_with

# In the order of need. A job that comes sooner imports the rest by itself.
_PRELOADED = [
    *("running.job", "running.gathering", "kinds.connectomes", "running.fitting"),
    *("selection.guided.swarm", "selection.ready", "running.summarising", "running.reporting"),
]


@cache
def launcher() -> socket.socket:
    """The way to ask for a job. The first call starts the process, which ends with this one."""
    ours, theirs = socket.socketpair()
    with theirs:
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=theirs.fileno(),
            stdout=subprocess.DEVNULL,
            env=os.environ | ONE_THREAD,
        )
    atexit.register(process.wait)
    atexit.register(process.kill)
    return ours


def run_forked(declared: str) -> bool:
    """Run the job that a rule declares, as JSON, and say whether it succeeded."""
    ours, theirs = Pipe()
    with ours:
        try:
            with theirs:
                socket.send_fds(launcher(), [b"."], [theirs.fileno(), sys.stderr.fileno()])
            ours.send((Path.cwd(), declared))
            return ours.recv()
        except (EOFError, OSError):  # it was killed
            return False


def _serve(requests: socket.socket) -> None:
    if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # Snakemake says what happened
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # nobody waits for a job's exit code
    gc.disable()  # imports leave little garbage, and looking for it takes a tenth of their time
    to_import = list(_PRELOADED)
    while True:
        while to_import and not select.select([requests], [], [], 0)[0]:
            import_module(f"neuroshoal.{to_import.pop(0)}")
        asked, descriptors, *_ = socket.recv_fds(requests, 1, 2)
        if not asked:
            return
        if os.fork() == 0:
            try:
                _be_the_job(*descriptors)
            finally:
                os._exit(0)
        for descriptor in descriptors:
            os.close(descriptor)


def _be_the_job(connection: int, stderr: int) -> None:
    from neuroshoal.running.job import Job, run_logged

    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    gc.freeze()
    gc.enable()
    os.dup2(stderr, sys.stderr.fileno())
    snakemake = Connection(connection)
    folder, declared = snakemake.recv()
    os.chdir(folder)
    end_with(connection)
    try:
        snakemake.send(run_logged(Job.of(json.loads(declared))))
    except Exception:
        traceback.print_exc()


if __name__ == "__main__":
    _serve(socket.socket(fileno=sys.stdin.fileno()))
