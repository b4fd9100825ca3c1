"""`retold.serve`, and its routes. Those under /page serve its own page, and are not public."""

import logging
import os
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Unpack

from fastapi import FastAPI, Query, Request, Response
from msgspec.structs import replace
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException

from retold.api import index_options, jobs
from retold.api.index import Index
from retold.index.folder import KEPT_QUERIES
from retold.model.document import Document
from retold.model.errors import InputError
from retold.model.problems import Command
from retold.options.given import Options
from retold.options.keywords import takes
from retold.options.shared import Listening
from retold.readers.document import ReadSettings
from retold.readers.intake import Intake
from retold.readers.remote import local_only
from retold.readers.rows import well_formed
from retold.render.pages import render
from retold.results.index import Addition
from retold.results.notes import reading_notes
from retold.results.wording import counted
from retold.runtime.workers import usable_cores
from retold.web import messages
from retold.web import search_work as work
from retold.web.application import answer, application, documented
from retold.web.bodies import Upload, parsed
from retold.web.listening import bound, run
from retold.web.pool import Pool
from retold.web.uploads import keep, read_uploads

if TYPE_CHECKING:
    from retold.options import typed

_LIGHT_CHARACTERS = 50_000
_MOST_USUAL_PROCESSES = 8


@takes(jobs.SERVE)
def serve(path: str | os.PathLike[str] | None = None, **options: "Unpack[typed.Serve]") -> None:
    """Serve an index over HTTP, as JSON routes and as a web page, until interrupted.

    Args:
        path: The index's folder, or an empty one. Default: `data_directory` in `config`.
    """
    given = Options(options, jobs.SERVE)
    listening, read_only = given.settings(Listening), given["read_only"]
    index = Index(path, **given.passed_on(jobs.INDEX))
    keeps = "query_docs" in given.values if given["keep_queries"] is None else given["keep_queries"]
    kept_in = Path(given["query_docs"] or index.path / KEPT_QUERIES) if keeps else None
    kept_in = kept_in and local_only(kept_in)
    if not index.path.is_dir():
        raise InputError(
            f"{index.path}: no such folder. ", Command("index add"), " makes an index."
        )

    with bound(listening) as listener, suppress(KeyboardInterrupt):
        if not read_only and not index._folder.holds_index():
            index.add([])
        served = work.Served.of(index)
        reading = index_options.reading(given, index._snapshot().purpose.settings)
        service = _Service(served, reading, read_only, listening.max_upload_mb, kept_in)
        with closing(service):
            logging.getLogger("retold").info("Starting, which takes longer the first time.")
            service.light.warm_up(work.warm_up, served)
            run(_application(service), listener, listening, counted(len(index), "document"))


