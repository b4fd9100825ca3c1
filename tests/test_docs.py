"""The manual's examples run, and it mentions every flag and public name."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

import retold
from retold.cli.app import app

ROOT = Path(__file__).parent.parent
MANUAL = "\n".join(
    page.read_text("utf-8") for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]
)


def blocks(language):
    return sorted(re.findall(f"```{language}\n(.*?)```", MANUAL, re.DOTALL))


@pytest.fixture(autouse=True)
def _beside_the_examples(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    shutil.copytree(ROOT / "docs/complaints", tmp_path / "docs/complaints")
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


def test_every_flag_and_public_name_is_documented():
    commands = [
        c for top in app.commands.values() for c in getattr(top, "commands", {0: top}).values()
    ]
    options = [p.opts for command in commands for p in command.params if p.opts[0].startswith("-")]
    assert len(options) > 20
    assert [names for names in options if not any(f"`{name}" in MANUAL for name in names)] == []
    public = [getattr(own, name) for own in (retold, retold.mail) for name in own.__all__]
    assert [thing for thing in public if thing.__name__ not in MANUAL] == []
