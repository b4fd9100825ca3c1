"""Gives a store of version 1 today's answers, from the texts that it holds.

Its messages keep their numbers and campaigns. Their markup, and so their pictures and the links
behind their words, were never stored.
"""

from collections.abc import Sequence
from itertools import chain
from typing import Any, cast

import numpy as np
from msgspec.structs import replace

from retold.complaints import keys
from retold.complaints.backend import VERSION, Blob, Refiling, Transaction
from retold.complaints.changes import own_keys
from retold.complaints.masking import MASK, as_read_now, stable_part
from retold.complaints.matching import best_campaign
from retold.complaints.records import (
    blobs_of,
    in_batches,
    packed_text,
    stored_facts,
    stored_sets,
    stored_texts,
)
from retold.complaints.settings import StoreSettings
from retold.complaints.targets import targets_of
from retold.complaints.wording import LINKS_FADE_AT, shingles_of, with_targets
from retold.readers.mail.addresses import link_domains

Corrections = dict[int, dict[Blob, bytes]]


def as_upgraded(store: Transaction, settings: StoreSettings) -> Transaction:
    """For reading, which writes nothing. Its postings stay those of version 1."""
    return cast("Transaction", _Corrected(store, settings.ngram))


def upgrade(store: Transaction, settings: StoreSettings) -> StoreSettings:
    """It can be cut short and run again, and by several workers at once."""
    campaigns = store.campaigns()
    for batch in in_batches(campaigns):
        members = store.members(batch)
        changed = _corrections(store, list(chain(*members)), settings.ngram)
        for campaign, group in zip(batch, members, strict=True):
            if not changed.keys().isdisjoint(group):
                _refile(store, campaign, group, changed, settings.threshold)
    store.set_version(VERSION, replace(settings, last_by_text=max(campaigns, default=0)))
    return store.settings() or settings


class _Corrected:
    def __init__(self, store: Transaction, ngram: int) -> None:
        self._store, self._ngram = store, ngram

    def __getattr__(self, name: str) -> Any:
        return getattr(self._store, name)

    def blobs(self, kind: Blob, numbers: Sequence[int]) -> list[bytes | None]:
        changed = {} if kind == "template" else _corrections(self._store, numbers, self._ngram)
        stored = zip(numbers, self._store.blobs(kind, numbers), strict=True)
        return [changed[n][kind] if n in changed else blob for n, blob in stored]


def _corrections(store: Transaction, numbers: Sequence[int], ngram: int) -> Corrections:
    found: Corrections = {}
    for batch in in_batches(numbers):
        before, sets = stored_texts(store, batch), stored_sets(store, "shingles", batch)
        texts = {
            number: text
            for number, old in before.items()
            if (text := as_read_now(old)) != old or 0 < len(sets[number]) < LINKS_FADE_AT
        }
        facts = stored_facts(store, list(texts))
        wordings = shingles_of(list(map(stable_part, texts.values())), ngram) if texts else []
        for (number, text), wording in zip(texts.items(), wordings, strict=True):
            shingles = with_targets(wording, targets_of(text))
            is_same = text == before[number] and np.array_equal(shingles, sets[number])
            if number in facts and not is_same:
                domains = _domains(facts[number].link_domains, before[number], text)
                corrected = replace(facts[number], link_domains=domains)
                found[number] = blobs_of(corrected, packed_text(text), shingles)
    return found


def _domains(stored: tuple[str, ...], before: str, after: str) -> tuple[str, ...]:
    """The gateways give way to the sites that they wrapped."""
    old, new = (link_domains(text.replace(MASK, "_"), []) for text in (before, after))
    kept = (domain for domain in stored if domain in new or domain not in old)
    return tuple(dict.fromkeys([*kept, *(domain for domain in new if domain not in old)]))


def _refile(
    store: Transaction, campaign: int, members: list[int], changed: Corrections, threshold: float
) -> None:
    """The oldest member's correction becomes the template. Those two change last and together, so
    that a second run finds the same left to do."""
    old = new = keys.unpacked(store.blobs("template", [campaign])[0])
    last = []
    if members[0] in changed:
        new = keys.unpacked(blob := changed[members[0]]["shingles"])
        filed = keys.of_template(new, best_campaign(store, new, threshold).core)
        stale = np.union1d(old, new)
        last = [Refiling(campaign, {"template": blob}, keys.of_any_template(stale), filed)]
    for batch in reversed([*in_batches([n for n in members if last or n in changed])]):
        facts, sets, refilings = (
            stored_facts(store, batch),
            stored_sets(store, "shingles", batch),
            [],
        )
        for number, fact in facts.items():
            blobs = changed.get(number, {})
            shingles = keys.unpacked(blobs["shingles"]) if blobs else sets[number]
            filed = own_keys(fact, shingles, new)
            stale = np.union1d(own_keys(fact, sets[number], old), filed)
            refilings.append(Refiling(number, blobs, stale, filed))
        store.refile(refilings + last * (batch[0] == members[0]))
