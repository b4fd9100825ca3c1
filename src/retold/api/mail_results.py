"""The rows of `retold.mail`. Times are ISO 8601, in UTC."""

from dataclasses import dataclass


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
