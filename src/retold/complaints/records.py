"""Turns a complaint into the record that is stored, and reads stored records back.

The recipients are masked first, and are stored nowhere.
"""

import time
import zlib
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from functools import partial
from itertools import chain
from typing import NamedTuple

import msgspec

from retold.complaints import keys
from retold.complaints.backend import Blob, Transaction
from retold.complaints.masking import MASK, masked, stable_part
from retold.complaints.targets import Targets, targets_of
from retold.model.arrays import UInt64s
from retold.model.document import Document
from retold.readers.dates import iso_time
from retold.readers.document import Reading

_BATCH_SIZE = 500


class Facts(msgspec.Struct, frozen=True, omit_defaults=True):
    """A message's metadata. It is stored as JSON, so the fields' names are part of the format."""

    id: str
    kind: str
    time: int
    """The message's date, in seconds since 1970."""
    feedback_type: str | None = None
    source_ip: str | None = None
    subject: str | None = None
    sender: str | None = None
    sender_is_recipient: bool = False
    """Whether the sender's address is a recipient's or contains one, as one for bounces does."""
    link_domains: tuple[str, ...] = ()

    @property
    def date(self) -> str:
        return iso_time(datetime.fromtimestamp(self.time, UTC))


class Prepared(NamedTuple):
    """A message that is masked and ready to be shingled."""

    digest: bytes
    facts: Facts
    text: bytes
    """The masked text, compressed."""
    compared: str
    """The part of the text that is shingled."""
    targets: Targets
    arrival: int
    """When it arrived. This decides when it expires, so it is never a time that a sender gave."""


def prepared(reading: Reading) -> Prepared | Reading:
    """Prepares a document from the mail reader. Any other reading is returned as it is."""
    if not isinstance(reading, Document):
        return reading
    given, now = reading.metadata, int(time.time())
    mask, sender = partial(masked, recipients=given["recipients"]), given["sender"] or ""
    facts = Facts(
        reading.id,
        given["kind"],
        _seconds(given["date"], now),
        given["feedback_type"],
        given["source_ip"],
        given["subject"] and mask(given["subject"]),
        given["sender"],
        MASK in mask(sender) or "=" in sender,
        tuple(map(mask, given["link_domains"])),
    )
    text = mask(reading.text)
    links, pictures = (map(mask, given.get(name, ())) for name in ("links", "pictures"))
    targets = targets_of(text, links, pictures, given.get("is_text_shown", True))
    digest, arrival = bytes.fromhex(given["sha256"]), _seconds(given["received"], now)
    return Prepared(digest, facts, packed_text(text), stable_part(text), targets, arrival)


def stored_blobs(store: Transaction, kind: Blob, numbers: Sequence[int]) -> dict[int, bytes]:
    """Returns the blobs by number, without those that are empty or have expired meanwhile."""
    blobs = chain.from_iterable(store.blobs(kind, batch) for batch in in_batches(numbers))
    return {number: blob for number, blob in zip(numbers, blobs, strict=True) if blob}


def stored_facts(store: Transaction, numbers: Sequence[int]) -> dict[int, Facts]:
    decode = msgspec.json.Decoder(Facts).decode
    return {n: decode(blob) for n, blob in stored_blobs(store, "facts", numbers).items()}


def stored_texts(store: Transaction, numbers: Sequence[int]) -> dict[int, str]:
    blobs = stored_blobs(store, "text", numbers)
    return {number: zlib.decompress(blob).decode() for number, blob in blobs.items()}


def stored_sets(store: Transaction, kind: Blob, numbers: Sequence[int]) -> dict[int, UInt64s]:
    """Returns the shingles by number. The set of a message that has expired is empty."""
    return dict(zip(numbers, map(keys.unpacked, store.blobs(kind, numbers)), strict=True))


def blobs_of(facts: Facts, text: bytes, shingles: UInt64s) -> dict[Blob, bytes]:
    return {"facts": msgspec.json.encode(facts), "text": text, "shingles": keys.packed(shingles)}


def packed_text(text: str) -> bytes:
    return zlib.compress(text.encode(), 1)


def in_batches(numbers: Sequence[int]) -> Iterator[Sequence[int]]:
    return (numbers[first : first + _BATCH_SIZE] for first in range(0, len(numbers), _BATCH_SIZE))


def _seconds(date: str | None, now: int) -> int:
    """Returns the date in seconds since 1970, or `now` if it is missing or in the future."""
    return min(int(datetime.fromisoformat(date).timestamp()), now) if date else now
