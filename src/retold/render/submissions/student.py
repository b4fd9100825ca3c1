"""An HTML page for each student, to send or print. It has no scripts and no hidden data.

It shows neither a classmate's name nor their text, apart from the matches in the student's work.
A source that is not published may be an earlier student's essay. It is known by a number, and its
excerpts have only words that the student has too.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from retold.render.pages import render
from retold.results.submissions import CheckedClass, problems_of
from retold.results.wording import percent, short_names, shortened
from retold.submissions.accounts import Account
from retold.submissions.published import published_name

_LONGEST_NAME, _EXCERPT_CHARACTERS, _MOST_EXCERPTS = 60, 600, 12
_NEARBY = 40
"""A match that resumes within this many characters is not labelled with its number again."""
_WORD = re.compile(r"\w+")
_PLAIN_LOCATOR = re.compile(r"(?:page|line) \d+")
"""Matches the part of a locator that cannot be a file's name or an id."""


class _Piece(NamedTuple):
    text: str
    kind: str = ""
    rank: int = 0
    is_numbered: bool = False


class _Source(NamedTuple):
    name: str
    share: str
    excerpts: list[tuple[str, str]]


def student_pages(result: CheckedClass) -> dict[str, str]:
    """Return each student's page by its file name. The names differ even if case is ignored."""
    pages, taken = dict[str, str](), set[str]()
    for account, name in zip(
        result.accounts, short_names([each.hand_in.id for each in result.accounts]), strict=True
    ):
        stem = plain = (
            re.sub(r"[^\w .()-]+", "_", name).strip(". ")[-_LONGEST_NAME:] or "submission"
        )
        for copy in range(2, len(taken) + 2):
            if stem.casefold() not in taken:
                break
            stem = f"{plain} ({copy})"
        taken.add(stem.casefold())
        pages[f"{stem}.html"] = _page(result, account, name)
    return pages


def _page(result: CheckedClass, account: Account, name: str) -> str:
    partners, words = account.by_partner(), max(account.words, 1)
    return render(
        "submissions/student.html",
        name=name,
        words=account.words,
        reused=percent(account.reused / words),
        quoted=percent(account.count("quoted") / words),
        problems=problems_of(account),
        sources=[_source(result, account, n, percent(count / words)) for n, count in partners],
        pieces=_pieces(account, {n: rank for rank, (n, _) in enumerate(partners, 1)}),
    )


def _source(result: CheckedClass, account: Account, partner: int, share: str) -> _Source:
    if result.is_classmate(partner):
        return _Source("Another submission", share, [])
    document, excerpts = result.document(partner), []
    places = {m.partner_offsets: m.offsets for m in account.matches if m.partner == partner}
    for start, end in sorted(places)[:_MOST_EXCERPTS]:
        locator, text = document.locate(start), " ".join(document.text[start:end].split())
        if not published_name(document.metadata):
            locator = ", ".join(_PLAIN_LOCATOR.findall(locator))
            text = _shared_words(text, account.hand_in.text[slice(*places[start, end])])
        excerpts.append((locator, shortened(text, _EXCERPT_CHARACTERS)))
    return _Source(result.names_for_students[partner], share, excerpts)


def _shared_words(excerpt: str, own_text: str) -> str:
    """Return an excerpt with an ellipsis for each run of words that the student's text lacks."""
    students_words = set(_WORD.findall(own_text.casefold()))
    shared = _WORD.sub(
        lambda word: word[0] if word[0].casefold() in students_words else "…", excerpt
    )
    # Up to three words between two ellipses agree only by chance, and are hard to read.
    return re.sub(r"…(?:[^\w…]*+(?:\w++[^\w…]*+){0,3}…)+", "…", shared)


def _pieces(account: Account, ranks: dict[int, int]) -> Iterator[_Piece]:
    """Split the submission into plain and marked pieces. `ranks` gives each source's number."""
    text, reached, last = account.hand_in.text, 0, _Piece("")
    for run in (run for run in account.runs if run.kind != "own"):
        rank, gap = min((ranks[n] for n in run.partners), default=0), text[reached : run.start]
        goes_on = (last.kind, last.rank) == (run.kind, rank) and len(gap) < _NEARBY
        yield (
            _Piece(gap, run.kind, rank)
            if goes_on and not any(map(str.isalnum, gap))
            else _Piece(gap)
        )
        yield (
            last := _Piece(text[run.start : run.end], run.kind, rank, bool(rank) and not goes_on)
        )
        reached = run.end
    yield _Piece(text[reached:])
