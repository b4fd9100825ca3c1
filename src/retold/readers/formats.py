"""Works out a file's format from its name and its first bytes, and calls that format's reader.

To add a format, write a `Reader`, and list it in `_FORMATS` and in `FormatName`.
"""

import io
import re
from collections.abc import Callable, Iterator
from importlib import import_module
from pathlib import PurePath
from typing import cast

from retold.model.problems import Option, advice
from retold.readers.document import FormatName, ReadSettings, Source, UnreadableError, wrong_format
from retold.readers.mail.patterns import LEADING_FIELDS
from retold.readers.rows import Part
from retold.readers.streams import COMPRESSIONS, decompressed

Reader = Callable[[Source, ReadSettings], Iterator[Part]]

# Each format's reader and extensions. A reader is given by name and imported on first use, since
# most need a slow import.
_FORMATS: dict[FormatName, tuple[str, str]] = {
    "text": ("plain.read_plain", ".txt"),
    "jsonl": ("json_tables.read_json_lines", ".jsonl .ndjson"),
    "json": ("json_tables.read_json", ".json"),
    "csv": ("delimited.read_csv", ".csv"),
    "tsv": ("delimited.read_tsv", ".tsv"),
    "parquet": ("parquet.read_parquet", ".parquet"),
    "xlsx": ("sheets.read_sheets", ".xlsx .xlsm"),
    "ods": ("sheets.read_sheets", ".ods"),
    "xml": ("markup.xml.read_xml", ".xml .tei .alto"),
    "tei": ("markup.xml.read_xml", ""),
    "alto": ("markup.xml.read_xml", ""),
    "page": ("markup.xml.read_xml", ""),
    "abbyy": ("markup.xml.read_xml", ""),
    "hocr": ("scans.hocr.read_hocr", ".hocr"),
    "html": ("markup.html.read_html", ".html .htm .xhtml"),
    "docx": ("office.docx.read_docx", ".docx"),
    "odt": ("office.odt.read_odt", ".odt"),
    "rtf": ("office.rtf.read_rtf", ".rtf"),
    "epub": ("office.epub.read_epub", ".epub"),
    "pdf": ("pdf.reader.read_pdf", ".pdf"),
    "warc": ("warc.read_warc", ".warc .wet .wat"),
    "eml": ("mail.mailbox.read_eml", ".eml"),
    "emlx": ("mail.mailbox.read_emlx", ".emlx"),
    "mbox": ("mail.mailbox.read_mbox", ".mbox .mbx"),
    "mail": ("mail.mailbox.read_mbox", ""),
}
_BY_EXTENSION = {ending: name for name, (_, ends) in _FORMATS.items() for ending in ends.split()}
TABLES = frozenset({"jsonl", "json", "csv", "tsv", "parquet", "xlsx", "ods"})
ONE_DOCUMENT = frozenset(
    {"text", "html", "hocr", "docx", "odt", "rtf", "epub", "pdf", "eml", "emlx"}
)
"""The formats in which a file is always exactly one document."""
_ZIPPED = ("docx", "odt", "epub", "xlsx", "ods")
# Roughly how many bytes of text each byte of a file gives.
_TEXT_PER_BYTE = {"parquet": 1.5, "xml": 0.5, "tei": 0.5, "html": 0.1, "warc": 0.1, "pdf": 0.02}
_TEXT_PER_BYTE |= dict.fromkeys(["alto", "page", "abbyy", "hocr"], 0.05)
_COMPRESSION_RATIO = 3
# Extensions that are refused, each with its remedy. Read as plain text, such files would match each
# other on their syntax.
_UNSUPPORTED = {
    "save it as .docx, .xlsx, .txt or .csv": ".doc .pages .gdoc .xls .pptx",
    "a picture of text needs OCR first": ".jpg .jpeg .png .gif .tif .tiff .heic .webp",
}

