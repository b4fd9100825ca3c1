"""Reads the option `only_pairs`, and finds the documents that its ids or file names refer to."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePath
from typing import NamedTuple

from retold.model.errors import InputError
from retold.model.problems import Message, Option
from retold.passages.corpus import Corpus
from retold.readers.document import Skipped
from retold.readers.lists import read_lines


class ListedPair(NamedTuple):
    """One entry of the list. `place` says where it stands, for messages."""

    place: str
    readings: list[tuple[str, str]]
    """The ways to split it into two names. There may be several, as names can hold commas and
    spaces."""
    may_be_header: bool = False


def listed_pairs(source: Path | Iterable[Sequence[object]]) -> list[ListedPair]:
    """The entries of a file with a pair on each line, or of a Python list of pairs."""
    if isinstance(source, Path):
        lines = read_lines(source)
        return [
            ListedPair(line.place, list(line.as_pairs()), may_be_header=n == 0 and len(lines) > 1)
            for n, line in enumerate(lines)
        ]
    listed = []
    for n, pair in enumerate(source):
        whole = isinstance(pair, tuple | list) and len(pair) == 2
        listed.append(
            ListedPair(f"only_pairs[{n}]", [(str(pair[0]), str(pair[1]))] if whole else [])
        )
    return listed


class _Names:
    """Looks documents up by id or, failing that, by the end of their path."""

    def __init__(self, corpus: Corpus, numbers: range) -> None:
        self._by_id = {corpus.ids[number]: number for number in numbers}
        self._by_file_name: dict[str, list[str]] = defaultdict(list)
        for identifier in self._by_id:
            self._by_file_name[_parts(identifier)[-1]].append(identifier)

    def find(self, name: str, place: str) -> int | None:
        if name in self._by_id:
            return self._by_id[name]
        parts = _parts(name)
        matches = [
            identifier
            for identifier in self._by_file_name.get(parts[-1], [])
            if all(x == y for x, y in zip(parts[::-1], _parts(identifier)[::-1], strict=False))
        ]
        if len(matches) > 1:
            raise InputError(
                f"{place}: {name!r} could be {matches[0]} or {matches[1]}. Give more of its path."
            )
        return self._by_id[matches[0]] if matches else None


def resolve(
    listed: Iterable[ListedPair], corpus: Corpus, skipped: Iterable[Skipped]
) -> list[tuple[int, int]]:
    """The distinct pairs of document numbers that are listed. With references, the input is first.

    An entry that names no pair raises an error, unless it is a header or names a file that was
    `skipped`.
    """
    inputs = _Names(corpus, corpus.inputs)
    others = inputs if corpus.references is None else _Names(corpus, corpus.references)
    unreadable = {_parts(entry.place)[-1] for entry in skipped}
    pairs = set()
    for place, readings, may_be_header in listed:
        both_ways = (way for a, b in readings for way in ((a, b), (b, a)))
        for a_name, b_name in both_ways:
            a, b = inputs.find(a_name, place), others.find(b_name, place)
            if a is not None and b is not None:
                pairs.add((min(a, b), max(a, b)))
                break
        else:
            names = readings[0] if readings else ()
            unknown = [n for n in names if inputs.find(n, place) is others.find(n, place) is None]
            if may_be_header and len(unknown) == len(names):
                logging.getLogger("retold").warning(
                    "Took %s for a header: it names no input.", place
                )
            elif not unknown or not unreadable.issuperset(_parts(name)[-1] for name in unknown):
                raise InputError(f"{place}: ", _complaint(names, unknown))
    return sorted(pairs)


def _complaint(names: Sequence[str], unknown: Sequence[str]) -> str:
    """Says what is wrong with an entry that names no pair."""
    if not names:
        return "expected two ids or file names, with a space, tab or comma between."
    if unknown:
        return f"{unknown[0]!r} is not among the documents. Correct it, or add it to the inputs."
    return Message(
        "both documents are on the same side of ",
        Option("against"),
        ", so they are never compared.",
    )


def _parts(name: str) -> tuple[str, ...]:
    return PurePath(name.replace("\\", "/")).parts or (name,)
