"""Installs retold outside the checkout, makes it read-only, and tries it: `make test-wheel`.

It goes first without extras, then with all of them and the lowest versions allowed.

An argument names another source than a fresh wheel, such as git+file://localhost/path/to/clone.
"""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

from samples import docx, page, pdf, save, word_paragraph
from serving import Client

ROOT = Path(__file__).resolve().parents[1]
PIP = ["-m", "pip", "--quiet", "--disable-pip-version-check"]
# Without this, root writes wherever it likes.
BOUND_BY_MODES = ["setpriv", "--bounding-set=-dac_override"] * (os.geteuid() == 0)
RETOLD = [*BOUND_BY_MODES, "venv/bin/retold"]


def run(*command, status=0):
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == status, (command, done.stderr)
    assert "Traceback" not in done.stderr, done.stderr
    return done.stdout + done.stderr


def install(*requirements):
    run("chmod", "-R", "u+w", "venv")
    run(
        sys.executable,
        *PIP,
        "--python",
        "venv/bin/python",
        "install",
        "--no-compile",
        *requirements,
    )
    run("chmod", "-R", "a-w", "venv")


def try_the_main_job():
    run(*RETOLD, "align", "examples", "-o", "report.html")
    assert "2-newspaper.txt" in Path("report.html").read_text()
    again = run(*RETOLD, "align", "examples")
    assert '"a_text"' in again
    assert "compiling" not in again
    assert not any(Path("venv").rglob("*.nbi"))


def try_without_a_home():
    homeless = ["env", "XDG_CACHE_HOME=/dev/null/cache", *RETOLD]
    assert "NUMBA_CACHE_DIR" in run(*homeless, "dedup", "examples")


def try_the_server():
    run(*RETOLD, "index", "add", "index", "examples")
    command = [*RETOLD, "serve", "index", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            call, text = Client.of(process), Path("examples/4-sermon.txt").read_text()
            assert b"<script" in call("GET", "/")[1]
            assert call("POST", "/api/query", {"text": text})[1]["passages"]
        finally:
            process.send_signal(signal.SIGINT)
    assert process.returncode == 0


def try_the_extras(are_installed):
    """Nothing listens on port 1, so with its extra a command gets as far as saying that."""
    for extra, command, then in [
        ("images", ["images", "examples/1-keepers-log.txt"], "1-keepers-log.txt"),
        ("redis", ["mail", "campaigns", "redis://127.0.0.1:1"], "127.0.0.1:1"),
        ("cluster", ["dedup", "examples", "--cluster", "127.0.0.1:1"], "No Dask scheduler"),
        ("remote", ["read", "http://127.0.0.1:1/a.txt"], "127.0.0.1:1"),
    ]:
        said = run(*RETOLD, *command, status=1)
        assert (f"retold[{extra}]" in said) != are_installed, said
        assert then in said or not are_installed, said


def lowest_versions():
    """Each requirement of the product and its extras, at the lowest version that it allows."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    bounded = [*project["dependencies"], *project["optional-dependencies"]["all"]]
    return [requirement.replace(">=", "==") for requirement in bounded if ">=" in requirement]


def try_the_other_jobs():
    line = "the keeper wrote in his log that the lamp had failed twice in the night"
    for name, data in {
        "a.pdf": pdf([line]),
        "b.docx": docx(word_paragraph(line)),
        "c.html": page(line),
        "d.rtf": rf"{{\rtf1\ansi {line}}}",
        "e.txt": f"{line}’".encode("cp1252"),
    }.items():
        save(f"mixed/{name}", data)
    assert "4 near-duplicates" in run(*RETOLD, "dedup", "mixed", "--keep", "kept.parquet")
    run(*RETOLD, "read", "examples", "-o", "texts.jsonl.zst")
    spilled = "--preset", "paraphrase", "--memory", "1M"
    assert '"a_text"' in run(*RETOLD, "align", "texts.jsonl.zst", "kept.parquet", *spilled)
    copy = shutil.copy("examples/1-keepers-log.txt", "copy.txt")
    assert '"reused"' in run(*RETOLD, "check", "examples", "--against", copy)
    assert '"family"' in run(*RETOLD, "trace", "examples")
    assert '"source"' in run(*RETOLD, "trim", "examples", copy)
    assert '"share"' in run(*RETOLD, "decontaminate", "examples", "--against", copy)
    assert "=> 2" in run(*RETOLD, "mail", "add", "store", ROOT / "docs/complaints")
    run(*RETOLD, "editions", "link", *sorted(Path("examples").iterdir())[:2], "-o", "links.csv")
    pictures = [shutil.copy(ROOT / "tests/pictures/turned.heic", f"{n}.heic") for n in (1, 2)]
    assert "1 near-duplicate" in run(*RETOLD, "images", *pictures)


def main(source=None):
    shutil.copytree(ROOT / "examples", "examples")
    if source is None:
        run(sys.executable, *PIP, "wheel", "--no-deps", ROOT)
        source = next(Path.cwd().glob("*.whl")).as_uri()
    run(sys.executable, "-m", "venv", "--without-pip", "venv")
    for name in ("PYTHONPATH", "NUMBA_CACHE_DIR"):
        os.environ.pop(name, None)
    os.environ["XDG_CACHE_HOME"] = str(Path("cache").absolute())
    # Python cannot keep its bytecode in a read-only folder, and would compile it for every command.
    os.environ["PYTHONPYCACHEPREFIX"] = str(Path("bytecode").absolute())
    for extras, versions in (("", []), ("[all]", lowest_versions())):
        install(f"retold{extras} @ {source}", *versions)
        try_the_main_job()
        try_without_a_home()
        try_the_server()
        try_the_extras(are_installed=bool(extras))
        print(f"retold{extras} works from {source}")
    try_the_other_jobs()
    print("The main jobs work with the lowest versions allowed")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        main(*sys.argv[1:])
