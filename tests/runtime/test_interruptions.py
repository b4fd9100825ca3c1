"""However a job is stopped, it ends with the same output or a clear error."""

import errno
import os
import re
import resource
import shutil
import signal
import subprocess
import sys

import fsspec
import pytest

import retold
from retold.model.errors import OutputError
from retold.runtime.folder import WriteBehind

SPILLED = ["--memory", "10M", "--work-dir", "work", "-o", "out.csv"]
INNER_PARTS = "hashes|masks|runs|.*-(entries|seeds)-"


def killed(process):
    process.kill()
    assert process.wait() == -signal.SIGKILL


@pytest.mark.parametrize("stage", ["reading", "counting"])
def test_a_killed_job_goes_on_where_it_stopped(stage, job, midway, command, tmp_path):
    arguments, expected = job
    killed(midway(stage, *arguments, *SPILLED))
    assert not (tmp_path / "out.csv").exists()
    done = command(*arguments, *SPILLED)
    assert "Resuming" in done.stderr
    assert (tmp_path / "out.csv").read_bytes() == expected
    assert list((tmp_path / "work").iterdir()) == []


def trim(path, **options):
    return retold.trim(path, cut="words", **options)


def decontaminate(path, **options):
    return retold.decontaminate(path, against=path, **options)


@pytest.mark.parametrize("function", [retold.align, retold.dedup, trim, decontaminate])
def test_any_stage_can_be_the_last_and_none_is_done_twice(
    function, corpus, room_for, monkeypatch, tmp_path
):
    (small := tmp_path / "small.jsonl").write_text("".join(corpus.open().readlines()[:60]))
    expected, written = list(function(small)), []
    room_for(500_000)
    write, allowed = WriteBehind.write, 0

    def limited(work, name, contents):
        nonlocal allowed
        # The other parts are written inside a task, which is then done again.
        is_progress = contents and name != "job" and not re.match(INNER_PARTS, name)
        if is_progress and not allowed:
            raise KeyboardInterrupt
        write(work, name, contents)
        allowed -= bool(is_progress)
        written.extend([name] if is_progress else [])

    monkeypatch.setattr(WriteBehind, "write", limited)
    found = None
    while found is None:
        allowed = 1
        try:
            found = list(function(small, work_dir=tmp_path / "work", threads=1))
        except KeyboardInterrupt:
            assert not allowed
            assert len(set(written)) == len(written)
    assert found == expected
    assert len(written) >= 12


@pytest.mark.parametrize("change", ["input", "setting"])
def test_changes_are_noticed(change, job, corpus, midway, command, tmp_path):
    arguments = [job[0][0], shutil.copy(corpus, tmp_path)]
    killed(midway("counting", *arguments, *SPILLED))
    [unfinished] = (tmp_path / "work").iterdir()
    if change == "input":
        copied = tmp_path / corpus.name
        before = copied.stat()
        copied.write_text(copied.read_text().replace(" ba ", " be "))
        os.utime(copied, ns=(before.st_atime_ns, before.st_mtime_ns))
    else:
        arguments += ["--stem", "english"]
    done = command(*arguments, *SPILLED)
    assert f"{unfinished} is unfinished work on other inputs or settings" in done.stderr
    assert "Resuming" not in done.stderr
    command(*arguments, "-o", "expected.csv")
    assert (tmp_path / "out.csv").read_bytes() == (tmp_path / "expected.csv").read_bytes()
    assert list((tmp_path / "work").iterdir()) == [unfinished]


def test_ctrl_c_keeps_the_parts_and_says_so(job, midway, tmp_path):
    process = midway("reading", *job[0], *SPILLED)
    process.send_signal(signal.SIGINT)
    said = process.communicate()[1]
    assert process.returncode == 130
    assert "The same command goes on" in said
    assert "Traceback" not in said
    assert any(tmp_path.glob("work/*/segment-0-0-1.part"))


def on_a_small_disk(folder, command):
    """A real file system of 3 MB where one may be mounted, and else a limit on files' sizes."""
    mount = ["unshare", "-rm", "sh", "-c", 'mount -t tmpfs -o size=3m x "$0" && exec "$@"', folder]
    if shutil.which("unshare") and not subprocess.run([*mount, "true"]).returncode:
        return {"args": [*mount, *command]}
    limit = resource.RLIMIT_FSIZE, (100_000, 100_000)
    return {"args": command, "preexec_fn": lambda: resource.setrlimit(*limit)}


@pytest.mark.outer
def test_a_full_disk_is_a_clear_error(job, tmp_path):
    (work := tmp_path / "work").mkdir()
    (tmp_path / "out.csv").write_text("earlier")
    command = on_a_small_disk(work, [sys.executable, "-m", "retold", *job[0], *SPILLED])
    done = subprocess.run(**command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 1
    assert "cannot write work files" in done.stderr
    assert "Make room and run the job again" in done.stderr
    assert (tmp_path / "out.csv").read_text() == "earlier"


def test_a_damaged_part_is_a_clear_error(job, midway, command, tmp_path):
    killed(midway("counting", *job[0], *SPILLED))
    [part] = tmp_path.glob("work/*/segment-0-0-1.part")
    os.truncate(part, part.stat().st_size // 2)
    done = command(*job[0], *SPILLED)
    assert done.returncode == 1
    assert f"{part}: a work file is lost or damaged" in done.stderr
    assert not (tmp_path / "out.csv").exists()


def test_only_its_own_files_are_removed(job, midway, tmp_path):
    (work := tmp_path / "work").mkdir()
    (work / "notes.part").write_text("mine")
    process = midway("start", *job[0], *SPILLED)
    [job_folder] = work.glob("retold-work-*")
    (job_folder / "thesis.txt").write_text("mine too")
    assert process.wait() == 0
    assert sorted(work.rglob("*")) == [work / "notes.part", job_folder, job_folder / "thesis.txt"]


def test_the_same_job_twice_at_once(job, midway, command, tmp_path):
    first = midway("start", *job[0], *SPILLED)
    assert "unfinished" not in command(*job[0], *SPILLED[:-1], "second.csv").stderr
    assert first.wait() == 0
    assert (tmp_path / "out.csv").read_bytes() == (tmp_path / "second.csv").read_bytes() == job[1]


def test_a_pipe_that_outgrows_memory(job, corpus, command, tmp_path):
    done = command(job[0][0], "-", "--format", "jsonl", *SPILLED, input=corpus.read_text())
    assert "working through" in done.stderr
    assert (tmp_path / "out.csv").read_bytes() == job[1]


def test_no_part_appears_after_one_that_the_disk_refused(monkeypatch, tmp_path):
    answers = iter([None, OSError(errno.ENOSPC, "No space left"), None])

    def fsync(_):
        if error := next(answers):
            raise error

    monkeypatch.setattr(os, "fsync", fsync)
    work = WriteBehind(fsspec.filesystem("file"), str(tmp_path))
    for name in ("first", "second", "third"):
        work.write(name, {"name": name})
    with pytest.raises(OutputError, match="Make room"):
        work.wait()
    assert work.finished() == {"first"}
