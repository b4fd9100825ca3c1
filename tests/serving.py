"""A real server on loopback, and a plain client for it."""

import http.client
import json
import re
import signal
import subprocess
import sys
from contextlib import closing, contextmanager


class Client:
    def __init__(self, port):
        self.port, self.address = port, f"http://127.0.0.1:{port}/"

    @classmethod
    def of(cls, process):
        """Waits for the server to say where it listens."""
        ports = (re.search(r"http://127.0.0.1:(\d+)/", line) for line in process.stderr)
        return cls(int(next(filter(None, ports))[1]))

    def __call__(self, method, path, body=None, files=(), **headers):
        """The status and the answer. `files` are (field, file name or None, bytes)."""
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        if files:
            headers["Content-Type"] = "multipart/form-data; boundary=edge"
            body = b"".join(map(_part, files)) + b"--edge--\r\n"
        elif isinstance(body, dict):
            headers["Content-Type"], body = "application/json", json.dumps(body)
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=200)) as connection:
            connection.request(method, path, body, headers)
            response = connection.getresponse()
            data = response.read()
        is_json = response.getheader("Content-Type") == "application/json"
        return response.status, json.loads(data) if is_json else data


def _part(file):
    field, name, data = file
    named = f'; filename="{name}"' if name else ""
    opening = f'--edge\r\nContent-Disposition: form-data; name="{field}"{named}\r\n\r\n'
    return opening.encode() + data + b"\r\n"


@contextmanager
def serving(*arguments):
    """Fails if the server logs a traceback, or does not stop cleanly."""
    command = [sys.executable, "-m", "retold", *map(str, arguments)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield Client.of(process)
        finally:
            process.send_signal(signal.SIGINT)
            log = process.stderr.read()
    assert (process.returncode, "Traceback" in log) == (0, False), log


@contextmanager
def opened(browser, server):
    """Fails if the page throws, or asks anything of another server."""
    page, trouble = browser.new_page(), []
    page.on("pageerror", trouble.append)
    page.on("request", lambda asked: asked.url.startswith(server.address) or trouble.append(asked))
    page.goto(server.address)
    yield page
    assert not page.locator("img").count()
    page.close()
    assert not trouble
