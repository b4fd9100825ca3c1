"""The routes of the search server. Those under /page serve its own page, and are not public."""

from typing import Annotated

from fastapi import FastAPI, Query, Request, Response

from retold.readers.rows import well_formed
from retold.render.pages import render
from retold.results.index import Addition
from retold.web import messages
from retold.web import search_work as work
from retold.web.application import answer, application, documented
from retold.web.search_desk import Desk


def search_application(desk: Desk) -> FastAPI:
    name = well_formed(desk.served.path.name)
    page = render("server/search.html", name=name, read_only=desk.read_only)
    app = application("retold search", page)

    @app.post("/api/query", openapi_extra=documented(messages.Sources, messages.Query))
    async def query(request: Request) -> Response:
        """Find where the passages of a text or an uploaded file come from."""
        return answer(await desk.query(request, work.as_sources))

    @app.post("/api/similar", openapi_extra=documented(messages.Similar, messages.Likeness))
    async def similar(request: Request) -> Response:
        """Find the stored near-duplicates of a text or an uploaded file."""
        return answer(await desk.similar(request))

    @app.post("/api/compare", openapi_extra=documented(messages.Compared, messages.TwoTexts))
    async def compare(request: Request) -> Response:
        """Find what two texts or files share."""
        return answer(await desk.compare(request, work.as_comparison))

    @app.get("/api/documents", openapi_extra=documented(messages.Entries))
    async def list_documents(
        search: str = "",
        offset: Annotated[int, Query(ge=0, le=2**62)] = 0,
        limit: Annotated[int, Query(ge=0, le=work.MOST_ROWS)] = 1000,
    ) -> Response:
        """List the documents by id. `search` is sought in id, title and author."""
        return answer(await desk.light.run(work.entries, desk.served, search, offset, limit))

    @app.post("/api/documents", openapi_extra=documented(Addition, messages.NewDocument))
    async def add_documents(request: Request) -> Response:
        """Add a text or uploaded files: all, or none."""
        return answer(await desk.add(request))

    @app.get("/api/documents/{id:any}", openapi_extra=documented(messages.Stored))
    async def get_document(id: str) -> Response:
        return answer(await desk.light.run(work.stored, desk.served, id))

    @app.delete("/api/documents/{id:any}", openapi_extra=documented(messages.Removed))
    async def remove_document(id: str) -> Response:
        return answer(await desk.remove(id))

    @app.post("/page/query", include_in_schema=False)
    async def query_for_page(request: Request) -> Response:
        return answer(await desk.query(request, work.for_page))

    @app.post("/page/compare", include_in_schema=False)
    async def compare_for_page(request: Request) -> Response:
        return answer(await desk.compare(request, work.for_page))

    return app