@dataclass
class _Service:
    """Takes in requests, and sends each to the pool for its kind of work."""

    served: work.Served
    reading: ReadSettings
    read_only: bool
    max_upload_mb: int
    kept_queries: Path | None

    def __post_init__(self) -> None:
        cores = self.reading.threads or min(usable_cores(), _MOST_USUAL_PROCESSES)
        self.light = Pool(max(cores, 2), most_waiting=400, seconds=120)
        self._heavy = Pool(max(cores // 2, 1), most_waiting=16, seconds=600, yields=True)
        self._uploading = Pool(2, most_waiting=64, seconds=120)
        self._writing = Pool(1, most_waiting=64, seconds=3600, yields=True)

    def close(self) -> None:
        for pool in (self.light, self._heavy, self._uploading, self._writing):
            pool.close()

    def writer(self) -> Pool:
        if self.read_only:
            raise HTTPException(403, "This server is read-only.")
        return self._writing

    async def search(
        self,
        request: Request,
        kind: type[messages.Query | messages.Likeness],
        job: Callable[..., bytes],
    ) -> Response:
        asked, uploads = await parsed(request, kind)
        documents, notes = await self.documents(asked.text, asked.id, uploads)
        if self.kept_queries:
            for upload in uploads or [Upload("text", "query.txt", documents[0].text.encode())]:
                await run_in_threadpool(keep, self.kept_queries, upload.name, upload.data)
        pool = self._pool_for(documents)
        return answer(await pool.run(job, self.served, documents, asked.options("id"), notes))

    async def compare(self, request: Request, show: work.Show) -> Response:
        asked, uploads = await parsed(request, messages.TwoTexts)
        sides, notes = [], []
        for side, text in (("a", asked.a), ("b", asked.b)):
            files = [upload for upload in uploads if upload.field == side]
            documents, more = await self.documents(text, None if files else side, files, side)
            sides.append(documents)
            notes += more
        pool = self._pool_for(sides[0] + sides[1])
        return answer(await pool.run(work.compare_two, *sides, asked.options(), show, notes))

    async def documents(
        self, text: str | None, name: str | None, uploads: list[Upload], field: str = "text"
    ) -> tuple[list[Document], list[str]]:
        if (text is None) == (not uploads):
            raise InputError(f'Give either "{field}" or an uploaded file.')
        if text is not None:
            return [Document(name or "query", well_formed(text))], []
        files, intake = [(upload.name or "query", upload.data) for upload in uploads], Intake()
        readings = await self._uploading.run(read_uploads, files, self.reading, self.max_upload_mb)
        documents = list(intake.admit(readings))
        if name is not None and len(documents) > 1:
            raise InputError('An "id" names one document, and the upload holds several.')
        return [replace(d, id=name or d.id) for d in documents], reading_notes(intake)

    def _pool_for(self, documents: Sequence[Document]) -> Pool:
        size = sum(len(document.text) + 1 for document in documents)
        return self.light if size <= _LIGHT_CHARACTERS else self._heavy


def _application(service: _Service) -> FastAPI:
    served, name = service.served, well_formed(service.served.path.name)
    page = render("server/search.html", name=name, read_only=service.read_only)
    app = application("retold search", page)

    @app.post("/api/query", openapi_extra=documented(messages.Sources, messages.Query))
    async def query(request: Request) -> Response:
        """Find where the passages of a text or an uploaded file come from."""
        return await service.search(request, messages.Query, partial(work.query, work.as_sources))

    @app.post("/api/similar", openapi_extra=documented(messages.Similar, messages.Likeness))
    async def similar(request: Request) -> Response:
        """Find the stored near-duplicates of a text or an uploaded file."""
        return await service.search(request, messages.Likeness, work.similar)

    @app.post("/api/compare", openapi_extra=documented(messages.Compared, messages.TwoTexts))
    async def compare(request: Request) -> Response:
        """Find what two texts or files share."""
        return await service.compare(request, work.as_comparison)

    @app.get("/api/documents", openapi_extra=documented(messages.Entries))
    async def list_documents(
        search: str = "",
        offset: Annotated[int, Query(ge=0, le=2**62)] = 0,
        limit: Annotated[int, Query(ge=0, le=work.MOST_ROWS)] = 1000,
    ) -> Response:
        """List the documents by id. `search` is sought in id, title and author."""
        return answer(await service.light.run(work.entries, served, search, offset, limit))

    @app.post("/api/documents", openapi_extra=documented(Addition, messages.NewDocument))
    async def add_documents(request: Request) -> Response:
        """Add a text or uploaded files: all, or none."""
        writer = service.writer()
        asked, uploads = await parsed(request, messages.NewDocument)
        if asked.id is None and not any(upload.name for upload in uploads):
            raise InputError('Give the document an "id" and a "text", or upload a file.')
        documents, notes = await service.documents(asked.text, asked.id, uploads)
        documents = [replace(d, metadata=d.metadata | asked.metadata) for d in documents]
        return answer(await writer.run(work.add, served, documents, asked.replace, notes))

    @app.get("/api/documents/{id:any}", openapi_extra=documented(messages.Stored))
    async def get_document(id: str) -> Response:
        return answer(await service.light.run(work.stored, served, id))

    @app.delete("/api/documents/{id:any}", openapi_extra=documented(messages.Removed))
    async def remove_document(id: str) -> Response:
        return answer(await service.writer().run(work.remove, served, id))

    @app.post("/page/query", include_in_schema=False)
    async def query_for_page(request: Request) -> Response:
        return await service.search(request, messages.Query, partial(work.query, work.for_page))

    @app.post("/page/compare", include_in_schema=False)
    async def compare_for_page(request: Request) -> Response:
        return await service.compare(request, work.for_page)

    return app
