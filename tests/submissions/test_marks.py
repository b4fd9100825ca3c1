"""Quotations, reference lists, and whose files are whose."""

import pytest

from retold.readers.markup.block_quotations import block_quotations
from retold.submissions.owners import owners_of
from retold.submissions.quotations import quotations_in
from retold.submissions.reference_lists import reference_lists_in

PROSE = "This is what I make of it, at some length and in my own words."
ENTRIES = """Hume, D. (1748). An enquiry concerning human understanding. London: Millar.
Locke, J. (1690). An essay concerning human understanding. London: Basset.
Reid, T. (1764). An inquiry into the human mind. Edinburgh: Kincaid."""


def quoted(text):
    return [text[start:end].strip() for start, end in quotations_in(text, [], [])]


@pytest.mark.parametrize(
    "marked",
    [
        '"It isn\'t so."', "“It is so.”", "„Es ist so.“", "« C’est ainsi. »", "»Es ist so.«",
        "”Det är så.”", "‘It isn’t so.’", "'It is so.'", "「そうだ」", "“是这样”",
        "“One part.\n\n“And another.”", "\n\n> It is so,\n> he said.\n\n", "\n\n    It is so.\n\n",
    ],
)  # fmt: skip
def test_marks_of_any_language_quote(marked):
    space = " " * marked[1].isascii() * (marked[0] != "\n") or " " * (marked[0] == "«")
    assert quoted(f"{PROSE}{space}{marked}{space}{PROSE}") == [marked.strip()]


@pytest.mark.parametrize(
    "text",
    [
        f'"{PROSE} {PROSE}"',
        f"“{PROSE}”\n\n“{PROSE}”",
        f'He said "so. {PROSE}\n\n{PROSE} It is 6" wide.',
        f"The students' view isn't the teachers' view. {PROSE}",
        f"On [Smith]'s theory and why the students' answers differ. {PROSE}",
        f"\t{PROSE}\n\n\t{PROSE}\n\nThe end",
    ],
)
def test_wrapped_unclosed_and_other_marks_quote_nothing(text):
    assert quoted(text) == []


def test_every_block_quotation_of_a_long_page_is_located():
    sayings = [f"Saying {n}, said he" for n in range(300)]
    markup = "".join(f"<blockquote>{each}</blockquote>" for each in ["Left out", *sayings])
    text = PROSE * 200 + ". So. ".join(sayings)
    assert [text[slice(*each)] for each in block_quotations(markup, text)] == sayings


def test_an_unclosed_mark_does_not_reach_the_next_quotation():
    assert quoted(f'He said "so. {PROSE} She said "no". {PROSE}') == ['"no"']


@pytest.mark.parametrize("heading", ["References\n", "## 5. Works Cited:\n\n", "参考文献\n", ""])
def test_a_reference_list_ends_where_prose_begins(heading):
    text = f"{PROSE}\n\n{heading}{ENTRIES}\n\n{PROSE * 9}"
    assert [text[slice(*each)] for each in reference_lists_in(text)] == [heading + ENTRIES]


def test_a_heading_hides_no_prose():
    assert reference_lists_in(f"References\n\nIn 1748 it began. {PROSE * 9}\n\n{PROSE * 9}") == []


@pytest.mark.parametrize(
    ("group_by", "owners"),
    [
        (None, {
            "c.zip/A B_11_assignsubmission_file_/x.docx": "A B (11)",
            "c.zip/A B_11_assignsubmission_onlinetext_/onlinetext.html": "A B (11)",
            "c.zip/A B_12_assignsubmission_file_x.docx": "A B (12)",
            "c.zip/C D_13_assignsubmission_file/x.docx": "C D",
        }),
        (None, {"c/ab_11_9001_x.pdf": "ab", "c/ab_11_9002_y.pdf": "ab",
                "c/cd_LATE_12_9003_x.pdf": "cd"}),
        (None, {"c/essay_2024_001_x.pdf": None, "c/essay_2024_002_x.pdf": None}),
        (None, {"c.zip/a.zip/1.txt": "c.zip/a.zip", "c.zip/a.zip/2.txt": "c.zip/a.zip",
                "c.zip/b.txt": None}),
        ("folder", {"c/w/a/1.txt": "c/w/a", "c/w/a/old/2.txt": "c/w/a", "c/w/b/1.txt": "c/w/b"}),
    ],
)  # fmt: skip
def test_files_are_grouped_by_student(group_by, owners):
    assert owners_of(list(owners), [], group_by) == list(owners.values())
