"""Adds complaints to a store, and lets them expire."""

from typing import NamedTuple

import msgspec
import numpy as np

from retold.complaints import keys
from retold.complaints.backend import Arrival, Blob, Place, Transaction
from retold.complaints.matching import best_campaign
from retold.complaints.records import Facts, Prepared, in_batches, stored_facts
from retold.execution.arrays import UInt64s


class Filed(NamedTuple):
    place: Place
    is_new: bool
    similarity: float | None
    """To its campaign's template, if it has just joined one."""


def add(store: Transaction, message: Prepared, shingles: UInt64s, threshold: float) -> Filed:
    """If another worker starts a campaign meanwhile, the choice is made again."""
    while True:
        place, epoch = store.look_up(message.digest)
        if place:
            return Filed(place, False, None)
        campaign, similarity, template, core = best_campaign(store, shingles, threshold)
        blobs: dict[Blob, bytes] = {
            "facts": msgspec.json.encode(message.facts),
            "text": message.text,
            "shingles": keys.packed(shingles),
        }
        own = _own_keys(message.facts, shingles, template if campaign else shingles)
        filed = np.append(keys.core(shingles[core]), keys.rest(shingles[~core]))
        arrival = Arrival(
            message.digest,
            message.facts.time,
            blobs,
            own,
            campaign,
            filed[: 0 if campaign else None],
        )
        if place := store.add(arrival, epoch):
            return Filed(place, True, similarity)


def expire(store: Transaction, before: int) -> int:
    """A campaign keeps its number and its template until its last message goes."""
    removed = 0
    for batch in in_batches(store.numbers(before)):
        facts, campaigns = stored_facts(store, batch), store.campaigns_of(batch)
        templates = map(keys.unpacked, store.blobs("template", [each or 0 for each in campaigns]))
        sets = map(keys.unpacked, store.blobs("shingles", batch))
        rows = zip(batch, sets, templates, strict=True)
        removed += store.remove({n: _own_keys(facts[n], *both) for n, *both in rows if n in facts})
    for batch in in_batches(store.campaigns()):
        empty = [n for n, members in zip(batch, store.members(batch), strict=True) if not members]
        rows_of_empty = zip(empty, map(keys.unpacked, store.blobs("template", empty)), strict=True)
        store.remove_if_empty({n: np.append(keys.core(t), keys.rest(t)) for n, t in rows_of_empty})
    return removed


def _own_keys(facts: Facts, shingles: UInt64s, template: UInt64s) -> UInt64s:
    lacking = shingles[:0]
    if template is not shingles:
        lacking = np.setdiff1d(shingles, template, assume_unique=True)
    return np.append(keys.own(lacking), keys.of_terms(facts.source_ip, facts.sender))
