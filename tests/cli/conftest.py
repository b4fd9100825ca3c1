"""Runs commands on a pseudo-terminal."""

import os
import pty
import subprocess
import sys
from contextlib import suppress

import pytest


@pytest.fixture
def on_terminal(tmp_path):
    """Runs `retold` on a pseudo-terminal, and returns what it drew."""

    def run(*arguments):
        screen, terminal = pty.openpty()
        environment = {**os.environ, "TERM": "xterm", "COLUMNS": "200"}
        command = [sys.executable, "-m", "retold", *arguments]
        with subprocess.Popen(
            command, cwd=tmp_path, stdout=terminal, stderr=terminal, env=environment
        ):
            os.close(terminal)
            shown = b""
            with suppress(OSError):
                while chunk := os.read(screen, 65536):
                    shown += chunk
        os.close(screen)
        return shown

    return run
