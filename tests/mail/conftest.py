import json
import shutil

import pytest
import redis
from local_redis import running_redis

import retold


@pytest.fixture(scope="session")
def redis_port(needs):
    needs(shutil.which("redis-server"), "redis-server on the PATH")
    with running_redis() as (port, _):
        yield port


@pytest.fixture(autouse=True)
def state_folder(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))


@pytest.fixture
def client(redis_port):
    with redis.Redis("127.0.0.1", redis_port) as connection:
        connection.flushall()
        yield connection


@pytest.fixture
def url(client, redis_port):
    return f"redis://127.0.0.1:{redis_port}/0"


@pytest.fixture(params=["folder", "redis"])
def place(request, tmp_path, monkeypatch):
    # Small enough for files of postings to be written and merged.
    monkeypatch.setattr("retold.complaints.embedded._MOST_FRESH", 300)
    return str(tmp_path / "store") if request.param == "folder" else request.getfixturevalue("url")


@pytest.fixture
def restored(place, request):
    """Puts a stored sample in `place`, and opens it."""

    def restore(sample):
        if place.startswith("redis"):
            client = request.getfixturevalue("client")
            for command in json.loads((sample / "redis.json").read_text()):
                client.execute_command(*(part.encode("latin-1") for part in command))
        else:
            shutil.copytree(sample / "folder", place)
        return retold.mail.open_store(place)

    return restore


@pytest.fixture
def store(place):
    with retold.mail.open_store(place) as opened:
        yield opened
