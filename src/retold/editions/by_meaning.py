"""Links by meaning the units that share too few words for the linker: rewrites and translations.

Each unit takes the part of one sentence in `meaning/chains.py`. A *bead*, as in sentence alignment,
is a few consecutive units of one edition that correspond to a few of the other.
"""

from collections.abc import Sequence
from itertools import chain, product

import numpy as np

from retold.meaning.chains import BEAD, Rule, Sentences, chains_from
from retold.meaning.model import Model
from retold.meaning.sentences import sentences_of, texts_of
from retold.meaning.vectors import Nearest, Numbered, quantised, unit
from retold.model.arrays import Flags, Floats, Int64s, Records, bounds_of, concatenated
from retold.text.tokeniser import Tokens

# Two editions are known to correspond, so a weak similarity is enough for units that are in order.
_IN_ORDER = Rule(
    min_cosine=0.35, strong_seed=0.6, baseline=0.25, surroundings=0.3, merging=0.01, unequal=0.1,
    skipping=0.02, doubt=0.35, accept=0.2, shapes=(*Rule().shapes, (1, 4), (4, 1)),
)  # fmt: skip
_MOVED = _IN_ORDER._replace(accept=0.05)
"""For the second pass, in which few units are left to compete, so a lone bead is enough."""
_CLEAR_SIMILARITY = 0.5
_SEEDS_PER_UNIT = 3
_CONTEXT_UNITS = 2
"""So many linked units on each side of an unlinked one are read too, since they show its place."""


def link_by_meaning(
    texts: Sequence[str], tokens: Tokens, a_units: int, is_linked: Flags, model: Model
) -> dict[tuple[int, int], float]:
    """Returns the cosine of each new link, by its pair of units.

    Units are numbered through both editions: the first `a_units` are those of edition a.
    """
    words = np.diff(tokens.bounds)
    # The model reads the units that have an unlinked one within the context's distance.
    is_read = (
        np.convolve(~is_linked, np.ones(2 * _CONTEXT_UNITS + 1))[_CONTEXT_UNITS:-_CONTEXT_UNITS] > 0
    )
    read = np.flatnonzero(is_read)
    if not len(read) or read[0] >= a_units or read[-1] < a_units:
        return {}
    vectors = _vectors(texts, tokens, read, model)
    edition = (read >= a_units).astype(np.int32)
    # Numbers the runs of consecutive units of one edition. A chain must end where its run does.
    run = np.cumsum((np.diff(read, prepend=0) > 1) | (np.diff(edition, prepend=0) > 0))
    units = Sentences(run.astype(np.int64), np.maximum(words[read], 1), vectors.__getitem__)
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
    """Returns the beads among the free units, those of the strongest chains first."""
    free = numbered.take(np.flatnonzero(is_free))
    (nearest := Nearest(free)).offer(free)
    found = nearest.found()[0][:, :_SEEDS_PER_UNIT]
    # The seeds: each free unit, paired with each of its nearest ones. -1 means none.
    x, y = free.numbers[np.nonzero(found >= 0)[0]], found[found >= 0]
    chains = chains_from(
        np.minimum(x, y), np.maximum(x, y), units, lambda a, b: is_free[a] & is_free[b], rule
    )
    chains.sort(key=lambda beads: -beads["gain"].sum())
    return concatenated([np.empty(0, BEAD), *map(_plausible, chains)])


def _plausible(beads: Records) -> Records:
    """Keeps the beads of a chain that are clearly similar, or lie directly between two that are.

    A chain may cross unrelated text, so a weak bead is not trusted alone.
    """
    is_clear = beads["similarity"] >= _CLEAR_SIMILARITY
    touches = (beads["a_end"][:-1] == beads["a_start"][1:]) & (
        beads["b_end"][:-1] == beads["b_start"][1:]
    )
    is_between_clear = np.append(touches & is_clear[1:], False) & np.append(
        False, touches & is_clear[:-1]
    )
    plausible: Records = beads[is_clear | is_between_clear]
    return plausible


def _vectors(texts: Sequence[str], tokens: Tokens, units: Int64s, model: Model) -> Floats:
    """Returns a vector for each of `units`: the mean of its sentences' vectors, weighted by length.

    The model reads only so much text at a time, so it is not given a whole unit.
    """
    offsets, parts = np.column_stack([tokens.starts, tokens.ends]), []
    for n in units.tolist():
        sentences = sentences_of(texts[n], offsets[tokens.bounds[n] : tokens.bounds[n + 1]])
        parts.append(
            list(texts_of(texts[n], sentences))
            if len(sentences) > 1
            else [" ".join(texts[n].split())]
        )
    flat = list(chain.from_iterable(parts))
    weighted = model.vectors(flat) * np.array([[len(each) + 1] for each in flat], np.float32)
    # `reduceat` sums the rows of each unit's sentences.
    return unit(np.add.reduceat(weighted, bounds_of(list(map(len, parts)))[:-1]))
