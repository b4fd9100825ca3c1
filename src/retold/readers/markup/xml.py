"""XML of any kind. Its root element says whether it is a scan, TEI, or a corpus of TEI."""

from collections.abc import Iterator

from retold.model.problems import Option
from retold.readers.document import Reading, ReadSettings, Source, UnreadableError
from retold.readers.markup.elements import CORPORA, is_tei
from retold.readers.markup.parsing import local, parse, root_of
from retold.readers.markup.splitting import Splitter
from retold.readers.markup.tei import TextBuilder
from retold.readers.plain import whole_text
from retold.readers.scans.kinds import SCANS, scan_format
from retold.readers.scans.lines import document_of, numbered
from retold.readers.scans.tree import Scan


def read_xml(source: Source, settings: ReadSettings) -> Iterator[Reading]:
    name = source.name
    markup = yield from whole_text(source, settings)
    root = root_of(markup)
    if scan := scan_format(root, markup) or (settings.format in SCANS and settings.format):
        yield from _read_scan(name, markup, SCANS[scan](settings), settings)
    elif settings.split or root.name in CORPORA:
        splitter = Splitter(name, settings, is_tei(root, markup))
        notices = parse(name, markup, splitter, settings)
        if not (documents := splitter.documents()):
            raise UnreadableError("; ".join([splitter.why_none(), *(n.message for n in notices)]))
        yield from notices + splitter.notices()
        yield from documents
    else:
        builder = TextBuilder(settings, is_tei(root, markup))
        yield from parse(name, markup, builder, settings)
        yield builder.document(name, name)


def _read_scan(name: str, markup: str, scan: Scan, settings: ReadSettings) -> Iterator[Reading]:
    if settings.split and local(settings.split).lower() != "page":
        raise UnreadableError(
            "a scan splits only into pages; give ", Option("split", scan.page_element)
        )
    yield from parse(name, markup, scan, settings)
    pages = numbered(scan.pages)
    if markup.strip() and not pages:
        raise UnreadableError(f"not a scan, since it has no <{scan.page_element}>")
    if settings.split:
        yield from (document_of(f"{name}:{n}", [page]) for n, page in enumerate(pages, 1))
    else:
        yield document_of(name, pages)
