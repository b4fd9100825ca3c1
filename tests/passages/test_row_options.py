"""`min_similarity`, and the dates and fields in rows."""

import pytest
from prose import between

import retold
from retold.readers.dates import iso_day, meanings_of


@pytest.mark.parametrize("indexed", [False, True])
def test_weaker_passages_are_left_out_of_rows_and_shares(prose, tmp_path, indexed):
    exact, loose = prose(30), prose.words(60)
    edited = [f"other{n}" if n % 8 == 4 else word for n, word in enumerate(loose)]
    essay = f"{between('a', exact, prose)} {between('a', ' '.join(edited), prose)}"
    sources = {"exact": exact, "loose": " ".join(loose)}
    (index := retold.Index(tmp_path / "index")).add(sources)

    def found(**options):
        return (
            index.query(essay, **options)
            if indexed
            else retold.align(essay, against=sources, **options)
        )

    weakest = min(passage.similarity for passage in found())
    assert [passage.b for passage in found(min_similarity=weakest)] == ["exact", "loose"]
    strict = found(min_similarity=weakest + 0.01)
    assert [(passage.b, passage.family) for passage in strict] == [("exact", 1)]
    assert strict.shares.borrowed["words"][0] == 30


def test_rows_have_dates_only_if_a_document_has_one_and_the_fields_asked_for():
    rows = [{"id": name, "text": "one two three four five six seven eight"} for name in "ab"]
    assert "a_date" not in retold.align(rows).to_arrow().column_names
    rows[1] |= {"date": "3 May 1850", "Edition": "2.0", "start": 7}
    [row] = retold.align(rows, show_field=["edition", "start"]).to_arrow().to_pylist()
    wanted = {"a": "b", "a_date": "3 May 1850", "b_date": "", "a_edition": "2.0", "b_edition": ""}
    assert (wanted | {"a_start": 0, "a_field_start": "7"}).items() <= row.items()
    with pytest.raises(retold.RetoldError, match="no document has a field 'paper'"):
        retold.align(rows, show_field=["paper"])


@pytest.mark.parametrize(
    ("written", "day"),
    [("29 Feb 2000", "2000-02-29"), ("1850", "1850-01-01"), ("31 Dec 800", "0800-12-31")],
)
def test_a_time_gives_its_day_back(written, day):
    assert iso_day(*meanings_of(written).values()) == day
