"""Two runs never share a work folder, also on a store that has no locks."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import fsspec
import pytest

import retold
from retold.model.urls import Url
from retold.runtime import lease
from retold.runtime.claim import Claim


@pytest.fixture
def store(tmp_path):
    """A URL that other processes can reach too."""
    (tmp_path / "work").mkdir()
    return Url(f"dir://.::file://{tmp_path}/work")


@pytest.fixture
def short_leases(monkeypatch):
    monkeypatch.setattr(lease, "RENEWAL_SECONDS", 0.02)


def as_if_on_another_machine(monkeypatch, tmp_path):
    (other_temp := tmp_path / "other").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(other_temp))


def test_a_result_outlives_the_same_job_on_the_same_url(prose, room_for, tmp_path):
    texts = prose(60)
    for name in "ab":
        (tmp_path / f"{name}.txt").write_text(texts)
    files, work = sorted(tmp_path.glob("*.txt")), f"memory://{tmp_path.name}"
    room_for(100_000)
    first, second = (retold.align(files, work_dir=work) for _ in range(2))
    assert len(fsspec.filesystem("memory").ls(tmp_path.name)) == 2
    first.passages.job.close()
    assert [found.a_text for found in second] == [texts]
    second.passages.job.close()
    assert not fsspec.filesystem("memory").find(tmp_path.name)


def test_runs_that_start_together_get_a_folder_each(store, caplog):
    with ThreadPoolExecutor(6) as threads:
        claims = list(threads.map(lambda _: Claim(store, "job"), range(6)))
    assert not claims[0].work.is_local
    assert len({claim.work.folder for claim in claims}) == 6
    for claim in claims:
        claim.release(keep=False)
    assert "unfinished" not in caplog.text


def test_the_folder_of_a_killed_run_is_taken_up(store):
    script = (
        "from retold.runtime.claim import Claim, Url\n"
        f"claim = Claim(Url({store.address!r}), 'job')\n"
        "claim.work.write('done', {'a': 1}); print(flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as process:
        process.stdout.readline()
        meanwhile = Claim(store, "job")
        process.kill()
    afterwards = Claim(store, "job")
    assert (meanwhile.work.finished(), afterwards.work.finished()) == (set(), {"done"})
    for claim in (meanwhile, afterwards):
        claim.release(keep=False)


def test_a_live_run_on_another_machine_keeps_its_folder(store, short_leases, monkeypatch, tmp_path):
    first = Claim(store, "job")
    as_if_on_another_machine(monkeypatch, tmp_path)
    second = Claim(store, "job")
    assert first.work != second.work
    for claim in (first, second):
        claim.check()
        claim.release(keep=False)
    assert not any((tmp_path / "work").iterdir())


def test_a_run_that_stood_still_gives_way_and_deletes_nothing(store, monkeypatch, tmp_path):
    monkeypatch.setattr(lease, "RENEWAL_SECONDS", 3600)
    first = Claim(store, "job")
    first.work.write("done", {"a": 1})
    as_if_on_another_machine(monkeypatch, tmp_path)
    monkeypatch.setattr(lease, "EXPIRY_SECONDS", 0)
    second = Claim(store, "job")
    with pytest.raises(retold.OutputError, match="another run has taken over"):
        first.check()
    first.release(keep=False)
    assert second.work.finished() == {"done"}
    second.release(keep=False)


def test_a_store_that_cannot_be_used_is_named_without_its_password():
    with pytest.raises(retold.SettingsError, match="work_dir") as refusal:
        retold.dedup(["a"], work_dir="nowhere://reader:hush4hush@store/work")
    assert "hush4hush" not in str(refusal.value)
