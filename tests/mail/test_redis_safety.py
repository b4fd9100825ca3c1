"""A real Redis that evicts, forgets, is full, or hides its settings."""

import shutil
from contextlib import ExitStack
from pathlib import Path

import pytest
import redis
from local_redis import free_port, running_redis
from mails import mail
from prose import Prose

import retold
from retold.mail import open_store

prose = Prose(6)
FOOTER = prose(10)
MESSAGES = [mail(f"{prose(60)} {FOOTER}") for _ in range(200)]
NO_CONFIG = "--rename-command", "CONFIG", ""
FORGETFUL = "--appendonly", "no"


@pytest.fixture
def start(needs):
    needs(shutil.which("redis-server"), "redis-server on the PATH")
    with ExitStack() as stack:

        def started(*options):
            port, _ = stack.enter_context(running_redis(*options))
            return f"redis://127.0.0.1:{port}", stack.enter_context(redis.Redis("127.0.0.1", port))

        yield started


def numbers(rows):
    return [row.number for row in rows]


@pytest.mark.parametrize(
    ("options", "named"),
    [
        (FORGETFUL, "appendonly is no"),
        ((*FORGETFUL, "--save", "60 1"), "appendonly is no"),
        (("--maxmemory-policy", "allkeys-lru"), "maxmemory-policy is allkeys-lru"),
        ((*FORGETFUL, "--maxmemory-policy", "allkeys-random"), "appendonly.*maxmemory-policy"),
    ],
)
def test_only_a_disposable_store_is_added_to(start, options, named):
    url, client = start(*options)
    with pytest.raises(retold.OutputError, match=f"{named}.*disposable=True"):
        open_store(url).add(MESSAGES[:2])
    assert client.dbsize() == 0
    assert numbers(open_store(url, disposable=True).add(MESSAGES[:2])) == [1, 2]
    assert (len(open_store(url).campaigns()), open_store(url).expire("0s")) == (2, 2)


def test_the_command_takes_the_same_word(start, command):
    url, _ = start(*FORGETFUL)
    refused = command("mail", "add", url, "-", input=MESSAGES[0].decode())
    assert (refused.returncode, "appendonly" in refused.stderr) == (1, True)
    added = command("mail", "add", url, "-", "--disposable", input=MESSAGES[0].decode())
    assert added.stdout == "- => 1\n"


def test_settings_are_asked_for_at_each_add(start):
    url, client = start("--maxmemory-policy", "volatile-lru")
    (store := open_store(url)).add(MESSAGES[0])
    client.config_set("maxmemory-policy", "allkeys-lfu")
    with pytest.raises(retold.OutputError, match="allkeys-lfu"):
        store.add(MESSAGES[1])


def test_a_full_redis_refuses_whole_complaints_and_does_all_else(start):
    url, client = start()
    store = open_store(url)
    store.add(MESSAGES[:5])
    client.config_set("maxmemory", client.info("memory")["used_memory"] + 300_000)
    with pytest.raises(retold.OutputError, match="maxmemory"):
        store.add(MESSAGES)
    client.config_set("maxmemory", 1)
    client.script_flush()
    count = len(store := open_store(url))
    assert 5 < count == len(store.campaigns()) == len(store.find(FOOTER)) < 200
    assert len(store.similar(1, threshold=0.01)) == count - 1
    assert len(store.similar()) == 0
    assert store.expire("0s") == count
    assert client.keys() == [b"retold:store"]
    client.config_set("maxmemory", 0)
    assert numbers(store.add(MESSAGES[0])) == [count + 1]


@pytest.mark.parametrize("key", ["store", "inverse", "templates", "digests", "times", "m:2", "c:2"])
def test_a_lost_key_is_noticed(start, key):
    url, client = start(*NO_CONFIG)
    store = open_store(url)
    assert numbers(store.add(MESSAGES[:3])) == [1, 2, 3]
    assert store.campaigns().notes == []
    client.delete(f"retold:{key}")
    for worker in (store, open_store(url)):
        with pytest.raises(retold.OutputError, match="has lost"):
            worker.add(MESSAGES[3])
    for answer in (store.campaigns(), store.similar(), store.find(FOOTER)):
        assert "has lost" in answer.notes[0]
    assert numbers(open_store(url, disposable=True).add(MESSAGES[3])) == [4]
    store.expire("0s")
    assert len(store) == 0


def test_a_lost_set_of_postings_is_noticed_before_it_misleads(client, url):
    text = prose(9)
    open_store(url).add([mail(f"{text} {prose(10)}") for _ in range(150)])
    client.delete(*client.keys("retold:g:*"))
    with pytest.raises(retold.OutputError, match="has lost"):
        open_store(url).add(mail(text))


