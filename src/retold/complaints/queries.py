"""Queries a store: for all its similar pairs, or for messages by phrase, address or sender."""

import ipaddress
import re
import string
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from retold.complaints import keys
from retold.complaints.backend import Transaction
from retold.complaints.masking import as_stored, stable_part
from retold.complaints.matching import ALL, holder_counts, messages_with
from retold.complaints.records import Facts, in_batches, stored_blobs, stored_facts, stored_texts
from retold.complaints.wording import SpamWordRules
from retold.duplicates.corpus import Corpus
from retold.duplicates.join import Pairs
from retold.duplicates.pipeline import join_segments
from retold.duplicates.settings import DedupSettings
from retold.duplicates.shingling import segment_of
from retold.model.arrays import Int64s, UInt64s, bounds_of
from retold.readers.mail.addresses import LINK
from retold.runtime.job import Job
from retold.runtime.workers import Workers
from retold.store.reading import Segments
from retold.text.shingles import ShingleSets, hash_runs
from retold.text.tokeniser import hash_tokens

Network = ipaddress.IPv4Network | ipaddress.IPv6Network


class SearchTerms(NamedTuple):
    """The conditions of a search. A message must meet all that are not None."""

    phrase: str | None
    network: Network | None
    sender: str | None
    """An address or a domain, in lower case."""

    def admits(self, facts: Facts) -> bool:
        ip, sender = facts.source_ip, facts.sender or ""
        in_network = not self.network or bool(ip and ipaddress.ip_address(ip) in self.network)
        return in_network and self.sender in (None, sender, sender.rpartition("@")[2])


def all_pairs(
    store: Transaction, settings: DedupSettings, workers: Workers
) -> tuple[Int64s, Pairs | None]:
    """Returns the numbers of the messages that have shingles, and the similar pairs among them.

    The pairs are indices into those numbers, or None if there are more than `max_pairs`.
    """
    job, numbers, names, counts = Job.in_memory(workers), list[int](), list[str](), []
    for batch in in_batches(store.numbers()):
        blobs = stored_blobs(store, "shingles", batch)
        bounds = bounds_of([len(blob) // 8 for blob in blobs.values()])
        sets = ShingleSets(bounds, keys.unpacked(b"".join(blobs.values())).copy())
        name = f"messages-{len(names)}"
        names.append(job.put(name, segment_of(job.work, name, [sets], None)))
        counts.append(len(blobs))
        numbers += blobs
    if not numbers:
        return np.empty(0, np.int64), Pairs.joined([])
    segments = Segments(job.work, names, bounds_of(counts), [range(len(numbers))])
    sizes = segments.column("sizes")
    corpus = Corpus(list(map(str, numbers)), sizes, sizes, segments.sets[0], None)
    search = join_segments(job, segments, corpus, settings)
    return np.array(numbers), search.pairs(settings.max_pairs)


def find(store: Transaction, sought: SearchTerms, ngram: int) -> Iterator[tuple[int, Facts, str]]:
    """Yields the number, facts and text of each message that meets the conditions.

    A phrase matches either as it was typed, or under the word rules by which messages are compared.
    """
    phrase = as_stored(sought.phrase or "")
    words = hash_tokens([stable_part(phrase)], SpamWordRules()).hashes
    typed = r"\s+".join(map(re.escape, phrase.split()))
    as_typed = re.compile(rf"(?<!\w){typed}(?!\w)", re.IGNORECASE).search
    exact = _literal_parts(phrase)
    for batch in in_batches(_candidates(store, sought, hash_runs(words, ngram))):
        facts = {n: each for n, each in stored_facts(store, batch).items() if sought.admits(each)}
        texts = stored_texts(store, list(facts))
        bounds, hashes = hash_tokens(list(map(stable_part, texts.values())), SpamWordRules())
        for place, (number, text) in enumerate(texts.items()):
            wording = hashes[bounds[place] : bounds[place + 1]].tobytes()
            # Searching the bytes of the word hashes finds the phrase's words in sequence.
            has_words = len(words) and words.tobytes() in wording
            is_there = has_words and all(part in text.lower() for part in exact)
            if not sought.phrase or is_there or as_typed(text):
                yield number, facts[number], text


def _literal_parts(phrase: str) -> list[str]:
    """Returns the phrase's links, addresses and codes, which must match literally.

    The word rules drop these, but whoever searches for one means exactly that one.
    """
    parts = [part.strip(string.punctuation) for part in phrase.lower().split()]
    bounds, _ = hash_tokens(list(map(stable_part, parts)), SpamWordRules())
    return [p for p, size in zip(parts, np.diff(bounds), strict=True) if not size or LINK.match(p)]


def _candidates(store: Transaction, sought: SearchTerms, shingles: UInt64s) -> list[int]:
    """Returns the messages that might match: all of them, if the index cannot narrow the search."""
    is_one_address = sought.network and sought.network.num_addresses == 1
    ip = str(sought.network.network_address) if sought.network and is_one_address else None
    terms = keys.of_terms(ip, sought.sender)
    lists = [store.postings(terms[n : n + 1], ALL).owners.tolist() for n in range(len(terms))]
    if len(shingles):
        # Looks up the rarest shingle that is indexed at all. Some may not be, where a recipient was
        # masked.
        holders = holder_counts(store, shingles)
        rarest = np.where(holders > 0, holders, ALL).argmin()
        lists.append(messages_with(store, shingles[[rarest]], 1))
    return sorted(set(lists[0]).intersection(*lists[1:])) if lists else store.numbers()
