"""Makes the keys of the inverted index, and decides what is indexed under them.

A campaign is indexed under its template's shingles, and a message only under those that its
campaign's template lacks. So 20,000 near-copies take little more room in the index than one. A
template's shingles are in two parts, its core and the rest; `matching.py` says why.

A shingle therefore has three keys: `core`, `rest` and `of_message`. Each is its hash XORed with a
constant (none for `core`), with a top bit that tells campaigns from messages. Stores hold them, so
the constants are part of the format.
"""

from hashlib import blake2b

import numpy as np

from retold.model.arrays import Flags, UInt64s
from retold.readers.rows import well_formed

OF_CAMPAIGN = np.uint64(1 << 63)
"""The bit that is set in the keys whose owners are campaigns."""
_REST_SALT, _MESSAGE_SALT = np.uint64(0x2545F4914F6CDD1D), np.uint64(0x1B873593CC9E2D51)


def core(shingles: UInt64s) -> UInt64s:
    return shingles | OF_CAMPAIGN


def rest(shingles: UInt64s) -> UInt64s:
    return shingles ^ _REST_SALT | OF_CAMPAIGN


def of_template(shingles: UInt64s, is_core: Flags) -> UInt64s:
    return np.append(core(shingles[is_core]), rest(shingles[~is_core]))


def of_any_template(shingles: UInt64s) -> UInt64s:
    """Returns both keys of each shingle, for when it is not known which are in the core."""
    return np.append(core(shingles), rest(shingles))


def of_message(shingles: UInt64s) -> UInt64s:
    return (shingles ^ _MESSAGE_SALT) & ~OF_CAMPAIGN


def of_terms(source_ip: str | None, sender: str | None) -> UInt64s:
    """Returns the keys for a source address and a sender: the sender's address, and its domain.

    The sender may be a domain alone.
    """
    terms = [f"ip {source_ip}"] if source_ip else []
    terms += [f"from {name}" for name in {sender, sender.rpartition("@")[2]}] if sender else []
    return of_message(hashed(terms))


def hashed(terms: list[str]) -> UInt64s:
    digests = (blake2b(well_formed(term).encode(), digest_size=8).digest() for term in terms)
    return unpacked(b"".join(digests))


def packed(shingles: UInt64s) -> bytes:
    return shingles.astype("<u8").tobytes()


def unpacked(data: bytes | None) -> UInt64s:
    return np.frombuffer(data or b"", "<u8", len(data or b"") // 8)
