"""Runs the linker, and turns the overlaps of words that it finds into links between units."""

from collections.abc import Sequence

import msgspec
import numpy as np

from retold.editions.by_meaning import link_by_meaning
from retold.editions.edition import Edition
from retold.editions.linker import Linked, Linker
from retold.editions.pairing import UNPAIRED, positions_in
from retold.editions.words import Editions, prepare
from retold.meaning.model import Model
from retold.model.arrays import Int32s, Int64s
from retold.readers.markup.units import Unit
from retold.runtime.workers import Workers
from retold.text.rules import WordRules

PHRASE = np.dtype(("<i4", 4))
"""A run of equal words: its start and end in unit a's text, then in unit b's."""
_HALF_CERTAIN_MARGIN = 5
"""The margin at which a link's certainty is one half."""


class UnitLink(msgspec.Struct, frozen=True, array_like=True, gc=False):
    a: int
    b: int
    """`a` and `b` are indices of units, each within its own edition."""
    similarity: float
    certainty: float | None
    """From 0 to 1, or None if the linker did not find this link."""
    is_same: bool
    """Whether the two units have the same words in the same order."""
    phrases: bytes
    """What the units share, as packed `PHRASE` records."""


def words_of(a: Edition, b: Edition, rules: WordRules, workers: Workers) -> Editions:
    return prepare([u.text for u in a.units], [u.text for u in b.units], rules, workers)


def find_links(
    a: Edition, b: Edition, rules: WordRules, workers: Workers, model: Model | None = None
) -> list[UnitLink]:
    """Returns the links between two editions, sorted. A `model` adds links by meaning."""
    editions = words_of(a, b, rules, workers)
    links = links_of(editions, Linker(editions, workers).run())
    links += _by_meaning(a, b, editions, links, model) if model else []
    return sorted(
        [*links, *_identical_units(a.units, b.units, links)], key=lambda each: (each.a, each.b)
    )


def _by_meaning(
    a: Edition, b: Edition, editions: Editions, links: list[UnitLink], model: Model
) -> list[UnitLink]:
    """Returns links for what `links` leave. Their similarity is a cosine; they have no phrases."""
    texts, a_units = [unit.text for unit in (*a.units, *b.units)], len(a.units)
    is_linked = np.zeros(len(texts), np.bool_)
    is_linked[[n for each in links for n in (each.a, a_units + each.b)]] = True
    found = link_by_meaning(texts, editions.tokens, a_units, is_linked, model)
    cosines = {pair: round(min(max(cosine, 0), 0.99), 2) for pair, cosine in found.items()}
    return [
        UnitLink(x, y - a_units, cosine, cosine, False, b"") for (x, y), cosine in cosines.items()
    ]


def links_of(editions: Editions, linked: Linked) -> list[UnitLink]:
    """Gathers the overlaps into one link for each pair of units.

    Similarity is Dice's coefficient of the equal, aligned words. What a unit shares with its other
    links does not count against it, so both halves of a split can score 1.
    """
    overlaps, sizes = linked.overlaps, np.diff(editions.tokens.bounds)
    a, b = (editions.units_at(overlaps[f"{side}_start"]) for side in "ab")
    # Packing both units into one integer lets `unique` number the links.
    pairs, link_of = np.unique(a << 32 | b, return_inverse=True)
    a_units, b_units = pairs >> 32, pairs & 0xFFFFFFFF
    margins, words = np.zeros(len(pairs)), np.zeros(len(pairs))
    np.maximum.at(margins, link_of, linked.margins)
    # Dice's denominator: the words in the link's overlaps, plus its units' words in no overlap.
    for side, units, linked_units in (("a", a, a_units), ("b", b, b_units)):
        lengths = overlaps[f"{side}_end"] - overlaps[f"{side}_start"]
        unclaimed = sizes - np.bincount(units, lengths, len(sizes))
        words += np.bincount(link_of, lengths) + unclaimed[linked_units]
    phrases, shared = _phrases(editions, linked, link_of)
    is_one_run = np.array(list(map(len, phrases))) == PHRASE.itemsize
    columns = (
        a_units,
        b_units - editions.a_units,
        np.floor(20_000 * shared / words) / 10_000,  # downwards, so that 1 means no difference
        (margins / (margins + _HALF_CERTAIN_MARGIN)).round(4),
        is_one_run & (shared == sizes[a_units]) & (shared == sizes[b_units]),
    )
    return list(map(UnitLink, *(column.tolist() for column in columns), phrases))


def _phrases(editions: Editions, linked: Linked, link_of: Int64s) -> tuple[list[bytes], Int64s]:
    """Returns for each link its packed runs of equal, aligned words, and how many words they hold.

    `link_of` has the link of each overlap.
    """
    tokens, order = editions.tokens, np.lexsort((linked.overlaps["a_start"], link_of))
    overlaps, count = linked.overlaps[order], link_of.max(initial=-1) + 1
    a = positions_in(overlaps, "a")
    b: Int32s = linked.partner[a]
    is_equal = (b != UNPAIRED) & (tokens.words[a] == tokens.words[b])
    link_of = link_of[order].repeat(overlaps["a_end"] - overlaps["a_start"])[is_equal]
    a, b = a[is_equal], b[is_equal]
    # A run starts where either side jumps or the link changes, and ends before the next start.
    is_first = np.ones(len(a), np.bool_)
    is_first[1:] = (np.diff(a) != 1) | (np.diff(b) != 1) | (np.diff(link_of) != 0)
    is_last = np.roll(is_first, -1)
    edges = [e for s in (a, b) for e in (tokens.starts[s[is_first]], tokens.ends[s[is_last]])]
    runs = np.column_stack(edges).astype(PHRASE.base)
    bounds = link_of[is_first].searchsorted(np.arange(count + 1)).tolist()
    phrases = [runs[bounds[n] : bounds[n + 1]].tobytes() for n in range(count)]
    return phrases, np.bincount(link_of, minlength=count)


def _identical_units(a: Sequence[Unit], b: Sequence[Unit], links: list[UnitLink]) -> list[UnitLink]:
    """Links identical units that are unlinked and directly follow a link, or open both editions.

    Units such as "* * *" give no evidence, but are the same where both editions have them.
    """
    a_free = set(range(len(a))) - {each.a for each in links}
    b_free, identical = set(range(len(b))) - {each.b for each in links}, []
    for x, y in [(-1, -1), *((each.a, each.b) for each in links)]:
        while (x := x + 1) in a_free and (y := y + 1) in b_free and a[x].text == b[y].text:
            whole = np.array([0, len(a[x].text)] * 2, PHRASE.base).tobytes()
            identical.append(UnitLink(x, y, 1.0, 0.5, True, whole))
            a_free.remove(x)
            b_free.remove(y)
    return identical
