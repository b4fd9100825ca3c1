"""A project: the links of two editions, and the rules by which people change them."""

import threading
from collections.abc import Container, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from retold.editions.collation import Collation, Pair
from retold.editions.decisions import Entry, Log, Subject, checksum_of
from retold.editions.edition import Edition
from retold.editions.finder import Finder, manual_link
from retold.editions.links import UnitLink, words_of
from retold.editions.project_file import NoProjectError, ProjectFile, opened
from retold.editions.unit_tracking import FindLinks, UnitTracker
from retold.model.errors import ConflictError, InputError, OutputError
from retold.readers.dates import iso_time
from retold.readers.remote import local_only
from retold.readers.rows import well_formed
from retold.runtime.workers import Workers, usable_cores
from retold.text.rules import WordRules
from retold.text.settings import TextSettings

LONGEST_NOTE = 20_000
_PROPOSALS = 5


class Seen(NamedTuple):
    """What a person was looking at, so that a decision made on a stale page can be refused."""

    generation: int
    """Identifies the run of the linker."""
    revision: int
    """The subject's `Log.revision`."""


class Project:
    """A project's folder, with its collation cached.

    Threads and processes may share a project. Each call sees every change finished before it.
    """

    def __init__(self, folder: Path) -> None:
        self.folder, self.settings = local_only(folder), TextSettings()
        self._lock, self.generation = threading.RLock(), 0
        self._collation = Collation(Edition("", []), Edition("", []), {}, Log())
        self._finder: Finder | None = None
        self._trackers: list[UnitTracker] = []

    def current(self) -> Collation:
        with self._opened() as (_, collation):
            return collation

    def markup(self, side: str) -> str | None:
        with self._opened() as (file, _):
            return file.markup(side)

    def finder(self) -> tuple[Finder, Collation]:
        """Returns the search index, with the collation that it is for.

        The index is built when first asked for, and again after each linking.
        """
        with self._lock:
            collation = self.current()
            if not self._finder:
                rules = WordRules(self.settings)
                words = words_of(collation.a, collation.b, rules, Workers(usable_cores()))
                self._finder = Finder(words, rules)
            return self._finder, collation

    def proposals(self, side: int, name: str) -> tuple[list[UnitLink], Collation]:
        """Returns links that the named unit might have but lacks, and their collation."""
        finder, collation = self.finder()
        unit, partners = collation.number_of(side, name), collation.partners[side]
        # The finder numbers b's units after a's. These are the offsets of this side and the other.
        start, other_start = (0, len(collation.a.units))[:: -1 if side else 1]
        row = collation.row_of(side, unit)
        near = [n for each in collation.rows[max(row - 2, 0) : row + 3] for n in each[1 - side]]
        count = _PROPOSALS + len(partners.get(unit, ()))
        found = finder.proposals(start + unit, count, [other_start + n for n in near])
        fresh = [link for link in found if link.phrases and (link.a, link.b) not in collation.links]
        return fresh[:_PROPOSALS], collation

    def link_between(self, collation: Collation, pair: Pair) -> UnitLink:
        """Returns what these two units share, whether or not they are linked."""
        texts = collation.a.units[pair[0]].text, collation.b.units[pair[1]].text
        return collation.known.get(pair) or manual_link(*pair, texts, WordRules(self.settings))

    def decide(self, subject: Subject, value: str, who: str, seen: Seen | None = None) -> Entry:
        """Logs a verdict or a note, and returns its entry.

        Raises `ConflictError` if what was `seen` is out of date.
        """
        if len(value) > LONGEST_NOTE:
            raise InputError(
                f"The note has {len(value):,} characters, over the limit of {LONGEST_NOTE:,}."
            )
        with self._opened(writing=True) as (file, collation):
            if seen:
                self._check_generation(seen.generation)
            sides = enumerate(subject[:2])
            is_link = subject.field == "verdict" or (subject.a and subject.b)
            units = [collation.number_of(side, name) for side, name in sides if name or is_link]
            if not units:
                raise InputError("Name a unit of a, of b, or of both.")
            if seen and seen.revision != collation.log.revision(subject):
                latest = collation.log.latest.get(subject)
                by = f"{latest.who} has changed this" if latest else "This has changed"
                raise ConflictError(f"{by}, so your change was not saved. Look again first.")
            if is_link and (pair := (units[0], units[1])) not in collation.known:
                file.add_links([self.link_between(collation, pair)])
            texts = collation.texts_of(subject.a, subject.b)
            file.append(entry := _entry(collation.log, subject, value, who, 0, checksum_of(texts)))
            return entry

    def undo(
        self, who: str, seen: Seen | None = None, receipts: Container[str] | None = None
    ) -> Entry:
        """Takes back this person's last decision, or the last among `receipts`, and returns it.

        If `seen` is given, its revision must be that decision's number.
        """
        with self._opened(writing=True) as (file, collation):
            log, last = collation.log, collation.log.last_by(well_formed(who), receipts)
            if seen:
                self._check_generation(seen.generation)
            if seen and seen.revision != (last.number if last else 0):
                raise ConflictError("That is no longer your last decision. Nothing was undone.")
            if not last:
                raise InputError(f"{who} has no decision to undo.")
            file.append(_entry(log, last.subject, "", who, last.number, last.checksum))
            return last

    def elements(self) -> list[str]:
        """Returns the XML elements that were the units of the last linking, if there was one."""
        with suppress(NoProjectError), opened(self.folder) as file:
            return file.elements
        return []

    def match_units(self, a: Edition, b: Edition, find_links: FindLinks) -> None:
        """Prepares for linking: matches the units of `a` and `b` with those in the project.

        Units inherit their generated ids in place, and `store` then moves the decisions to any
        other new ids, so that each decision stays with its text.
        """
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise OutputError(f"{self.folder}: cannot make a folder: {error.strerror}.") from None
        try:
            old = self.current()
        except NoProjectError:
            return
        if old.log.entries and _is_source_of(a, old.b) and not _is_source_of(a, old.a):
            raise InputError(
                f"{self.folder} has {a.name} as B. Swap the two, or name another project."
            )
        self._trackers = [
            UnitTracker(old.a, a, "a", find_links),
            UnitTracker(old.b, b, "b", find_links),
        ]

    def store(self, found: Collation, settings: TextSettings, elements: Sequence[str]) -> Collation:
        """Replaces the editions and links by those `found`. Returns them with the decisions."""
        with self._lock, opened(self.folder, writing=True, making=True) as file:
            self.settings = settings
            if self._trackers and (entries := file.entries(0)):
                if file.generation != self.generation:
                    raise ConflictError(f"{self.folder} was linked by another run. Try again.")
                a, b = self._trackers
                file.rename_units(
                    a.renamings({e.a for e in entries}), b.renamings({e.b for e in entries})
                )
            collation = replace(found, known=dict(found.known), log=Log(file.entries(0)))
            for entry in collation.log.latest.values():
                if entry.a and entry.b and collation.has_units_of(entry):
                    pair = found.a.numbers[entry.a], found.b.numbers[entry.b]
                    collation.known[pair] = self.link_between(collation, pair)
            file.replace_editions(found.a, found.b, settings, elements)
            file.add_links(collation.known.values())
        return collation

    def _check_generation(self, generation: int) -> None:
        if generation != self.generation:
            raise ConflictError(
                "The editions have been linked again, so nothing was changed. Look again first."
            )

    @contextmanager
    def _opened(self, writing: bool = False) -> Iterator[tuple[ProjectFile, Collation]]:
        """Opens a transaction, and brings the cached collation up to date with the file."""
        with self._lock, opened(self.folder, writing) as file:
            # The last known decision is missing if an earlier copy of the file has been put back.
            cached = self._collation.log.entries
            is_intact = not cached or file.entries(after=len(cached) - 1)[:1] == [cached[-1]]
            if file.generation != self.generation or not is_intact:
                a, b, links = file.edition("a"), file.edition("b"), file.links(only_by_people=False)
                self._collation = Collation(a, b, links, Log())
                self.settings, self._finder = file.text_settings, None
                self.generation = file.generation
            old = self._collation
            if entries := file.entries(after=len(old.log.entries)):
                known = old.known | file.links(only_by_people=True)
                self._collation = replace(old, known=known, log=Log([*old.log.entries, *entries]))
            yield file, self._collation


def _is_source_of(new: Edition, old: Edition) -> bool:
    return bool(new.path) and (new.path == old.path or new.digest == old.digest)


def _entry(log: Log, subject: Subject, value: str, who: str, undoes: int, checksum: int) -> Entry:
    now = iso_time(datetime.now(UTC))
    said = well_formed(value), well_formed(who)
    return Entry(len(log.entries) + 1, *subject, *said, now, undoes, checksum)
