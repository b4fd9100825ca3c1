"""Brings a store of format version 1 up to date, by shingling its stored texts again.

Its messages keep their numbers and campaigns. Their markup was never stored, so their pictures and
the links behind their words cannot be recovered.
"""

from collections.abc import Sequence
from itertools import chain
from typing import Any, cast

import numpy as np
from msgspec.structs import replace

from retold.complaints import keys
from retold.complaints.backend import VERSION, Blob, Reindexing, Transaction
from retold.complaints.changes import message_keys
from retold.complaints.masking import MASK, as_stored, stable_part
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
"""The new blobs of the messages that change, by number."""


def as_upgraded(store: Transaction, settings: StoreSettings) -> Transaction:
    """Returns a view of an old store that corrects blobs as they are read, and writes nothing.

    Its postings stay those of version 1.
    """
    return cast("Transaction", _CorrectedView(store, settings.ngram))


def upgrade(store: Transaction, settings: StoreSettings) -> StoreSettings:
    """Upgrades the store in place, and returns its new settings.

    It can be interrupted and run again, and several workers may run it at once.
    """
    campaigns = store.campaigns()
    for batch in in_batches(campaigns):
        members = store.members(batch)
        changed = _corrections(store, list(chain(*members)), settings.ngram)
        for campaign, group in zip(batch, members, strict=True):
            if not changed.keys().isdisjoint(group):
                _reindex_campaign(store, campaign, group, changed, settings.threshold)
    store.set_version(VERSION, replace(settings, last_by_text=max(campaigns, default=0)))
    return store.settings() or settings


class _CorrectedView:
    def __init__(self, store: Transaction, ngram: int) -> None:
        self._store, self._ngram = store, ngram

    def __getattr__(self, name: str) -> Any:
        return getattr(self._store, name)

    def blobs(self, kind: Blob, numbers: Sequence[int]) -> list[bytes | None]:
        changed = {} if kind == "template" else _corrections(self._store, numbers, self._ngram)
        stored = zip(numbers, self._store.blobs(kind, numbers), strict=True)
        return [changed[n][kind] if n in changed else blob for n, blob in stored]


def _corrections(store: Transaction, numbers: Sequence[int], ngram: int) -> Corrections:
    """Returns new blobs for the messages whose text or shingles differ under the current rules."""
    found: Corrections = {}
    for batch in in_batches(numbers):
        before, sets = stored_texts(store, batch), stored_sets(store, "shingles", batch)
        texts = {
            number: text
            for number, old in before.items()
            if (text := as_stored(old)) != old or 0 < len(sets[number]) < LINKS_FADE_AT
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
    """Returns the stored link domains, with gateways replaced by the sites that they wrapped."""
    old, new = (link_domains(text.replace(MASK, "_"), []) for text in (before, after))
    kept = (domain for domain in stored if domain in new or domain not in old)
    return tuple(dict.fromkeys([*kept, *(domain for domain in new if domain not in old)]))


def _reindex_campaign(
    store: Transaction, campaign: int, members: list[int], changed: Corrections, threshold: float
) -> None:
    """Rewrites a campaign's changed messages; or all of them, if its template changes.

    The oldest member's corrected shingles become the template. That member and the template change
    last and together, so that a run after an interruption finds the same work left to do.
    """
    old = new = keys.unpacked(store.blobs("template", [campaign])[0])
    template_update = []
    if members[0] in changed:
        new = keys.unpacked(blob := changed[members[0]]["shingles"])
        new_keys = keys.of_template(new, best_campaign(store, new, threshold).core)
        stale = np.union1d(old, new)
        template_update = [
            Reindexing(campaign, {"template": blob}, keys.of_any_template(stale), new_keys)
        ]
    for batch in reversed([*in_batches([n for n in members if template_update or n in changed])]):
        facts, sets, reindexings = (
            stored_facts(store, batch),
            stored_sets(store, "shingles", batch),
            [],
        )
        for number, fact in facts.items():
            blobs = changed.get(number, {})
            shingles = keys.unpacked(blobs["shingles"]) if blobs else sets[number]
            new_keys = message_keys(fact, shingles, new)
            stale = np.union1d(message_keys(fact, sets[number], old), new_keys)
            reindexings.append(Reindexing(number, blobs, stale, new_keys))
        store.reindex(reindexings + template_update * (batch[0] == members[0]))
