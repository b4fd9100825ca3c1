"""`retold check`, from a download to its reports."""

import csv
import io
import zipfile
from pathlib import Path

import pytest
from playwright.sync_api import expect
from prose import Prose
from samples import docx, zipped
from serving import opened, serving

import retold

prose = Prose(11)
TASK, BOOK, SAYING, PASSED_ON, SECRET = prose(20), prose(40), prose(20), prose(30), prose(50)
LIST = "References\nHume, D. (1748). An enquiry concerning human understanding. London: Millar."
SOURCES = {"reading": f"{prose(50)} {BOOK} {prose(90)} {SAYING} {prose(50)}\n\n{LIST}"}


def original(mark, count):
    return " ".join(f"{mark}{n}" for n in range(count))


def paragraph(text, style="", look=""):
    return f"<w:p><w:pPr>{style}</w:pPr><w:r><w:rPr>{look}</w:rPr><w:t>{text}</w:t></w:r></w:p>"


FILES = {
    "Student One_1_assignsubmission_file_/essay.txt":
        f"{TASK} {original('a', 40)} {BOOK} {original('b', 35)} {PASSED_ON} {original('c', 35)} "
        f"“{SAYING}”\n\n{LIST}",
    "Student Two_2_assignsubmission_file_/essay.txt":
        f"{TASK} {original('d', 20)} {SECRET} {PASSED_ON}",
    "Student Three_3_assignsubmission_file_/essay.docx": docx(
        paragraph(f"{TASK} {original('e', 80)}")
        + paragraph(SAYING, '<w:ind w:left="720"/>')
        + paragraph("filler", look="<w:vanish/>")
    ),
    "Student Four_4_assignsubmission_file_/draft.txt": f"{TASK} {original('f', 50)}",
    "Student Four_4_assignsubmission_file_/final.html":
        f"<p>{original('f', 50)}</p><blockquote><p>{SAYING}</p></blockquote>"
        f"<p>{original('g', 80)}</p>",
    "Student Five_5_assignsubmission_file_/scan.pdf": b"%PDF-",
}  # fmt: skip


@pytest.fixture
def download(tmp_path):
    (path := tmp_path / "class.zip").write_bytes(zipped(FILES))
    return path


def test_each_student_gets_a_fair_row(download):
    result = retold.check(download, against=SOURCES, ignore=TASK)
    assert [(r.id, r.words, r.from_sources, r.from_classmates, r.quoted) for r in result] == [
        ("Student One", 200, 0.2, 0.15, 0.1),
        ("Student Two", 100, 0, 0.3, 0),
        ("Student Three", 100, 0, 0, 0.2),
        ("Student Four", 200, 0, 0, 0.1),
        ("Student Five", 0, None, None, None),
    ]
    assert "hidden" in result[2].problem
    assert "could not be read" in result[4].problem
    between = [(row.id, row.source) for row in result.sources if row.kind == "classmate"]
    assert between == [("Student One", "Student Two"), ("Student Two", "Student One")]


def padded(text):
    return " ".join(f"{word} extra{n}" if n % 2 else word for n, word in enumerate(text.split()))


@pytest.mark.parametrize(("words", "counts"), [(14, False), (60, True)])
@pytest.mark.parametrize("names", ["ab", "ba"])
def test_a_match_that_is_close_on_one_side_counts_for_both_or_neither(words, counts, names):
    text = Prose(5)(words)
    texts = [f"{original('x', 50)} {text}", f"{original('y', 50)} {padded(text)}"]
    result = retold.check(dict(zip(names, texts, strict=True)))
    assert [row.reused > 0 for row in result] == [counts, counts]


def test_a_match_counts_only_for_the_student_who_does_not_quote_it():
    texts = {"a": f"{original('x', 80)} {SAYING}", "b": f"{original('y', 80)} “{SAYING}”"}
    assert [(row.reused, row.quoted) for row in retold.check(texts)] == [(0.2, 0), (0, 0.2)]


def test_two_honest_answers_with_a_like_phrase_both_have_no_match(data):
    paths = [data("essays") / "answers" / f"{name}_taska.txt" for name in ("g2pB", "g0pA")]
    assert [(row.reused, row.top_source) for row in retold.check(paths)] == [(0, None)] * 2


