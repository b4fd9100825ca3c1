"""The cache of compiled kernels survives damage, and is never stale."""

import os
import subprocess
import sys
from functools import partial

import numba
import pytest

import retold
from retold.passages import families, joining, selection, similarity, warm_up
from retold.passages.evidence import extension
from retold.runtime.kernel import fingerprint

PROGRAM = """
from retold.runtime.kernel import kernel
@kernel
def twice(n):
    return 2 * n
print(twice(21), len(twice.stats.cache_hits))
"""


def flipped(data):
    middle = len(data) // 4
    return data[:middle] + bytes([data[middle] ^ 1]) + data[middle + 1 :]


@pytest.mark.outer
def test_a_damaged_or_unwritable_cache_costs_only_a_compilation(tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)
    environment = {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path / "cache")}

    def answer_and_hits():
        command = [sys.executable, tmp_path / "program.py"]
        return subprocess.check_output(command, env=environment, text=True).strip()

    assert answer_and_hits() == "42 0"
    for pattern, damage in [("*.nbc", flipped), ("*.nbi", lambda data: data[:20])]:
        [file] = tmp_path.rglob(pattern)
        file.write_bytes(damage(file.read_bytes()))
        assert [answer_and_hits(), answer_and_hits()] == ["42 0", "42 1"]
    file.unlink()
    file.mkdir()  # not even root can write to it now
    assert answer_and_hits() == "42 0"


def test_an_edit_to_a_module_imported_at_two_removes_changes_the_cache_key(tmp_path):
    (tmp_path / "text").mkdir()
    (tmp_path / "caller.py").write_text("from retold.text import other, middle\n")
    (tmp_path / "text/middle.py").write_text("from retold.text.callee import (\n    STEP,\n)\n")
    (tmp_path / "text/other.py").write_text("")

    def key_after_writing(name, code):
        (tmp_path / name).write_text(code)
        fingerprint.cache_clear()
        return fingerprint(tmp_path / "caller.py", tmp_path)

    first = key_after_writing("text/callee.py", "STEP = 1")
    assert key_after_writing("unrelated.py", "STEP = 2") == first
    assert key_after_writing("text/callee.py", "STEP = 2") != first


def test_the_warm_up_compiles_the_very_kernels_that_a_job_calls(monkeypatch, prose):
    kernels = [
        (extension, "_extend_seeds"),
        (joining, "_sweep"),
        (selection, "_keep_uncovered"),
        (similarity, "_dice"),
        (similarity, "_pair_tokens"),
        (families, "_link_overlapping"),
    ]
    calls = set()

    def noted(name, compiled, *arguments):
        calls.add((name, *map(numba.typeof, arguments)))
        return compiled(*arguments)

    text = prose(60)
    retold.align([text, text])  # so that it has looked at the kernels before they are replaced
    for module, name in kernels:
        monkeypatch.setattr(module, name, partial(noted, name, getattr(module, name)))
    warm_up.call_later_kernels()
    warmed, calls = calls, set()
    assert retold.align([text, f"{prose(20)} {text}"]).shares
    assert warmed == calls
    assert len(calls) == len(kernels)
