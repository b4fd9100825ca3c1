"""Options that cannot apply to a call, and what follows from a declaration."""

import inspect
import re
import subprocess
import sys
import typing
from pathlib import Path

import pyarrow as pa
import pytest
import typed_options

import retold

pytestmark = pytest.mark.usefixtures("in_tmp_path")

TEXT = "a light is only a promise that somebody is awake and will not sleep"
WORDS = TEXT.split()


def index():
    made = retold.Index("index")
    made.add({"a": TEXT}, min_words=5)
    return made


def rows():
    Path("rows.csv").write_text(f"text,body\none,{TEXT}\ntwo,{TEXT}\n")
    return Path("rows.csv")


@pytest.mark.parametrize(
    ("name", "call"),
    [
        ("encoding", lambda: retold.align([TEXT, TEXT], encoding="latin-1")),
        ("text_field", lambda: retold.dedup(retold.read(rows()), text_field="body")),
        ("strict", lambda: retold.align(retold.read(rows()), strict=True)),
        ("split", lambda: retold.minhash(pa.table({"text": [TEXT]}), split="p")),
        ("format", lambda: retold.compare(TEXT, TEXT, format="html")),
        ("notes", lambda: retold.link_editions(TEXT, iter([TEXT]), notes=True)),
        ("all_text", lambda: index().query(TEXT, all_text=True)),
        ("encoding", lambda: index().add({"b": TEXT}, encoding="latin-1")),
        ("max_gap", lambda: retold.compare(TEXT, TEXT, "tiles", max_gap=2)),
        ("threshold", lambda: index().query(TEXT, threshold=0.5)),
        ("min_words", lambda: index().similar(TEXT, min_words=3)),
        ("ignore", lambda: index().add({"b": TEXT}, ignore=TEXT)),
        ("min_words", lambda: index().add({"b": TEXT}, min_words=9)),
        ("stem", lambda: retold.tile(WORDS, WORDS, stem="english")),
        ("xml", lambda: retold.tile(WORDS, WORDS, xml=True)),
        ("unit", lambda: retold.shingle_cloud(WORDS, WORDS, unit="char")),
        ("fold_marks", lambda: retold.regions(WORDS, WORDS, fold_marks=True)),
        ("preprocess_first", lambda: retold.tile(TEXT, TEXT, preprocess_first=True)),
        ("unit", lambda: retold.tile(TEXT, TEXT, unit="word", tokenizer="character")),
        ("'CHAPTER'", lambda: retold.read(rows(), start_tags="CHAPTER")),
    ],
)
def test_an_option_that_cannot_apply_is_refused(name, call):
    with pytest.raises(retold.SettingsError, match=f"^{name} "):
        call()


def test_ready_tokens_are_compared_as_the_preprocessor_leaves_them():
    haystack, needle = ["The", "Light,", 7, "the"], ["the", "light", 7]
    assert not retold.tile(haystack, needle).tiles
    assert [found.text for found in retold.tile(haystack, needle, preprocess="simple")] == [
        "The Light, 7"
    ]
    assert retold.shingle_cloud(haystack, needle, preprocess="simple").markers == "10"
    cloud = retold.shingle_cloud(haystack, needle, preprocess="stop", stop_words=["the"])
    assert (cloud.haystack_tokens, cloud.needle_tokens) == (2, 2)


def test_a_reading_option_needs_only_one_input_that_it_reaches():
    assert len(retold.align(TEXT, against=rows(), text_field="body")) == 2
    assert len(retold.dedup([{"body": TEXT}, {"body": TEXT}], text_field="body")) == 2
    assert len(retold.dedup(retold.read(rows(), text_field="body"), text_field="body")) == 2
    assert index().add({"b": TEXT}, min_words=5).added == ["b"]


def test_a_settings_file_serves_calls_that_need_only_part_of_it(command):
    config = Path("pair.toml")
    config.write_text('max_gap = 2\nencoding = "latin-1"\nshingle_server_port = 1\n')
    assert len(retold.compare(TEXT, TEXT, "tiles", config=config)) == 1
    assert len(retold.align(TEXT, against=index(), config=config)) == 1
    done = command("compare", TEXT, TEXT, "--text", "--method", "tiles", "--config", config)
    assert done.returncode == 0


@pytest.mark.parametrize("line", ['memory = "1G"', 'keep = "kept.csv"'])
def test_a_settings_file_holds_nothing_for_another_job(line):
    Path("job.toml").write_text(line)
    with pytest.raises(retold.SettingsError, match=line.split()[0]):
        retold.compare(TEXT, TEXT, config=Path("job.toml"))


def test_signature_and_docstring_show_the_declaration():
    threshold = inspect.signature(retold.dedup).parameters["threshold"]
    assert (threshold.default, threshold.annotation) == (0.8, "float")
    assert re.search(r"max_pairs: \w.+\. Default: 10,000,000\.\n", retold.dedup.__doc__)
    assert typing.get_type_hints(retold.dedup)["return"] is retold.Duplicates


def test_the_stubs_for_type_checkers_are_current():
    stubs = typed_options.stubs()
    assert {path: path.read_text("utf-8") for path in stubs} == stubs


def test_help_does_not_show_the_token(command, monkeypatch):
    monkeypatch.setenv("RETOLD_TOKEN", "open-sesame")
    shown = command("serve", "--help").stdout
    assert "--token" in shown
    assert "open-sesame" not in shown


@pytest.mark.parametrize(
    ("arguments", "unwanted"), [([], "msgspec"), (["align"], "retold.readers.files")]
)
def test_help_waits_for_no_large_library(arguments, unwanted):
    line = [sys.executable, "-X", "importtime", "-m", "retold", *arguments, "--help"]
    done = subprocess.run(line, capture_output=True, text=True, check=True)
    imported = {row.rpartition("|")[2].strip() for row in done.stderr.splitlines()}
    assert "click" in imported
    assert not imported & {"numpy", "numba", unwanted}


def test_options_without_effect_on_a_folder_store_or_xml_editions_are_refused(tmp_path):
    with pytest.raises(retold.SettingsError, match="disposable applies only to a store in Redis"):
        retold.mail.open_store(tmp_path / "store", disposable=True)
    (edition := tmp_path / "a.xml").write_text("<text><p>One two three.</p></text>")
    (table := tmp_path / "about.csv").write_text("file,title\na.xml,First\n")
    with pytest.raises(retold.SettingsError, match="metadata does not apply to XML editions"):
        retold.link_editions(edition, edition, metadata=table)
