"""A URL's password and signature are used to open it, and never appear in any output."""

import base64
import functools
import http.server
import shutil
import threading
from pathlib import Path

import pytest
from click.testing import CliRunner
from prose import Prose
from samples import document, save, warc_record

import retold
from retold.cli.app import app
from retold.model.urls import public_name, redacted

pytestmark = pytest.mark.usefixtures("in_tmp_path")

SECRET = "hush4hush"
TEXT = Prose(4)(80)


class Private(http.server.SimpleHTTPRequestHandler):
    def send_head(self):
        password = base64.b64encode(f"reader:{SECRET}".encode()).decode()
        if self.headers["Authorization"] != f"Basic {password}" or SECRET not in self.path:
            return self.send_error(403)
        return super().send_head()

    def log_message(self, *_):
        pass


@pytest.fixture
def url(tmp_path_factory, monkeypatch):
    """Return a function that gives a file's URL, on a server that wants password and signature."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    folder = tmp_path_factory.mktemp("site")
    for name in ("a.txt", "b.txt"):
        save(folder / name, TEXT)
    save(folder / "rows.csv", f"text\n{TEXT}\n{TEXT}\n")
    save(folder / "bad.jsonl", "{\n")
    handler = functools.partial(Private, directory=folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        site = f"http://reader:{SECRET}@127.0.0.1:{server.server_port}"
        yield lambda name: f"{site}/{name}?X-Amz-Expires=60&X-Amz-Signature={SECRET}"
        server.shutdown()


def assert_hidden(*said):
    assert SECRET not in "".join(said)
    for path in Path().rglob("*"):
        assert SECRET not in str(path)
        assert path.is_dir() or SECRET.encode() not in path.read_bytes(), path


@pytest.mark.parametrize(
    ("given", "name"),
    [
        ("https://h/a?X-Amz-Date=1&X-Amz-Signature=S&versionId=3", "https://h/a?versionId=3"),
        ("https://h/a?X-Goog-Credential=S&X-Goog-Signature=S", "https://h/a"),
        ("https://h/a?sv=1&sp=r&se=2&sig=S%3D", "https://h/a"),
        ("https://h/a?Expires=1&Signature=S&Key-Pair-Id=K", "https://h/a"),
        ("https://h/a?id=1&sig=S&expires=5", "https://h/a?id=1"),
        ("https://h/a?password=S&page=2", "https://h/a?page=2"),
        ("redis://:S@h:1/0", "redis://h:1/0"),
        ("zip://a.txt::https://:S@h/b.zip", "zip://a.txt::https://h/b.zip"),
        ("https://h:80/@name/a?id=1&sort=up#top", None),
        ("abfs://container@account/a", None),
        ("github://owner:repository@main/a", None),
        ("s3://bucket/R&D_abcdefghij1234567890xyz.txt", None),
    ],
)
def test_a_name_loses_only_passwords_and_signatures(given, name):
    assert public_name(given) == (name or given)


@pytest.mark.parametrize(
    "form",
    [
        "https://reader:{}@h/a",
        "s3://key:{}/+{}@bucket/a",
        "ftp://reader:a#{}@{}@h/a",
        "https://{}@h/a",
        "https://h/a?api_key={}",
        "https://h/a#access_token={}",
        "https://h/a?q={}{}{}",
        "https://h/a?next=https%3A%2F%2Fu%3A{}%40h",
    ],
)
def test_no_secret_is_left(form):
    given = form.replace("{}", SECRET)
    name = public_name(given)
    assert SECRET not in name + redacted(f"Cannot open '{given}', nor {Path(given)}.")
    assert public_name(name) == name


def test_files_that_differ_only_by_token_have_different_ids():
    assert public_name("https://h/get?token=one") != public_name("https://h/get?token=two")


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        ("read a.txt rows.csv -o out.jsonl", 0),
        ("align a.txt rows.csv --against b.txt -o out.html -o out.json", 0),
        ("align a.txt b.txt --ignore rows.csv -o out.html", 0),
        ("dedup a.txt rows.csv --keep kept.jsonl --pairs pairs.json -o out.html", 0),
        ("compare a.txt b.txt -o out.html -o out.json", 0),
        ("index add library a.txt rows.csv", 0),
        ("editions link a.txt b.txt --project project -o out.html", 0),
        ("editions link a.txt rows.csv --project project -o out.json", 0),
        ("read missing.txt", 1),
        ("read bad.jsonl", 1),
        ("read a.txt a.txt", 1),
        ("read a.txt --metadata rows.csv", 1),
        ("read a.txt -o rows.csv", 2),
        ("align a.txt --config b.txt", None),
        ("align a.txt --stop-words b.txt", None),
        ("align a.txt --min-words b.txt", 2),
        ("compare a.txt b.txt rows.csv", 2),
        ("index add a.txt b.txt", 2),
        ("editions link a.txt b.txt --project rows.csv", 2),
        ("mail add store missing.txt", None),
        ("images missing.txt", None),
    ],
)
def test_no_command_shows_or_keeps_a_secret(url, arguments, status, caplog):
    remote = ("a.txt", "b.txt", "rows.csv", "missing.txt", "bad.jsonl")
    done = CliRunner().invoke(app, [url(w) if w in remote else w for w in arguments.split()])
    assert done.exception is None or isinstance(done.exception, SystemExit)
    assert done.exit_code in ((1, 2) if status is None else (status,)), done.output
    assert_hidden(done.output, caplog.text)


def test_work_files_and_results_hold_no_secret(url, room_for):
    room_for(100_000)
    files = retold.read(url("a.txt"), url("rows.csv"))
    result = retold.align(files, work_dir="work")
    assert (len(result), any(Path("work").rglob("*.part"))) == (3, True)
    assert_hidden(repr(list(result)), repr(files), repr(files.pinned()))


def test_a_file_that_is_signed_anew_keeps_its_id(url):
    index = retold.Index("index")
    [name] = index.add(retold.read(url("a.txt"))).added
    again = url("a.txt").replace("Expires=60", "Expires=90") + "2"
    assert index.add(retold.read(again)).unchanged == [name]
    assert name.endswith("/a.txt")


def test_a_crawled_page_loses_its_password():
    record = warc_record(b"<p>x</p>", url=f"https://reader:{SECRET}@example.org/a?b=1")
    read = document("a.warc", record)
    assert read.metadata["url"] == read.locate(0) == "https://example.org/a?b=1"


def test_upgrading_takes_secrets_out_of_stored_ids():
    """The sample has a table of two rows, and a file that was added under two signatures."""
    folder = Path(shutil.copytree(Path(__file__).parents[1] / "index/records/1", "index"))
    assert SECRET.encode() in (folder / "catalogue.sqlite").read_bytes()
    index = retold.Index(folder)
    names = [name.rpartition("/")[2] for name in index if "://" in name]
    assert names == ["a.txt", "a.txt (2)", "rows.csv:1", "rows.csv:2"]
    assert all(index.get(name).text for name in index)
    index.check()
    assert_hidden()
