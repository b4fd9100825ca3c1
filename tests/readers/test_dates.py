"""Dates order documents rightly, however they are written and wherever they are kept."""

import json
import random
import shutil
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from prose import Prose, between
from samples import document, page, pdf, save, tei

import retold
from retold.readers.dates import meanings_of

pytestmark = pytest.mark.usefixtures("in_tmp_path")

PASSAGE = Prose(9)(30)
FORMS = {
    "iso": lambda t: t.date().isoformat(),
    "digits": lambda t: f"{t:%Y%m%d}",
    "number": lambda t: int(f"{t:%Y%m%d}"),
    "day first": lambda t: f"{t.day}/{t.month}/{t.year}",
    "month first": lambda t: f"{t:%m-%d-%Y}",
    "day first in digits": lambda t: f"{t:%d%m%Y}",
    "name": lambda t: f"{t:%B %d, %Y}",
    "seconds": lambda t: int(t.timestamp()),
    "float seconds": lambda t: t.timestamp(),
    "milliseconds": lambda t: int(t.timestamp()) * 1000,
    "nanoseconds": lambda t: int(t.timestamp()) * 10**9,
}


def table(name, dates, unmatched=()):
    """Save a table with a row for each id in `dates`, all of which share a passage.

    Each date in `unmatched` gets a row that shares nothing.
    """
    prose = Prose(sum(name.encode()))
    rows = [{"id": k, "text": between(k, PASSAGE, prose), "date": v} for k, v in dates.items()]
    rows += [{"id": f"{name}{date}", "text": prose(50), "date": date} for date in unmatched]
    return save(name, "".join(json.dumps(row) + "\n" for row in rows))


def sides(result):
    return [(found.a, found.b) for found in result]


def date_notes(result):
    return [note for note in result.notes if "date" in note]


@pytest.fixture(params=["in memory", "through files"])
def anywhere(request, room_for):
    if request.param == "through files":
        room_for(100_000)


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("18170320", "1817-03-20"),
        ("20/3/1817", "1817-03-20"),
        ("3/20/1817", "1817-03-20"),
        ("-4821465600", "1817-03-20"),
        ("1490000000", "2017-03-20 08:53:20"),
        ("1490000000000", "2017-03-20 08:53:20"),
        ("20170320101500", "2017-03-20 10:15"),
        ("42814", "2017-03-20"),
        ("1817-03", "1817-03-01"),
        ("1817-18", "1817-01-01"),
        ("c. 1817", "1817-01-01"),
        ("800", "0800-01-01"),
        ("1817年3月20日", "1817-03-20"),
        ("20. März 1817", "1817-03-20"),
        ("mar. 20 mai 1817", "1817-05-20"),
        ("20.III.1817", "1817-03-20"),
        ("Sat Mar 4 10:00:00 1865", "1865-03-04 10:00"),
        ("Mon, 02 Jan 2024 09:00:00 +0100", "2024-01-02 08:00"),
        ("2024-01-02T23:30:00-05:00", "2024-01-03 04:30"),
        ("3/20/2017 2:05 PM", "2017-03-20 14:05"),
    ],
)
def test_the_likeliest_meaning(written, meant):
    likeliest, *_ = meanings_of(written).values()
    assert likeliest == datetime.fromisoformat(meant).replace(tzinfo=UTC).timestamp()


def test_what_is_no_date_has_no_meaning_and_nothing_raises():
    for written in ("", "n.d.", "0000-00-00", "32/13/1817", "1e99"):
        assert not meanings_of(written)
    rng, bits = random.Random(1), [*"0123456789" * 2, *"-/.:, +eTZ²٣", "mar", "bc", "pm", "1817"]
    for _ in range(20_000):
        meanings_of("".join(rng.choices(bits, k=rng.randrange(1, 25))))


@pytest.mark.parametrize("form", FORMS)
def test_the_earlier_is_side_a_in_any_form(form, anywhere):
    rng, start = random.Random(form), datetime(1750, 1, 1, tzinfo=UTC)
    times = [start + timedelta(rng.randrange(100_000)) for _ in range(6)]
    times += [
        datetime(1817, *month_and_day, tzinfo=UTC) for month_and_day in [(4, 3), (3, 4), (3, 20)]
    ]
    dates = {f"d{number}": time for number, time in enumerate(times)}
    result = retold.align(table("t.jsonl", {k: FORMS[form](v) for k, v in dates.items()}))
    order = sorted(dates, key=dates.get)
    assert sides(result) == [(a, b) for n, a in enumerate(order) for b in order[n + 1 :]]
    assert not date_notes(result)


def test_forms_may_be_mixed_and_the_unreadable_are_named():
    dates = {"a": "45/45/45", "b": 1490000000, "c": "21/3/1817", "d": 18170320, "e": "44 BC"}
    result = retold.align(table("t.jsonl", dates))
    assert sides(result)[:4] == [("e", other) for other in "dcba"]
    assert "a (45/45/45)" in date_notes(result)[0]


@pytest.mark.parametrize("date", ["20 Dcember 1817", "Christmas 1817", "20 มีนาคม 1817"])
def test_a_month_that_cannot_be_read_is_named_if_the_order_depends_on_it(date):
    [note] = retold.align(table("t.jsonl", {"a": date, "b": "1 June 1817"})).notes
    assert f"a ({date})" in note
    assert not retold.align(table("t.jsonl", {"a": date, "b": "1 June 1818"})).notes


