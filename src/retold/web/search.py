"""The routes of the search server. Those under /page serve its own page, and are not public."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

import fastapi
import numpy as np
from fastapi import FastAPI, Request, Response
from msgspec.structs import replace
from starlette.exceptions import HTTPException

from retold.api.compare import compare
from retold.api.index import Index
from retold.api.index_results import Addition, Entry
from retold.errors import InputError
from retold.execution.processes import Processes
from retold.execution.workers import usable_cores
from retold.index.catalogue import reading
from retold.readers.document import Document, ReadSettings
from retold.readers.intake import Intake
from retold.readers.rows import well_formed
from retold.reports.notes import reading_notes
from retold.reports.pages import render
from retold.reports.passages.page import page_data
from retold.reports.passages.pairs import most_telling
from retold.reports.passages.run import AlignRun
from retold.reports.tables import records_of
from retold.web import messages
from retold.web.application import answer, application, documented
from retold.web.bodies import Upload, parsed
from retold.web.lanes import Lane
from retold.web.uploads import keep, read_uploads

_LIGHT_CHARACTERS = 50_000
_MOST_ROWS = 10_000
_MOST_CHARACTERS_IN_ROWS = 50_000_000
_PAGE_TEXT_BYTES = 6_000_000

Showing = Callable[[Any, list[str]], object]
"""From a finished run, and notes on the uploads, to the body of the answer."""


@dataclass(frozen=True)
class Desk:
    """Does the work of the routes, each kind in its own lane."""

    index: Index
    reading: ReadSettings
    read_only: bool
    max_upload_mb: int
    kept_queries: Path | None
    helpers: Processes
    light: Lane = field(default_factory=lambda: Lane(usable_cores() + 1, 400))
    heavy: Lane = field(default_factory=lambda: Lane(max(usable_cores() // 2, 1), 16))
    uploading: Lane = field(default_factory=lambda: Lane(2, 64))
    writing: Lane = field(default_factory=lambda: Lane(1, 64))

    async def query(self, request: Request, show: Showing) -> Response:
        asked, uploads = await parsed(request, messages.Query)
        documents, notes = await self._documents(asked.text, asked.id, uploads)

        def work() -> Response:
            if self.kept_queries:
                files = [(upload.name, upload.data) for upload in uploads]
                for name, data in files or [("query.txt", documents[0].text.encode())]:
                    keep(self.kept_queries, name, data)
            run = self.index.query(documents, threads=1, **asked.options("id"))._run
            return answer(show(run, notes))

        return await self._lane_for(documents).run(work)

    async def compare(self, request: Request, show: Showing) -> Response:
        asked, uploads = await parsed(request, messages.TwoTexts)
        sides, notes = [], []
        for side, text in (("a", asked.a), ("b", asked.b)):
            own = [upload for upload in uploads if upload.field == side]
            documents, more = await self._documents(text, None if own else side, own, side)
            sides.append(documents)
            notes += more

        def work() -> Response:
            return answer(
                show(compare(sides[0], sides[1], threads=1, **asked.options())._run, notes)
            )

        return await self._lane_for(sides[0] + sides[1]).run(work)

    async def add(self, request: Request) -> Response:
        self._check_writable()
        asked, uploads = await parsed(request, messages.NewDocument)
        if asked.id is None and not uploads:
            raise InputError('Give the document an "id" and a "text", or upload a file.')
        documents, notes = await self._documents(asked.text, asked.id, uploads)
        documents = [replace(d, metadata=d.metadata | asked.metadata) for d in documents]
        done = await self.writing.run(
            lambda: self.index.add(documents, replace=asked.replace, threads=1)
        )
        done.notes.extend(notes)
        return answer(done)

    async def remove(self, identifier: str) -> Response:
        self._check_writable()
        await self.writing.run(lambda: self.index.remove(identifier))
        return answer(messages.Removed(identifier))

    def entries(self, search: str, offset: int, limit: int) -> Response:
        with reading(self.index.path) as catalogue:
            rows, total = catalogue.rows(search, offset, limit), catalogue.count(search)
        return answer(messages.Entries([Entry(*row[:6]) for row in rows], total))

    def stored(self, identifier: str) -> Response:
        document = self.index.get(identifier)
        return answer(messages.Stored(document.id, document.text, document.metadata))

    def _check_writable(self) -> None:
        if self.read_only:
            raise HTTPException(403, "This server is read-only.")

    def _lane_for(self, documents: Sequence[Document]) -> Lane:
        size = sum(len(document.text) + 1 for document in documents)
        return self.light if size <= _LIGHT_CHARACTERS else self.heavy

    async def _documents(
        self, text: str | None, name: str | None, uploads: list[Upload], field: str = "text"
    ) -> tuple[list[Document], list[str]]:
        if (text is None) == (not uploads):
            raise InputError(f'Give either "{field}" or an uploaded file.')
        if text is not None:
            return [Document(name or "query", well_formed(text))], []
        files, intake = [(upload.name, upload.data) for upload in uploads], Intake()
        readings = await self.uploading.run(
            lambda: read_uploads(self.helpers, files, self.reading, self.max_upload_mb)
        )
        documents = list(intake.admit(reading for file in readings for reading in file))
        if name is not None and len(documents) > 1:
            raise InputError('An "id" names one document, and the upload holds several.')
        return [replace(d, id=name or d.id) for d in documents], reading_notes(intake)


def search_application(desk: Desk) -> FastAPI:
    page = render(
        "server/search.html", name=desk.index.path.resolve().name, read_only=desk.read_only
    )
    app = application("retold search", well_formed(page))

    @app.post("/api/query", openapi_extra=documented(messages.Sources, messages.Query))
    async def query(request: Request) -> Response:
        """Find where the passages of a text or an uploaded file come from."""
        return await desk.query(request, _sources)

    @app.post("/api/compare", openapi_extra=documented(messages.Compared, messages.TwoTexts))
    async def compare_two(request: Request) -> Response:
        """Find what two texts or files share."""
        return await desk.compare(request, _compared)

    @app.get("/api/documents", openapi_extra=documented(messages.Entries))
    async def list_documents(
        search: str = "",
        offset: Annotated[int, fastapi.Query(ge=0, le=2**62)] = 0,
        limit: Annotated[int, fastapi.Query(ge=0, le=_MOST_ROWS)] = 1000,
    ) -> Response:
        """List the documents by id. `search` is sought in id, title and author."""
        return await desk.light.run(lambda: desk.entries(search, offset, limit))

    @app.post("/api/documents", openapi_extra=documented(Addition, messages.NewDocument))
    async def add_documents(request: Request) -> Response:
        """Add a text or uploaded files: all, or none."""
        return await desk.add(request)

    @app.get("/api/documents/{id:path}", openapi_extra=documented(messages.Stored))
    async def get_document(id: str) -> Response:
        return await desk.light.run(lambda: desk.stored(id))

    @app.delete("/api/documents/{id:path}", openapi_extra=documented(messages.Removed))
    async def remove_document(id: str) -> Response:
        return await desk.remove(id)

    @app.post("/page/query", include_in_schema=False)
    async def query_for_page(request: Request) -> Response:
        return await desk.query(request, _for_page)

    @app.post("/page/compare", include_in_schema=False)
    async def compare_for_page(request: Request) -> Response:
        return await desk.compare(request, _for_page)

    return app


def _sources(run: Any, notes: list[str]) -> messages.Sources:
    passages, notes = _rows(run, notes)
    duplicates = records_of(run.flagged.schema, run.flagged.columns)
    return messages.Sources(passages, duplicates, run.words, run.reused, notes)


def _compared(run: Any, notes: list[str]) -> object:
    matches, notes = _rows(run, notes)
    return {**run.scores(), "matches": matches, "notes": notes}


def _rows(run: AlignRun, notes: list[str]) -> tuple[list[Any], list[str]]:
    """As many as an answer may hold, and the notes."""
    spans = [np.subtract(*run.passages.offsets(side)[::-1], dtype=np.int64) for side in "ab"]
    sizes, chosen = spans[0] + spans[1] + 4 * run.settings.context, np.arange(len(run))
    if len(run) > _MOST_ROWS or sizes.sum() > _MOST_CHARACTERS_IN_ROWS:
        ranked = most_telling(run.passages, run.pairs)[:_MOST_ROWS]
        before = sizes[ranked].cumsum() - sizes[ranked]
        chosen = np.sort(ranked[before < _MOST_CHARACTERS_IN_ROWS])
    if len(chosen) < len(run):
        notes = [*notes, f"Only {len(chosen):,} of {len(run):,} passages fit in one answer."]
    return records_of(run.schema, run.rows(chosen.tolist())), notes + run.notes()


def _for_page(run: AlignRun, notes: list[str]) -> object:
    data, _ = page_data(run, _PAGE_TEXT_BYTES)
    return {"data": data, "headline": run.headline(), "notes": notes + run.notes()}
