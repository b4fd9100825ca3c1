"""Which unit of a corrected source is which of the earlier one, so that decisions stay with it."""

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
_LEAST_OF_LONGER = 0.2
_MOST_COMPARED = 300


class Succession:
    """A unit with a generated id inherits its earlier one, at once. Any other id is the source's
    to give, so there the decisions have to follow the unit."""

    def __init__(self, old: Edition, new: Edition, side: str, find_links: FindLinks) -> None:
        self._old, self._new, self._side = old, new, side
        heirs = _heirs(old, new, find_links)
        given = {unit.id for unit in new.units if not unit.generated}
        inherited = {
            heir: unit.id
            for number, heir in heirs.items()
            if (unit := old.units[number]).generated and unit.id not in given
        }
        for number, unit in enumerate(new.units):
            unit.id = inherited.get(number, "") if unit.generated else unit.id
        generate_ids(new.units, side, old.numbers)
        self._names = {old.units[number].id: new.units[heir].id for number, heir in heirs.items()}

    def renamings(self, decided: set[str]) -> dict[str, str]:
        """For the ids under which decisions are filed, those to file them under now.

        A decision about a unit that has gone must not pass to the next bearer of its id. It waits
        under an id made from the unit's words, by which it is found if the unit comes back.
        """
        old, new, continued = self._old, self._new, set(self._names.values())
        fresh = {id_from_words(u, self._side): u.id for u in new.units if u.id not in continued}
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
            elif name in fresh and name not in new.numbers:
                names[name] = fresh[name]
        generate_ids(list(gone.values()), self._side, {*decided, *new.numbers})
        names |= {name: unit.id for name, unit in gone.items()}
        return {name: now for name, now in names.items() if name != now}


def _heirs(old: Edition, new: Edition, find_links: FindLinks) -> dict[int, int]:
    """By the number of an old unit, that of the new one. The surest evidence comes first."""
    own = [{unit.id for unit in each.units if not unit.generated} for each in (old, new)]
    shared = set() if new.is_numbered else own[0] & own[1]
    trusted = set() if _has_shifted(old.units, new.units, shared) else shared
    heirs = dict(_in_place(old.units, new.units, trusted))
    heirs |= _by_linking(old.units, new.units, heirs, find_links)
    found = set(heirs.values())
    for number, unit in enumerate(new.units):
        if unit.id in shared and number not in found:
            heirs.setdefault(old.numbers[unit.id], number)
    return heirs


def _has_shifted(old: Sequence[Unit], new: Sequence[Unit], shared: set[str]) -> bool:
    """Whether an id has passed to another unit, as when paragraphs are numbered anew."""
    before, after = ({plain_words(unit): unit.id for unit in units} for units in (old, new))
    once = _once_in_each(*([plain_words(unit) for unit in units] for units in (old, new)))
    return any(before[key] != after[key] and {before[key], after[key]} & shared for key in once)


def _in_place(
    old: Sequence[Unit], new: Sequence[Unit], trusted: set[str]
) -> Iterator[tuple[int, int]]:
    """Units that occur once in each are anchors. The others are compared between those."""
    old_keys, new_keys = (
        [f"\0{unit.id}" if unit.id in trusted else plain_words(unit) for unit in units]
        for units in (old, new)
    )
    anchors = _once_in_each(old_keys, new_keys)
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
        for change, start, end, first, stop in matcher.get_opcodes():
            if change == "equal":
                yield from zip(x[start:end], y[first:stop], strict=True)
            elif (end - start) * (stop - first) <= _MOST_COMPARED:
                pairs = product(x[start:end], y[first:stop])
                scored = ((_likeness(old[m], new[n]), m, n) for m, n in pairs)
                yield from _best_first(each for each in scored if each[0] >= _LEAST_KEPT).items()


def _by_linking(
    old: Sequence[Unit], new: Sequence[Unit], heirs: dict[int, int], find_links: FindLinks
) -> dict[int, int]:
    """What is left may be moved, respelled, cut or split, which is the linker's own job."""
    olds = sorted(set(range(len(old))) - heirs.keys())
    news = sorted(set(range(len(new))) - set(heirs.values()))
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
    heirs, found = dict[int, int](), set()
    for _, old, new in sorted(scored, key=lambda each: -each[0]):
        if old not in heirs and new not in found:
            heirs[old] = new
            found.add(new)
    return heirs


def _once_in_each(old: list[str], new: list[str]) -> set[str]:
    counts = Counter(old)
    return {key for key, count in Counter(new).items() if count == counts[key] == 1}


def _followers(keys: list[str], anchors: set[str]) -> dict[str, range]:
    """The places after each anchor, up to the next. The start counts as the anchor ""."""
    places = [-1, *(place for place, key in enumerate(keys) if key in anchors), len(keys)]
    return {keys[at] if at >= 0 else "": range(at + 1, stop) for at, stop in pairwise(places)}


def _likeness(old: Unit, new: Unit) -> float:
    """By pairs of letters in a short unit, where one correction changes many longer runs."""
    size = 2 if len(old.text) < 60 else 4
    texts = (f" {plain_words(unit).casefold()}" for unit in (old, new))
    x, y = ({text[n : n + size] for n in range(len(text))} for text in texts)
    return len(x & y) / len(x | y)
