"""The preset `meaning` with the default model."""

import json

import pytest
from serving import serving

import retold
from retold.passages.evidence import meaning

pytestmark = pytest.mark.usefixtures("real_model")

ENGLISH = (
    "The lighthouse was built in 1854 on a rock two miles from the shore. Its first keeper lived "
    "there alone for eleven years. Supplies came by boat once a month, when the weather allowed. "
    "In the winter of 1871 a storm tore away the landing stage and flooded the cellar."
)
SAME_SUBJECT = (
    "Lighthouses warn ships of rocks and help them to find a harbour at night. Most of them now "
    "run without any staff. Their lamps once burned whale oil, and later paraffin. Many of the old "
    "towers have become museums or holiday homes."
)
REUSED = {
    "rewritten": "Erected in 1854, the beacon stands on a reef a couple of miles out at sea. For "
    "over a decade, the man who first tended it had no company at all. Weather permitting, a "
    "monthly vessel delivered provisions. A gale in the winter of 1871 destroyed the jetty and "
    "filled the basement with water.",
    "French": "Le phare fut construit en 1854 sur un rocher à deux milles de la côte. Son premier "
    "gardien y vécut seul pendant onze ans. Les vivres arrivaient par bateau une fois par mois, "
    "quand le temps le permettait. Pendant l'hiver 1871, une tempête arracha le débarcadère et "
    "inonda la cave.",
    "Russian": "Маяк был построен в 1854 году на скале в двух милях от берега. Его первый "
    "смотритель прожил там один одиннадцать лет. Припасы привозили на лодке раз в месяц, если "
    "позволяла погода. Зимой 1871 года шторм сорвал причал и затопил подвал.",
    "Japanese": "灯台は1854年に岸から2マイル離れた岩の上に建てられた。最初の灯台守はそこで11年間"
    "一人で暮らした。物資は天気が良ければ月に一度船で届いた。1871年の冬、嵐が桟橋を壊し、地下室を"
    "水浸しにした。",
}
SOURCES = {"source": ENGLISH, "other": SAME_SUBJECT}


@pytest.mark.parametrize("text", REUSED.values(), ids=REUSED)
def test_two_short_texts_match_only_if_one_is_taken_from_the_other(text):
    assert retold.compare(text, ENGLISH, preset="meaning").containment_a == 1
    assert not retold.compare(text, SAME_SUBJECT, preset="meaning")


def test_the_table_finds_the_same_candidates_in_files_and_in_an_index(tmp_path, monkeypatch):
    exact = list(retold.align(REUSED, against=SOURCES, preset="meaning"))
    assert sorted((row.a, row.b) for row in exact) == sorted((name, "source") for name in REUSED)
    retold.Index(tmp_path, preset="meaning").add(SOURCES)
    assert list(retold.Index(tmp_path).query(REUSED)) == exact
    monkeypatch.setattr(meaning, "WORDS_READ_WHOLE", 0)
    assert list(retold.align(REUSED, against=SOURCES, preset="meaning")) == exact


def test_the_server_works_offline(tmp_path, monkeypatch):
    retold.Index(tmp_path, preset="meaning").add(SOURCES)
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    with serving("serve", tmp_path, "--port", 0) as call:
        answer = call("POST", "/api/query", {"text": REUSED["French"]})[1]
    assert [(row["b"], row["evidence"]) for row in answer["passages"]] == [("source", "meaning")]
    assert answer["reused"] == 1


def test_a_model_that_brings_code_is_refused(tmp_path):
    (tmp_path / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    module = {"idx": 0, "name": "0", "path": "", "type": "own.Module"}
    (tmp_path / "modules.json").write_text(json.dumps([module]))
    with pytest.raises(retold.RetoldError, match="needs code of its own"):
        retold.compare(ENGLISH, ENGLISH, preset="meaning", model=tmp_path)
    assert not (tmp_path / "ran").exists()


def test_a_missing_model_is_named_with_the_next_step(command, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    for name, problem in [
        ("./no/such", "no model in such a folder"),
        ("no/such", "Cannot download"),
    ]:
        done = command("compare", "--text", "a", "b", "--preset", "meaning", "--model", name)
        assert done.returncode != 0
        assert problem in done.stderr
        assert "--model takes another" in " ".join(done.stderr.split())
