"""The result of `retold.check`: how much of each submission is reused, and from where."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from retold.model.document import Document
from retold.model.problems import Message, worded
from retold.results.base import Listing, Result
from retold.results.wording import counted
from retold.submissions.accounts import Account
from retold.submissions.common import Common
from retold.submissions.published import published_name
from retold.submissions.set_aside import SetAside
from retold.writers.outputs import write_pages
from retold.writers.tables import Columns


@dataclass(frozen=True, slots=True)
class Submission:
    """One student's work. The shares are fractions of `words`, or None if that is 0."""

    id: str
    words: int
    """The number of words, without ignored text, repeats from a draft and the reference list."""
    reused: float | None
    """The share that matches other text and is not marked as a quotation."""
    quoted: float | None
    from_sources: float | None
    from_classmates: float | None
    """This and `from_sources` add up to `reused`. Text that is in both counts under sources."""
    top_source: str | None
    problem: str | None
    """A file that could not be read or has no text, hidden text, or look-alike letters."""


@dataclass(frozen=True, slots=True)
class SourceShare:
    """How much of a submission matches one source or classmate. Different rows may overlap."""

    id: str
    source: str
    kind: str
    """Either "source" or "classmate"."""
    words: int
    share: float


@dataclass(frozen=True, eq=False, repr=False)
class CheckedClass(Result[Submission]):
    """The submissions, those with most reused text first."""

    row_type = Submission
    accounts: Sequence[Account]
    common: Sequence[Common]
    set_aside: SetAside
    """What the teacher has set aside. The accounts are already without it."""
    document: Callable[[int], Document]
    """Returns a submission or a source by number. The submissions are numbered first."""
    used: dict[str, Any]
    """The settings that the report lists."""
    student_pages: Callable[["CheckedClass"], dict[str, str]]
    reading_notes: Sequence[str]
    """The notes on reading the inputs, without the problems that the rows give."""

    def __len__(self) -> int:
        return len(self.accounts)

    @property
    def notes(self) -> list[str]:
        """Remarks on the run. A submission's own problems are in its row."""
        return [*self.reading_notes, *self.remarks]

    def problem_notes(self) -> list[str]:
        """Return a note for each problem of a submission, for where the rows are not shown."""
        return [
            Message(f"{account.hand_in.id}: ", problem, ".")
            for account in self.accounts
            for problem in account.hand_in.problems
        ]

    @cached_property
    def ranked(self) -> list[Account]:
        """The accounts by falling share of reused and then of quoted text. Empty ones come last."""

        def key(account: Account) -> tuple[float, float, str]:
            reused, quoted = account.reused, account.count("quoted")
            words = account.words
            return -reused / words if words else 1, -quoted / max(words, 1), account.hand_in.id

        return sorted(self.accounts, key=key)

    def is_classmate(self, partner: int) -> bool:
        return partner < len(self.accounts)

    @cached_property
    def names_for_students(self) -> dict[int, str]:
        """What students' pages call each matched source, by number.

        An id, or a file's title, may name an earlier student. So a source is "Source 2" unless its
        metadata shows that it is published. Its number does not depend on what is set aside.
        """
        matched = {match.partner for account in self.accounts for match in account.matches}
        return {
            n: published_name(self.document(n).metadata) or f"Source {n - len(self) + 1}"
            for n in sorted(matched)
            if not self.is_classmate(n)
        }

    def rows(self, numbers: Sequence[int]) -> Columns:
        return self._columns([self._row(self.ranked[number]) for number in numbers])

    def _row(self, account: Account) -> tuple[object, ...]:
        words, partners = account.words, account.by_partner()
        sources, classmates = account.count("source"), account.count("classmate")
        counts = account.reused, account.count("quoted"), sources, classmates
        return (
            account.hand_in.id,
            words,
            *(count / words if words else None for count in counts),
            self.document(partners[0][0]).id if partners else None,
            "; ".join(problems_of(account)) or None,
        )

    @cached_property
    def sources(self) -> Listing[SourceShare]:
        """For each submission, a row for each source and classmate that it matches."""
        rows = [
            (
                account.hand_in.id,
                self.document(n).id,
                "classmate" if self.is_classmate(n) else "source",
                words,
                words / account.words,
            )
            for account in self.ranked
            for n, words in account.by_partner()
        ]
        return Listing(SourceShare, rows, "source", views=self.views.plain)

    def write_reports(self, folder: str | os.PathLike[str]) -> None:
        """Write an HTML page for each student. Of others' work it shows only what matches."""
        write_pages(Path(folder), self.student_pages(self))

    def headline(self) -> str:
        reusing = sum(account.reused > 0 for account in self.accounts)
        unchecked = sum(not account.words for account in self.accounts)
        headline = f"{counted(len(self), 'submission')}, {reusing:,} with reused text"
        return headline + f", {unchecked:,} not checked" * bool(unchecked)

    def settings_used(self) -> dict[str, Any]:
        return self.used


def problems_of(account: Account) -> list[str]:
    """Return a submission's problems as plain text, for readers who cannot set any options."""
    problems = [worded(Message(problem), lambda _: None) for problem in account.hand_in.problems]
    only_other_text = account.hand_in.text and not account.words
    return problems + ["has only ignored text or references"] * bool(only_other_text)
