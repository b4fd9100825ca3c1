"""A real Redis on loopback, for the benchmarks and the tests."""

import socket
import subprocess
import tempfile
from contextlib import contextmanager


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def running_redis(*options, port=None):
    """Gives its port and its process. Unless the options say otherwise, it keeps a log."""
    port = port or free_port()
    with tempfile.TemporaryDirectory() as folder:
        usual = ["--bind", "127.0.0.1", "--port", port, "--save", "", "--dir", folder]
        usual += ["--appendonly", "yes"]
        command = ["redis-server", *map(str, [*usual, *options])]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            try:
                next(line for line in process.stdout if "Ready to accept connections" in line)
                yield port, process
            finally:
                process.kill()
