"""`dedup` after earlier records, by a preferred column, and into a folder."""

import gzip
import json
import zipfile
from pathlib import Path

import pandas as pd
import pytest
from prose import Prose

import retold
from retold.duplicates.sharded_join import ShardedJoin

pytestmark = pytest.mark.usefixtures("in_tmp_path")
TEXT, OTHER = Prose(1)(60), Prose(2)(60)


def dropped(result):
    return {member.id: member.duplicate_of for member in result if member.duplicate_of}


def lines(*texts, prefix="d"):
    rows = ({"id": f"{prefix}{n}", "text": text} for n, text in enumerate(texts))
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


def write(files):
    for name, data in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(data)


def written(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def drifting(seed):
    """Old and new texts, in chains whose ends do not match."""
    prose, texts = Prose(seed), []
    for number in range(150):
        texts.append(prose.reworded(prose.random.choice(texts), 0.02) if number > 25 else prose(80))
    prose.random.shuffle(texts)
    return ({f"{side}{n}": texts[n] for n in numbers} for side, numbers in SIDES.items())


SIDES = {"old": range(30), "new": range(30, 150)}


def expected_after(old, new, threshold):
    def likeness(a, b):
        a, b = ({*zip(*(t.split()[n:] for n in range(5)), strict=False)} for t in (a, b))
        return len(a & b) / len(a | b)

    kept, keepers = [], {}
    for name, text in new.items():
        best = max(old, key=lambda other: likeness(text, old[other]))
        earlier = (other for other in kept if likeness(text, new[other]) >= threshold)
        if keeper := best if likeness(text, old[best]) >= threshold else next(earlier, None):
            keepers[name] = keeper
        else:
            kept.append(name)
    return keepers


@pytest.mark.parametrize("lists_pairs", [True, False])
def test_old_records_claim_their_matches_and_the_rest_form_groups(
    anywhere, monkeypatch, lists_pairs
):
    old, new = drifting(0)
    if not lists_pairs:
        monkeypatch.setattr(ShardedJoin, "first_pairs", lambda _: None)
    result = retold.dedup(new, after=old)
    assert dropped(result) == expected_after(old, new, 0.8)
    assert {keeper[:3] for keeper in dropped(result).values()} == {"old", "new"}
    assert {pair.b[:3] for pair in result.pairs} == {"old", "new"}
    if lists_pairs:
        assert result.search.groups_at(0.9).dropped.sum() == len(expected_after(old, new, 0.9))


@pytest.mark.parametrize("options", [{}, {"ngram": 3}])
def test_an_index_gives_the_same_and_only_its_likely_matches_are_read(options):
    old, new = drifting(1)
    retold.Index("old").add(old | {f"far{n}": Prose(n + 9)(80) for n in range(100)})
    result = retold.dedup(new, after=Path("old"), **options)
    result.write("report.html")
    assert dropped(result).keys() == dropped(retold.dedup(new, after=old, **options)).keys()
    assert (result.reference_count <= len(old)) == (not options)


def test_a_record_is_not_its_own_earlier_copy():
    write({"all/old.jsonl": lines(TEXT, prefix="o"), "all/new.jsonl": lines(TEXT, OTHER, OTHER)})
    result = retold.dedup(Path("all/new.jsonl"), after=Path("all").absolute())
    assert dropped(result) == {"d0": "o0", "d2": "d1"}
    write({"texts/a.txt": TEXT.encode(), "b.txt": TEXT.encode()})
    retold.Index("index").add(Path("texts"))
    assert dropped(retold.dedup(Path("texts"), after=Path("index"))) == {}
    assert dropped(retold.dedup(Path("texts"), against=Path("index"))) == {}
    assert len(retold.trim(Path("texts"), against=Path("index"))) == 0
    assert dropped(retold.dedup(Path("b.txt"), after=Path("index"))) == {"b.txt": "texts/a.txt"}


@pytest.mark.parametrize(
    "values",
    [
        [None, 9, 10, -1.5],
        ["", "9", "10", "-1,5"],
        ["N/A", "2020-03-01", "2020-03-01T00:00:01Z", "2019"],
    ],
)
def test_the_preferred_column_chooses_the_keeper(anywhere, values):
    rows = [{"text": f"{TEXT} {n % 2}", "meta": {"score": v}} for n, v in enumerate(values)]
    for order, keeper in ("max", "2"), ("min", "3"):
        assert set(dropped(retold.dedup(rows, prefer=f"{order}:meta.score")).values()) == {keeper}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"prefer": "max:absent"}, "No record has a value for 'absent'"),
        ({"prefer": "max:score"}, r"documents\[0\]: score is '1,234'"),
        ({"prefer": "best:score"}, "max:COLUMN"),
        ({"after": [], "against": []}, "cannot be combined"),
        ({"after": [], "transitive": True}, "cannot be combined"),
    ],
)
def test_what_would_choose_at_random_is_refused(options, message):
    with pytest.raises(retold.RetoldError, match=message):
        retold.dedup([{"text": TEXT, "score": "1,234"}], **options)


