"""A document that is both an input and a reference is one document, and each pair is one pair."""

import numpy as np

from retold.model.arrays import Flags, Floats, Int64s, Records
from retold.passages.corpus import Corpus
from retold.passages.search import Found


def counted_once(corpus: Corpus, found: Found) -> Found:
    """Side b becomes the input, and of two ways round only the stronger stays."""
    if not corpus.shared_ids:
        return found
    pieces, duplicates = found.pieces.copy(), found.duplicates.copy()
    shift = corpus.origins(corpus.as_input[pieces["b"]]) - corpus.origins(pieces["b"])
    pieces["b_start"] += shift
    pieces["b_end"] += shift
    for rows in (pieces, duplicates):
        rows["b"] = corpus.as_input[rows["b"]]
    return found._replace(
        pieces=pieces[_stronger_way(pieces, pieces["score"])],
        duplicates=duplicates[_stronger_way(duplicates, duplicates["shingles"])],
    )


def _stronger_way(rows: Records, strengths: Floats) -> Flags:
    a, b = rows["a"].astype(np.int64), rows["b"].astype(np.int64)
    pair: Int64s = np.unique(np.minimum(a, b) << 32 | np.maximum(a, b), return_inverse=True)[1]
    forwards = a <= b
    ahead, back = (np.bincount(pair, way * (strengths + 1.0)) for way in (forwards, ~forwards))
    kept: Flags = forwards == (ahead >= back)[pair]
    return kept