def test_named_files_that_give_no_text_get_rows_and_are_not_their_own_source(tmp_path):
    (tmp_path / "last year").mkdir()
    files = {
        "essay.txt": BOOK.replace("a", "а"),
        "empty.txt": "",
        "bad.docx": "no",
        "last year/essay.txt": BOOK,
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    rows = retold.check(
        [tmp_path / name for name in list(files)[:3]], against=tmp_path / "last year"
    )
    assert [row.reused for row in rows] == [1, None, None]
    for row, words in zip(rows, ["look-alike", "could not be read", "has no text"], strict=True):
        assert words in row.problem
    [row] = retold.check(tmp_path / "last year/essay.txt", against=[tmp_path / "last year", SAYING])
    assert row.reused == 0


def test_a_students_report_holds_nothing_of_a_classmate(download, tmp_path):
    retold.check(download, against=SOURCES).write_reports(tmp_path / "out")
    page = (tmp_path / "out/Student One.html").read_text()
    assert PASSED_ON in page
    assert "Another submission" in page
    secrets = [
        "Two",
        "Three",
        "Four",
        "Five",
        "assignsubmission",
        "class.zip",
        str(tmp_path),
        "d19",
    ]
    assert not [each for each in [*secrets, SECRET[:25], SECRET[-25:]] if each in page]
    (tmp_path / "out/Student Two.html").write_text("my own notes")
    with pytest.raises(retold.SettingsError, match="would be overwritten"):
        retold.check(download).write_reports(tmp_path / "out")


def test_a_students_report_names_only_published_sources(tmp_path):
    half = len(BOOK) // 2 + BOOK[len(BOOK) // 2 :].index(" ")
    signed = f"{BOOK[:half]} Jane Doe {BOOK[half:]}"
    against = [
        retold.Document("old/Jane Doe.docx", signed, {"title": "Essay by Jane Doe"}),
        retold.Document(
            "old/page.html", SECRET, {"title": "Tides", "url": "https://example.org/t"}
        ),
    ]
    result = retold.check({"essay": f"{BOOK} {original('a', 60)} {SECRET}"}, against=against)
    result.write_reports(tmp_path)
    page = (tmp_path / "essay.html").read_text()
    assert not [each for each in ("Jane", "Doe", "old/", "page.html") if each in page]
    assert "Source 1" in page
    assert "Tides (https://example.org/t)" in page


def test_what_is_set_aside_survives_a_reload_and_is_exported(browser, download, tmp_path):
    result = retold.check(download, against=SOURCES)
    assert (result[0].id, result[0].words, result[0].reused) == ("Student Two", 120, 50 / 120)
    result.write(tmp_path / "class.html")
    page = browser.new_page()
    page.goto((tmp_path / "class.html").as_uri())
    page.locator(".common li", has_text=TASK).get_by_role("checkbox").uncheck()
    expect(page.locator(".groups li")).to_have_text("Student One (15.0%), Student Two (30.0%)")
    page.locator("tbody").get_by_role("link", name="Student One").click()
    page.locator(".passage.classmate").click()
    expect(page.locator("aside mark.selected")).to_have_text(PASSED_ON)
    page.get_by_label("Count Student Two").uncheck()
    page.reload()
    expect(page.locator(".score")).to_contain_text("20.0% reused, 10.0% quoted")
    page.get_by_text("← Class").click()
    with page.expect_download() as saved:
        page.get_by_role("button", name="Save as CSV").first.click()
    rows = list(csv.DictReader(saved.value.path().read_text("utf-8-sig").splitlines()))
    assert [row["Reused"] for row in rows] == ["0.3", "0.2", "0", "0", ""]
    assert "Student Two" in rows[1]["Set aside"]
    with page.expect_download() as saved:
        page.get_by_role("button", name="Save what is set aside").click()
    settled = retold.check(download, against=SOURCES, set_aside=saved.value.path())
    assert [row.reused for row in settled] == [0.3, 0.2, 0, 0, None]
    settled.write_reports(tmp_path / "out")
    report = (tmp_path / "out/Student One.html").read_text()
    assert "<dd>20.0%</dd>" in report
    assert "Another submission" not in report
    with pytest.raises(retold.InputError, match="has not found"):
        retold.check([BOOK], set_aside=saved.value.path())
    page.close()


def test_the_server_takes_a_download_and_gives_the_reports(browser, download, tmp_path):
    retold.Index(tmp_path / "index").add(SOURCES)
    with (
        serving("serve", tmp_path / "index", "--port", 0) as server,
        opened(browser, server) as page,
    ):
        page.get_by_role("link", name="Check a class").click()
        page.locator("#class-file input").set_input_files(download)
        task = {"name": "task.txt", "mimeType": "text/plain", "buffer": TASK.encode()}
        page.locator("#class-ignore input").set_input_files(task)
        page.get_by_role("button", name="Check", exact=True).click()
        page.locator("#ranking tbody a").first.click()
        page.reload()
        expect(page.locator(".score")).to_contain_text("35.0% reused")
        page.get_by_label("Count Student Two").uncheck()
        page.get_by_text("← Class").click()
        with page.expect_download() as saved:
            page.get_by_role("button", name="Save the reports").click()
        with zipfile.ZipFile(io.BytesIO(saved.value.path().read_bytes())) as reports:
            assert {"class.html", "students/Student Two.html"} < set(reports.namelist())
            assert b"<dd>20.0%</dd>" in reports.read("students/Student One.html")
            assert b"retold-class-" not in reports.read("class.html")


def test_the_common_question_is_no_evidence_for_the_answers_after_it():
    opening = prose.words(30)
    loosely = [
        " ".join(w if n % 4 > 1 else f"own{k}x{n}" for n, w in enumerate(opening)) for k in range(3)
    ]
    answers = [*loosely, f"{BOOK} {original('a', 9)}", f"{BOOK} {original('b', 9)}"]
    result = retold.check([f"{TASK} {answer}" for answer in answers])
    assert result.common == [(TASK, 5)]
    assert [round(row.reused * row.words) for row in result] == [60, 60, 20, 20, 20]


def test_a_draft_counts_once_and_a_link_is_no_essay(tmp_path):
    draft = f"{BOOK.capitalize()}. {original('A', 20)}."
    files = {"ab_1_901_draft.txt": draft, "ab_1_902_final.txt": f"{draft} {original('B', 40)}."}
    for name, text in (files | {"cd_2_link.html": "<p>This submission was a url.</p>"}).items():
        (tmp_path / name).write_text(text)
    rows = [(row.id, row.words, row.reused) for row in retold.check(tmp_path, against=SOURCES)]
    assert rows == [("ab", 100, 0.4), ("cd", 0, None)]


def test_a_lead_in_to_a_quotation_is_neither_reused_nor_highlighted():
    samples = Path(__file__).parents[2] / "docs/samples"
    result = retold.check(samples / "answers", against=samples / "reading")
    [account] = [each for each in result.accounts if "student-03" in each.hand_in.id]
    assert (account.reused, account.count("quoted")) == (0, 28)
    for match in account.matches:
        in_source = result.document(match.partner).text[slice(*match.partner_offsets)]
        assert in_source.lower().split() == account.hand_in.text[slice(*match.offsets)].split()


@pytest.mark.parametrize(
    ("before", "quoted", "after", "reused"),
    [(4, 12, 0, 0), (0, 12, 4, 0), (5, 12, 5, 0), (4, 6, 0, 0), (8, 12, 3, 8), (6, 1, 6, 12)],
)
def test_words_beside_a_quotation_must_be_a_match_by_themselves(before, quoted, after, reused):
    words = original("s", before + quoted + after).split()
    parts = words[:before], words[before : before + quoted], words[before + quoted :]
    essay = '{} {} "{}" {} {}'.format(original("a", 30), *map(" ".join, parts), original("b", 30))
    [account] = retold.check({"essay": essay}, against={"book": " ".join(words)}).accounts
    assert (account.reused, account.count("quoted")) == (reused, quoted)
