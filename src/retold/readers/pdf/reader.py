"""Reads a PDF as one document, with its pages shared out among helper processes.

PDFium is not thread-safe, so it runs in processes (`runtime/processes.py`). These also put a file
under limits of time and memory, and contain a crash.
"""

import os
import re
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from itertools import accumulate
from typing import NamedTuple

from retold.model.document import Document
from retold.model.problems import Limit
from retold.readers.dates import FILE_CREATED
from retold.readers.document import (
    ENCRYPTED,
    MEGABYTE,
    Notice,
    Reading,
    ReadSettings,
    Source,
    UnreadableError,
)
from retold.readers.office.paragraphs import hidden_text_notice
from retold.readers.pdf.block_quotations import block_quotations
from retold.readers.pdf.margins import Page, page_text, without_running_heads
from retold.readers.rows import well_formed
from retold.readers.streams import seekable
from retold.runtime.processes import ProcessDiedError, limit_process
from retold.runtime.workers import Workers

_PAGES_PER_TASK = 32
# Tasks are limited because each opens the file, and PDFium may walk through all earlier pages to
# find the task's first.
_MAX_TASKS = 64
_TAIL_BYTES = 4096
_MEMORY_PER_BYTE = 3
_BASE_MEMORY = 200 * MEGABYTE
# One line end, so that a word hyphenated across two pages is rejoined.
_BETWEEN_PAGES = "\n"

_SECONDS_PER_PAGE = 30
_PLACEHOLDERS = ("", "anonymous", "unknown", "untitled")
_DATE = re.compile(r"(?:D:)?(\d{4})(\d\d)?(\d\d)?")


class _Pages(NamedTuple):
    pages: list[Page]
    scanned: int
    """How many of them have pictures but no text."""
    total: int
    metadata: dict[str, str]


def read_pdf(source: Source, settings: ReadSettings) -> Iterator[Reading]:
    with seekable(source.stream, settings) as file:
        file.seek(max(file.seek(0, os.SEEK_END) - _TAIL_BYTES, 0))
        # Without its end, PDFium would rebuild what it can, and silently give a part of the text.
        if b"%%EOF" not in file.read():
            raise UnreadableError("a PDF that is cut short; copy or download it again")
        read: list[Page] = []
        scanned = characters = 0
        for pages in _batches(os.path.abspath(file.name), source, settings):  # noqa: PTH100
            read += pages.pages
            scanned += pages.scanned
            characters += sum(len(page_text(page.lines, page.entries)) for page in pages.pages)
            if characters > settings.max_document_bytes:
                raise UnreadableError("its text is ", settings.too_large)
    bodies = list(without_running_heads(read))
    texts = [
        well_formed(page_text(body, page.entries)) for body, page in zip(bodies, read, strict=True)
    ]
    if hidden := sum(page.hidden for page in read):
        yield hidden_text_notice(source.name, hidden)
    elif not any(texts):
        raise UnreadableError("a PDF without text, such as a scan; it needs OCR")
    if scanned:
        yield Notice(source.name, f"no text on {scanned:,} of {len(texts):,} pages; scans need OCR")
    starts = accumulate((len(text) + len(_BETWEEN_PAGES) for text in texts[:-1]), initial=0)
    locators = tuple((start, f"page {number}") for number, start in enumerate(starts, start=1))
    metadata = {field: well_formed(value) for field, value in pages.metadata.items()}
    text = _BETWEEN_PAGES.join(texts)
    quotations = () if source.skip_metadata else tuple(block_quotations(bodies, text))
    yield Document(source.name, text, metadata, source.name, locators, block_quotations=quotations)


def _batches(path: str, source: Source, settings: ReadSettings) -> Iterator[_Pages]:
    """Yield the pages in batches. The first gives the page count; the rest are read in parallel."""
    memory = _BASE_MEMORY + _MEMORY_PER_BYTE * settings.max_document_bytes
    read = partial(source.processes.call, _read_pages, path, memory)
    try:
        yield (opening := read(range(_PAGES_PER_TASK)))
        size = max(_PAGES_PER_TASK, opening.total // _MAX_TASKS + 1)
        rest = [range(first, first + size) for first in range(_PAGES_PER_TASK, opening.total, size)]
        yield from Workers(source.processes.count).stream(read, rest)
    except (ProcessDiedError, MemoryError):
        raise UnreadableError(
            f"a damaged PDF, or a page took over {_SECONDS_PER_PAGE} seconds or passed ",
            Limit("max_document_mb", memory // MEGABYTE, "MB of memory"),
        ) from None


def _read_pages(path: str, memory: int, numbers: range) -> _Pages:
    """Read a range of pages. This runs in a helper process, whose memory and time it limits."""
    import pypdfium2 as pdfium

    from retold.readers.pdf.forms import Form
    from retold.readers.pdf.order import read_page

    limit_process(memory, _SECONDS_PER_PAGE)
    try:
        with pdfium.PdfDocument(path) as pdf, closing(Form(pdf)) as form:
            pages, scanned = [], 0
            for number in range(numbers.start, min(numbers.stop, len(pdf))):
                limit_process(memory, _SECONDS_PER_PAGE)
                page = pdf[number]
                read = read_page(page)
                has_text = read.hidden or any(line.text for line in read.lines)
                scanned += not has_text and any(True for _ in page.get_objects(max_depth=1))
                entries = form.entries(page) + ([] if number else form.xfa_entries())
                pages.append(read._replace(entries=entries))
                page.close()
            return _Pages(pages, scanned, len(pdf), _metadata(pdf.get_metadata_dict()))
    except pdfium.PdfiumError as error:
        if error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY):
            raise UnreadableError(ENCRYPTED) from None
        raise UnreadableError(f"a damaged PDF ({str(error).rstrip('.')})") from None
    finally:
        limit_process(memory, 0)


def _metadata(info: dict[str, str]) -> dict[str, str]:
    """Return the title, author and creation date, without placeholders such as "untitled"."""
    date = _DATE.match(info.get("CreationDate", ""))
    found = {
        "title": info.get("Title", ""),
        "author": info.get("Author", ""),
        FILE_CREATED: "-".join(filter(None, date.groups())) if date else "",
    }
    found = {field: " ".join(value.split()) for field, value in found.items()}
    return {
        field: value
        for field, value in found.items()
        if value.lower().strip("()") not in _PLACEHOLDERS
    }
