"""`retold.Index`: a corpus that is indexed on disk and searched many times.

Each method imports what it needs, so that opening an index is quick.
"""

from __future__ import annotations

import builtins
import dataclasses
import os
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from msgspec.structs import replace as with_fields

from retold.api import index_options, jobs
from retold.index.catalogue import Catalogue, Manifest, Row
from retold.index.folder import Folder, IndexConfig, Snapshot
from retold.index.upgrading import up_to_date
from retold.model.document import Document
from retold.model.errors import DamagedError, InputError, SettingsError
from retold.model.option import without
from retold.model.problems import Command, advice
from retold.options.given import FileValues, Options
from retold.options.keywords import takes
from retold.readers.collection import Collection, Documents, only_document
from retold.readers.document import Reading
from retold.readers.intake import Intake
from retold.readers.remote import local_only
from retold.readers.rows import well_formed
from retold.results.index import Addition, Entry

if TYPE_CHECKING:
    from retold.index.writer import Writer
    from retold.options import typed
    from retold.results.base import Listing
    from retold.results.groups import Pair
    from retold.results.query import QueryAlignment

Ids = str | Iterable[str]


class Index:
    """A corpus that is indexed once, kept in a folder, and searched for new documents' sources.

    There is nothing to close. Threads and processes may share an index, and each call sees every
    change that was finished before it. An index from an earlier release is rebuilt on first use.

    Options given here are defaults for the methods. The first `add` fixes the preset and the text
    options for the life of the index.

    Args:
        path: The folder. The first `add` creates it. Default: `data_directory` in `config`.

    Raises:
        RetoldError: The index is damaged or too new, or was created with other options.
    """

    @takes(jobs.INDEX)
    def __init__(
        self, path: str | os.PathLike[str] | None = None, **options: Unpack[typed.Index]
    ) -> None:
        self._options = Options(options, jobs.INDEX)
        path = self._options["data_directory"] if path is None else path
        if path is None or path == "":
            raise SettingsError("Name the index's folder, or give data_directory in the settings.")
        self._folder = Folder(local_only(Path(path)))
        self._checked_against: IndexConfig | None = None
        if snapshot := self._folder.snapshot():
            self._defaults(snapshot)

    @property
    def path(self) -> Path:
        return self._folder.path

    @takes(jobs.INDEX_ADD)
    def add(self, documents: Collection = None, **options: Unpack[typed.Add]) -> Addition:
        """Add documents, and return an `Addition` that lists what changed.

        If anything goes wrong, none is added. A document that is already stored with the same id
        and text is left as it is. A file's id is its path, starting at the last component of the
        path that was given. Texts without ids are numbered from 0.

        Args:
            documents: Any collection. Default: the `document_queue` of the settings file.
        """
        from retold.index.writer import Writer, locked
        from retold.passages.candidates.lookup import expect_model
        from retold.results.notes import reading_notes

        intake = Intake()
        # Wrong options and missing files are refused before the folder is made.
        call = index_options.call_options(options, jobs.INDEX_ADD, "add")
        snapshot = self._folder.snapshot() or self._empty_snapshot(call)
        given = self._merged_options(call, snapshot)
        index_options.refuse_other_defaults(call, snapshot.config.settings)
        to_add, replace = self._to_add(documents, given, snapshot, intake), given["replace"]
        with locked(self._folder):
            latest = self._folder.snapshot() or snapshot
            if latest.config.settings.text != snapshot.config.settings.text:
                raise SettingsError(f"{self.path} has just been made with other text options.")
            given = self._merged_options(call, latest)
            if model := index_options.model(given, latest.config.settings):
                expect_model(model, [each.sentences for each in latest.segments[:1]])
            writer = Writer(self._folder, latest, given.workers(), lambda: model)
            done = writer.add(intake.admit(to_add), replace)
        if model and not model.name:
            # The folder can record only a model's name, so this instance keeps the object.
            self._options = Options(
                self._options.values | {"model": given.values["model"]}, jobs.INDEX
            )
        skipped = {entry.place: entry.reason for entry in intake.skipped}
        notes = reading_notes(intake, done.wordless, latest.config.settings.text)
        return Addition(done.added, done.replaced, done.unchanged, skipped, notes)

    def remove(self, *ids: Ids) -> None:
        """Remove documents by id, and erase their text from the disk.

        If an id is unknown, none is removed.
        """
        from retold.index.writer import locked

        self._as_stored()
        with locked(self._folder):
            self._writer(self._folder, self._as_stored()).remove(
                name for item in ids for name in _id_list(item)
            )

    @takes(jobs.INDEX_QUERY)
    def query(self, documents: Collection, **options: Unpack[typed.Query]) -> QueryAlignment:
        """Find the passages that these documents share with the stored ones.

        Returns an `Alignment`, in which `a` is the query and `b` the stored document.

        Args:
            documents: A text, a `Path`, or any collection.
        """
        from retold.classic.pair import preset_with_limits
        from retold.passages.corpus import Indexed, read_corpus
        from retold.passages.pipeline import find_passages
        from retold.render.passages.page import VIEWS
        from retold.results.query import QueryAlignment
        from retold.runtime.job import Job

        call = index_options.call_options(options, jobs.INDEX_QUERY, "query")
        (snapshot, excluded), intake = (
            self._snapshot_and_rows(call.values.get("exclude", ())),
            Intake(),
        )
        given, stored = self._merged_options(call, snapshot), snapshot.config.settings
        settings = index_options.align_settings(given, stored)
        reading, rules = (
            index_options.read_settings(given, stored),
            snapshot.config.tokeniser.rules,
        )
        inputs = Documents(documents, "documents", reading, self.path)
        ignored = Documents(given.values.get("ignore", []), "ignore", reading, self.path)
        given.refuse_unused_reading(inputs, ignored)
        job, preset = (
            Job.in_memory(given.workers()),
            preset_with_limits(settings, index_options.model(given, stored)),
        )
        corpus = read_corpus(
            job, [inputs, None, ignored], rules, preset.unit, settings.series, intake
        )
        corpus = dataclasses.replace(
            corpus, index=[Indexed(*each) for each in snapshot.searched(excluded)]
        )
        is_default = settings.series == stored.align.series
        passages = find_passages(job, corpus, preset, settings, may_lack_series=is_default)
        facts = snapshot.manifest.documents, [row.id for row in excluded]
        return QueryAlignment(
            passages, settings, stored.text, None, *facts, intake=intake, views=VIEWS
        )

    @takes(jobs.INDEX_SIMILAR)
    def similar(self, documents: Collection, **options: Unpack[typed.Similar]) -> Listing[Pair]:
        """Find the stored documents that are near-duplicates of these documents.

        Returns `Pair` rows, in which `a` is the query and `b` the stored document.
        """
        from retold.duplicates.prefix_filter import Measure
        from retold.duplicates.settings import DedupSettings
        from retold.index.similar import find_similar
        from retold.render.pages import PLAIN
        from retold.results.base import Listing
        from retold.results.groups import Pair
        from retold.results.notes import reading_notes

        call = index_options.call_options(options, jobs.INDEX_SIMILAR, "similar")
        (snapshot, excluded), intake = (
            self._snapshot_and_rows(call.values.get("exclude", ())),
            Intake(),
        )
        given = self._merged_options(call, snapshot)
        settings = given.settings(DedupSettings)
        measure, signs = Measure.of(settings), not settings.no_symbols
        reading = index_options.read_settings(given, snapshot.config.settings)
        given.refuse_unused_reading(inputs := Documents(documents, "documents", reading, self.path))
        queries = intake.admit(inputs.readings(skip_metadata=True))
        rows, wordless = find_similar(snapshot, queries, signs, measure, excluded, given.workers())
        remarks = reading_notes(Intake(), wordless)
        return Listing(Pair, rows, "pair", intake=intake, remarks=remarks, views=PLAIN)

    def list(self) -> Listing[Entry]:
        """List the stored documents as `Entry` rows, sorted by id."""
        from retold.render.pages import PLAIN
        from retold.results.base import Listing

        with self._latest() as (_, catalogue):
            return Listing(Entry, catalogue.rows(), "document", views=PLAIN)

    def get(self, id: str) -> Document:
        """Return the stored document with this id, with its text and metadata."""
        [document] = self._documents_named(id)
        return document

    def check(self) -> None:
        """Check for damage: read every byte, and raise `InputError` if any is wrong."""
        from retold.index.checking import check_index

        self._as_stored()
        check_index(self._folder, self._options.workers())

    def rebuild(self) -> None:
        """Rebuild the index from its stored texts. This repairs damage, if those are intact."""
        from retold.index.writer import locked

        self._as_stored()
        with locked(self._folder):
            self._writer(self._folder, self._as_stored()).rebuild()

    def __len__(self) -> int:
        snapshot = self._folder.snapshot()
        return snapshot.manifest.documents if snapshot else 0

    def __iter__(self) -> Iterator[str]:
        return (entry.id for entry in (self.list() if len(self) else ()))

    def __contains__(self, id: object) -> bool:
        if not self._folder.holds_index():
            return False
        with self._latest() as (_, catalogue):
            return catalogue.find(well_formed(str(id))) is not None

    def __repr__(self) -> str:
        return f"Index({str(self.path)!r})"

    def _writer(self, folder: Folder, snapshot: Snapshot) -> Writer:
        from retold.index.writer import Writer

        model = partial(index_options.model, self._options, snapshot.config.settings)
        return Writer(folder, snapshot, self._options.workers(), model)

    def _documents(self) -> Iterator[Document]:
        return (each for segment in self._snapshot().segments for each in segment.documents())

    def _documents_named(self, ids: Ids) -> Iterator[Document]:
        snapshot, rows = self._snapshot_and_rows(ids, searching=False)
        return (snapshot.opened[row.segment].segment.document(row.number) for row in rows)

    def _accepts_query_options(self, options: dict[str, Any]) -> bool:
        """Whether `query` takes these options of `align`, and they agree with the stored ones."""
        try:
            self._merged_options(Options(options, jobs.INDEX_QUERY), self._snapshot())
        except SettingsError:
            return False
        return True

    def _snapshot(self) -> Snapshot:
        return self._snapshot_and_rows(())[0]

    def _as_stored(self) -> Snapshot:
        """Return the latest commit without upgrading it, even if an earlier release wrote it."""
        if (snapshot := self._folder.snapshot()) is None:
            raise self._no_index()
        return snapshot

    def _latest(
        self, searching: bool = False
    ) -> AbstractContextManager[tuple[Snapshot, Catalogue]]:
        """Open the latest commit and its catalogue, upgraded if an earlier release wrote them."""
        if not self._folder.holds_index():
            raise self._no_index()
        return up_to_date(self._folder, self._writer, searching)

    def _no_index(self) -> InputError:
        return InputError(
            f"{self.path}: there is no index yet.", advice(" ", Command("index add"), " makes one.")
        )

    def _snapshot_and_rows(
        self, ids: Ids, searching: bool = True
    ) -> tuple[Snapshot, builtins.list[Row]]:
        """Return the latest commit, and the catalogue's rows that locate these documents in it."""
        with self._latest(searching) as (snapshot, catalogue):
            return snapshot, [_row(catalogue, snapshot, name) for name in _id_list(ids)]

    def _empty_snapshot(self, call: Options) -> Snapshot:
        """Return a snapshot that stands in for the index before its first `add`."""
        given = Options(self._options.values | call.values, call.table)
        return Snapshot(IndexConfig(index_options.new_settings(given)), Manifest(0, 0, ()), {})

    def _defaults(self, snapshot: Snapshot) -> dict[str, Any]:
        """Return the constructor's options, without those that the first `add` has fixed.

        Those are checked against the stored settings instead, once.
        """
        if snapshot.manifest.generation and self._checked_against is not snapshot.config:
            index_options.refuse_conflicts(self._options, snapshot.config.settings)
            self._checked_against = snapshot.config
        return without(self._options.values, jobs.FIXED)

    def _merged_options(self, call: Options, snapshot: Snapshot) -> Options:
        """Return a call's options on top of the defaults.

        Options that the first `add` has fixed are checked against the stored ones, and left out.
        """
        if snapshot.manifest.generation:
            index_options.refuse_conflicts(call, snapshot.config.settings)
        defaults = FileValues(self._defaults(snapshot) | without(call.from_file, jobs.FIXED))
        return Options({**without(call.arguments, jobs.FIXED), "config": defaults}, call.table)

    def _to_add(
        self, documents: Collection, given: Options, snapshot: Snapshot, intake: Intake
    ) -> Iterator[Reading]:
        settings = index_options.read_settings(given, snapshot.config.settings)
        if documents is not None:
            given.refuse_unused_reading(
                inputs := Documents(documents, "documents", settings, self.path)
            )
            return inputs.with_short_ids()
        if "document_queue" not in self._options.values:
            raise SettingsError(
                "Name the documents to add, or give document_queue in the settings."
            )
        return (
            with_fields(only_document([file], f"document_queue: {name}", settings, intake), id=name)
            for name, file in self._options["document_queue"]
        )


def _id_list(ids: Ids | None) -> list[str]:
    if ids is None:
        return []
    names = ids if isinstance(ids, Iterable) and not isinstance(ids, str) else [ids]
    return [well_formed(str(name)) for name in names]


def _row(catalogue: Catalogue, snapshot: Snapshot, identifier: str) -> Row:
    """Look a document up in the catalogue, and check that its segment agrees."""
    row = catalogue.get(identifier)
    opened = snapshot.opened.get(row.segment)
    is_inside = opened and 0 <= row.number < opened.listed.documents
    if not (opened and is_inside) or opened.segment.lazy_document(row.number).id != row.id:
        raise DamagedError(catalogue.path, f"it has lost the place of {identifier!r}")
    return row
