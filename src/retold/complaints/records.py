"""A complaint as it is stored. Its recipients are masked, and kept nowhere."""

import time
import zlib
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

import msgspec

from retold.complaints.backend import Transaction
from retold.complaints.masking import MASK, masked, stable_part
from retold.complaints.targets import Targets, targets_of
from retold.model.document import Document
from retold.readers.dates import iso_time
from retold.readers.document import Reading

_A_BATCH = 500


class Facts(msgspec.Struct, frozen=True, omit_defaults=True):
    id: str
    kind: str
    time: int
    """Its `date`, in seconds since 1970."""
    feedback_type: str | None = None
    source_ip: str | None = None
    subject: str | None = None
    sender: str | None = None
    sender_is_recipient: bool = False
    """Or names one, as an address for bounces does."""
    link_domains: tuple[str, ...] = ()

    @property
    def date(self) -> str:
        return iso_time(datetime.fromtimestamp(self.time, UTC))


class Prepared(NamedTuple):
    digest: bytes
    facts: Facts
    text: bytes
    """Packed."""
    compared: str
    targets: Targets
    arrival: int
    """Decides when it expires, so it is no time that a sender gave."""


def prepared(reading: Reading) -> Prepared | Reading:
    """It takes what the mail reader gives, and leaves all but documents as they are."""
    if not isinstance(reading, Document):
        return reading
    given, now = reading.metadata, int(time.time())
    text = masked(reading.text, given["recipients"])
    links, pictures = (
        [masked(own, given["recipients"]) for own in given.get(name, ())]
        for name in ("links", "pictures")
    )
    return Prepared(
        bytes.fromhex(given["sha256"]),
        _facts(reading, now),
        packed_text(text),
        stable_part(text),
        targets_of(text, links, pictures, given.get("is_text_shown", True)),
        _seconds(given["received"], now),
    )


def stored_facts(store: Transaction, numbers: Sequence[int]) -> dict[int, Facts]:
    """Here and below, one that has expired meanwhile is left out."""
    decode = msgspec.json.Decoder(Facts).decode
    return {
        number: decode(blob)
        for batch in in_batches(numbers)
        for number, blob in zip(batch, store.blobs("facts", batch), strict=True)
        if blob
    }


def stored_texts(store: Transaction, numbers: Sequence[int]) -> dict[int, str]:
    blobs = zip(numbers, store.blobs("text", numbers), strict=True)
    return {number: zlib.decompress(blob).decode() for number, blob in blobs if blob}


def packed_text(text: str) -> bytes:
    return zlib.compress(text.encode(), 1)


def in_batches(numbers: Sequence[int]) -> Iterator[Sequence[int]]:
    return (numbers[first : first + _A_BATCH] for first in range(0, len(numbers), _A_BATCH))


def _seconds(date: str | None, now: int) -> int:
    return min(int(datetime.fromisoformat(date).timestamp()), now) if date else now


def _facts(document: Document, now: int) -> Facts:
    given = document.metadata
    recipients, sender = given["recipients"], given["sender"] or ""
    return Facts(
        document.id,
        given["kind"],
        _seconds(given["date"], now),
        given["feedback_type"],
        given["source_ip"],
        given["subject"] and masked(given["subject"], recipients),
        given["sender"],
        MASK in masked(sender, recipients) or "=" in sender,
        tuple(masked(domain, recipients) for domain in given["link_domains"]),
    )
