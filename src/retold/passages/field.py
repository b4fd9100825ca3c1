"""A field is a set of stretches that are searched together, with the rule for which may pair."""

from typing import NamedTuple

import numpy as np

from retold.model.arrays import Flags, Int32s, Int64s, Records, UInt8s, bounds_of
from retold.passages.sides import Side
from retold.passages.symbols import Symbols
from retold.runtime.kernel import inner_kernel

STRETCH = np.dtype([("document", "i4"), ("start", "i8"), ("end", "i8"), ("series", "i4")])
"""A range of symbols that a passage may span: a document, or a part between ignored templates."""

EVERY_PAIR, ACROSS_SIDES, INSIDE_DOCUMENTS = range(3)


class Scope(NamedTuple):
    """Which stretches to compare. Of any pair, the later in `stretches` is side a."""

    stretches: Records
    pairing: int
    first_query: int = 0
    """For ACROSS_SIDES: the stretches before this one are compared with the rest."""
    searched: int | None = None
    """For a part of a larger scope: how many symbols a shingle must be rare among."""


class Field(NamedTuple):
    """A scope's symbols end to end. Stretch s has positions `bounds[s]` to `bounds[s + 1]`."""

    ids: Int32s
    weights: UInt8s
    bounds: Int64s
    document: Int32s
    series: Int32s
    is_query: Flags
    pairing: int


def lay_out(scope: Scope, symbols: Symbols) -> Field:
    stretches = scope.stretches
    spans = list(map(slice, stretches["start"].tolist(), stretches["end"].tolist())) or [slice(0)]
    return Field(
        np.concatenate([symbols.ids[span] for span in spans]),
        np.concatenate([symbols.weights[span] for span in spans]),
        bounds_of(stretches["end"] - stretches["start"]),
        stretches["document"].copy(),
        stretches["series"].copy(),
        np.arange(len(stretches)) >= scope.first_query,
        scope.pairing,
    )


def side_of(field: Field) -> Side:
    _, document = np.unique(field.document, return_inverse=True)
    sizes = np.bincount(document, np.diff(field.bounds)).astype(np.int64)
    return Side(field.ids, field.weights, field.bounds, field.document, sizes[document])


@inner_kernel
def may_pair(field: Field, a: int, b: int) -> bool:
    if field.pairing == INSIDE_DOCUMENTS:
        return bool(field.document[a] == field.document[b])
    if field.pairing == ACROSS_SIDES and field.is_query[a] == field.is_query[b]:
        return False
    return bool(field.series[a] != field.series[b])
