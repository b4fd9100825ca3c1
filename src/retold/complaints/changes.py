"""Adds complaints to a store, and removes those that have expired."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from retold.complaints import keys
from retold.complaints.backend import Arrival, Place, Transaction
from retold.complaints.matching import best_campaign
from retold.complaints.records import (
    Facts,
    Prepared,
    blobs_of,
    in_batches,
    stored_facts,
    stored_sets,
)
from retold.complaints.settings import StoreSettings
from retold.model.arrays import UInt64s

if TYPE_CHECKING:
    from retold.complaints.wording import Shingles


class AddResult(NamedTuple):
    place: Place
    is_new: bool
    similarity: float | None
    """The similarity to its campaign's template, if this call made it join a campaign."""


def add(
    store: Transaction, message: Prepared, sets: "Shingles", settings: StoreSettings
) -> AddResult:
    """Puts the message in its best campaign or in a new one, unless it is stored already.

    If another worker starts or removes a campaign meanwhile, the choice is made again.
    """
    shingles, threshold = sets.whole, settings.threshold
    while True:
        place, epoch = store.look_up(message.digest)
        if place:
            return AddResult(place, False, None)
        campaign, similarity, template, core = best_campaign(store, shingles, threshold)
        # The templates of version 1 have no links or pictures mixed in, so try the text alone.
        if not campaign and settings.last_by_text and sets.of_text is not None:
            campaign, similarity, template, _ = best_campaign(
                store, sets.of_text, threshold, settings.last_by_text
            )
        blobs = blobs_of(message.facts, message.text, shingles)
        keys_of_message = message_keys(message.facts, shingles, template if campaign else shingles)
        template_keys = shingles[:0] if campaign else keys.of_template(shingles, core)
        arrival = Arrival(
            message.digest, message.arrival, blobs, keys_of_message, campaign, template_keys
        )
        if place := store.add(arrival, epoch):
            return AddResult(place, True, similarity)


def expire(store: Transaction, before: int) -> int:
    """Removes the messages that arrived before a time, and returns how many.

    A campaign keeps its number and its template until its last message goes.
    """
    removed = 0
    for batch in in_batches(store.numbers(before)):
        facts, sets = stored_facts(store, batch), stored_sets(store, "shingles", batch)
        campaigns = [campaign or 0 for campaign in store.campaigns_of(batch)]
        templates = stored_sets(store, "template", campaigns)
        rows = zip(batch, campaigns, strict=True)
        removed += store.remove(
            {n: message_keys(facts.get(n), sets[n], templates[c]) for n, c in rows}
        )
    for batch in in_batches(store.campaigns()):
        empty = [n for n, members in zip(batch, store.members(batch), strict=True) if not members]
        templates = stored_sets(store, "template", empty)
        store.remove_if_empty({n: keys.of_any_template(t) for n, t in templates.items()})
    return removed


def message_keys(facts: Facts | None, shingles: UInt64s, template: UInt64s) -> UInt64s:
    """Returns a message's keys: the shingles that its template lacks, its address and its sender.

    `facts` is None for a message that has been removed meanwhile.
    """
    lacking = shingles[:0]
    if template is not shingles:
        lacking = np.setdiff1d(shingles, template, assume_unique=True)
    terms = keys.of_terms(facts.source_ip, facts.sender) if facts else shingles[:0]
    return np.append(keys.of_message(lacking), terms)
