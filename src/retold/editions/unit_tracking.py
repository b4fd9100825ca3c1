"""Matches the units of a corrected source with the earlier ones, so that decisions stay with them.

The *successor* of an old unit is the new unit that continues it, edited or not.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import pairwise, product

import numpy as np

from retold.editions.edition import Edition
from retold.editions.ids import generate_ids, id_from_words, plain_words
from retold.editions.links import PHRASE, UnitLink
from retold.readers.markup.units import Unit

FindLinks = Callable[[Edition, Edition], list[UnitLink]]

_LEAST_KEPT = 0.5
"""The least similarity of a successor, or the least share of the shorter unit in a link."""
_LEAST_OF_LONGER = 0.2
_MOST_COMPARED = 300
"""Bounds the quadratic comparisons between two anchors."""


class UnitTracker:
    """Tracks the units of one edition from its `old` version to its `new` one.

    A successor inherits a generated id: the constructor sets it in `new`. Any other id comes from
    the source and cannot be changed, so there the decisions must move; see `renamings`.
    """

    def __init__(self, old: Edition, new: Edition, side: str, find_links: FindLinks) -> None:
        self._old, self._new, self._side = old, new, side
        successors = _successors(old, new, find_links)
        given = {unit.id for unit in new.units if not unit.generated}
        inherited = {
            successor: unit.id
            for number, successor in successors.items()
            if (unit := old.units[number]).generated and unit.id not in given
        }
        for number, unit in enumerate(new.units):
            unit.id = inherited.get(number, "") if unit.generated else unit.id
        generate_ids(new.units, side, old.numbers)
        self._names = {
            old.units[number].id: new.units[successor].id
            for number, successor in successors.items()
        }

    def renamings(self, decided: set[str]) -> dict[str, str]:
        """Returns the new id for each of the `decided` ids, those in decisions, that must change.

        A decision about a unit that has gone must not pass to the next unit that gets its id. It is
        kept under an id made from the unit's words, by which it is found if the unit comes back.
        """
        old, new, continued = self._old, self._new, set(self._names.values())
        added = {id_from_words(u, self._side): u.id for u in new.units if u.id not in continued}
        names, gone = {}, {}
        for name in sorted(decided - {""}):
            if name in self._names:
                names[name] = self._names[name]
            elif name in old.numbers:
                unit = old.units[old.numbers[name]]
                if name in new.numbers or (new.is_numbered and not unit.generated):
                    gone[name] = Unit("", unit.text)
            elif name in continued:
                gone[name] = Unit("", name)
            elif name in added and name not in new.numbers:
                names[name] = added[name]
        generate_ids(list(gone.values()), self._side, {*decided, *new.numbers})
        names |= {name: unit.id for name, unit in gone.items()}
        return {name: now for name, now in names.items() if name != now}


def _successors(old: Edition, new: Edition, find_links: FindLinks) -> dict[int, int]:
    """Returns the index of each old unit's successor, if it has one.

    The surest evidence is used first: ids that have not shifted and text in the same place, then
    the linker, and last any id that both versions have.
    """
    source_ids = [{unit.id for unit in each.units if not unit.generated} for each in (old, new)]
    shared = set() if new.is_numbered else source_ids[0] & source_ids[1]
    trusted = set() if _has_shifted(old.units, new.units, shared) else shared
    successors = dict(_in_place(old.units, new.units, trusted))
    successors |= _by_linking(old.units, new.units, successors, find_links)
    found = set(successors.values())
    for number, unit in enumerate(new.units):
        if unit.id in shared and number not in found:
            successors.setdefault(old.numbers[unit.id], number)
    return successors


def _has_shifted(old: Sequence[Unit], new: Sequence[Unit], shared: set[str]) -> bool:
    """Whether a `shared` id has passed to another unit, as when paragraphs are renumbered."""
    before, after = ({plain_words(unit): unit.id for unit in units} for units in (old, new))
    once = _once_in_each(*([plain_words(unit) for unit in units] for units in (old, new)))
    return any(before[key] != after[key] and {before[key], after[key]} & shared for key in once)


def _in_place(
    old: Sequence[Unit], new: Sequence[Unit], trusted: set[str]
) -> Iterator[tuple[int, int]]:
    """Yields pairs of old and new indices, as a patience diff would find them.

    Units whose `trusted` id or whose text occurs once in each version are anchors. The units after
    each anchor are compared by `difflib`, and those that it finds changed by their similarity.
    """
    old_keys, new_keys = (
        [f"\0{unit.id}" if unit.id in trusted else plain_words(unit) for unit in units]
        for units in (old, new)
    )
    anchors = _once_in_each(old_keys, new_keys)
    olds, news = _ranges_after(old_keys, anchors), _ranges_after(new_keys, anchors)
    for anchor, y in news.items():
        x = olds[anchor]
        if anchor:
            yield x.start - 1, y.start - 1
        if not x or not y:
            continue
        is_large = len(x) + len(y) >= _MOST_COMPARED
        between = old_keys[x.start : x.stop], new_keys[y.start : y.stop]
        matcher = SequenceMatcher(None, *between, autojunk=is_large)
        for change, start, end, first, stop in matcher.get_opcodes():
            if change == "equal":
                yield from zip(x[start:end], y[first:stop], strict=True)
            elif (end - start) * (stop - first) <= _MOST_COMPARED:
                pairs = product(x[start:end], y[first:stop])
                scored = ((_similarity(old[m], new[n]), m, n) for m, n in pairs)
                yield from _best_first(each for each in scored if each[0] >= _LEAST_KEPT).items()


def _by_linking(
    old: Sequence[Unit], new: Sequence[Unit], successors: dict[int, int], find_links: FindLinks
) -> dict[int, int]:
    """Finds successors for the remaining units, which may be moved, respelled, cut or split."""
    olds = sorted(set(range(len(old))) - successors.keys())
    news = sorted(set(range(len(new))) - set(successors.values()))
    if not olds or not news:
        return {}
    scored = []
    for link in find_links(
        Edition("", [old[n] for n in olds]), Edition("", [new[n] for n in news])
    ):
        phrases, m, n = np.frombuffer(link.phrases, PHRASE).tolist(), olds[link.a], news[link.b]
        # The space after each phrase counts, or many short phrases would weigh too little.
        kept = sum(end - start + 1 for start, end, *_ in phrases)
        shorter, longer = sorted([len(old[m].text), len(new[n].text)])
        if kept >= max(_LEAST_KEPT * shorter, _LEAST_OF_LONGER * longer):
            scored.append((kept, m, n))
    return _best_first(scored)


def _best_first(scored: Iterable[tuple[float, int, int]]) -> dict[int, int]:
    """Makes a one-to-one matching of (score, old, new) triples, greedily from the best score."""
    successors, found = dict[int, int](), set()
    for _, old, new in sorted(scored, key=lambda each: -each[0]):
        if old not in successors and new not in found:
            successors[old] = new
            found.add(new)
    return successors


def _once_in_each(old: list[str], new: list[str]) -> set[str]:
    counts = Counter(old)
    return {key for key, count in Counter(new).items() if count == counts[key] == 1}


def _ranges_after(keys: list[str], anchors: set[str]) -> dict[str, range]:
    """Returns the indices after each anchor, up to the next. The start has the empty key."""
    places = [-1, *(place for place, key in enumerate(keys) if key in anchors), len(keys)]
    return {keys[at] if at >= 0 else "": range(at + 1, stop) for at, stop in pairwise(places)}


def _similarity(old: Unit, new: Unit) -> float:
    """Returns the Jaccard similarity of the two units' character n-grams.

    Short units use bigrams, since one correction would change too many of their longer n-grams.
    """
    size = 2 if len(old.text) < 60 else 4
    texts = (f" {plain_words(unit).casefold()}" for unit in (old, new))
    x, y = ({text[n : n + size] for n in range(len(text))} for text in texts)
    return len(x & y) / len(x | y)
