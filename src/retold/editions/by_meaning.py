"""Links the units that share too few words for the linker: rewritten ones, and translations."""

from collections.abc import Sequence
from itertools import chain, product

import numpy as np

from retold.meaning.chains import Rule, Sentences, chains_from
from retold.meaning.model import Model
from retold.meaning.sentences import sentences_of, texts_of
from retold.meaning.vectors import Nearest, Numbered, quantised, unit
from retold.model.arrays import Flags, Floats, Int64s, bounds_of
from retold.text.tokeniser import Tokens

# Two editions are known to correspond, so a unit needs to be little alike if it is in its place.
_RULE = Rule(
    worth_a_look=0.35, convincing=0.6, least=0.25, surroundings=0.3, merging=0.04, unequal=0.1,
    skipping=0.02, doubt=0.35, accept=0.2,
)  # fmt: skip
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
    everything = Numbered(quantised(vectors), np.arange(len(read)), edition)
    (nearest := Nearest(everything)).offer(everything)
    found = nearest.found()[0][:, :_SEEDS_A_UNIT]
    x, y = np.nonzero(found >= 0)[0], found[found >= 0]
    # Where units are left out between two that were read, a chain must end.
    stretch = np.cumsum((np.diff(read, prepend=0) > 1) | (np.diff(edition, prepend=0) > 0))
    units = Sentences(stretch.astype(np.int64), np.maximum(words[read], 1), vectors.__getitem__)
    chains = chains_from(np.minimum(x, y), np.maximum(x, y), units, lambda a, _: a >= 0, _RULE)

    links, is_taken = dict[tuple[int, int], float](), np.zeros(len(texts), np.bool_)
    for beads in sorted(chains, key=lambda beads: -beads["gain"].sum()):
        for a_start, a_end, b_start, b_end, similarity, *_ in beads.tolist():
            a, b = read[a_start:a_end], read[b_start:b_end]
            if not is_taken[both := np.append(a, b)].any():
                is_taken[both] = True
                pairs = product(a.tolist(), b.tolist())
                links |= {pair: similarity for pair in pairs if not is_linked[list(pair)].all()}
    return links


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
