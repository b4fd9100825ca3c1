"""The manual's examples run, and it agrees with the code."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
import reference
import surface

import retold

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
MANUAL = "\n".join(page.read_text("utf-8") for page in PAGES)


def blocks(language):
    return sorted(re.findall(f"```{language}\n(.*?)```", MANUAL, re.DOTALL))


@pytest.fixture(autouse=True)
def _beside_the_examples(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    shutil.copytree(ROOT / "docs/complaints", tmp_path / "docs/complaints")
    shutil.copytree(ROOT / "docs/samples", tmp_path / "docs/samples")
    for name, settings in re.findall(r"```toml\n# (\S+)\n(.*?)```", MANUAL, re.DOTALL):
        (tmp_path / name).write_text(settings)
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("block", blocks("console"), ids=lambda block: block.splitlines()[0])
def test_commands_find_something(command, block):
    for line in re.findall(r"^\$ retold (.*)", block, re.M):
        done = command(*shlex.split(line))
        assert done.returncode == 0
        shown = done.stdout if "--needle" in line else done.stderr
        assert re.match(r"[1-9]", shown.splitlines()[-1])


@pytest.mark.parametrize("code", blocks("python"), ids=lambda code: code.split()[-1])
def test_python_examples_run(code):
    exec(code, {})


def test_the_settings_example_applies():
    Path("retold.toml").write_text(next(b for b in blocks("toml") if "omit_tags" in b))
    text = "head <body> one two three four <note>x</note> five six seven eight nine the ten"
    assert retold.align([text, text], config=Path("retold.toml"))[0].words == 10


def test_the_public_surface_is_pinned():
    assert surface.surface() == (ROOT / "tests/surface.txt").read_text("utf-8")


def test_the_reference_is_current():
    assert reference.reference() == (ROOT / "docs/reference.md").read_text("utf-8")


def test_every_public_name_is_documented():
    assert [name for name, thing in surface.public() if thing.__name__ not in MANUAL] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / (path or page.name)
        assert target.exists()
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", t.lower()).replace(" ", "-") for t in titles]
