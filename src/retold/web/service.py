"""Turns the search server's requests into work, and sends each to the right pool of processes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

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
from retold.web import messages
from retold.web import search_work as work
from retold.web.bodies import Upload, parsed
from retold.web.class_work import check_class
from retold.web.pool import Pool
from retold.web.recent import Search
from retold.web.uploads import Batch, keep, read_each, read_uploads

_LIGHT_CHARACTERS = 50_000
_MOST_USUAL_PROCESSES = 8


@dataclass
class Service:
    """Owns four pools: for short searches, long searches, reading uploads, and writing."""

    served: work.ServedIndex
    reading: ReadSettings
    read_only: bool
    max_upload_mb: int
    kept_queries: Path | None

    def __post_init__(self) -> None:
        cores = self.reading.threads or min(usable_cores(), _MOST_USUAL_PROCESSES)
        self.light = Pool(max(cores, 2), most_waiting=400, seconds=120)
        self._heavy = Pool(max(cores // 2, 1), most_waiting=16, seconds=600, low_priority=True)
        self._uploading = Pool(2, most_waiting=64, seconds=120)
        self._writing = Pool(1, most_waiting=64, seconds=3600, low_priority=True)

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
    ) -> Search:
        asked, uploads = await parsed(request, kind)
        documents, notes = await self.documents(asked.text, asked.id, uploads)
        if self.kept_queries:
            for upload in uploads or [Upload("text", "query.txt", documents[0].text.encode())]:
                await run_in_threadpool(keep, self.kept_queries, upload.name, upload.data)
        return self._search(documents, job, self.served, documents, asked.options("id"), notes)

    async def compare(
        self, request: Request, to_json: work.Formatter, names: tuple[str, str]
    ) -> Search:
        """Prepare a comparison. `names` are the ids for sides that are given as text."""
        asked, uploads = await parsed(request, messages.TwoTexts)
        sides, notes = [], []
        for side, text, name in zip("ab", (asked.a, asked.b), names, strict=True):
            files = [upload for upload in uploads if upload.field == side]
            documents, more = await self.documents(text, None if files else name, files, side)
            sides.append(documents)
            notes += more
        options = asked.options() | (
            {"model": self.served.model} if asked.preset == "meaning" else {}
        )
        return self._search(sides[0] + sides[1], work.compare_two, *sides, options, to_json, notes)

    async def check(self, request: Request) -> Search:
        asked, uploads = await parsed(request, messages.Class)
        files = [(upload.name, upload.data) for upload in uploads if upload.field != "ignore"]
        sheets = [upload for upload in uploads if upload.field == "ignore"]
        ignored = (await self.documents(None, None, sheets))[0] if sheets else []
        call = self.served, files, ignored, asked.group_by, self.reading, self.max_upload_mb
        run = partial(self._heavy.run, check_class, *call)
        return Search(run, sum(len(upload.data) for upload in uploads), run)

    async def readable(self, uploads: list[Upload]) -> Batch:
        """Read the uploaded files that can be read, and give a reason for each of the others."""
        files = [(upload.name, upload.data) for upload in uploads]
        batch: Batch = await self._uploading.run(read_each, files, self.reading, self.max_upload_mb)
        return batch

    async def documents(
        self, text: str | None, name: str | None, uploads: list[Upload], field: str = "text"
    ) -> tuple[list[Document], list[str]]:
        """Return the documents of either a text or uploads, and the notes on reading them."""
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

    def _search(self, documents: Sequence[Document], *call: Any) -> Search:
        size = sum(len(document.text) + 1 for document in documents)
        pool = self.light if size <= _LIGHT_CHARACTERS else self._heavy
        return Search(partial(pool.run, *call), size)
