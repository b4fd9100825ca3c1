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
    """A parsed complaint. Subject, text, sender and recipients are the reported message's."""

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
    """A message that `Store.add` was given, with its number and its campaign."""

    id: str
    number: int
    campaign: int
    similarity: float | None
    """Its similarity to the campaign's first message. None if it is that message, or not new."""
    is_new: bool


@dataclass(frozen=True, slots=True)
class Similar:
    """Two similar messages, by id and by number."""

    a: str
    b: str
    similarity: float
    a_number: int
    b_number: int


@dataclass(frozen=True, slots=True)
class Found:
    """A message that `Store.find` has found."""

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
    """A group of similar complaints. Each list of values has the most common first."""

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
    """The text of that typical message."""
    numbers: list[int]


@dataclass(frozen=True, eq=False, repr=False)
class SimilarPairs(Result[Similar]):
    """The result of `Store.similar`: pairs of similar messages."""

    row_type = Similar
    noun = "pair"
    ids: dict[int, str]
    queried: list[int]
    """The messages that were asked about and have text. Their pairs follow in this order."""
    a: Int64s
    b: Int64s
    similarity: Floats

    def __len__(self) -> int:
        return len(self.a)

    def rows(self, numbers: Sequence[int]) -> Columns:
        chosen = np.array(numbers, int)
        a, b, similarity = (column[chosen].tolist() for column in (self.a, self.b, self.similarity))
        ids = {"a": list(map(self.ids.get, a)), "b": list(map(self.ids.get, b))}
        return {**ids, "similarity": similarity, "a_number": a, "b_number": b}

    def classic_lines(self) -> Iterator[str]:
        """Yield the pairs in ComplaintGroup's format, where each message first matches itself."""
        place = 0
        for number in self.queried:
            yield f"{number} / {number} == 100.0000\n"
            while place < len(self) and self.a[place] == number:
                yield f"{number} / {self.b[place]} == {100 * self.similarity[place]:.4f}\n"
                place += 1


@dataclass(frozen=True, eq=False, repr=False)
class Campaigns(Result[Campaign]):
    """The result of `Store.campaigns`: the campaigns, the largest first."""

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
