"""The options that choose what is compared."""

from pathlib import Path

import pytest
from prose import between

import retold


@pytest.fixture
def passage(prose):
    return prose(30)


@pytest.fixture
def copies(prose, passage):
    """Makes documents, by id, that all hold the passage."""
    return lambda *ids: {
        i: between(f"d{n}{len(i)}{i[0]}", passage, prose) for n, i in enumerate(ids)
    }


def pairs(result):
    return [(found.a, found.b) for found in result]


def test_ids_sort_naturally(copies):
    assert pairs(retold.align(copies("10", "9"))) == [("9", "10")]


def test_against_compares_across_the_two_sets_only(copies):
    result = retold.align(copies("y", "z"), against=copies("a", "b"))
    assert pairs(result) == [("y", "a"), ("y", "b"), ("z", "a"), ("z", "b")]


def test_the_two_sets_may_use_the_same_ids(passage):
    assert pairs(retold.align(passage, against=[passage])) == [("0", "0")]


def test_an_empty_reference_set_is_still_a_reference_set(copies):
    assert not retold.align(copies("a", "b"), against=[])


def test_a_query_finds_every_one_of_many_reprints(copies, passage):
    assert len(retold.align(passage, against=copies(*map(str, range(200))))) == 200


def test_a_file_in_both_sets_is_not_its_own_source(tmp_path, copies):
    for name, text in copies("a", "b").items():
        (tmp_path / name).write_text(text)
    result = retold.align(tmp_path / "a", against=tmp_path)
    assert pairs(result) == [(str(tmp_path / "a"), str(tmp_path / "b"))]


def test_only_pairs_reaches_any_two_of_many_reprints(copies):
    listed = [("150", "70"), (70, 150), ("3", "199")]
    result = retold.align(copies(*map(str, range(200))), only_pairs=listed)
    assert pairs(result) == [("3", "199"), ("70", "150")]


@pytest.mark.parametrize(
    "lines",
    [
        "a.txt b.txt\n",
        "\ufeffx/a.txt\t x/b.txt\r\n\r\n",
        "first,second,score\nb.txt,a.txt,0.5\n,,\n",
        '# comment\n"a.txt";"b.txt"',
    ],
)
def test_a_pairs_file_as_people_save_it(tmp_path, copies, lines):
    (tmp_path / "pairs").write_text(lines, "utf-8")
    result = retold.align(copies("x/a.txt", "x/b.txt", "x/c.txt"), only_pairs=tmp_path / "pairs")
    assert pairs(result) == [("x/a.txt", "x/b.txt")]


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("c nobody", "pairs:1: 'nobody' is not among"),
        ("c x/a\nc", "pairs:2: expected two"),
        ("a c", "'a' could be x/a or y/a"),
    ],
)
def test_a_wrong_pairs_file_names_its_line(tmp_path, copies, lines, message):
    (tmp_path / "pairs").write_text(lines)
    with pytest.raises(retold.InputError, match=message):
        retold.align(copies("x/a", "y/a", "c"), only_pairs=tmp_path / "pairs")


def test_series_skips_pairs_with_the_same_value(copies):
    rows = [
        {"id": name, "text": text, "paper": paper}
        for (name, text), paper in zip(copies(*"abcd").items(), ["X", "X", None, None], strict=True)
    ]
    result = retold.align(rows, series="paper")
    assert pairs(result) == [("a", "c"), ("a", "d"), ("b", "c"), ("b", "d"), ("c", "d")]
    with pytest.raises(retold.InputError, match=r"no document has a field 'papr'.*'paper'"):
        retold.align(rows, series="papr")


def test_within_finds_repeats_with_the_earlier_as_side_a(copies, passage):
    text = " ".join(copies("a", "b").values())
    assert not retold.align(text)
    (found,) = retold.align(text, within=True)
    assert (found.a_start, found.b_start) == (text.index(passage), text.rindex(passage))


@pytest.mark.parametrize("preset", ["default", "paraphrase", "ocr"])
def test_ignored_text_never_counts_even_next_to_a_real_find(prose, passage, preset):
    sheet = prose(60)
    essays = [f"{sheet} {passage} {name * 5} {prose(100)}" for name in "xq"]
    result = retold.align([*essays, f"{sheet} yyy {prose(100)}"], ignore=sheet, preset=preset)
    assert [found.a_text for found in result] == [passage]


@pytest.mark.parametrize("preset", ["default", "ocr"])
def test_an_answer_written_into_a_template_still_counts(prose, preset):
    first, second, answer = prose(25), prose(25), "my very own clever answer given in nine words"
    read = first.replace("e", "c") if preset == "ocr" else first
    template = f"{first} ____ {second}"
    result = retold.align([f"{read} {answer} {second}"] * 2, ignore=template, preset=preset)
    assert [found.a_text for found in result] == [answer]


def test_context_comes_in_columns_of_its_own(passage):
    (found,) = retold.align([f"abcdef {passage} ghijkl", f"x {passage}"], context=4)
    assert (found.a_before, found.a_text, found.a_after) == ("def ", passage, " ghi")
    assert (found.b_before, found.b_after) == ("x ", "")


def test_paraphrase_stems_english_unless_told_otherwise():
    verbs = [f"{x}{y}alk" for x in "bcdfgh" for y in "aeiou"]
    documents = [" ".join(verb + ending for verb in verbs) for ending in ("ed", "ing")]
    assert retold.align(documents, preset="paraphrase")[0].similarity == 1
    assert not retold.align(documents, preset="paraphrase", stem="none")


def test_a_settings_file_holds_any_option_and_arguments_override_it(tmp_path):
    (tmp_path / "stop.txt").write_text("very\nquite, so\n")
    (tmp_path / "lemmas.csv").write_text("form,lemma\nwent,go\n")
    config = tmp_path / "retold.toml"
    config.write_text(
        'min-words = 5\nshingle_size = 2\nstop_words = "stop.txt"\nlemmas = "lemmas.csv"\n'
        'replacement_patterns = [["vv", "w"]]\nomit_tags = [{ start = "<n>", end = "</n>" }]\n'
    )
    documents = ["we went very far<n>a note</n> up north", "vve go so far up north"]
    assert retold.align(documents, config=config)[0].similarity == 1
    assert not retold.align(documents, config=config, min_words=6)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"min_word": 3}, "unknown option 'min_word'. Did you mean 'min_words'"),
        ({"min_words": 0}, "min_words = 0"),
        ({"threads": 0}, "threads = 0"),
        ({"preset": "fast"}, "default, paraphrase, ocr"),
        ({"unit": "line"}, "word, char"),
        ({"stem": "klingon"}, "No stemmer for 'klingon'"),
        ({"encoding": "rot13"}, "Unknown encoding"),
        ({"word_pattern": "("}, "word_pattern: cannot use"),
        ({"replacement_patterns": [("a", r"\9")]}, "replacement_patterns: cannot use"),
        ({"omit_tags": [{"start": "<n>"}]}, r"omit_tags\[0\].*end"),
        ({"stop_words": "stop.txt"}, "pass Path"),
        ({"ngram": 3, "shingle_size": 4}, "the same option"),
        ({"only_pairs": "pairs.txt"}, "takes a Path"),
    ],
)
def test_a_wrong_option_is_named(options, message):
    with pytest.raises(retold.SettingsError, match=message):
        retold.align(["a", "b"], **options)


def test_a_missing_list_file_is_named():
    with pytest.raises(retold.InputError, match=r"missing\.txt: No such file"):
        retold.align(["a"], stop_words=Path("missing.txt"))
