"""Closed streams, slow servers, network shares and damaged caches."""

import os
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import PurePosixPath, PureWindowsPath

import pytest

import retold
from retold.readers import remote
from retold.store.database import uri_of

TEXT = "one two three four five six seven"


@pytest.mark.parametrize(
    ("closed", "arguments", "status", "said"),
    [
        (0, ["read", "-"], 1, "cannot be read"),
        (0, ["read", "a.txt"], 0, "1 document"),
        (1, ["read", "a.txt"], 1, "Cannot write to standard output"),
        (
            1,
            ["gst", "--haystack", "a.txt", "--needle", "a.txt"],
            1,
            "Cannot write to standard output",
        ),
        (1, ["read", "a.txt", "-o", "a.csv"], 0, "Wrote a.csv"),
        (2, ["read", "a.txt"], 0, TEXT),
    ],
)
def test_a_closed_standard_stream(command, tmp_path, closed, arguments, status, said):
    (tmp_path / "a.txt").write_text(TEXT)
    done = command(*arguments, preexec_fn=lambda: os.close(closed))
    assert "Traceback" not in done.stderr
    assert done.returncode == status
    assert said in done.stdout + done.stderr


def test_only_silence_ends_a_download(monkeypatch):
    aiohttp = pytest.importorskip("aiohttp")
    monkeypatch.setattr(aiohttp.client, "DEFAULT_TIMEOUT", aiohttp.ClientTimeout(total=0.3))
    monkeypatch.setattr(remote, "SILENT_SECONDS", 2.0)
    ended = threading.Event()

    class Slow(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            for word in TEXT.split():
                self.wfile.write(f"{word} ".encode())
                ended.wait(60) if "silent" in self.path else time.sleep(0.1)

        def do_HEAD(self):
            self.send_response(200)
            self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), Slow) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        site = f"http://127.0.0.1:{server.server_port}"
        try:
            assert [each.text for each in retold.read(f"{site}/a.txt")] == [f"{TEXT} "]
            with pytest.raises(retold.RetoldError, match="transfer failed"):
                list(retold.read(f"{site}/silent.txt"))
        finally:
            ended.set()
            server.shutdown()


def test_a_database_on_a_network_share_has_no_host_in_its_address():
    assert uri_of(PureWindowsPath(r"\\server\share\a b?.db")) == "file:////server/share/a%20b%3F.db"
    assert uri_of(PureWindowsPath(r"C:\a.db")) == "file:///C:/a.db"
    assert uri_of(PurePosixPath("/a#.db")) == "file:///a%23.db"


def test_an_index_opens_by_a_path_with_two_slashes(tmp_path):
    (index := retold.Index(f"/{tmp_path}/index")).add({"a": TEXT})
    assert len(index.query(TEXT)) == 1
