"""A real Dask scheduler and worker processes give the bytes that one machine does."""

import json
import socket

import distributed
import pytest
from local_dask import running_dask
from local_redis import free_port

import retold
from retold.runtime import cluster

pytestmark = pytest.mark.outer
SPILLED = ["--memory", "4M", "--work-dir", "work", "-o", "out.csv"]


@pytest.fixture(scope="module")
def dask():
    with running_dask(2) as running:
        yield running


@pytest.fixture
def client(dask):
    with distributed.Client(dask.address, set_as_default=False) as connected:
        yield connected


def test_two_workers_give_the_same_bytes(job, dask, client, command, tmp_path):
    with distributed.get_task_stream(client) as stream:
        done = command(*job[0], *SPILLED, "--cluster", dask.address)
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "out.csv").read_bytes() == job[1]
    assert len({task["worker"] for task in stream.data}) == 2
    assert list((tmp_path / "work").iterdir()) == []


@pytest.mark.parametrize("function", [retold.align, retold.dedup])
def test_the_driver_reads_no_input(function, corpus, client, tmp_path, monkeypatch):
    expected = list(function(corpus))
    monkeypatch.chdir(corpus.parent)  # the workers are elsewhere
    with monkeypatch.context() as here:
        here.delattr(retold.readers.files.Files, "open")
        found = function(corpus.relative_to(corpus.parent), cluster=client, work_dir=tmp_path)
    assert list(found) == expected
    assert client.status == "running"


def test_a_work_folder_by_url(corpus, client, tmp_path):
    texts = [json.loads(line) for line in corpus.open()][:200]
    found = retold.dedup(texts, cluster=client, work_dir=f"file://{tmp_path}")
    assert list(found) == list(retold.dedup(texts))
    assert any(tmp_path.glob("*/filter-0.part"))


def test_a_giant_group_is_shared_out(client, prose, tmp_path):
    base = prose(300)
    texts = [f"{base} {number}" for number in range(3000)]
    found = retold.dedup(texts, cluster=client, work_dir=tmp_path)
    assert list(found) == list(retold.dedup(texts))
    assert {member.group for member in found} == {found[0].group}
    shards = [part.stat().st_size for part in tmp_path.glob("*/shard-*.part")]
    assert max(shards) < sum(shards) / 3


def test_training_sets_are_cleaned_alike(corpus, dask, client, tmp_path):
    scale = {"cluster": dask.address, "work_dir": tmp_path, "memory": "10M"}
    for function, options in (
        (retold.trim, {"cut": "words"}),
        (retold.decontaminate, {"against": corpus}),
    ):
        expected = list(function(corpus, **options))
        assert len(expected) > 150
        assert list(function(corpus, **options, **scale)) == expected


def test_a_worker_is_killed_midway(job, dask, midway, tmp_path):
    process = midway("reading", *job[0], *SPILLED, "--cluster", dask.address)
    dask.workers.pop(0).kill()
    assert process.poll() is None
    status = process.wait()
    dask.workers.append(dask.add_worker())
    assert status == 0, process.stderr.read()
    assert (tmp_path / "out.csv").read_bytes() == job[1]


def test_the_driver_is_killed_and_resumed(job, dask, midway, command, tmp_path):
    arguments = [*job[0], *SPILLED, "--cluster", dask.address]
    midway("counting", *arguments).kill()
    assert "Resuming" in command(*arguments).stderr
    assert (tmp_path / "out.csv").read_bytes() == job[1]


def test_the_scheduler_is_killed(corpus, midway, tmp_path):
    with running_dask(1) as private_cluster:
        process = midway("reading", "dedup", corpus, *SPILLED, "--cluster", private_cluster.address)
        private_cluster.scheduler.kill()
        said = process.communicate(timeout=100)[1]
    assert process.returncode == 1
    assert f"Lost the cluster at {private_cluster.address}" in said
    assert "Traceback" not in said
    assert not (tmp_path / "out.csv").exists()


def test_a_cluster_without_workers(monkeypatch):
    monkeypatch.setattr(cluster, "WORKER_SECONDS", 0.3)
    with (
        running_dask(0) as private_cluster,
        pytest.raises(retold.RetoldError, match="Start one with"),
    ):
        retold.dedup(["a"], cluster=private_cluster.address)


@pytest.mark.parametrize("is_listening", [False, True])
def test_an_unreachable_scheduler(is_listening, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.3)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        port = silent.getsockname()[1] if is_listening else free_port()
        with pytest.raises(retold.RetoldError, match="No Dask scheduler answers"):
            retold.align(["a"], cluster=f"tcp://127.0.0.1:{port}")


def test_a_folder_that_workers_cannot_see(corpus, client):
    with pytest.raises(retold.RetoldError, match="A worker cannot see"):
        retold.dedup(corpus, cluster=client, work_dir="memory://work")


def test_the_dashboards_address_is_no_scheduler(client, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.3)
    port = client.scheduler_info()["services"]["dashboard"]
    with pytest.raises(retold.RetoldError, match="No Dask scheduler answers"):
        retold.align(["a"], cluster=f"127.0.0.1:{port}")


def test_a_workers_error_is_the_usual_one(client, tmp_path):
    (path := tmp_path / "rows.jsonl").write_text('{"body": "one"}\n')
    with pytest.raises(retold.InputError, match="body"):
        retold.dedup(path, cluster=client, work_dir=tmp_path / "work")
    assert list((tmp_path / "work").iterdir()) == []
