"""The TEI that is written is valid against tei_all. `.ci/run` fetches the schema."""

import shutil
import subprocess
from pathlib import Path

from two_editions import A, B, written

import retold

SCHEMA = Path(__file__).parents[2] / "build/tei/schemas/tei_all.rng"


def test_exports_and_copies_are_valid(needs, tmp_path):
    needs(shutil.which("jing"), "jing on the PATH")
    needs(SCHEMA.exists(), f"the TEI schema at {SCHEMA}")
    retold.link_editions(*written(tmp_path), project=tmp_path / "decided")
    project = retold.EditionProject(tmp_path / "decided", who="A <b> & c")
    project.confirm("moves", "moved")
    project.confirm("gone", "new")
    project.confirm("draft", "final")
    project.reject("same", "kept")
    project.note("<b>&\x01", a="same", b="kept")
    project.note("alone", b="new")
    a = {name: text for name, text in A.items() if name != "gone"} | {"draft": f"{A['draft']} x"}
    retold.link_editions(*written(tmp_path, a), project=project.path)
    project.export(tmp_path / "out-decided.xml")

    (text := tmp_path / "a text [1] 100%.txt").write_text("\n\n".join(A.values()) + " < &")
    odd_ids = dict(
        zip(["1:2", "x y", "é[1]", "50%", "a#b", "中", "a:b:c"], B.values(), strict=True)
    )
    retold.link_editions(text, odd_ids, project=tmp_path / "odd").write(tmp_path / "out-odd.xml")
    retold.EditionProject(tmp_path / "odd").export(tmp_path / "out-ids.xml", copies=tmp_path / "c")
    retold.link_editions("one two", "three").write(tmp_path / "out-unlinked.xml")

    files = [*tmp_path.glob("out-*.xml"), *tmp_path.glob("c/*.xml")]
    done = subprocess.run(["jing", SCHEMA, *files], capture_output=True, text=True, check=False)
    assert (len(files), done.returncode, done.stdout) == (5, 0, "")