def test_a_lost_complaint_is_not_taken_as_there(client, url):
    open_store(url).add(MESSAGES[:2])
    client.delete("retold:m:1")
    with pytest.raises(retold.OutputError, match="has lost"):
        open_store(url).add(MESSAGES[0])
    [row] = (store := open_store(url, disposable=True)).add(MESSAGES[0])
    assert (row.number, row.is_new, len(store)) == (3, True, 2)


def test_real_eviction_is_noticed_by_a_user_who_may_not_ask(start):
    url, client = start("--maxmemory-policy", "allkeys-random")
    client.execute_command("ACL SETUSER desk on >pw ~* +@all -@dangerous")
    url = url.replace("//", "//desk:pw@")
    open_store(url).add(MESSAGES[:100])
    client.config_set("maxmemory", client.info("memory")["used_memory"] - 100_000)
    client.config_set("maxmemory", 0)
    assert client.info("stats")["evicted_keys"]
    with pytest.raises(retold.OutputError, match="has lost"):
        open_store(url).add(MESSAGES[100])


@pytest.mark.parametrize("saved", [0, 2])
def test_a_restart_that_goes_back_is_noticed(redis_port, tmp_path, saved):
    port, options = free_port(), (*NO_CONFIG, *FORGETFUL, "--dir", tmp_path)
    url = f"redis://127.0.0.1:{port}"
    with running_redis(*options, port=port), redis.Redis("127.0.0.1", port) as client:
        open_store(url).add(MESSAGES[:saved])
        client.save()
        open_store(url).add(MESSAGES[:5])
    with running_redis(*options, port=port):
        with pytest.raises(retold.OutputError, match="has lost"):
            open_store(f"{url}/0").add(MESSAGES[5])
        assert len(open_store(url)) == saved
        assert numbers(open_store(url, prefix="new:").add(MESSAGES[5])) == [1]
        [row] = open_store(url, disposable=True).add(MESSAGES[5])
        assert (row.number, row.campaign) == (6, 6)
        assert numbers(open_store(url).add(MESSAGES[6])) == [7]


def test_expiry_is_no_loss(start):
    store = open_store(start(*NO_CONFIG)[0])
    store.add(MESSAGES[:50])
    store.expire("0s")
    assert numbers(store.add(MESSAGES[0])) == [51]


@pytest.mark.parametrize(
    "form",
    [
        "redis://me:s3cret@{}",
        "redis://s3cret@{}",
        "redis://{}/0?password=a@s3cret",
        "redis://{}/0?password=a&s3cret=b",
        "redis://:s3cret/#x@{}",
        "redis://:s3cret?password=x@{}",
        "redis://:x@s3cret@{}",
        "redis://:x s3cret@{}",
        "redis://:[s3cret@{}",
        "redis://me:s3cret",
        "rediss://{}?ssl_password=a@s3cret",
        "unix://:s3cret@/no/such/socket",
        "redis:/:s3cret@{}",
        "redis::s3cret@{}",
        " redis://:s3cret@{}",
        "REDIS://:s3cret@{}",
        "redis+sentinel://:s3cret@{}",
    ],
)
@pytest.mark.parametrize("kind", [str, Path])
def test_no_error_shows_a_password(form, kind, tmp_path, in_tmp_path):
    shown = []
    with pytest.raises(retold.RetoldError) as error:  # noqa: PT012 - either step may refuse
        shown.append(store := open_store(kind(form.format(f"127.0.0.1:{free_port()}"))))
        store.add(MESSAGES[0])
    assert "s3cret" not in f"{error.value} {shown}"
    assert not list(tmp_path.iterdir())


def test_no_refusal_or_report_shows_a_password(start, command, tmp_path):
    url = start(*FORGETFUL, "--requirepass", "s3cret")[0].replace("//", "//:s3cret@")
    open_store(url, disposable=True).add(MESSAGES[0])
    runs = [
        command("mail", "add", url, "-", input=MESSAGES[1].decode()),
        command("mail", "add", "store", url),
        command("mail", "campaigns", url, "--prefix", "other:"),
        command("mail", "campaigns", url.replace("s3cret", "s3cret2")),
        command("mail", "campaigns", url, "-o", "report.html"),
    ]
    assert [bool(run.returncode) for run in runs] == [True] * 4 + [False]
    shown = "".join(run.stdout + run.stderr for run in runs)
    assert "s3cret" not in shown + (tmp_path / "report.html").read_text()
