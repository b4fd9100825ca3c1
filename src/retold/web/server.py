"""`retold.serve`: the search server and its routes. Those under /page are private to its page.

Routes only parse requests. `service.py` hands the work to the processes of `pool.py`.
"""

import logging
import os
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Unpack

from fastapi import APIRouter, FastAPI, Query, Request, Response
from msgspec.structs import replace

from retold.api import index_options, jobs
from retold.api.index import Index
from retold.index.folder import KEPT_QUERIES
from retold.meaning.loading import has_extra
from retold.model.errors import InputError
from retold.model.problems import Command
from retold.options.given import Options
from retold.options.keywords import takes
from retold.options.shared import Listening
from retold.readers.remote import local_only
from retold.readers.rows import well_formed
from retold.render.pages import render
from retold.results.index import Addition
from retold.results.wording import counted
from retold.submissions.set_aside import SetAside
from retold.web import messages
from retold.web import search_work as work
from retold.web.application import answer, application, documented
from retold.web.bodies import parsed
from retold.web.listening import bound, run
from retold.web.recent import RecentSearches
from retold.web.service import Service

if TYPE_CHECKING:
    from retold.options import typed


@takes(jobs.SERVE)
def serve(path: str | os.PathLike[str] | None = None, **options: "Unpack[typed.Serve]") -> None:
    """Search an index from a browser or over HTTP. This runs the server until interrupted.

    Args:
        path: The index's folder, or an empty one. Default: `data_directory` in `config`.
    """
    given = Options(options, jobs.SERVE)
    listening, read_only = given.settings(Listening), given["read_only"]
    index = Index(path, **given.arguments_for(jobs.INDEX))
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
        served = work.ServedIndex.of(index)
        reading = index_options.read_settings(given, index._snapshot().config.settings)
        service = Service(served, reading, read_only, listening.max_upload_mb, kept_in)
        with closing(service):
            logging.getLogger("retold").info("Starting, which takes longer the first time.")
            service.light.warm_up(work.warm_up, served)
            run(_application(service), listener, listening, counted(len(index), "document"))


def _application(service: Service) -> FastAPI:
    served, name = service.served, well_formed(service.served.path.name)
    page = render(
        "server/search.html",
        name=name,
        read_only=service.read_only,
        most_mb=service.max_upload_mb,
        has_meaning=has_extra(),
    )
    app = application("retold search", page)

    @app.post("/api/query", openapi_extra=documented(messages.Sources, messages.Query))
    async def query(request: Request) -> Response:
        """Find where the passages of a text or an uploaded file come from."""
        search = await service.search(request, messages.Query, partial(work.query, work.as_sources))
        return answer(await search.run())

    @app.post("/api/similar", openapi_extra=documented(messages.Similar, messages.Likeness))
    async def similar(request: Request) -> Response:
        """Find the stored near-duplicates of a text or an uploaded file."""
        search = await service.search(request, messages.Likeness, work.similar)
        return answer(await search.run())

    @app.post("/api/compare", openapi_extra=documented(messages.Compared, messages.TwoTexts))
    async def compare(request: Request) -> Response:
        """Find what two texts or files share."""
        search = await service.compare(request, work.as_comparison, ("a", "b"))
        return answer(await search.run())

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
        if asked.id in (".", ".."):
            raise InputError(f"Choose another id: HTTP clients drop {asked.id!r} from an address.")
        documents, notes = await service.documents(asked.text, asked.id, uploads)
        documents = [replace(d, metadata=d.metadata | asked.metadata) for d in documents]
        return answer(await writer.run(work.add, served, documents, asked.replace, notes))

    @app.get("/api/documents/{id:any}", openapi_extra=documented(messages.Stored))
    async def get_document(id: str) -> Response:
        return answer(await service.light.run(work.stored, served, id))

    @app.delete("/api/documents/{id:any}", openapi_extra=documented(messages.Removed))
    async def remove_document(id: str) -> Response:
        return answer(await service.writer().run(work.remove, served, id))

    app.include_router(_page_routes(service), prefix="/page", include_in_schema=False)
    return app


def _page_routes(service: Service) -> APIRouter:
    routes, served, recent = APIRouter(), service.served, RecentSearches()

    @routes.post("/query")
    async def query(request: Request) -> Response:
        search = await service.search(request, messages.Query, partial(work.query, work.for_page))
        return answer(recent.keep(search))

    @routes.post("/compare")
    async def compare(request: Request) -> Response:
        search = await service.compare(request, work.for_page, ("First text", "Second text"))
        return answer(recent.keep(search))

    @routes.get("/result")
    async def result(name: str) -> Response:
        return answer(await recent.find(name).run())

    @routes.post("/reports/{name}")
    async def class_reports(name: str, request: Request) -> Response:
        if not (reports := recent.find(name).reports):
            raise InputError("Only the check of a class has reports.")
        return answer(await reports((await parsed(request, SetAside))[0]))

    @routes.post("/class")
    async def check_class(request: Request) -> Response:
        return answer(recent.keep(await service.check(request)))

    @routes.post("/documents")
    async def add_files(request: Request) -> Response:
        writer = service.writer()
        asked, uploads = await parsed(request, messages.NewFiles)
        batch = await service.readable(uploads)
        return answer(await writer.run(work.add_what_fits, served, batch, asked.to_replace()))

    # An id may be "." or "..", which a browser would drop from a path.
    @routes.get("/document")
    async def get_document(id: str) -> Response:
        return answer(await service.light.run(work.stored, served, id))

    @routes.delete("/document")
    async def remove_document(id: str) -> Response:
        return answer(await service.writer().run(work.remove, served, id))

    return routes
