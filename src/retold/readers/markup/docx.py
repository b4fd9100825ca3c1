"""Word documents: the body with its tables and text boxes, then footnotes and endnotes.

The parts are streamed, because a tree of a long document takes many times its size.
"""

import posixpath
import zipfile
import zlib
from collections.abc import Callable, Iterator

from retold.readers.dates import FILE_CREATED
from retold.readers.document import Document, ReadSettings, Source, UnreadableError
from retold.readers.markup.parsing import Parser, explained, too_deep
from retold.readers.markup.raised import shifted
from retold.readers.streams import seekable

_SIGNS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# Tracked removals, a second copy for old programs, readings above characters, and tab stops.
_LEFT_OUT = frozenset({"del", "moveFrom", "Fallback", "rt", "pPr"})
_PROPERTIES = {"title": "title", "creator": "author", "created": FILE_CREATED}
# Word's markup packs to a fiftieth at best.
_MOST_COMPRESSION = 200
_ANY_COMPRESSION_UP_TO = 10_000_000

_Start = Callable[[str, dict[str, str]], None]
_End = Callable[[str, str], None]


def read_docx(source: Source, settings: ReadSettings) -> Iterator[Document]:
    try:
        with seekable(source.stream, settings) as file, zipfile.ZipFile(file) as archive:
            package = _Package(archive, settings)
            top = package.relations("")
            main = top.get("officeDocument", "word/document.xml")
            own = package.relations(main)
            text = _Paragraphs()
            package.parse(main, text.start, text.end)
            if text.root != "document":
                raise UnreadableError("a ZIP archive, but not a Word document")
            for notes in filter(None, map(own.get, ("footnotes", "endnotes"))):
                package.parse(notes, text.start, text.end)
            metadata = package.properties(top.get("core-properties", ""))
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError) as error:
        raise UnreadableError(f"a damaged Word document, or one cut short ({error})") from None
    yield Document(source.name, "\n\n".join(text.finished), metadata, source.name)


class _Paragraphs:
    def __init__(self) -> None:
        self.root = ""
        self.finished: list[str] = []
        self._open: list[list[str]] = []
        self._boxed: list[str] = []
        self._left_out = 0
        self._height = "baseline"

    def start(self, name: str, attributes: dict[str, str]) -> None:
        self.root = self.root or name
        self._left_out += name in _LEFT_OUT
        if name == "p":
            self._open.append([])
        elif name in ("r", "vertAlign"):
            values = (value for key, value in attributes.items() if key.endswith(":val"))
            self._height = next(values, "baseline")

    def end(self, name: str, text: str) -> None:
        if name in _LEFT_OUT:
            self._left_out -= 1
        elif name == "p":
            paragraph = "".join(self._open.pop()).strip()
            if self._open:  # a text box, which must not break the sentence that it hangs on
                self._boxed.append(paragraph)
            else:
                self.finished += filter(None, [paragraph, *self._boxed])
                self._boxed = []
        elif self._open and not self._left_out and (name == "t" or name in _SIGNS):
            if self._height != "baseline":
                text = shifted(text, self._height == "superscript")
            self._open[-1].append(_SIGNS.get(name, text))


class _Package:
    def __init__(self, archive: zipfile.ZipFile, settings: ReadSettings) -> None:
        self._archive, self._settings = archive, settings
        self._members = {member.filename.lower(): member for member in archive.infolist()}

    def relations(self, part: str) -> dict[str, str]:
        """The parts that `part` refers to, by the last word of their type."""
        folder, name = posixpath.split(part)
        found: dict[str, str] = {}

        def start(name: str, attributes: dict[str, str]) -> None:
            target = posixpath.join("/", folder, attributes.get("Target", ""))
            found[attributes.get("Type", "").rpartition("/")[2]] = posixpath.normpath(target)[1:]

        self.parse(posixpath.join(folder, "_rels", f"{name}.rels"), start, lambda *_: None)
        return found

    def properties(self, part: str) -> dict[str, str]:
        found: dict[str, str] = {}
        self.parse(part, lambda *_: None, found.__setitem__)
        values = {field: found.get(name, "").strip() for name, field in _PROPERTIES.items()}
        return {field: value for field, value in values.items() if value}

    def parse(self, part: str, start: _Start, end: _End) -> None:
        """Names come without their prefix, and `end` gets the text since the last tag."""
        if (member := self._members.get(part.lower())) is None:
            return
        self._check(member)
        text: list[str] = []
        depth = 0

        def on_start(name: str, attributes: dict[str, str]) -> None:
            nonlocal depth
            if (depth := depth + 1) > self._settings.max_depth:
                raise too_deep(self._settings)
            text.clear()
            start(name.rpartition(":")[2], attributes)

        def on_end(name: str) -> None:
            nonlocal depth
            depth -= 1
            end(name.rpartition(":")[2], "".join(text))
            text.clear()

        parser = Parser(text.append)
        parser.expat.StartElementHandler, parser.expat.EndElementHandler = on_start, on_end
        with explained(), self._archive.open(member) as stream:
            while chunk := stream.read(1 << 20):
                parser.expat.Parse(chunk)
            parser.expat.Parse(b"", True)

    def _check(self, member: zipfile.ZipInfo) -> None:
        """`zipfile` keeps to a member's stated size, but only when it is stored or deflated."""
        if member.flag_bits & 1:
            raise UnreadableError("encrypted; save a copy without the password")
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise UnreadableError("a ZIP archive, but not packed as Word does")
        if member.file_size > self._settings.max_document_bytes:
            raise UnreadableError(f"unpacked, it is {self._settings.too_large}")
        if member.file_size > _ANY_COMPRESSION_UP_TO + _MOST_COMPRESSION * member.compress_size:
            raise UnreadableError("it unpacks out of all proportion, as a compression bomb does")