_SIGNATURE = re.compile(
    rb"(?P<pdf>%PDF-\d)|(?P<warc>WARC/\d\.\d+\r?\n)"
    rb"|PK\x03\x04(?:(?s:.{26})mimetypeapplication/(?:(?P<epub>epub)|vnd.oasis.opendocument."
    rb"(?:(?P<odt>text)|(?P<ods>spreadsheet)))|(?P<docx>))"
    rb"|(?P<office>\xd0\xcf\x11\xe0)|(?P<gzip>\x1f\x8b\x08)|(?P<rtf>\{\\rtf)"
    rb'|(?:\xef\xbb\xbf)?\s*(?:(?P<json>\[\s*\{\s*")|(?P<jsonl>\{\s*")'
    rb"|(?P<html>(?i:(?:<\?xml[^>]*>\s*)?<(?:!doctype html|html\b)))|(?P<xml><\?xml\s|<TEI\b))"
    rb"|(?P<mail>(?:From \S+ [^\n]*\n)?"
    + LEADING_FIELDS
    + rb"(?i:received|return-path|delivered-to|message-id|mime-version):)"
)
"""Recognises a format by a file's first bytes. The name of the group that matches is the format.

ODF and EPUB are ZIP archives that start with a member called `mimetype`; any other ZIP archive
matches as `docx`. Mail is a run of header fields that reaches one which only mail has.
"""
_HOCR = re.compile(rb"""<(?:meta name|div class)=["']ocr[-_](?:system|capabilities|page)\b""")
_NEVER_TEXT = {
    "pdf": "a PDF; rename it",
    "docx": "a ZIP archive; if it is a Word document, rename it",
    **{name: f"a .{name} file; rename it" for name in ("odt", "ods", "epub")},
    "office": "an encrypted or old Office file; save it as .docx without a password",
    "gzip": "compressed with gzip; add .gz to its name",
    "rtf": "an RTF document; rename it",
}
"""How to describe content that must not be read under another format's name."""
_EXPECTED = {"pdf": "a PDF", "docx": "a Word document", "warc": "a web archive"}
"""The formats that their first bytes must confirm, each with its name in a message."""
_FOUND = {"html": "a web page", "xml": "XML", "json": "JSON", "jsonl": "JSON", **_EXPECTED}


def extension_of(name: str) -> tuple[str, str | None]:
    """Return a name's extension and compression: "a.csv.gz" gives (".csv", "gzip")."""
    path = PurePath(name.lower())
    compression = COMPRESSIONS.get(path.suffix)
    return (PurePath(path.stem) if compression else path).suffix, compression


def named_format(file_name: str, settings: ReadSettings) -> FormatName | None:
    """Return the format that `--format` or the extension names, or None if neither does."""
    by_extension = _BY_EXTENSION.get(extension_of(file_name)[0])
    is_one_mail = settings.format == "mail" and by_extension in ("eml", "emlx")
    named = by_extension if is_one_mail else settings.format or by_extension
    return "warc" if named == "wet" else named


def text_per_byte(file_name: str, settings: ReadSettings) -> float:
    """Estimate how many bytes of text each byte of this file gives."""
    factor = _TEXT_PER_BYTE.get(named_format(file_name, settings) or "", 1)
    return factor * (_COMPRESSION_RATIO if extension_of(file_name)[1] else 1)


def read_file(file_name: str, source: Source, settings: ReadSettings) -> Iterator[Part]:
    format_name, source = opened_as(file_name, source, settings)
    module, _, function = _FORMATS[format_name][0].rpartition(".")
    reader: Reader = getattr(import_module(f"retold.readers.{module}"), function)
    return reader(source, settings)


def opened_as(file_name: str, source: Source, settings: ReadSettings) -> tuple[FormatName, Source]:
    """Return a file's format, and its source with the stream decompressed."""
    if source.portion:  # the file was examined when it was cut into slices
        return named_format(file_name, settings) or "jsonl", source
    extension, compression = extension_of(file_name)
    for remedy, extensions in _UNSUPPORTED.items():
        if extension in extensions.split() and not settings.format:
            raise UnreadableError(f"cannot read {extension} files; {remedy}")
    named, stream = named_format(file_name, settings), source.stream
    if compression or (named in (None, "warc") and _sniffed_format(stream) == "gzip"):
        stream = decompressed(stream, compression or "gzip")
    is_pipe = not extension and not source.stream.seekable()
    return _format_of(stream, named, is_pipe), source._replace(stream=stream)


def _sniffed_format(stream: io.BufferedReader) -> str:
    """Return the format that a stream's first bytes show, or "", without consuming them."""
    opening = _SIGNATURE.match(stream.peek())
    return opening.lastgroup or "" if opening else ""


def _format_of(stream: io.BufferedReader, named: FormatName | None, is_pipe: bool) -> FormatName:
    """Choose the format. The first bytes decide if the name does not, and expose a wrong name."""
    found = _sniffed_format(stream)
    if found in ("json", "jsonl") and (named == "jsonl" or (is_pipe and not named)):
        return cast("FormatName", found)  # people call a JSON array JSON Lines
    if found in _ZIPPED and (named is None or named in _ZIPPED):
        return named or cast("FormatName", found)
    if (named or found) in ("html", "xml") and _HOCR.search(stream.peek()):
        return "hocr"
    if not named and found in ("pdf", "rtf", "warc", "html", "xml", "mail"):
        return cast("FormatName", found)
    if found != named and found in _NEVER_TEXT:
        hint = advice(", or give ", Option("format", found)) if found in _FORMATS else ""
        raise UnreadableError(f"it is {_NEVER_TEXT[found]}", hint)
    if named in _EXPECTED and found != named and not (named == "pdf" and b"%PDF-" in stream.peek()):
        actual = _FOUND.get(found) or ("something else" if stream.peek() else "empty")
        raise wrong_format(_EXPECTED[named], actual)
    return named or "text"
