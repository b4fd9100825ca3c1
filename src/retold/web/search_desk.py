"""Takes in the search server's requests, and sends each to the lane for its kind of work."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from fastapi import Request
from msgspec.structs import replace
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException

from retold.model.document import Document
from retold.model.errors import InputError
from retold.readers.document import ReadSettings
from retold.readers.intake import Intake
from retold.readers.rows import well_formed
from retold.results.notes import reading_notes
from retold.runtime.workers import usable_cores
from retold.web import messages, search_work
from retold.web.bodies import Upload, parsed
from retold.web.lanes import Lane
from retold.web.search_work import Served, Showing
from retold.web.uploads import keep, read_uploads

_LIGHT_CHARACTERS = 50_000
_MOST_USUAL_PROCESSES = 8


@dataclass
class Desk:
    served: Served
    reading: ReadSettings
    read_only: bool
    max_upload_mb: int
    kept_queries: Path | None

    def __post_init__(self) -> None:
        cores = self.reading.threads or min(usable_cores(), _MOST_USUAL_PROCESSES)
        self.light = Lane(max(cores, 2), most_waiting=400, seconds=120)
        self._heavy = Lane(max(cores // 2, 1), most_waiting=16, seconds=600, yields=True)
        self._uploading = Lane(2, most_waiting=64, seconds=120)
        self._writing = Lane(1, most_waiting=64, seconds=3600, yields=True)

    def close(self) -> None:
        for lane in (self.light, self._heavy, self._uploading, self._writing):
            lane.close()

    async def query(self, request: Request, show: Showing) -> bytes:
        asked, uploads = await parsed(request, messages.Query)
        documents, notes = await self._queries(asked.text, asked.id, uploads)
        lane, options = self._lane_for(documents), asked.options("id")
        return await lane.run(search_work.query, self.served, documents, options, show, notes)

    async def similar(self, request: Request) -> bytes:
        asked, uploads = await parsed(request, messages.Likeness)
        documents, notes = await self._queries(asked.text, asked.id, uploads)
        lane, options = self._lane_for(documents), asked.options("id")
        return await lane.run(search_work.similar, self.served, documents, options, notes)

    async def compare(self, request: Request, show: Showing) -> bytes:
        asked, uploads = await parsed(request, messages.TwoTexts)
        sides, notes = [], []
        for side, text in (("a", asked.a), ("b", asked.b)):
            own = [upload for upload in uploads if upload.field == side]
            documents, more = await self._documents(text, None if own else side, own, side)
            sides.append(documents)
            notes += more
        lane = self._lane_for(sides[0] + sides[1])
        return await lane.run(search_work.compare_two, *sides, asked.options(), show, notes)

    async def add(self, request: Request) -> bytes:
        self._check_writable()
        asked, uploads = await parsed(request, messages.NewDocument)
        if asked.id is None and not any(upload.name for upload in uploads):
            raise InputError('Give the document an "id" and a "text", or upload a file.')
        documents, notes = await self._documents(asked.text, asked.id, uploads)
        documents = [replace(d, metadata=d.metadata | asked.metadata) for d in documents]
        return await self._writing.run(
            search_work.add, self.served, documents, asked.replace, notes
        )

    async def remove(self, identifier: str) -> bytes:
        self._check_writable()
        return await self._writing.run(search_work.remove, self.served, identifier)

    def _check_writable(self) -> None:
        if self.read_only:
            raise HTTPException(403, "This server is read-only.")

    def _lane_for(self, documents: Sequence[Document]) -> Lane:
        size = sum(len(document.text) + 1 for document in documents)
        return self.light if size <= _LIGHT_CHARACTERS else self._heavy

    async def _queries(
        self, text: str | None, name: str | None, uploads: list[Upload]
    ) -> tuple[list[Document], list[str]]:
        documents, notes = await self._documents(text, name, uploads)
        if self.kept_queries:
            files = [(upload.name, upload.data) for upload in uploads]
            for file, data in files or [("query.txt", documents[0].text.encode())]:
                await run_in_threadpool(keep, self.kept_queries, file, data)
        return documents, notes

    async def _documents(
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
