"""A complaint as it is stored. Its recipients are masked, and kept nowhere."""

import time
import zlib
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

import msgspec

from retold.complaints.backend import Transaction
from retold.complaints.masking import MASK, masked, stable_part
from retold.readers.dates import iso_time
from retold.readers.document import Document, Reading

_A_BATCH = 500


class Facts(msgspec.Struct, frozen=True, omit_defaults=True):
    id: str
    kind: str
    time: int
    """Of its arrival, in seconds since 1970."""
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


def prepared(reading: Reading) -> Prepared | Reading:
    """It takes what the mail reader gives, and leaves all but documents as they are."""
    if not isinstance(reading, Document):
        return reading
    text = masked(reading.text, reading.metadata["recipients"])
    digest = bytes.fromhex(reading.metadata["sha256"])
    return Prepared(digest, _facts(reading), zlib.compress(text.encode(), 1), stable_part(text))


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


def in_batches(numbers: Sequence[int]) -> Iterator[Sequence[int]]:
    return (numbers[first : first + _A_BATCH] for first in range(0, len(numbers), _A_BATCH))


def _facts(document: Document) -> Facts:
    given, now = document.metadata, int(time.time())
    recipients, sender = given["recipients"], given["sender"] or ""
    return Facts(
        document.id,
        given["kind"],
        min(int(datetime.fromisoformat(given["date"]).timestamp()), now) if given["date"] else now,
        given["feedback_type"],
        given["source_ip"],
        given["subject"] and masked(given["subject"], recipients),
        given["sender"],
        MASK in masked(sender, recipients) or "=" in sender,
        tuple(masked(domain, recipients) for domain in given["link_domains"]),
    )
