"""`retold.mail.read` and `retold.mail.open_store`: parse spam complaints, and store them."""

from __future__ import annotations

import math
import os
import re
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import fields
from datetime import timedelta
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, Unpack

import numpy as np
from msgspec.structs import asdict

from retold.api import jobs
from retold.api.mail_inputs import Messages, network_of, readings_of, seconds_in
from retold.complaints import changes, keys
from retold.complaints.backend import VERSION, Backend, NoStoreError, Transaction
from retold.complaints.campaigns import summaries, times_of_other_messages
from retold.complaints.embedded import Embedded
from retold.complaints.matching import similar_messages
from retold.complaints.records import Prepared, prepared, stored_facts
from retold.complaints.settings import StoreSettings
from retold.duplicates.settings import DedupSettings
from retold.model.errors import InputError, OutputError, SettingsError, missing_extra
from retold.model.problems import Command, Option
from retold.options.given import Options
from retold.options.keywords import takes
from retold.readers.document import ReadSettings
from retold.readers.intake import Intake
from retold.readers.mail.parallel import as_it_is
from retold.render.pages import PLAIN
from retold.results.base import Listing
from retold.results.mail import Added, Campaigns, Complaint, Found, SimilarPairs
from retold.runtime.workers import Workers, usable_cores

if TYPE_CHECKING:
    from retold.options import typed

_MESSAGES_PER_COMMIT = 200


@takes(jobs.MAIL_READ)
def read(messages: Messages, **options: Unpack[typed.Mail]) -> Listing[Complaint]:
    """Parse spam complaints (feedback reports) and ordinary mail into `Complaint` rows.

    A malformed message is listed in the result's `.skipped`. With `strict` it is an error.

    Args:
        messages: A `Path` to a message, an mbox, a Maildir or a folder; a message as `bytes`,
            `str` or `email.message.Message`; or a list or mapping of these.
    """
    intake, names = Intake(), [field.name for field in fields(Complaint)]
    documents = intake.admit(readings_of(messages, _read_settings(options), as_it_is))
    rows = [[{**d.metadata, "id": d.id, "text": d.text}[name] for name in names] for d in documents]
    return Listing(Complaint, rows, "message", intake=intake, views=PLAIN)


@takes(jobs.MAIL_STORE)
def open_store(store: str | os.PathLike[str], **options: Unpack[typed.OpenStore]) -> Store:
    """Open a store that keeps complaints and groups them into campaigns.

    The first `add` creates the store, and fixes its `threshold` and `ngram`.

    Args:
        store: A folder, or the URL of a Redis: `redis://`, `rediss://` or `unix://`.
    """
    given = Options(options, jobs.MAIL_STORE)
    return Store(_backend(store, given), given)