def test_a_year_a_month_and_a_day_in_columns_of_their_own():
    rows = [{"id": str(m), "text": PASSAGE, "year": 1817, "Month": m, "day": 1} for m in (9, 10)]
    rows[0]["id"] = "99"
    assert sides(retold.align(rows)) == [("99", "10")]


@pytest.mark.parametrize(("settling", "order"), [("20/3/1817", "yx"), ("3/20/1817", "xy")])
def test_a_row_that_matches_nothing_settles_the_column(settling, order, anywhere):
    dates = {"x": "3/4/1817", "y": "4/3/1817"}
    result = retold.align(table("t.jsonl", dates, [settling]))
    assert (sides(result), date_notes(result)) == ([tuple(order)], [])
    result = retold.align([table("t.jsonl", dates), table("more.jsonl", {}, [settling])])
    assert (sides(result), date_notes(result)) == ([tuple(order)], [])


def test_each_table_has_its_own_convention(anywhere):
    british = table("gb.jsonl", {"april": "3/4/1817"}, ["20/3/1817"])
    american = table("usa.jsonl", {"march": "3/5/1817"}, ["3/20/1817"])
    result = retold.align([british, american])
    assert (sides(result), date_notes(result)) == ([("march", "april")], [])


@pytest.mark.parametrize("others", [[], ["20/3/1817", "3/20/1817"]])
def test_a_guess_is_named_only_if_the_order_depends_on_it(others, anywhere):
    result = retold.align(table("t.jsonl", {"x": "3/4/1817", "y": "4/3/1817"}, others))
    assert "guess that y (4/3/1817) is earlier than x (3/4/1817)" in date_notes(result)[0]
    result.write("report.html")
    assert "is earlier than" in Path("report.html").read_text()
    result = retold.align(table("t.jsonl", {"x": "3/4/1817", "y": "4/3/1816"}, others))
    assert (sides(result), date_notes(result)) == ([("y", "x")], [])


def test_all_rows_of_a_metadata_table_settle_its_dates(anywhere):
    files = [save(f"{name}.txt", PASSAGE) for name in "xy"]
    about = save("about.csv", "file,date\nx,4/3/1817\ny,3/4/1817\nelsewhere,3/20/1817\n")
    result = retold.align(files, metadata=about)
    assert (sides(result), date_notes(result)) == ([("y.txt", "x.txt")], [])
    (index := retold.Index("index")).add(files, metadata=about)
    assert [found.b for found in index.query(PASSAGE)] == ["y.txt", "x.txt"]


def test_all_of_an_index_settles_its_dates():
    (index := retold.Index("index")).add(table("t.jsonl", {"x": "3/4/1817", "y": "4/3/1817"}))
    assert date_notes(index.query(PASSAGE))
    index.add(table("more.jsonl", {}, ["3/20/1817"]))
    result = index.query(PASSAGE)
    assert ([found.b for found in result], date_notes(result)) == (["x", "y"], [])


def test_when_a_file_was_saved_is_not_the_date_of_its_text():
    saved_in_1901 = save("a.pdf", pdf([PASSAGE[:90], PASSAGE[90:]]))
    dated = save("b.html", page(PASSAGE, head='<meta name="date" content="1950">'))
    assert sides(retold.align([saved_in_1901, dated])) == [("b.html", "a.pdf")]
    modified = page("x", head='<meta name="date-modified" content="2020">')
    converted = tei("<p>x</p>", "<editionStmt><edition><date>2020</date></edition></editionStmt>")
    assert document("c.html", modified).metadata == document("d.xml", converted).metadata == {}


def test_an_index_with_records_of_version_1_is_ordered_rightly():
    """Its PDF and Word files were saved in 2001, and those that a table dates are from 1850."""
    index = retold.Index(shutil.copytree(Path(__file__).parents[1] / "index/records/1", "index"))
    expected = ["unix", "march", "april", "digits", "listed.docx", "listed.pdf", "late"]
    expected += ["saved.docx", "saved.pdf"]
    for _ in range(2):
        assert [found.b for found in index.query(index.get("unix").text)] == expected
        assert index.get("saved.pdf").metadata["file_created"] == "2001-02-03"
        index.check()
        index.rebuild()
    assert [entry.date for entry in index.list() if "saved" in entry.id] == [None, None]


@pytest.mark.parametrize("early", ["20.03.98", "20 March 98", "980320", "3/20/98 14:00"])
def test_full_years_settle_the_century_of_short_ones(early):
    result = retold.align(table("t.jsonl", {"late": "21.03.1817", "early": early}))
    assert (sides(result), date_notes(result)) == ([("early", "late")], [])


def test_a_guessed_century_is_named():
    dates = {"x": "20.03.17", "y": "20.03.45"}
    guessed = retold.align(table("t.jsonl", dates))
    assert "(20.03.17) is from 2017" in date_notes(guessed)[0]
    settled = retold.align(table("t.jsonl", dates, unmatched=["1830-01-01"]))
    assert (sides(settled), date_notes(settled)) == ([("x", "y")], [])
