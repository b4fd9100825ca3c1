"""`align` through files gives, to the byte, what it gives in memory."""

import json
import re

import pytest
from prose import Prose

import retold

OPTIONS = {
    "default": {},
    "few copies": {"max_copies": 3},
    "series": {"series": "paper", "max_copies": 4},
    "within": {"within": True, "context": 30},
    "paraphrase": {"preset": "paraphrase", "min_words": 5, "within": True},
    "ocr": {"preset": "ocr", "max_copies": 5},
    "pair": {"preset": "pair", "min_doc_length_match_test": 200, "max_copies": 6},
    "limits": {"max_gap": 1, "min_bilateral_overlap": 0.7},
    "stop words": {"stop_words": ["ba", "be"], "min_words": 4},
}


def collection(seed, count=40):
    """Quotations of all frequencies, reprints, a refrain, empty texts and a template."""
    prose = Prose(seed)
    rng, template = prose.random, prose(40)
    passages = [prose(rng.choice([8, 15, 60, 200])) for _ in range(12)]
    rows = []
    for number in range(count):
        quoted = rng.choices(passages, [1 / (n + 1) ** 1.5 for n in range(12)], k=rng.randrange(5))
        parts = [prose.reworded(passage, rng.choice([0, 0, 0.1, 0.3])) for passage in quoted]
        parts += [prose(rng.randrange(90)) for _ in range(rng.randrange(4))]
        parts += [template] * (rng.random() < 0.3) + ["née 東京 la la la " * 9] * (number % 9 == 0)
        rng.shuffle(parts)
        text = rng.choice(rows)["text"] if number % 13 == 12 else ". ".join(parts)
        date = rng.choice([None, f"{rng.randrange(1800, 1810)}-01-02"])
        rows.append({"id": f"d{number}", "text": text, "paper": rng.randrange(5), "date": date})
    return rows, template


def everything(result, folder):
    result.write(folder / "report.html")
    page = (folder / "report.html").read_text()
    return list(result), list(result.duplicates), result.notes, repr(result), page


def assert_same_when_spilled(room_for, folder, task_bytes, documents, **options):
    expected = retold.align(documents, **options)
    assert expected.passages.job.folder is None
    assert len(expected) > 0
    room_for(task_bytes)
    found = retold.align(documents, **options)
    assert sum(name.startswith("segment") for name in found.passages.job.folder.finished()) > 3
    assert found.passages.partitions.count > 1 or len(found) < 100
    for actual, other in zip(everything(found, folder), everything(expected, folder), strict=True):
        assert actual == other


@pytest.mark.parametrize("scope", ["all", "against", "ignore", "only pairs", "pairs against"])
@pytest.mark.parametrize("name", OPTIONS)
def test_every_option(name, scope, room_for, tmp_path):
    rows, template = collection(sum(map(ord, name + scope)))
    options = dict(OPTIONS[name])
    if "against" in scope:
        rows, options["against"] = rows[:25], rows[22:]
    if "pairs" in scope:
        options["only_pairs"] = [(f"d{n % 7}", f"d{n}") for n in range(23, 40)]
    if "ignore" in scope:
        options["ignore"] = [template, ""]
    task_bytes = 300_000 if name == "ocr" else 90_000
    assert_same_when_spilled(room_for, tmp_path, task_bytes, rows, **options)


@pytest.mark.parametrize("seed", range(12))
def test_much_copied_passages(seed, room_for, tmp_path):
    rows, _ = collection(seed, count=90)
    options = {"max_copies": 2 + seed % 4, "series": "paper" if seed % 3 else None}
    if seed % 2:
        rows, options["against"] = rows[: 7 * seed], rows[7 * seed :]
    assert_same_when_spilled(room_for, tmp_path, 200_000, rows, **options)


def test_files_of_several_kinds(room_for, tmp_path):
    rows, _ = collection(1)
    (folder := tmp_path / "texts").mkdir()
    (folder / "rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows[:30]))
    (folder / "old.txt").write_text("Déjà vu, à côté. " * 9 + rows[3]["text"], "cp1252", "ignore")
    (folder / "tei.xml").write_text(f'<TEI><text><p xml:id="p1">{rows[4]["text"]}</p></text></TEI>')
    (folder / "broken.pdf").write_text("%PDF-1.4 and no more")
    (tmp_path / "about.csv").write_text("id,title\nd1,First\n")
    assert_same_when_spilled(room_for, tmp_path, 90_000, folder, metadata=tmp_path / "about.csv")


@pytest.mark.parametrize("documents", [[], [""], ["", "..."], ["one", "two words"]])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"against": []},
        {"against": [""], "ignore": ["a b"]},
        {"against": [], "word_pattern": "[a-z]+"},
    ],
)
def test_next_to_nothing(documents, options, room_for, tmp_path):
    def outcomes():
        aligned = retold.align(documents, within=True, **options)
        against = {"against": options["against"]} if options else {}
        groups = retold.dedup(documents, **against)
        return everything(aligned, tmp_path), list(groups), list(groups.pairs), groups.notes

    expected = outcomes()
    room_for(50_000)
    assert outcomes() == expected


@pytest.mark.parametrize(
    "options",
    [{"series": "journal"}, {"only_pairs": [("d1", "nobody")]}, {"against": [{"id": 1}]}],
)
def test_the_same_errors(options, room_for):
    rows, _ = collection(2)
    with pytest.raises(retold.InputError) as expected:
        retold.align(rows, **options)
    room_for(90_000)
    with pytest.raises(retold.InputError, match=re.escape(str(expected.value))):
        retold.align(rows, **options)


def test_real_books(data, room_for, tmp_path):
    books = sorted(data("books").iterdir(), key=lambda path: path.stat().st_size)[:18]
    assert_same_when_spilled(room_for, tmp_path, 3_000_000, books)
