"""Every command ends quietly at Ctrl-C, and when the reader of its output has gone."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

import retold

pytestmark = pytest.mark.outer
ROOT = Path(__file__).parents[2]
A, B = "examples/1-keepers-log.txt", "examples/2-newspaper.txt"
READING_INPUT = [
    "align examples {} -o out.html",
    "dedup examples {} --keep out.jsonl",
    "read {} -o out.jsonl",
    f"compare {A} {{}} -o out.html",
    "index add index {}",
    "index query index {} -o out.csv",
    "index similar index {} -o out.csv",
    f"editions link {A} {{}} --project project",
    "mail read {} -o out.csv",
    "mail add store {}",
    f"shinglecloud --needle={A} --haystack={{}}",
    f"gst --needle={A} --haystack={{}}",
]
PRINTING = [
    "align examples",
    "dedup examples --threshold 0.1",
    "images pictures",
    "read examples",
    f"compare {A} {B}",
    "index query index examples",
    "index similar index examples",
    "index list index",
    f"editions link {A} {B}",
    "editions export project",
    "mail read complaints",
    "mail add store complaints",
    "mail similar store --classic",
    "mail find store lamp",
    "mail campaigns store",
    f"shinglecloud --needle={A} --haystack={B}",
    f"gst --needle={A} --haystack={B}",
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    root = tmp_path_factory.mktemp("stopping")
    shutil.copytree(ROOT / "examples", root / "examples")
    shutil.copytree(ROOT / "docs/complaints", root / "complaints")
    (root / "pictures").mkdir()
    for name in ("a.png", "b.png"):
        Image.effect_mandelbrot((200, 200), (-1, 0, -0.5, 0.5), 50).save(root / "pictures" / name)
    retold.Index(root / "index").add(root / "examples")
    retold.link_editions(root / A, root / B, project=root / "project")
    retold.mail.open_store(root / "store").add(root / "complaints")
    os.mkfifo(root / "slow")
    return root


def started(line, folder, **streams):
    command = [sys.executable, "-m", "retold", *line.split()]
    return subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE, text=True, **streams)


@pytest.mark.parametrize("line", READING_INPUT)
def test_ctrl_c(line, folder):
    before = sorted(folder.iterdir())
    # Opening the named pipe waits until the command is reading it.
    with started(line.format("slow"), folder) as process, (folder / "slow").open("w"):
        process.send_signal(signal.SIGINT)
        said = process.communicate(timeout=60)[1]
    assert (process.returncode, said.splitlines()[-1]) == (130, "Interrupted.")
    assert sorted(folder.iterdir()) == before
    retold.Index(folder / "index").check()


@pytest.mark.parametrize("line", PRINTING)
def test_a_closed_pipe(line, folder):
    reader, writer = os.pipe()
    os.close(reader)
    with started(line, folder, stdout=writer) as process:
        os.close(writer)
        said = process.communicate()[1]
    assert process.returncode == 0, said
    assert "rror" not in said