class Store:
    """Keeps complaints, and groups similar ones into campaigns. Get one from `open_store`.

    Threads and processes may share a store.
    """

    def __init__(self, backend: Backend, given: Options) -> None:
        self._backend, self._settings_if_new = backend, given.settings(StoreSettings)
        self._given = {n: v for n, v in asdict(self._settings_if_new).items() if n in given.values}

    @takes(jobs.MAIL_READ)
    def add(self, messages: Messages, **options: Unpack[typed.Mail]) -> Listing[Added]:
        """Store messages, and return an `Added` row with the number and campaign of each.

        Numbers are permanent. A message that was added before keeps its number and campaign, so
        after a failure the same call completes the job. `messages` is as for `read`.
        If all of them are malformed, it raises `InputError`.
        """
        return self._add(messages, _read_settings(options), None)

    @takes(jobs.MAIL_SIMILAR)
    def similar(
        self, *numbers: int | Iterable[int], **options: Unpack[typed.StoreSimilar]
    ) -> SimilarPairs:
        """List the messages that resemble those with these numbers, the most similar first.

        Without numbers, list every similar pair once. The rows are of type `Similar`. More pairs
        than `max_pairs` raise `OutputError`.
        """
        given = Options(options, jobs.MAIL_SIMILAR)
        asked = [
            int(n) for item in numbers for n in (item if isinstance(item, Iterable) else [item])
        ]
        with self._opened() as (store, stored):
            settings = given.settings(DedupSettings, threshold=stored.threshold, measure="dice")
            found = _pairs_with(store, asked, settings) if numbers else _all_pairs(store, settings)
            queried, a, b, similarity = found
            facts = stored_facts(store, np.union1d(a, b).tolist())
            notes = _notes(store)
        ids = {number: message.id for number, message in facts.items()}
        return SimilarPairs(ids, queried, a, b, similarity, remarks=notes, views=PLAIN)

    @takes(jobs.MAIL_FIND)
    def find(self, phrase: str | None = None, **options: Unpack[typed.Find]) -> Listing[Found]:
        """Find messages by phrase, source IP address or sender, and return `Found` rows.

        A message must meet all the conditions that are given.

        Args:
            phrase: Words of the text. A phrase of fewer than `ngram` words is slow to find,
                because every message must be read.
        """
        from retold.complaints import queries

        given = Options(options, jobs.MAIL_FIND)
        source_ip, sender = given["source_ip"], given["sender"]
        phrase, sender = (phrase or "").strip(), (sender or "").strip(" <>").lstrip("@").lower()
        if not (phrase or source_ip or sender):
            raise SettingsError("Give a phrase, a source IP address or a sender.")
        network = network_of(source_ip) if source_ip else None
        with self._opened() as (store, settings):
            sought = queries.SearchTerms(phrase or None, network, sender or None)
            found = list(queries.find(store, sought, settings.ngram))
            campaigns = store.campaigns_of([number for number, _, _ in found])
            notes = _notes(store)
        rows = [
            (f.id, number, campaign, f.date, f.source_ip, f.sender, f.subject, text)
            for (number, f, text), campaign in zip(found, campaigns, strict=True)
            if campaign
        ]
        return Listing(Found, rows, "message", remarks=notes, views=PLAIN)

    @takes(jobs.MAIL_CAMPAIGNS)
    def campaigns(self, **options: Unpack[typed.Campaigns]) -> Campaigns:
        """List the campaigns as `Campaign` rows, the largest first.

        The result's `.write("report.html")` draws them on a timeline.
        """
        from retold.render.campaigns import VIEWS

        min_size = Options(options, jobs.MAIL_CAMPAIGNS)["min_size"]
        with self._opened() as (store, settings):
            found = sorted(
                summaries(store, max(min_size, 1)), key=lambda summary: -len(summary.members)
            )
            smaller = times_of_other_messages(store, found) if min_size > 1 else []
            notes = _notes(store)
        return Campaigns(found, settings, min_size, smaller, remarks=notes, views=VIEWS)

    def expire(self, older_than: str | timedelta, *, dry_run: bool = False) -> int:
        """Remove the complaints older than an age such as "30d", and return how many there were.

        With `dry_run` they are only counted.
        """
        before = math.ceil(time.time() - seconds_in(older_than))
        with self._backend.transaction() as store:
            self._settings(store)  # raises if there is no store, which writing would create
            if dry_run:
                return len(store.numbers(before))
        with self._backend.transaction(writing=True) as store:
            return changes.expire(store, before)

    def close(self) -> None:
        """Release connections and files. No data is lost if this is never called."""
        self._backend.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __len__(self) -> int:
        with suppress(NoStoreError), self._opened() as (store, _):
            return store.count()
        return 0

    def __repr__(self) -> str:
        return f"<Store: {self._backend.name}>"

    def _add(
        self, messages: Messages, reading: ReadSettings, committed: Callable[[Any], None] | None
    ) -> Listing[Added]:
        """Do the work of `add`. `committed` is called with each batch's rows once it is stored."""
        intake, added = Intake(), []
        arriving = intake.admit_items(readings_of(messages, reading, prepared), Prepared)
        while batch := list(islice(arriving, _MESSAGES_PER_COMMIT)):
            # Imported late, so that the reading processes keep working while Numba loads.
            from retold.complaints.wording import shingles_of_messages

            rows = []
            with self._opened_to_add() as (store, settings):
                sets = shingles_of_messages(batch, settings.ngram)
                for message, shingles in zip(batch, sets, strict=True):
                    filed = changes.add(store, message, shingles, settings)
                    rows.append((message.facts.id, *filed.place, filed.similarity, filed.is_new))
            if committed:
                committed(rows)
            added += rows
        intake.expect_documents(len(added))
        return Listing(Added, added, "message", intake=intake, views=PLAIN)

    @contextmanager
    def _opened(self) -> Iterator[tuple[Transaction, StoreSettings]]:
        """Open a transaction for reading. An older store is presented in the current format."""
        with self._backend.transaction() as store:
            settings = self._settings(store)
            if store.version() < VERSION:
                from retold.complaints.upgrade import as_upgraded

                yield as_upgraded(store, settings), settings
            else:
                yield store, settings

    @contextmanager
    def _opened_to_add(self) -> Iterator[tuple[Transaction, StoreSettings]]:
        """Open a transaction for writing, and create or upgrade the store if needed."""
        from retold.complaints.upgrade import upgrade

        with self._backend.transaction(writing=True) as store:
            store.check_durable()
            # Read before the settings, since another worker may upgrade both in between.
            is_old = store.version() < VERSION
            settings = self._settings(store, self._settings_if_new)
            yield store, upgrade(store, settings) if is_old else settings

    def _settings(self, store: Transaction, proposed: StoreSettings | None = None) -> StoreSettings:
        """Return the store's settings, and refuse given options that differ from them.

        If the store has none yet, `proposed` become its settings.
        """
        settings = store.settings() or (store.settings(proposed) if proposed else None)
        if not settings and not store.has_lost():
            raise NoStoreError(self._backend.name)
        for name, value in self._given.items() if settings else ():
            if value != (stored := getattr(settings, name)):
                raise SettingsError(
                    f"{self._backend.name} was made with {name} = {stored}, and cannot use "
                    f"{value}. Leave it out, or name another store."
                )
        return settings or self._settings_if_new


