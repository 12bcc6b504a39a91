"""Real programs on loopback, for tests that need them."""

import atexit
import itertools
import os
import resource
import shutil
import signal
import socket
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import pytest

STARTUP = Path(__file__).parent / "startup"
# A port that we hold and that refuses every connection.
CLOSED = socket.socket()
CLOSED.bind(("127.0.0.1", 0))
atexit.register(CLOSED.close)
# For every Harbor that a test starts, itself or through the site.
NO_HUB = {
    "HARBOR_SUPABASE_URL": f"http://127.0.0.1:{CLOSED.getsockname()[1]}",
    "HARBOR_TELEMETRY": "0",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
}


def program(name, *folders):
    """The program's path. Without it the test is skipped, except in CI, which skips nothing."""
    path = shutil.which(name, path=os.pathsep.join([os.environ["PATH"], *map(str, folders)]))
    if not path:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
    return path


def _own_ports():
    """Below the ports of outgoing connections, which could take one before its server has bound it."""
    worker = int(os.environ.get("PYTEST_XDIST_WORKER", "gw-1").removeprefix("gw")) + 1
    first = 12_000 + 500 * (worker % 40)
    return (first + n % 500 for n in itertools.count(os.getpid() * 97))


_ports = _own_ports()


def free_port():
    for port in itertools.islice(_ports, 500):
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port
    raise OSError("No port is free.")


def wait_for(condition, seconds=90):
    """The condition's first true value. An OSError counts as not yet."""
    started = time.monotonic()
    while (waited := time.monotonic() - started) < seconds:
        with suppress(OSError):
            if value := condition():
                return value
        # Asking a server often would take the processor from the work that is waited for.
        time.sleep(min(0.05 + waited / 4, 1))
    raise TimeoutError(f"Still waiting after {seconds} s")


def listens(port):
    socket.create_connection(("127.0.0.1", port), timeout=1).close()
    return True


class Process:
    """A program in a process group of its own, so that its children end with it."""

    def __init__(self, command, log, **options):
        self.log = log
        with log.open("ab") as output:
            self.popen = subprocess.Popen(
                list(map(str, command)), stdout=output, stderr=output, start_new_session=True, **options
            )

    def kill(self):
        with suppress(ProcessLookupError):
            os.killpg(self.popen.pid, signal.SIGKILL)
        self.popen.wait()


def limited(kind, n_bytes):
    """Options that start a process under a resource limit."""
    return {"preexec_fn": lambda: resource.setrlimit(kind, (n_bytes, n_bytes))}
