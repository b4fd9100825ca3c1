"""Links the units that share too few words for the linker: rewritten ones, and translations."""

from collections.abc import Sequence
from itertools import chain, product

import numpy as np

from retold.meaning.chains import BEAD, Rule, Sentences, chains_from
from retold.meaning.model import Model
from retold.meaning.sentences import sentences_of, texts_of
from retold.meaning.vectors import Nearest, Numbered, quantised, unit
from retold.model.arrays import Flags, Floats, Int64s, Records, bounds_of, concatenated
from retold.text.tokeniser import Tokens

# Two editions are known to correspond, so a unit needs to be little alike if it is in its place.
_IN_ORDER = Rule(
    worth_a_look=0.35, convincing=0.6, least=0.25, surroundings=0.3, merging=0.01, unequal=0.1,
    skipping=0.02, doubt=0.35, accept=0.2, shapes=(*Rule().shapes, (1, 4), (4, 1)),
)  # fmt: skip
_MOVED = _IN_ORDER._replace(accept=0.05)
"""For what is left: a unit that has few rivals needs no chain."""
_CLEAR = 0.5
_SEEDS_A_UNIT = 3
_BESIDE = 2
"""So many linked units next to a free one are read too, since they show its place."""


def link_by_meaning(
    texts: Sequence[str], tokens: Tokens, a_units: int, is_linked: Flags, model: Model
) -> dict[tuple[int, int], float]:
    """The cosine of each new link. Units are numbered through both editions."""
    words = np.diff(tokens.bounds)
    is_read = np.convolve(~is_linked, np.ones(2 * _BESIDE + 1))[_BESIDE:-_BESIDE] > 0
    read = np.flatnonzero(is_read)
    if not len(read) or read[0] >= a_units or read[-1] < a_units:
        return {}
    vectors = _vectors(texts, tokens, read, model)
    edition = (read >= a_units).astype(np.int32)
    # Where units are left out between two that were read, a chain must end.
    stretch = np.cumsum((np.diff(read, prepend=0) > 1) | (np.diff(edition, prepend=0) > 0))
    units = Sentences(stretch.astype(np.int64), np.maximum(words[read], 1), vectors.__getitem__)
    numbered = Numbered(quantised(vectors), np.arange(len(read)), edition)
    links, is_free = dict[tuple[int, int], float](), np.ones(len(read), np.bool_)
    for rule in (_IN_ORDER, _MOVED):
        for bead in _beads(units, numbered, is_free, rule).tolist():
            a, b, similarity = slice(*bead[:2]), slice(*bead[2:4]), bead[4]
            if is_free[a].all() and is_free[b].all():
                is_free[a] = is_free[b] = False
                pairs = product(read[a].tolist(), read[b].tolist())
                links |= {pair: similarity for pair in pairs if not is_linked[list(pair)].all()}
    return links


def _beads(units: Sentences, numbered: Numbered, is_free: Flags, rule: Rule) -> Records:
    """Among the free units; those of the strongest chains first."""
    free = numbered.take(np.flatnonzero(is_free))
    (nearest := Nearest(free)).offer(free)
    found = nearest.found()[0][:, :_SEEDS_A_UNIT]
    x, y = free.numbers[np.nonzero(found >= 0)[0]], found[found >= 0]
    chains = chains_from(
        np.minimum(x, y), np.maximum(x, y), units, lambda a, b: is_free[a] & is_free[b], rule
    )
    chains.sort(key=lambda beads: -beads["gain"].sum())
    return concatenated([np.empty(0, BEAD), *map(_plausible, chains)])


def _plausible(beads: Records) -> Records:
    """A chain may cross unrelated text, so a weak bead needs clear ones on both sides."""
    is_clear = beads["similarity"] >= _CLEAR
    touches = (beads["a_end"][:-1] == beads["a_start"][1:]) & (
        beads["b_end"][:-1] == beads["b_start"][1:]
    )
    is_held = np.append(touches & is_clear[1:], False) & np.append(False, touches & is_clear[:-1])
    plausible: Records = beads[is_clear | is_held]
    return plausible


def _vectors(texts: Sequence[str], tokens: Tokens, units: Int64s, model: Model) -> Floats:
    """A unit's is the mean of its sentences', since the model reads only so much at a time."""
    offsets, parts = np.column_stack([tokens.starts, tokens.ends]), []
    for n in units.tolist():
        sentences = sentences_of(texts[n], offsets[tokens.bounds[n] : tokens.bounds[n + 1]])
        parts.append(
            list(texts_of(texts[n], sentences))
            if len(sentences) > 1
            else [" ".join(texts[n].split())]
        )
    flat = list(chain.from_iterable(parts))
    weighed = model.vectors(flat) * np.array([[len(each) + 1] for each in flat], np.float32)
    return unit(np.add.reduceat(weighed, bounds_of(list(map(len, parts)))[:-1]))
