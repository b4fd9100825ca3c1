"""Ids for the units that have none. They must last, since decisions are filed under them."""

import hashlib
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import pairwise

from retold.readers.markup.units import Unit

_LEAST_KEPT = 0.5
_PLACES_TRIED = 3
_MOST_COMPARED = 300


def generate_ids(units: Sequence[Unit], side: str, avoided: Collection[str] = ()) -> None:
    """From the unit's words, so that an id outlasts edits to other units."""
    taken, copies = {*avoided, *(unit.id for unit in units)}, Counter[str]()
    for unit in units:
        if not unit.id:
            unit.id = stem = f"{side}-{hashlib.sha256(_words(unit).encode()).hexdigest()[:10]}"
            while unit.id in taken:
                copies[stem] += 1
                unit.id = f"{stem}-{copies[stem] + 1}"
            taken.add(unit.id)
            unit.generated = True


def inherit_ids(units: Sequence[Unit], earlier: Sequence[Unit], side: str) -> None:
    """A unit keeps its generated id when it is corrected, or when its words occur once more."""
    given = {unit.id for unit in units if not unit.generated}
    inherited = {
        new: earlier[old].id
        for old, new in _counterparts(earlier, units)
        if earlier[old].generated and earlier[old].id not in given
    }
    for number, unit in enumerate(units):
        unit.id = inherited.get(number, "") if unit.generated else unit.id
    generate_ids(units, side, {unit.id for unit in earlier})


def _counterparts(old: Sequence[Unit], new: Sequence[Unit]) -> Iterator[tuple[int, int]]:
    """Units that occur once in each are anchors. The others are compared between those."""
    old_keys, new_keys = ([_words(u) if u.generated else f"#{u.id}" for u in s] for s in (old, new))
    old_counts, new_counts = Counter(old_keys), Counter(new_keys)
    anchors = {key for key, count in new_counts.items() if count == old_counts[key] == 1}
    olds, news = _followers(old_keys, anchors), _followers(new_keys, anchors)
    for anchor, y in news.items():
        x = olds[anchor]
        if anchor:
            yield x.start - 1, y.start - 1
        if not x or not y:
            continue
        is_large = len(x) + len(y) >= _MOST_COMPARED
        between = old_keys[x.start : x.stop], new_keys[y.start : y.stop]
        matcher = SequenceMatcher(None, *between, autojunk=is_large)
        for _, start, end, first, stop in matcher.get_opcodes():
            left = list(x[start:end])
            for place in y[first:stop]:
                edits = (n for n in left[:_PLACES_TRIED] if _is_edit_of(old[n], new[place]))
                if (found := next(edits, None)) is not None:
                    yield found, place
                    del left[: left.index(found) + 1]


def _followers(keys: list[str], anchors: set[str]) -> dict[str, range]:
    """The places after each anchor, up to the next. The start counts as the anchor ""."""
    places = [-1, *(place for place, key in enumerate(keys) if key in anchors), len(keys)]
    return {keys[at] if at >= 0 else "": range(at + 1, stop) for at, stop in pairwise(places)}


def _words(unit: Unit) -> str:
    return unicodedata.normalize("NFC", " ".join(unit.text.split()))


def _is_edit_of(old: Unit, new: Unit) -> bool:
    """By pairs of letters in a short unit, where one correction changes many longer runs."""
    size = 2 if len(old.text) < 60 else 4
    x, y = ({t[n : n + size] for n in range(len(t))} for t in (_words(old), _words(new)))
    return len(x & y) >= _LEAST_KEPT * len(x | y)
