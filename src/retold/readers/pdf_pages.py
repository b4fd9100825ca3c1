"""Takes text from a PDF. It runs in a helper process, which it puts under limits."""

import re
from contextlib import closing
from typing import NamedTuple

from retold.readers.dates import FILE_CREATED
from retold.readers.document import UnreadableError
from retold.readers.pdf_margins import Page
from retold.runtime.processes import limit_process

SECONDS_A_PAGE = 30
_BLANK = ("", "anonymous", "unknown", "untitled")
_DATE = re.compile(r"(?:D:)?(\d{4})(\d\d)?(\d\d)?")


class Pages(NamedTuple):
    pages: list[Page]
    scanned: int
    """How many of them have pictures but no text."""
    total: int
    metadata: dict[str, str]


def read_pages(path: str, first: int, stop: int, memory: int) -> Pages:
    import pypdfium2 as pdfium

    from retold.readers.pdf_forms import Form
    from retold.readers.pdf_order import read_page

    limit_process(memory, SECONDS_A_PAGE)
    try:
        with pdfium.PdfDocument(path) as pdf, closing(Form(pdf)) as form:
            pages, scanned = [], 0
            for number in range(first, min(stop, len(pdf))):
                limit_process(memory, SECONDS_A_PAGE)
                page = pdf[number]
                pages.append(read := read_page(page))
                scanned += not any(read.lines) and any(True for _ in page.get_objects(max_depth=1))
                read.lines.extend(form.entries(page) + ([] if number else form.xfa_entries()))
                page.close()
            return Pages(pages, scanned, len(pdf), _metadata(pdf.get_metadata_dict()))
    except pdfium.PdfiumError as error:
        if error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY):
            raise UnreadableError("encrypted; save a copy without the password") from None
        raise UnreadableError(f"a damaged PDF ({str(error).rstrip('.')})") from None
    finally:
        limit_process(memory, 0)


def _metadata(given: dict[str, str]) -> dict[str, str]:
    date = _DATE.match(given.get("CreationDate", ""))
    found = {
        "title": given.get("Title", ""),
        "author": given.get("Author", ""),
        FILE_CREATED: "-".join(filter(None, date.groups())) if date else "",
    }
    found = {field: " ".join(value.split()) for field, value in found.items()}
    return {
        field: value for field, value in found.items() if value.lower().strip("()") not in _BLANK
    }
