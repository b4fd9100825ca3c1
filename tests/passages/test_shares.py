"""The share of a document that is reused, which is the figure that people act on."""

import csv
import textwrap

import pytest
from prose import between
from samples import pdf

import retold

PRESETS = ["default", "paraphrase", "ocr", "pair"]


def shares(result):
    """By input: its matched words, and how many of them are boilerplate."""
    run = result
    corpus, matched = run.passages.corpus, run.shares.documents
    return {corpus.ids[n]: matched[n].item() for n in corpus.inputs}


@pytest.fixture
def essay_class(prose):
    opening = prose(145)
    essays = {f"e{n}": f"{opening} own{n} {prose(n)}" for n in (199, 176, 257)}
    return essays, f"{opening} and on {prose(900)}"


def test_an_opening_that_many_copied_counts_for_each(essay_class, anywhere):
    essays, source = essay_class
    assert shares(retold.align(essays, against=source)) == dict.fromkeys(essays, (145, 145))


def test_only_ignore_takes_text_out(essay_class):
    essays, source = essay_class
    assert shares(retold.align(essays, ignore=source)) == dict.fromkeys(essays, (0, 0))


def test_a_source_that_is_indexed_in_three_formats_counts(essay_class, tmp_path):
    essays, source = essay_class
    (folder := tmp_path / "sources").mkdir()
    (folder / "a.txt").write_text(source)
    (folder / "a.html").write_text(f"<p>{source}</p>")
    (folder / "a.pdf").write_bytes(pdf(*([line] for line in textwrap.wrap(source, 50))))
    index = retold.Index(tmp_path / "index")
    index.add(folder)
    assert "from 3 sources: 42.0% of 345 words" in repr(index.query(essays["e199"]))


def test_in_a_real_class_no_copied_answer_is_cleared(data):
    folder = data("essays")
    together = shares(retold.align(folder / "answers", against=folder / "sources"))
    with (folder / "labels.tsv").open() as file:
        kinds = {row["id"]: row["kind"] for row in csv.DictReader(file, delimiter="\t")}
    copied = [folder / "answers" / name for name, kind in kinds.items() if kind == "cut"]
    for answer in copied:
        [(alone, _)] = shares(retold.align(answer, against=folder / "sources")).values()
        assert together[str(answer)][0] >= 0.9 * alone
    assert sum(together[str(answer)][0] > 100 for answer in copied) >= 0.7 * len(copied) > 0


def test_what_two_essays_share_after_the_template_is_not_boilerplate(prose, anywhere):
    template, copied = prose(60), prose(40)
    essays = {
        name: f"{template} {copied if name in 'ab' else ''} only{name} {prose(400)}"
        for name in "abcdef"
    }
    result = retold.align(essays)
    assert [(p.a, p.b) for p in result if not p.boilerplate] == [("a", "b")]
    assert (shares(result)["a"], shares(result)["c"]) == ((100, 60), (60, 60))


@pytest.mark.parametrize("preset", PRESETS)
def test_a_writers_own_sentences_between_quotations_do_not_count(preset, prose):
    quotations = [prose(25) for _ in range(4)]
    added, skipped = (
        [f"{mark} {prose(22)} {mark}" for _ in range(3)] for mark in ("mine", "theirs")
    )
    essay, source = (
        " ".join(part for pair in zip(quotations, [*gaps, ""], strict=True) for part in pair)
        for gaps in (added, skipped)
    )
    assert retold.compare(essay, source, preset=preset).containment_a == pytest.approx(
        100 / 172, abs=0.02
    )


SHORT = [
    "It was the best of times, it was the worst of times, it was the age of wisdom, it was",
    "To be, or not to be",
    "God is love.",
]


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("text", SHORT)
def test_a_short_text_that_is_copied_whole_counts(preset, text, tmp_path):
    if preset == "pair" and text == SHORT[-1]:
        text = "God is love now."  # PAIR's own rule asks for two shingles
    assert retold.compare(text, text, preset=preset).containment_a == 1
    index = retold.Index(tmp_path, preset=preset)
    index.add({"same": text, "other": "Nothing of the kind is said here"})
    assert [passage.b for passage in index.query(text)] == ["same"]


@pytest.mark.parametrize("preset", ["default", "paraphrase", "ocr"])
def test_short_texts_in_a_corpus(preset, prose, anywhere):
    short, phrase = prose(20), f"zebra quagga {prose(2)} okapi"
    texts = {"a": short, "b": between("b", short, prose), "c": SHORT[1], "d": SHORT[1]}
    texts |= {name: between(name, phrase, prose) for name in "ef"}
    found = [(p.a, p.b) for p in retold.align(texts, preset=preset)]
    assert found == [("a", "b"), ("c", "d")]


def test_a_minimum_that_is_given_holds_for_whole_texts():
    assert not retold.compare(SHORT[0], SHORT[0], min_words=25)


def test_a_run_inside_one_long_word(prose, anywhere):
    run, *rest = ("".join(prose.random.choices("ACGT", k=n)) for n in (120, 300, 500, 700, 200))
    a, b = f"{rest[0]}A{run}A{rest[1]}", f"{rest[2]}C{run}C{rest[3]}"
    [found] = retold.align([a, b], unit="char")
    assert run in found.a_text
    assert len(found.a_text) < 140
    assert retold.compare(a, b, unit="char").containment_a == pytest.approx(120 / 922, abs=0.02)


def test_the_report_says_that_letters_were_swapped(anywhere):
    text = "The committee approached each proposal on paper, and accepted none of them at once."
    disguised = text.translate(str.maketrans("aeopc", "аеорс"))
    russian = "Все счастливые семьи похожи друг на друга, каждая несчастлива по-своему."
    result = retold.align({"essay": disguised, "source": text, "x": russian, "y": russian})
    assert [(p.a, p.b) for p in result] == [("essay", "source"), ("x", "y")]
    [note] = result.notes
    assert "swapped" in note
    assert "1 document: essay." in note
