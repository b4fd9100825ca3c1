"""Fixtures for all tests: a browser, the command, the reference data, and jobs that spill."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright
from prose import Prose

from retold import RetoldError
from retold.meaning.model import model_from
from retold.runtime.budget import Budget
from retold.runtime.job import Job

SHARED = Path(__file__).parents[2] / "shared"
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]

# The default of 5 s would time the product: on a busy machine, starting a helper takes longer.
expect.set_options(timeout=60_000)


def require(present, what):
    """Skips for want of a real part, except in CI, where everything must run."""
    if not present:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"needs {what}")


def pytest_collection_modifyitems(items):
    for item in items:
        if {"browser", "command", "on_terminal", "real_model", "server"} & set(item.fixturenames):
            item.add_marker("outer")


@pytest.fixture(scope="session")
def needs():
    return require


@pytest.fixture(scope="module")
def browser(needs):
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    needs(chromium, "Chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture(scope="session")
def real_model():
    """The default model, which is downloaded if this machine lacks it."""
    model = model_from(None)
    try:
        model.get_ready(None)
    except RetoldError as error:
        require(False, f"the sentence model: {error}")
    return model


@pytest.fixture
def in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def room_for(monkeypatch, tmp_path):
    """From then on, every job works through files, with so many bytes for each task."""

    def spill(size):
        start = Job.__init__

        def started(job, *arguments):
            start(job, *arguments)
            job.task_bytes = size

        monkeypatch.setattr(Budget, "array_bytes", -1)
        monkeypatch.setattr(Job, "__init__", started)
        monkeypatch.setattr(os, "fsync", lambda _: None)
        monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))

    return spill


@pytest.fixture
def prose():
    return Prose(1)


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    """Unpacks a reference data set by name, and returns its folder."""
    folder = tmp_path_factory.mktemp("data")

    def unpacked(name):
        archive = SHARED / "data" / f"{name}.tar.xz"
        require(archive.exists(), f"the reference data in {archive.parent}")
        if not (folder / name).exists():
            subprocess.run(["tar", "-xJf", archive, "-C", folder], check=True)
        return folder / name

    return unpacked


@pytest.fixture
def command(tmp_path):
    """Runs `retold` as a process in the test's own folder."""

    def run(*arguments, **options):
        return subprocess.run(
            [sys.executable, "-m", "retold", *map(str, arguments)],
            **{"cwd": tmp_path, "capture_output": True, "encoding": "utf-8", **options},
            timeout=300,
            check=False,
        )

    return run


@pytest.fixture(params=["in memory", "spilled"])
def anywhere(request, room_for):
    """Runs a test twice: with its jobs in memory, and with them working through files."""
    if request.param == "spilled":
        room_for(200_000)
