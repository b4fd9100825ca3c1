"""PDF: one file is one document, and its pages are shared out among helper processes."""

import os
from collections.abc import Iterator
from functools import partial
from itertools import accumulate, chain

from retold.model.document import Document
from retold.model.problems import Limit
from retold.readers.document import MEGABYTE, Notice, Reading, ReadSettings, Source, UnreadableError
from retold.readers.pdf_margins import Page, without_running_heads
from retold.readers.pdf_pages import SECONDS_A_PAGE, Pages, read_pages
from retold.readers.rows import well_formed
from retold.readers.streams import seekable
from retold.runtime.processes import ProcessDiedError
from retold.runtime.workers import Workers

_PAGES_A_TASK = 32
# Each task opens the file, and PDFium may walk through all earlier pages to find its first.
_MOST_TASKS = 64
_TAIL_BYTES = 4096
_MEMORY_A_BYTE = 3
_BASE_MEMORY = 200 * MEGABYTE
# One line end, so that a word hyphenated across two pages is rejoined.
_BETWEEN_PAGES = "\n"


def read_pdf(source: Source, settings: ReadSettings) -> Iterator[Reading]:
    with seekable(source.stream, settings) as file:
        file.seek(max(file.seek(0, os.SEEK_END) - _TAIL_BYTES, 0))
        # PDFium would rebuild what it can, and give a part of the text without a word.
        if b"%%EOF" not in file.read():
            raise UnreadableError("a PDF that is cut short; copy or download it again")
        read: list[Page] = []
        scanned = characters = 0
        for pages in _batches(os.path.abspath(file.name), source, settings):  # noqa: PTH100
            read += pages.pages
            scanned += pages.scanned
            characters += sum(len(line) for page in pages.pages for line in page.lines)
            if characters > settings.max_document_bytes:
                raise UnreadableError("its text is ", settings.too_large)
    texts = list(map(well_formed, without_running_heads(read)))
    if not any(texts):
        raise UnreadableError("a PDF without text, such as a scan; it needs OCR")
    if scanned:
        yield Notice(source.name, f"no text on {scanned:,} of {len(texts):,} pages; scans need OCR")
    starts = accumulate((len(text) + len(_BETWEEN_PAGES) for text in texts[:-1]), initial=0)
    locators = tuple((start, f"page {number}") for number, start in enumerate(starts, start=1))
    metadata = {field: well_formed(value) for field, value in pages.metadata.items()}
    yield Document(source.name, _BETWEEN_PAGES.join(texts), metadata, source.name, locators)


def _batches(path: str, source: Source, settings: ReadSettings) -> Iterator[Pages]:
    read = partial(_batch, path, source, settings)
    opening = read(range(_PAGES_A_TASK))
    size = max(_PAGES_A_TASK, opening.total // _MOST_TASKS + 1)
    rest = [range(first, first + size) for first in range(_PAGES_A_TASK, opening.total, size)]
    return chain([opening], Workers(source.processes.count).stream(read, rest))


def _batch(path: str, source: Source, settings: ReadSettings, pages: range) -> Pages:
    memory = _BASE_MEMORY + _MEMORY_A_BYTE * settings.max_document_bytes
    try:
        return source.processes.call(read_pages, path, pages.start, pages.stop, memory)
    except (ProcessDiedError, MemoryError):
        raise UnreadableError(
            f"a damaged PDF, or a page took over {SECONDS_A_PAGE} seconds or passed ",
            Limit("max_document_mb", memory // MEGABYTE, "MB of memory"),
        ) from None