def _notes(store: Transaction) -> list[str]:
    return ["Redis has lost part of this store, so answers may be incomplete."] * store.has_lost()


def _read_settings(options: Any) -> ReadSettings:
    return Options(options, jobs.MAIL_READ).settings(ReadSettings)


def _backend(store: str | os.PathLike[str], given: Options) -> Backend:
    """Open a folder, or a Redis if `store` looks like a URL. A one-letter scheme is a drive."""
    # A mistyped URL must not become a folder, whose name would show the password.
    scheme = re.match(r"(?i)\s*([\w+-]+(?=:/)|rediss?(?=:.*@))", os.fspath(store))
    if not scheme or len(scheme[1]) == 1:
        if "prefix" in given.values or store == "":
            raise SettingsError("A store is a folder or a redis:// URL. Only a URL takes a prefix.")
        if given["disposable"]:
            given.refuse(["disposable"], "applies only to a store in Redis, not to a folder")
        return Embedded(Path(store))
    if scheme[1] not in ("redis", "rediss", "unix") or not given["prefix"]:
        raise SettingsError(
            "A store is a folder, or a redis:// URL with a prefix that is not empty."
        )
    with missing_extra("redis", "A store in Redis"):
        from retold.complaints.in_redis import InRedis
    return InRedis(os.fspath(store), given["prefix"], given["disposable"])


def _pairs_with(store: Transaction, numbers: list[int], settings: DedupSettings) -> tuple[Any, ...]:
    """Find the messages that are similar to each of `numbers`.

    Returns those of `numbers` that have text, and then the arrays a, b and similarity.
    """
    queried, rows = [], list[tuple[int, int, float]]()
    for number in dict.fromkeys(numbers):
        [blob] = store.blobs("shingles", [number]) if 0 < number < 2**62 else [None]
        if blob is None:
            raise InputError(f"The store has no message {number}. It may have expired.")
        scores = similar_messages(store, keys.unpacked(blob), settings.threshold) if blob else {}
        queried += [number] if scores.pop(number, None) else []
        rows += [
            (number, other, scores[other]) for other in sorted(scores, key=lambda n: -scores[n])
        ]
        if len(rows) > settings.max_pairs:
            raise _too_many(settings)
    return queried, *(np.array([row[n] for row in rows], (int, int, float)[n]) for n in range(3))


def _all_pairs(store: Transaction, settings: DedupSettings) -> tuple[Any, ...]:
    """Find every similar pair in the store, in the form that `_pairs_with` returns."""
    from retold.complaints import queries

    numbers, pairs = queries.all_pairs(store, settings, Workers(usable_cores()))
    if pairs is None:
        raise _too_many(settings)
    return numbers.tolist(), numbers[pairs.a], numbers[pairs.b], pairs.similarity


def _too_many(settings: DedupSettings) -> OutputError:
    return OutputError(
        f"There are over {settings.max_pairs:,} pairs. ",
        Command("mail campaigns"),
        " needs none; or raise ",
        Option("max_pairs"),
        ".",
    )
