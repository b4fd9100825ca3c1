"""Quality on real text. Speed is measured in `benchmarks/`."""

import re

import scores

import retold


def rows(*arguments, **options):
    return retold.align(*arguments, **options).to_arrow().to_pylist()


def test_bible_quotations_are_traced(data):
    bible = data("bible")
    found = rows(bible / "quotations.txt", against=bible / "books")
    assert scores.known_passages(bible / "quotations.tsv", found, min_words=8)[0] >= 0.95


def test_bible_parallels_are_found_whole(data):
    bible = data("bible")
    recall, pieces = scores.known_passages(
        bible / "parallels.tsv", rows(bible / "books", within=True)
    )
    assert recall >= 0.95
    assert pieces <= 2


def test_the_federalist_does_not_quote_the_bible(data):
    federalist = data("books") / "pg1404-the-federalist-papers.txt"
    assert len(rows(federalist, against=data("bible") / "books")) <= 10


def test_pan_plagiarism_is_found(data):
    pan = data("pan")
    found = rows(pan / "susp", against=pan / "src", only_pairs=pan / "pairs", preset="paraphrase")
    assert scores.plagdet(scores.pan_truth(pan), found) >= 0.93


def test_books_licences_are_boilerplate_and_the_report_can_be_mailed(data, tmp_path):
    result = retold.align(data("books"))
    licence = [
        p.boilerplate for p in result if re.search("Gutenberg.tm|this eBook", p.a_text, re.I)
    ]
    assert sum(licence) >= 0.95 * len(licence) > 100
    assert not any(p.boilerplate for p in result if "thief in the night" in p.a_text)
    result.write(tmp_path / "report.html")
    assert (tmp_path / "report.html").stat().st_size < 25_000_000
