"""The results of `retold.mail`. Times are ISO 8601, in UTC."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from retold.complaints.campaigns import Summary
from retold.complaints.settings import StoreSettings
from retold.model.arrays import Floats, Int64s
from retold.results.base import Result
from retold.results.wording import counted
from retold.writers.tables import Columns

_LISTS = ("source_ip", "sender", "link_domains", "subject")


@dataclass(frozen=True, slots=True)
class Complaint:
    """Subject, text, sender and recipients are those of the reported message."""

    id: str
    kind: str
    """One of arf, xarf, hotmail, hotmail-bare, exim-text and not-a-report."""
    feedback_type: str | None
    source_ip: str | None
    subject: str | None
    text: str
    sender: str | None
    date: str | None
    """When the complaint arrived."""
    link_domains: list[str]
    recipients: list[str]


@dataclass(frozen=True, slots=True)
class Added:
    id: str
    number: int
    campaign: int
    similarity: float | None
    """To the campaign's first message. None if this is that, or was there already."""
    is_new: bool


@dataclass(frozen=True, slots=True)
class Similar:
    a: str
    b: str
    similarity: float
    a_number: int
    b_number: int


@dataclass(frozen=True, slots=True)
class Found:
    id: str
    number: int
    campaign: int
    date: str
    source_ip: str | None
    sender: str | None
    subject: str | None
    text: str


@dataclass(frozen=True, slots=True)
class Campaign:
    """In each list, the commonest comes first."""

    campaign: int
    size: int
    first_seen: str
    last_seen: str
    source_ips: list[str]
    senders: list[str]
    link_domains: list[str]
    subjects: list[str]
    typical: str
    """The id of a typical message."""
    text: str
    """That message's."""
    numbers: list[int]


@dataclass(frozen=True, eq=False, repr=False)
class SimilarPairs(Result[Similar]):
    row_type = Similar
    noun = "pair"
    ids: dict[int, str]
    selves: list[int]
    """The messages that were asked about and have text. Their pairs follow in this order."""
    a: Int64s
    b: Int64s
    similarity: Floats

    def __len__(self) -> int:
        return len(self.a)

    def rows(self, numbers: Sequence[int]) -> Columns:
        chosen = np.array(numbers, int)
        a, b, similarity = (own[chosen].tolist() for own in (self.a, self.b, self.similarity))
        ids = {"a": list(map(self.ids.get, a)), "b": list(map(self.ids.get, b))}
        return {**ids, "similarity": similarity, "a_number": a, "b_number": b}

    def classic_lines(self) -> Iterator[str]:
        place = 0
        for number in self.selves:
            yield f"{number} / {number} == 100.0000\n"
            while place < len(self) and self.a[place] == number:
                yield f"{number} / {self.b[place]} == {100 * self.similarity[place]:.4f}\n"
                place += 1


@dataclass(frozen=True, eq=False, repr=False)
class Campaigns(Result[Campaign]):
    row_type = Campaign
    summaries: list[Summary]
    settings: StoreSettings
    min_size: int
    smaller_times: list[int]
    """When the complaints of campaigns under `min_size` arrived, in seconds since 1970."""

    def __len__(self) -> int:
        return len(self.summaries)

    def rows(self, numbers: Sequence[int]) -> Columns:
        return self._columns([_row(self.summaries[number]) for number in numbers])

    def headline(self) -> str:
        sizes = [len(summary.members) for summary in self.summaries]
        return (
            f"{counted(len(sizes), 'campaign')} of {counted(sum(sizes), 'complaint')}; "
            f"{sum(size > 1 for size in sizes):,} with more than one"
        )

    def settings_used(self) -> dict[str, Any]:
        settings = self.settings
        return {"threshold": settings.threshold, "ngram": settings.ngram, "min_size": self.min_size}


def _row(summary: Summary) -> tuple[Any, ...]:
    lists = ([value for value, _ in summary.counts(name).most_common()] for name in _LISTS)
    typical = summary.members[summary.typical].id, summary.texts[summary.typical]
    seen = summary.first.date, summary.last.date
    return summary.number, len(summary.members), *seen, *lists, *typical, list(summary.members)