def test_each_file_is_kept_under_its_path_and_in_its_format():
    files = {"a.txt": TEXT.encode("utf-16"), "b.txt": TEXT.encode()}
    files |= {"c/lang=en/x.jsonl.gz": gzip.compress(lines(TEXT, OTHER, "new"))}
    files |= {"d/x.csv": f"id;text\r\ne;{OTHER}\r\n".encode()}
    write({f"data/{name}": data for name, data in files.items()})
    pd.DataFrame({"id": ["f", "g"], "text": [TEXT, "own"]}).to_parquet("data/e.parquet")
    with zipfile.ZipFile("data/f.zip", "w") as archive:
        archive.writestr("../../up.jsonl", lines("zipped", prefix="z"))
    retold.dedup(Path("data")).write_kept("clean/")
    kept = written("clean")
    assert pd.read_parquet("clean/e.parquet").id.tolist() == ["g"]
    assert gzip.decompress(kept.pop("c/lang=en/x.jsonl.gz")) == b"".join(
        lines(TEXT, OTHER, "new").splitlines(keepends=True)[1:]
    )
    del kept["e.parquet"]
    assert kept == {
        "a.txt": files["a.txt"],
        "d/x.csv": b"id;text\r\n",
        "f.zip/up.jsonl": lines("zipped", prefix="z"),
    }


def test_trimmed_files_become_text():
    write({"in/a.txt": TEXT.encode(), "in/b.txt": f"Mine\n{TEXT}".encode()})
    write({"in/c.html": f"<p>Ours</p><p>{TEXT}</p>".encode()})
    retold.trim(Path("in")).write_kept("out/")
    kept = {name: data.decode().strip() for name, data in written("out").items()}
    assert kept == {"a.txt": TEXT, "b.txt": "Mine", "c.html.txt": "Ours"}


@pytest.mark.parametrize(
    ("inputs", "folder", "message"),
    [
        ([Path("a/x.jsonl"), Path("b/x.jsonl")], "out/", "would both be written"),
        (Path("a"), "a/", "is an input"),
        (Path("a"), "b/x.jsonl/", "no folder"),
        ([Path("one.txt"), Path("b/two.txt")], "a/", "in the way"),
        (["a text"], "out/", "needs inputs that are files"),
    ],
)
def test_a_folder_that_would_lose_or_mislead_is_refused(inputs, folder, message):
    write({"a/x.jsonl": lines(TEXT), "b/x.jsonl": lines(OTHER, prefix="b")})
    write(dict.fromkeys(["one.txt", "a/two.txt", "b/two.txt"], b"the same words"))
    before = written(".")
    with pytest.raises(retold.RetoldError, match=message):
        retold.dedup(inputs).write_kept(folder)
    assert written(".") == before


def test_rows_tell_an_earlier_record_from_an_input_with_its_id():
    old, new = "one two three four five six", "seven eight nine ten eleven twelve"
    result = retold.dedup({"1": old, "2": new, "3": new}, after={"1": old, "2": "other"})
    rows = {(row.id, row.duplicate_of, row.keeper_is_earlier) for row in result}
    assert rows == {("1", "1", True), ("2", None, False), ("3", "2", False)}
    assert [(p.a, p.b, p.b_is_earlier) for p in result.pairs] == [
        ("1", "1", True),
        ("2", "3", False),
    ]
